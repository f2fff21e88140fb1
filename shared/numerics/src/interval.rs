//! A closed range of numbers.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub min: f64,
    pub max: f64,
}

impl Interval {
    pub fn at(value: f64) -> Self {
        Self { min: value, max: value }
    }

    /// The smallest interval that holds all the values.
    pub fn around(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        values.into_iter().map(Self::at).reduce(|a, b| a.union(&b))
    }

    pub fn union(&self, other: &Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn grown(&self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn width(&self) -> f64 {
        self.max - self.min
    }

    pub fn middle(&self) -> f64 {
        (self.min + self.max) / 2.0
    }

    pub fn contains(&self, value: f64) -> bool {
        self.min <= value && value <= self.max
    }
}
