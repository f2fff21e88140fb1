//! A camera's projection, pose and tone curve.

pub mod camera;
pub mod tone;
