//! A COLMAP project, text or binary, as a scan.

mod binary;
mod export;
mod model;
mod text;

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail, ensure};
pub use export::export;
use nalgebra::{Isometry3, Quaternion, Translation3, UnitQuaternion};
use pitchline_files as files;
use pitchline_imaging::frame::{Light, StoredFrame};
use pitchline_optics::camera::{Intrinsics, View};

use crate::manifest::{Assurance, FrameRecord, Job, MOST_FRAMES, Manifest};
use crate::region::ImageSet;
use crate::scan::Scan;

/// A copy of the scan's manifest, which an export leaves beside the model. COLMAP has no place for the rig's doubts, the
/// job's recipe or the camera's tone curve, and without them an undecided part could pass.
const RIG_RECORD: &str = "pitchline-rig.json";

type Cameras = HashMap<u32, Intrinsics>;

/// Name, number in binary files, and count of parameters.
const MODELS: [(&str, u32, usize); 6] = [
    ("SIMPLE_PINHOLE", 0, 3),
    ("PINHOLE", 1, 4),
    ("SIMPLE_RADIAL", 2, 4),
    ("RADIAL", 3, 5),
    ("OPENCV", 4, 8),
    ("FULL_OPENCV", 6, 12),
];

struct Posed {
    name: String,
    camera: u32,
    world_to_camera: Isometry3<f64>,
}

pub fn open(folder: &Path) -> Result<Scan> {
    let (model, mut images) = model::largest(&folder.join("sparse"))?;
    let cameras = model.cameras()?;
    let cameras_file = model.file("cameras");
    let images_file = model.file("images");
    let count = images.len();
    ensure!(
        (1..=MOST_FRAMES).contains(&count),
        "{} lists {count} pictures; a scan has 1 to {MOST_FRAMES}",
        images_file.display()
    );
    images.sort_by(|a, b| a.name.cmp(&b.name));
    let load = |image: &Posed| {
        let Some(&lens) = cameras.get(&image.camera) else {
            bail!("{} lacks camera {}, which {} uses", cameras_file.display(), image.camera, image.name)
        };
        let name = format!("images/{}", image.name);
        let light = if image.name.to_lowercase().starts_with("back/") { Light::Back } else { Light::Front };
        let view = View { lens, world_to_camera: image.world_to_camera };
        let file = files::read(&folder.join(&name))?;
        Ok(StoredFrame::new(folder.to_owned(), name, light, view, file))
    };
    let frames = images.iter().map(load).collect::<Result<_>>()?;
    let mut scan =
        Scan { job: Job::default(), recipe: None, assurance: Assurance::default(), frames, image_sets: None };
    if folder.join(RIG_RECORD).exists() {
        let manifest = Manifest::read_file(&folder.join(RIG_RECORD))?;
        scan.frames.iter_mut().for_each(|frame| frame.correct(&manifest.calibration));
        scan.image_sets = regions_of(&manifest, &scan.frames);
        (scan.job, scan.recipe, scan.assurance) = (manifest.job, manifest.recipe, manifest.assurance);
    }
    Ok(scan)
}

/// The rig's own regions, with the frames in the project's order. `None` once a frame or a pose has been changed.
fn regions_of(manifest: &Manifest, frames: &[StoredFrame]) -> Option<Vec<ImageSet>> {
    let index_of = |record: &FrameRecord| {
        let is_posed_alike = |frame: &StoredFrame| {
            (frame.view.world_to_camera.to_matrix() - record.world_to_camera.to_matrix()).amax() < 1e-6
        };
        frames.iter().position(|frame| frame.name == record.file && is_posed_alike(frame))
    };
    let indices: Vec<usize> = manifest.frames.iter().map(index_of).collect::<Option<_>>()?;
    let mut sets = manifest.image_sets.clone();
    sets.iter_mut().flat_map(|set| &mut set.sightings).for_each(|sighting| sighting.frame = indices[sighting.frame]);
    (indices.len() == frames.len()).then_some(sets)
}

fn lens(model: &str, width: u32, height: u32, parameters: &[f64]) -> Result<Intrinsics> {
    let Some(&(_, _, count)) = MODELS.iter().find(|known| known.0 == model) else {
        bail!("the camera model {model} is not supported: run colmap image_undistorter first")
    };
    ensure!(parameters.len() == count, "{model} takes {count} parameters, not {}", parameters.len());
    let mut terms = parameters.to_vec();
    if model.starts_with("SIMPLE") || model == "RADIAL" {
        terms.insert(0, terms[0]);
    }
    terms.resize(12, 0.0);
    ensure!(
        terms[9..] == [0.0; 3],
        "rational distortion (k4 to k6) is not supported: run colmap image_undistorter first"
    );
    let lens = Intrinsics {
        width,
        height,
        focal_px: [terms[0], terms[1]],
        centre_px: [terms[2], terms[3]],
        radial: [terms[4], terms[5], terms[8]],
        tangential: [terms[6], terms[7]],
    };
    ensure!(lens.is_plausible(), "its numbers describe no possible lens");
    Ok(lens)
}

fn posed(name: &str, camera: u32, [w, i, j, k, x, y, z]: [f64; 7]) -> Result<Posed> {
    let rotation = Quaternion::new(w, i, j, k);
    ensure!((rotation.norm() - 1.0).abs() < 0.01 && (x + y + z).is_finite(), "{name} has no valid pose");
    let world_to_camera = Isometry3::from_parts(Translation3::new(x, y, z), UnitQuaternion::from_quaternion(rotation));
    Ok(Posed { name: name.replace('\\', "/"), camera, world_to_camera })
}
