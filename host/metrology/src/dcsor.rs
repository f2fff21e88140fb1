//! Dual-constrained statistical outlier removal (DC-SOR): a coarse filter outside the part and a fine one on it.
//!
//! The core is the cylinder around the fitted thread.
//! The outer layer drops what lies beyond the core, dilated. The inner layer spares what lies on the fitted surface,
//! which is how a sparse crest survives, and judges the rest by a weighted distance to its neighbours.

use pitchline_clouds::neighbours::Neighbours;
use pitchline_clouds::shape::Shape;
use pitchline_clouds::{Point, thinned};
use pitchline_core::stats::{Spread, quantile};
use rayon::prelude::*;

use crate::fit::Fit;

const NEIGHBOURS: usize = 12;
/// Thresholds, in standard deviations above the thread's own mean: within its span, and in the band beyond.
const INNER_SIGMAS: f64 = 5.0;
const BAND_SIGMAS: f64 = 4.0;
/// The core's dilation, in pitches. It leaves room for a burr, and along the axis for the chamfer and the run-out.
const RADIAL_MARGIN: f64 = 0.5;
const AXIAL_MARGIN: f64 = 3.0;

/// The points that belong to the threaded part, unchanged and in their order.
pub fn dc_sor(points: &[Point], fit: &Fit) -> Vec<Point> {
    let (helicoid, pitch) = (&fit.helicoid, fit.helicoid.pitch());
    let length = fit.span.grown(AXIAL_MARGIN * pitch);
    let in_core = |point: &&Point| {
        let own = helicoid.world_to_thread * *point;
        length.contains(own.z) && own.coords.xy().norm() < helicoid.major_radius() + RADIAL_MARGIN * pitch
    };
    let core: Vec<Point> = points.par_iter().filter(in_core).copied().collect();
    let on_thread = |point: &Point| {
        let place = helicoid.place(point);
        place.distance.abs() < fit.tolerance() && fit.span.contains(place.height)
    };
    let neighbours = Neighbours::new(&core);
    let sound: Vec<Point> = thinned(&core, 4000).into_iter().filter(on_thread).collect();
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
    let belongs = |point: &&Point| {
        if on_thread(point) {
            return true;
        }
        let (distance, nearest) = weighted_distance(point);
        let sigmas = if fit.span.contains((helicoid.world_to_thread * *point).z) { INNER_SIGMAS } else { BAND_SIGMAS };
        // A stray just above a dense surface has near neighbours too, but they all lie to one side of it.
        let floats = |shape: Shape| {
            (*point - shape.centre).dot(&shape.normal()).abs() > fit.tolerance() + 2.0 * shape.variances[2].sqrt()
        };
        distance <= usual.centre + sigmas * usual.sigma.max(0.12 * usual.centre)
            && !Shape::of(nearest.iter().skip(1).map(|found| core[found.index])).is_some_and(floats)
    };
    core.par_iter().filter(belongs).copied().collect()
}
