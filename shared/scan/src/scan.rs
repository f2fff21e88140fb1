//! A scan in memory: frames with poses, and the regions found in them.

use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use pitchline_files::Kind;
use pitchline_imaging::frame::{Frame, Light, StoredFrame, decode_all};

use crate::colmap;
use crate::manifest::{self, Assurance, Job, Recording};
use crate::region::ImageSet;

#[derive(Clone, Debug)]
pub struct Scan {
    pub job: Job,
    /// The text of the recipe that the rig's job gave.
    pub recipe: Option<String>,
    pub assurance: Assurance,
    pub frames: Vec<StoredFrame>,
    /// `None` when no rig has looked for regions yet.
    pub image_sets: Option<Vec<ImageSet>>,
}

impl Scan {
    /// Opens a scan that a rig stored, or a COLMAP project.
    pub fn open(folder: &Path) -> Result<Self> {
        ensure!(folder.exists(), "{} is missing", folder.display());
        if !folder.is_dir() {
            let error = anyhow!("{} is a file, where a scan's folder is needed", folder.display());
            return Err(Kind::Scan.explain(folder)(error));
        }
        if folder.join(manifest::FILE_NAME).exists() {
            Ok(Recording::load(folder)?.into_scan(folder))
        } else if folder.join("sparse").is_dir() {
            colmap::open(folder)
        } else {
            bail!(
                "{} is not a scan: it has neither {} nor a COLMAP model in sparse/0",
                folder.display(),
                manifest::FILE_NAME
            )
        }
    }

    pub fn lit_by(&self, light: Light) -> Vec<&StoredFrame> {
        self.frames.iter().filter(|frame| frame.light == light).collect()
    }

    /// All the frames under one light, whole.
    pub fn decode(&self, light: Light) -> Result<Vec<Frame>> {
        decode_all(&self.lit_by(light), |frame| frame)
    }
}
