//! A profiler's height map: its flaws, and the places from which no light returned.

use pitchline_heights::{Analysis, Flaw, HeightMap, SMALLEST_AREA, Sign, analyse};
use pitchline_imaging::float_image::FloatImage;
use pitchline_judge::{Cause, Finding, Gap, Note, Obstacle, Reason};
use pitchline_results::defect::{DefectName, Dimension};
use pitchline_results::requirement::{Check, Zone};

use crate::Observed;
use crate::findings::name_on_surface;

const MOST_STAINS_NAMED: usize = 5;
/// A map that shows no defect of this many millimetres, or of one step, passes nothing.
const COARSEST_DEPTH: f64 = 0.1;
/// A defect shows only against sound surface, so a map must be this many times the smallest one's area.
const LEAST_AREA: f64 = 10.0;

/// The analysis's flaws are those that became findings.
pub fn examine(map: HeightMap, luminance: Option<FloatImage>) -> (Observed, Option<Analysis>) {
    let mut observed = Observed::default();
    let steps = map.steps;
    observed.notes.extend(luminance.is_none().then_some(Note::NoLuminance));
    let area_mm2 = map.heights.values.iter().filter(|height| !height.is_nan()).count() as f64 * steps.area();
    if area_mm2 < LEAST_AREA * SMALLEST_AREA.0 {
        observed.coverage.hindered(Check::Shape, Obstacle::TooSmall { area_mm2 });
        return (observed, None);
    }
    let is_smooth = |analysis: &Analysis| analysis.smallest_depth <= COARSEST_DEPTH.max(steps.longer());
    let Some(mut analysis) = analyse(map, luminance).filter(is_smooth) else {
        observed.coverage.hindered(Check::Shape, Obstacle::NoReference);
        return (observed, None);
    };
    let mut gaps = Vec::new();
    for flaw in std::mem::take(&mut analysis.flaws) {
        let position = flaw.extent.centre;
        match (flaw.sign, name(&flaw, &analysis)) {
            (_, Some(name)) => {
                observed.findings.0.push(finding(&flaw, name, steps.longer(), analysis.smallest_depth));
                analysis.flaws.push(flaw);
            }
            (Sign::Luminance, None) => {
                observed.doubts.push(Reason::doubt(Cause::Stain { area: flaw.area }).at(position))
            }
            (_, None) => gaps.push(Gap { zone: Zone::Surface, position, length_mm: flaw.extent.length }),
        }
    }
    observed.doubts.truncate(MOST_STAINS_NAMED);
    observed.coverage.ran(Check::Shape, &[Zone::Surface], &gaps);
    let Analysis { part_area, r_squared, has_platform, smallest_depth, .. } = analysis;
    observed.notes.extend([
        Note::FittedContours { area_mm2: part_area, r_squared, has_platform },
        Note::SmallestDepth { depth_mm: smallest_depth },
        Note::SmallestArea { area_mm2: steps.fewest_cells() as f64 * steps.area() },
    ]);
    (observed, Some(analysis))
}

/// `None` for a flaw that may be no defect.
fn name(flaw: &Flaw, analysis: &Analysis) -> Option<DefectName> {
    let residuals = flaw.cells.iter().map(|&cell| analysis.residuals[cell]).filter(|residual| !residual.is_nan());
    let by_shape = name_on_surface(flaw.extent.length, flaw.area, residuals.sum::<f32>() > 0.0);
    match (flaw.sign, by_shape) {
        (Sign::NoReturn | Sign::LargeGap, _) => None,
        (Sign::IrregularContour, _) => Some(DefectName::Distortion),
        (_, DefectName::Scratch) | (Sign::Depth, _) => Some(by_shape),
        (Sign::Missing, _) => Some(DefectName::Chip),
        (Sign::Luminance, _) => None,
    }
}

fn finding(flaw: &Flaw, name: DefectName, step: f64, smallest_depth: f64) -> Finding {
    let Flaw { extent, area, .. } = *flaw;
    let (method, edge_error) = match flaw.sign {
        Sign::IrregularContour => ("contours that are not straight and parallel", step),
        Sign::Missing => ("missing from the part's outline", 3.0 * step),
        Sign::Luminance => ("luminance, with no depth", 3.0 * step),
        _ => ("residuals from the fitted contours", step),
    };
    let sizes = [
        (Dimension::Length, extent.length, 2.0 * edge_error),
        (Dimension::Width, extent.width, 2.0 * edge_error),
        (Dimension::Area, area, edge_error * (extent.length + extent.width)),
    ];
    let mut finding = Finding::at(name, extent.centre).sized(method, sizes);
    if let Some([depth, volume]) = flaw.depth_and_volume {
        let error = (0.2 * smallest_depth).hypot(0.02 * depth);
        let sizes = [(Dimension::Depth, depth, error), (Dimension::Volume, volume, error * area)];
        finding = finding.sized("from the nominal surface", sizes);
    }
    let y_label =
        if flaw.sign == Sign::Luminance { "contrast with sound surface" } else { "from the nominal surface, mm" };
    finding = finding.plotted("across its width, mm", y_label, flaw.cross_section.clone());
    finding.plot.iter_mut().for_each(|plot| plot.length = Some(extent.width));
    finding
}
