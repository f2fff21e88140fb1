//! Training pictures in the YOLO layout, framed as the detector frames a photo: the thread upright, about
//! 32 pixels to a pitch.

use std::fmt::Write;
use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use nalgebra::{Translation3, UnitQuaternion};
use pitchline_core::camera::{Calibration, Lens};
use pitchline_core::files;
use pitchline_core::region::{DefectKind, PixelBox};
use pitchline_core::thread::{Hand, Size};
use pitchline_core::units::{Millimetres, Radians};
use rand::prelude::*;
use rayon::prelude::*;

use crate::defect::Defect;
use crate::finish::Finish;
use crate::part::{Part, Spot};
use crate::render::{Picture, render};
use crate::studio::{Lights, Studio};

const SIDE: u32 = 256;
/// A defect that shows fewer pixels gets no label.
const FEWEST_PIXELS: usize = 12;

/// A picture and its labels. The seed alone decides both.
pub fn example(seed: u64) -> (Picture, Vec<(DefectKind, PixelBox)>) {
    let random = &mut StdRng::seed_from_u64(seed);
    let stout: Vec<&Size> = Size::all().iter().filter(|size| size.diameter_mm < 11.0 * size.pitch_mm).collect();
    let size = if random.random_bool(0.85) {
        stout[random.random_range(0..stout.len())]
    } else {
        &Size::all()[random.random_range(0..Size::all().len())]
    };
    let hand = if random.random_bool(0.5) { Hand::Right } else { Hand::Left };
    let dark_field = random.random_bool(0.3);
    let finish = if dark_field && random.random_bool(0.7) {
        Finish::POLISHED
    } else {
        Finish::ALL[random.random_range(0..Finish::ALL.len())]
    };
    let finish = finish.varied(random);
    let mut part = Part::sound(size, hand, finish, random);
    if random.random_bool(0.5) {
        part.crest_arc = part.crest_half_width() * random.random_range(0.3..1.7);
    }
    if random.random_bool(0.3) {
        part.chamfer_slope = random.random_range(0.15..1.0);
    }
    let pixel = size.pitch_mm / random.random_range(26.0..39.0);
    let field = pixel * f64::from(SIDE);
    let distance = field.max(size.diameter_mm) * random.random_range(4.0..12.0);
    let height = -field * random.random_range(0.15..1.0);
    if random.random_bool(0.15) {
        part.thread_length = (field * random.random_range(0.1..0.5) - height) as f32;
    }
    let mut view = Calibration::square_on(Lens::pinhole(SIDE, SIDE, distance / pixel), Millimetres(distance))
        .view(Radians(0.0), Millimetres(height));
    let slack = (size.diameter_mm - field).abs() / 2.0 + 0.05 * field;
    let tilt =
        UnitQuaternion::from_euler_angles(random.random_range(-0.12..0.12), 0.0, random.random_range(-0.04..0.04));
    view.world_to_camera.append_rotation_wrt_center_mut(&tilt);
    view.world_to_camera.append_translation_mut(&Translation3::new(random.random_range(-slack..slack), 0.0, 0.0));

    for _ in 0..random.random_range(0..9) {
        let near = Spot {
            angle: random.random_range(-1.4..1.4),
            height: (height + field * random.random_range(-0.5..0.5)) as f32,
        };
        let apart = |other: &Defect| {
            ((other.centre.angle - near.angle) * part.major_radius).hypot(1.3 * (other.centre.height - near.height))
                > 2.2 * part.pitch
        };
        if (-part.thread_length + part.pitch..-part.chamfer_length() - 0.6 * part.pitch).contains(&near.height)
            && part.defects.iter().all(apart)
        {
            let kind = DefectKind::CLASSES[[0, 0, 1, 1, 2][random.random_range(0..5)]];
            part.defects.push(Defect::random(kind, &part, near, random));
        }
    }
    let backlit = random.random_bool(0.02);
    let picture = render(
        &part,
        &Studio::random(dark_field, random),
        &view,
        if backlit { Lights::BACK } else { Lights::FRONT },
        seed,
    );
    let labels = part.defects.iter().zip(&picture.defects).filter_map(|(defect, shown)| {
        let (bounds, count) = (*shown)?;
        // The margin gives a hairline a box whose overlap can be scored.
        let frame = PixelBox::from([0.0, 0.0, SIDE as f32, SIDE as f32]);
        (count >= FEWEST_PIXELS).then(|| (defect.kind(), bounds.grown(3.0).intersection(&frame)))
    });
    let labels = labels.collect();
    (picture, labels)
}

/// Writes `images/SPLIT/SEED.jpg` and `labels/SPLIT/SEED.txt` under `folder`.
pub fn write(folder: &Path, split: &str, seeds: Range<u64>) -> Result<()> {
    let [images, labels] = ["images", "labels"].map(|kind| folder.join(kind).join(split));
    files::create_folder(&images)?;
    files::create_folder(&labels)?;
    seeds.into_par_iter().try_for_each(|seed| {
        let (picture, boxes) = example(seed);
        let mut text = String::new();
        for (kind, bounds) in boxes {
            let [x, y] = bounds.centre();
            let [x, y, width, height] = [x, y, bounds.width(), bounds.height()].map(|pixels| pixels / SIDE as f32);
            writeln!(text, "{} {x:.5} {y:.5} {width:.5} {height:.5}", kind as u8)?;
        }
        let written = fs::write(images.join(format!("{seed}.jpg")), picture.jpeg(80 + (seed % 18) as u8)?)
            .and_then(|()| fs::write(labels.join(format!("{seed}.txt")), text));
        written.with_context(|| format!("{} cannot be written", folder.display()))
    })
}
