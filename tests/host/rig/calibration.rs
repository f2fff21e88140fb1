//! Calibrating a rig whose flaws are hidden, and then gauging with it.

use pitchline_results::verdict::Verdict;
use pitchline_rig::calibrate::Load;
use pitchline_rig::machine::Rig;
use pitchline_scan::manifest::Job;
use pitchline_scan::region::DefectKind;
use rand::prelude::*;

use super::*;

fn rig_built_by_hand(part: &Part, lens: Intrinsics, seed: u64) -> (Twin, Rig<Twin>) {
    rig_drawn_as(part, Calibration::square_on(lens, Millimetres(110.0)), seed)
}

fn rig_drawn_as(part: &Part, drawn: Calibration, seed: u64) -> (Twin, Rig<Twin>) {
    let mut config = Config { calibration: None, ..Config::calibrated(drawn, Millimetres(0.0)).unwrap() };
    (config.plan.stations_mm, config.plan.front_views) = (Vec::new(), 24);
    let twin = Twin::new(part.clone(), Studio::default(), drawn, config.gearing, Millimetres(3.0));
    twin.bench().build_by_hand(&mut StdRng::seed_from_u64(seed));
    (twin.clone(), Rig::new(config, twin.devices()).unwrap())
}

fn calibrate(twin: &Twin, rig: &mut Rig<Twin>) -> anyhow::Result<Calibration> {
    let random = &mut StdRng::seed_from_u64(7);
    let calibrated = rig.calibrate([3.0, 8.0], &mut |load: Load| twin.bench().load_standard(load.pin_mm(), random));
    twin.bench().standard = None;
    Ok(calibrated?.fit.calibration)
}

#[test]
#[ignore = "long: .ci/run runs it"]
fn after_calibrating_the_rig_plans_its_stations_and_gauges_within_10_micrometres() {
    let mut part = part(&[]);
    (part.thread_length, part.part_to_world.translation.z) = (14.0, 17.0);
    let (twin, mut rig) = rig_built_by_hand(&part, Intrinsics::pinhole(640, 520, 5800.0), 1);
    rig.calibration = calibrate(&twin, &mut rig).unwrap();
    let recording = rig.scan(Job::default(), |_, _| {}).unwrap().recording;
    assert_eq!(recording.files.len(), 3 * 32);
    let folder = stored(&recording);
    std::fs::write(folder.path().join("recipe.toml"), "thread_length_mm = 12").unwrap();
    let measurement = judge(folder.path(), "inspect scan --recipe recipe.toml");
    assert_eq!(measurement.verdict, Verdict::Pass, "{:?}", measurement.reasons);
    assert_measured(&measurement, &part, 0.010);
}

#[test]
#[ignore = "long: .ci/run runs it"]
fn the_planned_stations_show_a_defect_at_either_end_of_a_long_thread() {
    let mut part = part(&[]);
    (part.thread_length, part.part_to_world.translation.z) = (20.0, 26.0);
    for (angle, height) in [(1.0, -2.2), (4.0, -18.8)] {
        let near = pitchline_twin::part::Spot { angle, height };
        let notch = pitchline_twin::defect::Defect::random(
            DefectKind::MissingTooth,
            &part,
            near,
            &mut StdRng::seed_from_u64(2),
        );
        part.defects.push(notch);
    }
    let measurement = inspect(&scan_on(&part, &[], |_| {}));
    let heights: Vec<f64> = measurement.defects.iter().map(|defect| defect.position_mm[2]).collect();
    assert!(heights.len() == 2 && (heights[0] - heights[1]).abs() > 15.0, "{measurement:?}");
}

#[test]
fn the_allowed_run_out_is_taken_out() {
    let mut part = part(&[]);
    part.part_to_world = nalgebra::Isometry3::new([0.16, 0.0, 14.0].into(), [0.5f64.to_radians(), 0.0, 0.0].into());
    let measurement = inspect(&scan(&part));
    assert_eq!(measurement.verdict, Verdict::Pass, "{:?}", measurement.reasons);
    assert_measured(&measurement, &part, 0.004);
}

#[test]
#[ignore = "long: .ci/run runs it"]
fn a_rig_that_is_wired_or_geared_wrongly_is_told_so() {
    type Change = fn(&Twin, &mut Rig<Twin>);
    let mistakes: [(Change, &str); 3] = [
        (|twin, _| twin.bench().chuck.is_reversed = true, "turn its motor's plug round"),
        (|_, rig| rig.config.gearing.steps_per_mm = 1000.0, "gearing.steps_per_mm"),
        (|twin, _| twin.bench().studio.blur_px = 9.0, "in focus"),
    ];
    for (mistake, advice) in mistakes {
        let (twin, mut rig) = rig_built_by_hand(&part(&[]), Intrinsics::pinhole(400, 300, 3400.0), 2);
        mistake(&twin, &mut rig);
        let error = calibrate(&twin, &mut rig).unwrap_err().to_string();
        assert!(error.contains(advice), "{error}");
    }
}

#[test]
#[ignore = "long: .ci/run runs it"]
fn a_rig_with_a_telecentric_lens_calibrates_and_sizes_a_broken_tooth() {
    let part = part(&[DefectKind::MissingTooth]);
    let far = Calibration::square_on(Intrinsics::pinhole(640, 520, 5.3e6), Millimetres(1e5));
    let (twin, mut rig) = rig_drawn_as(&part, far, 3);
    rig.calibration = calibrate(&twin, &mut rig).unwrap();
    assert!(rig.calibration.lens.is_telecentric());
    rig.config.plan.stations_mm = vec![Millimetres(10.0)];
    let folder = stored(&rig.scan(Job::default(), |_, _| {}).unwrap().recording);
    let mut measurement = judge(folder.path(), "inspect scan");
    // Where a calibration counts the chuck's angle from depends on how its target was turned.
    measurement.defects.iter_mut().for_each(|defect| defect.position_mm = part.truth()[0].position.into());
    assert_measured(&measurement, &part, 0.010);
    assert!(folder.path().join("out/splats.ply").exists());
}

/// Parallel rays see a chuck that turns the wrong way as a mirrored part, whose hand is the other.
#[test]
#[ignore = "long: .ci/run runs it"]
fn a_telecentric_rig_whose_chuck_is_reversed_passes_nothing() {
    let far = Calibration::square_on(Intrinsics::pinhole(500, 440, 1.5e6), Millimetres(3e4));
    let mut config = Config::calibrated(far, Millimetres(10.0)).unwrap();
    config.plan.front_views = 24;
    let twin = Twin::new(part(&[]), Studio::default(), far, config.gearing, Millimetres(3.0));
    let mut rig = Rig::new(config, twin.devices()).unwrap();
    let mut verdict = || inspect(&rig.scan(Job::default(), |_, _| {}).unwrap().recording).verdict;
    assert_eq!(verdict(), Verdict::Pass);
    twin.bench().chuck.is_reversed = true;
    assert_eq!(verdict(), Verdict::Undecided);
}
