//! Robust Levenberg-Marquardt for a camera that many blocks share, where each block has a few unknowns of its own: a
//! photo's pose, or a corner's place. The blocks are eliminated by the Schur complement.
//!
//! The levenberg-marquardt crate factors one dense Jacobian, whose cost grows with the cube of the number of blocks.

use nalgebra::{DMatrix, DVector};
use pitchline_numerics::stats::noise;
use rayon::prelude::*;

const MOST_ITERATIONS: usize = 200;
/// Residuals beyond this many pixels, and beyond three times the usual, count less and less.
const LEAST_REACH_PX: f64 = 0.5;

#[derive(Clone)]
pub struct Unknowns {
    pub shared: Vec<f64>,
    pub blocks: Vec<Vec<f64>>,
}

pub struct Adjusted {
    pub unknowns: Unknowns,
    /// The standard deviation of each shared unknown.
    pub sigmas: Vec<f64>,
    /// The root mean square of the distances between seen and predicted corners.
    pub residual_px: f64,
}

pub trait Problem: Sync {
    /// In pixels, two for each corner.
    fn residuals(&self, shared: &[f64], index: usize, block: &[f64]) -> Vec<f64>;

    /// How firmly a shared unknown is held near zero, in pixels of residual for each of its units.
    fn restraint(&self, _unknown: usize) -> f64 {
        0.0
    }
}

/// One block's normal equations, with the shared unknowns first.
type Normal = (DMatrix<f64>, DVector<f64>);

fn linearise(problem: &impl Problem, shared: &[f64], index: usize, block: &[f64], reach: f64) -> Normal {
    let all = [shared, block].concat();
    let residuals = |all: &[f64]| DVector::from(problem.residuals(&all[..shared.len()], index, &all[shared.len()..]));
    let here = residuals(&all);
    let roots = here.map(|residual| (1.0 + (residual / reach).powi(2)).sqrt().recip());
    let column = |unknown: usize| {
        let (mut moved, step) = (all.clone(), 1e-7 * all[unknown].abs().max(1.0));
        moved[unknown] += step;
        ((residuals(&moved) - &here) / step).component_mul(&roots)
    };
    let jacobian = DMatrix::from_columns(&(0..all.len()).map(column).collect::<Vec<_>>());
    (jacobian.tr_mul(&jacobian), -jacobian.tr_mul(&here.component_mul(&roots)))
}

/// The moved unknowns, and the inverse of the shared ones' normal matrix.
fn step(problem: &impl Problem, from: &Unknowns, normals: &[Normal], damping: f64) -> Option<(Unknowns, DMatrix<f64>)> {
    let count = from.shared.len();
    let firmness = DVector::from_fn(count, |unknown, _| problem.restraint(unknown).powi(2));
    let mut reduced = DMatrix::from_diagonal(&firmness);
    let mut right = -firmness.component_mul(&DVector::from(from.shared.clone()));
    let mut eliminated = Vec::new();
    for (normal, gradient) in normals {
        let (own, damped) = (gradient.len() - count, normal + DMatrix::from_diagonal(&normal.diagonal()) * damping);
        let inverse = damped.view((count, count), (own, own)).into_owned().cholesky()?.inverse();
        let coupling = damped.view((count, 0), (own, count));
        let (pull, alone) = (&inverse * coupling, &inverse * gradient.rows(count, own));
        reduced += damped.view((0, 0), (count, count)) - coupling.tr_mul(&pull);
        right += gradient.rows(0, count) - coupling.tr_mul(&alone);
        eliminated.push((pull, alone));
    }
    let inverse = reduced.cholesky()?.inverse();
    let change = &inverse * right;
    let moved = |values: &[f64], change: &DVector<f64>| values.iter().zip(change).map(|(a, b)| a + b).collect();
    let blocks =
        from.blocks.iter().zip(eliminated).map(|(block, (pull, alone))| moved(block, &(alone - pull * &change)));
    Some((Unknowns { shared: moved(&from.shared, &change), blocks: blocks.collect() }, inverse))
}

/// `None` when the corners do not decide the unknowns.
pub fn adjust(problem: &impl Problem, mut unknowns: Unknowns) -> Option<Adjusted> {
    let all_residuals = |Unknowns { shared, blocks }: &Unknowns| -> Vec<f64> {
        blocks.iter().enumerate().flat_map(|(index, block)| problem.residuals(shared, index, block)).collect()
    };
    let (mut damping, mut normals) = (1e-3, Vec::new());
    for _ in 0..MOST_ITERATIONS {
        let reach = (3.0 * noise(all_residuals(&unknowns))).max(LEAST_REACH_PX);
        let cost = |unknowns: &Unknowns| {
            let held =
                unknowns.shared.iter().enumerate().map(|(index, value)| (value * problem.restraint(index)).powi(2));
            let robust =
                all_residuals(unknowns).into_iter().map(|residual| reach * reach * (residual / reach).powi(2).ln_1p());
            held.chain(robust).sum::<f64>()
        };
        let (before, blocks) = (cost(&unknowns), unknowns.blocks.par_iter().enumerate());
        normals = blocks.map(|(index, block)| linearise(problem, &unknowns.shared, index, block, reach)).collect();
        let better = (0..12).find_map(|_| {
            let tried = step(problem, &unknowns, &normals, damping).map(|(moved, _)| (cost(&moved), moved));
            let better = tried.filter(|(after, _)| *after < before);
            damping *= if better.is_some() { 0.1 } else { 10.0 };
            better
        });
        let Some((after, moved)) = better else { break };
        unknowns = moved;
        if before - after < 1e-8 * before {
            break;
        }
    }
    let residuals = all_residuals(&unknowns);
    let variance = residuals.iter().map(|residual| residual * residual).sum::<f64>() / residuals.len() as f64;
    let sigmas =
        step(problem, &unknowns, &normals, 0.0)?.1.diagonal().iter().map(|each| (each * variance).sqrt()).collect();
    variance.is_finite().then(|| Adjusted { unknowns, sigmas, residual_px: (2.0 * variance).sqrt() })
}
