//! Patches of a cloud that leave the fitted surface without being a missing tooth: burrs, pits, gouges in a flank.

use pitchline_clouds::cluster::dbscan;
use pitchline_clouds::extent::Extent;
use pitchline_clouds::neighbours::Neighbours;
use pitchline_clouds::{Point, thinned};
use pitchline_numerics::stats::quantile;

use crate::fit::Fit;
use crate::helicoid::HelicalCoordinates;
use crate::sctd::{Notch, smallest_depth};

const FEWEST_POINTS: usize = 20;

#[derive(Clone, Copy, Debug)]
pub struct Patch {
    pub centre: Point,
    pub length: f64,
    pub width: f64,
    /// From the intact surface: positive for raised metal.
    pub height: f64,
}

/// `places[i]` is that of `points[i]`. Whatever belongs to one of the `notches` is left out.
pub fn patches(fit: &Fit, points: &[Point], places: &[HelicalCoordinates], notches: &[Notch]) -> Vec<Patch> {
    let (helicoid, pitch) = (&fit.helicoid, fit.helicoid.pitch());
    let floor = smallest_depth(fit);
    let is_off =
        |place: &HelicalCoordinates| place.distance.abs() > floor && fit.answers_for(place) && fit.is_above_bore(place);
    let in_notch =
        |point: &Point| notches.iter().any(|notch| (notch.centre - point).norm() < notch.length / 2.0 + 0.6 * pitch);
    let off: Vec<Point> = points
        .iter()
        .zip(places)
        .filter(|(point, place)| is_off(place) && !in_notch(point))
        .map(|(point, _)| *point)
        .collect();
    if off.len() < FEWEST_POINTS {
        return Vec::new();
    }
    // Metal is sampled about as densely as the thread; stray light is not.
    let few = thinned(points, 200_000);
    let reach = Neighbours::new(&few).radius_holding(16) * (few.len() as f64 / points.len() as f64).sqrt();
    let patch = |cluster: Vec<usize>| {
        let members = || cluster.iter().map(|&index| off[index]);
        let Extent { centre, length, width, .. } = Extent::of(members()).filter(|_| cluster.len() >= FEWEST_POINTS)?;
        let mut distances: Vec<f64> = members().map(|point| helicoid.locate(&point).distance).collect();
        let extreme = if quantile(&mut distances, 0.5) > 0.0 { 0.9 } else { 0.1 };
        Some(Patch { centre, length, width, height: quantile(&mut distances, extreme) })
    };
    dbscan(&off, reach, 8).into_iter().filter_map(patch).collect()
}
