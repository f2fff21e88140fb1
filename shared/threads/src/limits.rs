//! Limits of size: the ISO 965-1 tables for metric threads, and the ASME B1.1 formulas for unified ones.

use pitchline_numerics::interval::Interval;

use super::sizes::{MM_PER_INCH, Series, Size};

/// Basic major diameter minus basic pitch diameter, in pitches.
const PITCH_LINE_DROP: f64 = 0.649_519;

/// Pitch in mm; then in µm the allowances of positions g and e (0 where there is none) and the major-diameter
/// tolerance of grade 6.
#[rustfmt::skip]
const BY_PITCH: &[(f64, u16, u16, u16)] = &[
    (0.25, 18, 0, 67), (0.35, 19, 0, 85), (0.4, 19, 0, 95), (0.45, 20, 0, 100), (0.5, 20, 50, 106), (0.6, 21, 53, 125),
    (0.7, 22, 56, 140), (0.75, 22, 56, 140), (0.8, 24, 60, 150), (1.0, 26, 60, 180), (1.25, 28, 63, 212),
    (1.5, 32, 67, 236), (1.75, 34, 71, 265), (2.0, 38, 71, 280), (2.5, 42, 80, 335), (3.0, 48, 85, 375),
    (3.5, 53, 90, 425), (4.0, 60, 95, 475), (4.5, 63, 100, 500), (5.0, 71, 106, 530), (5.5, 75, 112, 560),
    (6.0, 80, 118, 600),
];

/// Tolerances in µm are preferred numbers (R40), and each grade lies four of them above the one before.
#[rustfmt::skip]
const PREFERRED: &[u16] = &[
    36, 38, 40, 42, 45, 48, 50, 53, 56, 60, 63, 67, 71, 75, 80, 85, 90, 95, 100, 106, 112, 118, 125, 132, 140, 150, 160,
    170, 180, 190, 200, 212, 224, 236, 250, 265, 280, 300, 315, 335, 355, 375, 400, 425, 450, 475, 500, 530, 560, 600,
    630, 670, 710, 750, 800, 850, 900, 950,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Metric4h,
    Metric6g,
    Metric6h,
    Metric6e,
    Metric8g,
    Unified2A,
    Unified3A,
}

impl Class {
    pub const ALL: [Self; 7] = [
        Self::Metric4h,
        Self::Metric6g,
        Self::Metric6h,
        Self::Metric6e,
        Self::Metric8g,
        Self::Unified2A,
        Self::Unified3A,
    ];

    pub fn label(self) -> &'static str {
        ["4h", "6g", "6h", "6e", "8g", "2A", "3A"][self as usize]
    }
}

/// In millimetres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// `None` for limits from a drawing.
    pub class: Option<Class>,
    pub major_diameter: Interval,
    pub pitch_diameter: Interval,
}

impl Size {
    /// The limits of the general-purpose class: 6g or 2A.
    pub fn limits(&self) -> Limits {
        let class = if self.series == Series::Metric { Class::Metric6g } else { Class::Unified2A };
        self.limits_of(class).expect("every listed size has its table rows")
    }

    /// `None` where the standard does not give this class for this size.
    pub fn limits_of(&self, class: Class) -> Option<Limits> {
        match (self.series, class) {
            (Series::Unified, Class::Unified2A | Class::Unified3A) => Some(self.unified(class)),
            (Series::Metric, _) => self.metric(class),
            (Series::Unified, _) => None,
        }
    }

    fn metric(&self, class: Class) -> Option<Limits> {
        let &(_, position_g, position_e, of_major) = BY_PITCH.iter().find(|row| row.0 == self.pitch_mm)?;
        let (_, range) = BY_DIAMETER.iter().find(|range| self.diameter_mm <= range.0)?;
        let &(_, of_pitch) = range.iter().find(|row| row.0 == self.pitch_mm)?;
        let (grade, allowance) = match class {
            Class::Metric4h => (4, 0),
            Class::Metric6g => (6, position_g),
            Class::Metric6h => (6, 0),
            Class::Metric6e if position_e > 0 => (6, position_e),
            Class::Metric8g if self.pitch_mm >= 0.8 => (8, position_g),
            _ => return None,
        };
        let in_grade = |of_grade_6: u16| {
            let place =
                PREFERRED.iter().position(|&number| number == of_grade_6)?.checked_add_signed(4 * (grade - 6))?;
            Some(f64::from(*PREFERRED.get(place)?) / 1000.0)
        };
        let (basic, allowance) =
            (round_to(self.diameter_mm - PITCH_LINE_DROP * self.pitch_mm, 0.001), f64::from(allowance) / 1000.0);
        Some(Limits {
            class: Some(class),
            major_diameter: below(self.diameter_mm - allowance, in_grade(of_major)?),
            pitch_diameter: below(basic - allowance, in_grade(of_pitch)?),
        })
    }

    fn unified(&self, class: Class) -> Limits {
        let (diameter, pitch) = (self.diameter_mm / MM_PER_INCH, self.pitch_mm / MM_PER_INCH);
        let tabled = |inches: f64| round_to(inches, 0.0001) * MM_PER_INCH;
        // The length of engagement is one diameter for UNC and UNF.
        let of_2a = 0.0015 * (diameter.cbrt() + diameter.sqrt()) + 0.015 * pitch.powf(2.0 / 3.0);
        let (allowance, of_pitch) =
            if class == Class::Unified2A { (tabled(0.3 * of_2a), of_2a) } else { (0.0, 0.75 * of_2a) };
        Limits {
            class: Some(class),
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

    /// The tables are these formulas of ISO 965-1, rounded to preferred numbers, which lie 6% apart.
    #[test]
    fn every_metric_class_follows_the_formulas_of_the_standard() {
        let classes = [
            (Class::Metric4h, 0.63, 0.0),
            (Class::Metric6g, 1.0, 15.0),
            (Class::Metric6e, 1.0, 50.0),
            (Class::Metric8g, 1.6, 15.0),
        ];
        for (size, (class, grade, position)) in Size::all().iter().flat_map(|size| classes.map(|class| (size, class))) {
            let (Some(limits), pitch) = (size.limits_of(class), size.pitch_mm) else { continue };
            let range = BY_DIAMETER.iter().find(|range| size.diameter_mm <= range.0).unwrap().0;
            let pairs = [
                (
                    size.diameter_mm - limits.major_diameter.max,
                    if position > 0.0 { position + 11.0 * pitch } else { 0.0 },
                ),
                (limits.major_diameter.width(), grade * (180.0 * pitch.powf(2.0 / 3.0) - 3.15 / pitch.sqrt())),
                (limits.pitch_diameter.width(), grade * 90.0 * pitch.powf(0.4) * (range / 2f64.sqrt()).powf(0.1)),
            ];
            for (tabled, formula) in pairs {
                assert!(
                    (1000.0 * tabled - formula).abs() <= 0.12 * formula,
                    "{} {class:?}: {tabled} for {formula}",
                    size.designation
                );
            }
        }
    }

    #[test]
    fn limits_match_published_tables() {
        let published = [
            ("M6", 1.0, [5.974, 5.794, 5.324, 5.212]),
            ("M8", 1.0, [7.972, 7.760, 7.160, 7.042]),
            ("M10", 1.0, [9.968, 9.732, 8.994, 8.862]),
            ("M12", 1.0, [11.966, 11.701, 10.829, 10.679]),
            ("M16", 1.0, [15.962, 15.682, 14.663, 14.503]),
            ("M20", 1.0, [19.958, 19.623, 18.334, 18.164]),
            ("M2-6h", 1.0, [2.000, 1.905, 1.740, 1.673]),
            ("M2-4h", 1.0, [2.000, 1.940, 1.740, 1.698]),
            ("M12-4h", 1.0, [12.000, 11.830, 10.863, 10.768]),
            ("M12-6e", 1.0, [11.929, 11.664, 10.792, 10.642]),
            ("M12-8g", 1.0, [11.966, 11.541, 10.829, 10.593]),
            ("1/2-13 UNC-3A", MM_PER_INCH, [0.5000, 0.4891, 0.4500, 0.4463]),
            ("1/4-20", MM_PER_INCH, [0.2489, 0.2408, 0.2164, 0.2127]),
            ("3/8-16", MM_PER_INCH, [0.3737, 0.3643, 0.3331, 0.3287]),
            ("1/2-13", MM_PER_INCH, [0.4985, 0.4876, 0.4485, 0.4435]),
        ];
        for (name, unit, expected) in published {
            let Limits { major_diameter: major, pitch_diameter: pitch, .. } =
                name.parse::<crate::Nominal>().unwrap().limits;
            for (ours, theirs) in [major.max, major.min, pitch.max, pitch.min].into_iter().zip(expected) {
                assert!((ours - theirs * unit).abs() < 1e-6, "{name}: {ours} against {theirs}");
            }
        }
    }
}
