//! `add`: files from other instruments join a station's history.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use pitchline_console::{Bar, ERROR_STATUS, progress, say};
use pitchline_files as files;
use pitchline_inputs::Reading;
use pitchline_results::verdict::Verdict;
use pitchline_scan::manifest::Job;
use pitchline_station::store::Store;
use pitchline_station::{NewFile, add_file};

use crate::station::{Data, Signed};

#[derive(Args)]
pub struct Options {
    /// One file for each part.
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The part number, whose recipe applies.
    #[arg(long)]
    part: Option<String>,
    /// The lot that they belong to.
    #[arg(long)]
    lot: Option<String>,
    /// Of one file's part. It supersedes that part's earlier file.
    #[arg(long)]
    serial: Option<String>,
    /// Who measured them.
    #[arg(long)]
    operator: Option<String>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    signed: Signed,
}

/// An error in one file does not stop the rest. Returns the exit status: an error's, or the worst verdict's.
pub fn run(options: &Options) -> Result<u8> {
    let Options { files: paths, part, lot, serial, operator, reading, data, signed } = options;
    ensure!(serial.is_none() || paths.len() == 1, "a serial belongs to one part: give one file, or leave out --serial");
    let (store, by) = (Store::open(&data.folder)?, signed.signature()?);
    let job = Job { part: part.clone(), lot: lot.clone(), serial: serial.clone(), operator: operator.clone() };
    let add = |path: &Path| -> Result<Verdict> {
        let file = NewFile {
            name: &files::name_of(path),
            bytes: &files::read(path)?,
            job: job.clone(),
            reading: reading.clone(),
        };
        let scan = add_file(&store, file, &by)?;
        let reasons = store.results_of(scan.id)?.pop().map(|result| result.measurement.reasons).unwrap_or_default();
        let line = format!("{}: {}, as {}", path.display(), scan.standing(), scan.name);
        say(&[vec![line], scan.remarks(), reasons].concat().join("\n  "));
        Ok([Verdict::Pass, Verdict::Fail]
            .into_iter()
            .find(|verdict| verdict.label() == scan.standing())
            .unwrap_or(Verdict::Undecided))
    };
    let bar = Bar::over("Adding", paths.len());
    let tell = |path: &PathBuf| {
        let outcome = add(path);
        bar.advance();
        outcome.inspect_err(|error| progress(&format!("error: {} was not added: {error:#}", path.display()))).ok()
    };
    let verdicts: Vec<Option<Verdict>> = paths.iter().map(tell).collect();
    Ok(verdicts
        .into_iter()
        .collect::<Option<Vec<_>>>()
        .and_then(|all| all.into_iter().max())
        .map_or(ERROR_STATUS, Verdict::exit_status))
}
