//! Finds a thread in a photo, and roughly in space.

mod cylinder;
mod locate;
mod period;

pub use cylinder::Cylinder;
pub use locate::{ThreadInPicture, locate, locate_like};
