//! Marks with no depth, from the luminance picture.

use pitchline_clouds::spline::Surface;
use pitchline_imaging::float_image::FloatImage;
use pitchline_numerics::stats::{noise, quantile};

use crate::flaw::Flaw;
use crate::grid::{Cell, Steps, around, by_rows, otsu, scattered};
use crate::patches::{completed, gathered};

/// Speckle is smoothed over this many points.
const SMOOTHING: f32 = 2.0;
/// A mark stands out by this many standard deviations, and by at least this share of the brightness.
const SIGMAS: f64 = 5.0;
const FAINTEST: f32 = 0.08;

/// For each point, its smoothed luminance over that of sound surface, less one. Zero off the part and on `flaws`.
pub fn contrast(picture: &FloatImage, residuals: &FloatImage, flaws: &[Flaw], steps: Steps) -> Option<FloatImage> {
    let scale = [picture.width as f32 / residuals.width as f32, picture.height as f32 / residuals.height as f32];
    let mapped = |(x, y): Cell| {
        if scale == [1.0; 2] {
            picture[(x, y)]
        } else {
            picture.sample((x as f32 + 0.5) * scale[0], (y as f32 + 0.5) * scale[1])
        }
    };
    let samples: Vec<[f64; 3]> =
        scattered(residuals, 20_000).into_iter().map(|cell| steps.point(cell, mapped(cell).into()).into()).collect();
    let usual = Surface::fit(&samples, &vec![true; samples.len()], 4)?;
    let places: Vec<_> = (0..residuals.width).map(|x| usual.knots[0].basis(x as f64 * steps.x)).collect();
    let mut contrast = by_rows(residuals, |y, row| {
        for (x, usual) in
            usual.row(y as f64 * steps.y, &places).enumerate().filter(|&(x, _)| !residuals[(x, y)].is_nan())
        {
            row[x] = (mapped((x, y)) - usual as f32) / (usual as f32).max(1e-3);
        }
    });
    // A coarser picture spreads a defect's shade, and the platform's, by one of its own pixels.
    let spread = (1.0 / scale[0].min(scale[1])).ceil() as usize;
    for &(x, y) in flaws.iter().flat_map(|flaw| &flaw.cells) {
        around(residuals, (x, y), if (x + y) % 2 == 0 { spread.min(4) } else { 0 })
            .for_each(|cell| contrast[cell] = 0.0);
    }
    Some(contrast.blurred(SMOOTHING, SMOOTHING))
}

/// The dark marks and then the bright ones.
pub fn marks(contrast: &FloatImage, steps: Steps) -> Vec<Vec<Cell>> {
    let values: Vec<f32> =
        scattered(contrast, 100_000).into_iter().map(|cell| contrast[cell]).filter(|&value| value != 0.0).collect();
    let least = ((SIGMAS * noise(values.iter().map(|&value| value.into()))) as f32).max(FAINTEST);
    let of_side = |side: f32| {
        // Otsu's level parts the marks from the speckle. On sound surface it parts the speckle, hence the floor.
        let level = otsu(values.iter().map(|value| side * value).filter(|&value| value > 0.0).collect()).unwrap_or(0.0);
        let mut marked = FloatImage::filled(contrast.width, contrast.height, 0.0);
        let own = contrast.map(|value| side * value);
        for patch in own
            .patches_above(level.clamp(0.5 * least, 0.7 * least))
            .into_iter()
            .filter(|patch| patch.len() >= steps.fewest_cells())
        {
            let mut core: Vec<f32> = patch.iter().map(|&cell| own[cell]).filter(|&value| value > least).collect();
            if core.len() >= steps.fewest_cells() {
                // A blurred edge lies at half the mark's own contrast.
                let half = quantile(&mut core, 0.6) as f32 / 2.0;
                patch.into_iter().filter(|&cell| own[cell] > half).for_each(|cell| marked[cell] = 1.0);
            }
        }
        completed(&marked, steps)
    };
    let (dark, bright) = rayon::join(|| of_side(-1.0), || of_side(1.0));
    gathered([dark, bright].concat(), steps)
}
