//! The pictures and plots that let a reader check a result.

use std::f64::consts::{PI, TAU};

use image::RgbImage;
use image::imageops::crop_imm;
use pitchline_clouds::Point;
use pitchline_core::interval::Interval;
use pitchline_core::measurement::Defect;
use pitchline_core::region::PixelBox;
use pitchline_core::units::wrap_angle;
use pitchline_metrology::helicoid::Helicoid;

/// The thread's surface laid flat: one turn across, the span down.
pub struct SurfacePicture {
    pub picture: RgbImage,
    pub caption: &'static str,
    helicoid: Helicoid,
    span: Interval,
    pixels_per_mm: f64,
}

#[derive(Default)]
pub struct Exhibit {
    /// A close-up, and where it is from.
    pub photo: Option<(RgbImage, String)>,
    pub plot: Option<Plot>,
    /// Those of a line, which may run in any direction.
    pub ends: Option<[Point; 2]>,
}

pub struct Plot {
    pub x_label: &'static str,
    pub y_label: &'static str,
    pub points: Vec<[f64; 2]>,
    /// The measured length, centred on x = 0.
    pub length: Option<f64>,
}

const LONGEST_SIDE: f64 = 2400.0;

impl SurfacePicture {
    /// `colour` is asked for each pixel's angle and height.
    pub(crate) fn draw(
        helicoid: Helicoid,
        span: Interval,
        pixel_mm: f64,
        caption: &'static str,
        colour: impl Fn(f64, f64) -> [f32; 3],
    ) -> Self {
        let around = TAU * helicoid.pitch_radius();
        let pixels_per_mm = (1.0 / pixel_mm).min(LONGEST_SIDE / around.max(span.width()));
        let [width, height] = [around, span.width()].map(|mm| (mm * pixels_per_mm).ceil() as u32);
        let picture = RgbImage::from_fn(width, height, |x, y| {
            let [right, down] = [x, y].map(|pixel| (f64::from(pixel) + 0.5) / pixels_per_mm);
            colour(right / helicoid.pitch_radius() - PI, span.max - down)
                .map(|level| (255.0 * level + 0.5) as u8)
                .into()
        });
        Self { picture, caption, helicoid, span, pixels_per_mm }
    }

    /// A box around a defect, in the picture's pixels.
    pub fn mark(&self, defect: &Defect, exhibit: &Exhibit) -> PixelBox {
        let (helicoid, place) = (&self.helicoid, self.helicoid.place(&Point::from(defect.position_mm)));
        let centre = [(place.angle + PI) * helicoid.pitch_radius(), self.span.max - place.height];
        let size = match exhibit.ends.map(|ends| ends.map(|end| helicoid.place(&end))) {
            Some([a, b]) => {
                [wrap_angle(a.angle - b.angle).abs() * helicoid.pitch_radius(), (a.height - b.height).abs()]
            }
            None => [defect.length_mm, defect.width_mm].map(|mm| mm.unwrap_or(0.0)),
        };
        let size = size.map(|mm| mm + 0.3 * helicoid.pitch());
        [centre[0] - size[0] / 2.0, centre[1] - size[1] / 2.0, size[0], size[1]]
            .map(|mm| (mm * self.pixels_per_mm) as f32)
            .into()
    }
}

/// The part of a picture within a box, moved inside where it reaches beyond.
pub(crate) fn crop(picture: &RgbImage, bounds: PixelBox) -> RgbImage {
    let (width, height) =
        ((bounds.width() as u32).clamp(1, picture.width()), (bounds.height() as u32).clamp(1, picture.height()));
    let (left, top) =
        ((bounds.left as u32).min(picture.width() - width), (bounds.top as u32).min(picture.height() - height));
    crop_imm(picture, left, top, width, height).to_image()
}
