//! The principal axes of a group of points.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x2};
use nalgebra::{Matrix3, Vector3};

use crate::neighbours::Neighbours;
use crate::{Point, principal};

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub centre: Point,
    /// Largest first.
    pub variances: [f64; 3],
    pub axes: [Vector3<f64>; 3],
}

impl Shape {
    /// `None` for fewer than three points, or for points that all coincide.
    #[inline]
    pub fn of(points: impl IntoIterator<Item = Point>) -> Option<Self> {
        Self::weighted(points.into_iter().map(|point| (point, 1.0)))
    }

    #[inline]
    pub fn weighted(points: impl IntoIterator<Item = (Point, f64)>) -> Option<Self> {
        let mut points = points.into_iter();
        // Sums are taken from the first point, which keeps their precision far from the origin.
        let (first, mut total) = points.next()?;
        let (mut count, mut sum, mut squares) = (1, Vector3::zeros(), Matrix3::zeros());
        for (offset, weight) in points.map(|(point, weight)| (point - first, weight)) {
            (count, total) = (count + 1, total + weight);
            sum += offset * weight;
            squares += offset * weight * offset.transpose();
        }
        let mean = sum / total;
        let (variances, axes) = principal_axes(&(squares / total - mean * mean.transpose()));
        (count >= 3 && variances[0] > 0.0).then_some(Self { centre: first + mean, variances, axes })
    }

    /// The shape of the `count` points nearest to a place.
    pub fn around(neighbours: &Neighbours, place: &Point, count: usize) -> Option<Self> {
        Self::of(neighbours.nearest(place, count).iter().map(|found| neighbours.points[found.index]))
    }

    pub fn normal(&self) -> Vector3<f64> {
        self.axes[2]
    }

    /// The share of the variance that lies along the normal.
    pub fn curvature(&self) -> f64 {
        self.variances[2] / self.variances.iter().sum::<f64>()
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

/// A covariance's eigenvalues, largest first, and eigenvectors.
fn principal_axes(covariance: &Matrix3<f64>) -> ([f64; 3], [Vector3<f64>; 3]) {
    let columns: [[f64; 3]; 3] = (*covariance).into();
    dispatch!(Level::baseline(), simd => {
        let found = principal::principal_axes(columns.map(|column| column.map(|value| f64x2::splat(simd, value))));
        (found.variances.map(|lanes| lanes[0]), found.axes.map(|axis| axis.map(|lanes| lanes[0]).into()))
    })
}

#[cfg(test)]
mod tests {
    use nalgebra::Rotation3;
    use rand::prelude::*;

    use super::*;

    #[test]
    fn principal_axes_are_found_also_when_variances_are_equal_or_zero() {
        let mut random = StdRng::seed_from_u64(21);
        for trial in 0..3000 {
            let mut variances = [(); 3].map(|()| [0.0, 1e-9, 1.0, random.random()][random.random_range(0..4)]);
            variances.sort_by(|a: &f64, b| b.total_cmp(a));
            let turn = Rotation3::new(Vector3::from_fn(|_, _| f64::from(trial % 2) * random.random_range(-2.0..2.0)));
            let covariance = turn * Matrix3::from_diagonal(&variances.into()) * turn.inverse();
            let (found, axes) = principal_axes(&covariance);
            for axis in 0..3 {
                assert!((found[axis] - variances[axis]).abs() < 1e-12, "{found:?} for {variances:?}");
                assert!(
                    (covariance * axes[axis] - axes[axis] * found[axis]).norm() < 1e-9
                        && (axes[axis].norm() - 1.0).abs() < 1e-9
                );
            }
        }
    }
}
