//! Arithmetic on vectors whose lanes each hold another point or splat.
//!
//! All of it is inlined: a call would leave the function that was compiled for the processor's vector instructions.

use std::f64::consts::{LN_2, SQRT_2};

use fearless_simd::f64x8;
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

/// The natural logarithm of positive numbers, good to 3e-8.
#[inline(always)]
pub fn ln<S: Simd>(value: f64x8<S>) -> f64x8<S> {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    // The value is 2^exponent times a number from 1 to 2. Under the bits of 2^52, a small whole number adds to it.
    let whole_numbers = (1u64 << FRACTION_BITS) as f64;
    let exponent =
        f64x8::from_bits(value.to_bits() >> FRACTION_BITS | whole_numbers.to_bits()) - (whole_numbers + 1023.0);
    let rest = f64x8::from_bits(value.to_bits() & ((1 << FRACTION_BITS) - 1) | 1f64.to_bits());
    // ln(rest / sqrt 2) = 2 atanh(x).
    let x = (rest - SQRT_2) / (rest + SQRT_2);
    let square = x * x;
    let series = square.mul_add(2.0 / 7.0, 2.0 / 5.0).mul_add(square, 2.0 / 3.0).mul_add(square, 2.0);
    (exponent + 0.5).mul_add(LN_2, x * series)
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

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn the_logarithm_agrees_with_the_standard_one() {
        let values = [1e-10, 0.003, 0.499, 0.5, 0.71, 1.0, 1.999, 7e12];
        let found: [f64; 8] = dispatch!(Level::new(), simd => ln(f64x8::simd_from(simd, values)).into());
        assert!(values.iter().zip(found).all(|(value, found)| (value.ln() - found).abs() < 3e-8));
    }
}
