//! The maps and close-ups that let a reader check a result.

mod charts;
mod deviation_map;
mod drawing;
mod frames;
mod raster;
mod shape;
mod surfaces;
mod unrolling;

pub use charts::{Chart, charts};
pub use drawing::{Drawing, Label, draw};
pub use frames::show_in_frames;
use image::RgbImage;
use image::imageops::crop_imm;
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_judge::{Finding, Judgement};
use pitchline_results::defect::{DefectName, Dimension};
pub use shape::Shape;
pub use surfaces::{of_height_map, of_surface_cloud};
pub use unrolling::{of_cloud, of_photos};

/// All that is drawn of one result.
#[derive(Default)]
pub struct Exhibits {
    pub surfaces: Vec<SurfacePicture>,
    /// One for each of the `marked` places.
    pub defects: Vec<Exhibit>,
    /// For each thread.
    pub charts: Vec<Vec<Chart>>,
    pub drawing: Option<Drawing>,
}

impl Exhibits {
    pub fn for_defects(count: usize) -> Self {
        Self { defects: (0..count).map(|_| Exhibit::default()).collect(), ..Self::default() }
    }
}

/// What is numbered in a report: the defects, and then the doubts that have a place. A doubt is drawn as a square of
/// `side` millimetres.
pub fn marked(judgement: &Judgement, side: f64) -> Vec<Finding> {
    let square = [Dimension::Length, Dimension::Width].map(|dimension| (dimension, side, 0.0));
    let doubts =
        judgement.placed_doubts().map(|(_, position)| Finding::at(DefectName::Dent, position).sized("", square));
    judgement.findings.iter().cloned().chain(doubts).collect()
}

/// A whole surface, laid flat.
pub struct SurfacePicture {
    pub picture: RgbImage,
    pub content: Content,
    /// The marked places on it: each one's index, and its box.
    pub marks: Vec<(usize, PixelBox)>,
    /// Of a thread.
    pub shape: Option<Shape>,
}

/// What a surface picture shows. The left edge of a thread's continues its right one.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    ThreadInPhotos,
    ThreadInCloud,
    Deviation { sides_mm: [f64; 2], deepest_mm: f64 },
}

#[derive(Default)]
pub struct Exhibit {
    /// A close-up, with the name of the frame that it is from. With no name, it is from the surface picture.
    pub photo: Option<(RgbImage, Option<String>)>,
    /// Where it lies in each front-lit frame that shows it, by the frame's name.
    pub boxes: Vec<(String, PixelBox)>,
}

/// The colour of what was not seen. No measured value has it.
const GAP_COLOUR: [u8; 3] = [255, 190, 0];

/// The part of a picture within a box, moved inside where it reaches beyond.
fn crop(picture: &RgbImage, bounds: PixelBox) -> RgbImage {
    let width = (bounds.width() as u32).clamp(1, picture.width());
    let height = (bounds.height() as u32).clamp(1, picture.height());
    let left = (bounds.left as u32).min(picture.width() - width);
    let top = (bounds.top as u32).min(picture.height() - height);
    crop_imm(picture, left, top, width, height).to_image()
}

impl SurfacePicture {
    /// Gives each defect on it a close-up from it.
    fn lend_close_ups(&self, exhibits: &mut [Exhibit]) {
        for &(index, bounds) in &self.marks {
            let around = bounds.grown(0.2 * bounds.width().max(bounds.height()));
            exhibits[index].photo = Some((crop(&self.picture, around), None));
        }
    }
}
