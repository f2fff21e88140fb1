//! Inspects the stored scans in turn, since one inspection uses every core, and applies the rule for old photos.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use pitchline_judge::Judgement;
use pitchline_results::measurement::Measurement;
use pitchline_results::recipe::Recipe;
use tokio::task::{block_in_place, spawn_blocking};

use crate::store::ScanRecord;
use crate::{Station, inspect_again};

/// A scan during which the station has died this often may be the cause.
const MOST_ATTEMPTS: u32 = 5;
const TIDY_EVERY: Duration = Duration::from_secs(3600);

pub async fn work(station: Arc<Station>) -> Result<()> {
    let (mut changes, mut tidy_at) = (station.changes.subscribe(), Instant::now());
    loop {
        let mut done = inspect_next(&station).await;
        if let (Ok(false), Some(days), true) = (&done, station.settings.keep_photos_days, Instant::now() >= tidy_at) {
            tidy_at = Instant::now() + TIDY_EVERY;
            done = block_in_place(|| station.store.remove_old_photos(days)).map(|()| false);
        }
        if !done.inspect_err(|error| (station.log)(&format!("error: {error:#}"))).unwrap_or(false) {
            Station::pause(&mut changes).await;
        }
    }
}

/// Returns whether there was a scan.
async fn inspect_next(station: &Arc<Station>) -> Result<bool> {
    let Some((scan, attempts)) = block_in_place(|| station.store.start_next())? else { return Ok(false) };
    let (worker, own) = (station.clone(), scan.clone());
    let inspected = spawn_blocking(move || inspect(&worker, &own, attempts)).await;
    let measurement = match inspected.unwrap_or_else(|panic| Err(anyhow!("{panic}"))) {
        Ok(measurement) => measurement,
        Err(error) => {
            let judgement = Judgement::not_inspected(scan.job, format!("{error:#}"));
            let measurement = pitchline_reports::measurement(&judgement);
            block_in_place(|| station.store.add_result(scan.id, &measurement, None, ""))?;
            measurement
        }
    };
    (station.log)(&format!("{}: {}", scan.name, measurement.verdict.label()));
    station.changes.send_replace(());
    Ok(true)
}

fn inspect(station: &Station, scan: &ScanRecord, attempts: u32) -> Result<Measurement> {
    ensure!(attempts <= MOST_ATTEMPTS, "the station stopped {MOST_ATTEMPTS} times while at work on it");
    let general = || Ok(station.settings.recipe.clone());
    Ok(inspect_again(&station.store, scan, &Recipe::default(), general, &station.log)?.0)
}
