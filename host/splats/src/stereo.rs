//! First surface points for any object, by sweeping depths and keeping what several photos agree on.

use fearless_simd::{Level, dispatch};
use nalgebra::{Point2, Point3};
use pitchline_imaging::float_image::FloatImage;
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::vertex_offset;
use pitchline_optics::camera::View;
use rayon::prelude::*;

use crate::correlation::{BLOCK, Block, CORNERS, HALF, PADDED, Patch};
use crate::guide::Guide;
use crate::target::Window;

/// A window with a lower standard deviation shows nothing to match.
const LEAST_CONTRAST: f32 = 0.008;
const LEAST_CORRELATION: f32 = 0.6;
/// Partners look at the scene from this many degrees apart, ideally.
const BEST_ANGLE: f64 = 15.0;

/// Pictures are first matched at half their size, down to this many pixels a side.
const SMALLEST_SIDE: usize = 64;
/// Depths are tried for this many steps beyond those that the smaller pictures gave.
const SPARE_STEPS: f64 = 5.0;

/// A grey picture with no distortion.
pub struct Picture {
    pub view: View,
    pub grey: FloatImage,
}

/// A surface point, and the picture and pixel that it came from.
#[derive(Clone, Copy)]
pub struct Match {
    pub point: Point3<f64>,
    pub picture: usize,
    pub pixel: (usize, usize),
}

pub fn matches(pictures: &[Picture]) -> Vec<Match> {
    let partners: Vec<Vec<usize>> = (0..pictures.len()).map(|own| partners(pictures, own)).collect();
    let guides = guides(pictures);
    let depth_of = |own: usize| {
        let best_partners: Vec<&Picture> = partners[own].iter().take(3).map(|&other| &pictures[other]).collect();
        depth_map(&pictures[own], &best_partners, &guides[own])
    };
    let depths: Vec<FloatImage> = (0..pictures.len()).into_par_iter().map(depth_of).collect();
    let confirmed = |own: usize| {
        let others: Vec<_> = partners[own].iter().map(|&other| (&pictures[other].view, &depths[other])).collect();
        confirmed(own, &pictures[own].view, &depths[own], &others)
    };
    (0..pictures.len()).into_par_iter().flat_map_iter(confirmed).collect()
}

/// The points of one depth map that another agrees with, each as the mean of all that agree.
fn confirmed(picture: usize, view: &View, depths: &FloatImage, others: &[(&View, &FloatImage)]) -> Vec<Match> {
    let mut matches = Vec::new();
    for (index, &depth) in depths.values.iter().enumerate().filter(|(_, depth)| **depth > 0.0) {
        let pixel = (index % depths.width, index / depths.width);
        let point = lift(view, Point2::new(pixel.0 as f64 + 0.5, pixel.1 as f64 + 0.5), depth.into());
        let second_opinion = |&(view, depths): &(&View, &FloatImage)| {
            let in_camera = view.world_to_camera * point;
            let at = view.lens.project(&in_camera).filter(|at| depths.contains(at.x as f32, at.y as f32))?;
            let their_depth = f64::from(depths[(at.x as usize, at.y as usize)]);
            let agrees = (their_depth - in_camera.z).abs() < 2.0 * view.lens.pixel_size_at(in_camera.z);
            agrees.then(|| lift(view, at, their_depth).coords)
        };
        let agreeing = others.iter().filter_map(second_opinion);
        let (sum, count) = agreeing.fold((point, 1.0), |(sum, count), theirs| (sum + theirs, count + 1.0));
        matches.extend((count > 1.0).then_some(Match { point: sum / count, picture, pixel }));
    }
    matches
}

/// What the pictures show at half their size, where a sweep costs an eighth.
fn guides(pictures: &[Picture]) -> Vec<Guide> {
    let halved =
        |picture: &Picture| Picture { view: Window::whole(&picture.view, 2.0).view, grey: picture.grey.shrunk(2) };
    let can_be_halved = |picture: &Picture| picture.grey.width.min(picture.grey.height) >= 2 * SMALLEST_SIDE;
    let mut coarse = Vec::new();
    if !pictures.is_empty() && pictures.iter().all(can_be_halved) {
        coarse = matches(&pictures.iter().map(halved).collect::<Vec<_>>());
    }
    let guide = |(own, picture): (usize, &Picture)| {
        let own_matches = coarse.iter().filter(|found| found.picture == own);
        Guide::new(&picture.view, own_matches.map(|found| found.point))
    };
    pictures.par_iter().enumerate().map(guide).collect()
}

/// The point at a depth behind a pixel.
#[inline]
fn lift(view: &View, pixel: Point2<f64>, depth: f64) -> Point3<f64> {
    view.world_to_camera.inverse_transform_point(&(view.lens.direction(pixel) * depth).into())
}

/// Up to six other pictures, those nearest to the best angle first.
fn partners(pictures: &[Picture], own: usize) -> Vec<usize> {
    let view = &pictures[own].view;
    let angle = |other: usize| pictures[other].view.forward().angle(&view.forward()).to_degrees();
    let baseline = |other: usize| (pictures[other].view.centre() - view.centre()).norm();
    let widest = (0..pictures.len()).map(baseline).fold(0.0, f64::max);
    let mut others: Vec<usize> =
        (0..pictures.len()).filter(|&other| angle(other) < 55.0 && baseline(other) > 0.02 * widest).collect();
    others.sort_by(|&a, &b| (angle(a) - BEST_ANGLE).abs().total_cmp(&(angle(b) - BEST_ANGLE).abs()));
    others.truncate(6);
    others
}

/// Zero where no depth was found.
fn depth_map(own: &Picture, partners: &[&Picture], guide: &Guide) -> FloatImage {
    let mut depths = FloatImage::filled(own.grey.width, own.grey.height, 0.0);
    for top in (0..depths.height).step_by(BLOCK) {
        for left in (0..depths.width).step_by(BLOCK) {
            let corner = Point2::new(left, top).map(|edge| edge as f64 + 0.5 - HALF as f64);
            let Some(block) = sweep(own, partners, corner, guide.inverse_depths(left, top)) else { continue };
            for y in top..(top + BLOCK).min(depths.height) {
                for x in left..(left + BLOCK).min(depths.width) {
                    depths[(x, y)] = block[y - top][x - left];
                }
            }
        }
    }
    depths
}

/// Inverse depths, about a pixel apart in the first partner, at which that partner sees a pixel's ray.
fn inverse_depths(own: &View, partner: &Picture, pixel: Point2<f64>, likely: Interval) -> Vec<f64> {
    let baseline = (own.centre() - partner.view.centre()).norm();
    let step = 1.0 / (baseline * partner.view.lens.focal_px[0]);
    let margin = BLOCK as f64;
    let in_sight = |at: Point2<f64>| {
        (-margin..partner.grey.width as f64 + margin).contains(&at.x)
            && (-margin..partner.grey.height as f64 + margin).contains(&at.y)
    };
    // Nothing nearer than the baseline looks alike in both.
    let most_steps = partner.view.lens.focal_px[0].min(8000.0);
    let first = (likely.min / step - SPARE_STEPS).max(1.0);
    let last = (likely.max / step + SPARE_STEPS).min(most_steps);
    let all = (first as usize..=last as usize).map(|index| index as f64 * step);
    all.filter(|inverse| partner.view.project(&lift(own, pixel, 1.0 / inverse)).is_some_and(in_sight)).collect()
}

/// How well each window matches the same place in all of the partners.
fn unmoved(patch: &Patch, partners: &[&Picture], corner: Point2<f64>) -> Block {
    let corners = CORNERS.map(|offset| corner.coords.cast::<f32>() + nalgebra::Vector2::from(offset));
    let mut worst = [[1.0f32; BLOCK]; BLOCK];
    for partner in partners {
        let correlation = patch.correlate(&partner.grey, corners);
        for (worst, &value) in worst.as_flattened_mut().iter_mut().zip(correlation.as_flattened()) {
            *worst = worst.min(value);
        }
    }
    worst
}

/// Behind a turntable, the edge of a table or a shadow stays with the camera, and matches itself at any depth. By chance
/// the best of many depths misses by less than the unmoved window does, so a real match has to miss by a third of that, or
/// be better by a clear step.
fn has_moved(peak: f32, unmoved: f32) -> bool {
    peak - unmoved > (2.0 * (1.0 - peak)).min(0.2)
}

/// `corner` is the centre of the padded block's first pixel.
fn sweep(own: &Picture, partners: &[&Picture], corner: Point2<f64>, likely: Interval) -> Option<Block> {
    let patch = Patch::at(&own.grey, corner.coords.cast());
    let (variance, level) = (&patch.variance, Level::new());
    let textured = |variance: f32| variance > LEAST_CONTRAST * LEAST_CONTRAST;
    if variance.as_flattened().iter().filter(|&&variance| textured(variance)).count() < 8 {
        return None;
    }
    let middle = corner + nalgebra::Vector2::repeat(PADDED as f64 / 2.0);
    let inverses = inverse_depths(&own.view, partners.first()?, middle, likely);
    let correlate = |partner: &Picture, depth: f64| {
        // Over one block the mapping between the pictures is as good as bilinear.
        let corners = CORNERS.map(|offset| {
            let pixel = corner + nalgebra::Vector2::from(offset).cast();
            partner.view.project(&lift(&own.view, pixel, depth)).map(|at| at.coords.cast::<f32>())
        });
        let [Some(top_left), Some(top_right), Some(bottom_left), Some(bottom_right)] = corners else { return None };
        corners.iter().flatten().find(|at| partner.grey.contains(at.x, at.y))?;
        Some(dispatch!(level, _ => patch.correlate(&partner.grey, [top_left, top_right, bottom_left, bottom_right])))
    };
    // One partner may be blocked, so the best one counts for most.
    let score = |inverse: &f64| {
        let (mut best, mut second) = ([[0.0f32; BLOCK]; BLOCK], [[0.0f32; BLOCK]; BLOCK]);
        for correlation in partners.iter().filter_map(|partner| correlate(partner, 1.0 / inverse)) {
            for ((best, second), &value) in
                best.as_flattened_mut().iter_mut().zip(second.as_flattened_mut()).zip(correlation.as_flattened())
            {
                (*best, *second) = (best.max(value), second.max(best.min(value)));
            }
        }
        let share = if partners.len() > 1 { 0.35 } else { 0.0 };
        std::array::from_fn(|y| std::array::from_fn(|x| best[y][x] + share * (second[y][x] - best[y][x])))
    };
    let scores: Vec<Block> = inverses.iter().map(score).collect();
    let (mut highest, mut best) = ([f32::MIN; BLOCK * BLOCK], [0; BLOCK * BLOCK]);
    for (index, scores) in (1u32..).zip(scores.get(1..scores.len().checked_sub(1)?)?) {
        for ((highest, best), &score) in highest.iter_mut().zip(&mut best).zip(scores.as_flattened()) {
            (*highest, *best) = if score >= *highest { (score, index) } else { (*highest, *best) };
        }
    }
    let unmoved = unmoved(&patch, partners, corner);
    let depth = |x: usize, y: usize| {
        let best = Some(best[y * BLOCK + x] as usize).filter(|&best| best > 0)?;
        let [before, peak, after] = [best - 1, best, best + 1].map(|index| f64::from(scores[index][y][x]));
        let inverse = inverses[best] + vertex_offset(before, peak, after) * (inverses[best + 1] - inverses[best]);
        let is_matched = textured(variance[y][x]) && peak > LEAST_CORRELATION.into();
        (is_matched && has_moved(peak as f32, unmoved[y][x])).then_some(1.0 / inverse as f32)
    };
    Some(std::array::from_fn(|y| std::array::from_fn(|x| depth(x, y).unwrap_or(0.0))))
}
