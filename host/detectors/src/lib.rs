//! The detectors. Each is a pure function from an input to what it found and what it covered. None knows a limit, and
//! none gives a verdict.

pub mod cloud;
mod findings;
pub mod height_map;
pub mod photos;
pub mod surface_cloud;

use pitchline_clouds::Point;
use pitchline_judge::{Coverage, Findings, Note, Reason};
use pitchline_metrology::ends::End;
use pitchline_metrology::fit::Fit;
use pitchline_metrology::gauge::MeasurementError;
use pitchline_metrology::helicoid::HelicalCoordinates;
use pitchline_numerics::interval::Interval;

#[derive(Default)]
pub struct Observed {
    pub findings: Findings,
    pub doubts: Vec<Reason>,
    pub coverage: Coverage,
    pub notes: Vec<Note>,
}

/// One thread as photos or a cloud show it.
pub struct ObservedThread {
    pub fit: Fit,
    pub ends: [End; 2],
    /// The heights that were searched for defects.
    pub evaluated: Interval,
    /// What the sizes are measured from.
    pub places: Vec<HelicalCoordinates>,
    pub error: MeasurementError,
    /// The tops of burrs and nicks, which a ring has to clear.
    pub raised: Vec<Point>,
    pub observed: Observed,
}
