//! Charts of individual values and their moving ranges, and whether the process behind them is stable and capable.

use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::{mean, standard_deviation};
use serde::Serialize;
use statrs::distribution::{Binomial, DiscreteCDF};

/// Fewer values say too little about the spread.
pub const FEWEST: usize = 10;
/// The usual least Cpk and Ppk.
pub const CAPABLE: f64 = 1.33;
/// The mean range of two normal values in standard deviations, and the upper control limit of such ranges in mean ranges.
const D2: f64 = 1.128;
const D4: f64 = 3.267;
/// The share of a stable process's values that lie beyond three standard deviations.
const BEYOND_BY_CHANCE: f64 = 0.0027;

/// Nelson's rules 1, 2, 3 and 5.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    BeyondLimits,
    NineOnOneSide,
    SixInOneDirection,
    TwoOfThreeFarOut,
}

impl Signal {
    pub fn label(self) -> &'static str {
        match self {
            Self::BeyondLimits => "beyond a control limit",
            Self::NineOnOneSide => "the ninth in a row on one side of the mean",
            Self::SixInOneDirection => "the sixth in a row that rises or falls",
            Self::TwoOfThreeFarOut => "the second of three beyond 2σ on one side",
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Process {
    pub mean_mm: f64,
    /// From the moving range, which a slow drift leaves small.
    pub sigma_mm: f64,
    pub overall_sigma_mm: f64,
}

pub fn moving_ranges(values: &[f64]) -> Vec<f64> {
    values.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect()
}

impl Process {
    /// From values in the order of their making.
    pub fn of(values: &[f64]) -> Option<Self> {
        (values.len() >= FEWEST).then(|| Self {
            mean_mm: mean(values),
            sigma_mm: mean(&moving_ranges(values)) / D2,
            overall_sigma_mm: standard_deviation(values),
        })
    }

    pub fn control_limits(&self) -> Interval {
        Interval::at(self.mean_mm).grown(3.0 * self.sigma_mm + 1e-9)
    }

    /// The mean moving range, and its upper control limit.
    pub fn range_levels(&self) -> [f64; 2] {
        [1.0, D4].map(|factor| factor * D2 * self.sigma_mm)
    }

    /// A difference within the value's own uncertainty is none.
    pub fn is_out_of_control(&self, value: f64, uncertainty: f64) -> bool {
        (value - self.mean_mm).abs() > uncertainty.max(3.0 * self.sigma_mm)
    }

    /// For each value, the first rule that it breaks.
    pub fn signals(&self, values: &[f64]) -> Vec<Option<Signal>> {
        let signal = |index: usize| {
            let side = (values[index] - self.mean_mm).signum();
            let beyond = |sigmas: f64, value: f64| side * (value - self.mean_mm) > sigmas * self.sigma_mm + 1e-9;
            let last = |count: usize| values.get((index + 1).checked_sub(count)?..=index);
            let count_beyond = |sigmas: f64, run: &[f64]| run.iter().filter(|&&value| beyond(sigmas, value)).count();
            if beyond(3.0, values[index]) {
                Some(Signal::BeyondLimits)
            } else if last(9).is_some_and(|run| count_beyond(0.0, run) == 9) {
                Some(Signal::NineOnOneSide)
            } else if last(6).is_some_and(|run| run.is_sorted_by(|a, b| a < b) || run.is_sorted_by(|a, b| a > b)) {
                Some(Signal::SixInOneDirection)
            } else {
                let is_far = beyond(2.0, values[index]) && last(3).is_some_and(|run| count_beyond(2.0, run) >= 2);
                is_far.then_some(Signal::TwoOfThreeFarOut)
            }
        };
        (0..values.len()).map(signal).collect()
    }

    /// Most long charts of a stable process break some rule by chance, so stability goes by what chance cannot explain:
    /// too many values beyond the limits, the latest one beyond them, or a spread that outgrows the moving range's.
    pub fn is_stable(&self, values: &[f64]) -> bool {
        let is_beyond = |value: &&f64| !self.control_limits().contains(**value);
        let beyond = values.iter().filter(is_beyond).count() as u64;
        let by_chance = Binomial::new(BEYOND_BY_CHANCE, values.len() as u64);
        let is_chance = beyond == 0 || by_chance.is_ok_and(|law| law.sf(beyond - 1) > 0.005);
        // The logarithm of the two spreads' ratio scatters by 0.57 over the root of the count.
        let widest = self.sigma_mm * (1.6 / (values.len() as f64).sqrt()).exp();
        is_chance && self.overall_sigma_mm <= widest + 1e-9 && values.last().filter(is_beyond).is_none()
    }

    pub fn cpk(&self, limits: Interval) -> Option<f64> {
        self.index(limits, self.sigma_mm)
    }

    pub fn ppk(&self, limits: Interval) -> Option<f64> {
        self.index(limits, self.overall_sigma_mm)
    }

    fn index(&self, limits: Interval, sigma: f64) -> Option<f64> {
        (sigma > 1e-9).then(|| (limits.max - self.mean_mm).min(self.mean_mm - limits.min) / (3.0 * sigma))
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;
    use rand_distr::StandardNormal;

    use super::*;

    #[test]
    fn the_indices_count_from_the_nearer_limit() {
        let process = Process::of(&[7.0, 7.01128].repeat(5)).unwrap();
        let limits = Interval { min: 6.9, max: 7.06564 };
        assert!((process.cpk(limits).unwrap() - 2.0).abs() < 1e-6);
        assert!((process.ppk(limits).unwrap() - 0.02 / (0.00564 * (10f64 / 9.0).sqrt())).abs() < 1e-6);
        assert!(process.is_out_of_control(7.04, 0.002) && !process.is_out_of_control(7.04, 0.05));
        assert!(Process::of(&[7.0; 9]).is_none() && Process::of(&[7.1; 10]).unwrap().cpk(limits).is_none());
    }

    #[test]
    fn each_rule_marks_the_value_that_completes_it() {
        let process = Process { mean_mm: 0.0, sigma_mm: 1.0, overall_sigma_mm: 1.0 };
        let cases: [(&[f64], Signal); 4] = [
            (&[0.0, -3.1], Signal::BeyondLimits),
            (&[0.5; 9], Signal::NineOnOneSide),
            (&[1.0, 0.6, 0.1, -0.2, -0.3, -1.0], Signal::SixInOneDirection),
            (&[2.2, -0.5, 2.4], Signal::TwoOfThreeFarOut),
        ];
        for (values, signal) in cases {
            let mut signals = process.signals(values);
            assert_eq!((signals.pop().unwrap(), signals.iter().flatten().count()), (Some(signal), 0));
        }
    }

    #[test]
    fn noise_is_stable_and_a_drift_or_a_step_is_not() {
        let mut random = StdRng::seed_from_u64(1);
        let mut stable_of_200 = |count: u8, course: fn(f64) -> f64| {
            let mut is_stable = || {
                let value =
                    |index: u8| course(f64::from(index) / f64::from(count)) + random.sample::<f64, _>(StandardNormal);
                let values: Vec<f64> = (0..count).map(value).collect();
                Process::of(&values).unwrap().is_stable(&values)
            };
            (0..200).filter(|_| is_stable()).count()
        };
        assert!(stable_of_200(25, |_| 0.0) >= 190 && stable_of_200(125, |_| 0.0) >= 190);
        assert_eq!(stable_of_200(60, |share| 6.0 * share), 0);
        assert_eq!(stable_of_200(125, |share| 3.0 * share.round()), 0);
    }
}
