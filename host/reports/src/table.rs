//! The result for a terminal.

use pitchline_core::measurement::{Dimension, Measurement, Verdict};

use crate::{thread_name, thread_sizes, with_uncertainty};

pub fn table(measurement: &Measurement) -> String {
    let mut lines = Vec::new();
    if let Some(thread) = &measurement.thread {
        lines.push(thread_name(thread));
        let cells: Vec<String> =
            thread_sizes(thread).iter().map(|(name, size)| format!("  {name:<24}{size:<22}")).collect();
        lines.extend(cells.chunks(2).map(|pair| pair.concat().trim_end().to_owned()));
        lines.push(String::new());
    }
    if !measurement.defects.is_empty() {
        let headings =
            Dimension::ALL.map(|dimension| format!("{:>16}", format!("{} {}", dimension.label(), dimension.unit())));
        lines.push(format!("   #  {:<14}{}   position mm", "defect", headings.concat()));
        for (number, defect) in (1..).zip(&measurement.defects) {
            let size = |dimension| {
                defect.size(dimension).map_or("-".to_owned(), |(value, within)| with_uncertainty(value, within, 3))
            };
            let (sizes, [x, y, z]) =
                (Dimension::ALL.map(|dimension| format!("{:>16}", size(dimension))).concat(), defect.position_mm);
            let remark = if defect.verdict == Verdict::Pass { " (accepted)" } else { "" };
            lines.push(format!("{number:>4}  {:<14}{sizes}   {x:.2}, {y:.2}, {z:.2}{remark}", defect.kind.label()));
        }
        lines.push(String::new());
    }
    lines.push(measurement.verdict.label().to_uppercase());
    lines.extend(measurement.reasons.iter().map(|reason| format!("  {reason}")));
    lines.join("\n")
}
