//! What is missing within the part's outline: chips and cracks down to the platform, and places with no return.

use nalgebra::Point2;
use pitchline_clouds::outline::{Rectangle, hull};
use pitchline_imaging::float_image::FloatImage;
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::median;

use crate::flaw::Sign;
use crate::grid::{Cell, Steps, by_rows};
use crate::part::Part;

/// An outline may be this ragged: in points, and in millimetres.
const RAGGED: (f64, f64) = (3.0, 0.05);
/// A part that fills this share of the rectangle around it should fill the corners too.
const RECTANGULAR: f64 = 0.88;
/// A larger gap than this share of the part may be its shape.
const LARGEST_CHIP: f64 = 0.05;

pub fn missing(heights: &FloatImage, part: &Part, steps: Steps) -> Vec<(Sign, Vec<Cell>)> {
    let place = |cell: Cell| steps.point(cell, 0.0).xy();
    let ends = |y: usize| {
        let mut row = (0..heights.width).filter(move |&x| !heights[(x, y)].is_nan());
        [row.next(), row.next_back()].into_iter().flatten().map(move |x| place((x, y)))
    };
    let (hull, count) = (
        hull((0..heights.height).flat_map(ends).collect()),
        heights.values.iter().filter(|value| !value.is_nan()).count(),
    );
    // The frame's own edge cuts corners off a part that reaches beyond it.
    let [left, top] = [steps.x, steps.y].map(|step| -RAGGED.0 * step);
    let in_frame = |corner: &Point2<f64>| {
        (left..heights.width as f64 * steps.x - left).contains(&corner.x)
            && (top..heights.height as f64 * steps.y - top).contains(&corner.y)
    };
    let is_its_shape = |rectangle: &Rectangle| {
        count as f64 * steps.area() > RECTANGULAR * rectangle.area() && rectangle.corners().iter().all(in_frame)
    };
    let corners = Rectangle::around(&hull).filter(is_its_shape).map(|rectangle| rectangle.corners());
    let (outline, margin) = (corners.map_or(hull, Vec::from), (RAGGED.0 * steps.longer()).max(RAGGED.1));
    let gaps = by_rows(heights, |y, row| {
        let inside = span_at(&outline, y as f64 * steps.y, margin);
        let columns = (inside.min / steps.x).ceil() as usize..((inside.max / steps.x + 1.0) as usize).min(row.len());
        columns.for_each(|x| row[x] = f32::from(heights[(x, y)].is_nan()));
    });
    let mut patches = crate::patches::completed(&gaps, steps);
    if let Some(corners) = corners {
        // Rounded or chamfered corners are alike, and a chipped one is larger than the others.
        let is_at = |corner: &Point2<f64>, patch: &Vec<Cell>| {
            patch.iter().any(|&cell| (place(cell) - corner).norm() < 3.0 * margin)
        };
        let usual = -median(
            corners
                .iter()
                .map(|corner| -(patches.iter().find(|patch| is_at(corner, patch)).map_or(0, Vec::len) as f64)),
        );
        patches.retain(|patch| patch.len() as f64 > 1.5 * usual || !corners.iter().any(|corner| is_at(corner, patch)));
    }
    let sign = |patch: &Vec<Cell>| {
        let is_at_edge = || {
            patch
                .iter()
                .any(|&cell| !span_at(&outline, place(cell).y, margin + 1.5 * steps.longer()).contains(place(cell).x))
        };
        if patch.len() as f64 > LARGEST_CHIP * count as f64 {
            Sign::LargeGap
        } else if part.has_platform && 4 * patch.iter().filter(|&&cell| part.is_platform_at(cell)).count() > patch.len()
            || !part.has_platform && corners.is_some() && is_at_edge()
        {
            Sign::Missing
        } else {
            Sign::NoReturn
        }
    };
    patches.into_iter().map(|patch| (sign(&patch), patch)).collect()
}

/// The range of x that lies at least `margin` inside a convex outline. It may be empty.
fn span_at(outline: &[Point2<f64>], y: f64, margin: f64) -> Interval {
    let mut span = Interval { min: 0.0, max: 1e12 };
    for (from, to) in outline.iter().zip(outline.iter().cycle().skip(1)) {
        // Inside is where edge x (point - from) is at least the margin.
        let edge = (to - from).normalize();
        let room = edge.x * (y - from.y) + edge.y * from.x - margin;
        match edge.y {
            slope if slope > 1e-9 => span.max = span.max.min(room / slope),
            slope if slope < -1e-9 => span.min = span.min.max(room / slope),
            _ if room < 0.0 => span.max = -1.0,
            _ => {}
        }
    }
    span
}
