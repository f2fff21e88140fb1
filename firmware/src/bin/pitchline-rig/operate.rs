//! Takes a command to the running service. Where there is none, the command starts one of its own.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use pitchline_console::say;
use pitchline_link::Assignment;
use pitchline_rig::config::Config;
use pitchline_rig::host_client::HostClient;
use pitchline_rig::service::{Connection, Request, Service, Task};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use crate::follow::follow;
use crate::options::{Command, Paths};
use crate::preview::Viewer;
use crate::{PAIRING, accept, drivers, support};

const CONFIG: &str = "/etc/pitchline/rig.toml";

impl Paths {
    pub fn config_path(&self) -> &Path {
        self.config.as_deref().unwrap_or(CONFIG.as_ref())
    }

    pub fn config(&self) -> Result<Config> {
        Config::read(self.config_path())
    }

    pub fn pairing(&self) -> PathBuf {
        self.pairing.clone().unwrap_or(PAIRING.into())
    }

    fn start(&self) -> Result<Service> {
        let service = drivers::start(self.config()?, self.model.as_deref(), self.pairing())?;
        for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT] {
            signal_hook::flag::register(signal, service.shutdown())?;
        }
        Ok(service)
    }

    /// `None` if no service is running. One that is has its own files.
    fn connect(&self, request: &Request) -> Result<Option<Connection>> {
        if self.config.is_none() && self.pairing.is_none() && self.model.is_none() {
            return Connection::open(&self.socket, request);
        }
        let is_running = Connection::open(&self.socket, &Request::Status)?.is_some();
        ensure!(!is_running, "the service is running with its own --config, --pairing and --model: leave those out");
        Ok(None)
    }

    /// Returns the exit status.
    fn ask(&self, request: &Request, viewer: Option<Viewer>) -> Result<u8> {
        match self.connect(request)? {
            Some(connection) => follow(connection, viewer),
            None if matches!(request, Request::Status) => {
                bail!("the rig's service is not running: see `systemctl status pitchline-rig`")
            }
            None => {
                let service = self.start()?;
                follow(service.ask(request)?, viewer)
            }
        }
    }
}

/// Returns the exit status.
pub fn run(command: Command) -> Result<u8> {
    let (paths, request) = match command {
        Command::Run { job, logging, paths } => {
            logging.start();
            let (assignment, mut service) = (job.assignment()?, paths.start()?);
            if assignment != Assignment::default() {
                let request = Request::Assign(assignment);
                follow(service.ask(&request)?, None)?;
            }
            service.listen(&paths.socket)?;
            log::info!("Ready: press the button");
            return service.run().and_then(|()| service.stop()).map(|()| 0);
        }
        Command::Rest(paths) => return drivers::rest(paths.config()?).map(|()| 0),
        Command::Pair { code, host, paths } => {
            let request = Request::Pair { code: code.clone(), host: host.clone() };
            if let Some(connection) = paths.connect(&request)? {
                return follow(connection, None);
            }
            let host_client = HostClient::pair(host, &code)?;
            host_client.save(&paths.pairing())?;
            say(&format!("Paired with {host_client}"));
            return Ok(0);
        }
        Command::Preview { options, paths } => {
            let (viewer, request) = Viewer::new(options)?;
            return paths.ask(&request, Some(viewer));
        }
        Command::Accept { options, paths } => {
            let own = paths.connect(&Request::Status)?.is_none().then(|| paths.start()).transpose()?;
            return accept::run(&options, &|request| match &own {
                Some(service) => service.ask(request),
                None => paths.connect(request)?.context("the rig's service has stopped"),
            });
        }
        Command::Support { out, paths } => return support::run(&out, &paths).map(|()| 0),
        Command::Calibrate { pins, photos, paths } => match pins[..] {
            [small, large] => (paths, Request::Do(Task::Calibrate { pins_mm: [small, large] })),
            _ => return crate::lens::run(&photos).map(|()| 0),
        },
        Command::Scan { job, paths } => (paths, Request::Do(Task::Scan(job.assignment()?))),
        Command::Job { job, paths, .. } => (paths, Request::Assign(job.assignment()?)),
        Command::Status(paths) => (paths, Request::Status),
        Command::Doctor(paths) => (paths, Request::Do(Task::Doctor)),
        Command::Check { pin, paths } => (paths, Request::Do(Task::Check { pin_mm: pin })),
    };
    paths.ask(&request, None)
}
