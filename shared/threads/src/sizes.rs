//! The sizes of ISO 261 (M2 to M64) and ASME B1.1 (UNC and UNF, #2 to 1 1/2).

use std::str::FromStr;
use std::sync::LazyLock;

use anyhow::{Context, Error, Result};

pub(super) const MM_PER_INCH: f64 = 25.4;

/// Diameter and pitches, the coarse one first.
#[rustfmt::skip]
const METRIC: &[(f64, &[f64])] = &[
    (2.0, &[0.4, 0.25]), (2.2, &[0.45, 0.25]), (2.5, &[0.45, 0.35]), (3.0, &[0.5, 0.35]), (3.5, &[0.6, 0.35]),
    (4.0, &[0.7, 0.5]), (4.5, &[0.75, 0.5]), (5.0, &[0.8, 0.5]), (6.0, &[1.0, 0.75]), (7.0, &[1.0, 0.75]),
    (8.0, &[1.25, 1.0, 0.75]), (10.0, &[1.5, 1.25, 1.0, 0.75]), (12.0, &[1.75, 1.5, 1.25, 1.0]),
    (14.0, &[2.0, 1.5, 1.25, 1.0]), (16.0, &[2.0, 1.5, 1.0]), (18.0, &[2.5, 2.0, 1.5, 1.0]),
    (20.0, &[2.5, 2.0, 1.5, 1.0]), (22.0, &[2.5, 2.0, 1.5, 1.0]), (24.0, &[3.0, 2.0, 1.5, 1.0]),
    (27.0, &[3.0, 2.0, 1.5, 1.0]), (30.0, &[3.5, 3.0, 2.0, 1.5, 1.0]), (33.0, &[3.5, 3.0, 2.0, 1.5]),
    (36.0, &[4.0, 3.0, 2.0, 1.5]), (39.0, &[4.0, 3.0, 2.0, 1.5]), (42.0, &[4.5, 4.0, 3.0, 2.0, 1.5]),
    (45.0, &[4.5, 4.0, 3.0, 2.0, 1.5]), (48.0, &[5.0, 4.0, 3.0, 2.0, 1.5]), (52.0, &[5.0, 4.0, 3.0, 2.0, 1.5]),
    (56.0, &[5.5, 4.0, 3.0, 2.0, 1.5]), (60.0, &[5.5, 4.0, 3.0, 2.0, 1.5]), (64.0, &[6.0, 4.0, 3.0, 2.0, 1.5]),
];

/// Name, diameter in inches, and threads an inch for UNC and UNF.
#[rustfmt::skip]
const UNIFIED: &[(&str, f64, u32, u32)] = &[
    ("#2", 0.086, 56, 64), ("#3", 0.099, 48, 56), ("#4", 0.112, 40, 48), ("#5", 0.125, 40, 44), ("#6", 0.138, 32, 40),
    ("#8", 0.164, 32, 36), ("#10", 0.19, 24, 32), ("#12", 0.216, 24, 28), ("1/4", 0.25, 20, 28),
    ("5/16", 0.3125, 18, 24), ("3/8", 0.375, 16, 24), ("7/16", 0.4375, 14, 20), ("1/2", 0.5, 13, 20),
    ("9/16", 0.5625, 12, 18), ("5/8", 0.625, 11, 18), ("3/4", 0.75, 10, 16), ("7/8", 0.875, 9, 14), ("1", 1.0, 8, 12),
    ("1 1/8", 1.125, 7, 12), ("1 1/4", 1.25, 7, 12), ("1 3/8", 1.375, 6, 12), ("1 1/2", 1.5, 6, 12),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Series {
    Metric,
    Unified,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Size {
    pub designation: String,
    pub series: Series,
    pub diameter_mm: f64,
    pub pitch_mm: f64,
}

static ALL: LazyLock<Vec<Size>> = LazyLock::new(|| {
    let metric = METRIC.iter().flat_map(|&(diameter_mm, pitches)| {
        pitches.iter().map(move |&pitch_mm| Size {
            designation: format!("M{diameter_mm}x{pitch_mm}"),
            series: Series::Metric,
            diameter_mm,
            pitch_mm,
        })
    });
    let unified = UNIFIED.iter().flat_map(|&(name, inches, coarse, fine)| {
        [(coarse, "UNC"), (fine, "UNF")].map(|(count, series)| Size {
            designation: format!("{name}-{count} {series}"),
            series: Series::Unified,
            diameter_mm: inches * MM_PER_INCH,
            pitch_mm: MM_PER_INCH / f64::from(count),
        })
    });
    metric.chain(unified).collect()
});

impl Size {
    pub fn all() -> &'static [Self] {
        &ALL
    }

    /// The size that a measured thread was meant to be, if one is near: the pitch within 1.5% and the
    /// pitch diameter within three tolerance widths of the middle of its class.
    pub fn identify(pitch_mm: f64, pitch_diameter_mm: f64) -> Option<&'static Self> {
        let misfit = |size: &Self| {
            let limits = size.limits().pitch_diameter;
            let of_pitch = (pitch_mm / size.pitch_mm - 1.0) / 0.015;
            let of_diameter = (pitch_diameter_mm - limits.middle()) / (3.0 * limits.width());
            (of_pitch.abs() <= 1.0 && of_diameter.abs() <= 1.0).then(|| of_pitch.hypot(of_diameter))
        };
        let near = Self::all().iter().filter_map(|size| Some((size, misfit(size)?)));
        near.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(size, _)| size)
    }
}

impl FromStr for Size {
    type Err = Error;

    /// Ignores case, spaces and hyphens. A metric name with no pitch means the coarse one.
    fn from_str(text: &str) -> Result<Self> {
        let plain = |name: &str| {
            name.to_lowercase().replace('×', "x").replace(',', ".").replace('½', "1/2").replace([' ', '-', '#'], "")
        };
        let wanted = plain(text);
        let matches = |size: &&Self| {
            let name = plain(&size.designation);
            name == wanted || name.split(['x', 'u']).next() == Some(&wanted)
        };
        let size = Self::all().iter().find(matches).cloned();
        size.with_context(|| format!("\"{text}\" is not a standard thread: write it like M12x1.75 or 1/2-13 UNC"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_size_is_named_from_either_of_its_limits() {
        for size in Size::all() {
            let limits = size.limits().pitch_diameter;
            for diameter in [limits.min, limits.max] {
                assert_eq!(Size::identify(size.pitch_mm * 1.0003, diameter), Some(size));
            }
            assert_eq!(&size.designation.parse::<Size>().unwrap(), size);
        }
    }

    #[test]
    fn a_thread_in_no_table_gets_no_name() {
        assert_eq!(Size::identify(1.62, 10.7), None);
        assert_eq!(Size::identify(1.75, 11.8), None);
    }

    #[test]
    fn names_are_read_as_people_type_them() {
        for (typed, meant) in [("m12", "M12x1.75"), ("M12 × 1,5", "M12x1.5"), ("1/2-13", "1/2-13 UNC")] {
            assert_eq!(typed.parse::<Size>().unwrap().designation, meant);
        }
        assert!("M13".parse::<Size>().is_err());
    }
}
