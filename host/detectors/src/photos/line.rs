//! Thin, straight lines on the unrolled surface that stand out from the finish's own streaks.

use std::f32::consts::PI;

use nalgebra::{Point2, Vector2};
use pitchline_clouds::Point;
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::lanes::weighted_sums;
use pitchline_numerics::stats::{median, noise};
use rayon::prelude::*;

use super::contrast::light_ratio;
use super::unrolled::Unrolled;

const DIRECTIONS: usize = 20;
/// The line filter's length, in pitches. It is about the shortest faint scratch that is found.
const FILTER_LENGTH: f32 = 0.5;
/// A line's width as the filter expects it, in pitches (a standard deviation).
const FILTER_WIDTH: f32 = 0.018;
/// In standard deviations of the filter's response in that direction.
const RAISE: f32 = 6.5;
const GROW: f32 = 4.5;
const SHORTEST: f32 = 0.3;
/// The least contrast, as a share of the brightness: over all views, and between head-on and oblique ones. Tool marks
/// and the edges of highlights draw fainter lines on sound thread.
const FAINTEST: [f32; 2] = [0.12, 0.2];
/// In radians.
const ALONG_HELIX: f32 = 0.1;
/// The scatter is taken as at least this share of the brightness.
const LEAST_SCATTER: f32 = 0.004;

/// Which of the map's planes is searched.
pub enum Plane {
    AllViews,
    HeadOn,
    Specular,
}

/// A straight line on the map, in cells.
#[derive(Clone, Copy)]
pub struct Line {
    pub centre: Point2<f32>,
    pub direction: Vector2<f32>,
    pub half_length: f32,
}

/// A line with the plane that shows it.
#[derive(Clone, Copy)]
pub struct Mark<'a> {
    pub line: Line,
    plane: &'a FloatImage,
    /// 1 for a bright line and -1 for a dark one.
    sign: f32,
    /// The filter's width, in cells.
    narrow: f32,
    score: f32,
    /// Its usual contrast.
    level: f32,
}

/// Strongest first. None lies where `ignored` is above zero, and each leans from the helix by `least_angle` or more. Near
/// `hints`, where the network saw a scratch, a line need stand out less from the noise.
pub fn marks<'a>(
    map: &'a Unrolled,
    planes: &[Plane],
    ignored: &FloatImage,
    hints: &[Point],
    least_angle: f32,
) -> Vec<Mark<'a>> {
    let grid = &map.grid;
    let narrow = grid.cells(FILTER_WIDTH).max(0.7);
    let mut found: Vec<Mark> = Vec::new();
    for plane in planes {
        let (plane, faintest) = match plane {
            Plane::AllViews => (&map.brightness, FAINTEST[0]),
            Plane::HeadOn => (&map.head_on, FAINTEST[0]),
            Plane::Specular => (&map.specular_residual, FAINTEST[1]),
        };
        let (near, around) =
            rayon::join(|| plane.blurred(narrow, narrow), || plane.blurred(3.5 * narrow, 3.5 * narrow));
        let ridges = near.zip(&around, |near, around| near - around);
        let ridges = map.standardised(&ridges, LEAST_SCATTER);
        let ridges = ridges.zip(ignored, |score, ignored| if ignored > 0.0 { 0.0 } else { score });
        let scores = line_scores(map, &ridges, least_angle);
        for patch in scores.patches_above(GROW) {
            let Some(&peak) = patch.iter().max_by(|&&a, &&b| scores[a].total_cmp(&scores[b])) else { continue };
            let start = Point2::new(peak.0 as f32 + 0.5, peak.1 as f32 + 0.5);
            let is_clear = scores[peak] >= RAISE;
            let is_hinted =
                hints.iter().any(|hint| (hint - grid.point(start.into())).norm() < grid.fit.helicoid.pitch());
            if !is_clear && !is_hinted {
                continue;
            }
            let (line, sign) = follow(&ridges, start, grid.cells(FILTER_LENGTH));
            // Tool marks run along the helix, and the network takes some for scratches. So do an end's own edges.
            let is_along_helix = line.angle_to_helix() < ALONG_HELIX;
            let is_on_end = grid.end_at(grid.height_at(line.centre.into())).is_some();
            let faintest = if is_along_helix && (is_on_end || !is_clear) { 2.0 * faintest } else { faintest };
            found.extend(Mark { line, plane, sign, narrow, score: scores[peak], level: 0.0 }.with_ends(map, faintest));
        }
    }
    found.retain(|mark| mark.line.angle_to_helix() >= least_angle);
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut kept: Vec<Mark> = Vec::new();
    for mark in found {
        // The same line seen in both planes, or its faint reflection in the opposite flank.
        let repeats = |stronger: &Mark| {
            let reach = if mark.score < 0.5 * stronger.score { 0.7 } else { 0.2 };
            stronger.line.distance(mark.line.centre) < grid.cells(reach)
        };
        if !kept.iter().any(repeats) {
            kept.push(mark);
        }
    }
    kept.retain(|mark| grid.owns(mark.line.centre.x));
    kept
}

/// The strongest response of a line filter over all directions. Tool marks make the helix's own direction the noisiest,
/// so each direction has its own scale.
fn line_scores(map: &Unrolled, ridges: &FloatImage, least_angle: f32) -> FloatImage {
    let FloatImage { width, height, .. } = *ridges;
    let half = (map.grid.cells(FILTER_LENGTH) / 2.0) as usize;
    let mut padded = FloatImage::filled(width + 2 * half, height + 2 * half, 0.0);
    let start_of = |(x, y): (usize, usize)| y * (width + 2 * half) + x;
    for y in 0..height {
        let row = &mut padded.values[start_of((half, half + y))..];
        // Clipped, so that one bright speck is no line.
        row.iter_mut().zip(ridges.row(y)).for_each(|(cell, score)| *cell = score.clamp(-8.0, 8.0));
    }
    let some_cells = (0..ridges.values.len()).step_by(23).map(|index| (index % width, index / width));
    let usual_starts: Vec<usize> = some_cells.filter(|&cell| map.shows_full_form(cell)).map(start_of).collect();

    // Its taps count from the upper left corner of the square around a cell, and are scaled to its usual response.
    let filter = |direction: usize| {
        let (sin, cos) = (PI * direction as f32 / DIRECTIONS as f32).sin_cos();
        let offset = |step: isize| {
            let [x, y] = [cos, sin].map(|share| half.saturating_add_signed((share * step as f32).round() as isize));
            start_of((x, y))
        };
        let offsets: Vec<usize> = (-(half as isize)..=half as isize).map(offset).collect();
        let response = |&start: &usize| offsets.iter().map(|offset| padded.values[start + offset]).sum::<f32>();
        let sigma = (noise(usual_starts.iter().map(response).map(f64::from)) as f32).max(0.6 * half as f32);
        offsets.into_iter().map(|offset| (offset, 1.0 / sigma)).collect::<Vec<_>>()
    };
    let is_steep =
        |&direction: &usize| PI * direction.min(DIRECTIONS - direction) as f32 / DIRECTIONS as f32 >= least_angle;
    let filters: Vec<_> = (0..DIRECTIONS).into_par_iter().filter(is_steep).map(filter).collect();

    let mut scores = FloatImage::filled(width, height, 0.0);
    let score_row = |(y, row): (usize, &mut [f32])| {
        let mut responses = vec![0.0; width];
        for taps in &filters {
            weighted_sums(&mut responses, &padded.values[start_of((0, y))..], taps);
            row.iter_mut().zip(&responses).for_each(|(score, response)| *score = score.max(response.abs()));
        }
    };
    scores.values.par_chunks_mut(width.max(1)).enumerate().for_each(score_row);
    scores
}

impl Line {
    pub fn angle_to_helix(&self) -> f32 {
        self.direction.y.abs().atan2(self.direction.x.abs())
    }

    pub fn ends(&self) -> [[f32; 2]; 2] {
        [-1.0, 1.0].map(|end| self.at(end * self.half_length, 0.0).into())
    }

    pub fn at(&self, along: f32, beside: f32) -> Point2<f32> {
        self.centre + self.direction * along + Vector2::new(-self.direction.y, self.direction.x) * beside
    }

    fn turned(&self, angle: f32, shift: f32) -> Self {
        Self { centre: self.at(0.0, shift), direction: nalgebra::Rotation2::new(angle) * self.direction, ..*self }
    }

    pub fn distance(&self, point: Point2<f32>) -> f32 {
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

impl Mark<'_> {
    /// Against both sides, at a place along the line.
    pub fn contrast(&self, along: f32) -> f32 {
        self.sign * self.contrast_in(self.plane, along)
    }

    /// From 0 to 1, how much of this mark's contrast a line of its direction has at any place.
    pub fn likeness_at(&self, centre: Point2<f32>) -> f32 {
        let there = Self { line: Line { centre, ..self.line }, ..*self };
        let contrast = [-1.0, 0.0, 1.0].map(|along| there.contrast(along)).iter().sum::<f32>() / 3.0;
        (contrast / (0.7 * self.level)).clamp(0.0, 1.0)
    }

    fn contrast_in(&self, plane: &FloatImage, along: f32) -> f32 {
        let mean = |besides: &[f32]| {
            let values = besides.iter().map(|beside| self.line.value(plane, along, beside * self.narrow));
            values.sum::<f32>() / besides.len() as f32
        };
        mean(&[-0.8, 0.0, 0.8]) - mean(&[-6.0, -5.0, -4.0, 4.0, 5.0, 6.0])
    }

    fn steps(&self) -> impl Iterator<Item = f32> + use<> {
        let half = self.line.half_length as i32;
        (-half..=half).map(|step| step as f32)
    }

    fn level(&self) -> f32 {
        median(self.steps().map(|along| self.contrast(along).into())) as f32
    }

    /// The contrast's scatter along the line, as a share of its level.
    pub fn scatter(&self) -> f64 {
        let level = self.level();
        noise(self.steps().map(|along| (self.contrast(along) - level).into())) / f64::from(level)
    }

    /// Whether the line is darker than its sides in the views that face it. Bared metal is brighter.
    pub fn is_dark(&self, map: &Unrolled) -> bool {
        let head_on = self.steps().map(|along| self.contrast_in(&map.head_on, along).into());
        median(head_on) < -f64::from(FAINTEST[0])
    }

    /// How far to each side its contrast has fallen to half, in cells.
    pub fn edges(&self) -> [f32; 2] {
        let mean = |beside: f32| self.line.mean(self.plane, beside);
        let sides = (mean(-6.0 * self.narrow) + mean(6.0 * self.narrow)) / 2.0;
        let across = |beside: f32| self.sign * (mean(beside) - sides);
        [-1.0, 1.0].map(|side| {
            let mut besides = (1..24u8).map(|step| side * self.narrow * f32::from(step) / 4.0);
            besides.find(|&beside| across(beside) < across(0.0) / 2.0).unwrap_or(side * 6.0 * self.narrow)
        })
    }

    /// Places the ends on the unfiltered plane. `None` for what is too faint or too short, or is no line.
    fn with_ends(self, map: &Unrolled, faintest: f32) -> Option<Self> {
        let level = self.level();
        // A blurred end lies at half the light, and the map's values are gamma-encoded.
        let light = |contrast: f32| self.sign * (light_ratio(self.sign * contrast) - 1.0);
        let reach = self.line.half_length + map.grid.cells(0.25);
        let mark = Self {
            line: self.line.fitted_ends(light(level), reach, |along| light(self.contrast(along))),
            level,
            ..self
        };
        let is_long = 2.0 * mark.line.half_length >= map.grid.cells(SHORTEST);
        // A dimple in glossy metal can be as bright as a faint scratch, but it fades out where a scratch ends.
        let is_dimple = level < 2.0 * faintest && mark.drop_at(-1.0) + mark.drop_at(1.0) < level;
        (level >= faintest && is_long && !is_dimple && mark.step_across() <= level).then_some(mark)
    }

    /// How much its two sides differ. The edge of a patch stands out from one side only.
    fn step_across(&self) -> f32 {
        (self.line.mean(self.plane, 5.0 * self.narrow) - self.line.mean(self.plane, -5.0 * self.narrow)).abs()
    }

    /// How much the contrast falls across one end, which is -1 or 1.
    fn drop_at(&self, end: f32) -> f32 {
        let half = self.line.half_length;
        let drop = |step: f32| self.contrast(end * (half - step)) - self.contrast(end * (half + step));
        (2..8u8).map(f32::from).map(drop).sum::<f32>() / 6.0
    }
}
