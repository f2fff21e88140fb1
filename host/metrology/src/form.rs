//! How a thread departs from the perfect, straight helicoid that fits it best: along its axis, around it, and across the tooth.

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::{quantile, robust_fit};
use rayon::prelude::*;

use crate::fit::Fit;
use crate::helicoid::{HelicalCoordinates, TaperAndLobing};

/// A zone needs this many observations.
const FEWEST: usize = 40;
const SECTORS: usize = 8;
const BANDS: f64 = 48.0;

/// Diameters are differences from the fitted ones at the span's middle, in millimetres. A 30 degree flank moves along its normal by a
/// quarter of a change in diameter.
pub struct Form {
    /// Both from turn to turn and from direction to direction.
    pub pitch_diameter: Interval,
    pub major_diameter: Interval,
    /// The room that a perfect ring of the fitted pitch needs for the proudest places of both flanks.
    pub envelope: f64,
    pub taper: f64,
    pub roundness: f64,
    /// Measured at the roots' middle, since a root need not have the model's shape.
    pub minor_diameter: f64,
    /// The root mean square by which the mean tooth leaves the fitted profile.
    pub profile_misfit: f64,
}

/// A line along which every tooth leaves the fitted profile.
#[derive(Clone, Copy, Debug)]
pub struct ProfileFault {
    pub offset: f64,
    /// Positive for raised metal.
    pub height: f64,
}

/// The median distance from the surface in each zone. `zone` gives `None` for a place that is in none.
fn by_zone<Zone: Ord>(
    fit: &Fit,
    places: &[HelicalCoordinates],
    zone: impl Fn(&HelicalCoordinates) -> Option<Zone>,
) -> BTreeMap<Zone, f64> {
    let mut zones: BTreeMap<Zone, Vec<f64>> = BTreeMap::new();
    for place in places
        .iter()
        .filter(|place| fit.span.contains(place.height) && place.distance.abs() < 0.2 * fit.helicoid.pitch())
    {
        if let Some(zone) = zone(place) {
            zones.entry(zone).or_default().push(place.distance);
        }
    }
    zones
        .into_iter()
        .filter(|(_, distances)| distances.len() >= FEWEST)
        .map(|(zone, mut distances)| (zone, quantile(&mut distances, 0.5)))
        .collect()
}

/// Across the tooth. Roots may have any shape, so only crests and flanks count.
fn by_band(fit: &Fit, places: &[HelicalCoordinates]) -> BTreeMap<i32, f64> {
    let pitch = fit.helicoid.pitch();
    by_zone(fit, places, |place| {
        (place.offset.abs() < 0.37 * pitch).then(|| (place.offset / pitch * BANDS).round() as i32)
    })
}

impl Form {
    pub fn of(fit: &Fit, places: &[HelicalCoordinates]) -> Self {
        let pitch = fit.helicoid.pitch();
        // Taper is put back alone, and so are the lobes, or each would show in the other's zones.
        let (helicoid, middle) = (&fit.helicoid, fit.span.middle());
        let (taper, lobes) =
            (TaperAndLobing { lobes: [0.0; 4], ..helicoid.swell }, TaperAndLobing { taper: 0.0, ..helicoid.swell });
        let [tapered, lobed] = [taper, lobes].map(|swell| {
            let with_swell = |place: &HelicalCoordinates| {
                let radius = place.radius + swell.at([place.angle.cos(), place.angle.sin()], place.height - middle);
                HelicalCoordinates { distance: helicoid.profile.distance(place.offset, radius), ..*place }
            };
            places.par_iter().map(with_swell).collect::<Vec<_>>()
        });
        let turns = (fit.span.width() / pitch).floor().max(1.0);
        let turn = |place: &HelicalCoordinates| ((place.height - fit.span.min) / fit.span.width() * turns) as usize;
        let sector = |place: &HelicalCoordinates| ((place.angle + PI) / TAU * SECTORS as f64) as usize % SECTORS;
        let flanks =
            |places: &[HelicalCoordinates], zone: &dyn Fn(&HelicalCoordinates) -> usize| -> BTreeMap<usize, [f64; 2]> {
                let each = by_zone(fit, places, |place| {
                    (0.15..0.35).contains(&(place.offset.abs() / pitch)).then(|| (zone(place), place.offset > 0.0))
                });
                each.keys()
                    .filter_map(|&(zone, _)| Some((zone, [*each.get(&(zone, false))?, *each.get(&(zone, true))?])))
                    .collect()
            };
        let (by_turn, by_sector) = (flanks(&tapered, &turn), flanks(&lobed, &sector));
        let radius = |[lower, upper]: &[f64; 2]| lower + upper;
        let mut across = by_sector
            .iter()
            .filter_map(|(sector, own)| Some(radius(own) + radius(by_sector.get(&(sector + SECTORS / 2))?)));
        let proudest = |zones: &BTreeMap<usize, [f64; 2]>| -> f64 {
            (0..2).map(|side| zones.values().map(|flanks| flanks[side]).fold(0.0, f64::max)).sum()
        };
        let along: Vec<([f64; 2], f64)> =
            by_turn.iter().map(|(&turn, flanks)| ([1.0, turn as f64 / turns], 2.0 * radius(flanks))).collect();
        let bands = by_band(fit, places);
        let crests = by_zone(fit, &tapered, |place| (place.offset.abs() < 0.04 * pitch).then(|| turn(place)));
        let all_round =
            (0..72).map(|step| f64::from(step) * TAU / 72.0).map(|angle| lobes.at([angle.cos(), angle.sin()], 0.0));
        let with_zero = |values: &mut dyn Iterator<Item = f64>| {
            values.fold(Interval::at(0.0), |range, value| range.union(&Interval::at(value)))
        };
        let ovality = with_zero(&mut across);
        let with_ovality = |range: Interval| Interval { min: range.min + ovality.min, max: range.max + ovality.max };
        Self {
            pitch_diameter: with_ovality(with_zero(&mut along.iter().map(|row| row.1))),
            major_diameter: with_ovality(with_zero(&mut crests.values().map(|distance| 2.0 * distance))),
            profile_misfit: (bands.values().map(|distance| distance * distance).sum::<f64>()
                / bands.len().max(1) as f64)
                .sqrt(),
            minor_diameter: by_zone(fit, places, |place| (place.offset.abs() > 0.47 * pitch).then_some(()))
                .values()
                .sum::<f64>()
                * 2.0,
            envelope: 2.0 * (proudest(&by_turn) + proudest(&by_sector)),
            taper: robust_fit(&along).map_or(0.0, |(terms, _)| terms[1]),
            // A lobe may peak between two outlines, where only the model has it.
            roundness: with_zero(&mut by_sector.values().map(radius).chain(all_round)).width(),
        }
    }
}

/// The largest departure that all teeth share, such as a damaged die leaves. Comparing tooth with tooth cannot show it.
pub fn profile_fault(fit: &Fit, places: &[HelicalCoordinates]) -> Option<ProfileFault> {
    let pitch = fit.helicoid.pitch();
    let (band, height) = by_band(fit, places).into_iter().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?;
    // What stands at the foot of the flanks is oil or dirt, which the roots' own diameter judges.
    let is_deposit = height > 0.0 && f64::from(band.abs()) > 0.28 * BANDS;
    (!is_deposit && height.abs() > (0.015 * pitch).max(fit.noise))
        .then_some(ProfileFault { offset: f64::from(band) / BANDS * pitch, height })
}
