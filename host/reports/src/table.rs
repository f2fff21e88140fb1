//! The result for a terminal.

use pitchline_core::measurement::Measurement;

use crate::thread_name;

pub fn table(measurement: &Measurement) -> String {
    let mut lines = Vec::new();
    if let Some(thread) = &measurement.thread {
        lines.push(format!("{}, over {:.1} mm", thread_name(thread), thread.span_mm));
        lines.push(format!(
            "  pitch {:.4}   major {:.3}   pitch diameter {:.3}   minor {:.3} mm",
            thread.pitch_mm, thread.major_diameter_mm, thread.pitch_diameter_mm, thread.minor_diameter_mm
        ));
        lines.push(String::new());
    }
    if !measurement.defects.is_empty() {
        lines.push(format!(
            "   #  {:<14}{:>10}{:>10}{:>10}{:>10}   position mm",
            "defect", "length mm", "width mm", "depth mm", "area mm²"
        ));
        for (number, defect) in (1..).zip(&measurement.defects) {
            let sizes = [defect.length_mm, defect.width_mm, defect.depth_mm, defect.area_mm2];
            let sizes = sizes.map(|size| size.map_or(format!("{:>10}", "-"), |size| format!("{size:>10.3}"))).concat();
            let [x, y, z] = defect.position_mm;
            lines.push(format!("{number:>4}  {:<14}{sizes}   {x:.2}, {y:.2}, {z:.2}", defect.kind.label()));
        }
        lines.push(String::new());
    }
    lines.push(measurement.verdict.label().to_uppercase());
    lines.extend(measurement.reasons.iter().map(|reason| format!("  {reason}")));
    lines.join("\n")
}
