//! The small JSON files in which the rig remembers things over a power cut.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use pitchline_files as files;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format_version: u32,
    #[serde(flatten)]
    content: T,
}

/// The default, if there is no such file.
pub fn load<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    if !path.try_exists().with_context(|| format!("{} cannot be read", path.display()))? {
        return Ok(T::default());
    }
    let parse = |text: String| {
        let version = serde_json::from_str::<Versioned<serde_json::Value>>(&text)?.format_version;
        ensure!(version == FORMAT_VERSION, "it has format version {version}: update Pitchline");
        Ok(serde_json::from_str::<Versioned<T>>(&text)?.content)
    };
    parse(files::read_text(path)?)
        .with_context(|| format!("{} cannot be used, and may be removed to start anew", path.display()))
}

pub fn save(path: &Path, content: &impl Serialize) -> Result<()> {
    files::write(path, &serde_json::to_vec_pretty(&Versioned { format_version: FORMAT_VERSION, content })?)?;
    files::sync_folder(path.parent().unwrap_or(path))
}
