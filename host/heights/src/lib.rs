//! Defects in a laser profiler's height map of one smooth part. A row of the map is one frame of the profiler.
//!
//! ```text
//! strays clamped -> part cut from the platform -> contours fitted -> residuals scored -> patches -> sizes
//!                   outline checked                                  luminance scored
//! ```

mod candidates;
mod contours;
mod density;
mod flaw;
mod grid;
mod luminance;
mod outline;
mod part;
mod patches;
mod straightness;
mod strays;

pub use flaw::{Flaw, Sign};
pub use grid::{Cell, Steps};
use pitchline_imaging::float_image::FloatImage;

/// Smaller patches are not reported: in square millimetres, and in points.
pub const SMALLEST_AREA: (f64, usize) = (0.008, 9);

/// Heights are millimetres, and NaN where the laser had no return.
pub struct HeightMap {
    pub heights: FloatImage,
    pub steps: Steps,
}

pub struct Analysis {
    /// From the nominal surface, and NaN off the part.
    pub residuals: FloatImage,
    pub flaws: Vec<Flaw>,
    /// Nothing shallower is found.
    pub smallest_depth: f64,
    /// The fit's coefficient of determination, on sound surface.
    pub r_squared: f64,
    pub part_area: f64,
    pub has_platform: bool,
}

/// `luminance` covers the same field at any size. `None` when no smooth part is found.
pub fn analyse(HeightMap { mut heights, steps }: HeightMap, luminance: Option<FloatImage>) -> Option<Analysis> {
    let noise = strays::noise(&heights);
    heights = strays::clamped(&heights, noise);
    let part = part::extract(&mut heights, noise)?;
    let mut missing = outline::missing(&heights, &part, steps);
    part.trim_rim(&mut heights);
    let nominal = contours::Nominal::fit(&heights, steps, noise)?;
    let (residuals, irregular_rows) = nominal.residuals(heights);
    let limits = density::Limits::of(&residuals, noise);

    let smallest_depth = limits.strict.max.max(-limits.strict.min);
    let is_off = candidates::off_surface(&residuals, steps, &limits);
    let mut flaws = Vec::new();
    for cells in patches::gathered(patches::completed(&is_off, steps), steps) {
        let in_irregular_rows = cells.iter().filter(|cell| irregular_rows[cell.1]).count();
        let sign = if 2 * in_irregular_rows > cells.len() { Sign::IrregularContour } else { Sign::Depth };
        flaws.extend(Flaw::with_depth(sign, cells, &residuals, &nominal, limits.noise));
    }
    missing.extend(straightness::irregular(&nominal, &residuals, smallest_depth));
    for (sign, cells) in missing {
        let Some(flaw) = Flaw::flat(sign, cells, &residuals, &nominal) else { continue };
        // A steep wall returns no light, and a chip may reach the platform in places.
        match flaws.iter_mut().find(|other: &&mut Flaw| other.touches(&flaw) && flaw.sign != Sign::IrregularContour) {
            Some(other) => other.absorb(flaw, &nominal),
            None => flaws.push(flaw),
        }
    }
    if let Some(picture) = luminance {
        let contrast = luminance::contrast(&picture, &residuals, &flaws, steps);
        let marks = contrast
            .iter()
            .flat_map(|contrast| luminance::marks(contrast, steps).into_iter().map(move |cells| (cells, contrast)));
        flaws.extend(
            marks
                .filter_map(|(cells, contrast)| Flaw::flat(Sign::Luminance, cells, contrast, &nominal))
                .collect::<Vec<_>>(),
        );
    }
    let part_area = residuals.values.iter().filter(|value| !value.is_nan()).count() as f64 * steps.area();
    Some(Analysis {
        residuals,
        flaws,
        smallest_depth,
        r_squared: nominal.r_squared,
        part_area,
        has_platform: part.has_platform,
    })
}
