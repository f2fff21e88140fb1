//! Rust that covers much of the part. It is then the part's usual appearance, so only its own colour can give it away.

use std::f64::consts::TAU;

use pitchline_judge::Finding;
use pitchline_results::defect::{DefectName, Dimension};

use super::unrolled::Unrolled;
use super::viewer::Viewer;

/// Below this share of the surface, rust still stands out from the rest and is outlined patch by patch.
const LEAST_SHARE: f64 = 0.25;

/// Orange to red-brown: a hue under 36 degrees, where brass and yellow zinc lie above 40.
pub fn is_rust_coloured([red, green, blue]: [f32; 3]) -> bool {
    red - blue > 0.25 * red + 0.02 && green - blue < 0.6 * (red - blue)
}

pub fn rust_all_over(map: &Unrolled) -> Option<Finding> {
    let (fit, cells) = (&map.grid.fit, (0..map.seen.values.len()).filter(|&cell| map.seen.values[cell] > 0.0));
    let rusty =
        cells.clone().filter(|&cell| is_rust_coloured(map.colour.each_ref().map(|channel| channel.values[cell])));
    let share = rusty.count() as f64 / cells.count() as f64;
    let whole = TAU * fit.helicoid.pitch_radius() * map.grid.extent.width();
    let finding = Finding::at(DefectName::Corrosion, fit.helicoid.surface_point(0.0, fit.span.middle()));
    (share > LEAST_SHARE)
        .then(|| finding.sized("rust-coloured share of the surface", [(Dimension::Area, share * whole, 0.15 * whole)]))
}

/// A colour camera's noise differs from channel to channel, also on a grey part.
pub fn is_monochrome(viewers: &[Viewer]) -> bool {
    let is_grey = |viewer: &Viewer| {
        let mut pixels = viewer.frame.photo.pixels().pixels().step_by(7);
        pixels.all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2])
    };
    // One grey frame among coloured ones would be a frame that the others contradict.
    viewers.iter().all(is_grey)
}
