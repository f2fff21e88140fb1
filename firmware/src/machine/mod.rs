//! The motors, lights, lamps and camera.

mod exposure;
mod guard;
mod lamps;
mod motion;
mod motion_estimate;
mod ramp;
mod stepper;

use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use embedded_hal::delay::DelayNs;
use embedded_hal::digital::OutputPin;
use embedded_hal::pwm::SetDutyCycle;
pub use exposure::{EXPOSURE_NOT_FIXED, is_same_exposure};
pub use guard::{Aborted, Guard, STOPPED};
pub use lamps::Signal;
pub use motion_estimate::MotionEstimate;
use pitchline_devices::{Board, Camera, CameraSettings, Clock, Devices};
use pitchline_imaging::frame::Light;
use pitchline_imaging::intake::Photo;
use pitchline_optics::camera::Calibration;
pub use stepper::Lateness;
use stepper::Stepper;

use crate::config::Config;

const POLL_MS: u32 = 5;
/// In a motion estimate's pixels, between two pictures that follow each other, and between those a turn apart.
const STILL: f32 = 0.06;
const SAME_POSE: f32 = 0.12;
const LONGEST_SETTLING: Duration = Duration::from_secs(5);
/// A slow camera gets this many tries, however long they take.
const FEWEST_TRIES: usize = 5;
const FULL_DUTY: u16 = 1000;

/// Names the device in an error from embedded-hal.
pub(crate) fn named<T>(result: Result<T, impl std::fmt::Debug>, device: &str) -> Result<T> {
    result.map_err(|error| anyhow!("the {device} does not respond ({error:?}): check [pins] in the rig's settings"))
}

/// A picture of a part at rest.
pub struct Still {
    pub file: Vec<u8>,
    pub photo: Photo,
    pub motion: MotionEstimate,
}

/// Whether two pictures show the part in the same pose, as far as a chuck can repeat one.
pub fn is_same_pose(first: &MotionEstimate, second: &MotionEstimate) -> bool {
    first.shift_from(second) < SAME_POSE
}

/// Dropping it, also in a panic, turns the motors, lights and lamps off.
pub struct Rig<B: Board> {
    pub config: Config,
    pub calibration: Calibration,
    pub guard: Guard<B::Input>,
    /// Of the work in hand, or else of the last.
    pub lateness: Lateness,
    chuck: Stepper<B::Output>,
    stage: Stepper<B::Output>,
    /// Since when the motors have had power.
    powered_at: Option<Duration>,
    home_switch: B::Input,
    front_panel: B::Dimmer,
    backlight: B::Output,
    lamps: Vec<B::Output>,
    clock: B::Clock,
    camera: Box<dyn Camera + Send>,
}

impl<B: Board> Drop for Rig<B> {
    fn drop(&mut self) {
        self.rest().ok();
        self.show(Signal::Dark).ok();
    }
}

impl<B: Board> Rig<B> {
    pub fn new(config: Config, devices: Devices<B>) -> Result<Self> {
        let Devices {
            chuck,
            stage,
            home_switch,
            button,
            emergency_stop,
            front_panel,
            backlight,
            lamps,
            clock,
            camera,
            ..
        } = devices;
        let (chuck, stage) = (Stepper::new("chuck's driver", chuck), Stepper::new("stage's driver", stage));
        let (guard, calibration, lateness) =
            (Guard::new(button, emergency_stop, clock.now()), config.geometry(), Lateness::default());
        let mut rig = Self {
            config,
            calibration,
            guard,
            lateness,
            chuck,
            stage,
            powered_at: None,
            home_switch,
            front_panel,
            backlight,
            lamps,
            clock,
            camera,
        };
        rig.rest().and(rig.show(Signal::Dark)).map(|()| rig)
    }

    /// A signal that blinks must be shown again and again.
    pub fn show(&mut self, signal: Signal) -> Result<()> {
        let lit = signal.lit(self.clock.now());
        self.lamps.iter_mut().zip(lit).try_for_each(|(lamp, lit)| named(lamp.set_state(lit.into()), "lamp"))
    }

    /// Waits a moment, and says whether the button is newly pressed.
    pub fn poll_button(&mut self) -> Result<bool> {
        self.clock.delay_ms(POLL_MS);
        self.guard.is_newly_pressed(self.clock.now())
    }

    /// Returns when `is_done`, which is told of a press of the button, says so. Returns whether that was in time.
    pub fn wait(&mut self, longest: Duration, mut is_done: impl FnMut(bool) -> bool) -> Result<bool> {
        let end = self.clock.now() + longest;
        while !is_done(self.guard.check(self.clock.now())?) {
            if self.clock.now() >= end {
                return Ok(false);
            }
            self.clock.delay_ms(POLL_MS);
        }
        Ok(true)
    }

    /// Whatever comes of the work, the motors and lights end up off.
    pub fn working<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.lateness = Lateness::default();
        let outcome = self.guard.check(self.clock.now()).and_then(|_| work(self));
        let rested = self.rest();
        outcome.and_then(|outcome| rested.map(|()| outcome))
    }

    /// Tries every device, even after one has failed.
    fn rest(&mut self) -> Result<()> {
        let rested = [self.chuck.power_off(), self.stage.power_off(), self.set_lights(0, false)];
        self.powered_at = None;
        self.camera.release();
        rested.into_iter().collect()
    }

    /// The front panel's duty is in thousandths.
    pub fn set_lights(&mut self, front_duty: u16, is_backlit: bool) -> Result<()> {
        let front = named(self.front_panel.set_duty_cycle_fraction(front_duty, FULL_DUTY), "front panel");
        named(self.backlight.set_state(is_backlit.into()), "backlight").and(front)
    }

    pub fn switch_to(&mut self, light: Light) -> Result<()> {
        self.set_lights(if light == Light::Front { self.front_duty() } else { 0 }, light == Light::Back)
    }

    fn front_duty(&self) -> u16 {
        u16::from(self.config.plan.front_brightness_percent) * (FULL_DUTY / 100)
    }

    pub fn lock_camera(&mut self) -> Result<CameraSettings> {
        self.camera.lock(&self.config.picture.controls())?;
        self.camera_settings()
    }

    /// Changes nothing.
    pub fn camera_settings(&mut self) -> Result<CameraSettings> {
        self.camera.settings()
    }

    /// The camera's file, whether or not the part is still.
    pub fn snapshot(&mut self) -> Result<Vec<u8>> {
        self.guard.check(self.clock.now())?;
        self.camera.capture()
    }

    /// Takes pictures until two in a row are alike, and returns the second.
    pub fn photograph(&mut self) -> Result<Still> {
        self.wait(Duration::from_millis(self.config.plan.settle_ms.into()), |_| false)?;
        let (end, mut before, mut tries) = (self.clock.now() + LONGEST_SETTLING, None::<MotionEstimate>, 0);
        loop {
            self.guard.check(self.clock.now())?;
            let file = if tries == 0 { self.camera.capture() } else { self.camera.capture_next() }?;
            let trouble = match Photo::decode(&file, "the camera's frame") {
                Ok(photo) => {
                    let motion = MotionEstimate::of(&photo);
                    if before.is_some_and(|before| motion.shift_from(&before) < STILL) {
                        return Ok(Still { file, photo, motion });
                    }
                    before = Some(motion);
                    "the picture does not come to rest: tighten the camera and the chuck, and stand the rig on something firm"
                }
                Err(_) => "the camera sends damaged frames: check its cable, and give it a USB port of its own",
            };
            tries += 1;
            ensure!(self.clock.now() < end || tries < FEWEST_TRIES, trouble);
        }
    }
}
