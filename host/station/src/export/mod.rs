//! The history in other programs' formats: each scan's latest result, oldest first.

mod dfq;
mod table;

use anyhow::Result;
pub use dfq::dfq;
use pitchline_results::thread::Thread;
pub use table::csv;

use crate::store::{Filter, ResultRecord, ScanRecord, Store};

/// Results are read one at a time, so that a running station is not held up.
fn each_result(
    store: &Store,
    filter: &Filter,
    mut take: impl FnMut(ScanRecord, ResultRecord) -> Result<()>,
) -> Result<()> {
    let (mut scans, mut filter) = (Vec::new(), filter.clone());
    while let page = store.search(&filter, 1000)?
        && let Some(last) = page.last()
    {
        filter.before = Some(last.id);
        scans.extend(page);
    }
    scans
        .into_iter()
        .rev()
        .filter_map(|scan| Some((scan.result?, scan)))
        .try_for_each(|(id, scan)| take(scan, store.result(id)?))
}

const SIZES: [&str; 8] = [
    "pitch diameter",
    "major diameter",
    "minor diameter",
    "virtual pitch diameter",
    "pitch",
    "lead error",
    "taper",
    "roundness",
];

/// In the order of `SIZES`: millimetres, and their uncertainty.
type Sizes = [Option<(f64, f64)>; 8];

fn sizes(thread: &Thread) -> Sizes {
    let within = thread.uncertainty;
    [
        Some((thread.pitch_diameter_mm, within.pitch_diameter_mm)),
        Some((thread.major_diameter_mm, within.major_diameter_mm)),
        Some((thread.minor_diameter_mm, within.minor_diameter_mm)),
        thread.virtual_pitch_diameter_mm.zip(Some(within.virtual_pitch_diameter_mm)),
        Some((thread.pitch_mm, within.pitch_mm)),
        thread.lead_error_mm.zip(Some(within.lead_error_mm)),
        Some((thread.taper_mm, within.taper_mm)),
        Some((thread.roundness_mm, within.roundness_mm)),
    ]
}
