//! `surface`: defects in a profiler's height map.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use pitchline_files as files;
use pitchline_formats::{RawHeights, read_heights, read_luminance, write_mask};
use pitchline_heights::{HeightMap, Steps};
use pitchline_results::recipe::Recipe;

use crate::commands::announce;

#[derive(Args)]
pub struct Map {
    /// A 16-bit PNG or TIFF, a float TIFF, or a CSV matrix.
    heights: PathBuf,
    /// The profiler's picture of the same field, at any size.
    #[arg(long, value_name = "IMAGE")]
    luminance: Option<PathBuf>,
    /// From point to point, in both directions. Any step may be left out if the file gives it.
    #[arg(long, value_name = "MM", value_parser = step)]
    xy_step: Option<f64>,
    /// From column to column.
    #[arg(long, value_name = "MM", value_parser = step)]
    x_step: Option<f64>,
    /// From row to row.
    #[arg(long, value_name = "MM", value_parser = step)]
    y_step: Option<f64>,
    /// The height of one unit of the file's values: 1 if they are millimetres.
    #[arg(long, value_name = "MM", value_parser = step)]
    z_step: Option<f64>,
}

const STEPS: std::ops::RangeInclusive<f64> = 1e-9..=1000.0;

fn step(text: &str) -> Result<f64, &'static str> {
    text.replace(',', ".")
        .parse()
        .ok()
        .filter(|step| STEPS.contains(step))
        .ok_or("a step is a number of millimetres above zero, and at most 1000")
}

pub fn inspect(map: &Map, recipe: Result<Recipe>, out: &Path) -> Result<u8> {
    crate::outputs::claim_report(out, &["mask.png"], &map.heights)?;
    let (heights, luminance) =
        rayon::join(|| read_heights(&map.heights), || map.luminance.as_deref().map(read_luminance).transpose());
    let (recipe, RawHeights { mut values, steps: [x, y], z_step }, luminance) = (recipe?, heights?, luminance?);
    let needed = |given: Option<f64>, own: Option<f64>, what: &str| {
        given
            .or(own.filter(|step| STEPS.contains(step)))
            .with_context(|| format!("{} does not give {what}", map.heights.display()))
    };
    let steps = Steps {
        x: needed(
            map.x_step.or(map.xy_step),
            x,
            "the distance between its points: state it with --xy-step, or with --x-step and --y-step",
        )?,
        y: needed(map.y_step.or(map.xy_step), y, "the distance between its rows: state it with --y-step")?,
    };
    let z_step =
        needed(map.z_step, z_step, "the unit of its heights: state it with --z-step, which is 1 for millimetres")?;
    values.values.iter_mut().for_each(|height| *height = (f64::from(*height) * z_step) as f32);
    files::create_folder(out)?;
    let (inspection, mask) =
        pitchline_inspection::inspect_heights(HeightMap { heights: values, steps }, luminance, &recipe);
    write_mask(&out.join("mask.png"), &mask)?;
    Ok(announce(&pitchline_reports::write(&inspection, &files::name_of(&map.heights), out)?, out))
}
