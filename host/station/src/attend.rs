//! Serves the rigs' connections. Each offered frame goes straight to disk, so memory does not grow with a scan.

mod ahead;

use std::sync::Arc;
use std::time::{Duration, Instant};

use ahead::FramesAhead;
use anyhow::{Context, Result, bail, ensure};
use pitchline_link::{Cut, Keys, LARGEST_SCAN_BYTES, ToHost, ToRig, Wire};
use pitchline_scan::manifest::Manifest;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::task::block_in_place;

use crate::Station;
use crate::store::scan_name;

/// A running rig holds one, one more while it sends, and one while it waits for a verdict.
const MOST_CONNECTIONS: usize = 384;
const LONGEST_SILENCE: Duration = Duration::from_secs(10);

/// One rig's fault never reaches another.
pub async fn rigs(station: Arc<Station>, listener: TcpListener) -> Result<()> {
    let seats = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    let ahead = Arc::new(FramesAhead::default());
    loop {
        let (seat, station, ahead) = (seats.clone().acquire_owned().await?, station.clone(), ahead.clone());
        let Ok((stream, peer)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        tokio::spawn(async move {
            match attend(&station, &ahead, stream).await {
                Ok(()) => {}
                // A rig hangs up after each errand.
                Err(error) if error.is::<Cut>() => log::debug!("{} has left: {error:#}", peer.ip()),
                Err(error) => log::warn!("{} was not served: {error:#}", peer.ip()),
            }
            drop(seat);
        });
    }
}

async fn attend(station: &Station, ahead: &FramesAhead, stream: TcpStream) -> Result<()> {
    let Some((mut wire, rig, secret)) = pitchline_link::admit(stream, &station.store).await? else { return Ok(()) };
    log::debug!("{rig} has connected");
    loop {
        let question = wire.receive().await?;
        let answer = async {
            ensure!(block_in_place(|| station.store.secret(&rig))? == Some(secret), "this rig has been revoked");
            match question {
                ToHost::Offer(manifest) => take_scan(station, ahead, &rig, &manifest, &mut wire).await,
                ToHost::AwaitVerdict { scan } => verdict(station, &rig, scan.try_into()?).await,
                ToHost::State(report) => Ok(ToRig::Orders(station.live.hear(&rig, report))),
                ToHost::Checked { passed } => {
                    block_in_place(|| station.store.record_check(&rig, passed)).map(|_| ToRig::Noted)
                }
                ToHost::Ahead(file) => {
                    block_in_place(|| ahead.hold(&rig, file));
                    Ok(ToRig::Noted)
                }
                ToHost::Frame(_) => bail!("a frame came before its manifest"),
            }
        };
        match answer.await {
            Ok(answer) => wire.send(&answer).await?,
            Err(error) => {
                // The cause matters more than whether the rig is still there to hear it.
                if !error.is::<Cut>() {
                    wire.send(&ToRig::Refused { reason: format!("{error:#}") }).await.ok();
                }
                return Err(error);
            }
        }
    }
}

async fn take_scan(
    station: &Station,
    ahead: &FramesAhead,
    rig: &str,
    manifest: &Manifest,
    wire: &mut Wire,
) -> Result<ToRig> {
    let arrival = block_in_place(|| station.store.arrival(rig, manifest))?;
    let (lacking, mut total) = block_in_place(|| arrival.lacking())?;
    let mut wanted = Vec::new();
    for &frame in &lacking {
        match ahead.take(rig, &manifest.frames[frame].blake3) {
            Some(file) => block_in_place(|| arrival.keep(frame, &file)).map(|()| total += file.len())?,
            None => wanted.push(frame),
        }
    }
    wire.send(&ToRig::Wanted(wanted.clone())).await?;
    // Read to the end even after a fault: a rig that is still sending would not hear the refusal.
    let mut kept = Ok(());
    for &frame in &wanted {
        let ToHost::Frame(file) = wire.receive().await? else { bail!("another message came in place of a frame") };
        total += file.len();
        kept = kept.and_then(|()| {
            ensure!(total <= LARGEST_SCAN_BYTES, "the scan is larger than the limit of 2 GiB");
            block_in_place(|| arrival.keep(frame, &file))
        });
    }
    let scan = kept.and_then(|()| block_in_place(|| arrival.finish()))?;
    // Before the rig is told, so that it offers the scan again if this is cut short.
    if let Some(order) = manifest.order {
        block_in_place(|| station.store.fulfil_order(order.cast_signed(), rig, scan))?;
    }
    if !lacking.is_empty() {
        log::info!("Stored {} from {rig}", station.store.folder_of(scan).display());
    }
    station.changes.send_replace(());
    Ok(ToRig::Stored { scan: scan.try_into()?, name: scan_name(scan) })
}

async fn verdict(station: &Station, rig: &str, scan: i64) -> Result<ToRig> {
    let (mut changes, asked) = (station.changes.subscribe(), Instant::now());
    while asked.elapsed() < LONGEST_SILENCE {
        let record = block_in_place(|| station.store.scan(scan)).ok();
        let record =
            record.filter(|record| record.rig.as_deref() == Some(rig)).context("this rig sent no such scan")?;
        if let Some(result) = record.result.filter(|_| !record.is_queued) {
            return Ok(ToRig::Measured(Box::new(block_in_place(|| station.store.result(result))?.measurement)));
        }
        Station::pause(&mut changes).await;
    }
    Ok(ToRig::Queued)
}
