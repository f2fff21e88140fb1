//! Finds a thread's direction, pitch and extent in one photo, lit from either side.

use std::ops::Range;

use nalgebra::{Point2, Vector2};
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::intake::Photo;
use pitchline_imaging::pixel_box::PixelBox;

use crate::period;

/// Photos are shrunk to at most this many pixels a side, which bounds the search's cost.
const WORKING_SIDE: usize = 800;
/// A smaller lean of the thread's sides is within what can be told from them.
const LEAST_LEAN: f32 = 0.02;
/// A finer pattern shows no defect, and is more often a texture than a thread.
const FINEST_PITCH_PX: f32 = 8.0;
const FEWEST_TEETH: f32 = 2.5;

/// A rectangle on the photo. Its own coordinates count pitches from a corner: x across the axis, y along it.
#[derive(Clone, Copy, Debug)]
pub struct ThreadInPicture {
    pub corner: Point2<f32>,
    /// One pitch along the axis, in pixels.
    pub pitch: Vector2<f32>,
    /// In pitches.
    pub width: f32,
    pub length: f32,
}

impl ThreadInPicture {
    pub fn pixel(&self, across: f32, along: f32) -> Point2<f32> {
        self.corner + Vector2::new(self.pitch.y, -self.pitch.x) * across + self.pitch * along
    }

    /// By how much the photo can be shrunk and still have this many pixels to a pitch.
    pub fn shrinkage(&self, photo: &Photo, pixels_per_pitch: f32) -> usize {
        let shorter_side = photo.pixels().width().min(photo.pixels().height()) as usize;
        ((self.pitch.norm() / pixels_per_pitch) as usize).clamp(1, shorter_side.min(16))
    }

    /// The same rectangle on a picture that is `factor` times as large.
    pub fn scaled(&self, factor: f32) -> Self {
        Self { corner: self.corner * factor, pitch: self.pitch * factor, ..*self }
    }

    /// The part of this rectangle, or of the plane around it, that `bounds` gives in pitches.
    pub fn part(&self, bounds: PixelBox) -> Self {
        Self { corner: self.pixel(bounds.left, bounds.top), width: bounds.width(), length: bounds.height(), ..*self }
    }
}

pub fn locate(photo: &Photo) -> Option<ThreadInPicture> {
    let grey = photo.grey();
    let factor = grey.width.max(grey.height).div_ceil(WORKING_SIDE);
    let small = grey.shrunk(factor);
    if small.width.min(small.height) < 16 {
        return None;
    }
    let (mut found, lean) = period::candidates(&small).find_map(|pitch| extent(&small, pitch))?;
    if lean.abs() > LEAST_LEAN {
        found = extent(&small, found.pitch + Vector2::new(found.pitch.y, -found.pitch.x) * lean)?.0;
    }
    Some(found.scaled(factor as f32)).filter(|found| found.pitch.norm() >= FINEST_PITCH_PX)
}

/// Far quicker than `locate`, for a thread of the same pitch, direction and width as `before`. `None` for any other.
pub fn locate_like(photo: &Photo, before: &ThreadInPicture) -> Option<ThreadInPicture> {
    let factor = before.shrinkage(photo, 16.0);
    let (found, _) = extent(&photo.shrunk(factor).grey(), before.pitch / factor as f32)?;
    ((found.width / before.width - 1.0).abs() < 0.1).then(|| found.scaled(factor as f32))
}

/// The rectangle in which the picture repeats with this pitch, and the slope by which both of its sides lean.
fn extent(picture: &FloatImage, pitch: Vector2<f32>) -> Option<(ThreadInPicture, f32)> {
    // Refining a chance peak can shrink it to nothing, and the upright picture would then have no bounds.
    if !(period::SHORTEST_PERIOD_PX..picture.width.max(picture.height) as f32).contains(&pitch.norm()) {
        return None;
    }
    let unbounded = ThreadInPicture { corner: Point2::origin(), pitch, width: 0.0, length: 0.0 };
    let in_pitches =
        |[x, y]: [f32; 2]| [x * pitch.y - y * pitch.x, x * pitch.x + y * pitch.y].map(|v| v / pitch.norm_squared());
    let frame = PixelBox::from([0.0, 0.0, picture.width as f32, picture.height as f32]);
    let whole = unbounded.part(PixelBox::around(frame.corners().map(in_pitches))?);

    let cells = (pitch.norm() as usize).clamp(4, 16) & !1;
    let scale = cells as f32;
    let smooth = picture.blurred(0.6 * pitch.norm() / scale, 0.6 * pitch.norm() / scale);
    let upright = FloatImage::from_fn((whole.width * scale) as usize, (whole.length * scale) as usize, |x, y| {
        let at = whole.pixel((x as f32 + 0.5) / scale, (y as f32 + 0.5) / scale);
        if smooth.contains(at.x, at.y) { smooth.sample(at.x, at.y) } else { f32::NAN }
    });
    // A thread differs from itself within a pitch but not after a whole one. Each row holds the pitch below it.
    let repeats = FloatImage::from_fn(upright.width, upright.height.checked_sub(cells)?, |x, y| {
        let change = |rows: usize| (upright[(x, y + rows)] - upright[(x, y)]).abs();
        let gain = (change(cells / 2) + change(cells / 4)) / 2.0 - change(cells);
        if gain.is_nan() { 0.0 } else { gain }
    });
    let repeats = repeats.blurred(0.0, scale / 3.0);

    let sides = |rows: Range<usize>| {
        let by_column: Vec<f32> = (0..repeats.width).map(|x| rows.clone().map(|y| repeats[(x, y)]).sum()).collect();
        outermost_above(&by_column, 0.1)
    };
    let (left, right) = sides(0..repeats.height)?;
    let by_row: Vec<f32> = (0..repeats.height).map(|y| repeats.row(y)[left..=right].iter().sum()).collect();
    let (top, bottom) = outermost_above(&by_row, 0.2)?;
    let half = (bottom - top).div_ceil(2);
    let lean = sides(top..top + half).zip(sides(top + half..bottom)).map_or(0.0, |(upper, lower)| {
        let [left, right] =
            [(upper.0, lower.0), (upper.1, lower.1)].map(|(upper, lower)| (lower as f32 - upper as f32) / half as f32);
        if left * right > 0.0 { (left + right) / 2.0 } else { 0.0 }
    });
    let [left, top, right, bottom] = [left, top, right + 1, bottom + 1 + cells].map(|cell| cell as f32 / scale);
    let found = whole.part(PixelBox { left, top, right, bottom });
    (found.length >= FEWEST_TEETH && found.width >= 1.0).then_some((found, lean))
}

/// The first and last values above a share of the largest.
fn outermost_above(values: &[f32], share: f32) -> Option<(usize, usize)> {
    let threshold = share * values.iter().copied().fold(1e-3, f32::max);
    Some((values.iter().position(|&value| value > threshold)?, values.iter().rposition(|&value| value > threshold)?))
}
