//! How much of each cell a stain covers, from how far the cell's colour has gone from the metal's towards the stain's.

use pitchline_imaging::float_image::FloatImage;
use pitchline_numerics::stats::Spread;

use super::contrast::{contrast_of, light_ratio};
use super::finish::chroma;
use super::patches::Patch;
use super::unrolled::Unrolled;

/// A piece of the map, with the share of each cell that a stain covers.
pub struct Cover {
    corner: (usize, usize),
    shares: FloatImage,
}

impl Cover {
    /// Each of the brightness and the two chromas counts by how well it tells the core from its surroundings.
    pub fn around(map: &Unrolled, core: &Patch) -> Self {
        let bounds = core.bounds.grown(map.grid.cells(0.5));
        let corner = (bounds.left as usize, bounds.top as usize);
        let width = (bounds.right as usize).min(map.grid.width) - corner.0;
        let height = (bounds.bottom as usize).min(map.grid.height) - corner.1;
        let piece = |value: &dyn Fn((usize, usize)) -> f32| {
            FloatImage::from_fn(width, height, |x, y| value((corner.0 + x, corner.1 + y))).blurred(0.8, 0.8)
        };
        let planes = [
            piece(&|cell| map.brightness[cell]),
            piece(&|cell| chroma(map.colour_of(cell))[0]),
            piece(&|cell| chroma(map.colour_of(cell))[1]),
        ];
        let mut inside = FloatImage::filled(width, height, 0.0);
        core.cells.iter().for_each(|&(x, y)| inside[(x - corner.0, y - corner.1)] = 1.0);
        let near = inside.blurred(map.grid.cells(0.15), map.grid.cells(0.15));
        let seen = piece(&|cell| map.seen[cell]);
        let spread = |plane: &FloatImage, test: &dyn Fn(usize) -> bool| {
            Spread::of((0..plane.values.len()).filter(|&cell| test(cell)).map(|cell| plane.values[cell].into()))
        };
        let levels = planes.each_ref().map(|plane| {
            let of_core = spread(plane, &|cell| inside.values[cell] > 0.0);
            let of_ring = spread(plane, &|cell| (0.001..0.1).contains(&near.values[cell]) && seen.values[cell] > 0.99);
            let step = of_core.centre - of_ring.centre;
            let weight = step / (of_core.sigma.powi(2) + of_ring.sigma.powi(2) + 1e-4);
            [of_ring.centre, step, weight].map(|value| value as f32)
        });
        // Where half of a cell is stained, the brighter half gives more than half of what is seen.
        let light = light_ratio(levels[0][1]);
        let halves = [contrast_of((1.0 + light) / 2.0) / levels[0][1], light / (1.0 + light), light / (1.0 + light)];
        let total: f32 = levels.iter().map(|[_, step, weight]| step * weight).sum();
        let share = |x: usize, y: usize| {
            let of_plane = |index: usize| {
                let [ring, step, weight] = levels[index];
                let half = if halves[index].is_finite() { halves[index].clamp(0.3, 0.65) } else { 0.5 };
                (planes[index][(x, y)] - ring + (0.5 - half) * step) * weight
            };
            if seen[(x, y)] > 0.99 { (0..3).map(of_plane).sum::<f32>() / total } else { 0.0 }
        };
        Self { corner, shares: FloatImage::from_fn(width, height, share) }
    }

    /// The cells that are covered by more than a share, in the patches that touch `core`.
    pub fn cells_above(&self, share: f32, core: &Patch) -> Vec<(usize, usize)> {
        let on_map = |cells: Vec<(usize, usize)>| {
            Patch::new(cells.into_iter().map(|(x, y)| (x + self.corner.0, y + self.corner.1)).collect())
        };
        let patches = self.shares.patches_above(share).into_iter().filter_map(on_map);
        patches.filter(|patch| patch.bounds.overlap(&core.bounds) > 0.5).flat_map(|patch| patch.cells).collect()
    }

    pub fn at(&self, x: f32, y: f32) -> f32 {
        self.shares.sample(x - self.corner.0 as f32, y - self.corner.1 as f32)
    }
}
