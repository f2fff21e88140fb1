//! The commands that work on a station's data folder, also while it runs.

use std::io::{IsTerminal, stdin};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand, ValueEnum};
use pitchline_console::{Bar, say};
use pitchline_files as files;
use pitchline_results::recipe::Recipe;
use pitchline_station::store::{Filter, Role, Signature, Store, UNKNOWN_RECIPE, scan_number};
use pitchline_station::{OnProgress, Order, inspect_stored};

use crate::commands::announce;
use crate::{Part, add, serve};

#[derive(Args)]
pub struct Data {
    /// The station's folder.
    #[arg(long = "data", default_value = "pitchline-data", value_name = "DIR")]
    pub folder: PathBuf,
}

/// For the station's log.
#[derive(Args)]
pub struct Signed {
    /// Your name [default: your login on this machine].
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// Why you do this.
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    reason: String,
}

impl Signed {
    /// Whoever can write to the folder needs no password, so the log says that the name was not checked by one.
    pub fn signature(&self) -> Result<Signature> {
        let login = ["SUDO_USER", "USER", "USERNAME"].into_iter().find_map(|name| std::env::var(name).ok());
        let name = self.by.clone().filter(|name| !name.trim().is_empty()).or(login).unwrap_or("someone".to_owned());
        Signature::new(&format!("{} (command line)", name.trim()), &self.reason)
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Runs the station: receives scans from rigs, keeps and inspects them, and shows the results.
    #[command(after_help = "Example: pitchline serve --data /srv/pitchline")]
    Serve(serve::Options),
    /// Inspects photos, clouds or height maps, and adds them to a station's history.
    #[command(after_help = "Example: pitchline add lot/*.png --part 4711 --lot 270 --scale 0.0187")]
    Add(add::Options),
    /// Prints a code with which a rig can pair, under this name, within ten minutes.
    #[command(after_help = "Example: pitchline pair \"Bench 1\"")]
    Pair {
        /// The name under which the rig's scans are kept.
        rig: String,
        #[command(flatten)]
        data: Data,
    },
    /// Shuts a rig out, at once.
    #[command(after_help = "Example: pitchline revoke \"Bench 1\"")]
    Revoke {
        /// The rig's name.
        rig: String,
        #[command(flatten)]
        data: Data,
        #[command(flatten)]
        signed: Signed,
    },
    /// Records a check that the rig did not make itself. A failed one flags its results since the last good one.
    #[command(after_help = "Example: pitchline checked \"Bench 1\" failed")]
    Checked {
        /// The rig's name.
        rig: String,
        #[arg(value_enum, ignore_case = true)]
        outcome: Outcome,
        #[command(flatten)]
        data: Data,
        #[command(flatten)]
        signed: Signed,
    },
    /// Adds, changes, removes or lists the people who may use the page.
    #[command(subcommand, after_help = "Example: pitchline user add quality --role engineer")]
    User(User),
    /// Sets a password that all may share, from the keyboard or from standard input.
    #[command(after_help = "Example: pitchline password")]
    Password {
        #[command(flatten)]
        data: Data,
        #[command(flatten)]
        signed: Signed,
    },
    /// Inspects a stored scan again, which adds a result and replaces none. A better verdict needs --reason.
    #[command(after_help = "Example: pitchline reinspect scan-0042 --recipe 4711.toml --reason \"drawing, issue C\"")]
    Reinspect {
        /// As the history names it, like scan-0042.
        scan: String,
        #[command(flatten)]
        data: Data,
        #[command(flatten)]
        part: Part,
        #[command(flatten)]
        signed: Signed,
    },
    /// Copies the scans, the history, the recipes and the rigs' pairings to a new folder, and checks the copy.
    #[command(after_help = "Example: pitchline backup --out /mnt/backup/monday")]
    Backup {
        #[command(flatten)]
        data: Data,
        /// A new folder for the copy.
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Copies a backup to a new data folder, and checks the copy.
    #[command(after_help = "Example: pitchline restore /mnt/backup/monday --data restored")]
    Restore {
        /// The backup's folder.
        backup: PathBuf,
        #[command(flatten)]
        data: Data,
    },
}

#[derive(Subcommand)]
pub enum User {
    /// Adds a user or changes one, with a password from the keyboard or from standard input.
    Add {
        /// The name with which the user logs in.
        name: String,
        /// The first user has to be an administrator.
        #[arg(long, value_enum, ignore_case = true)]
        role: Role,
        #[command(flatten)]
        data: Data,
        #[command(flatten)]
        signed: Signed,
    },
    /// Removes a user. What they did stays in the log.
    Remove {
        /// The user's name.
        name: String,
        #[command(flatten)]
        data: Data,
        #[command(flatten)]
        signed: Signed,
    },
    /// Lists the users with their roles.
    List(Data),
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Outcome {
    Passed,
    Failed,
}

#[derive(Args)]
pub struct Results {
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    filter: Filter,
    /// A new file.
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

/// Returns the exit status.
pub fn run(command: Command) -> Result<u8> {
    match command {
        Command::Serve(options) => serve::run(options)?,
        Command::Add(options) => return add::run(&options),
        Command::Pair { rig, data } => {
            let code = Store::open(&data.folder)?.open_code(&rig)?;
            say(&format!("On the rig, within ten minutes, run: pitchline-rig pair {code}"));
        }
        Command::Revoke { rig, data, signed } => {
            Store::open(&data.folder)?.revoke(&rig, &signed.signature()?)?;
            say(&format!("{rig} is shut out, and its results stay"));
        }
        Command::Checked { rig, outcome, data, signed } => {
            let flagged =
                Store::open(&data.folder)?.record_check_by(&rig, outcome == Outcome::Passed, &signed.signature()?)?;
            say(&match outcome {
                Outcome::Passed => format!("{rig} is trusted from now on"),
                Outcome::Failed => {
                    format!("{flagged} scans are newly flagged, and {rig} passes nothing until a good check")
                }
            });
        }
        Command::User(command) => user(command)?,
        Command::Password { data, signed } => {
            Store::create_or_open(&data.folder)?.set_shared_password(&read_password()?, &signed.signature()?)?;
            say("The password is set");
        }
        Command::Reinspect { scan, data, part, signed } => {
            return reinspect(&scan, &Store::open(&data.folder)?, &part, &signed);
        }
        Command::Backup { data, out } => copy(&data.folder, &out)?,
        Command::Restore { backup, data } => copy(&backup, &data.folder)?,
    }
    Ok(0)
}

fn user(command: User) -> Result<()> {
    match command {
        User::Add { name, role, data, signed } => {
            Store::create_or_open(&data.folder)?.set_user(
                &name,
                role,
                Some(&read_password()?),
                &signed.signature()?,
            )?;
            say(&format!("{name} is an {}", role.label()));
        }
        User::Remove { name, data, signed } => {
            Store::open(&data.folder)?.remove_user(&name, &signed.signature()?)?;
            say(&format!("{name} is removed"));
        }
        User::List(data) => {
            for user in Store::open(&data.folder)?.users()? {
                say(&format!("{:<14}{}", user.role.label(), user.name.unwrap_or_default()));
            }
        }
    }
    Ok(())
}

fn read_password() -> Result<String> {
    if stdin().is_terminal() {
        return Ok(rpassword::prompt_password("New password: ")?);
    }
    Ok(stdin().lines().next().transpose()?.unwrap_or_default())
}

/// A scan that has no recipe of its own is held to the one that it was last held to.
fn reinspect(name: &str, store: &Store, part: &Part, signed: &Signed) -> Result<u8> {
    let number =
        scan_number(&files::name_of(name.as_ref())).with_context(|| format!("{name} is not a name like scan-0042"))?;
    let general = &|| {
        let last = store.last_inspection(number)?.map(|last| last.recipe).filter(|text| text != UNKNOWN_RECIPE);
        Recipe::parse(&last.context("no recipe is recorded for the scan: give --recipe or --thread")?)
    };
    let (scan, given) = (store.scan(number)?, &part.recipe()?);
    let request = store.request_again(&scan, &signed.signature()?, false)?;
    let order = Order { given, general, request: Some(&request) };
    let bar = Bar::new(&format!("Reading {}", scan.name));
    let (measurement, report) = inspect_stored(store, &scan, order, &|step| bar.step(step))?;
    drop(bar);
    let status = announce(&measurement, &report);
    let Some(decision) = scan.disposition else { return Ok(status) };
    say(&format!("It still counts as {}, as decided {}", decision.what, decision.in_words()));
    Ok(u8::from(decision.what != "pass"))
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    let bar = Bar::new("Copying the history and its scans");
    let (scans, faults) = Store::open_as_it_is(from)?.copy_to(to, &|done, total| bar.count(done, total))?;
    drop(bar);
    say(&format!("The history and its scans, {scans} in all, are in {}", to.display()));
    ensure!(faults.is_empty(), "the copy is complete, but some scans are damaged:\n  {}", faults.join("\n  "));
    Ok(())
}

type Format = fn(&Store, &Filter, OnProgress) -> Result<Vec<u8>>;

pub fn export(Results { data, filter, out }: &Results, format: Format) -> Result<()> {
    ensure!(!out.exists(), "{} exists already: name a new file", out.display());
    let bar = Bar::new("Reading the results");
    let bytes = format(&Store::open(&data.folder)?, filter, &|done, total| bar.count(done, total))?;
    files::write(out, &bytes)?;
    drop(bar);
    say(&format!("The results are in {}", out.display()));
    Ok(())
}
