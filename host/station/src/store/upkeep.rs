//! Keeps the folders and the history in step.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use pitchline_files as files;
use pitchline_results::measurement::Measurement;
use pitchline_scan::manifest::{self, Manifest};

use super::arrival::{INCOMING, insert};
use super::{Store, UNKNOWN_RECIPE, scan_name, scan_number};
use crate::Log;

/// Part of a scan is kept this long. It was never acknowledged, so its rig still has it whole.
const KEEP_PARTS: Duration = Duration::from_secs(7 * 24 * 3600);

impl Store {
    /// Finishes what a kill interrupted, and enters scan folders that the history does not know.
    pub(crate) fn recover(&self, log: &Log) -> Result<()> {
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
                log(&format!("{} is left out of the history: {error:#}", scan_name(scan)));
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
        self.change(|database| {
            insert(database, scan, &scan_name(scan), None, &manifest)?;
            Ok(database.execute("UPDATE scans SET received_at = ? WHERE id = ?", [stored_at, scan])?)
        })?;
        if let Ok(text) = files::read_text(&folder.join("report/report.json")) {
            self.add_result(scan, &serde_json::from_str::<Measurement>(&text)?, Some("report"), UNKNOWN_RECIPE)?;
            self.database()
                .execute("UPDATE results SET at = ?, program = 'not recorded' WHERE scan = ?", [stored_at, scan])?;
        }
        Ok(())
    }

    /// Of passed scans with no flag. Their manifests, reports and results stay.
    pub(crate) fn remove_old_photos(&self, days: u32) -> Result<()> {
        let sql =
            "SELECT id FROM scans WHERE has_photos AND verdict = 'pass' AND received_at <= unixepoch() - 86400 * ?
            AND NOT (queued OR strays OR calibration_in_doubt)";
        for scan in self.all(sql, [days], |row| Ok(row.get(0)?))? {
            match fs::remove_dir_all(self.folder_of(scan).join("images")) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.into()),
                _ => self.database().execute("UPDATE scans SET has_photos = 0 WHERE id = ?", [scan])?,
            };
        }
        Ok(())
    }
}
