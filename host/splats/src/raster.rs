//! Draws splats into a target's camera and differentiates the loss against it, tile by tile on all cores.

use fearless_simd::{Level, dispatch};
use nalgebra::Vector3;
use pitchline_core::plane::Plane;
use rayon::prelude::*;

use crate::project::{Footprint, Projected, project, unproject};
use crate::splat::Splat;
use crate::target::Target;
use crate::tile::{SIDE, Work, pixel_in_tile};

/// Splats go to the cores in runs of at least this many.
pub(crate) const RUN: usize = 2048;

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
    projected: Vec<Option<Projected>>,
    /// For each tile, its splats in drawing order and their gradients.
    bins: Vec<(Vec<u32>, Vec<Footprint>)>,
    by_footprint: Vec<Footprint>,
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

    fn sort_into_tiles(&mut self, splats: &[Splat], target: &Target) {
        splats.par_iter().with_min_len(RUN).map(|splat| project(splat, target)).collect_into_vec(&mut self.projected);
        let key = |(index, (splat, projected)): (usize, (&Splat, &Option<Projected>))| {
            let distance = match self.order {
                DrawOrder::ByDepth => projected.as_ref()?.depth,
                DrawOrder::Downhill(up) => projected.and(Some(-up.dot(&Vector3::from(splat.position))))?,
            };
            // Flipped so that the bits sort as the numbers do.
            let bits = distance.to_bits() ^ if distance.is_sign_negative() { u32::MAX } else { 1 << 31 };
            Some(u64::from(bits) << 32 | index as u64)
        };
        let mut order: Vec<u64> = splats.iter().zip(&self.projected).enumerate().filter_map(key).collect();
        order.sort_unstable();
        self.bins.resize_with(target.tiles.len(), Default::default);
        self.bins.iter_mut().for_each(|bin| bin.0.clear());
        for index in order.into_iter().map(|key| key as u32) {
            let Some(splat) = &self.projected[index as usize] else { continue };
            let [left, top, right, bottom] = splat.bounds.map(|pixel| usize::from(pixel) / SIDE);
            for row in top..bottom + 1 {
                for column in left..right + 1 {
                    self.bins[row * target.tiles_across + column].0.push(index);
                }
            }
        }
    }

    /// Red, green, blue, and the light that no splat stopped.
    pub fn render(&mut self, splats: &[Splat], target: &Target) -> [Plane; 4] {
        self.sort_into_tiles(splats, target);
        let draw = |(tile, (splats, _)): (usize, &(Vec<u32>, _))| {
            let work = Work { corner: corner(target, tile), splats, projected: &self.projected };
            dispatch!(self.level, simd => work.forward(simd))
        };
        let tiles: Vec<_> = self.bins.par_iter().enumerate().map(draw).collect();
        self.evaluations += tiles.iter().map(|tile| tile.1 as u64).sum::<u64>();
        [0, 1, 2, 3].map(|channel| {
            Plane::from_fn(target.size[0], target.size[1], |x, y| {
                let (block, lane) = pixel_in_tile(x, y);
                tiles[y / SIDE * target.tiles_across + x / SIDE].0.0[block][channel][lane]
            })
        })
    }

    /// The loss summed over the target's pixels. `gradients` receives its gradient by each splat.
    pub fn differentiate(&mut self, splats: &[Splat], target: &Target, gradients: &mut Vec<Splat>) -> f64 {
        self.sort_into_tiles(splats, target);
        let both_ways = |(tile, (splats, gradients)): (usize, &mut (Vec<u32>, Vec<Footprint>))| {
            gradients.clear();
            gradients.resize(splats.len(), Footprint::default());
            let work = Work { corner: corner(target, tile), splats, projected: &self.projected };
            dispatch!(self.level, simd => {
                let (canvas, evaluations) = work.forward(simd);
                (work.backward(simd, &canvas, &target.tiles[tile], gradients), evaluations)
            })
        };
        let by_tile: Vec<(f32, usize)> = self.bins.par_iter_mut().with_max_len(4).enumerate().map(both_ways).collect();
        self.evaluations += by_tile.iter().map(|tile| tile.1 as u64).sum::<u64>();
        // Summed in the tiles' order, so that the result does not depend on the threads.
        self.by_footprint.clear();
        self.by_footprint.resize(splats.len(), Footprint::default());
        for (indices, gradients) in &self.bins {
            for (&index, gradient) in indices.iter().zip(gradients) {
                self.by_footprint[index as usize].add(gradient);
            }
        }
        let back = |(splat, projected, by): (&Splat, &Option<Projected>, &Footprint)| match projected {
            Some(projected) if by.opacity != 0.0 => unproject(splat, target, &projected.footprint, by),
            _ => Splat::default(),
        };
        (splats, &self.projected, &self.by_footprint)
            .into_par_iter()
            .with_min_len(RUN)
            .map(back)
            .collect_into_vec(gradients);
        by_tile.iter().map(|tile| f64::from(tile.0)).sum()
    }

    /// How hard the last picture pulled each splat sideways, per pixel of movement.
    pub(crate) fn pulls(&self) -> impl Iterator<Item = f32> {
        self.by_footprint.iter().map(|by| by.centre[0].abs() + by.centre[1].abs())
    }
}

fn corner(target: &Target, tile: usize) -> [usize; 2] {
    [tile % target.tiles_across * SIDE, tile / target.tiles_across * SIDE]
}
