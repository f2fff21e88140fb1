//! Which recipe a scan is held to. A part number's own is `recipes/PART.toml` in the data folder.

use std::path::Path;

use anyhow::{Context, Result};
use pitchline_results::recipe::Recipe;
use pitchline_scan::scan::Scan;

pub const FOLDER: &str = "recipes";

/// The one that the rig's job gave.
pub fn of_job(scan: &Scan) -> Result<Option<Recipe>> {
    scan.recipe.as_deref().map(Recipe::parse).transpose().context("the recipe of the scan's job cannot be used")
}

/// The job's, or else the part number's own.
pub fn for_scan(data: &Path, scan: &Scan) -> Result<Option<Recipe>> {
    of_job(scan)?.map_or_else(|| own(data, scan.job.part.as_deref()), |recipe| Ok(Some(recipe)))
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
