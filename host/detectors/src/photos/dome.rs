//! Raised metal: a blob on which the views agree better when it is lifted into a dome.

use pitchline_clouds::Point;
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::lanes::*;
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_judge::{Budget, Finding};
use pitchline_metrology::fit::SMALLEST_DEPTH;

use super::closeup::{CloseUp, Purpose, SeenLine, close_ups, disagreement};
use super::grid::Grid;
use super::lump::{Dome, Lump};
use super::patches::Patch;
use super::sites::site_around;
use super::unrolled::Unrolled;
use super::viewer::Viewer;
use crate::findings::name_raised;

/// In pitches.
const TALLEST: f32 = 0.35;
const WIDEST_BLOB: f32 = 1.6;
/// The dome must leave at most this share of the disagreement under it. Lint hides little of the thread, so it does not.
const MOST_LEFT: f32 = 0.85;
/// A dome that lies beside its mark is the best of many places that were tried, so it has to explain more.
const MOST_LEFT_IF_BESIDE: f32 = 0.8;
/// This share is enough when the outline shows the dome too.
const MOST_LEFT_IF_OUTLINED: f32 = 0.95;
/// Anything narrower, in pitches, is a fibre or chance.
const LEAST_REACH: f32 = 0.26;
/// What stands in a root, this many pitches or more from the crest, is far more often oil or a chip than metal.
const ROOT: f64 = 0.36;
/// With no outline to go by, a glossy dome may be this share higher than its texture says.
const HIDDEN_BY_GLINT: f64 = 0.5;
/// Half the side of the window that is compared, in pitches, and the samples along that half.
const HALF_WINDOW: f32 = 0.75;
const HALF_SAMPLES: i8 = 15;
const LIFTS: u8 = 36;

/// The surroundings of a blob, in pitches from its middle.
struct Window<'a> {
    grid: &'a Grid,
    middle: [f32; 2],
    views: Vec<CloseUp>,
}

/// How much the views disagree on one place, for each height that it may be lifted to.
struct Disagreements {
    at: [f32; 2],
    by_lift: FloatImage,
}

fn samples() -> impl Iterator<Item = f32> {
    (-HALF_SAMPLES..=HALF_SAMPLES).map(|step| f32::from(step) / f32::from(HALF_SAMPLES) * HALF_WINDOW)
}

impl Window<'_> {
    fn point(&self, [x, y]: [f32; 2], lift: f32) -> Point {
        let at = [self.middle[0] + self.grid.cells(x), self.middle[1] + self.grid.cells(y)];
        self.grid.lifted_point(at, f64::from(lift) * self.grid.fit.helicoid.pitch())
    }

    /// At the picture's edge, the repeated border would match at any height.
    fn is_in_view(&self, at: [f32; 2]) -> bool {
        let point = self.point(at, 0.0);
        let shows = |each: &CloseUp| {
            each.view.project(&point).is_some_and(|at| each.covered.sample(at.x as f32, at.y as f32) > 0.99)
        };
        self.views.iter().all(shows)
    }

    #[inline(always)]
    fn by_lift<S: Simd>(&self, simd: S, at: [f32; 2]) -> Vec<f32> {
        let foot_and_top = [self.point(at, 0.0), self.point(at, TALLEST)];
        let lines: Vec<SeenLine> = self.views.iter().map(|each| SeenLine::through(&each.view, foot_and_top)).collect();
        let mut values = vec![f32x16::splat(simd, 0.0); lines.len()];
        let mut by_lift = Vec::with_capacity(usize::from(LIFTS) + LANES);
        while by_lift.len() < LIFTS.into() {
            let shares = counting(simd, by_lift.len()) / f32::from(LIFTS - 1);
            for ((value, line), each) in values.iter_mut().zip(&lines).zip(&self.views) {
                // A burr has shading of its own, which only the finest band leaves out.
                *value = line.sample(simd, &each.bands[0], shares);
            }
            by_lift.extend(disagreement(simd, &values).to_array());
        }
        by_lift.truncate(LIFTS.into());
        by_lift
    }

    /// Tabled once, so that trying a dome costs only a sum.
    fn disagreements(&self) -> Vec<Disagreements> {
        let table = |at: [f32; 2]| {
            let values = dispatch!(Level::new(), simd => self.by_lift(simd, at));
            Disagreements { at, by_lift: FloatImage { width: LIFTS.into(), height: 1, values } }
        };
        samples().flat_map(|y| samples().map(move |x| [x, y])).filter(|&at| self.is_in_view(at)).map(table).collect()
    }
}

/// The disagreement under a dome while the surface is left as it is, and once it is lifted.
fn before_and_after(tables: &[Disagreements], dome: Dome) -> [f32; 2] {
    let lifted = tables.iter().map(|table| (dome.lift(table.at), &table.by_lift)).filter(|(lift, _)| *lift > 0.01);
    lifted.fold([1e-3; 2], |[before, after], (lift, table)| {
        [before + table[(0, 0)], after + table.sample(0.5 + lift / TALLEST * f32::from(LIFTS - 1), 0.5)]
    })
}

pub fn may_be_burr(map: &Unrolled, blob: &Patch) -> bool {
    blob.centre(map).is_some() && blob.bounds.width().max(blob.bounds.height()) <= map.grid.cells(WIDEST_BLOB)
}

pub fn burr(map: &Unrolled, viewers: &[Viewer], blob: &Patch) -> Option<Finding> {
    let grid = &map.grid;
    let helicoid = &grid.fit.helicoid;
    let pitch = helicoid.pitch();
    let middle = blob.bounds.centre();
    let bounds = PixelBox::from([middle[0], middle[1], 0.0, 0.0]).grown(grid.cells(HALF_WINDOW));
    let window =
        Window { grid, middle, views: close_ups(helicoid, viewers, &site_around(grid, bounds, Purpose::Depth))? };
    if !window.is_in_view([0.0, -0.3]) || !window.is_in_view([0.0, 0.3]) {
        return None;
    }
    let tables = window.disagreements();
    let gain = |dome: Dome| {
        let [before, after] = before_and_after(&tables, dome);
        before - after
    };
    let dome = Dome::TYPICAL.cheapest_near(|dome| -gain(dome));
    let [before, after] = before_and_after(&tables, dome);
    let share_left = after / before;
    let place = helicoid.locate(&window.point(dome.centre, dome.height));
    let is_hinted = share_left < MOST_LEFT_IF_OUTLINED && dome.reach >= LEAST_REACH;
    // A glossy burr's glints may hide it from the match altogether, but they make a broad mark.
    let is_broad = blob.bounds.width().min(blob.bounds.height()) > grid.cells(LEAST_REACH);
    if !is_hinted && !is_broad {
        return None;
    }
    let is_burr = |lump: &Lump| {
        (SMALLEST_DEPTH as f32..=TALLEST).contains(&lump.dome.height)
            && lump.dome.reach > 0.8 * LEAST_REACH
            && helicoid.locate(&lump.top(grid)).on_tooth.abs() < ROOT
    };
    let name = name_raised(&grid.fit, &grid.ends, place.height);
    // On a run-out the outline stands off the thread anyway.
    let is_on_run_out = grid.end_at(place.height).is_some_and(|end| end.is_closed());
    let outlined =
        (!is_on_run_out).then(|| Lump::on_outlines(grid, viewers, middle, is_hinted.then_some(dome))).flatten();
    if let Some(lump) = outlined.filter(is_burr) {
        return Some(lump.finding(grid, name, "raised metal: a dome fitted to the outlines"));
    }
    let hidden_top = ("its top, which its own glint hides", HIDDEN_BY_GLINT * f64::from(dome.height) * pitch);
    let lump = Lump { middle, dome, height_error: Budget::of([hidden_top]) };
    let most_left = if is_broad || dome.lift([0.0, 0.0]) > 0.0 { MOST_LEFT } else { MOST_LEFT_IF_BESIDE };
    (is_hinted && share_left < most_left && is_burr(&lump))
        .then(|| lump.finding(grid, name, "raised metal: a dome fitted to the views"))
}
