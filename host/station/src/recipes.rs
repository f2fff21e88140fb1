//! Which recipe a scan is held to. A part number's own is `recipes/PART.toml` in the data folder.

use std::path::Path;

use anyhow::{Context, Result};
use pitchline_results::recipe::Recipe;
use pitchline_scan::scan::Scan;

pub const FOLDER: &str = "recipes";

/// The first there is of: the recipe that was `given`, that of the scan's job, and the part number's own in a station's
/// `data` folder.
pub fn choose(given: &Recipe, scan: &Scan, data: Option<&Path>) -> Result<Option<Recipe>> {
    if !given.text.is_empty() {
        return Ok(Some(given.clone()));
    }
    match (&scan.recipe, data) {
        (Some(text), _) => Recipe::parse(text).map(Some).context("the recipe of the scan's job cannot be used"),
        (None, Some(data)) => own(data, scan.job.part.as_deref()),
        (None, None) => Ok(None),
    }
}

/// The part number comes from a rig, so it is compared with the files' names and never made into a path.
fn own(data: &Path, part: Option<&str>) -> Result<Option<Recipe>> {
    let Some(part) = part.filter(|_| data.join(FOLDER).exists()) else { return Ok(None) };
    let wanted = format!("{}.toml", part.trim().replace(['/', '\\'], "_")).to_lowercase();
    for entry in std::fs::read_dir(data.join(FOLDER))? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().to_lowercase() == wanted {
            return Recipe::read(&entry.path()).map(Some);
        }
    }
    Ok(None)
}
