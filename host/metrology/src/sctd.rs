//! Slice-curvature tooth detection (SCTD): finds and sizes missing teeth in a cloud.
//!
//! The slice follows the crest's helix. Seen along the axis it is a circle, whose curvature jumps where a tooth is
//! broken. A flat slice would cross from crest to root once a turn, and so have such jumps on a sound thread.

use nalgebra::Vector2;
use pitchline_clouds::Point;
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::{Spread, median, quantile, robust_fit};
use pitchline_results::measurement::MERGE_DISTANCE;

use crate::fit::Fit;
use crate::helicoid::HelicalCoordinates;

/// Half the slice's thickness, as a place on the tooth.
const HALF_SLICE: f64 = 0.1;
/// A crest sample is the median of this many points in a row.
const POINTS_PER_SAMPLE: usize = 7;
/// A jump in curvature counts at this many standard deviations above the usual.
const JUMP_SIGMAS: f64 = 5.0;
/// A crest sample that is longer than this, in pitches, could hide a defect.
const LONGEST_SAMPLE: f64 = 0.6;

/// A piece of crest: the arc at the major radius from the thread's origin, and the loss below the intact crest.
#[derive(Clone, Copy, Debug)]
pub struct CrestSample {
    pub arc: f64,
    pub loss: f64,
}

#[derive(Clone, Debug)]
pub struct Notch {
    /// At half the depth.
    pub centre: Point,
    pub length: f64,
    pub width: f64,
    pub depth: f64,
    /// The distance between the crest's samples here, which bounds how well the ends are known.
    pub resolution: f64,
    /// Whether the curvature jumps at an end. A loss with no such break is wear, not a missing tooth.
    pub is_break: bool,
    /// The crest around the notch, with the arc counted from its centre.
    pub profile: Vec<CrestSample>,
}

#[derive(Clone, Copy)]
struct SlicePoint {
    arc: f64,
    on_tooth: f64,
    loss: f64,
    /// How far it lies below the intact tooth at its own offset.
    drop: f64,
    /// Inside the intact tooth, so on a broken face.
    is_sunken: bool,
}

/// `crest` is the range of heights in which the crest should be whole.
pub fn notches(fit: &Fit, crest: Interval, places: &[HelicalCoordinates]) -> Vec<Notch> {
    (0..fit.helicoid.starts).flat_map(|start| notches_of(fit, start, crest, places)).collect()
}

fn notches_of(fit: &Fit, start: u8, crest: Interval, places: &[HelicalCoordinates]) -> Vec<Notch> {
    let (helicoid, pitch) = (&fit.helicoid, fit.helicoid.pitch());
    let slice_point = |place: &HelicalCoordinates| {
        let is_sunken = place.distance < -fit.tolerance();
        let top = if is_sunken { helicoid.major_radius() } else { helicoid.profile.radius(place.offset) };
        SlicePoint {
            arc: helicoid.winding(place) * helicoid.major_radius(),
            on_tooth: place.on_tooth,
            loss: top - place.radius,
            drop: helicoid.profile.radius(place.offset) - place.radius,
            is_sunken,
        }
    };
    let on_part =
        |place: &&HelicalCoordinates| crest.contains(place.crest_height()) && helicoid.start_of(place) == start;
    let in_slice = |slice_point: &SlicePoint| slice_point.on_tooth.abs() < HALF_SLICE;
    let mut points: Vec<SlicePoint> =
        places.iter().filter(on_part).map(slice_point).filter(|each| each.is_sunken || in_slice(each)).collect();
    points.sort_by(|a, b| a.arc.total_cmp(&b.arc));
    let slice: Vec<SlicePoint> = points.iter().copied().filter(in_slice).collect();
    let groups = slice
        .chunks_exact(POINTS_PER_SAMPLE)
        .filter(|group| group[POINTS_PER_SAMPLE - 1].arc - group[0].arc < LONGEST_SAMPLE * pitch);
    let sample = |group: &[SlicePoint]| CrestSample {
        arc: group[POINTS_PER_SAMPLE / 2].arc,
        loss: median(group.iter().map(|each| each.loss)),
    };
    let samples: Vec<CrestSample> = groups.map(sample).collect();

    let floor = fit.smallest_depth();
    let breaks = curvature_breaks(fit, &samples, floor);
    let lost: Vec<CrestSample> =
        samples.windows(2).filter(|pair| pair[0].loss.min(pair[1].loss) > floor).flatten().copied().collect();
    let notch = |run: &[CrestSample]| {
        let extent = Interval { min: run[0].arc, max: run[run.len() - 1].arc };
        let is_break = breaks.iter().any(|&arc| extent.grown(0.5 * pitch).contains(arc));
        size(fit, start, extent, within(&points, extent.grown(0.3 * pitch), |each| each.arc), &samples, is_break)
    };
    lost.chunk_by(|a, b| b.arc - a.arc < MERGE_DISTANCE).filter_map(notch).collect()
}

/// The items, sorted by arc, that lie in a range of it.
fn within<T>(items: &[T], range: Interval, arc: impl Fn(&T) -> f64) -> &[T] {
    &items[items.partition_point(|item| arc(item) < range.min)..items.partition_point(|item| arc(item) <= range.max)]
}

/// The arcs at which the slice's curvature changes by far more than it does where less than `sound` is lost.
fn curvature_breaks(fit: &Fit, samples: &[CrestSample], sound: f64) -> Vec<f64> {
    let (radius, step) = (fit.helicoid.major_radius(), fit.helicoid.pitch() / 4.0);
    let merge = |bin: &[CrestSample]| CrestSample {
        arc: median(bin.iter().map(|each| each.arc)),
        loss: median(bin.iter().map(|each| each.loss)),
    };
    let curve: Vec<CrestSample> =
        samples.chunk_by(|a, b| (a.arc / step).floor() == (b.arc / step).floor()).map(merge).collect();
    // The curvature of the circle through three points, which needs no even spacing.
    let curvature = |three: &[CrestSample]| {
        let [a, b, c] = [three[0], three[1], three[2]].map(|CrestSample { arc, loss }| {
            Vector2::new((arc / radius).cos(), (arc / radius).sin()) * (radius - loss)
        });
        2.0 * (b - a).perp(&(c - b)) / ((b - a).norm() * (c - b).norm() * (c - a).norm()).max(1e-12)
    };
    let jump = |four: &[CrestSample]| (curvature(&four[1..]) - curvature(four)).abs();
    let usual = Spread::of(curve.windows(4).filter(|four| four.iter().all(|each| each.loss < sound)).map(jump));
    // A noiseless thread's jumps are mere rounding: hence the floor. The ceiling is a turn of 30 degrees in one step,
    // which is a break however noisy the rest is.
    let threshold = usual.above(JUMP_SIGMAS).max(0.04 / step).min(0.5 / step);
    curve.windows(4).filter(|four| jump(four) > threshold).map(|four| (four[1].arc + four[2].arc) / 2.0).collect()
}

fn size(
    fit: &Fit,
    start: u8,
    extent: Interval,
    near: &[SlicePoint],
    samples: &[CrestSample],
    is_break: bool,
) -> Option<Notch> {
    let (helicoid, pitch) = (&fit.helicoid, fit.helicoid.pitch());
    let sunken: Vec<SlicePoint> = near.iter().copied().filter(|each| each.is_sunken).collect();
    // The floor is the running median over a third of the notch. The slice alone keeps the flanks' edges out of it.
    let floor_at = |step: u8| {
        let middle = extent.min + extent.width() * f64::from(step) / 12.0;
        let window = within(&sunken, Interval::at(middle).grown(extent.width() / 6.0), |each| each.arc);
        let mut losses: Vec<f64> =
            window.iter().filter(|each| each.on_tooth.abs() < 1.5 * HALF_SLICE).map(|each| each.loss).collect();
        (losses.len() >= 3).then(|| quantile(&mut losses, 0.5))
    };
    let depth = (2..=10).filter_map(floor_at).reduce(f64::max)?;
    // A point that is just sunk in a flank lies far below a narrow crest too, but the crest is still there.
    if sunken.iter().all(|each| each.drop < 0.6 * depth) {
        return None;
    }
    let around = within(samples, extent.grown(pitch), |each| each.arc);
    let deep = Interval::around(
        around.iter().filter(|each| each.loss > depth / 2.0 && extent.contains(each.arc)).map(|each| each.arc),
    )?;
    let [first, last] = [(deep.min, -1.0), (deep.max, 1.0)].map(|(last_deep, outwards)| {
        let outer = around
            .iter()
            .filter(|each| (each.arc - last_deep) * outwards > 0.0)
            .map(|each| (each.arc - last_deep).abs());
        let gap = outer.reduce(f64::min).unwrap_or(0.0).min(LONGEST_SAMPLE * pitch);
        let rough = last_deep + outwards * gap / 2.0;
        half_depth_on_wall(&sunken, Interval::at(rough).grown(gap + 0.2 * deep.width()), depth).unwrap_or(rough)
    });
    let middle = (first + last) / 2.0;
    Some(Notch {
        centre: helicoid.point_on_helix(
            start,
            middle / helicoid.major_radius() * helicoid.rise(),
            0.0,
            helicoid.major_radius() - depth / 2.0,
        ),
        length: last - first,
        width: 2.0 * helicoid.profile.half_width(helicoid.major_radius() - depth),
        depth,
        resolution: median(around.windows(2).map(|pair| pair[1].arc - pair[0].arc)).max(0.0),
        is_break,
        profile: around.iter().map(|each| CrestSample { arc: each.arc - middle, ..*each }).collect(),
    })
}

/// A wall is steep, so the arc is fitted against the loss and not the other way round.
fn half_depth_on_wall(sunken: &[SlicePoint], range: Interval, depth: f64) -> Option<f64> {
    let rows: Vec<([f64; 3], f64)> = within(sunken, range, |each| each.arc)
        .iter()
        .map(|each| (each.loss / depth - 0.5, each.arc - range.middle()))
        .filter(|(share, _)| share.abs() < 0.3)
        .map(|(share, arc)| ([1.0, share, share * share], arc))
        .collect();
    let straddles = [-1.0, 1.0].iter().all(|side| rows.iter().filter(|row| row.0[1] * side > 0.0).count() >= 5);
    let arc = robust_fit(&rows).filter(|_| straddles)?.0[0] + range.middle();
    range.contains(arc).then_some(arc)
}
