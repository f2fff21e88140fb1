//! Quantities that must not be mixed up where motors meet geometry.

use std::f64::consts::{PI, TAU};

use serde::{Deserialize, Serialize};

/// A count of driver microsteps; the sign is the direction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Steps(pub i64);

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Millimetres(pub f64);

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Radians(pub f64);

/// The same direction as `angle`, within half a turn of zero.
pub fn wrap_angle(angle: f64) -> f64 {
    (angle + PI).rem_euclid(TAU) - PI
}

/// Which of `count` equal sectors holds an angle from -π to π. The first starts at -π.
#[inline]
pub fn sector_of(angle: f64, count: usize) -> usize {
    ((angle + PI) / TAU * count as f64) as usize % count
}

/// How motor steps become motion.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gearing {
    pub steps_per_turn: u32,
    pub steps_per_mm: f64,
}

impl Gearing {
    pub fn angle(&self, steps: Steps) -> Radians {
        Radians(steps.0 as f64 * TAU / f64::from(self.steps_per_turn))
    }

    pub fn height(&self, steps: Steps) -> Millimetres {
        Millimetres(steps.0 as f64 / self.steps_per_mm)
    }

    pub fn steps_to_turn(&self, angle: Radians) -> Steps {
        Steps((angle.0 / TAU * f64::from(self.steps_per_turn)).round() as i64)
    }

    pub fn steps_to_rise(&self, height: Millimetres) -> Steps {
        Steps((height.0 * self.steps_per_mm).round() as i64)
    }
}
