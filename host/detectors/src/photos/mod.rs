//! A thread in photos: fit it to its outlines, recognise its ends, check its whole surface, and rebuild what is suspect.

mod appearance;
mod blunt_start;
mod closeup;
mod coats;
mod contrast;
mod cracks;
mod decode;
pub(crate) mod dirt;
mod dome;
mod end_zones;
mod finish;
mod flanks;
mod grid;
mod hand;
mod line;
mod lit_edge;
mod lump;
mod mask;
mod nicks;
mod notch_error;
mod outline;
mod outline_faults;
mod patches;
mod rebuild;
mod rim;
mod scan_faults;
mod scratches;
mod sites;
mod stain_cover;
mod stains;
mod suspects;
mod sweep;
mod unrolled;
mod view_sums;
mod viewer;

use appearance::AppearanceModel;
pub use decode::{Decoded, LargeFrames, decode};
use finish::AllOver;
use grid::Grid;
pub use outline::Outlines;
use pitchline_clouds::Point;
use pitchline_imaging::frame::Frame;
use pitchline_judge::{Cause, Gap, Obstacle, Reason, Weight};
use pitchline_metrology::ends::{self, End};
use pitchline_metrology::fit::{Fit, places};
use pitchline_metrology::gauge::{MeasurementError, SCALE_UNCERTAINTY};
use pitchline_numerics::stats::median;
use pitchline_reference::{Coat, TaughtSurface};
use pitchline_results::measurement::RegionOutcome;
use pitchline_results::requirement::{Check, Zone};
use pitchline_scan::manifest::PinCheck;
use pitchline_scan::region::ImageSet;
use pitchline_splats::Splat;
pub use unrolled::Unrolled;
pub use viewer::{Viewer, head_on};

use crate::{Observed, ObservedThread, findings};

/// How far an outline may lie off the true one as a whole, in pixels, when it is backlit and when it is front-lit.
const BACKLIT_ERROR_PX: f64 = 0.07;
const FRONT_LIT_ERROR_PX: f64 = 0.35;
/// An outline that strays from the fit by more than this many pixels, typically, is not one true thread's.
const MOST_OUTLINE_NOISE_PX: f64 = 0.8;
const FEWEST_PIXELS_PER_PITCH: f64 = 20.0;
const MOST_ROWS_PER_PITCH: usize = 64;
/// Of a gauge pin's own diameter.
const PIN_UNCERTAINTY_MM: f64 = 0.001;
/// The checks that need the front-lit frames.
const SURFACE_CHECKS: [Check; 4] = [Check::Shape, Check::Cracks, Check::Scratches, Check::Corrosion];

/// What is known beside the photos.
#[derive(Clone, Copy)]
pub struct Circumstances<'a> {
    /// The 2D stage's regions on this thread.
    pub sets: &'a [ImageSet],
    pub pin_check: Option<PinCheck>,
    /// Whether the part may have the look of one that is rusty all over.
    pub is_reddish: bool,
    /// What the scans of sound parts showed.
    pub taught: Option<&'a TaughtSurface>,
    /// It is told what is about to be done.
    pub on_step: &'a (dyn Fn(&str) + Sync),
}

/// What the examination of a thread's photos leaves, beside its evidence.
pub struct Surface<'a> {
    pub viewers: Vec<Viewer<'a>>,
    pub map: Unrolled,
    pub gaps: Vec<Gap>,
    /// `None` if the regions could not be followed up.
    pub regions: Option<Vec<RegionOutcome>>,
    pub rebuilt: Vec<Rebuilt>,
}

/// One suspect region in 3D, at each stage.
pub struct Rebuilt {
    /// The thread, with the noise of this region's cloud.
    pub fit: Fit,
    /// The distance between the splats on sound surface.
    pub spacing: f64,
    /// Where the sweep alone puts the surface.
    pub seeds: Vec<Point>,
    pub splats: Vec<Splat>,
    /// The splats' centres, after DC-SOR.
    pub cloud: Vec<Point>,
}

/// A thread's front-lit frames laid on its fitted surface.
pub struct LaidOut<'a> {
    viewers: Vec<Viewer<'a>>,
    appearance: AppearanceModel,
    map: Unrolled,
}

pub fn examine<'a>(
    LaidOut { viewers, appearance, mut map }: LaidOut<'a>,
    outlines: &Outlines,
    circumstances: Circumstances,
) -> (ObservedThread, Surface<'a>) {
    let fit = &outlines.fit;
    let helicoid = &fit.helicoid;

    let by_frame: Vec<_> = outlines.rays.iter().map(|rays| places(helicoid, rays)).collect();
    let mut places = by_frame.concat();
    let error = measurement_error(outlines, circumstances.pin_check);
    let mut observed = Observed::default();

    observed.doubts.extend(scan_faults::in_outlines(outlines));
    observed.doubts.extend(hand::doubt(fit, &viewers));
    let noise_px = fit.noise / outlines.pixel_mm;
    if noise_px > MOST_OUTLINE_NOISE_PX {
        observed.doubts.push(Reason::doubt(Cause::OutlinesMissThread { pixels: noise_px }));
    }

    if let Some(taught) = circumstances.taught.filter(|taught| !taught.coats.is_empty() && !viewers.is_empty()) {
        let coated = coats::find(&map, &taught.coats);
        observed.doubts.extend(coated.lacks_one.then(|| Reason::doubt(Cause::CoatMissing)));
        map.remove_coats(coated);
    }
    let ends = map.grid.ends.clone();
    observed.findings.extend(ends.iter().filter_map(|end| findings::of_end(fit, end)));
    observed.coverage.ran(Check::EndForm, &[Zone::Ends], &[]);
    let (evaluated, gaps) = map.coverage();
    let mut followed = None;
    if is_surface_legible(&map, &viewers, &appearance, circumstances.is_reddish, &mut observed) {
        followed = Some(suspects::examine(&map, &viewers, circumstances, &mut observed));
        SURFACE_CHECKS.into_iter().for_each(|check| observed.coverage.ran(check, &Zone::THREAD, &gaps));
    }

    let mut dirt = followed.as_ref().map_or(Vec::new(), |followed| followed.dirt.clone());
    if let Some(oil) = dirt::oil(&map) {
        observed.doubts.push(oil);
    } else if !findings::enter_mark_on_every_tooth(fit, &places, error.surface, &mut observed) && outlines.is_backlit()
    {
        dirt.extend(outline_faults::check(outlines, &ends, &by_frame, &mut observed));
    }
    let (mut regions, rebuilt) =
        followed.map_or((None, Vec::new()), |followed| (Some(followed.regions), followed.rebuilt));
    dirt::doubt_lines_near(&mut observed, regions.as_deref_mut().unwrap_or_default(), &dirt, helicoid.pitch());
    observed.doubts.extend(dirt::leave_out_of_sizes(&mut places, fit, &dirt));
    dirt::merge_doubts(&mut observed.doubts, helicoid);

    let raised = observed.findings.0.iter().filter(|finding| finding.name.is_raised());
    let raised = raised.map(|finding| finding.position()).collect();
    let body = findings::of_body(fit, &ends, &ends::on_outlines(fit, &outlines.rays.concat()), error);
    let thread =
        ObservedThread { fit: *fit, ends, evaluated, places, error, raised, body, course: Vec::new(), observed };
    (thread, Surface { viewers, map, gaps, regions, rebuilt })
}

pub fn lay_out<'a>(front: &'a [Frame], outlines: &Outlines) -> LaidOut<'a> {
    let fit = &outlines.fit;
    let viewers: Vec<Viewer> = front.iter().map(|frame| Viewer::new(frame, &fit.helicoid)).collect();
    let pixel_mm = outlines.pixel_mm * front.first().map_or(1, |frame| frame.shrinkage) as f64;
    let pitch_px = fit.helicoid.pitch() / pixel_mm;
    let appearance = AppearanceModel::learn(fit, &viewers, ((0.8 * pitch_px) as usize).clamp(16, MOST_ROWS_PER_PITCH));
    let between =
        |ends: &[End; 2]| Unrolled::new(Grid::new(fit, ends, appearance.rows, pixel_mm), &viewers, &appearance);
    let first_map = between(&outlines.ends);
    let map = blunt_start::placed(&first_map).map_or(first_map, |ends| between(&ends));
    LaidOut { viewers, appearance, map }
}

/// What a sound part's scan shows that a locking patch or paint would explain.
pub fn broad_marks(front: &[Frame], outlines: &Outlines) -> Vec<Coat> {
    coats::broad_marks(&lay_out(front, outlines).map).into_iter().map(|(coat, _)| coat).collect()
}

/// Whether marks can be told from sound thread. Records what keeps a check from running.
fn is_surface_legible(
    map: &Unrolled,
    viewers: &[Viewer],
    appearance: &AppearanceModel,
    is_reddish: bool,
    observed: &mut Observed,
) -> bool {
    let mut hinder =
        |checks: &[Check], obstacle| checks.iter().for_each(|&check| observed.coverage.hindered(check, obstacle));
    let pixels = map.grid.fit.helicoid.pitch() / map.grid.pixel_mm;
    if viewers.is_empty() {
        hinder(&SURFACE_CHECKS, Obstacle::NoFrontLight);
        return false;
    }
    if pixels < FEWEST_PIXELS_PER_PITCH {
        hinder(&SURFACE_CHECKS, Obstacle::LowResolution { pixels, needed: FEWEST_PIXELS_PER_PITCH });
    }
    if finish::is_monochrome(viewers) {
        hinder(&[Check::Corrosion], Obstacle::NoColour);
    }
    observed.doubts.extend(scan_faults::in_surface(map, viewers, appearance));
    if observed.doubts.iter().any(|doubt| doubt.weight == Weight::Void) {
        return false;
    }
    match finish::rust_all_over(map, appearance).filter(|_| !is_reddish) {
        None => return true,
        Some(AllOver::Rust(rust)) => observed.findings.add(*rust),
        Some(AllOver::RustOrCopper) => {}
    }
    SURFACE_CHECKS.into_iter().for_each(|check| observed.coverage.hindered(check, Obstacle::HiddenByRust));
    false
}

fn measurement_error(outlines: &Outlines, pin_check: Option<PinCheck>) -> MeasurementError {
    let fit = &outlines.fit;
    let edge_error_px = if outlines.is_backlit() { BACKLIT_ERROR_PX } else { FRONT_LIT_ERROR_PX };
    // A pin cannot tell an error of the edges from one of scale, so whichever is worse for this part counts.
    let pin_error = pin_check.map_or(0.0, |PinCheck { pin_mm, error_mm }| {
        error_mm.hypot(PIN_UNCERTAINTY_MM) * (fit.helicoid.major_radius() / pin_mm).max(0.5)
    });
    // The edge finder's own smoothing adds about a pixel.
    let blur_px = median(outlines.edges.iter().map(|edge| edge.blur_px)).max(0.0).hypot(1.0);
    MeasurementError {
        surface: (edge_error_px * outlines.pixel_mm).hypot(0.1 * fit.noise).hypot(pin_error),
        blur: blur_px * outlines.pixel_mm,
        scale: SCALE_UNCERTAINTY,
        is_one_view: false,
    }
}
