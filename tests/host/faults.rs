//! Faults of form, dirt, and scans that went wrong.

use pitchline_numerics::units::{Millimetres, Steps};
use pitchline_results::measurement::Measurement;
use pitchline_results::verdict::Verdict;
use pitchline_scan::region::DefectKind;
use pitchline_twin::board::{Bench, Fault};
use pitchline_twin::form::Burr;
use pitchline_twin::part::Spot;

use crate::support::*;

type Change = fn(&mut Bench);

fn assert_each(verdict: Verdict, changes: &[(Change, &str)]) {
    for &(change, cause) in changes {
        let Measurement { verdict: given, reasons, .. } = inspect(&scan_on(&part(&[]), &[Millimetres(10.0)], change));
        assert!(given == verdict && reasons[0].contains(cause), "{cause}: {given:?}, {reasons:?}");
    }
}

#[test]
fn faults_that_no_comparison_of_teeth_shows_still_fail() {
    assert_each(
        Verdict::Fail,
        &[
            (|bench| bench.part.form.lobing = 0.05, "virtual pitch diameter"),
            (|bench| bench.part.pitch *= 1.008, "virtual pitch diameter"),
            (|bench| bench.part.form.die_mark = 0.1, "die mark"),
        ],
    );
}

#[test]
fn dirt_and_bad_scans_are_undecided_with_their_cause() {
    assert_each(
        Verdict::Undecided,
        &[
            (|bench| bench.part.form.oil = 0.25, "clean the part"),
            (|bench| bench.studio.dust = [280.0, 260.0, 25.0, 0.5], "clean the lens"),
            (|bench| bench.studio.blur_px = 3.0, "focus the camera"),
            (|bench| bench.studio.backlight = 2.0, "over-exposed backlight"),
            (|bench| bench.fault = Some(Fault::LosesStepsAtFrame(14, Steps(160))), "lost steps"),
        ],
    );
}

#[test]
fn a_burr_is_a_defect_with_a_height() {
    let mut part = part(&[]);
    part.form.burr =
        Burr { centre: part.beside_crest(Spot { angle: 0.4, height: -4.5 }, 0.0), height: 0.18, reach: 0.45 };
    let measurement = inspect(&scan(&part));
    assert_eq!(measurement.defects.iter().map(|defect| defect.kind).collect::<Vec<_>>(), [DefectKind::Other]);
    assert!((measurement.defects[0].depth_mm.unwrap() - 0.18).abs() < 0.06);
}
