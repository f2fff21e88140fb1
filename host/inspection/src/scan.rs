//! From a scan's photos to a verdict on each of its threads.

use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Result;
use pitchline_detectors::photos::{self, Circumstances, Decoded, LargeFrames};
use pitchline_exhibits::Exhibits;
use pitchline_judge::{Cause, Evidence, Input, Note, Reason, Specification, judge};
use pitchline_metrology::fit::Fit;
use pitchline_reference::{Mismatch, Reference};
use pitchline_results::measurement::{Outcome, ReferenceUsed, RegionOutcome};
use pitchline_results::recipe::Recipe;
use pitchline_scan::region::ImageSet;
use pitchline_scan::scan::Scan;
use pitchline_vision::{ComparedScan, Detector, against_reference, image_sets};

use crate::{Inspection, thread};

/// What is known of the rig's pin check, beyond what the scan says itself.
#[derive(Clone, Copy, PartialEq)]
pub enum PinStanding {
    /// A station received the scan while the check stood.
    Good,
    /// A station found the check overdue, or a later one failed.
    InDoubt,
    /// A rig with no clock gives the time at which its check falls due. The scan is known to be in time only until then.
    Unknown,
}

/// What the rig, the station and the files themselves say against the scan.
fn doubts_about(scan: &Scan, standing: PinStanding) -> Vec<Reason> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() as i64);
    let about_check = match standing {
        PinStanding::InDoubt => Some(Cause::CalibrationInDoubt),
        PinStanding::Unknown if scan.assurance.due_at.is_some_and(|due_at| now > due_at) => {
            Some(Cause::PinCheckOverdue)
        }
        PinStanding::Good | PinStanding::Unknown => None,
    };
    let of_rig = scan.assurance.faults.iter().map(|fault| Reason::void(Cause::RigFault(fault.clone())));
    of_rig.chain(about_check.map(Reason::doubt)).collect()
}

fn doubt_about_look(compared: &ComparedScan) -> Option<Reason> {
    let cause = match compared.mismatch {
        Some(mismatch) => Cause::OtherThanReference { is_light: mismatch == Mismatch::OtherLight },
        None if compared.is_unlike_all_round => Cause::UnlikeReference,
        None => return None,
    };
    Some(Reason::doubt(cause))
}

/// `reference` is the one that the recipe names. `on_step` is told what is about to be done.
pub fn inspect(
    scan: &Scan,
    recipe: &Recipe,
    reference: Option<&Reference>,
    standing: PinStanding,
    on_step: &(dyn Fn(&str) + Sync),
) -> Result<Inspection> {
    let specification = Specification { input: Input::Scan, recipe };
    let mut evidence = Evidence { job: scan.job.clone(), doubts: doubts_about(scan, standing), ..Evidence::default() };
    // Its network gets ready while the thread is fitted and laid out.
    let detector = scan.image_sets.is_none().then(|| Detector::load(None)).transpose()?;
    on_step("Fitting the thread to its outlines");
    // A reference that was taught from single photos may go by the part's size in pixels.
    let is_from_photos = reference.is_some_and(|reference| reference.surface().is_none());
    let large_frames = if is_from_photos { LargeFrames::Whole } else { LargeFrames::Reduced };
    let Decoded { threads: outlines, front, alteration } = photos::decode(&scan.frames, large_frames)?;
    evidence.doubts.extend(alteration);
    let fits: Vec<Fit> = outlines.iter().map(|each| each.fit).collect();
    let laid_out: Vec<_> = outlines.iter().map(|outlines| photos::lay_out(&front, outlines)).collect();
    let mut sets = match detector.filter(|_| !fits.is_empty()) {
        None => scan.image_sets.clone().unwrap_or_default(),
        Some(detector) => {
            on_step("Marking suspect regions");
            image_sets(&detector, &front)?
        }
    };
    if let Some(reference) = reference.filter(|_| !fits.is_empty()) {
        on_step("Comparing with the taught parts");
        let compared = against_reference(reference, &front)?;
        evidence.doubts.extend(doubt_about_look(&compared));
        sets.extend(compared.sets);
    }
    // A region is undecided until it has been followed up.
    let unresolved = |sets: &[ImageSet]| sets.iter().map(|set| RegionOutcome::of(set, Outcome::Undecided)).collect();
    if fits.is_empty() {
        evidence.regions = unresolved(&sets);
    }

    let mut threads = Vec::new();
    let mut charts = Vec::new();
    for (index, (outlines, laid_out)) in outlines.iter().zip(laid_out).enumerate() {
        on_step("Checking the whole surface");
        let is_own = |set: &&ImageSet| thread::nearest(&fits, &set.position_mm.into()) == Some(index);
        let sets: &Vec<ImageSet> = &sets.iter().filter(is_own).cloned().collect();
        let circumstances = Circumstances {
            sets,
            pin_check: scan.assurance.check,
            // The reference has its own say on a finish that differs all over.
            is_reddish: recipe.reddish_finish || reference.is_some(),
            taught: reference.and_then(Reference::surface),
            on_step,
        };
        let (mut observed, mut surface) = photos::examine(laid_out, outlines, circumstances);
        evidence.regions.extend(surface.regions.take().unwrap_or_else(|| unresolved(sets)));
        charts.push(thread::enter(&mut evidence, specification, &mut observed, Default::default()));
        threads.push((observed, surface));
    }
    let used =
        |reference: &Reference| ReferenceUsed { name: reference.name.clone(), version: reference.version.clone() };
    evidence.notes.extend(reference.map(used).map(Note::Reference));
    let judgement = judge(specification, evidence);

    let marked = pitchline_exhibits::marked(&judgement, fits.first().map_or(0.0, |fit| fit.helicoid.pitch()));
    let mut exhibits = Exhibits { charts, ..Exhibits::for_defects(marked.len()) };
    let mut rebuilt = Vec::new();
    for (index, (observed, surface)) in threads.into_iter().enumerate() {
        let findings = thread::findings_on(&fits, index, &marked);
        for &(number, finding) in &findings {
            exhibits.defects[number] =
                pitchline_exhibits::show_in_frames(finding, &observed.fit.helicoid, &surface.viewers);
        }
        exhibits.surfaces.push(pitchline_exhibits::of_photos(&observed, &surface.map, &surface.gaps, &findings));
        rebuilt.extend(surface.rebuilt);
    }
    Ok(Inspection { judgement, exhibits, rebuilt: Some(rebuilt) })
}

#[cfg(test)]
mod tests {
    use pitchline_judge::Weight;

    use super::*;

    fn codes(scan: &Scan, standing: PinStanding) -> Vec<(&'static str, Weight)> {
        doubts_about(scan, standing).iter().map(|doubt| (doubt.cause.code(), doubt.weight)).collect()
    }

    #[test]
    fn only_a_station_can_vouch_for_a_pin_check_that_has_since_fallen_due() {
        let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/stored/scan-v2");
        let mut scan = Scan::open(stored.as_ref()).unwrap();
        scan.assurance.due_at = Some(1);
        let fault = ("rig_fault", Weight::Void);
        assert_eq!(codes(&scan, PinStanding::Good), [fault]);
        assert_eq!(codes(&scan, PinStanding::Unknown), [fault, ("pin_check_overdue", Weight::Doubt)]);
        assert_eq!(codes(&scan, PinStanding::InDoubt), [fault, ("calibration_in_doubt", Weight::Doubt)]);
        scan.assurance.due_at = Some(i64::MAX);
        assert_eq!(codes(&scan, PinStanding::Unknown), [fault]);
    }
}
