//! A cloud that is sorted for searches around all of its own points. `nearest` and `within` hold those searches.

use crate::Point;
use crate::tree::{Bounds, Entry, LEAF, Search, Tree};

pub struct Packets {
    pub(crate) tree: Tree,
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

impl Packets {
    pub fn new(points: &[Point]) -> Self {
        Self { tree: Tree::new(points) }
    }

    /// For one point by itself, nearest first.
    pub(crate) fn nearest_keys(&self, to: &Point, count: usize) -> Vec<u64> {
        let count = count.min(self.tree.entries.len());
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

    /// Takes a value for each slot of the tree.
    pub(crate) fn in_cloud_order<T: Copy + Default>(&self, values: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut ordered = vec![T::default(); self.tree.entries.len()];
        self.tree.entries.iter().zip(values).for_each(|(entry, value)| ordered[entry.index as usize] = value);
        ordered
    }
}
