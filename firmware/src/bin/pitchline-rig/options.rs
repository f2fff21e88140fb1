//! The commands that work the rig, and their options.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use pitchline_console::logging;
use pitchline_link::Assignment;
use pitchline_results::recipe::Recipe;
use pitchline_scan::manifest::Job;

use crate::{accept, preview};

#[derive(Subcommand)]
pub enum Command {
    /// The service: scans at each press of the button, and serves the other commands.
    Run {
        #[command(flatten)]
        job: JobOptions,
        #[command(flatten)]
        logging: logging::Options,
        #[command(flatten)]
        paths: Paths,
    },
    /// Scans the part once and exits with its verdict. The options change the current job for this scan only.
    #[command(after_help = "Example: pitchline-rig scan --serial A-1041")]
    Scan {
        #[command(flatten)]
        job: JobOptions,
        #[command(flatten)]
        paths: Paths,
    },
    /// Replaces the job that governs and numbers scans. It lasts over a reboot.
    #[command(after_help = "Example: pitchline-rig job --part 4711 --lot 23 --operator \"night shift\" --thread M8-6g")]
    Job {
        #[command(flatten)]
        job: JobOptions,
        /// Ends the current job.
        #[arg(long, conflicts_with = "JobOptions", required_unless_present = "JobOptions")]
        clear: bool,
        #[command(flatten)]
        paths: Paths,
    },
    /// Shows what the rig is doing, its job, its calibration and its link. Exits with 1 if it can pass no part.
    Status(Paths),
    /// Tries each device, with a part in the chuck, and says how to mend what is wrong. The motors move.
    Doctor(Paths),
    /// Shows the camera's picture with a sharpness figure. Turn the lens until that is highest.
    #[command(after_help = "Example: pitchline-rig preview --back --height 10")]
    Preview {
        #[command(flatten)]
        options: preview::Options,
        #[command(flatten)]
        paths: Paths,
    },
    /// Calibrates the rig with the printed target and two gauge pins. Given photos, prints only their lens.
    #[command(after_help = "Example: pitchline-rig calibrate --pins 4.000 12.000")]
    Calibrate {
        /// The two pins' diameters. The larger is at least twice the smaller, and about as thick as your parts.
        #[arg(long, num_args = 2, value_name = "MM", required_unless_present = "photos", action = clap::ArgAction::Set)]
        pins: Vec<f64>,
        /// Photos of any flat chessboard, at several slants.
        #[arg(value_name = "PHOTO", conflicts_with = "pins")]
        photos: Vec<PathBuf>,
        #[command(flatten)]
        paths: Paths,
    },
    /// Checks the calibration against a gauge pin. Exits with 1 if it is out.
    #[command(after_help = "Example: pitchline-rig check --pin 12.000")]
    Check {
        /// The pin's diameter [default: that of the last check].
        #[arg(long, value_name = "MM")]
        pin: Option<f64>,
        #[command(flatten)]
        paths: Paths,
    },
    /// Takes a new rig through doctor, focus, exposure, calibration, a pin check and repeated scans, and writes a report.
    #[command(after_help = "Example: pitchline-rig accept --pins 4.000 12.000 --out acceptance.txt")]
    Accept {
        #[command(flatten)]
        options: accept::Options,
        #[command(flatten)]
        paths: Paths,
    },
    /// Gathers what is needed to report a fault into one text file. The rig's secret is left out.
    #[command(after_help = "Example: sudo pitchline-rig support --out support.txt")]
    Support {
        /// A new file.
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        #[command(flatten)]
        paths: Paths,
    },
    /// Pairs this rig with a host, by the code that `pitchline pair NAME` prints there.
    #[command(after_help = "Example: pitchline-rig pair 1234-5678")]
    Pair {
        /// Eight digits.
        code: String,
        /// The host's name or address [default: the station that answers by mDNS].
        #[arg(long)]
        host: Option<String>,
        #[command(flatten)]
        paths: Paths,
    },
    /// Turns the motors, lights and lamps off, after a service that was killed.
    #[command(hide = true)]
    Rest(Paths),
}

#[derive(Args)]
pub struct JobOptions {
    /// The part number.
    #[arg(long)]
    part: Option<String>,
    /// The lot or batch.
    #[arg(long)]
    lot: Option<String>,
    /// The next part's serial number [default: its count within the lot].
    #[arg(long)]
    serial: Option<String>,
    /// Who runs the rig.
    #[arg(long)]
    operator: Option<String>,
    /// The thread that the part should have, like M12x1.75-6g. Another thread then fails.
    #[arg(long)]
    thread: Option<String>,
    /// A TOML file with the part's thread, length and acceptance limits [default: the host's for this part].
    #[arg(long, value_name = "FILE")]
    recipe: Option<PathBuf>,
}

impl JobOptions {
    pub fn assignment(self) -> Result<Assignment> {
        let Self { part, lot, serial, operator, thread, recipe } = self;
        let recipe = Some(Recipe::stated(recipe.as_deref(), thread.as_deref())?.text);
        Assignment { job: Job { part, lot, serial, operator }, recipe }.tidied()
    }
}

#[derive(Args)]
#[command(next_help_heading = "Where the rig's files are")]
pub struct Paths {
    /// The service's socket.
    #[arg(long, value_name = "FILE", default_value = "/run/pitchline/rig.sock")]
    pub socket: PathBuf,
    /// The rig's settings [default: /etc/pitchline/rig.toml].
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The file that holds the rig's secret [default: /var/lib/pitchline/pairing.json].
    #[arg(long, value_name = "FILE")]
    pub pairing: Option<PathBuf>,
    /// A YOLO model in ONNX form, in place of the built-in one.
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
}
