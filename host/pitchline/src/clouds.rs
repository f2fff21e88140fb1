//! The commands that read a cloud.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use pitchline_clouds::metrics::Metrics;
use pitchline_clouds::packets::Packets;
use pitchline_clouds::{Point, normals, sor, those};
use pitchline_console::{progress, say};
use pitchline_files as files;
use pitchline_formats::{Cloud, Unit, read_cloud, read_vertices, write_cloud, write_normals, write_scored};
use pitchline_inputs::cloud;
use pitchline_inspection::{Inspection, Scale};
use pitchline_metrology::dcsor::{dc_sor_in_box, threaded_parts};
use pitchline_numerics::interval::Interval;
use pitchline_reports::About;
use pitchline_results::recipe::Recipe;

use crate::batch::{self, Pace};
use crate::commands::announce;
use crate::outputs;

/// The steps of the work are shown for files from this size on.
const LARGE_FILE_BYTES: u64 = 40 << 20;

#[derive(Args)]
pub struct Source {
    /// A PLY, PCD, XYZ, TXT, CSV, STL or OBJ file.
    cloud: PathBuf,
    /// The file's unit: m, cm, mm, µm (or um) or inch [default: what its header names, or mm].
    #[arg(long)]
    units: Option<Unit>,
}

#[derive(Args)]
pub struct Sources {
    /// PLY, PCD, XYZ, TXT, CSV, STL or OBJ files.
    #[arg(required = true, value_name = "CLOUD")]
    clouds: Vec<PathBuf>,
    /// Their unit: m, cm, mm, µm (or um) or inch [default: what a header names, or mm].
    #[arg(long)]
    units: Option<Unit>,
}

#[derive(Args)]
pub struct Filter {
    #[command(flatten)]
    source: Source,
    /// The PLY file for the kept points.
    #[arg(long)]
    out: PathBuf,
    /// Which filter.
    #[arg(long, value_enum, ignore_case = true, default_value_t = Method::DcSor)]
    method: Method,
    /// For dc-sor: two opposite corners of a box around the part, in the file's own unit.
    #[arg(long = "box", value_name = "X,Y,Z,X,Y,Z", value_delimiter = ',', allow_hyphen_values = true)]
    corners: Vec<f64>,
    /// For sor: how many nearest points give a point's mean distance [default: 20].
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u16).range(2..=1000))]
    neighbours: Option<u16>,
    /// For sor: how many standard deviations above the cloud's mean that distance may lie [default: 2].
    #[arg(long, value_name = "A")]
    sigma: Option<f64>,
    /// Prints the cloud's count, density, normal consistency and curvature response, before and after.
    #[arg(long)]
    metrics: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Method {
    /// Finds the threaded part and keeps only that.
    DcSor,
    /// Plain statistical outlier removal.
    Sor,
}

impl Source {
    fn step(&self, what: &str) {
        if self.cloud.metadata().is_ok_and(|about| about.len() >= LARGE_FILE_BYTES) {
            progress(what);
        }
    }

    fn read(&self, reader: fn(&Path) -> Result<Cloud>) -> Result<Cloud> {
        self.step(&format!("Reading {}", self.cloud.display()));
        let cloud = reader(&self.cloud).map_err(files::Kind::Cloud.explain(&self.cloud))?;
        Ok(Cloud { unit: self.units.or(cloud.unit), ..cloud })
    }

    fn in_millimetres(&self) -> Result<(Cloud, Scale)> {
        self.step(&format!("Reading {}", self.cloud.display()));
        cloud::in_millimetres(&self.cloud, self.units)
    }

    fn claim(&self, out: &Path) -> Result<()> {
        outputs::keep_apart(&self.cloud, out).and_then(|()| outputs::claim_file(out))
    }
}

pub fn measure(Sources { clouds, units }: &Sources, recipe: Result<Recipe>, out: &Path) -> Result<u8> {
    batch::claim(clouds, out)?;
    let recipe = recipe?;
    batch::run(clouds, out, Pace::OneByOne, |path| {
        Ok(vec![measure_one(&Source { cloud: path.to_owned(), units: *units }, &recipe, out)?])
    })
}

fn measure_one(source: &Source, recipe: &Recipe, out: &Path) -> Result<Inspection> {
    let (cloud, scale) = source.in_millimetres()?;
    files::create_folder(out)?;
    Ok(cloud::measure(&cloud, scale, recipe, &|step| source.step(step)))
}

pub fn anomalies(source: &Source, recipe: Result<Recipe>, out: &Path) -> Result<u8> {
    outputs::claim_report(out, &["points.ply"], &source.cloud)?;
    let (recipe, (cloud, scale)) = (recipe?, source.in_millimetres()?);
    files::create_folder(out)?;
    source.step("Fitting the reference surface, and holding every point against it");

    let (inspection, scores) = pitchline_inspection::find_anomalies(&cloud.points, cloud.faceting(), &scale, &recipe);
    source.step("Writing the results");
    let (points, scores) = cloud.restored(scores, (0.0, false));
    write_scored(&out.join("points.ply"), &points, &scores)?;
    Ok(announce(&pitchline_reports::write(&inspection, &About::file(&source.cloud), out)?, out))
}

/// With no `count`, each point gets the neighbourhood with the least entropy.
pub fn write_with_normals(cloud: PathBuf, count: Option<u16>, out: &Path) -> Result<()> {
    let source = Source { cloud, units: None };
    source.claim(out)?;
    let cloud = source.read(read_vertices)?;
    source.step("Fitting each point's neighbourhood");
    let facings = normals::oriented(&Packets::new(&cloud.points), count.map(usize::from));
    let values = facings.into_iter().map(|each| each.normal.push(each.curvature).into()).collect();
    let (points, values) = cloud.restored(values, [0.0; 4]);
    write_normals(out, &points, &values)?;
    say(&format!("{} points with their normals are in {}", points.len(), out.display()));
    Ok(())
}

pub fn filter(Filter { source, out, method, corners, neighbours, sigma, metrics }: &Filter) -> Result<()> {
    ensure!(
        *method == Method::Sor || (neighbours.is_none() && sigma.is_none()),
        "--neighbours and --sigma need --method sor"
    );
    ensure!(sigma.is_none_or(|sigma| sigma.is_finite() && sigma >= 0.0), "--sigma must be a number of zero or more");
    let is_box = corners.len() == 6 && corners.iter().all(|value| value.is_finite());
    ensure!(corners.is_empty() || is_box && *method == Method::DcSor, "--box takes six numbers, and is for dc-sor");
    source.claim(out)?;
    // Nothing in either filter depends on the unit, and the points keep their coordinates.
    let points = source.read(read_cloud)?.points;
    source.step("Filtering");
    let kept: Vec<Point> = match method {
        Method::DcSor if is_box => {
            let core = [0, 1, 2].map(|axis| Interval::at(corners[axis]).union(&Interval::at(corners[axis + 3])));
            let inside: Vec<Point> =
                points.iter().copied().filter(|point| (0..3).all(|axis| core[axis].contains(point[axis]))).collect();
            ensure!(!inside.is_empty(), "no point of {} lies in the box", source.cloud.display());
            threaded_parts(&inside).unwrap_or_else(|| dc_sor_in_box(&points, &core))
        }
        Method::DcSor => {
            let no_thread = || {
                format!(
                    "{} holds no thread that DC-SOR could keep: give a --box, or try --method sor",
                    source.cloud.display()
                )
            };
            threaded_parts(&points).with_context(no_thread)?
        }
        Method::Sor => those(&points, &sor::keep(&points, neighbours.unwrap_or(20).into(), sigma.unwrap_or(2.0))),
    };
    write_cloud(out, &kept)?;
    say(&format!("Kept {} of {} points in {}", kept.len(), points.len(), out.display()));
    if *metrics {
        say("            points   per mm³   normal consistency   curvature response");
        for (name, Metrics { count, density, normal_consistency, curvature_response }) in
            [("before", Metrics::of(&points)), ("after", Metrics::of(&kept))]
        {
            let density = density / source.units.map_or(1.0, |unit| unit.millimetres.powi(3));
            say(&format!("{name:<8}{count:>10}{density:>10.2e}{normal_consistency:>21.3}{curvature_response:>21.3}"));
        }
    }
    Ok(())
}
