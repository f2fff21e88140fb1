//! A picture of a thread's surface laid flat: one turn across, the span down.

use std::f64::consts::{PI, TAU};

use image::RgbImage;
use pitchline_metrology::helicoid::Helicoid;
use pitchline_numerics::interval::Interval;
use pitchline_numerics::units::wrap_angle;

use crate::evidence::SurfacePicture;
use crate::findings::Finding;

const LONGEST_SIDE: f64 = 2400.0;

/// `colour` is asked for each pixel's angle and height. Each of `defects` gets its box.
pub fn draw(
    helicoid: &Helicoid,
    span: Interval,
    pixel_mm: f64,
    caption: &str,
    defects: &mut [Finding],
    colour: impl Fn(f64, f64) -> [f32; 3],
) -> SurfacePicture {
    let around = TAU * helicoid.pitch_radius();
    let pixels_per_mm = (1.0 / pixel_mm).min(LONGEST_SIDE / around.max(span.width()));
    let [width, height] = [around, span.width()].map(|mm| (mm * pixels_per_mm).ceil() as u32);
    let picture = RgbImage::from_fn(width, height, |x, y| {
        let [right, down] = [x, y].map(|pixel| (f64::from(pixel) + 0.5) / pixels_per_mm);
        colour(right / helicoid.pitch_radius() - PI, span.max - down).map(|level| (255.0 * level + 0.5) as u8).into()
    });
    for finding in defects {
        let place = helicoid.locate(&finding.position());
        let centre = [(place.angle + PI) * helicoid.pitch_radius(), span.max - place.height];
        let size = match finding.exhibit.ends.map(|ends| ends.map(|end| helicoid.locate(&end))) {
            Some([a, b]) => {
                [wrap_angle(a.angle - b.angle).abs() * helicoid.pitch_radius(), (a.height - b.height).abs()]
            }
            None => [finding.defect.length_mm, finding.defect.width_mm].map(|mm| mm.unwrap_or(0.0)),
        };
        let size = size.map(|mm| mm + 0.3 * helicoid.pitch());
        let bounds = [centre[0] - size[0] / 2.0, centre[1] - size[1] / 2.0, size[0], size[1]];
        finding.exhibit.mark = Some(bounds.map(|mm| (mm * pixels_per_mm) as f32).into());
    }
    let caption = format!("One turn from left to right, and the span from top to bottom. {caption}");
    SurfacePicture { picture, heading: "Unrolled surface", caption, is_one_turn: true }
}
