//! The coarse stage of a tooth's reconstruction. Gradient descent moves a splat by a pixel or two, and a broken floor
//! lies tens of pixels below the crest, so each section of the tooth first tries every loss and keeps the one on which
//! the views agree.

use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::lanes::*;
use pitchline_numerics::stats::{median, quantile};
use rayon::prelude::*;

use super::closeup::{CloseUp, DETAIL_SIZE, SeenLine, Site, disagreement};
use super::unrolled::Unrolled;

/// The cost of one pixel's change of loss between sections, where a wholly mismatched section costs about 1.
const STEP_COST: f32 = 0.035;
/// How far the rim may move a wall, in pitches, and how much it counts against the views' agreement.
const RIM_REACH: f64 = 0.15;
const RIM_WEIGHT: f32 = 3.0;
/// How much it counts that a row looks odd at all: little, so that any texture outvotes it.
const PATCH_WEIGHT: f32 = 0.4;

/// How much of one tooth is lost, along a site's angles.
pub struct Losses {
    pub crest_level: f64,
    pub first_angle: f64,
    pub angle_step: f64,
    /// One row, with a column for each step.
    pub losses: FloatImage,
}

impl Losses {
    pub fn at(&self, angle: f64) -> f64 {
        self.losses.sample(((angle - self.first_angle) / self.angle_step) as f32 + 0.5, 0.5).into()
    }

    /// Columns' centres are at half-integers.
    pub fn angle_of(&self, column: f32) -> f64 {
        self.first_angle + f64::from(column - 0.5) * self.angle_step
    }

    pub fn deepest(&self) -> f64 {
        self.losses.values.iter().copied().fold(0.0, f32::max).into()
    }
}

/// The sections of one tooth. Columns run along it, rows across it, and trials into it.
struct Sections<'a> {
    map: &'a Unrolled,
    crest_level: f64,
    angles: Vec<f64>,
    /// Each row's offset from the crest, and the intact radius there.
    rows: Vec<(f64, f64)>,
    loss_step: f64,
    trials: usize,
}

/// Needs three close-ups or more. `pixel` is their pixel size.
pub fn sweep(map: &Unrolled, site: &Site, crest_level: f64, close_ups: &[CloseUp], pixel: f64) -> Losses {
    let helicoid = &map.grid.fit.helicoid;
    let (angle_step, row_step, loss_step) = (pixel / helicoid.major_radius(), 1.3 * pixel, 0.75 * pixel);
    let half_rows = (0.5 * helicoid.pitch() / row_step) as i32;
    let sections = Sections {
        map,
        crest_level,
        angles: (0..=(site.angles.width() / angle_step) as u32)
            .map(|column| site.angles.min + f64::from(column) * angle_step)
            .collect(),
        rows: (-half_rows..=half_rows)
            .map(|row| f64::from(row) * row_step)
            .map(|offset| (offset, helicoid.profile.radius(helicoid.offset(offset))))
            .collect(),
        loss_step,
        trials: (1.1 * helicoid.profile.depth() / loss_step) as usize + 1,
    };
    let details: Vec<FloatImage> = close_ups.iter().map(CloseUp::detail).collect();
    let mismatches =
        |&angle: &f64| dispatch!(Level::new(), simd => sections.mismatches(simd, angle, close_ups, &details));
    let mut costs: Vec<Vec<f32>> = sections.angles.par_iter().map(mismatches).collect();
    let residual = sections.residual();
    let step_cost = STEP_COST * (loss_step / pixel) as f32;

    // A face with no texture matches at any depth. How far its patch reaches down the flanks then decides.
    let mut levels = residual.values.clone();
    let odd = (3.0 * quantile(&mut levels, 0.25)).max(0.5 * quantile(&mut levels, 0.9)).max(0.1) as f32;
    for (row, column) in (0..residual.height).flat_map(|row| (0..residual.width).map(move |column| (row, column))) {
        sections.favour_cutting(
            &mut costs[column],
            row,
            PATCH_WEIGHT * (residual[(column, row)] / odd - 1.0).clamp(0.0, 1.0),
        );
    }
    let rough = cheapest_path(&costs, step_cost);

    let (deepest, reach) = (rough.iter().copied().max().unwrap_or(0), (RIM_REACH * helicoid.pitch() / pixel) as usize);
    for row in (0..residual.height).filter(|&row| 5 * sections.first_cut(row) < 4 * deepest) {
        let is_cut: Vec<bool> = rough.iter().map(|&trial| trial >= sections.first_cut(row)).collect();
        for (column, vote) in rim_votes(&is_cut, reach, |column| residual[(column, row)]) {
            sections.favour_cutting(&mut costs[column], row, RIM_WEIGHT * vote);
        }
    }
    let path = cheapest_path(&costs, step_cost);
    let losses = FloatImage::from_fn(path.len(), 1, |column, _| (path[column] as f64 * loss_step) as f32);
    Losses { crest_level, first_angle: site.angles.min, angle_step, losses: losses.blurred(0.8, 0.0) }
}

impl Sections<'_> {
    /// The first trial that cuts into a row.
    fn first_cut(&self, row: usize) -> usize {
        (((self.map.grid.fit.helicoid.major_radius() - self.rows[row].1) / self.loss_step) as usize + 1)
            .min(self.trials)
    }

    fn favour_cutting(&self, costs: &mut [f32], row: usize, amount: f32) {
        if amount != 0.0 {
            costs[self.first_cut(row)..].iter_mut().for_each(|cost| *cost -= amount / self.rows.len() as f32);
        }
    }

    /// How unlike sound thread the intact surface looks, by column and row.
    fn residual(&self) -> FloatImage {
        FloatImage::from_fn(self.angles.len(), self.rows.len(), |column, row| {
            let [x, y] = self.map.grid.position(self.angles[column], self.crest_level + self.rows[row].0);
            self.map.residual.sample(x, y)
        })
    }

    /// For each trial, how much the views disagree on the section at this angle. `details[i]` is `close_ups[i]`'s.
    #[inline(always)]
    fn mismatches<S: Simd>(&self, simd: S, angle: f64, close_ups: &[CloseUp], details: &[FloatImage]) -> Vec<f32> {
        let helicoid = &self.map.grid.fit.helicoid;
        let head_on = close_ups.iter().position(|each| each.obliquity >= 0.0).unwrap_or(close_ups.len() - 1);
        let views_by_side =
            [0..(head_on + 1).max(3), head_on.saturating_sub(1).min(close_ups.len() - 3)..close_ups.len()];
        let on_axis = helicoid.point(angle, self.crest_level, 0.0);
        let lines_to = |end| Vec::from_iter(close_ups.iter().map(|each| SeenLine::through(&each.view, [on_axis, end])));
        let outwards = lines_to(helicoid.point(angle, self.crest_level, 1.0));
        let upwards = lines_to(helicoid.point(angle, self.crest_level + 1.0, 0.0));

        let zero = f32x16::splat(simd, 0.0);
        let mut values = vec![zero; close_ups.len()];
        // For each block of sixteen trials, and each side.
        let mut totals = vec![[zero; 2]; self.trials.div_ceil(LANES)];
        for (row, &(offset, intact)) in self.rows.iter().enumerate() {
            // The trials before this block leave the row as it is, and so does the first one in it.
            let first_block = (self.first_cut(row) - 1) / LANES;
            for block in first_block..totals.len() {
                let floor = counting(simd, block * LANES) * -self.loss_step as f32 + helicoid.major_radius() as f32;
                for (view, value) in values.iter_mut().enumerate() {
                    let start = outwards[view].start + upwards[view].step * offset as f32;
                    *value =
                        SeenLine { start, ..outwards[view] }.sample(simd, &details[view], floor.min(intact as f32));
                }
                for (side, views) in views_by_side.iter().enumerate() {
                    let mismatch = disagreement(simd, &values[views.clone()]);
                    totals[block][side] += mismatch;
                    for uncut in totals.iter_mut().take(if block == first_block { block } else { 0 }) {
                        uncut[side] += mismatch[0];
                    }
                }
            }
        }
        let mut costs = Vec::new();
        for [left, right] in totals {
            // Near a wall, only the views from the other side see the floor.
            let total = left.min(right) * 0.75 + left.max(right) * 0.25;
            costs.extend((total / (self.rows.len() as f32 * DETAIL_SIZE)).to_array());
        }
        costs.truncate(self.trials);
        costs
    }
}

/// A steep wall looks nearly the same when moved a pixel or two, but its rim lies on the intact flank, where the
/// unrolled surface shows it sharply. For the columns of one row near that rim: from 1 where the surface looks as it
/// does within the notch, to -1 where it looks sound.
fn rim_votes(is_cut: &[bool], reach: usize, residual: impl Fn(usize) -> f32) -> Vec<(usize, f32)> {
    let is_near_rim = |column: &usize| {
        is_cut[column.saturating_sub(reach)..(column + reach).min(is_cut.len())].contains(&!is_cut[*column])
    };
    let near: Vec<usize> = (0..is_cut.len()).filter(is_near_rim).collect();
    let level = |cut: bool| {
        median(near.iter().filter(|&&column| is_cut[column] == cut).map(|&column| residual(column).into())) as f32
    };
    let (sound, broken) = (level(false), level(true));
    // A row on which the two look alike has little to say.
    let vote = |column: usize| {
        ((2.0 * residual(column) - sound - broken) / (broken - sound).max(2.0 * sound)).clamp(-1.0, 1.0)
    };
    if broken > sound { near.iter().map(|&column| (column, vote(column))).collect() } else { Vec::new() }
}

/// One trial for each section, with `step_cost` paid for each trial's difference between neighbours (Viterbi).
pub fn cheapest_path(costs: &[Vec<f32>], step_cost: f32) -> Vec<usize> {
    let cheapest = |totals: &[f32], next: usize, step_cost: f32| {
        let through = |trial: usize| totals[trial] + step_cost * trial.abs_diff(next) as f32;
        (0..totals.len()).map(|trial| (trial, through(trial))).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
    };
    let mut totals: Vec<Vec<f32>> = costs.iter().take(1).cloned().collect();
    for section in costs.iter().skip(1) {
        let before = &totals[totals.len() - 1];
        totals.push(
            section.iter().enumerate().map(|(trial, cost)| cost + cheapest(before, trial, step_cost).1).collect(),
        );
    }
    let mut path: Vec<usize> = Vec::new();
    for totals in totals.iter().rev() {
        path.push(path.last().map_or_else(|| cheapest(totals, 0, 0.0), |&next| cheapest(totals, next, step_cost)).0);
    }
    path.reverse();
    path
}
