//! The pictures and plots that let a reader check a result.

use image::RgbImage;
use image::imageops::crop_imm;
use pitchline_clouds::Point;
use pitchline_imaging::pixel_box::PixelBox;

/// The whole surface, laid flat.
pub struct SurfacePicture {
    pub picture: RgbImage,
    pub heading: &'static str,
    pub caption: String,
    /// Whether its left edge continues its right one.
    pub is_one_turn: bool,
}

#[derive(Default)]
pub struct Exhibit {
    /// A close-up, and where it is from.
    pub photo: Option<(RgbImage, String)>,
    pub plot: Option<Plot>,
    /// Its box on the surface picture.
    pub mark: Option<PixelBox>,
    /// Those of a line, which may run in any direction.
    pub ends: Option<[Point; 2]>,
    /// Where it lies in each front-lit frame that shows it, by the frame's name.
    pub boxes: Vec<(String, PixelBox)>,
}

pub struct Plot {
    pub x_label: &'static str,
    pub y_label: &'static str,
    pub points: Vec<[f64; 2]>,
    /// The measured length, centred on x = 0.
    pub length: Option<f64>,
}

/// The part of a picture within a box, moved inside where it reaches beyond.
pub(crate) fn crop(picture: &RgbImage, bounds: PixelBox) -> RgbImage {
    let (width, height) =
        ((bounds.width() as u32).clamp(1, picture.width()), (bounds.height() as u32).clamp(1, picture.height()));
    let (left, top) =
        ((bounds.left as u32).min(picture.width() - width), (bounds.top as u32).min(picture.height() - height));
    crop_imm(picture, left, top, width, height).to_image()
}
