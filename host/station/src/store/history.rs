//! Finding scans.

use anyhow::{Context, Result, bail, ensure};
use pitchline_scan::manifest::Job;
use rusqlite::types::Value;
use rusqlite::{Params, Row, params_from_iter};
use serde::{Deserialize, Serialize};

use super::{Entry, Store, scan_name};

/// By the host's clock. For programs it is UTC, and for people the host's local time.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Time {
    pub utc: String,
    #[serde(skip)]
    pub local: String,
}

impl Time {
    pub(super) fn columns(name: &str) -> String {
        format!(
            "strftime('%Y-%m-%dT%H:%M:%SZ', {name}, 'unixepoch') AS {name}_utc, datetime({name}, 'unixepoch', 'localtime') AS {name}_local"
        )
    }

    pub(super) fn read(row: &Row, name: &str) -> Result<Self> {
        Ok(Self { utc: row.get(&*format!("{name}_utc"))?, local: row.get(&*format!("{name}_local"))? })
    }
}

/// A rig's scan, or a file from another instrument.
#[derive(Clone, Debug, Serialize)]
pub struct ScanRecord {
    pub id: i64,
    pub name: String,
    /// `scan`, or what kind of file it is.
    pub kind: String,
    pub rig: Option<String>,
    pub received_at: Time,
    pub measured_at: Time,
    #[serde(flatten)]
    pub job: Job,
    /// The start of the hash of the calibration in its manifest.
    pub calibration: String,
    pub marked_by: Option<String>,
    pub calibration_in_doubt: bool,
    pub has_photos: bool,
    pub is_queued: bool,
    /// The result that counts, which is the latest.
    pub result: Option<i64>,
    /// The verdict that counts: the disposition's, or else the measured one.
    pub verdict: Option<String>,
    pub measured_verdict: Option<String>,
    pub disposition: Option<Entry>,
    /// Who asked for the result, if it is not the first.
    pub reinspection: Option<Entry>,
    pub held_to: Option<String>,
    pub pitch_diameter_mm: Option<f64>,
    pub major_diameter_mm: Option<f64>,
    pub has_valid_sizes: bool,
    #[serde(rename = "strays")]
    pub is_out_of_control: bool,
    pub superseded_by: Option<i64>,
    pub study: Option<i64>,
}

impl ScanRecord {
    pub fn is_from_rig(&self) -> bool {
        self.kind == "scan"
    }

    /// The verdict to act on. A pass does not stand on a calibration that is in doubt, unless someone has decided on it.
    pub fn standing(&self) -> &str {
        let is_doubted = self.calibration_in_doubt && self.disposition.is_none();
        self.verdict.as_deref().filter(|&verdict| verdict != "pass" || !is_doubted).unwrap_or("undecided")
    }

    /// What stands beside the verdict wherever that is shown.
    pub fn remarks(&self) -> Vec<String> {
        let measured = self.measured_verdict.as_deref().unwrap_or_default();
        let remarks = [
            self.disposition.as_ref().map(|entry| format!("Measured as {measured}. Decided {}", entry.in_words())),
            self.reinspection.as_ref().map(|entry| format!("Inspected again {}", entry.in_words())),
            self.calibration_in_doubt.then(|| format!("Measured as {measured} on a rig whose calibration is in doubt")),
            self.is_out_of_control.then(|| "Out of control for its part number".to_owned()),
            self.superseded_by.map(|later| format!("Superseded by {}", scan_name(later))),
            self.study.map(|study| format!("A reading of study {study}")),
        ];
        remarks.into_iter().flatten().collect()
    }
}

/// Text matches the whole field, in either case, and `*` stands for any text. An empty field asks nothing.
#[derive(Clone, Debug, Default, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    /// Only this part number. `*` stands for any text, here and below.
    #[arg(long, default_value = "", hide_default_value = true)]
    pub part: String,
    /// Only this lot.
    #[arg(long, default_value = "", hide_default_value = true)]
    pub lot: String,
    /// Only this serial number.
    #[arg(long, default_value = "", hide_default_value = true)]
    pub serial: String,
    /// Only pass, fail, undecided or flagged.
    #[arg(long, default_value = "", hide_default_value = true)]
    pub verdict: String,
    /// The first day, as 2026-03-31.
    #[arg(long, default_value = "", hide_default_value = true)]
    pub from: String,
    /// The last day.
    #[arg(long, default_value = "", hide_default_value = true)]
    pub to: String,
    /// For the next page: only scans with a lower number.
    #[arg(skip)]
    pub before: Option<i64>,
}

fn read(row: &Row) -> Result<(ScanRecord, [Option<i64>; 2])> {
    let record = ScanRecord {
        id: row.get("id")?,
        name: scan_name(row.get("id")?),
        kind: row.get("kind")?,
        rig: row.get("rig")?,
        received_at: Time::read(row, "received_at")?,
        measured_at: Time::read(row, "measured_at")?,
        job: Job {
            part: row.get("part")?,
            lot: row.get("lot")?,
            serial: row.get("serial")?,
            operator: row.get("operator")?,
        },
        calibration: row.get("calibration")?,
        marked_by: row.get("marked_by")?,
        calibration_in_doubt: row.get("calibration_in_doubt")?,
        has_photos: row.get("has_photos")?,
        is_queued: row.get("queued")?,
        result: row.get("result")?,
        verdict: row.get("verdict")?,
        measured_verdict: row.get("measured_verdict")?,
        disposition: None,
        reinspection: None,
        held_to: row.get("held_to")?,
        pitch_diameter_mm: row.get("pitch_diameter")?,
        major_diameter_mm: row.get("major_diameter")?,
        has_valid_sizes: row.get("has_valid_sizes")? && !row.get("calibration_in_doubt")?,
        is_out_of_control: row.get("strays")?,
        superseded_by: row.get("superseded_by")?,
        study: row.get("study")?,
    };
    Ok((record, [row.get("disposition")?, row.get("reinspection")?]))
}

impl Store {
    pub(crate) fn scans(&self, condition: &str, values: impl Params) -> Result<Vec<ScanRecord>> {
        let times = ["received_at", "measured_at"].map(Time::columns).join(", ");
        let with_entries = |(record, [disposition, reinspection]): (ScanRecord, [Option<i64>; 2])| {
            Ok(ScanRecord { disposition: self.entry(disposition)?, reinspection: self.entry(reinspection)?, ..record })
        };
        self.all(&format!("SELECT *, {times} FROM scans WHERE {condition}"), values, read)?
            .into_iter()
            .map(with_entries)
            .collect()
    }

    pub fn scan(&self, id: i64) -> Result<ScanRecord> {
        self.scans("id = ?", [id])?.pop().with_context(|| format!("this station has no {}", scan_name(id)))
    }

    pub fn latest_of(&self, rig: &str) -> Result<Option<ScanRecord>> {
        Ok(self.scans("rig = ? ORDER BY id DESC LIMIT 1", [rig])?.pop())
    }

    pub(crate) fn now(&self) -> Result<Time> {
        let sql = format!("SELECT {} FROM (SELECT unixepoch() AS now)", Time::columns("now"));
        self.all(&sql, [], |row| Time::read(row, "now"))?.pop().context("the time cannot be read")
    }

    pub(super) fn require_day(&self, day: &str) -> Result<()> {
        let same = self.all("SELECT 1 WHERE date(?1, '0 days') = ?1", [day], |_| Ok(()))?;
        ensure!(same.len() == 1, "{day:?} is not a day: write it as 2026-03-31");
        Ok(())
    }

    /// The newest first.
    pub fn search(&self, filter: &Filter, most: usize) -> Result<Vec<ScanRecord>> {
        let mut clauses = vec!["id < ?".to_owned()];
        let mut values: Vec<Value> = vec![filter.before.unwrap_or(i64::MAX).into()];
        // SQLite keeps no statistics here, so it is told which field narrows the search most: a plus bars an index.
        let mut index = ["", "+", "+", "+"].into_iter();
        for (column, text) in [("serial", &filter.serial), ("lot", &filter.lot), ("part", &filter.part)] {
            let text = text.trim();
            if text.contains('*') {
                clauses.push(format!(r"{column} LIKE ? ESCAPE '\'"));
                values.push(text.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_").replace('*', "%").into());
            } else if !text.is_empty() {
                clauses.push(format!("{}{column} = ? COLLATE NOCASE", index.next().unwrap_or_default()));
                values.push(text.to_owned().into());
            }
        }
        let is_narrow = [&filter.serial, &filter.lot].iter().any(|text| !text.trim().is_empty() && !text.contains('*'));
        match &*filter.verdict.trim().to_lowercase() {
            "" => {}
            "flagged" if is_narrow => clauses.push("strays + calibration_in_doubt".to_owned()),
            "flagged" => clauses.push("id IN (SELECT id FROM scans WHERE strays OR calibration_in_doubt)".to_owned()),
            verdict @ ("pass" | "fail" | "undecided") => {
                clauses.push(format!("{}verdict = '{verdict}'", if is_narrow { "+" } else { "" }));
            }
            other => bail!("{other:?} is not pass, fail, undecided or flagged"),
        }
        let days = [(filter.from.trim(), "0000"), (filter.to.trim(), "9999")];
        if days.iter().any(|(day, _)| !day.is_empty()) {
            days.iter().filter(|(day, _)| !day.is_empty()).try_for_each(|(day, _)| self.require_day(day))?;
            let days =
                days.map(|(day, otherwise)| Value::from((if day.is_empty() { otherwise } else { day }).to_owned()));
            let sql = "SELECT min(first_scan), max(last_scan) FROM tallies WHERE day BETWEEN ? AND ?";
            let numbers = self.all(sql, params_from_iter(&days), |row| Ok([row.get::<_, Value>(0)?, row.get(1)?]))?;
            clauses.push("id BETWEEN ? AND ? AND day BETWEEN ? AND ?".to_owned());
            values.extend(numbers.into_iter().flatten().chain(days));
        }
        self.scans(&format!("{} ORDER BY id DESC LIMIT {most}", clauses.join(" AND ")), params_from_iter(values))
    }
}
