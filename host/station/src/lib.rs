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
pub mod papers;
mod queue;
pub mod recipes;
pub mod store;
mod teaching;
mod tls;
mod web;

use std::fs::File;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
pub use inspect::{NewFile, Order, add_file, inspect_folder, inspect_stored};
pub use mqtt::Broker;
use pitchline_results::recipe::Recipe;
use store::Store;
pub use tls::Https;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;

/// The `log` target of an inspection's steps.
pub const STEPS: &str = "pitchline_station::steps";

/// Is told what an inspection is about to do.
pub type OnStep<'a> = &'a (dyn Fn(&str) + Sync);
/// Is told how many items are done, and how many there are.
pub type OnProgress<'a> = &'a dyn Fn(usize, usize);

pub struct Settings {
    /// For parts with no recipe of their own.
    pub recipe: Recipe,
    pub link: SocketAddr,
    pub web: SocketAddr,
    pub https: Https,
    pub broker: Option<Broker>,
    /// The photos of passed scans are removed after this many days.
    pub keep_photos_days: Option<u32>,
}

impl Settings {
    /// On any free ports of this machine.
    pub fn on_loopback() -> Self {
        let any = ([127, 0, 0, 1], 0).into();
        Self {
            recipe: Recipe::default(),
            link: any,
            web: any,
            https: Https::default(),
            broker: None,
            keep_photos_days: None,
        }
    }
}

pub struct Station {
    pub store: Store,
    settings: Settings,
    live: live::Live,
    /// Wakes whatever waits for a scan or a result. Changes by other processes are seen within a second.
    changes: watch::Sender<()>,
    broker_fault: watch::Sender<Option<String>>,
    passwords: web::Passwords,
    /// Held while a file is taken in or a part is taught.
    file_turn: tokio::sync::Mutex<()>,
    is_encrypted: bool,
    _only_server: File,
}

/// A station that holds its ports.
pub struct Listening {
    pub station: Arc<Station>,
    pub link: TcpListener,
    pub web: TcpListener,
    tls: Option<TlsAcceptor>,
}

impl Station {
    pub async fn listen(data: &Path, settings: Settings) -> Result<Listening> {
        let store = Store::create_or_open(data)?;
        let lock = File::create(data.join(store::LOCK))?;
        ensure!(lock.try_lock().is_ok(), "another `pitchline serve` is using {}", data.display());
        ensure!(
            settings.web.ip().is_loopback() || store.has_accounts()?,
            "{} is not a loopback address, and no password is set: add a user with `pitchline user add NAME --role administrator`",
            settings.web
        );
        store.recover()?;
        store.set_publishing(settings.broker.is_some())?;
        store.set_general_recipe(&settings.recipe)?;
        let tls = settings.https.acceptor(data, settings.web.ip())?;
        let bind = async |address: SocketAddr, option: &str| {
            TcpListener::bind(address)
                .await
                .with_context(|| format!("cannot listen on {address}: try another {option}"))
        };
        let (link, web) = (bind(settings.link, "--listen").await?, bind(settings.web, "--web").await?);
        let (live, changes, broker_fault, passwords, file_turn) = Default::default();
        let is_encrypted = tls.is_some();
        let station = Self {
            store,
            settings,
            live,
            changes,
            broker_fault,
            passwords,
            file_turn,
            is_encrypted,
            _only_server: lock,
        };
        Ok(Listening { station: Arc::new(station), link, web, tls })
    }

    /// Returns after the next change that `changes` has not seen, or after a second.
    async fn pause(changes: &mut watch::Receiver<()>) {
        tokio::time::timeout(std::time::Duration::from_secs(1), changes.changed()).await.ok();
    }
}

impl Listening {
    pub fn page_address(&self) -> Result<String> {
        Ok(format!("{}://{}", if self.tls.is_some() { "https" } else { "http" }, self.web.local_addr()?))
    }

    /// Runs until the process ends. Being killed at any moment loses nothing that was acknowledged.
    pub async fn serve(self) -> Result<()> {
        let Self { station, link, web, tls } = self;
        let _announced = pitchline_link::discovery::announce(&station.store.station_name()?, link.local_addr()?)
            .inspect_err(|error| log::warn!("Rigs will need this host's address: {error:#}"));
        let mut tasks = tokio::task::JoinSet::new();
        tasks.spawn(attend::rigs(station.clone(), link));
        tasks.spawn(queue::work(station.clone()));
        tasks.spawn(mqtt::publish(station.clone()));
        tasks.spawn(web::serve(station, web, tls));
        tasks.join_next().await.context("the station has nothing to do")??
    }
}
