//! Runs the network and the comparison on one photo and joins their regions.

use anyhow::Result;
use pitchline_core::intake::Photo;
use pitchline_core::region::{Region, Source};
use pitchline_network::{Network, SIDE};

use crate::compare::compare;
use crate::locate::{ThreadInPicture, locate};
use crate::strip::Strip;

const LEAST_CONFIDENCE: f32 = 0.5;
/// Neighbouring tiles share at least this many pixels, so that a defect lies whole in one of them.
const TILE_OVERLAP: usize = 48;
/// Two boxes mark the same thing when they share this much of the smaller one.
const SAME_PLACE: f32 = 0.4;

pub struct Detection {
    /// With no thread, nothing was searched: an empty list of regions then says nothing about the part.
    pub thread: Option<ThreadInPicture>,
    pub regions: Vec<Region>,
}

pub struct Detector {
    network: Network,
}

impl Detector {
    pub fn load() -> Result<Self> {
        Ok(Self { network: Network::load()? })
    }

    pub fn detect(&self, photo: &Photo) -> Result<Detection> {
        let Some(thread) = locate(photo) else { return Ok(Detection { thread: None, regions: Vec::new() }) };
        let strip = Strip::cut(photo, &thread);
        let mut regions = self.named_regions(&strip)?;
        for differing in compare(&strip) {
            let mut explained = false;
            for named in regions.iter_mut().filter(|named| named.bounds.overlap(&differing.bounds) > SAME_PLACE) {
                named.source = Source::Both;
                explained |= named.bounds.area() > differing.bounds.area() / 4.0;
            }
            if !explained {
                regions.push(differing);
            }
        }
        let in_photo = |region: Region| Some(Region { bounds: strip.box_in_photo(&region.bounds)?, ..region });
        Ok(Detection { thread: Some(thread), regions: regions.into_iter().filter_map(in_photo).collect() })
    }

    /// The network's boxes over all tiles, each place once.
    fn named_regions(&self, strip: &Strip) -> Result<Vec<Region>> {
        let (width, height) = (strip.channels[0].width, strip.channels[0].height);
        let mut candidates = Vec::new();
        for top in tile_starts(height) {
            for left in tile_starts(width) {
                let mut planes = Vec::with_capacity(3 * SIDE * SIDE);
                for channel in &strip.channels {
                    for y in top..top + SIDE as isize {
                        let row = channel.row(y.clamp(0, height as isize - 1) as usize);
                        planes
                            .extend((left..left + SIDE as isize).map(|x| row[x.clamp(0, width as isize - 1) as usize]));
                    }
                }
                for mut region in self.network.boxes(&planes, LEAST_CONFIDENCE)? {
                    let [x, y, box_width, box_height] = region.bounds.into();
                    region.bounds = [x + left as f32, y + top as f32, box_width, box_height].into();
                    candidates.push(region);
                }
            }
        }
        candidates.retain(|region| {
            let [x, y] = region.bounds.centre();
            strip.shows_thread(x, y) && region.bounds.overlap(&strip.thread) > 0.0
        });
        candidates.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        let mut kept: Vec<Region> = Vec::new();
        for region in candidates {
            if kept.iter().all(|better| better.bounds.overlap(&region.bounds) <= SAME_PLACE) {
                kept.push(region);
            }
        }
        Ok(kept)
    }
}

/// Evenly spaced tiles that cover `size`. A single one is centred, and may leave out a little of the margin.
fn tile_starts(size: usize) -> Vec<isize> {
    let spare = size as isize - SIDE as isize;
    if spare <= 16 {
        return vec![spare / 2];
    }
    let gaps = (spare as usize).div_ceil(SIDE - TILE_OVERLAP) as isize;
    (0..=gaps).map(|tile| spare * tile / gaps).collect()
}
