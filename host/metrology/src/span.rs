//! Finds where the thread has its full form, between the chamfer and the run-out or the edge of the view.

use std::collections::BTreeMap;

use pitchline_numerics::interval::Interval;

use crate::helicoid::{HelicalCoordinates, Helicoid};

const SLICES_PER_PITCH: i64 = 8;
const FEWEST_PITCHES: f64 = 1.5;

#[derive(Clone, Copy, Default)]
struct Tally {
    fitting: u32,
    all: u32,
}

impl Tally {
    fn add(&mut self, fits: bool) {
        self.fitting += u32::from(fits);
        self.all += 1;
    }

    fn mostly_fits(&self) -> bool {
        5 * self.fitting > 3 * self.all
    }
}

/// A chamfer shows first on the crests, and a run-out first in the roots.
#[derive(Clone, Copy, Default)]
struct Slice {
    whole: Tally,
    crest: Tally,
    root: Tally,
}

/// From the first slice of full-form thread to the last. Damage between them, however bad, stays in the span.
pub fn full_form_span(helicoid: &Helicoid, places: &[HelicalCoordinates], noise: f64) -> Option<Interval> {
    let (size, pitch) = (&helicoid.profile.dimensions, helicoid.pitch());
    let (thickness, tolerance) = (pitch / SLICES_PER_PITCH as f64, (4.0 * noise).max(0.02 * pitch));
    let band = Interval { min: size.minor_radius, max: size.major_radius }.grown(0.1 * pitch);
    let mut slices: BTreeMap<i64, Slice> = BTreeMap::new();
    for place in places.iter().filter(|place| band.contains(place.radius)) {
        let Slice { whole, crest, root } = slices.entry((place.height / thickness).floor() as i64).or_default();
        whole.add(place.distance.abs() < tolerance);
        if place.offset.abs() < 0.1 * pitch {
            crest.add(place.distance.abs() < tolerance);
        } else if place.offset.abs() > 0.44 * pitch {
            root.add(place.distance.abs() < tolerance);
        }
    }
    // One slice can fit by chance, on a shank say; most of the pitch behind it cannot.
    let is_end = |index: i64, inwards: i64| {
        let behind = (0..SLICES_PER_PITCH).filter_map(|step| slices.get(&(index + inwards * step)));
        // A slice may miss the roots, and many scanners do not reach them at all. The next that has any speaks for it.
        let has_full_root =
            behind.clone().find(|slice| slice.root.all > 0).is_none_or(|slice| slice.root.mostly_fits());
        let is_full = slices[&index].whole.mostly_fits() && slices[&index].crest.mostly_fits() && has_full_root;
        is_full && behind.filter(|slice| slice.whole.mostly_fits()).count() >= 6
    };
    let first = *slices.keys().find(|&&index| is_end(index, 1))?;
    let last = *slices.keys().rfind(|&&index| is_end(index, -1))?;
    // A chamfer or run-out starts too gently to be told at once, so the outermost slices are left out.
    let span = Interval { min: (first + 2) as f64 * thickness, max: (last - 1) as f64 * thickness };
    (span.width() >= FEWEST_PITCHES * pitch).then_some(span)
}
