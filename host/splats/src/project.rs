//! Projects a batch of splats into a picture, and carries gradients back from the picture to the splats.

use bytemuck::{Pod, Zeroable};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use nalgebra::Vector3;
use pitchline_clouds::lanes::{cross, dot, each, times};

use crate::batch::{Batch, LANES, exp};
use crate::splat::{COLOUR, LOG_SCALE, OPACITY_LOGIT, PARAMETERS, POSITION, ROTATION};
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
    /// Splats are drawn in the order of this number. It is zero for one that is not drawn: behind the camera, outside
    /// the picture, or not a number.
    pub rank: u32,
}

type Triple<S> = [f32x16<S>; 3];

/// The terms that both directions need, in the camera's coordinates.
struct Geometry<S: Simd> {
    depth: f32x16<S>,
    /// The centre's x and y over its depth.
    slope: [f32x16<S>; 2],
    /// Pixels to a millimetre there, across and down.
    scale: [f32x16<S>; 2],
    /// The splat's axes, each as long as its standard deviation.
    axes: [Triple<S>; 3],
    /// For x and y in the picture, how far each axis reaches.
    spread: [Triple<S>; 2],
    /// The covariance's xx, xy and yy, and its inverse's.
    covariance: Triple<S>,
    conic: Triple<S>,
    opacity: f32x16<S>,
    /// Two over the quaternion's squared length.
    normaliser: f32x16<S>,
}

impl<S: Simd> Geometry<S> {
    #[inline(always)]
    fn of(simd: S, batch: &Batch, target: &Target) -> Self {
        let (turn, shift): ([[f32; 3]; 3], _) =
            (target.world_to_camera.rotation.matrix().transpose().into(), target.world_to_camera.translation);
        let [x, y, z] = times(turn, batch.rows(simd, POSITION));
        let (depth, [i, j, k, w]) = (z + shift.z, batch.rows(simd, ROTATION));
        let nearness = depth.recip();
        let (slope, scale) = (
            [(x + shift.x) * nearness, (y + shift.y) * nearness],
            [nearness * target.focal.x, nearness * target.focal.y],
        );
        let two = (dot([i, j, k], [i, j, k]) + w * w).recip() * 2.0;
        let unit_axes = [
            [-two * (j * j + k * k) + 1.0, two * (i * j + k * w), two * (i * k - j * w)],
            [two * (i * j - k * w), -two * (i * i + k * k) + 1.0, two * (j * k + i * w)],
            [two * (i * k + j * w), two * (j * k - i * w), -two * (i * i + j * j) + 1.0],
        ];
        let log_scales: Triple<S> = batch.rows(simd, LOG_SCALE);
        let axes: [Triple<S>; 3] = each(
            #[inline(always)]
            |axis| {
                let ([x, y, z], length) = (times(turn, unit_axes[axis]), exp(log_scales[axis]));
                [x * length, y * length, z * length]
            },
        );
        let spread: [Triple<S>; 2] = each(
            #[inline(always)]
            |way| {
                each(
                    #[inline(always)]
                    |axis| scale[way] * (axes[axis][way] - slope[way] * axes[axis][2]),
                )
            },
        );
        let covariance @ [xx, xy, yy] = [
            dot(spread[0], spread[0]) + LEAST_VARIANCE,
            dot(spread[0], spread[1]),
            dot(spread[1], spread[1]) + LEAST_VARIANCE,
        ];
        let (inverse, [logit]) = ((xx * yy - xy * xy).recip(), batch.rows(simd, OPACITY_LOGIT));
        let (conic, opacity) =
            ([yy * inverse, -xy * inverse, xx * inverse], (exp(-logit) + 1.0).recip() * MOST_OPACITY);
        Self { depth, slope, scale, axes, spread, covariance, conic, opacity, normaliser: two }
    }
}

/// `up` orders the splats by their height along it, highest first. Without it, the nearest come first.
#[inline(always)]
pub fn project<S: Simd>(
    simd: S,
    batch: &Batch,
    target: &Target,
    up: Option<Vector3<f32>>,
    out: &mut [Projected; LANES],
) {
    let Geometry { depth, slope, covariance, conic, opacity, .. } = Geometry::of(simd, batch, target);
    let centre = [slope[0].mul_add(target.focal.x, target.centre.x), slope[1].mul_add(target.focal.y, target.centre.y)];
    let reach = [covariance[0].sqrt() * REACH_SIGMAS, covariance[2].sqrt() * REACH_SIGMAS];
    let (first, last) = (
        [centre[0] - reach[0] + 0.5, centre[1] - reach[1] + 0.5],
        [centre[0] + reach[0] - 0.5, centre[1] + reach[1] - 0.5],
    );
    let [width, height] = target.size.map(|size| size as f32);
    let shows = depth.simd_gt(0.0)
        & last[0].simd_ge(0.0)
        & last[1].simd_ge(0.0)
        & first[0].simd_lt(width)
        & first[1].simd_lt(height);
    let mut sum = conic[0];
    for row in batch.rows::<S, PARAMETERS>(simd, 0) {
        sum += row;
    }
    // Close to the camera the linear projection fails, and one splat would cover everything.
    let is_sound = conic[0].simd_gt(0.0) & (reach[0] + reach[1]).simd_lt(2.0 * (width + height)) & sum.is_finite();
    let (drawn, distance) = (
        (shows & is_sound).to_bitmask(),
        match up {
            Some(up) => -dot(batch.rows(simd, POSITION), <[f32; 3]>::from(up)),
            None => depth,
        },
    );
    let edges = [first[0].max(0.0), first[1].max(0.0), last[0].min(width - 1.0), last[1].min(height - 1.0)];
    let edges: [fearless_simd::i32x16<S>; 4] = each(
        #[inline(always)]
        |edge| edges[edge].to_int(),
    );
    for (lane, out) in out.iter_mut().enumerate() {
        // Flipped so that the bits sort as the numbers do.
        let rank = distance[lane].to_bits() ^ if distance[lane].is_sign_negative() { u32::MAX } else { 1 << 31 };
        *out = Projected {
            footprint: Footprint {
                centre: [centre[0][lane], centre[1][lane]],
                conic: [conic[0][lane], conic[1][lane], conic[2][lane]],
                opacity: opacity[lane],
                colour: each(|channel| batch.0[COLOUR + channel][lane]),
            },
            bounds: each(|edge| edges[edge][lane] as u16),
            rank: if drawn >> lane & 1 == 1 { rank } else { 0 },
        };
    }
}

/// The gradient by the splats' parameters, given the gradient `by` their footprints'.
#[inline(always)]
pub fn unproject<S: Simd>(simd: S, batch: &Batch, target: &Target, by: &[Footprint; LANES], out: &mut Batch) {
    let by: &[[f32; 9]; LANES] = bytemuck::cast_ref(by);
    let [by_x, by_y, by_xx, by_xy, by_yy, by_opacity, red, green, blue] = each(
        #[inline(always)]
        |term| f32x16::from_slice(simd, &each::<f32, LANES>(|lane| by[lane][term])),
    );
    let Geometry { depth, slope, scale, axes, spread, conic: [xx, xy, yy], opacity, normaliser, .. } =
        Geometry::of(simd, batch, target);
    // d(A^-1) = -A^-1 dA A^-1, and the covariance is spread spread^T.
    let by_spread: [[f32x16<S>; 2]; 3] = each(
        #[inline(always)]
        |axis| {
            let (x, y) = (xx * spread[0][axis] + xy * spread[1][axis], xy * spread[0][axis] + yy * spread[1][axis]);
            let (x, y) = (by_xx * x * -2.0 - by_xy * y, by_yy * y * -2.0 - by_xy * x);
            [xx * x + xy * y, xy * x + yy * y]
        },
    );
    let zero = f32x16::splat(simd, 0.0);
    let (mut by_log_scale, mut torque, mut by_slope, mut by_log_depth) =
        ([zero; 3], [zero; 3], [by_x * target.focal.x, by_y * target.focal.y], zero);
    for axis in 0..3 {
        let (x, y) = (by_spread[axis][0] * scale[0], by_spread[axis][1] * scale[1]);
        let by_axis = [x, y, -(x * slope[0] + y * slope[1])];
        by_log_scale[axis] = dot(axes[axis], by_axis);
        let own = cross(axes[axis], by_axis);
        torque = [torque[0] + own[0], torque[1] + own[1], torque[2] + own[2]];
        by_slope = [by_slope[0] - x * axes[axis][2], by_slope[1] - y * axes[axis][2]];
        by_log_depth -= by_log_scale[axis];
    }
    let (nearness, back): (_, [[f32; 3]; 3]) = (depth.recip(), (*target.world_to_camera.rotation.matrix()).into());
    let by_depth = (by_log_depth - by_slope[0] * slope[0] - by_slope[1] * slope[1]) * nearness;
    out.set_rows(POSITION, times(back, [by_slope[0] * nearness, by_slope[1] * nearness, by_depth]));
    out.set_rows(LOG_SCALE, by_log_scale);
    // Turning by a small angle t changes the quaternion by (t / 2) q.
    let (torque, [i, j, k, w]) = (times(back, torque), batch.rows(simd, ROTATION));
    let twist = cross(torque, [i, j, k]);
    out.set_rows::<S, 3>(
        ROTATION,
        each(
            #[inline(always)]
            |axis| (torque[axis] * w + twist[axis]) * normaliser,
        ),
    );
    out.set_rows(ROTATION + 3, [-dot(torque, [i, j, k]) * normaliser]);
    out.set_rows(COLOUR, [red, green, blue]);
    out.set_rows(OPACITY_LOGIT, [by_opacity * opacity * (-opacity / MOST_OPACITY + 1.0)]);
    // A splat that was not drawn may hold anything.
    let (drawn, rows) = (by_opacity.simd_ne(0.0), out.rows::<S, PARAMETERS>(simd, 0));
    out.set_rows::<S, PARAMETERS>(
        0,
        each(
            #[inline(always)]
            |row| drawn.select(rows[row], zero),
        ),
    );
}
