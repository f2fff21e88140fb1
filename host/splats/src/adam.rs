//! The Adam optimiser (Kingma and Ba 2015) over splats.

use rayon::prelude::*;

use crate::raster::RUN;
use crate::splat::{PARAMETERS, Splat};

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.99;

/// One splat's running gradient and squared gradient, and the weight of zero that each still holds.
#[derive(Clone, Copy)]
pub struct Moments {
    mean: Splat,
    square: Splat,
    unfilled: [f32; 2],
}

impl Default for Moments {
    fn default() -> Self {
        Self { mean: Splat::default(), square: Splat::default(), unfilled: [1.0; 2] }
    }
}

/// A splat that the picture did not show is left alone, so that hidden surfaces do not drift.
pub fn step(splats: &mut [Splat], moments: &mut [Moments], gradients: &[Splat], rates: &Splat) {
    (splats, moments, gradients).into_par_iter().with_min_len(RUN).for_each(|(splat, moments, gradient)| {
        if gradient.opacity_logit == 0.0 {
            return;
        }
        moments.unfilled = [moments.unfilled[0] * MEAN_DECAY + 1e-20, moments.unfilled[1] * SQUARE_DECAY + 1e-20];
        let correction = (1.0 - moments.unfilled[1]).sqrt() / (1.0 - moments.unfilled[0]);
        let (values, mean, square) = (splat.values_mut(), moments.mean.values_mut(), moments.square.values_mut());
        for index in 0..PARAMETERS {
            let slope = gradient.values()[index];
            mean[index] = MEAN_DECAY * mean[index] + (1.0 - MEAN_DECAY) * slope;
            // The small constant keeps the square clear of the slow subnormal numbers.
            square[index] = SQUARE_DECAY * square[index] + (1.0 - SQUARE_DECAY) * slope * slope + 1e-12;
            values[index] -= rates.values()[index] * correction * mean[index] / square[index].sqrt();
        }
    });
}
