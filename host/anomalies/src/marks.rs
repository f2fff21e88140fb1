//! Gathers the points that are off the reference into anomalies, and sizes each.

use pitchline_clouds::Point;
use pitchline_clouds::cluster::dbscan;
use pitchline_clouds::extent::{Extent, floor_depth};
use pitchline_clouds::neighbours::Neighbours;
use pitchline_clouds::shape::Shape;
use pitchline_numerics::stats::{median, quantile};
use rayon::prelude::*;

use crate::{Deviation, SIGMAS};

/// Points within the radius that holds this many on sound surface are neighbours.
pub const NEIGHBOURS: usize = 24;
/// Noise and stray light put single points off the surface, and seldom this many together.
const FEWEST_POINTS: usize = 6;
/// An edge is followed down to this score.
const FAINT: f32 = 0.7;

pub struct Anomaly {
    /// Indices into the cloud.
    pub members: Vec<usize>,
    /// Of its outline on the surface around it.
    pub extent: Extent,
    /// The gap between its points there, by which that outline may be off.
    pub spacing: f64,
    /// From the reference, to either side.
    pub depth: f64,
    pub tolerance: f64,
    /// Millimetres along its length, and from the reference: a strip through its deepest point.
    pub profile: Vec<[f64; 2]>,
}

pub fn anomalies(points: &[Point], deviations: &[Deviation], reach: f64) -> Vec<Anomaly> {
    let those = |least: f32, most: f32| -> (Vec<usize>, Vec<Point>) {
        (0..points.len())
            .filter(|&index| (least..most).contains(&deviations[index].score()))
            .map(|index| (index, points[index]))
            .unzip()
    };
    let ((off, off_points), (faint, faint_points)) = (those(1.0, f32::MAX), those(FAINT, 1.0));
    let (faint_ones, mut is_taken) = (Neighbours::owning(faint_points), vec![false; faint.len()]);
    let mut found = Vec::new();
    for cluster in dbscan(&off_points, reach, 4).into_iter().filter(|cluster| cluster.len() >= FEWEST_POINTS) {
        let mut members: Vec<usize> = cluster.iter().map(|&place| off[place]).collect();
        // Where the reference is only slightly wrong, points cross the tolerance but never go far beyond it.
        if quantile(&mut members.iter().map(|&index| deviations[index].score()).collect::<Vec<_>>(), 0.7) > 1.4 {
            let edge = cluster.iter().flat_map(|&place| faint_ones.within(&off_points[place], 0.3 * reach));
            members
                .extend(edge.filter(|&place| !std::mem::replace(&mut is_taken[place], true)).map(|place| faint[place]));
            found.push(members);
        }
    }
    if found.is_empty() {
        return Vec::new();
    }
    found.sort_by_key(|members| std::cmp::Reverse(members.len()));
    let few = pitchline_clouds::thinned(&(0..points.len()).collect::<Vec<_>>(), 200_000);
    let around = Neighbours::owning(few.iter().map(|&index| points[index]).collect());
    let surroundings =
        |centre: &Point, radius: f64| around.within(centre, radius).into_iter().map(|place| few[place]).collect();
    found.into_iter().filter_map(|members| size(points, deviations, members, reach, surroundings)).collect()
}

fn size(
    points: &[Point],
    deviations: &[Deviation],
    members: Vec<usize>,
    reach: f64,
    surroundings: impl Fn(&Point, f64) -> Vec<usize>,
) -> Option<Anomaly> {
    let own: Vec<Point> = members.iter().map(|&index| points[index]).collect();
    let depth_of = |place: usize| f64::from(deviations[members[place]].distance.abs());
    let rough = Extent::of(own.iter().copied())?;
    let near = surroundings(&rough.centre, 0.8 * rough.length + reach);
    let ground = Shape::of(near.iter().filter(|&&index| deviations[index].score() < 1.0).map(|&index| points[index]));
    let up = ground.map_or(rough.directions[0].cross(&rough.directions[1]), |ground| ground.normal());
    let extent = Extent::of(own.iter().map(|point| point - up * up.dot(&(point - rough.centre))))?;

    let among_own = Neighbours::new(&own);
    let smoothed = |(place, point): (usize, &Point)| {
        [depth_of(place), median(among_own.nearest(point, 3).iter().map(|each| depth_of(each.index)))]
    };
    let depths: Vec<[f64; 2]> = own.par_iter().enumerate().map(smoothed).collect();
    let tolerance = median(members.iter().map(|&index| deviations[index].tolerance.into()));
    let (depth, deepest) = floor_depth(&depths, 2.0 * tolerance / SIGMAS)?;
    let [along, across] = extent.directions;
    let in_strip =
        |index: &&usize| across.dot(&(points[**index] - own[deepest])).abs() < (0.3 * reach).max(0.04 * extent.width);
    let mut profile: Vec<[f64; 2]> = near
        .iter()
        .filter(in_strip)
        .map(|&index| [along.dot(&(points[index] - extent.centre)), deviations[index].distance.into()])
        .collect();
    profile.sort_by(|a, b| a[0].total_cmp(&b[0]));
    Some(Anomaly {
        members,
        extent,
        spacing: reach * (std::f64::consts::PI / NEIGHBOURS as f64).sqrt(),
        depth,
        tolerance,
        profile,
    })
}
