//! The simulated rig behind the same pins as a real one. It counts step pulses, follows the lights, keeps its own
//! clock, and loses steps as a motor does when it is driven harder than it can follow.

use std::convert::Infallible;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use embedded_hal::delay::DelayNs;
use embedded_hal::{digital, pwm};
use pitchline_devices::{Board, CellPins, Clock, Devices, StepperPins};
use pitchline_numerics::units::{Gearing, Millimetres, Radians, Steps};
use pitchline_optics::camera::Calibration;

use crate::camera::Shutter;
use crate::part::Part;
use crate::standards::Standard;
use crate::studio::{Lights, Studio};
use crate::webcam::Webcam;

/// The jump in speed, in steps a second, that a motor follows at once.
const PULL_IN_SPEED: f64 = 400.0;
/// In steps a second squared. With the chuck, that takes about 0.06 N m, which is what a small motor has left at speed.
const MOST_ACCELERATION: f64 = 2e6;
/// A TMC2209 in StealthChop finds its current while it stands for this long after it is enabled.
const TUNING: Duration = Duration::from_millis(130);
/// The stage cannot go further below its switch than this.
const HARD_STOP: Millimetres = Millimetres(-1.0);
const FULL_DUTY: u16 = 1000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Motor {
    /// Where the shaft really is; for the stage, above the home switch.
    pub position: Steps,
    pub powered: bool,
    pub lost_steps: u64,
    pub steps_backwards: u64,
    /// Its plug is the wrong way round.
    pub is_reversed: bool,
    /// Since when the rig has asked for its power. The emergency stop overrules that.
    enabled_at: Option<Duration>,
    forwards: bool,
    step_line: bool,
    pub(crate) last_step: Duration,
    speed: f64,
}

impl Motor {
    fn set_enable_line(&mut self, high: bool, now: Duration) {
        self.powered = !high;
        self.enabled_at = self.enabled_at.or(Some(now)).filter(|_| !high);
    }

    fn set_step_line(&mut self, high: bool, now: Duration) {
        if high
            && !self.step_line
            && let Some(enabled_at) = self.enabled_at
        {
            let asked = 1.0 / (now - self.last_step).as_secs_f64().max(1e-9);
            let acceleration = (asked * asked - self.speed * self.speed) / 2.0;
            if asked > self.speed + PULL_IN_SPEED || acceleration > MOST_ACCELERATION || now < enabled_at + TUNING {
                self.lost_steps += 1;
            } else {
                self.position.0 += if self.forwards != self.is_reversed { 1 } else { -1 };
                self.steps_backwards += u64::from(!self.forwards);
                self.speed = asked;
            }
            self.last_step = now;
        }
        self.step_line = high;
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    HomeSwitchNeverCloses,
    HomeSwitchStuckClosed,
    CameraFailsAtFrame(u64),
    /// From this frame on, the chuck lags by so many steps.
    LosesStepsAtFrame(u64, Steps),
    /// From this frame on, the stage is lower by so many steps.
    StageLosesStepsAtFrame(u64, Steps),
    /// From this frame on, the part sits so much lower.
    SlipsAtFrame(u64, Millimetres),
    /// The part still shakes during this frame.
    ShakesAtFrame(u64),
}

/// Everything on the bench. Tests may read and change it between the rig's calls.
pub struct Bench {
    pub part: Part,
    /// In the chuck in place of the part.
    pub standard: Option<Standard>,
    pub studio: Studio,
    pub chuck: Motor,
    pub stage: Motor,
    pub lights: Lights,
    /// Pass, fail and busy.
    pub lamps: [bool; 3],
    /// What a PLC says, and what it is told: ready, busy, done, pass, fail and undecided.
    pub cell_start: bool,
    pub cell_outputs: [bool; 6],
    pub clock: Duration,
    pub fault: Option<Fault>,
    /// The standard deviation by which the chuck misses its microstep.
    pub angle_error: Radians,
    /// How long the part swings after a move.
    pub ringing: Duration,
    /// The emergency stop disables both drivers by itself.
    pub is_stopped: bool,
    pub webcam: Webcam,
    /// Where the camera really is. The rig has to find that out.
    pub calibration: Calibration,
    pub gearing: Gearing,
    pub(crate) shutter: Shutter,
    presses: Vec<Range<Duration>>,
}

/// A handle on the bench. It also serves as the rig's clock, dimmer and camera.
#[derive(Clone)]
pub struct Twin(Arc<Mutex<Bench>>);

impl Twin {
    /// The stage starts wherever it was left, at `stage_height`.
    pub fn new(
        part: Part,
        studio: Studio,
        calibration: Calibration,
        gearing: Gearing,
        stage_height: Millimetres,
    ) -> Self {
        Self(Arc::new(Mutex::new(Bench {
            part,
            studio,
            chuck: Motor::default(),
            stage: Motor { position: gearing.steps_to_rise(stage_height), ..Motor::default() },
            lights: Lights::default(),
            lamps: [false; 3],
            cell_start: false,
            cell_outputs: [false; 6],
            clock: Duration::ZERO,
            fault: None,
            angle_error: Radians(0.02f64.to_radians()),
            calibration,
            gearing,
            presses: Vec::new(),
            standard: None,
            ringing: Duration::ZERO,
            is_stopped: false,
            webcam: Webcam::default(),
            shutter: Shutter::default(),
        })))
    }

    pub fn bench(&self) -> MutexGuard<'_, Bench> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Holds the button down over a span of the bench's clock.
    pub fn press_button(&self, during: Range<Duration>) {
        let bench = &mut *self.bench();
        bench.presses.retain(|press| press.end > bench.clock);
        bench.presses.push(during);
    }

    pub fn devices(&self) -> Devices<Self> {
        let output = |drive: Box<Drive>| Output { twin: self.clone(), drive };
        let driver = |motor: fn(&mut Bench) -> &mut Motor| StepperPins {
            step: output(Box::new(move |bench, high| {
                let (now, is_stopped) = (bench.clock, bench.is_stopped);
                motor(bench).set_step_line(high && !is_stopped, now);
                bench.stage.position = bench.stage.position.max(bench.gearing.steps_to_rise(HARD_STOP));
            })),
            direction: output(Box::new(move |bench, high| motor(bench).forwards = high)),
            enable: output(Box::new(move |bench, high| {
                let now = bench.clock;
                motor(bench).set_enable_line(high, now);
            })),
        };
        let switch = |is_closed| Switch { twin: self.clone(), is_closed };
        Devices {
            chuck: driver(|bench| &mut bench.chuck),
            stage: driver(|bench| &mut bench.stage),
            home_switch: switch(|bench| match bench.fault {
                Some(Fault::HomeSwitchNeverCloses) => false,
                Some(Fault::HomeSwitchStuckClosed) => true,
                _ => bench.stage.position <= Steps(0),
            }),
            button: switch(|bench| bench.presses.iter().any(|press| press.contains(&bench.clock))),
            emergency_stop: Some(switch(|bench| !bench.is_stopped)),
            front_panel: self.clone(),
            backlight: output(Box::new(|bench, high| bench.lights.back = high.into())),
            lamps: (0..3).map(|lamp| output(Box::new(move |bench, high| bench.lamps[lamp] = high))).collect(),
            cell: Some(CellPins {
                start: switch(|bench| bench.cell_start),
                outputs: std::array::from_fn(|line| {
                    output(Box::new(move |bench, high| bench.cell_outputs[line] = high))
                }),
            }),
            clock: self.clone(),
            camera: Box::new(self.clone()),
        }
    }
}

impl Board for Twin {
    type Output = Output;
    type Input = Switch;
    type Dimmer = Self;
    type Clock = Self;
}

pub struct Output {
    twin: Twin,
    drive: Box<Drive>,
}

type Drive = dyn Fn(&mut Bench, bool) + Send;

impl digital::ErrorType for Output {
    type Error = Infallible;
}

impl digital::OutputPin for Output {
    fn set_low(&mut self) -> Result<(), Infallible> {
        (self.drive)(&mut self.twin.bench(), false);
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        (self.drive)(&mut self.twin.bench(), true);
        Ok(())
    }
}

/// Pulls its pin low while closed.
pub struct Switch {
    twin: Twin,
    is_closed: fn(&Bench) -> bool,
}

impl digital::ErrorType for Switch {
    type Error = Infallible;
}

impl digital::InputPin for Switch {
    fn is_high(&mut self) -> Result<bool, Infallible> {
        self.is_low().map(|low| !low)
    }

    fn is_low(&mut self) -> Result<bool, Infallible> {
        Ok((self.is_closed)(&self.twin.bench()))
    }
}

impl pwm::ErrorType for Twin {
    type Error = Infallible;
}

impl pwm::SetDutyCycle for Twin {
    fn max_duty_cycle(&self) -> u16 {
        FULL_DUTY
    }

    fn set_duty_cycle(&mut self, duty: u16) -> Result<(), Infallible> {
        self.bench().lights.front = f32::from(duty) / f32::from(FULL_DUTY);
        Ok(())
    }
}

impl DelayNs for Twin {
    fn delay_ns(&mut self, nanoseconds: u32) {
        let (wait, mut bench) = (Duration::from_nanos(nanoseconds.into()), self.bench());
        bench.clock += wait;
        if !bench.chuck.powered || bench.still_for() > Duration::from_secs(3) {
            drop(bench);
            // A rig that is idle or waits for a person would otherwise use a whole core, and lose patience at once.
            std::thread::sleep(wait / 4);
        }
    }
}

impl Clock for Twin {
    fn now(&self) -> Duration {
        self.bench().clock
    }
}
