//! One channel of numbers on a grid: a picture's brightness, a score map, a depth map.

use std::ops::{Index, IndexMut, Range};

use crate::lanes::*;

#[derive(Clone, Debug, PartialEq)]
pub struct FloatImage {
    pub width: usize,
    pub height: usize,
    pub values: Vec<f32>,
}

impl Index<(usize, usize)> for FloatImage {
    type Output = f32;
    #[inline]
    fn index(&self, (x, y): (usize, usize)) -> &f32 {
        &self.values[y * self.width + x]
    }
}

impl IndexMut<(usize, usize)> for FloatImage {
    #[inline]
    fn index_mut(&mut self, (x, y): (usize, usize)) -> &mut f32 {
        &mut self.values[y * self.width + x]
    }
}

/// The two grid lines around a coordinate and the second one's weight, with the border repeated.
#[inline(always)]
pub(crate) fn straddle(coordinate: f32, size: usize) -> (usize, usize, f32) {
    let clamped = (coordinate - 0.5).clamp(0.0, (size - 1) as f32);
    let first = clamped as u32;
    (first as usize, (first as usize + 1).min(size - 1), clamped - first as f32)
}

impl FloatImage {
    pub fn filled(width: usize, height: usize, value: f32) -> Self {
        Self { width, height, values: vec![value; width * height] }
    }

    pub fn from_fn(width: usize, height: usize, mut value: impl FnMut(usize, usize) -> f32) -> Self {
        let mut values = Vec::with_capacity(width * height);
        for y in 0..height {
            values.extend((0..width).map(|x| value(x, y)));
        }
        Self { width, height, values }
    }

    pub fn map(&self, change: impl Fn(f32) -> f32) -> Self {
        Self { values: self.values.iter().map(|&value| change(value)).collect(), ..*self }
    }

    pub fn zip(&self, other: &Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        Self { values: self.values.iter().zip(&other.values).map(|(&a, &b)| combine(a, b)).collect(), ..*self }
    }

    pub fn row(&self, y: usize) -> &[f32] {
        &self.values[y * self.width..][..self.width]
    }

    /// Whether a position can be sampled without repeating the border.
    #[inline]
    pub fn contains(&self, x: f32, y: f32) -> bool {
        x >= 0.5 && y >= 0.5 && x <= self.width as f32 - 0.5 && y <= self.height as f32 - 0.5
    }

    /// Bilinear, with cell centres at half-integers.
    #[inline(always)]
    pub fn sample(&self, x: f32, y: f32) -> f32 {
        let ((left, right, across), (top, bottom, down)) = (straddle(x, self.width), straddle(y, self.height));
        let upper = self[(left, top)] + (self[(right, top)] - self[(left, top)]) * across;
        let lower = self[(left, bottom)] + (self[(right, bottom)] - self[(left, bottom)]) * across;
        upper + (lower - upper) * down
    }

    /// `sample` at sixteen positions.
    #[inline(always)]
    pub fn sample_lanes<S: Simd>(&self, simd: S, at: [f32x16<S>; 2]) -> f32x16<S> {
        if self.width < 2 || self.height < 2 {
            return f32x16::from_fn(simd, |lane| self.sample(at[0][lane], at[1][lane]));
        }
        let corners = Corners::around(at, [self.width, self.height]);
        let mut values = [[0.0; LANES]; 4];
        for (lane, index) in corners.indices.into_iter().enumerate() {
            let cells = &self.values[index as usize..][..self.width + 2];
            for (values, offset) in values.iter_mut().zip([0, 1, self.width, self.width + 1]) {
                values[lane] = cells[offset];
            }
        }
        let [a, b, c, d] = values;
        corners.blend([a.simd_into(simd), b.simd_into(simd), c.simd_into(simd), d.simd_into(simd)])
    }

    /// The mean of each `factor` by `factor` block.
    pub fn shrunk(&self, factor: usize) -> Self {
        let mut small = Self::filled(self.width / factor, self.height / factor, 0.0);
        let share = 1.0 / (factor * factor) as f32;
        for y in 0..small.height * factor {
            let sums = &mut small.values[y / factor * small.width..][..small.width];
            for (sum, block) in sums.iter_mut().zip(self.row(y).chunks_exact(factor)) {
                *sum += block.iter().sum::<f32>() * share;
            }
        }
        small
    }

    /// Gaussian blur; a sigma of zero leaves that direction alone.
    /// `image`'s blur is several times slower on a frame. libblur's is quick, but would add 45 s to the first build.
    pub fn blurred(&self, sigma_x: f32, sigma_y: f32) -> Self {
        self.convolved(&gaussian(sigma_x), &gaussian(sigma_y))
    }

    /// Separable convolution with kernels of odd length, the border repeated.
    pub fn convolved(&self, across: &[f32], down: &[f32]) -> Self {
        let read_row = |y: usize, row: &mut [f32]| row.copy_from_slice(self.row(y));
        Self::convolved_rows([self.width, self.height], read_row, across, down)
    }

    /// The same for a picture that `read_row` gives a row at a time, and that is never held whole.
    pub(crate) fn convolved_rows(
        [width, height]: [usize; 2],
        read_row: impl Fn(usize, &mut [f32]),
        across: &[f32],
        down: &[f32],
    ) -> Self {
        let mut result = Self::filled(width, height, 0.0);
        if result.values.is_empty() {
            return result;
        }
        let margin = across.len() / 2;
        let reach = down.len() / 2;
        // The rows within reach. Each new one takes the place of the oldest.
        let mut recent = vec![0.0; down.len().min(height) * width];
        let start_of = |y: usize| y % down.len() * width;
        let mut padded = vec![0.0; width + 2 * margin];
        let taps_across: Vec<(usize, f32)> = across.iter().copied().enumerate().collect();
        let mut taps_down: Vec<(usize, f32)> = down.iter().copied().enumerate().collect();
        let mut rows_read = 0;
        for (y, row) in result.values.chunks_exact_mut(width).enumerate() {
            while rows_read < (y + reach + 1).min(height) {
                read_row(rows_read, &mut recent[start_of(rows_read)..][..width]);
                rows_read += 1;
            }
            for (tap, (start, _)) in taps_down.iter_mut().enumerate() {
                *start = start_of((y + tap).saturating_sub(reach).min(height - 1));
            }
            weighted_sums(&mut padded[margin..][..width], &recent, &taps_down);
            let (first, last) = (padded[margin], padded[margin + width - 1]);
            padded[..margin].fill(first);
            padded[margin + width..].fill(last);
            weighted_sums(row, &padded, &taps_across);
        }
        result
    }

    /// The 8-connected patches of cells above `threshold`.
    pub fn patches_above(&self, threshold: f32) -> Vec<Vec<(usize, usize)>> {
        let cells =
            |runs: Vec<(usize, Range<usize>)>| runs.into_iter().flat_map(|(y, run)| run.map(move |x| (x, y))).collect();
        self.runs_above(threshold).into_iter().map(cells).collect()
    }

    /// The same patches, each as rows and the columns that it covers there.
    /// imageproc's labelling would take a thresholded copy, and return a picture of labels to be sorted into patches.
    pub fn runs_above(&self, threshold: f32) -> Vec<Vec<(usize, Range<usize>)>> {
        fn root(parents: &mut [usize], mut run: usize) -> usize {
            while parents[run] != run {
                parents[run] = parents[parents[run]];
                run = parents[run];
            }
            run
        }
        let (mut runs, mut parents, mut above) = (Vec::<(usize, Range<usize>)>::new(), Vec::new(), 0..0);
        for y in 0..self.height {
            let (row, first, mut end) = (self.row(y), runs.len(), 0);
            while let Some(start) = row[end..].iter().position(|&value| value > threshold).map(|skipped| end + skipped)
            {
                end = start + row[start..].iter().take_while(|&&value| value > threshold).count();
                parents.push(runs.len());
                above.start += runs[above.clone()].iter().take_while(|run| run.1.end < start).count();
                for other in above.clone().take_while(|&other| runs[other].1.start <= end) {
                    let [a, b] = [other, runs.len()].map(|run| root(&mut parents, run));
                    parents[a.max(b)] = a.min(b);
                }
                runs.push((y, start..end));
            }
            above = first..runs.len();
        }
        let mut patches = vec![Vec::new(); runs.len()];
        runs.into_iter().enumerate().for_each(|(index, run)| patches[root(&mut parents, index)].push(run));
        patches.retain(|patch| !patch.is_empty());
        patches
    }
}

pub(crate) fn gaussian(sigma: f32) -> Vec<f32> {
    let reach = (3.0 * sigma).round() as i32;
    let weights: Vec<f32> = (-reach..=reach).map(|i| (-0.5 * (i as f32 / sigma.max(1e-3)).powi(2)).exp()).collect();
    let total: f32 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blur_and_sampling_keep_a_ramp() {
        let ramp = FloatImage::from_fn(40, 30, |x, y| x as f32 + 2.0 * y as f32);
        assert!((ramp.blurred(2.0, 1.0).sample(20.75, 10.5) - 40.25).abs() < 1e-3);
        assert!((ramp.shrunk(2).sample(10.0, 5.0) - ramp.sample(20.0, 10.0)).abs() < 1e-3);
    }

    #[test]
    fn patches_join_at_corners_only() {
        let plane = FloatImage::from_fn(6, 3, |x, y| f32::from(x == y || x == 5));
        assert_eq!(plane.patches_above(0.5).iter().map(Vec::len).collect::<Vec<_>>(), [3, 3]);
    }
}
