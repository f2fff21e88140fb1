//! What the rig does to calibrate itself, and to check itself against a pin. Each step is a task of its own, so the
//! motors are off while the chuck is loaded.

use std::f64::consts::TAU;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use pitchline_calibration::axes::{self, AxesFit, Sighting};
use pitchline_calibration::pins::{self, Pin};
use pitchline_calibration::{target, tone};
use pitchline_devices::{Board, CameraSettings};
use pitchline_imaging::frame::{Light, decode_all};
use pitchline_numerics::interval::Interval;
use pitchline_numerics::units::{Millimetres, Radians};
use pitchline_optics::tone::Tone;
use pitchline_scan::manifest::{Job, Recording};

use crate::cycle::STAGE_LOST_STEPS;
use crate::machine::Rig;
use crate::progress::Progress;
use crate::survey;

/// From facing the camera, and forwards only. More slant would leave the depth of field.
const SLANTS_DEG: [f64; 4] = [18.0, 36.0, 324.0, 342.0];
/// The stage's rises while it looks for the target, and then until the picture's size is known.
const SEARCH_RISE_MM: f64 = 2.0;
const FIRST_RISE_MM: f64 = 0.5;
const MOST_HEIGHTS: usize = 10;
const SEARCH_DUTY: u16 = 350;
const BEST_PAPER_LEVEL: f32 = 220.0;
const PIN_VIEWS: u8 = 8;
/// Of the picture's height: what is left out at a pin's end, and the least that must remain.
const CHAMFER: f64 = 0.15;
const LEAST_PIN: f64 = 0.4;

/// Whoever loads the chuck.
pub trait Attendant<B: Board> {
    fn tell(&mut self, progress: Progress);

    /// Returns once that has been done.
    fn ask(&mut self, rig: &mut Rig<B>, what: Load) -> Result<()>;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Load {
    Target,
    Pin(f64),
}

impl Load {
    pub fn pin_mm(self) -> Option<f64> {
        if let Self::Pin(diameter) = self { Some(diameter) } else { None }
    }
}

/// One who needs no telling, as on the twin.
impl<B: Board, F: FnMut(Load)> Attendant<B> for F {
    fn tell(&mut self, _: Progress) {}

    fn ask(&mut self, _: &mut Rig<B>, what: Load) -> Result<()> {
        self(what);
        Ok(())
    }
}

pub struct Calibrated {
    pub fit: AxesFit,
    /// The larger pin, as the new calibration measures it.
    pub pin: Pin,
    pub camera_settings: CameraSettings,
}

pub fn check_pin_size(diameter_mm: f64) -> Result<()> {
    ensure!((0.2..=100.0).contains(&diameter_mm), "a pin's diameter is 0.2 to 100 mm, not {diameter_mm}");
    Ok(())
}

/// The smaller first, if the two can calibrate a rig.
pub fn ordered_pins(pins_mm: [f64; 2]) -> Result<[f64; 2]> {
    pins_mm.into_iter().try_for_each(check_pin_size)?;
    let [small, large] = [pins_mm[0].min(pins_mm[1]), pins_mm[0].max(pins_mm[1])];
    ensure!(large >= 2.0 * small, "the larger pin must be at least twice as thick as the smaller");
    Ok([small, large])
}

impl<B: Board> Rig<B> {
    /// The rig keeps the calibration that it had: the caller decides on the new one.
    pub fn calibrate(&mut self, pins_mm: [f64; 2], attendant: &mut impl Attendant<B>) -> Result<Calibrated> {
        let pins_mm = ordered_pins(pins_mm)?;
        let before = self.calibration;
        let calibrated = self.calibrate_in_place(pins_mm, attendant);
        self.calibration = before;
        calibrated
    }

    fn calibrate_in_place(&mut self, pins_mm: [f64; 2], attendant: &mut impl Attendant<B>) -> Result<Calibrated> {
        attendant.ask(self, Load::Target)?;
        let (camera_settings, tone, sightings) = self.working(|rig| {
            let settings = rig.lock_camera()?;
            rig.home()?;
            let (tone, sightings) = rig.see_target(attendant)?;
            rig.confirm(&settings).map(|()| (settings, tone, sightings))
        })?;
        let mut fit = axes::fit(self.config.size(), &sightings)?;
        attendant.tell(Progress::Note(format!("{} corners fit to {:.2} px", fit.corners, fit.residual_px)));
        fit.calibration.tone = tone;
        self.calibration = fit.calibration;

        let mut photograph = |diameter: f64| {
            attendant.ask(self, Load::Pin(diameter))?;
            let photos = self.photograph_pin(diameter)?;
            ensure!(photos.camera_settings == camera_settings, "the camera's settings changed: calibrate again");
            photos.measure().map(|pin| (pin, photos))
        };
        let ((small, _), (large, mut photos)) = (photograph(pins_mm[0])?, photograph(pins_mm[1])?);
        fit.calibration = pins::scale_by(fit.calibration, [small, large])?;
        let manifest = &mut photos.recording.manifest;
        manifest.calibration = fit.calibration;
        for frame in &mut manifest.frames {
            frame.world_to_camera = fit.calibration.view(frame.chuck_angle_rad, frame.stage_height_mm).world_to_camera;
        }
        Ok(Calibrated { fit, pin: photos.measure()?, camera_settings })
    }

    /// Of the pictures since the camera was locked and the stage homed.
    fn confirm(&mut self, locked: &CameraSettings) -> Result<()> {
        ensure!(self.camera_settings()? == *locked, "the camera's settings changed meanwhile: try again");
        ensure!(self.returns_home()?, STAGE_LOST_STEPS);
        Ok(())
    }

    fn sight(&mut self) -> Result<Option<Sighting>> {
        let corners = target::find(&self.photograph()?.photo.grey());
        Ok(corners.map(|corners| Sighting { angle: self.angle(), height: self.height(), corners }))
    }

    fn see_target(&mut self, attendant: &mut impl Attendant<B>) -> Result<(Tone, Vec<Sighting>)> {
        let travel = self.config.motion.stage_travel_mm.0;
        attendant.tell(Progress::step("Looking for the target"));
        self.set_lights(SEARCH_DUTY, false)?;
        let (mut sightings, mut height) = (Vec::new(), 0.0);
        while height <= travel && sightings.len() < MOST_HEIGHTS {
            self.raise_to(Millimetres(height))?;
            match self.sight()? {
                None if !sightings.is_empty() => break,
                sighting => sightings.extend(sighting),
            }
            // Each corner should be seen from two heights or more.
            let shorter_side = f64::from(self.config.picture.width.min(self.config.picture.height));
            let blindly = if sightings.is_empty() { SEARCH_RISE_MM } else { FIRST_RISE_MM };
            height += axes::drift(&sightings).map_or(blindly, |drift| 0.4 * shorter_side / drift.norm());
        }
        let fullest = sightings.iter().max_by_key(|each| each.corners.len()).context(axes::TOO_LITTLE)?;

        attendant.tell(Progress::step("Measuring the tone curve"));
        self.raise_to(fullest.height)?;
        let level =
            |duty| self.set_lights(duty, false).and_then(|()| Ok(tone::paper_level(&self.photograph()?.photo.grey())));
        let levels = tone::DUTIES.into_iter().map(level).collect::<Result<Vec<_>>>()?;
        let tone = tone::fit(&levels)?;
        self.set_lights(tone::DUTIES[levels.iter().rposition(|&level| level <= BEST_PAPER_LEVEL).unwrap_or(1)], false)?;

        let heights: Vec<Millimetres> = sightings.iter().map(|each| each.height).collect();
        for (count, slant) in (1..).zip(SLANTS_DEG) {
            attendant.tell(Progress::count("Slant", count, SLANTS_DEG.len()));
            self.turn_to(Radians(slant.to_radians()))?;
            for &height in &heights {
                self.raise_to(height)?;
                sightings.extend(self.sight()?);
            }
        }
        Ok((tone, sightings))
    }

    /// Of the pin in the chuck, just below its end.
    pub fn photograph_pin(&mut self, stated_mm: f64) -> Result<PinPhotos> {
        check_pin_size(stated_mm)?;
        self.working(|rig| {
            let (camera_settings, mut recording) =
                (rig.lock_camera()?, Recording::new(Job::default(), rig.calibration));
            rig.home()?;
            let (at_home, travel) = (survey::field(&rig.view()), rig.config.motion.stage_travel_mm.0);
            let top = survey::climb(rig, Light::Back, |_, _| {})?.unwrap_or(f64::MAX) - CHAMFER * at_home.width();
            rig.raise_to(Millimetres((top - at_home.max).clamp(0.0, travel)))?;
            let field = survey::field(&rig.view());
            let heights = Interval { min: field.min, max: field.max.min(top) };
            ensure!(
                heights.width() > LEAST_PIN * field.width(),
                "no pin stands in view: let it stand further out of the chuck"
            );
            for view in 0..PIN_VIEWS {
                rig.turn_to(Radians(TAU * f64::from(view) / f64::from(PIN_VIEWS)))?;
                let file = rig.photograph()?.file;
                recording.push(Light::Back, rig.angle(), rig.height(), file);
            }
            rig.confirm(&camera_settings)?;
            Ok(PinPhotos { recording, stated_mm, heights, camera_settings })
        })
    }
}

pub struct PinPhotos {
    recording: Recording,
    stated_mm: f64,
    heights: Interval,
    pub camera_settings: CameraSettings,
}

impl PinPhotos {
    /// The frames are read just as the host reads a scan's.
    pub fn measure(&self) -> Result<Pin> {
        let scan = self.recording.clone().into_scan(Path::new(""));
        let frames = decode_all(&Vec::from_iter(&scan.frames), |frame| frame)?;
        pins::measure(&frames, self.stated_mm, self.heights)
    }
}
