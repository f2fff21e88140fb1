//! Smooth repeatable noise, for grain, stains and fracture faces.

use std::sync::LazyLock;

use rand::prelude::*;
use rand_distr::StandardNormal;

const SIDE: usize = 256;

static LATTICE: LazyLock<Vec<f32>> =
    LazyLock::new(|| StdRng::seed_from_u64(0).sample_iter(StandardNormal).take(SIDE * SIDE).collect());

/// Noise with a standard deviation near 0.75 that changes over one unit and repeats after 256.
#[inline]
pub fn noise(x: f32, y: f32) -> f32 {
    // The shift keeps coordinates positive, so that truncation rounds down.
    let split = |value: f32| {
        let shifted = f64::from(value) + 1_048_576.0;
        let whole = shifted as i64;
        let part = (shifted - whole as f64) as f32;
        (whole as usize, part * part * (3.0 - 2.0 * part))
    };
    let ((column, across), (row, down)) = (split(x), split(y));
    let lattice = &LATTICE[..SIDE * SIDE];
    let at = |right: usize, below: usize| lattice[(row + below) % SIDE * SIDE + (column + right) % SIDE];
    let upper = at(0, 0) + (at(1, 0) - at(0, 0)) * across;
    let lower = at(0, 1) + (at(1, 1) - at(0, 1)) * across;
    upper + (lower - upper) * down
}

/// 0 below `-half_width`, 1 above `half_width`, one half at zero, and smooth between.
#[inline]
pub fn ramp(value: f32, half_width: f32) -> f32 {
    let share = (0.5 + 0.5 * value / half_width).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
