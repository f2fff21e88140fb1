//! Finds a thread in a cloud, in any pose and among clutter.

use nalgebra::IsometryMatrix3;
use pitchline_clouds::motion::{Facet, Screw};
use pitchline_clouds::neighbours::Neighbours;
use pitchline_clouds::shape::Shape;
use pitchline_clouds::{Point, thinned};
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::{Spread, quantile};
use rayon::prelude::*;

use crate::fit::{Fit, first_guess, fit};
use crate::helicoid::axis_frame;

const MOST_POINTS: usize = 600_000;
const FACETS: usize = 24_000;
const SEEDS: usize = 150;
/// How many of the best axes get a full fit before the search gives up.
const ATTEMPTS: usize = 4;

struct Axis {
    world_to_axis: IsometryMatrix3<f64>,
    /// The radii at which the flanks lie.
    band: Interval,
}

pub fn find_thread(points: &[Point]) -> Option<Fit> {
    let sample = thinned(points, MOST_POINTS);
    let neighbours = Neighbours::new(&sample);
    let facet = |point: &Point| {
        // Where the cloud is dense for its noise, only a wider patch is flat.
        let shape =
            [14, 60].into_iter().find_map(|count| Shape::around(&neighbours, point, count).filter(Shape::is_flat))?;
        Some(Facet { point: shape.centre, normal: shape.normal() })
    };
    let facets: Vec<Facet> = thinned(&sample, FACETS).par_iter().filter_map(facet).collect();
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
    let mut axes: Vec<(usize, Axis)> = thinned(&centres, SEEDS).par_iter().enumerate().filter_map(grow).collect();
    axes.sort_by_key(|(votes, _)| std::cmp::Reverse(*votes));
    // A cone or a sphere also gathers votes, and fails only at the full fit. Its other seeds need no second try.
    axes.dedup_by(|next, kept| 10 * kept.1.flanks(&next.1.flanks(&voters)).len() > 8 * next.0);
    axes.iter().take(ATTEMPTS).find_map(|(_, rough)| {
        let axis = Axis::fit(&thinned(&rough.flanks(&facets), 4000))?;
        let flanks: Vec<Point> = axis.flanks(&facets).iter().map(|facet| facet.point).collect();
        let guess = first_guess(&axis.world_to_axis, &flanks)?;
        let mut heights: Vec<f64> = flanks.iter().map(|point| (guess.world_to_thread * point).z).collect();
        let length = Interval { min: quantile(&mut heights, 0.005), max: quantile(&mut heights, 0.995) };
        let is_near = |point: &&Point| {
            let own = guess.world_to_thread * *point;
            (own.coords.xy().norm() - guess.pitch_radius()).abs() < 0.6 * guess.pitch()
                && length.grown(0.2 * length.width()).contains(own.z)
        };
        fit(guess, &sample.par_iter().filter(is_near).copied().collect::<Vec<_>>())
    })
}

impl Axis {
    fn fit(facets: &[Facet]) -> Option<Self> {
        // The normals of a plane or a cylinder span too little to be a thread's.
        let screw = Screw::fit(facets, 4).filter(|screw| screw.variety >= 3e-4)?;
        let world_to_axis = axis_frame(screw.point, screw.direction);
        let radii = Spread::of(facets.iter().map(|facet| (world_to_axis * facet.point).coords.xy().norm()));
        let half_band = (3.0 * radii.sigma).clamp(0.0, 0.3 * radii.centre.max(0.0));
        Some(Self { world_to_axis, band: Interval::at(radii.centre).grown(half_band) })
    }

    /// The facets that could be flanks about this axis: in the band, leaning along the axis, and not sideways.
    fn flanks(&self, facets: &[Facet]) -> Vec<Facet> {
        let is_flank = |facet: &&Facet| {
            let (point, normal) = (self.world_to_axis * facet.point, self.world_to_axis * facet.normal);
            let radius = point.coords.xy().norm();
            self.band.contains(radius)
                && (0.55..0.975).contains(&normal.z.abs())
                && point.coords.xy().perp(&normal.xy()).abs() < 0.22 * radius
        };
        facets.iter().filter(is_flank).copied().collect()
    }
}
