//! Draws the verdict from the findings and the recipe. Nothing else decides it.

use pitchline_numerics::interval::Interval;
use pitchline_results::measurement::{Check, Defect, FORMAT_VERSION, Measurement, Thread, Verdict};
use pitchline_results::recipe::Recipe;
use pitchline_scan::region::DefectKind;

use crate::Inspection;
use crate::findings::{Findings, Subject};

/// A nut's crests lie this many pitches below the pitch diameter.
const NUT_REACH: f64 = 0.433;

type Reason = (Verdict, String);

/// A pass needs any thread to be within its limits, no defect beyond what the recipe accepts, and no doubt.
pub fn conclude(mut findings: Findings, recipe: &Recipe) -> Inspection {
    findings.defects.sort_by_key(|finding| finding.defect.kind);
    let (mut defects, exhibits): (Vec<Defect>, _) =
        findings.defects.into_iter().map(|finding| (finding.defect, finding.exhibit)).unzip();
    findings.scan_faults.extend(findings.thread.as_ref().and_then(filled_roots));
    let mut reasons = judge_defects(&mut defects, recipe);
    match &findings.thread {
        Some(thread) => reasons.extend(judge_thread(thread, recipe).into_iter().chain(judge_length(
            thread,
            findings.ends_seen,
            recipe,
        ))),
        None if findings.subject == Subject::Surface => {}
        None => reasons.push((Verdict::Undecided, "No thread was found".to_owned())),
    }
    reasons.extend(findings.doubts.into_iter().map(|doubt| (Verdict::Undecided, doubt)));
    reasons.sort_by_key(|reason| std::cmp::Reverse(reason.0));
    let verdict = if findings.scan_faults.is_empty() {
        reasons.first().map_or(Verdict::Pass, |reason| reason.0)
    } else {
        Verdict::Undecided
    };
    let measurement = Measurement {
        format_version: FORMAT_VERSION,
        verdict,
        reasons: findings.scan_faults.into_iter().chain(reasons.into_iter().map(|reason| reason.1)).collect(),
        notes: findings.notes,
        job: findings.job,
        thread: findings.thread,
        defects,
        regions: findings.regions,
    };
    Inspection { subject: findings.subject, measurement, surface: None, exhibits, rebuilt: None }
}

/// `defects` are sorted by kind.
fn judge_defects(defects: &mut [Defect], recipe: &Recipe) -> Vec<Reason> {
    for defect in defects.iter_mut() {
        let against_limit = |(dimension, max)| {
            defect
                .size(dimension)
                .map(|(size, uncertainty)| Verdict::of(size, uncertainty, Interval { min: f64::MIN, max }))
        };
        defect.verdict = recipe.accept.limit(defect.kind).and_then(against_limit).unwrap_or(Verdict::Fail);
    }
    let mut reasons = Vec::new();
    for same_kind in defects.chunk_by(|a, b| a.kind == b.kind) {
        for (verdict, why) in [(Verdict::Fail, ""), (Verdict::Undecided, " too near the recipe's limit to tell")] {
            let count = same_kind.iter().filter(|defect| defect.verdict == verdict).count();
            reasons.extend((count > 0).then(|| (verdict, count_of(same_kind[0].kind, count) + why)));
        }
    }
    reasons
}

fn count_of(kind: DefectKind, count: usize) -> String {
    let [one, many] = match kind {
        DefectKind::MissingTooth => ["missing tooth", "missing teeth"],
        DefectKind::Scratch => ["scratch", "scratches"],
        DefectKind::Corrosion => ["patch of corrosion", "patches of corrosion"],
        DefectKind::Other => ["other defect", "other defects"],
    };
    format!("{count} {}", if count == 1 { one } else { many })
}

fn judge_thread(thread: &Thread, recipe: &Recipe) -> Vec<Reason> {
    if let Some(stated) = &recipe.thread {
        let is_other_size = stated
            .size
            .as_ref()
            .zip(thread.designation.as_ref())
            .is_some_and(|(size, measured)| &size.designation != measured);
        if is_other_size || stated.hand != thread.hand {
            let measured = thread.designation.as_deref().unwrap_or("thread in no table");
            return vec![(
                Verdict::Fail,
                format!("The part has a {}-hand {measured}, not {}", thread.hand.label(), stated.label()),
            )];
        }
    }
    if thread.checks.is_empty() {
        return vec![(Verdict::Undecided, "The thread is in no table: give its limits in a recipe".to_owned())];
    }
    thread.checks.iter().filter_map(objection).collect()
}

/// Oil or dirt in the roots bends the whole fit, so no size can be trusted beside it.
fn filled_roots(thread: &Thread) -> Option<String> {
    let ring = thread.checks.last()?.limits_mm.max.max(thread.pitch_diameter_mm);
    let (roots, clearance) = (thread.minor_diameter_mm, ring - NUT_REACH * thread.pitch_mm);
    (roots > clearance).then(|| {
        format!("The roots are filled to {roots:.3} mm, and a nut needs {clearance:.3}: clean the part and scan again")
    })
}

fn objection(Check { name, value_mm, uncertainty_mm, limits_mm, verdict }: &Check) -> Option<Reason> {
    let relation = match verdict {
        Verdict::Pass => return None,
        Verdict::Undecided => "too near an end of",
        Verdict::Fail => "outside",
    };
    Some((
        *verdict,
        format!(
            "The {name}, {value_mm:.3} ± {uncertainty_mm:.3} mm, is {relation} {:.3} to {:.3} mm",
            limits_mm.min, limits_mm.max
        ),
    ))
}

fn judge_length(thread: &Thread, ends_seen: bool, recipe: &Recipe) -> Option<Reason> {
    let (needed, seen) = (recipe.thread_length_mm?, thread.span_mm);
    // The span stops short of the true ends, by about its uncertainty.
    let margin = thread.uncertainty.span_mm;
    match Verdict::of(seen + margin, margin, Interval { min: needed, max: f64::MAX }) {
        Verdict::Pass => None,
        verdict if ends_seen => Some((
            verdict,
            format!(
                "The full-form thread is {seen:.1} to {:.1} mm long, and the recipe needs {needed} mm",
                seen + 2.0 * margin
            ),
        )),
        _ => Some((
            Verdict::Undecided,
            format!("Only {seen:.1} mm of the recipe's {needed} mm of thread was seen: scan at more stations"),
        )),
    }
}
