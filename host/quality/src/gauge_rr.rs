//! Gauge repeatability and reproducibility, by a two-way analysis of variance.

use pitchline_numerics::stats::{mean, sum_of_squares};
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

/// An interaction that is more likely than this by chance is counted as repeatability.
const POOL_ABOVE: f64 = 0.25;
/// In percent of the tolerance: a gauge is good up to the first, and of no use beyond the second.
pub const SHARES: [f64; 2] = [10.0, 30.0];

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Source {
    pub name: &'static str,
    pub freedom: f64,
    pub squares: f64,
}

impl Source {
    pub fn mean_square(&self) -> f64 {
        if self.freedom > 0.0 { self.squares / self.freedom } else { 0.0 }
    }
}

/// The spreads are standard deviations.
#[derive(Clone, Debug, Serialize)]
pub struct GaugeRr {
    pub sources: [Source; 4],
    /// `None` with one appraiser.
    pub interaction_p_value: Option<f64>,
    pub is_interaction_pooled: bool,
    pub repeatability: f64,
    /// With the interaction of parts and appraisers.
    pub reproducibility: f64,
    pub parts: f64,
}

impl GaugeRr {
    /// `readings[part][appraiser]` holds the trials. `None` for fewer than two parts or trials, or trials that do not vary.
    pub fn of(readings: &[Vec<Vec<f64>>]) -> Option<Self> {
        let first = readings.first()?;
        let [parts, appraisers, trials] = [readings.len(), first.len(), first.first()?.len()].map(|count| count as f64);
        let cells: Vec<Vec<f64>> =
            readings.iter().map(|part| part.iter().map(|trials| mean(trials)).collect()).collect();
        let by_part: Vec<f64> = cells.iter().map(|part| mean(part)).collect();
        let of_appraiser = |appraiser: usize| cells.iter().map(|part| part[appraiser]).sum::<f64>() / parts;
        let by_appraiser: Vec<f64> = (0..first.len()).map(of_appraiser).collect();

        let source = |name, freedom, squares: f64| Source { name, freedom, squares: squares.max(0.0) };
        let part = source("Parts", parts - 1.0, appraisers * trials * sum_of_squares(&by_part));
        let appraiser = source("Appraisers", appraisers - 1.0, parts * trials * sum_of_squares(&by_appraiser));
        let between_cells = trials * sum_of_squares(&cells.concat());
        let both = source(
            "Parts × appraisers",
            part.freedom * appraiser.freedom,
            between_cells - part.squares - appraiser.squares,
        );
        let within_cells = readings.iter().flatten().map(|trials| sum_of_squares(trials)).sum();
        let error = source("Repeatability", parts * appraisers * (trials - 1.0), within_cells);
        if parts < 2.0 || error.mean_square() < 1e-18 {
            return None;
        }

        let law = FisherSnedecor::new(both.freedom, error.freedom).ok();
        let interaction_p_value = law.map(|law| law.sf(both.mean_square() / error.mean_square()));
        let is_interaction_pooled = interaction_p_value.is_none_or(|chance| chance > POOL_ABOVE);
        let pooled = (both.squares + error.squares) / (both.freedom + error.freedom);
        let [of_both, of_error] =
            if is_interaction_pooled { [pooled; 2] } else { [both, error].map(|each| each.mean_square()) };
        let variance = |own: f64, below: f64, count: f64| ((own - below) / count).max(0.0);
        let of_appraisers = variance(appraiser.mean_square(), of_both, parts * trials);
        Some(Self {
            sources: [part, appraiser, both, error],
            interaction_p_value,
            is_interaction_pooled,
            repeatability: of_error.sqrt(),
            reproducibility: (of_appraisers + variance(of_both, of_error, trials)).sqrt(),
            parts: variance(part.mean_square(), of_both, appraisers * trials).sqrt(),
        })
    }

    pub fn gauge(&self) -> f64 {
        self.repeatability.hypot(self.reproducibility)
    }

    pub fn total(&self) -> f64 {
        self.gauge().hypot(self.parts)
    }

    /// How many groups the gauge can sort these parts into.
    pub fn distinct_categories(&self) -> u32 {
        (1.41 * self.parts / self.gauge()) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The worked example of AIAG's Measurement Systems Analysis, 4th edition: three trials by each of three appraisers.
    const EXAMPLE: [[f64; 9]; 10] = [
        [0.29, 0.41, 0.64, 0.08, 0.25, 0.07, 0.04, -0.11, -0.15],
        [-0.56, -0.68, -0.58, -0.47, -1.22, -0.68, -1.38, -1.13, -0.96],
        [1.34, 1.17, 1.27, 1.19, 0.94, 1.34, 0.88, 1.09, 0.67],
        [0.47, 0.50, 0.64, 0.01, 1.03, 0.20, 0.14, 0.20, 0.11],
        [-0.80, -0.92, -0.84, -0.56, -1.20, -1.28, -1.46, -1.07, -1.45],
        [0.02, -0.11, -0.21, -0.20, 0.22, 0.06, -0.29, -0.67, -0.49],
        [0.59, 0.75, 0.66, 0.47, 0.55, 0.83, 0.02, 0.01, 0.21],
        [-0.31, -0.20, -0.17, -0.63, 0.08, -0.34, -0.46, -0.56, -0.49],
        [2.26, 1.99, 2.01, 1.80, 2.12, 2.19, 1.77, 1.45, 1.87],
        [-1.36, -1.25, -1.31, -1.68, -1.62, -1.50, -1.49, -1.77, -2.16],
    ];

    #[test]
    fn the_published_example_comes_out() {
        let study = GaugeRr::of(&EXAMPLE.map(|part| part.chunks(3).map(<[f64]>::to_vec).collect())).unwrap();
        let own = [study.repeatability, study.reproducibility, study.gauge(), study.parts];
        let published = [0.199_933, 0.226_838, 0.302_373, 1.042_327];
        assert!(own.iter().zip(published).all(|(own, published)| (own - published).abs() < 2e-6), "{own:?}");
        assert!((study.interaction_p_value.unwrap() - 0.974).abs() < 1e-3 && study.distinct_categories() == 4);
    }

    #[test]
    fn an_appraiser_who_differs_on_one_part_counts_as_reproducibility() {
        let cell = |middle: f64| vec![middle - 0.01, middle + 0.01];
        let study = GaugeRr::of(&[vec![cell(1.0), cell(1.2)], vec![cell(2.2), cell(2.0)]]).unwrap();
        // The interaction's mean square is 0.08, and that of the trials 0.0002.
        assert!(!study.is_interaction_pooled && (study.reproducibility - 0.0399f64.sqrt()).abs() < 1e-9);
        let alone = GaugeRr::of(&[vec![cell(1.0)], vec![cell(2.0)]]).unwrap();
        assert!(alone.reproducibility == 0.0 && (alone.repeatability - 0.0002f64.sqrt()).abs() < 1e-9);
    }
}
