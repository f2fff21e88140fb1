//! Where a cloud has no points on the thread.
//!
//! The profile is cut into strips that wind along the helix, and neighbouring strips form lanes. A gap is a stretch of a
//! lane without a point that is too long for chance and could hide a defect.

use pitchline_numerics::interval::Interval;
use rayon::prelude::*;

use crate::fit::Fit;
use crate::helicoid::HelicalCoordinates;

/// Of equal width on the surface.
const STRIPS: usize = 32;
/// A lane's width in strips, and the strips from one lane to the next. Narrow lanes find a root that was not reached, and
/// the widest find the line that a crack leaves.
const LANES: [(usize, usize); 3] = [(3, 1), (5, 1), (STRIPS, STRIPS / 2)];
/// In square pitches. A smaller gap hides no defect, and a larger one counts however sparse the cloud is.
const GAP_AREA: Interval = Interval { min: 0.06, max: 0.3 };
/// Random points leave a gap this many times their mean gap once in four thousand million.
const CHANCE: f64 = 22.0;
/// The density beside a gap is taken from this many points.
const NEIGHBOURS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    pub start: u8,
    /// The heights of the nearest crest, where the gap starts and ends.
    pub crest_heights: Interval,
    /// Of its middle, from that crest.
    pub offset: f64,
}

pub struct Gaps {
    pub gaps: Vec<Gap>,
    /// The side of the smallest square gap that is found on most of the span.
    pub smallest_gap: f64,
}

/// The offsets at which the strips meet, from one root to the next, and a strip's width.
fn strip_edges(fit: &Fit) -> (Vec<f64>, f64) {
    const STEPS: usize = 512;
    let offset = |step: usize| fit.helicoid.profile.offset_at(step as f64 / STEPS as f64 - 0.5);
    let radius = |step: usize| fit.helicoid.profile.radius(offset(step));
    let mut arcs = vec![0.0];
    for step in 0..STEPS {
        arcs.push(arcs[step] + (radius(step + 1) - radius(step)).hypot(offset(step + 1) - offset(step)));
    }
    let width = arcs[STEPS] / STRIPS as f64;
    let edge = |strip: usize| offset(arcs.partition_point(|&arc| arc < strip as f64 * width - 1e-9));
    ((0..=STRIPS).map(edge).collect(), width)
}

/// `places` are those whose surface is known, sound or not. Only the heights in `extent` are searched.
pub fn find_gaps(fit: &Fit, extent: Interval, places: &[HelicalCoordinates]) -> Gaps {
    let helicoid = &fit.helicoid;
    let pitch = helicoid.pitch();
    let (edges, strip_width) = strip_edges(fit);
    let mut strips = vec![Vec::new(); STRIPS * usize::from(helicoid.starts)];
    for place in places {
        let strip = edges.partition_point(|&edge| edge <= place.offset).clamp(1, STRIPS) - 1;
        strips[usize::from(helicoid.start_of(place)) * STRIPS + strip].push(place.crest_height());
    }
    strips.par_iter_mut().for_each(|strip| strip.sort_unstable_by(f64::total_cmp));

    // Past the last strip come the first ones of the next tooth.
    let edge = |strip: usize| edges[strip % STRIPS] + (strip / STRIPS) as f64 * pitch;
    let search = |&(start, first, count): &(u8, usize, usize)| {
        let offsets = Interval { min: edge(first), max: edge(first + count) };
        let range = Interval { min: extent.min - offsets.min, max: extent.max - offsets.max };
        let of_strip = |strip: usize| {
            let heights = &strips[(usize::from(start) * STRIPS + strip) % strips.len()];
            heights.iter().map(move |each| each - (strip / STRIPS) as f64 * pitch)
        };
        let mut heights: Vec<f64> =
            (first..first + count).flat_map(of_strip).filter(|&each| range.contains(each)).collect();
        heights.extend([range.min, range.max.max(range.min)]);
        heights.sort_by(f64::total_cmp);
        let area_per_height = count as f64 * strip_width * helicoid.arc_per_height() / (pitch * pitch);
        let lane = Lane { fit, start, offsets, area_per_height, is_capped: count == LANES[1].0, heights };
        lane.gaps()
    };
    let lanes = LANES.iter().flat_map(|&(count, step)| (0..STRIPS).step_by(step).map(move |first| (first, count)));
    let lanes = lanes.flat_map(|(first, count)| (0..helicoid.starts).map(move |start| (start, first, count)));
    let (gaps, areas): (Vec<Vec<Gap>>, Vec<f64>) = lanes.collect::<Vec<_>>().par_iter().map(search).unzip();
    Gaps { gaps: gaps.concat(), smallest_gap: pitchline_numerics::stats::median(areas).sqrt() * pitch }
}

struct Lane<'a> {
    fit: &'a Fit,
    start: u8,
    offsets: Interval,
    /// In square pitches, for each millimetre that the lane rises.
    area_per_height: f64,
    is_capped: bool,
    /// The crest heights of its points and of its two ends, in order.
    heights: Vec<f64>,
}

impl Lane<'_> {
    /// The mean gap between random points that would leave the lane as empty. Half of the lane lies in gaps longer than
    /// 1.68 times that. Unlike the mean itself, this also holds for points that lie on scan lines.
    fn usual_gap(&self) -> f64 {
        let mut gaps: Vec<f64> = self.heights.windows(2).map(|pair| pair[1] - pair[0]).collect();
        gaps.sort_unstable_by(f64::total_cmp);
        let mut left = gaps.iter().sum::<f64>() / 2.0;
        let is_past_half = |gap: &&f64| {
            left -= **gap;
            left <= 0.0
        };
        gaps.iter().find(is_past_half).map_or(0.0, |gap| gap / 1.68)
    }

    /// Also returns the least area that counts.
    fn gaps(&self) -> (Vec<Gap>, f64) {
        let most = if self.is_capped { GAP_AREA.max } else { f64::MAX };
        let least_area = |usual_gap: f64| (CHANCE * usual_gap * self.area_per_height).clamp(GAP_AREA.min, most);
        let usual = least_area(self.usual_gap());
        let last = self.heights.len() - 1;
        let mean_gap = |from: usize, to: usize| (self.heights[to] - self.heights[from]) / (to - from).max(1) as f64;
        let gap = |index: usize| {
            let heights = Interval { min: self.heights[index], max: self.heights[index + 1] };
            // A chamfer or a shank is flatter than a flank, so it has down to half the points in the same lane.
            let is_in_span = self.fit.span.contains(heights.middle() + self.offsets.middle());
            let area = heights.width() * self.area_per_height * if is_in_span { 1.0 } else { 0.5 };
            let before = mean_gap(index.saturating_sub(NEIGHBOURS), index);
            let after = mean_gap(index + 1, (index + 1 + NEIGHBOURS).min(last));
            let local = least_area(before.min(after) * if is_in_span { 1.0 } else { 0.5 });
            let offset = self.fit.helicoid.offset(self.offsets.middle());
            let next_tooth = self.offsets.middle() - offset;
            let crest_heights = Interval { min: heights.min + next_tooth, max: heights.max + next_tooth };
            let start = (self.start + u8::from(next_tooth > 1e-9)) % self.fit.helicoid.starts;
            (area > usual.max(local)).then_some(Gap { start, crest_heights, offset })
        };
        ((0..last).filter_map(gap).collect(), usual)
    }
}
