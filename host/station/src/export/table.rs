//! CSV for spreadsheets.

use anyhow::Result;

use pitchline_reports::spreadsheet::{self, as_text, size_cells, size_headings};

use super::each_result;
use crate::OnProgress;
use crate::store::{Filter, Store, scan_name};

const TEXTS: &str = "scan,received_utc,rig,part,lot,serial,operator,verdict,measured_verdict,reasons,settled_by,\
    settled_because,calibration_in_doubt,strays,thread,held_to,defects,calibration,marked_by,program,recipe";
/// These follow the sizes, so that the columns before them keep their places.
const MORE_TEXTS: &str =
    "sizes_valid,measured_utc,kind,recipe_origin,reinspected_by,reinspected_because,superseded_by,study";

pub fn csv(store: &Store, filter: &Filter, on_progress: OnProgress) -> Result<Vec<u8>> {
    let mut table = spreadsheet::writer();
    table.write_record(
        TEXTS.split(',').map(str::to_owned).chain(size_headings()).chain(MORE_TEXTS.split(',').map(str::to_owned)),
    )?;
    each_result(store, filter, on_progress, |scan, result| {
        let (measured, decided, asked) = (&result.measurement, scan.disposition.as_ref(), scan.reinspection.as_ref());
        let more_texts = [
            Some(scan.has_valid_sizes.to_string()),
            Some(scan.measured_at.utc),
            Some(scan.kind),
            Some(result.recipe_in_words()),
            asked.map(|entry| entry.who.clone()),
            asked.map(|entry| entry.why.clone()),
            scan.superseded_by.map(scan_name),
            scan.study.map(|study| study.to_string()),
        ];
        let job = scan.job;
        let thread = measured.thread.as_ref();
        let texts = [
            Some(scan.name),
            Some(scan.received_at.utc),
            scan.rig,
            job.part,
            job.lot,
            job.serial,
            job.operator,
            scan.verdict,
            Some(measured.verdict.label().to_owned()),
            Some(measured.reasons.join(". ")),
            decided.map(|entry| entry.who.clone()),
            decided.map(|entry| entry.why.clone()),
            Some(scan.calibration_in_doubt.to_string()),
            Some(scan.is_out_of_control.to_string()),
            thread.and_then(|thread| thread.designation.clone()),
            scan.held_to,
            Some(measured.defects.len().to_string()),
            Some(scan.calibration),
            scan.marked_by,
            Some(result.program),
            Some(result.recipe),
        ];
        let cell = |text: &Option<String>| as_text(text.as_deref().unwrap_or_default());
        Ok(table.write_record(texts.iter().map(cell).chain(size_cells(thread)).chain(more_texts.iter().map(cell)))?)
    })?;
    Ok(table.into_inner()?)
}
