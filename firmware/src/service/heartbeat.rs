//! Tells the host what the rig is doing, and takes its orders and its time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use pitchline_link::{Assignment, Orders};

use super::Task;
use super::client::Client;
use super::state::ServiceState;
use crate::host_client::runtime;

const BEAT: Duration = Duration::from_millis(500);

pub fn run(service: &Arc<ServiceState>) -> Result<()> {
    let runtime = runtime()?;
    while !service.is_closing() {
        if let Err(error) = runtime.block_on(attend(service)) {
            service.state().host = Err(format!("{error:#}"));
            std::thread::sleep(2 * BEAT);
        }
    }
    Ok(())
}

async fn attend(service: &ServiceState) -> Result<()> {
    let host_client = service.host_client()?;
    let mut host = host_client.connect().await?;
    while !service.is_closing() {
        let report = service.state().report();
        let Orders { scan, assignment, time } = host.report(report).await?;
        let was_away = {
            let mut state = service.state();
            state.hosts_time = Some((time, Instant::now()));
            // A scan that was ordered under a new job must not run under the old one.
            assignment.map(|assignment| state.jobs.assign(assignment)).transpose()?;
            // An order that crossed a press of the rig's own button lapses.
            scan.then(|| state.begin(Task::Scan(Assignment::default()), Client::nobody()));
            std::mem::replace(&mut state.host, Ok(host_client.to_string())).is_err()
        };
        if was_away {
            service.announce_news();
        }
        tokio::time::sleep(BEAT).await;
    }
    Ok(())
}
