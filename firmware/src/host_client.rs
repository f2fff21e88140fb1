//! Carries scans and checks to the host, over cuts.

use std::fmt;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use backon::{ExponentialBuilder, Retryable};
use pitchline_files as files;
use pitchline_link::{Cut, HostConnection, Pairing};
use pitchline_results::measurement::Measurement;
use pitchline_scan::manifest::Recording;
use serde::{Deserialize, Serialize};
use tokio::runtime::{Builder, Runtime};

/// A host that has stopped answering is tried again for this long.
const PATIENCE_AFTER_CUT: Duration = Duration::from_secs(30);
/// The pause between two tries doubles from the first of these to the second.
const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const PATIENCE_FOR_VERDICT: Duration = Duration::from_secs(1800);

/// The way to the host, as the pairing file holds it.
#[derive(Clone, Serialize, Deserialize)]
pub struct HostClient {
    #[serde(flatten)]
    pub pairing: Pairing,
    /// With none, the station is found by mDNS.
    pub host: Option<String>,
}

pub(crate) fn runtime() -> Result<Runtime> {
    Ok(Builder::new_current_thread().enable_all().build()?)
}

impl fmt::Display for HostClient {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} as {}", self.pairing.station, self.pairing.rig)
    }
}

impl HostClient {
    pub fn pair(host: Option<String>, code: &str) -> Result<Self> {
        let digits = code.chars().filter(char::is_ascii_digit).count();
        ensure!(digits == 8, "a pairing code has eight digits, and this has {digits}");
        Ok(Self { pairing: runtime()?.block_on(HostConnection::pair(host.as_deref(), code))?, host })
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        files::write_private(path, &serde_json::to_vec(self)?)?;
        files::sync_folder(std::path::absolute(path)?.parent().unwrap_or(path))
    }

    /// A `host` takes the place of the one that was given when pairing.
    pub fn load(path: &Path, host: Option<String>) -> Result<Self> {
        let advice = "the rig is not paired: run `pitchline pair NAME` on the host, and `pitchline-rig pair CODE` here";
        let saved: Self = files::read_text(path).and_then(|text| Ok(serde_json::from_str(&text)?)).context(advice)?;
        Ok(Self { host: host.or(saved.host), ..saved })
    }

    pub async fn connect(&self) -> Result<HostConnection> {
        HostConnection::open(self.host.as_deref(), &self.pairing).await
    }

    /// Sees that the host answers, and names it.
    pub fn greet(&self) -> Result<String> {
        self.persist(async |_| Ok(self.to_string()))
    }

    /// Runs `errand` again after each cut. A host that never answered is not waited for.
    fn persist<T>(&self, mut errand: impl AsyncFnMut(&mut HostConnection) -> Result<T>) -> Result<T> {
        runtime()?.block_on(async {
            let (mut connection, mut cuts) = (self.connect().await?, 0..100);
            loop {
                match errand(&mut connection).await {
                    Err(error) if error.is::<Cut>() && cuts.next().is_some() => {}
                    done => return done,
                }
                connection = self.reconnect().await?;
            }
        })
    }

    async fn reconnect(&self) -> Result<HostConnection> {
        let cut_at = Instant::now();
        let pauses = ExponentialBuilder::new().with_min_delay(FIRST_PAUSE).with_max_delay(LONGEST_PAUSE);
        tokio::time::sleep(FIRST_PAUSE).await;
        (|| self.connect())
            .retry(pauses.without_max_times())
            .when(|error| error.is::<Cut>() && cut_at.elapsed() < PATIENCE_AFTER_CUT)
            .notify(|error, pause| log::debug!("Trying the host again in {pause:.0?}: {error:#}"))
            .await
    }

    /// Returns the scan's number and name on the host, once it is on disk there. `on_frame` is told how many frames
    /// have gone, and how many were wanted.
    pub fn upload(&self, recording: &Recording, mut on_frame: impl FnMut(usize, usize)) -> Result<(u64, String)> {
        self.persist(async |host| host.upload(recording, &mut on_frame).await)
    }

    pub fn report_check(&self, passed: bool) -> Result<()> {
        self.persist(async |host| host.report_check(passed).await)
    }

    /// `None` if it is no longer wanted before it comes.
    pub fn verdict(&self, scan: u64, is_wanted: impl Fn() -> bool) -> Result<Option<Measurement>> {
        self.persist(async |host| {
            loop {
                let measurement = host.verdict(scan).await?;
                if measurement.is_some() || !is_wanted() {
                    return Ok(measurement);
                }
            }
        })
    }

    /// Sends a scan and waits for its measurement. `on_stored` runs once the host has it on disk.
    pub fn send(&self, recording: &Recording, on_stored: impl FnOnce(&str)) -> Result<Measurement> {
        let ((scan, name), started) = (self.upload(recording, |_, _| {})?, Instant::now());
        on_stored(&name);
        self.verdict(scan, || started.elapsed() < PATIENCE_FOR_VERDICT)?
            .with_context(|| format!("{name} is still in the host's queue: its verdict will be on the station's page"))
    }
}
