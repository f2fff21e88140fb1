//! The depths that are worth trying in each block of a picture, from the points that smaller pictures gave.

use std::collections::HashMap;

use nalgebra::Point3;
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::quantile;
use pitchline_optics::camera::View;

use crate::correlation::BLOCK;

/// A point also guides the blocks that lie within this many pixels.
const MARGIN: f64 = 6.0;
/// A third of a block's pixels at half the size. Fewer points may have missed a surface there.
const FEWEST_POINTS: usize = BLOCK * BLOCK / 12;
/// At each end of a range, this share of the points is taken for false matches.
const FALSE_SHARE: f64 = 0.005;

pub struct Guide {
    /// By column and row.
    blocks: HashMap<[usize; 2], Interval>,
    whole: Interval,
}

impl Guide {
    pub fn new(view: &View, points: impl Iterator<Item = Point3<f64>>) -> Self {
        let mut by_block: HashMap<[usize; 2], Vec<f64>> = HashMap::new();
        let mut all = Vec::new();
        for point in points {
            let Some(pixel) = view.project(&point) else { continue };
            let inverse_depth = (view.world_to_camera * point).z.recip();
            let blocks_near = |at: f64| (at - MARGIN) as usize / BLOCK..=(at + MARGIN) as usize / BLOCK;
            for row in blocks_near(pixel.y) {
                blocks_near(pixel.x).for_each(|column| by_block.entry([column, row]).or_default().push(inverse_depth));
            }
            all.push(inverse_depth);
        }
        let blocks = by_block.into_iter().filter_map(|(block, values)| Some((block, range(values)?))).collect();
        // What the smaller pictures missed may lie before or behind all that they found.
        let whole = range(all).map(|found| found.grown(0.5 * found.width()));
        Self { blocks, whole: whole.unwrap_or(Interval { min: 0.0, max: f64::INFINITY }) }
    }

    /// For the block that starts at this pixel.
    pub fn inverse_depths(&self, left: usize, top: usize) -> Interval {
        self.blocks.get(&[left / BLOCK, top / BLOCK]).copied().unwrap_or(self.whole)
    }
}

fn range(mut values: Vec<f64>) -> Option<Interval> {
    (values.len() >= FEWEST_POINTS)
        .then(|| Interval { min: quantile(&mut values, FALSE_SHARE), max: quantile(&mut values, 1.0 - FALSE_SHARE) })
}
