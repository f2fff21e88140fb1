//! The queue, the results, and what people decide about them. No result is ever replaced.

use anyhow::{Context, Result, ensure};
use pitchline_results::measurement::Measurement;
use pitchline_results::verdict::Verdict;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{ScanRecord, Store, Time};
use crate::spc::{self, Process};

#[derive(Debug, Serialize)]
pub struct ResultRecord {
    pub id: i64,
    pub scan: i64,
    pub inspected_at: Time,
    /// Within the scan's folder. `None` if the scan could not be inspected.
    pub report: Option<String>,
    pub recipe: String,
    pub program: String,
    pub measurement: Measurement,
    pub settlement: Option<Settlement>,
}

#[derive(Debug, Serialize)]
pub struct Settlement {
    pub verdict: String,
    pub name: String,
    pub reason: String,
    pub at: Time,
}

#[derive(Deserialize)]
pub struct Decision {
    pub verdict: Verdict,
    pub name: String,
    pub reason: String,
}

impl Store {
    /// The next scan, and how often it has been started. One that was interrupted goes behind the others.
    pub(crate) fn start_next(&self) -> Result<Option<(ScanRecord, u32)>> {
        let sql = "UPDATE scans SET attempts = attempts + 1
            WHERE id = (SELECT id FROM scans WHERE queued ORDER BY attempts, id LIMIT 1) RETURNING id, attempts";
        let next = self.all(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))?.pop();
        next.map(|(scan, attempts)| Ok((self.scan(scan)?, attempts))).transpose()
    }

    pub(crate) fn queue_again(&self, scan: i64) -> Result<()> {
        ensure!(self.scan(scan)?.has_photos, "its photos have been removed");
        self.database().execute("UPDATE scans SET queued = 1 WHERE id = ?", [scan])?;
        Ok(())
    }

    pub(crate) fn add_result(
        &self,
        scan: i64,
        measurement: &Measurement,
        report: Option<&str>,
        recipe: &str,
    ) -> Result<()> {
        let thread = measurement.thread.as_ref();
        let (held_to, values) = (thread.and_then(|thread| thread.held_to.as_deref()), thread.map(spc::features));
        let mut strays = false;
        if let Some((part, values)) = measurement.job.part.as_deref().zip(values) {
            for (earlier, (value, uncertainty)) in self.earlier(part.trim(), held_to, scan)?.into_iter().zip(values) {
                let process = Process::of(&earlier.iter().map(|each| each.1).collect::<Vec<_>>());
                strays |= process.is_some_and(|process| process.is_stray(value, uncertainty));
            }
        }
        self.change(|database| {
            let add = "INSERT INTO results (scan, at, folder, recipe, program, measurement) VALUES (?, unixepoch(), ?, ?, ?, ?)";
            let program = concat!("Pitchline ", env!("CARGO_PKG_VERSION"));
            database.execute(add, params![scan, report, recipe, program, serde_json::to_string(measurement)?])?;
            let update = "UPDATE scans SET queued = 0, attempts = 0, result = ?, verdict = ?, held_to = ?,
                pitch_diameter = ?, major_diameter = ?, strays = ? WHERE id = ?";
            let [pitch, major] = [0, 1].map(|feature| values.map(|values| values[feature].0));
            let (result, verdict) = (database.last_insert_rowid(), measurement.verdict.label());
            database.execute(update, params![result, verdict, held_to, pitch, major, strays, scan])?;
            Ok(())
        })
    }

    fn results(&self, column: &str, value: i64) -> Result<Vec<ResultRecord>> {
        let times = ["at", "settled_at"].map(Time::columns).join(", ");
        self.all(&format!("SELECT *, {times} FROM results WHERE {column} = ? ORDER BY id"), [value], |row| {
            let settlement = |verdict: String| -> Result<Settlement> {
                let (name, reason) = (row.get("settled_by")?, row.get("settled_because")?);
                Ok(Settlement { verdict, name, reason, at: Time::read(row, "settled_at")? })
            };
            Ok(ResultRecord {
                id: row.get("id")?,
                scan: row.get("scan")?,
                inspected_at: Time::read(row, "at")?,
                report: row.get("folder")?,
                recipe: row.get("recipe")?,
                program: row.get("program")?,
                measurement: serde_json::from_str(row.get_ref("measurement")?.as_str()?)?,
                settlement: row.get::<_, Option<String>>("settled_as")?.map(settlement).transpose()?,
            })
        })
    }

    pub fn result(&self, id: i64) -> Result<ResultRecord> {
        self.results("id", id)?.pop().with_context(|| format!("this station has no result {id}"))
    }

    /// The oldest first.
    pub fn results_of(&self, scan: i64) -> Result<Vec<ResultRecord>> {
        self.results("scan", scan)
    }

    pub(crate) fn settle(&self, result: i64, Decision { verdict, name, reason }: &Decision) -> Result<()> {
        ensure!(*verdict != Verdict::Undecided, "a result is settled as pass or as fail");
        ensure!(!name.trim().is_empty() && !reason.trim().is_empty(), "give your name and the reason");
        let scan = self.result(result)?.scan;
        self.change(|database| {
            let update = "UPDATE scans SET verdict = ? WHERE id = ? AND result = ? AND verdict = 'undecided'";
            let changed = database.execute(update, params![verdict.label(), scan, result])?;
            ensure!(changed == 1, "only a scan's latest result can be settled, once, and only if it is undecided");
            let record = "UPDATE results SET settled_as = ?, settled_by = ?, settled_because = ?, settled_at = unixepoch() WHERE id = ?";
            database.execute(record, params![verdict.label(), name.trim(), reason.trim(), result])?;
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
