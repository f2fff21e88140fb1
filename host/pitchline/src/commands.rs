//! The commands that read photos.

use std::path::Path;

use anyhow::{Context, Result};
use pitchline_clouds::Point;
use pitchline_console::{Bar, say};
use pitchline_files as files;
use pitchline_formats::{write_cloud, write_splats};
use pitchline_imaging::frame::Light;
use pitchline_results::measurement::Measurement;
use pitchline_scan::colmap;
use pitchline_scan::manifest::Recording;
use pitchline_scan::scan::Scan;
use pitchline_splats::reconstruct::Reconstruction;
use pitchline_vision::Detector;

use crate::{Part, outputs};

const REBUILT: [&str; 2] = ["splats.ply", "cloud.ply"];

/// Returns the verdict's exit status.
pub fn announce(measurement: &Measurement, report_folder: &Path) -> u8 {
    say(&format!(
        "\n{}\n\nReport: {}",
        pitchline_reports::table(measurement),
        report_folder.join("report.html").display()
    ));
    measurement.verdict.exit_status()
}

pub fn inspect(scan: &Path, part: &Part, model: Option<&Path>, out: &Path) -> Result<u8> {
    outputs::claim_report(out, &REBUILT, scan)?;
    let bar = Bar::new("Reading the photos");
    let detector = model.map(|model| Detector::load(Some(model))).transpose()?;
    let on_step = |step: &str| bar.step(step);
    let measurement = pitchline_station::inspect_folder(scan, &part.recipe()?, detector.as_ref(), out, &on_step)?;
    drop(bar);
    Ok(announce(&measurement, out))
}

pub fn reconstruct(path: &Path, out: &Path) -> Result<()> {
    REBUILT.iter().try_for_each(|name| outputs::claim_file(&out.join(name)))?;
    let bar = Bar::new("Reading the photos");
    let scan = Scan::open(path)?;
    let front = scan.decode(Light::Front)?;
    files::create_folder(out)?;
    bar.step("Matching the photos");
    let mut tenths_told = 0;
    let tell = |done: usize, total: usize| {
        bar.count(done, total);
        if std::mem::replace(&mut tenths_told, 10 * done / total) != tenths_told {
            bar.step(&format!("Optimising the splats: {tenths_told}0%"));
        }
    };
    let built = pitchline_splats::reconstruct::reconstruct(&Vec::from_iter(&front), tell);
    let Reconstruction { splats, held_out, psnr_db } =
        built.with_context(|| format!("{} cannot be reconstructed", path.display()))?;
    let cloud: Vec<Point> = splats.iter().filter(|splat| splat.is_solid()).map(|splat| splat.centre()).collect();
    write_splats(&out.join("splats.ply"), &splats)?;
    write_cloud(&out.join("cloud.ply"), &cloud)?;
    drop(bar);
    say(&format!("{} splats and {} points are in {}", splats.len(), cloud.len(), out.display()));
    if !held_out.is_empty() {
        say(&format!("PSNR {psnr_db:.1} dB on {}, held out until that was measured", held_out.join(", ")));
    }
    Ok(())
}

pub fn export_colmap(scan: &Path, out: &Path) -> Result<()> {
    outputs::new_folder(out, |draft| colmap::export(&Recording::load(scan)?, draft))?;
    say(&format!("The project is in {}", out.display()));
    Ok(())
}
