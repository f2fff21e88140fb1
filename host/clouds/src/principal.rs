//! The eigenvalues and eigenvectors of a covariance, for one in each lane.
//!
//! The closed form is several times as fast as iterating: it finds the eigenvalue that stands apart (Smith 1961), and
//! then turns the other two axes about its vector.

use fearless_simd::prelude::*;

use crate::lanes::{cross, dot, times};

#[derive(Clone, Copy)]
pub struct Principal<V> {
    /// Largest first.
    pub variances: [V; 3],
    pub axes: [[V; 3]; 3],
}

/// A covariance as `mean` times the identity plus `size` times `unit`, whose eigenvalues are the roots of x^3 - 3x = d.
struct Reduced<V> {
    mean: V,
    size: V,
    unit: [[V; 3]; 3],
    /// The root that is furthest from zero.
    apart: V,
}

#[inline(always)]
fn reduce<S: Simd, V: SimdFloat<S, Element = f64>>(covariance: [[V; 3]; 3]) -> Reduced<V> {
    let mean = (covariance[0][0] + covariance[1][1] + covariance[2][2]) * (1.0 / 3.0);
    let [x, y, z] = less_diagonal(covariance, mean);
    let size = ((dot(x, x) + dot(y, y) + dot(z, z)) * (1.0 / 6.0) + f64::MIN_POSITIVE).sqrt();
    let to_unit = size.recip();
    let unit = [scaled(x, to_unit), scaled(y, to_unit), scaled(z, to_unit)];
    let determinant = dot(unit[0], cross(unit[1], unit[2])).max(-2.0).min(2.0);
    Reduced { mean, size, unit, apart: furthest_root(determinant) }
}

/// The eigenvalues alone, largest first, in half the time. Two that nearly agree are good to 1e-8 of the largest.
#[inline(always)]
pub fn variances<S: Simd, V: SimdFloat<S, Element = f64>>(covariance: [[V; 3]; 3]) -> [V; 3] {
    let Reduced { mean, size, apart, .. } = reduce(covariance);
    let half_gap = (apart * apart * -0.75 + 3.0).max(0.0).sqrt();
    let larger = apart * -0.5 + half_gap;
    let smaller = apart * -0.5 - half_gap;
    let [first, second, third] =
        scaled(either(apart.simd_gt(0.0), [apart, larger, smaller], [larger, smaller, apart]), size);
    [(first + mean).max(0.0), (second + mean).max(0.0), (third + mean).max(0.0)]
}

#[inline(always)]
pub fn principal_axes<S: Simd, V: SimdFloat<S, Element = f64>>(covariance: [[V; 3]; 3]) -> Principal<V> {
    let reduced = reduce(covariance);
    let apart = null_vector(less_diagonal(reduced.unit, reduced.apart));
    let larger = widest_across(covariance, apart);
    let smaller = cross(apart, larger);
    let apart_is_largest = reduced.apart.simd_gt(0.0);
    let axes = [
        either(apart_is_largest, apart, larger),
        either(apart_is_largest, larger, smaller),
        either(apart_is_largest, smaller, apart),
    ];
    let variances = [along(covariance, axes[0]), along(covariance, axes[1]), along(covariance, axes[2])];
    Principal { variances, axes }
}

/// The root of x^3 - 3x = d that is furthest from zero, by Newton's method.
#[inline(always)]
fn furthest_root<S: Simd, V: SimdFloat<S, Element = f64>>(d: V) -> V {
    let mut x = d.abs() * 0.13 + 1.74;
    for _ in 0..3 {
        x -= (x * x * x - x * 3.0 - d.abs()) / (x * x * 3.0 - 3.0);
    }
    x.copysign(d)
}

/// The direction that is square to all three rows.
#[inline(always)]
fn null_vector<S: Simd, V: SimdFloat<S, Element = f64>>([x, y, z]: [[V; 3]; 3]) -> [V; 3] {
    let mut longest = cross(x, y);
    for other in [cross(y, z), cross(z, x)] {
        longest = either(dot(longest, longest).simd_gt(dot(other, other)), longest, other);
    }
    normalised(longest)
}

/// Of the directions that are square to `axis`, the one with the most variance.
#[inline(always)]
fn widest_across<S: Simd, V: SimdFloat<S, Element = f64>>(covariance: [[V; 3]; 3], axis: [V; 3]) -> [V; 3] {
    let [x, y, z] = axis;
    let zero = V::splat(x.token(), 0.0);
    // The cross product with the coordinate axis that is least like it.
    let with_x_or_y = either(x.abs().simd_le(y.abs()), [zero, z, -y], [-z, zero, x]);
    let u = normalised(either(x.abs().min(y.abs()).simd_le(z.abs()), with_x_or_y, [y, -x, zero]));
    let v = cross(axis, u);
    let half_difference = (dot(u, times(covariance, u)) - dot(v, times(covariance, v))) * 0.5;
    let mixed = dot(u, times(covariance, v));
    let radius = (half_difference * half_difference + mixed * mixed).sqrt();
    let is_nearer_u = half_difference.simd_gt(0.0);
    let of_u = is_nearer_u.select(radius + half_difference, mixed);
    let of_v = is_nearer_u.select(mixed, radius - half_difference);
    let widest = [u[0] * of_u + v[0] * of_v, u[1] * of_u + v[1] * of_v, u[2] * of_u + v[2] * of_v];
    either(dot(widest, widest).simd_gt(0.0), normalised(widest), u)
}

#[inline(always)]
fn along<S: Simd, V: SimdFloat<S, Element = f64>>(covariance: [[V; 3]; 3], axis: [V; 3]) -> V {
    dot(axis, times(covariance, axis)).max_precise(0.0)
}

#[inline(always)]
fn less_diagonal<S: Simd, V: SimdFloat<S>>([x, y, z]: [[V; 3]; 3], value: V) -> [[V; 3]; 3] {
    [[x[0] - value, x[1], x[2]], [y[0], y[1] - value, y[2]], [z[0], z[1], z[2] - value]]
}

#[inline(always)]
fn scaled<S: Simd, V: SimdFloat<S>>([x, y, z]: [V; 3], factor: V) -> [V; 3] {
    [x * factor, y * factor, z * factor]
}

#[inline(always)]
fn normalised<S: Simd, V: SimdFloat<S>>(vector: [V; 3]) -> [V; 3] {
    scaled(vector, dot(vector, vector).sqrt().recip())
}

#[inline(always)]
pub fn either<S: Simd, V: SimdFloat<S>>(is_first: V::Mask, first: [V; 3], second: [V; 3]) -> [V; 3] {
    [is_first.select(first[0], second[0]), is_first.select(first[1], second[1]), is_first.select(first[2], second[2])]
}
