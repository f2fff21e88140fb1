//! Fits a helicoid to outlines or to a cloud, gauges it, and sizes the defects that a cloud shows.

pub mod body;
pub mod coverage;
pub mod cracks;
pub mod dcsor;
pub mod ends;
pub mod fit;
pub mod gauge;
pub mod guess;
pub mod helicoid;
pub mod interior;
pub mod lpde;
mod minimax;
pub mod off_surface;
pub mod profile;
pub mod ring;
pub mod sctd;
pub mod search;
pub mod span;
mod spectrum;
pub mod strays;
mod turned;
pub mod variation;
pub mod wires;
