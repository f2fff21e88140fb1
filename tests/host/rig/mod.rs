//! The rig's service on the twin, with a real station behind it.

mod acceptance;
mod calibration;
mod cell;
mod day;
mod orders;
mod soak;

use std::path::Path;
use std::time::Duration;

use pitchline_calibration::pins::Pin;
use pitchline_numerics::units::Millimetres;
use pitchline_optics::camera::{Calibration, Intrinsics};
use pitchline_rig::certificate::{Certificate, Time};
use pitchline_rig::config::Config;
use pitchline_rig::service::{Connection, Reply, Request, Service};
use pitchline_twin::board::Twin;
use pitchline_twin::part::Part;
use pitchline_twin::studio::Studio;
use pitchline_vision::Detector;

use crate::station::Host;
use crate::support::*;

/// A rig with small pictures, whose files are in `folder`.
pub fn small_rig(folder: &Path, part: Part) -> (Twin, Config) {
    let calibration = Calibration::square_on(Intrinsics::pinhole(224, 176, 2300.0), Millimetres(110.0));
    let mut config = Config::calibrated(calibration, Millimetres(9.0)).unwrap();
    (config.state, config.spool, config.least_free_mb) = (folder.to_owned(), folder.join("spool"), 1);
    (config.plan.front_views, config.plan.back_views) = (20, 4);
    (Twin::new(part, Studio::default(), calibration, config.gearing, Millimetres(3.0)), config)
}

/// As if a pin had been measured this long ago, with this error.
pub fn certify(config: &Config, hours_ago: i64, error_mm: f64) {
    let pin = Pin { stated_mm: 8.0, measured_mm: 8.0 + error_mm, pixel_mm: 0.05 };
    let then = Time { seconds: pitchline_link::time() - 3600 * hours_ago, is_sure: true };
    Certificate::open(config).unwrap().pass(None, &pin, Default::default(), then).unwrap();
}

pub fn start(twin: &Twin, config: &Config) -> Service {
    let (open, pairing) = (|_: &_| Ok(twin.devices()), config.state.join("pairing.json"));
    Service::start(config.clone(), open, Detector::load(None).unwrap(), pairing).unwrap()
}

fn pair(service: &Service, host: &Host) {
    let request = Request::Pair { code: host.code("A"), host: Some(host.link.to_string()) };
    assert!(matches!(last_reply(service.ask(&request).unwrap()), Reply::Done { is_good: true, .. }));
}

fn last_reply(mut connection: Connection) -> Reply {
    std::iter::repeat_with(|| connection.hear().unwrap()).find(Reply::is_last).unwrap()
}

/// One line of `status`.
fn status(service: &Service, name: &str) -> String {
    let Reply::Done { text, .. } = last_reply(service.ask(&Request::Status).unwrap()) else { panic!() };
    text.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim().to_owned()
}

/// It bounces as it closes and as it opens. Returns once the rig is at work, or has been.
fn press(twin: &Twin) {
    let now = twin.bench().clock + Duration::from_millis(100);
    for (from, to) in [(0, 3), (7, 9), (14, 200), (204, 210)] {
        twin.press_button(now + Duration::from_millis(from)..now + Duration::from_millis(to));
    }
    wait_until("the button is let go", || twin.bench().clock > now + Duration::from_millis(210));
}
