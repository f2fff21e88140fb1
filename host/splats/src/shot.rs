//! A whole photo as a reconstruction works on it.

use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::frame::Frame;
use pitchline_imaging::intake::luma;
use pitchline_optics::camera::View;

use crate::target::{Target, Window};

/// Larger photos are shrunk to about this many pixels.
const WORKING_PIXELS: f64 = 400_000.0;

/// Free of distortion.
pub struct Shot {
    pub view: View,
    pub channels: [FloatImage; 3],
    /// 1 where the photo reaches.
    pub covered: FloatImage,
}

impl Shot {
    pub fn of(frame: &Frame) -> Self {
        let pixels = f64::from(frame.view.lens.width) * f64::from(frame.view.lens.height);
        let window = Window::whole(&frame.view, (pixels / WORKING_PIXELS).sqrt().max(1.0));
        let (channels, covered) = window.cut(&frame.photo);
        Self { view: window.view, channels, covered }
    }

    /// A shot that is one pixel thin stays as it is.
    pub fn halved(&self) -> Self {
        let factor = self.covered.width.min(self.covered.height).clamp(1, 2);
        Self {
            view: Window::whole(&self.view, factor as f64).view,
            channels: self.channels.each_ref().map(|channel| channel.shrunk(factor)),
            covered: self.covered.shrunk(factor),
        }
    }

    pub fn colour(&self, pixel: (usize, usize)) -> [f32; 3] {
        self.channels.each_ref().map(|channel| channel[pixel])
    }

    pub fn grey(&self) -> FloatImage {
        FloatImage::from_fn(self.covered.width, self.covered.height, |x, y| luma(self.colour((x, y))))
    }

    pub fn target(&self) -> Target {
        Target::new(&self.view, &self.channels, &self.covered)
    }
}
