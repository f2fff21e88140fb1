//! The 2D stage on a scan's front-lit frames. Each is much like the one before, which saves most of the work.

use anyhow::Result;
use pitchline_imaging::frame::{Frame, Light};
use pitchline_locate::{ThreadInPicture, locate, locate_like};
use pitchline_optics::camera::View;
use pitchline_scan::region::{ImageSet, Source};
use rayon::prelude::*;

use crate::detect::{Detection, Detector};
use crate::group::group;

/// With views this close, in radians, the network and the comparison take turns: each still sees a spot four times.
const CLOSE_VIEWS: f64 = 0.27;

/// One frame's result. `frame` indexes the scan's frames.
#[derive(Clone)]
pub struct Searched {
    pub frame: usize,
    pub view: View,
    pub detection: Detection,
}

/// Frames that follow each other. A scan is cut into several series, which can run side by side.
pub struct Series<'a> {
    detector: &'a Detector,
    thread: Option<ThreadInPicture>,
    /// The frame before, and what searched it.
    before: Option<(View, Source)>,
}

impl<'a> Series<'a> {
    pub const LENGTH: usize = 12;

    pub fn new(detector: &'a Detector) -> Self {
        Self { detector, thread: None, before: None }
    }

    pub fn search(&mut self, index: usize, Frame { view, photo, .. }: &Frame) -> Result<Searched> {
        self.thread = self.thread.and_then(|before| locate_like(photo, &before)).or_else(|| locate(photo));
        let is_close = |(before, _): &(View, Source)| before.forward().angle(&view.forward()) < CLOSE_VIEWS;
        let by = match self.before.filter(|before| is_close(before) && self.thread.is_some()) {
            None => Source::Both,
            Some((_, Source::Comparison)) => Source::Network,
            Some(_) => Source::Comparison,
        };
        self.before = self.thread.map(|_| (*view, by));
        Ok(Searched { frame: index, view: *view, detection: self.detector.search(photo, self.thread, by)? })
    }
}

pub fn image_sets(detector: &Detector, frames: &[Frame]) -> Result<Vec<ImageSet>> {
    let front: Vec<_> = frames.iter().enumerate().filter(|(_, frame)| frame.light == Light::Front).collect();
    let searched = front.par_chunks(Series::LENGTH).flat_map_iter(|frames| {
        let mut series = Series::new(detector);
        frames.iter().map(move |(index, frame)| series.search(*index, frame))
    });
    Ok(group(&searched.collect::<Result<Vec<_>>>()?))
}
