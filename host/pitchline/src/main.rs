//! The host's command line.

mod add;
mod batch;
mod clouds;
mod commands;
mod demo;
mod gauge;
mod labelled;
mod live_demo;
mod outputs;
mod serve;
mod station;
mod surface;
mod teach;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, CommandFactory, Parser, Subcommand};
use pitchline_console::{logging, say};
use pitchline_results::recipe::Recipe;

const HELP: &str = "Examples:
  pitchline demo
  pitchline gauge bolt.png --scale 0.02 --out result
  pitchline inspect scan-0001 --out result
  pitchline measure bolt.ply --out result --thread M12x1.75-6g
  pitchline serve

Exit status: 0 pass or done, 1 fail, 2 error, 3 undecided.";

/// Inspects external screw threads from photos or point clouds, and other surfaces from clouds or height maps. Lengths
/// are millimetres.
#[derive(Parser)]
#[command(name = "pitchline", version, after_help = HELP)]
enum Command {
    /// A simulated rig scans a damaged part and a host measures it. The report goes to a new folder here.
    #[command(after_help = "Example: pitchline demo --live")]
    Demo {
        /// Starts a station with a few lots of history and a simulated rig that stays on.
        #[arg(long)]
        live: bool,
        /// Where that station's page is.
        #[arg(long, default_value = "127.0.0.1:7460", value_name = "ADDRESS", requires = "live")]
        web: std::net::SocketAddr,
        #[command(flatten)]
        logging: logging::Options,
    },
    /// From one backlit photo to the sizes of each part in it, and a verdict on its outline.
    #[command(after_help = "Example: pitchline gauge bolt.png --scale 0.02 --out result")]
    Gauge {
        #[command(flatten)]
        photos: gauge::Photos,
        /// The folder for report.json and report.html. Several parts get a folder each in it, and results.csv.
        #[arg(long)]
        out: PathBuf,
        #[command(flatten)]
        part: Part,
    },
    /// From a rig's photos to a verdict.
    #[command(after_help = "Example: pitchline inspect scan-0001 --out result --thread M12x1.75-6g")]
    Inspect {
        /// A scan that a rig stored, or a COLMAP project with poses in millimetres.
        scan: PathBuf,
        /// The folder for report.json, report.html, splats.ply and cloud.ply.
        #[arg(long)]
        out: PathBuf,
        #[command(flatten)]
        part: Part,
        /// Marks the suspect regions again, with this YOLO model in ONNX form.
        #[arg(long, value_name = "FILE")]
        model: Option<PathBuf>,
    },
    /// Learns what a part looks like, from sound ones alone. `pitchline-rig detect --reference` and recipes take the result.
    #[command(after_help = "Example: pitchline teach sound/*.jpg --out 4711.reference")]
    Teach {
        /// One photo of each part, or one scan of each. Twenty photos are a good start, or five scans.
        #[arg(required = true, value_name = "PHOTO_OR_SCAN")]
        samples: Vec<PathBuf>,
        /// The reference's file.
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Writes scans or results in other programs' formats.
    #[command(subcommand)]
    #[command(after_help = "Example: pitchline export csv --out results.csv --part 4711")]
    Export(Export),
    /// Rebuilds any object as Gaussian splats.
    #[command(after_help = "Example: pitchline reconstruct project --out model")]
    Reconstruct {
        /// A scan that a rig stored, or a COLMAP project.
        scan: PathBuf,
        /// The folder for splats.ply and cloud.ply.
        #[arg(long)]
        out: PathBuf,
    },
    /// Removes stray points and clutter from a cloud.
    #[command(after_help = "Example: pitchline filter raw.ply --out clean.ply")]
    Filter(clouds::Filter),
    /// From a cloud, a splat file or a mesh of a thread to a verdict.
    #[command(after_help = "Example: pitchline measure bolt.ply --out result --units m")]
    Measure {
        #[command(flatten)]
        sources: clouds::Sources,
        /// The folder for report.json and report.html. Several files get a folder each in it, and results.csv.
        #[arg(long)]
        out: PathBuf,
        #[command(flatten)]
        part: Part,
    },
    /// Finds holes, dents and scratches in a cloud of any turned, extruded or smooth part, with no training.
    #[command(after_help = "Example: pitchline anomalies shaft.pcd --out result")]
    Anomalies {
        #[command(flatten)]
        source: clouds::Source,
        /// The folder for report.json, report.html and points.ply.
        #[arg(long)]
        out: PathBuf,
        #[command(flatten)]
        limits: Limits,
    },
    /// Finds and sizes defects in a laser profiler's height map of a smooth part.
    #[command(
        after_help = "Example: pitchline surface heights.png --luminance light.png --xy-step 0.02 --z-step 0.001 --out result"
    )]
    Surface {
        #[command(flatten)]
        map: surface::Map,
        /// The folder for report.json, report.html and mask.png.
        #[arg(long)]
        out: PathBuf,
        #[command(flatten)]
        limits: Limits,
    },
    /// Gives each point of a cloud a normal and a curvature, from the neighbourhood that suits it.
    #[command(after_help = "Example: pitchline normals part.ply --out with-normals.ply")]
    Normals {
        /// A cloud, or a mesh whose vertices are taken.
        cloud: PathBuf,
        /// The PLY file for the points with their normals.
        #[arg(long)]
        out: PathBuf,
        /// Takes this many nearest points everywhere instead.
        #[arg(long, value_name = "K", value_parser = clap::value_parser!(u16).range(3..=1000))]
        neighbours: Option<u16>,
    },
    #[command(flatten)]
    Station(station::Command),
    /// Prints a script that completes this program's commands in a shell.
    #[command(after_help = "Example: source <(pitchline completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
enum Export {
    /// A station's results as a table, one row for each scan.
    Csv(station::Results),
    /// A station's thread sizes in the Q-DAS transfer format.
    Dfq(station::Results),
    /// A stored scan as a COLMAP project, in millimetres.
    Colmap {
        /// The scan's folder.
        scan: PathBuf,
        /// A new folder.
        #[arg(long)]
        out: PathBuf,
    },
    /// Inspects scans and writes their photos and defects as a YOLO data set.
    Yolo {
        /// The folders of the scans.
        #[arg(required = true, value_name = "SCAN")]
        scans: Vec<PathBuf>,
        /// A new folder.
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
    #[command(flatten)]
    limits: Limits,
}

impl Part {
    fn recipe(&self) -> Result<Recipe> {
        Recipe::stated(self.limits.recipe.as_deref(), self.thread.as_deref())
    }
}

#[derive(Args)]
struct Limits {
    /// A TOML file with the part's acceptance limits, and for a thread its size and length.
    #[arg(long, value_name = "FILE")]
    recipe: Option<PathBuf>,
}

impl Limits {
    fn recipe(&self) -> Result<Recipe> {
        Recipe::stated(self.recipe.as_deref(), None)
    }
}

/// Returns the exit status.
fn run(command: Command) -> Result<u8> {
    match command {
        Command::Inspect { scan, out, part, model } => return commands::inspect(&scan, &part, model.as_deref(), &out),
        Command::Export(Export::Yolo { scans, out, part }) => labelled::export(&scans, &part.recipe()?, &out)?,
        Command::Gauge { photos, out, part } => return gauge::run(&photos, part.recipe(), &out),
        Command::Measure { sources, out, part } => return clouds::measure(&sources, part.recipe(), &out),
        Command::Anomalies { source, out, limits } => return clouds::anomalies(&source, limits.recipe(), &out),
        Command::Surface { map, out, limits } => return surface::inspect(&map, limits.recipe(), &out),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "pitchline", &mut script);
            say(&String::from_utf8(script)?);
        }
        Command::Teach { samples, out } => teach::run(&samples, &out)?,
        Command::Demo { live: true, web, logging } => {
            logging.start();
            live_demo::run(web)?;
        }
        Command::Demo { .. } => demo::run()?,
        Command::Station(command) => return station::run(command),
        Command::Export(Export::Csv(results)) => station::export(&results, pitchline_station::export::csv)?,
        Command::Export(Export::Dfq(results)) => station::export(&results, pitchline_station::export::dfq)?,
        Command::Export(Export::Colmap { scan, out }) => commands::export_colmap(&scan, &out)?,
        Command::Reconstruct { scan, out } => commands::reconstruct(&scan, &out)?,
        Command::Filter(options) => clouds::filter(&options)?,
        Command::Normals { cloud, out, neighbours } => clouds::write_with_normals(cloud, neighbours, &out)?,
    }
    Ok(0)
}

fn main() -> ExitCode {
    pitchline_console::run(|| run(Command::parse()))
}
