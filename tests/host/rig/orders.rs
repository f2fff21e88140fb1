//! Orders from the host, and frames that go ahead to it.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use pitchline_link::{HostConnection, ORDERS_LAPSE, Report, RigState};
use pitchline_rig::host_client::HostClient;
use pitchline_scan::manifest::{Job, Manifest, Recording};
use pitchline_twin::board::Fault;
use serde_json::{Value, json};
use tempfile::tempdir;

use super::*;
use crate::station::blank_scan;

/// Passes connections on to the host.
#[derive(Default)]
struct Tap {
    /// What the host says is held back for as long as this is locked.
    gate: Mutex<()>,
    /// The most that came from the rig at once.
    largest_piece: AtomicUsize,
}

fn pump(mut from: TcpStream, mut to: TcpStream, on_piece: impl Fn(usize)) {
    let mut bytes = [0; 4096];
    while let Ok(count @ 1..) = from.read(&mut bytes) {
        on_piece(count);
        to.write_all(&bytes[..count]).ok();
    }
}

impl Tap {
    /// Pairs the rig whose files are in `folder`, by way of the tap.
    fn between(folder: &Path, host: &Host) -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let paired = HostClient { host: Some(listener.local_addr().unwrap().to_string()), ..host.pair("A") };
        paired.save(&folder.join("pairing.json")).unwrap();
        let (tap, link) = (Arc::new(Self::default()), host.link);
        let shared = tap.clone();
        std::thread::spawn(move || {
            for rig in listener.incoming().flatten() {
                let Ok(host) = TcpStream::connect(link) else { continue };
                let [from_host, to_rig] = [&host, &rig].map(|stream| stream.try_clone().unwrap());
                let [up, down] = [shared.clone(), shared.clone()];
                std::thread::spawn(move || pump(rig, host, |count| _ = up.largest_piece.fetch_max(count, Relaxed)));
                std::thread::spawn(move || pump(from_host, to_rig, |_| drop(down.gate.lock())));
            }
        });
        tap
    }
}

fn await_ready(host: &Host) {
    wait_until("the rig is idle", || ["ready", "fault"].map(Value::from).contains(&host.json("/api/rigs")[0]["state"]));
}

#[test]
#[ignore = "long: .ci/run runs it"]
fn an_order_that_the_link_holds_back_lapses_and_a_job_that_it_holds_back_is_an_error() {
    let (host, folder) = (Host::start(""), tempdir().unwrap());
    let (twin, config) = small_rig(folder.path(), part(&[]));
    let tap = Tap::between(folder.path(), &host);
    let service = start(&twin, &config);
    for (line, body) in [("POST /api/rigs/A/scan", ""), ("POST /api/jobs", r#"{"rig": "A", "part": "stud"}"#)] {
        wait_until("an order is held back", || {
            await_ready(&host);
            let _stall = tap.gate.lock().unwrap();
            let (status, text) = host.request(line, &[], body);
            assert_eq!(status, 400, "{text}");
            text.contains("did not confirm")
        });
        await_ready(&host);
        std::thread::sleep(ORDERS_LAPSE);
        assert_eq!((status(&service, "Job"), twin.bench().chuck.position.0), ("none".to_owned(), 0));
    }
}

#[test]
fn a_job_is_an_error_when_the_rig_drops_out_as_it_is_sent() {
    let host = Host::start("");
    let paired = host.pair("A");
    let report = Report {
        state: RigState::Ready,
        job: Job::default(),
        recipe: None,
        calibration_fault: None,
        order: None,
        has_unsent: false,
    };
    let rig = async || {
        let mut connection: HostConnection = paired.connect().await.unwrap();
        while connection.report(report.clone()).await.unwrap().assignment.is_none() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(|| tokio::runtime::Runtime::new().unwrap().block_on(rig()));
        await_ready(&host);
        let (status, text) = host.request("POST /api/jobs", &[], r#"{"rig": "A", "part": "stud"}"#);
        assert!(status == 400 && text.contains("did not confirm the job"), "{text}");
    });
}

#[test]
fn an_orders_id_leads_to_its_own_scan_and_verdict_or_says_that_it_is_lost() {
    let (host, folder) = (Host::start(""), tempdir().unwrap());
    let (twin, config) = small_rig(folder.path(), part(&[]));
    certify(&config, 0, 0.0);
    let service = start(&twin, &config);
    pair(&service, &host);
    let order = |query: &str| {
        await_ready(&host);
        let (status, text) = host.request(&format!("POST /api/rigs/A/scan{query}"), &[], "");
        assert_eq!(status, 202, "{text}");
        serde_json::from_str::<Value>(&text).unwrap()["id"].clone()
    };
    let outcome = |id: &Value| host.json(&format!("/api/orders/{id}?wait=180"));

    twin.bench().fault = Some(Fault::CameraFailsAtFrame(2));
    let lost = order("");
    assert_eq!(outcome(&lost), json!({"id": lost, "rig": "A", "state": "lost", "scan": null, "verdict": null}));
    twin.bench().fault = None;
    let (before, sound) = (pitchline_link::time(), order("?serial=A%2F7"));
    assert_eq!(outcome(&sound), json!({"id": sound, "rig": "A", "state": "judged", "scan": 1, "verdict": "pass"}));
    assert_eq!(outcome(&lost)["state"], "lost");
    let manifest = Manifest::read(&host.data("scan-0001")).unwrap();
    assert_eq!(manifest.job.serial.unwrap(), "A/7");
    // The rig counts whole seconds from the host's last word.
    assert!((before - 2..=pitchline_link::time()).contains(&manifest.taken_at.unwrap()));
    for path in ["/api/orders/1", &format!("/api/orders/{sound}?wait=601")] {
        assert_eq!(host.request(&format!("GET {path}"), &[], "").0, 400);
    }
}

#[test]
fn frames_go_to_the_host_while_the_chuck_still_turns() {
    let (host, folder) = (Host::start(""), tempdir().unwrap());
    let (twin, mut config) = small_rig(folder.path(), part(&[]));
    // So that the scan is still under way when this thread next looks.
    config.plan.front_views = 1000;
    let tap = Tap::between(folder.path(), &host);
    let _service = start(&twin, &config);
    press(&twin);
    wait_until("the chuck turns", || twin.bench().chuck.position.0 > 0);
    let halted = twin.bench();
    wait_until("a frame goes by", || tap.largest_piece.load(Relaxed) > 1000);
    assert!(halted.chuck.powered && host.found("", "id").is_empty());
}

#[test]
fn a_frame_that_went_ahead_is_not_sent_again() {
    let (host, scan) = (Host::start(""), blank_scan("1", 5, 100));
    let paired = host.pair("A");
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut connection = paired.connect().await.unwrap();
        for file in [&scan.files[0], &b"of an aborted scan".to_vec(), &scan.files[3]] {
            connection.send_ahead(file.clone()).await.unwrap();
        }
    });
    let mut progress = Vec::new();
    paired.upload(&scan, |sent, of| progress.push((sent, of))).unwrap();
    assert_eq!(progress, [(1, 3), (2, 3), (3, 3)]);
    assert_eq!(Recording::load(&host.data("scan-0001")).unwrap(), scan);
}
