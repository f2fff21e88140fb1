//! DBSCAN.

use crate::Point;
use crate::neighbours::Neighbours;

/// Each cluster as indices into `points`. A point with at least `fewest` points within `reach`, itself included,
/// draws them all into its cluster.
pub fn dbscan(points: &[Point], reach: f64, fewest: usize) -> Vec<Vec<usize>> {
    let neighbours = Neighbours::new(points);
    let mut taken = vec![false; points.len()];
    let mut clusters = Vec::new();
    for start in 0..points.len() {
        if taken[start] {
            continue;
        }
        let (mut cluster, mut next, mut centre) = (Vec::new(), 0, Some(start));
        while let Some(index) = centre {
            let near = neighbours.within(&points[index], reach);
            if near.len() >= fewest {
                cluster.extend(near.into_iter().filter(|&other| !std::mem::replace(&mut taken[other], true)));
            }
            centre = cluster.get(next).copied();
            next += 1;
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
