//! The nominal surface: smooth contours across many frames, and a line within each single frame.

use pitchline_clouds::spline::Surface;
use pitchline_imaging::float_image::FloatImage;
use pitchline_numerics::stats::{Spread, median, robust_fit};
use rayon::prelude::*;

use crate::grid::{Cell, Steps, around, scattered};

const SAMPLES: usize = 30_000;
/// Smooth regions are told apart on about this many blocks, whose means show even a shallow defect's rim.
const BLOCKS: usize = 5000;
/// Finer contours than this many spans would bend into a broad dent.
const MOST_SPANS: usize = 9;
/// The nominal surface starts from the largest smooth regions that together make up this share of the part.
const SOUND_SHARE: f64 = 0.55;
/// A frame's line is irregular when it leaves the contours by this many of the frames' standard deviations.
const IRREGULAR_SIGMAS: f64 = 6.0;

pub struct Nominal {
    pub surface: Surface,
    pub steps: Steps,
    pub r_squared: f64,
    /// The x and y of the samples that lie on it.
    pub sound: Vec<[f64; 2]>,
}

impl Nominal {
    pub fn fit(heights: &FloatImage, steps: Steps, noise: f64) -> Option<Self> {
        let on_part = heights.values.iter().step_by(7).filter(|value| !value.is_nan()).count() * 7;
        let block = (((on_part / BLOCKS) as f64).sqrt() as usize).clamp(1, heights.width.min(heights.height));
        let is_sound = smooth_regions(&levelled(&heights.shrunk(block))?, noise / block as f64);
        let cells = scattered(heights, (SAMPLES * heights.values.len() / on_part.max(1)).max(1));
        let samples: Vec<[f64; 3]> = cells.iter().map(|&cell| steps.point(cell, heights[cell].into()).into()).collect();
        let is_at = |&(x, y): &Cell| {
            is_sound[((x / block).min(is_sound.width - 1), (y / block).min(is_sound.height - 1))] > 0.0
        };
        let seem_sound: Vec<bool> = cells.iter().map(is_at).collect();
        let surface = Surface::fit(&samples, &seem_sound, MOST_SPANS)?;
        let sound: Vec<&[f64; 3]> = samples
            .iter()
            .filter(|[x, y, height]| (height - surface.at(*x, *y)).abs() < 4.0 * surface.noise.max(noise))
            .collect();
        let mean = sound.iter().map(|sample| sample[2]).sum::<f64>() / sound.len() as f64;
        let squares = |from: &dyn Fn(f64, f64) -> f64| {
            sound.iter().map(|[x, y, height]| (height - from(*x, *y)).powi(2)).sum::<f64>()
        };
        let r_squared = 1.0 - squares(&|x, y| surface.at(x, y)) / squares(&|_, _| mean).max(1e-18);
        // A part with steps or ribs is not smooth, and its shape would be taken for defects.
        let is_smooth = surface.noise < (6.0 * noise).max(0.003) && 2 * sound.len() > samples.len();
        is_smooth.then(|| Self {
            sound: sound.iter().map(|sample| [sample[0], sample[1]]).collect(),
            surface,
            steps,
            r_squared,
        })
    }

    /// The heights less the nominal ones, and which rows are irregular. Each regular frame's own line is taken off, which
    /// removes the conveyor's shaking. An irregular one keeps it, and so shows as a defect.
    pub fn residuals(&self, mut heights: FloatImage) -> (FloatImage, Vec<bool>) {
        let (width, reach) = (heights.width, 8.0 * self.surface.noise + 1e-3);
        let places: Vec<_> = (0..width).map(|x| self.surface.knots[0].basis(x as f64 * self.steps.x)).collect();
        let line_of = |(y, row): (usize, &mut [f32])| {
            row.iter_mut()
                .zip(self.surface.row(y as f64 * self.steps.y, &places))
                .for_each(|(height, nominal)| *height = (f64::from(*height) - nominal) as f32);
            let valid = (0..width).step_by(width / 150 + 1).filter(|&x| !row[x].is_nan());
            let mut samples: Vec<([f64; 2], f64)> = valid.map(|x| ([1.0, x as f64], row[x].into())).collect();
            let ends = [samples.first()?.0[1], samples.last()?.0[1]];
            // Where a defect covers much of the frame, only the points near the contours are its sound ones.
            if 4 * samples.iter().filter(|sample| sample.1.abs() < reach).count() > samples.len() {
                samples.retain(|sample| sample.1.abs() < reach);
            }
            let ([offset, slope], _) = robust_fit(&samples).filter(|_| samples.len() >= 20)?;
            Some(([offset, slope], ends.map(|x| (offset + slope * x).abs()).into_iter().fold(0.0, f64::max)))
        };
        let lines: Vec<Option<([f64; 2], f64)>> =
            heights.values.par_chunks_mut(width).enumerate().map(line_of).collect();
        let limit =
            (IRREGULAR_SIGMAS * median(lines.iter().flatten().map(|line| line.1))).max(3.0 * self.surface.noise);
        heights.values.par_chunks_mut(width).zip(&lines).for_each(|(row, line)| {
            if let Some(([offset, slope], _)) = line.filter(|line| line.1 <= limit) {
                (0u32..).zip(row).for_each(|(x, residual)| *residual -= (offset + slope * f64::from(x)) as f32);
            }
        });
        (heights, lines.iter().map(|line| line.is_some_and(|line| line.1 > limit)).collect())
    }
}

/// Less a rough fit, so that the part's own curve does not count as a bend.
fn levelled(blocks: &FloatImage) -> Option<FloatImage> {
    let samples: Vec<[f64; 3]> = scattered(blocks, blocks.values.len())
        .into_iter()
        .map(|(x, y)| [x as f64, y as f64, blocks[(x, y)].into()])
        .collect();
    let rough = Surface::fit(&samples, &vec![true; samples.len()], 4)?;
    Some(FloatImage::from_fn(blocks.width, blocks.height, |x, y| blocks[(x, y)] - rough.at(x as f64, y as f64) as f32))
}

/// 1 on the largest regions within which the curvature does not jump. A defect's rim fences it off, however large it is.
fn smooth_regions(heights: &FloatImage, noise: f64) -> FloatImage {
    let bend = |x: usize, y: usize| {
        let at = |right: isize, down: isize| {
            let cell = (x.wrapping_add_signed(right), y.wrapping_add_signed(down));
            if cell.0 < heights.width && cell.1 < heights.height { heights[cell] } else { f32::NAN }
        };
        // Third differences, which an even curve does not have.
        let along = |right: isize, down: isize| {
            (at(-right, -down) - 3.0 * at(0, 0) + 3.0 * at(right, down) - at(2 * right, 2 * down)).abs()
        };
        along(1, 0).hypot(along(0, 1))
    };
    let bends = FloatImage::from_fn(heights.width, heights.height, bend);
    let usual = Spread::of(bends.values.iter().filter(|bend| !bend.is_nan()).map(|&bend| bend.into()));
    let limit = usual.above(4.0).max(8.0 * noise) as f32;
    let is_fence = |x: usize, y: usize| around(&bends, (x, y), 1).any(|cell| bends[cell] > limit);
    let mut regions =
        FloatImage::from_fn(bends.width, bends.height, |x, y| (bends[(x, y)] <= limit && !is_fence(x, y)).into())
            .patches_above(0.5);
    regions.sort_by_key(|region| std::cmp::Reverse(region.len()));
    let (mut sound, mut wanted) =
        (bends.map(|_| 0.0), SOUND_SHARE * regions.iter().map(Vec::len).sum::<usize>() as f64);
    // A crack right across the part leaves two large regions, and both are sound.
    let large = wanted / SOUND_SHARE / 3.5;
    for region in regions {
        if wanted > 0.0 || region.len() as f64 > large {
            wanted -= region.len() as f64;
            region.into_iter().for_each(|cell| sound[cell] = 1.0);
        }
    }
    // At the outline no bend can be told, and a fence would leak. Those blocks go with their neighbours.
    let joins = |x: usize, y: usize| {
        bends[(x, y)].is_nan() && !is_fence(x, y) && around(&sound, (x, y), 3).any(|cell| sound[cell] > 0.0)
    };
    FloatImage::from_fn(sound.width, sound.height, |x, y| (sound[(x, y)] > 0.0 || joins(x, y)).into())
}
