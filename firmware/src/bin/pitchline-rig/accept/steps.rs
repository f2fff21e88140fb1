//! The steps of an acceptance. Each is one or more of the rig's usual tasks, with a limit on what comes of them.

use std::sync::mpsc::TryRecvError;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use pitchline_calibration::pins::check_backlight;
use pitchline_console::progress;
use pitchline_imaging::intake::Photo;
use pitchline_link::Assignment;
use pitchline_numerics::stats::{mean, standard_deviation};
use pitchline_results::thread::Thread;
use pitchline_rig::doctor::CALIBRATION;
use pitchline_rig::focus::{Reading, outline_blur_px};
use pitchline_rig::service::{BUSY, Connection, Reply, Request, Task};
use pitchline_scan::manifest::Job;

use crate::follow::next_news;
use crate::keyboard::next_enter;
use crate::preview::{self, Viewer};

const NO_KEYBOARD: &str = "no Enter can come: run `accept` from a terminal";
/// The most that the host takes for any pitch.
const MOST_BLUR_PX: f64 = 2.0;
const SHARE_OF_BEST_SHARPNESS: f64 = 0.9;
/// Of a bright part under the front panel: the level of its brightest twentieth, and the share of clipped pixels.
const DARKEST_WHITE: f64 = 90.0;
const MOST_CLIPPED: f64 = 0.05;
/// It gives a Cg of 1.33 on the 0.12 mm that class 6g allows the pitch diameter of an M8.
const MOST_DEVIATION_MM: f64 = 0.003;
/// The rig is free a moment after a preview has ended.
const BUSY_RETRIES: u32 = 300;

pub struct Bench<'a> {
    pub ask: &'a dyn Fn(&Request) -> Result<Connection>,
    pub pins_mm: [f64; 2],
    pub repeats: u16,
    pub height_mm: Option<f64>,
}

pub struct Outcome {
    pub lines: Vec<String>,
    pub is_good: bool,
}

impl Bench<'_> {
    fn begin(&self, request: &Request) -> Result<(Connection, Reply)> {
        for _ in 0..BUSY_RETRIES {
            let mut connection = (self.ask)(request)?;
            match next_news(&mut connection) {
                Err(error) if error.to_string() == BUSY => std::thread::sleep(Duration::from_millis(100)),
                news => return Ok((connection, news?)),
            }
        }
        bail!(BUSY)
    }

    pub fn conclude(&self, request: &Request) -> Result<Outcome> {
        let Reply::Done { text, is_good } = self.begin(request)?.1 else { bail!("the rig answered out of turn") };
        Ok(Outcome { lines: vec![text], is_good })
    }

    /// Shows pictures until `is_enough` says so. Returns the last, with the best sharpness among them.
    fn look(&self, back: bool, mut is_enough: impl FnMut() -> Result<bool>) -> Result<(Photo, f64)> {
        let mut options = preview::Options::default();
        (options.back, options.height) = (back, self.height_mm);
        let (mut viewer, request) = Viewer::new(options)?;
        let (mut connection, mut news) = self.begin(&request)?;
        while let Reply::Picture(file) = news {
            viewer.show(&file)?;
            if let Ok(photo) = Photo::decode(&file, "the camera's frame")
                && is_enough()?
            {
                return Ok((photo, viewer.best));
            }
            connection.go_on()();
            news = next_news(&mut connection)?;
        }
        bail!("the rig answered out of turn")
    }
}

fn await_enter(prompt: &str) -> Result<()> {
    let enter = next_enter();
    progress(&format!("{prompt}, and press Enter"));
    enter.recv().context(NO_KEYBOARD)
}

pub fn doctor(bench: &Bench) -> Result<Outcome> {
    await_enter("Put a sound, bright threaded part in the chuck, close the cover")?;
    let request = Request::Do(Task::Doctor);
    let (mut connection, mut news) = bench.begin(&request)?;
    let mut outcome = Outcome { lines: Vec::new(), is_good: true };
    while let Reply::Finding { device, line, is_good } = news {
        // That is a later step.
        if device != CALIBRATION {
            outcome.lines.push(line);
            outcome.is_good &= is_good;
        }
        news = next_news(&mut connection)?;
    }
    Ok(outcome)
}

pub fn focus(bench: &Bench) -> Result<Outcome> {
    let enter = next_enter();
    let (photo, best) = bench.look(true, || {
        progress("Turn the lens until the sharpness is highest, lock it, close the cover, and confirm with Enter");
        let heard = enter.try_recv();
        ensure!(heard != Err(TryRecvError::Disconnected), NO_KEYBOARD);
        Ok(heard.is_ok())
    })?;
    let (sharpness, blur) = (Reading::of(&photo).sharpness, outline_blur_px(&photo));
    let lines = vec![
        format!("The sharpness is {sharpness:.1}, and must be within a tenth of the best that was seen, {best:.1}"),
        format!("The outline is blurred by {blur:.1} px, and the limit is {MOST_BLUR_PX:.1}"),
    ];
    Ok(Outcome { lines, is_good: sharpness >= SHARE_OF_BEST_SHARPNESS * best && blur <= MOST_BLUR_PX })
}

pub fn exposure(bench: &Bench) -> Result<Outcome> {
    let backlight = check_backlight(&bench.look(true, || Ok(true))?.0.linear_grey())?;
    let Reading { white, clipped, .. } = Reading::of(&bench.look(false, || Ok(true))?.0);
    let front = format!("The front-lit part's white is {white:.0} of 255, and {:.1}% is clipped", 100.0 * clipped);
    ensure!(white >= DARKEST_WHITE, "{front}: raise picture.exposure until the white is over {DARKEST_WHITE}");
    ensure!(clipped <= MOST_CLIPPED, "{front}: lower picture.exposure or plan.front_brightness_percent");
    let back = format!("The backlight is at {:.0}% of the light at which it would clip", 100.0 * backlight);
    Ok(Outcome { lines: vec![back, front], is_good: true })
}

pub fn calibration(bench: &Bench) -> Result<Outcome> {
    bench.conclude(&Request::Do(Task::Calibrate { pins_mm: bench.pins_mm }))
}

pub fn pin_check(bench: &Bench) -> Result<Outcome> {
    progress("Take the pin out, so that the check is of a new chucking");
    bench.conclude(&Request::Do(Task::Check { pin_mm: Some(bench.pins_mm[1]) }))
}

/// Also returns a line with the verdict, which is for the builder to judge.
fn measure(bench: &Bench, count: u16) -> Result<(Thread, String)> {
    await_enter(&format!("Scan {count} of {}: chuck the sound part anew, close the cover", bench.repeats))?;
    // A part number of its own keeps these scans out of the job's lot.
    let job = Job { part: Some("Rig acceptance".to_owned()), ..Job::default() };
    let request = Request::Do(Task::Scan(Assignment { job, recipe: None }));
    let Reply::Verdict(measurement) = bench.begin(&request)?.1 else { bail!("the rig answered out of turn") };
    if let Some(fault) = measurement.reason_details.iter().find(|reason| reason.code == "rig_fault") {
        bail!("scan {count}: {}", fault.message);
    }
    let reason = measurement.reasons.first().map_or(String::new(), |reason| format!(". {reason}"));
    let line = format!("Scan {count}: {}{reason}", measurement.verdict.label());
    Ok((measurement.thread.with_context(|| format!("no thread was measured. {line}"))?, line))
}

pub fn repeatability(bench: &Bench) -> Result<Outcome> {
    let (threads, lines): (Vec<_>, _) =
        (1..=bench.repeats).map(|count| measure(bench, count)).collect::<Result<_>>()?;
    let mut outcome = Outcome { lines, is_good: true };
    let pitch_diameters: Vec<f64> = threads.iter().map(|thread| thread.pitch_diameter_mm).collect();
    let major_diameters: Vec<f64> = threads.iter().map(|thread| thread.major_diameter_mm).collect();
    for (name, sizes) in [("Pitch diameter", pitch_diameters), ("Major diameter", major_diameters)] {
        let mean = mean(&sizes);
        let deviation = standard_deviation(&sizes);
        outcome.is_good &= deviation <= MOST_DEVIATION_MM;
        let [deviation, limit] = [deviation, MOST_DEVIATION_MM].map(|millimetres| 1e3 * millimetres);
        outcome
            .lines
            .push(format!("{name}: mean {mean:.4} mm, standard deviation {deviation:.1} µm, limit {limit:.1} µm"));
        outcome.lines.push(sizes.iter().map(|size| format!("  {size:.4}")).collect());
    }
    Ok(outcome)
}
