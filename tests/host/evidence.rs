//! A pass needs evidence: of the ends, of every zone, and of all that the input holds.

use std::fs;
use std::path::Path;
use std::process::Command;

use nalgebra::{Isometry3, Vector3};
use pitchline_clouds::Point;
use pitchline_numerics::units::Millimetres;
use pitchline_results::defect::DefectName;
use pitchline_results::measurement::Measurement;
use pitchline_results::requirement::{Check, Status};
use pitchline_results::thread::EndKind;
use pitchline_results::verdict::Verdict::{self, Fail, Pass, Undecided};
use pitchline_twin::defect::Defect;
use pitchline_twin::ends::FirstTurns;
use pitchline_twin::form::Burr;
use pitchline_twin::part::{Part, Spot};
use pitchline_twin::scanner;
use rand::prelude::*;

use crate::attack::{Case, Form};
use crate::support::*;

type Change = fn(&mut Part);

/// The M8 with eight pitches of thread, its tip at the origin and its axis along z.
fn short_screw(change: Change) -> Part {
    let mut part = Part { thread_length: 10.0, part_to_world: Isometry3::identity(), ..part(&[]) };
    change(&mut part);
    part
}

fn cloud(part: &Part) -> Vec<Point> {
    scanner::cloud(part, 300.0, 0.002, &mut StdRng::seed_from_u64(50))
}

fn measure(points: &[Point]) -> Measurement {
    judge(saved(points).path(), "measure cloud.ply")
}

fn with_recipe(folder: &Path, command: &str, recipe: &str) -> Measurement {
    fs::write(folder.join("part.toml"), recipe).unwrap();
    judge(folder, &format!("{command} --recipe part.toml"))
}

#[track_caller]
fn assert_outcome(measurement: &Measurement, verdict: Verdict, code: &str) {
    let first = measurement.reason_details.first().map_or("", |reason| &reason.code);
    assert_eq!((measurement.verdict, first), (verdict, code), "{:?}", measurement.reasons);
}

fn names(measurement: &Measurement) -> Vec<DefectName> {
    measurement.defects.iter().filter_map(|defect| defect.name).collect()
}

fn nick(part: &mut Part) {
    part.form.burr =
        Burr { centre: part.beside_crest(Spot { angle: 1.0, height: -1.1 }, -0.25), height: 0.2, reach: 0.45 };
}

fn crack(part: &mut Part) {
    part.defects.push(Defect::crack(part, Spot { angle: 0.5, height: -4.5 }, &mut StdRng::seed_from_u64(3)));
}

const DAMAGE: [(Change, DefectName); 3] = [
    (|part| part.ends.stripped = FirstTurns { length: 3.8, loss: 0.35 }, DefectName::StrippedThread),
    (nick, DefectName::Nick),
    (crack, DefectName::Crack),
];

#[test]
#[ignore = "long: .ci/run runs it"]
fn no_part_that_is_harmed_in_a_random_place_passes_and_a_sound_one_does() {
    let verdict = |mut case: Case| (case.judge(tempfile::tempdir().unwrap().path()).unwrap().verdict, case.label());
    // A gouge at the foot of the flank, beside a blunt start's cut.
    assert_ne!(verdict(Case::harmed(Form::Meshes, 100_176)).0, Pass);
    for (form, count) in [(Form::Clouds, 15), (Form::Meshes, 5), (Form::Scans, 5)] {
        assert_eq!(verdict(Case::sound(form, 0)).0, Pass, "{form:?}");
        for number in 0..count {
            let (verdict, label) = verdict(Case::harmed(form, number));
            assert_ne!(verdict, Pass, "{number}: {label}");
        }
    }
}

#[test]
fn each_sound_end_is_recognised() {
    let ends: [(Change, [EndKind; 2]); 4] = [
        (|_| {}, [EndKind::LeadIn, EndKind::RunOut]),
        (|part| part.chamfer_slope = 0.4, [EndKind::LeadIn, EndKind::RunOut]),
        (|part| part.ends.blunt_start = 1.3, [EndKind::BluntStart, EndKind::RunOut]),
        (|part| part.ends.undercut = 2.0, [EndKind::LeadIn, EndKind::Undercut]),
    ];
    for (change, expected) in ends {
        let measurement = measure(&cloud(&short_screw(change)));
        assert_outcome(&measurement, Pass, "");
        let found: Vec<EndKind> = measurement.thread.unwrap().ends.iter().map(|end| end.kind).collect();
        assert!(expected.iter().all(|kind| found.contains(kind)), "{found:?} for {expected:?}");
    }
}

#[test]
fn a_lead_in_of_three_pitches_needs_a_recipe() {
    let folder = saved(&cloud(&short_screw(|part| part.chamfer_slope *= part.chamfer_length() / 3.75)));
    let refused = judge(folder.path(), "measure cloud.ply");
    assert_outcome(&refused, Fail, "lead_in_too_long");
    let lead_in = refused.thread.unwrap().ends.into_iter().find(|end| end.kind == EndKind::LeadIn).unwrap();
    assert!((lead_in.length_mm - 3.75).abs() < 0.25, "{lead_in:?}");
    assert_outcome(&with_recipe(folder.path(), "measure cloud.ply", "longest_lead_in_mm = 4"), Pass, "");
}

#[test]
fn stripped_turns_a_nick_and_a_crack_are_named_in_a_cloud() {
    for (change, name) in DAMAGE {
        let folder = saved(&cloud(&short_screw(change)));
        let measurement = with_recipe(folder.path(), "measure cloud.ply", "[accept]\nscratch_length_mm = 99");
        assert_eq!((measurement.verdict, names(&measurement)), (Fail, vec![name]), "{:?}", measurement.reasons);
    }
}

#[test]
fn stripped_turns_a_nick_and_a_crack_are_named_in_photos() {
    for (change, name) in DAMAGE {
        let mut part = part(&[]);
        change(&mut part);
        let folder = stored(&scan(&part));
        let measurement = with_recipe(folder.path(), "inspect scan", "[accept]\nscratch_length_mm = 99");
        assert_eq!((measurement.verdict, names(&measurement)), (Fail, vec![name]), "{:?}", measurement.reasons);
    }
}

#[test]
fn a_drunken_helix_needs_a_larger_ring_and_a_sharp_root_is_too_deep() {
    let drunk = short_screw(|part| part.form.drunkenness = 0.06);
    let measurement = measure(&cloud(&drunk));
    assert_outcome(&measurement, Fail, "size");
    // The ring tilts to follow the helix, which takes its ends off the axis by the amplitude for each radius of length.
    let ring = 2.0 * f64::from(drunk.pitch_radius) + 0.06 * 8.0 / f64::from(drunk.pitch_radius);
    let measured = measurement.thread.unwrap().virtual_pitch_diameter_mm.unwrap();
    assert!((measured - ring).abs() < 0.025, "{measured} for {ring}");

    let sharp = measure(&cloud(&short_screw(|part| part.form.root_arc = 0.04)));
    assert_outcome(&sharp, Fail, "size");
    assert!(sharp.reasons[0].contains("minor diameter"));
    assert!((sharp.thread.unwrap().root_radius_mm.unwrap() - 0.05).abs() < 0.015);
}

#[test]
fn roots_that_were_not_reached_are_undecided_unless_the_recipe_waives_them() {
    let part = short_screw(|_| {});
    let mut points = cloud(&part);
    let is_in_root = |point: &Point| point.z < -2.0 && point.coords.xy().norm() < f64::from(part.minor_radius()) + 0.15;
    points.retain(|point| !is_in_root(point));
    let folder = saved(&points);
    assert_outcome(&judge(folder.path(), "measure cloud.ply"), Undecided, "not_seen");
    let waived = with_recipe(folder.path(), "measure cloud.ply", "waive = ['roots', 'ends']");
    assert_outcome(&waived, Pass, "");
    assert!(waived.notes.iter().any(|note| note.contains("roots")), "{:?}", waived.notes);
}

#[test]
fn turns_of_which_only_the_crests_were_seen_are_no_finer_thread() {
    let part = short_screw(|part| part.thread_length = 16.0);
    let mut points = cloud(&part);
    let is_below_crest = |point: &Point| point.coords.xy().norm() < f64::from(part.major_radius - 0.12 * part.pitch);
    points.retain(|point| !((-13.0..-3.0).contains(&point.z) && is_below_crest(point)));
    let measurement = measure(&points);
    assert_eq!(measurement.verdict, Undecided, "{:?}", measurement.reasons);
    for thread in measurement.thread.iter().chain(&measurement.other_threads) {
        assert!((thread.pitch_mm - f64::from(part.pitch)).abs() < 0.005, "{}", thread.pitch_mm);
    }
}

#[test]
fn a_second_screw_and_a_studs_second_thread_are_judged_too() {
    let sound = cloud(&short_screw(|_| {}));
    let nicked = cloud(&short_screw(nick));
    let beside = Isometry3::new(Vector3::new(25.0, 0.0, 0.0), Vector3::x() * 0.4);
    let end_to_end = Isometry3::new(Vector3::z() * -30.0, Vector3::x() * std::f64::consts::PI);
    for pose in [beside, end_to_end] {
        for (second, verdict) in [(&sound, Pass), (&nicked, Fail)] {
            let moved = second.iter().map(|point| pose * point);
            let measurement = measure(&sound.iter().copied().chain(moved).collect::<Vec<_>>());
            assert_eq!(
                (measurement.verdict, measurement.other_threads.len()),
                (verdict, 1),
                "{:?}",
                measurement.reasons
            );
        }
    }
}

#[test]
fn a_bore_is_no_damage_and_a_nut_is_no_screw() {
    let thread = cloud(&short_screw(|_| {}));
    let at_radius = |radius: f64, point: &Point| Point::from((point.coords.xy().normalize() * radius).push(point.z));
    let bore = thread.iter().step_by(3).map(|point| at_radius(2.0, point));
    let tube = thread.iter().copied().filter(|point| point.coords.xy().norm() > 2.0).chain(bore);
    assert_outcome(&measure(&tube.collect::<Vec<_>>()), Pass, "");

    let inner: Vec<Point> = thread.into_iter().filter(|point| (-9.0..-2.0).contains(&point.z)).collect();
    let wall: Vec<Point> = inner.iter().map(|point| at_radius(6.5, point)).collect();
    let folder = saved(&[inner, wall].concat());
    assert_outcome(&judge(folder.path(), "measure cloud.ply"), Undecided, "internal_thread");
    let stated = judge(folder.path(), "measure cloud.ply --thread M8-6g-LH");
    assert_outcome(&stated, Fail, "internal_thread");
    assert!(stated.thread.unwrap().checks.is_empty());
}

#[test]
fn a_scan_in_grey_cannot_show_corrosion() {
    let folder = stored(&scan_on(&part(&[]), &[Millimetres(10.0)], |bench| bench.studio.is_monochrome = true));
    let status = |measurement: &Measurement| {
        measurement.required_checks.iter().find(|outcome| outcome.check == Check::Corrosion).unwrap().status
    };
    let doubted = judge(folder.path(), "inspect scan");
    assert_outcome(&doubted, Undecided, "check_not_run");
    let waived = with_recipe(folder.path(), "inspect scan", "waive = ['corrosion']");
    assert_eq!((status(&doubted), status(&waived), waived.verdict), (Status::NotRun, Status::Waived, Pass));
}

#[test]
fn an_overdue_pin_check_and_a_rigs_fault_count_in_inspect_and_after_an_export() {
    let mut overdue = SOUND_SCAN.clone();
    overdue.manifest.assurance.due_at = Some(pitchline_link::time() - 60);
    let mut faulty = SOUND_SCAN.clone();
    faulty.manifest.assurance.faults.push("The chuck lost steps".to_owned());
    for (recording, code) in [(overdue, "pin_check_overdue"), (faulty, "rig_fault")] {
        let folder = stored(&recording);
        assert_outcome(&judge(folder.path(), "inspect scan"), Undecided, code);
        assert_eq!(run(folder.path(), "export colmap scan --out project").status, 0);
        assert_outcome(&judge(folder.path(), "inspect project"), Undecided, code);
    }
}

#[test]
fn running_out_of_memory_is_an_error_and_no_verdict() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("part.stl"), scanner::stl(&scanner::mesh(&short_screw(|_| {})))).unwrap();
    let limited = ["-c", "ulimit -d 20000; exec \"$0\" measure part.stl --out out", PROGRAM];
    let done = Command::new("sh").args(limited).current_dir(&folder).output().unwrap();
    assert_eq!(done.status.code(), Some(2), "{}", String::from_utf8_lossy(&done.stderr));
    assert!(!folder.path().join("out/report.json").exists());
}
