//! The queue, the results, and what people decide about them. No result is ever replaced.

use anyhow::{Context, Result, ensure};
use pitchline_results::measurement::Measurement;
use pitchline_results::verdict::Verdict;
use rusqlite::{Connection, params};
use serde::Serialize;

use super::log::{self, Action, Subject};
use super::{Entry, ScanRecord, Signature, Store, Time};
use crate::recipes::{Chosen, Origin};

/// The reasons that speak against a scan's sizes themselves.
const AGAINST_SIZES: [&str; 10] = [
    "rig_fault",
    "pin_check_overdue",
    "calibration_in_doubt",
    "part_slipped",
    "blurred",
    "backlight_too_bright",
    "outlier_frame",
    "frame_altered",
    "outlines_miss_thread",
    "unit_in_doubt",
];

#[derive(Debug, Serialize)]
pub struct ResultRecord {
    pub id: i64,
    pub scan: i64,
    pub inspected_at: Time,
    /// Within the scan's folder. `None` if the scan could not be inspected.
    pub report: Option<String>,
    pub recipe: String,
    pub recipe_origin: Option<Origin>,
    /// The part's revision that was used.
    pub revision: Option<i64>,
    #[serde(skip)]
    pub newest_revision: Option<i64>,
    pub program: String,
    pub measurement: Measurement,
    pub reinspection: Option<Entry>,
    /// The latest disposition that was made on this result.
    #[serde(rename = "settlement")]
    pub disposition: Option<Disposition>,
}

impl ResultRecord {
    pub fn recipe_in_words(&self) -> String {
        self.recipe_origin
            .map_or("a recipe whose origin is not recorded".to_owned(), |origin| origin.in_words(self.revision))
    }
}

#[derive(Debug, Serialize)]
pub struct Disposition {
    pub verdict: String,
    pub name: String,
    pub reason: String,
    pub at: Time,
}

pub(crate) struct NewResult<'a> {
    pub measurement: &'a Measurement,
    pub report: Option<&'a str>,
    pub chosen: &'a Chosen,
    /// The entry of the log that asked for it.
    pub request: Option<i64>,
    pub is_out_of_control: bool,
}

pub(super) fn has_valid_sizes(measurement: &Measurement) -> bool {
    // Reports of the first releases have no codes. An undecided one is trusted only if its doubts are all about limits.
    if measurement.reason_details.is_empty() && measurement.verdict == Verdict::Undecided {
        return measurement.reasons.iter().all(|reason| reason.contains("too near"));
    }
    !measurement.reason_details.iter().any(|reason| AGAINST_SIZES.contains(&reason.code.as_str()))
}

/// A disposition outlasts every new result.
pub(super) fn insert(database: &Connection, scan: i64, new: &NewResult) -> Result<()> {
    let NewResult { measurement, report, chosen, request, is_out_of_control } = new;
    let add = "INSERT INTO results (scan, at, folder, recipe, origin, newest_revision, request, program, measurement)
        VALUES (?, unixepoch(), ?, ?, ?, ?, ?, ?, ?)";
    let program = concat!("Pitchline ", env!("CARGO_PKG_VERSION"));
    let origin = chosen.origin.map(Origin::key);
    let json = serde_json::to_string(measurement)?;
    database.execute(
        add,
        params![scan, report, chosen.recipe.text, origin, chosen.newest_revision, request, program, json],
    )?;
    let update = "UPDATE scans SET result = ?1, measured_verdict = ?2, verdict = iif(disposition ISNULL, ?2, verdict),
        reinspection = ?3, queued = request NOTNULL AND request IS NOT ?3, request = nullif(request, ?3), attempts = 0,
        topic = ?, has_valid_sizes = ?, held_to = ?, pitch_diameter = ?, major_diameter = ?, strays = ? WHERE id = ?";
    let thread = measurement.thread.as_ref();
    let values = params![
        database.last_insert_rowid(),
        measurement.verdict.label(),
        request,
        pitchline_reports::topic(measurement),
        has_valid_sizes(measurement),
        thread.and_then(|thread| thread.held_to.as_deref()),
        thread.map(|thread| thread.pitch_diameter_mm),
        thread.map(|thread| thread.major_diameter_mm),
        is_out_of_control,
        scan
    ];
    database.execute(update, values)?;
    Ok(())
}

/// A scan whose turn has come.
pub(crate) struct Turn {
    pub scan: ScanRecord,
    /// How often it has been started.
    pub attempts: u32,
    pub request: Option<Entry>,
}

impl Store {
    /// One that was interrupted goes behind the others.
    pub(crate) fn start_next(&self) -> Result<Option<Turn>> {
        let sql = "UPDATE scans SET attempts = attempts + 1
            WHERE id = (SELECT id FROM scans WHERE queued ORDER BY attempts, id LIMIT 1) RETURNING id, attempts, request";
        let next = self.all(sql, [], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?.pop();
        next.map(|(scan, attempts, request)| {
            Ok(Turn { scan: self.scan(scan)?, attempts, request: self.entry(request)? })
        })
        .transpose()
    }

    /// Records that someone asks for a new result. With `is_queued`, a running station makes it.
    pub fn request_again(&self, scan: &ScanRecord, by: &Signature, is_queued: bool) -> Result<Entry> {
        ensure!(scan.has_photos, "the photos of {} have been removed", scan.name);
        let entry = self.change(|database| {
            let what =
                format!("asked, when it was measured as {}", scan.measured_verdict.as_deref().unwrap_or("nothing yet"));
            let entry = log::write(database, by, Action::Reinspection, Subject::Scan(scan.id), &what)?;
            let queue = "UPDATE scans SET queued = 1, request = ? WHERE id = ? AND NOT queued";
            ensure!(
                !is_queued || database.execute(queue, [entry, scan.id])? == 1,
                "{} is being inspected already",
                scan.name
            );
            Ok(entry)
        })?;
        self.entry(Some(entry))?.context("the request was not recorded")
    }

    /// The scan keeps the result that it has.
    pub(crate) fn refuse_request(&self, scan: i64, request: Option<i64>, cause: &str) -> Result<()> {
        self.change(|database| {
            let end = "UPDATE scans SET queued = 0, attempts = 0, request = NULL WHERE id = ? AND request IS ? AND result NOTNULL";
            database.execute(end, params![scan, request])?;
            let by = Signature { who: "the station".to_owned(), why: cause.to_owned() };
            log::write(database, &by, Action::Refusal, Subject::Scan(scan), "no new result").map(drop)
        })
    }

    pub(crate) fn add_result(&self, scan: i64, new: &NewResult) -> Result<()> {
        self.change(|database| insert(database, scan, new))
    }

    fn results(&self, column: &str, value: i64) -> Result<Vec<ResultRecord>> {
        let sql = format!("SELECT *, {} FROM results WHERE {column} = ? ORDER BY id", Time::columns("at"));
        let results = self.all(&sql, [value], |row| {
            let recipe_origin = row.get_ref("origin")?.as_str_or_null()?.and_then(Origin::read);
            let newest_revision: Option<i64> = row.get("newest_revision")?;
            let result = ResultRecord {
                id: row.get("id")?,
                scan: row.get("scan")?,
                inspected_at: Time::read(row, "at")?,
                report: row.get("folder")?,
                recipe: row.get("recipe")?,
                recipe_origin,
                revision: newest_revision.filter(|_| recipe_origin == Some(Origin::Part)),
                newest_revision,
                program: row.get("program")?,
                measurement: serde_json::from_str(row.get_ref("measurement")?.as_str()?)?,
                reinspection: None,
                disposition: None,
            };
            Ok((result, row.get("request")?))
        })?;
        let with_entries = |(result, request): (ResultRecord, Option<i64>)| {
            let decided = self.entries("scan = ? AND result = ? ORDER BY id", [result.scan, result.id])?.pop();
            let disposition = decided.map(|entry| Disposition {
                verdict: entry.what,
                name: entry.who,
                reason: entry.why,
                at: entry.at,
            });
            Ok(ResultRecord { reinspection: self.entry(request)?, disposition, ..result })
        };
        results.into_iter().map(with_entries).collect()
    }

    pub fn result(&self, id: i64) -> Result<ResultRecord> {
        self.results("id", id)?.pop().with_context(|| format!("this station has no result {id}"))
    }

    /// The oldest first.
    pub fn results_of(&self, scan: i64) -> Result<Vec<ResultRecord>> {
        self.results("scan", scan)
    }

    /// The latest result that has a report. One with none only says that the scan could not be inspected.
    pub fn last_inspection(&self, scan: i64) -> Result<Option<ResultRecord>> {
        Ok(self.results_of(scan)?.into_iter().rfind(|result| result.report.is_some()))
    }

    /// Overrules the measured verdict, or an earlier disposition.
    pub fn decide(&self, result: i64, verdict: Verdict, by: &Signature) -> Result<()> {
        ensure!(verdict != Verdict::Undecided, "a part is decided as pass or as fail");
        let scan = self.result(result)?.scan;
        self.change(|database| {
            let subject = Subject::Result { scan, result };
            let entry = log::write(database, by.require_whole()?, Action::Disposition, subject, verdict.label())?;
            let update = "UPDATE scans SET verdict = ?, disposition = ? WHERE id = ? AND result = ?";
            let changed = database.execute(update, params![verdict.label(), entry, scan, result])?;
            ensure!(changed == 1, "the scan has a newer result: look at that one first");
            Ok(())
        })
    }

    /// With its number in the outbox.
    pub(crate) fn next_to_publish(&self) -> Result<Option<(i64, ResultRecord)>> {
        let next = self
            .all("SELECT id, result FROM outbox ORDER BY id LIMIT 1", [], |row| Ok((row.get(0)?, row.get(1)?)))?
            .pop();
        next.map(|(letter, result)| Ok((letter, self.result(result)?))).transpose()
    }

    pub(crate) fn published(&self, letter: i64) -> Result<()> {
        self.database().execute("DELETE FROM outbox WHERE id = ?", [letter])?;
        Ok(())
    }
}
