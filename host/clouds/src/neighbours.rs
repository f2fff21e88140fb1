//! The neighbours of one place at a time, by kiddo. `packets` finds those of all a cloud's own points at once.
//!
//! kiddo keeps equal points in one leaf, and each search near them reads them all. So pass a user's cloud through
//! `Distinct` first.

use std::borrow::Cow;
use std::num::NonZero;

use kiddo::{ImmutableKdTree, SquaredEuclidean};
use pitchline_numerics::stats::median;
use rayon::prelude::*;

use crate::{Point, thinned};

pub struct Neighbours<'a> {
    pub points: Cow<'a, [Point]>,
    /// `None` for an empty cloud.
    tree: Option<ImmutableKdTree<f64, 3>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Neighbour {
    pub index: usize,
    pub distance: f64,
}

impl<'a> Neighbours<'a> {
    pub fn new(points: &'a [Point]) -> Self {
        Self::among(points.into())
    }

    pub fn owning(points: Vec<Point>) -> Self {
        Self::among(points.into())
    }

    fn among(points: Cow<'a, [Point]>) -> Self {
        let coordinates: Vec<[f64; 3]> = points.iter().map(|&point| point.into()).collect();
        let build = || ImmutableKdTree::new_from_slice_parallel(&coordinates).expect("soft buckets hold any points");
        Self { tree: (!points.is_empty()).then(build), points }
    }

    /// Nearest first. A point of the cloud is its own nearest neighbour.
    pub fn nearest(&self, to: &Point, count: usize) -> Vec<Neighbour> {
        let (Some(tree), Some(count)) = (&self.tree, NonZero::new(count.min(self.points.len()))) else {
            return Vec::new();
        };
        let found = tree.query(&(*to).into()).nearest_n::<SquaredEuclidean<f64>>(count).execute();
        found.iter().map(|found| Neighbour { index: found.item as usize, distance: found.distance.sqrt() }).collect()
    }

    /// In no particular order.
    pub fn within(&self, of: &Point, radius: f64) -> Vec<usize> {
        let Some(tree) = &self.tree else { return Vec::new() };
        let (centre, mut found) = ((*of).into(), Vec::with_capacity(256));
        let query = tree.query(&centre).within::<SquaredEuclidean<f64>>(radius * radius).unsorted();
        query.visit(|each| found.push(each.item as usize));
        found
    }

    /// Every index, with points that lie together mostly following each other.
    pub fn spatial_order(&self) -> Vec<u32> {
        self.tree.iter().flat_map(|tree| tree.iter()).map(|(index, _)| index).collect()
    }

    /// The points that pass a test, and those that do not, in their order. They are tested place by place, which keeps
    /// its searches in the cache.
    pub fn partition(&self, passes: impl Fn(usize, &Point) -> bool + Sync) -> (Vec<Point>, Vec<Point>) {
        let fails = |&index: &u32| !passes(index as usize, &self.points[index as usize]);
        let failed: Vec<u32> = self.spatial_order().into_par_iter().filter(fails).collect();
        let mut has_failed = vec![false; self.points.len()];
        failed.into_iter().for_each(|index| has_failed[index as usize] = true);
        let mut verdicts = has_failed.into_iter();
        self.points.iter().partition(|_| verdicts.next() == Some(false))
    }

    /// The radius that typically holds `count` points.
    pub fn radius_holding(&self, count: usize) -> f64 {
        median(
            thinned(&self.points, 1000)
                .iter()
                .filter_map(|point| Some(self.nearest(point, count + 1).last()?.distance)),
        )
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn searches_agree_with_brute_force_on_grids_planes_and_duplicates() {
        let mut random = StdRng::seed_from_u64(4);
        for [x, y, z] in [[1000, 1000, 1000], [9, 9, 9], [30, 30, 1], [1, 1, 1]] {
            let mut any = || {
                Point::new(
                    random.random_range(0..x).into(),
                    random.random_range(0..y).into(),
                    random.random_range(0..z).into(),
                )
            };
            let points: Vec<Point> = (0..800).map(|_| any()).collect();
            let neighbours = Neighbours::new(&points);
            for query in (0..20).map(|_| any()) {
                let mut distances: Vec<f64> = points.iter().map(|point| (point - query).norm()).collect();
                distances.sort_by(f64::total_cmp);
                assert_eq!(
                    neighbours.nearest(&query, 10).iter().map(|found| found.distance).collect::<Vec<_>>(),
                    distances[..10]
                );
                assert_eq!(
                    neighbours.within(&query, 2.5).len(),
                    distances.iter().filter(|&&distance| distance <= 2.5).count()
                );
            }
        }
    }

    #[test]
    fn an_empty_cloud_has_no_neighbours() {
        assert!(Neighbours::new(&[]).nearest(&Point::origin(), 3).is_empty());
    }
}
