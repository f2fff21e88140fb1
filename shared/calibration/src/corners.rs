//! The places where four squares of a chessboard meet.

use std::f32::consts::TAU;

use nalgebra::{Matrix2, Point2, Vector2};
use pitchline_imaging::float_image::FloatImage;

const RING_PX: f32 = 5.0;
const RING_SAMPLES: usize = 16;
const FAINTEST: f32 = 0.02;
const MOST_CORNERS: usize = 3000;
/// The share of a square, to each side, that places a corner. It stops short of the target's dots.
const WINDOW: f32 = 0.25;
/// More of a window than this, in energy, is not symmetric where a board's border only looks like a corner.
const MOST_UNLIKE: f32 = 0.05;

#[derive(Clone, Copy)]
pub struct Saddle {
    pub at: Point2<f32>,
    /// Has twice the angle of the light diagonal, so it flips from each corner to the next.
    pub phase: Vector2<f32>,
}

/// To the nearest pixel, the strongest first.
pub fn saddles(picture: &FloatImage) -> Vec<Saddle> {
    let smooth = picture.blurred(1.5, 1.5);
    let margin = RING_PX as usize + 1;
    let is_inside = |x: usize, y: usize| x.min(y) >= margin && x + margin < smooth.width && y + margin < smooth.height;
    let strength = FloatImage::from_fn(smooth.width, smooth.height, |x, y| {
        if !is_inside(x, y) {
            return 0.0;
        }
        let at = |right: usize, down: usize| smooth[(x + right - 2, y + down - 2)];
        let twist = (at(0, 0) + at(4, 4) - at(0, 4) - at(4, 0)) / 4.0;
        twist * twist - (at(0, 2) + at(4, 2) - 2.0 * at(2, 2)) * (at(2, 0) + at(2, 4) - 2.0 * at(2, 2))
    });
    let is_peak = |&(x, y): &(usize, usize)| {
        let around = (y.saturating_sub(3)..y + 4).flat_map(|y| (x.saturating_sub(3)..x + 4).map(move |x| (x, y)));
        strength[(x, y)] > 1e-5
            && around.into_iter().all(|other| (strength[other], other) <= (strength[(x, y)], (x, y)))
    };
    let cells = (0..smooth.height).flat_map(|y| (0..smooth.width).map(move |x| (x, y)));
    let mut found: Vec<Saddle> = cells
        .filter(is_peak)
        .filter_map(|(x, y)| on_ring(&smooth, Point2::new(x as f32 + 0.5, y as f32 + 0.5)))
        .collect();
    found.sort_by(|a, b| b.phase.norm().total_cmp(&a.phase.norm()));
    found.truncate(MOST_CORNERS);
    found
}

/// Around a true corner the brightness swings twice. An edge, a dot or a lone square's corner also swings once.
fn on_ring(smooth: &FloatImage, at: Point2<f32>) -> Option<Saddle> {
    let unit = |angle: f32| Vector2::new(angle.cos(), angle.sin());
    let [once, twice] = [1.0, 2.0].map(|swings| {
        let angles = (0..RING_SAMPLES).map(|sample| TAU * sample as f32 / RING_SAMPLES as f32);
        let weighed = |angle: f32| {
            let place = at + unit(angle) * RING_PX;
            unit(swings * angle) * smooth.sample(place.x, place.y)
        };
        angles.map(weighed).sum::<Vector2<f32>>() / RING_SAMPLES as f32
    });
    (twice.norm() > FAINTEST.max(2.0 * once.norm())).then_some(Saddle { at, phase: twice })
}

/// The centre about which the picture is the same after half a turn. Gamma, blur, bloom and spreading ink all keep that
/// symmetry. The columns of `sides` are a square's two sides.
pub fn refine(smooth: &FloatImage, rough: Point2<f32>, sides: &Matrix2<f32>) -> Option<Point2<f32>> {
    let steps = (sides.norm() * WINDOW / 2f32.sqrt()).clamp(4.0, 20.0) as i32;
    let lattice = (0..steps).flat_map(|down| (-steps..steps).map(move |right| Vector2::new(right, down).cast::<f32>()));
    let offsets: Vec<_> = lattice.map(|cell| sides * cell.add_scalar(0.5) * (WINDOW / steps as f32)).collect();
    let look = |at: Point2<f32>| {
        let sample = |right: f32, down: f32| smooth.sample(at.x + right, at.y + down);
        let slope = Vector2::new(sample(0.5, 0.0) - sample(-0.5, 0.0), sample(0.0, 0.5) - sample(0.0, -0.5));
        smooth.contains(at.x, at.y).then(|| (sample(0.0, 0.0), slope))
    };
    let mut centre = rough;
    for _ in 0..20 {
        let (mut normal, mut right) = (Matrix2::zeros(), Vector2::zeros());
        let (middle, mut unlike, mut contrast) = (look(centre)?.0, 0.0, 0.0);
        for offset in &offsets {
            let (ahead, behind) = (look(centre + offset)?, look(centre - offset)?);
            let slope = ahead.1 - behind.1;
            normal += slope * slope.transpose();
            right += slope * (behind.0 - ahead.0);
            unlike += (behind.0 - ahead.0).powi(2);
            contrast += (behind.0 + ahead.0 - 2.0 * middle).powi(2);
        }
        let step = normal.try_inverse()? * right;
        centre += step;
        if step.norm() < 2e-3 {
            return ((centre - rough).norm() < 0.1 * sides.norm() && unlike < MOST_UNLIKE * contrast).then_some(centre);
        }
    }
    None
}
