//! What a technician types, against a service that runs on the twin. No host is there.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use pitchline_rig::certificate::{Certificate, Time};
use pitchline_rig::config::Config;
use pitchline_rig::jobs::Jobs;
use pitchline_rig::service::Service;
use pitchline_scan::manifest::Recording;
use pitchline_twin::board::{Bench, Fault, Twin};
use pitchline_vision::Detector;
use rand::prelude::*;
use tempfile::{TempDir, tempdir};

use crate::support::*;

struct Workshop {
    service: Option<Service>,
    twin: Twin,
    config: Config,
    folder: TempDir,
}

impl Workshop {
    fn open(width: u32) -> Self {
        let ((twin, config), folder) = (twin(width, 5.0), tempdir().unwrap());
        let (state, spool) = (folder.path().to_owned(), folder.path().join("spool"));
        let config = Config { state, spool, calibration: None, least_free_mb: 1, ..config };
        let mut workshop = Self { service: None, twin, config, folder };
        workshop.reboot();
        workshop
    }

    fn start(&self) -> anyhow::Result<Service> {
        let (open, pairing) = (|_: &_| Ok(self.twin.devices()), self.folder.path().join("pairing.json"));
        Service::start(self.config.clone(), open, Detector::load(None)?, pairing)
    }

    fn reboot(&mut self) {
        self.service = None;
        let (service, socket) = (self.start().unwrap(), self.folder.path().join("rig.sock"));
        self.service.insert(service).listen(&socket).unwrap();
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(line.split(' ')).args(["--socket", "rig.sock"]).current_dir(&self.folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Loads what it is asked to, with pins that are `oversize`. Returns the status and all that was printed.
    fn attend(&self, line: &str, oversize: f64) -> (i32, String) {
        let (mut child, mut printed, random) =
            (self.command(line).spawn().unwrap(), String::new(), &mut StdRng::seed_from_u64(1));
        for line in BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap) {
            if line.contains("press Enter") {
                let pin = line.split(' ').find_map(|word| word.parse::<f64>().ok());
                self.twin.bench().load_standard(pin.map(|pin| pin + oversize), random);
                writeln!(child.stdin.as_ref().unwrap()).unwrap();
            }
            printed += &(line + "\n");
        }
        let output = child.wait_with_output().unwrap();
        self.twin.bench().standard = None;
        (output.status.code().unwrap(), printed + str::from_utf8(&output.stdout).unwrap())
    }

    fn expect(&self, line: &str, status: i32, text: &str) -> String {
        let (given, printed) = self.attend(line, 0.0);
        assert!(given == status && printed.contains(text), "{line}: status {given}\n{printed}");
        printed
    }

    fn spooled(&self, number: u32) -> Recording {
        Recording::load(&self.config.spool.join(format!("scan-{number:04}"))).unwrap()
    }

    fn wait_until_free(&self) {
        let is_free = |_| self.attend("status", 0.0).1.contains("Rig          ready");
        assert!((0..1000).inspect(|_| std::thread::sleep(Duration::from_millis(20))).any(is_free));
    }
}

#[test]
fn with_no_host_scans_wait_in_the_spool_under_a_job_that_outlasts_a_reboot() {
    let mut shop = Workshop::open(160);
    assert_eq!(fs::metadata(shop.folder.path().join("rig.sock")).unwrap().permissions().mode() & 0o777, 0o660);
    assert!(shop.start().err().unwrap().to_string().contains("another pitchline-rig"));
    shop.expect("job --part 4711 --thread M13", 2, "M13");
    shop.expect("job --part 4711 --lot 7 --thread M8", 0, "part 4711, lot 7");
    assert!(shop.expect("scan", 2, "the scan waits in").contains("Frame 7 of 7"));
    fs::create_dir_all(shop.config.spool.join("scan-0002/images")).unwrap();
    shop.reboot();
    shop.expect("scan --operator night", 2, "not paired");
    let manifest = shop.spooled(3).manifest;
    let second = shop.spooled(1).manifest.job.serial.unwrap().replace("-0001", "-0002");
    assert_eq!(manifest.job.to_string(), format!("part 4711, lot 7, serial {second}, operator night"));
    assert_eq!(manifest.taken_at, None);
    assert_eq!(manifest.recipe.unwrap(), "thread = \"M8\"");
    assert!(manifest.assurance.faults[0].contains("not calibrated") && !shop.config.spool.join("scan-0002").exists());
    let status = shop.expect("status", 1, "2 waiting");
    assert!(status.contains("the next is number 3") && status.contains("waiting for the host"), "{status}");
    shop.expect("job --clear", 0, "Job: none");
    shop.expect("scan --config other.toml", 2, "leave those out");
    shop.config.least_free_mb = u32::MAX;
    shop.reboot();
    assert!(!shop.expect("scan", 2, "MB free").contains("Homing"));
    shop.service = None;
    shop.expect("status", 2, "not running");
}

#[test]
fn a_barcode_gives_the_job_or_one_scans_serial_and_a_bad_one_stops_the_scan() {
    let mut shop = Workshop::open(160);
    let port = shop.folder.path().join("reader");
    shop.config.barcode_reader = Some(port.clone());
    shop.reboot();
    let await_status = |text| {
        let shows = |_| shop.attend("status", 0.0).1.contains(text);
        assert!((0..3000).inspect(|_| std::thread::sleep(Duration::from_millis(20))).any(shows), "{text}");
    };
    await_status("reader cannot be read");
    assert!(Command::new("mkfifo").arg(&port).status().unwrap().success());
    let mut reader = fs::File::options().write(true).open(&port).unwrap();
    let mut read = |codes: &str, then| reader.write_all(codes.as_bytes()).map(|()| await_status(then)).unwrap();

    read("JOB:part=4711;lot=7\r\nSN $(1)\r\n", "the next serial is SN $(1)");
    shop.expect("scan", 2, "the scan waits in");
    assert_eq!(shop.spooled(1).manifest.job.to_string(), "part 4711, lot 7, serial SN $(1)");
    read("JOB:prat=4712\rSN2\r", "the next serial is SN2");
    assert!(!shop.expect("scan", 2, "barcode cannot be used").contains("Homing"));
    shop.expect("scan", 2, "barcode cannot be used");
    read("JOB:part=4712\nSN3\n", "the next serial is SN3");
    shop.twin.bench().fault = Some(Fault::CameraFailsAtFrame(0));
    shop.expect("scan", 2, "not captured");
    shop.twin.bench().fault = None;
    shop.expect("scan", 2, "the scan waits in");
    assert!(shop.spooled(2).manifest.job.serial.unwrap().ends_with("-0001"));
}

#[test]
fn the_doctor_names_each_faulty_device() {
    type Change = fn(&mut Bench);
    let faults: [(Change, &[&str]); 8] = [
        (|_| {}, &[]),
        (|bench| bench.is_stopped = true, &["emergency stop"]),
        (|bench| bench.fault = Some(Fault::CameraFailsAtFrame(0)), &["camera"]),
        (|bench| bench.fault = Some(Fault::HomeSwitchStuckClosed), &["stage"]),
        (|bench| bench.webcam.ignores_manual = true, &["exposure"]),
        (|bench| bench.studio.backlight = 1.5, &["backlight"]),
        (|bench| (bench.studio.brightness, bench.studio.backdrop) = (0.0, 0.0), &["front panel", "chuck"]),
        (|bench| bench.gearing.steps_per_turn = 32_000, &["chuck"]),
    ];
    for (change, faulty) in faults {
        let shop = Workshop::open(160);
        change(&mut shop.twin.bench());
        let printed = shop.expect("doctor", 1, "to mend");
        let named: Vec<_> =
            printed.lines().filter_map(|line| Some(line.strip_prefix("MEND  ")?[..16].trim())).collect();
        assert_eq!(named, [faulty, &["host", "calibration"]].concat(), "{printed}");
        assert_at_rest(&shop.twin);
    }
}

#[test]
fn the_sharpness_figure_peaks_in_focus_and_a_preview_ends_with_its_command() {
    let shop = Workshop::open(320);
    let sharpness = [0.5, 1.0, 2.0, 4.0].map(|blur| {
        shop.twin.bench().studio.blur_px = blur;
        let printed = shop.expect(&format!("preview --frames 1 --out {blur}.jpg"), 0, "sharpness");
        shop.wait_until_free();
        printed.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap()
    });
    assert!(sharpness.is_sorted_by(|sharper, softer| *sharper > 1.1 * softer), "{sharpness:?}");
    shop.expect("preview --out 2.jpg", 2, "exists already");

    let mut endless = shop.command("preview --back --height 3").spawn().unwrap();
    BufReader::new(endless.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    shop.expect("scan", 2, "busy");
    endless.kill().and_then(|()| endless.wait()).unwrap();
    shop.wait_until_free();
    assert_at_rest(&shop.twin);
}

#[test]
fn a_calibration_lasts_until_a_pin_is_out_or_the_camera_changes() {
    let mut shop = Workshop::open(480);
    shop.twin.bench().build_by_hand(&mut StdRng::seed_from_u64(3));
    shop.expect("check --pin 8", 2, "not calibrated");
    shop.expect("calibrate --pins 6 8", 2, "twice as thick");
    shop.twin.bench().studio.backlight = 1.2;
    shop.expect("calibrate --pins 3 8", 2, "backlight is clipped");
    shop.twin.bench().studio.backlight = 0.8;
    shop.expect("calibrate --pins 8 3", 0, "Calibrated");
    shop.reboot();
    shop.expect("status", 0, "on the 8 mm pin");
    let faults = |number| {
        shop.expect("scan", 2, "the scan waits in");
        shop.spooled(number).manifest.assurance.faults.concat()
    };
    assert_eq!(faults(2), "");

    shop.twin.bench().webcam.set("gain", 4);
    assert!(faults(3).contains("the camera's gain has changed"));
    let (status, printed) = shop.attend("check", 0.008);
    assert!(status == 1 && printed.contains("failed"), "{printed}");
    assert!(faults(5).contains("failed its pin check"));
    shop.expect("check --pin 5", 0, "passed");
    assert_eq!(faults(7), "");
}

#[test]
fn the_support_file_has_the_rigs_state_and_no_trace_of_its_secret() {
    let shop = Workshop::open(160);
    let (folder, secret) = (shop.folder.path(), [211, 212, 213, 214].repeat(8));
    let settings = pitchline_rig::config::EXAMPLE.replace("/var/lib/pitchline", folder.to_str().unwrap());
    shop.expect("job --part 4711", 0, "4711");
    let whole = format!(r#"{{"station": "hall", "rig": "north", "secret": {secret:?}, "host": "127.0.0.1:1"}}"#);
    let damaged = format!(r#"{{"station": "hall", "rig": "north", "secret": "{secret:?}"}}"#);
    let cases = [
        (whole, settings, ["hall as north", "\"part\": \"4711\"", "steps_per_turn"]),
        (damaged, "pins = 3".to_owned(), ["damaged", "rig.toml cannot be used", "pins = 3"]),
    ];
    for (name, (pairing, settings, expected)) in ["first.txt", "second.txt"].into_iter().zip(cases) {
        fs::write(folder.join("secret.json"), pairing)
            .and_then(|()| fs::write(folder.join("rig.toml"), settings))
            .unwrap();
        shop.expect(&format!("support --out {name} --config rig.toml --pairing secret.json"), 0, name);
        let text = fs::read_to_string(folder.join(name)).unwrap();
        assert!(expected.iter().chain(&["Job          part 4711"]).all(|each| text.contains(each)), "{text}");
        assert!(!text.replace([' ', '\n'], "").contains("211,212"), "{text}");
    }
    shop.expect("support --out first.txt", 2, "exists already");
}

#[test]
fn a_job_and_a_calibration_stored_in_format_1_open_whole() {
    let state = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/stored/rig-state-v1").into();
    let config = Config { state, ..Config::parse(pitchline_rig::config::EXAMPLE).unwrap() };
    let (jobs, certificate) = (Jobs::open(&config.state).unwrap(), Certificate::open(&config).unwrap());
    assert_eq!((jobs.next_number(&jobs.current().job), jobs.current().recipe.is_some()), (Some(42), true));
    let (settings, now) = ([("exposure".to_owned(), 100)].into(), Time { seconds: 1_800_000_001, is_sure: true });
    assert_eq!(certificate.standing(Some(&settings), now).unwrap().0.error_mm, 0.002);
    assert_eq!(certificate.calibration().unwrap().edge_offset_px, 0.25);
}
