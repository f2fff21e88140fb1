//! `teach`: a reference from photos or scans of sound parts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use pitchline_console::{Bar, say};
use pitchline_files as files;
use pitchline_imaging::intake::Photo;
use pitchline_inspection::SoundScans;
use pitchline_reference::{Lesson, Sample, Unfit, teach};
use pitchline_scan::scan::Scan;

use crate::outputs;

pub fn run(paths: &[PathBuf], out: &Path) -> Result<()> {
    outputs::claim_file(out)?;
    // A part that is given twice would find itself among the others, and make the threshold too low.
    let mut seen = BTreeSet::new();
    let paths: Vec<&PathBuf> =
        paths.iter().filter(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.to_path_buf()))).collect();
    let folders = paths.iter().filter(|path| path.is_dir()).count();
    ensure!(
        folders == 0 || folders == paths.len(),
        "both photos and folders are given: give photos alone, or scans alone"
    );
    let lesson = if folders == 0 { from_photos(&paths)? } else { from_scans(&paths)? };
    files::write(out, &lesson.bytes)?;

    for (name, unfit) in &lesson.left_out {
        match unfit {
            Unfit::Mismatch(mismatch) => say(&format!("{name} was left out: it {}", mismatch.label())),
            Unfit::UnlikeTheRest(score) => say(&format!(
                "{name} was left out: it is unlike the rest, with a score of {score:.2}. Is that part sound?"
            )),
        }
    }
    let covered = if lesson.covers_whole_part { "the part from head to tip" } else { "the thread and its ends" };
    say(&format!("{} is taught from {} parts. It covers {covered}", out.display(), lesson.parts));
    Ok(())
}

fn from_photos(paths: &[&PathBuf]) -> Result<Lesson> {
    let sample = |(part, path): (usize, &&PathBuf)| {
        let path = path.to_path_buf();
        Sample { name: path.display().to_string(), part, load: Box::new(move || Photo::open(&path)) }
    };
    let _bar = Bar::new(&format!("Learning from {} photos", paths.len()));
    teach(&paths.iter().enumerate().map(sample).collect::<Vec<_>>(), None)
}

fn from_scans(paths: &[&PathBuf]) -> Result<Lesson> {
    let mut sound = SoundScans::default();
    let bar = Bar::over("", paths.len());
    for path in paths {
        bar.step(&format!("Reading {}", path.display()));
        let scan =
            Scan::open(path).context("a folder is taken for a scan: name photos one by one, as in sound/*.jpg")?;
        sound.add(&path.display().to_string(), &scan)?;
        bar.advance();
    }
    bar.stop_counting();
    bar.label(&format!("Learning from {} scans", paths.len()));
    sound.teach()
}
