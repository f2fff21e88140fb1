//! Sixteen splats as one array for each parameter, so that a vector instruction works on all of them.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};
use pitchline_clouds::lanes::{each, exp_series};

use crate::splat::{PARAMETERS, Splat};

pub const LANES: usize = 16;

/// The same layout holds gradients and Adam's moments.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct Batch(pub(crate) [[f32; LANES]; PARAMETERS]);

impl Batch {
    /// The last batch is filled up with zeros. As a splat, those have no rotation and are never drawn.
    pub fn pack(splats: &[Splat]) -> Vec<Self> {
        let value =
            |splats: &[Splat], lane: usize, row: usize| splats.get(lane).map_or(0.0, |splat| splat.values()[row]);
        let batch = |splats| Self(std::array::from_fn(|row| std::array::from_fn(|lane| value(splats, lane, row))));
        splats.chunks(LANES).map(batch).collect()
    }

    pub fn unpack(batches: &[Self], count: usize) -> Vec<Splat> {
        let splat = |index: usize| bytemuck::cast(batches[index / LANES].0.each_ref().map(|row| row[index % LANES]));
        (0..count).map(splat).collect()
    }

    /// `N` parameters from `first` on.
    #[inline(always)]
    pub(crate) fn rows<S: Simd, const N: usize>(&self, simd: S, first: usize) -> [f32x16<S>; N] {
        each(
            #[inline(always)]
            |row| f32x16::from_slice(simd, &self.0[first + row]),
        )
    }

    #[inline(always)]
    pub(crate) fn set_rows<S: Simd, const N: usize>(&mut self, first: usize, rows: [f32x16<S>; N]) {
        for (row, values) in self.0[first..].iter_mut().zip(rows) {
            values.store_slice(row);
        }
    }
}

/// Good to 3e-7, and held between e^-40 and e^40.
#[inline(always)]
pub fn exp<S: Simd>(power: f32x16<S>) -> f32x16<S> {
    // Adding 1.5 x 2^23 leaves the nearest whole number in the low bits, and 127 is the exponent's bias.
    const ROUNDER: f32 = 12_582_912.0 + 127.0;
    let power = power.max(-40.0).min(40.0);
    let whole = power.mul_add(std::f32::consts::LOG2_E, ROUNDER);
    let rest = (whole - ROUNDER).mul_add(-std::f32::consts::LN_2, power);
    exp_series(rest, 6) * (whole.bitcast::<u32x16<S>>() << 23).bitcast::<f32x16<S>>()
}
