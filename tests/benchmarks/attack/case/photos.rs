//! A case as a rig photographs it.

use std::path::Path;

use anyhow::Result;
use pitchline_imaging::frame::Light;
use pitchline_numerics::units::Millimetres;
use pitchline_optics::camera::{Calibration, Intrinsics};
use pitchline_rig::config::Config;
use pitchline_rig::machine::Rig;
use pitchline_scan::manifest::{Job, Recording};
use pitchline_twin::board::Twin;
use pitchline_twin::part::{Part, run_out};
use pitchline_twin::studio::Studio;
use rand::prelude::*;

pub const FRONT_VIEWS: u16 = 24;
const PICTURE: [u32; 2] = [500, 440];
const PART_WIDTH_PX: f64 = 400.0;
/// Above the picture's middle.
const TIP_PX: f64 = 190.0;
const STATION: Millimetres = Millimetres(10.0);

fn pixel_mm(part: &Part) -> f64 {
    part.size.diameter_mm / PART_WIDTH_PX
}

/// How far from the tip the picture shows every side of the part.
pub fn length_in_view(part: &Part) -> f32 {
    (2.0 * TIP_PX * pixel_mm(part)) as f32 - 0.5 * part.pitch
}

pub fn chuck(part: &mut Part, random: &mut StdRng) {
    part.part_to_world = run_out(&part.size, random);
    part.part_to_world.translation.z = STATION.0 + TIP_PX * pixel_mm(part);
}

/// From `first_lost` on, a third of the front-lit frames are lost, so that no view faces one side.
pub fn save(part: &Part, first_lost: Option<u16>, folder: &Path) -> Result<()> {
    let distance = (7.0 * part.size.diameter_mm).max(110.0);
    let lens = Intrinsics::pinhole(PICTURE[0], PICTURE[1], distance / pixel_mm(part));
    let mut config = Config::calibrated(Calibration::square_on(lens, Millimetres(distance)), STATION)?;
    config.plan.front_views = FRONT_VIEWS;
    let twin = Twin::new(part.clone(), Studio::default(), config.geometry(), config.gearing, Millimetres(3.0));
    let whole = Rig::new(config, twin.devices())?.scan(Job::default(), |_, _| {})?.recording;

    let is_lost =
        |view: u16| first_lost.is_some_and(|first| (view + FRONT_VIEWS - first) % FRONT_VIEWS < FRONT_VIEWS / 3);
    let mut front_views = 0..;
    let mut kept = Recording::new(Job::default(), whole.manifest.calibration);
    for (frame, file) in whole.manifest.frames.iter().zip(whole.files) {
        if frame.light == Light::Back || !front_views.next().is_some_and(is_lost) {
            kept.push(frame.light, frame.chuck_angle_rad, frame.stage_height_mm, file);
        }
    }
    kept.store(folder)
}
