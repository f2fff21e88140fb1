//! `serve`: runs the station.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use pitchline_console::{logging, say};
use pitchline_station::{Broker, Https, Settings, Station};

use crate::Part;
use crate::station::Data;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    data: Data,
    /// Where rigs connect. Only paired ones are served.
    #[arg(long, default_value_t = ([0, 0, 0, 0], pitchline_link::DEFAULT_PORT).into(), value_name = "ADDRESS")]
    listen: SocketAddr,
    /// Where the web page is. Any address but loopback needs a user, and is served over HTTPS.
    #[arg(long, default_value = "127.0.0.1:7460", value_name = "ADDRESS")]
    web: SocketAddr,
    /// The page's certificate, as a PEM file [default: one that the station makes].
    #[arg(long, value_name = "FILE", requires = "key")]
    certificate: Option<PathBuf>,
    /// That certificate's private key, as a PEM file.
    #[arg(long, value_name = "FILE", requires = "certificate")]
    key: Option<PathBuf>,
    /// Serves HTTPS on loopback too.
    #[arg(long)]
    https: bool,
    /// Serves plain HTTP at any address, for a station behind a proxy that encrypts.
    #[arg(long, conflicts_with_all = ["https", "certificate"])]
    plain_http: bool,
    /// Publishes each result to this MQTT broker, as PITCHLINE_MQTT_USER with PITCHLINE_MQTT_PASSWORD if they are set.
    #[arg(long, value_name = "[mqtts://]HOST[:PORT]")]
    broker: Option<String>,
    /// Uses TLS to the broker, and trusts the certificates in this PEM file [default for mqtts: the system's].
    #[arg(long, value_name = "FILE", requires = "broker")]
    broker_ca: Option<PathBuf>,
    /// Removes the photos of passed scans after this many days on which the station ran [default: never].
    #[arg(long, value_name = "DAYS", value_parser = clap::value_parser!(u32).range(1..))]
    remove_photos_after: Option<u32>,
    #[command(flatten)]
    part: Part,
    #[command(flatten)]
    logging: logging::Options,
}

pub fn run(options: Options) -> Result<()> {
    options.logging.start();
    let [user, password] = ["PITCHLINE_MQTT_USER", "PITCHLINE_MQTT_PASSWORD"].map(|name| std::env::var(name).ok());
    let login = user.map(|user| (user, password.unwrap_or_default()));
    let https = match options.certificate.zip(options.key) {
        Some((certificate, key)) => Https::With { certificate, key },
        None if options.https => Https::Always,
        None if options.plain_http => Https::Never,
        None => Https::BeyondLoopback,
    };
    let settings = Settings {
        recipe: options.part.recipe()?,
        link: options.listen,
        web: options.web,
        https,
        broker: options.broker.map(|address| Broker::at(&address, options.broker_ca.as_deref(), login)).transpose()?,
        keep_photos_days: options.remove_photos_after,
    };
    let data = &options.data.folder;
    tokio::runtime::Runtime::new()?.block_on(async {
        let station = Station::listen(data, settings).await?;
        say(&format!("Listening on {}; scans go to {}", station.link.local_addr()?, data.display()));
        say(&format!("Results: {}", station.page_address()?));
        station.serve().await
    })
}
