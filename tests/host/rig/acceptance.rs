//! `pitchline-rig accept` on a rig that was built by hand.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use pitchline_twin::board::Bench;
use rand::prelude::*;

use super::*;

/// Does what each prompt says, and `before_scan` too. Returns the exit status and the report.
fn accept(change: fn(&mut Bench), before_scan: fn(&mut Bench)) -> (i32, String) {
    let (host, random) = (Host::start(""), &mut StdRng::seed_from_u64(3));
    let drawn = Calibration::square_on(Intrinsics::pinhole(400, 300, 3750.0), Millimetres(110.0));
    let (state, spool) = (host.path().join("rig"), host.path().join("rig/spool"));
    let mut config = Config { state, spool, calibration: None, ..Config::calibrated(drawn, Millimetres(9.0)).unwrap() };
    (config.plan.front_views, config.least_free_mb) = (24, 1);
    let twin = Twin::new(part(&[]), Studio::default(), drawn, config.gearing, Millimetres(3.0));
    twin.bench().build_by_hand(random);
    change(&mut twin.bench());
    let mut service = start(&twin, &config);
    service.listen(&host.path().join("rig.sock")).unwrap();
    pair(&service, &host);

    let mut command = Command::new(Path::new(PROGRAM).with_file_name("pitchline-rig"));
    command
        .args("accept --pins 3 8 --repeats 3 --out report.txt --socket rig.sock".split(' '))
        .current_dir(host.path());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut is_focused = false;
    for line in BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap) {
        let bench = &mut *twin.bench();
        if line.contains("target in") || line.contains("mm pin in") {
            bench.load_standard(line.split(' ').find_map(|word| word.parse().ok()), random);
        } else if line.contains("sound part anew") {
            bench.standard = None;
            bench.part.part_to_world.translation.x += random.random_range(-0.03..0.03);
            before_scan(bench);
        }
        if line.contains("press Enter") || line.contains("Turn the lens") && !std::mem::replace(&mut is_focused, true) {
            writeln!(child.stdin.as_ref().unwrap()).unwrap();
        }
    }
    (child.wait().unwrap().code().unwrap(), std::fs::read_to_string(host.path().join("report.txt")).unwrap())
}

#[test]
#[ignore = "long: .ci/run runs it"]
fn a_good_rig_is_accepted_with_its_parts_true_size() {
    let (status, report) = accept(|_| {}, |_| {});
    println!("{report}");
    assert!(status == 0 && report.contains("\nACCEPTED") && report.matches(": passed").count() == 6);
    assert_eq!(report.matches(": pass\n").count(), 3);
    let mean: f32 = report.split_once("Pitch diameter: mean ").unwrap().1[..6].parse().unwrap();
    assert!((mean - 2.0 * part(&[]).pitch_radius).abs() < 0.01);
}

#[test]
#[ignore = "long: .ci/run runs it"]
fn a_rig_is_not_accepted_and_the_report_names_the_step() {
    type Change = fn(&mut Bench);
    let cases: [(Change, Change, &str); 4] = [
        (|bench| bench.gearing.steps_per_turn = 32_000, |_| {}, "Doctor"),
        (|bench| bench.studio.blur_px = 4.0, |_| {}, "Focus"),
        (|bench| bench.studio.brightness = 0.03, |_| {}, "Exposure"),
        // A loose camera creeps towards the part.
        (|_| {}, |bench| bench.calibration.home_world_to_camera.translation.z -= 0.15, "Repeatability"),
    ];
    for (change, before_scan, step) in cases {
        let (status, report) = accept(change, before_scan);
        assert!(
            status == 1 && report.contains("NOT ACCEPTED") && report.contains(&format!("{step}: FAILED")),
            "{report}"
        );
    }
}
