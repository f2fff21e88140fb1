//! The nearest neighbours of every point of a cloud. Points that lie together walk the tree as one packet, and each
//! keeps its own sorted list in a lane of the same vectors.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8, u64x8};
use rayon::prelude::*;

use crate::Point;
use crate::lanes::{PACKET, dot, each};
use crate::packets::{Keys, Packets};
use crate::tree::{Bounds, Entry, LEAF, Search};

/// Keeping a list sorted costs the square of its length, so for more neighbours than this each point searches alone.
const LONGEST_LIST: usize = 200;
/// New keys are merged into a list this many at a time.
const TOGETHER: usize = 4;
/// Batcher's (1968) networks, as pairs of places to put in order. One sorts four keys, and the other merges two such runs.
const SORT: [[usize; 2]; 5] = [[0, 1], [2, 3], [0, 2], [1, 3], [1, 2]];
const MERGE: [[usize; 2]; 9] = [[0, 4], [1, 5], [2, 6], [3, 7], [2, 4], [3, 5], [1, 2], [3, 4], [5, 6]];
/// Packets go to the cores in runs of at least this many.
pub(crate) const RUN: usize = 64;

/// The points of a packet.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<S: Simd>([f64x8<S>; 3]);

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn of(simd: S, points: [&Point; PACKET]) -> Self {
        let x = f64x8::from_fn(simd, |lane| points[lane].x);
        let y = f64x8::from_fn(simd, |lane| points[lane].y);
        let z = f64x8::from_fn(simd, |lane| points[lane].z);
        Self([x, y, z])
    }

    #[inline(always)]
    pub fn squares_to(&self, point: &Point) -> f64x8<S> {
        let offset = [self.0[0] - point.x, self.0[1] - point.y, self.0[2] - point.z];
        dot(offset, offset)
    }

    #[inline(always)]
    pub fn squares_to_box(&self, bounds: &Bounds) -> f64x8<S> {
        let offset = each(
            #[inline(always)]
            |axis| self.0[axis] - self.0[axis].max(bounds.low[axis]).min(bounds.high[axis]),
        );
        dot(offset, offset)
    }
}

/// One key for each lane. Keys are kept as floats, which sort as their bits do, and which every processor can compare.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Rank([f64; PACKET]);

/// The neighbours of a packet's points, nearest first. Each point is among its own.
pub(crate) struct Packet<'a> {
    entries: &'a [Entry],
    keys: Keys,
    ranks: Vec<Rank>,
}

impl Packet<'_> {
    pub fn count(&self) -> usize {
        self.ranks.len()
    }

    /// Only a point that is not a number leaves a key unset, and it may then have any neighbour.
    #[inline(always)]
    fn slot(&self, key: f64) -> usize {
        self.keys.slot(key.to_bits()).min(self.entries.len() - 1)
    }

    pub fn slots(&self, lane: usize) -> impl Iterator<Item = usize> {
        self.ranks.iter().map(move |rank| self.slot(rank.0[lane]))
    }

    pub fn points(&self, lane: usize) -> impl Iterator<Item = Point> {
        self.slots(lane).map(|slot| self.entries[slot].point)
    }

    /// For the first `N` ranks, the x, y and z of each lane's neighbour. They are gathered all at once, since a vector
    /// that is read right after its lanes were written has to wait for them.
    #[inline(always)]
    pub fn coordinates<const N: usize>(&self) -> [[[f64; PACKET]; 3]; N] {
        let mut coordinates = [[[0.0; PACKET]; 3]; N];
        for ([x, y, z], rank) in coordinates.iter_mut().zip(&self.ranks) {
            for (lane, &key) in rank.0.iter().enumerate() {
                [x[lane], y[lane], z[lane]] = self.entries[self.slot(key)].point.into();
            }
        }
        coordinates
    }

    pub fn mean_distances(&self) -> [f64; PACKET] {
        dispatch!(Level::new(), simd => {
            let mut sum = f64x8::splat(simd, 0.0);
            for rank in &self.ranks {
                let square = f64x8::from_bits(f64x8::simd_from(simd, rank.0).to_bits() & !self.keys.slot_bits);
                sum += square.sqrt();
            }
            (sum / self.count() as f64).into()
        })
    }
}

struct Lists<'a, S: Simd> {
    own: Lanes<S>,
    slot_bits: u64x8<S>,
    /// Of each list. A few more ranks fill up its last run.
    count: usize,
    ranks: &'a mut [Rank],
    /// Nothing from this squared distance on is among a lane's nearest.
    limit: f64x8<S>,
    /// The ranks after this many are still empty.
    filled: usize,
}

impl<S: Simd> Search for Lists<'_, S> {
    #[inline(always)]
    fn reaches(&self, bounds: &Bounds) -> bool {
        self.own.squares_to_box(bounds).simd_lt(self.limit).any_true()
    }

    #[inline(always)]
    fn visit(&mut self, first_slot: usize, leaf: &[Entry]) {
        let simd = self.limit.simd;
        let nothing = f64x8::splat(simd, f64::MAX);
        // Every key is written and only some are counted, since a branch here would be guessed wrong too often.
        let mut new = [nothing; LEAF + TOGETHER];
        let mut count = 0;
        for (slot, entry) in (first_slot as u64..).zip(leaf) {
            let squares = self.own.squares_to(&entry.point);
            new[count] = f64x8::from_bits(squares.to_bits() & !self.slot_bits | slot);
            count += usize::from(squares.simd_lt(self.limit).any_true());
        }
        new[count] = nothing;
        for &keys in new.as_chunks::<TOGETHER>().0.iter().take(count.div_ceil(TOGETHER)) {
            self.insert(keys);
        }
        if let Some(furthest) = self.ranks[..self.count].last() {
            self.limit = f64x8::from_bits(f64x8::simd_from(simd, furthest.0).to_bits() & !self.slot_bits);
        }
    }
}

impl<S: Simd> Lists<'_, S> {
    /// Each run of the list keeps the smaller keys, and the larger ones move on.
    #[inline(always)]
    fn insert(&mut self, mut new: [f64x8<S>; TOGETHER]) {
        put_in_order(&mut new, SORT);
        self.filled = self.ranks.len().min(self.filled + TOGETHER);
        for run in self.ranks[..self.filled].as_chunks_mut::<TOGETHER>().0 {
            let mut both: [f64x8<S>; 2 * TOGETHER] = each(|place| new[place % TOGETHER]);
            for (key, rank) in both.iter_mut().zip(&*run) {
                *key = f64x8::simd_from(key.simd, rank.0);
            }
            put_in_order(&mut both, MERGE);
            *run = each(|place| Rank(both[place].into()));
            new = each(|place| both[TOGETHER + place]);
        }
    }
}

#[inline(always)]
fn put_in_order<S: Simd, const N: usize>(keys: &mut [f64x8<S>], network: [[usize; 2]; N]) {
    for [first, second] in network {
        (keys[first], keys[second]) = (keys[first].min(keys[second]), keys[first].max(keys[second]));
    }
}

impl Packets {
    /// A result for each slot of the tree, from the `count` points that are nearest to its own.
    pub(crate) fn nearest_to_all<T: Send>(
        &self,
        count: usize,
        results: impl Fn(&Packet) -> [T; PACKET] + Sync,
    ) -> Vec<T> {
        let entries = &self.tree.entries;
        let level = Level::new();
        let new_packet = || {
            let ranks = vec![Rank([0.0; PACKET]); count.min(entries.len())];
            Packet { entries, keys: Keys::of(&self.tree), ranks }
        };
        let search = |packet: &mut Packet, own: &[Entry]| {
            let points = each(|lane| &own[lane.min(own.len() - 1)].point);
            if count <= LONGEST_LIST {
                dispatch!(level, simd => self.search_together(simd, points, packet));
            } else {
                self.search_alone(points, packet);
            }
            results(packet)
        };
        let by_packet: Vec<_> = entries.par_chunks(PACKET).with_min_len(RUN).map_init(new_packet, search).collect();
        let mut by_slot = by_packet.into_flattened();
        by_slot.truncate(entries.len());
        by_slot
    }

    #[inline(always)]
    fn search_together<S: Simd>(&self, simd: S, points: [&Point; PACKET], packet: &mut Packet) {
        let count = packet.count();
        packet.ranks.clear();
        packet.ranks.resize(count.next_multiple_of(TOGETHER), Rank([f64::MAX; PACKET]));
        let mut lists = Lists {
            own: Lanes::of(simd, points),
            slot_bits: u64x8::splat(simd, packet.keys.slot_bits),
            count,
            ranks: &mut packet.ranks,
            limit: f64x8::splat(simd, f64::MAX),
            filled: 0,
        };
        self.tree.walk(points[0], &mut lists);
        packet.ranks.truncate(count);
    }

    fn search_alone(&self, points: [&Point; PACKET], packet: &mut Packet) {
        for (lane, point) in points.into_iter().enumerate() {
            let keys = self.nearest_keys(point, packet.count());
            packet.ranks.iter_mut().zip(keys).for_each(|(rank, key)| rank.0[lane] = f64::from_bits(key));
        }
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use rand::prelude::*;

    use super::*;
    use crate::neighbours::Neighbours;

    /// Far from the origin and unevenly dense: scattered, on a grid, on a plane, and in three heaps. Each with its width.
    pub fn awkward_clouds() -> [(Vec<Point>, f64); 4] {
        let mut random = StdRng::seed_from_u64(19);
        [[100_000; 3], [12, 12, 12], [70, 70, 1], [3, 1, 1]].map(|sides| {
            let mut any = |side: i32| 1e7 + f64::from(random.random_range(0..side)).powi(2) / f64::from(side);
            ((0..5003).map(|_| Point::from(sides.map(&mut any))).collect(), sides[0].into())
        })
    }

    #[test]
    fn every_neighbourhood_equals_a_search_of_its_own() {
        for (points, _) in awkward_clouds() {
            let packets = Packets::new(&points);
            let neighbours = Neighbours::new(&points);
            for count in [1, 15, LONGEST_LIST + 1] {
                let means = packets.in_cloud_order(packets.nearest_to_all(count, |each| each.mean_distances()));
                for (point, mean) in points.iter().zip(means).step_by(7) {
                    let total: f64 = neighbours.nearest(point, count).iter().map(|each| each.distance).sum();
                    assert!((mean - total / count as f64).abs() < 5e-8);
                }
            }
        }
    }

    #[test]
    fn points_that_are_not_numbers_cause_no_panic() {
        let points: Vec<Point> =
            (0..100).map(|x| Point::new([x.into(), f64::NAN, 1e200][x as usize % 3], 0.0, 0.0)).collect();
        assert_eq!(crate::normals::oriented(&Packets::new(&points), None).len(), 100);
    }
}
