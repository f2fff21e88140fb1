//! Slices a part into profiles, fits each with a B-spline, and stacks them over their common domain.

use nalgebra::DMatrix;
use pitchline_clouds::spline::{Knots, curve};
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::quantile;
use rayon::prelude::*;

const MOST_PROFILES: usize = 64;
const MOST_COLUMNS: usize = 240;
const POINTS_PER_SPAN: usize = 5;
/// A profile shorter than this share of the usual length is left out.
const SHORTEST: f64 = 0.8;

pub struct Profiles {
    /// A row for each profile that was kept.
    pub heights: DMatrix<f64>,
    /// For each slice, its row.
    rows: Vec<Option<usize>>,
    across: Interval,
    domain: Interval,
}

/// Which of `count` equal parts of a range holds a value.
fn part_of(range: Interval, count: usize, value: f64) -> Option<usize> {
    range.contains(value).then(|| (((value - range.min) / range.width() * count as f64) as usize).min(count - 1))
}

impl Profiles {
    /// `places` are a chart's.
    pub fn of(places: &[[f64; 3]]) -> Option<Self> {
        let count = ((places.len() as f64).sqrt() / 3.0).clamp(8.0, MOST_PROFILES as f64) as usize;
        let mut positions: Vec<f64> = places.iter().map(|place| place[1]).collect();
        let across = Interval { min: quantile(&mut positions, 0.0005), max: quantile(&mut positions, 0.9995) };
        let mut slices = vec![Vec::new(); count];
        for &[along, position, height] in places {
            part_of(across, count, position).into_iter().for_each(|slice| slices[slice].push([along, height]));
        }
        let ranges: Vec<Option<Interval>> =
            slices.iter().map(|slice| Interval::around(slice.iter().map(|each| each[0]))).collect();
        let usual = quantile(&mut ranges.iter().flatten().map(Interval::width).collect::<Vec<_>>(), 0.8);
        let fit = |(slice, range): (&Vec<[f64; 2]>, Option<Interval>)| {
            let range = range.filter(|range| range.width() > SHORTEST * usual && slice.len() >= 4 * POINTS_PER_SPAN)?;
            Some((
                range,
                curve(slice, Knots { range, spans: (slice.len() / POINTS_PER_SPAN).min(MOST_COLUMNS * 2 / 3) })?,
            ))
        };
        let curves: Vec<_> = slices.par_iter().zip(ranges).map(fit).collect();
        let kept: Vec<_> = curves.iter().flatten().collect();
        let domain =
            kept.iter().map(|each| each.0).reduce(|a, b| Interval { min: a.min.max(b.min), max: a.max.min(b.max) })?;
        let columns = (places.len() / count / 3).clamp(16, MOST_COLUMNS);
        let height = |row: usize, column: usize| {
            kept[row].1(domain.min + domain.width() * (column as f64 + 0.5) / columns as f64)
        };
        let mut numbers = 0..;
        let rows = curves.iter().map(|curve| curve.as_ref().and_then(|_| numbers.next())).collect();
        (kept.len() >= 4 && domain.width() > 0.0).then(|| Self {
            heights: DMatrix::from_fn(kept.len(), columns, height),
            rows,
            across,
            domain,
        })
    }

    /// The entry nearest to a place, unless that was cut off.
    pub fn entry(&self, [along, position, _]: [f64; 3]) -> Option<(usize, usize)> {
        self.rows[part_of(self.across, self.rows.len(), position)?].zip(part_of(
            self.domain,
            self.heights.ncols(),
            along,
        ))
    }
}
