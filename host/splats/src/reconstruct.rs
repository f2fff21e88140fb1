//! Splats of any object from posed photos: stereo gives the seeds, and the optimiser fits them coarse to fine.

use anyhow::{Result, ensure};
use pitchline_clouds::thinned;
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::frame::Frame;
use rayon::prelude::*;

use crate::backdrop::{Backdrop, bare};
use crate::batch::Batch;
use crate::optimise::{Rates, Schedule, optimise};
use crate::raster::{DrawOrder, Rasteriser};
use crate::seeds::{Seeds, seeds};
use crate::shot::Shot;
use crate::splat::Splat;
use crate::target::Target;

const MOST_PHOTOS: usize = 64;
const FEWEST_SEEDS: usize = 100;
/// One photo in this many is held out, when there are four or more.
const HOLD_OUT: usize = 16;

/// The stereo has placed the splats well, and longer steps would only move them off the surface to mimic highlights.
/// Their shapes and colours are guesses, and may change fast.
const STEP_PX: f32 = 0.08;
const RATES: Rates = Rates { log_scale: 0.09, rotation: 0.05, colour: 0.02, opacity_logit: 0.1, last_share: 0.2 };

/// At half the size, at the full size, and with the held-out photos too.
const COARSE: Stage = Stage { pictures: 60, fewest_rounds: 2, densify_share: 0.0 };
const FINE: Stage = Stage { pictures: 100, fewest_rounds: 3, densify_share: 0.25 };
const LAST: Stage = Stage { pictures: 48, fewest_rounds: 2, densify_share: 0.0 };

pub struct Reconstruction {
    pub splats: Vec<Splat>,
    /// The photos that played no part until the PSNR was measured on them. The last stage then uses them too.
    pub held_out: Vec<String>,
    pub psnr_db: f64,
}

struct Stage {
    /// It draws at least this many, in whole rounds over the photos.
    pictures: usize,
    fewest_rounds: usize,
    /// The share of the splats that is split after a third of the rounds, and after two thirds.
    densify_share: f64,
}

impl Stage {
    fn rounds(&self, photos: usize) -> usize {
        self.pictures.div_ceil(photos).max(self.fewest_rounds)
    }

    fn schedule(&self, photos: usize, pixel_mm: f64) -> Schedule<'static> {
        let rounds = self.rounds(photos);
        Schedule {
            rounds,
            pixel_mm: pixel_mm as f32,
            step_px: STEP_PX,
            rates: RATES,
            densify_every: (rounds / 3).max(1),
            densify_share: self.densify_share,
            claim: &|_| 1.0,
            order: DrawOrder::ByDepth,
        }
    }
}

/// `on_progress` is told how many rounds of the optimiser are done, and how many there are.
pub fn reconstruct(frames: &[&Frame], mut on_progress: impl FnMut(usize, usize)) -> Result<Reconstruction> {
    ensure!(
        frames.len() >= 2,
        "a reconstruction needs two or more front-lit photos, and the scan has {}",
        frames.len()
    );
    let (used, held_out) = hold_out(&thinned(frames, MOST_PHOTOS));
    let shots: Vec<Shot> = used.par_iter().map(|frame| Shot::of(frame)).collect();
    let halves: Vec<Shot> = shots.par_iter().map(Shot::halved).collect();
    let Seeds { mut splats, pixel_mm, backdrops } = seeds(&halves);
    ensure!(
        splats.len() >= FEWEST_SEEDS,
        "the photos have too little in common: check that they show texture and that their poses are right"
    );

    let total = COARSE.rounds(used.len()) + FINE.rounds(used.len()) + LAST.rounds(used.len() + held_out.len());
    let mut done = 0;
    let mut run = |stage: Stage, splats: &mut Vec<Splat>, targets: &[Target], pixel_mm: f64| {
        optimise(splats, targets, &stage.schedule(targets.len(), pixel_mm), |_| {
            done += 1;
            on_progress(done, total);
        });
    };
    run(COARSE, &mut splats, &targets(halves, &backdrops), pixel_mm);
    let mut fine = targets(shots, &backdrops);
    run(FINE, &mut splats, &fine, pixel_mm / 2.0);

    let batches = Batch::pack(&splats);
    let mut errors = SquaredErrors::default();
    for frame in &held_out {
        let shot = Shot::of(frame);
        // Its own backdrop would give a part of the photo away.
        let borrowed = &backdrops[nearest(&used, frame)];
        errors.add(&shot, &Rasteriser::new(DrawOrder::ByDepth).render(&batches, &shot.target().over(borrowed)));
        let half = shot.halved();
        fine.push(shot.target().over(&Backdrop::behind(&half, &bare(&batches, &half))));
    }
    run(LAST, &mut splats, &fine, pixel_mm / 2.0);
    let held_out = held_out.iter().map(|frame| frame.name.clone()).collect();
    Ok(Reconstruction { splats, held_out, psnr_db: errors.psnr_db() })
}

/// The frames that are used from the start, and the others.
fn hold_out<'a>(frames: &[&'a Frame]) -> (Vec<&'a Frame>, Vec<&'a Frame>) {
    let mut numbers = 1..;
    let middle = frames.len().min(HOLD_OUT) / 2;
    frames.iter().partition(|_| frames.len() < 4 || numbers.next().is_some_and(|number| number % HOLD_OUT != middle))
}

fn targets(shots: Vec<Shot>, backdrops: &[Backdrop]) -> Vec<Target> {
    shots.into_par_iter().zip(backdrops).map(|(shot, backdrop)| shot.target().over(backdrop)).collect()
}

/// The index of the frame whose camera stood closest.
fn nearest(frames: &[&Frame], to: &Frame) -> usize {
    let distance = |&index: &usize| (frames[index].view.centre() - to.view.centre()).norm();
    (0..frames.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
}

/// Over all pixels of the photos, the backdrop included.
#[derive(Default)]
struct SquaredErrors {
    sum: f64,
    count: f64,
}

impl SquaredErrors {
    fn add(&mut self, shot: &Shot, drawn: &[FloatImage]) {
        for (drawn, seen) in drawn.iter().zip(&shot.channels) {
            let errors = drawn.zip(seen, |drawn, seen| (drawn.clamp(0.0, 1.0) - seen).powi(2));
            for (error, &weight) in errors.values.iter().zip(&shot.covered.values) {
                self.sum += f64::from(error * weight);
                self.count += f64::from(weight);
            }
        }
    }

    fn psnr_db(&self) -> f64 {
        -10.0 * (self.sum / self.count).log10()
    }
}
