//! The result of an inspection, as report.json holds it and the link carries it back to the rig.

use serde::{Deserialize, Serialize};

use crate::manifest::Job;
use crate::region::DefectKind;
use crate::thread::{Hand, Interval};

pub const FORMAT_VERSION: u32 = 1;

/// Ordered from best to worst, so that the verdict on a whole is the largest among its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Undecided,
    Fail,
}

/// The exit status of a command that could not do its job.
pub const ERROR_STATUS: u8 = 2;

impl Verdict {
    pub fn exit_status(self) -> u8 {
        match self {
            Self::Pass => 0,
            Self::Fail => 1,
            Self::Undecided => 3,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Undecided => "undecided",
            Self::Fail => "fail",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    pub format_version: u32,
    pub verdict: Verdict,
    /// Why the verdict is not a pass, failures first.
    pub reasons: Vec<String>,
    pub job: Job,
    pub thread: Option<Thread>,
    pub defects: Vec<Defect>,
    /// What became of each place that the 2D stage marked.
    pub regions: Vec<RegionOutcome>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thread {
    /// `None` for a thread in no table.
    pub designation: Option<String>,
    pub class: Option<String>,
    pub hand: Hand,
    pub pitch_mm: f64,
    pub major_diameter_mm: f64,
    pub pitch_diameter_mm: f64,
    pub minor_diameter_mm: f64,
    pub virtual_pitch_diameter_mm: Option<f64>,
    /// Each flank's angle to the radius; 30 on a perfect thread.
    pub flank_angles_deg: [f64; 2],
    /// The length of full-form thread that the verdict covers.
    pub span_mm: f64,
    /// Where that span starts and ends, on the axis.
    pub span_ends_mm: [[f64; 3]; 2],
    pub checks: Vec<Check>,
}

/// One size held against its limits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub value_mm: f64,
    /// A value nearer to a limit than this is undecided.
    pub guard_band_mm: f64,
    pub limits_mm: Interval,
    pub verdict: Verdict,
}

/// A size that was not measured is `None`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Defect {
    pub kind: DefectKind,
    pub position_mm: [f64; 3],
    pub length_mm: Option<f64>,
    pub width_mm: Option<f64>,
    pub depth_mm: Option<f64>,
    pub area_mm2: Option<f64>,
    /// How the sizes were measured.
    pub method: String,
    /// A scratch's length by LPDE, where another method gave `length_mm` and LPDE found it too.
    pub lpde_length_mm: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Confirmed,
    Refuted,
    Undecided,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RegionOutcome {
    pub kind: DefectKind,
    pub position_mm: [f64; 3],
    pub views: usize,
    pub outcome: Outcome,
}
