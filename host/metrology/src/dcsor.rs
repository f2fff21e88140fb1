//! Dual-constrained statistical outlier removal (DC-SOR): a coarse filter outside the part and a fine one on it.
//!
//! The core is the cylinder around the fitted thread.
//! The outer layer drops what lies beyond the core, dilated. The inner layer spares what lies on the fitted surface,
//! which is how a sparse crest survives, and judges the rest by a weighted distance to its neighbours.

use pitchline_clouds::distinct::Distinct;
use pitchline_clouds::neighbours::Neighbours;
use pitchline_clouds::shape::Shape;
use pitchline_clouds::{Point, thinned, those};
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::{Spread, quantile};
use rayon::prelude::*;

use crate::fit::Fit;
use crate::search::find_threads;

const NEIGHBOURS: usize = 12;
/// Thresholds, in standard deviations above the thread's own mean: within its span, and in the band beyond.
const INNER_SIGMAS: f64 = 5.0;
const BAND_SIGMAS: f64 = 4.0;
/// The core's dilation, in pitches. It leaves room for a burr, and along the axis for the chamfer and the run-out.
const RADIAL_MARGIN: f64 = 0.5;
const AXIAL_MARGIN: f64 = 3.0;
/// A box's dilation, as a share of each side.
const BOX_MARGIN: f64 = 0.02;

/// What is kept of each thread in a cloud, so that a second screw is not filtered out of a verdict. `None` if there is
/// no thread.
pub fn threaded_parts(cloud: &[Point]) -> Option<Vec<Point>> {
    let distinct = Distinct::of(cloud);
    let parts: Vec<Vec<Point>> =
        find_threads(&distinct.points).map(|found| dc_sor(&distinct.points, &found.fit)).collect();
    (!parts.is_empty()).then(|| with_repeats(cloud, &distinct, &parts))
}

/// The cloud's points that are in any of the `parts`, each of which lists distinct points in their order.
fn with_repeats(cloud: &[Point], distinct: &Distinct, parts: &[Vec<Point>]) -> Vec<Point> {
    let mut is_kept = vec![false; distinct.points.len()];
    for part in parts {
        let mut rest = part.iter().peekable();
        for (is_kept, point) in is_kept.iter_mut().zip(distinct.points.iter()) {
            *is_kept |= rest.next_if_eq(&point).is_some();
        }
    }
    those(cloud, &distinct.repeated(is_kept))
}

/// The points that belong to the threaded part, unchanged and in their order.
pub fn dc_sor(points: &[Point], fit: &Fit) -> Vec<Point> {
    dc_sor_within(points, fit, AXIAL_MARGIN).0
}

/// The same, up to `margin` pitches beyond the span. Also returns what the inner layer dropped.
pub fn dc_sor_within(points: &[Point], fit: &Fit, margin: f64) -> (Vec<Point>, Vec<Point>) {
    let (helicoid, pitch) = (&fit.helicoid, fit.helicoid.pitch());
    let length = fit.span.grown(margin * pitch);
    let zone = |point: &Point| {
        let own = helicoid.world_to_thread * point;
        if !length.contains(own.z) || helicoid.radius_of(&own) >= helicoid.major_radius() + RADIAL_MARGIN * pitch {
            Zone::Outside
        } else if !fit.span.contains(own.z) {
            Zone::Band
        } else if helicoid.locate(point).distance.abs() < fit.tolerance() {
            Zone::OnThread
        } else {
            Zone::Core
        }
    };
    filter(points, zone, Zone::OnThread, fit.tolerance())
}

/// For a part with no thread: the core is a box, given by its ranges in x, y and z.
pub fn dc_sor_in_box(points: &[Point], core: &[Interval; 3]) -> Vec<Point> {
    let zone = |point: &Point| {
        let is_within =
            |margin: f64| (0..3).all(|axis| core[axis].grown(margin * core[axis].width()).contains(point[axis]));
        [(0.0, Zone::Core), (BOX_MARGIN, Zone::Band)]
            .into_iter()
            .find(|(margin, _)| is_within(*margin))
            .map_or(Zone::Outside, |each| each.1)
    };
    let distinct = Distinct::of(points);
    let (kept, _) = filter(&distinct.points, zone, Zone::Core, f64::MAX);
    with_repeats(points, &distinct, &[kept])
}

#[derive(Clone, Copy, PartialEq)]
enum Zone {
    Outside,
    Band,
    Core,
    OnThread,
}

/// The points in the `typical` zone set the thresholds. `tolerance` is how far a point may float above its neighbours.
fn filter(
    points: &[Point],
    zone: impl Fn(&Point) -> Zone + Sync,
    typical: Zone,
    tolerance: f64,
) -> (Vec<Point>, Vec<Point>) {
    let core: Vec<Point> = points.par_iter().filter(|point| zone(point) != Zone::Outside).copied().collect();
    let neighbours = Neighbours::new(&core);
    let sound: Vec<Point> = thinned(&core, 4000).into_iter().filter(|point| zone(point) == typical).collect();
    let mut radii: Vec<f64> =
        sound.iter().filter_map(|point| Some(neighbours.nearest(point, NEIGHBOURS + 1).last()?.distance)).collect();
    // The weight d exp(-d / reach) would fall again beyond `reach`, so distances are capped there.
    let reach = 8.0 * quantile(&mut radii, 0.5) + f64::MIN_POSITIVE;
    let weighted_distance = |point: &Point| {
        let nearest = neighbours.nearest(point, NEIGHBOURS + 1);
        let weighted =
            nearest.iter().map(|found| found.distance.min(reach)).map(|distance| distance * (-distance / reach).exp());
        (weighted.sum::<f64>() / NEIGHBOURS as f64, nearest)
    };
    let usual = Spread::of(sound.iter().map(|point| weighted_distance(point).0));
    let belongs = |_, point: &Point| {
        let sigmas = match zone(point) {
            Zone::OnThread => return true,
            Zone::Core => INNER_SIGMAS,
            Zone::Band | Zone::Outside => BAND_SIGMAS,
        };
        let (distance, nearest) = weighted_distance(point);
        // A stray just above a dense surface has near neighbours too, but they all lie to one side of it.
        let floats = |shape: Shape| {
            (point - shape.centre).dot(&shape.normal()).abs() > tolerance + 2.0 * shape.variances[2].sqrt()
        };
        distance <= usual.centre + sigmas * usual.sigma.max(0.12 * usual.centre)
            && !Shape::of(nearest.iter().skip(1).map(|found| core[found.index])).is_some_and(floats)
    };
    neighbours.partition(belongs)
}
