//! Draws regions into a photo.

use anyhow::Result;
use font8x8::{BASIC_FONTS, LATIN_FONTS, UnicodeFonts};
use image::{Rgb, RgbImage};
use pitchline_imaging::intake::encode_jpeg;
use pitchline_imaging::pixel_box::PixelBox;

pub const THREAD: Rgb<u8> = Rgb([70, 160, 255]);
pub const REGION: Rgb<u8> = Rgb([255, 45, 32]);

pub struct Drawing {
    picture: RgbImage,
    /// The side of a line's or a letter's dots.
    dot: f32,
}

impl Drawing {
    pub fn on(picture: RgbImage) -> Self {
        Self { dot: (picture.width().max(picture.height()) as f32 / 800.0).ceil(), picture }
    }

    fn fill(&mut self, [x, y]: [f32; 2], colour: Rgb<u8>) {
        for row in y as u32..((y + self.dot) as u32).min(self.picture.height()) {
            for column in x as u32..((x + self.dot) as u32).min(self.picture.width()) {
                self.picture.put_pixel(column, row, colour);
            }
        }
    }

    pub fn outline(&mut self, corners: [[f32; 2]; 4], colour: Rgb<u8>) {
        for ([x, y], [to_x, to_y]) in corners.into_iter().zip(corners.into_iter().cycle().skip(1)) {
            let steps = (to_x - x).hypot(to_y - y).ceil();
            for share in (0..steps as u32).map(|step| step as f32 / steps) {
                self.fill([x + (to_x - x) * share, y + (to_y - y) * share], colour);
            }
        }
    }

    /// White on the regions' colour, above the box and within the picture.
    pub fn caption(&mut self, bounds: PixelBox, text: &str) {
        let dot = self.dot;
        let left = bounds.left.min(self.picture.width() as f32 - 8.0 * dot * text.chars().count() as f32).max(0.0);
        let top = (bounds.top - 9.0 * dot).max(0.0);
        for (place, letter) in (0u16..200).zip(text.chars()) {
            let glyph = BASIC_FONTS.get(letter).or(LATIN_FONTS.get(letter)).unwrap_or([0x7E; 8]);
            for (row, bits) in (0u16..).zip([0].into_iter().chain(glyph)) {
                for column in 0..8u16 {
                    let colour = if bits >> column & 1 == 1 { Rgb([255; 3]) } else { REGION };
                    self.fill([left + f32::from(8 * place + column) * dot, top + f32::from(row) * dot], colour);
                }
            }
        }
    }

    pub fn jpeg(&self) -> Result<Vec<u8>> {
        encode_jpeg(&self.picture, 92)
    }
}
