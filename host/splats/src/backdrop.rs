//! What lies behind the object in one photo: a wall, a sheet of paper or a cloth, of any colour and unevenly lit.
//!
//! It has no texture to place it by, and behind a turntable it does not even turn with the object. So it is no splats
//! but a smooth picture for each photo, over which the splats are drawn.

use pitchline_imaging::float_image::FloatImage;

use crate::batch::Batch;
use crate::raster::{DrawOrder, Rasteriser};
use crate::shot::Shot;

/// A pixel is plain where no colour changes by more than this from one pixel to the next. A soft shadow stays below
/// it, and so does a camera's noise, once it is blurred.
const STEEPEST: f32 = 0.01;
/// The backdrop has one colour to a square of this many pixels.
const CELL: usize = 4;
/// With less of a photo than this plain, the object fills it or stands in a scene.
const LEAST_SHARE: f32 = 0.02;
/// Colours that differ by less than this in every channel are the same.
const SAME_COLOUR: f32 = 0.04;
/// The stereo's windows reach about this many pixels beyond an outline, and find a surface there too.
const FRINGE: usize = 6;

pub struct Backdrop {
    channels: [FloatImage; 3],
}

impl Backdrop {
    /// Black, if the photo shows none. `bare` is 1 where no surface was found.
    pub fn behind(shot: &Shot, bare: &FloatImage) -> Self {
        let seen = joined_to_border(&plain(shot, bare), &shot.covered);
        let weights = seen.shrunk(CELL);
        if weights.values.iter().sum::<f32>() <= LEAST_SHARE * weights.values.len() as f32 {
            return Self { channels: [(); 3].map(|()| FloatImage::filled(1, 1, 0.0)) };
        }
        let fill =
            |channel: &FloatImage| filled(&channel.zip(&seen, |value, seen| value * seen).shrunk(CELL), &weights);
        Self { channels: shot.channels.each_ref().map(fill) }
    }

    /// At a pixel of a picture of any size.
    pub fn colour(&self, [x, y]: [f32; 2], [width, height]: [usize; 2]) -> [f32; 3] {
        let sample = |channel: &FloatImage| {
            channel.sample(x * channel.width as f32 / width as f32, y * channel.height as f32 / height as f32)
        };
        self.channels.each_ref().map(sample)
    }

    /// 1 where the photo shows the backdrop, right up to the object's outline. A part of the object that merely has its
    /// colour does not count.
    pub fn shown(&self, shot: &Shot, bare: &FloatImage) -> FloatImage {
        let has_its_colour = FloatImage::from_fn(bare.width, bare.height, |x, y| {
            let own = self.colour([x as f32 + 0.5, y as f32 + 0.5], [bare.width, bare.height]);
            f32::from(own.into_iter().zip(shot.colour((x, y))).all(|(own, seen)| (own - seen).abs() < SAME_COLOUR))
        });
        let surely = plain(shot, bare).zip(&has_its_colour, f32::min);
        grown(&surely, FRINGE).zip(&has_its_colour, f32::min)
    }
}

/// 1 where a shot sees past the splats.
pub fn bare(splats: &[Batch], shot: &Shot) -> FloatImage {
    let [.., light] = Rasteriser::new(DrawOrder::ByDepth).render(splats, &shot.target());
    light.blurred(1.0, 1.0).map(|light| f32::from(light > 0.9))
}

/// 1 where a bare pixel is plain too.
fn plain(shot: &Shot, bare: &FloatImage) -> FloatImage {
    let mut plain = bare.zip(&shot.covered, |bare, covered| f32::from(bare.min(covered) > 0.99));
    for channel in &shot.channels {
        let smooth = channel.blurred(1.0, 1.0);
        let across = smooth.convolved(&[-0.5, 0.0, 0.5], &[1.0]);
        let down = smooth.convolved(&[1.0], &[-0.5, 0.0, 0.5]);
        let is_level = across.zip(&down, |x, y| f32::from(x * x + y * y < STEEPEST * STEEPEST));
        plain = plain.zip(&is_level, f32::min);
    }
    plain
}

/// The patches of a mask that reach the photo's border. A plain patch with an outline all round may be the object's.
fn joined_to_border(mask: &FloatImage, covered: &FloatImage) -> FloatImage {
    let beyond = grown(&covered.map(|covered| f32::from(covered <= 0.99)), CELL);
    let is_at_border = |&(x, y): &(usize, usize)| {
        x.min(y) < CELL || x + CELL >= mask.width || y + CELL >= mask.height || beyond[(x, y)] > 0.0
    };
    let mut joined = FloatImage::filled(mask.width, mask.height, 0.0);
    for patch in mask.patches_above(0.5).into_iter().filter(|patch| patch.iter().any(is_at_border)) {
        patch.into_iter().for_each(|pixel| joined[pixel] = 1.0);
    }
    joined
}

fn grown(mask: &FloatImage, pixels: usize) -> FloatImage {
    let window = vec![1.0; 2 * pixels + 1];
    mask.convolved(&window, &window).map(|count| count.min(1.0))
}

/// The values whose products with `weights` are `sums`. What a cell lacks in weight comes from a picture of half the
/// size, so gaps close smoothly (pull-push; Gortler et al. 1996).
fn filled(sums: &FloatImage, weights: &FloatImage) -> FloatImage {
    if sums.values.len() == 1 {
        return sums.zip(weights, |sum, weight| sum / weight);
    }
    let [coarse_sums, coarse_weights] = [sums, weights].map(|fine| {
        let mut coarse = FloatImage::filled(fine.width.div_ceil(2), fine.height.div_ceil(2), 0.0);
        for (index, value) in fine.values.iter().enumerate() {
            coarse[(index % fine.width / 2, index / fine.width / 2)] += value;
        }
        coarse
    });
    let coarse = filled(&coarse_sums, &coarse_weights);
    FloatImage::from_fn(sums.width, sums.height, |x, y| {
        let lacking = (1.0 - weights[(x, y)]).max(0.0);
        let around = coarse.sample((x as f32 + 0.5) / 2.0, (y as f32 + 0.5) / 2.0);
        (sums[(x, y)] + lacking * around) / (weights[(x, y)] + lacking)
    })
}
