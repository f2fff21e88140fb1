//! Four figures that describe a cloud's quality.

use pitchline_numerics::interval::Interval;
use rayon::prelude::*;

use crate::neighbours::Neighbours;
use crate::shape::Shape;
use crate::{Point, thinned};

const NEIGHBOURS: usize = 20;
const SAMPLES: usize = 10_000;

#[derive(Clone, Copy, Debug)]
pub struct Metrics {
    pub count: usize,
    /// Points to a cubic millimetre of the bounding box.
    pub density: f64,
    /// The mean cosine between a point's normal and a neighbour's: 1 on a plane, near 0.5 in haze.
    pub normal_consistency: f64,
    /// The mean share of a neighbourhood's variance that lies along its normal: 0 on a plane, 1/3 at most.
    pub curvature_response: f64,
}

impl Metrics {
    pub fn of(points: &[Point]) -> Self {
        let neighbours = Neighbours::new(points);
        let local = |point: &Point| {
            let (own, other) =
                (Shape::around(&neighbours, point, NEIGHBOURS)?, neighbours.nearest(point, NEIGHBOURS / 2).pop()?);
            let cosine = own.normal().dot(&Shape::around(&neighbours, &points[other.index], NEIGHBOURS)?.normal());
            Some([cosine.abs(), own.curvature()])
        };
        let locals: Vec<[f64; 2]> = thinned(points, SAMPLES).par_iter().filter_map(local).collect();
        let mean = |which: usize| locals.iter().map(|local| local[which]).sum::<f64>() / locals.len() as f64;
        let volume: f64 = (0..3)
            .filter_map(|axis| Interval::around(points.iter().map(|point| point[axis])))
            .map(|range| range.width())
            .product();
        Self {
            count: points.len(),
            density: points.len() as f64 / volume,
            normal_consistency: mean(0),
            curvature_response: mean(1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tilted_plane_is_consistent_and_uncurved() {
        let metrics = Metrics::of(
            &(0..121).map(|i| Point::new((i % 11).into(), (i / 11).into(), (i % 11).into())).collect::<Vec<_>>(),
        );
        assert_eq!((metrics.count, metrics.density), (121, 0.121));
        assert!(metrics.normal_consistency > 0.999 && metrics.curvature_response < 1e-9);
    }
}
