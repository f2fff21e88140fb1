//! Places where a backlit outline leaves the fitted thread, and no defect accounts for it.

use pitchline_clouds::Point;
use pitchline_imaging::frame::Frame;
use pitchline_metrology::fit::Fit;
use pitchline_metrology::helicoid::HelicalCoordinates;
use pitchline_metrology::sctd::SMALLEST_DEPTH;
use pitchline_scan::region::DefectKind;

use super::doubt_about;
use crate::findings::{Findings, coordinates};

/// An outline must stray on this many rows running.
const FEWEST_ROWS: usize = 3;
const MOST_NAMED: usize = 3;

/// `observations[i]` is the outline of `frames[i]`, row by row.
pub fn check(
    fit: &Fit,
    frames: &[&Frame],
    observations: &[Vec<HelicalCoordinates>],
    pixel: f64,
    findings: &mut Findings,
) {
    let (helicoid, pitch) = (&fit.helicoid, fit.helicoid.pitch());
    let limit = (0.5 * SMALLEST_DEPTH * pitch).max(1.5 * fit.tolerance()).max(pixel);
    let strays = |place: &HelicalCoordinates| fit.answers_for(place) && place.distance.abs() > limit;
    let mut faults: Vec<(Point, f64)> = Vec::new();
    let mut unfit = Vec::new();
    for (frame, outline) in frames.iter().zip(observations) {
        let in_span = outline.iter().filter(|place| fit.span.contains(place.height)).count();
        if (in_span as f64) < pitch / pixel || 4 * outline.iter().filter(|place| strays(place)).count() > in_span {
            unfit.push(*frame);
            continue;
        }
        for run in
            outline.chunk_by(|a, b| strays(a) == strays(b)).filter(|run| run.len() >= FEWEST_ROWS && strays(&run[0]))
        {
            let middle = run[run.len() / 2];
            let point = helicoid.point(middle.angle, middle.level, middle.radius);
            // An outline tells the angle of a fault only roughly.
            let slack = pitch + 0.2 * helicoid.major_radius();
            let is_explained = findings.defects.iter().any(|finding| {
                finding.reaches(&point, slack) && (middle.distance > 0.0) == (finding.defect.kind == DefectKind::Other)
            });
            if !is_explained && faults.iter().all(|(other, _)| (other - point).norm() > slack) {
                faults.push((point, middle.distance));
            }
        }
    }
    findings.doubts.extend(doubt_about(unfit.into_iter(), "showed another outline than the other frames: scan again"));
    findings.dirt.extend(faults.iter().filter(|fault| fault.1 > 0.0).map(|fault| fault.0));
    findings.doubts.extend(faults.iter().take(MOST_NAMED).map(|(point, distance)| {
        let (size, place) = (distance.abs(), coordinates(point));
        if *distance > 0.0 {
            format!(
                "The outline stands {size:.2} mm proud at {place}, from a burr or dirt: clean the part and scan again"
            )
        } else {
            format!("The outline falls {size:.2} mm short at {place}: look at the part there")
        }
    }));
}
