//! One scan: its record, one result's report, the 3D view and the photos.

use anyhow::{Context, Result};
use axum::extract::{Path, Query, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::Response;
use maud::{Markup, PreEscaped, html};
use pitchline_files as files;
use pitchline_scan::manifest::Manifest;
use serde::Deserialize;

use super::{Shared, answer, chart_link, standing};
use crate::store::{ResultRecord, ScanRecord};

#[derive(Deserialize)]
pub struct Choice {
    /// By default, the latest.
    result: Option<i64>,
}

pub async fn page(State(station): Shared, Path(scan): Path<i64>, Query(choice): Query<Choice>) -> Response {
    answer(|| {
        let (folder, results) = (station.store.folder_of(scan), station.store.results_of(scan)?);
        let scan = station.store.scan(scan)?;
        let shown = results.iter().find(|result| Some(result.id) == choice.result.or(scan.result));
        let or_why_not =
            |part: Result<Markup>| part.unwrap_or_else(|error| html! { p.fail { (format!("{error:#}")) } });
        let body = html! {
            (record(&scan, &results, shown))
            @if let Some(result) = shown {
                (or_why_not(report(&folder, result)))
                @if result.measurement.thread.is_some() {
                    figure.whole {
                        h2 { "In 3D" }
                        canvas data-cloud={ "/api/results/" (result.id) "/cloud" } width="1000" height="520" {}
                        figcaption { "Rings show the measured span, and points the regions that were rebuilt. Drag to turn." }
                    }
                }
            }
            h2 { "Photos" }
            @if scan.has_photos { (or_why_not(photos(&folder, scan.id))) } @else { p { "They were removed under the station's rule." } }
        };
        Ok(super::page(&scan.name, body))
    })
}

fn record(scan: &ScanRecord, results: &[ResultRecord], shown: Option<&ResultRecord>) -> Markup {
    let unknown = |text: &Option<String>| text.clone().unwrap_or("not recorded".to_owned());
    html! {
        .columns data-queued[scan.is_queued] {
            table {
                tr { th { (scan.name) } td { (standing(scan)) } }
                tr { th { "Part" } td { (chart_link(&scan.job.part)) } }
                tr { th { "Received" } td { (scan.received_at.local) } }
                tr { th { "Rig" } td { (unknown(&scan.rig)) ", calibration " (scan.calibration) } }
                tr { th { "Marked by" } td { (unknown(&scan.marked_by)) } }
                @if let Some(result) = shown {
                    tr { th { "Recipe" } td { pre { (if result.recipe.is_empty() { "none" } else { &result.recipe }) } } }
                }
            }
            table {
                @for result in results {
                    @let verdict = result.measurement.verdict.label();
                    tr {
                        th { a href={ "?result=" (result.id) } { (result.inspected_at.local) } }
                        td {
                            span class=(verdict) { (verdict) } ", by " (result.program)
                            @if results.len() > 1 && shown.is_some_and(|shown| shown.id == result.id) { ", shown below" }
                            @if let Some(settled) = &result.settlement {
                                small { "Settled as " b class=(settled.verdict) { (settled.verdict) } " by " (settled.name) ", " (settled.at.local) ": " (settled.reason) }
                            }
                        }
                    }
                }
            }
        }
        @if let (Some(result), Some("undecided"), false) = (scan.result, scan.verdict.as_deref(), scan.is_queued) {
            form.row data-post={ "/api/results/" (result) "/settle" } {
                label { "settle as" select name="verdict" { option { "fail" } option { "pass" } } }
                label { "your name" input name="name" required; }
                label.wide { "reason" input name="reason" required; }
                button { "Settle" }
            }
        }
        @if scan.has_photos && !scan.is_queued { form.row data-post={ "/api/scans/" (scan.id) "/inspect" } { button { "Inspect again" } } }
    }
}

/// The body of the stored report, in which all text is already escaped.
fn report(folder: &std::path::Path, result: &ResultRecord) -> Result<Markup> {
    let Some(report) = &result.report else {
        return Ok(html! { p.verdict.undecided { (result.measurement.reasons.join(". ")) } });
    };
    let page = files::read_text(&folder.join(report).join("report.html"))?;
    let body = page
        .split_once("<body>")
        .and_then(|(_, rest)| rest.rsplit_once("</body>"))
        .context("the report is cut short")?;
    Ok(html! { article { (PreEscaped(body.0)) } })
}

/// Each with the boxes that the rig marked in it.
fn photos(folder: &std::path::Path, scan: i64) -> Result<Markup> {
    let manifest = Manifest::read(folder)?;
    let lens = manifest.calibration.lens;
    Ok(html! {
        .photos {
            @for (index, frame) in manifest.frames.iter().enumerate() {
                @let address = format!("/scans/{scan}/photos/{index}");
                @let sightings = manifest.image_sets.iter().flat_map(|set| &set.sightings).filter(|seen| seen.frame == index);
                a href=(address) {
                    img src=(address) alt=(frame.file) width=(lens.width) height=(lens.height);
                    svg.surface viewBox={ "0 0 " (lens.width) " " (lens.height) } {
                        @for bounds in sightings.map(|seen| seen.region.bounds) {
                            rect x=(bounds.left) y=(bounds.top) width=(bounds.width()) height=(bounds.height()) {}
                        }
                    }
                }
            }
        }
    })
}

pub async fn photo(State(station): Shared, Path((scan, frame)): Path<(i64, usize)>) -> Response {
    answer(|| {
        let folder = station.store.folder_of(scan);
        let record = Manifest::read(&folder)?.frames.into_iter().nth(frame).context("the scan has no such frame")?;
        let file = files::read(&folder.join(&record.file))?;
        record.verify(&file, &folder)?;
        Ok(([(CONTENT_TYPE, if record.file.ends_with("png") { "image/png" } else { "image/jpeg" })], file))
    })
}
