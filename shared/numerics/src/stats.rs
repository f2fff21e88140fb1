//! The usual statistics, and those that a few wild values cannot move.

use nalgebra::SVector;

use crate::least_squares::NormalEquations;

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Of the values' distances from their mean.
pub fn sum_of_squares(values: &[f64]) -> f64 {
    let middle = mean(values);
    values.iter().map(|value| (value - middle).powi(2)).sum()
}

/// Of a sample, with n - 1 degrees of freedom. NaN for a single value.
pub fn standard_deviation(values: &[f64]) -> f64 {
    (sum_of_squares(values) / values.len().saturating_sub(1) as f64).sqrt()
}

/// The value that `share` of the values lie below, or NaN for none. Reorders `values`.
pub fn quantile<T: Copy + Into<f64>>(values: &mut [T], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    let rank = (last as f64 * share).round() as usize;
    (*values.select_nth_unstable_by(rank, |a, b| (*a).into().total_cmp(&(*b).into())).1).into()
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(&mut values.into_iter().collect::<Vec<_>>(), 0.5)
}

/// The standard deviation of normal noise around zero, from its median size.
pub fn noise(residuals: impl IntoIterator<Item = f64>) -> f64 {
    // Sizes sort as their bits do, and whole numbers compare quicker.
    let mut sizes: Vec<u64> = residuals.into_iter().map(|residual| residual.abs().to_bits()).collect();
    let middle = sizes.len() / 2;
    if sizes.is_empty() { f64::NAN } else { 1.4826 * f64::from_bits(*sizes.select_nth_unstable(middle).1) }
}

/// A median and the standard deviation that the scatter around it implies.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub centre: f64,
    pub sigma: f64,
}

impl Spread {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = values.into_iter().collect();
        let centre = quantile(&mut values, 0.5);
        Self { centre, sigma: noise(values.iter().map(|value| value - centre)) }
    }

    pub fn above(&self, sigmas: f64) -> f64 {
        self.centre + sigmas * self.sigma
    }
}

/// Tukey's biweight: 1 for no residual, falling to 0 at `reach`.
pub fn biweight(residual: f64, reach: f64) -> f64 {
    (1.0 - (residual / reach).powi(2)).max(0.0).powi(2)
}

/// Where the parabola through three equally spaced values peaks or dips, in steps from the middle one.
pub fn vertex_offset(before: f64, middle: f64, after: f64) -> f64 {
    let bend = before - 2.0 * middle + after;
    if bend.abs() > 1e-12 { (0.5 * (before - after) / bend).clamp(-0.5, 0.5) } else { 0.0 }
}

/// The coefficients of a linear model, fitted with outliers weighted down, and the noise left.
pub fn robust_fit<const N: usize>(rows: &[([f64; N], f64)]) -> Option<([f64; N], f64)> {
    if rows.len() <= N {
        return None;
    }
    let mut weights = vec![1.0; rows.len()];
    let mut fit = None;
    for _ in 0..6 {
        let mut equations = NormalEquations::default();
        for ((terms, value), weight) in rows.iter().zip(&weights) {
            equations.add_row(&SVector::from(*terms), *value, *weight);
        }
        let solution = equations.damped(|_, _| 1e-9).solve()?;
        let residual = |(terms, value): &([f64; N], f64)| value - solution.dot(&SVector::from(*terms));
        let sigma = noise(rows.iter().map(residual));
        weights = rows.iter().map(|row| biweight(residual(row), 4.7 * sigma + 1e-9)).collect();
        fit = Some((solution.into(), sigma));
    }
    fit
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wild_values_do_not_move_a_spread() {
        let spread = Spread::of((0..100).map(|i| if i % 10 == 0 { 1e9 } else { f64::from(i % 3) }));
        assert_eq!(spread.centre, 1.0);
        assert!(spread.sigma < 1.5);
    }

    #[test]
    fn a_robust_line_ignores_a_tenth_of_outliers() {
        let rows: Vec<_> = (0..100)
            .map(|i| ([1.0, f64::from(i)], 2.0 + 0.5 * f64::from(i) + if i % 10 == 3 { 40.0 } else { 0.0 }))
            .collect();
        let ([offset, slope], _) = robust_fit(&rows).unwrap();
        assert!((offset - 2.0).abs() < 1e-3 && (slope - 0.5).abs() < 1e-4);
    }
}
