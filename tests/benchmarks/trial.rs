//! Scans random twin parts, half of them sound, and holds what the host measures against what the twin built.

use std::collections::BTreeMap;
use std::f32::consts::TAU;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use pitchline_clouds::Point;
use pitchline_core::camera::{Calibration, Lens};
use pitchline_core::manifest::{self, Job, Recording};
use pitchline_core::measurement::{Measurement, Verdict};
use pitchline_core::region::DefectKind;
use pitchline_core::thread::{Hand, Size};
use pitchline_core::units::Millimetres;
use pitchline_rig::config::{Config, EXAMPLE};
use pitchline_rig::cycle::Rig;
use pitchline_rig::deliver::mark_regions;
use pitchline_twin::board::Twin;
use pitchline_twin::defect::Defect;
use pitchline_twin::finish::Finish;
use pitchline_twin::part::{Part, Spot};
use pitchline_twin::studio::Studio;
use pitchline_vision::Detector;
use rand::prelude::*;

#[derive(Parser)]
struct Options {
    /// Holds each part's scan and report. A scan that is there already is not rendered again.
    folder: PathBuf,
    #[arg(long, default_value_t = 0)]
    first_seed: u64,
    #[arg(long, default_value_t = 20)]
    parts: u64,
}

/// Odd seeds are damaged.
fn set_up(seed: u64) -> Result<(Part, Studio, Config)> {
    let random = &mut StdRng::seed_from_u64(seed);
    let sizes: Vec<&Size> = Size::all()
        .iter()
        .filter(|size| (4.0..=24.0).contains(&size.diameter_mm) && size.diameter_mm < 11.0 * size.pitch_mm)
        .collect();
    let size = sizes[random.random_range(0..sizes.len())];
    let hand = if random.random_bool(0.3) { Hand::Left } else { Hand::Right };
    let finish =
        [Finish::ZINC, Finish::STEEL, Finish::BLACK_OXIDE, Finish::BRASS][random.random_range(0..4)].varied(random);
    let mut part = Part::sound(size, hand, finish, random);
    part.crest_arc = part.crest_half_width() * random.random_range(-1.0..1.0f32).max(0.0);

    let mut config = Config::parse(EXAMPLE)?;
    let pixel = size.diameter_mm / random.random_range(560.0..680.0);
    let lens = Lens { radial: [random.random_range(-0.9..0.0), 0.0, 0.0], ..Lens::pinhole(880, 640, 110.0 / pixel) };
    config.calibration = Calibration::square_on(lens, Millimetres(110.0));
    config.plan.front_views = if random.random_bool(0.5) { 24 } else { 36 };
    part.part_to_world.translation.z = config.plan.stations_mm[0].0 + 280.0 * pixel;

    let kinds = [DefectKind::MissingTooth, DefectKind::Scratch, DefectKind::MissingTooth, DefectKind::Corrosion];
    let first_angle = random.random_range(0.0..TAU);
    for (place, kind) in (0u8..).zip(kinds).filter(|_| seed % 2 == 1) {
        let (top, bottom) = (-part.chamfer_length() - 1.2 * part.pitch, (-560.0 * pixel) as f32 + 1.2 * part.pitch);
        let near = Spot {
            angle: first_angle + f32::from(place) * TAU / 4.0,
            height: top + (bottom - top) * random.random::<f32>(),
        };
        part.defects.push(Defect::random(kind, &part, near, random));
    }
    let studio = Studio {
        blur_px: random.random_range(0.5..1.0),
        backdrop: random.random_range(0.01..0.07),
        ..Studio::default()
    };
    Ok((part, studio, config))
}

fn scan(part: &Part, studio: Studio, config: Config, folder: &Path, detector: &Detector) -> Result<()> {
    let mut recording = if folder.join(manifest::FILE_NAME).exists() {
        Recording::load(folder)?
    } else {
        let twin = Twin::new(part.clone(), studio, config.calibration, config.gearing, Millimetres(3.0));
        Rig::new(config, twin.devices())?.scan(Job::default(), |_| {})?
    };
    mark_regions(&mut recording, detector)?;
    recording.store(folder)
}

#[derive(Default)]
struct Tally {
    counts: BTreeMap<String, u32>,
    errors: BTreeMap<String, Vec<f64>>,
}

impl Tally {
    fn count(&mut self, name: impl Into<String>) {
        *self.counts.entry(name.into()).or_default() += 1;
    }

    fn error(&mut self, name: impl Into<String>, measured: Option<f64>, built: Option<f64>) {
        self.errors
            .entry(name.into())
            .or_default()
            .extend(measured.zip(built).map(|(measured, built)| measured - built));
    }

    /// Returns what went wrong with this part.
    fn add(&mut self, part: &Part, measurement: &Measurement) -> Vec<String> {
        let (state, right) =
            if part.defects.is_empty() { ("sound", Verdict::Pass) } else { ("damaged", Verdict::Fail) };
        self.count(format!("{state} parts: {}", measurement.verdict.label()));
        let mut faults = if measurement.verdict == right { Vec::new() } else { measurement.reasons.clone() };
        if let Some(thread) = &measurement.thread {
            let is_named = thread.designation.as_ref() == Some(&part.size.designation) && thread.hand == part.hand;
            self.count(if is_named { "threads named" } else { "threads misnamed" });
            self.error("pitch, mm", Some(thread.pitch_mm), Some(part.pitch.into()));
            self.error("major diameter, mm", Some(thread.major_diameter_mm), Some((2.0 * part.major_radius).into()));
            self.error("pitch diameter, mm", Some(thread.pitch_diameter_mm), Some((2.0 * part.pitch_radius).into()));
        }
        let mut unclaimed = measurement.defects.clone();
        for built in part.truth() {
            let kind = built.kind.label();
            let found = unclaimed.iter().position(|found| {
                found.kind == built.kind && (Point::from(found.position_mm) - built.position).norm() < 1.0
            });
            self.count(format!("{kind}: {}", if found.is_some() { "found" } else { "missed" }));
            let Some(found) = found.map(|index| unclaimed.remove(index)) else {
                faults.push(format!("missed a {kind} at {:.1?}", built.position));
                continue;
            };
            self.error(format!("{kind} length, mm"), found.length_mm, built.length_mm);
            self.error(format!("{kind} length by LPDE, mm"), found.lpde_length_mm, built.length_mm);
            self.error(format!("{kind} depth, mm"), found.depth_mm, built.depth_mm);
            self.error(
                format!("{kind} area, share"),
                found.area_mm2.zip(built.area_mm2).map(|(found, built)| found / built),
                Some(1.0),
            );
            let misses = [(found.length_mm, built.length_mm), (found.depth_mm, built.depth_mm)]
                .map(|(found, built)| found.zip(built));
            faults.extend(
                misses
                    .iter()
                    .flatten()
                    .filter(|(found, built)| (found - built).abs() > 0.1)
                    .map(|(found, built)| format!("{kind}: {found:.2} for {built:.2} mm")),
            );
        }
        for invented in unclaimed {
            self.count(format!("{}: invented", invented.kind.label()));
            faults.push(format!("invented a {} at {:.1?}", invented.kind.label(), invented.position_mm));
        }
        faults
    }
}

fn main() -> Result<()> {
    let Options { folder, first_seed, parts } = Options::parse();
    let (detector, mut tally) = (Detector::load()?, Tally::default());
    for seed in first_seed..first_seed + parts {
        let ((part, studio, config), folder) = (set_up(seed)?, folder.join(format!("part-{seed}")));
        scan(&part, studio, config, &folder, &detector)?;
        let started = Instant::now();
        let measurement = pitchline_station::inspect_folder(&folder, &folder.join("report"), &|_| {})?;
        println!(
            "{seed}: {}, {}, {:.1} s",
            part.size.designation,
            measurement.verdict.label(),
            started.elapsed().as_secs_f64()
        );
        tally.add(&part, &measurement).iter().for_each(|fault| println!("    {fault}"));
    }
    tally.counts.iter().for_each(|(name, count)| println!("{name}: {count}"));
    for (name, errors) in tally.errors.iter().filter(|(_, errors)| !errors.is_empty()) {
        let mean = |values: &mut dyn Iterator<Item = f64>| values.sum::<f64>() / errors.len() as f64;
        let (bias, size) = (mean(&mut errors.iter().copied()), mean(&mut errors.iter().map(|error| error.abs())));
        let worst = errors.iter().map(|error| error.abs()).fold(0.0, f64::max);
        println!("{name}: mean error {size:.4}, bias {bias:+.4}, worst {worst:.4}, of {}", errors.len());
    }
    Ok(())
}
