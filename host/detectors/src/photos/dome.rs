//! Raised metal: a blob on which the views agree better when it is lifted into a dome.

use std::f64::consts::FRAC_PI_2;

use pitchline_clouds::{Point, thinned};
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_judge::Finding;
use pitchline_metrology::fit::{SMALLEST_DEPTH, places};
use pitchline_metrology::helicoid::Helicoid;
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::median;
use pitchline_numerics::units::wrap_angle;
use pitchline_results::defect::Dimension;

use super::closeup::{CloseUp, Purpose, close_ups, disagreement};
use super::grid::Grid;
use super::outline::rays_on;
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
/// This share is enough when the outline shows the dome too.
const MOST_LEFT_IF_OUTLINED: f32 = 0.95;
/// Anything narrower, in pitches, is a fibre or chance.
const LEAST_REACH: f32 = 0.26;
/// What stands in a root, this many pitches or more from the crest, is far more often oil or a chip than metal.
const ROOT: f64 = 0.36;
/// Half the side of the window that is compared, in pitches, and the samples along that half.
const HALF_WINDOW: f32 = 0.75;
const HALF_SAMPLES: i8 = 15;
const LIFTS: u8 = 36;

/// All in pitches. The centre counts around and along the thread from the blob's middle.
#[derive(Clone, Copy)]
struct Dome {
    centre: [f32; 2],
    reach: f32,
    height: f32,
}

impl Dome {
    const TYPICAL: Self = Self { centre: [0.0; 2], reach: 0.38, height: 0.17 };
    const COARSE_STEP: Self = Self { centre: [0.12, 0.14], reach: 0.09, height: 0.06 };
    const FINE_STEP: Self = Self { centre: [0.03, 0.035], reach: 0.025, height: 0.015 };

    fn lift(&self, [x, y]: [f32; 2]) -> f32 {
        let from_centre_squared = (x - self.centre[0]).powi(2) + (y - self.centre[1]).powi(2);
        self.height * (1.0 - from_centre_squared / self.reach.powi(2)).max(0.0).powi(2)
    }

    /// The domes up to two steps away in each of the four measures.
    fn neighbours(self, step: Self) -> impl Iterator<Item = Self> {
        (0..625i16).map(move |trial| {
            let [x, y, reach, height] = [1, 5, 25, 125].map(|digit| f32::from(trial / digit % 5 - 2));
            Self {
                centre: [self.centre[0] + x * step.centre[0], self.centre[1] + y * step.centre[1]],
                reach: self.reach + reach * step.reach,
                height: self.height + height * step.height,
            }
        })
    }
}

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

    /// Tabled once, so that trying a dome costs only a sum.
    fn disagreements(&self) -> Vec<Disagreements> {
        let at_lift = |at: [f32; 2], step: u8| {
            let point = self.point(at, TALLEST * f32::from(step) / f32::from(LIFTS - 1));
            // A burr has shading of its own, which only the finest band leaves out.
            let seen = |each: &CloseUp| {
                each.view.project(&point).map_or(0.0, |at| each.bands[0].sample(at.x as f32, at.y as f32))
            };
            disagreement(&self.views.iter().map(seen).collect::<Vec<_>>())
        };
        let table = |at: [f32; 2]| {
            let values = (0..LIFTS).map(|step| at_lift(at, step)).collect();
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

fn best_dome(tables: &[Disagreements]) -> Option<Dome> {
    let with_gain = |dome: Dome| {
        let [before, after] = before_and_after(tables, dome);
        (before - after, dome)
    };
    let best_near = |around: Dome, step: Dome| {
        around.neighbours(step).map(with_gain).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, dome)| dome)
    };
    best_near(best_near(Dome::TYPICAL, Dome::COARSE_STEP)?, Dome::FINE_STEP)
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
    let mut dome = best_dome(&tables)?;
    let [before, after] = before_and_after(&tables, dome);
    let share_left = after / before;
    let top = window.point(dome.centre, dome.height);
    let place = helicoid.locate(&top);
    if share_left > MOST_LEFT_IF_OUTLINED || dome.reach < LEAST_REACH || place.offset.abs() > ROOT * pitch {
        return None;
    }
    // A glossy burr's glints hide its height from the match. Its outline then has to vouch for it. On a run-out the
    // outline stands off the thread anyway.
    let is_on_run_out = grid.end_at(place.height).is_some_and(|end| end.is_closed());
    let proud = if is_on_run_out { 0.0 } else { (standing_proud(helicoid, viewers, &top) / pitch) as f32 };
    let heights = SMALLEST_DEPTH as f32..=TALLEST;
    dome.height = dome.height.max(proud);
    let is_vouched_for = heights.contains(&proud) || share_left < MOST_LEFT;
    if !is_vouched_for || !heights.contains(&dome.height) {
        return None;
    }
    let in_mm = |pitches: f32| f64::from(pitches) * pitch;
    let sizes =
        [(Dimension::Length, 2.0 * dome.reach), (Dimension::Width, 2.0 * dome.reach), (Dimension::Depth, dome.height)];
    // The top of a glossy dome hides in its own glint, so its height is more often too small than too large.
    let sizes = sizes.map(|(dimension, pitches)| (dimension, in_mm(pitches), 0.45 * in_mm(pitches)));
    let profile = samples().map(|along| [along, dome.lift([dome.centre[0] + along, dome.centre[1]])].map(in_mm));
    let finding = Finding::at(name_raised(&grid.fit, &grid.ends, place.height), top)
        .sized("raised metal: a dome fitted to the views and the outline", sizes);
    Some(finding.plotted("arc along the tooth, mm", "the fitted dome, mm", profile.collect()))
}

/// How far the outline stands off the thread at a place, in the frames that see that place edge-on.
fn standing_proud(helicoid: &Helicoid, viewers: &[Viewer], top: &Point) -> f64 {
    let top = helicoid.locate(top);
    let edge_on = viewers.iter().filter(|viewer| {
        (viewer.obliquity(top.angle).abs() - FRAC_PI_2).abs() < 0.2 && (viewer.height - top.height).abs() < viewer.reach
    });
    let proud = |viewer: &Viewer| {
        let outline =
            places(helicoid, &rays_on(helicoid, Interval::at(top.height).grown(helicoid.pitch()), viewer.frame));
        // A median over a fifth of a pitch, which a fibre that crosses the outline does not move.
        let near = outline.iter().filter(|place| {
            (place.height - top.height).abs() < 0.1 * helicoid.pitch()
                && wrap_angle(place.angle - top.angle).abs() < 0.6
        });
        median(near.map(|place| place.distance))
    };
    thinned(&edge_on.collect::<Vec<_>>(), 6).into_iter().map(proud).fold(0.0, f64::max)
}
