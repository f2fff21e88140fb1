//! A photo, or part of one, as the rasteriser wants it: free of distortion and cut into tiles.

use nalgebra::{IsometryMatrix3, Vector2};
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::intake::Photo;
use pitchline_imaging::lanes::*;
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_optics::camera::{Intrinsics, View};

use crate::backdrop::Backdrop;
use crate::tile::{BLOCK, Behind, SIDE, Tile, pixel_in_tile};

/// An ideal camera on a window of a view.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// The window as a view of its own, with no distortion.
    pub view: View,
    source: Intrinsics,
}

impl Window {
    /// `bounds` is in the view's undistorted pixels; `shrink` of those make one pixel of the window.
    pub fn new(view: &View, bounds: PixelBox, shrink: f64) -> Self {
        let (source, corner) = (view.lens, [bounds.left, bounds.top].map(|edge| f64::from(edge.floor())));
        let [width, height] =
            [bounds.width(), bounds.height()].map(|size| (f64::from(size) / shrink).ceil().max(1.0) as u32);
        let lens = Intrinsics {
            focal_px: source.focal_px.map(|focal| focal / shrink),
            centre_px: [0, 1].map(|axis| (source.centre_px[axis] - corner[axis]) / shrink),
            ..Intrinsics::pinhole(width, height, 1.0)
        };
        Self { view: View { lens, ..*view }, source }
    }

    pub fn whole(view: &View, shrink: f64) -> Self {
        Self::new(view, [0.0, 0.0, view.lens.width as f32, view.lens.height as f32].into(), shrink)
    }

    /// The photo's red, green and blue through this window, and a plane that is 1 where the photo reaches.
    pub fn cut(&self, photo: &Photo) -> ([FloatImage; 3], FloatImage) {
        let lens = &self.view.lens;
        // Every pixel of the photo has to count, so a window that shrinks is read finely first.
        let samples = (self.source.focal_px[0] / lens.focal_px[0] - 0.2).ceil().max(1.0) as usize;
        let [width, height] = [lens.width, lens.height].map(|side| side as usize);
        let mut planes = [(); 4].map(|()| FloatImage::filled(width, height, 0.0));
        let mut fine = [(); 4].map(|()| vec![0.0; (width * samples).next_multiple_of(LANES)]);
        for y in 0..height {
            fine.iter_mut().for_each(|sums| sums.fill(0.0));
            for fine_y in y * samples..(y + 1) * samples {
                dispatch!(Level::new(), simd => self.add_row(simd, photo, fine_y, samples, &mut fine));
            }
            for (plane, fine) in planes.iter_mut().zip(&fine) {
                for (cell, sums) in plane.values[y * width..][..width].iter_mut().zip(fine.chunks_exact(samples)) {
                    *cell = sums.iter().sum::<f32>() / (samples * samples) as f32;
                }
            }
        }
        let [red, green, blue, covered] = planes;
        ([red, green, blue], covered)
    }

    /// Adds a row's colours and cover to `sums`, on a grid with `samples` cells along each of the window's pixels.
    #[inline(always)]
    fn add_row<S: Simd>(&self, simd: S, photo: &Photo, y: usize, samples: usize, sums: &mut [Vec<f32>; 4]) {
        let lens = &self.view.lens;
        let [centre_x, centre_y] = lens.centre_px.map(|centre| (centre * samples as f64 - 0.5) as f32);
        let [focal_x, focal_y] = lens.focal_px.map(|focal| (focal * samples as f64) as f32);
        let zero = f32x16::splat(simd, 0.0);
        let down = zero + (y as f32 - centre_y) / focal_y;
        for first in (0..sums[0].len()).step_by(LANES) {
            let [x, y] = self.source.pixels([(counting(simd, first) - centre_x) / focal_x, down]);
            let is_within_width = x.simd_ge(0.0) & x.simd_lt(self.source.width as f32);
            let is_inside = is_within_width & y.simd_ge(0.0) & y.simd_lt(self.source.height as f32);
            let [red, green, blue] = photo.sample_lanes(simd, [x, y]);
            for (sums, values) in sums.iter_mut().zip([red, green, blue, is_inside.select(zero + 1.0, zero)]) {
                let sums = &mut sums[first..first + LANES];
                (f32x16::from_slice(simd, sums) + values).store_slice(sums);
            }
        }
    }
}

/// What the splats should look like from one camera.
pub struct Target {
    pub(crate) world_to_camera: IsometryMatrix3<f32>,
    pub(crate) focal: Vector2<f32>,
    pub(crate) centre: Vector2<f32>,
    pub(crate) size: [usize; 2],
    pub(crate) tiles_across: usize,
    pub(crate) tiles: Vec<Tile>,
    /// What the splats are drawn over, in each tile.
    pub(crate) behind: Vec<Behind>,
    pub total_weight: f32,
}

impl Target {
    /// `view` has no distortion. `weights` says how much each pixel counts in the loss.
    pub fn new(view: &View, channels: &[FloatImage; 3], weights: &FloatImage) -> Self {
        let tiles_across = weights.width.div_ceil(SIDE);
        let mut tiles = vec![Tile::default(); tiles_across * weights.height.div_ceil(SIDE)];
        for y in 0..weights.height {
            for x in 0..weights.width {
                let (tile, (block, lane)) = (&mut tiles[y / SIDE * tiles_across + x / SIDE], pixel_in_tile(x, y));
                for (channel, plane) in channels.iter().chain([weights]).enumerate() {
                    tile.0[block][channel][lane] = plane[(x, y)];
                }
            }
        }
        Self {
            world_to_camera: nalgebra::convert(view.world_to_camera.cast::<f32>()),
            focal: Vector2::from(view.lens.focal_px).cast(),
            centre: Vector2::from(view.lens.centre_px).cast(),
            size: [weights.width, weights.height],
            tiles_across,
            behind: vec![Behind::BLACK; tiles.len()],
            tiles,
            total_weight: weights.values.iter().sum::<f32>().max(1.0),
        }
    }

    /// Has the splats drawn over a backdrop, in place of black.
    pub(crate) fn over(mut self, backdrop: &Backdrop) -> Self {
        for y in (0..self.size[1]).step_by(BLOCK) {
            for x in (0..self.size[0]).step_by(BLOCK) {
                let middle = [x, y].map(|edge| (edge + BLOCK / 2) as f32);
                let (block, _) = pixel_in_tile(x, y);
                self.behind[y / SIDE * self.tiles_across + x / SIDE].0[block] = backdrop.colour(middle, self.size);
            }
        }
        self
    }
}
