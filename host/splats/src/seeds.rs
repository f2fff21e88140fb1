//! Where a reconstruction starts: flat splats on the stereo's points, and the backdrop of each photo.

use std::collections::HashSet;

use pitchline_clouds::neighbours::Neighbours;
use pitchline_clouds::shape::Shape;
use pitchline_clouds::{Point, sor, thinned, those};
use pitchline_imaging::float_image::FloatImage;
use pitchline_numerics::stats::median;
use rayon::prelude::*;

use crate::backdrop::{Backdrop, bare};
use crate::batch::Batch;
use crate::shot::Shot;
use crate::splat::Splat;
use crate::stereo::{self, Match, Picture};

const MOST_SEEDS: usize = 150_000;
/// In cubes. The stereo's scatter puts a surface's points in more than one layer of them, so narrow seeds cover it.
const SEED_WIDTH: f64 = 0.8;
const NORMAL_NEIGHBOURS: usize = 20;
/// A stricter filter would also thin the steep surfaces, where matches are few.
const STRAY_NEIGHBOURS: usize = 12;
const STRAY_SIGMAS: f64 = 1.5;

pub struct Seeds {
    /// One to a pixel-sized cube.
    pub splats: Vec<Splat>,
    /// The size of that pixel on the object.
    pub pixel_mm: f64,
    /// One for each shot.
    pub backdrops: Vec<Backdrop>,
}

pub fn seeds(shots: &[Shot]) -> Seeds {
    let pictures: Vec<Picture> = shots.par_iter().map(|shot| Picture { view: shot.view, grey: shot.grey() }).collect();
    let matches = stereo::matches(&pictures);
    let pixel_mm = median(matches.iter().map(|found| shots[found.picture].view.pixel_size_at(&found.point)));
    let matches = evenly_spread(matches, pixel_mm);

    let points: Vec<Point> = matches.iter().map(|found| found.point).collect();
    let neighbours = Neighbours::new(&points);
    let seed = |found: &Match| {
        let normal = Shape::around(&neighbours, &found.point, NORMAL_NEIGHBOURS)?.normal();
        let colour = shots[found.picture].colour(found.pixel);
        Some((*found, Splat::flat(found.point, normal, SEED_WIDTH * pixel_mm, colour)))
    };
    let is_kept = sor::keep(&points, STRAY_NEIGHBOURS, STRAY_SIGMAS);
    // Splats that lie together in memory as they do in space are drawn faster.
    let no_strays: Vec<Match> = neighbours
        .spatial_order()
        .into_iter()
        .map(|index| index as usize)
        .filter(|&index| is_kept[index])
        .map(|index| matches[index])
        .collect();
    let (matches, splats): (Vec<Match>, Vec<Splat>) = no_strays.par_iter().filter_map(seed).unzip();

    let batches = Batch::pack(&splats);
    let backdrop = |shot: &Shot| {
        let bare = bare(&batches, shot);
        let backdrop = Backdrop::behind(shot, &bare);
        (backdrop.shown(shot, &bare), backdrop)
    };
    let (shown, backdrops): (Vec<FloatImage>, Vec<Backdrop>) = shots.par_iter().map(backdrop).unzip();
    let is_on_object: Vec<bool> = matches.iter().map(|found| shown[found.picture][found.pixel] == 0.0).collect();
    Seeds { splats: those(&splats, &is_on_object), pixel_mm, backdrops }
}

/// The first match in each cube.
fn evenly_spread(mut matches: Vec<Match>, side: f64) -> Vec<Match> {
    let mut taken = HashSet::new();
    matches.retain(|found| taken.insert(found.point.map(|coordinate| (coordinate / side).floor() as i64)));
    thinned(&matches, MOST_SEEDS)
}
