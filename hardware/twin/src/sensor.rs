//! From the light that reaches the sensor to the camera's pixels.

use image::RgbImage;
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::intake::encode_srgb;
use rand::prelude::*;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::studio::Studio;

const BLOOM_PX: f32 = 2.0;
const SHARPENING_PX: f32 = 1.2;

/// The lens's blur, and the bright's spill into the dark.
pub fn focus(light: &FloatImage, studio: &Studio) -> FloatImage {
    let blurred = light.blurred(studio.blur_px, studio.blur_px);
    if studio.bloom == 0.0 {
        return blurred;
    }
    blurred.zip(&blurred.blurred(BLOOM_PX, BLOOM_PX), |own, around| own + studio.bloom * (around - own).max(0.0))
}

/// Adds shot and read noise, applies the tone curve, and sharpens.
pub fn develop(channels: &[FloatImage; 3], studio: &Studio, seed: u64) -> RgbImage {
    let tone = |light: f32| studio.gamma.map_or_else(|| encode_srgb(light), |gamma| light.powf(gamma.recip()));
    // Indexed by the square root of the light, which is finer in the shadows, where a tone curve is.
    let levels: Vec<u8> = (0..=2047).map(|root| (255.0 * tone((root as f32 / 2047.0).powi(2))).round() as u8).collect();
    let (width, height) = (channels[0].width, channels[0].height);
    let mut pixels = RgbImage::new(width as u32, height as u32);
    pixels.par_chunks_mut(3 * width).enumerate().for_each(|(y, row)| {
        let mut random = SmallRng::seed_from_u64(seed.wrapping_mul(65_537).wrapping_add(y as u64));
        for (index, level) in row.iter_mut().enumerate() {
            let light = channels[index % 3][(index / 3, y)];
            let noisy = light + studio.noise * (light + 0.002).sqrt() * random.sample::<f32, _>(StandardNormal);
            *level = levels[(noisy.clamp(0.0, 1.0).sqrt() * 2047.0 + 0.5) as usize];
        }
    });
    if studio.sharpening > 0.0 {
        let green = FloatImage { width, height, values: pixels.pixels().map(|pixel| pixel[1].into()).collect() };
        let detail = green.zip(&green.blurred(SHARPENING_PX, SHARPENING_PX), |own, around| own - around);
        for (pixel, detail) in pixels.pixels_mut().zip(detail.values) {
            pixel.0 = pixel.0.map(|level| (f32::from(level) + studio.sharpening * detail + 0.5) as u8);
        }
    }
    if studio.is_monochrome {
        pixels.pixels_mut().for_each(|pixel| pixel.0 = [pixel[1]; 3]);
    }
    pixels
}
