//! The mapping from each point of a tooth to the same point of the next. Perspective makes it more than a shift.

use pitchline_imaging::float_image::FloatImage;
use pitchline_numerics::stats::{quantile, robust_fit};

use crate::strip::{PIXELS_PER_PITCH, Strip};

const SAMPLES: usize = 2500;

/// Polynomials in the position: five terms for the step along the axis, two for the step across.
pub struct ToothStep {
    terms: [f32; 7],
    per_pixel: [f32; 2],
}

impl ToothStep {
    /// Lucas-Kanade on the strongest gradients, with damaged places weighted down.
    pub fn fit(strip: &Strip, grey: &FloatImage) -> Self {
        let mut step = Self { terms: [0.0; 7], per_pixel: [2.0 / grey.width as f32, 2.0 / grey.height as f32] };
        let smooth = grey.blurred(1.5, 1.5);
        let gradient = |x: f32, y: f32| {
            [
                (smooth.sample(x + 1.0, y) - smooth.sample(x - 1.0, y)) / 2.0,
                (smooth.sample(x, y + 1.0) - smooth.sample(x, y - 1.0)) / 2.0,
            ]
        };
        let stride = (grey.values.len() / (4 * SAMPLES)) | 1;
        let mut places: Vec<([f32; 2], [f32; 2])> = (0..grey.values.len())
            .step_by(stride)
            .map(|index| [(index % grey.width) as f32 + 0.5, (index / grey.width) as f32 + 0.5])
            .filter(|&[x, y]| strip.shows_thread(x, y) && strip.shows_thread(x, y + PIXELS_PER_PITCH))
            .map(|[x, y]| ([x, y], gradient(x, y)))
            .collect();
        let strength = |place: &([f32; 2], [f32; 2])| place.1[0].hypot(place.1[1]);
        let strong = quantile(&mut places.iter().map(strength).collect::<Vec<_>>(), 0.8) as f32;
        places.retain(|place| strength(place) >= strong);
        for _ in 0..4 {
            let row = |&(at, [across, along]): &([f32; 2], [f32; 2])| {
                let ([x, y], basis) = (step.next(at), step.basis(at));
                let terms = std::array::from_fn(|term| f64::from(basis[term] * if term < 5 { along } else { across }));
                (terms, f64::from(smooth.sample(at[0], at[1]) - smooth.sample(x, y)))
            };
            let Some((change, _)) = robust_fit::<7>(&places.iter().map(row).collect::<Vec<_>>()) else { break };
            for (term, change) in step.terms.iter_mut().zip(change) {
                *term += (change as f32).clamp(-1.0, 1.0);
            }
        }
        step
    }

    #[inline]
    fn basis(&self, [x, y]: [f32; 2]) -> [f32; 7] {
        let (x, y) = (x * self.per_pixel[0] - 1.0, y * self.per_pixel[1] - 1.0);
        [1.0, x, x * x, y, y * y, 1.0, x]
    }

    #[inline]
    fn shift(&self, at: [f32; 2]) -> [f32; 2] {
        let basis = self.basis(at);
        let sum = |terms: std::ops::Range<usize>| terms.map(|term| self.terms[term] * basis[term]).sum::<f32>();
        [sum(5..7), PIXELS_PER_PITCH + sum(0..5)]
    }

    #[inline]
    pub fn next(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        let [right, down] = self.shift([x, y]);
        [x + right, y + down]
    }

    #[inline]
    pub fn previous(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        let [right, down] = self.shift([x, y - PIXELS_PER_PITCH]);
        [x - right, y - down]
    }
}
