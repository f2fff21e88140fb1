//! Tells the points of a turned surface, such as a chamfer, a shank or an end face, from those of damage.
//!
//! A turned surface has the same height and radius over a wide angle. A helix does not, and nor does a dent.

use std::collections::HashMap;
use std::f64::consts::{PI, TAU};

use crate::fit::Fit;
use crate::helicoid::HelicalCoordinates;

/// For each place, whether enough of the others share its height and its radius.
pub fn is_turned(fit: &Fit, places: &[HelicalCoordinates]) -> Vec<bool> {
    let pitch = fit.helicoid.pitch();
    let cell_size = (0.02 * pitch).max(2.5 * fit.noise);
    // The fitted taper and lobing belong to the thread. A chamfer need not share them.
    let cell = |place: &HelicalCoordinates| {
        let form_error = fit.helicoid.form_error.at([place.angle.cos(), place.angle.sin()], place.height);
        [place.height, place.radius + form_error].map(|mm| (mm / cell_size).floor() as i64)
    };
    // One bit for each 64th of a turn.
    let mut sectors: HashMap<[i64; 2], u64> = HashMap::new();
    for place in places {
        *sectors.entry(cell(place)).or_default() |= 1 << (((place.angle + PI) / TAU * 64.0) as u32 % 64);
    }
    // A flank crosses three by three cells while the helix rises by five of them.
    let of_flank = 64.0 * 5.0 * cell_size / pitch;
    let is_turned = |place: &HelicalCoordinates| {
        let [x, y] = cell(place);
        let around = (-1..=1).flat_map(|right| (-1..=1).map(move |up| [x + right, y + up]));
        let seen = around.filter_map(|cell| sectors.get(&cell)).fold(0, |all, bits| all | bits);
        let bridged = seen | seen.rotate_left(1) & seen.rotate_right(1);
        f64::from(bridged.count_ones()) > of_flank + 2.0
    };
    places.iter().map(is_turned).collect()
}
