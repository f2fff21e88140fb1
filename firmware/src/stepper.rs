//! One stepper driver on STEP, DIR and EN, and the count of its steps.

use anyhow::{Result, anyhow};
use embedded_hal::delay::DelayNs;
use embedded_hal::digital::OutputPin;
use pitchline_core::device::StepperPins;
use pitchline_core::units::Steps;

use crate::config::Pace;
use crate::ramp;

/// Longer than the A4988, DRV8825 and TMC2209 need, for a pulse and for the direction to settle before it.
const PULSE_NS: u32 = 5_000;
const WAKE_UP_MS: u32 = 5;

/// Names the device in an error from embedded-hal.
pub fn named<T>(result: Result<T, impl std::fmt::Debug>, device: &str) -> Result<T> {
    result.map_err(|error| anyhow!("the {device} does not respond ({error:?}): check [pins] in the rig's settings"))
}

pub struct Stepper<Pin> {
    name: &'static str,
    pins: StepperPins<Pin>,
    pub position: Steps,
}

impl<Pin: OutputPin> Stepper<Pin> {
    pub fn new(name: &'static str, pins: StepperPins<Pin>) -> Self {
        Self { name, pins, position: Steps(0) }
    }

    pub fn power_on(&mut self, delay: &mut impl DelayNs) -> Result<()> {
        named(self.pins.enable.set_low(), self.name)?;
        delay.delay_ms(WAKE_UP_MS);
        Ok(())
    }

    pub fn power_off(&mut self) -> Result<()> {
        named(self.pins.enable.set_high(), self.name)
    }

    pub fn move_to(&mut self, target: Steps, pace: Pace, delay: &mut impl DelayNs) -> Result<()> {
        self.move_until(target, pace, delay, || Ok(false)).map(drop)
    }

    /// Stops dead as soon as `stop` says so, and returns whether it did.
    pub fn move_until(
        &mut self,
        target: Steps,
        pace: Pace,
        delay: &mut impl DelayNs,
        mut stop: impl FnMut() -> Result<bool>,
    ) -> Result<bool> {
        let distance = target.0 - self.position.0;
        named(self.pins.direction.set_state((distance > 0).into()), self.name)?;
        delay.delay_ns(PULSE_NS);
        for wait in ramp::intervals(distance.unsigned_abs(), pace) {
            if stop()? {
                return Ok(true);
            }
            named(self.pins.step.set_high(), self.name)?;
            delay.delay_ns(PULSE_NS);
            named(self.pins.step.set_low(), self.name)?;
            delay.delay_ns(wait.saturating_sub(PULSE_NS).max(PULSE_NS));
            self.position.0 += distance.signum();
        }
        stop()
    }
}
