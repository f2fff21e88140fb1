//! Statistical outlier removal: a point is a stray when its neighbours are unusually far away.

use pitchline_numerics::stats::{mean, sum_of_squares};

use crate::Point;
use crate::packets::Packets;

/// Keeps the points whose mean distance to their `count` nearest points, themselves included, is less than `sigmas`
/// standard deviations above the cloud's mean. As in Open3D, `count` or more points that coincide are all dropped.
pub fn keep(points: &[Point], count: usize, sigmas: f64) -> Vec<bool> {
    let packets = Packets::new(points);
    let distances = packets.nearest_to_all(count, |packet| packet.mean_distances());
    let mean = mean(&distances);
    // Open3D counts the coinciding points, but leaves their squares out of the standard deviation.
    let coinciding = distances.iter().filter(|&&distance| distance == 0.0).count();
    let squares = (sum_of_squares(&distances) - coinciding as f64 * mean * mean).max(0.0);
    let limit = mean + sigmas * (squares / (distances.len().max(2) - 1) as f64).sqrt();
    packets.in_cloud_order(distances.iter().map(|&distance| 0.0 < distance && distance < limit))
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
