//! From a scan on disk to its reports. `demo`, `serve`, `inspect` and `reinspect` all come through here.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use pitchline_files as files;
use pitchline_results::measurement::{Measurement, Verdict};
use pitchline_results::recipe::Recipe;
use pitchline_scan::scan::Scan;
use pitchline_vision::{Detector, image_sets};

use crate::store::{ScanRecord, Store};
use crate::{Log, recipes};

const CALIBRATION_IN_DOUBT: &str = "The rig's pin check had failed or was overdue: check the rig and scan again";

/// An empty `recipe` gives way to that of the scan's job. A `detector` marks the regions again.
pub fn inspect_folder(
    scan: &Path,
    recipe: &Recipe,
    detector: Option<&Detector>,
    out: &Path,
    log: &Log,
) -> Result<Measurement> {
    let mut opened = Scan::open(scan)?;
    if let Some(detector) = detector {
        opened.image_sets = Some(image_sets(detector, &opened.frames)?);
    }
    let of_job = if recipe.text.is_empty() { recipes::of_job(&opened)? } else { None };
    report(&opened, &files::name_of(scan), of_job.as_ref().unwrap_or(recipe), false, out, log)
}

fn report(scan: &Scan, name: &str, recipe: &Recipe, is_in_doubt: bool, out: &Path, log: &Log) -> Result<Measurement> {
    files::create_folder(out)?;
    let mut inspection = pitchline_inspection::inspect(scan, recipe, log)?;
    if is_in_doubt {
        inspection.measurement.verdict = inspection.measurement.verdict.max(Verdict::Undecided);
        inspection.measurement.reasons.push(CALIBRATION_IN_DOUBT.to_owned());
    }
    pitchline_reports::write(&inspection, name, out)?;
    Ok(inspection.measurement)
}

/// Adds a result to a stored scan, and replaces none. Returns it with the folder of its report.
pub fn inspect_again(
    store: &Store,
    scan: &ScanRecord,
    choose_recipe: impl FnOnce(&Scan) -> Result<Recipe>,
    log: &Log,
) -> Result<(Measurement, PathBuf)> {
    ensure!(scan.has_photos, "the photos of {} have been removed", scan.name);
    let folder = store.folder_of(scan.id);
    let opened = Scan::open(&folder)?;
    let recipe = &choose_recipe(&opened)?;
    let first = folder.join("report");
    let out =
        if std::fs::create_dir(&first).is_ok() { first } else { files::create_numbered_folder(&folder, "report")? };
    let measurement = report(&opened, &scan.name, recipe, scan.calibration_in_doubt, &out, log)?;
    files::sync_folder(&out).and_then(|()| files::sync_folder(&folder))?;
    store.add_result(scan.id, &measurement, Some(&files::name_of(&out)), &recipe.text)?;
    Ok((measurement, out))
}
