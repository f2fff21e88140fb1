//! Scratches on the unrolled surface: thin lines that stand out from the finish's own streaks.

use std::f32::consts::PI;

use nalgebra::{Point2, Vector2};
use pitchline_clouds::Point;
use pitchline_imaging::float_image::FloatImage;
use pitchline_numerics::stats::{median, noise};
use pitchline_results::measurement::Dimension;
use pitchline_scan::region::DefectKind;
use rayon::prelude::*;

use super::unrolled::Unrolled;
use crate::findings::Finding;

const DIRECTIONS: usize = 20;
/// The line filter's length, in pitches. It is about the shortest faint scratch that is found.
const FILTER_LENGTH: f32 = 0.5;
/// A scratch's width as the filter expects it, in pitches (a standard deviation).
const FILTER_WIDTH: f32 = 0.018;
/// In standard deviations of the filter's response in that direction.
const RAISE: f32 = 6.5;
const GROW: f32 = 4.5;
const SHORTEST: f32 = 0.3;
/// The least contrast, as a share of the brightness: over all views, and between head-on and oblique ones. Tool marks
/// and the edges of highlights draw fainter lines on sound thread.
const FAINTEST: [f32; 2] = [0.12, 0.2];
/// The scatter is taken as at least this share of the brightness.
const LEAST_SCATTER: f32 = 0.004;

/// A straight line on the map, in cells.
#[derive(Clone, Copy)]
struct Line {
    centre: Point2<f32>,
    direction: Vector2<f32>,
    half_length: f32,
}

pub struct Scratch {
    pub finding: Finding,
    pub ends: [[f32; 2]; 2],
}

/// Strongest first. None lies where `ignored` is above zero. Near `hints`, where the network saw a scratch, a line need
/// stand out less from the noise.
pub fn scratches(map: &Unrolled, ignored: &FloatImage, hints: &[Point]) -> Vec<Scratch> {
    let narrow = map.grid.cells(FILTER_WIDTH).max(0.7);
    let mut found: Vec<(f32, Line, Scratch)> = Vec::new();
    for (plane, faintest) in [&map.brightness, &map.sheen].into_iter().zip(FAINTEST) {
        let ridges =
            plane.blurred(narrow, narrow).zip(&plane.blurred(3.5 * narrow, 3.5 * narrow), |near, around| near - around);
        let ridges = map
            .standardised(&ridges, LEAST_SCATTER)
            .zip(ignored, |score, ignored| if ignored > 0.0 { 0.0 } else { score });
        let scores = line_scores(map, &ridges);
        for patch in scores.patches_above(GROW) {
            let Some(&peak) = patch.iter().max_by(|&&a, &&b| scores[a].total_cmp(&scores[b])) else { continue };
            let start = Point2::new(peak.0 as f32 + 0.5, peak.1 as f32 + 0.5);
            let is_hinted =
                hints.iter().any(|hint| (hint - map.grid.point(start.into())).norm() < map.grid.fit.helicoid.pitch());
            if scores[peak] < RAISE && !is_hinted {
                continue;
            }
            let (line, sign) = follow(&ridges, start, map.grid.cells(FILTER_LENGTH));
            found.extend(
                measure(map, plane, line, sign, narrow, faintest).map(|(line, scratch)| (scores[peak], line, scratch)),
            );
        }
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut kept: Vec<(f32, Line, Scratch)> = Vec::new();
    for each in found {
        // The same line seen in both planes, or its faint reflection in the opposite flank.
        let repeats = |(score, line, _): &(f32, Line, Scratch)| {
            line.distance(each.1.centre) < map.grid.cells(if each.0 < 0.5 * score { 0.7 } else { 0.2 })
        };
        if !kept.iter().any(repeats) {
            kept.push(each);
        }
    }
    kept.into_iter().filter(|each| map.grid.owns(each.1.centre.x)).map(|each| each.2).collect()
}

/// The strongest response of a line filter over all directions. Tool marks make the helix's own direction the noisiest,
/// so each direction has its own scale.
fn line_scores(map: &Unrolled, ridges: &FloatImage) -> FloatImage {
    // Clipped, so that one bright speck is no line.
    let ridges = ridges.map(|score| score.clamp(-8.0, 8.0));
    let half = (map.grid.cells(FILTER_LENGTH) / 2.0) as i32;
    let along = |direction: usize| {
        let (sin, cos) = (PI * direction as f32 / DIRECTIONS as f32).sin_cos();
        let mut sums = FloatImage::filled(ridges.width, ridges.height, 0.0);
        for (y, row) in sums.values.chunks_exact_mut(ridges.width).enumerate() {
            for step in -half..=half {
                let [right, down] = [cos, sin].map(|share| (share * step as f32).round() as isize);
                let Some(source) = y.checked_add_signed(down).filter(|&source| source < ridges.height) else {
                    continue;
                };
                let (to, from) = (&mut row[(-right).max(0) as usize..], &ridges.row(source)[right.max(0) as usize..]);
                to.iter_mut().zip(from).for_each(|(sum, value)| *sum += value);
            }
        }
        let seen = sums.values.iter().zip(&map.seen.values).step_by(23).filter(|(_, seen)| **seen > 0.0);
        let sigma = (noise(seen.map(|(sum, _)| f64::from(*sum))) as f32).max(0.6 * half as f32);
        sums.map(|sum| sum.abs() / sigma)
    };
    (0..DIRECTIONS).into_par_iter().map(along).reduce_with(|a, b| a.zip(&b, f32::max)).unwrap_or(ridges)
}

impl Line {
    fn at(&self, along: f32, beside: f32) -> Point2<f32> {
        self.centre + self.direction * along + Vector2::new(-self.direction.y, self.direction.x) * beside
    }

    fn turned(&self, angle: f32, shift: f32) -> Self {
        Self { centre: self.at(0.0, shift), direction: nalgebra::Rotation2::new(angle) * self.direction, ..*self }
    }

    fn distance(&self, point: Point2<f32>) -> f32 {
        (point - self.at((point - self.centre).dot(&self.direction).clamp(-self.half_length, self.half_length), 0.0))
            .norm()
    }

    fn value(&self, plane: &FloatImage, along: f32, beside: f32) -> f32 {
        let at = self.at(along, beside);
        if plane.contains(at.x, at.y) { plane.sample(at.x, at.y) } else { 0.0 }
    }

    fn mean(&self, plane: &FloatImage, beside: f32) -> f32 {
        let half = self.half_length as i32;
        (-half..=half).map(|step| self.value(plane, step as f32, beside)).sum::<f32>() / (2 * half + 1) as f32
    }

    /// The stretch over which `contrast` most exceeds half of `level`: the least-squares ends of a line of even contrast.
    fn fitted_ends(&self, level: f32, reach: f32, contrast: impl Fn(f32) -> f32) -> Self {
        let [before, after] = [-0.5, 0.5].map(|step: f32| {
            let (mut sum, mut best) = (0.0, (0.0, 0.0));
            for count in (1..(2.0 * reach) as u32).map(|count| count as f32) {
                sum += contrast(step * (count - 0.5)).min(1.5 * level) - level / 2.0;
                if sum > best.1 {
                    best = (step * count, sum);
                }
            }
            best.0
        });
        Self { centre: self.at((before + after) / 2.0, 0.0), half_length: (after - before) / 2.0, ..*self }
    }
}

/// Grows a line from a point on it, turning it as it lengthens. Also returns 1 for a bright line and -1 for a dark one.
fn follow(ridges: &FloatImage, start: Point2<f32>, first_length: f32) -> (Line, f32) {
    let best = |lines: &mut dyn Iterator<Item = Line>| {
        lines.map(|line| (line, line.mean(ridges, 0.0))).max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))
    };
    let mut line = Line { centre: start, direction: Vector2::x(), half_length: first_length / 2.0 };
    let mut level = 0.0;
    (line, level) =
        best(&mut (0..90u8).map(|step| line.turned(PI * f32::from(step) / 90.0, 0.0))).unwrap_or((line, level));
    for _ in 0..6 {
        let (sign, reach) = (level.signum(), 2.0 * line.half_length + first_length);
        line = line.fitted_ends(level.abs(), reach, |along| sign * line.value(ridges, along, 0.0));
        let nudges =
            (-3..=3i8).flat_map(|turn| (-3..=3i8).map(move |shift| (0.4 * f32::from(turn), 0.3 * f32::from(shift))));
        (line, level) = best(&mut nudges.map(|(turn, shift)| line.turned(turn / line.half_length.max(4.0), shift)))
            .unwrap_or((line, level));
    }
    (line, level.signum())
}

/// Places the ends on the unfiltered plane, and measures along the thread's surface.
fn measure(
    map: &Unrolled,
    plane: &FloatImage,
    rough: Line,
    sign: f32,
    narrow: f32,
    faintest: f32,
) -> Option<(Line, Scratch)> {
    let contrast = |line: &Line, along: f32| {
        let mean = |besides: &[f32]| {
            besides.iter().map(|beside| line.value(plane, along, beside * narrow)).sum::<f32>() / besides.len() as f32
        };
        sign * (mean(&[-0.8, 0.0, 0.8]) - mean(&[-6.0, -5.0, -4.0, 4.0, 5.0, 6.0]))
    };
    let half = rough.half_length as i32;
    let level = median((-half..=half).map(|step| contrast(&rough, step as f32).into())) as f32;
    // A blurred end lies at half the light, and the map's values are gamma-encoded.
    let light = |contrast: f32| sign * ((1.0 + sign * contrast).max(0.0).powf(2.2) - 1.0);
    let line = rough
        .fitted_ends(light(level), rough.half_length + map.grid.cells(0.25), |along| light(contrast(&rough, along)));
    // The edge of a patch stands out from one side only.
    let step = (line.mean(plane, 5.0 * narrow) - line.mean(plane, -5.0 * narrow)).abs();
    if level < faintest || step > level || 2.0 * line.half_length < map.grid.cells(SHORTEST) {
        return None;
    }
    // A dimple in glossy metal can be as bright as a faint scratch, but it fades out where a scratch ends.
    let drop_at = |end: f32| {
        (2..8u8)
            .map(f32::from)
            .map(|step| {
                contrast(&line, end * (line.half_length - step)) - contrast(&line, end * (line.half_length + step))
            })
            .sum::<f32>()
            / 6.0
    };
    if level < 2.0 * faintest && drop_at(-1.0) + drop_at(1.0) < level {
        return None;
    }
    let point = |along: f32, beside: f32| map.grid.point(line.at(along, beside).into());
    let node = |step: i16| point(line.half_length * f32::from(step) / 32.0, 0.0);
    let length: f64 = (-32..32).map(|step| (node(step + 1) - node(step)).norm()).sum();
    let across = |beside: f32| {
        sign * (line.mean(plane, beside) - (line.mean(plane, -6.0 * narrow) + line.mean(plane, 6.0 * narrow)) / 2.0)
    };
    let edge = |side: f32| {
        (1..24u8)
            .map(|step| side * narrow * f32::from(step) / 4.0)
            .find(|&beside| across(beside) < across(0.0) / 2.0)
            .unwrap_or(side * 6.0 * narrow)
    };
    let width = (point(0.0, edge(1.0)) - point(0.0, edge(-1.0))).norm();
    let (reach, mm_per_cell) = ((1.5 * line.half_length) as i32, length / f64::from(2.0 * line.half_length));
    let profile =
        (-reach..=reach).map(|step| [f64::from(step) * mm_per_cell, contrast(&line, step as f32).into()]).collect();
    // A faint line's ends are lost in the finish's own texture.
    let scatter = noise((-half..=half).map(|step| (contrast(&rough, step as f32) - level).into())) / f64::from(level);
    let sizes = [
        (Dimension::Length, length, 2.5f64.hypot(12.0 * scatter) * mm_per_cell),
        (Dimension::Width, width, 2.0 * map.grid.cell_mm),
    ];
    let finding = Finding::at(DefectKind::Scratch, node(0))
        .sized("edges on the unrolled surface", sizes)
        .between([node(-32), node(32)]);
    let ends = [-1.0, 1.0].map(|end| line.at(end * line.half_length, 0.0).into());
    Some((
        line,
        Scratch { finding: finding.plotted("along the scratch, mm", "contrast with its sides", profile), ends },
    ))
}
