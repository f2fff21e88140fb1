//! Weighted least squares in a few unknowns: a linear fit, or one step of Gauss-Newton.
//!
//! The levenberg-marquardt crate runs a whole fit on one fixed cost, from a Jacobian that is held in memory. The fits
//! here change their weights and their observations between steps, and sum their rows on several cores.

use std::ops::Add;

use nalgebra::{SMatrix, SVector};

/// The sums AᵀWA and AᵀWb over the rows of Ax = b.
#[derive(Clone, Copy)]
pub struct NormalEquations<const N: usize> {
    matrix: SMatrix<f64, N, N>,
    right: SVector<f64, N>,
}

impl<const N: usize> Default for NormalEquations<N> {
    fn default() -> Self {
        Self { matrix: SMatrix::zeros(), right: SVector::zeros() }
    }
}

impl<const N: usize> NormalEquations<N> {
    /// Asks that `terms` times the unknowns be `value`. For Gauss-Newton, they are a residual's slopes and its negative.
    #[inline]
    pub fn add_row(&mut self, terms: &SVector<f64, N>, value: f64, weight: f64) {
        let weighted = terms * weight;
        self.matrix += weighted * terms.transpose();
        self.right += weighted * value;
    }

    /// Holds each unknown near zero where the rows say little of it. `extra` is given the unknown's index and its entry
    /// on the diagonal, and returns what is added to that.
    pub fn damped(mut self, extra: impl Fn(usize, f64) -> f64) -> Self {
        for unknown in 0..N {
            self.matrix[(unknown, unknown)] += extra(unknown, self.matrix[(unknown, unknown)]);
        }
        self
    }

    /// `None` when the rows do not decide the unknowns.
    pub fn solve(self) -> Option<SVector<f64, N>> {
        Some(self.matrix.cholesky()?.solve(&self.right))
    }
}

/// The equations of both sides' rows together.
impl<const N: usize> Add for NormalEquations<N> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { matrix: self.matrix + other.matrix, right: self.right + other.right }
    }
}
