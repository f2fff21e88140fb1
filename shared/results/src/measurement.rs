//! The result of an inspection, as report.json holds it and the link carries it back to the rig.

use pitchline_numerics::interval::Interval;
use pitchline_scan::manifest::Job;
use pitchline_scan::region::{DefectKind, ImageSet};
use pitchline_threads::Hand;
use serde::{Deserialize, Serialize};

pub const FORMAT_VERSION: u32 = 1;
/// Patches of one kind that are closer than this are one defect, in millimetres.
pub const MERGE_DISTANCE: f64 = 1.0;

/// Ordered from best to worst, so that the verdict on a whole is the largest among its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Undecided,
    Fail,
}

impl Verdict {
    /// ISO 14253-1: undecided when a limit lies within the value's uncertainty.
    pub fn of(value: f64, uncertainty: f64, limits: Interval) -> Self {
        if limits.grown(-uncertainty).contains(value) {
            Self::Pass
        } else if value + uncertainty < limits.min || value - uncertainty > limits.max {
            Self::Fail
        } else {
            Self::Undecided
        }
    }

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
    /// What the verdict covers, and what it does not.
    #[serde(default)]
    pub notes: Vec<String>,
    pub job: Job,
    pub thread: Option<Thread>,
    pub defects: Vec<Defect>,
    /// What became of each place that the 2D stage marked.
    pub regions: Vec<RegionOutcome>,
}

impl Measurement {
    /// For a part of which nothing could be measured.
    pub fn undecided(job: Job, reason: String) -> Self {
        let (verdict, reasons, notes) = (Verdict::Undecided, vec![reason], Vec::new());
        let (thread, defects, regions) = (None, Vec::new(), Vec::new());
        Self { format_version: FORMAT_VERSION, verdict, reasons, notes, job, thread, defects, regions }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thread {
    /// What the thread measures as; `None` when that is in no table.
    pub designation: Option<String>,
    /// The thread and class whose limits were applied.
    pub held_to: Option<String>,
    pub hand: Hand,
    pub pitch_mm: f64,
    pub major_diameter_mm: f64,
    pub pitch_diameter_mm: f64,
    pub minor_diameter_mm: f64,
    /// The pitch diameter of the smallest perfect ring that would screw on.
    pub virtual_pitch_diameter_mm: Option<f64>,
    /// Each flank's angle to the radius; 30 on a perfect thread.
    pub flank_angles_deg: [f64; 2],
    /// How much longer the span's turns are than they should be.
    pub lead_error_mm: Option<f64>,
    /// How much the pitch diameter grows from the span's first end to its second.
    pub taper_mm: f64,
    /// The range of the pitch radius around the thread.
    pub roundness_mm: f64,
    /// The length of full-form thread that the verdict covers.
    pub span_mm: f64,
    /// Where that span starts and ends, on the axis.
    pub span_ends_mm: [[f64; 3]; 2],
    pub uncertainty: ThreadUncertainty,
    pub checks: Vec<Check>,
}

/// Half-widths of 95% intervals, for the fields of `Thread` with the same names.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThreadUncertainty {
    pub pitch_mm: f64,
    pub major_diameter_mm: f64,
    pub pitch_diameter_mm: f64,
    pub minor_diameter_mm: f64,
    pub virtual_pitch_diameter_mm: f64,
    pub flank_angles_deg: f64,
    pub lead_error_mm: f64,
    pub taper_mm: f64,
    pub roundness_mm: f64,
    pub span_mm: f64,
}

/// One size held against its limits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub value_mm: f64,
    pub uncertainty_mm: f64,
    pub limits_mm: Interval,
    pub verdict: Verdict,
}

/// A size that was not measured is `None`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Defect {
    pub kind: DefectKind,
    /// A pass when the recipe accepts a defect of this size.
    pub verdict: Verdict,
    pub position_mm: [f64; 3],
    pub length_mm: Option<f64>,
    pub width_mm: Option<f64>,
    /// For raised metal, its height.
    pub depth_mm: Option<f64>,
    pub area_mm2: Option<f64>,
    pub volume_mm3: Option<f64>,
    /// Half-widths of 95% intervals.
    pub uncertainty: BySize<f64>,
    pub method: BySize<String>,
    /// A scratch's length by LPDE, where another method gave `length_mm` and LPDE found it too.
    pub lpde_length_mm: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BySize<T> {
    pub length_mm: Option<T>,
    pub width_mm: Option<T>,
    pub depth_mm: Option<T>,
    pub area_mm2: Option<T>,
    pub volume_mm3: Option<T>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    Length,
    Width,
    Depth,
    Area,
    Volume,
}

impl Dimension {
    pub const ALL: [Self; 5] = [Self::Length, Self::Width, Self::Depth, Self::Area, Self::Volume];

    pub fn label(self) -> &'static str {
        ["length", "width", "depth", "area", "volume"][self as usize]
    }

    pub fn unit(self) -> &'static str {
        ["mm", "mm", "mm", "mm²", "mm³"][self as usize]
    }
}

impl<T> BySize<T> {
    pub fn get(&self, dimension: Dimension) -> Option<&T> {
        [&self.length_mm, &self.width_mm, &self.depth_mm, &self.area_mm2, &self.volume_mm3][dimension as usize].as_ref()
    }

    fn set(&mut self, dimension: Dimension, value: T) {
        *[&mut self.length_mm, &mut self.width_mm, &mut self.depth_mm, &mut self.area_mm2, &mut self.volume_mm3]
            [dimension as usize] = Some(value);
    }
}

impl Defect {
    /// A defect with no sizes yet.
    pub fn new(kind: DefectKind, position_mm: [f64; 3]) -> Self {
        Self {
            kind,
            verdict: Verdict::Fail,
            position_mm,
            length_mm: None,
            width_mm: None,
            depth_mm: None,
            area_mm2: None,
            volume_mm3: None,
            uncertainty: BySize::default(),
            method: BySize::default(),
            lpde_length_mm: None,
        }
    }

    /// The value and its uncertainty.
    pub fn size(&self, dimension: Dimension) -> Option<(f64, f64)> {
        [self.length_mm, self.width_mm, self.depth_mm, self.area_mm2, self.volume_mm3][dimension as usize]
            .zip(self.uncertainty.get(dimension).copied())
    }

    pub fn set_size(&mut self, dimension: Dimension, value: f64, uncertainty: f64, method: &str) {
        *[&mut self.length_mm, &mut self.width_mm, &mut self.depth_mm, &mut self.area_mm2, &mut self.volume_mm3]
            [dimension as usize] = Some(value);
        self.uncertainty.set(dimension, uncertainty);
        self.method.set(dimension, method.to_owned());
    }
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

impl RegionOutcome {
    pub fn of(set: &ImageSet, outcome: Outcome) -> Self {
        Self { kind: set.kind, position_mm: set.position_mm, views: set.sightings.len(), outcome }
    }
}
