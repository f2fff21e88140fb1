//! Adds splats where the pictures disagree about where one should be, and drops those that have faded.

use nalgebra::Vector3;
use pitchline_numerics::stats::quantile;

use crate::splat::Splat;

const FADED: f32 = 0.05;
/// The halves of a split splat lie this many standard deviations to each side and are this much narrower,
/// which keeps the pair's variance.
const APART: f32 = 0.6;
const NARROWER: f32 = 0.8;

/// Splits the `share` of the splats with the strongest `pulls` along their longest axes. Also returns the index that
/// each new splat came from.
pub fn densify(splats: &[Splat], pulls: &[f32], share: f64) -> (Vec<Splat>, Vec<usize>) {
    let (threshold, mut after) = (quantile(&mut pulls.to_vec(), 1.0 - share) as f32, (Vec::new(), Vec::new()));
    for (index, (&splat, &pull)) in
        splats.iter().zip(pulls).enumerate().filter(|(_, (splat, _))| splat.opacity() >= FADED)
    {
        let parts: &[Splat] = if pull > threshold { &halves(splat) } else { &[splat] };
        after.extend(parts.iter().map(|&part| (part, index)));
    }
    after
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
