//! Load. `tests/soak/run station` runs this at full size and shows its figures.

use std::sync::atomic::{AtomicUsize, Ordering};

use rand::prelude::*;

use super::*;

const RIGS: usize = 20;
const FRAME_BYTES: usize = 150_000;

#[test]
fn twenty_rigs_with_cut_connections_and_a_killed_host_store_each_scan_once() {
    let each: usize = std::env::var("PITCHLINE_SOAK_SCANS").map_or(3, |scans| scans.parse().unwrap());
    let (mut host, mut random, mut cuts) = (Host::start(""), StdRng::seed_from_u64(1), StdRng::seed_from_u64(2));
    let relay = Relay::start(host.link, move || cuts.random_range(0..12 * FRAME_BYTES as u64));
    let rigs: Vec<HostClient> = (0..RIGS).map(|rig| relay.route(host.pair(&format!("rig-{rig}")))).collect();
    let (done, acknowledged) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let (mut kills, mut memory, started) = (0, 0, Instant::now());
    std::thread::scope(|scope| {
        for (number, rig) in rigs.iter().enumerate() {
            let (done, acknowledged) = (&done, &acknowledged);
            scope.spawn(move || {
                for serial in (0..each).map(|scan| format!("{number}-{scan}")) {
                    let note = |name: &str| acknowledged.lock().unwrap().push((name.to_owned(), serial.clone()));
                    wait_until("a verdict comes", || rig.send(&blank_scan(&serial, 8, FRAME_BYTES), note).is_ok());
                    done.fetch_add(1, Ordering::Relaxed);
                }
            });
        }
        let mut kill_at = 0;
        while kill_at < RIGS * each {
            wait_until("the rigs get on", || done.load(Ordering::Relaxed) >= kill_at);
            std::thread::sleep(Duration::from_millis(random.random_range(0..50)));
            (kills, memory) = (kills + 1, memory.max(memory_mb(host.id(), "VmHWM").unwrap_or(0)));
            host.restart();
            *relay.target.lock().unwrap() = host.link;
            kill_at += random.random_range(5..RIGS * each / 4);
        }
    });
    let mut acknowledged = acknowledged.into_inner().unwrap();
    acknowledged.sort();
    acknowledged.dedup();
    assert_eq!((acknowledged.len(), host.found("", "id")[0].as_u64()), (RIGS * each, Some((RIGS * each) as u64)));
    for (name, serial) in &acknowledged {
        assert_eq!(Recording::load(&host.data(name)).unwrap(), blank_scan(serial, 8, FRAME_BYTES));
        assert_eq!(host.json(&format!("/api/scans/{}", &name[5..]))["results"].as_array().unwrap().len(), 1);
    }
    assert!(memory < 150, "{memory} MB");
    println!(
        "{} scans, {kills} kills, {:.0?}: each stored once, in at most {memory} MB",
        RIGS * each,
        started.elapsed()
    );
}
