//! The Q-DAS ASCII transfer format: one part for each part number and specification, and one characteristic for each size.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use pitchline_numerics::interval::Interval;
use pitchline_reports::spreadsheet::{SIZES, Sizes, sizes};
use pitchline_results::thread::{Characteristic, Thread};
use pitchline_scan::manifest::hash;
use pitchline_threads::Nominal;

use super::each_result;
use crate::OnProgress;
use crate::store::{Diameter, Filter, ScanRecord, Store};

/// K0002: the value is kept but left out of the statistics.
const NOT_VALID: u16 = 255;
/// The most letters that each field of text takes.
const LENGTHS: [(&str, usize); 9] = [
    ("K0006", 14),
    ("K0009", 255),
    ("K0014", 40),
    ("K1001", 30),
    ("K1002", 80),
    ("K4072", 20),
    ("K4073", 80),
    ("K4092", 20),
    ("K4093", 80),
];

/// Each is in the order of `SIZES`.
#[derive(Clone, Debug, Default, PartialEq)]
struct Specification {
    held_to: Option<String>,
    nominals: [Option<f64>; 8],
    limits: [Option<Interval>; 8],
}

impl Specification {
    fn of(thread: &Thread) -> Self {
        let limits_of = |name| thread.checks.iter().find(|check| check.name == name).map(|check| check.limits_mm);
        let [pitch, major] = Diameter::BOTH.map(|diameter| diameter.limits(thread));
        let [minor, ring] = [Characteristic::MinorDiameter, Characteristic::VirtualPitchDiameter].map(limits_of);
        // The minor diameter's upper limit follows each part's own pitch diameter, so it is left out.
        let minor = minor.filter(|limits| limits.min > 0.0).map(|limits| Interval { max: f64::INFINITY, ..limits });
        let size = thread.held_to.as_deref().and_then(|name| name.parse::<Nominal>().ok()?.size);
        let basic = size.as_ref().map(|size| size.basic_pitch_diameter_mm()).or(pitch.map(|limits| limits.middle()));
        let nominal_major = size.as_ref().map(|size| size.diameter_mm).or(major.map(|limits| limits.middle()));
        Self {
            held_to: thread.held_to.clone(),
            nominals: [
                basic,
                nominal_major,
                None,
                basic,
                size.map(|size| size.pitch_mm),
                Some(0.0),
                Some(0.0),
                Some(0.0),
            ],
            limits: [pitch, major, minor, ring, None, None, None, None],
        }
    }
}

struct Writer(String);

impl Writer {
    /// A text that is too long ends in the start of its hash, so that two lots never become one.
    fn field(&mut self, key: &str, index: usize, value: &str) {
        // A control character in a user's text would start another field.
        let breaks = |letter: char| letter.is_control() || ['\u{2028}', '\u{2029}'].contains(&letter);
        let mut text = value.trim().replace(breaks, " ");
        let most = LENGTHS.iter().find(|(own, _)| *own == key).map_or(usize::MAX, |(_, most)| *most);
        if text.chars().count() > most {
            text = format!("{}~{}", text.chars().take(most - 5).collect::<String>(), &hash(text.as_bytes())[..4]);
        }
        if !text.is_empty() {
            self.0 += &format!("{key}/{index} {text}\r\n");
        }
    }
}

type Rows = Vec<(ScanRecord, Sizes)>;

/// A scan with no measured thread goes with the scans before it, or else with those after it.
fn grouped(
    store: &Store,
    filter: &Filter,
    on_progress: OnProgress,
) -> Result<BTreeMap<String, Vec<(Specification, Rows)>>> {
    let mut parts: BTreeMap<String, Vec<(Specification, Rows)>> = BTreeMap::new();
    each_result(store, filter, on_progress, |scan, result| {
        let groups = parts.entry(scan.job.part.clone().unwrap_or_default().to_lowercase()).or_default();
        let thread = result.measurement.thread.as_ref();
        let own = thread.map(Specification::of).filter(|own| own.limits[0].is_some() || own.limits[1].is_some());
        let fits = |(other, _): &(Specification, Rows)| {
            own.as_ref().is_none_or(|own| own == other || *other == Specification::default())
        };
        let index = groups.iter().rposition(fits).unwrap_or_else(|| {
            groups.push(Default::default());
            groups.len() - 1
        });
        // The sizes of another thread altogether would spoil the part's statistics.
        let values = thread.filter(|_| own.is_some() || groups[index].0 == Specification::default()).map(sizes);
        groups[index].0 = own.unwrap_or(groups[index].0.clone());
        groups[index].1.push((scan, values.unwrap_or_default()));
        Ok(())
    })?;
    Ok(parts)
}

fn gauge(scan: &ScanRecord) -> &str {
    scan.rig.as_deref().unwrap_or(&scan.kind)
}

fn remark(scan: &ScanRecord) -> String {
    let verdict = format!("{}: {}", scan.name, scan.verdict.as_deref().unwrap_or_default());
    [vec![verdict], scan.remarks(), vec![scan.job.to_string()]].concat().join(". ")
}

pub fn dfq(store: &Store, filter: &Filter, on_progress: OnProgress) -> Result<Vec<u8>> {
    let groups: Vec<(Specification, Rows)> = grouped(store, filter, on_progress)?.into_values().flatten().collect();
    ensure!(!groups.is_empty(), "no scan matches");
    let scans = || groups.iter().flat_map(|(_, rows)| rows).map(|(scan, _)| scan);
    let gauges = Vec::from_iter(scans().map(gauge).collect::<BTreeSet<_>>());
    let operators = Vec::from_iter(scans().filter_map(|scan| scan.job.operator.as_deref()).collect::<BTreeSet<_>>());
    let number_in = |catalogue: &[&str], name: Option<&str>| {
        name.and_then(|name| catalogue.binary_search(&name).ok()).map_or(String::new(), |place| (place + 1).to_string())
    };

    let mut file = Writer(format!("\u{feff}K0100 {}\r\n", groups.len() * SIZES.len()));
    for (place, (specification, rows)) in groups.iter().enumerate() {
        let numbered = || (0..SIZES.len()).map(|size| (size, place * SIZES.len() + size + 1));
        file.field(
            "K1001",
            place + 1,
            rows[0].0.job.part.as_deref().filter(|name| !name.is_empty()).unwrap_or("unnamed"),
        );
        file.field("K1002", place + 1, specification.held_to.as_deref().unwrap_or("thread in no table"));
        for (size, index) in numbered() {
            for (key, value) in
                [("K2001", &*(size + 1).to_string()), ("K2002", SIZES[size]), ("K2022", "5"), ("K2142", "mm")]
            {
                file.field(key, index, value);
            }
            let limits = specification.limits[size];
            let numbers =
                [specification.nominals[size], limits.map(|limits| limits.min), limits.map(|limits| limits.max)];
            for (key, number) in ["K2101", "K2110", "K2111"].into_iter().zip(numbers) {
                number
                    .filter(|number| number.is_finite())
                    .iter()
                    .for_each(|number| file.field(key, index, &format!("{number:.5}")));
            }
        }
        for (scan, values) in rows {
            for (size, index) in numbered() {
                let is_valid = values[size].is_some()
                    && scan.has_valid_sizes
                    && scan.superseded_by.is_none()
                    && scan.study.is_none();
                file.field("K0001", index, &format!("{:.5}", values[size].unwrap_or_default().0));
                file.field("K0002", index, &(if is_valid { 0 } else { NOT_VALID }).to_string());
                file.field("K0004", index, &scan.measured_at.local.replace(' ', "/"));
                file.field("K0006", index, scan.job.lot.as_deref().unwrap_or_default());
                file.field("K0008", index, &number_in(&operators, scan.job.operator.as_deref()));
                file.field("K0009", index, &if size == 0 { remark(scan) } else { String::new() });
                file.field("K0012", index, &number_in(&gauges, Some(gauge(scan))));
                file.field("K0014", index, scan.job.serial.as_deref().unwrap_or(&scan.name));
            }
        }
    }
    for (catalogue, keys) in [(&gauges, ["K4072", "K4073"]), (&operators, ["K4092", "K4093"])] {
        (1..).zip(catalogue).for_each(|(number, name)| keys.iter().for_each(|key| file.field(key, number, name)));
    }
    Ok(file.0.into_bytes())
}
