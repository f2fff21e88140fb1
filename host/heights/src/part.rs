//! Cuts the part from the platform that it lies on, by height.

use pitchline_imaging::float_image::FloatImage;
use pitchline_numerics::stats::{median, quantile, robust_fit};
use rayon::prelude::*;

use crate::grid::{Cell, otsu, scattered};

/// What stands less high than this, in millimetres, is a bulge on a part and not a part on a platform.
const THINNEST_PART: f64 = 1.0;
/// Points this near to the part's outline may mix its top with its side, and are not judged.
const RIM: usize = 2;

pub struct Part {
    pub has_platform: bool,
    /// Whether the laser saw the platform at each point.
    pub is_platform: Vec<bool>,
    width: usize,
}

/// The platform's height as a plane over column and row, and the height above it from which points are the part's.
fn platform(heights: &FloatImage, noise: f64) -> Option<([f64; 3], f64)> {
    let cells = scattered(heights, 20_000);
    let level = otsu(cells.iter().map(|&cell| heights[cell]).collect())?;
    let row = |&(x, y): &Cell| ([1.0, x as f64, y as f64], f64::from(heights[(x, y)]));
    let is_at_border = |&&(x, y): &&Cell| {
        20 * x.min(heights.width - 1 - x) < heights.width || 20 * y.min(heights.height - 1 - y) < heights.height
    };
    let low_border: Vec<_> =
        cells.iter().filter(is_at_border).filter(|&&cell| heights[cell] < level).map(row).collect();
    let (plane, roughness) = robust_fit(&low_border).filter(|_| low_border.len() >= 20)?;
    let above = |cell: &Cell| row(cell).1 - plane[0] - plane[1] * cell.0 as f64 - plane[2] * cell.1 as f64;
    let least = (8.0 * roughness.max(noise)).max(0.2 * THINNEST_PART);
    let mut raised: Vec<f64> = cells.iter().map(above).filter(|&height| height > least).collect();
    let typical = median(raised.iter().copied());
    // The foot of a curved part that fills the frame is low too, but it is not flat.
    let is_flat = roughness < (10.0 * noise).max(0.005 * typical);
    (is_flat && typical > THINNEST_PART && 100 * raised.len() > cells.len())
        .then(|| (plane, least.max(quantile(&mut raised, 0.03) / 2.0)))
}

/// Blanks the platform, and whatever small things stand on it. `None` when nothing is left.
pub fn extract(heights: &mut FloatImage, noise: f64) -> Option<Part> {
    let (found, width) = (platform(heights, noise), heights.width);
    let mut is_platform = vec![false; heights.values.len()];
    if let Some(([level, across, down], least)) = found {
        (heights.values.par_chunks_mut(width), is_platform.par_chunks_mut(width)).into_par_iter().enumerate().for_each(
            |(y, (row, flags))| {
                for (x, (height, flag)) in (0u32..).zip(row.iter_mut().zip(flags)) {
                    *flag = f64::from(*height) < level + across * f64::from(x) + down * y as f64 + least;
                    *height = if *flag { f32::NAN } else { *height };
                }
            },
        );
    }
    let pieces = heights.runs_above(f32::MIN);
    let size = |runs: &Vec<(usize, std::ops::Range<usize>)>| runs.iter().map(|run| run.1.len()).sum::<usize>();
    let largest = pieces.iter().map(size).max().filter(|&largest| largest >= 400)?;
    // A crack may have cut the part in two, so large pieces stay.
    for (y, run) in pieces.into_iter().filter(|piece| 50 * size(piece) < largest).flatten() {
        heights.values[y * width..][run.clone()].fill(f32::NAN);
        is_platform[y * width..][run].fill(found.is_some());
    }
    Some(Part { has_platform: found.is_some(), is_platform, width })
}

impl Part {
    pub fn is_platform_at(&self, (x, y): Cell) -> bool {
        self.is_platform[y * self.width + x]
    }

    /// Blanks the points next to the platform, and those at either end of a row or a column.
    pub fn trim_rim(&self, heights: &mut FloatImage) {
        let (width, mut rim) = (self.width, Vec::new());
        let is_part = |index: &usize| !heights.values[*index].is_nan();
        for start in (0..heights.values.len()).step_by(width) {
            rim.extend(
                [(start..start + width).find(is_part), (start..start + width).rfind(is_part)].into_iter().flatten(),
            );
        }
        for column in 0..width {
            let mut cells = (column..heights.values.len()).step_by(width);
            rim.extend([cells.find(is_part), cells.rfind(is_part)].into_iter().flatten());
        }
        let borders_platform = |index: &usize| {
            [index - width, index - 1, index + 1, index + width].iter().any(|&other| self.is_platform[other])
        };
        rim.par_extend(
            (width..heights.values.len().saturating_sub(width))
                .into_par_iter()
                .filter(borders_platform)
                .filter(is_part),
        );
        for index in rim {
            crate::grid::around(heights, (index % width, index / width), RIM - 1)
                .for_each(|cell| heights[cell] = f32::NAN);
        }
    }
}
