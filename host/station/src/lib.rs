//! The host station: takes scans from rigs, keeps them, inspects them in turn, and shows and publishes the results.
//!
//! ```text
//! rigs -> attend -> store -> queue -> store -> attend, web, mqtt, export
//! ```

mod attend;
pub mod export;
mod inspect;
mod live;
mod mqtt;
mod queue;
pub mod recipes;
mod spc;
pub mod store;
mod web;

use std::fs::File;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
pub use inspect::{inspect_again, inspect_folder};
pub use mqtt::Broker;
use pitchline_results::recipe::Recipe;
use store::Store;
use tokio::net::TcpListener;
use tokio::sync::watch;
pub use web::hash_password;

/// Takes a line of progress.
pub type Log = dyn Fn(&str) + Send + Sync;

pub struct Settings {
    /// For parts with no recipe of their own.
    pub recipe: Recipe,
    pub link: SocketAddr,
    pub web: SocketAddr,
    pub broker: Option<Broker>,
    /// The photos of passed scans are removed after this many days.
    pub keep_photos_days: Option<u32>,
}

pub struct Station {
    pub store: Store,
    settings: Settings,
    log: Box<Log>,
    live: live::Live,
    /// Wakes whatever waits for a scan or a result. Changes by other processes are seen within a second.
    changes: watch::Sender<()>,
    _only_server: File,
}

/// A station that holds its ports.
pub struct Listening {
    pub station: Arc<Station>,
    pub link: TcpListener,
    pub web: TcpListener,
}

impl Station {
    pub async fn listen(data: &Path, settings: Settings, log: Box<Log>) -> Result<Listening> {
        let store = Store::create_or_open(data)?;
        let lock = File::create(data.join("station.lock"))?;
        ensure!(lock.try_lock().is_ok(), "another `pitchline serve` is using {}", data.display());
        ensure!(
            settings.web.ip().is_loopback() || store.password()?.is_some(),
            "{} is not a loopback address, and no password is set: run `pitchline password`",
            settings.web
        );
        store.recover(&log)?;
        store.set_publishing(settings.broker.is_some())?;
        let bind = async |address: SocketAddr, option: &str| {
            TcpListener::bind(address)
                .await
                .with_context(|| format!("cannot listen on {address}: try another {option}"))
        };
        let (link, web) = (bind(settings.link, "--listen").await?, bind(settings.web, "--web").await?);
        let (live, changes) = Default::default();
        Ok(Listening { station: Arc::new(Self { store, settings, log, live, changes, _only_server: lock }), link, web })
    }

    /// Returns after the next change that `changes` has not seen, or after a second.
    async fn pause(changes: &mut watch::Receiver<()>) {
        tokio::time::timeout(std::time::Duration::from_secs(1), changes.changed()).await.ok();
    }
}

impl Listening {
    /// Runs until the process ends. Being killed at any moment loses nothing that was acknowledged.
    pub async fn serve(self) -> Result<()> {
        let Self { station, link, web } = self;
        let _announced = pitchline_link::discovery::announce(&station.store.station_name()?, link.local_addr()?)
            .inspect_err(|error| (station.log)(&format!("Rigs will need this host's address: {error:#}")));
        let mut tasks = tokio::task::JoinSet::new();
        tasks.spawn(attend::rigs(station.clone(), link));
        tasks.spawn(queue::work(station.clone()));
        tasks.spawn(mqtt::publish(station.clone()));
        tasks.spawn(web::serve(station, web));
        tasks.join_next().await.context("the station has nothing to do")??
    }
}
