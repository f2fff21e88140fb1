//! Raised metal: a blot on which the views agree better when it is lifted into a dome.

use pitchline_core::measurement::Dimension;
use pitchline_core::plane::Plane;
use pitchline_core::region::DefectKind;
use pitchline_metrology::sctd::SMALLEST_DEPTH;

use super::closeup::{CloseUp, Purpose, close_ups, disagreement};
use super::patches::Patch;
use super::sites::site_around;
use super::unrolled::Unrolled;
use super::viewer::Viewer;
use crate::findings::Finding;

/// In pitches.
const TALLEST: f64 = 0.4;
const WIDEST: f32 = 2.0;
/// The dome must leave at most this share of the disagreement. Lint hides little of the thread, so it does not.
const MOST_LEFT: f32 = 0.75;
/// What stands in a root, this many pitches or more from the crest, is far more often oil or a chip than metal.
const ROOT: f64 = 0.36;

pub fn burr(map: &Unrolled, viewers: &[Viewer], blot: &Patch) -> Option<Finding> {
    let (grid, helicoid, bounds) = (&map.grid, &map.grid.fit.helicoid, blot.bounds);
    let (centre, [middle_x, middle_y]) = (blot.centre(map)?, bounds.centre());
    if helicoid.place(&centre).offset.abs() > ROOT * helicoid.pitch()
        || bounds.width().max(bounds.height()) > grid.cells(WIDEST)
    {
        return None;
    }
    let views = close_ups(helicoid, viewers, &site_around(grid, bounds, Purpose::Depth))?;
    let details: Vec<Plane> = views.iter().map(CloseUp::detail).collect();
    let cells = pitchline_clouds::thinned(&blot.cells, 300);
    // A blot is wider than what makes it, because oblique views smear that sideways.
    let mismatch = |height: f64, [narrower, shorter]: [f32; 2]| {
        let of_cell = |&(x, y): &(usize, usize)| {
            let (x, y) = (x as f32 + 0.5, y as f32 + 0.5);
            let from_top = ((x - middle_x) / (narrower * bounds.width())).powi(2)
                + ((y - middle_y) / (shorter * bounds.height())).powi(2);
            let radius = helicoid.profile.radius(helicoid.offset(grid.level(y)))
                + height * f64::from((1.0 - 4.0 * from_top).max(0.0).powi(2));
            let point = helicoid.point(grid.angle(x), grid.level(y), radius);
            let seen = |(each, detail): (&CloseUp, &Plane)| {
                each.view.project(&point).map_or(0.0, |at| detail.sample(at.x as f32, at.y as f32))
            };
            disagreement(&views.iter().zip(&details).map(seen).collect::<Vec<_>>())
        };
        cells.iter().map(of_cell).sum::<f32>()
    };
    let heights = (2..=20u8).map(|step| f64::from(step) / 20.0 * TALLEST * helicoid.pitch());
    let shapes = [0.8, 1.0, 1.25].into_iter().flat_map(|narrower| [0.9, 1.15, 1.45].map(|shorter| [narrower, shorter]));
    let trials = shapes.flat_map(|shape| heights.clone().map(move |height| (height, shape)));
    let (left, height, [narrower, shorter]) =
        trials.map(|(height, shape)| (mismatch(height, shape), height, shape)).min_by(|a, b| a.0.total_cmp(&b.0))?;
    if left > MOST_LEFT * mismatch(0.0, [1.0; 2]) || height < SMALLEST_DEPTH * helicoid.pitch() {
        return None;
    }
    let [length, width] =
        [narrower * bounds.width(), shorter * bounds.height()].map(|cells| f64::from(cells) * grid.cell_mm);
    let sizes = [(Dimension::Length, length), (Dimension::Width, width), (Dimension::Depth, height)];
    let profile = (-30..=30)
        .map(|step| f64::from(step) / 20.0)
        .map(|x| [x * length / 2.0, height * (1.0 - x * x).max(0.0).powi(2)]);
    let finding = Finding::at(DefectKind::Other, centre).sized(
        "raised metal: a dome fitted to the views",
        sizes.map(|(dimension, size)| (dimension, size, 0.3 * size)),
    );
    Some(finding.plotted("arc along the tooth, mm", "the fitted dome, mm", profile.collect()))
}
