//! Names a fitted thread and holds its sizes against the limits of its class.

use std::collections::BTreeMap;
use std::f64::consts::{FRAC_PI_4, FRAC_PI_6, PI};

use pitchline_core::measurement::{Check, Thread, Verdict};
use pitchline_core::stats::quantile;
use pitchline_core::thread::{Interval, Size};

use crate::fit::Fit;
use crate::helicoid::Place;

/// A zone's diameter needs this many contacts on each flank.
const FEWEST_IN_ZONE: usize = 60;

/// `places` are the contacts that the fit was made from. `guard_band` is how far a diameter may be off, in mm.
pub fn gauge(fit: &Fit, places: &[Place], guard_band: f64) -> Thread {
    let (helicoid, size) = (&fit.helicoid, &fit.helicoid.profile.dimensions);
    let (major, pitch_diameter) = (2.0 * helicoid.profile.radius(0.0), 2.0 * size.pitch_radius);
    let standard = Size::identify(size.pitch, pitch_diameter);
    let mut thread = Thread {
        designation: standard.map(|standard| standard.designation.clone()),
        class: standard.map(|standard| standard.limits().class.to_owned()),
        hand: helicoid.hand,
        pitch_mm: size.pitch,
        major_diameter_mm: major,
        pitch_diameter_mm: pitch_diameter,
        minor_diameter_mm: 2.0 * helicoid.profile.radius(size.pitch / 2.0),
        virtual_pitch_diameter_mm: None,
        flank_angles_deg: size.flank_angles.map(f64::to_degrees),
        span_mm: fit.span.width(),
        span_ends_mm: [fit.span.min, fit.span.max].map(|height| helicoid.axis_point(height).into()),
        checks: Vec::new(),
    };
    let Some(standard) = standard else { return thread };

    let (limits, local) = (standard.limits(), local_pitch_diameters(fit, places));
    // A GO ring is a perfect thread about one diameter long. It needs room for the lead error over that length, and
    // for each flank's angle error over the 5/16 pitch from the pitch line to the flank's end.
    let for_lead = 3f64.sqrt() * (size.pitch / standard.pitch_mm - 1.0).abs() * standard.diameter_mm;
    let for_flanks = 0.625 * size.pitch * size.flank_angles.iter().map(|angle| (angle - FRAC_PI_6).abs()).sum::<f64>();
    let virtual_diameter = local.max + for_lead + for_flanks;
    thread.virtual_pitch_diameter_mm = Some(virtual_diameter);
    thread.checks = vec![
        check("major diameter", major, guard_band, limits.major_diameter),
        check("smallest pitch diameter", local.min, guard_band, limits.pitch_diameter),
        check("virtual pitch diameter", virtual_diameter, guard_band, limits.pitch_diameter),
    ];
    thread
}

fn check(name: &str, value_mm: f64, guard_band_mm: f64, limits_mm: Interval) -> Check {
    let verdict = if limits_mm.grown(-guard_band_mm).contains(value_mm) {
        Verdict::Pass
    } else if limits_mm.grown(guard_band_mm).contains(value_mm) {
        Verdict::Undecided
    } else {
        Verdict::Fail
    };
    Check { name: name.to_owned(), value_mm, guard_band_mm, limits_mm, verdict }
}

/// The range of the pitch diameter from turn to turn and from direction to direction. The mean hides taper and ovality.
fn local_pitch_diameters(fit: &Fit, places: &[Place]) -> Interval {
    let (pitch, mean) = (fit.helicoid.pitch(), 2.0 * fit.helicoid.pitch_radius());
    let turns = (fit.span.width() / pitch).floor().max(1.0);
    let mut zones: BTreeMap<(bool, u32), [Vec<f64>; 2]> = BTreeMap::new();
    for place in places
        .iter()
        .filter(|place| fit.span.contains(place.height) && (0.15..0.35).contains(&(place.offset.abs() / pitch)))
    {
        let turn = (place.height - fit.span.min) / fit.span.width() * turns;
        let direction = (place.angle + FRAC_PI_4 / 2.0).rem_euclid(PI) / FRAC_PI_4;
        for zone in [(true, turn as u32), (false, direction as u32)] {
            zones.entry(zone).or_default()[usize::from(place.offset > 0.0)].push(place.distance);
        }
    }
    let filled = zones.into_values().filter(|flanks| flanks.iter().all(|flank| flank.len() >= FEWEST_IN_ZONE));
    // A 30 degree flank moves along its normal by a quarter of the diameter's change.
    let diameters =
        filled.map(|mut flanks| mean + 2.0 * flanks.iter_mut().map(|flank| quantile(flank, 0.5)).sum::<f64>());
    diameters.fold(Interval { min: mean, max: mean }, |range, diameter| {
        range.union(&Interval { min: diameter, max: diameter })
    })
}

#[cfg(test)]
mod tests {
    use nalgebra::IsometryMatrix3;
    use pitchline_core::thread::Hand;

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
        };
        let place = |i: i32| {
            let (angle, level) = (f64::from(i % 61) / 10.0 - 3.0, f64::from(i) / 1000.0);
            helicoid.place(&helicoid.point(
                angle,
                level,
                helicoid.profile.radius(helicoid.offset(level)) + taper * level / 20.0,
            ))
        };
        let fit = Fit { helicoid, span: Interval { min: -5.0, max: 5.0 }, noise: 0.001, iterations: 1 };
        gauge(&fit, &(-5000..5000).map(place).collect::<Vec<_>>(), 0.005)
            .checks
            .iter()
            .map(|check| check.verdict)
            .max()
            .unwrap()
    }

    #[test]
    fn a_size_within_its_guard_band_of_a_limit_is_undecided() {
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
