//! Finding scans.

use anyhow::{Context, Result, ensure};
use pitchline_scan::manifest::Job;
use rusqlite::types::Value;
use rusqlite::{Row, params_from_iter};
use serde::{Deserialize, Serialize};

use super::{Store, scan_name};
use crate::spc::{self, Chart, Process};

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

#[derive(Clone, Debug, Serialize)]
pub struct ScanRecord {
    pub id: i64,
    pub name: String,
    pub rig: Option<String>,
    pub received_at: Time,
    #[serde(flatten)]
    pub job: Job,
    /// The start of the hash of the calibration in its manifest.
    pub calibration: String,
    pub marked_by: Option<String>,
    pub calibration_in_doubt: bool,
    pub has_photos: bool,
    pub is_queued: bool,
    /// The latest result. The fields below are from it, and the verdict is as a person settled it.
    pub result: Option<i64>,
    pub verdict: Option<String>,
    pub held_to: Option<String>,
    pub pitch_diameter_mm: Option<f64>,
    pub major_diameter_mm: Option<f64>,
    pub strays: bool,
}

/// Text is matched anywhere in the field, in either case. An empty field asks nothing.
#[derive(Clone, Debug, Default, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    /// Only part numbers that hold this text.
    #[arg(long, default_value = "", hide_default_value = true)]
    pub part: String,
    /// Only lots that hold this text.
    #[arg(long, default_value = "", hide_default_value = true)]
    pub lot: String,
    /// Only serial numbers that hold this text.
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

impl Store {
    pub(super) fn scans(&self, condition: &str, values: Vec<Value>) -> Result<Vec<ScanRecord>> {
        let sql = format!("SELECT *, {} FROM scans WHERE {condition}", Time::columns("received_at"));
        self.all(&sql, params_from_iter(values), |row| {
            Ok(ScanRecord {
                id: row.get("id")?,
                name: scan_name(row.get("id")?),
                rig: row.get("rig")?,
                received_at: Time::read(row, "received_at")?,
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
                held_to: row.get("held_to")?,
                pitch_diameter_mm: row.get("pitch_diameter")?,
                major_diameter_mm: row.get("major_diameter")?,
                strays: row.get("strays")?,
            })
        })
    }

    pub fn scan(&self, id: i64) -> Result<ScanRecord> {
        self.scans("id = ?", vec![id.into()])?.pop().with_context(|| format!("this station has no {}", scan_name(id)))
    }

    /// The newest first.
    pub fn search(&self, filter: &Filter, most: usize) -> Result<Vec<ScanRecord>> {
        let (mut condition, mut values) = ("id < ?".to_owned(), vec![filter.before.unwrap_or(i64::MAX).into()]);
        let mut ask = |clause: &str, value: Value| {
            condition += &format!(" AND {clause}");
            values.push(value);
        };
        for (column, text) in [("part", &filter.part), ("lot", &filter.lot), ("serial", &filter.serial)] {
            let literal = text.trim().replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_");
            if !literal.is_empty() {
                ask(&format!(r"{column} LIKE ? ESCAPE '\'"), format!("%{literal}%").into());
            }
        }
        match &*filter.verdict.trim().to_lowercase() {
            "" => {}
            "flagged" => ask("(strays OR calibration_in_doubt) = ?", true.into()),
            verdict @ ("pass" | "fail" | "undecided") => ask("verdict = ?", verdict.to_owned().into()),
            other => anyhow::bail!("{other:?} is not pass, fail, undecided or flagged"),
        }
        for (day, clause, shift) in
            [(&filter.from, "received_at >= ?", "0 days"), (&filter.to, "received_at < ?", "1 day")]
        {
            if !day.trim().is_empty() {
                let sql = "SELECT unixepoch(?1, ?2, 'utc') WHERE date(?1, '0 days') = ?1";
                let start = self.all(sql, [day.trim(), shift], |row| Ok(row.get::<_, i64>(0)?))?;
                ensure!(start.len() == 1, "{day:?} is not a day: write it as 2026-03-31");
                ask(clause, start[0].into());
            }
        }
        self.scans(&format!("{condition} ORDER BY id DESC LIMIT {most}"), values)
    }

    /// The part's scans before this one, oldest first, with their values of each of the `spc::FEATURES`.
    pub(super) fn earlier(&self, part: &str, held_to: Option<&str>, before: i64) -> Result<[Vec<(i64, f64)>; 2]> {
        let sql = "SELECT id, pitch_diameter, major_diameter FROM scans WHERE part = ? AND held_to IS ? AND id < ?
            AND pitch_diameter NOTNULL AND NOT calibration_in_doubt ORDER BY id DESC LIMIT ?";
        let values = rusqlite::params![part, held_to, before, spc::WINDOW as i64];
        let rows: Vec<(i64, [f64; 2])> = self.all(sql, values, |row| Ok((row.get(0)?, [row.get(1)?, row.get(2)?])))?;
        Ok([0, 1].map(|feature| rows.iter().rev().map(|(scan, values)| (*scan, values[feature])).collect()))
    }

    /// For the thread that the part was last held to. Empty if none of its threads was measured.
    pub(crate) fn charts(&self, part: &str) -> Result<Vec<Chart>> {
        let condition = "part = ? AND pitch_diameter NOTNULL ORDER BY id DESC LIMIT 1";
        let latest = self.scans(condition, vec![part.to_owned().into()])?.pop().and_then(|scan| scan.result);
        let Some(thread) =
            latest.map(|result| self.result(result)).transpose()?.and_then(|result| result.measurement.thread)
        else {
            return Ok(Vec::new());
        };
        let chart = |(feature, values_mm): (&'static str, Vec<(i64, f64)>)| {
            let process = Process::of(&values_mm.iter().map(|each| each.1).collect::<Vec<_>>());
            let limits_mm = spc::limits(&thread, feature);
            let cpk = process.zip(limits_mm).and_then(|(process, limits)| process.cpk(limits));
            Chart { feature, held_to: thread.held_to.clone(), values_mm, limits_mm, process, cpk }
        };
        Ok(spc::FEATURES.into_iter().zip(self.earlier(part, thread.held_to.as_deref(), i64::MAX)?).map(chart).collect())
    }
}
