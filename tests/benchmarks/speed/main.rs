//! Times the rasteriser on one core and on all, and writes scans of several sizes for `run` to time.

mod stage;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use nalgebra::{Point3, Vector3};
use pitchline_imaging::float_image::FloatImage;
use pitchline_numerics::units::{Millimetres, Radians};
use pitchline_optics::camera::{Calibration, Intrinsics};
use pitchline_rig::config::Config;
use pitchline_rig::machine::Rig;
use pitchline_scan::manifest::Job;
use pitchline_scan::region::DefectKind;
use pitchline_splats::raster::{DrawOrder, Rasteriser};
use pitchline_splats::target::Target;
use pitchline_splats::{Batch, Splat};
use pitchline_threads::Hand;
use pitchline_twin::board::Twin;
use pitchline_twin::defect::Defect;
use pitchline_twin::finish::Finish;
use pitchline_twin::part::{Part, Spot};
use pitchline_twin::studio::Studio;
use pitchline_vision::Detector;
use rand::prelude::*;

#[derive(Parser)]
enum Command {
    /// Forward and backward passes over a sheet of splats.
    Rasteriser,
    /// One M12, sound and damaged, in frames of three sizes.
    Scans { folder: PathBuf },
    /// The rig's 2D stage on the given scans.
    Stage { scans: Vec<PathBuf> },
}

fn time_rasteriser() -> Result<()> {
    println!("  splats  cores   forward Meval/s   both ways Meval/s   both ways ms");
    for (side, spacing_px) in [(192u32, 2.0), (768, 2.0), (768, 8.0)] {
        let view = Calibration::square_on(Intrinsics::pinhole(side, side, 5000.0), Millimetres(100.0))
            .view(Radians(0.3), Millimetres(0.0));
        let grey = FloatImage::filled(side as usize, side as usize, 0.5);
        let target = Target::new(&view, &[grey.clone(), grey.clone(), grey.clone()], &grey);
        let (half, spacing, random) =
            ((f64::from(side) / spacing_px / 2.0) as i32, 0.02 * spacing_px, &mut StdRng::seed_from_u64(0));
        let cells =
            (-half..half).flat_map(|y| (-half..half).map(move |z| [y, z].map(|cell| f64::from(cell) * spacing)));
        let splats: Vec<Splat> = cells
            .map(|[y, z]| {
                Splat::flat(
                    Point3::new(random.random_range(0.0..spacing), y, z),
                    Vector3::x(),
                    spacing,
                    random.random(),
                )
            })
            .collect();
        let batches = Batch::pack(&splats);
        for cores in [1, rayon::current_num_threads()] {
            let (mut rasteriser, mut gradients) = (Rasteriser::new(DrawOrder::ByDepth), Vec::new());
            // The best of many passes, since a busy machine only ever adds time.
            let mut best = |pass: &mut dyn FnMut(&mut Rasteriser)| {
                let timed = |_| {
                    let (started, before) = (Instant::now(), rasteriser.evaluations);
                    pass(&mut rasteriser);
                    (started.elapsed(), rasteriser.evaluations - before)
                };
                (0..40).map(timed).min().map_or((0.0, 0.0), |(time, count)| (time.as_secs_f64(), count as f64 / 1e6))
            };
            let (forward, both) = rayon::ThreadPoolBuilder::new().num_threads(cores).build()?.install(|| {
                (
                    best(&mut |rasteriser| drop(rasteriser.render(&batches, &target))),
                    best(&mut |rasteriser| _ = rasteriser.differentiate(&batches, &target, &mut gradients)),
                )
            });
            println!(
                "{:>8}{cores:>7}{:>18.0}{:>20.0}{:>15.2}",
                splats.len(),
                forward.1 / forward.0,
                both.1 / both.0,
                1e3 * both.0
            );
        }
    }
    Ok(())
}

fn write_scans(folder: &Path) -> Result<()> {
    let (random, detector) = (&mut StdRng::seed_from_u64(1), Detector::load(None)?);
    let mut sound = Part::sound(&"M12".parse()?, Hand::Right, Finish::ZINC, random);
    sound.part_to_world.translation.z = 15.3;
    let mut damaged = sound.clone();
    for (place, kind) in (0u8..).zip([DefectKind::CLASSES; 2].concat()) {
        damaged.defects.push(Defect::random(kind, &damaged, Spot { angle: place.into(), height: -6.0 }, random));
    }
    for (name, part, [width, height], views) in [
        ("44-frames", &damaged, [880, 640], (36, 8)),
        ("44-frames-sound", &sound, [880, 640], (36, 8)),
        ("44-frames-1080p", &damaged, [1920, 1080], (36, 8)),
        ("32-frames-12mp", &damaged, [4056, 3040], (24, 8)),
        ("440-frames", &damaged, [880, 640], (360, 80)),
    ] {
        if folder.join(name).exists() {
            continue;
        }
        let lens = Intrinsics::pinhole(width, height, 9.0 * f64::from(height));
        let mut config = Config::calibrated(Calibration::square_on(lens, Millimetres(110.0)), Millimetres(10.0))?;
        (config.plan.front_views, config.plan.back_views) = views;
        let twin = Twin::new(part.clone(), Studio::default(), config.geometry(), config.gearing, Millimetres(3.0));
        let recording = Rig::new(config, twin.devices())?.scan_and_mark(Job::default(), &detector, |_| {})?.recording;
        recording.store(&folder.join(name))?;
    }
    Ok(())
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Rasteriser => time_rasteriser(),
        Command::Scans { folder } => write_scans(&folder),
        Command::Stage { scans } => stage::time(&scans),
    }
}
