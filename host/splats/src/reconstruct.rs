//! Splats of any object from posed photos: stereo gives the seeds, and the optimiser fits them coarse to fine.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use pitchline_clouds::neighbours::Neighbours;
use pitchline_clouds::shape::Shape;
use pitchline_clouds::{Point, sor, thinned};
use pitchline_core::intake::luma;
use pitchline_core::plane::Plane;
use pitchline_core::scan::Frame;
use pitchline_core::stats::median;
use rayon::prelude::*;

use crate::optimise::{Outcome, Schedule, optimise};
use crate::raster::DrawOrder;
use crate::splat::Splat;
use crate::stereo::{self, Picture};
use crate::target::{Target, Window};

/// Photos are shrunk to about this many pixels for the splats, and to half that width for the stereo.
const WORKING_PIXELS: f64 = 400_000.0;
const MOST_PHOTOS: usize = 64;
const MOST_SEEDS: usize = 150_000;
/// Pictures drawn at half size and at full size.
const ITERATIONS: [usize; 2] = [160, 400];

/// `on_progress` is told the share of the work that is done.
pub fn reconstruct(frames: &[&Frame], mut on_progress: impl FnMut(f64)) -> Result<(Vec<Splat>, Outcome)> {
    ensure!(
        frames.len() >= 2,
        "a reconstruction needs two or more front-lit photos, and the scan has {}",
        frames.len()
    );
    let frames = thinned(frames, MOST_PHOTOS);
    let cut = |shrink: f64| -> Vec<(Window, [Plane; 3], Plane)> {
        let window = |frame: &&Frame| {
            let lens = &frame.view.lens;
            let window = Window::whole(
                &frame.view,
                shrink * (f64::from(lens.width) * f64::from(lens.height) / WORKING_PIXELS).sqrt().max(1.0),
            );
            let (channels, covered) = window.cut(&frame.photo);
            (window, channels, covered)
        };
        frames.par_iter().map(window).collect()
    };
    let (mut splats, coarse_pixel) = seeds(&cut(2.0));
    ensure!(
        splats.len() >= 100,
        "the photos have too little in common: check that they show texture and that their poses are right"
    );
    let mut outcome = Outcome::default();
    for (level, (shrink, iterations)) in [2.0, 1.0].into_iter().zip(ITERATIONS).enumerate() {
        let targets: Vec<Target> = cut(shrink)
            .iter()
            .map(|(window, channels, covered)| Target::new(&window.view, channels, covered))
            .collect();
        let rounds = (iterations / targets.len()).max(4);
        let schedule = Schedule {
            rounds,
            pixel_mm: (coarse_pixel * shrink / 2.0) as f32,
            step_px: 0.1,
            densify_every: rounds.div_ceil(4),
            densify_share: 0.2,
            favour_contrast: false,
            order: DrawOrder::ByDepth,
        };
        outcome = optimise(&mut splats, &targets, &schedule, |round| {
            on_progress((1.0 + level as f64 + round as f64 / rounds as f64) / 3.0)
        });
    }
    Ok((splats, outcome))
}

/// Flat splats on the stereo points, one to a pixel-sized cube, and that pixel's size.
fn seeds(windows: &[(Window, [Plane; 3], Plane)]) -> (Vec<Splat>, f64) {
    let colour = |picture: usize, pixel: (usize, usize)| windows[picture].1.each_ref().map(|channel| channel[pixel]);
    let picture = |(index, (window, _, covered)): (usize, &(Window, _, Plane))| Picture {
        view: window.view,
        grey: Plane::from_fn(covered.width, covered.height, |x, y| luma(colour(index, (x, y)))),
    };
    let pictures: Vec<Picture> = windows.iter().enumerate().map(picture).collect();
    let mut matches = stereo::matches(&pictures);
    let pixel = median(matches.iter().map(|found| pictures[found.picture].view.pixel_size_at(&found.point)));
    let mut taken = HashSet::new();
    matches.retain(|found| taken.insert(found.point.map(|coordinate| (coordinate / pixel).floor() as i64)));
    let matches = thinned(&matches.iter().collect::<Vec<_>>(), MOST_SEEDS);
    let points: Vec<Point> = matches.iter().map(|found| found.point).collect();
    let (neighbours, kept) = (Neighbours::new(&points), sor::keep(&points, 12, 0.5));
    let seed = |(found, kept): (&&stereo::Match, bool)| {
        let normal = Shape::around(&neighbours, &found.point, 20).filter(|_| kept)?.normal();
        Some(Splat::flat(found.point, normal, pixel, colour(found.picture, found.pixel)))
    };
    (matches.par_iter().zip(kept).filter_map(seed).collect(), pixel)
}
