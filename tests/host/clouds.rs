//! `measure` and `filter`.

use std::collections::HashSet;
use std::f32::consts::PI;
use std::fs;

use nalgebra::{Isometry3, Vector3};
use pitchline_clouds::Point;
use pitchline_formats::read_cloud;
use pitchline_results::measurement::Measurement;
use pitchline_results::verdict::Verdict;
use pitchline_scan::region::DefectKind;
use pitchline_threads::{Hand, Size};
use pitchline_twin::defect::Shape;
use pitchline_twin::finish::Finish;
use pitchline_twin::part::{Part, Spot};
use rand::prelude::*;
use rand_distr::StandardNormal;

use crate::support::*;

fn scatter(random: &mut StdRng, sigma: f64) -> Vector3<f64> {
    Vector3::from_fn(|_, _| sigma * random.sample::<f64, _>(StandardNormal))
}

fn posed(mut part: Part, random: &mut StdRng) -> Part {
    part.part_to_world = Isometry3::new(scatter(random, 500.0), scatter(random, 2.0));
    part
}

/// Eight pitches of surface as splats would sample it: five times as densely on a scratch.
fn surface(part: &Part, half_arc: f32, random: &mut StdRng) -> Vec<Point> {
    let mut points = Vec::new();
    while points.len() < 120_000 {
        let spot = Spot {
            angle: random.random_range(-half_arc..half_arc),
            height: random.random_range(-8.0 * part.pitch..0.0),
        };
        let scratches = part.defects.iter().filter(|defect| defect.kind() == DefectKind::Scratch);
        if random.random_bool(0.2) || scratches.map(|scratch| scratch.cover(part, spot, 0.001)).any(|cover| cover > 0.5)
        {
            points.push(part.surface_point(spot) + scatter(random, 0.004 * f64::from(part.pitch)));
        }
    }
    points
}

/// Haze, and a table below the part.
fn clutter(part: &Part, count: usize, random: &mut StdRng) -> Vec<Point> {
    let size = part.size.diameter_mm;
    let stray = |index: usize| {
        let mut own = scatter(random, 3.0 * size);
        own.z = if index.is_multiple_of(2) { own.z } else { -3.0 * size };
        part.part_to_world * Point::from(own)
    };
    (0..count).map(stray).collect()
}

fn measure(points: &[Point]) -> Measurement {
    judge(saved(points).path(), "measure cloud.ply")
}

#[test]
fn sound_threads_of_any_size_and_pose_pass() {
    let random = &mut StdRng::seed_from_u64(13);
    for size in Size::common().into_iter().filter(|size| size.diameter_mm < 20.0 * size.pitch_mm).step_by(9) {
        let hand = if random.random_bool(0.5) { Hand::Left } else { Hand::Right };
        let part = posed(Part::sound(size, hand, Finish::ZINC, random), random);
        let measurement = measure(&[surface(&part, PI, random), clutter(&part, 60_000, random)].concat());
        assert_eq!(measurement.verdict, Verdict::Pass, "{}: {:?}", size.designation, measurement.reasons);
        assert_measured(&measurement, &part, 0.002 * size.pitch_mm);
    }
}

#[test]
fn a_missing_tooth_and_a_scratch_are_sized_and_dense_clumps_are_no_scratches() {
    let random = &mut StdRng::seed_from_u64(14);
    let mut part = posed(part(&[DefectKind::MissingTooth, DefectKind::Scratch]), random);
    part.defects[1].shape = Shape::Scratch { length: 2.4, width: 0.12, slant: 0.0 };
    let mut points = [surface(&part, PI, random), clutter(&part, 400_000, random)].concat();
    for angle in [0.3, 1.0, 1.9] {
        let centre = part.surface_point(Spot { angle, height: -7.0 });
        points.extend((0..300).map(|_| centre + scatter(random, 0.02)));
    }
    assert_measured(&measure(&points), &part, 0.003);
}

#[test]
fn a_burr_fails() {
    let (part, random) = (part(&[]), &mut StdRng::seed_from_u64(15));
    let burr = part.surface_point(part.beside_crest(Spot { angle: 0.0, height: -5.0 }, 0.0));
    let raise = |point: Point| point + Vector3::x() * (0.2 - 0.4 * (point - burr).norm()).max(0.0);
    let measurement = measure(&surface(&part, PI, random).into_iter().map(raise).collect::<Vec<_>>());
    assert_eq!((measurement.verdict, measurement.defects[0].kind), (Verdict::Fail, DefectKind::Other));
}

#[test]
fn half_a_part_a_hole_or_no_thread_is_undecided() {
    let (part, random) = (part(&[]), &mut StdRng::seed_from_u64(16));
    let half = measure(&surface(&part, PI / 2.0, random));
    assert_measured(&half, &part, 0.005);
    let rod = |i: i32| Point::new(4.0 * f64::from(i).cos(), 4.0 * f64::from(i).sin(), f64::from(i) * 1e-3);
    let (mut holed, hole) =
        (surface(&part, PI, random), part.surface_point(part.beside_crest(Spot { angle: 1.0, height: -5.0 }, 0.0)));
    holed.retain(|point| (point - hole).norm() > 0.6);
    let others = [
        holed,
        clutter(&part, 30_000, random),
        (0..20_000).map(rod).collect(),
        vec![Point::origin(); 500],
        vec![Point::origin()],
    ];
    for measurement in others.iter().map(|points| measure(points)).chain([half]) {
        assert_eq!(measurement.verdict, Verdict::Undecided);
    }
}

#[test]
fn the_filter_keeps_the_part_unchanged_and_drops_the_clutter() {
    let random = &mut StdRng::seed_from_u64(17);
    let part = posed(part(&[DefectKind::MissingTooth]), random);
    let surface = surface(&part, PI, random);
    let folder = saved(&[surface.clone(), clutter(&part, 300_000, random)].concat());
    assert_eq!(run(folder.path(), "filter cloud.ply --out kept.ply").status, 0);
    let bits = |point: &Point| point.map(f64::to_bits);
    let (kept, true_points) =
        (read_cloud(&folder.path().join("kept.ply")).unwrap().points, surface.iter().map(bits).collect::<HashSet<_>>());
    let right = kept.iter().filter(|point| true_points.contains(&bits(point))).count() as f64;
    assert!(right > 0.99 * surface.len() as f64 && right > 0.998 * kept.len() as f64, "{right} of {}", kept.len());
}

#[test]
fn repeated_points_change_no_answer() {
    let (part, random) = (part(&[DefectKind::MissingTooth]), &mut StdRng::seed_from_u64(32));
    let points = [surface(&part, PI, random), clutter(&part, 5000, random)].concat();
    let on_thread = vec![points[7]; 200_000];
    let far_off = vec![points[points.len() - 1]; 50_000];
    let folders = [saved(&points), saved(&[&points[..], &far_off, &on_thread].concat())];

    let [plain, heaped] = folders.each_ref().map(|folder| judge(folder.path(), "measure cloud.ply"));
    assert_measured(&heaped, &part, 0.003);
    assert_eq!(heaped, plain);
    let [plain, heaped] = folders.each_ref().map(|folder| {
        assert_eq!(run(folder.path(), "filter cloud.ply --out kept.ply").status, 0);
        read_cloud(&folder.path().join("kept.ply")).unwrap().points
    });
    assert!(heaped == [plain, on_thread].concat());
}

#[test]
fn bad_input_is_refused_by_name() {
    let folder = saved(&[Point::origin(); 100]);
    let (here, bytes) = (folder.path(), fs::read(folder.path().join("cloud.ply")).unwrap());
    fs::write(here.join("cut.ply"), &bytes[..bytes.len() - 5]).unwrap();
    assert_refused(here, "measure cut.ply --out out", "cut.ply cannot be read: it is cut short");
    assert_refused(here, "measure absent.ply --out out", "absent.ply is missing");
    assert_refused(here, "filter cloud.ply --out kept.ply", "cloud.ply holds no thread");
    assert_refused(here, "filter cloud.ply --method sor --out ./cloud.ply", "is the input");
    assert_eq!(run(here, "filter cloud.ply --method sor --neighbours 5 --sigma 1 --out kept.ply").status, 0);
}

#[test]
fn a_thread_in_inches_is_told_of_and_then_measured_with_its_unit() {
    let (part, random) = (part(&[]), &mut StdRng::seed_from_u64(22));
    let folder = saved(&surface(&part, PI, random).iter().map(|point| point / 25.4).collect::<Vec<_>>());
    let told = judge(folder.path(), "measure cloud.ply");
    assert!(told.verdict == Verdict::Undecided && told.reasons[0].contains("--units inch"), "{:?}", told.reasons);
    assert_measured(&judge(folder.path(), "measure cloud.ply --units inch"), &part, 0.003);
}

#[test]
fn a_box_keeps_a_part_with_no_thread_and_drops_the_haze_on_it() {
    let random = &mut StdRng::seed_from_u64(23);
    let plate = (0..10_000).map(|i| Point::new(f64::from(i % 100) / 10.0, f64::from(i / 100) / 10.0, 0.0));
    let folder = saved(&plate.chain((0..3000).map(|_| Point::from(scatter(random, 12.0)))).collect::<Vec<_>>());
    assert_eq!(run(folder.path(), "filter cloud.ply --box -1,-1,-3,11,11,3 --out kept.ply").status, 0);
    let kept = read_cloud(&folder.path().join("kept.ply")).unwrap().points;
    assert!((9900..10_020).contains(&kept.len()) && kept.iter().all(|point| point.z.abs() < 0.4), "{}", kept.len());
}
