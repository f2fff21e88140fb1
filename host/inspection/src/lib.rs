//! From a scan or a cloud to measured defects and a verdict.

mod cloud;
mod evidence;
mod findings;
mod photos;
mod verdict;

pub use cloud::measure;
pub use evidence::{Exhibit, Plot, SurfacePicture};
pub use photos::inspect;
use pitchline_clouds::Point;
use pitchline_core::measurement::Measurement;
use pitchline_metrology::fit::Fit;
use pitchline_splats::Splat;

pub struct Inspection {
    pub measurement: Measurement,
    /// `None` when no thread was found.
    pub surface: Option<SurfacePicture>,
    /// One for each of the measurement's defects.
    pub exhibits: Vec<Exhibit>,
    /// `None` when the input was a cloud.
    pub rebuilt: Option<Vec<Rebuilt>>,
}

/// One suspect region in 3D, at each stage. A part with no such region has no splats.
pub struct Rebuilt {
    /// The thread, with the noise of this region's cloud.
    pub fit: Fit,
    /// Where the splats started.
    pub seeds: Vec<Point>,
    pub splats: Vec<Splat>,
    /// The splats' centres, after DC-SOR.
    pub cloud: Vec<Point>,
}
