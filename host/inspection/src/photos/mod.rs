//! From photos to a verdict: fit and gauge the thread, check its whole surface, and rebuild what is suspect in 3D.

mod closeup;
mod dome;
mod finish;
mod labels;
mod lines;
mod look;
mod outline_faults;
mod patches;
mod rebuild;
mod scan_faults;
mod sites;
mod suspects;
mod sweep;
mod unrolled;
mod viewer;

use anyhow::Result;
use look::Look;
use pitchline_imaging::frame::{Frame, Light};
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_metrology::fit::{Fit, places};
use pitchline_metrology::gauge::{Seen, gauge};
use pitchline_metrology::outline::fit_outlines;
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::median;
use pitchline_results::measurement::{Outcome, RegionOutcome};
use pitchline_results::recipe::Recipe;
use pitchline_scan::manifest::PinCheck;
use pitchline_scan::region::DefectKind;
use pitchline_scan::scan::Scan;
use pitchline_vision::{Detector, image_sets};
use unrolled::Unrolled;
use viewer::Viewer;

use crate::Inspection;
use crate::evidence::crop;
use crate::findings::{Finding, Findings};
use crate::verdict::conclude;

/// How far an outline may lie off the true one as a whole, in pixels, when it is backlit and when it is front-lit.
const BACKLIT_ERROR_PX: f64 = 0.07;
const FRONT_LIT_ERROR_PX: f64 = 0.35;
/// An outline that strays from the fit by more than this many pixels, typically, is not one true thread's.
const MOST_OUTLINE_NOISE_PX: f64 = 0.8;
const FEWEST_PIXELS_PER_PITCH: f64 = 20.0;
const MOST_ROWS_PER_PITCH: usize = 64;
/// Of a gauge pin's own diameter.
const PIN_UNCERTAINTY_MM: f64 = 0.001;

/// `on_step` is told what is about to be done.
pub fn inspect(scan: &Scan, recipe: &Recipe, on_step: &(dyn Fn(&str) + Sync)) -> Result<Inspection> {
    // Every region is undecided until it has been followed up.
    let regions = scan.image_sets.iter().flatten().map(|set| RegionOutcome::of(set, Outcome::Undecided)).collect();
    let mut findings = Findings { job: scan.job.clone(), regions, ..Findings::default() };
    findings.notes.extend(unchecked_identity(scan, recipe).map(str::to_owned));
    let altered = doubt_about(
        scan.frames.iter().filter(|frame| frame.photo.had_transparency),
        "had transparent pixels, which no camera writes: the file was altered",
    );

    // Its network gets ready while the thread is fitted.
    let detector = scan.image_sets.is_none().then(|| Detector::load(None)).transpose()?;
    on_step("Fitting the thread to its outlines");
    let (front, backlit) = (scan.lit_by(Light::Front), scan.lit_by(Light::Back));
    let (outlined, error_px) =
        if backlit.is_empty() { (&front, FRONT_LIT_ERROR_PX) } else { (&backlit, BACKLIT_ERROR_PX) };
    let Some(outlines) = fit_outlines(outlined) else {
        findings.doubts.extend(
            (scan.assurance.faults.iter().cloned().chain(altered))
                .chain(["Check that the part is clean, in view from side to side, lit and in focus".to_owned()]),
        );
        return Ok(Inspection { rebuilt: Some(Vec::new()), ..conclude(findings, recipe) });
    };
    let (mut fit, helicoid) = (outlines.fit, &outlines.fit.helicoid);
    let pixel = median(outlined.iter().map(|frame| frame.view.pixel_size_at(&helicoid.axis_point(fit.span.middle()))));
    let observations: Vec<_> = outlines.rays.iter().map(|rays| places(helicoid, rays)).collect();
    if fit.noise > MOST_OUTLINE_NOISE_PX * pixel {
        findings.doubts.push(format!(
            "The outlines miss the fitted thread by {:.1} px: check the calibration, and that the part sat firmly",
            fit.noise / pixel
        ));
    }
    if helicoid.pitch() < FEWEST_PIXELS_PER_PITCH * pixel {
        findings.doubts.push(format!(
            "A pitch covers only {:.0} px, and defects need {FEWEST_PIXELS_PER_PITCH}: move the camera closer",
            helicoid.pitch() / pixel
        ));
    }

    on_step("Checking the whole surface");
    let viewers: Vec<Viewer> = front.iter().map(|frame| Viewer::new(frame, helicoid)).collect();
    let look = Look::learn(&fit, &viewers, ((0.8 * helicoid.pitch() / pixel) as usize).clamp(16, MOST_ROWS_PER_PITCH));
    let map = Unrolled::new(&fit, &viewers, &look, pixel);
    findings.scan_faults.extend(scan_faults::in_outlines(outlined, &outlines.edges, helicoid.pitch() / pixel));
    let mut rebuilt = Vec::new();
    if front.is_empty() {
        findings.doubts.push("The scan has no front-lit frame, so the surface was not seen".to_owned());
    } else if let Some(fault) = scan_faults::in_surface(&map, &viewers, &look) {
        findings.scan_faults.push(fault);
    } else if findings.scan_faults.is_empty() {
        match map.span_seen() {
            Some(span) => fit.span = span,
            None => findings.doubts.push(
                "Part of the surface is in fewer than three front-lit frames: scan with more views, all round"
                    .to_owned(),
            ),
        }
        if let Some(rust) = finish::rust_all_over(&map).filter(|_| !recipe.reddish_finish) {
            findings.add(rust);
            findings.doubts.push(
                "The rust hides any other mark. If the part is copper or bronze, say so in its recipe".to_owned(),
            );
        } else {
            let sets = match &detector {
                None => scan.image_sets.clone().unwrap_or_default(),
                Some(detector) => {
                    on_step("Marking suspect regions");
                    image_sets(detector, &scan.frames)?
                }
            };
            rebuilt = suspects::examine(&map, &viewers, &sets, &mut findings, on_step);
        }
    }
    findings.scan_faults.splice(0..0, scan.assurance.faults.iter().cloned());
    findings.scan_faults.extend(altered);

    // A pin cannot tell an error of the edges from one of scale, so whichever is worse for this part counts.
    let pin_error = scan.assurance.check.map_or(0.0, |PinCheck { pin_mm, error_mm }| {
        error_mm.hypot(PIN_UNCERTAINTY_MM) * (helicoid.major_radius() / pin_mm).max(0.5)
    });
    let (all_observations, surface_error) =
        (observations.concat(), (error_px * pixel).hypot(0.1 * fit.noise).hypot(pin_error));
    if let Some(mark) = Finding::of_profile(&fit, &all_observations, surface_error) {
        findings.add(mark);
        findings.doubts.push("A mark on every tooth hides any other fault of the outline".to_owned());
    } else if !backlit.is_empty() {
        outline_faults::check(&fit, &backlit, &observations, pixel, &mut findings);
    }
    findings.doubt_scratches_near_dirt(2.0 * helicoid.pitch());
    // The edge finder's own smoothing adds about a pixel.
    let blur = median(outlines.edges.iter().map(|edge| edge.blur_px)).max(0.0).hypot(1.0) * pixel;
    findings.thread = Some(gauge(&fit, &all_observations, Seen { surface_error, blur }, recipe.thread.as_ref()));
    findings.ends_seen = ends_seen(&outlines.fit, fit.span, outlined);
    for finding in &mut findings.defects {
        add_photo(finding, &fit, &viewers);
        finding.exhibit.boxes = labels::boxes(finding, helicoid, &viewers);
    }
    let surface = Some(map.picture(fit.span, &mut findings.defects));
    Ok(Inspection { surface, rebuilt: Some(rebuilt), ..conclude(findings, recipe) })
}

fn unchecked_identity(scan: &Scan, recipe: &Recipe) -> Option<&'static str> {
    match (&recipe.thread, &scan.job.part) {
        (None, _) => Some("The part's identity was not checked: no job or recipe states its thread"),
        (_, None) => Some("The part's identity was not checked beyond its thread: no job names the part"),
        _ => None,
    }
}

/// Whether the frames go on past both ends of the outlines' span, and the surface was `seen` up to them.
fn ends_seen(fit: &Fit, seen: Interval, frames: &[&Frame]) -> bool {
    let (helicoid, beyond) = (&fit.helicoid, fit.span.grown(0.6 * fit.helicoid.pitch()));
    let is_shown = |height: f64| frames.iter().any(|frame| frame.view.shows(&helicoid.axis_point(height)));
    is_shown(beyond.min) && is_shown(beyond.max) && fit.span.width() - seen.width() < 0.1 * helicoid.pitch()
}

/// Names the first of the frames and counts the rest.
fn doubt_about<'a>(mut frames: impl Iterator<Item = &'a Frame>, cause: &str) -> Option<String> {
    let first = &frames.next()?.name;
    Some(match frames.count() {
        0 => format!("{first} {cause}"),
        more => format!("{first} and {more} more {cause}"),
    })
}

/// The viewer that faces a place most squarely.
fn head_on<'a>(viewers: &'a [Viewer], angle: f64, height: f64) -> Option<&'a Viewer<'a>> {
    let askew = |viewer: &Viewer| viewer.obliquity(angle).abs() + 0.05 * (viewer.height - height).abs();
    viewers.iter().min_by(|a, b| askew(a).total_cmp(&askew(b)))
}

fn add_photo(finding: &mut Finding, fit: &Fit, viewers: &[Viewer]) {
    let (position, defect) = (finding.position(), &finding.defect);
    let place = fit.helicoid.locate(&position);
    // A scratch in a root hides in the root's own highlight when it is seen head-on.
    let aside = if defect.kind == DefectKind::Scratch { 0.5 } else { 0.0 };
    let Some(Viewer { frame, .. }) = head_on(viewers, place.angle + aside, place.height) else { return };
    let Some(at) = frame.view.project(&position) else { return };
    let size = finding.extent() + fit.helicoid.pitch();
    let bounds = PixelBox::from([at.x as f32, at.y as f32, 0.0, 0.0])
        .grown((0.5 * size / frame.view.pixel_size_at(&position)) as f32);
    finding.exhibit.photo = Some((crop(frame.photo.pixels(), bounds), frame.name.clone()));
}
