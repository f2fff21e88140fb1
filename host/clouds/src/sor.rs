//! Statistical outlier removal: a point is a stray when its neighbours are unusually far away.

use rayon::prelude::*;

use crate::Point;
use crate::neighbours::Neighbours;

/// Keeps the points whose mean distance to their `count` nearest points, themselves included, is at most `sigmas`
/// standard deviations above the cloud's mean.
pub fn keep(points: &[Point], count: usize, sigmas: f64) -> Vec<bool> {
    let neighbours = Neighbours::new(points);
    let mean_distance = |point: &Point| {
        let nearest = neighbours.nearest(point, count);
        nearest.iter().map(|found| found.distance).sum::<f64>() / nearest.len() as f64
    };
    let distances: Vec<f64> = points.par_iter().map(mean_distance).collect();
    let mean = distances.iter().sum::<f64>() / distances.len() as f64;
    let variance =
        distances.iter().map(|distance| (distance - mean).powi(2)).sum::<f64>() / (distances.len().max(2) - 1) as f64;
    distances.iter().map(|&distance| distance <= mean + sigmas * variance.sqrt()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stray_goes_and_the_sheet_stays() {
        let mut points: Vec<Point> = (0..400).map(|i| Point::new((i % 20).into(), (i / 20).into(), 0.0)).collect();
        points.push(Point::new(10.0, 10.0, 30.0));
        let kept = keep(&points, 8, 2.0);
        assert!(kept[..400].iter().all(|&kept| kept) && !kept[400]);
    }
}
