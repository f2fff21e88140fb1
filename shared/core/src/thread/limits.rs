//! Limits of size for class 6g (ISO 965-1 tables) and class 2A (ASME B1.1 formulas).

use serde::{Deserialize, Serialize};

use super::sizes::{MM_PER_INCH, Series, Size};

/// Basic major diameter minus basic pitch diameter, in pitches.
const PITCH_LINE_DROP: f64 = 0.649_519;

/// Pitch in mm; allowance of position g and major-diameter tolerance of grade 6, in µm.
#[rustfmt::skip]
const BY_PITCH: &[(f64, u16, u16)] = &[
    (0.25, 18, 67), (0.35, 19, 85), (0.4, 19, 95), (0.45, 20, 100), (0.5, 20, 106), (0.6, 21, 125), (0.7, 22, 140),
    (0.75, 22, 140), (0.8, 24, 150), (1.0, 26, 180), (1.25, 28, 212), (1.5, 32, 236), (1.75, 34, 265), (2.0, 38, 280),
    (2.5, 42, 335), (3.0, 48, 375), (3.5, 53, 425), (4.0, 60, 475), (4.5, 63, 500), (5.0, 71, 530), (5.5, 75, 560),
    (6.0, 80, 600),
];

/// Largest diameter of a range, then its pitches with the pitch-diameter tolerance of grade 6 in µm.
#[rustfmt::skip]
const BY_DIAMETER: &[(f64, &[(f64, u16)])] = &[
    (2.8, &[(0.25, 56), (0.35, 63), (0.4, 67), (0.45, 71)]),
    (5.6, &[(0.35, 67), (0.5, 75), (0.6, 85), (0.7, 90), (0.75, 90), (0.8, 95)]),
    (11.2, &[(0.75, 100), (1.0, 112), (1.25, 118), (1.5, 132)]),
    (22.4, &[(1.0, 118), (1.25, 132), (1.5, 140), (1.75, 150), (2.0, 160), (2.5, 170)]),
    (45.0, &[(1.0, 125), (1.5, 150), (2.0, 170), (3.0, 200), (3.5, 212), (4.0, 224), (4.5, 236)]),
    (90.0, &[(1.5, 160), (2.0, 180), (3.0, 212), (4.0, 236), (5.0, 250), (5.5, 265), (6.0, 280)]),
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub min: f64,
    pub max: f64,
}

impl Interval {
    /// The smallest interval that holds all the values.
    pub fn around(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        values.into_iter().map(|value| Self { min: value, max: value }).reduce(|a, b| a.union(&b))
    }

    pub fn union(&self, other: &Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn grown(&self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn width(&self) -> f64 {
        self.max - self.min
    }

    pub fn middle(&self) -> f64 {
        (self.min + self.max) / 2.0
    }

    pub fn contains(&self, value: f64) -> bool {
        self.min <= value && value <= self.max
    }
}

/// In millimetres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    pub class: &'static str,
    pub major_diameter: Interval,
    pub pitch_diameter: Interval,
}

impl Size {
    /// The limits of the general-purpose class: 6g or 2A.
    pub fn limits(&self) -> Limits {
        match self.series {
            Series::Metric => self.class_6g(),
            Series::Unified => self.class_2a(),
        }
    }

    fn class_6g(&self) -> Limits {
        let tabled = || {
            let &(_, allowance, of_major) = BY_PITCH.iter().find(|row| row.0 == self.pitch_mm)?;
            let (_, range) = BY_DIAMETER.iter().find(|range| self.diameter_mm <= range.0)?;
            let &(_, of_pitch) = range.iter().find(|row| row.0 == self.pitch_mm)?;
            Some([allowance, of_major, of_pitch].map(|microns| f64::from(microns) / 1000.0))
        };
        let [allowance, of_major, of_pitch] = tabled().expect("every listed metric size has its table rows");
        let basic = round_to(self.diameter_mm - PITCH_LINE_DROP * self.pitch_mm, 0.001);
        Limits {
            class: "6g",
            major_diameter: below(self.diameter_mm - allowance, of_major),
            pitch_diameter: below(basic - allowance, of_pitch),
        }
    }

    fn class_2a(&self) -> Limits {
        let (diameter, pitch) = (self.diameter_mm / MM_PER_INCH, self.pitch_mm / MM_PER_INCH);
        let tabled = |inches: f64| round_to(inches, 0.0001) * MM_PER_INCH;
        // The length of engagement is one diameter for UNC and UNF.
        let of_pitch = 0.0015 * (diameter.cbrt() + diameter.sqrt()) + 0.015 * pitch.powf(2.0 / 3.0);
        let allowance = tabled(0.3 * of_pitch);
        Limits {
            class: "2A",
            major_diameter: below(self.diameter_mm - allowance, tabled(0.06 * pitch.powf(2.0 / 3.0))),
            pitch_diameter: below(tabled(diameter - PITCH_LINE_DROP * pitch) - allowance, tabled(of_pitch)),
        }
    }
}

fn below(max: f64, tolerance: f64) -> Interval {
    Interval { min: max - tolerance, max }
}

fn round_to(value: f64, step: f64) -> f64 {
    (value / step).round() * step
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_match_published_tables() {
        let published = [
            ("M6", 1.0, [5.974, 5.794, 5.324, 5.212]),
            ("M8", 1.0, [7.972, 7.760, 7.160, 7.042]),
            ("M10", 1.0, [9.968, 9.732, 8.994, 8.862]),
            ("M12", 1.0, [11.966, 11.701, 10.829, 10.679]),
            ("M16", 1.0, [15.962, 15.682, 14.663, 14.503]),
            ("M20", 1.0, [19.958, 19.623, 18.334, 18.164]),
            ("1/4-20", MM_PER_INCH, [0.2489, 0.2408, 0.2164, 0.2127]),
            ("3/8-16", MM_PER_INCH, [0.3737, 0.3643, 0.3331, 0.3287]),
            ("1/2-13", MM_PER_INCH, [0.4985, 0.4876, 0.4485, 0.4435]),
        ];
        for (name, unit, expected) in published {
            let Limits { major_diameter: major, pitch_diameter: pitch, .. } = name.parse::<Size>().unwrap().limits();
            for (ours, theirs) in [major.max, major.min, pitch.max, pitch.min].into_iter().zip(expected) {
                assert!((ours - theirs * unit).abs() < 1e-6, "{name}: {ours} against {theirs}");
            }
        }
    }
}
