//! The host's command line.

mod commands;
mod demo;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Args, Parser, ValueEnum};
use pitchline_core::measurement::ERROR_STATUS;
use pitchline_core::recipe::Recipe;
use pitchline_core::thread::Nominal;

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
        #[command(flatten)]
        part: Part,
    },
    /// From photos to a verdict.
    Inspect {
        /// A scan that a rig stored, or a COLMAP project with poses in millimetres.
        scan: PathBuf,
        /// The folder for report.json, report.html, splats.ply and cloud.ply.
        #[arg(long)]
        out: PathBuf,
        #[command(flatten)]
        part: Part,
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
        /// Prints the cloud's count, density, normal consistency and curvature response, before and after.
        #[arg(long)]
        metrics: bool,
    },
    /// From a cloud, a splat file or a mesh of a thread to a verdict.
    Measure {
        /// A PLY, STL or OBJ file.
        cloud: PathBuf,
        /// The folder for report.json and report.html.
        #[arg(long)]
        out: PathBuf,
        #[command(flatten)]
        part: Part,
    },
}

/// What the part should be.
#[derive(Args)]
struct Part {
    /// The thread that the part should have, like M12x1.75-6g or "1/2-13 UNC-2A-LH". Another thread then fails.
    #[arg(long)]
    thread: Option<String>,
    /// A TOML file with the part's thread, thread length and acceptance limits.
    #[arg(long, value_name = "FILE")]
    recipe: Option<PathBuf>,
}

impl Part {
    fn recipe(&self) -> Result<Recipe> {
        let mut recipe = self.recipe.as_deref().map(Recipe::read).transpose()?.unwrap_or_default();
        if let Some(thread) = self.thread.as_deref().map(str::parse::<Nominal>).transpose()? {
            ensure!(
                recipe.thread.as_ref().is_none_or(|own| *own == thread),
                "--thread and the recipe name different threads"
            );
            recipe.thread = Some(thread);
        }
        Ok(recipe)
    }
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
        Command::Inspect { scan, out, part } => return commands::inspect(&scan, &part, &out),
        Command::Measure { cloud, out, part } => return commands::measure(&cloud, &part, &out),
        Command::Demo => demo::run()?,
        Command::Serve { data, listen, part } => commands::serve(&data, part.recipe()?, listen)?,
        Command::Reconstruct { scan, out } => commands::reconstruct(&scan, &out)?,
        Command::Filter { cloud, out, method, neighbours, sigma, metrics } => {
            commands::filter(&cloud, &out, method, neighbours, sigma, metrics)?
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
