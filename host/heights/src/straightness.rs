//! Irregular contours of a tile as a whole. A tile is straight along one direction, so its contours there are parallel.

use nalgebra::Vector3;
use pitchline_clouds::thinned;
use pitchline_imaging::float_image::FloatImage;
use pitchline_numerics::stats::{biweight, median, noise};

use crate::contours::Nominal;
use crate::flaw::Sign;
use crate::grid::Cell;

/// A contour that leaves the common direction by more than this many degrees is irregular.
const MOST_DEGREES: f64 = 0.5;
/// A part whose contours typically differ by more than this is domed or free-form, and has no straight direction.
const DOMED_DEGREES: f64 = 1.5;
/// The fit is least sure at the rim, so this share of the part may be beyond the limit.
const LEAST_SHARE: f64 = 0.02;

pub fn irregular(nominal: &Nominal, residuals: &FloatImage, smallest_depth: f64) -> Option<(Sign, Vec<Cell>)> {
    // On a small map, a slope that lasts for a quarter of it may still rise by less than the smallest defect.
    let shorter_side = (residuals.width as f64 * nominal.steps.x).min(residuals.height as f64 * nominal.steps.y);
    let most_degrees = MOST_DEGREES.max(smallest_depth.atan2(shorter_side / 4.0).to_degrees());
    let normal_at = |[x, y]: [f64; 2]| {
        let [across, down] = nominal.surface.slopes(x, y);
        Vector3::new(-across, -down, 1.0).normalize()
    };
    let normals: Vec<Vector3<f64>> = thinned(&nominal.sound, 3000).into_iter().map(normal_at).collect();
    let (mut weights, mut straight) = (vec![1.0; normals.len()], Vector3::x());
    for _ in 0..6 {
        let sums: nalgebra::Matrix3<f64> =
            normals.iter().zip(&weights).map(|(normal, weight)| normal * normal.transpose() * *weight).sum();
        let eigen = sums.try_symmetric_eigen(1e-14, 100)?;
        straight = eigen.eigenvectors.column(eigen.eigenvalues.imin()).into_owned();
        let reach = 4.7 * noise(normals.iter().map(|normal| normal.dot(&straight))) + 1e-9;
        weights = normals.iter().map(|normal| biweight(normal.dot(&straight), reach)).collect();
    }
    let degrees = |normal: &Vector3<f64>| normal.dot(&straight).abs().asin().to_degrees();
    let share = normals.iter().filter(|normal| degrees(normal) > most_degrees).count() as f64 / normals.len() as f64;
    if share < LEAST_SHARE || median(normals.iter().map(degrees)) > DOMED_DEGREES {
        return None;
    }
    const BLOCK: usize = 8;
    let at = |x: usize, y: usize| nominal.steps.point((BLOCK * x + BLOCK / 2, BLOCK * y + BLOCK / 2), 0.0).xy().into();
    let angles = FloatImage::from_fn(residuals.width.div_ceil(BLOCK), residuals.height.div_ceil(BLOCK), |x, y| {
        degrees(&normal_at(at(x, y))) as f32
    });
    let cells = (0..residuals.height).flat_map(|y| (0..residuals.width).map(move |x| (x, y)));
    Some((
        Sign::IrregularContour,
        cells
            .filter(|&(x, y)| angles[(x / BLOCK, y / BLOCK)] > most_degrees as f32 && !residuals[(x, y)].is_nan())
            .collect(),
    ))
}
