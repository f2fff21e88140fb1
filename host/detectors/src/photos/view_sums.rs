//! What all the views saw of one column of the unrolled surface, summed up for each of its cells.

use std::ops::Range;

use pitchline_imaging::lanes::*;

use super::appearance::{AppearanceModel, MOST_OBLIQUE, Tone, UsualColumn};
use super::grid::Grid;
use super::viewer::Viewer;

/// The squared share of the greatest obliquity within which a view faces a cell: about 20 degrees.
const FACING_SLANT: f32 = 0.1;
const FEWEST_VIEWS: f32 = 3.0;
/// The planes that `Sums::planes` gives.
pub const PLANES: usize = 11;

type Lanes = [f32; LANES];

/// For sixteen cells, one below the other.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Sums {
    /// Of the sound part.
    radius: Lanes,
    views: Lanes,
    /// At the picture's top and bottom only oblique views reach, and they say too little by themselves.
    facing_views: Lanes,
    head_on: Lanes,
    brightness: Lanes,
    redness: Lanes,
    residual: Lanes,
    squares: Lanes,
    /// Of the squared obliquity, its square, and its product with the brightness.
    slant: [Lanes; 3],
    /// Of the signed obliquity times itself, and times the brightness. Each view fades in, so that none makes a step.
    side: [Lanes; 2],
    colour: [Lanes; 3],
    colour_weight: Lanes,
}

pub struct Column {
    x: usize,
    pub blocks: Vec<Sums>,
}

impl Column {
    /// `radii` are those of the full thread, on the rows of one pitch.
    pub fn new(grid: &Grid, x: usize, radii: &[f64]) -> Self {
        let foot = grid.height_of((x, 0));
        let mut blocks = vec![Sums::default(); grid.height.div_ceil(LANES)];
        let cells = blocks.iter_mut().flat_map(|block| &mut block.radius);
        for (y, (radius, &full)) in cells.zip(radii.iter().cycle()).enumerate() {
            *radius = grid.radius(full, y as f32 + 0.5, foot + y as f64 * grid.cell_mm) as f32;
        }
        Self { x, blocks }
    }

    /// Adds what a viewer saw, and returns the mean size of its excess over the look of sound thread.
    pub fn add_view(&mut self, grid: &Grid, viewer: &Viewer, appearance: &AppearanceModel) -> Option<f64> {
        let obliquity = viewer.obliquity(grid.angle(self.x as f32 + 0.5));
        if obliquity.abs() >= MOST_OBLIQUE {
            return None;
        }
        let usual = appearance.at(obliquity);
        let side = (obliquity / MOST_OBLIQUE) as f32;
        dispatch!(Level::new(), simd => self.add(simd, grid, viewer, &usual, side))
    }

    /// The rows whose heights lie between two others.
    fn rows_between(&self, grid: &Grid, low: f64, high: f64) -> Range<usize> {
        let foot = grid.height_of((self.x, 0));
        let row_above = |height: f64| (((height - foot) / grid.cell_mm).ceil() as usize).min(grid.height);
        row_above(low)..row_above(high)
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, grid: &Grid, viewer: &Viewer, usual: &UsualColumn, side: f32) -> Option<f64> {
        let lowest = grid.extent.min.max(viewer.height - viewer.reach);
        let highest = grid.extent.max.min(viewer.height + viewer.reach);
        let rows = self.rows_between(grid, lowest, highest);
        let rows_in_span = self.rows_between(grid, grid.fit.span.min, grid.fit.span.max);
        let meridian = viewer.meridian(grid.angle(self.x as f32 + 0.5)).for_lanes(viewer.height);
        let foot_above_gaze = (grid.height_of((self.x, 0)) - viewer.height) as f32;

        let zero = f32x16::splat(simd, 0.0);
        let (mut misfit, mut compared) = (zero, zero);
        for block in rows.start / LANES..rows.end.div_ceil(LANES) {
            let sums = &mut self.blocks[block];
            let y = counting(simd, block * LANES);
            let above_gaze = y * grid.cell_mm as f32 + foot_above_gaze;
            let (colour, is_in_photo) = meridian.colours(simd, f32x16::from_slice(simd, &sums.radius), above_gaze);
            let is_seen = is_in_photo & is_among(y, &rows);
            let excess = Tone::of(colour).against(usual.lanes_at(simd, block * LANES, above_gaze));
            sums.add(simd, is_seen, colour, excess, side);
            let counts = is_seen & is_among(y, &rows_in_span);
            misfit += counts.select(excess.brightness.abs(), zero);
            compared += counts.select(zero + 1.0, zero);
        }
        let compared = compared.reduce_sum();
        (compared > 0.0).then_some(f64::from(misfit.reduce_sum() / compared))
    }
}

#[inline(always)]
fn is_among<S: Simd>(y: f32x16<S>, rows: &Range<usize>) -> mask32x16<S> {
    y.simd_ge(rows.start as f32) & y.simd_lt(rows.end as f32)
}

#[inline(always)]
fn add_where<S: Simd>(simd: S, is_seen: mask32x16<S>, sums: &mut Lanes, values: impl SimdInto<f32x16<S>, S>) {
    let before = f32x16::from_slice(simd, sums);
    is_seen.select(before + values.simd_into(simd), before).store_slice(sums);
}

impl Sums {
    /// `side` is the view's obliquity, from -1 to 1.
    #[inline(always)]
    fn add<S: Simd>(
        &mut self,
        simd: S,
        is_seen: mask32x16<S>,
        colour: [f32x16<S>; 3],
        excess: Tone<f32x16<S>>,
        side: f32,
    ) {
        let Tone { brightness, redness } = excess;
        let slant = side * side;
        let faded = side * (1.0 - slant).powi(2);
        let weight = 1.01 - slant;
        add_where(simd, is_seen, &mut self.views, 1.0);
        if slant < FACING_SLANT {
            add_where(simd, is_seen, &mut self.facing_views, 1.0);
            add_where(simd, is_seen, &mut self.head_on, brightness);
        }
        add_where(simd, is_seen, &mut self.brightness, brightness);
        add_where(simd, is_seen, &mut self.redness, redness);
        add_where(simd, is_seen, &mut self.residual, brightness.abs());
        add_where(simd, is_seen, &mut self.squares, brightness * brightness);
        add_where(simd, is_seen, &mut self.slant[0], slant);
        add_where(simd, is_seen, &mut self.slant[1], slant * slant);
        add_where(simd, is_seen, &mut self.slant[2], brightness * slant);
        add_where(simd, is_seen, &mut self.side[0], faded * side);
        add_where(simd, is_seen, &mut self.side[1], brightness * faded);
        for (sums, level) in self.colour.iter_mut().zip(colour) {
            add_where(simd, is_seen, sums, level * weight);
        }
        add_where(simd, is_seen, &mut self.colour_weight, weight);
    }

    /// The cells' values in each of the planes of `Unrolled`, in their order there.
    pub fn planes(&self) -> [Lanes; PLANES] {
        let mut planes = [[0.0; LANES]; PLANES];
        for lane in 0..LANES {
            let views = self.views[lane];
            let is_seen = views >= FEWEST_VIEWS && self.facing_views[lane] > 0.0;
            let brightness = self.brightness[lane] / views;
            let slant = self.slant[0][lane];
            let slant_covariance = self.slant[2][lane] - slant * brightness;
            let slant_variance = self.slant[1][lane] - slant * slant / views;
            let values = [
                1.0,
                brightness,
                self.head_on[lane] / self.facing_views[lane],
                slant_covariance / (slant_variance + 0.05),
                self.side[1][lane] / (self.side[0][lane] + 0.02),
                self.redness[lane] / views,
                self.residual[lane] / views,
                (self.squares[lane] / views - brightness * brightness).max(0.0).sqrt(),
                self.colour[0][lane] / self.colour_weight[lane],
                self.colour[1][lane] / self.colour_weight[lane],
                self.colour[2][lane] / self.colour_weight[lane],
            ];
            for (plane, value) in planes.iter_mut().zip(values) {
                plane[lane] = if is_seen { value } else { 0.0 };
            }
        }
        planes
    }
}
