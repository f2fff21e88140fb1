//! The printed target: a chessboard in which some squares have a dot, so that any part of it tells where it lies.

use std::fmt::Write;

use nalgebra::{Point2, Vector2};
use pitchline_imaging::float_image::FloatImage;
use pitchline_numerics::stats::median;

use crate::grid::{self, Grid};

pub const COLUMNS: i32 = 14;
pub const ROWS: i32 = 40;
/// In squares.
const DOT_RADIUS: f64 = 0.16;
const SQUARES_MM: [f64; 6] = [0.5, 0.8, 1.2, 1.8, 2.7, 4.0];
const FEWEST_SQUARES: usize = 24;

/// Printed targets depend on this pattern, so it must never change.
fn has_dot([column, row]: [i32; 2]) -> bool {
    let mixed = ((row * COLUMNS + column + 1) as u32).wrapping_mul(0x9E37_79B1);
    (mixed ^ mixed >> 15).wrapping_mul(0x85EB_CA6B) >> 31 == 1
}

fn is_on_board([column, row]: [i32; 2]) -> bool {
    (0..COLUMNS).contains(&column) && (0..ROWS).contains(&row)
}

fn is_black([column, row]: [i32; 2]) -> bool {
    (column + row) % 2 == 0
}

/// `at` counts squares from the top left corner.
pub fn is_inked(at: Point2<f64>) -> bool {
    let square = [at.x.floor() as i32, at.y.floor() as i32];
    let in_dot = || has_dot(square) && (at.x.fract() - 0.5).hypot(at.y.fract() - 0.5) < DOT_RADIUS;
    is_on_board(square) && is_black(square) != in_dot()
}

/// An A4 sheet with the target in several sizes.
pub fn svg() -> String {
    let mut ink = String::new();
    for square @ [column, row] in (0..ROWS).flat_map(|row| (0..COLUMNS).map(move |column| [column, row])) {
        let (left, middle, r) = (f64::from(column) + 0.5 - DOT_RADIUS, f64::from(row) + 0.5, DOT_RADIUS);
        if is_black(square) {
            write!(ink, "M{column} {row}h1v1h-1z").ok();
        }
        if has_dot(square) {
            write!(ink, "M{left:.2} {middle}a{r} {r} 0 0 0 {0} 0a{r} {r} 0 0 0 -{0} 0z", 2.0 * r).ok();
        }
    }
    let (mut boards, mut left) = (String::new(), 14.0);
    for size in SQUARES_MM {
        let label = format!(r#"<text x="{left:.1}" y="47">{:.0} mm</text>"#, 12.0 * size);
        writeln!(boards, r#"{label}<path transform="translate({left:.1} 50) scale({size})" d="{ink}"/>"#).ok();
        left += size * f64::from(COLUMNS) + 5.5;
    }
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="210mm" height="297mm" viewBox="0 0 210 297"
 fill-rule="evenodd" font-family="sans-serif" font-size="3.2">
<rect width="210" height="297" fill="white"/>
<text x="14" y="20" font-size="6">Pitchline calibration target</text>
<text x="14" y="29">Print it on matt paper, as finely as your printer can. The printer's scale does not matter.</text>
<text x="14" y="34">Cut out the strip whose label is nearest to the width of the camera's view, and glue it to a stiff card.</text>
{boards}</svg>
"#
    )
}

/// The target's corners in a picture, by their own column and row. `None` when too little of it shows.
pub fn find(grey: &FloatImage) -> Option<Grid> {
    let grid = grid::find(grey)?;
    let dots = read_dots(&grey.blurred(1.0, 1.0), &grid);
    let turned = |[mut x, mut y]: [i32; 2], turns: i32| {
        (0..turns).for_each(|_| (x, y) = (-y, x));
        [x, y]
    };
    // A turn moves a square's first corner, so squares go by their centres, in half steps.
    let square_of = |[x, y]: [i32; 2], turns: i32| turned([2 * x + 1, 2 * y + 1], turns).map(|half| half.div_euclid(2));
    let first = dots.first().filter(|_| dots.len() >= FEWEST_SQUARES)?.0;
    let placings = (0..4).flat_map(|turns| {
        let [x, y] = square_of(first, turns);
        (0..COLUMNS * ROWS).map(move |place| (turns, [place % COLUMNS - x, place / COLUMNS - y]))
    });
    let shifted = |[x, y]: [i32; 2], [right, down]: [i32; 2]| [x + right, y + down];
    let agreement = |&(turns, shift): &(i32, [i32; 2])| {
        let placed = dots.iter().map(|&(square, dot)| (shifted(square_of(square, turns), shift), dot));
        placed.filter(|&(square, dot)| is_on_board(square) && has_dot(square) == dot).count()
    };
    let (turns, shift) = placings.max_by_key(agreement).filter(|best| 20 * agreement(best) >= 19 * dots.len())?;
    Some(grid.into_iter().map(|(cell, at)| (shifted(turned(cell, turns), shift), at)).collect())
}

/// Whether each whole square has a dot.
fn read_dots(smooth: &FloatImage, grid: &Grid) -> Vec<([i32; 2], bool)> {
    let sample = |at: Vector2<f64>| f64::from(smooth.sample(at.x as f32, at.y as f32));
    let look = |&[x, y]: &[i32; 2]| {
        let corners = [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]].map(|cell| Some(grid.get(&cell)?.coords));
        let corners: Vec<Vector2<f64>> = corners.into_iter().collect::<Option<_>>()?;
        let centre = corners.iter().sum::<Vector2<f64>>() / 4.0;
        let around = corners.iter().map(|corner| sample(centre.lerp(corner, 0.5))).sum::<f64>() / 4.0;
        Some(([x, y], sample(centre), around))
    };
    let squares: Vec<_> = grid.keys().filter_map(look).collect();
    let [black, white] =
        [true, false].map(|black| median(squares.iter().filter(|each| is_black(each.0) == black).map(|each| each.2)));
    let least = 0.3 * (white - black).abs();
    squares.into_iter().map(|(square, centre, around)| (square, (centre - around).abs() > least)).collect()
}

#[cfg(test)]
mod tests {
    use nalgebra::{Rotation2, Scale2};
    use rand::prelude::*;

    use super::*;

    #[test]
    fn any_part_of_the_target_tells_where_it_lies() {
        let mut random = StdRng::seed_from_u64(1);
        for _ in 0..12 {
            let (turn, size) = (Rotation2::new(random.random_range(0.0..6.3)), random.random_range(24.0..40.0));
            let squash = Scale2::new(random.random_range(1.0..1.5) / size, 1.0 / size);
            let middle = Vector2::new(random.random_range(5.0..9.0), random.random_range(5.0..35.0));
            let on_board = |at: Point2<f64>| squash * (turn * (at - Vector2::repeat(180.0))) + middle;
            let fine = |x: usize, y: usize| Point2::new(x as f64 + 0.5, y as f64 + 0.5) / 3.0;
            let picture =
                FloatImage::from_fn(1080, 1080, |x, y| if is_inked(on_board(fine(x, y))) { 0.1 } else { 0.8 });
            let found = find(&picture.shrunk(3).blurred(1.2, 1.2)).unwrap();
            assert!(found.len() > 50);
            for (cell, at) in found {
                assert!((on_board(at) - Point2::from(cell.map(f64::from))).norm() * size < 0.25, "{cell:?} at {at}");
            }
        }
    }

    #[test]
    fn a_plain_chessboard_is_not_the_target() {
        let picture = FloatImage::from_fn(360, 360, |x, y| ((x / 30 + y / 30) % 2) as f32);
        assert_eq!((grid::find(&picture).unwrap().len(), find(&picture)), (121, None));
    }

    #[test]
    fn the_pattern_keeps_its_dots() {
        let first_row: String = (0..COLUMNS).map(|column| if has_dot([column, 0]) { 'o' } else { '.' }).collect();
        assert_eq!(first_row, "oooooo.oo...o.");
    }
}
