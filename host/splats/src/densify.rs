//! Adds splats where the pictures disagree about where one should be, and drops those that have faded.

use nalgebra::Vector3;
use pitchline_core::stats::quantile;

use crate::adam::Moments;
use crate::splat::Splat;

const FADED: f32 = 0.05;
/// The halves of a split splat lie this many standard deviations to each side and are this much narrower,
/// which keeps the pair's variance.
const APART: f32 = 0.6;
const NARROWER: f32 = 0.8;

/// Splits the `share` of the splats with the strongest `pulls` along their longest axes.
pub fn densify(splats: &mut Vec<Splat>, moments: &mut Vec<Moments>, pulls: &[f32], share: f64) {
    let threshold = quantile(&mut pulls.to_vec(), 1.0 - share) as f32;
    let (before, their_moments) = (std::mem::take(splats), std::mem::take(moments));
    for ((splat, own_moments), &pull) in before.into_iter().zip(their_moments).zip(pulls) {
        if splat.opacity() < FADED {
            continue;
        }
        let parts: &[Splat] = if pull > threshold { &halves(splat) } else { &[splat] };
        splats.extend(parts);
        moments.extend(parts.iter().map(|_| own_moments));
    }
}

fn halves(splat: Splat) -> [Splat; 2] {
    let longest = Vector3::from(splat.log_scale).imax();
    let offset = splat.orientation() * Vector3::ith(longest, APART * splat.log_scale[longest].exp());
    [-1.0, 1.0].map(|side| {
        let mut half = Splat { position: (Vector3::from(splat.position) + offset * side).into(), ..splat };
        half.log_scale[longest] += NARROWER.ln();
        half.opacity_logit -= 0.7;
        half
    })
}
