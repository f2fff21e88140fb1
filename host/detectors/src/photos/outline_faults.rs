//! Places where a backlit outline leaves the thread or its ends, and no defect accounts for it.

use pitchline_clouds::Point;
use pitchline_judge::{Cause, Finding, FrameFault, Reason};
use pitchline_metrology::ends::{End, is_fault};
use pitchline_metrology::fit::SMALLEST_DEPTH;
use pitchline_metrology::helicoid::HelicalCoordinates;
use pitchline_results::defect::DefectName;
use pitchline_results::requirement::Check;

use super::outline::Outlines;
use super::scan_faults::about_frames;
use crate::Observed;

/// An outline must stray on this many rows running.
const FEWEST_ROWS: usize = 3;
const MOST_NAMED: usize = 3;

/// `by_frame[i]` is the outline of `outlines.frames[i]`, row by row. Returns the places where dirt may be the cause.
pub fn check(
    outlines: &Outlines,
    ends: &[End; 2],
    by_frame: &[Vec<HelicalCoordinates>],
    observed: &mut Observed,
) -> Vec<Point> {
    let fit = &outlines.fit;
    let helicoid = &fit.helicoid;
    let pitch = helicoid.pitch();
    let limit = (0.5 * SMALLEST_DEPTH * pitch).max(1.5 * fit.tolerance()).max(outlines.pixel_mm);
    let strays = |place: &HelicalCoordinates| place.distance.abs() > limit && is_fault(fit, ends, place);
    let mut departures: Vec<(Point, f64)> = Vec::new();
    let mut unfit = Vec::new();
    for (frame, outline) in outlines.frames.iter().zip(by_frame) {
        let in_span = outline.iter().filter(|place| fit.span.contains(place.height)).count();
        let is_in_view = frame.view.shows(&helicoid.axis_point(fit.span.middle()));
        let is_lacking = is_in_view && (in_span as f64) < pitch / outlines.pixel_mm;
        if is_lacking || 4 * outline.iter().filter(|place| strays(place)).count() > in_span.max(FEWEST_ROWS * 20) {
            unfit.push(&frame.name);
            continue;
        }
        let runs = outline.chunk_by(|a, b| strays(a) == strays(b));
        let middles = runs.filter(|run| run.len() >= FEWEST_ROWS && strays(&run[0])).map(|run| run[run.len() / 2]);
        departures
            .extend(middles.map(|place| (helicoid.point(place.angle, place.level, place.radius), place.distance)));
    }
    let dips = ends.iter().filter(|end| !end.is_damaged()).flat_map(|end| &end.dips);
    departures.extend(dips.map(|dip| (dip.position, -dip.depth)));

    // An outline tells the angle of a fault only roughly.
    let slack = pitch + 0.2 * helicoid.major_radius();
    let mut faults: Vec<(Point, f64)> = Vec::new();
    for (point, distance) in departures {
        let explains = |finding: &Finding| {
            let has_shape = !matches!(finding.name, DefectName::Scratch | DefectName::Corrosion);
            has_shape && finding.name.is_raised() == (distance > 0.0) && finding.reaches(&point, slack)
        };
        if !observed.findings.0.iter().any(explains) && faults.iter().all(|(other, _)| (other - point).norm() > slack) {
            faults.push((point, distance));
        }
    }
    observed.doubts.extend(about_frames(unfit.into_iter(), FrameFault::OtherOutline).map(Reason::doubt));
    for &(point, distance) in faults.iter().take(MOST_NAMED) {
        let cause = if distance > 0.0 {
            Cause::OutlineProud { height: distance }
        } else {
            Cause::OutlineShort { depth: -distance }
        };
        observed.doubts.push(Reason::doubt(cause).of(Check::Shape).at(point));
    }
    faults.iter().filter(|fault| fault.1 > 0.0).map(|fault| fault.0).collect()
}
