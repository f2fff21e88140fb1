//! Corrosion on the unrolled surface: red rust by its colour, and white rust by being pale and having no depth.

use pitchline_imaging::float_image::FloatImage;
use pitchline_judge::{Budget, Finding};
use pitchline_numerics::stats::quantile;
use pitchline_results::defect::{DefectName, Dimension};
use pitchline_results::measurement::MERGE_DISTANCE;

use super::finish::{chroma, is_rust_coloured};
use super::patches::Patch;
use super::stain_cover::Cover;
use super::unrolled::Unrolled;

/// On a plain finish, rust is this many standard deviations redder than sound thread, and at least `FAINTEST_RUST` redder.
const RUST_SIGMAS: f32 = 6.0;
const FAINTEST_RUST: f32 = 0.06;
/// On a finish that is reddish itself, rust is darker than sound thread by this share, or redder by the second figure.
const DARK_RUST: (f32, f32) = (0.15, 0.12);
/// White rust is brighter by this share, and its chroma is smaller than the second figure.
const WHITE_RUST: (f32, f32) = (0.15, 0.1);
/// In square pitches: the smallest rust that its colour alone gives away, and the smallest whose depth can be told.
const SMALLEST_RUST: f32 = 0.02;
const SMALLEST_FLAT: f32 = 0.08;
/// A mark lies on the surface if its texture shifts between the views from the left and the right by less than this.
/// One that lies on a tooth as a notch does must shift by less than the second figure.
const MOST_PARALLAX: (f32, f32) = (0.6, 0.25);
/// In pitches: how near the crest a notch's middle lies, and how broad a mark must be to be no line.
const ON_CREST: f64 = 0.07;
const NARROWEST: f32 = 0.2;
/// A stain's colour changes by at least this share within `EDGE` pitches of its outline. Iridescence changes slowly.
const LEAST_STEP: f32 = 0.7;
const EDGE: f32 = 0.12;
/// How far an outline may be off through blur, in cells.
const OUTLINE_ERROR: f64 = 1.0;

pub struct Stain {
    pub patch: Patch,
    /// The share of each cell that it covers, around the patch.
    cover: Cover,
}

pub fn corrosion(map: &Unrolled, is_iridescent: bool) -> Vec<Stain> {
    let redness = map.redness.blurred(1.0, 1.0);
    let brightness = map.brightness.blurred(1.5, 1.5);
    let scores = map.standardised(&redness, FAINTEST_RUST / RUST_SIGMAS);
    let cells_where = |test: &dyn Fn((usize, usize)) -> bool| {
        FloatImage::from_fn(redness.width, redness.height, |x, y| f32::from(test((x, y))))
    };
    let is_red = cells_where(&|cell| {
        let colour = map.colour_of(cell);
        // Bared steel is redder than blue plating, but is not red.
        let is_redder = scores[cell] > RUST_SIGMAS && !is_iridescent && chroma(colour)[0] > 0.5 * FAINTEST_RUST;
        let stands_out = brightness[cell] < -DARK_RUST.0 || redness[cell] > DARK_RUST.1;
        let is_coat = || map.coated.as_ref().is_some_and(|coated| coated.shows(cell, colour));
        (is_redder || stands_out && is_rust_coloured(colour)) && !is_coat()
    });
    let is_white = cells_where(&|cell| {
        brightness[cell] > WHITE_RUST.0 && chroma(map.colour_of(cell)).iter().all(|each| each.abs() < WHITE_RUST.1)
    });
    let square_pitches = |patch: &Patch| patch.cells.len() as f32 / map.grid.cells(1.0).powi(2);

    let mut stains = Vec::new();
    for group in grouped(map, &redness, Patch::all_above(&is_red, 0.5)) {
        let Some(stain) = Stain::outlined(map, &group).filter(|stain| square_pitches(&stain.patch) > SMALLEST_RUST)
        else {
            continue;
        };
        let mut own: Vec<f32> = stain.patch.cells.iter().map(|&cell| scores[cell]).collect();
        let is_told_by_colour = quantile(&mut own, 0.5) > RUST_SIGMAS.into() && !is_iridescent;
        if is_told_by_colour || stain.is_flat(map) && stain.step(map) > LEAST_STEP {
            stains.push(stain);
        }
    }
    let around = map.grid.cells(0.05);
    for patch in Patch::all_above(&is_white.blurred(around, around), 0.6) {
        let is_new = stains.iter().all(|stain: &Stain| stain.patch.bounds.overlap(&patch.bounds) < 0.5);
        let stain = (is_new && square_pitches(&patch) > SMALLEST_FLAT).then(|| Stain::outlined(map, &patch)).flatten();
        stains.extend(stain.filter(|stain| stain.is_flat(map) && stain.step(map) > LEAST_STEP));
    }
    stains
}

/// Joins the pieces of one patch, and its reflections in the next flank. `parts` come largest first.
fn grouped(map: &Unrolled, redness: &FloatImage, parts: Vec<Patch>) -> Vec<Patch> {
    let strength =
        |patch: &Patch| quantile(&mut patch.cells.iter().map(|&cell| redness[cell]).collect::<Vec<_>>(), 0.9) as f32;
    let reach = (MERGE_DISTANCE / map.grid.cell_mm) as f32;
    let mut groups: Vec<(Patch, f32)> = Vec::new();
    for part in parts {
        let own = strength(&part);
        // A reflection may lie a whole pitch away, but is never as red.
        let is_reflection = |of: f32| own < 0.6 * of;
        let is_near = |(group, strength): &&mut (Patch, f32)| {
            let reach = if is_reflection(*strength) { reach.max(map.grid.cells(1.0)) } else { reach };
            group.bounds.grown(reach).overlap(&part.bounds) > 0.0
        };
        match groups.iter_mut().find(is_near) {
            Some((_, strength)) if is_reflection(*strength) => {}
            Some((group, _)) => {
                group.bounds = group.bounds.union(&part.bounds);
                group.cells.extend(part.cells);
            }
            None => groups.push((part, own)),
        }
    }
    groups.into_iter().map(|(group, _)| group).collect()
}

/// How much a patch's texture differs between the views from the two sides, against how strong it is in all of them.
/// About 1 where they see different things, as in a hollow. NaN for a patch that is all edge.
fn parallax(map: &Unrolled, patch: &Patch) -> f32 {
    /// Unrelated views give a lean this many times as strong as their mean.
    const UNRELATED: f32 = 2.5;
    const STEP: usize = 2;
    let (mut leaning, mut common) = (0.0, 0.0);
    for run in patch.cells.chunk_by(|a, b| a.1 == b.1 && a.0 + 1 == b.0) {
        for &(x, y) in run.get(2 * STEP..run.len().saturating_sub(2 * STEP)).unwrap_or_default() {
            let detail = |plane: &FloatImage| (plane[(x + STEP, y)] - plane[(x - STEP, y)]).abs();
            leaning += detail(&map.lean);
            common += detail(&map.brightness);
        }
    }
    leaning / (UNRELATED * common)
}

impl Stain {
    /// It is outlined where it covers half of the metal.
    fn outlined(map: &Unrolled, core: &Patch) -> Option<Self> {
        let cover = Cover::around(map, core);
        Some(Self { patch: Patch::new(cover.cells_above(0.5, core))?, cover })
    }

    /// Whether it is shown to have no depth.
    fn is_flat(&self, map: &Unrolled) -> bool {
        let (grid, patch) = (&map.grid, &self.patch);
        let helicoid = &grid.fit.helicoid;
        let from_crest = helicoid.profile.on_tooth(helicoid.offset(grid.level(patch.bounds.centre()[1]))).abs();
        let may_be_notch = from_crest < ON_CREST && patch.bounds.height() < grid.cells(1.0);
        let breadth = patch.cells.len() as f32 / patch.bounds.width().hypot(patch.bounds.height());
        breadth > grid.cells(NARROWEST)
            && parallax(map, patch) < if may_be_notch { MOST_PARALLAX.1 } else { MOST_PARALLAX.0 }
    }

    /// By how much the cover falls across the outline's left and right sides.
    fn step(&self, map: &Unrolled) -> f32 {
        let reach = map.grid.cells(EDGE);
        let runs =
            self.patch.cells.chunk_by(|a, b| a.1 == b.1 && a.0 + 1 == b.0).filter(|run| run.len() as f32 > reach);
        let fall = |(x, y): (usize, usize), outward: f32| {
            let [inside, outside] =
                [-reach, reach].map(|step| self.cover.at(x as f32 + 0.5 + outward * step, y as f32 + 0.5));
            inside - outside
        };
        let mut falls: Vec<f32> = runs.flat_map(|run| [fall(run[0], -1.0), fall(run[run.len() - 1], 1.0)]).collect();
        quantile(&mut falls, 0.5) as f32
    }

    /// With its extent and area on the pitch cylinder. `None` in the seam's overlap.
    pub fn finding(&self, map: &Unrolled) -> Option<Finding> {
        const METHOD: &str = "outline on the unrolled surface";
        let cell = map.grid.cell_mm;
        let bounds = self.patch.bounds;
        let [length, width] = [bounds.width(), bounds.height()].map(|cells| f64::from(cells) * cell);
        let area_above = |share: f32| self.cover.cells_above(share, &self.patch).len() as f64 * cell * cell;
        let area = self.patch.cells.len() as f64 * cell * cell;
        // An error in the outline's place changes the area by that much along the whole perimeter.
        let perimeter = 2.0 * (length + width);
        let budget = Budget::of([
            ("blur at its outline", OUTLINE_ERROR * cell * perimeter),
            ("where its fading edge is drawn", (area_above(0.35) - area).max(area - area_above(0.65))),
        ]);
        let edge = budget.total() / perimeter;
        let finding = Finding::at(DefectName::Corrosion, self.patch.centre(map)?)
            .sized(METHOD, [(Dimension::Length, length, 2.0 * edge), (Dimension::Width, width, 2.0 * edge)])
            .budgeted(METHOD, Dimension::Area, area, &budget);
        let ([x, _], [_, y]) = (bounds.centre(), self.patch.middle());
        let reach = (bounds.width() / 2.0 + map.grid.cells(0.4)) as i32;
        let share = |step: i32| f64::from(self.cover.at(x + step as f32, y).clamp(0.0, 1.0));
        let points = (-reach..=reach).map(|step| [f64::from(step) * cell, share(step)]);
        Some(finding.plotted("arc on the pitch cylinder, mm", "share that is corroded", points.collect()))
    }
}
