//! The rasteriser's kernel: blends the splats of one tile and differentiates the result, 4 x 4 pixels at a time.
//! It is written once over portable vectors, and compiled for AVX-512, AVX2, SSE and NEON.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use pitchline_clouds::lanes::exp_series;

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

/// A picture's pixel as a block and a lane of its tile.
pub fn pixel_in_tile(x: usize, y: usize) -> (usize, usize) {
    (y % SIDE / BLOCK * BLOCKS_ACROSS + x % SIDE / BLOCK, y % BLOCK * BLOCK + x % BLOCK)
}

/// The splats that touch one tile, nearest first.
pub struct Work {
    corner: [usize; 2],
    splats: Vec<Projected>,
}

/// One splat over one block.
struct Stamp<S: Simd> {
    block: usize,
    dx: f32x16<S>,
    dy: f32x16<S>,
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
        Self { corner, splats: keys.iter().map(|&key| projected[key as u32 as usize]).collect() }
    }

    #[inline(always)]
    fn stamps<S: Simd>(&self, simd: S, splat: &Projected, mut stamp: impl FnMut(Stamp<S>)) {
        let [left, top, right, bottom] = [0, 1, 2, 3].map(|edge| {
            (usize::from(splat.bounds[edge]).saturating_sub(self.corner[edge % 2]) / BLOCK).min(BLOCKS_ACROSS - 1)
        });
        let across = f32x16::from_fn(simd, |lane| (lane % BLOCK) as f32 + 0.5)
            + (self.corner[0] as f32 - splat.footprint.centre[0]);
        let down = f32x16::from_fn(simd, |lane| (lane / BLOCK) as f32 + 0.5)
            + (self.corner[1] as f32 - splat.footprint.centre[1]);
        for row in top..bottom + 1 {
            let dy = down + (row * BLOCK) as i32 as f32;
            for column in left..right + 1 {
                stamp(Stamp {
                    block: (row * BLOCKS_ACROSS + column) % BLOCKS,
                    dx: across + (column * BLOCK) as i32 as f32,
                    dy,
                });
            }
        }
    }

    /// Blends front to back over black. Also returns the count of splat-pixel evaluations.
    #[inline(always)]
    pub fn forward<S: Simd>(&self, simd: S) -> (Tile, usize) {
        let (mut canvas, mut stamps) = (Tile([[[0.0; LANES], [0.0; LANES], [0.0; LANES], [1.0; LANES]]; BLOCKS]), 0);
        for splat in &self.splats {
            let Footprint { conic, opacity, colour, .. } = splat.footprint;
            self.stamps(
                simd,
                splat,
                #[inline(always)]
                |stamp| {
                    let block = &mut canvas.0[stamp.block];
                    let light = f32x16::from_slice(simd, &block[3]);
                    if light.simd_gt(OPAQUE).any_true() {
                        let taken = stamp.height(conic) * opacity * light;
                        for channel in 0..3 {
                            taken
                                .mul_add(colour[channel], f32x16::from_slice(simd, &block[channel]))
                                .store_slice(&mut block[channel]);
                        }
                        (light - taken).store_slice(&mut block[3]);
                        stamps += 1;
                    }
                },
            );
        }
        (canvas, stamps * LANES)
    }

    /// The weighted Charbonnier loss of `canvas` against `target`, and its gradient by each splat's footprint.
    #[inline(always)]
    pub fn backward<S: Simd>(&self, simd: S, canvas: &Tile, target: &Tile, gradients: &mut [Footprint]) -> f32 {
        let zero = f32x16::splat(simd, 0.0);
        // For each block: the loss's gradient by red, green and blue; the remaining light; and that gradient's
        // product with the colour that splats further back still have to add.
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
        for (splat, gradient) in self.splats.iter().zip(gradients) {
            let Footprint { conic, opacity, colour, .. } = splat.footprint;
            let (mut by_colour, mut by_opacity, mut moments, mut drawn) = ([zero; 3], zero, [zero; 5], false);
            self.stamps(
                simd,
                splat,
                #[inline(always)]
                |stamp| {
                    let [red, green, blue, light, behind] = &mut state[stamp.block];
                    if light.simd_gt(OPAQUE).any_true() {
                        let height = stamp.height(conic);
                        let (alpha, own) =
                            (height * opacity, red.mul_add(colour[0], green.mul_add(colour[1], *blue * colour[2])));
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
                        drawn = true;
                    }
                },
            );
            if drawn {
                let (x, y) = (moments[0].reduce_sum() * opacity, moments[1].reduce_sum() * opacity);
                let half = -0.5 * opacity;
                *gradient = Footprint {
                    centre: [conic[0] * x + conic[1] * y, conic[1] * x + conic[2] * y],
                    conic: [
                        half * moments[2].reduce_sum(),
                        -opacity * moments[3].reduce_sum(),
                        half * moments[4].reduce_sum(),
                    ],
                    opacity: by_opacity.reduce_sum(),
                    colour: [by_colour[0].reduce_sum(), by_colour[1].reduce_sum(), by_colour[2].reduce_sum()],
                };
            }
        }
        loss.reduce_sum()
    }
}
