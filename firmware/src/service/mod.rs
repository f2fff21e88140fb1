//! The rig left running. One thread works the machine, and the others share a service with it.
//!
//! ```text
//! button, cell, barcode ---\
//! socket <-> service -> worker -> spool -> dispatch -> host
//! host <-> heartbeat -/  \------ lamps <- service <- verdict
//! ```

mod ahead;
mod barcode;
mod cell;
mod client;
mod dispatch;
mod heartbeat;
mod machine_worker;
mod requests;
mod socket;
mod state;
mod status;
mod upkeep;

use std::fs::File;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use pitchline_devices::{Board, Devices};
use pitchline_files as files;
use pitchline_vision::Detector;
pub use requests::{Preview, Reply, Request, Task};
use sd_notify::NotifyState;
pub use socket::Connection;
pub use state::BUSY;
use state::ServiceState;

use crate::config::Config;
use crate::machine::Rig;

/// Dropping it stops the rig.
pub struct Service {
    service: Arc<ServiceState>,
    heartbeats: Arc<AtomicU64>,
    /// They hold pins, and are waited for.
    workers: Vec<JoinHandle<Result<()>>>,
    helpers: Vec<JoinHandle<Result<()>>>,
    socket: Option<PathBuf>,
    _only_service: File,
}

/// Held by whichever program has the pins.
pub fn lock(config: &Config) -> Result<File> {
    files::create_folder(&config.state)?;
    let lock = File::open(&config.state).with_context(|| format!("{} cannot be opened", config.state.display()))?;
    ensure!(lock.try_lock().is_ok(), "another pitchline-rig is working this rig: give its --socket, or stop it");
    Ok(lock)
}

fn spawn(
    service: &Arc<ServiceState>,
    work: impl FnOnce(&Arc<ServiceState>) -> Result<()> + Send + 'static,
) -> JoinHandle<Result<()>> {
    let service = service.clone();
    std::thread::spawn(move || work(&service))
}

impl Service {
    /// `open` is called once no other program has the pins.
    pub fn start<B: Board>(
        config: Config,
        open: impl FnOnce(&Config) -> Result<Devices<B>>,
        detector: Detector,
        pairing: PathBuf,
    ) -> Result<Self> {
        let only_service = lock(&config)?;
        let mut devices = open(&config)?;
        let cell = devices.cell.take().filter(|_| config.pins.cell.is_some());
        let rig = Rig::new(config.clone(), devices)?;
        let heartbeats = rig.guard.heartbeats.clone();
        let service = Arc::new(ServiceState::open(config, pairing, rig.guard.shutdown.clone())?);
        let mut workers = vec![spawn(&service, move |service| machine_worker::run(rig, &detector, service))];
        workers.extend(cell.map(|pins| spawn(&service, move |service| cell::run(pins, service))));
        let mut helpers = vec![spawn(&service, dispatch::run), spawn(&service, heartbeat::run)];
        let reader = service.config.barcode_reader.clone();
        helpers.extend(reader.map(|path| spawn(&service, move |service| barcode::run(&path, service))));
        Ok(Self { service, heartbeats, workers, helpers, socket: None, _only_service: only_service })
    }

    /// Only this user and its group can open the socket.
    pub fn listen(&mut self, path: &Path) -> Result<()> {
        let listener = socket::bind(path)?;
        self.socket = Some(path.to_owned());
        self.helpers.push(spawn(&self.service, move |service| socket::accept(&listener, service)));
        Ok(())
    }

    /// As through the socket, from within this program.
    pub fn ask(&self, request: &Request) -> Result<Connection> {
        let ((near, far), service) = (UnixStream::pair()?, self.service.clone());
        std::thread::spawn(move || socket::attend(far, &service));
        Connection::over(near, request)
    }

    /// The rig comes to rest and the service ends when this is set.
    pub fn shutdown(&self) -> Arc<AtomicBool> {
        self.service.shutdown.clone()
    }

    /// Returns at the shutdown, or when a thread has died. Feeds systemd's watchdog while the worker is not stuck.
    pub fn run(&self) -> Result<()> {
        sd_notify::notify(&[NotifyState::Ready])?;
        for tick in (0..20).cycle() {
            if self.workers.iter().chain(&self.helpers).any(JoinHandle::is_finished) {
                break;
            }
            if tick == 0 && self.heartbeats.swap(0, Ordering::Relaxed) > 0 {
                sd_notify::notify(&[NotifyState::Watchdog])?;
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(())
    }

    /// Brings the rig to rest, and tells why a thread has died.
    /// Helpers may be waiting on the network. They hold nothing that a power cut would not also take, and are left.
    pub fn stop(&mut self) -> Result<()> {
        self.service.shutdown.store(true, Ordering::Relaxed);
        let ended = self.workers.drain(..).chain(self.helpers.drain(..).filter(JoinHandle::is_finished));
        let outcomes: Vec<_> =
            ended.map(|thread| thread.join().unwrap_or(Err(anyhow!("a thread of the rig panicked")))).collect();
        self.socket.take().map(std::fs::remove_file);
        outcomes.into_iter().collect()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.stop().ok();
    }
}
