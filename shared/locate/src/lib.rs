//! Finds a thread in a photo, and roughly in space.

mod band;
mod cylinder;
mod follow;
mod likeness;
mod locate;
mod period;
mod pyramid;
mod seeds;
mod upright;

pub use band::ThreadInPicture;
pub use cylinder::Cylinder;
pub use locate::{WORKING_SIDE, locate, locate_like};
