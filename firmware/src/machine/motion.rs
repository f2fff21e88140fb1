//! Homing, the soft limits, and the directions from which the motors approach a pose.

use std::time::Duration;

use anyhow::{Result, ensure};
use embedded_hal::digital::InputPin;
use pitchline_devices::{Board, Clock};
use pitchline_numerics::units::{Millimetres, Radians, Steps};
use pitchline_optics::camera::View;

use super::{Rig, named};
use crate::config::Pace;

/// How far the stage may have to rise before the home switch opens, and how far it then goes on.
const RELEASE: Millimetres = Millimetres(2.0);
const CLEARANCE: Millimetres = Millimetres(0.3);
/// A motor slips by four full steps at the least, which is 0.04 mm of a 2 mm lead. A microswitch repeats to about 0.01.
const MOST_MISS: Millimetres = Millimetres(0.025);
/// A TMC2209 in StealthChop tunes its current while it stands for 130 ms after it is enabled.
const TUNING: Duration = Duration::from_millis(140);

impl<B: Board> Rig<B> {
    pub fn angle(&self) -> Radians {
        self.config.gearing.angle(self.chuck.position)
    }

    pub fn height(&self) -> Millimetres {
        self.config.gearing.height(self.stage.position)
    }

    pub fn view(&self) -> View {
        self.calibration.view(self.angle(), self.height())
    }

    /// Always forwards, so that the drive's backlash never enters. The angle counts on from homing, past whole turns.
    pub fn turn_to(&mut self, angle: Radians) -> Result<()> {
        let (target, guard) = (self.config.gearing.steps_to_turn(angle), &mut self.guard);
        ensure!(target >= self.chuck.position, "the chuck was told to turn backwards");
        let stop = |now| guard.check(now).map(|_| false);
        self.chuck.move_until(target, self.config.motion.chuck, &mut self.clock, &mut self.lateness, stop).map(drop)
    }

    /// Always ends upwards, for the lead screw's backlash.
    pub fn raise_to(&mut self, height: Millimetres) -> Result<()> {
        let travel = self.config.motion.stage_travel_mm.0;
        ensure!((0.0..=travel).contains(&height.0), "{} mm is beyond the stage's travel of 0 to {travel} mm", height.0);
        if self.config.gearing.steps_to_rise(height) < self.stage.position {
            self.move_stage((height.0 - CLEARANCE.0).max(0.0), self.config.motion.stage, None)?;
        }
        self.move_stage(height.0, self.config.motion.stage, None).map(drop)
    }

    /// Stops early once the home switch is closed, or open, as `until_closed` says. Returns whether it did.
    fn move_stage(&mut self, height: f64, pace: Pace, until_closed: Option<bool>) -> Result<bool> {
        let (guard, switch) = (&mut self.guard, &mut self.home_switch);
        let stop =
            |now| Ok(guard.check(now).and_then(|_| named(switch.is_low(), "home switch")).map(Some)? == until_closed);
        let target = self.config.gearing.steps_to_rise(Millimetres(height));
        self.stage.move_until(target, pace, &mut self.clock, &mut self.lateness, stop)
    }

    /// The drivers tune themselves from now on, so work that is done before homing costs no time. Returns since when they
    /// have had power.
    pub fn power_motors(&mut self) -> Result<Duration> {
        self.chuck.power_on().and_then(|()| self.stage.power_on())?;
        Ok(*self.powered_at.get_or_insert(self.clock.now()))
    }

    /// The motors are off between tasks, so each task starts with this.
    pub fn home(&mut self) -> Result<()> {
        let tuned_at = self.power_motors()? + TUNING;
        self.wait(tuned_at.saturating_sub(self.clock.now()), |_| false)?;
        self.stage.position = self.config.gearing.steps_to_rise(self.config.motion.stage_travel_mm);
        self.chuck.position = Steps(0);
        self.find_switch()
    }

    fn slowly(&self) -> Pace {
        Pace { top_speed: self.config.motion.homing_speed, ..self.config.motion.stage }
    }

    /// Goes back to the home switch, and says whether that is where the count of steps has it. The stage must be homed
    /// again if it is not.
    pub fn returns_home(&mut self) -> Result<bool> {
        // From the same height and at the same speed as in homing, so that the switch closes at the same place.
        self.move_stage(CLEARANCE.0, self.config.motion.stage, (self.height().0 > CLEARANCE.0).then_some(true))?;
        let found = self.move_stage(-CLEARANCE.0, self.slowly(), Some(true))?;
        Ok(found && self.height().0.abs() < MOST_MISS.0)
    }

    /// A quick approach finds the switch, and a slow one places it.
    fn find_switch(&mut self) -> Result<()> {
        let (motion, slowly) = (self.config.motion, self.slowly());
        let found = self.move_stage(-RELEASE.0, motion.stage, Some(true))?;
        ensure!(
            found,
            "the stage did not reach the home switch: check the switch, the motor's power and its direction"
        );
        let closed_at = self.height().0;
        let opened = self.move_stage(closed_at + RELEASE.0, slowly, Some(false))?;
        ensure!(opened, "the home switch stays closed {} mm above it: check the switch and its wires", RELEASE.0);
        self.move_stage(self.height().0 + CLEARANCE.0, motion.stage, None)?;
        let found = self.move_stage(closed_at - CLEARANCE.0, slowly, Some(true))?;
        ensure!(found, "the home switch did not close again where it had: check that it is tight, and its wires");
        self.stage.position = Steps(0);
        Ok(())
    }
}
