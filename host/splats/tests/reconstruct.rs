//! A ball on a turntable, before backdrops that stay with the camera.

use std::f64::consts::TAU;
use std::io::Cursor;
use std::path::PathBuf;

use image::{DynamicImage, ImageFormat, RgbImage};
use nalgebra::Point2;
use pitchline_clouds::Point;
use pitchline_imaging::frame::{Frame, Light, StoredFrame};
use pitchline_numerics::units::{Millimetres, Radians};
use pitchline_optics::camera::{Calibration, Intrinsics, View};
use pitchline_splats::reconstruct::{Reconstruction, reconstruct};
use rand::prelude::*;

const SIZE: [u32; 2] = [320, 260];
const RADIUS_MM: f64 = 8.0;
const PIXEL_MM: f64 = 0.1;
const PHOTOS: u32 = 20;

/// The colour at a share of the picture's width and height.
type Backdrop = fn(f64, f64) -> [f64; 3];

/// Waves that never repeat.
fn paint(at: Point) -> [f64; 3] {
    let wave = |x: f64, y: f64, z: f64| (x * at.x + 2.0 * (y * at.y).sin() + 1.5 * (z * at.z).cos()).sin();
    let grain = wave(3.1, 2.3, 1.7) + wave(-1.3, 3.7, 2.9) + wave(0.7, -1.1, 4.3);
    [0.55 + 0.1 * grain, 0.45 + 0.1 * grain + 0.1 * wave(0.5, 0.4, 0.3), 0.3 + 0.08 * grain]
}

fn ball_at(view: &View, pixel: Point2<f64>) -> Option<Point> {
    let ray = view.ray(pixel);
    let closest = -ray.origin.coords.dot(&ray.direction);
    let inside = RADIUS_MM * RADIUS_MM - ray.at(closest).coords.norm_squared();
    (inside > 0.0).then(|| ray.at(closest - inside.sqrt()))
}

/// With a camera's noise.
fn photograph(number: u32, backdrop: Backdrop) -> Frame {
    let lens = Intrinsics::pinhole(SIZE[0], SIZE[1], 60.0 / PIXEL_MM);
    let angle = Radians(TAU * f64::from(number) / f64::from(PHOTOS));
    let view = Calibration::square_on(lens, Millimetres(60.0)).view(angle, Millimetres(0.0));
    let mut random = StdRng::seed_from_u64(number.into());
    let pixels = RgbImage::from_fn(SIZE[0], SIZE[1], |x, y| {
        let pixel = Point2::new(f64::from(x) + 0.5, f64::from(y) + 0.5);
        let behind = backdrop(pixel.x / f64::from(SIZE[0]), pixel.y / f64::from(SIZE[1]));
        let colour = ball_at(&view, pixel).map_or(behind, paint);
        colour.map(|level| (255.0 * level + random.random_range(-3.0..4.0)) as u8).into()
    });
    let mut file = Cursor::new(Vec::new());
    pixels.write_to(&mut file, ImageFormat::Bmp).unwrap();
    StoredFrame::new(PathBuf::new(), number.to_string(), Light::Front, view, file.into_inner()).decode().unwrap()
}

fn assert_only_the_ball_is_built(backdrop: Backdrop) {
    let frames: Vec<Frame> = (0..PHOTOS).map(|number| photograph(number, backdrop)).collect();
    let mut told = Vec::new();
    let built = reconstruct(&frames.iter().collect::<Vec<_>>(), |done, total| told.push((done, total)));
    let Reconstruction { splats, psnr_db, .. } = built.unwrap();
    let gaps = splats.iter().filter(|splat| splat.is_solid()).map(|splat| splat.centre().coords.norm() - RADIUS_MM);
    let gaps: Vec<f64> = gaps.collect();
    let strays = gaps.iter().filter(|gap| gap.abs() > 4.0 * PIXEL_MM).count();
    assert!(psnr_db > 28.0, "{psnr_db} dB");
    assert!(gaps.len() > 15_000 && 100 * strays < gaps.len(), "{strays} strays among {} points", gaps.len());
    assert!(told.iter().copied().eq((1..=told.len()).map(|done| (done, told.len()))));
}

#[test]
fn tiny_photos_among_the_others_cause_no_panic() {
    let mut frames: Vec<Frame> = (0..8).map(|number| photograph(number, |_, _| [0.9; 3])).collect();
    for (frame, [width, height]) in frames.iter_mut().step_by(3).zip([[1, 1], [40, 1], [3, 9]]) {
        frame.view.lens = Intrinsics::pinhole(width, height, 20.0);
        frame.photo = DynamicImage::new_rgb8(width, height).into();
    }
    assert!(reconstruct(&frames.iter().collect::<Vec<_>>(), |_, _| {}).is_ok());
    assert!(reconstruct(&[&frames[0], &frames[3]], |_, _| {}).is_err());
}

#[test]
fn a_black_backdrop_is_no_part_of_the_object() {
    assert_only_the_ball_is_built(|_, _| [0.0; 3]);
}

#[test]
fn a_white_backdrop_is_no_part_of_the_object() {
    assert_only_the_ball_is_built(|_, _| [0.95; 3]);
}

#[test]
fn a_grey_backdrop_as_bright_as_the_object_is_no_part_of_it() {
    assert_only_the_ball_is_built(|_, _| [0.46; 3]);
}

#[test]
fn a_coloured_backdrop_that_is_lit_from_one_side_is_no_part_of_the_object() {
    assert_only_the_ball_is_built(|x, y| {
        [0.2, 0.6, 0.9].map(|level| level * (1.0 - 0.6 * x * x - 0.3 * (y - 0.4).powi(2)))
    });
}

#[test]
fn a_wall_a_table_and_a_soft_shadow_are_no_part_of_the_object() {
    assert_only_the_ball_is_built(|x, y| {
        let shadow = 0.5 * (-((x - 0.6) / 0.25).powi(2) - ((y - 0.85) / 0.08).powi(2)).exp();
        if y < 0.65 { [0.9, 0.9, 0.85] } else { [0.7, 0.6, 0.5].map(|level| level * (1.0 - shadow)) }
    });
}
