//! Sizes a line on the unrolled surface, and keeps lint from counting as a scratch.

use pitchline_clouds::Point;
use pitchline_judge::{Cause, Finding, Reason};
use pitchline_results::defect::{DefectName, Dimension};
use pitchline_results::measurement::{Outcome, RegionOutcome};
use pitchline_results::requirement::Check;

use super::line::Mark;
use super::unrolled::Unrolled;
use crate::Observed;

/// A fibre reaches this many pitches from where it stands off the thread.
const FIBRE_REACH: f64 = 2.0;

/// Measured along the thread's surface.
pub fn finding(map: &Unrolled, mark: &Mark, name: DefectName) -> Finding {
    let line = &mark.line;
    let point = |along: f32, beside: f32| map.grid.point(line.at(along, beside).into());
    let node = |step: i16| point(line.half_length * f32::from(step) / 32.0, 0.0);
    let length: f64 = (-32..32).map(|step| (node(step + 1) - node(step)).norm()).sum();
    let [left, right] = mark.edges().map(|beside| point(0.0, beside));
    let mm_per_cell = length / f64::from(2.0 * line.half_length);
    // A faint line's ends are lost in the finish's own texture.
    let sizes = [
        (Dimension::Length, length, 2.5f64.hypot(12.0 * mark.scatter()) * mm_per_cell),
        (Dimension::Width, (right - left).norm(), 2.0 * map.grid.cell_mm),
    ];
    let reach = (1.5 * line.half_length) as i32;
    let profile = (-reach..=reach).map(|step| [f64::from(step) * mm_per_cell, mark.contrast(step as f32).into()]);
    let finding =
        Finding::at(name, node(0)).sized("edges on the unrolled surface", sizes).between([node(-32), node(32)]);
    finding.plotted("along the line, mm", "contrast with its sides", profile.collect())
}

/// A fibre looks like a scratch where it touches the thread, and like dirt where it stands off. So a scratch near
/// suspected dirt becomes a doubt.
pub fn doubt_those_near_dirt(observed: &mut Observed, regions: &mut [RegionOutcome], dirt: &[Point], pitch: f64) {
    let reach = FIBRE_REACH * pitch;
    let is_fibre = |finding: &mut Finding| {
        finding.name == DefectName::Scratch && dirt.iter().any(|place| finding.reaches(place, reach))
    };
    for fibre in observed.findings.0.extract_if(.., is_fibre) {
        for region in regions.iter_mut().filter(|region| fibre.reaches(&region.position_mm.into(), reach / 2.0)) {
            region.outcome = Outcome::Undecided;
        }
        observed.doubts.push(Reason::doubt(Cause::ScratchOrLint).of(Check::Scratches).at(fibre.position()));
    }
}
