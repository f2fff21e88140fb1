//! Finds the shift under which a picture repeats. On a thread, that is one pitch along the axis.

use nalgebra::Vector2;
use pitchline_imaging::float_image::FloatImage;
use pitchline_numerics::stats::vertex_offset;
use rustfft::FftPlanner;
use rustfft::num_complex::Complex32;

pub const SHORTEST_PERIOD_PX: f32 = 3.5;
/// How much better than half of it a shift must match, as a share of a perfect match.
const LEAST_PROMINENCE: f32 = 0.03;
const MOST_CANDIDATES: usize = 3;

/// The sine of the largest angle between the axis and the teeth's normal: a steep helix, and a little perspective.
const MOST_SKEW: f32 = 0.12;

/// How well the picture's gradients match under each shift, 1 for no shift.
struct Autocorrelation {
    matches: FloatImage,
    /// Longer shifts wrap around.
    reach: Vector2<f32>,
}

impl Autocorrelation {
    fn of(picture: &FloatImage) -> Option<Self> {
        let padded = |size: usize| (size + size * 2 / 5).next_multiple_of(64);
        let (width, height) = (padded(picture.width), padded(picture.height));
        // With the gradient as a complex number, the real part of the correlation is the dot product.
        let mut rows = vec![Complex32::ZERO; width * height];
        for y in 1..picture.height - 1 {
            for x in 1..picture.width - 1 {
                rows[y * width + x] = Complex32::new(
                    picture[(x + 1, y)] - picture[(x - 1, y)],
                    picture[(x, y + 1)] - picture[(x, y - 1)],
                );
            }
        }
        let mut planner = FftPlanner::new();
        let (across, down) = (planner.plan_fft_forward(width), planner.plan_fft_forward(height));
        across.process(&mut rows[..picture.height * width]);
        let mut columns = transposed(&rows, width);
        down.process(&mut columns);
        columns.iter_mut().for_each(|value| *value = value.norm_sqr().into());
        // The real part of the result is even, so a second forward transform serves as the inverse.
        down.process(&mut columns);
        let mut rows = transposed(&columns, height);
        across.process(&mut rows);
        let perfect = rows[0].re;
        (perfect > 1e-6).then(|| Self {
            matches: FloatImage { width, height, values: rows.iter().map(|value| value.re / perfect).collect() },
            reach: Vector2::new((width - picture.width) as f32, (height - picture.height) as f32),
        })
    }

    /// The most prominent shifts, each in another direction.
    fn peaks(&self) -> Vec<Vector2<f32>> {
        let mut peaks = Vec::new();
        for y in 0..self.reach.y as i32 {
            for x in 1 - self.reach.x as i32..self.reach.x as i32 {
                let (shift, height) = (Vector2::new(x as f32, y as f32), self.at(x, y));
                if height > LEAST_PROMINENCE
                    && height >= self.at(x, y + 1).max(self.at(x + 1, y))
                    && shift.norm() >= SHORTEST_PERIOD_PX
                {
                    // A straight edge matches itself under any shift along it, so ask for more than half the shift gives.
                    let prominence = height - self.near(shift / 2.0).max(0.0);
                    if prominence > LEAST_PROMINENCE && height >= self.peak_near(shift, 1.0).1 {
                        peaks.push((shift, prominence));
                    }
                }
            }
        }
        peaks.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut distinct: Vec<Vector2<f32>> = Vec::new();
        for (shift, _) in peaks {
            if distinct.len() < MOST_CANDIDATES
                && distinct.iter().all(|other| other.normalize().dot(&shift.normalize()).abs() < 0.9)
            {
                distinct.push(shift);
            }
        }
        distinct
    }

    fn at(&self, x: i32, y: i32) -> f32 {
        self.matches
            [(x.rem_euclid(self.matches.width as i32) as usize, y.rem_euclid(self.matches.height as i32) as usize)]
    }

    fn near(&self, shift: Vector2<f32>) -> f32 {
        self.at(shift.x.round() as i32, shift.y.round() as i32)
    }

    fn reaches(&self, shift: Vector2<f32>) -> bool {
        shift.x.abs() < self.reach.x && shift.y.abs() < self.reach.y
    }

    /// The best match within `slack` of a shift, and its height.
    fn peak_near(&self, shift: Vector2<f32>, slack: f32) -> (Vector2<f32>, f32) {
        let span = |centre: f32| (centre - slack).round() as i32..=(centre + slack).round() as i32;
        let cells = span(shift.y).flat_map(|y| span(shift.x).map(move |x| (x, y)));
        let (x, y) = cells.max_by(|a, b| self.at(a.0, a.1).total_cmp(&self.at(b.0, b.1))).unwrap_or_default();
        let offset = |dx: i32, dy: i32| {
            vertex_offset(self.at(x - dx, y - dy).into(), self.at(x, y).into(), self.at(x + dx, y + dy).into()) as f32
        };
        (Vector2::new(x as f32 + offset(1, 0), y as f32 + offset(0, 1)), self.at(x, y))
    }
}

fn transposed(values: &[Complex32], width: usize) -> Vec<Complex32> {
    let height = values.len() / width;
    let mut result = vec![Complex32::ZERO; values.len()];
    // Eight rows at a time fill whole cache lines.
    for top in (0..height).step_by(8) {
        for x in 0..width {
            for y in top..top + 8 {
                result[x * height + y] = values[y * width + x];
            }
        }
    }
    result
}

/// The main direction of the gradients that repeat under a shift.
fn teeth_normal(picture: &FloatImage, shift: Vector2<f32>) -> Vector2<f32> {
    let gradient = |at: Vector2<f32>| {
        let slope = |dx: f32, dy: f32| picture.sample(at.x + dx, at.y + dy) - picture.sample(at.x - dx, at.y - dy);
        Complex32::new(slope(1.0, 0.0), slope(0.0, 1.0))
    };
    let places = (0..picture.values.len())
        .step_by((picture.values.len() / 20_000) | 7)
        .map(|index| Vector2::new(index % picture.width, index / picture.width).cast::<f32>());
    // The product has twice the gradients' angle, so that opposite ones add up.
    let doubled: Complex32 = places.map(|at| gradient(at) * (gradient(at + shift) - gradient(at + shift / 2.0))).sum();
    Vector2::new((doubled.arg() / 2.0).cos(), (doubled.arg() / 2.0).sin())
}

/// The likeliest periods in pixels, best first, pointing down or to the right. A fixture may repeat too.
pub fn candidates(picture: &FloatImage) -> impl Iterator<Item = Vector2<f32>> + use<> {
    let picture = picture.blurred(1.0, 1.0);
    let correlation = Autocorrelation::of(&picture);
    let peaks = correlation.as_ref().map(Autocorrelation::peaks).unwrap_or_default();
    peaks.into_iter().filter_map(move |peak| Some(refined(&picture, correlation.as_ref()?, peak)))
}

fn refined(picture: &FloatImage, correlation: &Autocorrelation, peak: Vector2<f32>) -> Vector2<f32> {
    let (mut period, height) = correlation.peak_near(peak, 1.0);
    // Where the outline is faint, a shift along the teeth costs next to nothing, and the peak may lie far to one side.
    let normal = teeth_normal(picture, period);
    let square = normal * period.dot(&normal);
    if period.perp(&normal).abs() > MOST_SKEW * period.norm() && correlation.peak_near(square, 1.0).1 > 0.7 * height {
        period = square;
    }
    // Crests and roots can shine alike. Twice a true period never matches better, having less overlap.
    let (twice, height_of_twice) = correlation.peak_near(period * 2.0, 0.15 * period.norm());
    if correlation.reaches(twice) && height_of_twice > 1.05 * height {
        period = twice;
    }
    // Distant repeats give the direction more exactly.
    for multiple in (2u8..40).map(f32::from) {
        let (peak, height_there) = correlation.peak_near(period * multiple, 0.2 * period.norm());
        if !correlation.reaches(peak) || height_there < 0.25 * height {
            break;
        }
        period = peak / multiple;
    }
    if period.x + period.y < 0.0 { -period } else { period }
}
