//! Publishes each result, and each change to one. A message leaves the outbox only when the broker has taken it.
//!
//! It needs MQTT 5, since an older broker acknowledges a message that it denies.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rumqttc::v5::mqttbytes::QoS;
use rumqttc::v5::mqttbytes::v5::{Packet, PubAckReason};
use rumqttc::v5::{AsyncClient, Event, MqttOptions};
use rumqttc::{TlsConfiguration, Transport};
use tokio::task::block_in_place;
use tokio_rustls::rustls::ClientConfig;

use crate::store::scan_name;
use crate::{Station, tls};

pub struct Broker {
    host: String,
    port: u16,
    /// The user and the password.
    login: Option<(String, String)>,
    tls: Option<Arc<ClientConfig>>,
}

impl Broker {
    /// `authority` is a PEM file with the certificate that the broker's is signed by.
    pub fn at(address: &str, authority: Option<&Path>, login: Option<(String, String)>) -> Result<Self> {
        let is_tls = address.starts_with("mqtts://") || authority.is_some();
        let plain = address.trim_start_matches("mqtts://").trim_start_matches("mqtt://");
        let (host, port) = plain.rsplit_once(':').unwrap_or((plain, if is_tls { "8883" } else { "1883" }));
        let port = port.parse().ok().filter(|_| !host.is_empty() && !host.contains('/'));
        let port = port.with_context(|| format!("--broker takes HOST, HOST:PORT or mqtts://HOST, not {address}"))?;
        Ok(Self { host: host.to_owned(), port, login, tls: is_tls.then(|| tls::trusting(authority)).transpose()? })
    }
}

pub async fn publish(station: Arc<Station>) -> Result<()> {
    let Some(broker) = &station.settings.broker else { return std::future::pending().await };
    loop {
        let Err(error) = connected(&station, broker).await;
        let fault = format!("Results wait for the MQTT broker: {error}");
        if station.broker_fault.send_replace(Some(fault.clone())).as_ref() != Some(&fault) {
            log::warn!("{fault}");
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

async fn connected(station: &Station, broker: &Broker) -> Result<std::convert::Infallible> {
    let name = station.store.station_name()?;
    let topic = format!("pitchline/{name}/results");
    let mut options = MqttOptions::new(&name, &broker.host, broker.port);
    options.set_keep_alive(Duration::from_secs(20));
    if let Some((user, password)) = &broker.login {
        options.set_credentials(user, password);
    }
    if let Some(config) = &broker.tls {
        options.set_transport(Transport::Tls(TlsConfiguration::Rustls(config.clone())));
    }
    let (client, mut events) = AsyncClient::new(options, 4);
    let mut changes = station.changes.subscribe();
    let (acknowledge, mut acknowledged) = tokio::sync::mpsc::unbounded_channel();
    let listen = async {
        loop {
            match events.poll().await? {
                Event::Incoming(Packet::PubAck(answer)) => {
                    let is_taken = matches!(answer.reason, PubAckReason::Success | PubAckReason::NoMatchingSubscribers);
                    ensure!(is_taken, "it denies {topic} ({:?}): allow this station to publish there", answer.reason);
                    station.broker_fault.send_replace(None);
                    acknowledge.send(())?;
                }
                Event::Incoming(Packet::ConnAck(_))
                    if block_in_place(|| station.store.next_to_publish())?.is_none() =>
                {
                    station.broker_fault.send_replace(None);
                }
                _ => {}
            }
        }
    };
    let send = async {
        loop {
            let Some((letter, result)) = block_in_place(|| station.store.next_to_publish())? else {
                Station::pause(&mut changes).await;
                continue;
            };
            let message =
                serde_json::json!({"station": name, "scan": station.store.scan(result.scan)?, "result": result});
            client.publish(&topic, QoS::AtLeastOnce, false, message.to_string()).await?;
            acknowledged.recv().await;
            block_in_place(|| station.store.published(letter))?;
            log::debug!("Published a result of {} to {topic}", scan_name(result.scan));
        }
    };
    tokio::select! {
        fault = listen => fault,
        fault = send => fault,
    }
}
