//! The whole path in one process: the real scan cycle on the twin's pins, the real link, and the real station.

use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::Result;
use log::{Level, LevelFilter};
use pitchline_console::{Bar, logging, progress, say};
use pitchline_files as files;
use pitchline_numerics::units::Millimetres;
use pitchline_optics::camera::{Calibration, Intrinsics};
use pitchline_results::measurement::Measurement;
use pitchline_rig::config::Config;
use pitchline_rig::cycle::State;
use pitchline_rig::host_client::HostClient;
use pitchline_rig::machine::Rig;
use pitchline_scan::manifest::Job;
use pitchline_scan::region::DefectKind;
use pitchline_station::{STEPS, Settings, Station};
use pitchline_threads::Hand;
use pitchline_twin::board::Twin;
use pitchline_twin::defect::Defect;
use pitchline_twin::finish::Finish;
use pitchline_twin::part::{Part, Spot, Truth};
use pitchline_twin::studio::Studio;
use pitchline_vision::Detector;
use rand::prelude::*;

use crate::commands::announce;

pub fn run() -> Result<()> {
    let folder = files::create_numbered_folder(Path::new(""), "pitchline-demo")?;
    let runtime = tokio::runtime::Runtime::new()?;
    let lens = Intrinsics { radial: [-0.6, 0.0, 0.0], ..Intrinsics::pinhole(880, 640, 5800.0) };
    let config = Config::calibrated(Calibration::square_on(lens, Millimetres(110.0)), Millimetres(10.0))?;
    let bar = Arc::new(Bar::new("Starting a host and a simulated rig"));
    narrate_host(Arc::downgrade(&bar));
    let host = runtime.block_on(Station::listen(&folder, Settings::on_loopback()))?;
    let (address, code) = (host.link.local_addr()?, host.station.store.open_code("Twin")?);
    runtime.spawn(host.serve());
    let host_client = HostClient::pair(Some(address.to_string()), &code)?;

    let part = damaged_part(config.plan.stations_mm[0])?;
    let truth = part.truth();
    let twin = Twin::new(part, Studio::default(), config.geometry(), config.gearing, Millimetres(7.3));
    let mut rig = Rig::new(config.clone(), twin.devices())?;
    progress("twin: A damaged M12 screw is in the chuck; pressing the button");
    twin.press_button(Duration::from_millis(100)..Duration::from_millis(300));
    while !rig.poll_button()? {}
    let frames = config.plan.frames();
    let job = Job { part: Some("Simulated M12 screw".to_owned()), ..Job::default() };
    let recording = rig
        .scan_and_mark(job, &Detector::load(None)?, |state| match state {
            State::Homing => bar.step("rig:  Homing the stage"),
            State::Exposing { frame, of } if bar.is_shown() => {
                bar.label("rig:  Taking frames");
                bar.count(frame + 1, of);
            }
            State::Exposing { frame, of } if (frame + 1) % 11 == 0 => {
                progress(&format!("rig:  Frame {} of {of}", frame + 1))
            }
            _ => {}
        })?
        .recording;
    bar.stop_counting();
    bar.label("rig:  Sending");
    progress(&format!(
        "rig:  Sending {frames} frames and {} image sets to {}",
        recording.manifest.image_sets.len(),
        address
    ));
    let mut scan_folder = folder.clone();
    let measurement = host_client.send(&recording, |name| scan_folder.push(name))?;
    drop(bar);

    say(&against_truth(&measurement, &truth));
    announce(&measurement, &scan_folder.join("report"));
    say(&format!("For the station's page: pitchline serve --data {}", folder.display()));
    Ok(())
}

/// The station's log becomes part of the story. An inspection's steps go on the bar, for as long as that lives.
fn narrate_host(bar: Weak<Bar>) {
    logging::forward(LevelFilter::Debug, move |record| {
        let line = format!("host: {}", record.args());
        if record.level() <= Level::Info {
            progress(&line);
        } else if let Some(bar) = bar.upgrade().filter(|_| record.target() == STEPS) {
            bar.step(&line);
        }
    });
}

/// Its tip stands a little below the top of the picture at the given station.
fn damaged_part(station: Millimetres) -> Result<Part> {
    let random = &mut StdRng::seed_from_u64(12);
    let mut part = Part::sound(&"M12x1.75".parse()?, Hand::Right, Finish::ZINC, random);
    part.part_to_world.translation.z = station.0 + 5.3;
    let damage = [
        (DefectKind::MissingTooth, -2.2, -4.5),
        (DefectKind::MissingTooth, 0.9, -7.5),
        (DefectKind::Scratch, -0.6, -6.0),
        (DefectKind::Corrosion, 2.2, -5.5),
    ];
    for (kind, angle, height) in damage {
        part.defects.push(Defect::random(kind, &part, Spot { angle, height }, random));
    }
    Ok(part)
}

fn against_truth(measurement: &Measurement, truth: &[Truth]) -> String {
    let mut lines = vec!["\nWhat the twin built, against what was measured:".to_owned()];
    for built in truth {
        let distance = |position: [f64; 3]| (built.position - pitchline_clouds::Point::from(position)).norm();
        let found =
            measurement.defects.iter().find(|found| found.kind == built.kind && distance(found.position_mm) < 1.0);
        let sizes = found.map_or("not found".to_owned(), |found| {
            let sizes = [
                ("length", built.length_mm, found.length_mm),
                ("depth", built.depth_mm, found.depth_mm),
                ("area", built.area_mm2, found.area_mm2),
            ];
            let pairs: Vec<String> = sizes
                .iter()
                .filter_map(|(name, built, found)| Some(format!("{name} {:.3} / {:.3}", (*built)?, (*found)?)))
                .collect();
            pairs.join(", ")
        });
        lines.push(format!("  {:<15}{sizes}", built.kind.label()));
    }
    lines.join("\n")
}
