//! Decodes a scan's frames and fits its threads, without ever holding more pixels than the inspection can use.

use anyhow::Result;
use nalgebra::Vector2;
use pitchline_imaging::frame::{Frame, Light, StoredFrame, decode_all};
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_judge::{FrameFault, Reason};
use pitchline_locate::WORKING_SIDE;
use pitchline_optics::camera::View;

use super::outline::{Outlines, fit_outlines};
use super::scan_faults::about_frames;

/// Frames of up to this many pixels are kept as they are.
const SMALL_FRAME: u64 = 2_500_000;
/// The unrolled surface and the close-ups use fewer pixels a pitch than this.
const MOST_PIXELS_PER_PITCH: f64 = 140.0;
/// The backdrop that is kept beside a thread: a share of its radius, which allows for the lens's distortion, and pitches.
const MARGIN: (f64, f64) = (0.1, 1.5);

/// What becomes of large front-lit frames. Those that give the outlines are always kept whole.
#[derive(Clone, Copy, PartialEq)]
pub enum LargeFrames {
    /// Cut to the threads, and shrunk to the detail that is used.
    Reduced,
    Whole,
}

pub struct Decoded<'a> {
    pub threads: Vec<Outlines<'a>>,
    pub front: Vec<Frame>,
    /// No camera writes transparent pixels.
    pub alteration: Option<Reason>,
}

pub fn decode(stored: &[StoredFrame], large_frames: LargeFrames) -> Result<Decoded<'_>> {
    let lit_by = |light: Light| stored.iter().filter(|frame| frame.light == light).collect::<Vec<_>>();
    let (stored_back, stored_front) = (lit_by(Light::Back), lit_by(Light::Front));
    let transparent_among = |frames: &[Frame]| {
        frames.iter().filter(|frame| frame.photo.had_transparency).map(|frame| frame.name.clone()).collect::<Vec<_>>()
    };
    let fit_backlit = || -> Result<_> {
        let back = decode_all(&stored_back, overview)?;
        Ok((fit_outlines(&stored_back, &back)?, transparent_among(&back)))
    };
    let whole_front = || decode_all(&stored_front, |frame| frame);
    let is_large =
        |frame: &&StoredFrame| u64::from(frame.view.lens.width) * u64::from(frame.view.lens.height) > SMALL_FRAME;

    let (front, (threads, mut transparent)) = if stored_back.is_empty() {
        let front = whole_front()?;
        let threads = fit_outlines(&stored_front, &front)?;
        (front, (threads, Vec::new()))
    } else if large_frames == LargeFrames::Reduced && stored_front.iter().any(is_large) {
        let (threads, transparent) = fit_backlit()?;
        (decode_all(&stored_front, |frame| reduced(&frame, &threads))?, (threads, transparent))
    } else {
        // Much of the fit runs on one core.
        let (fitted, front) = rayon::join(fit_backlit, whole_front);
        (front?, fitted?)
    };
    transparent.extend(transparent_among(&front));
    let alteration = about_frames(transparent.iter(), FrameFault::Transparent).map(Reason::void);
    Ok(Decoded { threads, front, alteration })
}

/// Enough to find the thread in.
fn overview(frame: Frame) -> Frame {
    let lens = &frame.view.lens;
    match lens.width.max(lens.height).div_ceil(WORKING_SIDE) {
        1 => frame,
        shrinkage => frame.reduced(frame.photo.frame(), shrinkage as usize),
    }
}

/// With no thread, nothing is looked at.
fn reduced(frame: &Frame, threads: &[Outlines]) -> Frame {
    let whole = frame.photo.frame();
    let bands = threads.iter().map(|thread| band_around(thread, &frame.view).unwrap_or(whole));
    let bounds = bands.reduce(|a, b| a.union(&b)).unwrap_or(whole);
    let pitches_px = threads.iter().map(|thread| thread.fit.helicoid.pitch() / thread.pixel_mm);
    let finest_pitch_px = pitches_px.fold(f64::MAX, f64::min);
    frame.reduced(bounds, (finest_pitch_px / MOST_PIXELS_PER_PITCH).ceil() as usize)
}

/// The box around a band that holds the thread, and follows its axis right through the picture.
fn band_around(thread: &Outlines, view: &View) -> Option<PixelBox> {
    let helicoid = &thread.fit.helicoid;
    let middle = thread.fit.span.middle();
    let ideal = View { lens: view.lens.undistorted(), ..*view };
    let centre = ideal.project(&helicoid.axis_point(middle))?;
    let along = (ideal.project(&helicoid.axis_point(middle + 1.0))? - centre).try_normalize(1e-6)?;
    let half_width_mm = (1.0 + MARGIN.0) * helicoid.major_radius() + MARGIN.1 * helicoid.pitch();
    let half_width = Vector2::new(along.y, -along.x) * half_width_mm / thread.pixel_mm;
    // At another stage position, the thread's middle may lie far outside the picture.
    let picture_middle = nalgebra::Point2::new(view.lens.width, view.lens.height).cast::<f64>() / 2.0;
    let abreast = centre + along * (picture_middle - centre).dot(&along);
    let half_length = along * picture_middle.coords.norm();
    let corners =
        [half_length + half_width, half_length - half_width].map(|corner| [abreast + corner, abreast - corner]);
    PixelBox::around(corners.as_flattened().iter().map(|corner| corner.cast::<f32>().into()))
}
