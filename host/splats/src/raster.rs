//! Draws splats into a target's camera and differentiates the loss against it, tile by tile on all cores.

use fearless_simd::{Level, dispatch};
use nalgebra::Vector3;
use pitchline_imaging::float_image::FloatImage;
use rayon::prelude::*;

use crate::batch::{Batch, LANES};
use crate::project::{Footprint, Projected, project, unproject};
use crate::target::Target;
use crate::tile::{BLOCK, SIDE, Work, pixel_in_tile};

/// Batches go to the cores in runs of at least this many.
pub(crate) const RUN: usize = 256;

#[derive(Clone, Copy, Debug)]
pub enum DrawOrder {
    /// Nearest to the camera first.
    ByDepth,
    /// Highest along this direction first, which is right whenever every camera looks down it. Ordering by depth lets
    /// the nearer of two neighbours cover the other, which shifts a surface's texture by view and so biases its depth.
    Downhill(Vector3<f32>),
}

/// Keeps its buffers from one picture to the next.
pub struct Rasteriser {
    order: DrawOrder,
    level: Level,
    projected: Vec<[Projected; LANES]>,
    /// For each tile, its splats (the distance above the index, in one number) and their gradients.
    bins: Vec<(Vec<u64>, Vec<Footprint>)>,
    by_footprint: Vec<[Footprint; LANES]>,
    /// Splat-pixel evaluations of the forward passes so far.
    pub evaluations: u64,
}

impl Rasteriser {
    pub fn new(order: DrawOrder) -> Self {
        Self {
            order,
            level: Level::new(),
            projected: Vec::new(),
            bins: Vec::new(),
            by_footprint: Vec::new(),
            evaluations: 0,
        }
    }

    /// Draws with these vector instructions, in place of the best that the processor has.
    pub fn with_level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    fn deal_into_tiles(&mut self, splats: &[Batch], target: &Target) {
        let up = match self.order {
            DrawOrder::ByDepth => None,
            DrawOrder::Downhill(up) => Some(up),
        };
        self.projected.resize(splats.len(), Default::default());
        (splats, &mut self.projected).into_par_iter().with_min_len(RUN).for_each(|(batch, projected)| {
            dispatch!(self.level, simd => project(simd, batch, target, up, projected));
        });
        self.bins.resize_with(target.tiles.len(), Default::default);
        self.bins.iter_mut().for_each(|bin| bin.0.clear());
        for (index, projected) in (0u64..).zip(self.projected.as_flattened()).filter(|(_, each)| each.rank > 0) {
            let [left, top, right, bottom] = projected.bounds.map(|pixel| usize::from(pixel) / SIDE);
            for row in top..bottom + 1 {
                for column in left..right + 1 {
                    self.bins[row * target.tiles_across + column].0.push(u64::from(projected.rank) << 32 | index);
                }
            }
        }
    }

    /// Red, green, blue, and the light that no splat stopped.
    pub fn render(&mut self, splats: &[Batch], target: &Target) -> [FloatImage; 4] {
        self.deal_into_tiles(splats, target);
        let draw = |(tile, (splats, _)): (usize, &mut (Vec<u64>, _))| {
            let mut work = Work::new(corner(target, tile), splats, self.projected.as_flattened());
            dispatch!(self.level, simd => work.forward(simd, &target.behind[tile]))
        };
        let tiles: Vec<_> = self.bins.par_iter_mut().enumerate().map(draw).collect();
        self.evaluations += tiles.iter().map(|tile| tile.1 as u64).sum::<u64>();
        let [width, height] = target.size;
        [0, 1, 2, 3].map(|channel| {
            let mut plane = FloatImage::filled(width, height, 0.0);
            plane.values.par_chunks_mut(width).with_min_len(SIDE).enumerate().for_each(|(y, row)| {
                for (x, run) in (0..).step_by(BLOCK).zip(row.chunks_mut(BLOCK)) {
                    let ((tile, _), (block, lane)) =
                        (&tiles[y / SIDE * target.tiles_across + x / SIDE], pixel_in_tile(x, y));
                    run.iter_mut().zip(&tile.0[block][channel][lane..]).for_each(|(to, from)| *to = *from);
                }
            });
            plane
        })
    }

    /// The loss summed over the target's pixels. `gradients` receives its gradient by each splat.
    pub fn differentiate(&mut self, splats: &[Batch], target: &Target, gradients: &mut Vec<Batch>) -> f64 {
        self.deal_into_tiles(splats, target);
        let both_ways = |(tile, (splats, gradients)): (usize, &mut (Vec<u64>, Vec<Footprint>))| {
            gradients.clear();
            gradients.resize(splats.len(), Footprint::default());
            let mut work = Work::new(corner(target, tile), splats, self.projected.as_flattened());
            dispatch!(self.level, simd => {
                let (canvas, evaluations) = work.forward(simd, &target.behind[tile]);
                (work.backward(simd, &canvas, &target.tiles[tile], gradients), evaluations)
            })
        };
        let by_tile: Vec<(f32, usize)> = self.bins.par_iter_mut().with_max_len(4).enumerate().map(both_ways).collect();
        self.evaluations += by_tile.iter().map(|tile| tile.1 as u64).sum::<u64>();
        // Summed in the tiles' order, so that the result does not depend on the threads.
        self.by_footprint.clear();
        self.by_footprint.resize(splats.len(), Default::default());
        for (indices, gradients) in &self.bins {
            for (&index, gradient) in indices.iter().zip(gradients) {
                self.by_footprint.as_flattened_mut()[index as u32 as usize].add(gradient);
            }
        }
        gradients.resize(splats.len(), Batch::default());
        (splats, &self.by_footprint, gradients).into_par_iter().with_min_len(RUN).for_each(|(batch, by, gradients)| {
            dispatch!(self.level, simd => unproject(simd, batch, target, by, gradients));
        });
        by_tile.iter().map(|tile| f64::from(tile.0)).sum()
    }

    /// How hard the last picture pulled each splat sideways, per pixel of movement.
    pub(crate) fn pulls(&self) -> impl Iterator<Item = f32> {
        self.by_footprint.as_flattened().iter().map(|by| by.centre[0].abs() + by.centre[1].abs())
    }
}

fn corner(target: &Target, tile: usize) -> [usize; 2] {
    [tile % target.tiles_across * SIDE, tile / target.tiles_across * SIDE]
}
