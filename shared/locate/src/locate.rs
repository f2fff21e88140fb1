//! Finds a thread's direction, pitch and extent in one photo, lit from either side.

use pitchline_imaging::intake::Photo;

use crate::band::ThreadInPicture;
use crate::follow::{follow, follow_again};
use crate::likeness::likeness;
use crate::period::repeating_stretch;
use crate::pyramid::Pyramid;
use crate::seeds::{Seed, seeds};
use crate::upright::{CELLS, Upright};

/// Photos are shrunk to at most this many pixels a side, which bounds the search's cost.
pub const WORKING_SIDE: u32 = 2200;
/// A finer pattern shows no defect, and is more often a texture than a thread.
const FINEST_PITCH_PX: f32 = 8.0;
const FEWEST_TEETH: f32 = 2.5;
/// In pitches. A wood screw is a little wider.
const NARROWEST: f32 = 1.2;
const MOST_SEEDS: usize = 200;
/// A seed is followed if it has this share of the strongest one's strength.
const WEAKEST_SEED: f32 = 0.01;

pub fn locate(photo: &Photo) -> Option<ThreadInPicture> {
    let longer_side = photo.pixels().width().max(photo.pixels().height());
    let pyramid = Pyramid::of(photo, (longer_side.div_ceil(WORKING_SIDE) as usize).min(16))?;
    let mut seeds = seeds(&pyramid);
    let weakest = WEAKEST_SEED * seeds.first()?.strength;
    let mut found = Vec::new();
    for _ in 0..MOST_SEEDS {
        let Some(&seed) = seeds.first().filter(|seed| seed.strength > weakest) else { break };
        let thread =
            repeating_stretch(&pyramid, &seed).and_then(|stretch| follow(&pyramid, &stretch)).filter(is_large_enough);
        let likeness = thread.and_then(|thread| likeness(&Upright::around(&pyramid, &thread, [1.0, 0.0])?));
        seeds.retain(|other| !is_beside(&seed, other) && !thread.is_some_and(|thread| lies_on(&thread, other)));
        found.extend(likeness.zip(thread));
    }
    let whole = found.iter().filter(|(_, thread)| !found.iter().any(|(_, other)| is_overtone(thread, other)));
    whole.max_by(|a, b| a.0.total_cmp(&b.0)).map(|&(_, thread)| pointing_down_or_right(thread))
}

/// Far quicker than `locate`, for a thread of the same pitch, direction and width as `before`. `None` for any other.
pub fn locate_like(photo: &Photo, before: &ThreadInPicture) -> Option<ThreadInPicture> {
    let pyramid = Pyramid::of(photo, before.shrinkage(photo, CELLS as f32))?;
    follow_again(&pyramid, before)
        .filter(|found| is_large_enough(found) && (found.width / before.width - 1.0).abs() < 0.1)
}

fn is_large_enough(thread: &ThreadInPicture) -> bool {
    thread.pitch.norm() >= FINEST_PITCH_PX && thread.length >= FEWEST_TEETH && thread.width >= NARROWEST
}

/// Whether following `other` would only repeat what `seed` led to.
fn is_beside(seed: &Seed, other: &Seed) -> bool {
    seed.is_like(other, 0.2) && (other.centre - seed.centre).norm() < 3.0 * seed.period.norm()
}

/// Whether a seed shows this thread's teeth, or an overtone of them.
fn lies_on(thread: &ThreadInPicture, seed: &Seed) -> bool {
    thread.own_box().grown(2.0).contains(thread.place(seed.centre)) && seed.period.norm() < 1.5 * thread.pitch.norm()
}

/// Whether `thread` is only the crests and roots in the middle of `whole`, each taken for a tooth.
fn is_overtone(thread: &ThreadInPicture, whole: &ThreadInPicture) -> bool {
    let ratio = whole.pitch.norm() / thread.pitch.norm();
    (1.7..2.3).contains(&ratio)
        && whole.width * ratio > 1.2 * thread.width
        && whole.own_box().contains(whole.place(thread.centre))
}

fn pointing_down_or_right(thread: ThreadInPicture) -> ThreadInPicture {
    if thread.pitch.sum() >= 0.0 {
        return thread;
    }
    ThreadInPicture { pitch: -thread.pitch, recession: -thread.recession, ..thread }
}
