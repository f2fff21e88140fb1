//! How well a block of one picture matches a quadrilateral of another, window by window. The loops are plain and of
//! fixed length, so that they become vector instructions.

use nalgebra::Vector2;
use pitchline_imaging::float_image::FloatImage;

/// Pixels are matched in square blocks, each with its own depth range, by windows of 2 * HALF + 1.
pub const BLOCK: usize = 28;
pub const HALF: usize = 2;
pub const PADDED: usize = BLOCK + 2 * HALF;
const LAST: f32 = (PADDED - 1) as f32;
/// Of a padded block, from its first pixel: top left, top right, bottom left and bottom right.
pub const CORNERS: [[f32; 2]; 4] = [[0.0, 0.0], [LAST, 0.0], [0.0, LAST], [LAST, LAST]];

type Padded = [[f32; PADDED]; PADDED];
pub type Block = [[f32; BLOCK]; BLOCK];

pub struct Patch {
    values: Padded,
    mean: Block,
    pub variance: Block,
}

impl Patch {
    /// `corner` is the centre of the padded block's first pixel.
    pub fn at(grey: &FloatImage, corner: Vector2<f32>) -> Self {
        Self::cut(grey, CORNERS.map(|to| corner + Vector2::from(to)))
    }

    #[inline(always)]
    fn cut(grey: &FloatImage, [top_left, top_right, bottom_left, bottom_right]: [Vector2<f32>; 4]) -> Self {
        let mut values = [[0.0; PADDED]; PADDED];
        for (y, row) in (0u8..).zip(&mut values) {
            let down = f32::from(y) / LAST;
            let (left, right) =
                (top_left + (bottom_left - top_left) * down, top_right + (bottom_right - top_right) * down);
            sample_line(grey, left, (right - left) / LAST, row);
        }
        let (mean, mut variance) = (window_means(&values, &[[1.0; PADDED]; PADDED]), window_means(&values, &values));
        for (variance, mean) in variance.as_flattened_mut().iter_mut().zip(mean.as_flattened()) {
            *variance -= mean * mean;
        }
        Self { values, mean, variance }
    }

    /// `corners` are where `CORNERS` fall in `grey`.
    #[inline(always)]
    pub fn correlate(&self, grey: &FloatImage, corners: [Vector2<f32>; 4]) -> Block {
        let other = Self::cut(grey, corners);
        let mut correlation = window_means(&self.values, &other.values);
        for (index, product) in correlation.as_flattened_mut().iter_mut().enumerate() {
            let at = |block: &Block| block.as_flattened()[index];
            *product = (*product - at(&self.mean) * at(&other.mean))
                / ((at(&self.variance) + 1e-5) * (at(&other.variance) + 1e-5)).sqrt();
        }
        correlation
    }
}

/// `FloatImage::sample` along a line, in three passes of which only the fetching goes pixel by pixel.
#[inline(always)]
fn sample_line(grey: &FloatImage, start: Vector2<f32>, step: Vector2<f32>, out: &mut [f32; PADDED]) {
    /// Added to a smaller whole number, it leaves that number in the low bits.
    const TO_BITS: f32 = (1 << 23) as f32;
    let (mut wholes, mut parts) = ([[0u32; PADDED]; 2], [[0.0; PADDED]; 2]);
    for (axis, size) in [grey.width, grey.height].into_iter().enumerate() {
        for index in 0..PADDED {
            let at = (start[axis] - 0.5 + step[axis] * index as i32 as f32).max(0.0).min(size as f32 - 1.0);
            let whole = at.floor().min(size as f32 - 2.0);
            (wholes[axis][index], parts[axis][index]) = ((whole + TO_BITS).to_bits() & 0x7f_ffff, at - whole);
        }
    }
    let (mut upper, mut lower) = ([[0.0; 2]; PADDED], [[0.0; 2]; PADDED]);
    for index in 0..PADDED {
        let first = wholes[1][index] as usize * grey.width + wholes[0][index] as usize;
        // Only a picture that is one pixel thin has no such square.
        if let Some(square) = grey.values.get(first..first + grey.width + 2) {
            upper[index].copy_from_slice(&square[..2]);
            lower[index].copy_from_slice(&square[grey.width..]);
        }
    }
    for index in 0..PADDED {
        let across = |[left, right]: [f32; 2]| left + (right - left) * parts[0][index];
        out[index] = across(upper[index]) + (across(lower[index]) - across(upper[index])) * parts[1][index];
    }
}

/// Of the product of two blocks.
#[inline(always)]
fn window_means(first: &Padded, second: &Padded) -> Block {
    let mut columns = [[0.0; PADDED]; BLOCK + 1];
    for (y, row) in columns[..BLOCK].iter_mut().enumerate() {
        for (x, sum) in row.iter_mut().enumerate() {
            *sum = (0..2 * HALF + 1).fold(0.0, |sum, down| sum + first[y + down][x] * second[y + down][x]);
        }
    }
    let mut means = [[0.0; BLOCK]; BLOCK];
    for (y, row) in means.iter_mut().enumerate() {
        // A padded row fills whole vectors, so it is the faster to sum, though its last windows run into the next row.
        let mut sums = [0.0; PADDED];
        for right in 0..2 * HALF + 1 {
            let shifted = &columns.as_flattened()[y * PADDED + right..][..PADDED];
            sums.iter_mut().zip(shifted).for_each(|(sum, column)| *sum += column);
        }
        row.copy_from_slice(&sums.map(|sum| sum * (1.0 / (2 * HALF + 1).pow(2) as f32))[..BLOCK]);
    }
    means
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn a_line_of_samples_equals_single_ones_also_beyond_the_border() {
        let mut random = StdRng::seed_from_u64(31);
        let grey = FloatImage::from_fn(23, 17, |_, _| random.random());
        for _ in 0..200 {
            let [start, step] = [30.0, 1.5].map(|most| Vector2::from_fn(|_, _| random.random_range(-most..most)));
            let mut line = [0.0; PADDED];
            sample_line(&grey, start, step, &mut line);
            for (index, value) in (0u8..).zip(line) {
                let at = start + step * f32::from(index);
                assert!((value - grey.sample(at.x, at.y)).abs() < 1e-4, "{at}");
            }
        }
    }
}
