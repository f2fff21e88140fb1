//! Writes a scan as a COLMAP project with a text model.

use std::path::Path;

use anyhow::Result;
use pitchline_files as files;
use pitchline_optics::camera::Intrinsics;

use crate::manifest::Recording;

pub fn export(Recording { manifest, files: pictures }: &Recording, folder: &Path) -> Result<()> {
    files::write(&folder.join(super::RIG_RECORD), &serde_json::to_vec_pretty(manifest)?)?;
    let mut images = String::new();
    for (number, (frame, picture)) in (1..).zip(manifest.frames.iter().zip(pictures)) {
        files::write(&folder.join(&frame.file), picture)?;
        let (q, t) = (frame.world_to_camera.rotation, frame.world_to_camera.translation);
        let name = frame.file.trim_start_matches("images/");
        images += &format!("{number} {} {} {} {} {} {} {} 1 {name}\n\n", q.w, q.i, q.j, q.k, t.x, t.y, t.z);
    }
    let Intrinsics {
        width,
        height,
        focal_px: [fx, fy],
        centre_px: [cx, cy],
        radial: [k1, k2, k3],
        tangential: [p1, p2],
    } = manifest.calibration.lens;
    let (model, more) = if k3 == 0.0 { ("OPENCV", String::new()) } else { ("FULL_OPENCV", format!(" {k3} 0 0 0")) };
    let camera = format!("1 {model} {width} {height} {fx} {fy} {cx} {cy} {k1} {k2} {p1} {p2}{more}\n");
    [("points3D", ""), ("images", &images), ("cameras", &camera)]
        .into_iter()
        .try_for_each(|(name, text)| files::write(&folder.join(format!("sparse/0/{name}.txt")), text.as_bytes()))
}
