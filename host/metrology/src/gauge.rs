//! Names a fitted thread, gives each size its uncertainty, and holds the sizes against their limits.

use std::f64::consts::FRAC_PI_6;

use pitchline_numerics::interval::Interval;
use pitchline_results::measurement::{Check, Thread, ThreadUncertainty, Verdict};
use pitchline_threads::{Nominal, Size};

use crate::fit::Fit;
use crate::form::Form;
use crate::helicoid::HelicalCoordinates;

/// The relative error of scale that the calibration is taken to stay within.
pub const SCALE_UNCERTAINTY: f64 = 2e-4;
/// A root's radius, in pitches.
const ROOT_RADIUS: f64 = 0.144;

/// How well a thread's surface was seen, in millimetres.
#[derive(Clone, Copy)]
pub struct Seen {
    /// How far the observations may all lie off the true surface along its normal, at 95%.
    pub surface_error: f64,
    /// The standard deviation of the blur that they were found through.
    pub blur: f64,
}

/// `places` are the observations that the fit was made from. With no `stated` thread, the limits are those of the size that
/// it measures as.
pub fn gauge(fit: &Fit, places: &[HelicalCoordinates], seen: Seen, stated: Option<&Nominal>) -> Thread {
    let (helicoid, size, form) = (&fit.helicoid, &fit.helicoid.profile.dimensions, Form::of(fit, places));
    let diameter = |radius: f64| 2.0 * (radius + helicoid.swell.taper * fit.span.middle());
    let (major, pitch_diameter) = (diameter(helicoid.profile.radius(0.0)), diameter(size.pitch_radius));
    let standard = Size::identify(size.pitch, pitch_diameter);
    let nominal = stated.cloned().or(standard.map(|standard| Nominal::of(standard, helicoid.hand)));
    let uncertainty = uncertainty(fit, &form, seen);
    let mut thread = Thread {
        designation: standard.map(|standard| standard.designation.clone()),
        held_to: nominal.as_ref().map(Nominal::label),
        hand: helicoid.hand,
        pitch_mm: size.pitch,
        major_diameter_mm: major,
        pitch_diameter_mm: pitch_diameter,
        minor_diameter_mm: diameter(helicoid.profile.radius(size.pitch / 2.0)) + form.minor_diameter,
        virtual_pitch_diameter_mm: None,
        flank_angles_deg: size.flank_angles.map(f64::to_degrees),
        lead_error_mm: None,
        taper_mm: form.taper,
        roundness_mm: form.roundness,
        span_mm: fit.span.width(),
        span_ends_mm: [fit.span.min, fit.span.max].map(|height| helicoid.axis_point(height).into()),
        uncertainty,
        checks: Vec::new(),
    };
    let Some(Nominal { pitch_mm, limits, .. }) = nominal else { return thread };

    // A GO ring is a perfect thread about one diameter long. It needs room for the lead error over that length, and
    // for each flank's angle error over the 5/16 pitch from the pitch line to the flank's end.
    let lead = size.pitch / pitch_mm - 1.0;
    let for_lead = 3f64.sqrt() * lead.abs() * limits.major_diameter.max;
    let for_flanks = 0.625 * size.pitch * size.flank_angles.iter().map(|angle| (angle - FRAC_PI_6).abs()).sum::<f64>();
    let virtual_diameter = pitch_diameter + form.envelope + for_lead + for_flanks;
    (thread.virtual_pitch_diameter_mm, thread.lead_error_mm) = (Some(virtual_diameter), Some(lead * fit.span.width()));
    let check = |name: &str, value_mm: f64, uncertainty_mm: f64, limits_mm: Interval| Check {
        name: name.to_owned(),
        value_mm,
        uncertainty_mm,
        limits_mm,
        verdict: Verdict::of(value_mm, uncertainty_mm, limits_mm),
    };
    thread.checks = vec![
        check(
            "smallest major diameter",
            major + form.major_diameter.min,
            uncertainty.major_diameter_mm,
            limits.major_diameter,
        ),
        check(
            "largest major diameter",
            major + form.major_diameter.max,
            uncertainty.major_diameter_mm,
            limits.major_diameter,
        ),
        check(
            "smallest pitch diameter",
            pitch_diameter + form.pitch_diameter.min,
            uncertainty.pitch_diameter_mm,
            limits.pitch_diameter,
        ),
        check("virtual pitch diameter", virtual_diameter, uncertainty.virtual_pitch_diameter_mm, limits.pitch_diameter),
    ];
    thread
}

/// Thousands of observations average their noise away, so what remains is their common error, the scale's, and how far the
/// thread is from the model's form.
fn uncertainty(fit: &Fit, form: &Form, Seen { surface_error, blur }: Seen) -> ThreadUncertainty {
    let surface_error = surface_error.hypot(form.profile_misfit).hypot(0.03 * form.envelope);
    let (size, span) = (&fit.helicoid.profile.dimensions, fit.span.width());
    let of_diameter = |radius: f64, lever: f64| (lever * surface_error).hypot(SCALE_UNCERTAINTY * 2.0 * radius);
    let of_lead = surface_error.hypot(SCALE_UNCERTAINTY * span);
    let of_pitch_diameter = of_diameter(size.pitch_radius, 4.0);
    // Blur moves a curved edge by its variance over twice the curve's radius: it fills roots and shaves crests.
    let rounding = blur * blur / (ROOT_RADIUS * size.pitch);
    ThreadUncertainty {
        pitch_mm: of_lead * size.pitch / span,
        major_diameter_mm: of_diameter(size.major_radius, 2.0).hypot(rounding),
        pitch_diameter_mm: of_pitch_diameter,
        minor_diameter_mm: of_diameter(size.minor_radius, 3.0).hypot(2.0 * rounding),
        virtual_pitch_diameter_mm: (1.3 * of_pitch_diameter)
            .hypot(3f64.sqrt() * of_lead * 2.0 * size.major_radius / span),
        flank_angles_deg: (surface_error / (0.3 * size.pitch)).to_degrees(),
        lead_error_mm: of_lead,
        taper_mm: (3.0 * surface_error).hypot(0.15 * form.taper),
        roundness_mm: (2.0 * surface_error).hypot(0.35 * form.roundness),
        span_mm: 0.35 * size.pitch,
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::IsometryMatrix3;
    use pitchline_threads::Hand;

    use super::*;
    use crate::helicoid::Helicoid;
    use crate::profile::{Dimensions, Profile};

    /// The verdict on an M12x1.75 whose diameter grows by `taper` over its length.
    fn verdict(taper: f64, change: impl Fn(&mut Dimensions)) -> Verdict {
        let mut dimensions = Dimensions { major_radius: 5.92, ..Dimensions::standard(1.75, 10.754 / 2.0) };
        change(&mut dimensions);
        let helicoid = Helicoid {
            world_to_thread: IsometryMatrix3::identity(),
            hand: Hand::Right,
            profile: Profile::new(dimensions),
            swell: Default::default(),
        };
        let place = |i: i32| {
            let (angle, level) = (f64::from(i % 61) / 10.0 - 3.0, f64::from(i) / 1000.0);
            helicoid.locate(&helicoid.point(
                angle,
                level,
                helicoid.profile.radius(helicoid.offset(level)) + taper * level / 20.0,
            ))
        };
        let fit = Fit { helicoid, span: Interval { min: -5.0, max: 5.0 }, noise: 0.001, iterations: 1 };
        gauge(&fit, &(-5000..5000).map(place).collect::<Vec<_>>(), Seen { surface_error: 0.001, blur: 0.0 }, None)
            .checks
            .iter()
            .map(|check| check.verdict)
            .max()
            .unwrap()
    }

    #[test]
    fn a_size_within_its_uncertainty_of_a_limit_is_undecided() {
        assert_eq!(verdict(0.0, |_| {}), Verdict::Pass);
        assert_eq!(verdict(0.0, |size| size.pitch_radius = 10.681 / 2.0), Verdict::Undecided);
        assert_eq!(verdict(0.0, |size| size.pitch_radius = 10.67 / 2.0), Verdict::Fail);
        assert_eq!(verdict(0.0, |size| size.major_radius = 11.68 / 2.0), Verdict::Fail);
    }

    #[test]
    fn a_good_mean_diameter_does_not_excuse_lead_flank_or_taper() {
        assert_eq!(verdict(0.0, |size| size.pitch = 1.76), Verdict::Fail);
        assert_eq!(verdict(0.0, |size| size.flank_angles = [27f64.to_radians(); 2]), Verdict::Fail);
        assert_eq!(verdict(0.3, |_| {}), Verdict::Fail);
    }
}
