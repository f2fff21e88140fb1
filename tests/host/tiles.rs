//! `surface`.

use std::f64::consts::PI;
use std::fs;

use image::{GrayImage, ImageBuffer, Luma};
use pitchline_results::measurement::Measurement;
use pitchline_results::verdict::Verdict;
use pitchline_scan::region::DefectKind;
use pitchline_specimens::dice;
use pitchline_specimens::tiles::{Fault, Maps, Tile};
use rand::prelude::*;
use tempfile::{TempDir, tempdir};

use crate::support::*;

/// The luminance picture has another size than the heights.
fn saved_maps(tile: &Tile) -> (TempDir, Maps) {
    let (folder, maps) = (tempdir().unwrap(), tile.scan(&mut StdRng::seed_from_u64(40)));
    let [width, height] = tile.size.map(|side| side as u32);
    let levels = maps.heights.values.iter().map(|height| (height / 0.00025).round() as u16).collect();
    ImageBuffer::<Luma<u16>, Vec<u16>>::from_vec(width, height, levels)
        .unwrap()
        .save(folder.path().join("heights.png"))
        .unwrap();
    let light =
        |x: u32, y: u32| [(255.0 * maps.luminance.sample((x as f32 + 0.5) * 1.25, y as f32 + 0.5)) as u8].into();
    GrayImage::from_fn(width * 4 / 5, height, light).save(folder.path().join("light.png")).unwrap();
    (folder, maps)
}

/// With the F1 score of its mask.
fn inspect_tile(tile: &Tile) -> (Measurement, f64) {
    let ((folder, maps), [x, y]) = (saved_maps(tile), tile.steps);
    let measurement = judge(
        folder.path(),
        &format!("surface heights.png --luminance light.png --x-step {x} --y-step {y} --z-step 0.00025"),
    );
    let mask = image::open(folder.path().join("out/mask.png")).unwrap().into_luma8();
    (measurement, dice(mask.iter().map(|&level| level > 0), &maps.is_faulty))
}

fn poses() -> [Tile; 4] {
    let plain = Tile::default();
    [
        Tile { turn: 0.6, ..plain.clone() },
        Tile { radius: 5.0, ..plain.clone() },
        Tile { radius: 5.5, turn: -1.1, ..plain.clone() },
        Tile { size: [1000, 400], steps: [0.014, 0.03], ..plain },
    ]
}

#[test]
fn sound_tiles_pass_when_turned_strongly_curved_or_larger_than_the_frame() {
    let cropped = [[9.0, 8.0], [9.0, 4.0]].map(|half_sides| Tile { half_sides, ..Tile::default() });
    for tile in poses().iter().chain(&cropped) {
        let (measurement, _) = inspect_tile(tile);
        assert_eq!(measurement.verdict, Verdict::Pass, "{tile:?}: {measurement:#?}");
    }
}

#[test]
fn a_pit_a_bulge_and_a_light_scratch_are_sized_in_every_pose() {
    let faults = vec![
        Fault::Pit { centre: [-2.5, 2.2], half_axes: [1.0, 0.5], depth: 0.05 },
        Fault::Pit { centre: [2.5, -2.0], half_axes: [0.12, 0.1], depth: -0.03 },
        Fault::Mark { centre: [1.5, 1.0], half_axes: [1.8, 0.15], contrast: 0.25 },
    ];
    for pose in poses() {
        let (measurement, f1) = inspect_tile(&Tile { faults: faults.clone(), ..pose.clone() });
        assert!(f1 > 0.95 && measurement.defects.len() == 3, "{pose:?}: {f1}, {measurement:#?}");
        let (scratch, pit) = (
            &measurement.defects[0],
            measurement.defects.iter().max_by_key(|each| (1e4 * each.volume_mm3.unwrap_or(0.0)) as u32).unwrap(),
        );
        assert_eq!((scratch.kind, scratch.depth_mm), (DefectKind::Scratch, None));
        let sizes = [
            (pit.length_mm, 2.0),
            (pit.width_mm, 1.0),
            (pit.depth_mm, 0.05),
            (pit.area_mm2, PI / 2.0),
            (pit.volume_mm3, PI / 2.0 * 0.05 * 0.825),
        ];
        assert!(sizes.iter().all(|(found, built)| (found.unwrap() / built - 1.0).abs() < 0.03), "{pose:?}: {pit:#?}");
    }
}

#[test]
fn chips_cracks_and_a_defect_on_a_fifth_of_the_tile_are_outlined() {
    let pit = |centre, half_axes, depth| Fault::Pit { centre, half_axes, depth };
    let cases = [
        (pit([5.0, 1.0], [0.9, 1.2], 0.4), 0.9),
        (pit([1.0, 4.0], [1.2, 1.0], 40.0), 0.85),
        (pit([5.0, 4.0], [1.4, 1.4], 40.0), 0.85),
        (Fault::Crack { at: 1.0, width: 0.06, depth: 0.1 }, 0.95),
        (Fault::Crack { at: -2.0, width: 0.12, depth: 40.0 }, 0.9),
        (pit([-0.5, 0.5], [2.6, 2.0], 0.3), 0.99),
        (pit([2.3, 1.9], [2.6, 2.0], 0.02), 0.97),
        (Fault::TiltedFrames { rows: [0.4, 0.43], slope: 0.003 }, 0.9),
    ];
    for ((fault, least), pose) in
        cases.into_iter().flat_map(|case| [Tile::default(), poses()[2].clone()].map(|pose| (case, pose)))
    {
        let (measurement, f1) = inspect_tile(&Tile { faults: vec![fault], ..pose.clone() });
        assert!(
            f1 > least && measurement.defects.len() == 1,
            "{fault:?}, turned by {}: {f1}, {:?}",
            pose.turn,
            measurement.defects
        );
    }
}

#[test]
fn a_bowed_tile_fails_and_a_stain_is_undecided() {
    assert_eq!(inspect_tile(&Tile { bow: 0.004, ..Tile::default() }).0.verdict, Verdict::Fail);
    let stain = Fault::Mark { centre: [0.0; 2], half_axes: [0.6, 0.5], contrast: -0.3 };
    assert_eq!(inspect_tile(&Tile { faults: vec![stain], ..Tile::default() }).0.verdict, Verdict::Undecided);
}

#[test]
fn a_missing_step_is_asked_for_and_a_file_with_its_steps_needs_none() {
    let faults = vec![Fault::Pit { centre: [0.0; 2], half_axes: [1.0, 0.5], depth: 0.05 }];
    let (folder, maps) = saved_maps(&Tile { size: [280, 240], steps: [0.05; 2], faults, ..Tile::default() });
    assert_refused(folder.path(), "surface heights.png --z-step 0.00025 --out out", "state it with --xy-step");
    assert_refused(folder.path(), "surface heights.png --xy-step 0.05 --out out", "state it with --z-step");
    assert_refused(folder.path(), "surface light.png --xy-step 0.05 --z-step 1 --out out", "not 16-bit grey");
    let field = |height: &f32| if height.is_nan() { String::new() } else { format!("{:.1}", 1000.0 * height) };
    let rows = maps.heights.values.chunks(280).map(|row| row.iter().map(field).collect::<Vec<_>>().join(",") + "\r\n");
    fs::write(
        folder.path().join("map.csv"),
        "\"XY Calibration\",\"50\",\"um\"\r\n\"Unit\",\"um\"\r\n\r\n\"Height\"\r\n".to_owned()
            + &rows.collect::<String>(),
    )
    .unwrap();
    let defect = &judge(folder.path(), "surface map.csv").defects[0];
    assert!(
        (defect.depth_mm.unwrap() - 0.05).abs() < 0.002 && (defect.position_mm[0] - 7.0).abs() < 0.05,
        "{defect:#?}"
    );
}

#[test]
fn tiny_and_shapeless_maps_are_undecided() {
    let (folder, random) = (tempdir().unwrap(), &mut StdRng::seed_from_u64(41));
    for [width, height] in [[1, 1], [2, 900], [900, 1], [60, 60]] {
        let stairs = ImageBuffer::from_fn(width, height, |x, y| {
            Luma([1000 + 900 * ((x / 9 + y / 7) % 3) as u16 + random.random_range(0..3)])
        });
        stairs.save(folder.path().join("map.png")).unwrap();
        assert_ne!(judge(folder.path(), "surface map.png --xy-step 0.1 --z-step 0.001").verdict, Verdict::Pass);
    }
}

#[test]
fn a_flat_map_passes_unless_it_is_smaller_than_a_defect() {
    let (folder, random) = (tempdir().unwrap(), &mut StdRng::seed_from_u64(42));
    let flat = ImageBuffer::from_fn(300, 300, |_, _| Luma([1000u16 + random.random_range(0..3)]));
    flat.save(folder.path().join("map.png")).unwrap();
    assert_eq!(judge(folder.path(), "surface map.png --xy-step 0.01 --z-step 0.0002").verdict, Verdict::Pass);
    let in_metres = judge(folder.path(), "surface map.png --xy-step 0.00001 --z-step 0.0000002");
    assert_eq!((in_metres.verdict, &in_metres.reason_details[0].code[..]), (Verdict::Undecided, "check_not_run"));
}
