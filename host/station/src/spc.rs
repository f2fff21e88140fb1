//! Statistical process control: a chart of individual values, with its spread from their moving range.

use pitchline_numerics::interval::Interval;
use pitchline_results::thread::{Characteristic, Thread};
use serde::Serialize;

/// A chart holds a part's latest results, up to this many.
pub const WINDOW: usize = 125;
/// Fewer results say too little about the spread.
pub const FEWEST: usize = 10;
/// The mean range of two normal values, in standard deviations.
const D2: f64 = 1.128;

pub const FEATURES: [&str; 2] = ["pitch diameter", "major diameter"];
const LIMITED_BY: [Characteristic; 2] = [Characteristic::SmallestPitchDiameter, Characteristic::SmallestMajorDiameter];

/// The value and the uncertainty of each of the `FEATURES`.
pub fn features(thread: &Thread) -> [(f64, f64); 2] {
    let within = thread.uncertainty;
    [(thread.pitch_diameter_mm, within.pitch_diameter_mm), (thread.major_diameter_mm, within.major_diameter_mm)]
}

pub fn limits(thread: &Thread, feature: &str) -> Option<Interval> {
    let characteristic = LIMITED_BY[FEATURES.iter().position(|own| *own == feature)?];
    thread.checks.iter().find(|check| check.name == characteristic).map(|check| check.limits_mm)
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Process {
    pub mean_mm: f64,
    pub sigma_mm: f64,
}

impl Process {
    /// From values in the order of their making.
    pub fn of(values: &[f64]) -> Option<Self> {
        let ranges = values.windows(2).map(|pair| (pair[1] - pair[0]).abs());
        let count = values.len() as f64;
        (values.len() >= FEWEST).then(|| Self {
            mean_mm: values.iter().sum::<f64>() / count,
            sigma_mm: ranges.sum::<f64>() / (count - 1.0) / D2,
        })
    }

    pub fn control_limits(&self) -> Interval {
        Interval::at(self.mean_mm).grown(3.0 * self.sigma_mm)
    }

    /// A difference within the value's own uncertainty is none.
    pub fn is_stray(&self, value: f64, uncertainty: f64) -> bool {
        (value - self.mean_mm).abs() > uncertainty.max(3.0 * self.sigma_mm)
    }

    pub fn cpk(&self, limits: Interval) -> Option<f64> {
        Some((limits.max - self.mean_mm).min(self.mean_mm - limits.min) / (3.0 * self.sigma_mm))
            .filter(|cpk| cpk.is_finite())
    }
}

#[derive(Serialize)]
pub struct Chart {
    pub feature: &'static str,
    pub held_to: Option<String>,
    /// Each scan's number and value, oldest first.
    pub values_mm: Vec<(i64, f64)>,
    pub limits_mm: Option<Interval>,
    pub process: Option<Process>,
    pub cpk: Option<f64>,
}

#[test]
fn cpk_counts_from_the_nearer_limit() {
    let process = Process::of(&[7.0, 7.01128].repeat(5)).unwrap();
    let cpk = process.cpk(Interval { min: 6.9, max: 7.06564 }).unwrap();
    assert!((process.sigma_mm - 0.01).abs() < 1e-9 && (cpk - 2.0).abs() < 1e-6);
    assert!(process.is_stray(7.04, 0.002) && !process.is_stray(7.03, 0.002) && !process.is_stray(7.04, 0.05));
    assert!(Process::of(&[7.0; 9]).is_none() && Process::of(&[7.0; 10]).unwrap().cpk(Interval::at(8.0)).is_none());
}
