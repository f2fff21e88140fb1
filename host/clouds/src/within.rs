//! What lies within a radius of every point of a cloud. Points that lie together walk the tree as one packet.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::lanes::{PACKET, each};
use crate::nearest::{Lanes, RUN};
use crate::packets::Packets;
use crate::tree::{Bounds, Entry, LEAF, Search};

/// One result for each point. Points that coincide may share one, which keeps a heap of them from costing its square.
pub struct Results<T> {
    pub distinct: Vec<T>,
    /// For each point, its index in `distinct`.
    pub places: Vec<u32>,
}

impl<T: Copy> Results<T> {
    pub fn by_point(&self) -> Vec<T> {
        self.places.iter().map(|&place| self.distinct[place as usize]).collect()
    }
}

/// A point of the cloud, with a bit for each lane that it is near to.
#[derive(Clone, Copy, Default)]
struct Hit {
    index: u32,
    lanes: u32,
}

struct Ball<'a, S: Simd> {
    own: Lanes<S>,
    square: f64,
    hits: &'a mut Vec<Hit>,
}

impl<S: Simd> Search for Ball<'_, S> {
    #[inline(always)]
    fn reaches(&self, bounds: &Bounds) -> bool {
        self.own.squares_to_box(bounds).simd_le(self.square).any_true()
    }

    #[inline(always)]
    fn visit(&mut self, _: usize, leaf: &[Entry]) {
        let mut length = self.hits.len();
        self.hits.resize(length + LEAF, Hit::default());
        for entry in leaf {
            let lanes = self.own.squares_to(&entry.point).simd_le(self.square).to_bitmask() as u32;
            self.hits[length] = Hit { index: entry.index, lanes };
            length += usize::from(lanes != 0);
        }
        self.hits.truncate(length);
    }
}

impl Packets {
    /// `result` gets the indices of a point's neighbours, its own among them, in no particular order.
    pub fn within_all<T: Send>(&self, radius: f64, result: impl Fn(&[u32]) -> T + Sync) -> Results<T> {
        let entries = &self.tree.entries;
        // A point that equals the one before it shares that one's search.
        let mut searching: Vec<u32> = Vec::with_capacity(entries.len());
        let places = self.in_cloud_order((0..entries.len()).map(|slot| {
            if slot == 0 || entries[slot].point != entries[slot - 1].point {
                searching.push(slot as u32);
            }
            searching.len() as u32 - 1
        }));

        let level = Level::new();
        let search = |(hits, near): &mut (Vec<Hit>, Vec<u32>), slots: &[u32]| -> [T; PACKET] {
            let points = each(|lane| &entries[slots[lane.min(slots.len() - 1)] as usize].point);
            hits.clear();
            dispatch!(level, simd => {
                self.tree.walk(points[0], &mut Ball { own: Lanes::of(simd, points), square: radius * radius, hits });
            });
            near.resize(hits.len(), 0);
            std::array::from_fn(|lane| {
                let mut count = 0;
                for hit in hits.iter() {
                    near[count] = hit.index;
                    count += (hit.lanes >> lane & 1) as usize;
                }
                result(&near[..count])
            })
        };
        let by_packet: Vec<_> =
            searching.par_chunks(PACKET).with_min_len(RUN).map_init(Default::default, search).collect();
        let mut distinct = by_packet.into_flattened();
        distinct.truncate(searching.len());
        Results { distinct, places }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nearest::tests::awkward_clouds;
    use crate::neighbours::Neighbours;

    #[test]
    fn every_ball_equals_a_search_of_its_own() {
        for (points, width) in awkward_clouds() {
            let packets = Packets::new(&points);
            let neighbours = Neighbours::new(&points);
            let counts = packets.within_all(0.031 * width, <[u32]>::len).by_point();
            for (point, count) in points.iter().zip(counts).step_by(7) {
                assert_eq!(count, neighbours.within(point, 0.031 * width).len());
            }
        }
    }

    #[test]
    fn a_heap_of_equal_points_shares_a_few_searches() {
        let (mut points, _) = awkward_clouds()[0].clone();
        points.extend([points[0]; 50_000]);
        assert!(Packets::new(&points).within_all(1.0, <[u32]>::len).distinct.len() < 5200);
    }
}
