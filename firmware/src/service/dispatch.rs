//! Empties the spool to the host, oldest first, and fetches the verdicts that someone waits for.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Error, Result};
use pitchline_link::Cut;

use super::Reply;
use super::state::ServiceState;
use crate::host_client::HostClient;
use crate::progress::Progress;
use crate::spool::Item;

const RETRY: Duration = Duration::from_secs(30);

pub fn run(service: &Arc<ServiceState>) -> Result<()> {
    while !service.is_closing() {
        let trouble = send_all(service).err().map(|error| format!("{error:#}"));
        let mut state = service.state();
        if let Some(trouble) = trouble.as_ref().filter(|_| state.spool_trouble != trouble) {
            log::warn!("Scans wait in the spool: {trouble}");
        }
        state.spool_trouble = trouble;
        drop(state);
        service.await_news(RETRY);
    }
    Ok(())
}

/// One scan that is damaged or refused does not hold up the rest. Returns the first trouble.
fn send_all(service: &Arc<ServiceState>) -> Result<()> {
    let (waiting, mut first_trouble) = (service.spool.waiting()?, Ok(()));
    if waiting.is_empty() {
        return Ok(());
    }
    // After trouble, see that the host takes this rig at all before reading every scan for it.
    let had_trouble = service.state().spool_trouble.is_some();
    let host_client = service
        .host_client()
        .and_then(|host_client| had_trouble.then(|| host_client.greet()).transpose().map(|_| host_client));
    let host_client = host_client.inspect_err(|error| dismiss_clients(service, &waiting, error))?;
    for (place, &number) in waiting.iter().enumerate().take_while(|_| !service.is_closing()) {
        let Err(error) = send(service, host_client.clone(), number) else { continue };
        let is_host_away = error.is::<Cut>();
        dismiss_clients(service, if is_host_away { &waiting[place..] } else { &waiting[place..=place] }, &error);
        first_trouble = first_trouble.and(Err(error));
        if is_host_away {
            break;
        }
    }
    first_trouble
}

/// The lamps go on waiting for the host, and a command does not.
fn dismiss_clients(service: &ServiceState, numbers: &[u64], error: &Error) {
    for &number in numbers {
        let cause =
            format!("the scan waits in {} until the host takes it: {error:#}", service.spool.path(number).display());
        service.state().clients.remove(&number).map(|client| client.reply(Reply::Error(cause)));
    }
}

fn send(service: &Arc<ServiceState>, host_client: HostClient, number: u64) -> Result<()> {
    match service.spool.load(number)? {
        Item::Check { passed } => host_client.report_check(passed)?,
        Item::Scan(recording) => {
            let progress = |sent, of| service.state().tell(number, Progress::count("Sent", sent, of));
            let ((scan, name), service) = (host_client.upload(&recording, progress)?, service.clone());
            let line = format!("Stored on the host as {name}");
            log::info!("{line}");
            service.state().tell(number, Progress::Note(line));
            if service.state().awaits(number) {
                std::thread::spawn(move || fetch_verdict(&service, &host_client, number, scan, &name));
            } else {
                service.state().clients.remove(&number);
            }
        }
    }
    service.spool.remove(number)
}

fn fetch_verdict(service: &ServiceState, host_client: &HostClient, number: u64, scan: u64, name: &str) {
    let is_wanted = || !service.is_closing() && service.state().awaits(number);
    while is_wanted() {
        match host_client.verdict(scan, is_wanted) {
            Ok(None) => {}
            Ok(Some(measurement)) => {
                log::info!("The host's verdict on {name}: {}", measurement.verdict.label());
                service.state().conclude(number, Ok(measurement));
            }
            Err(error) if error.is::<Cut>() => {
                let cause = format!("{name} is stored, and its verdict will be on the station's page: {error:#}");
                service.state().clients.remove(&number).map(|client| client.reply(Reply::Error(cause)));
                std::thread::sleep(Duration::from_secs(1));
            }
            Err(error) => {
                let cause = format!("{name} has no verdict: {error:#}");
                log::error!("{cause}");
                service.state().conclude(number, Err(cause));
            }
        }
    }
    service.state().clients.remove(&number);
}
