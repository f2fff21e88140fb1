//! Intervals, least squares, statistics and units.

pub mod interval;
pub mod least_squares;
pub mod stats;
pub mod units;
