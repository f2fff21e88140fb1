//! Makes the largest of many linear functions as small as it can be.

use nalgebra::{SMatrix, SVector};

/// `value` plus `slopes` times the unknowns.
#[derive(Clone, Copy)]
pub struct Linear<const N: usize> {
    pub value: f64,
    pub slopes: SVector<f64, N>,
}

/// The least value that the largest of the functions takes, to within `precision`.
///
/// Newton's method runs on a smooth maximum (log-sum-exp), which is made sharper step by step.
pub fn least_maximum<const N: usize>(functions: &[Linear<N>], precision: f64) -> f64 {
    let at = |unknowns: SVector<f64, N>| functions.iter().map(move |each| each.value + each.slopes.dot(&unknowns));
    let maximum = |unknowns| at(unknowns).fold(f64::MIN, f64::max);
    let smooth_maximum = |unknowns, softness: f64| {
        let largest = maximum(unknowns);
        largest + softness * at(unknowns).map(|value| ((value - largest) / softness).exp()).sum::<f64>().ln()
    };
    let mut unknowns = SVector::<f64, N>::zeros();
    let mut softness = maximum(unknowns) - at(unknowns).fold(f64::MAX, f64::min);
    while softness > 0.1 * precision && softness.is_finite() {
        for _ in 0..4 {
            let before = smooth_maximum(unknowns, softness);
            let mut gradient = SVector::<f64, N>::zeros();
            let mut moments = SMatrix::<f64, N, N>::identity() * 1e-9;
            for (each, value) in functions.iter().zip(at(unknowns)) {
                let weight = ((value - before) / softness).exp();
                gradient += each.slopes * weight;
                moments.ger(weight, &each.slopes, &each.slopes, 1.0);
            }
            let Some(curvature) = (moments - gradient * gradient.transpose()).cholesky() else { break };
            let step = curvature.solve(&gradient) * softness;
            let mut trials = (0..12).map(|halvings| unknowns - step / f64::from(1 << halvings));
            let Some(better) = trials.find(|&trial| smooth_maximum(trial, softness) < before) else { break };
            unknowns = better;
        }
        softness /= 3.0;
    }
    maximum(unknowns)
}
