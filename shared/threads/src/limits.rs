//! Limits of size: the ISO 965-1 tables for metric threads, and the ASME B1.1 formulas for unified ones.

use pitchline_numerics::interval::Interval;

use crate::sizes::MM_PER_INCH;
use crate::{Class, Position, Series, Size, ThreadForm};

/// Basic major diameter minus basic pitch diameter, in pitches.
const PITCH_LINE_DROP: f64 = 2.0 * ThreadForm::SIXTY_DEGREES.crest_height;
/// Smallest pitch diameter minus smallest minor diameter, in pitches. ISO 965-1 wants a root radius of at least an eighth
/// of the pitch, and ASME B1.1 allows a flat of that width.
const METRIC_ROOT_DROP: f64 = 0.616_025;
const UNIFIED_ROOT_DROP: f64 = 0.649_519;

/// Pitch in mm; then in µm the allowances of positions g, f and e (0 where there is none) and the major-diameter
/// tolerance of grade 6.
#[rustfmt::skip]
const BY_PITCH: &[(f64, [u16; 3], u16)] = &[
    (0.2, [17, 0, 0], 56), (0.25, [18, 0, 0], 67), (0.3, [18, 0, 0], 75), (0.35, [19, 34, 0], 85),
    (0.4, [19, 34, 0], 95), (0.45, [20, 35, 0], 100), (0.5, [20, 36, 50], 106), (0.6, [21, 36, 53], 125),
    (0.7, [22, 38, 56], 140), (0.75, [22, 38, 56], 140), (0.8, [24, 38, 60], 150), (1.0, [26, 40, 60], 180),
    (1.25, [28, 42, 63], 212), (1.5, [32, 45, 67], 236), (1.75, [34, 48, 71], 265), (2.0, [38, 52, 71], 280),
    (2.5, [42, 58, 80], 335), (3.0, [48, 63, 85], 375), (3.5, [53, 70, 90], 425), (4.0, [60, 75, 95], 475),
    (4.5, [63, 80, 100], 500), (5.0, [71, 85, 106], 530), (5.5, [75, 90, 112], 560), (6.0, [80, 95, 118], 600),
    (8.0, [100, 118, 140], 710),
];

/// Tolerances in µm are preferred numbers (R40), and each grade lies four of them above the one before.
#[rustfmt::skip]
const PREFERRED: &[u16] = &[
    24, 25, 26, 28, 30, 32, 34, 36, 38, 40, 42, 45, 48, 50, 53, 56, 60, 63, 67, 71, 75, 80, 85, 90, 95, 100, 106, 112,
    118, 125, 132, 140, 150, 160, 170, 180, 190, 200, 212, 224, 236, 250, 265, 280, 300, 315, 335, 355, 375, 400, 425,
    450, 475, 500, 530, 560, 600, 630, 670, 710, 750, 800, 850, 900, 950, 1000, 1060, 1120,
];

/// Largest diameter of a range, then its pitches with the pitch-diameter tolerance of grade 6 in µm.
#[rustfmt::skip]
const BY_DIAMETER: &[(f64, &[(f64, u16)])] = &[
    (1.4, &[(0.2, 48), (0.25, 53), (0.3, 56)]),
    (2.8, &[(0.2, 50), (0.25, 56), (0.35, 63), (0.4, 67), (0.45, 71)]),
    (5.6, &[(0.35, 67), (0.5, 75), (0.6, 85), (0.7, 90), (0.75, 90), (0.8, 95)]),
    (11.2, &[(0.75, 100), (1.0, 112), (1.25, 118), (1.5, 132)]),
    (22.4, &[(1.0, 118), (1.25, 132), (1.5, 140), (1.75, 150), (2.0, 160), (2.5, 170)]),
    (45.0, &[(1.0, 125), (1.5, 150), (2.0, 170), (3.0, 200), (3.5, 212), (4.0, 224), (4.5, 236)]),
    (90.0, &[(1.5, 160), (2.0, 180), (3.0, 212), (4.0, 236), (5.0, 250), (5.5, 265), (6.0, 280)]),
    (180.0, &[(2.0, 190), (3.0, 224), (4.0, 250), (6.0, 300), (8.0, 335)]),
    (355.0, &[(3.0, 250), (4.0, 280), (6.0, 315), (8.0, 355)]),
];

/// In millimetres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// `None` for limits from a drawing.
    pub class: Option<Class>,
    pub major_diameter: Interval,
    pub pitch_diameter: Interval,
    /// `None` where a drawing gives none.
    pub smallest_minor_diameter: Option<f64>,
}

impl Size {
    /// The limits of the general-purpose class: 6g (6h up to M1.4) or 2A.
    pub fn limits(&self) -> Limits {
        let class = match self.series {
            Series::Metric if self.diameter_mm <= 1.4 => Class::metric(6, Position::H),
            Series::Metric => Class::metric(6, Position::G),
            _ => Class::Unified(2),
        };
        self.limits_of(class).expect("every listed size has its table rows")
    }

    /// `None` where the standard does not give this class for this size.
    pub fn limits_of(&self, class: Class) -> Option<Limits> {
        let limits = match (self.series == Series::Metric, class) {
            (true, Class::Metric { position, pitch_grade, major_grade }) => {
                self.metric(position, pitch_grade, major_grade)?
            }
            (false, Class::Unified(grade @ 1..=3)) => self.unified(grade),
            _ => return None,
        };
        Some(Limits { class: Some(class), ..limits })
    }

    /// The length of engagement that the limits are meant for.
    pub fn engagement_mm(&self) -> f64 {
        let is_fine = self.pitch_mm < MM_PER_INCH / 9.0;
        match self.series {
            Series::Metric => normal_engagement(self.diameter_mm, self.pitch_mm),
            Series::Unef => 9.0 * self.pitch_mm,
            Series::Un if is_fine => 9.0 * self.pitch_mm,
            Series::Unc | Series::Unf | Series::Un => self.diameter_mm,
        }
    }

    fn metric(&self, position: Position, pitch_grade: u8, major_grade: u8) -> Option<Limits> {
        let &(pitch, [of_g, of_f, of_e], of_major) = BY_PITCH.iter().find(|row| row.0 == self.pitch_mm)?;
        let (_, range) = BY_DIAMETER.iter().find(|range| self.diameter_mm <= range.0)?;
        let &(_, of_pitch) = range.iter().find(|row| row.0 == pitch)?;
        let allowance_um = match position {
            Position::H => 0.0,
            Position::G => of_g.into(),
            Position::F if of_f > 0 => of_f.into(),
            Position::E if of_e > 0 => of_e.into(),
            Position::Az if pitch >= 1.25 => 300.0 + 20.0 * pitch,
            _ => return None,
        };
        // A wide tolerance would leave a fine thread with too little flank.
        let widest_grade = if pitch >= 0.8 { 9 } else { 7 };
        if !(3..=widest_grade).contains(&pitch_grade) || ![4, 6, 8].contains(&major_grade) || major_grade > widest_grade
        {
            return None;
        }
        let allowance = allowance_um / 1000.0;
        let basic = round_to(self.diameter_mm - PITCH_LINE_DROP * pitch, 0.001);
        let pitch_diameter = below(basic - allowance, in_grade(of_pitch, pitch_grade)?);
        Some(Limits {
            class: None,
            major_diameter: below(self.diameter_mm - allowance, in_grade(of_major, major_grade)?),
            pitch_diameter,
            smallest_minor_diameter: Some(pitch_diameter.min - METRIC_ROOT_DROP * pitch),
        })
    }

    fn unified(&self, grade: u8) -> Limits {
        let [diameter, pitch, engagement] =
            [self.diameter_mm, self.pitch_mm, self.engagement_mm()].map(|mm| mm / MM_PER_INCH);
        let tabled = |inches: f64| round_to(inches, 0.0001) * MM_PER_INCH;
        let pitch_term = pitch.powf(2.0 / 3.0);
        let of_2a = 0.0015 * (diameter.cbrt() + engagement.sqrt()) + 0.015 * pitch_term;
        let (allowance, of_major, of_pitch) = match grade {
            1 => (tabled(0.3 * of_2a), 0.09 * pitch_term, 1.5 * of_2a),
            2 => (tabled(0.3 * of_2a), 0.06 * pitch_term, of_2a),
            _ => (0.0, 0.06 * pitch_term, 0.75 * of_2a),
        };
        let pitch_diameter = below(tabled(diameter - PITCH_LINE_DROP * pitch) - allowance, tabled(of_pitch));
        Limits {
            class: None,
            major_diameter: below(self.diameter_mm - allowance, tabled(of_major)),
            pitch_diameter,
            smallest_minor_diameter: Some(pitch_diameter.min - UNIFIED_ROOT_DROP * self.pitch_mm),
        }
    }
}

/// One diameter, or for a fine pitch the longest of ISO 965-1's normal lengths of engagement, which is less.
pub(crate) fn normal_engagement(diameter_mm: f64, pitch_mm: f64) -> f64 {
    // The standard takes its formula at the lower end of the diameter's range.
    let range = BY_DIAMETER.iter().map(|range| range.0).rfind(|&end| end < diameter_mm).unwrap_or(1.0);
    diameter_mm.min(6.7 * pitch_mm * range.powf(0.2))
}

/// A tolerance in millimetres, from that of grade 6 in µm.
fn in_grade(of_grade_6: u16, grade: u8) -> Option<f64> {
    let place = PREFERRED.iter().position(|&number| number == of_grade_6)?;
    let moved = (place + 4 * usize::from(grade)).checked_sub(4 * 6)?;
    Some(f64::from(*PREFERRED.get(moved)?) / 1000.0)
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
            (Class::metric(4, Position::H), 0.63, 0.0),
            (Class::metric(6, Position::G), 1.0, 15.0),
            (Class::metric(6, Position::F), 1.0, 30.0),
            (Class::metric(6, Position::E), 1.0, 50.0),
            (Class::metric(8, Position::G), 1.6, 15.0),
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
    fn a_fine_pitch_engages_over_less_than_a_diameter() {
        for (name, expected) in [("M12", 12.0), ("M30x1", 12.5), ("M64x1.5", 21.5), ("1/2-20", 12.7), ("2-16 UN", 14.3)]
        {
            assert!((name.parse::<Size>().unwrap().engagement_mm() - expected).abs() < 0.1, "{name}");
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
            ("M10-4g6g", 1.0, [9.968, 9.732, 8.994, 8.909]),
            ("M10-6az", 1.0, [9.670, 9.434, 8.696, 8.564]),
            ("M1.6", 1.0, [1.581, 1.496, 1.354, 1.291]),
            ("3/8-16 UNC-1A", MM_PER_INCH, [0.3737, 0.3595, 0.3331, 0.3266]),
            ("1/2-28 UNEF", MM_PER_INCH, [0.4989, 0.4924, 0.4757, 0.4720]),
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
