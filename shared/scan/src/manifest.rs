//! A scan as the rig records, sends and stores it: a manifest and the camera's own files.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use nalgebra::Isometry3;
use pitchline_files as files;
use pitchline_imaging::frame::{Light, StoredFrame};
use pitchline_imaging::intake::Photo;
use pitchline_numerics::units::{Millimetres, Radians};
use pitchline_optics::camera::{Calibration, View};
use serde::{Deserialize, Serialize};

use crate::region::ImageSet;
use crate::scan::Scan;

pub const FORMAT_VERSION: u32 = 2;
pub const FILE_NAME: &str = "manifest.json";
pub const MOST_FRAMES: usize = 2000;
const LONGEST_JOB_TEXT: usize = 1000;

/// What is being inspected, and by whom.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub part: Option<String>,
    pub lot: Option<String>,
    pub serial: Option<String>,
    pub operator: Option<String>,
}

impl Job {
    pub fn check(&self) -> Result<()> {
        let mut texts = [&self.part, &self.lot, &self.serial, &self.operator].into_iter().flatten();
        ensure!(
            texts.all(|text| text.len() <= LONGEST_JOB_TEXT),
            "the part, lot, serial or operator is longer than {LONGEST_JOB_TEXT} bytes"
        );
        Ok(())
    }
}

impl fmt::Display for Job {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let named = [("part", &self.part), ("lot", &self.lot), ("serial", &self.serial), ("operator", &self.operator)];
        let given: Vec<String> =
            named.iter().filter_map(|(name, text)| Some(format!("{name} {}", text.as_ref()?))).collect();
        let line = given.join(", ").replace(char::is_control, " ");
        formatter.write_str(if given.is_empty() { "none" } else { &line })
    }
}

/// A gauge pin, and by how much the rig measured it too large.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PinCheck {
    pub pin_mm: f64,
    pub error_mm: f64,
}

/// What the rig knows of how far its scan can be trusted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Assurance {
    /// Any one of these leaves the part undecided.
    pub faults: Vec<String>,
    pub check: Option<PinCheck>,
    /// When the check falls due, in seconds since 1970. Only a rig that could not tell the time gives it, for the host
    /// to judge by.
    pub due_at: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FrameRecord {
    /// Relative to the scan's folder.
    pub file: String,
    pub light: Light,
    pub chuck_angle_rad: Radians,
    pub stage_height_mm: Millimetres,
    pub world_to_camera: Isometry3<f64>,
    /// The file's BLAKE3 hash in hexadecimal, taken at capture.
    pub blake3: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format_version: u32,
    pub job: Job,
    pub calibration: Calibration,
    pub frames: Vec<FrameRecord>,
    pub image_sets: Vec<ImageSet>,
    /// The program and the model that marked the image sets.
    #[serde(default)]
    pub marked_by: Option<String>,
    /// The text of the job's recipe.
    #[serde(default)]
    pub recipe: Option<String>,
    #[serde(default)]
    pub assurance: Assurance,
    /// In seconds since 1970, by the host's time. `None` if the rig had not heard that since it started.
    #[serde(default)]
    pub taken_at: Option<i64>,
    /// The id of the host's order that started it.
    #[serde(default)]
    pub order: Option<u64>,
}

/// `files[i]` holds the bytes of `manifest.frames[i]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Recording {
    pub manifest: Manifest,
    pub files: Vec<Vec<u8>>,
}

fn frame_file(index: usize, light: Light, extension: &str) -> String {
    format!("images/{}/{index:03}.{extension}", light.folder())
}

/// BLAKE3, in hexadecimal.
pub fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex().to_string()
}

impl FrameRecord {
    /// Checks a file against the hash taken at capture. `folder` appears in errors.
    pub fn verify(&self, file: &[u8], folder: &Path) -> Result<()> {
        if hash(file) != self.blake3 {
            let name = folder.join(&self.file).display().to_string();
            // A cut file is the likelier cause, and has the plainer message.
            Photo::decode(file, &name)?;
            anyhow::bail!("{name} has changed since it was captured: copy the scan again");
        }
        Ok(())
    }

    /// `folder` appears in errors.
    pub fn with_file(&self, calibration: &Calibration, file: Vec<u8>, folder: &Path) -> StoredFrame {
        let view = View { lens: calibration.lens, world_to_camera: self.world_to_camera };
        let mut frame = StoredFrame::new(folder.to_owned(), self.file.clone(), self.light, view, file);
        frame.correct(calibration);
        frame
    }
}

impl Manifest {
    /// Of the scan in `folder`.
    pub fn read(folder: &Path) -> Result<Self> {
        Self::read_file(&folder.join(FILE_NAME))
    }

    pub(crate) fn read_file(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u32,
        }
        let text = files::read_text(path)?;
        let parse = || -> Result<Self> {
            check_version(serde_json::from_str::<Versioned>(&text)?.format_version)?;
            let manifest: Self = serde_json::from_str(&text)?;
            manifest.check().map(|()| manifest)
        };
        parse().with_context(|| format!("{} cannot be used", path.display()))
    }

    /// Tells a scan that `rig` sends twice, since a manifest holds every frame's hash.
    pub fn digest(&self, rig: &str) -> Result<String> {
        // A scan from before these keys may be on the host already, under the digest that it had without them.
        let text = serde_json::to_string(&(rig, self))?.replace(r#","taken_at":null,"order":null"#, "");
        Ok(hash(text.as_bytes()))
    }

    /// Follows the frames into `folder`, and syncs it all. A folder that has a manifest is complete.
    pub fn seal(&self, folder: &Path) -> Result<()> {
        let inner = ["images/front", "images/back", "images"].map(|name| folder.join(name));
        inner.iter().filter(|each| each.exists()).try_for_each(|each| files::sync_folder(each))?;
        files::write(&folder.join(FILE_NAME), &serde_json::to_vec_pretty(self)?)?;
        files::sync_folder(folder).and_then(|()| files::sync_folder(&folder.join("..")))
    }

    /// Refuses what no rig writes, above all a file name that would lead out of the scan's folder.
    pub fn check(&self) -> Result<()> {
        check_version(self.format_version)?;
        ensure!(
            (1..=MOST_FRAMES).contains(&self.frames.len()),
            "it lists {} frames; a scan has 1 to {MOST_FRAMES}",
            self.frames.len()
        );
        ensure!(self.calibration.is_plausible(), "its calibration describes no possible camera");
        let is_a_check = |check: PinCheck| check.pin_mm > 0.0 && check.error_mm.is_finite();
        ensure!(self.assurance.check.is_none_or(is_a_check), "its pin check is not a measurement");
        for (index, frame) in self.frames.iter().enumerate() {
            let allowed = ["jpg", "png"].map(|extension| frame_file(index, frame.light, extension));
            ensure!(
                allowed.contains(&frame.file),
                "frame {index} is named {:?} in place of {}",
                frame.file,
                allowed[0]
            );
            let pose = &frame.world_to_camera;
            let rigid = (pose.rotation.coords.norm() - 1.0).abs() < 1e-6 && pose.translation.vector.norm().is_finite();
            ensure!(rigid, "frame {index} has no valid pose");
        }
        for set in &self.image_sets {
            ensure!(set.position_mm.iter().all(|value| value.is_finite()), "an image set has no valid position");
            ensure!(
                set.sightings.iter().all(|seen| seen.frame < self.frames.len()),
                "an image set names a frame that does not exist"
            );
        }
        Ok(())
    }
}

fn check_version(version: u32) -> Result<()> {
    ensure!(
        (1..=FORMAT_VERSION).contains(&version),
        "it has format version {version} and this program reads 1 to {FORMAT_VERSION}: update Pitchline"
    );
    Ok(())
}

impl Recording {
    pub fn new(job: Job, calibration: Calibration) -> Self {
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
            job,
            calibration,
            frames: Vec::new(),
            image_sets: Vec::new(),
            marked_by: None,
            recipe: None,
            assurance: Assurance::default(),
            taken_at: None,
            order: None,
        };
        Self { manifest, files: Vec::new() }
    }

    pub fn push(&mut self, light: Light, angle: Radians, height: Millimetres, file: Vec<u8>) {
        let extension = if file.starts_with(b"\x89PNG") { "png" } else { "jpg" };
        self.manifest.frames.push(FrameRecord {
            file: frame_file(self.files.len(), light, extension),
            light,
            chuck_angle_rad: angle,
            stage_height_mm: height,
            world_to_camera: self.manifest.calibration.view(angle, height).world_to_camera,
            blake3: hash(&file),
        });
        self.files.push(file);
    }

    pub fn store(&self, folder: &Path) -> Result<()> {
        self.manifest.check().context("the scan cannot be stored")?;
        for (record, file) in self.manifest.frames.iter().zip(&self.files) {
            files::write(&folder.join(&record.file), file)?;
        }
        self.manifest.seal(folder)
    }

    /// Checks every file's hash.
    pub fn load(folder: &Path) -> Result<Self> {
        let manifest = Manifest::read(folder)?;
        let read = |record: &FrameRecord| {
            files::read(&folder.join(&record.file)).and_then(|file| record.verify(&file, folder).map(|()| file))
        };
        Ok(Self { files: manifest.frames.iter().map(read).collect::<Result<_>>()?, manifest })
    }

    /// `folder` appears in errors.
    pub fn into_scan(self, folder: &Path) -> Scan {
        let Manifest { job, recipe, assurance, calibration, frames, image_sets, .. } = self.manifest;
        let frames = frames.iter().zip(self.files).map(|(record, file)| record.with_file(&calibration, file, folder));
        Scan { job, recipe, assurance, frames: frames.collect(), image_sets: Some(image_sets) }
    }
}

#[test]
fn a_manifest_with_no_time_keeps_the_digest_that_a_host_has_for_it() {
    let stored: Manifest = serde_json::from_str(include_str!("../../../tests/stored/scan-v2/manifest.json")).unwrap();
    let text = serde_json::to_string(&("A", &stored)).unwrap();
    let up_to_assurance = text.split_once(r#","taken_at""#).unwrap().0;
    assert_eq!(stored.digest("A").unwrap(), hash(format!("{up_to_assurance}}}]").as_bytes()));
    assert_ne!(stored.digest("A").unwrap(), Manifest { taken_at: Some(1), ..stored }.digest("A").unwrap());
}
