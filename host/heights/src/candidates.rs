//! Which points are off the nominal surface. A large residual is enough; a smaller one needs an odd normal or curvature.

use pitchline_clouds::Point;
use pitchline_clouds::entropy::least_entropy;
use pitchline_imaging::float_image::FloatImage;
use pitchline_numerics::stats::Spread;
use rayon::prelude::*;

use crate::density::Limits;
use crate::grid::{Cell, Steps, around, by_rows, scattered};

/// The largest neighbourhood is a square that reaches this many points to each side.
const REACH: usize = 4;
const SIGMAS: f64 = 6.0;

/// The normal's angle from the nominal one, and the curvature, in a point's adaptive neighbourhood.
fn tilt_and_curvature(residuals: &FloatImage, steps: Steps, cell: Cell) -> Option<[f64; 2]> {
    let near = around(residuals, cell, REACH).filter(|&other| !residuals[other].is_nan());
    let (mut points, own): (Vec<Point>, _) =
        (near.map(|other| steps.point(other, residuals[other].into())).collect(), steps.point(cell, 0.0));
    points.sort_by_cached_key(|point| (point - own).xy().norm_squared().to_bits());
    let shape = least_entropy(points)?;
    Some([shape.normal().z.abs().min(1.0).acos(), shape.curvature().sqrt()])
}

/// 1 where a point is off, and 0 elsewhere. Neighbourhoods are costly, so only those that can matter are looked at.
pub fn off_surface(residuals: &FloatImage, steps: Steps, limits: &Limits) -> FloatImage {
    let is_beyond = |limits: &pitchline_numerics::interval::Interval, residual: f32| {
        residual < limits.min as f32 || residual > limits.max as f32
    };
    let sound = scattered(residuals, 1500).into_par_iter().filter(|&cell| !is_beyond(&limits.loose, residuals[cell]));
    let usual: Vec<[f64; 2]> = sound.filter_map(|cell| tilt_and_curvature(residuals, steps, cell)).collect();
    let most = [0, 1].map(|which| Spread::of(usual.iter().map(|each| each[which])).above(SIGMAS));
    let is_candidate = |cell: Cell| {
        // Alone it would make no defect, whatever its neighbourhood.
        around(residuals, cell, 1).filter(|&other| is_beyond(&limits.loose, residuals[other])).count() >= 4
            && tilt_and_curvature(residuals, steps, cell).is_some_and(|own| own[0] > most[0] || own[1] > most[1])
    };
    by_rows(residuals, |y, row| {
        for (x, &residual) in
            residuals.row(y).iter().enumerate().filter(|(_, residual)| is_beyond(&limits.loose, **residual))
        {
            row[x] = f32::from(is_beyond(&limits.strict, residual) || is_candidate((x, y)));
        }
    })
}
