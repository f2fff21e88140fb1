//! Gaussian splats on the CPU: a differentiable rasteriser, an optimiser with densification, and stereo seeding.

mod adam;
mod backdrop;
mod batch;
mod correlation;
mod densify;
mod guide;
pub mod optimise;
mod project;
pub mod raster;
pub mod reconstruct;
mod seeds;
mod shot;
mod splat;
mod stereo;
pub mod target;
mod tile;

pub use batch::Batch;
pub use splat::Splat;
