//! Arithmetic on vectors whose lanes each hold another point or splat.
//!
//! All of it is inlined: a call would leave the function that was compiled for the processor's vector instructions.

use fearless_simd::prelude::*;

/// The points that search a tree together, one in each lane.
pub const PACKET: usize = 8;

/// `array::from_fn`, but sure to be inlined.
#[inline(always)]
pub fn each<T: Copy, const N: usize>(value: impl Fn(usize) -> T) -> [T; N] {
    let mut values = [value(0); N];
    for (index, slot) in values.iter_mut().enumerate().skip(1) {
        *slot = value(index);
    }
    values
}

#[inline(always)]
pub fn dot<S: Simd, V: SimdFloat<S>, T: Copy + SimdInto<V, S>>(a: [V; 3], b: [T; 3]) -> V {
    a[0].mul_add(b[0], a[1].mul_add(b[1], a[2] * b[2].simd_into(a[2].token())))
}

#[inline(always)]
pub fn cross<S: Simd, V: SimdFloat<S>>([a, b, c]: [V; 3], [x, y, z]: [V; 3]) -> [V; 3] {
    [b * z - c * y, c * x - a * z, a * y - b * x]
}

/// A matrix, given by its rows, times a vector.
#[inline(always)]
pub fn times<S: Simd, V: SimdFloat<S>, T: Copy + SimdInto<V, S>>(rows: [[T; 3]; 3], vector: [V; 3]) -> [V; 3] {
    [dot(vector, rows[0]), dot(vector, rows[1]), dot(vector, rows[2])]
}

/// e to a small `power`, by its Taylor series up to `degree`, which is at most 6.
#[inline(always)]
pub fn exp_series<S: Simd, V: SimdFloat<S, Element: From<f32>>>(power: V, degree: usize) -> V {
    const TERMS: [f32; 7] = [1.0, 1.0, 0.5, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0];
    let mut sum = V::splat(power.token(), TERMS[degree].into());
    for &term in TERMS[..degree].iter().rev() {
        sum = sum.mul_add(power, V::Element::from(term));
    }
    sum
}
