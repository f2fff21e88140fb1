//! The machine's tasks that keep the rig fit to scan: calibrating, the pin check and the doctor.

use anyhow::{Result, anyhow, bail, ensure};
use pitchline_devices::Board;

use super::Reply;
use super::client::Client;
use super::machine_worker::MachineWorker;
use crate::calibrate::{Attendant, Calibrated, Load, check_pin_size};
use crate::certificate::UNCALIBRATED;
use crate::doctor::{self, Finding};
use crate::spool::Item;

impl<B: Board> MachineWorker<'_, B> {
    /// The host hears of it in its place among the scans.
    fn record_check(&self, passed: bool) -> Result<()> {
        self.service.spool.add(&Item::Check { passed }, |_| {})?;
        self.service.announce_news();
        Ok(())
    }

    pub(super) fn calibrate(&mut self, pins_mm: [f64; 2], mut client: &Client) -> Result<(String, bool)> {
        let Calibrated { fit, pin, camera_settings } = self.rig.calibrate(pins_mm, &mut client)?;
        let (mut state, calibration) = (self.service.state(), fit.calibration);
        ensure!(
            state.certificate.accepts(&pin),
            "the larger pin then measures {:.4} mm: calibrate again",
            pin.measured_mm
        );
        let now = state.now();
        state.certificate.pass(Some(calibration), &pin, camera_settings.clone(), now)?;
        state.camera_settings = Some(camera_settings);
        drop(state);
        self.record_check(true)?;
        let lens = if calibration.lens.is_telecentric() {
            "a telecentric lens, which cannot show whether the chuck turns anticlockwise as it must".to_owned()
        } else {
            format!("focal length {:.0} px", calibration.lens.focal_px[0])
        };
        let text = format!(
            "Calibrated: {:.2} µm a pixel, {lens}, stage {:.2}° off the axis and {:+.2}% off its gearing, \
             edge offset {:+.2} px",
            1e3 * pin.pixel_mm,
            calibration.stage_direction.angle(&nalgebra::Vector3::z()).to_degrees(),
            100.0 * (calibration.stage_direction.norm() - 1.0),
            calibration.edge_offset_px,
        );
        log::info!("{text}");
        Ok((text, true))
    }

    pub(super) fn check(&mut self, pin_mm: Option<f64>, mut client: &Client) -> Result<(String, bool)> {
        ensure!(self.service.state().certificate.calibration().is_some(), UNCALIBRATED);
        let last = self.service.state().certificate.last_pin_mm();
        let Some(pin_mm) = pin_mm.or(last) else { bail!("give the pin's diameter with --pin") };
        check_pin_size(pin_mm)?;
        client.ask(&mut self.rig, Load::Pin(pin_mm))?;
        let photos = self.rig.photograph_pin(pin_mm)?;
        let (measured, mut state) = (photos.measure(), self.service.state());
        let (now, good) = (state.now(), measured.as_ref().ok().filter(|pin| state.certificate.accepts(pin)));
        state.camera_settings = Some(photos.camera_settings.clone());
        let saved = match good {
            Some(pin) => state.certificate.pass(None, pin, photos.camera_settings, now),
            // A pin that cannot be measured at all may be a rig that is far out.
            None => state.certificate.fail(),
        };
        drop(state);
        let (passed, pin) = (good.is_some(), measured?);
        self.record_check(passed).and(saved)?;
        let outcome = if passed { "passed" } else { "failed: clean the pin and check again, or calibrate" };
        let error = 1e3 * pin.check().error_mm;
        let text =
            format!("The {pin_mm} mm pin measures {:.4} mm ({error:+.1} µm). The check has {outcome}", pin.measured_mm);
        log::log!(if passed { log::Level::Info } else { log::Level::Warn }, "{text}");
        Ok((text, passed))
    }

    pub(super) fn doctor(&mut self, client: &Client) -> Result<(String, bool)> {
        let (service, mut faults) = (self.service, 0);
        let mut tell = |finding: Finding| {
            let is_good = finding.outcome.is_ok();
            faults += usize::from(!is_good);
            client.reply(Reply::Finding { device: finding.device.to_owned(), line: finding.to_string(), is_good });
        };
        let camera_settings = doctor::examine(&mut self.rig, &mut tell)?;
        let room = service.spool.require_room(0, service.config.least_free_mb).and_then(|()| service.spool.free_mb());
        tell(Finding::new("spool", room.map(|free| format!("{free} MB free"))));
        if service.config.barcode_reader.is_some() {
            let trouble = service.state().barcode_trouble.clone();
            tell(Finding::new(
                "barcode reader",
                trouble.map_or(Ok("listening".to_owned()), |cause| Err(anyhow!(cause))),
            ));
        }
        tell(Finding::new("host", service.host_client().and_then(|host_client| host_client.greet())));
        let state = service.state();
        let standing = state.certificate.standing(camera_settings.as_ref(), state.now());
        tell(Finding::new(doctor::CALIBRATION, standing.map(|_| "checked".to_owned()).map_err(anyhow::Error::msg)));
        Ok((if faults == 0 { "All is well".to_owned() } else { format!("{faults} to mend") }, faults == 0))
    }
}
