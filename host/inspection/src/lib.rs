//! From a scan, a cloud or a height map to measured defects and a verdict.

mod anomalies;
mod cloud;
mod deviation_map;
mod evidence;
mod findings;
mod heights;
mod photos;
mod unrolling;
mod verdict;

pub use anomalies::find_anomalies;
pub use cloud::{Scale, measure};
pub use evidence::{Exhibit, Plot, SurfacePicture};
pub use findings::Subject;
pub use heights::inspect_heights;
pub use photos::inspect;
use pitchline_clouds::Point;
use pitchline_metrology::fit::Fit;
use pitchline_results::measurement::Measurement;
use pitchline_splats::Splat;

pub struct Inspection {
    pub subject: Subject,
    pub measurement: Measurement,
    /// `None` when no thread or surface was found.
    pub surface: Option<SurfacePicture>,
    /// One for each of the measurement's defects.
    pub exhibits: Vec<Exhibit>,
    /// `None` unless the input was photos.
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
