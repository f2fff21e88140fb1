//! What the service's threads share: what the rig is doing, what it remembers, and who waits for a verdict.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use pitchline_devices::CameraSettings;
use pitchline_link::{Assignment, Report, RigState};
use pitchline_results::measurement::Measurement;
use pitchline_results::verdict::Verdict;

use super::barcode::Pending;
use super::client::Client;
use super::{Reply, Task};
use crate::certificate::{Certificate, Time};
use crate::config::Config;
use crate::host_client::HostClient;
use crate::jobs::Jobs;
use crate::machine::{Lateness, Signal};
use crate::progress::Progress;
use crate::spool::Spool;

pub const BUSY: &str = "the rig is busy: `pitchline-rig status` says with what";

/// What has come of the latest scan. Nothing else reaches the lamps.
#[derive(Clone, Debug, PartialEq)]
pub enum Latest {
    Nothing,
    /// With its number in the spool.
    Waiting(u64),
    Judged(Verdict),
    Fault(String),
}

pub struct State {
    pub jobs: Jobs,
    pub certificate: Certificate,
    pub latest: Latest,
    /// `None` while the machine is free.
    pub activity: Option<RigState>,
    pub next_task: Option<(Task, Client)>,
    pub is_stopped: bool,
    pub lateness: Lateness,
    /// As they were last read.
    pub camera_settings: Option<CameraSettings>,
    /// The station's name, or why it cannot be reached.
    pub host: Result<String, String>,
    /// Why the spool's oldest scan has not gone.
    pub spool_trouble: Option<String>,
    pub barcode: Pending,
    /// Why the barcode reader cannot be read.
    pub barcode_trouble: Option<String>,
    /// The host's time, and when that was.
    pub hosts_time: Option<(i64, Instant)>,
    /// The id of the last of its orders that was taken.
    pub last_order: Option<u64>,
    /// By their scans' numbers in the spool.
    pub clients: BTreeMap<u64, Client>,
    /// Something new is in the spool, or the host is back.
    has_news: bool,
}

pub struct ServiceState {
    pub config: Config,
    pub spool: Spool,
    pub pairing: PathBuf,
    pub shutdown: Arc<AtomicBool>,
    state: Mutex<State>,
    news: Condvar,
}

impl State {
    pub fn now(&self) -> Time {
        let hosts = self.hosts_time.map(|(seconds, at)| seconds.saturating_add(at.elapsed().as_secs() as i64));
        Time { seconds: hosts.unwrap_or_else(pitchline_link::time), is_sure: hosts.is_some() }
    }

    pub fn signal(&self) -> Signal {
        match &self.latest {
            _ if self.is_stopped => Signal::Fault,
            Latest::Nothing => Signal::Dark,
            Latest::Waiting(_) => Signal::WaitingForHost,
            Latest::Judged(verdict) => Signal::Verdict(*verdict),
            Latest::Fault(_) => Signal::Fault,
        }
    }

    /// Returns a line that names the job.
    pub fn assign(&mut self, assignment: Assignment) -> Result<String> {
        self.jobs.assign(assignment)?;
        self.barcode = Pending::default();
        Ok(format!("Job: {}", self.jobs.current().job))
    }

    pub fn is_free(&self) -> bool {
        self.activity.is_none() && !self.is_stopped
    }

    pub fn report(&self) -> Report {
        let state = self.activity.unwrap_or(match self.signal() {
            Signal::WaitingForHost => RigState::Sending,
            Signal::Fault => RigState::Fault,
            _ => RigState::Ready,
        });
        let calibration_fault = self.certificate.standing(self.camera_settings.as_ref(), self.now()).err();
        let Assignment { job, recipe } = self.jobs.current().clone();
        Report { state, job, recipe, calibration_fault, order: self.last_order, has_unsent: false }
    }

    /// The last verdict is gone from here on, since the part in the chuck may be another.
    pub fn begin(&mut self, task: Task, client: Client) -> Result<()> {
        // A scan's answer can reach its client before the machine has rested, and the next command must not be refused then.
        let is_handed_over = !matches!(self.latest, Latest::Nothing) && self.next_task.is_none();
        ensure!(self.activity.is_none() || is_handed_over, BUSY);
        let is_scan = matches!(task, Task::Scan(_));
        self.activity = Some(if is_scan { RigState::Scanning { frame: 0, of: 0 } } else { RigState::Attended });
        (self.latest, self.next_task) = (Latest::Nothing, Some((task, client)));
        Ok(())
    }

    /// Whether the lamps or a command wait for this scan's verdict.
    pub fn awaits(&self, number: u64) -> bool {
        self.latest == Latest::Waiting(number)
            || self.clients.get(&number).is_some_and(|client| !client.has_left.load(Ordering::Relaxed))
    }

    pub fn tell(&self, number: u64, progress: Progress) {
        self.clients.get(&number).map(|client| client.reply(Reply::Progress(progress)));
    }

    pub fn conclude(&mut self, number: u64, outcome: Result<Measurement, String>) {
        if self.latest == Latest::Waiting(number) {
            self.latest = outcome
                .as_ref()
                .map_or_else(|cause| Latest::Fault(cause.clone()), |result| Latest::Judged(result.verdict));
        }
        let reply = outcome.map_or_else(Reply::Error, |measurement| Reply::Verdict(measurement.into()));
        self.clients.remove(&number).map(|client| client.reply(reply));
    }
}

impl ServiceState {
    pub fn open(config: Config, pairing: PathBuf, shutdown: Arc<AtomicBool>) -> Result<Self> {
        let state = Mutex::new(State {
            jobs: Jobs::open(&config.state)?,
            certificate: Certificate::open(&config)?,
            latest: Latest::Nothing,
            activity: None,
            next_task: None,
            is_stopped: false,
            lateness: Lateness::default(),
            camera_settings: None,
            host: Err("not reached yet".to_owned()),
            spool_trouble: None,
            barcode: Pending::default(),
            barcode_trouble: None,
            hosts_time: None,
            last_order: None,
            clients: BTreeMap::new(),
            has_news: false,
        });
        Ok(Self { spool: Spool::open(&config.spool)?, config, pairing, shutdown, state, news: Condvar::new() })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_closing(&self) -> bool {
        self.shutdown.load(Ordering::Relaxed)
    }

    /// Read anew each time, so that pairing needs no restart.
    pub fn host_client(&self) -> Result<HostClient> {
        HostClient::load(&self.pairing, self.config.host.clone())
    }

    pub fn announce_news(&self) {
        self.state().has_news = true;
        self.news.notify_all();
    }

    pub fn await_news(&self, longest: Duration) {
        let waited = self.news.wait_timeout_while(self.state(), longest, |state| !state.has_news);
        waited.unwrap_or_else(PoisonError::into_inner).0.has_news = false;
    }
}
