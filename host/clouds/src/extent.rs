//! The size of a defect, from its points.

use nalgebra::Vector3;
use pitchline_numerics::interval::Interval;

use crate::Point;
use crate::shape::Shape;

/// Along the two principal axes, between the outermost points.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub centre: Point,
    pub length: f64,
    pub width: f64,
    /// Of the length, and of the width.
    pub directions: [Vector3<f64>; 2],
}

impl Extent {
    pub fn of(points: impl Iterator<Item = Point> + Clone) -> Option<Self> {
        let Shape { centre, axes: [along, across, _], .. } = Shape::of(points.clone())?;
        let size = |axis: Vector3<f64>| {
            Some(Interval::around(points.clone().map(|point| (point - centre).dot(&axis)))?.width())
        };
        Some(Self { centre, length: size(along)?, width: size(across)?, directions: [along, across] })
    }
}

/// The depth of a defect's floor at its deepest, and the index of a point there. Each of `depths` is a point's own and
/// the mean around it. The mean finds the floor; the points' own depths measure it, so that a sharp tip is not blunted.
pub fn floor_depth(depths: &[[f64; 2]], noise: f64) -> Option<(f64, usize)> {
    let deepest = (0..depths.len()).max_by(|&a, &b| depths[a][1].total_cmp(&depths[b][1]))?;
    let floor = depths.iter().filter(|[_, around]| *around >= depths[deepest][1] - 1.5 * noise);
    let (sum, count) = floor.fold((0.0, 0.0), |(sum, count), [own, _]| (sum + own, count + 1.0));
    Some((sum / count, deepest))
}
