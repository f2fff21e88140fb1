//! One photo of a scan, with its light and its pose.

use std::path::Path;

use anyhow::{Result, ensure};
use pitchline_optics::camera::{Calibration, View};
use serde::{Deserialize, Serialize};

use crate::intake::Photo;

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

#[derive(Clone, Debug)]
pub struct Frame {
    /// The file, relative to the scan's folder.
    pub name: String,
    pub light: Light,
    pub view: View,
    pub photo: Photo,
    /// How far the part's outline lies outside its half height.
    pub edge_offset_px: f32,
}

impl Frame {
    /// Undoes the camera's tone curve, and notes how far its bloom moves an outline.
    pub fn correct(&mut self, calibration: &Calibration) {
        self.photo.undo_tone(&calibration.tone);
        if self.light == Light::Back {
            self.edge_offset_px = calibration.edge_offset_px;
        }
    }

    /// `folder` appears in errors.
    pub fn decode(folder: &Path, name: &str, light: Light, view: View, bytes: &[u8]) -> Result<Self> {
        let path = folder.join(name).display().to_string();
        let photo = Photo::decode(bytes, &path)?;
        let ((width, height), lens) = (photo.pixels().dimensions(), &view.lens);
        ensure!(
            (width, height) == (lens.width, lens.height),
            "{path} is {width}x{height} pixels, but its camera was calibrated at {}x{}",
            lens.width,
            lens.height
        );
        Ok(Self { name: name.to_owned(), light, view, photo, edge_offset_px: 0.0 })
    }
}
