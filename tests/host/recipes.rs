//! `--thread` and `--recipe`.

use std::fs;
use std::path::Path;

use pitchline_numerics::units::Millimetres;
use pitchline_results::verdict::Verdict::{self, Fail, Pass, Undecided};
use pitchline_scan::region::DefectKind;
use pitchline_twin::finish::Finish;

use crate::support::*;

fn assert_verdicts(folder: &Path, expected: &[(&str, Verdict, &str)]) {
    for &(recipe, verdict, cause) in expected {
        fs::write(folder.join("part.toml"), recipe).unwrap();
        let measurement = judge(folder, "inspect scan --recipe part.toml");
        assert!(
            measurement.verdict == verdict && measurement.reasons.concat().contains(cause),
            "{recipe}: {:?}, {:?}",
            measurement.verdict,
            measurement.reasons
        );
    }
}

#[test]
fn a_stated_thread_is_the_only_one_that_passes() {
    let folder = stored(&SOUND_SCAN);
    for (thread, verdict) in
        [("M8-6g-LH", Pass), ("M8-6g", Fail), ("M8x1-LH", Fail), ("5/16-18-LH", Fail), ("M8-8g-LH", Pass)]
    {
        assert_eq!(judge(folder.path(), &format!("inspect scan --thread {thread}")).verdict, verdict, "{thread}");
    }
    let own = |limits: &str| {
        format!(
            "[own_thread]\npitch_mm = 1.25\nhand = 'left'\nmajor_diameter_mm = [7.7, 8]\npitch_diameter_mm = {limits}"
        )
    };
    assert_verdicts(folder.path(), &[(&own("[7.0, 7.2]"), Pass, ""), (&own("[7.17, 7.2]"), Fail, "pitch diameter")]);
    assert_refused(folder.path(), "inspect scan --thread M8-6H --out out", "internal threads");
    assert_refused(folder.path(), "inspect scan --thread M8 --recipe part.toml --out out", "different threads");
}

#[test]
fn a_thread_in_no_table_is_measured_and_not_named() {
    let mut part = part(&[]);
    part.pitch = 1.18;
    let measurement = inspect(&scan(&part));
    let thread = measurement.thread.unwrap();
    assert_eq!((measurement.verdict, thread.designation), (Undecided, None));
    assert!((thread.pitch_mm - 1.18).abs() < 0.001);
}

#[test]
fn a_defect_is_held_against_the_recipes_limit_with_its_uncertainty() {
    let part = part(&[DefectKind::MissingTooth]);
    let limit = |more: f64| format!("[accept]\nmissing_tooth_depth_mm = {}", part.truth()[0].depth_mm.unwrap() + more);
    let expected = [
        (&limit(0.05)[..], Pass, ""),
        (&limit(0.0), Undecided, "too near"),
        (&limit(-0.05), Fail, "1 missing"),
        ("[accept]\nscratch_length_mm = 9", Fail, "1 missing"),
    ];
    assert_verdicts(stored(&scan(&part)).path(), &expected);
}

#[test]
#[ignore = "long: .ci/run runs it"]
fn a_long_thread_is_stitched_from_stations_and_its_length_judged() {
    let mut part = part(&[DefectKind::MissingTooth]);
    // The notch lies where two stations overlap. The thread has its full form from 0.8 to 17 mm below the tip.
    (part.thread_length, part.part_to_world.translation.z) = (17.0, 20.0);
    part.defects[0].centre = part.beside_crest(pitchline_twin::part::Spot { angle: 1.0, height: -7.0 }, 0.0);
    let folder = stored(&scan_on(&part, &[4.0, 10.0, 16.5].map(Millimetres), |_| {}));
    let measurement = judge(folder.path(), "inspect scan");
    assert_measured(&measurement, &part, 0.005);
    let length = |mm: f64| format!("thread_length_mm = {mm}\n[accept]\nmissing_tooth_depth_mm = 2");
    assert_verdicts(folder.path(), &[(&length(15.5), Pass, ""), (&length(17.5), Fail, "recipe needs 17.5")]);
    assert_verdicts(stored(&SOUND_SCAN).path(), &[(&length(15.5), Undecided, "more of its length")]);
}

#[test]
fn a_rust_coloured_part_fails_unless_its_recipe_says_so() {
    let mut part = part(&[]);
    part.finish = Finish { colour: Finish::RUSTED.colour, stains: 0.04, ..Finish::RUSTED };
    assert_verdicts(
        stored(&scan(&part)).path(),
        &[("reddish_finish = false", Fail, "corrosion"), ("reddish_finish = true", Pass, "")],
    );
}
