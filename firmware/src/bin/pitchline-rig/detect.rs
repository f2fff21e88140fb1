//! `detect`: the 2D stage on photo files.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::Result;
use pitchline_core::files;
use pitchline_core::intake::Photo;
use pitchline_core::measurement::ERROR_STATUS;
use pitchline_vision::{Detection, Detector};
use rayon::prelude::*;
use serde::Serialize;

/// Results are printed in order, this many photos at a time.
const BATCH: usize = 16;

#[derive(Serialize)]
struct Line<'a> {
    image: &'a str,
    thread_found: bool,
    regions: &'a [pitchline_core::region::Region],
}

/// A bad file is reported and the others are still searched.
pub fn run(images: &[PathBuf], json: bool) -> Result<u8> {
    let detector = Detector::load()?;
    let detect = |path: &PathBuf| detector.detect(&Photo::decode(&files::read(path)?, &path.display().to_string())?);
    let mut status = 0;
    for batch in images.chunks(BATCH) {
        for (path, found) in batch.iter().zip(batch.par_iter().map(detect).collect::<Vec<_>>()) {
            match found {
                Ok(detection) => print(path, &detection, json)?,
                Err(error) => {
                    eprintln!("error: {error:#}");
                    status = ERROR_STATUS;
                }
            }
        }
    }
    Ok(status)
}

fn print(path: &Path, Detection { thread, regions }: &Detection, json: bool) -> Result<()> {
    let (image, mut out) = (path.to_string_lossy(), stdout().lock());
    if json {
        writeln!(out, "{}", serde_json::to_string(&Line { image: &image, thread_found: thread.is_some(), regions })?)?;
    } else if thread.is_none() {
        writeln!(out, "{image}: no thread found, so nothing was searched")?;
    } else if regions.is_empty() {
        writeln!(out, "{image}: no suspect region")?;
    } else {
        for region in regions {
            let [left, top, width, height] = region.bounds.into();
            let (kind, confidence) = (region.kind.label(), region.confidence);
            writeln!(out, "{image}: {kind} ({confidence:.2}) at {left:.0}, {top:.0}, {width:.0}x{height:.0} px")?;
        }
    }
    Ok(())
}
