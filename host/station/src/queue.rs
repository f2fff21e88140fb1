//! Inspects the stored scans in turn, since one inspection uses every core, and applies the rule for old photos.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use pitchline_judge::Judgement;
use pitchline_results::recipe::Recipe;
use pitchline_results::verdict::Verdict;
use tokio::task::{block_in_place, spawn_blocking};

use crate::recipes::Chosen;
use crate::store::{NewResult, Turn};
use crate::{Order, STEPS, Station, inspect_stored};

/// A scan during which the station has died this often may be the cause.
const MOST_ATTEMPTS: u32 = 5;
const TIDY_EVERY: Duration = Duration::from_secs(3600);

pub async fn work(station: Arc<Station>) -> Result<()> {
    let mut changes = station.changes.subscribe();
    let mut tidy_at = Instant::now();
    loop {
        let mut done = inspect_next(&station).await;
        if Instant::now() >= tidy_at && matches!(done, Ok(false)) {
            tidy_at = Instant::now() + TIDY_EVERY;
            done = block_in_place(|| tidy(&station)).map(|()| false);
        }
        if !done.inspect_err(|error| log::error!("{error:#}")).unwrap_or(false) {
            Station::pause(&mut changes).await;
        }
    }
}

fn tidy(station: &Station) -> Result<()> {
    station.store.note_working_day()?;
    station.settings.keep_photos_days.iter().try_for_each(|&days| station.store.remove_old_photos(days))
}

/// Returns whether there was a scan.
async fn inspect_next(station: &Arc<Station>) -> Result<bool> {
    let Some(turn) = block_in_place(|| station.store.start_next())?.map(Arc::new) else { return Ok(false) };
    log::debug!("Inspecting {}, attempt {}", turn.scan.name, turn.attempts);
    let (worker, own) = (station.clone(), turn.clone());
    let inspected =
        spawn_blocking(move || inspect(&worker, &own)).await.unwrap_or_else(|panic| Err(anyhow!("{panic}")));
    match inspected {
        Ok(verdict) => log::info!("{}: {}", turn.scan.name, verdict.label()),
        Err(error) => {
            log::error!("{}: not inspected, since {error:#}", turn.scan.name);
            block_in_place(|| give_up(station, &turn, &format!("{error:#}")))?;
        }
    }
    station.changes.send_replace(());
    Ok(true)
}

fn inspect(station: &Station, Turn { scan, attempts, request }: &Turn) -> Result<Verdict> {
    ensure!(*attempts <= MOST_ATTEMPTS, "the station stopped {MOST_ATTEMPTS} times while at work on it");
    let general = &|| Ok(station.settings.recipe.clone());
    let order = Order { given: &Recipe::default(), general, request: request.as_ref() };
    let on_step = |step: &str| log::debug!(target: STEPS, "{step}");
    let (measurement, _) = inspect_stored(&station.store, scan, order, &on_step)?;
    Ok(measurement.verdict)
}

/// A scan with no result becomes undecided, and any other keeps its verdict.
fn give_up(station: &Station, Turn { scan, request, .. }: &Turn, cause: &str) -> Result<()> {
    let store = &station.store;
    if scan.result.is_none() {
        let measurement =
            &pitchline_reports::measurement(&Judgement::not_inspected(scan.job.clone(), cause.to_owned()));
        let chosen = &Chosen::default();
        store.add_result(
            scan.id,
            &NewResult { measurement, report: None, chosen, request: None, is_out_of_control: false },
        )?;
    } else if store.scan(scan.id)?.is_queued {
        store.refuse_request(scan.id, request.as_ref().map(|entry| entry.id), cause)?;
    }
    Ok(())
}
