//! Joins corners into a chessboard's grid, of any size and wholly or partly in view.

use std::collections::{BTreeMap, VecDeque};

use nalgebra::{Matrix2, Point2, Vector2};
use pitchline_imaging::float_image::FloatImage;

use crate::corners::{Saddle, refine, saddles};

const FEWEST_CORNERS: usize = 20;
/// How far a corner may lie from where its neighbour puts it, in squares.
const SLACK: f32 = 0.3;

/// The pixel of each corner, by column and row. Rows lie clockwise from columns, as in the picture.
pub type Grid = BTreeMap<[i32; 2], Point2<f64>>;

/// Each corner's index, and the sides of a square there.
type Grown = BTreeMap<[i32; 2], (usize, Matrix2<f32>)>;

/// The largest grid in a picture. Where it starts counting is arbitrary.
pub fn find(grey: &FloatImage) -> Option<Grid> {
    let factors = (0..).map(|level| 1 << level).take_while(|factor| grey.width.min(grey.height) / factor >= 100);
    let at_scale = |factor: usize| {
        let (corners, scale) = (saddles(&grey.shrunk(factor)), factor as f32);
        let scaled = |(cell, (index, sides)): ([i32; 2], (usize, Matrix2<f32>))| {
            (cell, corners[index].at * scale, sides * scale)
        };
        largest(&corners).into_iter().map(scaled).collect::<Vec<_>>()
    };
    let rough = factors.filter(|factor| grey.width / factor <= 1600).map(at_scale).max_by_key(Vec::len)?;
    let smooth = grey.blurred(1.0, 1.0);
    let placed = rough.into_iter().filter_map(|(cell, at, sides)| Some((cell, refine(&smooth, at, &sides)?.cast())));
    let placed: Grid = placed.collect();
    // What only looks like a corner, on the board's border, belongs to no whole square.
    let is_in_a_square = |&(&[x, y], _): &(&[i32; 2], _)| {
        let is_whole = |[right, down]: [i32; 2]| {
            [[right, y], [x, down], [right, down]].iter().all(|cell| placed.contains_key(cell))
        };
        [[x - 1, y - 1], [x + 1, y - 1], [x - 1, y + 1], [x + 1, y + 1]].into_iter().any(is_whole)
    };
    Some(placed.iter().filter(is_in_a_square).map(|(cell, at)| (*cell, *at)).collect::<Grid>())
        .filter(|grid| grid.len() >= FEWEST_CORNERS)
}

fn largest(corners: &[Saddle]) -> Grown {
    let (mut best, mut is_tried) = (Grown::new(), vec![false; corners.len()]);
    for seed in 0..corners.len() {
        if let Some(grown) = (!is_tried[seed]).then(|| grow(corners, seed)).flatten() {
            if grown.len() >= FEWEST_CORNERS {
                grown.values().for_each(|&(index, _)| is_tried[index] = true);
            }
            best = std::cmp::max_by_key(best, grown, Grown::len);
        }
    }
    best
}

fn grow(corners: &[Saddle], seed: usize) -> Option<Grown> {
    let neighbour = |from: usize, near: Point2<f32>, suits: &dyn Fn(Vector2<f32>) -> bool| {
        let Saddle { at, phase } = corners[from];
        let is_flipped = |other: &Saddle| other.phase.dot(&phase) < -0.6 * phase.norm() * other.phase.norm();
        let candidates = corners.iter().enumerate().filter(|(_, other)| is_flipped(other) && suits(other.at - at));
        let nearest = candidates.min_by(|a, b| (a.1.at - near).norm().total_cmp(&(b.1.at - near).norm()));
        nearest.map(|(index, other)| (index, other.at - at))
    };
    let across = neighbour(seed, corners[seed].at, &|_| true)?.1;
    let down = neighbour(seed, corners[seed].at, &|side| across.perp(&side) > 0.6 * across.norm() * side.norm())?.1;
    let mut grown = Grown::from([([0, 0], (seed, Matrix2::from_columns(&[across, down])))]);
    let (mut frontier, mut is_used) = (VecDeque::from([[0, 0]]), vec![false; corners.len()]);
    is_used[seed] = true;
    while let Some(cell) = frontier.pop_front() {
        let (from, sides) = grown[&cell];
        let to_squares = sides.try_inverse()?;
        for (axis, way) in [(0, 1), (0, -1), (1, 1), (1, -1)] {
            let (mut next, expected) = (cell, sides.column(axis) * way as f32);
            next[axis] += way;
            let is_close = |side: Vector2<f32>| (to_squares * (side - expected)).norm() < SLACK;
            if !grown.contains_key(&next)
                && let Some((index, side)) = neighbour(from, corners[from].at + expected, &is_close)
                && !std::mem::replace(&mut is_used[index], true)
            {
                let mut sides = sides;
                sides.set_column(axis, &(side * way as f32));
                grown.insert(next, (index, sides));
                frontier.push_back(next);
            }
        }
    }
    // From a false corner beside the board, the grid would grow askew.
    (-1..=1).all(|row| (-1..=1).all(|column| grown.contains_key(&[column, row]))).then_some(grown)
}
