//! Lenses and poses. Pixel (0, 0) covers 0..1 on both axes, so its centre is at (0.5, 0.5).

use std::ops::{Add, Mul};

use nalgebra::{Isometry3, Matrix3, Point2, Point3, Rotation3, Translation3, UnitQuaternion, Vector2, Vector3};
use pitchline_numerics::units::{Millimetres, Radians};
use serde::{Deserialize, Serialize};

use crate::tone::Tone;

/// The camera's projection, in its own coordinates: a pinhole with Brown-Conrady distortion.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Intrinsics {
    pub width: u32,
    pub height: u32,
    pub focal_px: [f64; 2],
    pub centre_px: [f64; 2],
    /// k1, k2, k3.
    pub radial: [f64; 3],
    /// p1, p2.
    pub tangential: [f64; 2],
}

/// Brown and Conrady's model, for a direction (x, y, 1). `T` is one number or a vector of them.
#[inline(always)]
fn distorted<T, Term>([x, y]: [T; 2], [k1, k2, k3]: [Term; 3], [p1, p2]: [Term; 2]) -> [T; 2]
where
    T: Copy + Add<Output = T> + Mul<Output = T>,
    T: Add<Term, Output = T> + Mul<Term, Output = T>,
    Term: Copy,
{
    let r2 = x * x + y * y;
    let growth = ((r2 * k3 + k2) * r2 + k1) * r2;
    let twice_xy = x * y + x * y;
    [
        x + x * growth + twice_xy * p1 + (r2 + x * x + x * x) * p2,
        y + y * growth + (r2 + y * y + y * y) * p1 + twice_xy * p2,
    ]
}

impl Intrinsics {
    pub fn pinhole(width: u32, height: u32, focal_px: f64) -> Self {
        Self {
            width,
            height,
            focal_px: [focal_px; 2],
            centre_px: [f64::from(width) / 2.0, f64::from(height) / 2.0],
            radial: [0.0; 3],
            tangential: [0.0; 2],
        }
    }

    /// Whether its rays are so nearly parallel that the picture's width spans less than a degree. A telecentric lens is
    /// held as a pinhole that stands very far away.
    pub fn is_telecentric(&self) -> bool {
        self.focal_px[0] > 60.0 * f64::from(self.width)
    }

    pub fn is_plausible(&self) -> bool {
        let mut terms = self.centre_px.iter().chain(&self.radial).chain(&self.tangential);
        self.width > 0
            && self.height > 0
            && self.focal_px.iter().all(|focal| focal.is_finite() && *focal >= 1.0)
            && terms.all(|term| term.is_finite())
    }

    #[inline]
    fn distort(&self, ideal: Vector2<f64>) -> Vector2<f64> {
        distorted(ideal.into(), self.radial, self.tangential).into()
    }

    /// The pixel at which the direction (x, y, 1) appears.
    #[inline]
    pub fn pixel(&self, ideal: Vector2<f64>) -> Point2<f64> {
        let bent = self.distort(ideal);
        Point2::new(bent.x * self.focal_px[0] + self.centre_px[0], bent.y * self.focal_px[1] + self.centre_px[1])
    }

    /// `pixel` in single precision, for vectors of directions.
    #[inline(always)]
    pub fn pixels<T>(&self, ideal: [T; 2]) -> [T; 2]
    where
        T: Copy + Add<Output = T> + Mul<Output = T>,
        T: Add<f32, Output = T> + Mul<f32, Output = T>,
    {
        let [x, y] = distorted(ideal, self.radial.map(|term| term as f32), self.tangential.map(|term| term as f32));
        [x * self.focal_px[0] as f32 + self.centre_px[0] as f32, y * self.focal_px[1] as f32 + self.centre_px[1] as f32]
    }

    /// The direction (x, y, 1) that a pixel sees.
    #[inline]
    pub fn direction(&self, pixel: Point2<f64>) -> Vector3<f64> {
        let bent = Vector2::new(
            (pixel.x - self.centre_px[0]) / self.focal_px[0],
            (pixel.y - self.centre_px[1]) / self.focal_px[1],
        );
        let mut ideal = bent;
        for _ in 0..20 {
            let miss = bent - self.distort(ideal);
            ideal += miss;
            if miss.norm_squared() * self.focal_px[0].powi(2) < 1e-7 {
                break;
            }
        }
        ideal.push(1.0)
    }

    /// Where a point appears, which may be outside the picture; `None` behind the camera.
    #[inline]
    pub fn project(&self, point: &Point3<f64>) -> Option<Point2<f64>> {
        (point.z > 1e-9).then(|| self.pixel(point.coords.xy() / point.z))
    }

    /// The same without distortion, in homogeneous coordinates. These are linear in the point.
    pub fn project_homogeneous(&self, point: &Point3<f64>) -> Vector3<f64> {
        Vector2::from_fn(|axis, _| point[axis] * self.focal_px[axis] + point.z * self.centre_px[axis]).push(point.z)
    }

    pub fn ray(&self, pixel: Point2<f64>) -> Ray {
        Ray { origin: Point3::origin(), direction: self.direction(pixel).normalize() }
    }

    /// The size of one pixel at a distance from the camera.
    pub fn pixel_size_at(&self, distance: f64) -> f64 {
        distance / self.focal_px[0]
    }

    pub fn undistorted(&self) -> Self {
        Self { radial: [0.0; 3], tangential: [0.0; 2], ..*self }
    }
}

/// A line of sight; `direction` has unit length.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub origin: Point3<f64>,
    pub direction: Vector3<f64>,
}

impl Ray {
    pub fn at(&self, distance: f64) -> Point3<f64> {
        self.origin + self.direction * distance
    }

    /// How far along it is its closest approach to the z axis.
    #[inline]
    pub fn distance_abreast_of_z(&self) -> f64 {
        -self.origin.coords.xy().dot(&self.direction.xy()) / self.direction.xy().norm_squared()
    }

    /// Where it passes nearest to the z axis.
    pub fn abreast_of_z(&self) -> Point3<f64> {
        self.at(self.distance_abreast_of_z())
    }
}

/// A lens at a pose. The camera looks along its +z, with x to the right and y down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub lens: Intrinsics,
    pub world_to_camera: Isometry3<f64>,
}

impl View {
    pub fn centre(&self) -> Point3<f64> {
        self.world_to_camera.inverse_transform_point(&Point3::origin())
    }

    pub fn forward(&self) -> Vector3<f64> {
        self.world_to_camera.inverse_transform_vector(&Vector3::z())
    }

    /// Where a point appears, which may be outside the picture; `None` behind the camera.
    #[inline]
    pub fn project(&self, point: &Point3<f64>) -> Option<Point2<f64>> {
        self.lens.project(&(self.world_to_camera * point))
    }

    /// Whether a point lies within the picture.
    pub fn shows(&self, point: &Point3<f64>) -> bool {
        self.project(point).is_some_and(|at| {
            (0.0..self.lens.width.into()).contains(&at.x) && (0.0..self.lens.height.into()).contains(&at.y)
        })
    }

    pub fn ray(&self, pixel: Point2<f64>) -> Ray {
        let own = self.lens.ray(pixel);
        Ray {
            origin: self.world_to_camera.inverse_transform_point(&own.origin),
            direction: self.world_to_camera.inverse_transform_vector(&own.direction),
        }
    }

    /// The size of one pixel at a point's distance.
    pub fn pixel_size_at(&self, point: &Point3<f64>) -> f64 {
        self.lens.pixel_size_at((self.world_to_camera * point).z.abs())
    }
}

/// What turns motor positions into poses. World coordinates turn with the chuck, whose axis is +z.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    pub lens: Intrinsics,
    /// The pose with the chuck at zero and the stage at home.
    pub home_world_to_camera: Isometry3<f64>,
    /// How the camera moves for each millimetre that the stage is told to rise.
    #[serde(default = "Vector3::z")]
    pub stage_direction: Vector3<f64>,
    #[serde(default)]
    pub tone: Tone,
    /// How far a backlit outline lies outside its half height. Bloom makes this positive.
    #[serde(default)]
    pub edge_offset_px: f32,
}

impl Calibration {
    /// A camera that looks squarely at the chuck's axis, with +z up in the picture.
    pub fn square_on(lens: Intrinsics, distance: Millimetres) -> Self {
        let rotation = Rotation3::from_matrix_unchecked(Matrix3::new(0.0, 1.0, 0.0, 0.0, 0.0, -1.0, -1.0, 0.0, 0.0));
        let translation = Translation3::new(0.0, 0.0, distance.0);
        let home_world_to_camera = Isometry3::from_parts(translation, rotation.into());
        Self { lens, home_world_to_camera, stage_direction: Vector3::z(), tone: Tone::default(), edge_offset_px: 0.0 }
    }

    pub fn is_plausible(&self) -> bool {
        self.lens.is_plausible()
            && self.tone.is_plausible()
            && self.edge_offset_px.abs() <= 5.0
            && (0.9..1.1).contains(&self.stage_direction.z)
            && self.stage_direction.xy().norm() < 0.2
    }

    /// The view once the chuck has turned by `angle` and the stage has raised the camera by `height`.
    pub fn view(&self, angle: Radians, height: Millimetres) -> View {
        let turn = UnitQuaternion::from_axis_angle(&Vector3::z_axis(), angle.0);
        let motion = Isometry3::from_parts((self.stage_direction * -height.0).into(), turn);
        View { lens: self.lens, world_to_camera: self.home_world_to_camera * motion }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_pixels_ray_projects_back_to_it(
            focal_px in 700.0..7000.0,
            radial in -0.25..0.25,
            tangential in -0.002..0.002,
            angle in 0.0..6.0,
            height in 0.0..30.0,
            pixel in [0.0..640.0, 0.0..480.0],
        ) {
            let mut lens = Intrinsics::pinhole(640, 480, focal_px);
            lens.radial[0] = radial;
            lens.tangential = [tangential, 0.001];
            let view = Calibration::square_on(lens, Millimetres(110.0)).view(Radians(angle), Millimetres(height));
            let pixel = Point2::from(pixel);
            prop_assert!((view.project(&view.ray(pixel).at(100.0)).unwrap() - pixel).norm() < 1e-3);
        }
    }

    #[test]
    fn raising_the_stage_moves_the_part_down_the_picture() {
        let calibration = Calibration::square_on(Intrinsics::pinhole(100, 100, 1000.0), Millimetres(100.0));
        let seen = calibration.view(Radians(0.0), Millimetres(1.0)).project(&Point3::origin()).unwrap();
        assert!((seen - Point2::new(50.0, 60.0)).norm() < 1e-9);
    }
}
