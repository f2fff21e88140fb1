//! The thread cut from a photo, turned upright and scaled to a fixed pitch, as both detectors want it.

use pitchline_core::intake::Photo;
use pitchline_core::plane::Plane;
use pitchline_core::region::PixelBox;
use pitchline_network::PIXELS_PER_PITCH;

use crate::locate::ThreadInPicture;

/// Pitches kept around the thread, across and along, so that its outline and ends are in view.
const MARGIN: [f32; 2] = [0.4, 0.8];

pub struct Strip {
    pub channels: [Plane; 3],
    /// Where the thread lies, in this strip's pixels.
    pub thread: PixelBox,
    area: ThreadInPicture,
    frame: PixelBox,
}

impl Strip {
    pub fn cut(photo: &Photo, thread: &ThreadInPicture) -> Self {
        let area = thread
            .part([-MARGIN[0], -MARGIN[1], thread.width + 2.0 * MARGIN[0], thread.length + 2.0 * MARGIN[1]].into());
        let [width, height] = [area.width, area.length].map(|pitches| (pitches * PIXELS_PER_PITCH) as usize);
        // Several samples a pixel, or shrinking would turn grain into false marks.
        let samples = (thread.pitch.norm() / PIXELS_PER_PITCH / 1.5).ceil().max(1.0) as usize;
        let fine = |cell: usize| (cell as f32 + 0.5) / (samples as f32 * PIXELS_PER_PITCH);
        let mut channels = [(); 3].map(|()| Plane::filled(width, height, 0.0));
        for y in 0..height * samples {
            for x in 0..width * samples {
                let at = area.pixel(fine(x), fine(y));
                for (channel, value) in channels.iter_mut().zip(photo.sample(at.x, at.y)) {
                    channel[(x / samples, y / samples)] += value / (samples * samples) as f32;
                }
            }
        }
        Self {
            channels,
            thread: [MARGIN[0], MARGIN[1], thread.width, thread.length]
                .map(|pitches| pitches * PIXELS_PER_PITCH)
                .into(),
            area,
            frame: [0.0, 0.0, photo.pixels().width() as f32, photo.pixels().height() as f32].into(),
        }
    }

    fn to_photo(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        self.area.pixel(x / PIXELS_PER_PITCH, y / PIXELS_PER_PITCH).into()
    }

    /// Whether a position lies in the photo, and not in its repeated border.
    pub fn shows(&self, x: f32, y: f32) -> bool {
        let [column, row] = self.to_photo([x, y]);
        (0.0..self.frame.right).contains(&column) && (0.0..self.frame.bottom).contains(&row)
    }

    pub fn shows_thread(&self, x: f32, y: f32) -> bool {
        (self.thread.top..self.thread.bottom).contains(&y) && self.shows(x, y)
    }

    /// A box in the strip as a box in the photo; `None` if it lies outside.
    pub fn box_in_photo(&self, bounds: &PixelBox) -> Option<PixelBox> {
        let around = PixelBox::around(bounds.corners().map(|corner| self.to_photo(corner)))?;
        Some(around.intersection(&self.frame)).filter(|inside| inside.area() > 0.0)
    }
}
