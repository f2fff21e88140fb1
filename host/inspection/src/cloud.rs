//! From a cloud to a verdict: find the thread, clean with DC-SOR, gauge, then SCTD and LPDE.

use std::f64::consts::{PI, TAU};

use pitchline_clouds::Point;
use pitchline_imaging::float_image::FloatImage;
use pitchline_metrology::dcsor::dc_sor;
use pitchline_metrology::fit::{Fit, places};
use pitchline_metrology::gauge::{Seen, gauge};
use pitchline_metrology::helicoid::HelicalCoordinates;
use pitchline_metrology::search::find_thread;
use pitchline_metrology::{lpde, off_surface, sctd};
use pitchline_results::measurement::Dimension;
use pitchline_results::recipe::Recipe;
use pitchline_scan::region::DefectKind;
use pitchline_threads::Size;

use crate::evidence::{SurfacePicture, crop};
use crate::findings::{Finding, Findings, coordinates};
use crate::verdict::conclude;
use crate::{Inspection, unrolling};

/// A pass needs this share of the crest to be seen well enough to show a missing tooth.
const LEAST_CREST_SEEN: f64 = 0.97;
/// How far a cloud's surface may lie off the true one as a whole: a floor in millimetres, and a share of its noise.
const SURFACE_ERROR: (f64, f64) = (0.0003, 0.06);

/// What is known of a cloud's unit.
#[derive(Default)]
pub struct Scale {
    pub is_stated: bool,
    /// It stands unless the thread turns out to be in a table.
    pub doubt: Option<String>,
}

/// `density_is_measured` is false for points sampled from a mesh, where LPDE has nothing to go by.
pub fn measure(
    points: &[Point],
    density_is_measured: bool,
    scale: Scale,
    recipe: &Recipe,
    on_step: &dyn Fn(&str),
) -> Inspection {
    let mut findings = Findings { doubts: scale.doubt.into_iter().collect(), ..Findings::default() };
    on_step("Finding the thread");
    let Some(fit) = find_thread(points) else { return conclude(findings, recipe) };
    let is_tabled = |factor: f64| {
        Size::identify(factor * fit.helicoid.pitch(), factor * 2.0 * fit.helicoid.pitch_radius()).is_some()
    };
    if is_tabled(1.0) {
        findings.doubts.clear();
    } else if let Some((_, unit)) = [(1000.0, "m"), (25.4, "inch"), (10.0, "cm"), (1e-3, "um")]
        .into_iter()
        .find(|each| !scale.is_stated && is_tabled(each.0))
    {
        findings.scan_faults.push(format!("The thread is in no table as millimetres, but is with --units {unit}"));
    }
    on_step("Filtering and gauging");
    let points = dc_sor(points, &fit);
    let (places, surface_error) = (places(&fit.helicoid, &points), SURFACE_ERROR.0.hypot(SURFACE_ERROR.1 * fit.noise));
    findings.thread = Some(gauge(&fit, &places, Seen { surface_error, blur: 0.0 }, recipe.thread.as_ref()));
    findings.ends_seen = ends_seen(&fit, &places);

    on_step("Looking for defects");
    let crest = sctd::survey(&fit, &places);
    if crest.seen < LEAST_CREST_SEEN {
        findings.doubts.push(format!(
            "Only {:.0}% of the crest has enough points: scan the part all round",
            (100.0 * crest.seen).floor()
        ));
    } else if let Some(hole) = crest.hole {
        findings.doubts.push(format!(
            "The crest has no points at {}, as a broken face may have none: scan it again",
            coordinates(&hole)
        ));
    }
    let local_error = (0.5 * fit.noise).hypot(0.002);
    for notch in &crest.notches {
        findings.add(Finding::of_notch(notch, "DC-SOR, SCTD", [2.0 * local_error, local_error]));
    }
    if density_is_measured {
        for scratch in lpde::scratches(&lpde::evened(&fit, &points, &places)) {
            let sizes = [
                (Dimension::Length, scratch.length, (8.0 * scratch.resolution).hypot(4.0 * local_error)),
                (Dimension::Width, scratch.width, 0.4 * scratch.width),
            ];
            let finding =
                Finding::at(DefectKind::Scratch, scratch.centre).sized("DC-SOR, LPDE", sizes).between(scratch.ends);
            findings.add(finding.plotted("along the scratch, mm", "density against its surroundings", scratch.profile));
        }
    }
    if let Some(finding) = Finding::of_profile(&fit, &places, surface_error) {
        findings.add(finding);
    } else {
        for patch in off_surface::patches(&fit, &points, &places, &crest.notches) {
            let method = if patch.height > 0.0 {
                "points raised above the fitted thread"
            } else {
                "points sunk below the fitted thread"
            };
            let sizes = [
                (Dimension::Length, patch.length),
                (Dimension::Width, patch.width),
                (Dimension::Depth, patch.height.abs()),
            ];
            findings.add(
                Finding::at(DefectKind::Other, patch.centre)
                    .sized(method, sizes.map(|(dimension, size)| (dimension, size, 0.3 * size + fit.noise))),
            );
        }
    }

    let surface = unroll(&fit, &places, &mut findings.defects);
    for finding in &mut findings.defects {
        let Some(bounds) = finding.exhibit.mark else { continue };
        finding.exhibit.photo =
            Some((crop(&surface.picture, bounds.grown(0.3 * bounds.width())), "the unrolled cloud".to_owned()));
    }
    Inspection { surface: Some(surface), ..conclude(findings, recipe) }
}

/// Whether the cloud goes on past both ends of the span, where it then shows a chamfer or a run-out.
fn ends_seen(fit: &Fit, places: &[HelicalCoordinates]) -> bool {
    let pitch = fit.helicoid.pitch();
    let count = |height: f64| places.iter().filter(|place| (place.height - height).abs() < 0.1 * pitch).count();
    [fit.span.min - 0.45 * pitch, fit.span.max + 0.45 * pitch]
        .into_iter()
        .all(|height| 5 * count(height) > count(fit.span.middle()))
}

fn unroll(fit: &Fit, places: &[HelicalCoordinates], defects: &mut [Finding]) -> SurfacePicture {
    let (helicoid, span) = (fit.helicoid, fit.span);
    let places: Vec<&HelicalCoordinates> = places.iter().filter(|place| span.contains(place.height)).collect();
    let around = TAU * helicoid.pitch_radius();
    let cell = (around * span.width() / places.len().max(1) as f64).sqrt().max(helicoid.pitch() / 60.0);
    let at = |angle: f64, height: f64| {
        [(angle + PI) * helicoid.pitch_radius(), height - span.min].map(|mm| (mm / cell) as f32)
    };
    let empty = FloatImage::filled((around / cell) as usize + 2, (span.width() / cell) as usize + 2, 0.0);
    let (mut count, mut sum) = (empty.clone(), empty);
    for place in places {
        let [x, y] = at(place.angle, place.height).map(|cell| cell as usize);
        count[(x, y)] += 1.0;
        sum[(x, y)] += (place.distance / (0.25 * helicoid.profile.depth())) as f32;
    }
    let (count, sum) = (count.blurred(1.2, 1.2), sum.blurred(1.2, 1.2));
    let caption = "Blue lies below the fitted thread and red above it. Darker is denser, and white has no points.";
    unrolling::draw(&helicoid, span, cell, caption, defects, |angle, height| {
        let [x, y] = at(angle, height);
        let density = count.sample(x, y);
        let (deviation, shade) = ((sum.sample(x, y) / density.max(1e-3)).clamp(-1.0, 1.0), 1.0 / (1.0 + 0.3 * density));
        [1.0 + deviation.min(0.0), 1.0 - 0.6 * deviation.abs(), 1.0 - deviation.max(0.0)]
            .map(|level| level * (shade + (1.0 - shade) * deviation.abs()))
    })
}
