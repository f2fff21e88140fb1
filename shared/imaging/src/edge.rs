//! Places an outline to a fraction of a pixel. The gauge pins and the threads must be measured alike.

use nalgebra::{Point2, Vector2};

use crate::float_image::{FloatImage, gaussian};
use crate::intake::Photo;
use crate::lanes::*;
use crate::pixel_box::PixelBox;

/// How far to each side of an edge its two levels are read, in pixels.
const EDGE_REACH: f32 = 3.5;
/// The standard deviation of the blur against noise, in pixels.
const SMOOTHING: f32 = 0.6;
/// The least step, of full brightness, that counts as an edge.
const FAINTEST_EDGE: f32 = 0.02;

/// The picture in which edges are placed: linear, and with the worst of the noise taken off.
pub fn light_of(photo: &Photo) -> FloatImage {
    light_between(photo, [0, 0, photo.pixels().width(), photo.pixels().height()])
}

/// The same for the part of a box that lies in the photo, and where that starts. `None` if none of it does.
pub fn light_within(photo: &Photo, bounds: PixelBox) -> Option<(FloatImage, Vector2<f32>)> {
    let sides @ [left, top, ..] = photo.whole_pixels_in(bounds)?;
    Some((light_between(photo, sides), Vector2::new(left, top).cast()))
}

fn light_between(photo: &Photo, sides: [u32; 4]) -> FloatImage {
    let [left, top, right, bottom] = sides.map(|side| side as usize);
    let width = photo.pixels().width() as usize;
    let read_row = |y: usize, row: &mut [f32]| photo.read_linear_grey((top + y) * width + left, row);
    let kernel = gaussian(SMOOTHING);
    FloatImage::convolved_rows([right - left, bottom - top], read_row, &kernel, &kernel)
}

/// A straight walk over a picture, a step at a time.
#[derive(Clone, Copy)]
pub struct Path {
    pub start: Point2<f32>,
    pub step: Vector2<f32>,
    pub steps: usize,
}

/// The first place on a path that differs from the backdrop where the path enters the picture.
pub fn first_change(picture: &FloatImage, path: Path) -> Option<Point2<f32>> {
    let values = dispatch!(Level::new(), simd => sample_path(simd, picture, path));
    let entry = values.iter().position(|value| !value.is_nan())?;
    let backdrop = values[entry..].get(..4)?.iter().sum::<f32>() / 4.0;
    let largest = values.iter().map(|value| (value - backdrop).abs()).fold(0.0, f32::max);
    let threshold = if largest > 0.5 { 0.4 * largest } else { (0.15 * largest).max(FAINTEST_EDGE) };
    let change = values.iter().position(|value| (value - backdrop).abs() > threshold)?;
    Some(path.start + path.step * change as f32)
}

/// NaN outside the picture.
#[inline(always)]
fn sample_path<S: Simd>(simd: S, picture: &FloatImage, Path { start, step, steps }: Path) -> Vec<f32> {
    let nothing = f32x16::splat(simd, f32::NAN);
    let mut values = Vec::with_capacity(steps + LANES);
    while values.len() < steps {
        let counts = counting(simd, values.len());
        let x = counts * step.x + start.x;
        let y = counts * step.y + start.y;
        let is_within_width = x.simd_ge(0.5) & x.simd_le(picture.width as f32 - 0.5);
        let is_inside = is_within_width & y.simd_ge(0.5) & y.simd_le(picture.height as f32 - 0.5);
        let sampled = if is_inside.any_true() { picture.sample_lanes(simd, [x, y]) } else { nothing };
        values.extend(is_inside.select(sampled, nothing).to_array());
    }
    values.truncate(steps);
    values
}

/// Moves a rough edge along its normal to where the light is half-way between its two sides. Also returns
/// that normal, which points to the brighter side.
pub fn half_height(
    light: &FloatImage,
    smooth: &FloatImage,
    mut at: Point2<f32>,
) -> Option<(Point2<f32>, Vector2<f32>)> {
    const STEPS: usize = 14;
    let mut normal = Vector2::zeros();
    for _ in 0..2 {
        let slope = |dx: f32, dy: f32| smooth.sample(at.x + dx, at.y + dy) - smooth.sample(at.x - dx, at.y - dy);
        let diagonals = [slope(1.0, 1.0), slope(1.0, -1.0)];
        let gradient = Vector2::new(
            2.0 * slope(1.0, 0.0) + diagonals[0] + diagonals[1],
            2.0 * slope(0.0, 1.0) + diagonals[0] - diagonals[1],
        );
        normal = gradient.try_normalize(1e-6)?;
        let position = |step: f32| at + normal * EDGE_REACH * (2.0 * step / STEPS as f32 - 1.0);
        if [0.0, STEPS as f32].map(position).iter().any(|end| !light.contains(end.x, end.y)) {
            return None;
        }
        let values: [f32; STEPS + 1] =
            std::array::from_fn(|step| light.sample(position(step as f32).x, position(step as f32).y));
        let half = (values[0] + values[1] + values[STEPS - 1] + values[STEPS]) / 4.0;
        let crossing = (0..STEPS)
            .filter(|&step| values[step] <= half && half < values[step + 1])
            .min_by_key(|step| step.abs_diff(STEPS / 2))?;
        at = position(crossing as f32 + (half - values[crossing]) / (values[crossing + 1] - values[crossing]));
    }
    Some((at, normal))
}
