//! The statistics of a quality department: sampling plans, control charts and gauge studies. No I/O.

pub mod control;
pub mod gauge_rr;
pub mod sampling;
pub mod type_one;
