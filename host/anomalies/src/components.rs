//! Sorts the profile matrix's columns into a part's basic components, and cleans the components' boundaries.

use nalgebra::{DMatrix, DVector};
use pitchline_numerics::stats::{Spread, quantile};

const MOST_COMPONENTS: usize = 6;
const ROUNDS: usize = 20;
/// Only columns this near to a boundary may be removed. Those further in may hold anomalies.
const BOUNDARY_REACH: usize = 2;
const OUTLYING_SIGMAS: f64 = 4.0;

/// Each column's component, by fuzzy c-means. Their number is the one with the least Xie-Beni index.
pub fn segment(heights: &DMatrix<f64>) -> Vec<usize> {
    let tried = (2..=MOST_COMPONENTS).map(|count| c_means(heights, count));
    tried
        .filter(|each| each.1.is_finite())
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .map_or_else(|| vec![0; heights.ncols()], |best| best.0)
}

/// With a fuzziness of 2. Also returns the Xie-Beni index: the spread within the clusters over their least distance.
fn c_means(heights: &DMatrix<f64>, count: usize) -> (Vec<usize>, f64) {
    let means: Vec<f64> = heights.column_iter().map(|column| column.mean()).collect();
    let [low, high] = [0.02, 0.98].map(|share| quantile(&mut means.clone(), share));
    let level = |cluster: usize| low + (high - low) * (cluster as f64 + 0.5) / count as f64;
    let mut centres = DMatrix::from_fn(heights.nrows(), count, |_, cluster| level(cluster));
    let (mut weights, mut spread) = (DMatrix::zeros(heights.ncols(), count), 0.0);
    for _ in 0..ROUNDS {
        spread = 0.0;
        for (column, mut weights) in heights.column_iter().zip(weights.row_iter_mut()) {
            let nearness = DVector::from_fn(count, |cluster, _| {
                1.0 / (column.metric_distance(&centres.column(cluster)).powi(2) + 1e-18)
            });
            weights.tr_copy_from(&(&nearness / nearness.sum()).map(|membership| membership * membership));
            spread += 1.0 / nearness.sum();
        }
        centres = heights * &weights;
        centres.column_iter_mut().zip(weights.column_iter()).for_each(|(mut centre, weights)| centre /= weights.sum());
    }
    let pairs = (0..count).flat_map(|a| (0..a).map(move |b| (a, b)));
    let closest = pairs.map(|(a, b)| centres.column(a).metric_distance(&centres.column(b))).fold(f64::MAX, f64::min);
    (weights.row_iter().map(|weights| weights.transpose().imax()).collect(), spread / (closest * closest))
}

/// Those of one component's `columns` that are not outlier profiles at its boundaries. A column's directional
/// outlyingness (Dai and Genton 2019) has a mean, which shows a shifted profile, and a variance, which shows an odd shape.
pub fn cleaned(heights: &DMatrix<f64>, columns: &[usize], labels: &[usize], noise: f64) -> Vec<usize> {
    let spreads: Vec<Spread> =
        heights.row_iter().map(|row| Spread::of(columns.iter().map(|&column| row[column]))).collect();
    let outlyingness = |&column: &usize| {
        let own = DVector::from_fn(spreads.len(), |row, _| {
            (heights[(row, column)] - spreads[row].centre) / spreads[row].sigma.max(noise)
        });
        [own.mean(), own.variance().sqrt()]
    };
    let all: Vec<[f64; 2]> = columns.iter().map(outlyingness).collect();
    let usual = [0, 1].map(|which| Spread::of(all.iter().map(|each| each[which])));
    let is_error = |column: usize, own: &[f64; 2]| {
        let around = column.checked_sub(BOUNDARY_REACH).and_then(|first| labels.get(first..=column + BOUNDARY_REACH));
        let distance =
            (0..2).map(|which| ((own[which] - usual[which].centre) / (usual[which].sigma + 1e-9)).powi(2)).sum::<f64>();
        around.is_none_or(|labels| labels.iter().any(|&label| label != labels[0])) && distance > OUTLYING_SIGMAS.powi(2)
    };
    columns.iter().zip(&all).filter(|(column, own)| !is_error(**column, own)).map(|(column, _)| *column).collect()
}
