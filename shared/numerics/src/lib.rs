//! Intervals, robust statistics and units.

pub mod interval;
pub mod stats;
pub mod units;
