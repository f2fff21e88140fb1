//! The link between a rig and its host: length-prefixed postcard messages over TCP.
//!
//! ```text
//! rig                          host
//!  | -- Hello ----------------> |
//!  | <---------------- Hello -- |
//!  | -- Manifest -------------> |   with the image sets
//!  | -- Frame, one each ------> |
//!  | <--------------- Stored -- |   once the scan is on disk
//!  | <------------- Measured -- |   or Refused, at any point
//! ```

mod message;
mod wire;

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
pub use message::{Hello, PROTOCOL_VERSION, ToHost, ToRig};
use pitchline_core::manifest::Recording;
use pitchline_core::measurement::Measurement;
use tokio::net::{TcpListener, TcpStream};
use wire::Wire;

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7461";
pub const LARGEST_SCAN_BYTES: usize = 2 << 30;
/// How long a peer may take over one message.
const PATIENCE: Duration = Duration::from_secs(60);
/// How long a host may take to inspect a scan, its queue included.
const PATIENCE_FOR_RESULT: Duration = Duration::from_secs(1800);

/// Nothing on the link is authenticated or encrypted, so it must not leave the machine.
fn require_loopback(address: SocketAddr) -> Result<()> {
    ensure!(
        address.ip().is_loopback(),
        "{address} is not a loopback address, and the link has no pairing: use 127.0.0.1, through an SSH tunnel between machines"
    );
    Ok(())
}

pub async fn listen(address: SocketAddr) -> Result<TcpListener> {
    require_loopback(address)?;
    TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))
}

/// The rig's side: sends a scan and waits for its measurement. `on_stored` gets the scan's name on the host.
pub async fn submit(host: SocketAddr, recording: &Recording, on_stored: impl FnOnce(&str)) -> Result<Measurement> {
    require_loopback(host)?;
    let stream = TcpStream::connect(host)
        .await
        .with_context(|| format!("no host answers at {host}: start `pitchline serve`"))?;
    let mut wire = Wire::new(stream)?;
    wire.send(&Hello::OURS).await?;
    Hello::agree(Hello::OURS, wire.receive(PATIENCE).await?)?;
    wire.send(&ToHost::Manifest(Box::new(recording.manifest.clone()))).await?;
    for file in &recording.files {
        wire.send(&ToHost::Frame(file.clone())).await?;
    }
    let mut on_stored = Some(on_stored);
    loop {
        match wire.receive(PATIENCE_FOR_RESULT).await? {
            ToRig::Stored { name } => on_stored.take().context("the host stored the scan twice")?(&name),
            ToRig::Measured(measurement) => return Ok(*measurement),
            ToRig::Refused { reason } => bail!("the host refused the scan: {reason}"),
        }
    }
}

/// The host's side of one rig's connection.
pub struct RigConnection(Wire);

impl RigConnection {
    pub async fn greet(stream: TcpStream) -> Result<Self> {
        let mut wire = Wire::new(stream)?;
        let hello = wire.receive(PATIENCE).await?;
        wire.send(&Hello::OURS).await?;
        Hello::agree(hello, Hello::OURS)?;
        Ok(Self(wire))
    }

    /// A scan whose manifest is sound and whose frames match their hashes.
    pub async fn receive(&mut self) -> Result<Recording> {
        let ToHost::Manifest(manifest) = self.0.receive(PATIENCE).await? else {
            bail!("a frame came before its manifest")
        };
        let (mut files, mut total) = (Vec::new(), 0);
        // Read to the end before judging: a rig that is still sending would not hear the refusal.
        for _ in &manifest.frames {
            let ToHost::Frame(file) = self.0.receive(PATIENCE).await? else {
                bail!("a second manifest came in place of a frame")
            };
            total += file.len();
            ensure!(total <= LARGEST_SCAN_BYTES, "the scan is larger than the limit of 2 GiB");
            files.push(file);
        }
        manifest.check().context("the manifest cannot be used")?;
        let recording = Recording { manifest: *manifest, files };
        recording.verify("".as_ref())?;
        Ok(recording)
    }

    pub async fn reply(&mut self, message: &ToRig) -> Result<()> {
        self.0.send(message).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_addresses_are_allowed() {
        for (address, allowed) in [("127.0.0.1:1", true), ("[::1]:1", true), ("0.0.0.0:1", false), ("[::]:1", false)] {
            assert_eq!(require_loopback(address.parse().unwrap()).is_ok(), allowed);
        }
    }
}
