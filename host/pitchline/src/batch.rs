//! Runs a command on many files, or on a file with many parts: a report for each part, and one table.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use pitchline_console::{Bar, ERROR_STATUS, say};
use pitchline_files as files;
use pitchline_inspection::Inspection;
use pitchline_reports::{About, Row};
use rayon::prelude::*;

use crate::commands::announce;
use crate::outputs;

const TABLE: &str = "results.csv";
const PART_FOLDER: &str = "part-";

/// Whether files are small enough to be worked on side by side.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    Together,
    OneByOne,
}

/// Removes an earlier batch's results, so that none of its passes outlives this run. Its table says where they are.
pub fn claim(inputs: &[PathBuf], out: &Path) -> Result<()> {
    let table = out.join(TABLE);
    inputs.iter().try_for_each(|input| outputs::keep_apart(input, &table))?;
    let is_ours = table.exists() && outputs::claim_file(&table).is_ok();
    if is_ours {
        for folder in pitchline_reports::report_folders(&files::read(&table).unwrap_or_default()) {
            outputs::claim_report(&out.join(&folder), &[], &inputs[0])?;
            // Only an empty folder goes.
            folder
                .ancestors()
                .filter(|folder| !folder.as_os_str().is_empty())
                .for_each(|folder| drop(fs::remove_dir(out.join(folder))));
        }
        fs::remove_file(&table)?;
    }
    outputs::claim_report(out, &[], &inputs[0])
}

/// `inspect` gives one result for each part in a file. Returns the exit status: an error's, or the worst verdict's.
pub fn run(
    inputs: &[PathBuf],
    out: &Path,
    pace: Pace,
    inspect: impl Fn(&Path) -> Result<Vec<Inspection>> + Sync,
) -> Result<u8> {
    let bar = Bar::over("Inspecting", inputs.len());
    let rows = match inputs {
        [input] => {
            let parts = inspect(input)?;
            let worst = parts
                .iter()
                .max_by_key(|part| part.judgement.verdict)
                .map(|part| write(part, input, out))
                .transpose()?;
            if let Some(measurement) = worst.filter(|_| parts.len() == 1) {
                drop(bar);
                return Ok(announce(&measurement, out));
            }
            rows_of(input, Path::new(""), out, Ok(parts))
        }
        _ => {
            outputs::claim_file(&out.join(TABLE))?;
            let named: Vec<(&PathBuf, String)> = inputs.iter().zip(folder_names(inputs)).collect();
            let of_file = |(input, folder): &(&PathBuf, String)| {
                let rows = rows_of(input, folder.as_ref(), out, inspect(input));
                bar.advance();
                rows
            };
            let at_once = if pace == Pace::Together { named.len() } else { 1 };
            named
                .chunks(at_once)
                .flat_map(|some| some.par_iter().with_max_len(1).flat_map_iter(of_file).collect::<Vec<_>>())
                .collect()
        }
    };
    drop(bar);
    outputs::claim_file(&out.join(TABLE))?;
    files::write(&out.join(TABLE), &pitchline_reports::results_csv(&rows)?)?;
    say(&format!("{}\n\nTable: {}", pitchline_reports::summary(&rows), out.join(TABLE).display()));
    let verdicts: Option<Vec<_>> = rows.iter().map(|row| Some(row.outcome.as_ref().ok()?.1.verdict)).collect();
    Ok(verdicts.and_then(|all| all.into_iter().max()).map_or(ERROR_STATUS, |worst| worst.exit_status()))
}

fn write(part: &Inspection, input: &Path, folder: &Path) -> Result<pitchline_results::measurement::Measurement> {
    outputs::claim_report(folder, &[], input)?;
    pitchline_reports::write(part, &About::file(input), folder)
}

fn rows_of(input: &Path, folder: &Path, out: &Path, parts: Result<Vec<Inspection>>) -> Vec<Row> {
    let row = |part: usize, outcome: Result<_>| Row {
        file: input.display().to_string(),
        part,
        outcome: outcome.map_err(|error| format!("{error:#}")),
    };
    let parts = match parts {
        Ok(parts) => parts,
        Err(error) => return vec![row(1, outputs::claim_report(&out.join(folder), &[], input).and(Err(error)))],
    };
    let written = |(number, part): (usize, &Inspection)| {
        let folder = if parts.len() == 1 { folder.to_owned() } else { folder.join(format!("{PART_FOLDER}{number}")) };
        row(
            number,
            write(part, input, &out.join(&folder)).map(|measurement| (folder.display().to_string(), measurement)),
        )
    };
    (1..).zip(&parts).map(written).collect()
}

/// Each file's own name without its extension, numbered where two have the same.
fn folder_names(inputs: &[PathBuf]) -> Vec<String> {
    let mut taken = BTreeSet::from([TABLE, "report.json", "report.html"].map(str::to_owned));
    let name = |input: &PathBuf| {
        let stem = input.file_stem().unwrap_or_default().to_string_lossy();
        let plain: String = stem
            .chars()
            .map(|letter| if letter.is_alphanumeric() || "-_.".contains(letter) { letter } else { '_' })
            .collect();
        let plain = Some(plain.trim_start_matches(['.', '-'])).filter(|plain| !plain.is_empty()).unwrap_or("file");
        let mut names = [plain.to_owned()].into_iter().chain((2..).map(|count| format!("{plain}-{count}")));
        // Some file systems do not tell capitals.
        names.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default()
    };
    inputs.iter().map(name).collect()
}
