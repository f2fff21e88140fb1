//! Faults of the scan and not of the part: bad focus or exposure, a dirty lens, a part that was not where the poses say.

use pitchline_imaging::float_image::FloatImage;
use pitchline_judge::{Cause, FrameFault, Reason};
use pitchline_numerics::stats::{median, quantile};
use rayon::prelude::*;

use super::appearance::{AppearanceModel, MOST_OBLIQUE, Tone};
use super::grid::Grid;
use super::outline::{EdgeQuality, Outlines};
use super::unrolled::Unrolled;
use super::viewer::Viewer;

/// The most blur that an outline may have: in pixels, or in pitches if that is more.
const MOST_BLUR: (f64, f64) = (2.0, 0.02);
/// A frame is shaken when its finest detail has less than this share of the usual strength.
const LEAST_SHARPNESS: f64 = 0.6;
/// Two neighbouring views have slipped when their texture agrees by less than this share of the usual.
const LEAST_AGREEMENT: f64 = 0.35;
/// Where the usual agreement is below this, the finish has too little texture to tell.
const FAINTEST_TEXTURE: f64 = 0.15;
/// A spot that darkens or brightens every frame by this share is on the lens.
const FAINTEST_DUST: f32 = 0.06;

/// Names the first of the frames and counts the rest.
pub fn about_frames<'a>(mut names: impl Iterator<Item = &'a String>, fault: FrameFault) -> Option<Cause> {
    Some(Cause::Frames { fault, first: names.next()?.clone(), more: names.count() })
}

pub fn in_outlines(outlines: &Outlines) -> Option<Reason> {
    let those = |test: &dyn Fn(&EdgeQuality) -> bool, fault: FrameFault| {
        let frames = outlines.frames.iter().zip(&outlines.edges);
        about_frames(frames.filter(|(_, edge)| test(edge)).map(|(frame, _)| &frame.name), fault)
    };
    let most_blur_px = MOST_BLUR.0.max(MOST_BLUR.1 * outlines.fit.helicoid.pitch() / outlines.pixel_mm);
    those(&|edge| outlines.is_backlit() && edge.brightness > 0.98, FrameFault::BacklightTooBright)
        .or_else(|| those(&|edge| edge.blur_px > most_blur_px, FrameFault::BlurredOutline))
        .map(Reason::void)
}

/// The first fault that the front-lit frames show. The later checks would only restate an earlier fault.
pub fn in_surface(map: &Unrolled, viewers: &[Viewer], appearance: &AppearanceModel) -> Option<Reason> {
    let those =
        |indices: Vec<usize>, fault| about_frames(indices.into_iter().map(|viewer| &viewers[viewer].frame.name), fault);
    appearance
        .blindness()
        .or_else(|| those(map.outlier_views(), FrameFault::OutlierView))
        .or_else(|| those(shaken(&map.grid, viewers), FrameFault::BlurredSurface))
        .or_else(|| those(slipped(&map.grid, viewers), FrameFault::Slipped))
        .or_else(|| has_dust(&map.grid, viewers, appearance).then_some(Cause::DustOnLens))
        .map(Reason::void)
}

/// The change of brightness over `step` (in angle and in level), at some thousands of places around an angle.
/// It is NaN where the photo or the thread does not reach.
fn slopes(grid: &Grid, viewer: &Viewer, around: f64, height: f64, step: [f64; 2]) -> Vec<f32> {
    let mut slopes = Vec::new();
    for column in (-30..=30).step_by(2) {
        let angle = around + 0.01 * f64::from(column);
        let row_height = |row: i32| height + viewer.reach * (f64::from(row) + 0.618 * f64::from(column % 5)) / 90.0;
        let heights: Vec<f64> = (-60..60).map(row_height).collect();
        let [before, after] =
            [-1.0, 1.0].map(|side| brightness_beside(grid, viewer, angle, &heights, step.map(|step| side * step)));
        let slope = |((before, after), &height): ((f32, f32), &f64)| {
            if grid.fit.span.contains(height) { after - before } else { f32::NAN }
        };
        slopes.extend(before.into_iter().zip(after).zip(&heights).map(slope));
    }
    slopes
}

/// Of the thread, one step in angle and in level from some places on a meridian.
fn brightness_beside(grid: &Grid, viewer: &Viewer, angle: f64, heights: &[f64], [turn, rise]: [f64; 2]) -> Vec<f32> {
    let helicoid = &grid.fit.helicoid;
    let place = |height: &f64| {
        let radius = helicoid.profile.radius(helicoid.offset(height + rise - helicoid.rise() * angle));
        [radius, height + rise + helicoid.rise() * turn]
    };
    viewer.meridian(angle + turn).brightness(&heights.iter().map(place).collect::<Vec<_>>())
}

fn shaken(grid: &Grid, viewers: &[Viewer]) -> Vec<usize> {
    let steps = [[0.7 * grid.pixel_mm / grid.fit.helicoid.pitch_radius(), 0.0], [0.0, 0.7 * grid.pixel_mm]];
    // On a dark or smooth finish the typical slope is mostly noise, but the teeth's own edges still tell.
    let sharpness = |viewer: &Viewer| {
        let [mut around, mut along] = steps.map(|step| {
            Vec::from_iter(
                slopes(grid, viewer, viewer.azimuth, viewer.height, step)
                    .into_iter()
                    .filter(|slope| !slope.is_nan())
                    .map(f32::abs),
            )
        });
        [quantile(&mut around, 0.5), quantile(&mut along, 0.5), quantile(&mut along, 0.97)]
    };
    let all: Vec<[f64; 3]> = viewers.par_iter().map(sharpness).collect();
    // A large patch of rust is smoother than metal too, but over several frames running.
    let is_shaken = |index: &usize| {
        let beside = [index + all.len() - 1, index + 1].map(|other| all[other % all.len()]);
        (0..3).any(|way| {
            all[*index][way]
                < LEAST_SHARPNESS * beside[0][way].max(beside[1][way]).min(median(all.iter().map(|each| each[way])))
        })
    };
    (0..all.len()).filter(is_shaken).collect()
}

/// Turning a thread looks like sliding it, so its outline hardly shows a wrong angle. Its texture does.
fn slipped(grid: &Grid, viewers: &[Viewer]) -> Vec<usize> {
    let step = [1.5 * grid.pixel_mm / grid.fit.helicoid.pitch_radius(), 0.0];
    let agreement = |viewer: &Viewer| {
        let ahead = |other: &Viewer| viewer.obliquity(other.azimuth);
        let same_stage_position = viewers.iter().filter(|other| {
            (other.height - viewer.height).abs() < grid.fit.helicoid.pitch() && (1e-3..0.7).contains(&ahead(other))
        });
        let next = same_stage_position.min_by(|a, b| ahead(a).total_cmp(&ahead(b)))?;
        let [own, theirs] =
            [viewer, next].map(|each| slopes(grid, each, viewer.azimuth + ahead(next) / 2.0, viewer.height, step));
        let signs: Vec<f64> = own
            .into_iter()
            .zip(theirs)
            .map(|(own, theirs)| own * theirs)
            .filter(|&product| product.abs() > 0.0)
            .map(|product| product.signum().into())
            .collect();
        (signs.len() > 500).then(|| signs.iter().sum::<f64>() / signs.len() as f64)
    };
    let all: Vec<Option<f64>> = viewers.par_iter().map(agreement).collect();
    let usual = median(all.iter().flatten().copied());
    (0..all.len())
        .filter(|&index| usual > FAINTEST_TEXTURE && all[index].is_some_and(|own| own < LEAST_AGREEMENT * usual))
        .collect()
}

/// The part turns and dust does not, so it survives a median over the frames at one place in the picture.
fn has_dust(grid: &Grid, viewers: &[Viewer], appearance: &AppearanceModel) -> bool {
    const CELLS: usize = 60;
    let (fit, helicoid, viewers) =
        (&grid.fit, &grid.fit.helicoid, pitchline_clouds::thinned(&viewers.iter().collect::<Vec<_>>(), 48));
    let spread = |cell: usize, part: f64| 2.0 * (cell as f64 + part) / CELLS as f64 - 1.0;
    let column = |x: usize| {
        let obliquity = MOST_OBLIQUE * spread(x, 0.5);
        let (usual, meridians) = (
            appearance.at(obliquity),
            viewers.iter().map(|viewer| (viewer, viewer.meridian(viewer.azimuth + obliquity))).collect::<Vec<_>>(),
        );
        let cell = |y: usize| {
            let places =
                meridians.iter().flat_map(|each| [0.25, 0.75].map(|part| (each, 0.7 * each.0.reach * spread(y, part))));
            let excess = places.filter_map(|((viewer, meridian), aside)| {
                let level = viewer.height + aside - helicoid.rise() * (viewer.azimuth + obliquity);
                let row =
                    ((level / helicoid.pitch()).rem_euclid(1.0) * appearance.rows as f64) as usize % appearance.rows;
                let colour = meridian
                    .colour(helicoid.profile.radius(helicoid.offset(level)), viewer.height + aside)
                    .filter(|_| fit.span.contains(viewer.height + aside))?;
                Some(f64::from(Tone::of(colour).against(usual.at(row, aside as f32)).brightness))
            });
            let excess: Vec<f64> = excess.collect();
            if excess.len() > viewers.len() { median(excess) } else { 0.0 }
        };
        (0..CELLS).map(cell).collect::<Vec<f64>>()
    };
    let columns: Vec<Vec<f64>> = (0..CELLS).into_par_iter().map(column).collect();
    // A ring around the part stays in place too, but right across the picture.
    let rings: Vec<f64> = (0..CELLS).map(|y| median(columns.iter().map(|column| column[y]))).collect();
    let spots = FloatImage::from_fn(CELLS, CELLS, |x, y| (columns[x][y] - rings[y]) as f32).blurred(0.8, 0.8);
    spots.values.iter().any(|spot| spot.abs() > FAINTEST_DUST)
}
