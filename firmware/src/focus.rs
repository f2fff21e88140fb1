//! Figures to focus and expose by.

use pitchline_imaging::intake::Photo;
use pitchline_numerics::stats::quantile;

pub struct Reading {
    /// The steepest edges' rise over one pixel, in percent of the picture's contrast. It peaks at the best focus.
    pub sharpness: f64,
    /// The level of the brightest twentieth, of 255.
    pub white: f64,
    /// The share of the pixels that are at full scale.
    pub clipped: f64,
}

impl Reading {
    pub fn of(photo: &Photo) -> Self {
        let mut smooth = photo.grey().blurred(0.7, 0.7);
        let cells = (1..smooth.height).flat_map(|y| (1..smooth.width).map(move |x| (x, y)));
        let slope = |(x, y)| (smooth[(x, y)] - smooth[(x - 1, y)]).hypot(smooth[(x, y)] - smooth[(x, y - 1)]);
        let steepest = quantile(&mut cells.map(slope).collect::<Vec<_>>(), 0.998);
        let [black, white] = [0.05, 0.95].map(|share| quantile(&mut smooth.values, share));
        let clipped = smooth.values.iter().filter(|&&level| level > 0.99).count() as f64 / smooth.values.len() as f64;
        Self { sharpness: 100.0 * steepest / (white - black).max(0.1), white: 255.0 * white, clipped }
    }
}
