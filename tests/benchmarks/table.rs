//! Times every command and page as users call them, on the inputs that `run` leaves in a folder.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use pitchline_rig::service::{Reply, Request, Task};
use pitchline_scan::manifest::Recording;

use crate::rig::{certify, start};
use crate::station::Host;
use crate::support::*;

const PAGES: [&str; 17] = [
    "/",
    "/?part=stud&lot=lot+7",
    "/?part=stud&verdict=fail",
    "/?verdict=flagged",
    "/?to=2020-01-01",
    "/?serial=*none*",
    "/parts",
    "/part?part=stud",
    "/chart?part=stud",
    "/process?from=2020-01-01",
    "/lots",
    "/lot?part=stud&lot=lot+0",
    "/api/lot.pdf?part=stud&lot=lot+0",
    "/rigs/A",
    "/log",
    "/scans/1",
    "/api/results/1/cloud",
];

struct Table {
    folder: PathBuf,
    /// A peer's name and seconds, by the row that it stands beside.
    peers: HashMap<String, (String, f64)>,
}

impl Table {
    fn row(&self, name: &str, took: Duration, goal: Option<f64>) {
        let seconds = took.as_secs_f64();
        let goal = goal.map_or(String::new(), |goal| format!("{goal}{}", if seconds > goal { ", missed" } else { "" }));
        let peer = self.peers.get(name).map_or(String::new(), |(peer, seconds)| format!("{peer}: {seconds:.2}"));
        let decimals = (1.0 - seconds.log10().floor()).clamp(0.0, 4.0) as usize;
        println!("| `{name}` | {seconds:.decimals$} | {goal} | {peer} |");
    }

    /// The middle one of three runs, unless the first is long.
    fn time(&self, name: &str, goal: Option<f64>, mut job: impl FnMut()) {
        let mut once = || {
            fs::remove_dir_all(self.folder.join("OUT")).or_else(|_| fs::remove_file(self.folder.join("OUT"))).ok();
            let started = Instant::now();
            job();
            started.elapsed()
        };
        let mut times = vec![once()];
        while times.len() < 3 && times[0] < Duration::from_secs(5) {
            times.push(once());
        }
        times.sort();
        self.row(name, times[times.len() / 2], goal);
    }

    /// The row is named by the line up to its `;`.
    fn command(&self, line: &str, goal: Option<f64>) {
        let programs = Path::new(PROGRAM).parent().unwrap().display();
        self.time(line.split(';').next().unwrap(), goal, || {
            let mut shell = Command::new("sh");
            shell.args(["-c", &format!("exec {programs}/{}", line.replace(';', ""))]).current_dir(&self.folder);
            let done = shell.stdout(Stdio::null()).output().unwrap();
            assert!(matches!(done.status.code(), Some(0 | 1 | 3)), "{line}: {}", String::from_utf8_lossy(&done.stderr));
        });
    }

    fn files(&self) {
        let steps = "--luminance frame.luminance.png --xy-step 0.005 --z-step 0.00025";
        for (line, goal) in [
            ("pitchline --version", None),
            ("pitchline-rig --version", None),
            ("pitchline demo", None),
            ("pitchline inspect 44-frames; --out OUT", None),
            ("pitchline inspect 44-frames-sound; --out OUT", Some(0.5)),
            ("pitchline inspect 32-frames-12mp; --out OUT", None),
            ("pitchline inspect 44-frames-1080p; --out OUT", None),
            ("pitchline inspect 440-frames; --out OUT", None),
            ("pitchline reconstruct 44-frames; --out OUT", Some(12.0)),
            ("pitchline export colmap 44-frames; --out OUT", None),
            ("pitchline export colmap 440-frames; --out OUT", None),
            ("pitchline export yolo 44-frames; --out OUT", None),
            ("pitchline-rig detect 44-frames/images/front/000.jpg", Some(0.25)),
            ("pitchline-rig detect 44-frames-1080p/images/front/*", None),
            ("pitchline-rig target; --out OUT", None),
            (&format!("pitchline surface frame.height.png; {steps} --out OUT"), Some(5.0)),
        ] {
            self.command(line, goal);
        }
        let goals = [("measure", [None, Some(2.0)]), ("anomalies", [Some(1.0), None])];
        for (command, goals) in
            goals.into_iter().chain(["filter", "filter --method sor", "normals"].map(|each| (each, [None; 2])))
        {
            for (points, goal) in [100_000, 1_500_000].into_iter().zip(goals) {
                self.command(&format!("pitchline {command} bolt-{points}.ply; --out OUT"), goal);
            }
        }
    }

    fn station(&self) {
        let host = Host::start("");
        let (host_client, data, mut serial) = (host.pair("A"), format!("--data {}", host.data("").display()), 0);
        for scan in ["44-frames", "440-frames"] {
            let mut recording = Recording::load(&self.folder.join(scan)).unwrap();
            (serial, recording.manifest.job.part) = (serial + 1, Some("stud".to_owned()));
            let (started, megabytes) = (Instant::now(), recording.files.concat().len() >> 20);
            host_client
                .send(&recording, |_| self.row(&format!("transfer of {scan}, {megabytes} MB"), started.elapsed(), None))
                .unwrap();
        }
        self.command(&format!("pitchline pair B; {data}"), None);
        self.command(&format!("pitchline reinspect scan-0001; {data}"), None);
        self.command(&format!("pitchline backup; {data} --out OUT"), None);
        for scans in [serial, 1_000_000] {
            host.repeat_first_scan(scans);
            for page in PAGES {
                self.time(&format!("GET {page}, {scans} scans"), Some(0.1), || drop(host.get(page)));
            }
        }
        self.command(&format!("pitchline export csv; {data} --out OUT"), None);
        self.command(&format!("pitchline export dfq; {data} --out OUT"), None);
    }

    /// The twin's own time is in its pictures, so the clock starts at the last one.
    fn rig(&self) {
        let (host, (twin, rig)) = (Host::start(""), rig_on(&part(&[]), |_| {}));
        let mut config = rig.config.clone();
        (config.state, config.spool) = (host.path().join("rig"), host.path().join("rig/spool"));
        host.pair("A").save(&config.state.join("pairing.json")).unwrap();
        certify(&config, 0, 0.0);
        let mut service = start(&twin, &config);
        service.listen(&self.folder.join("rig.sock")).unwrap();
        self.command("pitchline-rig status; --socket rig.sock", None);
        self.command("pitchline-rig job; --part stud --socket rig.sock", None);
        let (pressed, mut scan) =
            (twin.bench().clock, service.ask(&Request::Do(Task::Scan(Default::default()))).unwrap());
        while !matches!(scan.hear().unwrap(), Reply::Progress(step) if step.to_string() == "Saving") {}
        let saving = Instant::now();
        self.row("button to the end of the scan, simulated", twin.bench().clock - pressed, Some(7.0));
        wait_until("the pass lamp lights", || twin.bench().lamps[0]);
        self.row("end of the scan to lamp", saving.elapsed(), None);
    }
}

#[test]
#[ignore = "a benchmark"]
fn the_pages_alone_are_timed() {
    let (host, table) = (Host::start(""), Table { folder: tempfile::tempdir().unwrap().keep(), peers: HashMap::new() });
    let mut scan = SOUND_SCAN.clone();
    scan.manifest.job.part = Some("stud".to_owned());
    host.pair("A").send(&scan, |_| {}).unwrap();
    host.repeat_first_scan(1_000_000);
    PAGES.iter().for_each(|page| table.time(&format!("GET {page}"), Some(0.1), || drop(host.get(page))));
}

#[test]
#[ignore = "tests/benchmarks/run"]
fn every_command_and_page_is_timed() {
    let folder = PathBuf::from(std::env::var("PITCHLINE_INPUTS").expect("run this through tests/benchmarks/run"));
    let peers =
        fs::read(folder.join("peers.json")).map_or(HashMap::new(), |json| serde_json::from_slice(&json).unwrap());
    let table = Table { folder, peers };
    println!("\n| What | Seconds | Goal | Peer, seconds |\n|---|---|---|---|");
    table.files();
    table.station();
    table.rig();
}
