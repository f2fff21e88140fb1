//! Finds a measured defect in the frames: a close-up for the report, and boxes as labels to train on.

use pitchline_clouds::Point;
use pitchline_detectors::photos::{Viewer, head_on};
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_judge::Finding;
use pitchline_metrology::helicoid::Helicoid;
use pitchline_results::defect::DefectName;

use crate::{Exhibit, crop};

/// Further round than this, in radians, a defect is mostly behind the outline.
const MOST_OBLIQUE: f64 = 1.3;
/// In pitches. It gives a hairline a box whose overlap can be scored.
const MARGIN: f64 = 0.09;

pub fn show_in_frames(finding: &Finding, helicoid: &Helicoid, viewers: &[Viewer]) -> Exhibit {
    Exhibit { photo: close_up(finding, helicoid, viewers), boxes: boxes(finding, helicoid, viewers) }
}

fn close_up(finding: &Finding, helicoid: &Helicoid, viewers: &[Viewer]) -> Option<(image::RgbImage, Option<String>)> {
    let position = finding.position();
    let place = helicoid.locate(&position);
    // A scratch in a root hides in the root's own highlight when it is seen head-on.
    let aside = if finding.name == DefectName::Scratch { 0.5 } else { 0.0 };
    let Viewer { frame, .. } = head_on(viewers, place.angle + aside, place.height)?;
    let at = frame.view.project(&position)?;
    let half_size_px = 0.5 * (finding.extent() + helicoid.pitch()) / frame.view.pixel_size_at(&position);
    let bounds = PixelBox::from([at.x as f32, at.y as f32, 0.0, 0.0]).grown(half_size_px as f32);
    Some((crop(frame.photo.pixels(), bounds), Some(frame.name.clone())))
}

/// None for a defect of the whole part, which has no outline.
fn boxes(finding: &Finding, helicoid: &Helicoid, viewers: &[Viewer]) -> Vec<(String, PixelBox)> {
    let (centre, defect) = (helicoid.locate(&finding.position()), &finding.defect);
    let is_local = |&(length, _): &(f64, f64)| length < std::f64::consts::PI * centre.radius;
    let Some((length, width)) = defect.length_mm.zip(defect.width_mm).filter(is_local) else { return Vec::new() };
    let on_rim = |step: u8| {
        let (sin, cos) = (f64::from(step) * std::f64::consts::TAU / 24.0).sin_cos();
        helicoid.surface_point(centre.angle + cos * length / 2.0 / centre.radius, centre.level + sin * width / 2.0)
    };
    let outline: Vec<Point> = match finding.ends {
        Some([start, end]) => vec![start, finding.position(), end],
        None => (0..24).map(on_rim).collect(),
    };
    let in_frame = |Viewer { frame, .. }: &Viewer| {
        let (view, lens) = (&frame.view, &frame.view.lens);
        let bounds =
            PixelBox::around(outline.iter().filter_map(|point| Some(view.project(point)?.cast::<f32>().into())))?
                .grown((MARGIN * helicoid.pitch() / view.pixel_size_at(&finding.position())) as f32)
                .intersection(&[0.0, 0.0, lens.width as f32, lens.height as f32].into());
        (bounds.area() > 0.0).then(|| (frame.name.clone(), frame.box_in_file(bounds)))
    };
    viewers.iter().filter(|viewer| viewer.obliquity(centre.angle).abs() < MOST_OBLIQUE).filter_map(in_frame).collect()
}
