//! `demo`, `inspect` and `reconstruct`.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use image::imageops::FilterType;
use image::{DynamicImage, ImageFormat, RgbImage};
use pitchline_imaging::frame::Light;
use pitchline_inspection::PinStanding;
use pitchline_results::measurement::{Measurement, Outcome};
use pitchline_results::recipe::Recipe;
use pitchline_results::verdict::Verdict;
use pitchline_scan::manifest::{Job, Recording};
use pitchline_scan::region::DefectKind;
use pitchline_scan::scan::Scan;
use pitchline_twin::defect::Shape;
use pitchline_twin::part::Spot;
use tempfile::tempdir;

use crate::support::*;

/// The sound scan with each frame replaced, or dropped for `None`.
fn altered(change: impl Fn(usize, Light, Vec<u8>) -> Option<Vec<u8>>) -> Recording {
    let mut recording = Recording::new(Job::default(), SOUND_SCAN.manifest.calibration);
    for (index, (frame, file)) in SOUND_SCAN.manifest.frames.iter().zip(&SOUND_SCAN.files).enumerate() {
        if let Some(file) = change(index, frame.light, file.clone()) {
            recording.push(frame.light, frame.chuck_angle_rad, frame.stage_height_mm, file);
        }
    }
    recording
}

fn png(picture: impl Into<DynamicImage>) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.into().write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

fn blank(level: u8) -> Vec<u8> {
    png(RgbImage::from_pixel(500, 440, [level; 3].into()))
}

#[test]
fn the_demo_measures_its_part_and_keeps_an_earlier_run() {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("pitchline-demo-0001")).unwrap();
    let demo = run(folder.path(), "demo");
    assert!(
        demo.status == 0 && demo.output.contains("FAIL") && !demo.output.contains("not found"),
        "{}{}",
        demo.output,
        demo.errors
    );
    let report = folder.path().join("pitchline-demo-0002/scan-0001/report");
    let measurement = read_report(&report);
    assert_eq!(measurement.defects.len(), 4);
    assert!(measurement.regions.iter().filter(|region| region.outcome == Outcome::Confirmed).count() >= 4);
    let page = fs::read_to_string(report.join("report.html")).unwrap();
    assert_eq!((page.matches("data:image/jpeg").count(), page.matches("<svg class=\"plot\"").count()), (5, 7));
    assert!(!page.contains("http"));
}

#[test]
#[ignore = "long: .ci/run runs it"]
fn large_frames_are_reduced_and_still_give_the_sizes_and_the_boxes() {
    const TIMES: u32 = 5;
    let part = part(&[DefectKind::MissingTooth]);
    let small = scan(&part);
    let mut calibration = small.manifest.calibration;
    let lens = &mut calibration.lens;
    (lens.width, lens.height) = (TIMES * lens.width, TIMES * lens.height);
    lens.focal_px.iter_mut().chain(&mut lens.centre_px).for_each(|pixels| *pixels *= f64::from(TIMES));
    let mut large = Recording::new(Job::default(), calibration);
    for (frame, file) in small.manifest.frames.iter().zip(&small.files) {
        let picture = image::load_from_memory(file).unwrap();
        let picture = picture.resize_exact(TIMES * picture.width(), TIMES * picture.height(), FilterType::Triangle);
        let mut file = Cursor::new(Vec::new());
        picture.write_to(&mut file, ImageFormat::Bmp).unwrap();
        large.push(frame.light, frame.chuck_angle_rad, frame.stage_height_mm, file.into_inner());
    }

    let [small, large] = [small, large].map(|recording| {
        let scan = recording.into_scan(Path::new(""));
        pitchline_inspection::inspect(&scan, &Recipe::default(), None, PinStanding::Good, &|_| {}).unwrap()
    });
    assert_measured(&pitchline_reports::measurement(&large.judgement), &part, 0.015);
    let [small, large] = [small, large].map(|inspection| inspection.exhibits.defects[0].boxes[1].1.centre());
    assert!((0..2).all(|axis| (large[axis] / TIMES as f32 - small[axis]).abs() < 3.0), "{small:?} {large:?}");
}

#[test]
fn a_sound_part_passes_and_its_job_stays_text() {
    let mut recording = SOUND_SCAN.clone();
    recording.manifest.job.lot = Some("<script>7</script>".to_owned());
    let folder = stored(&recording);
    let measurement = judge(folder.path(), "inspect scan");
    assert_eq!(
        (measurement.verdict, &measurement.job),
        (Verdict::Pass, &recording.manifest.job),
        "{:?}",
        measurement.reasons
    );
    assert_measured(&measurement, &part(&[]), 0.005);
    assert!(fs::read_to_string(folder.path().join("out/report.html")).unwrap().contains("&lt;script&gt;7"));
}

#[test]
fn each_kind_of_defect_is_sized_from_a_colmap_project_and_again_alike() {
    let (part, folder) = (part(&DefectKind::CLASSES), stored(&scan(&part(&DefectKind::CLASSES))));
    assert_eq!(run(folder.path(), "export colmap scan --out project").status, 0);
    let measurement = judge(folder.path(), "inspect project");
    assert_eq!(measurement.verdict, Verdict::Fail);
    assert_measured(&measurement, &part, 0.005);
    assert!(pitchline_formats::read_cloud(&folder.path().join("out/splats.ply")).unwrap().points.len() > 2000);
    assert_eq!(judge(folder.path(), "inspect project"), measurement);
}

#[test]
fn of_several_colmap_models_the_largest_is_taken_and_named() {
    let folder = stored(&SOUND_SCAN);
    assert_eq!(run(folder.path(), "export colmap scan --out project").status, 0);
    let sparse = folder.path().join("project/sparse");
    fs::rename(sparse.join("0"), sparse.join("10")).unwrap();
    for name in ["0", "2"] {
        fs::create_dir(sparse.join(name)).unwrap();
        fs::copy(sparse.join("10/cameras.txt"), sparse.join(name).join("cameras.txt")).unwrap();
    }
    fs::write(sparse.join("0/images.txt"), "1 1 0 0 0 0 0 110 1 front/000.jpg\n").unwrap();

    let Run { status, errors, .. } = run(folder.path(), "inspect project --out out");
    let photos = SOUND_SCAN.files.len();
    let choice = format!("project/sparse/10, the largest of 2 COLMAP models: it has {photos} photos, against 1");
    assert!(status == 0 && errors.matches(&choice).count() == 1, "{errors}");
    assert!(errors.contains("Skipping a COLMAP model: project/sparse/2/images.txt is missing"), "{errors}");
}

#[test]
fn the_chuck_is_no_defect() {
    let with_chuck = |_, light: Light, file: Vec<u8>| {
        let mut picture = image::load_from_memory(&file).unwrap().into_rgb8();
        let level = |x: u32| if light == Light::Back { 0 } else { 60 + (x % 160 / 2) as u8 };
        picture
            .enumerate_pixels_mut()
            .filter(|(x, y, _)| *y > 370 && (10..490).contains(x))
            .for_each(|(x, _, pixel)| *pixel = [level(x); 3].into());
        Some(png(picture))
    };
    let Measurement { verdict, reasons, .. } = inspect(&altered(with_chuck));
    assert_eq!(verdict, Verdict::Pass, "{reasons:?}");
}

#[test]
fn an_undersize_thread_fails_with_no_defect() {
    let mut part = part(&[]);
    part.pitch_radius = 7.01 / 2.0;
    let measurement = inspect(&scan(&part));
    assert_eq!(measurement.verdict, Verdict::Fail);
    assert_measured(&measurement, &part, 0.005);
}

#[test]
fn a_rig_with_no_backlight_still_gauges() {
    let measurement = inspect(&altered(|_, light, file| (light == Light::Front).then_some(file)));
    assert_measured(&measurement, &part(&[]), 0.03);
}

#[test]
fn what_was_not_seen_is_never_a_pass() {
    let front = |level: u8| altered(|_, light, file| Some(if light == Light::Front { blank(level) } else { file }));
    let with_alpha = |file: Vec<u8>| {
        let mut picture = image::load_from_memory(&file).unwrap().into_rgba8();
        picture.get_pixel_mut(250, 220)[3] = 0;
        png(picture)
    };
    let scans = [
        (altered(|_, _, _| Some(blank(128))), "No thread"),
        (front(0), "too dark"),
        (front(128), "show no thread"),
        (front(255), "over-exposed"),
        (altered(|index, _, file| Some(if index == 5 { blank(90) } else { file })), "005.png"),
        (altered(|index, _, file| Some(if index == 1 { blank(230) } else { file })), "001.png"),
        (altered(|_, light, file| (light == Light::Back).then_some(file)), "no front-lit"),
        (altered(|index, light, file| (light == Light::Back || index < 16).then_some(file)), "fewer than three"),
        (altered(|index, _, file| Some(if index == 2 { with_alpha(file) } else { file })), "altered"),
    ];
    for (recording, cause) in scans {
        let Measurement { verdict, reasons, .. } = inspect(&recording);
        assert!(verdict == Verdict::Undecided && reasons.concat().contains(cause), "{cause}: {verdict:?}, {reasons:?}");
    }
}

#[test]
fn a_notch_too_long_for_one_set_of_views_is_measured_whole() {
    let mut part = part(&[DefectKind::MissingTooth]);
    part.defects[0].shape = Shape::Notch { length: 7.0, depth: 0.35, wall: 0.2, bowl: 0.0 };
    (part.defects[0].colour, part.defects[0].dent_lean) = ([0.3; 3], None);
    assert_measured(&inspect(&scan(&part)), &part, 0.008);
}

#[test]
fn a_bad_file_is_named_and_leaves_no_old_verdict_behind() {
    let folder = stored(&SOUND_SCAN);
    let (here, frame) = (folder.path(), folder.path().join("scan/images/front/002.jpg"));
    fs::create_dir(here.join("out")).unwrap();
    fs::write(here.join("out/report.json"), include_str!("../stored/report-v1.json")).unwrap();
    assert_refused(here, "inspect nowhere --out out", "nowhere is missing");
    assert!(!here.join("out/report.json").exists());
    assert_refused(here, "inspect out --out out", "out is not a scan");
    for (bytes, cause) in
        [(&SOUND_SCAN.files[2][..3000], "is cut short"), (&SOUND_SCAN.files[3][..], "has changed"), (&[], "is empty")]
    {
        fs::write(&frame, bytes).unwrap();
        assert_refused(here, "inspect scan --out out", &format!("scan/images/front/002.jpg {cause}"));
    }
    fs::remove_file(&frame).unwrap();
    assert_refused(here, "reconstruct scan --out out", "002.jpg is missing");
    fs::write(here.join("scan/manifest.json"), r#"{"format_version": 9}"#).unwrap();
    assert_refused(here, "inspect scan --out out", "manifest.json cannot be used: it has format version 9");
}

#[test]
fn a_scan_stored_in_format_1_opens_whole() {
    let scan = Scan::open(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/stored/scan-v1")).unwrap();
    assert_eq!((scan.job.serial.as_deref(), scan.job.operator.as_deref()), (Some("0042"), Some("night shift")));
    assert_eq!(scan.frames.iter().map(|frame| frame.light).collect::<Vec<_>>(), [Light::Front, Light::Back]);
    assert_eq!(scan.frames[1].view.world_to_camera.translation.z, 110.0);
    assert_eq!(scan.image_sets.unwrap()[0].sightings[0].region.kind, DefectKind::Scratch);
}

#[test]
fn a_scan_stored_in_format_2_opens_whole() {
    let scan = Scan::open(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/stored/scan-v2")).unwrap();
    let check = scan.assurance.check.unwrap();
    assert_eq!(
        (scan.recipe.unwrap().as_str(), scan.assurance.faults.len(), check.error_mm),
        ("thread = \"M8\"", 1, 0.002)
    );
    assert_eq!(scan.frames.iter().map(|frame| frame.edge_offset_px).collect::<Vec<_>>(), [0.0, 0.25]);
}

#[test]
fn reconstruct_puts_its_points_on_the_part() {
    let (part, folder) = (part(&[]), stored(&altered(|index, _, file| (index < 11).then_some(file))));
    let Run { status, output, .. } = run(folder.path(), "reconstruct scan --out out");
    let psnr: f64 = output.split("PSNR ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(status == 0 && psnr > 15.0, "{output}");
    let points = pitchline_formats::read_cloud(&folder.path().join("out/cloud.ply")).unwrap().points;
    let gap = |point: &pitchline_clouds::Point| {
        let own = part.part_to_world.inverse_transform_point(point).cast::<f32>();
        f64::from((own.coords.xy().norm() - part.radius(Spot::under(&own))).abs())
    };
    let median = pitchline_numerics::stats::median(points.iter().map(gap));
    assert!(points.len() > 10_000 && median < 0.06, "{} points, {median} mm off", points.len());
}
