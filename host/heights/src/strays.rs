//! Statistical removal of stray-light points, with the grid's own neighbours in place of a tree.

use pitchline_imaging::float_image::FloatImage;

use crate::grid::{by_rows, scattered};

const SIGMAS: f32 = 6.0;
/// In millimetres. A map with less noise is made up, or its heights are rounded.
const LEAST_NOISE: f64 = 2e-4;

/// The heights' scatter from frame to frame and from point to point, whichever is larger.
pub fn noise(heights: &FloatImage) -> f64 {
    let cells = scattered(heights, 50_000);
    let along = |(right, down): (usize, usize)| {
        let inside = cells.iter().filter(|(x, y)| x + 2 * right < heights.width && y + 2 * down < heights.height);
        let bends = inside.map(|&(x, y)| {
            heights[(x, y)] - 2.0 * heights[(x + right, y + down)] + heights[(x + 2 * right, y + 2 * down)]
        });
        // A high quantile, since rounded heights make most bends zero.
        pitchline_numerics::stats::quantile(
            &mut bends.filter(|bend| !bend.is_nan()).map(f32::abs).collect::<Vec<_>>(),
            0.8,
        ) / 1.2816
            / 6f64.sqrt()
    };
    along((1, 0)).max(along((0, 1))).max(LEAST_NOISE)
}

/// A stray lies far beyond all but one of its eight neighbours, and is set level with them. A steep wall lies between its
/// neighbours and a crack has two like it, so both stay. A single point with no return is filled.
pub fn clamped(heights: &FloatImage, noise: f64) -> FloatImage {
    let (limit, width) = (SIGMAS * noise as f32, heights.width);
    by_rows(heights, |y, row| {
        row.copy_from_slice(heights.row(y));
        if y == 0 || y + 1 == heights.height || width < 3 {
            return;
        }
        let neighbours = [(0, 0), (1, 0), (2, 0), (0, 1), (2, 1), (0, 2), (1, 2), (2, 2)]
            .map(|(right, down)| &heights.row(y + down - 1)[right..][..width - 2]);
        for (x, own) in row[1..width - 1].iter_mut().enumerate() {
            let (mut lowest, mut highest, mut count) = ([f32::MAX; 2], [f32::MIN; 2], 0);
            for value in neighbours.map(|row| row[x]) {
                let [low, high] = if value.is_nan() { [f32::MAX, f32::MIN] } else { [value; 2] };
                lowest = [least(lowest[0], low), least(lowest[1], most(lowest[0], low))];
                highest = [most(highest[0], high), most(highest[1], least(highest[0], high))];
                count += u32::from(!value.is_nan());
            }
            let is_stray = (count >= 3) & ((*own < lowest[1] - limit) | (*own > highest[1] + limit));
            let level = if is_stray { least(most(*own, lowest[1]), highest[1]) } else { *own };
            *own = if own.is_nan() & (count >= 7) { (lowest[1] + highest[1]) / 2.0 } else { level };
        }
    })
}

/// Unlike `f32::min` and `max`, these are one vector instruction.
#[inline(always)]
fn least(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
fn most(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}
