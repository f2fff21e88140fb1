//! `anomalies` and `normals`.

use std::fs;

use pitchline_clouds::Point;
use pitchline_formats::read_cloud;
use pitchline_results::verdict::Verdict;
use pitchline_specimens::dice;
use pitchline_specimens::parts::{Body, Damage, Specimen};
use rand::prelude::*;

use crate::support::*;

/// Whether each point of points.ply is marked.
fn marks(folder: &std::path::Path) -> Vec<bool> {
    let bytes = fs::read(folder.join("out/points.ply")).unwrap();
    let body = bytes.windows(11).position(|word| word == b"end_header\n").unwrap() + 11;
    let size = if String::from_utf8_lossy(&bytes[..body]).contains("double") { 29 } else { 17 };
    bytes[body..].chunks(size).map(|record| record[size - 1] > 0).collect()
}

#[test]
fn sound_parts_of_every_kind_get_no_mark() {
    let random = &mut StdRng::seed_from_u64(30);
    for (body, (arc, points, noise)) in
        Body::ALL.into_iter().flat_map(|body| [(0.5, 60_000, 0.001), (1.0, 80_000, 0.008)].map(|each| (body, each)))
    {
        let folder = saved(&Specimen { body, arc, points, noise, damage: Vec::new() }.scan(random).points);
        let measurement = judge(folder.path(), "anomalies cloud.ply");
        assert_eq!(measurement.verdict, Verdict::Pass, "{body:?}, {arc}: {measurement:#?}");
        assert!(!marks(folder.path()).contains(&true));
    }
}

#[test]
fn a_heap_of_equal_points_hides_no_hole_and_is_marked_as_one_point() {
    let damage = vec![Damage::Hole { radius: 0.4, depth: 1.0 }];
    let specimen = Specimen { body: Body::Shaft, arc: 0.5, points: 60_000, noise: 0.001, damage };
    let scanned = specimen.scan(&mut StdRng::seed_from_u64(33));
    let plain = saved(&scanned.points);
    assert_eq!(judge(plain.path(), "anomalies cloud.ply").defects.len(), 1);
    let plain_marks = marks(plain.path());

    let in_hole = plain_marks.iter().position(|&is_marked| is_marked).unwrap();
    let heaped = saved(&[&scanned.points[..], &vec![scanned.points[in_hole]; 150_000]].concat());
    assert_eq!(judge(heaped.path(), "anomalies cloud.ply"), read_report(&plain.path().join("out")));
    assert!(marks(heaped.path()) == [plain_marks, vec![true; 150_000]].concat());
}

#[test]
fn holes_and_scratches_are_marked_point_by_point_and_sized() {
    let random = &mut StdRng::seed_from_u64(31);
    for (body, arc) in Body::ALL.into_iter().zip([0.4, 0.5, 1.0, 0.7]) {
        let damage =
            vec![Damage::Scratch { length: 1.2, width: 0.6, depth: 0.15 }, Damage::Hole { radius: 0.4, depth: 1.0 }];
        let scanned = Specimen { body, arc, points: 100_000, noise: 0.001, damage }.scan(random);
        let folder = saved(&scanned.points);
        let measurement = judge(folder.path(), "anomalies cloud.ply");
        let score = dice(marks(folder.path()), &scanned.is_damaged);
        assert!(score > 0.95 && measurement.defects.len() == 2, "{body:?}: {score}, {measurement:#?}");
        let scratch = measurement
            .defects
            .iter()
            .find(|found| (Point::from(found.position_mm) - scanned.centres[0]).norm() < 0.3)
            .unwrap();
        let sizes = [(scratch.length_mm, 1.2, 0.12), (scratch.width_mm, 0.6, 0.12), (scratch.depth_mm, 0.15, 0.02)];
        assert!(
            sizes.iter().all(|(found, built, allowed)| (found.unwrap() - built).abs() < *allowed),
            "{body:?}: {scratch:#?}"
        );
    }
}

#[test]
fn a_patch_with_no_points_is_undecided_unless_the_recipe_waives_the_surface() {
    let random = &mut StdRng::seed_from_u64(33);
    let on_rod = |[turn, along]: [f64; 2]| {
        let (sin, cos) = (std::f64::consts::TAU * turn).sin_cos();
        Point::new(5.0 * cos, 5.0 * sin, 20.0 * along)
    };
    let mut points: Vec<Point> = (0..80_000).map(|_| on_rod(random.random())).collect();
    assert_eq!(judge(saved(&points).path(), "anomalies cloud.ply").verdict, Verdict::Pass);
    let hole = on_rod([0.3, 0.6]);
    points.retain(|point| (point - hole).norm() > 1.2);
    let folder = saved(&points);
    let reason = &judge(folder.path(), "anomalies cloud.ply").reason_details[0];
    assert!(reason.code == "not_seen" && (Point::from(reason.position_mm.unwrap()) - hole).norm() < 0.5, "{reason:?}");
    fs::write(folder.path().join("part.toml"), "waive = ['surface']").unwrap();
    assert_eq!(judge(folder.path(), "anomalies cloud.ply --recipe part.toml").verdict, Verdict::Pass);
}

#[test]
fn haze_and_a_few_points_are_undecided() {
    let random = &mut StdRng::seed_from_u64(32);
    let haze: Vec<Point> = (0..20_000).map(|_| Point::from(random.random::<[f64; 3]>()) * 20.0).collect();
    let line: Vec<Point> = (0..3000).map(|i| Point::new(f64::from(i) / 100.0, 0.0, 0.0)).collect();
    for points in [&haze, &haze[..50], &line, &vec![Point::origin(); 5000]] {
        assert_eq!(judge(saved(points).path(), "anomalies cloud.ply").verdict, Verdict::Undecided);
    }
}

#[test]
fn a_grid_in_metres_is_told_of_and_keeps_every_point_in_order() {
    let folder = tempfile::tempdir().unwrap();
    let height = |index: u32| {
        if index == 7 {
            f64::NAN
        } else {
            1e-4 * f64::from((index % 60).abs_diff(30) < 3 && (index / 60).abs_diff(20) < 3)
        }
    };
    let rows = (0..3600)
        .map(|index| format!("{} {} {}\n", f64::from(index % 60) * 2e-4, f64::from(index / 60) * 2e-4, height(index)));
    fs::write(folder.path().join("plate.xyz"), rows.collect::<String>()).unwrap();
    assert!(judge(folder.path(), "anomalies plate.xyz").reasons.iter().any(|reason| reason.contains("--units m")));
    let measurement = judge(folder.path(), "anomalies plate.xyz --units m");
    assert!((measurement.defects[0].depth_mm.unwrap() - 0.1).abs() < 1e-3, "{measurement:#?}");
    assert_eq!(marks(folder.path()), (0..3600).map(|index| height(index) > 0.0).collect::<Vec<_>>());
}

#[test]
fn normals_are_written_for_every_point() {
    let points: Vec<Point> = (0..900).map(|index| Point::new((index % 30).into(), (index / 30).into(), 2.0)).collect();
    let folder = saved(&points);
    assert_eq!(run(folder.path(), "normals cloud.ply --out normals.ply").status, 0);
    assert_eq!(read_cloud(&folder.path().join("normals.ply")).unwrap().points, points);
    let bytes = fs::read(folder.path().join("normals.ply")).unwrap();
    let upward: f32 = bytes[bytes.len() - 900 * 28..]
        .chunks(28)
        .map(|record| f32::from_le_bytes(record[20..24].try_into().unwrap()))
        .sum();
    assert_eq!(upward.abs(), 900.0);
    assert_refused(folder.path(), "normals cloud.ply --out cloud.ply", "is the input");
}
