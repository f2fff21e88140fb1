//! Work on sixteen values at once, with the widest vector instructions that the processor has.
//!
//! A function that takes a `Simd` is always inlined: a call would leave the code that was compiled for those instructions.

pub use fearless_simd::prelude::*;
pub use fearless_simd::{Level, dispatch, f32x16, i32x16, mask32x16};

pub const LANES: usize = 16;

/// `first`, `first + 1` and so on.
#[inline(always)]
pub fn counting<S: Simd>(simd: S, first: usize) -> f32x16<S> {
    const STEPS: [f32; LANES] = [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
    f32x16::from_slice(simd, &STEPS) + first as f32
}

/// The four cells of a grid around each of sixteen positions. The border is repeated.
pub(crate) struct Corners<S: Simd> {
    /// The upper left cell's index. The others lie one to its right and one row below.
    pub indices: [i32; LANES],
    across: f32x16<S>,
    down: f32x16<S>,
}

impl<S: Simd> Corners<S> {
    /// The grid has at least two rows and two columns. Its cells' centres are at half-integers.
    #[inline(always)]
    pub fn around([x, y]: [f32x16<S>; 2], [width, height]: [usize; 2]) -> Self {
        let x = (x - 0.5).max_precise(0.0).min((width - 1) as f32);
        let y = (y - 0.5).max_precise(0.0).min((height - 1) as f32);
        let column: i32x16<S> = x.min((width - 2) as f32).to_int();
        let row: i32x16<S> = y.min((height - 2) as f32).to_int();
        Self {
            indices: (row * width as i32 + column).to_array(),
            across: x - column.to_float::<f32x16<S>>(),
            down: y - row.to_float::<f32x16<S>>(),
        }
    }

    /// Bilinear, from the values at the upper left, the upper right, the lower left and the lower right.
    #[inline(always)]
    pub fn blend(&self, [a, b, c, d]: [f32x16<S>; 4]) -> f32x16<S> {
        let upper = a + (b - a) * self.across;
        let lower = c + (d - c) * self.across;
        upper + (lower - upper) * self.down
    }
}

/// Sets `sums[i]` to the sum of `weight * values[start + i]` over the `taps`, which are pairs of a start and a weight.
pub fn weighted_sums(sums: &mut [f32], values: &[f32], taps: &[(usize, f32)]) {
    // Several vectors are summed side by side, since each addition has to wait for the one before it.
    const WIDE: usize = 4;
    if sums.len() >= WIDE * LANES {
        dispatch!(Level::new(), simd => sum_in_blocks::<_, WIDE>(simd, sums, values, taps));
    } else if sums.len() >= LANES {
        dispatch!(Level::new(), simd => sum_in_blocks::<_, 1>(simd, sums, values, taps));
    } else {
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = taps.iter().map(|&(start, weight)| weight * values[start + index]).sum();
        }
    }
}

#[inline(always)]
fn sum_in_blocks<S: Simd, const VECTORS: usize>(simd: S, sums: &mut [f32], values: &[f32], taps: &[(usize, f32)]) {
    let block = VECTORS * LANES;
    for first in (0..sums.len()).step_by(block) {
        // The last block overlaps the one before it.
        let first = first.min(sums.len() - block);
        let mut totals = [f32x16::splat(simd, 0.0); VECTORS];
        for &(start, weight) in taps {
            let vectors = values[start + first..][..block].chunks_exact(LANES);
            for (total, vector) in totals.iter_mut().zip(vectors) {
                *total += f32x16::from_slice(simd, vector) * weight;
            }
        }
        for (total, vector) in totals.iter().zip(sums[first..].chunks_exact_mut(LANES)) {
            total.store_slice(vector);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::float_image::FloatImage;
    use crate::intake::Photo;

    #[test]
    fn weighted_sums_of_any_length_are_the_plain_ones() {
        let values: Vec<f32> = (0..300).map(|index| (index * index % 17) as f32).collect();
        for length in 0..200 {
            let mut sums = vec![f32::NAN; length];
            weighted_sums(&mut sums, &values, &[(0, 2.0), (100, -0.5)]);
            assert!(
                sums.iter().enumerate().all(|(index, &sum)| sum == 2.0 * values[index] - 0.5 * values[100 + index])
            );
        }
    }

    #[test]
    fn lanes_sample_as_single_positions_do_inside_a_picture_and_beyond_it() {
        for (width, height) in [(1, 1), (2, 2), (9, 1), (7, 5)] {
            let colour = |x: u32, y: u32| image::Rgb([x * 31 + y, x * y * 7, 255 - y * 40].map(|level| level as u8));
            let photo = Photo::from(image::DynamicImage::from(image::RgbImage::from_fn(width, height, colour)));
            let grey: FloatImage = photo.grey();
            dispatch!(Level::new(), simd => {
                let at = [counting(simd, 0) * 0.7 - 1.2, counting(simd, 0) * -0.45 + 6.1];
                let (colours, levels) = (photo.sample_lanes(simd, at), grey.sample_lanes(simd, at));
                for lane in 0..LANES {
                    let [x, y] = at.map(|axis| axis[lane]);
                    assert!((levels[lane] - grey.sample(x, y)).abs() < 1e-6);
                    assert!((0..3).all(|channel| (colours[channel][lane] - photo.sample(x, y)[channel]).abs() < 1e-6));
                }
            });
        }
    }
}
