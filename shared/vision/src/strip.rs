//! The thread cut from a photo, turned upright and scaled to a fixed pitch, as both detectors want it.

use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::intake::Photo;
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_locate::ThreadInPicture;

pub const PIXELS_PER_PITCH: f32 = 32.0;
/// Pitches kept around the thread, across and along, so that its outline and ends are in view.
const MARGIN: [f32; 2] = [0.4, 0.8];

pub struct Strip {
    pub channels: [FloatImage; 3],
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
        // Every pixel of the photo has to count, or shrinking would turn grain into false marks.
        let factor = thread.shrinkage(photo, PIXELS_PER_PITCH);
        let (shrunk, source) = ((factor > 1).then(|| photo.shrunk(factor)), area.scaled(1.0 / factor as f32));
        let (small, samples) =
            (shrunk.as_ref().unwrap_or(photo), (source.pitch.norm() / PIXELS_PER_PITCH / 1.6).ceil() as usize);
        let fine = |cell: usize| (cell as f32 + 0.5) / (samples as f32 * PIXELS_PER_PITCH);
        let mut channels = [(); 3].map(|()| FloatImage::filled(width, height, 0.0));
        let share = 1.0 / (samples * samples) as f32;
        for (y, part) in (0..height * samples).flat_map(|y| (0..samples).map(move |part| (y, part))) {
            let [red, green, blue] =
                channels.each_mut().map(|channel| &mut channel.values[y / samples * width..][..width]);
            for x in 0..width {
                let at = source.pixel(fine(x * samples + part), fine(y));
                let [r, g, b] = small.sample(at.x, at.y).map(|level| level * share);
                (red[x], green[x], blue[x]) = (red[x] + r, green[x] + g, blue[x] + b);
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
