//! A defect's profile, a thread's charts, and a size between its limits, as inline SVG.

use maud::{Markup, html};
use pitchline_documents::{Axes, BLUE, Figure, Frame, Mark, PALE_GREEN, RED, svg};
use pitchline_exhibits::Chart;
use pitchline_judge::Plot;
use pitchline_numerics::interval::Interval;
use pitchline_results::thread::SizeCheck;

const SIZE: [f32; 2] = [440.0, 250.0];
const FRAME: Frame = Frame { left: 56.0, right: 426.0, top: 26.0, bottom: 208.0 };

/// The red rules are the defect's ends.
pub fn plot(plot: &Plot) -> Markup {
    let axes = axes_around(&[&plot.points[..], &[[0.0; 2]]].concat());
    let ends = plot.length.iter().flat_map(|length| [-length / 2.0, length / 2.0]);
    let rule = |end: f64| Mark::Line { points: axes.vertical(end).into(), colour: RED, width: 1.0, is_dashed: true };
    let mut marks = grid(&axes, plot.x_label, plot.y_label);
    marks.extend(ends.map(rule));
    marks.push(curve(&axes, &plot.points));
    svg(&Figure { description: plot.y_label.to_owned(), size: SIZE, marks })
}

pub fn chart(chart: &Chart) -> Markup {
    let band: Vec<[f64; 2]> =
        chart.band.iter().flat_map(|[lower, upper]| lower.iter().chain(upper.iter().rev())).copied().collect();
    let axes = axes_around(&[&chart.line[..], &band].concat());
    let mut marks = Vec::new();
    if !band.is_empty() {
        marks.push(Mark::Area { points: placed(&axes, &band), colour: PALE_GREEN });
    }
    marks.extend(grid(&axes, chart.x_label, chart.y_label));
    marks.push(curve(&axes, &chart.line));
    svg(&Figure { description: chart.y_label.to_owned(), size: SIZE, marks })
}

fn finite(points: &[[f64; 2]]) -> impl Iterator<Item = [f64; 2]> {
    points.iter().copied().filter(|[x, y]| x.is_finite() && y.is_finite())
}

fn axes_around(points: &[[f64; 2]]) -> Axes {
    let [across, up] = [0, 1].map(|axis| {
        let range = Interval::around(finite(points).map(|point| point[axis])).unwrap_or(Interval::at(0.0));
        range.grown(0.04 * range.width() + 1e-3)
    });
    Axes { frame: FRAME, across, up }
}

fn placed(axes: &Axes, points: &[[f64; 2]]) -> Vec<[f32; 2]> {
    finite(points).map(|point| axes.place(point)).collect()
}

fn curve(axes: &Axes, points: &[[f64; 2]]) -> Mark {
    Mark::Line { points: placed(axes, points), colour: BLUE, width: 1.5, is_dashed: false }
}

fn grid(axes: &Axes, x_label: &str, y_label: &str) -> Vec<Mark> {
    let below = Mark::label([FRAME.left.midpoint(FRAME.right), SIZE[1] - 6.0], x_label, 0.5);
    let above = Mark::label([FRAME.left, FRAME.top - 10.0], y_label, 0.0);
    axes.x_grid().chain(axes.y_grid()).chain([below, above]).collect()
}

/// The limits are the middle two thirds. A value far outside them rests at the end.
pub fn tolerance_bar(check: &SizeCheck) -> Markup {
    let x = |value: f64| {
        (20.0 + 80.0 * (value - check.limits_mm.min) / check.limits_mm.width().max(1e-9)).clamp(3.0, 117.0)
    };
    let [low, middle, high] =
        [-1.0, 0.0, 1.0].map(|side| format!("{:.1}", x(check.value_mm + side * check.uncertainty_mm)));
    html! {
        svg class={ "bar " (check.verdict.label()) } viewBox="0 0 120 14" role="img" aria-label="The value between its limits" {
            rect x="20" width="80" height="14" {}
            line x1=(low) x2=(high) y1="7" y2="7" {}
            circle cx=(middle) cy="7" r="3" {}
        }
    }
}
