//! Threads of other forms than 60 degrees, in clouds and in scans.

use std::fs;

use pitchline_results::measurement::Measurement;
use pitchline_results::thread::Characteristic;
use pitchline_results::verdict::Verdict;
use pitchline_scan::region::DefectKind;
use pitchline_threads::{Hand, Nominal, ThreadForm};
use pitchline_twin::defect::Defect;
use pitchline_twin::finish::Finish;
use pitchline_twin::part::{Part, Spot};
use pitchline_twin::scanner;
use rand::prelude::*;

use crate::support::*;

fn made(name: &str) -> Part {
    let size = name.parse::<Nominal>().unwrap().size.unwrap();
    let mut part = Part::sound(&size, Hand::Right, Finish::STEEL, &mut StdRng::seed_from_u64(6));
    part.thread_length = part.thread_length.min(9.0 * part.pitch);
    part
}

fn with_broken_tooth(mut part: Part) -> Part {
    // The twin counts a loss from the crest in a taper thread's gauge plane.
    let height = part.size.gauge_length_mm.map_or(-3.5 * part.pitch, |length| -length as f32);
    let near = Spot { angle: 1.0, height };
    part.defects.push(Defect::random(DefectKind::MissingTooth, &part, near, &mut StdRng::seed_from_u64(8)));
    part
}

fn measure(part: &Part, recipe: &str) -> Measurement {
    let folder = saved(&scanner::cloud(part, 500.0, 0.002, &mut StdRng::seed_from_u64(7)));
    fs::write(folder.path().join("recipe.toml"), format!("{recipe}\n# The part")).unwrap();
    judge(folder.path(), "measure cloud.ply --recipe recipe.toml")
}

fn assert_verdict(measurement: &Measurement, verdict: Verdict) {
    assert_eq!(measurement.verdict, verdict, "{:?}\n{:?}", measurement.reasons, measurement.thread);
}

#[test]
#[ignore = "long: .ci/run runs it"]
fn each_form_is_named_unaided_and_its_broken_tooth_is_sized() {
    for name in ["3/8-16 BSW", "1/4-26 BSF", "G1/4", "R1/4", "1/4-18 NPT", "Tr12x3", "Tr8x8P2", "1/2-10 ACME"] {
        let part = made(name);
        let sound = measure(&part, "");
        assert_verdict(&sound, Verdict::Pass);
        assert_measured(&sound, &part, 0.005);
        let part = with_broken_tooth(part);
        let broken = measure(&part, "");
        assert_verdict(&broken, Verdict::Fail);
        assert_measured(&broken, &part, 0.005);
    }
}

#[test]
#[ignore = "long: .ci/run runs it"]
fn each_form_is_inspected_on_the_rig() {
    for name in ["G1/16", "1/16-27 NPT", "Tr8x3P1.5"] {
        let mut part = made(name);
        part.part_to_world.translation.z = 14.0;
        let sound = inspect(&scan(&part));
        assert_verdict(&sound, Verdict::Pass);
        assert_measured(&sound, &part, 0.015);
        let part = with_broken_tooth(part);
        let broken = inspect(&scan(&part));
        assert_verdict(&broken, Verdict::Fail);
        assert_measured(&broken, &part, 0.015);
    }
}

#[test]
fn a_taper_thread_gives_its_turns_of_standoff() {
    for (turns, verdict) in [(0.5, Verdict::Pass), (-0.5, Verdict::Pass), (1.5, Verdict::Fail), (-1.5, Verdict::Fail)] {
        let mut part = made("1/4-18 NPT");
        // One turn along a cone of 1 in 16 is a sixteenth of a pitch in diameter.
        let radius = part.size.limits().pitch_diameter.middle() as f32 / 2.0 + turns * part.pitch / 32.0;
        (part.major_radius, part.pitch_radius) = (part.major_radius + radius - part.pitch_radius, radius);
        let measurement = measure(&part, "");
        assert_verdict(&measurement, verdict);
        let plane = measurement.thread.unwrap().gauge_plane.unwrap();
        assert!((plane.standoff_turns - f64::from(turns)).abs() < 0.1, "{plane:?} for {turns}");
    }
}

#[test]
fn a_j_thread_is_held_to_its_root_radius() {
    let recipe = "thread = 'MJ8x1'";
    let mut part = made("MJ8x1");
    assert_verdict(&measure(&part, recipe), Verdict::Pass);
    (part.form.root_arc, part.form.root_flat) = (0.11, 0.035);
    let sharp = measure(&part, recipe);
    assert_verdict(&sharp, Verdict::Fail);
    let checks = sharp.thread.unwrap().checks;
    assert!(checks.iter().any(|check| check.name == Characteristic::RootRadius && check.verdict == Verdict::Fail));
}

#[test]
fn a_buttress_thread_is_in_no_table_and_passes_by_its_recipe() {
    let mut part = made("M14");
    let flank_angles = [7f64, 45.0].map(f64::to_radians);
    part.take_form(
        &ThreadForm { flank_angles, root_radius: 0.07, root_depth: 0.35, ..ThreadForm::SIXTY_DEGREES },
        None,
    );
    part.major_radius = part.pitch_radius + 0.3 * part.pitch;
    let unaided = measure(&part, "");
    assert_verdict(&unaided, Verdict::Undecided);
    assert_eq!(unaided.thread.unwrap().designation, None);

    let around = |radius: f32| format!("[{}, {}]", 2.0 * radius - 0.08, 2.0 * radius + 0.08);
    let [major, middle] = [part.major_radius, part.pitch_radius].map(around);
    let own = format!(
        "[own_thread]\npitch_mm = 2\nhand = 'right'\nmajor_diameter_mm = {major}\npitch_diameter_mm = {middle}"
    );
    assert_verdict(&measure(&part, &format!("{own}\nflank_angles_deg = [45, 7]")), Verdict::Pass);
    assert_verdict(&measure(&part, &format!("{own}\nflank_angles_deg = [30, 30]")), Verdict::Fail);
}

#[test]
fn plating_takes_up_the_allowance_and_a_model_at_basic_size_is_told_so() {
    let mut part = made("M10");
    (part.major_radius, part.pitch_radius) = (4.998, 4.511);
    let basic = measure(&part, "");
    assert_verdict(&basic, Verdict::Fail);
    assert!(basic.notes.iter().any(|note| note.contains("basic size")), "{:?}", basic.notes);

    (part.major_radius, part.pitch_radius) = (4.97, 4.503);
    assert_verdict(&measure(&part, ""), Verdict::Fail);
    assert_verdict(&measure(&part, "plated = true"), Verdict::Pass);
    // A coat of 0.012 mm adds four times that to the pitch diameter.
    part.pitch_radius = 4.493;
    assert_verdict(&measure(&part, "plating_to_come_mm = [0.003, 0.005]"), Verdict::Pass);
    assert_verdict(&measure(&part, "plating_to_come_mm = [0.008, 0.012]"), Verdict::Fail);
}

#[test]
fn only_what_lies_in_a_stretch_that_is_left_out_is_excused() {
    let part = with_broken_tooth(made("M10"));
    assert_verdict(&measure(&part, "leave_out_mm = [[3, 8]]"), Verdict::Pass);
    assert_verdict(&measure(&part, "leave_out_mm = [[8, 11]]"), Verdict::Fail);
}

#[test]
fn many_clouds_give_one_table() {
    let folder = saved(&scanner::cloud(&made("G1/4"), 300.0, 0.002, &mut StdRng::seed_from_u64(7)));
    assert_eq!(run(folder.path(), "measure missing.ply cloud.ply --out out").status, 2);
    assert_verdict(&read_report(&folder.path().join("out/cloud")), Verdict::Pass);
    assert_eq!(fs::read_to_string(folder.path().join("out/results.csv")).unwrap().lines().count(), 3);
}
