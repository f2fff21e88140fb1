//! Gathers the deviations of scattered points on a grid.

use pitchline_imaging::float_image::FloatImage;

/// A cell's mean deviation is its sum over its count.
pub struct Raster {
    pub counts: FloatImage,
    pub sums: FloatImage,
}

impl Raster {
    /// `points` are positions in cells, each with its deviation. Those off the grid are left out. A blur of `sigma`
    /// cells closes the holes between the points.
    pub fn of([width, height]: [usize; 2], points: impl Iterator<Item = ([f32; 2], f32)>, sigma: f32) -> Self {
        let mut counts = FloatImage::filled(width, height, 0.0);
        let mut sums = counts.clone();
        for ([x, y], deviation) in points {
            if (0.0..width as f32).contains(&x) && (0.0..height as f32).contains(&y) {
                counts[(x as usize, y as usize)] += 1.0;
                sums[(x as usize, y as usize)] += deviation;
            }
        }
        Self { counts: counts.blurred(sigma, sigma), sums: sums.blurred(sigma, sigma) }
    }

    /// NaN where no point is near.
    pub fn means(&self) -> FloatImage {
        self.sums.zip(&self.counts, |sum, count| sum / count)
    }
}
