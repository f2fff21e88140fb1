//! From a scan or a file on disk to its reports, and into the history.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use pitchline_files as files;
use pitchline_imaging::frame::Light;
use pitchline_inputs::Reading;
use pitchline_inspection::{Inspection, PinStanding, inspect};
use pitchline_judge::Cause;
use pitchline_reports::About;
use pitchline_results::measurement::Measurement;
use pitchline_results::recipe::Recipe;
use pitchline_scan::manifest::{Job, Manifest, PinCheck, Recording};
use pitchline_scan::scan::Scan;
use pitchline_vision::{Detector, image_sets};

use crate::OnStep;
use crate::recipes::{self, Candidates, Chosen};
use crate::store::{Entry, NewResult, ScanRecord, Signature, Store, StoredFile, scan_name};

pub(crate) fn pin_check_in_words(check: &PinCheck) -> String {
    format!("a pin of {} mm measured {:+.1} µm off", check.pin_mm, 1e3 * check.error_mm)
}

fn pin_check(scan: &Scan) -> Option<String> {
    scan.assurance.check.as_ref().map(pin_check_in_words)
}

/// For a scan that is in no history. A `detector` marks the regions again.
pub fn inspect_folder(
    scan: &Path,
    given: &Recipe,
    detector: Option<&Detector>,
    out: &Path,
    on_step: OnStep,
) -> Result<Measurement> {
    let mut opened = Scan::open(scan)?;
    if let Some(detector) = detector {
        opened.image_sets = Some(image_sets(detector, &opened.decode(Light::Front)?)?);
    }
    let recipe = recipes::outside_a_station(given, &opened)?;
    let reference = recipes::reference(&recipe, None)?;
    let inspection = inspect(&opened, &recipe, reference.as_ref(), PinStanding::Unknown, on_step)?;
    files::create_folder(out)?;
    pitchline_reports::write(&inspection, &About::file(scan).with("Pin check", pin_check(&opened)).under(&recipe), out)
}

/// How a stored scan is to be inspected.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    pub given: &'a Recipe,
    /// The recipe for a part that has none of its own.
    pub general: &'a dyn Fn() -> Result<Recipe>,
    /// `None` for a first result.
    pub request: Option<&'a Entry>,
}

pub(crate) fn recipe_for(store: &Store, scan: &ScanRecord, Order { given, general, .. }: Order) -> Result<Chosen> {
    let of_job = if scan.is_from_rig() { Manifest::read(&store.folder_of(scan.id))?.recipe } else { None };
    let last = store.last_inspection(scan.id)?;
    let part = scan.job.part.as_deref().filter(|_| scan.study.is_none());
    recipes::choose(store, Candidates { given, part, of_job: of_job.as_deref(), last: last.as_ref(), general })
}

/// Finds at once what would keep a scan from being inspected again: a recipe that cannot be used, or a damaged file.
pub(crate) fn check_before(store: &Store, scan: &ScanRecord, order: Order) -> Result<()> {
    ensure!(scan.has_photos, "the photos of {} have been removed", scan.name);
    recipe_for(store, scan, order)?;
    let folder = store.folder_of(scan.id);
    if scan.is_from_rig() { Recording::load(&folder).map(drop) } else { StoredFile::open(&folder).map(drop) }
}

/// Adds what the records have against a part.
fn add_doubts(store: &Store, inspection: &mut Inspection, chosen: &Chosen, kind: &str, own: Option<i64>) -> Result<()> {
    let judgement = &mut inspection.judgement;
    if let Some(entry) = store.rejection_of(&judgement.job, kind, own)? {
        judgement.add_doubt(Cause::RejectedBefore { scan: scan_name(entry.scan.unwrap_or_default()), by: entry.who });
    }
    chosen.unknown_part.iter().for_each(|part| judgement.add_doubt(Cause::UnknownPart(part.clone())));
    Ok(())
}

fn examine(store: &Store, scan: &ScanRecord, recipe: &Recipe, on_step: OnStep) -> Result<(Inspection, About)> {
    let folder = store.folder_of(scan.id);
    let about = About::new(&scan.name).with("Measured", Some(scan.measured_at.local.clone()));
    if !scan.is_from_rig() {
        let stored = StoredFile::open(&folder)?;
        let mut inspection = stored.reading.inspect(&stored.path(&folder), recipe)?;
        inspection.judgement.job = stored.job;
        return Ok((inspection, about.with("File", Some(stored.name))));
    }
    let opened = Scan::open(&folder)?;
    let reference = recipes::reference(recipe, Some(&store.data))?;
    let standing = match scan.rig {
        _ if scan.calibration_in_doubt => PinStanding::InDoubt,
        Some(_) => PinStanding::Good,
        // When a scan that was found on disk arrived is not known.
        None => PinStanding::Unknown,
    };
    let about = about.with("Rig", scan.rig.clone()).with("Calibration", Some(scan.calibration.clone()));
    Ok((inspect(&opened, recipe, reference.as_ref(), standing, on_step)?, about.with("Pin check", pin_check(&opened))))
}

/// Adds a result to a stored scan, and replaces none. Returns it with the folder of its report. After an error, the scan
/// keeps the result that it has.
pub fn inspect_stored(
    store: &Store,
    scan: &ScanRecord,
    order: Order,
    on_step: OnStep,
) -> Result<(Measurement, PathBuf)> {
    let request = order.request.map(|entry| entry.id);
    let attempt = || {
        let chosen = &recipe_for(store, scan, order)?;
        let (mut inspection, about) = examine(store, scan, &chosen.recipe, on_step)?;
        add_doubts(store, &mut inspection, chosen, &scan.kind, Some(scan.id))?;
        let verdict = inspection.judgement.verdict;
        if let Some(before) = store.last_inspection(scan.id)? {
            let is_explained = order.request.is_some_and(|entry| !entry.why.is_empty());
            let is_better = verdict < before.measurement.verdict;
            let [from, to] = [before.measurement.verdict, verdict].map(|verdict| verdict.label());
            ensure!(
                is_explained || !is_better,
                "this would turn {from} into {to}, which needs a reason: give one, as --reason does"
            );
        }

        let folder = store.folder_of(scan.id);
        let first = folder.join("report");
        let out =
            if std::fs::create_dir(&first).is_ok() { first } else { files::create_numbered_folder(&folder, "report")? };
        let about =
            about.with("Inspected again", order.request.map(Entry::in_words)).with("Held to", chosen.in_words());
        let measurement = pitchline_reports::write(&inspection, &about.under(&chosen.recipe), &out)?;
        files::sync_folder(&out).and_then(|()| files::sync_folder(&folder))?;
        let is_out_of_control = scan.study.is_none() && store.is_out_of_control(&measurement, scan.id)?;
        let report = Some(&*files::name_of(&out));
        store.add_result(
            scan.id,
            &NewResult { measurement: &measurement, report, chosen, request, is_out_of_control },
        )?;
        Ok((measurement, out))
    };
    attempt().or_else(|error: anyhow::Error| {
        if scan.result.is_some() {
            store.refuse_request(scan.id, request, &format!("{error:#}"))?;
        }
        Err(error)
    })
}

/// A photo, a cloud or a height map, on its way into the history.
pub struct NewFile<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
    pub job: Job,
    pub reading: Reading,
}

/// A file that cannot be inspected is refused, and leaves nothing behind.
pub fn add_file(store: &Store, NewFile { name, bytes, job, reading }: NewFile, by: &Signature) -> Result<ScanRecord> {
    let draft = store.draft(name, bytes, job.clone(), reading)?;
    if let Some(scan) = store.holds(&draft)? {
        return store.scan(scan);
    }
    let general = &|| store.general_recipe();
    let candidates =
        Candidates { given: &Recipe::default(), part: job.part.as_deref(), of_job: None, last: None, general };
    let chosen = &recipes::choose(store, candidates)?;
    let (path, reading) = (draft.stored.path(draft.folder.path()), &draft.stored.reading);
    let as_given = |error: anyhow::Error| {
        anyhow!(format!("{error:#}").replace(&path.display().to_string(), name).replace(&files::name_of(&path), name))
    };
    let mut inspection = reading.inspect(&path, &chosen.recipe).map_err(as_given)?;
    inspection.judgement.job = job;
    add_doubts(store, &mut inspection, chosen, &reading.kind_of(&path)?.label(), None)?;
    let about = About::new(name).with("Held to", chosen.in_words()).under(&chosen.recipe);
    let measurement = &pitchline_reports::write(&inspection, &about, &draft.folder.path().join("report"))?;
    let is_out_of_control = store.is_out_of_control(measurement, i64::MAX)?;
    let result = NewResult { measurement, report: Some("report"), chosen, request: None, is_out_of_control };
    store.scan(store.keep(draft, &result, by)?)
}
