//! The rasteriser's kernel: blends the splats of one tile and differentiates the result, 4 x 4 pixels at a time.
//! It is written once over portable vectors, and compiled for AVX-512, AVX2, SSE and NEON.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use pitchline_clouds::lanes::{each, exp_series};

use crate::batch::LANES;
use crate::project::{Footprint, Projected};

pub const SIDE: usize = 32;
pub const BLOCK: usize = 4;
const BLOCKS_ACROSS: usize = SIDE / BLOCK;
const BLOCKS: usize = BLOCKS_ACROSS * BLOCKS_ACROSS;

/// A Gaussian is cut off here, and lowered by its height there so that it ends without a step.
pub const REACH_SIGMAS: f32 = 3.0;
const CUT_OFF: f32 = 0.011_2;
/// Behind this little remaining light, nothing more is drawn.
const OPAQUE: f32 = 2e-3;
/// Blocks are tested for that after this many splats, so that no splat has to wait for the one before it.
const TESTED_AFTER: usize = 32;
/// The loss is the square of an error well below this, and its size well above.
const KNEE: f32 = 0.03;

/// Red, green, blue, and a fourth channel: a target's weight, or a rendering's remaining light.
#[derive(Clone)]
#[repr(align(64))]
pub struct Tile(pub [[[f32; LANES]; 4]; BLOCKS]);

impl Default for Tile {
    fn default() -> Self {
        Self([[[0.0; LANES]; 4]; BLOCKS])
    }
}

/// The colour behind the splats, for each block of a tile.
#[derive(Clone)]
pub struct Behind(pub [[f32; 3]; BLOCKS]);

impl Behind {
    pub const BLACK: Self = Self([[0.0; 3]; BLOCKS]);
}

/// A picture's pixel as a block and a lane of its tile.
pub fn pixel_in_tile(x: usize, y: usize) -> (usize, usize) {
    (y % SIDE / BLOCK * BLOCKS_ACROSS + x % SIDE / BLOCK, y % BLOCK * BLOCK + x % BLOCK)
}

/// A set of a tile's blocks, one bit for each.
type Blocks = u64;

/// The splats that touch one tile, nearest first.
pub struct Work {
    corner: [usize; 2],
    splats: Vec<Projected>,
    /// Where the forward pass drew each splat.
    drawn: Vec<Blocks>,
}

/// The pixel centres of each column and each row of blocks.
struct Grid<S: Simd> {
    across: [f32x16<S>; BLOCKS_ACROSS],
    down: [f32x16<S>; BLOCKS_ACROSS],
}

/// One splat over one block.
struct Stamp<S: Simd> {
    block: usize,
    dx: f32x16<S>,
    dy: f32x16<S>,
}

/// The blocks that a box of pixels touches, in the tile that starts at `corner`.
#[inline(always)]
fn blocks_under(bounds: [u16; 4], corner: [usize; 2]) -> Blocks {
    let block_at =
        |edge: usize| (usize::from(bounds[edge]).saturating_sub(corner[edge % 2]) / BLOCK).min(BLOCKS_ACROSS - 1);
    let [left, top, right, bottom] = each(block_at);
    // A row of blocks is a byte.
    let columns = Blocks::from_ne_bytes([u8::MAX << left & u8::MAX >> (7 - right); BLOCKS_ACROSS]);
    let rows = Blocks::MAX << (8 * top) & Blocks::MAX >> (8 * (7 - bottom));
    columns & rows
}

impl<S: Simd> Grid<S> {
    #[inline(always)]
    fn new(simd: S, corner: [usize; 2]) -> Self {
        let across = f32x16::from_fn(simd, |lane| (lane % BLOCK) as f32 + 0.5);
        let down = f32x16::from_fn(simd, |lane| (lane / BLOCK) as f32 + 0.5);
        let mut grid = Self { across: [across; BLOCKS_ACROSS], down: [down; BLOCKS_ACROSS] };
        for block in 0..BLOCKS_ACROSS {
            grid.across[block] += (corner[0] + block * BLOCK) as f32;
            grid.down[block] += (corner[1] + block * BLOCK) as f32;
        }
        grid
    }

    #[inline(always)]
    fn stamps(&self, [x, y]: [f32; 2], mut left: Blocks, mut stamp: impl FnMut(Stamp<S>)) {
        while left != 0 {
            let block = left.trailing_zeros() as usize;
            left &= left - 1;
            stamp(Stamp {
                block,
                dx: self.across[block % BLOCKS_ACROSS] - x,
                dy: self.down[block / BLOCKS_ACROSS] - y,
            });
        }
    }
}

impl<S: Simd> Stamp<S> {
    /// The lowered Gaussian.
    #[inline(always)]
    fn height(&self, [xx, xy, yy]: [f32; 3]) -> f32x16<S> {
        // exp(-q / 2) as the eighth power of a short series in q / 16.
        let [xx, xy, yy] = [xx / -16.0, xy / -8.0, yy / -16.0];
        let power = self.dx.mul_add(xx, self.dy * xy).mul_add(self.dx, self.dy * self.dy * yy);
        let root = exp_series(power.max(-0.6), 4);
        let fourth = (root * root) * (root * root);
        fourth.mul_add(fourth, -CUT_OFF).max(0.0)
    }
}

impl Work {
    /// Sorts `keys`, whose low halves index `projected`. Copying the splats out lets their cache misses overlap.
    pub fn new(corner: [usize; 2], keys: &mut [u64], projected: &[Projected]) -> Self {
        keys.sort_unstable();
        let splats = keys.iter().map(|&key| projected[key as u32 as usize]).collect();
        Self { corner, splats, drawn: Vec::new() }
    }

    /// Blends front to back. Also returns the count of splat-pixel evaluations.
    #[inline(always)]
    pub fn forward<S: Simd>(&mut self, simd: S, behind: &Behind) -> (Tile, usize) {
        let grid = Grid::new(simd, self.corner);
        let mut canvas = Tile([[[0.0; LANES], [0.0; LANES], [0.0; LANES], [1.0; LANES]]; BLOCKS]);
        let mut open = Blocks::MAX;
        self.drawn.resize(self.splats.len(), 0);
        for (splats, drawn) in self.splats.chunks(TESTED_AFTER).zip(self.drawn.chunks_mut(TESTED_AFTER)) {
            for (splat, blocks) in splats.iter().zip(&mut *drawn) {
                *blocks = blocks_under(splat.bounds, self.corner) & open;
            }
            for (splat, &blocks) in splats.iter().zip(&*drawn) {
                let Footprint { centre, conic, opacity, colour } = splat.footprint;
                grid.stamps(
                    centre,
                    blocks,
                    #[inline(always)]
                    |stamp| {
                        let block = &mut canvas.0[stamp.block];
                        let light = f32x16::from_slice(simd, &block[3]);
                        let taken = stamp.height(conic) * opacity * light;
                        add_colour(block, colour, taken);
                        (light - taken).store_slice(&mut block[3]);
                    },
                );
            }
            open = 0;
            for (index, block) in canvas.0.iter().enumerate() {
                open |= Blocks::from(f32x16::from_slice(simd, &block[3]).simd_gt(OPAQUE).any_true()) << index;
            }
        }
        for (block, &colour) in canvas.0.iter_mut().zip(&behind.0) {
            add_colour(block, colour, f32x16::from_slice(simd, &block[3]));
        }
        let stamps: usize = self.drawn.iter().map(|blocks| blocks.count_ones() as usize).sum();
        (canvas, stamps * LANES)
    }

    /// The weighted Charbonnier loss of `canvas` against `target`, and its gradient by each splat's footprint.
    #[inline(always)]
    pub fn backward<S: Simd>(&self, simd: S, canvas: &Tile, target: &Tile, gradients: &mut [Footprint]) -> f32 {
        let zero = f32x16::splat(simd, 0.0);
        // For each block: the loss's gradient by red, green and blue; the remaining light; and that gradient's
        // product with the colour that splats further back, and the backdrop, still have to add.
        let (mut state, mut loss) = ([[zero; 5]; BLOCKS], zero);
        for ((state, drawn), wanted) in state.iter_mut().zip(&canvas.0).zip(&target.0) {
            let weight = f32x16::from_slice(simd, &wanted[3]);
            for channel in 0..3 {
                let colour = f32x16::from_slice(simd, &drawn[channel]);
                let error = colour - f32x16::from_slice(simd, &wanted[channel]);
                let size = error.mul_add(error, KNEE * KNEE).sqrt();
                loss = weight.mul_add(size - KNEE, loss);
                state[channel] = weight * error / size;
                state[4] = state[channel].mul_add(colour, state[4]);
            }
            state[3] = zero + 1.0;
        }
        let grid = Grid::new(simd, self.corner);
        for ((splat, &blocks), gradient) in self.splats.iter().zip(&self.drawn).zip(gradients) {
            if blocks == 0 {
                continue;
            }
            let Footprint { centre, conic, opacity, colour } = splat.footprint;
            let (mut by_colour, mut by_opacity, mut moments) = ([zero; 3], zero, [zero; 5]);
            grid.stamps(
                centre,
                blocks,
                #[inline(always)]
                |stamp| {
                    let [red, green, blue, light, behind] = &mut state[stamp.block];
                    let height = stamp.height(conic);
                    let alpha = height * opacity;
                    let own = red.mul_add(colour[0], green.mul_add(colour[1], *blue * colour[2]));
                    let taken = alpha * *light;
                    *behind -= own * taken;
                    let by_alpha = own * *light - *behind / (-alpha + 1.0);
                    *light -= taken;
                    by_colour = [
                        taken.mul_add(*red, by_colour[0]),
                        taken.mul_add(*green, by_colour[1]),
                        taken.mul_add(*blue, by_colour[2]),
                    ];
                    by_opacity = by_alpha.mul_add(height, by_opacity);
                    let by_exponent = height.simd_gt(0.0).select(by_alpha * (height + CUT_OFF), zero);
                    let (x, y) = (by_exponent * stamp.dx, by_exponent * stamp.dy);
                    moments = [
                        moments[0] + x,
                        moments[1] + y,
                        x.mul_add(stamp.dx, moments[2]),
                        x.mul_add(stamp.dy, moments[3]),
                        y.mul_add(stamp.dy, moments[4]),
                    ];
                },
            );
            let [x, y, xx, xy, yy] = moments;
            let [red, green, blue] = by_colour;
            let [x, y, xx, xy, yy, red, green, blue] = totals([x, y, xx, xy, yy, red, green, blue]);
            *gradient = Footprint {
                centre: [opacity * (conic[0] * x + conic[1] * y), opacity * (conic[1] * x + conic[2] * y)],
                conic: [-0.5 * opacity * xx, -opacity * xy, -0.5 * opacity * yy],
                opacity: by_opacity.reduce_sum(),
                colour: [red, green, blue],
            };
        }
        loss.reduce_sum()
    }
}

#[inline(always)]
fn add_colour<S: Simd>(block: &mut [[f32; LANES]; 4], colour: [f32; 3], share: f32x16<S>) {
    for (sums, level) in block.iter_mut().zip(colour) {
        share.mul_add(level, f32x16::from_slice(share.simd, sums)).store_slice(sums);
    }
}

/// The sum of each vector's lanes. Adding up two vectors at a time takes a third of the instructions.
#[inline(always)]
fn totals<S: Simd>([a, b, c, d, e, f, g, h]: [f32x16<S>; 8]) -> [f32; 8] {
    let pairs = pairwise(pairwise(pairwise(a, b), pairwise(c, d)), pairwise(pairwise(e, f), pairwise(g, h)));
    pairwise(pairs, pairs).split().0.into()
}

/// The sums of neighbouring lanes: those of `a`, then those of `b`.
#[inline(always)]
fn pairwise<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
    a.unzip_low(b) + a.unzip_high(b)
}
