//! Learns a reference from scans of sound parts.

use anyhow::{Context, Result, ensure};
use pitchline_clouds::thinned;
use pitchline_detectors::photos::{self, Decoded, LargeFrames};
use pitchline_imaging::intake::Photo;
use pitchline_reference::{Coat, Lesson, Sample, TaughtSurface, teach};
use pitchline_scan::scan::Scan;

/// Neighbouring frames show much the same, so no more of a scan's are taught.
const MOST_FRAMES: usize = 24;
/// Frames are kept with no more than twice this many pixels to a pitch.
const PIXELS_PER_PITCH: f64 = 40.0;

/// What is kept of each scan until all have been read.
#[derive(Default)]
pub struct SoundScans {
    /// With the frame's name and the scan's number.
    photos: Vec<(String, usize, Photo)>,
    broad_marks: Vec<Vec<Coat>>,
    pitch_mm: f64,
}

impl SoundScans {
    pub fn add(&mut self, name: &str, scan: &Scan) -> Result<()> {
        let Decoded { threads, front, .. } = photos::decode(&scan.frames, LargeFrames::Reduced)?;
        let outlines = threads.first().with_context(|| format!("no thread was found in {name}: leave it out"))?;
        ensure!(!front.is_empty(), "{name} has no front-lit frame: leave it out");
        self.pitch_mm = outlines.fit.helicoid.pitch();
        let pixel_mm = outlines.pixel_mm * front[0].shrinkage as f64;
        let factor = ((self.pitch_mm / pixel_mm / PIXELS_PER_PITCH) as usize).clamp(1, 16);
        for frame in thinned(&Vec::from_iter(&front), MOST_FRAMES) {
            self.photos.push((format!("{name}, {}", frame.name), self.broad_marks.len(), frame.photo.shrunk(factor)));
        }
        self.broad_marks.push(threads.iter().flat_map(|outlines| photos::broad_marks(&front, outlines)).collect());
        Ok(())
    }

    pub fn teach(&self) -> Result<Lesson> {
        let samples = self.photos.iter().map(|(name, part, photo)| Sample {
            name: name.clone(),
            part: *part,
            load: Box::new(|| Ok(photo.clone())),
        });
        teach(&samples.collect::<Vec<_>>(), Some(TaughtSurface::common_to(&self.broad_marks, self.pitch_mm)))
    }
}
