//! DBSCAN.

use crate::Point;
use crate::packets::Packets;
use crate::within::Results;

/// Each cluster as indices into `points`. A point with at least `fewest` points within `reach`, itself included,
/// draws them all into its cluster.
pub fn dbscan(points: &[Point], reach: f64, fewest: usize) -> Vec<Vec<usize>> {
    let drawn = |near: &[u32]| if near.len() >= fewest { Box::from(near) } else { Box::<[u32]>::default() };
    let Results { distinct: mut drawn, places } = Packets::new(points).within_all(reach, drawn);
    let (mut is_taken, mut clusters) = (vec![false; points.len()], Vec::new());
    for start in 0..points.len() {
        if drawn[places[start] as usize].is_empty() {
            continue;
        }
        let (mut cluster, mut open) = (Vec::new(), vec![start]);
        while let Some(index) = open.pop() {
            for other in std::mem::take(&mut drawn[places[index] as usize]).into_iter().map(|other| other as usize) {
                if !std::mem::replace(&mut is_taken[other], true) {
                    cluster.push(other);
                    open.push(other);
                }
            }
        }
        if !cluster.is_empty() {
            clusters.push(cluster);
        }
    }
    clusters
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chains_join_and_lone_points_stay_out() {
        let line = |from: i32, to: i32| (from..to).map(|x| Point::new(x.into(), 0.0, 0.0));
        let points: Vec<Point> = line(0, 10).chain(line(20, 21)).chain(line(30, 35)).collect();
        assert_eq!(dbscan(&points, 1.5, 3).iter().map(Vec::len).collect::<Vec<_>>(), [10, 5]);
    }
}
