//! The scan format, its regions, and COLMAP projects.

pub mod colmap;
pub mod manifest;
pub mod region;
pub mod scan;
pub mod yolo;
