//! A cloud with each place counted once.
//!
//! A point that a file repeats says nothing new about the surface. A heap of them would still fill every sample, pass for
//! a dense place, and make each search near it as long as the heap.

use std::borrow::Cow;

use rayon::prelude::*;

use crate::Point;

pub struct Distinct<'a> {
    /// In the order in which they first appear.
    pub points: Cow<'a, [Point]>,
    /// For each point of the cloud, its index in `points`. `None` when no point is repeated.
    places: Option<Vec<u32>>,
}

impl<'a> Distinct<'a> {
    pub fn of(cloud: &'a [Point]) -> Self {
        let Some(mut places) = first_appearances(cloud) else { return Self { points: cloud.into(), places: None } };
        let mut points = Vec::new();
        for (index, point) in cloud.iter().enumerate() {
            let first = places[index] as usize;
            if first == index {
                places[index] = points.len() as u32;
                points.push(*point);
            } else {
                places[index] = places[first];
            }
        }
        Self { points: points.into(), places: Some(places) }
    }

    /// From a value for each distinct point, one for each point of the cloud.
    pub fn repeated<T: Copy>(&self, values: Vec<T>) -> Vec<T> {
        match &self.places {
            Some(places) => places.iter().map(|&place| values[place as usize]).collect(),
            None => values,
        }
    }
}

/// For each point, the index of the first that equals it. `None` when that is its own for all of them.
fn first_appearances(cloud: &[Point]) -> Option<Vec<u32>> {
    // A hash above the index, in one number. Sorting those stays in the cache, where a table of millions would not.
    let key = |(index, point): (usize, &Point)| u64::from(hash(point)) << 32 | index as u64;
    let mut keys: Vec<u64> = cloud.par_iter().enumerate().map(key).collect();
    keys.par_sort_unstable();

    let mut firsts = None;
    let mut seen: Vec<u32> = Vec::new();
    for alike in keys.chunk_by(|a, b| a >> 32 == b >> 32).filter(|alike| alike.len() > 1) {
        seen.clear();
        for index in alike.iter().map(|&key| key as u32) {
            match seen.iter().find(|&&other| cloud[other as usize] == cloud[index as usize]) {
                Some(&first) => {
                    firsts.get_or_insert_with(|| Vec::from_iter(0..cloud.len() as u32))[index as usize] = first
                }
                None => seen.push(index),
            }
        }
    }
    firsts
}

fn hash(point: &Point) -> u32 {
    // An odd number with no pattern in its bits: 2^64 over the golden ratio.
    const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
    let mix = |hash: u64, coordinate: &f64| {
        // Adding zero makes -0 into 0. Folding brings down the high bits, which are all that a round number has.
        let bits = hash ^ (coordinate + 0.0).to_bits();
        (bits ^ bits >> 32).wrapping_mul(MIXER)
    };
    (point.iter().fold(0, mix) >> 32) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_go_and_can_be_put_back() {
        let cloud = [3.0, 0.0, 3.0, 1.0, -0.0, 3.0].map(|x| Point::new(x, 2.0, 2.0));
        let distinct = Distinct::of(&cloud);
        assert_eq!(*distinct.points, [cloud[0], cloud[1], cloud[3]]);
        assert_eq!(distinct.repeated(distinct.points.to_vec()), cloud);
    }

    #[test]
    fn points_that_only_share_a_hash_all_stay() {
        let cloud: Vec<Point> = (0..400_000).map(|x| Point::new(f64::from(x).sqrt(), 0.0, 1.0)).collect();
        assert_eq!(Distinct::of(&cloud).points.len(), cloud.len());
    }
}
