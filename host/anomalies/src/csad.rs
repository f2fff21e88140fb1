//! 3D-CSAD: profiles, component segmentation and cleaning, and robust PCA for each component.

use nalgebra::DMatrix;
use pitchline_clouds::Point;
use pitchline_numerics::stats::median;
use rayon::prelude::*;

use crate::chart::Chart;
use crate::components::{cleaned, segment};
use crate::profiles::Profiles;
use crate::rpca::sparse_part;

/// A score marks a suspect from this many times the noise, or its column's typical score if that is more.
const SUSPECT: f64 = 8.0;

/// Either can be left out, to measure what it adds.
#[derive(Clone, Copy)]
pub struct Stages {
    pub component_segmentation: bool,
    pub outlier_profile_removal: bool,
}

/// Each point's anomaly score in millimetres, and the typical one in its column. Both are zero where the profiles were
/// cut off or removed.
pub fn scores(points: &[Point], chart: &Chart, noise: f64, stages: Stages) -> Vec<[f64; 2]> {
    let places: Vec<[f64; 3]> = points.par_iter().map(|point| chart.place(point)).collect();
    let Some(profiles) = Profiles::of(&places) else { return vec![[0.0; 2]; points.len()] };
    let (heights, noise) = (&profiles.heights, noise.max(1e-6));
    let labels = if stages.component_segmentation { segment(heights) } else { vec![0; heights.ncols()] };
    let split = |component: usize| {
        let own: Vec<usize> = (0..labels.len()).filter(|&column| labels[column] == component).collect();
        let own = if stages.outlier_profile_removal && !own.is_empty() {
            cleaned(heights, &own, &labels, noise)
        } else {
            own
        };
        (own.len() >= 4).then(|| (sparse_part(&heights.select_columns(&own), noise), own))
    };
    let mut sparse = DMatrix::zeros(heights.nrows(), heights.ncols());
    for (part, columns) in
        (0..=labels.iter().copied().max().unwrap_or(0)).into_par_iter().filter_map(split).collect::<Vec<_>>()
    {
        columns.iter().zip(part.column_iter()).for_each(|(&column, values)| sparse.set_column(column, &values));
    }
    let typical: Vec<f64> = sparse.column_iter().map(|column| median(column.iter().map(|value| value.abs()))).collect();
    places
        .into_iter()
        .map(|place| profiles.entry(place).map_or([0.0; 2], |entry| [sparse[entry].abs(), typical[entry.1]]))
        .collect()
}

/// For each point, whether nothing speaks against it.
pub(crate) fn seem_sound(points: &[Point], chart: &Chart, noise: f64) -> Vec<bool> {
    let scores = scores(points, chart, noise, Stages { component_segmentation: true, outlier_profile_removal: true });
    scores.iter().map(|&[own, typical]| own <= SUSPECT * typical.max(noise)).collect()
}
