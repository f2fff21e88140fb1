//! The camera's tone curve, from white paper under a panel whose light follows its duty.

use anyhow::{Result, ensure};
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::intake::encode_srgb;
use pitchline_numerics::stats::quantile;
use pitchline_optics::tone::Tone;

/// In thousandths; about evenly spaced as a camera sees them.
pub const DUTIES: [u16; 14] = [0, 10, 25, 50, 85, 130, 190, 260, 350, 450, 570, 700, 850, 1000];
pub const BRIGHTEST_DARK: f32 = 40.0;
const CLIPPED: f32 = 248.0;
/// The curve is extended from the brightest level that was measured, which must not be far below the backlight's.
const DIMMEST_WHITE: f32 = 170.0;
const FEWEST_LEVELS: usize = 5;
/// Between black and the dimmest light, where no power can be measured, the light is taken to follow this one.
/// It is a guess at the camera's own curve, which need not be sRGB.
const GAMMA: f32 = 2.2;

/// Of the target's white squares in the middle of a picture, from 0 to 255.
pub fn paper_level(grey: &FloatImage) -> f32 {
    let smooth = grey.blurred(1.5, 1.5);
    let rows =
        (smooth.height / 3..2 * smooth.height / 3).map(|y| &smooth.row(y)[smooth.width / 3..2 * smooth.width / 3]);
    255.0 * quantile(&mut rows.collect::<Vec<_>>().concat(), 0.8) as f32
}

/// `levels` are the paper's at each of `DUTIES`.
pub fn fit(levels: &[f32]) -> Result<Tone> {
    ensure!(levels[0] <= BRIGHTEST_DARK, "the target is bright with the lights off: close the cover");
    let lights = DUTIES.map(f32::from);
    let mut curve: Vec<(f32, f32)> = levels.iter().copied().zip(lights).take_while(|each| each.0 < CLIPPED).collect();
    // Of the duties that a camera shows as black, the last one starts the curve.
    curve.drain(..curve.iter().rposition(|each| each.0 < levels[0] + 1.0).unwrap_or(0));
    ensure!(
        levels[levels.len() - 1] >= DIMMEST_WHITE,
        "the target is too dark under the full front panel: raise picture.exposure, or check the panel"
    );
    ensure!(curve.len() >= FEWEST_LEVELS, "the target clips under a dim front panel: lower picture.exposure");
    ensure!(
        curve.is_sorted_by(|a, b| a.0 + 1.0 < b.0),
        "the picture does not follow the front panel: check its dimmer, and that the camera's exposure is manual"
    );
    let light_at = |level: f32| {
        let next = curve.partition_point(|each| each.0 < level).clamp(1, curve.len() - 1);
        let ((from_level, from), (to_level, to)) = (curve[next - 1], curve[next]);
        if next == 1 {
            return to * ((level - from_level) / (to_level - from_level)).max(0.0).powf(GAMMA);
        }
        from * (level / from_level).powf((to / from).log(to_level / from_level))
    };
    Ok(Tone::from_fn(|level| 255.0 * encode_srgb(light_at(level) / light_at(255.0))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn levels(gamma: f32, paper: f32) -> [f32; 14] {
        DUTIES.map(|duty| 255.0 * (paper * f32::from(duty) / 1000.0).min(1.0).powf(gamma.recip()))
    }

    #[test]
    fn any_gamma_is_undone() {
        for (gamma, paper) in [(1.0, 0.9), (1.6, 0.7), (2.2, 0.5), (2.8, 3.0)] {
            let tone = fit(&levels(gamma, paper)).unwrap();
            assert!(tone.is_plausible());
            for (level, undone) in (0u8..=255).zip(tone.table()).skip(15) {
                let light = (f32::from(level) / 255.0).powf(gamma);
                let [least, most] = [-0.01, 0.01].map(|error| (255.0 * encode_srgb(light + error)).round() as u8);
                assert!((least..=most).contains(&undone), "{gamma} at {level}");
            }
        }
    }

    #[test]
    fn light_that_is_not_the_panels_is_refused() {
        let mut stray = levels(2.2, 0.6);
        stray[0] = 60.0;
        let automatic = DUTIES.map(|duty| if duty == 0 { 5.0 } else { 180.0 });
        for (levels, advice) in
            [(stray, "cover"), (levels(2.2, 0.1), "too dark"), (levels(2.2, 40.0), "clips"), (automatic, "manual")]
        {
            assert!(fit(&levels).unwrap_err().to_string().contains(advice), "{advice}");
        }
    }
}
