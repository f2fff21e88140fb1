//! From a profiler's height map to a verdict.

use image::GrayImage;
use pitchline_heights::HeightMap;
use pitchline_imaging::float_image::FloatImage;
use pitchline_judge::{Evidence, Input, Specification, judge};
use pitchline_results::recipe::Recipe;
use pitchline_results::requirement::{Check, Zone};

use crate::Inspection;

/// Also returns a mask of the map's size that is white on the defects.
pub fn inspect_heights(map: HeightMap, luminance: Option<FloatImage>, recipe: &Recipe) -> (Inspection, GrayImage) {
    let mut mask = GrayImage::new(map.heights.width as u32, map.heights.height as u32);
    let steps = map.steps;
    let (observed, analysis) = pitchline_detectors::height_map::examine(map, luminance);
    let gaps = observed.coverage.gaps(Check::Shape, Zone::Surface).unwrap_or_default().to_vec();
    let mut evidence = Evidence::default();
    evidence.surface = crate::gather(&mut evidence, observed);
    let judgement = judge(Specification { input: Input::HeightMap, recipe }, evidence);
    for &(x, y) in analysis.iter().flat_map(|analysis| &analysis.flaws).flat_map(|flaw| &flaw.cells) {
        mask.put_pixel(x as u32, y as u32, [255].into());
    }
    let exhibits = analysis.map(|analysis| pitchline_exhibits::of_height_map(&analysis, steps, &gaps, &judgement));
    (Inspection { judgement, exhibits: exhibits.unwrap_or_default(), rebuilt: None }, mask)
}
