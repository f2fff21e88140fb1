//! Coordinates in which a part's surface is a height over a rectangle.

use std::f64::consts::{PI, TAU};

use nalgebra::{IsometryMatrix3, Rotation3, Vector3};
use pitchline_clouds::outline::{Rectangle, hull};
use pitchline_clouds::shape::Shape;
use pitchline_clouds::{Point, thinned};
use pitchline_metrology::helicoid::axis_frame;
use pitchline_numerics::stats::median;

#[derive(Clone, Copy, Debug)]
pub struct Chart {
    pub world_to_own: IsometryMatrix3<f64>,
    /// For a chart around the z axis, the radius at which its arcs are true. Without one, it lies over x and y.
    pub radius: Option<f64>,
}

impl Chart {
    /// Around a frame's z axis, with the seam in the widest gap between the points.
    pub fn around(world_to_axis: IsometryMatrix3<f64>, points: &[Point]) -> Self {
        let own: Vec<Point> = thinned(points, 2000).iter().map(|point| world_to_axis * point).collect();
        let mut angles: Vec<f64> = own.iter().map(|point| point.y.atan2(point.x)).collect();
        angles.sort_by(f64::total_cmp);
        let gaps =
            angles.iter().zip(angles.iter().cycle().skip(10)).map(|(from, to)| (from, (to - from).rem_euclid(TAU)));
        let seam = gaps.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(PI, |(from, gap)| from + gap / 2.0);
        let turn = Rotation3::from_axis_angle(&Vector3::z_axis(), PI - seam);
        Self {
            world_to_own: turn * world_to_axis,
            radius: Some(median(own.iter().map(|point| point.coords.xy().norm()))),
        }
    }

    /// Over the points' own plane, and square to their outline.
    pub fn over(shape: &Shape, points: &[Point]) -> Option<Self> {
        let frame = axis_frame(shape.centre, shape.normal());
        let outline =
            Rectangle::around(&hull(thinned(points, 5000).iter().map(|point| (frame * point).xy()).collect()))?;
        Some(Self {
            world_to_own: Rotation3::from_axis_angle(&Vector3::z_axis(), outline.turn.angle()) * frame,
            radius: None,
        })
    }

    /// Along a profile, from profile to profile, and the height.
    pub fn place(&self, point: &Point) -> [f64; 3] {
        let own = self.world_to_own * point;
        self.radius.map_or(own.into(), |radius| [own.z, radius * own.y.atan2(own.x), own.coords.xy().norm()])
    }
}
