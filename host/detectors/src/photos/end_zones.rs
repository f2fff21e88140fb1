//! Takes the look of a chamfer, a run-out or a taught coat off the unrolled surface, and leaves the marks on it.
//!
//! An end has no neighbouring teeth to be compared with. But its form changes only slowly along the helix, and its edges
//! run nearly along it. So a cell is sound if it lies between what the map shows to its left and to its right.

use pitchline_imaging::float_image::FloatImage;
use rayon::prelude::*;

use super::finish::is_rust_coloured;
use super::grid::Grid;
use super::unrolled::Unrolled;

/// How far to each side a cell is compared, in pitches. A mark of twice this length is still whole in the middle.
const REACH: f32 = 1.5;
/// The slopes of an end's edges on the map, in units of the helix's own: from that of a circle around the part, to that
/// of the edge between a flank and a 45 degree chamfer.
const SLOPES: [f32; 2] = [-1.0, 1.4];

/// What stays on the map although it is the same all round.
#[derive(PartialEq)]
pub enum Keep {
    /// It may lie all round a tip, so its own colour is never taken for the end's.
    Rust,
    Nothing,
}

/// `cells` are in the order of their rows.
pub fn remove_their_form(map: &mut Unrolled, mut cells: Vec<(usize, usize)>, keep: Keep) {
    cells.retain(|&cell| map.seen[cell] > 0.0);
    let is_kept = |cell| keep == Keep::Rust && is_rust_coloured(map.colour_of(cell));
    let not_rusty: Vec<(usize, usize)> = cells.iter().copied().filter(|&cell| !is_kept(cell)).collect();
    let Unrolled { grid, seen, brightness, head_on, lean, specular_residual, redness, disagreement, .. } = map;
    let planes = [
        (brightness, &cells),
        (head_on, &cells),
        (lean, &cells),
        (specular_residual, &cells),
        (disagreement, &cells),
        (redness, &not_rusty),
    ];
    planes.into_par_iter().for_each(|(plane, cells)| {
        for of_one_end in cells.chunk_by(|a, b| b.1 - a.1 <= 1) {
            keep_what_stands_out(grid, seen, plane, of_one_end);
        }
    });
}

/// `cells` are in the order of their rows, and there is at least one.
fn keep_what_stands_out(grid: &Grid, seen: &FloatImage, plane: &mut FloatImage, cells: &[(usize, usize)]) {
    let reach = grid.cells(REACH) as isize;
    let helicoid = &grid.fit.helicoid;
    let [first, second] = SLOPES.map(|slope| slope * (helicoid.rise() / helicoid.pitch_radius()) as f32 * reach as f32);
    let shifts = first.min(second).floor() as isize..=first.max(second).ceil() as isize;
    let smoothing = grid.cells(0.08);
    let margin = shifts.start().abs().max(shifts.end().abs()) as usize;
    let rows = cells[0].1.saturating_sub(margin)..(cells[cells.len() - 1].1 + margin + 1).min(grid.height);
    let smoothed_rows = |whole: &FloatImage| {
        let values = whole.values[rows.start * grid.width..rows.end * grid.width].to_vec();
        FloatImage { width: grid.width, height: rows.len(), values }.blurred(smoothing, 0.0)
    };
    let smooth =
        smoothed_rows(plane).zip(&smoothed_rows(seen), |sum, seen| if seen > 0.5 { sum / seen } else { f32::NAN });
    for &(x, y) in cells {
        let own = plane[(x, y)];
        let beside = |right: isize, down: isize| {
            let column = x.checked_add_signed(right).filter(|&column| column < smooth.width);
            let row = (y - rows.start).checked_add_signed(down).filter(|&row| row < smooth.height);
            column.zip(row).map_or(f32::NAN, |cell| smooth[cell])
        };
        let excess = |shift: isize| {
            let left = beside(-reach, -shift);
            let right = beside(reach, shift);
            // Where one side is off the part, the other stands for both.
            Some(own - own.max(left.min(right)).min(left.max(right))).filter(|_| !left.min(right).is_nan())
        };
        let mut least = None;
        for excess in shifts.clone().filter_map(excess) {
            least = least.filter(|least: &f32| least.abs() <= excess.abs()).or(Some(excess));
            // Most cells of a sound end lie between their two sides at once.
            if excess == 0.0 {
                break;
            }
        }
        plane[(x, y)] = least.unwrap_or(own);
    }
}
