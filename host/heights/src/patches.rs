//! From marked points to defects.

use std::collections::BTreeSet;

use pitchline_clouds::Point;
use pitchline_clouds::cluster::dbscan;
use pitchline_imaging::float_image::FloatImage;
use pitchline_results::measurement::MERGE_DISTANCE;

use crate::grid::{Cell, Steps};

/// For DBSCAN on the crumbs: the reach in points, and how many make a core.
const CRUMBS: (f64, usize) = (3.5, 5);

/// The patches of a plane of ones and zeros that are large enough. DBSCAN joins crumbs, such as a faint crack leaves.
pub fn completed(marked: &FloatImage, steps: Steps) -> Vec<Vec<Cell>> {
    let (mut patches, crumbs): (Vec<Vec<Cell>>, Vec<Vec<Cell>>) =
        marked.patches_above(0.5).into_iter().partition(|patch| patch.len() >= steps.fewest_cells());
    let crumbs = crumbs.concat();
    let clusters = dbscan(
        &crumbs.iter().map(|&(x, y)| Point::new(x as f64, y as f64, 0.0)).collect::<Vec<_>>(),
        CRUMBS.0,
        CRUMBS.1,
    );
    let large = clusters.into_iter().filter(|cluster| cluster.len() >= steps.fewest_cells());
    patches.extend(large.map(|cluster| cluster.into_iter().map(|index| crumbs[index]).collect()));
    patches
}

/// Patches that lie close together are one defect.
pub fn gathered(mut patches: Vec<Vec<Cell>>, steps: Steps) -> Vec<Vec<Cell>> {
    // Each patch stands for itself by the squares of a coarse grid that it touches.
    let side = (0.1 * MERGE_DISTANCE).max(steps.longer());
    let squares = |(patch, cells): (usize, &Vec<Cell>)| {
        let mut all: Vec<[u32; 2]> =
            cells.iter().map(|&(x, y)| [x as f64 * steps.x, y as f64 * steps.y].map(|mm| (mm / side) as u32)).collect();
        all.dedup();
        all.into_iter()
            .collect::<BTreeSet<_>>()
            .into_iter()
            .map(move |[x, y]| (patch, Point::new(x.into(), y.into(), 0.0) * side))
    };
    let (owners, points): (Vec<usize>, Vec<Point>) = patches.iter().enumerate().flat_map(squares).unzip();
    let clusters = dbscan(&points, MERGE_DISTANCE.max(4.0 * side), 1);
    let cells = |cluster: Vec<usize>| {
        cluster.into_iter().flat_map(|index| std::mem::take(&mut patches[owners[index]])).collect::<Vec<Cell>>()
    };
    clusters.into_iter().map(cells).filter(|cells| !cells.is_empty()).collect()
}
