//! Writes an inspection for people and for programs.

mod about;
mod batch;
mod drawing;
mod page;
mod plot;
pub mod spreadsheet;
mod table;
mod wording;

use std::path::Path;

pub use about::About;
use anyhow::Result;
pub use batch::{Row, TABLE_START, report_folders, results_csv, summary};
use pitchline_files as files;
use pitchline_inspection::Inspection;
use pitchline_results::defect::Dimension;
use pitchline_results::dimension::{Feature, PartSize};
use pitchline_results::measurement::Measurement;
use pitchline_results::thread::{EndKind, Thread, ThreadEnd};
pub use table::table;
pub use wording::{measurement, topic};

pub const STYLE: &str = include_str!("page.css");
/// Near the start of every report.html.
pub const GENERATOR: &str = r#"<meta name="generator" content="Pitchline">"#;

/// Writes report.html and report.json, and for photos splats.ply and cloud.ply. Returns what report.json holds.
pub fn write(inspection: &Inspection, about: &About, folder: &Path) -> Result<Measurement> {
    let measurement = measurement(&inspection.judgement);
    if let Some(rebuilt) = &inspection.rebuilt {
        pitchline_formats::write_splats(
            &folder.join("splats.ply"),
            &rebuilt.iter().flat_map(|site| site.splats.iter().copied()).collect::<Vec<_>>(),
        )?;
        pitchline_formats::write_cloud(
            &folder.join("cloud.ply"),
            &rebuilt.iter().flat_map(|site| site.cloud.iter().copied()).collect::<Vec<_>>(),
        )?;
    }
    files::write(&folder.join("report.html"), page::page(inspection, &measurement, about)?.as_bytes())?;
    // Last, so that a script which finds it can rely on the rest.
    files::write(&folder.join("report.json"), &serde_json::to_vec_pretty(&measurement)?)?;
    Ok(measurement)
}

fn thread_name(thread: &Thread) -> String {
    let name = thread.designation.as_deref().unwrap_or("Thread in no table");
    let internal = if thread.internal { ", internal" } else { "" };
    let specification = thread.held_to.as_ref().map_or(String::new(), |nominal| format!(", specification {nominal}"));
    let hand = thread.hand.map_or(String::new(), |hand| format!(", {} hand", hand.label()));
    let starts = if thread.starts > 1 { format!(", {} starts", thread.starts) } else { String::new() };
    format!("{name}{hand}{starts}{internal}{specification}")
}

fn threads(measurement: &Measurement) -> impl Iterator<Item = &Thread> {
    measurement.thread.iter().chain(&measurement.other_threads)
}

fn end_in_words(end: &ThreadEnd) -> String {
    let name = wording::end_name(end.kind);
    let has_length = !matches!(end.kind, EndKind::Cropped | EndKind::Shank);
    if has_length { format!("{name}, {:.1} mm", end.length_mm) } else { name.to_owned() }
}

/// Each of the thread's values with its uncertainty, by name.
fn thread_sizes(thread: &Thread) -> Vec<(&'static str, String)> {
    let ([lower, upper], within) = (thread.flank_angles_deg, &thread.uncertainty);
    let lengths = [
        ("Major diameter", Some(thread.major_diameter_mm), within.major_diameter_mm),
        ("Pitch diameter", Some(thread.pitch_diameter_mm), within.pitch_diameter_mm),
        ("Minor diameter", Some(thread.minor_diameter_mm), within.minor_diameter_mm),
        ("Virtual pitch diameter", thread.virtual_pitch_diameter_mm, within.virtual_pitch_diameter_mm),
        ("Root radius", thread.root_radius_mm, within.root_radius_mm.unwrap_or(0.0)),
        ("Lead error", thread.lead_error_mm, within.lead_error_mm),
        ("Taper", Some(thread.taper_mm), within.taper_mm),
        ("Roundness", thread.roundness_mm, within.roundness_mm.unwrap_or(0.0)),
    ];
    let mut sizes = vec![("Pitch", format!("{} mm", with_uncertainty(thread.pitch_mm, within.pitch_mm, 4)))];
    sizes.extend(
        lengths
            .into_iter()
            .filter_map(|(name, value, within)| Some((name, format!("{} mm", with_uncertainty(value?, within, 3))))),
    );
    sizes.push(("Flank angles", format!("{lower:.2} and {}°", with_uncertainty(upper, within.flank_angles_deg, 2))));
    sizes.extend(thread.taper_per_mm.map(|taper| ("Cone", format!("1 in {:.1}", taper.recip()))));
    if let Some(plane) = thread.gauge_plane {
        sizes.push(("Gauge plane", format!("{:.2} mm from the tip", plane.from_tip_mm)));
        sizes.push((
            "Standoff",
            format!("{} turns", with_uncertainty(plane.standoff_turns, plane.uncertainty_turns, 2)),
        ));
    }
    if let Some(wires) = thread.wires {
        sizes.push((
            "Over three wires",
            format!("{} mm", with_uncertainty(wires.over_wires_mm, within.pitch_diameter_mm, 3)),
        ));
        sizes.push(("Wire", format!("{:.3} mm", wires.wire_mm)));
    }
    let extents = [
        ("Full-form length", Some(thread.span_mm)),
        ("Evaluated length", thread.evaluated_length_mm),
        ("Length of engagement", thread.engagement_length_mm),
    ];
    sizes.extend(extents.into_iter().filter_map(|(name, length)| Some((name, format!("{:.1} mm", length?)))));
    sizes.extend(["First end", "Second end"].into_iter().zip(thread.ends.iter().map(end_in_words)));
    sizes
}

/// All that was measured, as names with their values.
pub fn sizes_in_words(measurement: &Measurement) -> Vec<(String, String)> {
    let of_thread = |thread: &Thread| {
        let sizes = [("Thread", thread_name(thread))].into_iter().chain(thread_sizes(thread));
        sizes.map(|(name, value)| (name.to_owned(), value))
    };
    let defects = (1..).zip(&measurement.defects).map(|(number, defect)| {
        let size = |dimension| {
            let (value, within) = defect.size(dimension)?;
            Some(format!(
                "{} {} {}",
                wording::size_name(defect, dimension),
                size_with_uncertainty(value, within),
                dimension.unit()
            ))
        };
        let sizes: Vec<String> = Dimension::ALL.into_iter().filter_map(size).collect();
        (
            format!("Defect {number}: {}", wording::defect_name(defect)),
            format!("{} ({})", sizes.join(", "), defect.verdict.label()),
        )
    });
    threads(measurement)
        .flat_map(of_thread)
        .chain(measurement.dimensions.iter().map(dimension_in_words))
        .chain(defects)
        .collect()
}

/// Its name, and its value with the uncertainty.
fn dimension_in_words(size: &PartSize) -> (String, String) {
    let (first, rest) = size.name.label().split_at(1);
    let value = match size.name {
        Feature::ChamferAngle => format!("{}°", with_uncertainty(size.value, size.uncertainty, 1)),
        _ => format!("{} mm", with_uncertainty(size.value, size.uncertainty, 3)),
    };
    (first.to_uppercase() + rest, value)
}

/// With enough decimals for the smallest volumes.
fn size_with_uncertainty(value: f64, uncertainty: f64) -> String {
    with_uncertainty(value, uncertainty, if value < 0.01 { 5 } else { 3 })
}

/// The uncertainty is rounded up, never down.
fn with_uncertainty(value: f64, uncertainty: f64, decimals: usize) -> String {
    let scale = 10f64.powi(decimals as i32);
    // Adding zero turns a negative zero into a plain one.
    format!(
        "{:.decimals$} ± {:.decimals$}",
        (value * scale).round() / scale + 0.0,
        (uncertainty * scale).ceil() / scale
    )
}
