//! Surfaces inside the part: a bore, a socket, or the faces where two solids of a model overlap. They are no damage.

use pitchline_clouds::Point;
use pitchline_clouds::neighbours::Neighbours;
use pitchline_numerics::stats::quantile;
use rayon::prelude::*;

use crate::fit::Fit;
use crate::helicoid::HelicalCoordinates;

/// Fewer points under the thread than this are strays, or the floor of a pit.
const FEWEST_POINTS: usize = 200;

/// For each point, whether it lies inside the part. `places[i]` is that of `points[i]`.
pub fn is_interior(fit: &Fit, points: &[Point], places: &[HelicalCoordinates]) -> Vec<bool> {
    let helicoid = &fit.helicoid;
    let is_deep = |place: &HelicalCoordinates| {
        place.radius < helicoid.minor_radius() + fit.tolerance() && place.distance < -fit.tolerance()
    };
    if places.iter().filter(|place| is_deep(place) && fit.span.contains(place.height)).count() < FEWEST_POINTS {
        return vec![false; points.len()];
    }
    let on_thread = points.iter().zip(places).filter(|(_, place)| place.distance.abs() < fit.tolerance());
    let thread = Neighbours::owning(on_thread.map(|(point, _)| *point).collect());
    let reach = thread.radius_holding(10);
    // A hollow has no thread above it, and a bore has.
    let is_under_thread = |place: &HelicalCoordinates| {
        let above = || thread.nearest(&helicoid.surface_point(place.angle, place.level), 1);
        is_deep(place) && above().first().is_some_and(|found| found.distance < reach)
    };
    let is_covered: Vec<bool> = places.par_iter().map(is_under_thread).collect();

    // A bore goes on under the thread's ends, where the surface above it is another.
    let in_bore = places.iter().zip(&is_covered).filter(|(place, is)| **is && fit.span.contains(place.height));
    let mut radii: Vec<f64> = in_bore.map(|(place, _)| place.radius).collect();
    let widest = if radii.len() < FEWEST_POINTS { 0.0 } else { quantile(&mut radii, 0.995) + fit.tolerance() };
    let bore = widest.min(helicoid.minor_radius() - 0.1 * helicoid.pitch());
    // A model's teeth may stand on a core of their own, which also goes on under a flaw in them.
    let is_on_core =
        |place: &HelicalCoordinates| is_deep(place) && place.radius < widest && fit.span.contains(place.height);
    let is_inside =
        |(place, is_covered): (&HelicalCoordinates, bool)| is_covered || place.radius < bore || is_on_core(place);
    places.iter().zip(is_covered).map(is_inside).collect()
}
