//! From a profiler's height map to a verdict.

use image::GrayImage;
use pitchline_heights::{Flaw, HeightMap, Sign, Survey, survey};
use pitchline_imaging::float_image::FloatImage;
use pitchline_results::measurement::Dimension;
use pitchline_results::recipe::Recipe;
use pitchline_scan::region::DefectKind;

use crate::Inspection;
use crate::deviation_map::DeviationMap;
use crate::findings::{Finding, Findings, Subject, coordinates, kind_by_shape};
use crate::verdict::conclude;

const MOST_DOUBTS_NAMED: usize = 5;
/// A map that shows no defect of this many millimetres, or of one step, passes nothing.
const COARSEST_DEPTH: f64 = 0.1;

/// Also returns a mask of the map's size that is white on the defects.
pub fn inspect_heights(map: HeightMap, luminance: Option<FloatImage>, recipe: &Recipe) -> (Inspection, GrayImage) {
    let mut findings = Findings { subject: Subject::Surface, ..Findings::default() };
    let (mut mask, steps) = (GrayImage::new(map.heights.width as u32, map.heights.height as u32), map.steps);
    if luminance.is_none() {
        findings.notes.push("Without a luminance picture, scratches with no depth were not looked for".to_owned());
    }
    let is_smooth = |survey: &Survey| survey.smallest_depth <= COARSEST_DEPTH.max(steps.longer());
    let Some(survey) = survey(map, luminance).filter(is_smooth) else {
        findings.doubts.push(
            "The map does not show one smooth part: check the steps, and crop it to a surface without ledges or ribs"
                .to_owned(),
        );
        return (conclude(findings, recipe), mask);
    };
    let deepest = survey.flaws.iter().filter_map(|flaw| flaw.depth_and_volume).map(|each| each[0]).fold(0.0, f64::max);
    let mut picture = DeviationMap::new(&survey.residuals, [steps.x, steps.y], survey.smallest_depth, deepest);
    survey.flaws.iter().for_each(|flaw| picture.outline(&flaw.cells));
    for flaw in &survey.flaws {
        match finding(flaw, steps.longer(), survey.smallest_depth) {
            Ok(mut finding) => {
                flaw.cells.iter().for_each(|&(x, y)| mask.put_pixel(x as u32, y as u32, [255].into()));
                picture.show(&mut finding, flaw.bounds);
                findings.defects.push(finding);
            }
            Err(doubt) => findings.doubts.push(doubt),
        }
    }
    findings.doubts.truncate(MOST_DOUBTS_NAMED);
    let (area, depth, ground) = (
        survey.part_area,
        survey.smallest_depth,
        if survey.has_platform { "above a platform" } else { "with no platform in view" },
    );
    findings.notes.push(format!(
        "{area:.1} mm² of surface {ground} was held against its fitted contours (R² {:.5})",
        survey.r_squared
    ));
    findings.notes.push(format!(
        "Defects from {depth:.4} mm deep and {:.3} mm² are found in this map",
        steps.fewest_cells() as f64 * steps.area()
    ));
    (Inspection { surface: Some(picture.into_picture()), ..conclude(findings, recipe) }, mask)
}

/// A defect, or the doubt that the flaw raises.
fn finding(flaw: &Flaw, step: f64, smallest_depth: f64) -> Result<Finding, String> {
    let (extent, area) = (flaw.extent, flaw.area);
    let (kind, place) = (kind_by_shape(extent.length, area), coordinates(&extent.centre));
    let (kind, method, edge) = match flaw.sign {
        Sign::Depth => (kind, "residuals from the fitted contours", step),
        Sign::IrregularContour => (DefectKind::Other, "contours that are not straight and parallel", step),
        Sign::Missing => (kind, "missing from the part's outline", 3.0 * step),
        Sign::Luminance if kind == DefectKind::Scratch => (kind, "luminance, with no depth", 3.0 * step),
        Sign::Luminance => {
            return Err(format!("A stain of {area:.2} mm² at {place} has no depth: clean the part and scan again"));
        }
        Sign::NoReturn => {
            return Err(format!("The laser had no return from {area:.2} mm² at {place}: look at the part there"));
        }
        Sign::LargeGap => return Err(format!("A gap of {area:.1} mm² at {place} may be the part's shape or a break")),
    };
    let rim = edge * (extent.length + extent.width);
    let sizes = [
        (Dimension::Length, extent.length, 2.0 * edge),
        (Dimension::Width, extent.width, 2.0 * edge),
        (Dimension::Area, area, rim),
    ];
    let mut finding = Finding::at(kind, extent.centre).sized(method, sizes);
    if let Some([depth, volume]) = flaw.depth_and_volume {
        let error = (0.2 * smallest_depth).hypot(0.02 * depth);
        finding = finding.sized(
            "from the nominal surface",
            [(Dimension::Depth, depth, error), (Dimension::Volume, volume, error * area)],
        );
    }
    let y_label =
        if flaw.sign == Sign::Luminance { "contrast with sound surface" } else { "from the nominal surface, mm" };
    finding = finding.plotted("across its width, mm", y_label, flaw.cross_section.clone());
    finding.exhibit.plot.iter_mut().for_each(|plot| plot.length = Some(extent.width));
    Ok(finding)
}
