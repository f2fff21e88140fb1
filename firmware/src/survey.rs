//! Travels up the part to find its ends, and plans the stations of a scan.

use anyhow::{Context, Result, ensure};
use nalgebra::{Point2, Point3};
use pitchline_calibration::pins::check_backlight;
use pitchline_devices::Board;
use pitchline_imaging::frame::Light;
use pitchline_imaging::intake::Photo;
use pitchline_locate::locate;
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::median;
use pitchline_numerics::units::Millimetres;
use pitchline_optics::camera::View;

use crate::machine::Rig;

/// In pitches: how far the pictures go past the thread's ends, and how far they overlap.
const BEYOND: f64 = 0.7;
const OVERLAP: f64 = 2.0;

/// The heights at which a view shows the chuck's axis.
pub fn field(view: &View) -> Interval {
    let middle = view.ray(Point2::new(view.lens.width, view.lens.height).cast() / 2.0).abreast_of_z().z;
    let pixel = view.pixel_size_at(&Point3::new(0.0, 0.0, middle));
    let [min, max] = [-pixel, pixel].map(|step| {
        let heights = (0..view.lens.width + view.lens.height).map(|count| middle + step * f64::from(count));
        heights.take_while(|&height| view.shows(&Point3::new(0.0, 0.0, height))).last().unwrap_or(middle)
    });
    Interval { min, max }
}

/// Where the backlit part ends, if that is in the picture or below it.
fn top_in(photo: &Photo, view: &View) -> Result<Option<f64>> {
    let (light, field) = (photo.linear_grey(), field(view));
    let half = check_backlight(&light)? as f32 / 2.0;
    let is_dark = |height: &f64| {
        view.project(&Point3::new(0.0, 0.0, *height)).is_some_and(|at| light.sample(at.x as f32, at.y as f32) < half)
    };
    let mut downwards = (0..200).map(|step| field.max - field.width() * f64::from(step) / 200.0);
    Ok(Some(downwards.find(is_dark).unwrap_or(field.min)).filter(|&top| top < field.max - 0.02 * field.width()))
}

/// Shows `look` pictures from home upwards, each half a picture above the last. Returns the part's top, if the
/// backlight shows it within the stage's travel.
pub fn climb<B: Board>(rig: &mut Rig<B>, light: Light, mut look: impl FnMut(&Photo, &View)) -> Result<Option<f64>> {
    let (travel, rise) = (rig.config.motion.stage_travel_mm.0, field(&rig.view()).width() / 2.0);
    ensure!(rise > 0.0, "the chuck's axis is not in the picture: aim the camera at it, and calibrate again");
    rig.switch_to(light)?;
    for step in 0..=(travel / rise).ceil() as u32 {
        rig.raise_to(Millimetres((f64::from(step) * rise).min(travel)))?;
        let (photo, view) = (rig.photograph()?.photo, rig.view());
        let top = (light == Light::Back).then(|| top_in(&photo, &view)).transpose()?.flatten();
        // In an empty picture, the blocks of a JPEG can pass for a thread.
        if top.is_none_or(|top| top > field(&view).min) {
            look(&photo, &view);
        }
        if top.is_some() {
            return Ok(top);
        }
    }
    Ok(None)
}

pub fn plan_stations<B: Board>(rig: &mut Rig<B>) -> Result<Vec<Millimetres>> {
    let light = if rig.config.plan.back_views > 0 { Light::Back } else { Light::Front };
    let (at_home, travel) = (field(&rig.view()), rig.config.motion.stage_travel_mm.0);
    let (mut ends, mut pitches) = (Vec::new(), Vec::new());
    let top = climb(rig, light, |photo, view| {
        if let Some(thread) = locate(photo) {
            let [first, last] = [0.0, thread.length]
                .map(|along| view.ray(thread.pixel(thread.width / 2.0, along).cast()).abreast_of_z().z);
            ends.extend([first, last]);
            pitches.push((first - last).abs() / f64::from(thread.length));
        }
    })?;
    let mut thread = Interval::around(ends)
        .context("no thread was found: check that a part is in the chuck and in focus, with `pitchline-rig preview`")?;
    let pitch = median(pitches);
    ensure!(
        top.is_some() || thread.max < at_home.max + travel - OVERLAP * pitch,
        "the thread goes on beyond the stage's travel: chuck the part deeper, or list plan.stations_mm"
    );
    // Damage can hide the first turns from `locate`, but not the part's end from the backlight.
    thread.max = thread.max.max(top.unwrap_or(thread.max));
    Ok(stations(thread.grown(BEYOND * pitch), at_home, OVERLAP * pitch, travel))
}

/// The fewest heights, evenly spaced, from which the pictures cover all of `wanted` that the stage can reach.
fn stations(wanted: Interval, at_home: Interval, overlap: f64, travel: f64) -> Vec<Millimetres> {
    let [first, last] = [wanted.min - at_home.min, wanted.max - at_home.max].map(|height| height.clamp(0.0, travel));
    if last <= first {
        return vec![Millimetres(first.midpoint(last))];
    }
    let steps = ((last - first) / (at_home.width() - overlap).max(0.3 * at_home.width())).ceil();
    (0..=steps as u32).map(|step| Millimetres((first + (last - first) * f64::from(step) / steps).min(last))).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn stations_cover_what_the_stage_can_reach_and_overlap(
            ends in [-20.0..80.0, -20.0..80.0],
            top_at_home in 4.0..12.0,
            overlap in 0.5..6.0,
        ) {
            let wanted = Interval::around(ends).unwrap();
            let at_home = Interval { min: -6.0, max: top_at_home };
            let heights: Vec<f64> = stations(wanted, at_home, overlap, 60.0).iter().map(|height| height.0).collect();
            prop_assert!(heights.iter().all(|height| (0.0..=60.0).contains(height)));
            prop_assert!(heights[0] + at_home.min <= wanted.min.max(at_home.min) + 1e-9);
            prop_assert!(heights[heights.len() - 1] + at_home.max >= wanted.max.min(60.0 + at_home.max) - 1e-9);
            prop_assert!(heights.windows(2).all(|pair| pair[1] - pair[0] <= at_home.width() - overlap + 1e-9));
            prop_assert!(heights.len() == 1 || wanted.width() > at_home.width());
        }
    }
}
