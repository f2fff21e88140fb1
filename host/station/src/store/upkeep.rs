//! Keeps the folders and the history in step.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use pitchline_files as files;
use pitchline_results::measurement::Measurement;
use pitchline_results::recipe::Recipe;
use pitchline_scan::manifest::{self, Manifest};
use rusqlite::{Connection, params};

use super::arrival::{INCOMING, Row};
use super::results::{NewResult, has_valid_sizes};
use super::{Store, UNKNOWN_RECIPE, scan_name, scan_number};
use crate::recipes::Chosen;

/// Part of a scan is kept this long. It was never acknowledged, so its rig still has it whole.
const KEEP_PARTS: Duration = Duration::from_secs(7 * 24 * 3600);

/// Fills in what version 1 did not keep beside a scan. A part that passed has no topic, and its sizes are valid.
pub(super) fn read_old_results(database: &Connection) -> Result<()> {
    let sql = "SELECT id, result FROM scans WHERE measured_verdict != 'pass'";
    let scans: Vec<(i64, i64)> =
        database.prepare(sql)?.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_, _>>()?;
    for (scan, result) in scans {
        let json: String =
            database.query_row("SELECT measurement FROM results WHERE id = ?", [result], |row| row.get(0))?;
        let measurement: Measurement = serde_json::from_str(&json)?;
        let values = params![pitchline_reports::topic(&measurement), has_valid_sizes(&measurement), scan];
        database.execute("UPDATE scans SET topic = ?, has_valid_sizes = ? WHERE id = ?", values)?;
    }
    Ok(())
}

impl Store {
    /// Finishes what a kill interrupted, and enters scan folders that the history does not know.
    pub(crate) fn recover(&self) -> Result<()> {
        for entry in fs::read_dir(self.data.join(INCOMING)).into_iter().flatten() {
            let (entry, sql) = (entry?, "SELECT id FROM scans WHERE digest = ?");
            let digest = entry.file_name().to_string_lossy().into_owned();
            if let Some(scan) = self.all(sql, [&digest], |row| Ok(row.get(0)?))?.pop() {
                self.name_folder(scan, &digest)?;
            } else if entry.metadata()?.modified()?.elapsed().is_ok_and(|age| age > KEEP_PARTS) {
                fs::remove_dir_all(entry.path()).ok();
            }
        }
        let known: HashSet<i64> = self.all("SELECT id FROM scans", [], |row| Ok(row.get(0)?))?.into_iter().collect();
        let names = fs::read_dir(&self.data)?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        let numbers = names.filter_map(|name| scan_number(&name).filter(|&number| scan_name(number) == name));
        let mut unknown: Vec<i64> = numbers.filter(|number| !known.contains(number)).collect();
        unknown.sort_unstable();
        for scan in unknown {
            if let Err(error) = self.adopt(scan) {
                log::warn!("{} is left out of the history: {error:#}", scan_name(scan));
            }
        }
        Ok(())
    }

    /// A report in the folder becomes its first result. Without one, the scan is queued.
    fn adopt(&self, scan: i64) -> Result<()> {
        let folder = self.folder_of(scan);
        let manifest = Manifest::read(&folder)?;
        let stored_at =
            folder.join(manifest::FILE_NAME).metadata()?.modified()?.duration_since(UNIX_EPOCH)?.as_secs() as i64;
        let digest = &scan_name(scan);
        let row = Row {
            id: scan,
            digest,
            job: &manifest.job,
            manifest: Some(&manifest),
            received_at: Some(stored_at),
            ..Row::default()
        };
        self.change(|database| row.insert(database))?;
        if let Ok(text) = files::read_text(&folder.join("report/report.json")) {
            let measurement = &serde_json::from_str::<Measurement>(&text)?;
            let chosen = &Chosen {
                recipe: Recipe { text: UNKNOWN_RECIPE.to_owned(), ..Recipe::default() },
                ..Chosen::default()
            };
            let is_out_of_control = self.is_out_of_control(measurement, scan)?;
            self.add_result(
                scan,
                &NewResult { measurement, report: Some("report"), chosen, request: None, is_out_of_control },
            )?;
            self.database()
                .execute("UPDATE results SET at = ?, program = 'not recorded' WHERE scan = ?", [stored_at, scan])?;
        }
        Ok(())
    }

    pub(crate) fn note_working_day(&self) -> Result<()> {
        self.database().execute("INSERT OR IGNORE INTO working_days VALUES (date('now', 'localtime'))", [])?;
        Ok(())
    }

    /// Of passed scans with no flag, once the station has run on so many whole days since. Their manifests, reports and
    /// results stay.
    pub(crate) fn remove_old_photos(&self, days: u32) -> Result<()> {
        let sql = "SELECT id FROM scans WHERE has_photos AND kind = 'scan' AND standing = 'pass' AND disposition ISNULL
            AND NOT (queued OR strays OR calibration_in_doubt) AND date(received_at, 'unixepoch', 'localtime') <
                (SELECT day FROM working_days WHERE day <= date('now', 'localtime') ORDER BY day DESC LIMIT 1 OFFSET ?)";
        for scan in self.all(sql, [days], |row| Ok(row.get(0)?))? {
            match fs::remove_dir_all(self.folder_of(scan).join("images")) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.into()),
                _ => self.database().execute("UPDATE scans SET has_photos = 0 WHERE id = ?", [scan])?,
            };
        }
        Ok(())
    }
}
