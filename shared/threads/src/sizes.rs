//! The sizes of ISO 261 (M1 to M300) and ASME B1.1 (#0 to 6 inches).

use std::ops::RangeInclusive;
use std::sync::LazyLock;

pub(crate) const MM_PER_INCH: f64 = 25.4;

/// The first and second choices up to M64: a diameter and its pitches, the coarse one first.
#[rustfmt::skip]
const METRIC_PREFERRED: &[(f64, &[f64])] = &[
    (1.0, &[0.25, 0.2]), (1.1, &[0.25, 0.2]), (1.2, &[0.25, 0.2]), (1.4, &[0.3, 0.2]), (1.6, &[0.35, 0.2]),
    (1.8, &[0.35, 0.2]),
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

/// The third choices and the large sizes: diameters, and the pitches that each of them has.
#[rustfmt::skip]
const METRIC_OTHER: &[(&[f64], &[f64])] = &[
    (&[5.5], &[0.5]), (&[9.0], &[1.25, 1.0, 0.75]), (&[11.0], &[1.5, 1.0, 0.75]), (&[15.0, 17.0], &[1.5, 1.0]),
    (&[25.0, 28.0], &[2.0, 1.5, 1.0]), (&[26.0, 35.0, 38.0], &[1.5]), (&[32.0], &[2.0, 1.5]),
    (&[40.0, 50.0], &[3.0, 2.0, 1.5]), (&[55.0, 58.0, 62.0, 65.0, 75.0], &[4.0, 3.0, 2.0, 1.5]),
    (&[68.0, 70.0, 72.0, 76.0, 80.0], &[6.0, 4.0, 3.0, 2.0, 1.5]), (&[78.0, 82.0], &[2.0]),
    (&[85.0, 90.0, 95.0, 100.0, 105.0, 110.0, 115.0, 120.0, 135.0, 145.0], &[6.0, 4.0, 3.0, 2.0]),
    (&[125.0, 130.0, 140.0, 150.0], &[8.0, 6.0, 4.0, 3.0, 2.0]),
    (&[155.0, 165.0, 175.0, 185.0, 195.0, 205.0, 215.0, 225.0, 235.0, 245.0], &[6.0, 4.0, 3.0]),
    (&[160.0, 170.0, 180.0, 190.0, 200.0, 210.0, 220.0, 230.0, 240.0, 250.0], &[8.0, 6.0, 4.0, 3.0]),
    (&[255.0, 265.0, 275.0, 285.0, 295.0], &[6.0, 4.0]), (&[260.0, 270.0, 280.0, 290.0, 300.0], &[8.0, 6.0, 4.0]),
];

/// A numbered size, and its threads an inch in UNC, UNF and UNEF. Zero stands where a series lacks the size.
#[rustfmt::skip]
const NUMBERED: &[(u8, [f64; 3])] = &[
    (0, [0.0, 80.0, 0.0]), (1, [64.0, 72.0, 0.0]), (2, [56.0, 64.0, 0.0]), (3, [48.0, 56.0, 0.0]),
    (4, [40.0, 48.0, 0.0]), (5, [40.0, 44.0, 0.0]), (6, [32.0, 40.0, 0.0]), (8, [32.0, 36.0, 0.0]),
    (10, [24.0, 32.0, 0.0]), (12, [24.0, 28.0, 32.0]),
];

/// The same by the diameter in sixteenths of an inch.
#[rustfmt::skip]
const FRACTIONAL: &[(u8, [f64; 3])] = &[
    (4, [20.0, 28.0, 32.0]), (5, [18.0, 24.0, 32.0]), (6, [16.0, 24.0, 32.0]), (7, [14.0, 20.0, 28.0]),
    (8, [13.0, 20.0, 28.0]), (9, [12.0, 18.0, 24.0]), (10, [11.0, 18.0, 24.0]), (11, [0.0, 0.0, 24.0]),
    (12, [10.0, 16.0, 20.0]), (13, [0.0, 0.0, 20.0]), (14, [9.0, 14.0, 20.0]), (15, [0.0, 0.0, 20.0]),
    (16, [8.0, 12.0, 20.0]), (17, [0.0, 0.0, 18.0]), (18, [7.0, 12.0, 18.0]), (19, [0.0, 0.0, 18.0]),
    (20, [7.0, 12.0, 18.0]), (21, [0.0, 0.0, 18.0]), (22, [6.0, 12.0, 18.0]), (23, [0.0, 0.0, 18.0]),
    (24, [6.0, 12.0, 18.0]), (25, [0.0, 0.0, 18.0]), (26, [0.0, 0.0, 18.0]), (27, [0.0, 0.0, 18.0]),
    (28, [5.0, 0.0, 0.0]), (32, [4.5, 0.0, 0.0]), (36, [4.5, 0.0, 0.0]), (40, [4.0, 0.0, 0.0]), (44, [4.0, 0.0, 0.0]),
    (48, [4.0, 0.0, 0.0]), (52, [4.0, 0.0, 0.0]), (56, [4.0, 0.0, 0.0]), (60, [4.0, 0.0, 0.0]), (64, [4.0, 0.0, 0.0]),
];

/// A constant-pitch series: its threads an inch, and its diameters in sixteenths of an inch.
const CONSTANT_PITCH: [(f64, RangeInclusive<u8>); 8] = [
    (4.0, 40..=96),
    (6.0, 22..=96),
    (8.0, 16..=96),
    (12.0, 9..=96),
    (16.0, 6..=96),
    (20.0, 4..=48),
    (28.0, 4..=24),
    (32.0, 4..=16),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Series {
    Metric,
    Unc,
    Unf,
    Unef,
    /// One of the constant-pitch series.
    Un,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Size {
    pub designation: String,
    pub series: Series,
    pub diameter_mm: f64,
    pub pitch_mm: f64,
}

static ALL: LazyLock<Vec<Size>> = LazyLock::new(|| [metric(), unified()].concat());

fn metric() -> Vec<Size> {
    let other = METRIC_OTHER.iter().flat_map(|&(diameters, pitches)| diameters.iter().map(move |&mm| (mm, pitches)));
    let mut sizes = Vec::new();
    for (diameter_mm, pitches) in METRIC_PREFERRED.iter().copied().chain(other) {
        for &pitch_mm in pitches {
            let designation = format!("M{diameter_mm}x{pitch_mm}");
            sizes.push(Size { designation, series: Series::Metric, diameter_mm, pitch_mm });
        }
    }
    sizes
}

/// The diameter of a numbered size, in inches.
pub(crate) fn numbered_diameter(number: f64) -> f64 {
    0.06 + 0.013 * number
}

/// As in `1 3/8`.
fn mixed_number(sixteenths: u8) -> String {
    let whole = sixteenths / 16;
    let rest = sixteenths % 16;
    if rest == 0 {
        return whole.to_string();
    }
    let common = 1 << rest.trailing_zeros();
    let fraction = format!("{}/{}", rest / common, 16 / common);
    if whole == 0 { fraction } else { format!("{whole} {fraction}") }
}

fn unified() -> Vec<Size> {
    let size = |name: &str, inches: f64, count: f64, series: Series| Size {
        designation: format!("{name}-{count} {}", format!("{series:?}").to_uppercase()),
        series,
        diameter_mm: inches * MM_PER_INCH,
        pitch_mm: MM_PER_INCH / count,
    };
    let numbered = NUMBERED.iter().map(|&(number, row)| (format!("#{number}"), numbered_diameter(number.into()), row));
    let fractional = FRACTIONAL.iter().map(|&(parts, row)| (mixed_number(parts), f64::from(parts) / 16.0, row));
    let mut sizes = Vec::new();
    for (name, inches, counts) in numbered.chain(fractional) {
        let listed = counts.into_iter().zip([Series::Unc, Series::Unf, Series::Unef]).filter(|each| each.0 > 0.0);
        sizes.extend(listed.map(|(count, series)| size(&name, inches, count, series)));
    }
    for (count, diameters) in CONSTANT_PITCH {
        // Above two inches, the sizes go by eighths.
        for sixteenths in diameters.filter(|sixteenths| *sixteenths <= 32 || sixteenths % 2 == 0) {
            let is_graded = FRACTIONAL.iter().any(|(own, counts)| *own == sixteenths && counts.contains(&count));
            if !is_graded {
                sizes.push(size(&mixed_number(sixteenths), f64::from(sixteenths) / 16.0, count, Series::Un));
            }
        }
    }
    sizes
}

impl Size {
    pub fn all() -> &'static [Self] {
        &ALL
    }

    /// The sizes that fasteners are sold in: the preferred metric ones from M2 to M64, and UNC and UNF from #2 to 1 1/2.
    pub fn common() -> Vec<&'static Self> {
        let is_common = |size: &&Self| match size.series {
            Series::Metric => size.diameter_mm >= 2.0 && METRIC_PREFERRED.iter().any(|row| row.0 == size.diameter_mm),
            Series::Unc | Series::Unf => (2.0..40.0).contains(&size.diameter_mm),
            Series::Unef | Series::Un => false,
        };
        Self::all().iter().filter(is_common).collect()
    }

    /// How far a measured thread is from this size, if it is near: the pitch within 1.5%, and the pitch diameter within
    /// three tolerance widths of the middle of its class.
    pub fn misfit(&self, pitch_mm: f64, pitch_diameter_mm: f64) -> Option<f64> {
        let of_pitch = Some((pitch_mm / self.pitch_mm - 1.0) / 0.015).filter(|misfit| misfit.abs() <= 1.0)?;
        let limits = self.limits().pitch_diameter;
        let of_diameter = (pitch_diameter_mm - limits.middle()) / (3.0 * limits.width());
        (of_diameter.abs() <= 1.0).then(|| of_pitch.hypot(of_diameter))
    }

    /// The size that a measured thread was meant to be, if one is near.
    pub fn identify(pitch_mm: f64, pitch_diameter_mm: f64) -> Option<&'static Self> {
        let near = Self::all().iter().filter_map(|size| Some((size, size.misfit(pitch_mm, pitch_diameter_mm)?)));
        near.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(size, _)| size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_size_is_read_from_its_name_and_named_from_its_measurements() {
        let common = Size::common();
        for size in Size::all() {
            let limits = size.limits().pitch_diameter;
            // A few rare sizes have limits that overlap another's.
            let diameters = if common.contains(&size) { [limits.min, limits.max] } else { [limits.middle(); 2] };
            for diameter in diameters {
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
}
