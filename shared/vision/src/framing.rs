//! The two ways to show a photo to a network: the upright thread in tiles, or the whole frame at once.

use anyhow::Result;
use pitchline_imaging::intake::Photo;
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_network::{Candidate, Network};
use rayon::prelude::*;

use crate::strip::Strip;

/// Neighbouring tiles share at least this many pixels, so that a defect lies whole in one of them.
const TILE_OVERLAP: usize = 48;
/// A little above the built-in model's best F1 on the twin, since real surfaces hold marks that it has never seen.
const LEAST_CONFIDENCE_IN_TILES: f32 = 0.45;
/// Two boxes mark the same thing when they share this much of the smaller one.
pub const SAME_PLACE: f32 = 0.4;

/// YOLO tools' usual settings: the padding's grey, the least confidence, the most overlap, and the most boxes.
const PADDING: f32 = 114.0 / 255.0;
const LEAST_CONFIDENCE: f32 = 0.25;
const MOST_IOU: f32 = 0.7;
const MOST_BOXES: usize = 300;

/// Boxes in the strip's pixels, each place once.
pub fn in_tiles(network: &Network, strip: &Strip) -> Result<Vec<Candidate>> {
    let size = [strip.channels[0].width, strip.channels[0].height];
    let [lefts, tops] = [0, 1].map(|axis| tile_starts(size[axis], network.metadata.size[axis]));
    let corners: Vec<_> = tops.iter().flat_map(|&top| lefts.iter().map(move |&left| (left, top))).collect();
    let in_tile = |&(left, top): &(isize, isize)| {
        let colour = |x: usize, y: usize| {
            let cell = (x.saturating_add_signed(left).min(size[0] - 1), y.saturating_add_signed(top).min(size[1] - 1));
            strip.channels.each_ref().map(|channel| channel[cell])
        };
        let in_strip =
            |found: Candidate| Candidate { bounds: found.bounds.moved([left as f32, top as f32], 1.0), ..found };
        Ok(network.boxes(LEAST_CONFIDENCE_IN_TILES, colour)?.into_iter().map(in_strip).collect())
    };
    let by_tile: Vec<Vec<Candidate>> = corners.par_iter().map(in_tile).collect::<Result<_>>()?;
    let mut candidates = by_tile.concat();
    candidates.retain(|found| {
        let [x, y] = found.bounds.centre();
        strip.shows_thread(x, y) && found.bounds.overlap(&strip.thread) > 0.0
    });
    Ok(suppressed(candidates, |a, b| a.bounds.overlap(&b.bounds) > SAME_PLACE))
}

/// Boxes in the photo's pixels. The photo is scaled to fit and centred, as YOLO tools do it.
pub fn in_whole_frame(network: &Network, photo: &Photo) -> Result<Vec<Candidate>> {
    let (own, input) = (<[u32; 2]>::from(photo.pixels().dimensions()).map(|side| side as f32), network.metadata.size);
    let scale = (input[0] as f32 / own[0]).min(input[1] as f32 / own[1]);
    let shown = own.map(|side| ((side * scale).round_ties_even() as usize).max(1));
    let [left, top] = [0, 1].map(|axis| (input[axis] - shown[axis]) / 2);
    let colour = |x: usize, y: usize| {
        let cell = [x.wrapping_sub(left), y.wrapping_sub(top)];
        if cell[0] >= shown[0] || cell[1] >= shown[1] {
            return [PADDING; 3];
        }
        let [x, y] = [0, 1].map(|axis| (cell[axis] as f32 + 0.5) * own[axis] / shown[axis] as f32);
        photo.sample(x, y).map(|level| f32::from((255.0 * level + 0.5) as u8) / 255.0)
    };
    let repeats = |a: &Candidate, b: &Candidate| {
        let shared = a.bounds.intersection(&b.bounds).area();
        a.class == b.class && shared > MOST_IOU * (a.bounds.area() + b.bounds.area() - shared)
    };
    let in_photo = |found: Candidate| {
        let bounds = found.bounds.moved([-(left as f32), -(top as f32)], 1.0 / scale);
        Candidate { bounds: bounds.intersection(&PixelBox::from([0.0, 0.0, own[0], own[1]])), ..found }
    };
    let kept = suppressed(network.boxes(LEAST_CONFIDENCE, colour)?, repeats);
    Ok(kept.into_iter().map(in_photo).filter(|found| found.bounds.area() > 0.0).collect())
}

/// The surest boxes, without those that repeat a surer one.
fn suppressed(mut candidates: Vec<Candidate>, repeats: impl Fn(&Candidate, &Candidate) -> bool) -> Vec<Candidate> {
    candidates.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    let mut kept: Vec<Candidate> = Vec::new();
    for found in candidates {
        if kept.len() < MOST_BOXES && !kept.iter().any(|surer| repeats(surer, &found)) {
            kept.push(found);
        }
    }
    kept
}

/// Evenly spaced tiles that cover `size`. A single one is centred, and may leave out the margin.
fn tile_starts(size: usize, tile: usize) -> Vec<isize> {
    let spare = size as isize - tile as isize;
    if spare <= 26 {
        return vec![spare / 2];
    }
    let gaps = (spare as usize).div_ceil(tile - TILE_OVERLAP.min(tile / 2)) as isize;
    (0..=gaps).map(|tile| spare * tile / gaps).collect()
}
