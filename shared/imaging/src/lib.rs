//! Photos, float images, their filters, and edges in them.

pub mod edge;
pub mod float_image;
pub mod frame;
pub mod grey;
pub mod intake;
pub mod lanes;
pub mod pixel_box;
pub mod resolution;
