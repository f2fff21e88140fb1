//! The packaged program, with its rppal and v4l drivers, on an emulated Raspberry Pi 3. `run` prepares the guest.

mod guest;

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use guest::Guest;
use pitchline_rig::certificate::UNCALIBRATED;
use pitchline_rig::config::{Config, Pins};
use pitchline_rig::cycle::{STAGE_LOST_STEPS, TURN_NOT_CLOSED};
use pitchline_rig::machine::EXPOSURE_NOT_FIXED;
use pitchline_scan::manifest::Manifest;
use serde_json::Value;

use crate::support::PROGRAM;

/// The emulator is slow, and its camera has neither MJPEG nor a real one's controls.
const CHANGES: [(&str, &str); 17] = [
    ("# cell = ", "cell = "),
    ("width = 1280", "width = 320"),
    ("height = 720", "height = 180"),
    ("format = \"mjpeg\"", "format = \"yuyv\""),
    ("exposure = 100", ""),
    ("gain = 0", "gain = 77"),
    ("white_balance_k = 5000", ""),
    ("sharpness = 0", ""),
    ("least_free_mb = 200", "least_free_mb = 5"),
    ("steps_per_turn = 28800", "steps_per_turn = 3200"),
    ("steps_per_mm = 800.0", "steps_per_mm = 200.0"),
    ("top_speed = 10000.0", "top_speed = 400.0"),
    ("homing_speed = 1500.0", "homing_speed = 100.0"),
    ("front_views = 24", "front_views = 2"),
    ("stage_travel_mm = 60.0", "stage_travel_mm = 3.0"),
    ("back_views = 8", "back_views = 2"),
    ("# stations_mm = [10.0]", "stations_mm = [2.0]"),
];

fn wait_until(what: &str, guest: &Guest, is_so: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(
            started.elapsed() < Duration::from_secs(600),
            "gave up waiting until {what}: {}",
            guest.run("cat /log").1
        );
        std::thread::sleep(Duration::from_millis(250));
    }
    println!("{:5.1} s until {what}", started.elapsed().as_secs_f64());
}

fn start_service(guest: &Guest) {
    guest.run("(pitchline-rig run >>/log 2>&1; echo ended with $? >>/log) &");
    wait_until("the service is ready", guest, || guest.run("pitchline-rig status").1.contains("ready"));
}

/// Returns once the motors are on.
fn press(guest: &Guest, pins: Pins) {
    // The busy lamp also blinks while a scan waits for the host, so the cell's line tells that the press was taken.
    let is_ready = || guest.header().is_high(pins.cell.unwrap().ready);
    wait_until("the rig is ready", guest, is_ready);
    std::thread::sleep(Duration::from_millis(500));
    guest.header().drive(pins.button, false);
    let started = Instant::now();
    while is_ready() {
        assert!(started.elapsed() < Duration::from_secs(60), "the press was not taken: {}", guest.run("cat /log").1);
        std::thread::sleep(Duration::from_millis(10));
    }
    // Holding it any longer would abort the scan.
    guest.header().drive(pins.button, true);
    wait_until("the motors are on", guest, || !guest.header().is_high(pins.stage.enable));
}

fn is_at_rest(guest: &Guest, pins: Pins) -> bool {
    let header = guest.header();
    header.is_high(pins.chuck.enable) && header.is_high(pins.stage.enable) && !header.is_high(pins.backlight)
}

/// Equal but for the last digits, in which NEON and AVX differ.
fn assert_alike(ours: &Value, theirs: &Value) {
    match (ours, theirs) {
        (Value::Number(a), Value::Number(b)) => {
            assert!((a.as_f64().unwrap() - b.as_f64().unwrap()).abs() < 0.02, "{a} {b}")
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).for_each(|(a, b)| assert_alike(a, b))
        }
        (Value::Object(a), Value::Object(b)) if a.keys().eq(b.keys()) => {
            a.values().zip(b.values()).for_each(|(a, b)| assert_alike(a, b))
        }
        _ => assert_eq!(ours, theirs),
    }
}

#[test]
#[ignore = "tests/emulated-pi/run"]
fn a_press_from_outside_gives_a_stored_scan_with_the_right_pulses() {
    let folder = PathBuf::from(std::env::var("PITCHLINE_GUEST").expect("run this through tests/emulated-pi/run"));
    let (root, settings) = (folder.join("root"), folder.join("root/etc/pitchline/rig.toml"));
    let packaged = fs::read_to_string(&settings).unwrap();
    let text = CHANGES.iter().fold(packaged.clone(), |text, (old, new)| text.replace(old, new));
    fs::write(&settings, &text).and_then(|()| fs::write(root.join("packaged.toml"), packaged)).unwrap();
    fs::write(root.join("part.jpg"), crate::detect::rusty_photo()).unwrap();
    fs::write(root.join("etc/passwd"), "member:x:1000:0::/:/bin/sh\nstranger:x:1001:1001::/:/bin/sh\n").unwrap();
    let pins = Config::parse(&text).unwrap().pins;
    let (guest, stop) = (Guest::boot(&folder, pins, 300), pins.emergency_stop.unwrap());
    guest.expect("mkdir -p /var/lib && mount -t tmpfs -o size=300m disk /var/lib", 0, "");
    guest.expect("pitchline-rig preview --config /packaged.toml", 2, "it offers 1280x720 YUYV, not 1280x720 MJPG");

    start_service(&guest);
    guest.expect("su stranger -c '/usr/bin/pitchline-rig status'", 2, "only the rig's group");
    guest.expect("su member -c '/usr/bin/pitchline-rig job --part stud --lot 7'", 0, "part stud");
    press(&guest, pins);
    wait_until("the scan is stored", &guest, || guest.run("pitchline-rig status").1.contains("1 waiting"));
    let manifest: Manifest =
        serde_json::from_str(&guest.expect("cat /var/lib/pitchline/spool/scan-0001/manifest.json", 0, "")).unwrap();
    let job = manifest.job.to_string();
    assert!(manifest.frames.len() == 4 && job.starts_with("part stud, lot 7, serial ") && job.ends_with("-0001"));
    // The virtual camera's picture follows neither the chuck nor the light. The switch is worked from outside, and
    // closes late when this machine is busy.
    let faults: Vec<_> = manifest.assurance.faults.iter().filter(|fault| *fault != STAGE_LOST_STEPS).collect();
    assert_eq!(faults, [UNCALIBRATED, TURN_NOT_CLOSED, EXPOSURE_NOT_FIXED]);
    guest.expect("find /var/lib/pitchline/spool -name '*.jpg' | wc -l", 0, "4");
    let header = guest.header();
    println!("Steps forwards and back: chuck {:?}, stage {:?}", header.chuck_steps, header.stage_steps);
    assert_eq!(
        (header.chuck_steps, header.last_rise, header.times_raised[usize::from(pins.backlight)]),
        ([3200, 0], 400, 2)
    );
    assert_eq!(header.times_raised[usize::from(pins.lamps.unwrap().pass)], 0);
    drop(header);
    assert!(is_at_rest(&guest, pins));
    guest.expect("cat /sys/class/pwm/pwmchip0/pwm0/period /sys/class/pwm/pwmchip0/pwm0/duty_cycle", 0, "40000\n0\n");
    println!("{}", guest.expect("pitchline-rig status", 1, "waiting for the host"));

    press(&guest, pins);
    guest.header().drive(stop, true);
    wait_until("the stop has acted", &guest, || is_at_rest(&guest, pins));
    guest.expect("pitchline-rig doctor", 1, "MEND  emergency stop");
    guest.header().drive(stop, false);
    guest.expect("pitchline-rig preview --frames 2", 0, "sharpness");
    wait_until("the rig is free", &guest, || guest.run("pitchline-rig status").1.contains("ready"));
    guest.expect("pitchline-rig doctor", 1, "gain 77");

    let cell = pins.cell.unwrap();
    let shows = |on: &[u8]| cell.outputs().iter().all(|(_, pin)| guest.header().is_high(*pin) == on.contains(pin));
    wait_until("the cell is told ready", &guest, || shows(&[cell.ready]));
    guest.header().drive(cell.start, false);
    wait_until("the cell is told busy", &guest, || shows(&[cell.busy]));
    guest.header().drive(cell.start, true);
    wait_until("the cell's scan is called off", &guest, || shows(&[cell.ready]) && is_at_rest(&guest, pins));

    press(&guest, pins);
    guest.expect("killall -TERM pitchline-rig", 0, "");
    wait_until("it has ended", &guest, || guest.run("cat /log").1.contains("ended with 0"));
    assert!(is_at_rest(&guest, pins));
    start_service(&guest);
    press(&guest, pins);
    guest.expect("killall -KILL pitchline-rig; sleep 1; pitchline-rig rest", 0, "");
    wait_until("the motors are off", &guest, || is_at_rest(&guest, pins));
    wait_until("the cell's lines are off", &guest, || shows(&[]));
    guest.expect("echo $(ls /var/lib/pitchline/spool) .", 0, "scan-0001 .");

    let here = Command::new(PROGRAM).args(["detect", "--json", "part.jpg"]).current_dir(&root).output().unwrap();
    let here: Value = serde_json::from_slice(&here.stdout).unwrap();
    assert!(!here["regions"].as_array().unwrap().is_empty());
    // The guest's console is a terminal, on which the progress bar would come between the lines.
    let there = guest.expect("pitchline-rig detect --json part.jpg 2>/dev/null", 0, "");
    assert_alike(&here, &serde_json::from_str(&there).unwrap());
}
