//! A backup is a copy of the data folder, and a restore is a copy of that.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use pitchline_files as files;
use pitchline_scan::manifest::Recording;

use super::arrival::INCOMING;
use super::{DATABASE, LOCK, Store, StoredFile, scan_name};
use crate::{OnProgress, recipes};

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    files::create_folder(to)?;
    for entry in fs::read_dir(from).with_context(|| format!("{} cannot be read", from.display()))? {
        let (path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
        if path.is_dir() {
            copy_folder(&path, &to.join(name))?;
        } else if !name.to_string_lossy().starts_with(".partial-") {
            files::write(
                &to.join(name),
                &fs::read(&path).with_context(|| format!("{} cannot be read", path.display()))?,
            )?;
        }
    }
    files::sync_folder(to)
}

impl Store {
    /// Works while a station runs. Returns the number of scans, and what is wrong with any of their copies.
    pub fn copy_to(&self, to: &Path, on_progress: OnProgress) -> Result<(usize, Vec<String>)> {
        files::require_unused(to)?;
        // The history is taken first, so that every scan in it has its files. It is named last: then the copy is whole.
        let draft = to.join("unfinished.sqlite");
        files::write_private(&draft, &[])?;
        self.database().execute("VACUUM INTO ?", [draft.to_str().context("the folder's name is not UTF-8")?])?;
        let copy = rusqlite::Connection::open(&draft)?;
        let check: String = copy.query_row("PRAGMA integrity_check", [], |row| row.get(0))?;
        ensure!(check == "ok", "the history is damaged: {check}");
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, row.get(1)?, row.get(2)?));
        let scans: Vec<(i64, String, bool)> =
            copy.prepare("SELECT id, digest, has_photos FROM scans")?.query_map([], read)?.collect::<Result<_, _>>()?;
        drop(copy);
        let mut faults = Vec::new();
        for (done, (scan, digest, has_photos)) in scans.iter().enumerate() {
            on_progress(done, scans.len());
            let (places, target) =
                ([self.folder_of(*scan), self.data.join(INCOMING).join(digest)], to.join(scan_name(*scan)));
            let Some(source) = places.iter().find(|place| place.exists()) else {
                faults.push(format!("{} is missing", places[0].display()));
                continue;
            };
            copy_folder(source, &target)?;
            let damage = match target.join("input").exists() {
                true => StoredFile::open(&target).err(),
                false => has_photos.then(|| Recording::load(&target).err()).flatten(),
            };
            faults.extend(damage.map(|error| format!("{error:#}")));
        }
        if self.data.join(recipes::FOLDER).exists() {
            copy_folder(&self.data.join(recipes::FOLDER), &to.join(recipes::FOLDER))?;
        }
        fs::File::options().write(true).open(&draft)?.sync_all()?;
        fs::rename(draft, to.join(DATABASE))?;
        fs::File::create(to.join(LOCK))?;
        files::sync_folder(to).map(|()| (scans.len(), faults))
    }
}
