//! A first helicoid for points about a known axis, good enough for the fit to start from.

use nalgebra::{IsometryMatrix3, Point3, Translation3};
use pitchline_clouds::thinned;
use pitchline_numerics::stats::{median, quantile};
use pitchline_threads::ThreadForm;
use rayon::prelude::*;

use crate::fit::FEWEST_OBSERVATIONS;
use crate::helicoid::{Helicoid, TaperAndLobing};
use crate::profile::{Dimensions, Profile};
use crate::spectrum::{Response, Wave, responses};

/// From a wood screw's to a fine thread's.
const PITCHES_TO_RADIUS: [f64; 2] = [0.7, 25.0];
/// Of the radius. Less is left to the fit, and more is a head or a tip.
const TAPERS: std::ops::Range<f64> = 0.015..0.1;
/// Outlines from a few sides fit several counts of starts alike, so each further start has to fit better by this factor.
const FEWER_STARTS_FIRST: f64 = 0.995;
/// Of the strongest response. A thread that really has several starts has next to none at its lead.
const LEAST_FUNDAMENTAL: f64 = 0.3;
const BINS: usize = 32;
const SLABS: usize = 10;
/// In radians. Flanks this near to a 60 degree thread's are fitted from that form.
const NEARLY_SIXTY: f64 = 0.13;
/// This many frequencies are tried together.
const RUN: usize = 48;

/// The thread with the pitch, hand and starts at which the points' radii repeat most strongly.
pub fn first_guess(world_to_axis: &IsometryMatrix3<f64>, points: &[Point3<f64>]) -> Option<Helicoid> {
    let own: Vec<Point3<f64>> = thinned(points, 2000).iter().map(|point| world_to_axis * point).collect();
    let mut heights: Vec<f64> = own.iter().map(|point| point.z).collect();
    let (middle, length) = (quantile(&mut heights, 0.5), quantile(&mut heights, 0.98) - quantile(&mut heights, 0.02));
    let taper = taper_of(&own);
    let radius_of = |point: &Point3<f64>| point.coords.xy().norm() - taper * (point.z - middle);
    let mut radii: Vec<f64> = own.iter().map(radius_of).collect();
    let radius = (quantile(&mut radii, 0.25) + quantile(&mut radii, 0.75)) / 2.0;
    if own.len() < FEWEST_OBSERVATIONS || !(0.1..200.0).contains(&(length / radius)) {
        return None;
    }
    // Only the side of the pitch radius counts, so that a head or a stray weighs no more than a crest.
    let wave = |point: &Point3<f64>| Wave {
        height: point.z - middle,
        angle: point.y.atan2(point.x),
        side: (radius_of(point) - radius).signum(),
    };
    let waves: Vec<Wave> = own.iter().map(wave).collect();
    let strength_of = |response: &Response| response.strength * FEWER_STARTS_FIRST.powi(response.starts.into());
    let [lowest, highest] = PITCHES_TO_RADIUS.map(|count| count / radius);
    let step = 0.15 / length;
    let trials = (highest / step) as usize;
    let run_from = |first: usize| responses(&waves, lowest + first as f64 * step, step, RUN.min(trials - first));
    let all = (0..trials).into_par_iter().step_by(RUN).flat_map_iter(run_from);
    let strongest = all.max_by(|a, b| strength_of(a).total_cmp(&strength_of(b)))?;
    let (strength, hand) = (strength_of(&strongest), strongest.hand);
    // An overtone looks like a thread of several starts, and may be the stronger where only the crests were seen.
    let fundamental = |overtone: u8| {
        let candidates = responses(&waves, strongest.frequency / f64::from(overtone), 0.0, 1);
        let own =
            candidates.into_iter().find(|each| (each.hand, each.starts) == (hand, strongest.starts / overtone))?;
        (strength_of(&own) > LEAST_FUNDAMENTAL * strength).then_some(own)
    };
    let mut overtones = (1..=strongest.starts).rev().filter(|&overtone| strongest.starts.is_multiple_of(overtone));
    let Response { starts, frequency, .. } = overtones.find_map(fundamental)?;
    let rough = Helicoid {
        world_to_thread: Translation3::new(0.0, 0.0, -middle) * world_to_axis,
        hand,
        starts,
        profile: Profile::new(Dimensions::of_form(&ThreadForm::SIXTY_DEGREES, 1.0 / frequency, radius)),
        form_error: TaperAndLobing { taper, ..TaperAndLobing::default() },
    };
    (strength > 0.15 * waves.len() as f64).then(|| with_profile_of(rough, &thinned(points, 4000)))?
}

/// The slope that the crests and the roots share along most of the length. A chamfer or a run-out moves only one of them,
/// and only at an end.
fn taper_of(own: &[Point3<f64>]) -> f64 {
    let mut sorted: Vec<[f64; 2]> = own.iter().map(|point| [point.z, point.coords.xy().norm()]).collect();
    sorted.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let slope_at =
        |share: f64| {
            let level = |slab: &[[f64; 2]]| {
                [slab[slab.len() / 2][0], quantile(&mut Vec::from_iter(slab.iter().map(|each| each[1])), share)]
            };
            let levels: Vec<[f64; 2]> = sorted.chunks(sorted.len() / SLABS + 1).map(level).collect();
            median((1..levels.len()).flat_map(|last| (0..last).map(move |first| (first, last))).map(|(first, last)| {
                (levels[last][1] - levels[first][1]) / (levels[last][0] - levels[first][0]).max(1e-9)
            }))
        };
    let [of_roots, of_crests] = [0.08, 0.92].map(slope_at);
    let is_shared = of_roots * of_crests > 0.0 && TAPERS.contains(&of_roots.abs()) && TAPERS.contains(&of_crests.abs());
    if is_shared { (of_roots + of_crests) / 2.0 } else { 0.0 }
}

/// Gives a helicoid whose pitch and helix are right the phase and the tooth that the points show.
pub fn with_profile_of(rough: Helicoid, points: &[Point3<f64>]) -> Option<Helicoid> {
    let pitch = rough.pitch();
    let mut bins = vec![Vec::new(); BINS];
    for place in points.iter().map(|point| rough.locate(point)) {
        bins[((place.level / pitch).rem_euclid(1.0) * BINS as f64) as usize % BINS].push(place.radius);
    }
    let tooth: Vec<[f64; 2]> = (0..BINS)
        .filter(|&bin| !bins[bin].is_empty())
        .map(|bin| [(bin as f64 + 0.5) / BINS as f64 * pitch, median(bins[bin].iter().copied())])
        .collect();
    let peak = (0..tooth.len()).max_by(|&a, &b| tooth[a][1].total_cmp(&tooth[b][1]))?;
    let top = tooth[peak][1];
    let depth = top - tooth.iter().map(|node| node[1]).fold(top, f64::min);
    // How far from the peak the tooth has fallen by a share of its depth, below the peak or above it.
    let fallen = |share: f64, side: isize| {
        let node = |step: isize| {
            let index = peak as isize + side * step;
            let [level, radius] = tooth[index.rem_euclid(tooth.len() as isize) as usize];
            [level + index.div_euclid(tooth.len() as isize) as f64 * pitch, (top - radius) / depth]
        };
        let step = (1..tooth.len() as isize).find(|&step| node(step)[1] > share)?;
        let ([from, before], [to, after]) = (node(step - 1), node(step));
        Some(from + (to - from) * (share - before) / (after - before))
    };
    let [high, low] = [0.25, 0.75].map(|share| fallen(share, -1).zip(fallen(share, 1)));
    let (high, low) = (high?, low?);
    let slopes = [high.0 - low.0, low.1 - high.1].map(|run| (run / (0.5 * depth)).clamp(0.05, 1.5));
    let flank_angles = slopes.map(f64::atan);
    let pitch_radius = top - 0.25 * depth - (pitch / 2.0 - (high.1 - high.0)) / (slopes[0] + slopes[1]);
    let sixty = Dimensions::of_form(&ThreadForm::SIXTY_DEGREES, pitch, pitch_radius);
    // Oil may fill the roots.
    let sixty = Dimensions { minor_radius: sixty.minor_radius.max(top - depth - 0.05 * pitch), ..sixty };
    let is_sixty = flank_angles.iter().all(|angle| (angle - sixty.flank_angles[0]).abs() < NEARLY_SIXTY)
        && (top - sixty.major_radius).abs() < 0.15 * pitch;
    let own = Dimensions { major_radius: top, minor_radius: top - depth, flank_angles, root_rounding: 0.4, ..sixty };
    let crest = (high.0 + high.1) / 2.0 + 0.125 * depth * (slopes[0] - slopes[1]);
    Some(Helicoid {
        world_to_thread: Translation3::new(0.0, 0.0, -crest) * rough.world_to_thread,
        profile: Profile::new(if is_sixty { sixty } else { own }).raised(rough.form_error.taper * crest),
        ..rough
    })
}

/// A steep helix hides its groove from an outline, which then shows little but the crests. This has a trapezoidal tooth
/// under those crests.
pub fn as_lead_screw(guess: &Helicoid) -> Helicoid {
    let form = ThreadForm::TRAPEZOIDAL;
    let pitch_radius = guess.major_radius() - (form.crest_height + 0.02) * guess.pitch();
    Helicoid { profile: Profile::new(Dimensions::of_form(&form, guess.pitch(), pitch_radius)), ..*guess }
}
