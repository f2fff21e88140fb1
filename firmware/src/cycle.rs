//! The scan cycle.
//!
//! ```text
//! Homing -> Surveying -> Moving(0) -> Exposing(0) -> Moving(1) -> ... -> Closing -> Returning -> Done
//!                           ^-------------- the next station -------------/
//! any fault, a held button or the emergency stop: motors and lights off, scan dropped
//! ```

use std::f64::consts::TAU;

use anyhow::{Context, Result, ensure};
use pitchline_devices::{Board, CameraSettings};
use pitchline_imaging::frame::Light;
use pitchline_numerics::units::{Millimetres, Radians};
use pitchline_scan::manifest::{Job, MOST_FRAMES, Recording};
use pitchline_vision::Detector;

use crate::config::Plan;
use crate::machine::{EXPOSURE_NOT_FIXED, MotionEstimate, Rig, is_same_exposure, is_same_pose};
use crate::marking::while_scanning;
use crate::survey;

pub const TURN_NOT_CLOSED: &str = "The part did not make one full turn: the motor lost steps, the part slipped \
    in the chuck, or gearing.steps_per_turn is wrong";
pub const STAGE_LOST_STEPS: &str = "The stage lost steps: check that nothing stops it, and lower motion.stage";
pub const SETTINGS_CHANGED: &str = "The camera's settings changed during the scan: scan again";

/// `frame` counts from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Homing,
    Surveying,
    Moving {
        frame: usize,
        of: usize,
    },
    Exposing {
        frame: usize,
        of: usize,
    },
    /// Completes the turn, to see that the picture is the first one again.
    Closing,
    /// Takes the stage back to its switch, to see that it lost no steps.
    Returning,
    Done,
}

pub struct Scanned {
    pub recording: Recording,
    pub camera_settings: CameraSettings,
}

/// What the picture after a full turn showed, beside the turn's first.
struct Closure {
    /// The part turned, and ended where it began. A chuck that has stalled also ends there.
    is_full_turn: bool,
    is_same_exposure: bool,
    last: MotionEstimate,
}

/// Each light, and the share of a turn at which it is used. The first is front-lit, at none.
fn shots(plan: &Plan) -> Vec<(Light, f64)> {
    let all_round = |light, views: u16| (0..views).map(move |view| (light, f64::from(view) / f64::from(views)));
    let mut shots: Vec<_> =
        all_round(Light::Front, plan.front_views).chain(all_round(Light::Back, plan.back_views)).collect();
    shots.sort_by(|a, b| a.1.total_cmp(&b.1));
    shots
}

impl<B: Board> Rig<B> {
    /// Runs one scan, telling `on_state` of each state and the frames so far.
    pub fn scan(&mut self, job: Job, mut on_state: impl FnMut(State, &Recording)) -> Result<Scanned> {
        self.working(|rig| {
            rig.power_motors()?;
            let camera_settings = rig.lock_camera()?;
            let mut recording = Recording::new(job, rig.calibration);
            on_state(State::Homing, &recording);
            rig.home()?;
            let (mut stations, shots) = (rig.config.plan.stations_mm.clone(), shots(&rig.config.plan));
            if stations.is_empty() {
                on_state(State::Surveying, &recording);
                stations = survey::plan_stations(rig)?;
            }
            let of = stations.len() * shots.len();
            ensure!(
                of <= MOST_FRAMES,
                "the thread needs {of} frames, and a scan has at most {MOST_FRAMES}: plan fewer views"
            );
            let mut closures = Vec::new();
            for (turn, station) in stations.into_iter().enumerate() {
                closures.push(rig.take_turn(turn as f64, station, &shots, of, &mut recording, &mut on_state)?);
            }
            let follows_dimming = rig.follows_dimming(&closures.last().context("the plan has no station")?.last)?;
            on_state(State::Returning, &recording);
            let checks = [
                (closures.iter().all(|each| each.is_full_turn), TURN_NOT_CLOSED),
                (closures.iter().all(|each| each.is_same_exposure) && follows_dimming, EXPOSURE_NOT_FIXED),
                (rig.camera_settings()? == camera_settings, SETTINGS_CHANGED),
                (rig.returns_home()?, STAGE_LOST_STEPS),
            ];
            let faults = checks.into_iter().filter(|(holds, _)| !holds).map(|(_, fault)| fault.to_owned());
            recording.manifest.assurance.faults.extend(faults);
            on_state(State::Done, &recording);
            Ok(Scanned { recording, camera_settings })
        })
    }

    fn take_turn(
        &mut self,
        turn: f64,
        station: Millimetres,
        shots: &[(Light, f64)],
        of: usize,
        recording: &mut Recording,
        on_state: &mut impl FnMut(State, &Recording),
    ) -> Result<Closure> {
        let (mut first, mut has_turned) = (None::<MotionEstimate>, self.config.plan.front_views == 1);
        for &(light, share) in shots {
            let frame = recording.files.len();
            on_state(State::Moving { frame, of }, recording);
            self.switch_to(light)?;
            self.raise_to(station)?;
            self.turn_to(Radians(TAU * (turn + share)))?;
            on_state(State::Exposing { frame, of }, recording);
            let still = self.photograph().with_context(|| format!("frame {frame} was not captured"))?;
            recording.push(light, self.angle(), self.height(), still.file);
            has_turned = has_turned
                || light == Light::Front && first.as_ref().is_some_and(|first| !is_same_pose(first, &still.motion));
            first.get_or_insert(still.motion);
        }
        on_state(State::Closing, recording);
        self.switch_to(Light::Front)?;
        self.turn_to(Radians(TAU * (turn + 1.0)))?;
        let last = self.photograph()?.motion;
        let first = first.context("the plan has no views")?;
        let is_same_pose = is_same_pose(&first, &last);
        // Another pose has other highlights, and is a fault already.
        let is_same_exposure = !is_same_pose || is_same_exposure(&first, &last);
        Ok(Closure { is_full_turn: has_turned && is_same_pose, is_same_exposure, last })
    }

    /// A scan with its image sets.
    pub fn scan_and_mark(&mut self, job: Job, detector: &Detector, mut on_state: impl FnMut(State)) -> Result<Scanned> {
        self.scan_and_mark_with_frames(job, detector, |state, _| on_state(state))
    }

    /// Also tells `on_state` of the frames so far.
    pub fn scan_and_mark_with_frames(
        &mut self,
        job: Job,
        detector: &Detector,
        mut on_state: impl FnMut(State, &Recording),
    ) -> Result<Scanned> {
        let (mut scanned, image_sets) = while_scanning(detector, |feed| {
            self.scan(job, |state, recording| {
                feed(recording);
                on_state(state, recording);
            })
        })?;
        let manifest = &mut scanned.recording.manifest;
        (manifest.image_sets, manifest.marked_by) = (image_sets, Some(detector.version()));
        Ok(scanned)
    }
}
