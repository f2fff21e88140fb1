//! A part number's control charts.

use axum::extract::{Query, State};
use axum::response::Response;
use maud::{Markup, html};
use pitchline_numerics::interval::Interval;
use pitchline_reports::ticks;

use super::api::OfPart;
use super::{Shared, answer};
use crate::spc::{Chart, FEWEST};

/// The drawing area within a 1000 x 260 picture.
const ACROSS: Interval = Interval { min: 60.0, max: 880.0 };
const HEIGHT: f64 = 260.0;

pub async fn page(State(station): Shared, Query(OfPart { part }): Query<OfPart>) -> Response {
    answer(|| {
        let charts = station.store.charts(&part)?;
        let body = html! {
            h1 { (part) }
            @if charts.is_empty() { p { "No thread of this part has been measured." } }
            @for chart in &charts { (figure(chart)) }
        };
        Ok(super::page(&part, body))
    })
}

fn figure(Chart { feature, held_to, values_mm, limits_mm, process, cpk }: &Chart) -> Markup {
    let control = process.map(|process| process.control_limits());
    let mut levels: Vec<(&str, f64)> = process.iter().map(|process| ("mean", process.mean_mm)).collect();
    levels.extend(control.iter().flat_map(|range| [("control", range.min), ("control", range.max)]));
    levels.extend(limits_mm.iter().flat_map(|range| [("limit", range.min), ("limit", range.max)]));
    let all = values_mm.iter().map(|each| each.1).chain(levels.iter().map(|level| level.1));
    let range =
        Interval::around(all).map_or(Interval::at(0.0).grown(1.0), |range| range.grown(0.08 * range.width() + 1e-3));
    let x =
        |place: usize| format!("{:.1}", ACROSS.min + (place as f64 + 0.5) / values_mm.len() as f64 * ACROSS.width());
    let y = |value: f64| format!("{:.1}", HEIGHT * (range.max - value) / range.width());
    let line: Vec<String> =
        values_mm.iter().enumerate().map(|(place, each)| format!("{},{}", x(place), y(each.1))).collect();
    html! {
        figure.whole {
            h2.feature { (feature) ", mm" @if let Some(cpk) = cpk { ": Cpk " (format!("{cpk:.2}")) } }
            svg.plot viewBox={ "0 0 1000 " (HEIGHT) } role="img" aria-label=(feature) {
                @for (value, label) in ticks(range) {
                    line.rule x1=(ACROSS.min) x2=(ACROSS.max) y1=(y(value)) y2=(y(value)) {}
                    text x=(ACROSS.min - 6.0) y=(y(value)) dy="4" text-anchor="end" { (label) }
                }
                @for &(class, value) in &levels {
                    line class=(class) x1=(ACROSS.min) x2=(ACROSS.max) y1=(y(value)) y2=(y(value)) {}
                    @if class == "limit" { text x=(ACROSS.max + 6.0) y=(y(value)) dy="4" { "limit " (format!("{value:.3}")) } }
                }
                polyline points=(line.join(" ")) {}
                @for (place, &(scan, value)) in values_mm.iter().enumerate() {
                    a href={ "/scans/" (scan) } {
                        circle.stray[control.is_some_and(|range| !range.contains(value))] cx=(x(place)) cy=(y(value)) r="3.5" {
                            title { "Scan " (scan) ": " (format!("{value:.4}")) }
                        }
                    }
                }
            }
            figcaption {
                "The latest " (values_mm.len()) " scans" @if let Some(thread) = held_to { " held to " (thread) } ", oldest first. "
                @if let Some(process) = process {
                    (format!("Mean {:.4} mm, and σ {:.4} mm from the moving range. The dashed lines lie at 3σ.", process.mean_mm, process.sigma_mm))
                } @else { "Control limits and Cpk need " (FEWEST) "." }
            }
        }
    }
}
