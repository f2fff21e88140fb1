//! Photos, clouds and height maps in the history. Each gets a folder like a scan's, with the file and how it was read.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use pitchline_files as files;
use pitchline_inputs::Reading;
use pitchline_scan::manifest::{Job, hash};
use serde::{Deserialize, Serialize};

use super::arrival::{INCOMING, Row, stored_as};
use super::log::{self, Action, Subject};
use super::results::{self, NewResult};
use super::{Signature, Store};

const FORMAT_VERSION: u32 = 1;
const DESCRIPTION: &str = "input.json";

#[derive(Serialize, Deserialize)]
pub struct StoredFile {
    format_version: u32,
    /// As it was given.
    pub name: String,
    /// Within the folder. A given name is never made into a path, so only its extension is kept.
    file: String,
    blake3: String,
    pub job: Job,
    pub reading: Reading,
}

impl StoredFile {
    pub fn open(folder: &Path) -> Result<Self> {
        let stored: Self = serde_json::from_slice(&files::read(&folder.join(DESCRIPTION))?)?;
        ensure!(stored.format_version <= FORMAT_VERSION, "{DESCRIPTION} is from a newer version: update Pitchline");
        let path = stored.path(folder);
        ensure!(hash(&files::read(&path)?) == stored.blake3, "{} has changed since it was stored", path.display());
        Ok(stored)
    }

    pub fn path(&self, folder: &Path) -> PathBuf {
        folder.join(&self.file)
    }
}

/// A file that lies under `incoming/`, and is not in the history yet. It goes if it is dropped.
pub(crate) struct Draft {
    pub stored: StoredFile,
    pub folder: tempfile::TempDir,
    digest: String,
}

impl Store {
    pub(crate) fn draft(&self, name: &str, bytes: &[u8], job: Job, reading: Reading) -> Result<Draft> {
        job.check()?;
        let extension = name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase());
        let extension =
            extension.filter(|text| text.len() <= 8 && text.chars().all(|letter| letter.is_ascii_alphanumeric()));
        let file =
            format!("input/file.{}", extension.context("the file's name has no extension that says what it holds")?);
        let stored = StoredFile {
            format_version: FORMAT_VERSION,
            name: name.to_owned(),
            file,
            blake3: hash(bytes),
            job,
            reading,
        };
        files::create_folder(&self.data.join(INCOMING))?;
        let folder = tempfile::tempdir_in(self.data.join(INCOMING))?;
        files::write(&stored.path(folder.path()), bytes)?;
        files::write(&folder.path().join(DESCRIPTION), &serde_json::to_vec_pretty(&stored)?)?;
        // A file that is given twice is one part, whatever its name and whoever gives it.
        let Job { part, lot, serial, .. } = &stored.job;
        let digest = hash(&serde_json::to_vec(&(&stored.blake3, part, lot, serial, &stored.reading))?);
        Ok(Draft { stored, folder, digest })
    }

    pub(crate) fn holds(&self, draft: &Draft) -> Result<Option<i64>> {
        stored_as(&self.database(), &draft.digest)
    }

    /// Its report is in its folder already. Returns its number.
    pub(crate) fn keep(&self, draft: Draft, result: &NewResult, by: &Signature) -> Result<i64> {
        let Draft { stored, folder, digest } = &draft;
        let kind = &stored.reading.kind_of(&stored.path(folder.path()))?.label();
        ["input", "report", ""].iter().try_for_each(|name| files::sync_folder(&folder.path().join(name)))?;
        let incoming = self.data.join(INCOMING).join(digest);
        std::fs::remove_dir_all(&incoming).ok();
        std::fs::rename(folder.path(), &incoming)?;
        files::sync_folder(&self.data.join(INCOMING))?;
        self.register(digest, |database, id| {
            Row { id, digest, kind, job: &stored.job, ..Row::default() }.insert(database)?;
            log::write(database, by, Action::File, Subject::Scan(id), &stored.name)?;
            results::insert(database, id, result)
        })
    }
}
