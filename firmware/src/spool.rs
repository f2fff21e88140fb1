//! What waits for the host, in its order: finished scans, and the outcomes of pin checks.
//!
//! Each is a numbered folder that counts once its last file is in it, and that file is the first to go.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, ensure};
use pitchline_files as files;
use pitchline_scan::manifest::{self, Recording};

const PREFIX: &str = "scan-";
const CHECK_PASSED: &str = "check-passed";
const CHECK_FAILED: &str = "check-failed";
const LAST_FILES: [&str; 3] = [manifest::FILE_NAME, CHECK_PASSED, CHECK_FAILED];
const MEGABYTE: u64 = 1 << 20;

pub enum Item {
    Scan(Box<Recording>),
    Check { passed: bool },
}

pub struct Spool {
    folder: PathBuf,
    /// No number is used twice while the program runs, so a verdict cannot be taken for a later scan's.
    last: AtomicU64,
    /// Any later one is still being written.
    synced: AtomicU64,
}

impl Spool {
    /// Clears away what a power cut left unfinished.
    pub fn open(folder: &Path) -> Result<Self> {
        files::create_folder(folder)?;
        let spool = Self { folder: folder.to_owned(), last: AtomicU64::new(0), synced: AtomicU64::new(0) };
        for number in spool.numbers()? {
            spool.last.store(number, Ordering::Relaxed);
            spool.synced.store(number, Ordering::Relaxed);
            if spool.last_file(number).is_none() {
                spool.remove(number)?;
            }
        }
        Ok(spool)
    }

    pub fn path(&self, number: u64) -> PathBuf {
        self.folder.join(format!("{PREFIX}{number:04}"))
    }

    fn last_file(&self, number: u64) -> Option<&'static str> {
        // A folder that cannot be looked into may be whole.
        LAST_FILES.into_iter().find(|name| self.path(number).join(name).try_exists().unwrap_or(true))
    }

    fn numbers(&self) -> Result<Vec<u64>> {
        let entries =
            fs::read_dir(&self.folder).with_context(|| format!("{} cannot be read", self.folder.display()))?;
        let number = |path: PathBuf| {
            let number: u32 = files::name_of(&path).strip_prefix(PREFIX)?.parse().ok()?;
            (path == self.path(number.into()) && path.is_dir()).then_some(number.into())
        };
        let mut numbers: Vec<u64> = entries.flatten().filter_map(|entry| number(entry.path())).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// The oldest first.
    pub fn waiting(&self) -> Result<Vec<u64>> {
        let synced = self.synced.load(Ordering::Acquire);
        Ok(self.numbers()?.into_iter().filter(|&number| number <= synced && self.last_file(number).is_some()).collect())
    }

    pub fn free_mb(&self) -> Result<u64> {
        let disk =
            rustix::fs::statvfs(&self.folder).with_context(|| format!("{} cannot be read", self.folder.display()))?;
        Ok(disk.f_bavail.saturating_mul(disk.f_frsize) / MEGABYTE)
    }

    /// A camera's JPEG takes less than half a byte a pixel.
    pub fn require_room(&self, pixels: u64, spare_mb: u32) -> Result<()> {
        let (free, needed) = (self.free_mb()?, (pixels / 2).div_ceil(MEGABYTE) + u64::from(spare_mb));
        ensure!(
            free >= needed,
            "{} has {free} MB free, and a scan needs {needed}: let the host take the scans that wait there, or make room",
            self.folder.display()
        );
        Ok(())
    }

    /// Tells `on_number` the item's number before it can be seen, and returns once all of it is synced.
    pub fn add(&self, item: &Item, on_number: impl FnOnce(u64)) -> Result<()> {
        let number = self.last.fetch_add(1, Ordering::Relaxed) + 1;
        on_number(number);
        let folder = self.path(number);
        let stored = match item {
            Item::Scan(recording) => recording.store(&folder),
            Item::Check { passed } => {
                files::write(&folder.join(if *passed { CHECK_PASSED } else { CHECK_FAILED }), b"")
                    .and_then(|()| files::sync_folder(&folder))
                    .and_then(|()| files::sync_folder(&self.folder))
            }
        };
        stored.inspect_err(|_| _ = self.remove(number))?;
        self.synced.store(number, Ordering::Release);
        Ok(())
    }

    pub fn load(&self, number: u64) -> Result<Item> {
        match self.last_file(number) {
            Some(name @ (CHECK_PASSED | CHECK_FAILED)) => Ok(Item::Check { passed: name == CHECK_PASSED }),
            _ => Ok(Item::Scan(Recording::load(&self.path(number))?.into())),
        }
    }

    pub fn remove(&self, number: u64) -> Result<()> {
        let folder = self.path(number);
        let last = self.last_file(number).map_or(Ok(()), |name| fs::remove_file(folder.join(name)));
        last.and_then(|()| fs::remove_dir_all(&folder))
            .with_context(|| format!("{} cannot be removed", folder.display()))
    }
}
