//! The commands that work on files, and the station.

use std::io::{Write, stderr, stdout};
use std::net::SocketAddr;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use pitchline_clouds::metrics::Metrics;
use pitchline_clouds::{Point, sor};
use pitchline_core::files;
use pitchline_core::measurement::Measurement;
use pitchline_core::recipe::Recipe;
use pitchline_core::scan::{Light, Scan};
use pitchline_formats::{read_cloud, write_cloud, write_splats};
use pitchline_metrology::dcsor::dc_sor;
use pitchline_metrology::search::find_thread;
use pitchline_splats::reconstruct::Reconstruction;
use pitchline_station::Station;

use crate::{Method, Part};

/// A closed terminal or pipe must not stop the work, so errors in printing are dropped.
pub fn progress(line: &str) {
    writeln!(stderr(), "{line}").ok();
}

pub fn say(text: &str) {
    writeln!(stdout(), "{text}").ok();
}

/// Returns the verdict's exit status.
pub fn announce(measurement: &Measurement, report_folder: &Path) -> u8 {
    say(&format!(
        "\n{}\n\nReport: {}",
        pitchline_reports::table(measurement),
        report_folder.join("report.html").display()
    ));
    measurement.verdict.exit_status()
}

pub fn inspect(scan: &Path, part: &Part, out: &Path) -> Result<u8> {
    pitchline_reports::withdraw(out)?;
    Ok(announce(&pitchline_station::inspect_folder(scan, &part.recipe()?, out, &progress)?, out))
}

pub fn measure(path: &Path, part: &Part, out: &Path) -> Result<u8> {
    pitchline_reports::withdraw(out)?;
    let (recipe, cloud) = (part.recipe()?, read_cloud(path)?);
    files::create_folder(out)?;
    let inspection = pitchline_inspection::measure(&cloud.points, !cloud.is_sampled, &recipe);
    pitchline_reports::write(&inspection, &files::name_of(path), out)?;
    Ok(announce(&inspection.measurement, out))
}

pub fn reconstruct(path: &Path, out: &Path) -> Result<()> {
    let scan = Scan::open(path)?;
    files::create_folder(out)?;
    progress("Matching the photos");
    let mut tenths_told = 0;
    let tell = |share: f64| {
        if std::mem::replace(&mut tenths_told, (10.0 * share) as u32) != tenths_told {
            progress(&format!("Optimising the splats: {tenths_told}0%"));
        }
    };
    let built = pitchline_splats::reconstruct::reconstruct(&scan.lit_by(Light::Front), tell);
    let Reconstruction { splats, held_out, psnr_db } =
        built.with_context(|| format!("{} cannot be reconstructed", path.display()))?;
    let cloud: Vec<Point> = splats.iter().filter(|splat| splat.is_solid()).map(|splat| splat.centre()).collect();
    write_splats(&out.join("splats.ply"), &splats)?;
    write_cloud(&out.join("cloud.ply"), &cloud)?;
    say(&format!("{} splats and {} points are in {}", splats.len(), cloud.len(), out.display()));
    if !held_out.is_empty() {
        say(&format!("PSNR {psnr_db:.1} dB on {}, held out until that was measured", held_out.join(", ")));
    }
    Ok(())
}

pub fn filter(
    path: &Path,
    out: &Path,
    method: Method,
    neighbours: Option<u16>,
    sigma: Option<f64>,
    metrics: bool,
) -> Result<()> {
    ensure!(
        method == Method::Sor || (neighbours.is_none() && sigma.is_none()),
        "--neighbours and --sigma need --method sor"
    );
    ensure!(sigma.is_none_or(|sigma| sigma.is_finite() && sigma >= 0.0), "--sigma must be a number of zero or more");
    let points = read_cloud(path)?.points;
    ensure!(
        out.canonicalize().ok() != path.canonicalize().ok(),
        "{} is the input, and would be lost: give --out another name",
        out.display()
    );
    let kept: Vec<Point> = match method {
        Method::DcSor => {
            let no_thread = || format!("{} holds no thread that DC-SOR could keep: try --method sor", path.display());
            dc_sor(&points, &find_thread(&points).with_context(no_thread)?)
        }
        Method::Sor => {
            let keep = sor::keep(&points, neighbours.unwrap_or(20).into(), sigma.unwrap_or(2.0));
            points.iter().zip(keep).filter_map(|(point, keep)| keep.then_some(*point)).collect()
        }
    };
    write_cloud(out, &kept)?;
    say(&format!("Kept {} of {} points in {}", kept.len(), points.len(), out.display()));
    if metrics {
        say("            points   per mm³   normal consistency   curvature response");
        for (name, Metrics { count, density, normal_consistency, curvature_response }) in
            [("before", Metrics::of(&points)), ("after", Metrics::of(&kept))]
        {
            say(&format!("{name:<8}{count:>10}{density:>10.2e}{normal_consistency:>21.3}{curvature_response:>21.3}"));
        }
    }
    Ok(())
}

pub fn serve(data: &Path, recipe: Recipe, address: SocketAddr) -> Result<()> {
    tokio::runtime::Runtime::new()?.block_on(async {
        let listener = pitchline_link::listen(address).await?;
        let station = Station::new(data, recipe, Box::new(progress))?;
        say(&format!("Listening on {}; scans go to {}", listener.local_addr()?, data.display()));
        station.serve(listener).await
    })
}
