//! Fits a helicoid to outlines or to a cloud, gauges it, and sizes the defects that a cloud shows.

pub mod dcsor;
pub mod fit;
pub mod form;
pub mod gauge;
pub mod helicoid;
mod lit_edge;
pub mod lpde;
pub mod off_surface;
pub mod outline;
pub mod profile;
pub mod sctd;
pub mod search;
pub mod span;
