//! The three answers.

use pitchline_numerics::interval::Interval;
use serde::{Deserialize, Serialize};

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
