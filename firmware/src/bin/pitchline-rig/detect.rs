//! `detect`: the 2D stage on photo files.

use std::collections::HashSet;
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use pitchline_console::{Bar, ERROR_STATUS, above_bar, progress};
use pitchline_files as files;
use pitchline_imaging::intake::Photo;
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_locate::ThreadInPicture;
use pitchline_reference::{Mismatch, Reference};
use pitchline_scan::region::Region;
use pitchline_vision::Detector;
use rayon::prelude::*;
use serde::Serialize;

use crate::annotate::{Drawing, REGION, THREAD};

/// Results are printed in order, this many photos at a time.
const BATCH: usize = 16;

#[derive(Args)]
pub struct Options {
    /// JPEG, PNG, BMP or TIFF files.
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// Prints one line of JSON for each photo.
    #[arg(long)]
    json: bool,
    /// Writes each photo with its regions drawn in to this folder.
    #[arg(long, value_name = "DIR")]
    annotate: Option<PathBuf>,
    /// A YOLO model in ONNX form, in place of the built-in one.
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Compares each photo with the sound parts that `pitchline teach` wrote to this file.
    #[arg(long, value_name = "FILE", conflicts_with = "model")]
    reference: Option<PathBuf>,
}

enum Searcher {
    Untaught(Detector),
    Taught(Box<Reference>),
}

/// One photo's result.
#[derive(Serialize)]
struct Line<'a> {
    image: String,
    thread_found: bool,
    thread_box: Option<PixelBox>,
    #[serde(flatten)]
    taught: Option<Taught<'a>>,
    regions: Vec<Named<'a>>,
    #[serde(skip)]
    area: Option<ThreadInPicture>,
    #[serde(skip)]
    was_searched: bool,
}

#[derive(Serialize)]
struct Taught<'a> {
    score: f32,
    mismatch: Option<Mismatch>,
    reference: &'a str,
}

#[derive(Serialize)]
struct Named<'a> {
    #[serde(flatten)]
    region: Region,
    class: Option<&'a str>,
}

/// A bad file is reported and the others are still searched.
pub fn run(options: &Options) -> Result<u8> {
    let bar = Bar::over("Searching", options.images.len());
    let searcher = match &options.reference {
        Some(path) => Searcher::Taught(Reference::open(path)?.into()),
        None => Searcher::Untaught(Detector::load(options.model.as_deref())?),
    };
    // Photos of one name from several folders must not replace each other's pictures.
    let mut names = HashSet::new();
    let mut picture_of = |path: &Path| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let choices =
            [format!("{stem}-marked.jpg")].into_iter().chain((2..).map(|count| format!("{stem}-marked-{count}.jpg")));
        Some(options.annotate.as_ref()?.join(choices.into_iter().find(|name| names.insert(name.to_lowercase()))?))
    };
    let jobs: Vec<_> = options.images.iter().map(|path| (path, picture_of(path))).collect();
    let detect = |(path, picture): &(&PathBuf, Option<PathBuf>)| -> Result<Line> {
        let photo = Photo::open(path)?;
        let line = searcher.search(path, &photo)?;
        if let Some(picture) = picture {
            files::write(picture, &draw(&photo, &line).jpeg()?)?;
        }
        Ok(line)
    };
    let mut status = 0;
    for batch in jobs.chunks(BATCH) {
        for found in batch.par_iter().map(detect).inspect(|_| bar.advance()).collect::<Vec<_>>() {
            match found {
                Ok(line) if options.json => {
                    let json = serde_json::to_string(&line)?;
                    above_bar(|| writeln!(stdout(), "{json}"))?;
                }
                Ok(line) => above_bar(|| print(&line))?,
                Err(error) => {
                    progress(&format!("error: {error:#}"));
                    status = ERROR_STATUS;
                }
            }
        }
    }
    Ok(status)
}

impl Searcher {
    fn search(&self, path: &Path, photo: &Photo) -> Result<Line<'_>> {
        let line = |area: Option<ThreadInPicture>, regions| Line {
            image: path.to_string_lossy().into_owned(),
            thread_found: area.is_some(),
            thread_box: area.and_then(|area| area.box_in(photo)),
            taught: None,
            regions,
            area,
            was_searched: true,
        };
        match self {
            Self::Untaught(detector) => {
                let found = detector.detect(photo)?;
                let regions =
                    found.marks.iter().map(|mark| Named { region: mark.region, class: detector.class_name(mark) });
                let was_searched = found.thread.is_some() || !detector.needs_a_thread();
                Ok(Line { was_searched, ..line(found.thread, regions.collect()) })
            }
            Self::Taught(reference) => {
                let found = reference.compare(photo)?;
                let regions = found.regions.into_iter().map(|region| Named { region, class: None });
                let taught = Taught { score: found.score, mismatch: found.mismatch, reference: &reference.version };
                Ok(Line { taught: Some(taught), ..line(found.area, regions.collect()) })
            }
        }
    }
}

fn caption(Named { region, class }: &Named) -> String {
    let name = class.unwrap_or(region.kind.label()).replace('_', " ");
    format!("{} ({:.2})", name.replace(char::is_control, " "), region.confidence)
}

fn draw(photo: &Photo, line: &Line) -> Drawing {
    let mut drawing = Drawing::on(photo.pixels().clone());
    if let Some(area) = line.area {
        drawing.outline(area.corners(), THREAD);
    }
    for named in &line.regions {
        drawing.outline(named.region.bounds.corners(), REGION);
        drawing.caption(named.region.bounds, &caption(named));
    }
    drawing
}

fn print(Line { image, taught, regions, was_searched, .. }: &Line) -> Result<()> {
    let mut out = stdout().lock();
    if let Some(Taught { score, mismatch, .. }) = taught {
        let remark = mismatch.map_or(String::new(), |mismatch| format!(", but it {}", mismatch.label()));
        writeln!(out, "{image}: score {score:.2}, where sound parts stay under 1{remark}")?;
    } else if !was_searched {
        writeln!(out, "{image}: no thread found, so nothing was searched")?;
    } else if regions.is_empty() {
        writeln!(out, "{image}: no suspect region")?;
    }
    for named in regions {
        let [left, top, width, height] = named.region.bounds.into();
        writeln!(out, "{image}: {} at {left:.0}, {top:.0}, {width:.0}x{height:.0} px", caption(named))?;
    }
    Ok(())
}
