//! A type 1 study: one certified standard, measured again and again.

use pitchline_numerics::stats::{mean, standard_deviation};
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::control::CAPABLE;

/// The share of the tolerance that the gauge's six standard deviations are held against.
const SHARE: f64 = 0.2;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct TypeOne {
    pub mean: f64,
    pub sigma: f64,
    pub bias: f64,
    /// The chance of so large a bias from a gauge that has none.
    pub bias_p_value: f64,
    pub cg: f64,
    pub cgk: f64,
}

impl TypeOne {
    /// `None` if the readings do not vary, as one picture that is given again and again does not.
    pub fn of(readings: &[f64], certified: f64, tolerance: f64) -> Option<Self> {
        let count = readings.len() as f64;
        let law = StudentsT::new(0.0, 1.0, count - 1.0).ok()?;
        let sigma = Some(standard_deviation(readings)).filter(|sigma| *sigma > 1e-9)?;
        let bias = mean(readings) - certified;
        Some(Self {
            mean: mean(readings),
            sigma,
            bias,
            bias_p_value: 2.0 * law.sf(bias.abs() / sigma * count.sqrt()),
            cg: SHARE * tolerance / (6.0 * sigma),
            cgk: (SHARE / 2.0 * tolerance - bias.abs()) / (3.0 * sigma),
        })
    }

    pub fn is_capable(&self) -> bool {
        self.cgk >= CAPABLE
    }
}

/// The readings are the bias example of AIAG's Measurement Systems Analysis, 4th edition.
#[test]
fn a_published_bias_study_comes_out() {
    let readings = [5.8, 5.7, 5.9, 5.9, 6.0, 6.1, 6.0, 6.1, 6.4, 6.3, 6.0, 6.1, 6.2, 5.6, 6.0];
    let study = TypeOne::of(&readings, 6.0, 10.0).unwrap();
    let expected = [
        (study.mean, 6.0067),
        (study.sigma, 0.2120),
        (study.bias_p_value, 0.9048),
        (study.cg, 1.5721),
        (study.cgk, 1.5617),
    ];
    assert!(expected.iter().all(|(own, stated)| (own - stated).abs() < 1e-4), "{study:?}");
    assert!(study.is_capable() && !TypeOne::of(&readings, 6.2, 10.0).unwrap().is_capable());
    assert!(TypeOne::of(&[6.1; 25], 6.0, 1.0).is_none());
}
