//! Finds the threads in a cloud, in any pose and among clutter.

use nalgebra::IsometryMatrix3;
use pitchline_clouds::motion::{Facet, Screw};
use pitchline_clouds::neighbours::Neighbours;
use pitchline_clouds::shape::Shape;
use pitchline_clouds::{Point, thinned};
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::{Spread, quantile};
use pitchline_numerics::units::sector_of;
use rayon::prelude::*;

use crate::ends;
use crate::fit::{Fit, fit, one_thread, places};
use crate::guess::first_guess;
use crate::helicoid::axis_frame;

const MOST_POINTS: usize = 600_000;
const FOR_ENDS: usize = 60_000;
const FACETS: usize = 24_000;
const SEEDS: usize = 150;
/// How many of the best axes get a full fit before the search gives up.
const ATTEMPTS: usize = 4;

/// Fewer points cannot hold another thread.
const FEWEST_POINTS: usize = 2000;

pub struct Found {
    pub fit: Fit,
    /// A nut's or a tapped hole's.
    pub is_internal: bool,
}

struct Axis {
    world_to_axis: IsometryMatrix3<f64>,
    /// The radii at which the flanks lie.
    band: Interval,
    /// For each radian.
    rise: f64,
}

/// Each search is among the points that the threads before it have left.
pub fn find_threads(points: &[Point]) -> impl Iterator<Item = Found> + use<> {
    let mut left = thinned(points, MOST_POINTS);
    let at_first = left.len() as f64;
    std::iter::from_fn(move || {
        // What is left is still sampled twice as densely as in the first search.
        let effort = (2.0 * left.len() as f64 / at_first).clamp(0.15, 1.0);
        let found = find_thread(&left, effort)?;
        let helicoid = &found.fit.helicoid;
        // Stripped turns at its end would pass for a thread of their own.
        let reach = found.fit.span.grown(ends::REACH * helicoid.pitch());
        let mut near = places(helicoid, &thinned(&left, FOR_ENDS));
        near.retain(|place| reach.contains(place.height) && place.radius < 2.0 * helicoid.major_radius());
        let own_ends = ends::recognise(&found.fit, &near, |_, _| false);
        let heights = ends::extent(&own_ends).union(&found.fit.span).grown(helicoid.pitch());
        left.retain(|point| {
            let own = helicoid.world_to_thread * point;
            !heights.contains(own.z) || helicoid.radius_of(&own) > helicoid.major_radius() + 0.5 * helicoid.pitch()
        });
        if left.len() < FEWEST_POINTS {
            left.clear();
        }
        Some(found)
    })
}

/// `effort` is the share of the usual facets and seeds that are tried.
fn find_thread(sample: &[Point], effort: f64) -> Option<Found> {
    let [facets, seeds] = [FACETS, SEEDS].map(|usual| (effort * usual as f64) as usize);
    let neighbours = Neighbours::new(sample);
    let facet = |point: &Point| {
        // Where the cloud is dense for its noise, only a wider patch is flat.
        let shape =
            [14, 60].into_iter().find_map(|count| Shape::around(&neighbours, point, count).filter(Shape::is_flat))?;
        Some(Facet { point: shape.centre, normal: shape.normal() })
    };
    let facets: Vec<Facet> = thinned(sample, facets).par_iter().filter_map(facet).collect();
    let centres: Vec<Point> = facets.iter().map(|facet| facet.point).collect();
    let (around, voters) = (Neighbours::new(&centres), thinned(&facets, 5000));
    let grow = |(index, seed): (usize, &Point)| {
        let patch: Vec<Facet> =
            around.nearest(seed, 100 << (2 * (index % 3))).iter().map(|found| facets[found.index]).collect();
        let mut axis = Axis::fit(&thinned(&patch, 300))?;
        for _ in 0..3 {
            axis = Axis::fit(&thinned(&axis.flanks(&voters), 400))?;
        }
        Some((axis.flanks(&voters).len(), axis))
    };
    let mut axes: Vec<(usize, Axis)> = thinned(&centres, seeds).par_iter().enumerate().filter_map(grow).collect();
    axes.sort_by_key(|(votes, _)| std::cmp::Reverse(*votes));
    // A cone or a sphere also gathers votes, and fails only at the full fit. Its other seeds need no second try.
    axes.dedup_by(|next, kept| 10 * kept.1.flanks(&next.1.flanks(&voters)).len() > 8 * next.0);
    axes.iter().take(ATTEMPTS).find_map(|(_, rough)| {
        let axis = Axis::fit(&thinned(&rough.flanks(&facets), 4000))?;
        let on_axis = |facet: &Facet| (axis.world_to_axis * facet.point).z;
        let mut heights: Vec<f64> = axis.flanks(&facets).iter().map(on_axis).collect();
        let length = Interval { min: quantile(&mut heights, 0.005), max: quantile(&mut heights, 0.995) };
        let is_in_band = |point: &&Point| {
            let own = axis.world_to_axis * *point;
            axis.band.contains(own.coords.xy().norm()) && length.contains(own.z)
        };
        // Without the crests and the roots, the flanks would repeat more strongly at a third of the pitch.
        let in_band: Vec<Point> = sample.par_iter().filter(is_in_band).copied().collect();
        let guess = first_guess(&axis.world_to_axis, &in_band)?;
        let is_near = |point: &&Point| {
            let own = guess.world_to_thread * *point;
            (guess.radius_of(&own) - guess.pitch_radius()).abs() < 0.6 * guess.pitch()
                && length.grown(0.2 * length.width()).contains((axis.world_to_axis * *point).z)
        };
        let near: Vec<Point> = sample.par_iter().filter(is_near).copied().collect();
        let whole = fit(guess, &near)?;
        let is_around = |point: &&Point| {
            (whole.helicoid.world_to_thread * *point).coords.xy().norm() < 2.0 * whole.helicoid.major_radius()
        };
        let fit = one_thread(whole, &sample.par_iter().filter(is_around).copied().collect::<Vec<_>>());
        Some(Found { fit, is_internal: is_internal(&fit, &facets) })
    })
}

/// A nut's thread has the same shape as a screw's. It is told by where the metal is: a wall all around it, or a face that
/// leads outwards from each of its ends.
fn is_internal(fit: &Fit, facets: &[Facet]) -> bool {
    const SECTORS: usize = 12;
    const BANDS: usize = 3;
    let helicoid = &fit.helicoid;
    let pitch = helicoid.pitch();
    let mut wall = [[0usize; SECTORS]; BANDS];
    let mut faces = [[0usize; SECTORS]; 2];
    let mut on_thread = 0;
    let mut across_axis = 0;
    for facet in facets {
        let point = helicoid.world_to_thread * facet.point;
        let is_face = (helicoid.world_to_thread * facet.normal).z.abs() > 0.8;
        let radius = helicoid.radius_of(&point);
        let sector = sector_of(point.y.atan2(point.x), SECTORS);
        let is_outside = radius > helicoid.major_radius() + 0.15 * pitch;
        if fit.span.contains(point.z) && !is_outside {
            on_thread += 1;
        } else if fit.span.contains(point.z) && !is_face {
            wall[(((point.z - fit.span.min) / fit.span.width() * BANDS as f64) as usize).min(BANDS - 1)][sector] += 1;
        } else if is_face && fit.span.grown(2.0 * pitch).contains(point.z) {
            across_axis += usize::from(radius < 0.7 * helicoid.minor_radius());
            let is_near = is_outside && radius < helicoid.major_radius() + 1.5 * pitch;
            faces[usize::from(point.z > fit.span.middle())][sector] += usize::from(is_near);
        }
    }
    // Haze has a few flat places too, but far fewer than a surface.
    let is_closed = |cells: &[usize], share: f64| {
        let least = (share * f64::from(on_thread) / cells.len() as f64).max(1.0);
        10 * cells.iter().filter(|&&count| count as f64 >= least).count() >= 9 * cells.len()
    };
    is_closed(wall.as_flattened(), 0.1) || is_closed(faces.as_flattened(), 0.02) && across_axis < SECTORS
}

impl Axis {
    fn fit(facets: &[Facet]) -> Option<Self> {
        // The normals of a plane or a cylinder span too little to be a thread's.
        let screw = Screw::fit(facets, 4).filter(|screw| screw.variety >= 3e-4)?;
        let world_to_axis = axis_frame(screw.point, screw.direction);
        let radii = Spread::of(facets.iter().map(|facet| (world_to_axis * facet.point).coords.xy().norm()));
        let half_band = (3.0 * radii.sigma).clamp(0.0, 0.3 * radii.centre.max(0.0));
        Some(Self { world_to_axis, band: Interval::at(radii.centre).grown(half_band), rise: screw.rise })
    }

    /// The facets that could be flanks about this axis: in the band, leaning along the axis, and sideways as a helix does.
    fn flanks(&self, facets: &[Facet]) -> Vec<Facet> {
        let is_flank = |facet: &&Facet| {
            let (point, normal) = (self.world_to_axis * facet.point, self.world_to_axis * facet.normal);
            let radius = point.coords.xy().norm();
            let sideways = point.coords.xy().perp(&normal.xy());
            let off_helix = (sideways + self.rise * normal.z).abs();
            // A steep flank is told from an end face only by the lean that its helix gives it.
            let is_no_face = normal.z.abs() < 0.975 || off_helix < 0.5 * self.rise.abs();
            self.band.contains(radius)
                && normal.z.abs() > 0.55
                && is_no_face
                && off_helix.min(sideways.abs()) < 0.22 * radius
        };
        facets.iter().filter(is_flank).copied().collect()
    }
}
