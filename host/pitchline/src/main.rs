//! The host's command line.

mod commands;
mod demo;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use pitchline_core::measurement::ERROR_STATUS;

/// Inspects external screw threads from photos or point clouds. Lengths are millimetres.
#[derive(Parser)]
#[command(name = "pitchline", version, after_help = "Exit status: 0 pass or done, 1 fail, 2 error, 3 undecided.")]
enum Command {
    /// A simulated rig scans a damaged part and a host measures it. The report goes to a new folder here.
    Demo,
    /// Receives scans from rigs, keeps them and inspects them.
    Serve {
        /// The folder for the scans and their reports.
        #[arg(long, default_value = "pitchline-data")]
        data: PathBuf,
        /// A loopback address.
        #[arg(long, default_value = pitchline_link::DEFAULT_ADDRESS)]
        listen: SocketAddr,
    },
    /// From photos to a verdict.
    Inspect {
        /// A scan that a rig stored, or a COLMAP project with poses in millimetres.
        scan: PathBuf,
        /// The folder for report.json, report.html, splats.ply and cloud.ply.
        #[arg(long)]
        out: PathBuf,
    },
    /// Rebuilds any object as Gaussian splats.
    Reconstruct {
        /// A scan that a rig stored, or a COLMAP project.
        scan: PathBuf,
        /// The folder for splats.ply and cloud.ply.
        #[arg(long)]
        out: PathBuf,
    },
    /// Removes stray points and clutter from a cloud.
    Filter {
        /// A PLY, STL or OBJ file.
        cloud: PathBuf,
        /// The PLY file for the kept points.
        #[arg(long)]
        out: PathBuf,
        #[arg(long, value_enum, ignore_case = true, default_value_t = Method::DcSor)]
        method: Method,
        /// For sor: how many nearest points give a point's mean distance [default: 20].
        #[arg(long, value_name = "K", value_parser = clap::value_parser!(u16).range(2..=1000))]
        neighbours: Option<u16>,
        /// For sor: how many standard deviations above the cloud's mean that distance may lie [default: 2].
        #[arg(long, value_name = "A")]
        sigma: Option<f64>,
    },
    /// From a cloud, a splat file or a mesh of a thread to a verdict.
    Measure {
        /// A PLY, STL or OBJ file.
        cloud: PathBuf,
        /// The folder for report.json and report.html.
        #[arg(long)]
        out: PathBuf,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Method {
    /// Finds the threaded part and keeps only that.
    DcSor,
    /// Plain statistical outlier removal.
    Sor,
}

/// Returns the exit status.
fn run(command: Command) -> Result<u8> {
    match command {
        Command::Inspect { scan, out } => return commands::inspect(&scan, &out),
        Command::Measure { cloud, out } => return commands::measure(&cloud, &out),
        Command::Demo => demo::run()?,
        Command::Serve { data, listen } => commands::serve(&data, listen)?,
        Command::Reconstruct { scan, out } => commands::reconstruct(&scan, &out)?,
        Command::Filter { cloud, out, method, neighbours, sigma } => {
            commands::filter(&cloud, &out, method, neighbours, sigma)?
        }
    }
    Ok(0)
}

fn main() -> ExitCode {
    ExitCode::from(run(Command::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ERROR_STATUS
    }))
}
