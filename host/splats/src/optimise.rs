//! Fits splats to pictures by gradient descent.

use crate::adam::{self, Moments};
use crate::batch::Batch;
use crate::densify::densify;
use crate::raster::{DrawOrder, Rasteriser};
use crate::splat::{LOG_SCALE, Splat};
use crate::target::Target;

#[derive(Clone, Copy)]
pub struct Schedule<'a> {
    /// How often each picture is visited.
    pub rounds: usize,
    /// The size of a pixel on the object, which sets the steps of the positions and bounds the scales.
    pub pixel_mm: f32,
    /// A position's first steps, in pixels. They shrink to the rates' last share.
    pub step_px: f32,
    pub rates: Rates,
    /// Splats are split after every this many rounds, in the first two thirds.
    pub densify_every: usize,
    /// The share of the splats that is split each time.
    pub densify_share: f64,
    /// Weighs each splat's claim to be split, beside how hard the pictures pull at it.
    pub claim: &'a (dyn Fn(&Splat) -> f32 + Sync),
    pub order: DrawOrder,
}

/// The first steps of a splat's other parameters.
#[derive(Clone, Copy)]
pub struct Rates {
    pub log_scale: f32,
    pub rotation: f32,
    pub colour: f32,
    pub opacity_logit: f32,
    /// Of a position's step, by the last round. Those of shape and colour shrink by its root.
    pub last_share: f32,
}

impl Rates {
    /// For splats that start on a fitted surface.
    pub const GENTLE: Self =
        Self { log_scale: 0.02, rotation: 0.01, colour: 0.015, opacity_logit: 0.05, last_share: 0.1 };
}

impl Schedule<'_> {
    fn rates_in(&self, round: usize) -> Splat {
        let decay = self.rates.last_share.powf(round as f32 / self.rounds as f32);
        Splat {
            position: [self.step_px * self.pixel_mm * decay; 3],
            log_scale: [self.rates.log_scale * decay.sqrt(); 3],
            rotation: [self.rates.rotation * decay.sqrt(); 4],
            colour: [self.rates.colour * decay.sqrt(); 3],
            opacity_logit: self.rates.opacity_logit,
        }
    }
}

/// Losses are means over the weighted pixels of a round.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub first_loss: f64,
    pub last_loss: f64,
    pub iterations: usize,
}

/// A standard deviation stays between these, in pixels.
const SCALE_RANGE_PX: [f32; 2] = [0.02, 6.0];

/// `on_round` is told how many rounds are done.
pub fn optimise(
    splats: &mut Vec<Splat>,
    targets: &[Target],
    schedule: &Schedule,
    mut on_round: impl FnMut(usize),
) -> Outcome {
    let mut rasteriser = Rasteriser::new(schedule.order);
    let mut batches = Batch::pack(splats);
    let (mut moments, mut pulls) = (vec![Moments::default(); batches.len()], vec![0.0; splats.len()]);
    let (mut gradients, mut outcome) = (Vec::new(), Outcome::default());
    let [thinnest, widest] = SCALE_RANGE_PX.map(|pixels| (pixels * schedule.pixel_mm).ln());
    // Neighbouring pictures pull alike, so they are visited far apart.
    let mut order: Vec<usize> = (0..targets.len()).collect();
    order.sort_by_key(|&index| (index as u32).reverse_bits());
    for round in 1..=schedule.rounds {
        let rates = schedule.rates_in(round);
        let may_densify = 3 * round <= 2 * schedule.rounds;
        let mut loss = 0.0;
        for target in order.iter().map(|&index| &targets[index]) {
            loss += rasteriser.differentiate(&batches, target, &mut gradients) / f64::from(target.total_weight);
            adam::step(&mut batches, &mut moments, &gradients, &rates);
            if may_densify {
                pulls.iter_mut().zip(rasteriser.pulls()).for_each(|(sum, pull)| *sum += pull);
            }
        }
        for scale in batches.iter_mut().flat_map(|batch| batch.0[LOG_SCALE..][..3].as_flattened_mut()) {
            *scale = scale.max(thinnest).min(widest);
        }
        if may_densify && round % schedule.densify_every == 0 {
            *splats = Batch::unpack(&batches, splats.len());
            pulls.iter_mut().zip(&*splats).for_each(|(pull, splat)| *pull *= (schedule.claim)(splat));
            let (denser, parents) = densify(splats, &pulls, schedule.densify_share);
            (batches, moments, pulls) =
                (Batch::pack(&denser), Moments::picked(&moments, &parents), vec![0.0; denser.len()]);
            *splats = denser;
        }
        outcome.last_loss = loss / targets.len() as f64;
        if round == 1 {
            outcome.first_loss = outcome.last_loss;
        }
        on_round(round);
    }
    *splats = Batch::unpack(&batches, splats.len());
    Outcome { iterations: schedule.rounds * targets.len(), ..outcome }
}
