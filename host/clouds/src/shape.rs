//! The principal axes of a group of points.

use nalgebra::{Matrix3, Vector3};

use crate::Point;
use crate::neighbours::Neighbours;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub centre: Point,
    /// Largest first.
    pub variances: [f64; 3],
    pub axes: [Vector3<f64>; 3],
}

impl Shape {
    /// `None` for fewer than three points, or for points that all coincide.
    pub fn of(points: impl IntoIterator<Item = Point>) -> Option<Self> {
        let mut points = points.into_iter();
        // Sums are taken from the first point, which keeps their precision far from the origin.
        let first = points.next()?;
        let (mut count, mut sum, mut squares) = (1.0, Vector3::zeros(), Matrix3::zeros());
        for offset in points.map(|point| point - first) {
            count += 1.0;
            sum += offset;
            squares += offset * offset.transpose();
        }
        let mean = sum / count;
        let eigen = (squares / count - mean * mean.transpose()).try_symmetric_eigen(1e-12, 100)?;
        let mut order = [0, 1, 2];
        order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        let variances = order.map(|axis| eigen.eigenvalues[axis].max(0.0));
        let axes = order.map(|axis| eigen.eigenvectors.column(axis).into_owned());
        (count >= 3.0 && variances[0] > 0.0).then_some(Self { centre: first + mean, variances, axes })
    }

    /// The shape of the `count` points nearest to a place.
    pub fn around(neighbours: &Neighbours, place: &Point, count: usize) -> Option<Self> {
        Self::of(neighbours.nearest(place, count).iter().map(|found| neighbours.points[found.index]))
    }

    pub fn normal(&self) -> Vector3<f64> {
        self.axes[2]
    }

    /// 1 for a line, 0 for a disc or a ball.
    pub fn linearity(&self) -> f64 {
        1.0 - self.variances[1] / self.variances[0]
    }

    /// Whether the points are much thinner than they are wide.
    pub fn is_flat(&self) -> bool {
        self.variances[2] < 0.2 * self.variances[1]
    }
}
