//! Kernel-density scoring: a residual is a defect's where few others are like it.

use pitchline_imaging::float_image::FloatImage;
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::Spread;

use crate::grid::scattered;

/// A limit lies where the density has fallen as far as a normal one does at this many standard deviations. A fixed share
/// of the points would condemn that share of a sound part.
const STRICT_SIGMAS: f64 = 5.0;
const LOOSE_SIGMAS: f64 = 3.2;
/// The defects' own residuals keep the density up, so a limit is never more than this many times as far out.
const WIDEST: f64 = 1.3;
/// In millimetres.
const SMALLEST_DEPTH: f64 = 0.002;
const BINS_PER_SIGMA: f64 = 20.0;

/// The residuals of sound surface lie within these.
pub struct Limits {
    pub strict: Interval,
    /// For points whose normal or curvature is odd too.
    pub loose: Interval,
    pub noise: f64,
}

impl Limits {
    pub fn of(residuals: &FloatImage, scatter: f64) -> Self {
        let all: Vec<f64> = scattered(residuals, 400_000).into_iter().map(|cell| residuals[cell].into()).collect();
        let rough = Spread::of(all.iter().copied()).sigma.max(scatter / 2.0);
        let noise =
            Spread::of(all.iter().copied().filter(|residual| residual.abs() < 4.0 * rough)).sigma.max(scatter / 2.0);
        let (half, bin) = ((WIDEST * STRICT_SIGMAS * BINS_PER_SIGMA) as usize + 1, noise / BINS_PER_SIGMA);
        let mut counts = FloatImage::filled(2 * half + 1, 1, 0.0);
        for place in all
            .iter()
            .map(|residual| residual / bin + half as f64 + 0.5)
            .filter(|place| (0.0..(2 * half + 1) as f64).contains(place))
        {
            counts.values[place as usize] += 1.0;
        }
        // Silverman's bandwidth, but wide enough to bridge the steps of rounded heights.
        let bandwidth = (1.06 * (all.len() as f64).powf(-0.2)).max(0.25) * BINS_PER_SIGMA;
        let density = counts.blurred(bandwidth as f32, 0.0).values;
        let peak = density.iter().copied().fold(0.0, f32::max);
        let limits = |sigmas: f64| {
            let (least, most) = ((0.9 * sigmas * BINS_PER_SIGMA) as usize, (WIDEST * sigmas * BINS_PER_SIGMA) as usize);
            let is_rare = |bin: usize| f64::from(density[bin] / peak) < (-0.5 * sigmas * sigmas).exp();
            let [below, above] = [|half, out| half - out, |half, out| half + out]
                .map(|place: fn(usize, usize) -> usize| {
                    (least..most).find(|&out| is_rare(place(half, out))).unwrap_or(most)
                })
                .map(|out| (out as f64 * bin).max(SMALLEST_DEPTH * sigmas / STRICT_SIGMAS));
            Interval { min: -below, max: above }
        };
        Self { strict: limits(STRICT_SIGMAS), loose: limits(LOOSE_SIGMAS), noise }
    }
}
