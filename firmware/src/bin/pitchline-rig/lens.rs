//! `calibrate PHOTO...`: a lens from photos of a chessboard.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use pitchline_calibration::grid;
use pitchline_calibration::lens::{self, LensFit};
use pitchline_console::{Bar, progress, say};
use pitchline_files as files;
use pitchline_imaging::intake::Photo;
use rayon::prelude::*;

pub fn run(photos: &[PathBuf]) -> Result<()> {
    let search = |path: &PathBuf| {
        let photo = Photo::decode(&files::read(path)?, &path.display().to_string())?;
        Ok((<[u32; 2]>::from(photo.pixels().dimensions()), grid::find(&photo.grey())))
    };
    let bar = Bar::over("Finding the corners", photos.len());
    let found = photos.par_iter().map(search).inspect(|_| bar.advance()).collect::<Result<Vec<_>>>()?;
    drop(bar);
    let (size, mut grids) = (found[0].0, Vec::new());
    for (path, (own_size, grid)) in photos.iter().zip(found) {
        ensure!(own_size == size, "{} is not of the same size as {}", path.display(), photos[0].display());
        progress(&format!("{}: {} corners", path.display(), grid.as_ref().map_or(0, |grid| grid.len())));
        grids.extend(grid);
    }
    let LensFit { lens, focal_sigma_px, residual_px } = lens::fit(size, &grids)?;
    say(&format!(
        "# The corners fit to {residual_px:.3} px. The focal length is good to ±{:.1} px.",
        2.0 * focal_sigma_px
    ));
    say(&format!("[calibration.lens]\n{}", toml::to_string(&lens)?.trim_end()));
    Ok(())
}
