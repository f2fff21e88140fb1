//! The 2D stage: finds the thread in a photo, marks suspect regions, and groups them across a scan's views.

mod compare;
mod cylinder;
mod detect;
mod group;
mod locate;
mod period;
mod strip;
mod tooth_step;

pub use cylinder::Cylinder;
pub use detect::{Detection, Detector};
pub use group::image_sets;
pub use locate::{ThreadInPicture, locate};
