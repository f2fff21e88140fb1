//! The thread that works the machine: it watches the button, keeps the lamps, and does one task at a time.

use anyhow::{Context, Result};
use pitchline_devices::Board;
use pitchline_link::{Assignment, RigState};
use pitchline_numerics::units::Millimetres;
use pitchline_vision::Detector;

use super::ahead::HeadStart;
use super::client::Client;
use super::state::{Latest, ServiceState};
use super::{Preview, Reply, Task};
use crate::cycle::{Scanned, State};
use crate::machine::{Aborted, Rig, Signal};
use crate::progress::Progress;
use crate::spool::Item;

pub struct MachineWorker<'a, B: Board> {
    pub rig: Rig<B>,
    detector: &'a Detector,
    pub service: &'a ServiceState,
}

pub fn run<B: Board>(rig: Rig<B>, detector: &Detector, service: &ServiceState) -> Result<()> {
    let mut worker = MachineWorker { rig, detector, service };
    while !service.is_closing() {
        if let Some((task, client)) = worker.idle()? {
            worker.perform(task, &client)?;
        }
    }
    Ok(())
}

impl<B: Board> MachineWorker<'_, B> {
    fn idle(&mut self) -> Result<Option<(Task, Client)>> {
        let (is_pressed, is_stopped) = (self.rig.poll_button()?, self.rig.guard.is_stopped()? == Some(true));
        let mut state = self.service.state();
        state.is_stopped = is_stopped;
        if is_pressed {
            // A task that came first keeps its turn.
            state.begin(Task::Scan(Assignment::default()), Client::nobody()).ok();
        }
        self.rig.show(if state.activity.is_some() { Signal::Busy } else { state.signal() })?;
        Ok(state.next_task.take())
    }

    /// A task that fails does not stop the rig.
    fn perform(&mut self, task: Task, client: &Client) -> Result<()> {
        self.rig.guard.is_called_off = client.has_left.clone();
        self.rig.calibration = self.service.state().certificate.calibration().unwrap_or(self.service.config.geometry());
        let outcome = match task {
            Task::Scan(given) => self.scan(given, client).map(|()| None),
            Task::Calibrate { pins_mm } => self.calibrate(pins_mm, client).map(Some),
            Task::Check { pin_mm } => self.check(pin_mm, client).map(Some),
            Task::Doctor => self.doctor(client).map(Some),
            Task::Preview(preview) => self.preview(preview, client).map(|()| None),
        };
        let mut state = self.service.state();
        (state.activity, state.lateness) = (state.activity.filter(|_| state.next_task.is_some()), self.rig.lateness);
        if let Err(error) = &outcome {
            log::log!(if error.is::<Aborted>() { log::Level::Warn } else { log::Level::Error }, "{error:#}");
            state.latest = if error.is::<Aborted>() { Latest::Nothing } else { Latest::Fault(format!("{error:#}")) };
        }
        self.rig.show(state.signal())?;
        outcome.transpose().map(|outcome| client.reply(Reply::of(outcome)));
        Ok(())
    }

    /// The verdict follows from another thread.
    fn scan(&mut self, mut given: Assignment, client: &Client) -> Result<()> {
        let (service, config) = (self.service, &self.service.config);
        given.job.serial = given.job.serial.or(service.state().barcode.take_serial()?);
        let Assignment { job, recipe } = service.state().jobs.complete(given)?;
        let pixels = u64::from(config.picture.width * config.picture.height) * config.plan.frames() as u64;
        service.spool.require_room(pixels, config.least_free_mb)?;
        let host_client = service.host_client().ok();
        let name = host_client.as_ref().map(|host_client| host_client.pairing.rig.clone());
        let mut head_start = host_client.map(HeadStart::begin);
        let watch = move |state, so_far: &_| {
            head_start.iter_mut().for_each(|head_start| head_start.feed(so_far));
            let progress = match state {
                State::Homing => Progress::step("Homing"),
                State::Surveying => Progress::step("Finding the thread's ends"),
                State::Exposing { frame, of } => {
                    service.state().activity = Some(RigState::Scanning { frame: frame as u32 + 1, of: of as u32 });
                    Progress::count("Frame", frame + 1, of)
                }
                State::Moving { .. } | State::Closing | State::Returning | State::Done => return,
            };
            log::debug!("{progress}");
            client.reply(Reply::Progress(progress));
        };
        let Scanned { mut recording, camera_settings } =
            self.rig.scan_and_mark_with_frames(job, self.detector, watch)?;
        let (manifest, mut state) = (&mut recording.manifest, service.state());
        let now = state.now();
        state.certificate.vouch(&mut manifest.assurance, &camera_settings, now);
        state.jobs.number(&mut manifest.job, name.as_deref())?;
        (manifest.taken_at, manifest.order) = (now.is_sure.then_some(now.seconds), client.order);
        (manifest.recipe, state.camera_settings) = (recipe, Some(camera_settings));
        drop(state);

        let (job, mut number) = (manifest.job.to_string(), 0);
        let spooled = service.spool.add(&Item::Scan(recording.into()), |given| {
            let mut state = service.state();
            (number, state.latest) = (given, Latest::Waiting(given));
            let is_heard = client.reply(Reply::Progress(Progress::step("Saving")));
            state.clients.extend(is_heard.then(|| (given, client.clone())));
        });
        spooled.inspect_err(|_| _ = service.state().clients.remove(&number)).context("the scan could not be saved")?;
        log::info!("Scanned, for job: {job}");
        service.announce_news();
        Ok(())
    }

    /// Goes on until the client leaves.
    fn preview(&mut self, Preview { light, height_mm }: Preview, client: &Client) -> Result<()> {
        self.rig.working(|rig| {
            rig.lock_camera()?;
            if let Some(height) = height_mm {
                rig.home().and_then(|()| rig.raise_to(Millimetres(height)))?;
            }
            rig.switch_to(light)?;
            loop {
                let picture = Reply::Picture(rig.snapshot()?);
                client.reply_and_wait(rig, picture)?;
            }
        })
    }
}
