//! report.html: one file with its pictures inside. maud escapes all text.

use anyhow::Result;
use base64::prelude::*;
use image::RgbImage;
use image::codecs::jpeg::JpegEncoder;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use pitchline_core::measurement::{Defect, Outcome, Thread};
use pitchline_inspection::{Exhibit, Inspection, SurfacePicture};

use crate::plot::plot;
use crate::thread_name;

pub fn page(Inspection { measurement, surface, exhibits, .. }: &Inspection, subject: &str) -> Result<String> {
    let (verdict, job) = (measurement.verdict.label(), &measurement.job);
    let job = [("Part", &job.part), ("Lot", &job.lot), ("Serial", &job.serial), ("Operator", &job.operator)];
    let job: Vec<String> =
        job.iter().filter_map(|(name, value)| Some(format!("{name}: {}", value.as_ref()?))).collect();
    let regions = |outcome: Outcome| measurement.regions.iter().filter(|region| region.outcome == outcome).count();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (verdict) ": " (subject) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "Thread inspection of " (subject) }
                @if !job.is_empty() { p { (job.join(" · ")) } }
                div class={ "verdict " (verdict) } {
                    strong { (verdict) }
                    ul {
                        @for reason in &measurement.reasons { li { (reason) } }
                        @if measurement.reasons.is_empty() { li { "No defect was found, and every size is within its limits" } }
                    }
                }
                @if let Some(thread) = &measurement.thread { (thread_section(thread)) }
                @if let Some(surface) = surface { (surface_section(surface, &measurement.defects)?) }
                @if !exhibits.is_empty() { h2 { "Defects" } }
                @for (number, (defect, exhibit)) in (1..).zip(measurement.defects.iter().zip(exhibits)) {
                    (defect_section(number, defect, exhibit)?)
                }
                footer {
                    @if !measurement.regions.is_empty() {
                        "Regions from the 2D stage: " (regions(Outcome::Confirmed)) " confirmed, "
                        (regions(Outcome::Refuted)) " refuted, " (regions(Outcome::Undecided)) " undecided. "
                    }
                    "Pitchline " (env!("CARGO_PKG_VERSION"))
                }
            }
        }
    };
    Ok(page.into_string())
}

fn data_url(picture: &RgbImage) -> Result<String> {
    let mut bytes = Vec::new();
    JpegEncoder::new_with_quality(&mut bytes, 92).encode_image(picture)?;
    Ok(format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(bytes)))
}

fn thread_section(thread: &Thread) -> Markup {
    let [lower, upper] = thread.flank_angles_deg;
    let sizes = [
        ("Pitch", format!("{:.4} mm", thread.pitch_mm)),
        ("Major diameter", format!("{:.3} mm", thread.major_diameter_mm)),
        ("Pitch diameter", format!("{:.3} mm", thread.pitch_diameter_mm)),
        ("Minor diameter", format!("{:.3} mm", thread.minor_diameter_mm)),
        ("Flank angles", format!("{lower:.2}° and {upper:.2}°")),
        ("Span that the verdict covers", format!("{:.1} mm", thread.span_mm)),
    ];
    html! {
        h2 { (thread_name(thread)) }
        .columns {
            table { @for (name, value) in sizes { tr { th { (name) } td { (value) } } } }
            @if !thread.checks.is_empty() {
                table {
                    tr { th { "Check" } th { "Measured, mm" } th { "Limits, mm" } th { "Guard band" } th {} }
                    @for check in &thread.checks {
                        tr {
                            td { (check.name) }
                            td { (format!("{:.3}", check.value_mm)) }
                            td { (format!("{:.3} to {:.3}", check.limits_mm.min, check.limits_mm.max)) }
                            td { (format!("±{:.3}", check.guard_band_mm)) }
                            td class=(check.verdict.label()) { (check.verdict.label()) }
                        }
                    }
                }
            }
        }
    }
}

fn surface_section(surface: &SurfacePicture, defects: &[Defect]) -> Result<Markup> {
    let (width, height) = surface.picture.dimensions();
    let (turn, letters) = (width as f32, width.max(height) as f32 / 60.0);
    Ok(html! {
        h2 { "Unrolled surface" }
        figure {
            svg.surface viewBox={ "0 0 " (width) " " (height) } role="img" aria-label="The unrolled surface" {
                svg width=(width) height=(height) {
                    image href=(data_url(&surface.picture)?) width=(width) height=(height) {}
                    @for (number, mark) in (1..).zip(defects.iter().map(|defect| surface.mark(defect))) {
                        // A mark on the seam shows at both ends.
                        @for left in [mark.left - turn, mark.left, mark.left + turn].into_iter().filter(|&left| left < turn && left + mark.width() > 0.0) {
                            rect x=(left) y=(mark.top) width=(mark.width()) height=(mark.height()) {}
                            text x=(left.max(0.0)) y=((mark.top - letters / 3.0).max(letters)) font-size=(letters) { (number) }
                        }
                    }
                }
            }
            figcaption { "One turn from left to right, and the span from top to bottom. " (surface.caption) }
        }
    })
}

fn defect_section(number: u32, defect: &Defect, exhibit: &Exhibit) -> Result<Markup> {
    let sizes = [
        ("Length", defect.length_mm, "mm"),
        ("Length by LPDE", defect.lpde_length_mm, "mm"),
        ("Width", defect.width_mm, "mm"),
        ("Depth", defect.depth_mm, "mm"),
        ("Area", defect.area_mm2, "mm²"),
    ];
    let [x, y, z] = defect.position_mm;
    Ok(html! {
        section.defect {
            figure {
                @if let Some((photo, source)) = &exhibit.photo {
                    img src=(data_url(photo)?) alt=(defect.kind.label());
                    figcaption { "From " (source) }
                }
            }
            div {
                h3 { (number) ". " (defect.kind.label()) }
                table {
                    @for (name, size, unit) in sizes {
                        @if let Some(size) = size { tr { th { (name) } td { (format!("{size:.3} {unit}")) } } }
                    }
                    tr { th { "Position" } td { (format!("{x:.2}, {y:.2}, {z:.2} mm")) } }
                    tr { th { "Method" } td { (defect.method) } }
                }
            }
            @if let Some(profile) = &exhibit.plot { (plot(profile)) }
        }
    })
}
