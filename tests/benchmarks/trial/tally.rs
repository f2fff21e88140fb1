//! Holds each result against what the twin built.

use std::collections::BTreeMap;

use pitchline_clouds::Point;
use pitchline_inspection::Inspection;
use pitchline_metrology::fit::places;
use pitchline_metrology::sctd;
use pitchline_numerics::stats::{mean, median, standard_deviation};
use pitchline_results::defect::Dimension;
use pitchline_results::thread::Thread;
use pitchline_results::verdict::Verdict;
use pitchline_scan::region::DefectKind;
use pitchline_twin::part::{Part, Truth};

use crate::cases::Case;

/// The upper ends of the size classes for the chance of finding a defect, in pitches.
const SIZE_CLASSES: [f64; 6] = [0.04, 0.08, 0.15, 0.3, 0.6, f64::INFINITY];

#[derive(Default)]
pub struct Tally {
    /// Passes, undecided and failures, by what the part is.
    verdicts: BTreeMap<String, [u32; 3]>,
    /// Each error, and the uncertainty that was stated for it.
    errors: BTreeMap<String, Vec<(f64, Option<f64>)>>,
    /// Found and built, by kind and size class.
    found: BTreeMap<(DefectKind, usize), [u32; 2]>,
    counts: BTreeMap<String, u32>,
    /// The latest part's values whose intervals missed the truth.
    misses: Vec<String>,
}

impl Tally {
    fn error(&mut self, name: &str, error: f64, uncertainty: Option<f64>) {
        if let Some(uncertainty) = uncertainty.filter(|&uncertainty| error.abs() > uncertainty) {
            self.misses.push(format!("{name}: off by {error:.4}, stated ± {uncertainty:.4}"));
        }
        self.errors.entry(name.to_owned()).or_default().push((error, uncertainty));
    }

    /// Returns what is worth a look.
    pub fn add(&mut self, case: &Case, inspection: &Inspection) -> Vec<String> {
        let (measurement, part) = (&pitchline_reports::measurement(&inspection.judgement), &case.part);
        let group = if case.is_good { "good" } else { "bad" };
        for name in [format!("{group}, all"), format!("{group}: {}", case.label)] {
            self.verdicts.entry(name).or_default()[measurement.verdict as usize] += 1;
        }
        let is_right = measurement.verdict == if case.is_good { Verdict::Pass } else { Verdict::Fail };
        let mut remarks = if is_right { Vec::new() } else { measurement.reasons.iter().take(3).cloned().collect() };
        if let Some(thread) = &measurement.thread {
            let is_named =
                thread.designation.as_ref() == Some(&part.size.designation) && thread.hand == Some(part.hand);
            *self.counts.entry(format!("threads {}", if is_named { "named" } else { "not named" })).or_default() += 1;
            self.add_thread(part, thread);
        }
        let mut unclaimed: Vec<_> = measurement.defects.iter().collect();
        for built in part.truth() {
            let (kind, near) =
                (built.kind.label(), |position: [f64; 3]| (Point::from(position) - built.position).norm() < 1.0);
            let found = unclaimed
                .iter()
                .position(|found| found.kind == built.kind && near(found.position_mm))
                .map(|index| unclaimed.remove(index));
            let size = built.depth_mm.or(built.length_mm).or(built.area_mm2.map(f64::sqrt)).unwrap_or(0.0)
                / f64::from(part.pitch);
            let class = self.found.entry((built.kind, SIZE_CLASSES.partition_point(|&end| end <= size))).or_default();
            *class = [class[0] + u32::from(found.is_some()), class[1] + 1];
            let Some(found) = found else {
                remarks.push(format!("missed {kind} of {size:.2} pitches at {:.1?}", built.position));
                continue;
            };
            for (dimension, truth) in [
                (Dimension::Length, built.length_mm),
                (Dimension::Depth, built.depth_mm),
                (Dimension::Area, built.area_mm2),
            ] {
                if let Some(((size, uncertainty), truth)) = found.size(dimension).zip(truth) {
                    self.error(
                        &format!("{kind} {}, {}", dimension.label(), dimension.unit()),
                        size - truth,
                        Some(uncertainty),
                    );
                }
            }
            if let Some((length, truth)) = found.lpde_length_mm.zip(built.length_mm) {
                self.error("scratch length by LPDE, mm", length - truth, None);
            }
            self.add_seeds(inspection, &built);
        }
        for invented in unclaimed.into_iter().filter(|_| case.lists_all) {
            *self.counts.entry(format!("invented on {group} parts: {}", invented.kind.label())).or_default() += 1;
            remarks.push(format!("invented {} at {:.1?}", invented.kind.label(), invented.position_mm));
        }
        remarks.append(&mut self.misses);
        remarks
    }

    fn add_thread(&mut self, part: &Part, thread: &Thread) {
        let [first, second] = thread.span_ends_mm.map(|end| part.part_to_world.inverse_transform_point(&end.into()).z);
        let (taper, within) = (2.0 * f64::from(part.form.taper), &thread.uncertainty);
        let diameter =
            |radius: f32| 2.0 * f64::from(radius) + taper * ((first + second) / 2.0 - f64::from(part.form.taper_pivot));
        let lead = (f64::from(part.pitch) / part.size.pitch_mm - 1.0) * thread.span_mm;
        let values = [
            ("pitch, mm", Some(thread.pitch_mm), part.pitch.into(), within.pitch_mm),
            (
                "major diameter, mm",
                Some(thread.major_diameter_mm),
                diameter(part.major_radius),
                within.major_diameter_mm,
            ),
            (
                "pitch diameter, mm",
                Some(thread.pitch_diameter_mm),
                diameter(part.pitch_radius),
                within.pitch_diameter_mm,
            ),
            (
                "minor diameter, mm",
                Some(thread.minor_diameter_mm),
                diameter(part.minor_radius()),
                within.minor_diameter_mm,
            ),
            (
                "flank angle, degrees",
                Some(thread.flank_angles_deg[0]),
                part.form.flanks[0].0.asin().to_degrees().into(),
                within.flank_angles_deg,
            ),
            ("lead error, mm", thread.lead_error_mm, lead, within.lead_error_mm),
            ("taper, mm", Some(thread.taper_mm), taper * (second - first), within.taper_mm),
            (
                "roundness, mm",
                Some(thread.roundness_mm.unwrap_or(f64::NAN)),
                (2.0 * part.form.lobing).into(),
                within.roundness_mm.unwrap_or(f64::NAN),
            ),
        ];
        for (name, measured, built, uncertainty) in values {
            measured.into_iter().for_each(|measured| self.error(name, measured - built, Some(uncertainty)));
        }
    }

    /// What SCTD makes of a notch from the sweep alone.
    fn add_seeds(&mut self, inspection: &Inspection, built: &Truth) {
        let (Some(depth), Some(length)) = (built.depth_mm, built.length_mm) else { return };
        let mut notches = inspection
            .rebuilt
            .iter()
            .flatten()
            .flat_map(|site| sctd::notches(&site.fit, site.fit.span, &places(&site.fit.helicoid, &site.seeds)));
        if let Some(notch) = notches.find(|notch| (notch.centre - built.position).norm() < 1.0) {
            self.error("missing tooth depth from the seeds, mm", notch.depth - depth, None);
            self.error("missing tooth length from the seeds, mm", notch.length - length, None);
        }
    }

    pub fn print(&self) {
        println!("{:<42}{:>6}{:>11}{:>6}", "parts", "pass", "undecided", "fail");
        for (name, [pass, undecided, fail]) in &self.verdicts {
            println!("{name:<42}{pass:>6}{undecided:>11}{fail:>6}");
        }
        self.counts.iter().for_each(|(name, count)| println!("{name}: {count}"));
        for ((kind, class), [found, built]) in &self.found {
            println!("{} under {} pitches: found {found} of {built}", kind.label(), SIZE_CLASSES[*class]);
        }
        println!(
            "{:<42}{:>6}{:>11}{:>9}{:>9}{:>9}{:>9}{:>13}",
            "error", "count", "mean size", "median", "bias", "sigma", "worst", "in interval"
        );
        for (name, errors) in &self.errors {
            let count = errors.len();
            let signed: Vec<f64> = errors.iter().map(|(error, _)| *error).collect();
            let sizes: Vec<f64> = signed.iter().map(|error| error.abs()).collect();
            let size = mean(&sizes);
            let worst = sizes.iter().copied().fold(0.0, f64::max);
            let typical = median(sizes);
            let bias = mean(&signed);
            let sigma = standard_deviation(&signed);
            let held: Option<Vec<bool>> =
                errors.iter().map(|(error, uncertainty)| Some(error.abs() <= (*uncertainty)?)).collect();
            let held = held.map_or(String::new(), |held| {
                format!("{:.1}%", 100.0 * held.iter().filter(|&&held| held).count() as f64 / count as f64)
            });
            println!("{name:<42}{count:>6}{size:>11.4}{typical:>9.4}{bias:>9.4}{sigma:>9.4}{worst:>9.4}{held:>13}");
        }
    }
}
