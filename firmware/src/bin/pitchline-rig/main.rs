//! The rig's command line.

#[cfg(unix)]
mod accept;
mod annotate;
mod detect;
#[cfg(unix)]
mod drivers;
#[cfg(unix)]
mod follow;
#[cfg(unix)]
mod keyboard;
mod lens;
#[cfg(unix)]
mod operate;
#[cfg(unix)]
mod options;
#[cfg(unix)]
mod preview;
#[cfg(unix)]
mod support;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{CommandFactory, Parser};
use pitchline_console::{progress, say};
use pitchline_files as files;
use pitchline_results::measurement::Measurement;
use pitchline_rig::host_client::HostClient;
use pitchline_scan::manifest::Recording;

const PAIRING: &str = "/var/lib/pitchline/pairing.json";
const HELP: &str = "Examples:
  pitchline-rig accept --pins 4 12 --out acceptance.txt
  pitchline-rig doctor
  pitchline-rig calibrate --pins 4 12
  pitchline-rig job --part 4711 --lot 23 --thread M12x1.75-6g
  pitchline-rig scan

Exit status: 0 pass or done, 1 fail, 2 error, 3 undecided.";

/// The Pitchline rig: turns, lights and photographs a threaded part, and marks suspect regions.
#[derive(Parser)]
#[command(name = "pitchline-rig", version, after_help = HELP)]
enum Command {
    #[cfg(unix)]
    #[command(flatten)]
    Rig(options::Command),
    /// Writes the calibration target, to be printed.
    #[command(after_help = "Example: pitchline-rig target --out target.svg")]
    Target {
        /// A new SVG file.
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Sends a stored scan to the host and exits with its verdict.
    #[command(after_help = "Example: sudo pitchline-rig send scan-0042")]
    Send {
        /// A scan's folder. It stays.
        scan: PathBuf,
        /// The host's name or address [default: as when pairing].
        #[arg(long)]
        host: Option<String>,
        /// The file that holds the rig's secret.
        #[arg(long, value_name = "FILE", default_value = PAIRING)]
        pairing: PathBuf,
    },
    /// Marks suspect regions in photos of a thread.
    #[command(after_help = "Example: pitchline-rig detect photos/*.jpg --annotate marked")]
    Detect(detect::Options),
    /// Prints a script that completes this program's commands in a shell.
    #[command(after_help = "Example: source <(pitchline-rig completions bash)")]
    Completions { shell: clap_complete::Shell },
}

fn require_new(file: &Path) -> Result<()> {
    ensure!(!file.exists(), "{} exists already: name a new file", file.display());
    Ok(())
}

/// Prints the verdict and returns its exit status.
fn announce(measurement: &Measurement) -> u8 {
    say(&measurement.verdict.label().to_uppercase());
    measurement.reasons.iter().chain(&measurement.notes).for_each(|line| say(&format!("  {line}")));
    measurement.verdict.exit_status()
}

fn run(command: Command) -> Result<u8> {
    match command {
        #[cfg(unix)]
        Command::Rig(command) => return operate::run(command),
        Command::Detect(options) => return detect::run(&options),
        Command::Send { scan, host, pairing } => {
            let (recording, host_client) = (Recording::load(&scan)?, HostClient::load(&pairing, host)?);
            return Ok(announce(
                &host_client.send(&recording, |name| progress(&format!("Stored on the host as {name}")))?,
            ));
        }
        Command::Target { out } => {
            require_new(&out)?;
            files::write(&out, pitchline_calibration::target::svg().as_bytes())?;
            say(&format!("Open {} in a browser, and print it", out.display()));
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "pitchline-rig", &mut script);
            say(&String::from_utf8(script)?);
        }
    }
    Ok(0)
}

fn main() -> ExitCode {
    pitchline_console::run(|| run(Command::parse()))
}
