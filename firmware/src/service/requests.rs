//! What a command asks of the running rig, and what it hears back. Both ends are one program, so nothing is versioned.

use pitchline_imaging::frame::Light;
use pitchline_link::Assignment;
use pitchline_results::measurement::Measurement;
use serde::{Deserialize, Serialize};

use crate::progress::Progress;

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    Status,
    Assign(Assignment),
    Pair { code: String, host: Option<String> },
    Do(Task),
}

/// Work for the machine, which does one task at a time.
#[derive(Debug, Serialize, Deserialize)]
pub enum Task {
    /// With what differs from the current job.
    Scan(Assignment),
    Calibrate {
        pins_mm: [f64; 2],
    },
    /// With no pin, the one of the last check.
    Check {
        pin_mm: Option<f64>,
    },
    Doctor,
    Preview(Preview),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Preview {
    pub light: Light,
    /// With none, the stage stays where it is.
    pub height_mm: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Progress(Progress),
    /// What the doctor found of one device.
    Finding {
        device: String,
        line: String,
        is_good: bool,
    },
    /// The rig waits for `go_on`, or for its button.
    Prompt(String),
    /// The camera's file. The next follows `go_on`.
    Picture(Vec<u8>),
    Verdict(Box<Measurement>),
    Done {
        text: String,
        is_good: bool,
    },
    Error(String),
}

impl Reply {
    pub fn is_last(&self) -> bool {
        matches!(self, Self::Verdict(_) | Self::Done { .. } | Self::Error(_))
    }

    pub(super) fn of(outcome: anyhow::Result<(String, bool)>) -> Self {
        outcome.map_or_else(|error| Self::Error(format!("{error:#}")), |(text, is_good)| Self::Done { text, is_good })
    }
}
