//! The history in other programs' formats: each scan's latest result, oldest first.

mod dfq;
mod table;

use anyhow::Result;
pub use dfq::dfq;
pub use table::csv;

use crate::OnProgress;
use crate::store::{Filter, ResultRecord, ScanRecord, Store};

/// Results are read one at a time, so that a running station is not held up.
fn each_result(
    store: &Store,
    filter: &Filter,
    on_progress: OnProgress,
    mut take: impl FnMut(ScanRecord, ResultRecord) -> Result<()>,
) -> Result<()> {
    let (mut scans, mut filter) = (Vec::new(), filter.clone());
    while let page = store.search(&filter, 1000)?
        && let Some(last) = page.last()
    {
        filter.before = Some(last.id);
        scans.extend(page);
    }
    let total = scans.len();
    for (done, scan) in scans.into_iter().rev().enumerate() {
        on_progress(done, total);
        if let Some(result) = scan.result {
            take(scan, store.result(result)?)?;
        }
    }
    Ok(())
}
