//! Projects a measured defect into the frames, as labels to train on.

use pitchline_clouds::Point;
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_metrology::helicoid::Helicoid;

use super::viewer::Viewer;
use crate::findings::Finding;

/// Further round than this, in radians, a defect is mostly behind the outline.
const MOST_OBLIQUE: f64 = 1.3;
/// In pitches. It gives a hairline a box whose overlap can be scored.
const MARGIN: f64 = 0.09;

/// None for a defect of the whole part, which has no outline.
pub fn boxes(finding: &Finding, helicoid: &Helicoid, viewers: &[Viewer]) -> Vec<(String, PixelBox)> {
    let (centre, defect) = (helicoid.locate(&finding.position()), &finding.defect);
    let Some((length, width)) = defect.length_mm.zip(defect.width_mm) else { return Vec::new() };
    let on_rim = |step: u8| {
        let (sin, cos) = (f64::from(step) * std::f64::consts::TAU / 24.0).sin_cos();
        helicoid.surface_point(centre.angle + cos * length / 2.0 / centre.radius, centre.level + sin * width / 2.0)
    };
    let outline: Vec<Point> = match finding.exhibit.ends {
        Some([start, end]) => vec![start, finding.position(), end],
        None => (0..24).map(on_rim).collect(),
    };
    let in_frame = |Viewer { frame, .. }: &Viewer| {
        let (view, lens) = (&frame.view, &frame.view.lens);
        let bounds =
            PixelBox::around(outline.iter().filter_map(|point| Some(view.project(point)?.cast::<f32>().into())))?
                .grown((MARGIN * helicoid.pitch() / view.pixel_size_at(&finding.position())) as f32)
                .intersection(&[0.0, 0.0, lens.width as f32, lens.height as f32].into());
        (bounds.area() > 0.0).then(|| (frame.name.clone(), bounds))
    };
    viewers.iter().filter(|viewer| viewer.obliquity(centre.angle).abs() < MOST_OBLIQUE).filter_map(in_frame).collect()
}
