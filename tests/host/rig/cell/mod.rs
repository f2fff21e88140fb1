//! A simulated cell sorts parts, by the pins and by the API in turn, while the rig and the host are killed and the link
//! is cut. It follows docs/cell.md, and tries a part again when it gets no verdict. `tests/soak/run cell` runs it long.

mod rig_process;

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use pitchline_link::Assignment;
use pitchline_results::verdict::Verdict;
use pitchline_rig::jobs::Jobs;
use pitchline_scan::manifest::Job;
use rand::prelude::*;
use rig_process::*;
use serde_json::Value;

use super::*;
use crate::station::{Relay, Running};

const NAME: &str = "rig::cell::a_cell_puts_no_part_in_the_wrong_bin_through_kills_and_cut_links";
const RECIPE: &str = "waive = ['end_form', 'shape', 'cracks', 'scratches', 'corrosion', 'ends']";
const RESULTS: [(u8, Verdict); 3] = [(PASS, Verdict::Pass), (FAIL, Verdict::Fail), (UNDECIDED, Verdict::Undecided)];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Trouble {
    RigKilled,
    /// It dies with its result on the wires, and stays dead while the next part is loaded.
    RigKilledWhenDone,
    HostKilled,
    /// The cell gives up on another part just before, whose verdict comes late.
    PartWithdrawn,
    PassWireBroken,
}

const TROUBLES: [Trouble; 5] = [
    Trouble::RigKilledWhenDone,
    Trouble::RigKilled,
    Trouble::PartWithdrawn,
    Trouble::HostKilled,
    Trouble::PassWireBroken,
];

struct Cell {
    rig: Option<Running>,
    host: Host,
    relay: Relay,
    wires: Wires,
    folder: PathBuf,
    random: StdRng,
}

impl Cell {
    fn open() -> Self {
        let (host, mut cuts) = (Host::start(""), StdRng::seed_from_u64(2));
        let folder = host.path().join("rig");
        let relay =
            Relay::start(
                host.link,
                move || if cuts.random_bool(0.4) { cuts.random_range(0..30_000) } else { u64::MAX },
            );
        relay.route(host.pair("A")).save(&folder.join("pairing.json")).unwrap();
        certify(&rig(&folder).1, 0, 0.0);
        let job = Assignment { job: Job::default(), recipe: Some(RECIPE.to_owned()) };
        Jobs::open(&folder).unwrap().assign(job).unwrap();
        Self { rig: None, host, relay, wires: Wires::open(&folder), folder, random: StdRng::seed_from_u64(1) }
    }

    /// As systemd would.
    fn revive_rig(&mut self) {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args([NAME, "--exact", "--ignored"]).env("PITCHLINE_CELL_RIG", &self.folder).stdout(Stdio::null());
        let process = self.rig.get_or_insert_with(|| Running(command.spawn().unwrap()));
        assert!(process.0.try_wait().unwrap().is_none(), "the rig has died by itself");
    }

    /// At a random moment of the scan that has begun, or after it.
    fn strike(&mut self, trouble: Option<Trouble>) {
        if let Some(Trouble::RigKilled | Trouble::HostKilled) = trouble {
            std::thread::sleep(Duration::from_millis(self.random.random_range(0..400)));
        }
        match trouble {
            Some(Trouble::RigKilled) => self.rig = None,
            Some(Trouble::HostKilled) => {
                self.host.restart();
                *self.relay.target.lock().unwrap() = self.host.link;
            }
            _ => {}
        }
        self.revive_rig();
    }

    /// Returns the outputs once they are as `is_awaited` says.
    fn await_outputs(&mut self, what: &str, is_awaited: impl Fn(u8) -> bool) -> u8 {
        let mut outputs = 0;
        wait_until(what, || {
            outputs = self.wires.outputs();
            assert!(outputs & READY == 0 || outputs == READY, "ready stands beside {outputs:06b}");
            self.revive_rig();
            is_awaited(outputs)
        });
        outputs
    }

    /// Returns whether the rig took it. One that has just died or restarted does not.
    fn raise_start(&mut self) -> bool {
        self.await_outputs("the rig is ready", |outputs| outputs == READY);
        self.wires.set_start(true);
        self.await_outputs("the rig answers", |outputs| outputs != READY) != 0
    }

    fn by_pins(&mut self, number: u16, trouble: Option<Trouble>) -> Option<Verdict> {
        if trouble == Some(Trouble::PartWithdrawn) {
            self.wires.load((1000..).find(|&other| truth(other) != truth(number)).unwrap());
            self.raise_start();
            std::thread::sleep(Duration::from_millis(self.random.random_range(0..700)));
            self.wires.set_start(false);
            self.await_outputs("the rig lets go of the part", |outputs| outputs == READY);
        }
        self.wires.load(number);
        if self.raise_start() {
            self.strike(trouble);
        }
        let outputs = self.await_outputs("the scan ends", |outputs| outputs & BUSY == 0);
        if trouble == Some(Trouble::RigKilledWhenDone) {
            self.rig = None;
        }
        self.wires.set_start(false);
        let seen = if trouble == Some(Trouble::PassWireBroken) { outputs & !PASS } else { outputs };
        RESULTS.into_iter().find(|(line, _)| seen == DONE | line).map(|(_, verdict)| verdict)
    }

    fn by_api(&mut self, number: u16, trouble: Option<Trouble>) -> Option<Verdict> {
        self.await_outputs("the chuck stands still", |outputs| outputs == READY);
        self.wires.load(number);
        let mut answer = (0, String::new());
        wait_until("an order is taken", || {
            answer = self.host.request(&format!("POST /api/rigs/A/scan?serial={number}"), &[], "");
            answer.0 == 202
        });
        self.strike(trouble);
        let id = serde_json::from_str::<Value>(&answer.1).unwrap()["id"].clone();
        let outcome = self.host.json(&format!("/api/orders/{id}?wait=180"));
        assert_ne!(outcome["state"], "waiting");
        serde_json::from_value(outcome["verdict"].clone()).unwrap()
    }
}

#[test]
#[ignore = "long: .ci/run runs it"]
fn a_cell_puts_no_part_in_the_wrong_bin_through_kills_and_cut_links() {
    if let Some(folder) = std::env::var_os("PITCHLINE_CELL_RIG") {
        rig_process::run(folder.as_ref());
    }
    let parts: u16 = std::env::var("PITCHLINE_CELL_PARTS").map_or(20, |parts| parts.parse().unwrap());
    let (mut cell, started) = (Cell::open(), Instant::now());
    let (mut bins, mut retries, mut troubles) = ([0; 3], 0, 0);
    for number in 0..parts {
        // Each trouble comes to each way of sorting within twenty parts.
        let mut trouble = [0, 3].contains(&(number % 4)).then(|| TROUBLES[usize::from(number / 4) % TROUBLES.len()]);
        let sort = if number % 2 == 0 { Cell::by_pins } else { Cell::by_api };
        trouble = trouble.filter(|each| number % 2 == 0 || matches!(each, Trouble::RigKilled | Trouble::HostKilled));
        troubles += usize::from(trouble.is_some());
        let verdict = (0..10).find_map(|attempt| {
            retries += usize::from(attempt > 0);
            sort(&mut cell, number, trouble.take())
        });
        assert_eq!(verdict, Some(truth(number)), "part {number}");
        bins[truth(number) as usize] += 1;
    }
    let [pass, undecided, fail] = bins;
    println!(
        "{parts} parts in their right bins in {:.0?}: {pass} pass, {fail} fail and {undecided} undecided, through \
         {troubles} troubles and with {retries} scans repeated",
        started.elapsed()
    );
    assert!(bins.iter().all(|&count| count > 0));
}
