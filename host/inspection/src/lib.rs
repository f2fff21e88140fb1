//! From a scan or a cloud to measured defects and a verdict.

mod cloud;
mod evidence;
mod findings;
mod photos;

pub use cloud::measure;
pub use evidence::{Exhibit, Plot, SurfacePicture};
pub use photos::inspect;
use pitchline_clouds::Point;
use pitchline_core::measurement::Measurement;
use pitchline_splats::Splat;

pub struct Inspection {
    pub measurement: Measurement,
    /// `None` when no thread was found.
    pub surface: Option<SurfacePicture>,
    /// One for each of the measurement's defects.
    pub exhibits: Vec<Exhibit>,
    /// `None` when the input was a cloud.
    pub rebuilt: Option<Rebuilt>,
}

/// The suspect regions in 3D. A part with none has no splats.
#[derive(Default)]
pub struct Rebuilt {
    pub splats: Vec<Splat>,
    /// The splats' centres, after DC-SOR.
    pub cloud: Vec<Point>,
}
