//! Cubic B-splines with even knots: curves, and the smooth surface that most of a cloud lies on.

use nalgebra::{DMatrix, DVector};
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::{biweight, noise};
use rayon::prelude::*;

/// The numbers of spans that a surface may have along each side.
const SPANS: [usize; 7] = [1, 2, 4, 6, 9, 13, 18];
/// The stiffest surface whose noise is within this factor of the least is taken, so that it does not bend into dents.
const NEARLY_AS_GOOD: f64 = 1.06;

#[derive(Clone, Copy)]
pub struct Knots {
    pub range: Interval,
    pub spans: usize,
}

impl Knots {
    pub fn coefficients(&self) -> usize {
        self.spans + 3
    }

    /// The first of the four coefficients that count at a place, and their weights.
    #[inline]
    pub fn basis(&self, at: f64) -> (usize, [f64; 4]) {
        let position = (at - self.range.min) / self.range.width().max(1e-12) * self.spans as f64;
        let first = (position as usize).min(self.spans - 1);
        let (t, u) = (position - first as f64, 1.0 - (position - first as f64));
        (
            first,
            [u * u * u, 4.0 + t * t * (3.0 * t - 6.0), 4.0 + u * u * (3.0 * u - 6.0), t * t * t]
                .map(|weight| weight / 6.0),
        )
    }
}

/// The normal equations of a least-squares fit in which each sample touches a few coefficients.
struct Equations {
    matrix: DMatrix<f64>,
    right: DVector<f64>,
}

impl Equations {
    fn new(count: usize) -> Self {
        Self { matrix: DMatrix::identity(count, count) * 1e-12, right: DVector::zeros(count) }
    }

    /// `terms` are in the order of their indices.
    #[inline]
    fn add<const N: usize>(&mut self, terms: [(usize, f64); N], value: f64, weight: f64) {
        let count = self.right.len();
        for (place, &(column, factor)) in terms.iter().enumerate() {
            self.right[column] += weight * factor * value;
            let lower = &mut self.matrix.as_mut_slice()[column * count..][..count];
            terms[place..].iter().for_each(|&(row, other)| lower[row] += weight * factor * other);
        }
    }

    /// Favours a parabola through four coefficients, which bridges gaps in the samples.
    fn stiffen(&mut self, first: usize, stride: usize, weight: f64) {
        self.add::<4>(
            std::array::from_fn(|place| (first + place * stride, [-1.0, 3.0, -3.0, 1.0][place])),
            0.0,
            weight,
        );
    }

    fn solve(self) -> Option<Vec<f64>> {
        Some(self.matrix.cholesky()?.solve(&self.right).data.into())
    }
}

/// The curve through `samples` of place and value, as a function.
pub fn curve(samples: &[[f64; 2]], knots: Knots) -> Option<impl Fn(f64) -> f64 + use<>> {
    let mut equations = Equations::new(knots.coefficients());
    for &[at, value] in samples {
        let (first, weights) = knots.basis(at);
        equations.add::<4>(std::array::from_fn(|place| (first + place, weights[place])), value, 1.0);
    }
    // Drawn towards a level line, since a profile has steps at which a parabola would swing.
    (0..knots.coefficients() - 1).for_each(|first| equations.add([(first, -1.0), (first + 1, 1.0)], 0.0, 0.02));
    let coefficients = equations.solve()?;
    Some(move |at: f64| {
        let (first, weights) = knots.basis(at);
        weights.iter().zip(&coefficients[first..]).map(|(weight, coefficient)| weight * coefficient).sum()
    })
}

/// A height over x and y.
pub struct Surface {
    pub knots: [Knots; 2],
    /// Row by row, with x running fastest.
    coefficients: Vec<f64>,
    /// Of the samples that lie on it.
    pub noise: f64,
    used: usize,
}

impl Surface {
    /// Fitted to those of the samples of x, y and height that `seem_sound`, and to any others that turn out to lie on it.
    pub fn fit(samples: &[[f64; 3]], seem_sound: &[bool], most_spans: usize) -> Option<Self> {
        let sound: Vec<[f64; 3]> =
            samples.iter().zip(seem_sound).filter_map(|(sample, &is_sound)| is_sound.then_some(*sample)).collect();
        let [across, down] = [0, 1].map(|axis| Interval::around(samples.iter().map(|sample| sample[axis])));
        let (ranges, few) = ([across?, down?], crate::thinned(&sound, 10_000));
        let fit_with = |&spans: &usize| {
            let first = Self::weighted(ranges.map(|range| Knots { range, spans }), &few, |_| 1.0)?;
            first.reweighted(&few)?.reweighted(&few)
        };
        let choices = SPANS
            .par_iter()
            .filter(|&&spans| spans <= most_spans && (spans == 1 || 15 * (spans + 3).pow(2) < few.len()));
        let fits: Vec<Self> = choices.filter_map(fit_with).collect();
        let least = fits.iter().map(|fit| fit.noise).fold(f64::MAX, f64::min);
        let mut fit = fits.into_iter().find(|fit| fit.noise <= NEARLY_AS_GOOD * least + 1e-9)?;
        // The surface spreads over the samples that were left out, a little further each time.
        for _ in 0..15 {
            let before = fit.used;
            fit = fit.reweighted(samples)?;
            if fit.used.abs_diff(before) <= 1 {
                break;
            }
        }
        Some(fit)
    }

    fn reweighted(&self, samples: &[[f64; 3]]) -> Option<Self> {
        Self::weighted(self.knots, samples, |&[x, y, height]| biweight(height - self.at(x, y), 4.7 * self.noise + 1e-9))
    }

    fn weighted(knots: [Knots; 2], samples: &[[f64; 3]], weight: impl Fn(&[f64; 3]) -> f64) -> Option<Self> {
        let [columns, rows] = knots.map(|knots| knots.coefficients());
        let used: Vec<([f64; 3], f64)> =
            samples.iter().map(|sample| (*sample, weight(sample))).filter(|each| each.1 > 0.0).collect();
        let mut equations = Equations::new(columns * rows);
        for &([x, y, height], weight) in &used {
            let ((left, across), (top, down)) = (knots[0].basis(x), knots[1].basis(y));
            let term =
                |place: usize| ((top + place / 4) * columns + left + place % 4, across[place % 4] * down[place / 4]);
            equations.add::<16>(std::array::from_fn(term), height, weight);
        }
        let stiffness = 1e-8 * used.len() as f64;
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
            for (fits, stride) in [(column + 3 < columns, 1), (row + 3 < rows, columns)] {
                if fits {
                    equations.stiffen(row * columns + column, stride, stiffness);
                }
            }
        }
        let fit =
            Self { knots, coefficients: equations.solve().filter(|_| used.len() > 20)?, noise: 0.0, used: used.len() };
        Some(Self { noise: noise(used.iter().map(|&([x, y, height], _)| height - fit.at(x, y))), ..fit })
    }

    #[inline]
    pub fn at(&self, x: f64, y: f64) -> f64 {
        let ((left, across), down) = (self.knots[0].basis(x), self.knots[1].basis(y));
        (0..4).map(|place| across[place] * self.column(left + place, down)).sum()
    }

    #[inline]
    fn column(&self, column: usize, (top, down): (usize, [f64; 4])) -> f64 {
        (0..4).map(|place| down[place] * self.coefficients[(top + place) * self.knots[0].coefficients() + column]).sum()
    }

    /// The heights along one y. `places` are from `knots[0].basis`, and serve every row of a grid.
    pub fn row<'a>(&self, y: f64, places: &'a [(usize, [f64; 4])]) -> impl Iterator<Item = f64> + use<'a> {
        let line: Vec<f64> =
            (0..self.knots[0].coefficients()).map(|column| self.column(column, self.knots[1].basis(y))).collect();
        places
            .iter()
            .map(move |(left, across)| across.iter().zip(&line[*left..]).map(|(weight, value)| weight * value).sum())
    }

    /// By x and by y.
    pub fn slopes(&self, x: f64, y: f64) -> [f64; 2] {
        let ([dx, dy], here) = (self.knots.map(|knots| 1e-6 * knots.range.width()), self.at(x, y));
        [(self.at(x + dx, y) - here) / dx, (self.at(x, y + dy) - here) / dy]
    }
}
