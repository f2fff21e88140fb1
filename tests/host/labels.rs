//! `export yolo`, and `inspect` with a user's model.

use std::fs;

use pitchline_scan::region::DefectKind;

use crate::support::*;

#[test]
fn a_scan_exports_with_boxes_that_hold_its_rust() {
    let folder = stored(&scan(&part(&[DefectKind::Corrosion])));
    assert_eq!(run(folder.path(), "export yolo scan --out set").status, 0);
    let set = folder.path().join("set");
    assert!(fs::read_to_string(set.join("data.yaml")).unwrap().contains("corrosion"));
    let mut boxes = 0;
    for view in 0..24 {
        let picture = image::open(set.join(format!("images/train/0001-{view:03}.jpg"))).unwrap().into_rgb8();
        for line in fs::read_to_string(set.join(format!("labels/train/0001-{view:03}.txt"))).unwrap().lines() {
            let row: Vec<f32> = line.split(' ').map(|word| word.parse().unwrap()).collect();
            let is_in_box = |x: u32, y: u32| {
                (x as f32 / 500.0 - row[1]).abs() < row[3] / 2.0 && (y as f32 / 440.0 - row[2]).abs() < row[4] / 2.0
            };
            let rusty = picture.enumerate_pixels().filter(|(.., pixel)| pixel[0].saturating_sub(pixel[2]) > 20);
            let (inside, outside): (Vec<_>, Vec<_>) = rusty.partition(|&(x, y, _)| is_in_box(x, y));
            assert!(row[0] == 2.0 && inside.len() > 10 * outside.len(), "view {view}: {line}");
            boxes += 1;
        }
    }
    assert!((6..=14).contains(&boxes), "{boxes}");
    assert_refused(folder.path(), "export yolo scan --out set", "exists already");
}

#[test]
fn inspect_takes_a_model_file_and_refuses_any_other_file() {
    let folder = stored(&SOUND_SCAN);
    fs::write(folder.path().join("own.onnx"), include_bytes!("../../shared/network/yolov13n.onnx")).unwrap();
    assert!(judge(folder.path(), "inspect scan --model own.onnx").reasons.is_empty());
    assert_refused(folder.path(), "inspect scan --model scan/manifest.json --out out", "is not ONNX");
}
