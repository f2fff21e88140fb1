//! Cells, their size, and work on all rows at once.

use pitchline_clouds::Point;
use pitchline_imaging::float_image::FloatImage;
use rayon::prelude::*;

/// Column and row.
pub type Cell = (usize, usize);

/// In millimetres, from column to column and from row to row.
#[derive(Clone, Copy, Debug)]
pub struct Steps {
    pub x: f64,
    pub y: f64,
}

impl Steps {
    pub fn area(&self) -> f64 {
        self.x * self.y
    }

    pub fn longer(&self) -> f64 {
        self.x.max(self.y)
    }

    pub fn point(&self, (column, row): Cell, height: f64) -> Point {
        Point::new(column as f64 * self.x, row as f64 * self.y, height)
    }

    /// The fewest cells that a defect covers.
    pub fn fewest_cells(&self) -> usize {
        ((crate::SMALLEST_AREA.0 / self.area()) as usize).max(crate::SMALLEST_AREA.1)
    }
}

/// A plane of the same size as `like`, whose rows `fill` writes.
pub fn by_rows(like: &FloatImage, fill: impl Fn(usize, &mut [f32]) + Sync) -> FloatImage {
    let mut plane = FloatImage::filled(like.width, like.height, 0.0);
    plane.values.par_chunks_mut(like.width).enumerate().for_each(|(y, row)| fill(y, row));
    plane
}

/// About `count` cells that hold a number, spread over the plane.
pub fn scattered(plane: &FloatImage, count: usize) -> Vec<Cell> {
    let (all, stride) = (plane.values.len(), (plane.values.len() / count).max(1));
    let index = |place: usize| place * stride + (place.wrapping_mul(2_654_435_761) >> 7) % stride;
    (0..all / stride)
        .map(index)
        .filter(|&index| !plane.values[index].is_nan())
        .map(|index| (index % plane.width, index / plane.width))
        .collect()
}

/// The cells within `reach` of one, itself included.
pub fn around(plane: &FloatImage, (x, y): Cell, reach: usize) -> impl Iterator<Item = Cell> + Clone + use<> {
    let columns = x.saturating_sub(reach)..(x + reach + 1).min(plane.width);
    (y.saturating_sub(reach)..(y + reach + 1).min(plane.height))
        .flat_map(move |row| columns.clone().map(move |column| (column, row)))
}

/// The level that best splits values in two (Otsu 1979).
/// imageproc's takes 8-bit pictures only, and one wild height would squeeze the rest into a few of those levels.
pub fn otsu(mut values: Vec<f32>) -> Option<f32> {
    values.sort_unstable_by(f32::total_cmp);
    let (count, total, mut below) = (values.len() as f64, values.iter().copied().map(f64::from).sum::<f64>(), 0.0);
    let between = |(index, pair): (usize, &[f32])| {
        below += f64::from(pair[0]);
        let share = (index + 1) as f64 / count;
        ((below - share * total).powi(2) / (share * (1.0 - share)), (pair[0] + pair[1]) / 2.0)
    };
    values.windows(2).enumerate().map(between).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}
