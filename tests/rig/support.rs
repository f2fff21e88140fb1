//! A small rig on the twin.

use pitchline_numerics::units::Millimetres;
use pitchline_optics::camera::{Calibration, Intrinsics};
use pitchline_rig::config::Config;
use pitchline_rig::machine::Rig;
use pitchline_scan::manifest::{Job, Recording};
use pitchline_threads::Hand;
use pitchline_twin::board::Twin;
use pitchline_twin::finish::Finish;
use pitchline_twin::part::Part;
use pitchline_twin::studio::{Lights, Studio};
use rand::prelude::*;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_pitchline-rig");

/// An M8 whose tip is 15 mm up, seen at 11.7 mm across.
pub fn twin(width: u32, stage_height: f64) -> (Twin, Config) {
    let lens = Intrinsics::pinhole(width, width * 3 / 4, 9.375 * f64::from(width));
    let mut config = Config::calibrated(Calibration::square_on(lens, Millimetres(110.0)), Millimetres(4.0)).unwrap();
    (config.plan.front_views, config.plan.back_views) = (4, 3);
    let mut part = Part::sound(&"M8".parse().unwrap(), Hand::Right, Finish::ZINC, &mut StdRng::seed_from_u64(0));
    part.part_to_world.translation.z = 15.0;
    (Twin::new(part, Studio::default(), config.geometry(), config.gearing, Millimetres(stage_height)), config)
}

pub fn bench(stage_height: f64, change: impl FnOnce(&mut Config)) -> (Twin, Rig<Twin>) {
    let (twin, mut config) = twin(160, stage_height);
    change(&mut config);
    (twin.clone(), Rig::new(config, twin.devices()).unwrap())
}

pub fn scan(rig: &mut Rig<Twin>) -> anyhow::Result<Recording> {
    Ok(rig.scan(Job::default(), |_, _| {})?.recording)
}

pub fn assert_at_rest(twin: &Twin) {
    let bench = twin.bench();
    assert!(!bench.chuck.powered && !bench.stage.powered && bench.lights == Lights::default());
}
