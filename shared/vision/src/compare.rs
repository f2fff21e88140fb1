//! Tooth-to-tooth comparison: marks what differs from the same place on the neighbouring teeth. It needs no training.

use pitchline_core::intake::luma;
use pitchline_core::plane::Plane;
use pitchline_core::region::{DefectKind, PixelBox, Region, Source};
use pitchline_core::stats::quantile;
use pitchline_network::PIXELS_PER_PITCH as PITCH;

use crate::strip::Strip;
use crate::tooth_step::ToothStep;

/// Teeth consulted on each side.
const REACH: usize = 5;
/// The comparison runs on every second pixel.
const CELL: usize = 2;
/// A score is a difference in units of what the neighbouring teeth show at the same place. Cells above this one form
/// patches, and a patch is a region when its area in square pitches, times its mean score beyond that, reaches
/// `LEAST_EVIDENCE`. A sound crest has small nicks in its highlight that score as high as damage, but not as widely.
const ODD_SCORE: f32 = 2.0;
const LEAST_EVIDENCE: f32 = 0.3;
/// Differences below this share of the thread's own contrast are never marks.
const CONTRAST_FLOOR: f32 = 0.02;

/// The same place on the teeth to one side of a cell, in cells.
#[derive(Clone, Copy, Default)]
struct Side {
    places: [[f32; 2]; REACH],
    count: usize,
}

impl Side {
    fn walk(strip: &Strip, mut at: [f32; 2], step: impl Fn([f32; 2]) -> [f32; 2]) -> Self {
        let mut side = Self::default();
        while side.count < REACH && strip.shows_thread(at[0], at[1]) {
            at = step(at);
            side.places[side.count] = at.map(|pixel| pixel / CELL as f32);
            side.count += usize::from(strip.shows_thread(at[0], at[1]));
        }
        side
    }

    /// One tooth alone might be the damaged one, so it has no say.
    fn median(&self, plane: &Plane) -> Option<f32> {
        let mut values = [f32::INFINITY; REACH];
        for (value, [x, y]) in values.iter_mut().zip(&self.places[..self.count]) {
            *value = plane.sample(*x, *y);
        }
        values.sort_unstable_by(f32::total_cmp);
        (self.count >= 2).then(|| (values[(self.count - 1) / 2] + values[self.count / 2]) / 2.0)
    }
}

struct Neighbours {
    width: usize,
    height: usize,
    sides: Vec<[Side; 2]>,
}

impl Neighbours {
    fn find(strip: &Strip, grey: &Plane) -> Self {
        let step = ToothStep::fit(strip, grey);
        let (width, height) = (grey.width / CELL, grey.height / CELL);
        let around = |index: usize| {
            let own = [index % width, index / width].map(|cell| (cell as f32 + 0.5) * CELL as f32);
            [Side::walk(strip, own, |at| step.previous(at)), Side::walk(strip, own, |at| step.next(at))]
        };
        Self { width, height, sides: (0..width * height).map(around).collect() }
    }

    /// Combines each cell's value with the medians of the teeth above it and below it.
    fn combine(&self, plane: &Plane, combine: impl Fn(f32, f32, f32) -> f32) -> Plane {
        Plane::from_fn(self.width, self.height, |x, y| {
            let (own, [above, below]) = (plane[(x, y)], self.sides[y * self.width + x].map(|side| side.median(plane)));
            combine(own, above.or(below).unwrap_or(own), below.or(above).unwrap_or(own))
        })
    }

    fn scores(&self, channel: &Plane, floor: f32) -> Plane {
        let own = channel.blurred(1.2, 1.2).shrunk(CELL);
        // Light and perspective change steadily along the part, which leaves a sound tooth between its two sides.
        let excess = self.combine(&own, |own, above, below| own - own.clamp(above.min(below), above.max(below)));
        let difference = excess.blurred(1.5, 0.5).map(f32::abs).blurred(2.0, 1.5);
        let usual = self.combine(&difference, |_, above, below| (above + below) / 2.0).blurred(2.0, 1.0);
        difference.zip(&usual, |own, usual| own / (usual + floor))
    }
}

/// Regions in the strip's pixels.
pub fn compare(strip: &Strip) -> Vec<Region> {
    let [red, green, blue] = &strip.channels;
    let grey = Plane::from_fn(red.width, red.height, |x, y| luma([red, green, blue].map(|channel| channel[(x, y)])));
    // The root evens out bright and dim places, so that damage in the shade counts too.
    let grey = grey.map(f32::sqrt);
    let neighbours = Neighbours::find(strip, &grey);
    let mut levels: Vec<f32> = grey.values.iter().copied().step_by(7).collect();
    let floor = CONTRAST_FLOOR * (quantile(&mut levels, 0.98) - quantile(&mut levels, 0.02)) as f32 + 1.0 / 255.0;
    let by_colour = neighbours.scores(&red.zip(blue, |red, blue| red - blue), floor);
    let scores = neighbours.scores(&grey, floor).zip(&by_colour, f32::max);

    let mut regions: Vec<Region> = Vec::new();
    for patch in scores.patches_above(ODD_SCORE) {
        let evidence = patch.iter().map(|&cell| scores[cell] - ODD_SCORE).sum::<f32>() * (CELL as f32 / PITCH).powi(2);
        let Some(cells) = PixelBox::around_cells(patch) else { continue };
        let bounds = PixelBox::from(<[f32; 4]>::from(cells).map(|value| value * CELL as f32));
        if evidence >= LEAST_EVIDENCE && !is_thread_end(strip, &bounds) {
            let confidence = evidence / (evidence + LEAST_EVIDENCE);
            regions.push(Region { bounds, kind: DefectKind::Other, confidence, source: Source::Comparison });
        }
    }
    merge_near(regions)
}

/// The first and last teeth are cut by the chamfer or the run-out, so they differ on a sound part.
fn is_thread_end(strip: &Strip, bounds: &PixelBox) -> bool {
    let [x, y] = bounds.centre();
    [(strip.thread.top, -1.0), (strip.thread.bottom, 1.0)]
        .into_iter()
        .any(|(end, outwards)| (y - end).abs() < 1.5 * PITCH && strip.shows(x, end + outwards * PITCH / 2.0))
}

/// One blow marks several teeth, with sound roots between them.
fn merge_near(mut regions: Vec<Region>) -> Vec<Region> {
    let mut merged = Vec::new();
    while let Some(mut region) = regions.pop() {
        let near = |other: &Region, region: &Region| region.bounds.grown(0.7 * PITCH).overlap(&other.bounds) > 0.0;
        while let Some(index) = regions.iter().position(|other| near(other, &region)) {
            let other = regions.swap_remove(index);
            region.bounds = region.bounds.union(&other.bounds);
            region.confidence = region.confidence.max(other.confidence);
        }
        merged.push(region);
    }
    merged
}
