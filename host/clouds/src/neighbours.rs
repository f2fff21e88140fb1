//! The neighbours of a place. `nearest` and `within` find those of all the cloud's own points at once.

use std::borrow::Cow;

use pitchline_numerics::stats::median;
use rayon::prelude::*;

use crate::tree::{Bounds, Entry, LEAF, Search, Tree};
use crate::{Point, thinned};

pub struct Neighbours<'a> {
    pub points: Cow<'a, [Point]>,
    pub(crate) tree: Tree,
}

#[derive(Clone, Copy, Debug)]
pub struct Neighbour {
    pub index: usize,
    pub distance: f64,
}

/// A key is a squared distance whose lowest bits have given way to a slot of the tree, so that plain numbers are
/// sorted. Among a million points, distances that agree to ten digits count as equal.
#[derive(Clone, Copy)]
pub(crate) struct Keys {
    pub slot_bits: u64,
}

impl Keys {
    pub fn of(tree: &Tree) -> Self {
        Self { slot_bits: tree.entries.len().next_power_of_two() as u64 - 1 }
    }

    pub fn key(self, square: f64, slot: usize) -> u64 {
        square.abs().to_bits() & !self.slot_bits | slot as u64
    }

    pub fn slot(self, key: u64) -> usize {
        (key & self.slot_bits) as usize
    }
}

struct Nearest {
    to: Point,
    count: usize,
    keys: Keys,
    found: Vec<u64>,
    /// No key from this one on is among the nearest.
    limit: u64,
}

impl Search for Nearest {
    #[inline]
    fn reaches(&self, bounds: &Bounds) -> bool {
        self.keys.key(bounds.squared_distance(&self.to), 0) < self.limit
    }

    #[inline]
    fn visit(&mut self, first_slot: usize, leaf: &[Entry]) {
        // Every key is written and only some are counted, since a branch here would be guessed wrong too often.
        let mut length = self.found.len();
        self.found.resize(length + LEAF, 0);
        for (slot, entry) in (first_slot..).zip(leaf) {
            let key = self.keys.key((entry.point - self.to).norm_squared(), slot);
            self.found[length] = key;
            length += usize::from(key < self.limit);
        }
        self.found.truncate(length);
        if length > self.count + self.count / 4 {
            let furthest = *self.found.select_nth_unstable(self.count - 1).1;
            self.limit = furthest & !self.keys.slot_bits;
            self.found.truncate(self.count);
        }
    }
}

struct Within {
    of: Point,
    square: f64,
    found: Vec<usize>,
}

impl Search for Within {
    #[inline]
    fn reaches(&self, bounds: &Bounds) -> bool {
        bounds.squared_distance(&self.of) <= self.square
    }

    #[inline]
    fn visit(&mut self, _: usize, leaf: &[Entry]) {
        let mut length = self.found.len();
        self.found.resize(length + LEAF, 0);
        for entry in leaf {
            self.found[length] = entry.index as usize;
            length += usize::from((entry.point - self.of).norm_squared() <= self.square);
        }
        self.found.truncate(length);
    }
}

impl<'a> Neighbours<'a> {
    pub fn new(points: &'a [Point]) -> Self {
        Self { tree: Tree::new(points), points: points.into() }
    }

    pub fn owning(points: Vec<Point>) -> Self {
        Self { tree: Tree::new(&points), points: points.into() }
    }

    /// Nearest first. A point of the cloud is its own nearest neighbour.
    pub fn nearest(&self, to: &Point, count: usize) -> Vec<Neighbour> {
        let keys = Keys::of(&self.tree);
        let neighbour = |&key: &u64| {
            let entry = &self.tree.entries[keys.slot(key)];
            Neighbour { index: entry.index as usize, distance: (entry.point - to).norm() }
        };
        self.nearest_keys(to, count).iter().map(neighbour).collect()
    }

    pub(crate) fn nearest_keys(&self, to: &Point, count: usize) -> Vec<u64> {
        let count = count.min(self.points.len());
        if count == 0 {
            return Vec::new();
        }
        let found = Vec::with_capacity(2 * count + LEAF);
        let mut search = Nearest { to: *to, count, keys: Keys::of(&self.tree), found, limit: u64::MAX };
        self.tree.walk(to, &mut search);
        search.found.sort_unstable();
        search.found.truncate(count);
        search.found
    }

    /// In no particular order.
    pub fn within(&self, of: &Point, radius: f64) -> Vec<usize> {
        let mut search = Within { of: *of, square: radius * radius, found: Vec::with_capacity(256) };
        self.tree.walk(of, &mut search);
        search.found
    }

    /// The points that pass a test, and those that do not, in their order. They are tested place by place, which keeps
    /// its searches in the cache.
    pub fn partition(&self, passes: impl Fn(usize, &Point) -> bool + Sync) -> (Vec<Point>, Vec<Point>) {
        let passed = self.tree.entries.par_iter().map(|entry| passes(entry.index as usize, &entry.point));
        let mut verdicts = self.in_cloud_order(passed.collect::<Vec<_>>()).into_iter();
        self.points.iter().partition(|_| verdicts.next() == Some(true))
    }

    /// Every index, with points that lie together mostly following each other.
    pub fn spatial_order(&self) -> impl Iterator<Item = usize> {
        self.tree.entries.iter().map(|entry| entry.index as usize)
    }

    /// Takes a value for each slot of the tree.
    pub(crate) fn in_cloud_order<T: Copy + Default>(&self, values: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut ordered = vec![T::default(); self.points.len()];
        self.spatial_order().zip(values).for_each(|(index, value)| ordered[index] = value);
        ordered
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
