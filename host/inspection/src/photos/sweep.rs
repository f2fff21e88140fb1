//! The coarse stage of a tooth's reconstruction. Gradient descent moves a splat by a pixel or two, and a broken floor
//! lies tens of pixels below the crest, so each section of the tooth first tries every loss and keeps the one on which
//! the views agree.

use nalgebra::{Point3, Vector3};
use pitchline_core::plane::Plane;
use pitchline_metrology::helicoid::Helicoid;
use rayon::prelude::*;

use super::closeup::{CloseUp, Site};

/// The cost of one pixel's change of loss between sections, where a wholly mismatched section costs about 1.
const STEP_COST: f32 = 0.035;
/// A difference between two views counts up to this size; more is occlusion or a glint.
const LARGEST_DIFFERENCE: f32 = 0.35;

/// How much of one tooth is lost, along a site's angles.
pub struct Losses {
    pub crest_level: f64,
    first_angle: f64,
    angle_step: f64,
    losses: Plane,
}

impl Losses {
    pub fn at(&self, angle: f64) -> f64 {
        self.losses.sample(((angle - self.first_angle) / self.angle_step) as f32 + 0.5, 0.5).into()
    }

    pub fn deepest(&self) -> f64 {
        self.losses.values.iter().copied().fold(0.0, f32::max).into()
    }
}

/// `pixel` is the close-ups' pixel size.
pub fn sweep(helicoid: &Helicoid, site: &Site, crest_level: f64, close_ups: &[CloseUp], pixel: f64) -> Losses {
    let (profile, angle_step, loss_step) = (&helicoid.profile, pixel / helicoid.major_radius(), 0.75 * pixel);
    let half_rows = (0.5 * helicoid.pitch() / (1.3 * pixel)) as i32;
    let offsets: Vec<f64> = (-half_rows..=half_rows).map(|row| f64::from(row) * 1.3 * pixel).collect();
    let intact: Vec<f64> = offsets.iter().map(|&offset| profile.radius(offset)).collect();
    let details: Vec<Plane> =
        close_ups.iter().map(|each| each.bands[0].zip(&each.bands[1], |fine, middle| fine + middle)).collect();
    let trials = (1.1 * profile.depth() / loss_step) as usize + 1;
    let head_on = (0..close_ups.len())
        .min_by(|&a, &b| close_ups[a].obliquity.abs().total_cmp(&close_ups[b].obliquity.abs()))
        .unwrap_or(0);

    let section = |column: usize| {
        let angle = site.angles.min + column as f64 * angle_step;
        let in_camera = |each: &CloseUp| {
            let [foot, out, up] = [(0.0, 0.0), (0.0, 1.0), (1.0, 0.0)].map(|(offset, radius)| {
                each.view.world_to_camera * helicoid.point(angle, crest_level + offset, radius)
            });
            (foot.cast::<f32>(), (out - foot).cast::<f32>(), (up - foot).cast::<f32>())
        };
        let cameras: Vec<(Point3<f32>, Vector3<f32>, Vector3<f32>)> = close_ups.iter().map(in_camera).collect();
        let mut values = vec![0.0; close_ups.len()];
        let mut mismatch = |offset: f64, radius: f64| {
            for (((value, (foot, out, up)), each), detail) in
                values.iter_mut().zip(&cameras).zip(close_ups).zip(&details)
            {
                let (seen, lens) = (foot + out * radius as f32 + up * offset as f32, &each.view.lens);
                let [x, y] =
                    [0, 1].map(|axis| seen[axis] / seen.z * lens.focal_px[axis] as f32 + lens.centre_px[axis] as f32);
                *value = detail.sample(x, y);
            }
            [
                disagreement(&values[..(head_on + 2).min(values.len())]),
                disagreement(&values[head_on.saturating_sub(1)..]),
            ]
        };
        let uncut: Vec<[f32; 2]> =
            offsets.iter().zip(&intact).map(|(&offset, &radius)| mismatch(offset, radius)).collect();
        let trial = |trial: usize| {
            let (floor, mut sums) = (helicoid.major_radius() - trial as f64 * loss_step, [0.0; 2]);
            for row in 0..offsets.len() {
                let [left, right] = if floor < intact[row] { mismatch(offsets[row], floor) } else { uncut[row] };
                sums = [sums[0] + left, sums[1] + right];
            }
            // Near a wall, only the views from the other side see the floor.
            (0.75 * sums[0].min(sums[1]) + 0.25 * sums[0].max(sums[1])) / (offsets.len() as f32 * 0.2)
        };
        (0..trials).map(trial).collect::<Vec<f32>>()
    };
    let costs: Vec<Vec<f32>> = (0..=(site.angles.width() / angle_step) as usize).into_par_iter().map(section).collect();
    let path = cheapest_path(&costs, STEP_COST * (loss_step / pixel) as f32);
    let losses = Plane {
        width: path.len(),
        height: 1,
        values: path.iter().map(|&trial| (trial as f64 * loss_step) as f32).collect(),
    };
    Losses { crest_level, first_angle: site.angles.min, angle_step, losses: losses.blurred(0.8, 0.0) }
}

/// The mean difference between views that are one and two apart.
fn disagreement(values: &[f32]) -> f32 {
    let pairs = values.iter().zip(&values[1..]).chain(values.iter().zip(values.iter().skip(2)));
    pairs.map(|(a, b)| (a - b).abs().min(LARGEST_DIFFERENCE)).sum::<f32>()
        / (2 * values.len()).saturating_sub(3).max(1) as f32
}

/// One trial for each section, with `step_cost` paid for each trial's difference between neighbours (Viterbi).
fn cheapest_path(costs: &[Vec<f32>], step_cost: f32) -> Vec<usize> {
    let cheapest = |totals: &[f32], next: usize, step_cost: f32| {
        let through = |trial: usize| totals[trial] + step_cost * trial.abs_diff(next) as f32;
        (0..totals.len()).map(|trial| (trial, through(trial))).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
    };
    let mut totals = vec![costs[0].clone()];
    for section in &costs[1..] {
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
