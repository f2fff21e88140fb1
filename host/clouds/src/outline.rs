//! The outline of points in a plane.

use nalgebra::{Point2, Rotation2};
use pitchline_numerics::interval::Interval;

/// The corners of the convex hull, in order (Andrew 1979).
pub fn hull(mut points: Vec<Point2<f64>>) -> Vec<Point2<f64>> {
    points.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let half = |points: &mut dyn Iterator<Item = &Point2<f64>>| {
        let mut chain: Vec<Point2<f64>> = Vec::new();
        for point in points {
            while chain.last_chunk().is_some_and(|[a, b]| (b - a).perp(&(point - b)) <= 0.0) {
                chain.pop();
            }
            chain.push(*point);
        }
        chain.pop();
        chain
    };
    [half(&mut points.iter()), half(&mut points.iter().rev())].concat()
}

/// A rectangle whose sides lie along the axes once it is turned by `turn`.
#[derive(Clone, Copy)]
pub struct Rectangle {
    pub turn: Rotation2<f64>,
    pub sides: [Interval; 2],
}

impl Rectangle {
    /// The smallest one around a convex outline. One of its sides lies on an edge of that.
    pub fn around(hull: &[Point2<f64>]) -> Option<Self> {
        let along = |(from, to): (&Point2<f64>, &Point2<f64>)| {
            let turn = Rotation2::new(-(to.y - from.y).atan2(to.x - from.x));
            let [x, y] = [0, 1].map(|axis| Interval::around(hull.iter().map(|corner| (turn * corner)[axis])));
            Some(Self { turn, sides: [x?, y?] })
        };
        hull.iter().zip(hull.iter().cycle().skip(1)).filter_map(along).min_by(|a, b| a.area().total_cmp(&b.area()))
    }

    pub fn area(&self) -> f64 {
        self.sides[0].width() * self.sides[1].width()
    }

    pub fn corners(&self) -> [Point2<f64>; 4] {
        let [x, y] = self.sides;
        [[x.min, y.min], [x.max, y.min], [x.max, y.max], [x.min, y.max]]
            .map(|corner| self.turn.inverse() * Point2::from(corner))
    }
}
