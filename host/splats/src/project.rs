//! Projects a splat into a picture, and carries gradients back from the picture to the splat.

use bytemuck::{Pod, Zeroable};
use nalgebra::{Matrix2, Matrix2x3, Matrix3, Point3, Quaternion, Vector2, Vector3};

use crate::splat::Splat;
use crate::target::Target;
use crate::tile::REACH_SIGMAS;

/// The variance in square pixels added to every splat, so that none falls between pixel centres.
const LEAST_VARIANCE: f32 = 0.2;
/// Keeps 1 - alpha away from zero, which the backward pass divides by.
const MOST_OPACITY: f32 = 0.99;

/// A splat in the picture. The same layout holds its gradient.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Footprint {
    pub centre: [f32; 2],
    /// The inverse covariance: xx, xy, yy.
    pub conic: [f32; 3],
    pub opacity: f32,
    pub colour: [f32; 3],
}

impl Footprint {
    pub fn add(&mut self, other: &Self) {
        let (own, other): (&mut [f32; 9], &[f32; 9]) = (bytemuck::cast_mut(self), bytemuck::cast_ref(other));
        own.iter_mut().zip(other).for_each(|(own, other)| *own += other);
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Projected {
    pub footprint: Footprint,
    /// The first and last pixel that it touches: left, top, right, bottom.
    pub bounds: [u16; 4],
    pub depth: f32,
}

/// The terms that both directions need.
struct Geometry {
    seen: Point3<f32>,
    /// The splat's axes in the world, each as long as its standard deviation.
    axes: Matrix3<f32>,
    /// The projection's derivative at the splat's centre.
    jacobian: Matrix2x3<f32>,
}

impl Geometry {
    #[inline(always)]
    fn of(splat: &Splat, target: &Target) -> Self {
        let seen = target.world_to_camera * Point3::from(splat.position);
        let scale = target.focal / seen.z;
        let mut axes = splat.orientation().to_rotation_matrix().into_inner();
        for (mut axis, log_scale) in axes.column_iter_mut().zip(splat.log_scale) {
            axis *= log_scale.exp();
        }
        Self {
            seen,
            axes,
            jacobian: Matrix2x3::new(
                scale.x,
                0.0,
                -scale.x * seen.x / seen.z,
                0.0,
                scale.y,
                -scale.y * seen.y / seen.z,
            ),
        }
    }
}

/// `None` for a splat that is behind the camera, outside the picture, or not a number.
#[inline]
pub fn project(splat: &Splat, target: &Target) -> Option<Projected> {
    let Geometry { seen, axes, jacobian } = Geometry::of(splat, target);
    let spread = jacobian * target.world_to_camera.rotation.matrix() * axes;
    let covariance = spread * spread.transpose() + Matrix2::identity() * LEAST_VARIANCE;
    let centre = target.focal.component_mul(&seen.coords.xy()) / seen.z + target.centre;
    let reach = covariance.diagonal().map(f32::sqrt) * REACH_SIGMAS;
    let (first, last) = ((centre - reach).add_scalar(0.5), (centre + reach).add_scalar(-0.5));
    let ([width, height], determinant) = (target.size.map(|size| size as f32), covariance.determinant());
    let shows = seen.z > 0.0 && last.x >= 0.0 && last.y >= 0.0 && first.x < width && first.y < height;
    // Close to the camera the linear projection fails, and one splat would cover everything.
    let is_sound = determinant > 0.0
        && reach.x + reach.y < 2.0 * (width + height)
        && splat.values().iter().sum::<f32>().is_finite();
    (shows && is_sound).then(|| Projected {
        footprint: Footprint {
            centre: centre.into(),
            conic: [covariance.m22, -covariance.m12, covariance.m11].map(|term| term / determinant),
            opacity: MOST_OPACITY * splat.opacity(),
            colour: splat.colour,
        },
        bounds: [first.x, first.y, last.x.min(width - 1.0), last.y.min(height - 1.0)].map(|pixel| pixel as u16),
        depth: seen.z,
    })
}

/// The gradient by the splat's parameters, given the gradient `by` its footprint's.
#[inline]
pub fn unproject(splat: &Splat, target: &Target, footprint: &Footprint, by: &Footprint) -> Splat {
    let Geometry { seen, axes, jacobian } = Geometry::of(splat, target);
    let rotation = target.world_to_camera.rotation.matrix();
    let axes_seen = rotation * axes;
    let symmetric = |[xx, xy, yy]: [f32; 3], share: f32| Matrix2::new(xx, xy * share, xy * share, yy);
    let conic = symmetric(footprint.conic, 1.0);
    // d(A^-1) = -A^-1 dA A^-1, and the covariance is spread spread^T.
    let by_spread = conic * symmetric(by.conic, 0.5) * conic * (jacobian * axes_seen) * -2.0;
    let by_axes = (jacobian * rotation).transpose() * by_spread;
    let by_jacobian = by_spread * axes_seen.transpose();

    let bend = -target.focal.component_mul(&by_jacobian.column(2)) / (seen.z * seen.z);
    let by_depth = -(by_jacobian.dot(&jacobian) + by_jacobian.column(2).dot(&jacobian.column(2))) / seen.z;
    let by_seen = jacobian.transpose() * Vector2::from(by.centre) + bend.push(by_depth);

    // Turning by a small angle w changes the quaternion by (w / 2) q.
    let torque: Vector3<f32> = (0..3).map(|axis| axes.column(axis).cross(&by_axes.column(axis))).sum();
    let quaternion = Quaternion::from(splat.rotation);
    Splat {
        position: (rotation.transpose() * by_seen).into(),
        log_scale: [0, 1, 2].map(|axis| axes.column(axis).dot(&by_axes.column(axis))),
        rotation: (Quaternion::from_imag(torque) * quaternion * (2.0 / quaternion.norm_squared())).coords.into(),
        colour: by.colour,
        opacity_logit: by.opacity * footprint.opacity * (1.0 - footprint.opacity / MOST_OPACITY),
    }
}
