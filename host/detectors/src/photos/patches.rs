//! Broad marks on the unrolled surface: rust by its colour, and everything else by being unlike sound thread.

use pitchline_clouds::Point;
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_judge::Finding;
use pitchline_numerics::stats::{median, quantile};
use pitchline_results::defect::{DefectName, Dimension};
use pitchline_results::measurement::MERGE_DISTANCE;

use super::unrolled::Unrolled;

/// Rust must be this many standard deviations redder than sound thread, and at least `FAINTEST_RUST` redder.
const RUST_SIGMAS: f32 = 6.0;
const FAINTEST_RUST: f32 = 0.06;
/// In square pitches.
const SMALLEST_RUST: f32 = 0.02;
/// A cell is odd when the views disagree on it, or agree that it is stained, by this many standard deviations and by
/// at least these shares of the brightness.
const ODD_SIGMAS: f32 = 4.0;
const LEAST_DISAGREEMENT: f32 = 0.03;
const FAINTEST_STAIN: f32 = 0.2;
const LEAST_LEAN: f32 = 0.025;

/// How far an outline may be off, in cells.
const OUTLINE_ERROR: f64 = 1.2;

pub struct Patch {
    /// In cells.
    pub bounds: PixelBox,
    pub cells: Vec<(usize, usize)>,
}

impl Patch {
    fn new(cells: Vec<(usize, usize)>) -> Option<Self> {
        Some(Self { bounds: PixelBox::around_cells(cells.iter().copied())?, cells })
    }

    /// Largest first.
    fn all_above(plane: &FloatImage, threshold: f32) -> Vec<Self> {
        let mut patches: Vec<Self> = plane.patches_above(threshold).into_iter().filter_map(Self::new).collect();
        patches.sort_by_key(|patch| std::cmp::Reverse(patch.cells.len()));
        patches
    }

    fn middle(&self) -> [f32; 2] {
        let sums = self.cells.iter().fold([0, 0], |[xs, ys], (x, y)| [xs + x, ys + y]);
        sums.map(|sum| sum as f32 / self.cells.len() as f32 + 0.5)
    }

    /// `None` for a patch in the seam's overlap.
    pub fn centre(&self, map: &Unrolled) -> Option<Point> {
        map.grid.owns(self.middle()[0]).then(|| map.grid.point(self.middle()))
    }

    /// With its extent and area on the pitch cylinder, and `plane` plotted through its middle.
    pub fn finding(
        &self,
        map: &Unrolled,
        name: DefectName,
        plane: &FloatImage,
        y_label: &'static str,
    ) -> Option<Finding> {
        let (cell, bounds) = (map.grid.cell_mm, self.bounds);
        let ([length, width], edge) =
            ([bounds.width(), bounds.height()].map(|cells| f64::from(cells) * cell), OUTLINE_ERROR * cell);
        // An error in the outline's place changes the area by that much along the whole perimeter.
        let area = (Dimension::Area, self.cells.len() as f64 * cell * cell, edge * 2.0 * (length + width));
        let sizes = [(Dimension::Length, length, 2.0 * edge), (Dimension::Width, width, 2.0 * edge), area];
        let finding = Finding::at(name, self.centre(map)?).sized("outline on the unrolled surface", sizes);
        let ([x, _], [_, y], reach) = (bounds.centre(), self.middle(), (0.8 * bounds.width()) as i32);
        let points =
            (-reach..=reach).map(|step| [f64::from(step) * cell, plane.sample(x + step as f32, y).into()]).collect();
        Some(finding.plotted("arc on the pitch cylinder, mm", y_label, points))
    }
}

/// Each patch is outlined where it covers half of the metal, which leaves out its fainter reflection in the next flank.
pub fn rust(map: &Unrolled) -> Vec<Patch> {
    let redness = map.redness.blurred(1.0, 1.0);
    let scores = map.standardised(&redness, FAINTEST_RUST / RUST_SIGMAS);
    let strength =
        |patch: &Patch| quantile(&mut patch.cells.iter().map(|&cell| redness[cell]).collect::<Vec<_>>(), 0.9) as f32;
    let reach = (MERGE_DISTANCE / map.grid.cell_mm) as f32;
    let mut groups: Vec<Patch> = Vec::new();
    for part in Patch::all_above(&scores, RUST_SIGMAS) {
        let half = strength(&part) / 2.0;
        // A reflection may lie a whole pitch away, but is never as red.
        let joins = |group: &&mut Patch| {
            let reach = if half < 0.3 * strength(group) { reach.max(map.grid.cells(1.0)) } else { reach };
            group.bounds.grown(reach).overlap(&part.bounds) > 0.0
        };
        match groups.iter_mut().find(joins) {
            Some(group) => group.cells.extend(part.cells),
            None => groups.push(part),
        }
    }
    let outline = |group: Patch| {
        let least = strength(&group) / 2.0;
        let of_core = |plane: &FloatImage| {
            median(group.cells.iter().filter(|&&cell| redness[cell] > least).map(|&cell| plane[cell].into())) as f32
        };
        // Where half the surface is rust, the brighter half gives more than half of the colour.
        let light = (1.0 + of_core(&map.brightness)).max(0.0).powf(2.2);
        let half = of_core(&redness) * (light / (1.0 + light)).clamp(0.3, 0.6);
        Patch::new(group.cells.into_iter().filter(|&cell| redness[cell] > half).collect())
    };
    groups
        .into_iter()
        .filter_map(outline)
        .filter(|patch| patch.cells.len() as f32 > SMALLEST_RUST * map.grid.cells(1.0).powi(2))
        .collect()
}

/// 1 where the surface is unlike sound thread, and 0 elsewhere.
pub fn odd_cells(map: &Unrolled) -> FloatImage {
    let score = |plane: &FloatImage, floor: f32| map.standardised(&plane.blurred(1.5, 1.0), floor / ODD_SIGMAS);
    let (shape, stain) =
        rayon::join(|| score(&map.disagreement, LEAST_DISAGREEMENT), || score(&map.brightness, FAINTEST_STAIN));
    let mut odd = shape.zip(&stain, |shape, stain| f32::from(shape.max(stain.abs()) > ODD_SIGMAS));
    // The views disagree all over an end, whose look was not learnt. A dent there shows by its walls.
    let lean = score(&map.lean, LEAST_LEAN);
    for cell in map.grid.cells_in_ends().filter(|&cell| lean[cell].abs() > ODD_SIGMAS) {
        odd[cell] = 1.0;
    }
    odd
}

/// For each of `shares`, the places where that share of the cells around are odd, largest first. None lies where
/// `ignored` is above zero.
pub fn blobs<const N: usize>(
    map: &Unrolled,
    odd: &FloatImage,
    ignored: &FloatImage,
    shares: [f32; N],
) -> [Vec<Patch>; N] {
    let around = map.grid.cells(0.1);
    let odd_around = odd.zip(ignored, |odd, ignored| if ignored > 0.0 { 0.0 } else { odd }).blurred(around, around);
    shares.map(|share| Patch::all_above(&odd_around, share))
}
