//! `serve`, and the commands that work on its data folder, also while it runs.

use std::io::{IsTerminal, stdin};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand, ValueEnum};
use pitchline_console::{progress, say};
use pitchline_files as files;
use pitchline_results::recipe::Recipe;
use pitchline_station::store::{Filter, Store, UNKNOWN_RECIPE, scan_number};
use pitchline_station::{Broker, Settings, Station, hash_password, inspect_again};

use crate::Part;
use crate::commands::announce;

#[derive(Args)]
pub struct Data {
    /// The station's folder.
    #[arg(long = "data", default_value = "pitchline-data", value_name = "DIR")]
    folder: PathBuf,
}

#[derive(Subcommand)]
pub enum Command {
    /// Runs the station: receives scans from rigs, keeps and inspects them, and shows the results.
    #[command(after_help = "Example: pitchline serve --data /srv/pitchline")]
    Serve(Serve),
    /// Prints a code with which a rig can pair, under this name, within ten minutes.
    #[command(after_help = "Example: pitchline pair \"Bench 1\"")]
    Pair {
        rig: String,
        #[command(flatten)]
        data: Data,
    },
    /// Shuts a rig out, at once.
    #[command(after_help = "Example: pitchline revoke \"Bench 1\"")]
    Revoke {
        rig: String,
        #[command(flatten)]
        data: Data,
    },
    /// Records a check that the rig did not make itself. A failed one flags its results since the last good one.
    #[command(after_help = "Example: pitchline checked \"Bench 1\" failed")]
    Checked {
        rig: String,
        #[arg(value_enum, ignore_case = true)]
        outcome: Outcome,
        #[command(flatten)]
        data: Data,
    },
    /// Sets the web page's password, from the keyboard or from standard input.
    #[command(after_help = "Example: pitchline password")]
    Password(Data),
    /// Inspects a stored scan again, which adds a result and replaces none.
    #[command(after_help = "Example: pitchline reinspect scan-0042 --recipe 4711.toml")]
    Reinspect {
        /// As the history names it, like scan-0042.
        scan: String,
        #[command(flatten)]
        data: Data,
        #[command(flatten)]
        part: Part,
    },
    /// Copies the scans, the history, the recipes and the rigs' pairings to a new folder, and checks the copy.
    #[command(after_help = "Example: pitchline backup --out /mnt/backup/monday")]
    Backup {
        #[command(flatten)]
        data: Data,
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Copies a backup to a new data folder, and checks the copy.
    #[command(after_help = "Example: pitchline restore /mnt/backup/monday --data restored")]
    Restore {
        backup: PathBuf,
        #[command(flatten)]
        data: Data,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Outcome {
    Passed,
    Failed,
}

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    data: Data,
    /// Where rigs connect. Only paired ones are served.
    #[arg(long, default_value_t = ([0, 0, 0, 0], pitchline_link::DEFAULT_PORT).into(), value_name = "ADDRESS")]
    listen: SocketAddr,
    /// Where the web page is. Any address but loopback needs a password.
    #[arg(long, default_value = "127.0.0.1:7460", value_name = "ADDRESS")]
    web: SocketAddr,
    /// Publishes each result to this MQTT broker, as PITCHLINE_MQTT_USER with PITCHLINE_MQTT_PASSWORD if they are set.
    #[arg(long, value_name = "HOST[:PORT]")]
    broker: Option<String>,
    /// Removes the photos of passed scans after this many days [default: never].
    #[arg(long, value_name = "DAYS", value_parser = clap::value_parser!(u32).range(1..))]
    remove_photos_after: Option<u32>,
    #[command(flatten)]
    part: Part,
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
        Command::Serve(options) => serve(options)?,
        Command::Pair { rig, data } => {
            let code = Store::open(&data.folder)?.open_code(&rig)?;
            say(&format!("On the rig, within ten minutes, run: pitchline-rig pair {code}"));
        }
        Command::Revoke { rig, data } => {
            Store::open(&data.folder)?.revoke(&rig)?;
            say(&format!("{rig} is shut out, and its results stay"));
        }
        Command::Checked { rig, outcome, data } => {
            let flagged = Store::open(&data.folder)?.record_check(&rig, outcome == Outcome::Passed)?;
            say(&match outcome {
                Outcome::Passed => format!("{rig} is trusted from now on"),
                Outcome::Failed => {
                    format!("{flagged} scans are newly flagged, and {rig} passes nothing until a good check")
                }
            });
        }
        Command::Password(data) => {
            let store = Store::create_or_open(&data.folder)?;
            store.set_password(&hash_password(&read_password()?)?)?;
            say("The password is set");
        }
        Command::Reinspect { scan, data, part } => return reinspect(&scan, &Store::open(&data.folder)?, &part),
        Command::Backup { data, out } => copy(&data.folder, &out)?,
        Command::Restore { backup, data } => copy(&backup, &data.folder)?,
    }
    Ok(0)
}

fn read_password() -> Result<String> {
    if stdin().is_terminal() {
        return Ok(rpassword::prompt_password("New password: ")?);
    }
    Ok(stdin().lines().next().transpose()?.unwrap_or_default())
}

fn broker(address: &str) -> Result<Broker> {
    let plain = address.trim_start_matches("mqtt://");
    let (host, port) = plain.rsplit_once(':').unwrap_or((plain, "1883"));
    let port = port.parse().ok().filter(|_| !host.is_empty() && !host.contains('/'));
    let [user, password] = ["PITCHLINE_MQTT_USER", "PITCHLINE_MQTT_PASSWORD"].map(|name| std::env::var(name).ok());
    let login = user.map(|user| (user, password.unwrap_or_default()));
    Ok(Broker {
        host: host.to_owned(),
        port: port.with_context(|| format!("--broker takes HOST or HOST:PORT, not {address}"))?,
        login,
    })
}

fn serve(Serve { data, listen, web, broker: address, remove_photos_after, part }: Serve) -> Result<()> {
    let broker = address.as_deref().map(broker).transpose()?;
    let settings =
        Settings { recipe: part.recipe()?, link: listen, web, broker, keep_photos_days: remove_photos_after };
    tokio::runtime::Runtime::new()?.block_on(async {
        let station = Station::listen(&data.folder, settings, Box::new(progress)).await?;
        say(&format!("Listening on {}; scans go to {}", station.link.local_addr()?, data.folder.display()));
        say(&format!("Results: http://{}", station.web.local_addr()?));
        station.serve().await
    })
}

/// A scan that has no recipe of its own is held to the one that it was last held to.
fn reinspect(name: &str, store: &Store, part: &Part) -> Result<u8> {
    let number =
        scan_number(&files::name_of(name.as_ref())).with_context(|| format!("{name} is not a name like scan-0042"))?;
    let as_before = || {
        let last = store.results_of(number)?.into_iter().rfind(|result| result.report.is_some());
        let last = last.map(|last| last.recipe).filter(|text| text != UNKNOWN_RECIPE);
        Recipe::parse(&last.context("no recipe is recorded for the scan: give --recipe or --thread")?)
    };
    let (measurement, report) = inspect_again(store, &store.scan(number)?, &part.recipe()?, as_before, &progress)?;
    Ok(announce(&measurement, &report))
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    let (scans, faults) = Store::open(from)?.copy_to(to)?;
    say(&format!("The history and its scans, {scans} in all, are in {}", to.display()));
    ensure!(faults.is_empty(), "the copy is complete, but some scans are damaged:\n  {}", faults.join("\n  "));
    Ok(())
}

pub fn export(Results { data, filter, out }: &Results, format: fn(&Store, &Filter) -> Result<Vec<u8>>) -> Result<()> {
    ensure!(!out.exists(), "{} exists already: name a new file", out.display());
    files::write(out, &format(&Store::open(&data.folder)?, filter)?)?;
    say(&format!("The results are in {}", out.display()));
    Ok(())
}
