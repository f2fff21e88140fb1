//! The folder with a project's cameras and poses. COLMAP writes one for each group of photos that it could not join to
//! the others, and its first is not always the largest.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use pitchline_console::progress;
use pitchline_files as files;

use super::{Cameras, Posed, binary, text};

pub struct Model {
    folder: PathBuf,
}

impl Model {
    fn is_binary(&self) -> bool {
        self.folder.join("cameras.bin").exists()
    }

    pub fn file(&self, stem: &str) -> PathBuf {
        self.folder.join(stem).with_extension(if self.is_binary() { "bin" } else { "txt" })
    }

    pub fn cameras(&self) -> Result<Cameras> {
        self.read("cameras", binary::cameras, text::cameras)
    }

    fn images(&self) -> Result<Vec<Posed>> {
        self.read("images", binary::images, text::images)
    }

    fn read<T>(&self, stem: &str, binary: fn(&[u8]) -> Result<T>, text: fn(&str) -> Result<T>) -> Result<T> {
        let file = self.file(stem);
        let parsed = if self.is_binary() { binary(&files::read(&file)?) } else { text(&files::read_text(&file)?) };
        parsed.with_context(|| format!("{} cannot be used", file.display()))
    }
}

/// The model with the most photos, and their poses. Of several, it tells the user which it took.
pub fn largest(sparse: &Path) -> Result<(Model, Vec<Posed>)> {
    let mut readable = Vec::new();
    let mut errors = Vec::new();
    for model in models(sparse) {
        match model.images() {
            Ok(images) => readable.push((model, images)),
            Err(error) => errors.push(error),
        }
    }
    // The sort is stable, so of equal models the first is taken.
    readable.sort_by_key(|(_, images)| std::cmp::Reverse(images.len()));
    let sizes: Vec<String> = readable.iter().skip(1).map(|(_, images)| images.len().to_string()).collect();
    let Some((model, images)) = readable.into_iter().next() else { return Err(errors.swap_remove(0)) };
    for error in &errors {
        progress(&format!("Skipping a COLMAP model: {error:#}"));
    }
    if !sizes.is_empty() {
        progress(&format!(
            "Taking {}, the largest of {} COLMAP models: it has {} photos, against {}",
            model.folder.display(),
            sizes.len() + 1,
            images.len(),
            sizes.join(", ")
        ));
    }
    Ok((model, images))
}

/// One or more: the numbered folders in their order, or else `sparse` itself.
fn models(sparse: &Path) -> Vec<Model> {
    let numbered = |entry: fs::DirEntry| Some((entry.file_name().to_str()?.parse::<u32>().ok()?, entry.path()));
    let mut folders: Vec<(u32, PathBuf)> =
        fs::read_dir(sparse).into_iter().flatten().flatten().filter_map(numbered).collect();
    folders.retain(|(_, folder)| folder.is_dir());
    folders.sort();
    let itself = Model { folder: sparse.to_owned() };
    if folders.is_empty() || itself.file("cameras").exists() && !sparse.join("0").is_dir() {
        return vec![itself];
    }
    folders.into_iter().map(|(_, folder)| Model { folder }).collect()
}
