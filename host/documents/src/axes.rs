//! The axes of a plot, which turn values into a figure's marks.
//!
//! plotters draws only SVG and bitmaps, and gives a point no link or tooltip. These marks go into a PDF as well.

use pitchline_numerics::interval::Interval;

use crate::{FAINT, LETTERS, Mark};

/// Where the plotted area lies in its figure.
#[derive(Clone, Copy)]
pub struct Frame {
    pub left: f32,
    pub right: f32,
    pub top: f32,
    pub bottom: f32,
}

pub struct Axes {
    pub frame: Frame,
    /// The values from the frame's left to its right.
    pub across: Interval,
    /// The values from its bottom to its top.
    pub up: Interval,
}

impl Axes {
    pub fn x(&self, value: f64) -> f32 {
        let share = (value - self.across.min) / self.across.width();
        self.frame.left + share as f32 * (self.frame.right - self.frame.left)
    }

    pub fn y(&self, value: f64) -> f32 {
        let share = (value - self.up.min) / self.up.width();
        self.frame.bottom - share as f32 * (self.frame.bottom - self.frame.top)
    }

    pub fn place(&self, [x, y]: [f64; 2]) -> [f32; 2] {
        [self.x(x), self.y(y)]
    }

    /// The ends of a line across the whole frame.
    pub fn horizontal(&self, value: f64) -> [[f32; 2]; 2] {
        [self.frame.left, self.frame.right].map(|x| [x, self.y(value)])
    }

    /// The ends of a line from the frame's top to its bottom.
    pub fn vertical(&self, value: f64) -> [[f32; 2]; 2] {
        [self.frame.top, self.frame.bottom].map(|y| [self.x(value), y])
    }

    /// Grid lines at round values, with their labels below the frame.
    pub fn x_grid(&self) -> impl Iterator<Item = Mark> {
        ticks(self.across).flat_map(|(value, label)| {
            let [top, bottom @ [x, y]] = self.vertical(value);
            [Mark::line(top, bottom, FAINT), Mark::label([x, y + LETTERS + 3.0], label, 0.5)]
        })
    }

    /// Grid lines at round values, with their labels to the left of the frame.
    pub fn y_grid(&self) -> impl Iterator<Item = Mark> {
        ticks(self.up).flat_map(|(value, label)| {
            let [left @ [x, y], right] = self.horizontal(value);
            [Mark::line(left, right, FAINT), Mark::label([x - 5.0, y + 4.0], label, 1.0)]
        })
    }
}

/// Round values within a range, and their labels.
fn ticks(range: Interval) -> impl Iterator<Item = (f64, String)> {
    let power = 10f64.powf((range.width() / 6.0).log10().floor());
    let steps = [1.0, 2.0, 5.0].map(|factor| factor * power);
    let step = steps.into_iter().find(|step| range.width() / step <= 7.0).unwrap_or(10.0 * power);
    let decimals = (-(step * 1.001).log10().floor()).max(0.0) as usize;
    let counts = (range.min / step).ceil() as i64..=(range.max / step).floor() as i64;
    counts.map(move |count| count as f64 * step).map(move |value| (value, format!("{value:.decimals$}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_have_just_enough_decimals() {
        let labels = |min, max| ticks(Interval { min, max }).map(|(_, label)| label).collect::<Vec<_>>().join(" ");
        assert_eq!(labels(7.031, 7.168), "7.04 7.06 7.08 7.10 7.12 7.14 7.16");
        assert_eq!(labels(-12.0, 31.0), "-10 0 10 20 30");
    }
}
