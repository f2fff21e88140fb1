//! Tells the host what the rig is doing, and takes its orders and its time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use pitchline_link::{Assignment, ORDERS_LAPSE, Orders, ScanOrder};
use pitchline_scan::manifest::Job;

use super::Task;
use super::client::Client;
use super::state::{ServiceState, State};
use crate::host_client::runtime;

const BEAT: Duration = Duration::from_millis(500);

pub fn run(service: &Arc<ServiceState>) -> Result<()> {
    let runtime = runtime()?;
    while !service.is_closing() {
        if let Err(error) = runtime.block_on(attend(service)) {
            let was_reached = std::mem::replace(&mut service.state().host, Err(format!("{error:#}"))).is_ok();
            let level = if was_reached { log::Level::Warn } else { log::Level::Debug };
            log::log!(level, "The host cannot be reached: {error:#}");
            std::thread::sleep(2 * BEAT);
        }
    }
    Ok(())
}

async fn attend(service: &ServiceState) -> Result<()> {
    let host_client = service.host_client()?;
    let mut host = host_client.connect().await?;
    while !service.is_closing() {
        let mut report = service.state().report();
        report.has_unsent = service.spool.waiting().map_or(true, |waiting| !waiting.is_empty());
        let sent_at = Instant::now();
        let orders = host.report(report).await?;
        // A link that has stalled delivers what the host said long ago, its time included.
        if sent_at.elapsed() > ORDERS_LAPSE {
            continue;
        }
        let has_orders = orders.scan.is_some() || orders.assignment.is_some();
        let was_away = {
            let mut state = service.state();
            obey(&mut state, orders)?;
            std::mem::replace(&mut state.host, Ok(host_client.to_string())).is_err()
        };
        if was_away {
            log::info!("Connected to {host_client}");
            service.announce_news();
        }
        // The host waits for the report that confirms its orders.
        if !has_orders {
            tokio::time::sleep(BEAT).await;
        }
    }
    Ok(())
}

fn obey(state: &mut State, Orders { scan, assignment, time }: Orders) -> Result<()> {
    state.hosts_time = Some((time, Instant::now()));
    // A scan that was ordered under a new job must not run under the old one.
    assignment.map(|assignment| state.assign(assignment)).transpose()?;
    if let Some(ScanOrder { id, serial }) = scan {
        let task = Task::Scan(Assignment { job: Job { serial, ..Job::default() }, recipe: None });
        // An order that crossed a press of the rig's own button lapses.
        if state.begin(task, Client::host(id)).is_ok() {
            state.last_order = Some(id);
        }
    }
    Ok(())
}
