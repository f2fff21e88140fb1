//! One photo of a scan, with its light and its pose.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use pitchline_optics::camera::{Calibration, Intrinsics, View};
use pitchline_optics::tone::Tone;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::intake::Photo;
use crate::pixel_box::PixelBox;

/// `Photo::shrunk` goes no further.
const MOST_SHRINKAGE: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Light {
    Front,
    Back,
}

impl Light {
    pub fn folder(self) -> &'static str {
        match self {
            Self::Front => "front",
            Self::Back => "back",
        }
    }
}

/// A frame as the camera's own file, which takes a tenth of the memory of its pixels.
#[derive(Clone, Debug)]
pub struct StoredFrame {
    /// The file, relative to the scan's folder.
    pub name: String,
    pub light: Light,
    pub view: View,
    /// How far the part's outline lies outside its half height.
    pub edge_offset_px: f32,
    tone: Tone,
    /// It appears in errors.
    folder: PathBuf,
    file: Vec<u8>,
}

/// A decoded frame, or a part of one. The view is that of the pixels which it holds.
#[derive(Clone, Debug)]
pub struct Frame {
    pub name: String,
    pub light: Light,
    pub view: View,
    pub photo: Photo,
    pub edge_offset_px: f32,
    /// How many of the file's pixels lie along one of these, and where among them these start.
    pub shrinkage: usize,
    corner_in_file: [f32; 2],
}

impl StoredFrame {
    pub fn new(folder: PathBuf, name: String, light: Light, view: View, file: Vec<u8>) -> Self {
        Self { name, light, view, edge_offset_px: 0.0, tone: Tone::default(), folder, file }
    }

    /// Notes the camera's tone curve, and how far its bloom moves an outline.
    pub fn correct(&mut self, calibration: &Calibration) {
        self.tone = calibration.tone;
        if self.light == Light::Back {
            self.edge_offset_px = calibration.edge_offset_px;
        }
    }

    pub fn decode(&self) -> Result<Frame> {
        let path = self.folder.join(&self.name).display().to_string();
        let mut photo = Photo::decode(&self.file, &path)?;
        let ((width, height), lens) = (photo.pixels().dimensions(), &self.view.lens);
        ensure!(
            (width, height) == (lens.width, lens.height),
            "{path} is {width}x{height} pixels, but its camera was calibrated at {}x{}",
            lens.width,
            lens.height
        );
        photo.undo_tone(&self.tone);
        let Self { light, view, edge_offset_px, .. } = *self;
        Ok(Frame {
            name: self.name.clone(),
            light,
            view,
            photo,
            edge_offset_px,
            shrinkage: 1,
            corner_in_file: [0.0; 2],
        })
    }
}

/// On all cores. Each frame is passed through `keep` at once. An error is that of the first frame that has one.
pub fn decode_all(frames: &[&StoredFrame], keep: impl Fn(Frame) -> Frame + Sync) -> Result<Vec<Frame>> {
    let decoded: Vec<Result<Frame>> = frames.par_iter().map(|frame| frame.decode().map(&keep)).collect();
    decoded.into_iter().collect()
}

impl Frame {
    /// What a whole frame shows within `bounds`, shrunk by a factor. Bounds that miss the picture keep all of it.
    pub fn reduced(&self, bounds: PixelBox, shrinkage: usize) -> Self {
        let (cut, corner_in_file) = self.photo.cropped(bounds).unwrap_or_else(|| (self.photo.clone(), [0.0; 2]));
        let shorter_side = cut.pixels().width().min(cut.pixels().height()) as usize;
        let shrinkage = shrinkage.clamp(1, shorter_side.min(MOST_SHRINKAGE));
        let photo = if shrinkage > 1 { cut.shrunk(shrinkage) } else { cut };
        let whole = self.view.lens;
        let lens = Intrinsics {
            width: photo.pixels().width(),
            height: photo.pixels().height(),
            focal_px: whole.focal_px.map(|focal| focal / shrinkage as f64),
            centre_px: [0, 1].map(|axis| (whole.centre_px[axis] - f64::from(corner_in_file[axis])) / shrinkage as f64),
            ..whole
        };
        Self {
            name: self.name.clone(),
            light: self.light,
            view: View { lens, ..self.view },
            photo,
            edge_offset_px: self.edge_offset_px / shrinkage as f32,
            shrinkage,
            corner_in_file,
        }
    }

    /// A box of these pixels, in those of the file.
    pub fn box_in_file(&self, bounds: PixelBox) -> PixelBox {
        bounds.moved([0.0; 2], self.shrinkage as f32).moved(self.corner_in_file, 1.0)
    }
}

#[test]
fn a_reduced_frame_shows_a_point_where_the_file_does() {
    use pitchline_numerics::units::{Millimetres, Radians};

    let lens = Intrinsics { radial: [-2.0, 0.0, 0.0], ..Intrinsics::pinhole(240, 180, 900.0) };
    let view = Calibration::square_on(lens, Millimetres(100.0)).view(Radians(0.4), Millimetres(0.0));
    let ramp = image::RgbImage::from_fn(240, 180, |x, y| image::Rgb([x as u8, y as u8, 0]));
    let file = crate::intake::encode_jpeg(&ramp, 100).unwrap();
    let whole = StoredFrame::new(PathBuf::new(), String::new(), Light::Front, view, file).decode().unwrap();
    let reduced = whole.reduced([70.4, -20.0, 110.0, 400.0].into(), 3);
    assert_eq!(reduced.photo.pixels().dimensions(), (36, 60));

    let point = nalgebra::Point3::new(1.0, 2.0, 5.0);
    let [in_whole, in_reduced] = [&whole, &reduced].map(|frame| frame.view.project(&point).unwrap().cast::<f32>());
    let in_file = reduced.box_in_file([in_reduced.x, in_reduced.y, 0.0, 0.0].into());
    assert!((in_file.left - in_whole.x).abs() < 1e-3 && (in_file.top - in_whole.y).abs() < 1e-3);
    let [expected, found] =
        [whole.photo.sample(in_whole.x, in_whole.y), reduced.photo.sample(in_reduced.x, in_reduced.y)];
    assert!((0..2).all(|channel| (expected[channel] - found[channel]).abs() < 1.5 / 255.0));
}
