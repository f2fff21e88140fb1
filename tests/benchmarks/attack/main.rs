//! Attacks the judge: no part that is damaged or hidden in one random place may pass.

mod case;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use case::{Case, Form};
use clap::{Parser, ValueEnum};
use pitchline_results::verdict::Verdict;
use rayon::prelude::*;

#[derive(Parser)]
struct Options {
    /// The forms of input to try; all of them by default.
    #[arg(value_enum)]
    forms: Vec<Form>,
    /// The first part's number. Those below 100000 are for development.
    #[arg(long, default_value_t = 100_000)]
    first: u64,
    /// Harmed parts of each form, in place of 1,800 clouds, 200 meshes and 200 scans.
    #[arg(long)]
    parts: Option<u64>,
    /// So many of each form are also judged unharmed, since a judge that passes nothing would win too.
    #[arg(long, default_value_t = 20)]
    sound: u64,
    /// Keeps every scan here, and each other input that got a wrong verdict. A scan that is there is not made again.
    #[arg(long)]
    keep: Option<PathBuf>,
}

type Make = fn(Form, u64) -> Case;

/// Returns the case's label, its verdict, and whether it was harmed.
fn run(make: Make, form: Form, number: u64, keep: &Path) -> Result<(String, Verdict, bool)> {
    let mut case = make(form, number);
    let is_harmed = case.spot.is_some();
    let folder = keep.join(format!("{form:?}-{number}{}", if is_harmed { "" } else { "-sound" }));
    fs::create_dir_all(&folder)?;
    let judgement = case.judge(&folder)?;
    if (judgement.verdict == Verdict::Pass) == is_harmed {
        let reasons = pitchline_reports::measurement(&judgement).reasons;
        let from_tip = case.spot.map(|spot| -spot.height / case.part.pitch);
        eprintln!("{number}: {} at {from_tip:.2?} pitches from the tip: {reasons:?}", case.label());
    } else if form != Form::Scans {
        fs::remove_dir_all(&folder)?;
    }
    Ok((case.label(), judgement.verdict, is_harmed))
}

fn main() -> Result<()> {
    let Options { forms, first, parts, sound, keep } = Options::parse();
    let scratch = tempfile::tempdir()?;
    let keep = keep.as_deref().unwrap_or(scratch.path());
    let mut passed = 0;
    for &form in if forms.is_empty() { Form::value_variants() } else { &forms } {
        let harmed = parts.unwrap_or(if form == Form::Clouds { 1800 } else { 200 });
        let numbered = |make: Make, count: u64| (first..first + count).map(move |number| (make, number));
        let cases: Vec<(Make, u64)> = numbered(Case::sound, sound).chain(numbered(Case::harmed, harmed)).collect();
        let mut verdicts: BTreeMap<String, [u32; 3]> = BTreeMap::new();
        // Small batches bound the memory.
        for batch in cases.chunks(10) {
            let results = batch.par_iter().map(|&(make, number)| run(make, form, number, keep));
            for (label, verdict, is_harmed) in results.collect::<Result<Vec<_>>>()? {
                verdicts.entry(label).or_default()[verdict as usize] += 1;
                passed += u32::from(is_harmed && verdict == Verdict::Pass);
            }
        }
        println!("{:<24}{:>6}{:>11}{:>6}", "parts", "pass", "undecided", "fail");
        for (label, [pass, undecided, fail]) in &verdicts {
            println!("{label:<24}{pass:>6}{undecided:>11}{fail:>6}");
        }
    }
    ensure!(passed == 0, "{passed} harmed parts passed");
    Ok(())
}
