//! Scans random twin parts and holds what the host measures against what the twin built.

mod cases;
mod rigs;
mod tally;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use cases::{Case, Set};
use clap::{Parser, ValueEnum};
use pitchline_inspection::{Inspection, PinStanding, inspect};
use pitchline_results::recipe::Recipe;
use pitchline_scan::manifest;
use pitchline_scan::scan::Scan;
use pitchline_vision::Detector;
use rayon::prelude::*;
use rigs::Known;
use tally::Tally;

#[derive(Parser)]
struct Options {
    /// The sets to run; all of them by default.
    #[arg(value_enum)]
    sets: Vec<Set>,
    /// The first part's number. Those below 5800 are for development, and the published figures start there.
    #[arg(long, default_value_t = 5800)]
    first: u64,
    /// Parts in each set, in place of 184 for the main one and about 20 for the others.
    #[arg(long)]
    parts: Option<u64>,
    /// Runs only the parts whose description holds one of these words, such as `taper`.
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Front-lit views in each turn, in place of 24 or 36.
    #[arg(long)]
    front_views: Option<u16>,
    /// Keeps each scan and its report here. A scan or a calibration that is there already is not made again.
    #[arg(long)]
    keep: Option<PathBuf>,
}

fn run(case: &mut Case, detector: &Detector, known: Known, folder: Option<&Path>) -> Result<Inspection> {
    let scan = match folder.filter(|folder| folder.join(manifest::FILE_NAME).exists()) {
        // Its regions are marked again, by the 2D stage as it is now.
        Some(folder) => Scan { image_sets: None, ..Scan::open(folder)? },
        None => {
            let recording = case.scan(detector, known)?;
            folder.map(|folder| recording.store(folder)).transpose()?;
            recording.into_scan(Path::new(""))
        }
    };
    case.place_as_in(known)?;
    let inspection = inspect(&scan, &Recipe::default(), None, PinStanding::Good, &|_| {})?;
    folder
        .map(|folder| {
            pitchline_reports::write(&inspection, &pitchline_reports::About::new(case.label), &folder.join("report"))
        })
        .transpose()?;
    Ok(inspection)
}

fn main() -> Result<()> {
    let Options { sets, first, parts, only, front_views, keep } = Options::parse();
    let detector = Detector::load(None)?;
    let mut rigs = BTreeMap::new();
    for &set in if sets.is_empty() { Set::value_variants() } else { &sets } {
        let numbers = first..first + parts.unwrap_or([184, 20, 21, 21, 25, 20, 22][set as usize]);
        let mut cases = numbers.map(|number| Ok((number, Case::new(set, number)?))).collect::<Result<Vec<_>>>()?;
        cases.retain(|(_, case)| only.is_empty() || only.iter().any(|word| case.label.contains(word)));
        cases.iter_mut().for_each(|(_, case)| case.front_views = front_views.unwrap_or(case.front_views));
        let new: BTreeSet<_> =
            cases.iter().map(|(_, case)| case.design).filter(|each| !rigs.contains_key(each)).collect();
        rigs.extend(
            new.into_par_iter()
                .map(|design| Ok((design, design.known(keep.as_deref())?)))
                .collect::<Result<Vec<_>>>()?,
        );
        let mut tally = Tally::default();
        println!("\n== {set:?}");
        for batch in cases.chunks_mut(6) {
            let one = |(number, case): &mut (u64, Case)| {
                let (known, folder) =
                    (rigs[&case.design], keep.as_ref().map(|keep| keep.join(format!("{set:?}-{number}"))));
                run(case, &detector, known, folder.as_deref())
            };
            let inspections = batch.par_iter_mut().map(one).collect::<Result<Vec<_>>>()?;
            for ((number, case), inspection) in batch.iter().zip(inspections) {
                let (remarks, verdict) = (tally.add(case, &inspection), inspection.judgement.verdict.label());
                eprintln!("{number}: {}, {}: {verdict}", case.part.size.designation, case.label);
                remarks.iter().for_each(|remark| eprintln!("    {remark}"));
            }
        }
        tally.print();
    }
    Ok(())
}
