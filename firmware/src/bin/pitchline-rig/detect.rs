//! `detect`: the 2D stage on photo files.

use std::collections::HashSet;
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::Result;
use pitchline_console::ERROR_STATUS;
use pitchline_files as files;
use pitchline_imaging::intake::{Photo, check_size};
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_scan::region::Region;
use pitchline_vision::{Detection, Detector, Mark};
use rayon::prelude::*;
use serde::Serialize;

use crate::annotate::{Drawing, REGION, THREAD};

/// Results are printed in order, this many photos at a time.
const BATCH: usize = 16;

#[derive(Serialize)]
struct Line<'a> {
    image: &'a str,
    thread_found: bool,
    regions: Vec<Named<'a>>,
}

#[derive(Serialize)]
struct Named<'a> {
    #[serde(flatten)]
    region: Region,
    class: Option<&'a str>,
}

/// A bad file is reported and the others are still searched.
pub fn run(images: &[PathBuf], json: bool, annotate: Option<&Path>, model: Option<&Path>) -> Result<u8> {
    let (detector, mut names, mut status) = (Detector::load(model)?, HashSet::new(), 0);
    // Photos of one name from several folders must not replace each other's pictures.
    let mut new_name = |path: &Path| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let choices =
            [format!("{stem}-marked.jpg")].into_iter().chain((2..).map(|count| format!("{stem}-marked-{count}.jpg")));
        choices.into_iter().find(|name| names.insert(name.to_lowercase()))
    };
    let jobs: Vec<_> =
        images.iter().map(|path| (path, annotate.and_then(|folder| Some(folder.join(new_name(path)?))))).collect();
    let detect = |(path, picture): &(&PathBuf, Option<PathBuf>)| -> Result<Detection> {
        check_size(path)?;
        let photo = Photo::decode(&files::read(path)?, &path.display().to_string())?;
        let detection = detector.detect(&photo)?;
        if let Some(picture) = picture {
            files::write(picture, &draw(&photo, &detection, &detector).jpeg()?)?;
        }
        Ok(detection)
    };
    for batch in jobs.chunks(BATCH) {
        for ((path, _), found) in batch.iter().zip(batch.par_iter().map(detect).collect::<Vec<_>>()) {
            match found {
                Ok(detection) => print(path, &detection, &detector, json)?,
                Err(error) => {
                    eprintln!("error: {error:#}");
                    status = ERROR_STATUS;
                }
            }
        }
    }
    Ok(status)
}

fn caption(mark: &Mark, detector: &Detector) -> String {
    let name = detector.class_name(mark).unwrap_or(mark.region.kind.label()).replace('_', " ");
    format!("{} ({:.2})", name.replace(char::is_control, " "), mark.region.confidence)
}

fn draw(photo: &Photo, Detection { thread, marks }: &Detection, detector: &Detector) -> Drawing {
    let mut drawing = Drawing::on(photo.pixels().clone());
    if let Some(thread) = thread {
        let corners = PixelBox::from([0.0, 0.0, thread.width, thread.length]).corners();
        drawing.outline(corners.map(|[across, along]| thread.pixel(across, along).into()), THREAD);
    }
    for mark in marks {
        drawing.outline(mark.region.bounds.corners(), REGION);
        drawing.caption(mark.region.bounds, &caption(mark, detector));
    }
    drawing
}

fn print(path: &Path, Detection { thread, marks }: &Detection, detector: &Detector, json: bool) -> Result<()> {
    let (image, mut out) = (path.to_string_lossy(), stdout().lock());
    if json {
        let regions =
            marks.iter().map(|mark| Named { region: mark.region, class: detector.class_name(mark) }).collect();
        writeln!(out, "{}", serde_json::to_string(&Line { image: &image, thread_found: thread.is_some(), regions })?)?;
    } else if thread.is_none() && detector.needs_a_thread() {
        writeln!(out, "{image}: no thread found, so nothing was searched")?;
    } else if marks.is_empty() {
        writeln!(out, "{image}: no suspect region")?;
    } else {
        for mark in marks {
            let [left, top, width, height] = mark.region.bounds.into();
            writeln!(out, "{image}: {} at {left:.0}, {top:.0}, {width:.0}x{height:.0} px", caption(mark, detector))?;
        }
    }
    Ok(())
}
