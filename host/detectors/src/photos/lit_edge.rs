//! Places a front-lit outline, given a thread that is already nearly right.
//!
//! Lit metal darkens towards its outline, so its edge is a step with a ramp behind it, and half its height lies inside
//! the part. Each edge is therefore fitted as a blurred step plus a blurred ramp.

use nalgebra::{Matrix3, Point2, Vector3};
use pitchline_imaging::frame::Frame;
use pitchline_metrology::fit::Fit;
use pitchline_numerics::stats::vertex_offset;
use pitchline_optics::camera::Ray;

/// Samples lie one pixel apart, this many to each side of the predicted edge.
const REACH: i32 = 5;
const SAMPLES: usize = 2 * REACH as usize + 1;
/// The edge is tried at this many half pixels to each side.
const SHIFTS: i32 = 5;
/// The logistic curve of this scale stands for the lens's blur and the sampling's, together about one pixel.
const BLUR_PX: f64 = 0.55;
/// An edge counts when it explains this share of its samples' variance.
const LEAST_EXPLAINED: f64 = 0.9;

/// The model's three terms at each sample, and the inverse of their normal matrix.
struct Trial {
    terms: [Vector3<f64>; SAMPLES],
    inverse: Matrix3<f64>,
}

impl Trial {
    fn at(shift: f64) -> Option<Self> {
        let terms: [Vector3<f64>; SAMPLES] = std::array::from_fn(|sample| {
            let inside = (sample as f64 - f64::from(REACH) - shift) / BLUR_PX;
            Vector3::new(1.0, 1.0 / (1.0 + (-inside).exp()), inside.exp().ln_1p())
        });
        Some(Self {
            terms,
            inverse: terms.iter().map(|term| term * term.transpose()).sum::<Matrix3<f64>>().try_inverse()?,
        })
    }

    /// The sum of squares that the model explains.
    fn explained(&self, values: &[f64; SAMPLES]) -> f64 {
        let right: Vector3<f64> = self.terms.iter().zip(values).map(|(term, value)| term * *value).sum();
        right.dot(&(self.inverse * right))
    }
}

/// A better ray for each of `rays` that grazes the span and has a clear edge near the fitted outline.
pub fn sharpened(frame: &Frame, fit: &Fit, rays: &[Ray]) -> Vec<Ray> {
    let (helicoid, view, light) = (&fit.helicoid, &frame.view, frame.photo.linear_grey());
    let trials: Vec<Trial> = (-SHIFTS..=SHIFTS).filter_map(|shift| Trial::at(f64::from(shift) / 2.0)).collect();
    let sharpen = |ray: &Ray| {
        let place =
            Some(helicoid.locate(&helicoid.grazing_point(ray))).filter(|place| fit.span.contains(place.height))?;
        let on_outline =
            |step: f64| view.project(&helicoid.surface_point(place.angle, place.level + step * helicoid.pitch()));
        let (edge, along) = (on_outline(0.0)?, (on_outline(0.005)? - on_outline(-0.005)?).try_normalize(1e-9)?);
        let normal = nalgebra::Vector2::new(along.y, -along.x);
        let inwards = normal * normal.dot(&(view.project(&helicoid.axis_point(place.height))? - edge)).signum();
        let sample = |at: Point2<f64>| f64::from(light.sample(at.x as f32, at.y as f32));
        let mut values: [f64; SAMPLES] = std::array::from_fn(|index| {
            let at = edge + inwards * (index as f64 - f64::from(REACH));
            [-1.5, -0.5, 0.5, 1.5].map(|aside| sample(at + along * aside)).iter().sum()
        });
        let mean = values.iter().sum::<f64>() / SAMPLES as f64;
        values = values.map(|value| value - mean);
        let explained: Vec<f64> = trials.iter().map(|trial| trial.explained(&values)).collect();
        let best = (0..explained.len()).max_by(|&a, &b| explained[a].total_cmp(&explained[b]))?;
        let shift = best as f64 - f64::from(SHIFTS)
            + vertex_offset(explained[best.checked_sub(1)?], explained[best], *explained.get(best + 1)?);
        let is_clear = explained[best] > LEAST_EXPLAINED * values.iter().map(|value| value * value).sum::<f64>();
        is_clear.then(|| view.ray(edge + inwards * (shift / 2.0)))
    };
    rays.iter().filter_map(sharpen).collect()
}
