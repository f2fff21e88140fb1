//! Gauges an observed thread, and enters it in the evidence.

use pitchline_clouds::Point;
use pitchline_detectors::ObservedThread;
use pitchline_judge::{Evidence, Finding, Gap, Specification, ThreadEvidence};
use pitchline_metrology::ends::{End, EndShape};
use pitchline_metrology::fit::Fit;
use pitchline_metrology::gauge::{Sizes, gauge};
use pitchline_metrology::ring::Ring;
use pitchline_numerics::interval::Interval;
use pitchline_results::requirement::{Check, Zone};
use pitchline_results::thread::{EndKind, Thread, ThreadEnd, ThreadUncertainty};

/// Takes the thread's findings, doubts and coverage, and leaves the rest for drawing.
pub fn enter(evidence: &mut Evidence, specification: Specification, observed: &mut ObservedThread, is_internal: bool) {
    let mut seen = std::mem::take(&mut observed.observed);
    if is_internal {
        // A nut's thread was searched as if it were a screw's, inside out.
        seen = Default::default();
    }
    let mut coverage = crate::gather(evidence, seen);
    let ObservedThread { fit, places, ends, raised, .. } = &*observed;
    let sizes = gauge(fit, places, observed.error);
    let mut thread = Thread { internal: is_internal, ..described(observed, &sizes) };
    let gaps = unmeasured(fit, &sizes);
    coverage.ran(Check::Sizes, &Zone::FULL_FORM, &gaps);
    coverage.ran(Check::Ring, &[Zone::Flanks], &gaps);

    let nominal = specification.nominal(thread.pitch_mm, thread.pitch_diameter_mm, thread.hand);
    // A ring of another pitch altogether would not start.
    if let Some(nominal) =
        nominal.filter(|nominal| !is_internal && (thread.pitch_mm / nominal.pitch_mm - 1.0).abs() < 0.05)
    {
        let ring = Ring { form: nominal.form, pitch: nominal.pitch_mm, length: specification.engagement_mm(&nominal) };
        let is_whole = ends.iter().all(|end| end.shape != EndShape::Cropped);
        let engaged = if is_whole { ring.length.min(fit.span.width()) } else { ring.length };
        let of_lead = nominal.form.flank_slope() * engaged * sizes.pitch.uncertainty / sizes.pitch.value;
        thread.virtual_pitch_diameter_mm = Some(ring.virtual_pitch_diameter(fit, places, raised, is_whole));
        thread.uncertainty.virtual_pitch_diameter_mm = thread.uncertainty.virtual_pitch_diameter_mm.hypot(of_lead);
        thread.engagement_length_mm = Some(engaged);
        thread.lead_error_mm = Some((thread.pitch_mm / nominal.pitch_mm - 1.0) * thread.span_mm);
    }
    let variation = &sizes.variation;
    let major = thread.major_diameter_mm;
    evidence.threads.push(ThreadEvidence {
        major_diameter: Interval {
            min: major + variation.major_diameter.min,
            max: major + variation.major_diameter.max,
        },
        smallest_pitch_diameter: thread.pitch_diameter_mm + variation.pitch_diameter.min,
        faceting: observed.error.faceting,
        thread,
        coverage,
    });
}

/// The turns whose sizes have too few observations.
fn unmeasured(fit: &Fit, sizes: &Sizes) -> Vec<Gap> {
    let helicoid = &fit.helicoid;
    let variation = &sizes.variation;
    let turn = helicoid.pitch() * helicoid.arc_per_height();
    let gap = |zone: Zone, height: f64| Gap { zone, position: helicoid.axis_point(height), length_mm: turn };
    let crests = variation.turns_without_crest.iter().map(|&height| gap(Zone::Crests, height));
    let flanks = variation.turns_without_flanks.iter().map(|&height| gap(Zone::Flanks, height));
    let roots = variation.minor_diameter.is_none().then(|| gap(Zone::Roots, fit.span.middle()));
    crests.chain(flanks).chain(roots).collect()
}

fn described(observed: &ObservedThread, sizes: &Sizes) -> Thread {
    let ObservedThread { fit, ends: [lower, upper], .. } = observed;
    let on_axis = |height: f64| fit.helicoid.axis_point(height).into();
    let end = |own: &End, other: &End| ThreadEnd {
        kind: kind(own, other),
        length_mm: own.length,
        position_mm: on_axis(own.limit),
    };
    let uncertainty = ThreadUncertainty {
        pitch_mm: sizes.pitch.uncertainty,
        major_diameter_mm: sizes.major_diameter.uncertainty,
        pitch_diameter_mm: sizes.pitch_diameter.uncertainty,
        minor_diameter_mm: sizes.minor_diameter.uncertainty,
        // The ring rests on the ends of the flanks, which are known less well than their middle.
        virtual_pitch_diameter_mm: 1.3 * sizes.pitch_diameter.uncertainty,
        flank_angles_deg: sizes.flank_angles[0].uncertainty.to_degrees(),
        lead_error_mm: sizes.pitch.uncertainty / sizes.pitch.value * sizes.span.value,
        taper_mm: sizes.taper.uncertainty,
        roundness_mm: sizes.roundness.uncertainty,
        span_mm: sizes.span.uncertainty,
        root_radius_mm: Some(sizes.root_radius.uncertainty),
    };
    Thread {
        designation: None,
        held_to: None,
        hand: fit.helicoid.hand,
        pitch_mm: sizes.pitch.value,
        major_diameter_mm: sizes.major_diameter.value,
        pitch_diameter_mm: sizes.pitch_diameter.value,
        minor_diameter_mm: sizes.minor_diameter.value,
        virtual_pitch_diameter_mm: None,
        flank_angles_deg: sizes.flank_angles.map(|angle| angle.value.to_degrees()),
        lead_error_mm: None,
        taper_mm: sizes.taper.value,
        roundness_mm: sizes.roundness.value,
        span_mm: sizes.span.value,
        span_ends_mm: [fit.span.min, fit.span.max].map(on_axis),
        uncertainty,
        checks: Vec::new(),
        internal: false,
        root_radius_mm: sizes.variation.minor_diameter.map(|_| sizes.root_radius.value),
        engagement_length_mm: None,
        evaluated_length_mm: Some(observed.evaluated.width()),
        ends: vec![end(lower, upper), end(upper, lower)],
    }
}

/// A plain stretch is a neck or a shank only if the nut starts at the other end. Otherwise it may be a ruined tip.
fn kind(end: &End, other: &End) -> EndKind {
    match end.shape {
        EndShape::Cropped => EndKind::Cropped,
        EndShape::LeadIn => EndKind::LeadIn,
        EndShape::BluntStart => EndKind::BluntStart,
        EndShape::RunOut => EndKind::RunOut,
        EndShape::Undercut => EndKind::Undercut,
        EndShape::Shank => EndKind::Shank,
        EndShape::Stripped { .. } | EndShape::FilledGroove { .. } => EndKind::Damaged,
        EndShape::BareCore if other.is_start() => EndKind::Undercut,
        EndShape::PlainTip if other.is_start() => EndKind::RunOut,
        EndShape::BareCore | EndShape::PlainTip => EndKind::Unrecognised,
    }
}

/// The index of the thread that lies nearest to a point.
pub fn nearest(fits: &[Fit], point: &Point) -> Option<usize> {
    let distance = |fit: &Fit| {
        let place = fit.helicoid.locate(point);
        let beyond_span = place.height - place.height.clamp(fit.span.min, fit.span.max);
        beyond_span.hypot(place.radius - fit.helicoid.pitch_radius())
    };
    (0..fits.len()).min_by(|&a, &b| distance(&fits[a]).total_cmp(&distance(&fits[b])))
}

/// The findings on one of the threads, each with its index among all.
pub fn findings_on<'a>(fits: &[Fit], thread: usize, findings: &'a [Finding]) -> Vec<(usize, &'a Finding)> {
    findings.iter().enumerate().filter(|(_, finding)| nearest(fits, &finding.position()) == Some(thread)).collect()
}
