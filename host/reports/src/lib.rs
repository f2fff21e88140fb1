//! Writes an inspection for people and for programs.

mod page;
mod plot;
mod table;

use std::path::Path;

use anyhow::{Context, Result};
use pitchline_core::files;
use pitchline_inspection::Inspection;
pub use table::table;

/// Writes report.html and report.json, and for photos splats.ply and cloud.ply. `subject` names the input.
pub fn write(inspection: &Inspection, subject: &str, folder: &Path) -> Result<()> {
    if let Some(rebuilt) = &inspection.rebuilt {
        pitchline_formats::write_splats(&folder.join("splats.ply"), &rebuilt.splats)?;
        pitchline_formats::write_cloud(&folder.join("cloud.ply"), &rebuilt.cloud)?;
    }
    files::write(&folder.join("report.html"), page::page(inspection, subject)?.as_bytes())?;
    // Last, so that a script which finds it can rely on the rest.
    files::write(&folder.join("report.json"), &serde_json::to_vec_pretty(&inspection.measurement)?)
}

/// Removes the reports of an earlier run, so that an old pass cannot be taken for the result of a run that fails.
pub fn withdraw(folder: &Path) -> Result<()> {
    for path in ["report.json", "report.html"].map(|name| folder.join(name)).into_iter().filter(|path| path.is_file()) {
        std::fs::remove_file(&path).with_context(|| format!("{} cannot be replaced", path.display()))?;
    }
    Ok(())
}

fn thread_name(thread: &pitchline_core::measurement::Thread) -> String {
    let name = thread.designation.as_deref().unwrap_or("Non-standard thread");
    let class = thread.class.as_ref().map_or(String::new(), |class| format!(", held to class {class}"));
    format!("{name}, {} hand{class}", thread.hand.label())
}
