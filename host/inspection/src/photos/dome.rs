//! Raised metal: a blot on which the views agree better when it is lifted into a dome.

use std::f64::consts::FRAC_PI_2;

use pitchline_clouds::Point;
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_metrology::helicoid::Helicoid;
use pitchline_metrology::outline::outline_on;
use pitchline_metrology::sctd::SMALLEST_DEPTH;
use pitchline_numerics::stats::median;
use pitchline_numerics::units::wrap_angle;
use pitchline_results::measurement::Dimension;
use pitchline_scan::region::DefectKind;

use super::closeup::{CloseUp, Purpose, close_ups, disagreement};
use super::patches::Patch;
use super::sites::site_around;
use super::unrolled::Unrolled;
use super::viewer::Viewer;
use crate::findings::Finding;

/// In pitches.
const TALLEST: f32 = 0.35;
const WIDEST_BLOT: f32 = 1.6;
/// The dome must leave at most this share of the disagreement under it. Lint hides little of the thread, so it does not.
/// The second share is enough when the outline shows the dome too.
const MOST_LEFT: (f32, f32) = (0.85, 0.95);
/// Anything narrower, in pitches, is a fibre or chance.
const LEAST_REACH: f32 = 0.26;
/// What stands in a root, this many pitches or more from the crest, is far more often oil or a chip than metal.
const ROOT: f64 = 0.36;
/// Half the side of the window that is compared, in pitches, and the samples along that half.
const WINDOW: (f32, i8) = (0.75, 15);

/// Around and along the thread from the blot's middle, then the reach and the height: all in pitches.
type Dome = [f32; 4];

fn lift([x, y, reach, height]: Dome, at: [f32; 2]) -> f32 {
    height * (1.0 - ((at[0] - x).powi(2) + (at[1] - y).powi(2)) / (reach * reach)).max(0.0).powi(2)
}

pub fn may_be_burr(map: &Unrolled, blot: &Patch) -> bool {
    blot.centre(map).is_some() && blot.bounds.width().max(blot.bounds.height()) <= map.grid.cells(WIDEST_BLOT)
}

pub fn burr(map: &Unrolled, viewers: &[Viewer], blot: &Patch) -> Option<Finding> {
    let (grid, helicoid, [middle_x, middle_y]) = (&map.grid, &map.grid.fit.helicoid, blot.bounds.centre());
    let window = PixelBox::from([middle_x, middle_y, 0.0, 0.0]).grown(grid.cells(WINDOW.0));
    let views = close_ups(helicoid, viewers, &site_around(grid, window, Purpose::Depth))?;
    let pitch = helicoid.pitch();
    let point = |[x, y]: [f32; 2], lift: f32| {
        let (angle, level) = (grid.angle(middle_x + grid.cells(x)), grid.level(middle_y + grid.cells(y)));
        helicoid.point(angle, level, helicoid.profile.radius(helicoid.offset(level)) + f64::from(lift) * pitch)
    };
    // At the picture's edge, the repeated border would match at any height.
    let is_in_view = |at: [f32; 2]| {
        views.iter().all(|each| {
            each.view.project(&point(at, 0.0)).is_some_and(|at| each.covered.sample(at.x as f32, at.y as f32) > 0.99)
        })
    };
    if !is_in_view([0.0, -0.3]) || !is_in_view([0.0, 0.3]) {
        return None;
    }
    // Each place's disagreement is tabled by its lift, so that trying a dome costs only a sum.
    const LIFTS: u8 = 36;
    let table = |at: [f32; 2]| {
        let mismatch = |step: u8| {
            let point = point(at, TALLEST * f32::from(step) / f32::from(LIFTS - 1));
            // A burr has shading of its own, which only the finest band leaves out.
            let seen = |each: &CloseUp| {
                each.view.project(&point).map_or(0.0, |at| each.bands[0].sample(at.x as f32, at.y as f32))
            };
            disagreement(&views.iter().map(seen).collect::<Vec<_>>())
        };
        (at, FloatImage { width: LIFTS.into(), height: 1, values: (0..LIFTS).map(mismatch).collect() })
    };
    let steps = || (-WINDOW.1..=WINDOW.1).map(|step| f32::from(step) / f32::from(WINDOW.1) * WINDOW.0);
    let tables: Vec<([f32; 2], FloatImage)> =
        steps().flat_map(|y| steps().map(move |x| [x, y])).filter(|&at| is_in_view(at)).map(table).collect();
    let before_and_after = |dome: Dome| {
        let lifted = tables.iter().map(|(at, table)| (lift(dome, *at), table)).filter(|(lift, _)| *lift > 0.01);
        lifted.fold([1e-3; 2], |[before, after], (lift, table)| {
            [before + table[(0, 0)], after + table.sample(0.5 + lift / TALLEST * f32::from(LIFTS - 1), 0.5)]
        })
    };
    let best = |around: Dome, step: Dome| {
        let nudged = |trial: i16| -> Dome {
            std::array::from_fn(|axis| around[axis] + step[axis] * f32::from(trial / 5i16.pow(axis as u32) % 5 - 2))
        };
        let gain = |dome: Dome| {
            let [before, after] = before_and_after(dome);
            (before - after, dome)
        };
        (0..625).map(nudged).map(gain).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, dome)| dome)
    };
    let dome @ [x, y, reach, height] =
        best(best([0.0, 0.0, 0.38, 0.17], [0.12, 0.14, 0.09, 0.06])?, [0.03, 0.035, 0.025, 0.015])?;
    let ([before, after], top) = (before_and_after(dome), point([x, y], height));
    if after > MOST_LEFT.1 * before || reach < LEAST_REACH || helicoid.locate(&top).offset.abs() > ROOT * pitch {
        return None;
    }
    // A glossy burr's glints hide its height from the match. Its outline then has to vouch for it.
    let proud = (standing_proud(helicoid, viewers, &top) / pitch) as f32;
    let (height, is_outlined) = (height.max(proud), (SMALLEST_DEPTH as f32..TALLEST).contains(&proud));
    if !(is_outlined || after < MOST_LEFT.0 * before) || !(SMALLEST_DEPTH as f32..=TALLEST).contains(&height) {
        return None;
    }
    let sizes = [(Dimension::Length, 2.0 * reach), (Dimension::Width, 2.0 * reach), (Dimension::Depth, height)];
    // The top of a glossy dome hides in its own glint, so its height is more often too small than too large.
    let sizes =
        sizes.map(|(dimension, pitches)| (dimension, f64::from(pitches) * pitch, 0.45 * f64::from(pitches) * pitch));
    let profile = steps()
        .map(|along| [along, lift([x, y, reach, height], [x + along, y])].map(|pitches| f64::from(pitches) * pitch));
    let finding =
        Finding::at(DefectKind::Other, top).sized("raised metal: a dome fitted to the views and the outline", sizes);
    Some(finding.plotted("arc along the tooth, mm", "the fitted dome, mm", profile.collect()))
}

/// How far the outline stands off the thread at a place, in the frames that see that place edge-on.
fn standing_proud(helicoid: &Helicoid, viewers: &[Viewer], top: &Point) -> f64 {
    let top = helicoid.locate(top);
    let edge_on = viewers.iter().filter(|viewer| {
        (viewer.obliquity(top.angle).abs() - FRAC_PI_2).abs() < 0.2 && (viewer.height - top.height).abs() < viewer.reach
    });
    let proud = |viewer: &Viewer| {
        let outline = outline_on(helicoid, top.height, viewer.frame);
        // A median over a fifth of a pitch, which a fibre that crosses the outline does not move.
        let near = outline.iter().filter(|place| {
            (place.height - top.height).abs() < 0.1 * helicoid.pitch()
                && wrap_angle(place.angle - top.angle).abs() < 0.6
        });
        median(near.map(|place| place.distance))
    };
    pitchline_clouds::thinned(&edge_on.collect::<Vec<_>>(), 6).into_iter().map(proud).fold(0.0, f64::max)
}
