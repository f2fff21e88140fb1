//! Puts a judgement into words. No other code words a verdict, and none reads these sentences.

mod notes;
mod reasons;

use pitchline_judge::{Judgement, Note, Reason};
use pitchline_results::defect::{Defect, DefectName, Dimension};
use pitchline_results::measurement::{FORMAT_VERSION, Measurement, ReasonDetail};
use pitchline_results::requirement::{Check, Status};
use pitchline_results::thread::EndKind;
use pitchline_results::verdict::Verdict;

/// The judgement as report.json holds it.
pub fn measurement(judgement: &Judgement) -> Measurement {
    let detail = |reason: &Reason| {
        let (message, action) = reasons::words(reason, judgement.input);
        ReasonDetail {
            code: reason.cause.code().to_owned(),
            verdict: reason.weight.verdict(),
            check: reason.check,
            position_mm: reason.position.map(Into::into),
            message,
            action,
        }
    };
    let reason_details: Vec<ReasonDetail> = judgement.reasons.iter().map(detail).collect();
    // What to do with a failed part goes without saying.
    let sentence = |detail: &ReasonDetail| match detail.action.as_str() {
        reasons::REJECT => detail.message.clone(),
        action => format!("{}: {action}", detail.message),
    };
    let mut threads = judgement.threads.iter().cloned();
    Measurement {
        format_version: FORMAT_VERSION,
        verdict: judgement.verdict,
        reasons: reason_details.iter().map(sentence).collect(),
        reason_details,
        notes: judgement.notes.iter().map(notes::words).collect(),
        required_checks: judgement.checks.clone(),
        job: judgement.job.clone(),
        thread: threads.next(),
        other_threads: threads.collect(),
        defects: judgement.findings.iter().map(|finding| finding.defect.clone()).collect(),
        dimensions: judgement.dimensions.clone(),
        regions: judgement.regions.clone(),
        reference: judgement
            .notes
            .iter()
            .find_map(|note| if let Note::Reference(used) = note { Some(used.clone()) } else { None }),
    }
}

/// For one, and for several.
fn names(name: DefectName) -> [&'static str; 2] {
    match name {
        DefectName::MissingTooth => ["missing tooth", "missing teeth"],
        DefectName::StrippedThread => ["stretch of stripped thread", "stretches of stripped thread"],
        DefectName::Scratch => ["scratch", "scratches"],
        DefectName::Corrosion => ["patch of corrosion", "patches of corrosion"],
        DefectName::Crack => ["crack", "cracks"],
        DefectName::Nick => ["nick", "nicks"],
        DefectName::Burr => ["burr", "burrs"],
        DefectName::FilledGroove => ["filled groove", "filled grooves"],
        DefectName::Dent => ["dent", "dents"],
        DefectName::Wear => ["worn crest", "worn crests"],
        DefectName::DieMark => ["die mark", "die marks"],
        DefectName::Pit => ["pit", "pits"],
        DefectName::Bump => ["bump", "bumps"],
        DefectName::Chip => ["chip", "chips"],
        DefectName::Distortion => ["distortion", "distortions"],
    }
}

pub fn defect_name(defect: &Defect) -> &'static str {
    match defect.name {
        None => defect.kind.label(),
        Some(DefectName::StrippedThread) => "stripped thread",
        Some(DefectName::Corrosion) => "corrosion",
        Some(name) => names(name)[0],
    }
}

/// Raised metal has a height.
pub fn size_name(defect: &Defect, dimension: Dimension) -> &'static str {
    let is_raised = matches!(defect.name, Some(DefectName::Burr | DefectName::Nick | DefectName::Bump));
    if is_raised && dimension == Dimension::Depth { "height" } else { dimension.label() }
}

/// In a few words that many results share, the weightiest reason why a part did not pass.
pub fn topic(measurement: &Measurement) -> Option<String> {
    let verdict = Some(measurement.verdict).filter(|verdict| *verdict != Verdict::Pass)?;
    let defect = measurement.defects.iter().find(|defect| defect.verdict == verdict).map(defect_name);
    let mut checks = measurement.thread.iter().flat_map(|thread| &thread.checks);
    let size = checks.find(|check| check.verdict == verdict).map(|check| check.name.label());
    // Reports of the first releases have no codes.
    let topic = match measurement.reason_details.first().map(|reason| reason.code.as_str()) {
        Some("defect") => defect,
        Some("size") => size,
        Some("dimension") => Some("a size beside the thread"),
        None => defect.or(size),
        code => code,
    };
    Some(topic.unwrap_or("other").replace('_', " "))
}

pub fn check_name(check: Check) -> &'static str {
    if check == Check::EndForm { "end form" } else { check.key() }
}

pub fn status_name(status: Status) -> &'static str {
    match status {
        Status::Held => "held",
        Status::Undecided => "undecided",
        Status::NotRun => "not run",
        Status::Failed => "failed",
        Status::Waived => "waived",
    }
}

pub fn end_name(kind: EndKind) -> &'static str {
    match kind {
        EndKind::Cropped => "leaves the view",
        EndKind::LeadIn => "lead-in",
        EndKind::BluntStart => "blunt start",
        EndKind::RunOut => "run-out",
        EndKind::Undercut => "undercut",
        EndKind::Shank => "shank",
        EndKind::Damaged => "damaged",
        EndKind::Unrecognised => "not recognised",
    }
}
