//! `teach`, and recipes that name a reference.

use std::fs;
use std::path::Path;

use pitchline_results::defect::DefectName;
use pitchline_results::measurement::Measurement;
use pitchline_results::verdict::Verdict;
use pitchline_scan::region::DefectKind;
use pitchline_twin::defect::Defect;
use pitchline_twin::finish::Finish;
use pitchline_twin::marks::LockingPatch;
use pitchline_twin::part::{Part, Spot};
use rand::prelude::*;
use tempfile::tempdir;

use crate::support::*;

/// An M8 with an orange locking patch, which has the colour of rust, at any angle.
fn patched(seed: u64) -> Part {
    let random = &mut StdRng::seed_from_u64(seed);
    let plain = part(&[]);
    let mut part = Part::sound(&plain.size, plain.hand, Finish::STEEL, random);
    part.part_to_world.translation.z = 14.0;
    part.marks.patch = Some(LockingPatch {
        centre: Spot { angle: random.random_range(-3.1..3.1), height: random.random_range(-4.9..-4.5) },
        half_angle: random.random_range(0.9..1.1),
        half_height: 1.7,
        colour: [0.7, 0.25, 0.05],
    });
    part
}

fn codes(measurement: &Measurement) -> Vec<&str> {
    measurement.reason_details.iter().map(|reason| &*reason.code).collect()
}

fn judged(folder: &Path, name: &str, part: &Part) -> Measurement {
    scan(part).store(&folder.join(name)).unwrap();
    judge(folder, &format!("inspect {name} --recipe recipes/part.toml"))
}

#[test]
#[ignore = "long: .ci/run runs it"]
fn a_taught_patch_is_no_defect_but_hides_none_and_may_not_be_missing() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    for seed in 0..4 {
        scan(&patched(seed)).store(&folder.join(format!("sound-{seed}"))).unwrap();
    }
    assert_eq!(judge(folder, "inspect sound-0").verdict, Verdict::Fail);
    let taught = run(folder, "teach sound-0 sound-1 sound-2 sound-3 --out recipes/part.reference");
    assert!(taught.status == 0 && taught.output.contains("4 parts"), "{}{}", taught.output, taught.errors);
    fs::write(folder.join("recipes/part.toml"), "reference = 'part.reference'").unwrap();

    let sound = judged(folder, "sound", &patched(10));
    assert_eq!(sound.verdict, Verdict::Pass, "{:?}", sound.reasons);
    let used = sound.reference.unwrap();
    assert!(used.name == "part.reference" && sound.notes.concat().contains(&used.version));

    let random = &mut StdRng::seed_from_u64(1);
    let mut damaged = patched(11);
    let middle = damaged.marks.patch.unwrap().centre;
    damaged.defects.push(Defect::random(
        DefectKind::MissingTooth,
        &damaged,
        Spot { angle: middle.angle + 0.4, ..middle },
        random,
    ));
    damaged.defects.push(Defect::crack(&damaged, Spot { angle: middle.angle - 0.4, ..middle }, random));
    let damaged = judged(folder, "damaged", &damaged);
    let names: Vec<_> = damaged.defects.iter().filter_map(|defect| defect.name).collect();
    assert_eq!(names, [DefectName::MissingTooth, DefectName::Crack], "{:?}", damaged.reasons);

    let bare = judged(folder, "bare", &Part { marks: Default::default(), ..patched(12) });
    assert!(bare.verdict == Verdict::Undecided && codes(&bare).contains(&"coat_missing"), "{:?}", bare.reasons);
    let brass = judged(folder, "brass", &Part { finish: Finish::BRASS, ..patched(13) });
    assert!(codes(&brass).contains(&"other_than_reference"), "{:?}", brass.reasons);
}

#[test]
fn what_cannot_be_taught_or_used_is_refused_with_its_cause() {
    let folder = stored(&SOUND_SCAN);
    let folder = folder.path();
    let front =
        SOUND_SCAN.manifest.frames.iter().zip(&SOUND_SCAN.files).filter(|(frame, _)| frame.file.contains("front"));
    for (number, (_, file)) in front.take(3).enumerate() {
        fs::write(folder.join(format!("{number}.jpg")), file).unwrap();
    }
    assert_refused(folder, "teach 0.jpg 1.jpg ./1.jpg --out part.reference", "needs 3 sound parts");
    assert_refused(folder, "teach 0.jpg scan --out part.reference", "photos alone, or scans alone");
    assert_refused(folder, "teach 0.jpg 1.jpg 2.jpg --out 2.jpg", "not Pitchline's to replace");
    fs::write(folder.join("part.toml"), "reference = 'part.reference'").unwrap();
    assert_refused(folder, "inspect scan --recipe part.toml --out out", "part.reference is missing");
    for _ in 0..2 {
        assert!(run(folder, "teach 0.jpg 1.jpg 2.jpg --out part.reference").output.contains("the thread and its ends"));
    }
    assert_refused(folder, "inspect scan --recipe part.toml --out out", "needs one from scans");
}
