//! `demo --live`: a station with some history, and a simulated rig that stays on. Every result in it is measured.

use std::io::Cursor;
use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use pitchline_calibration::pins::Pin;
use pitchline_console::{Bar, say};
use pitchline_files as files;
use pitchline_inputs::Reading;
use pitchline_inputs::photo::{Scaling, StatedTone};
use pitchline_link::Assignment;
use pitchline_numerics::units::Millimetres;
use pitchline_optics::camera::{Calibration, Intrinsics};
use pitchline_quality::sampling::Plan;
use pitchline_rig::certificate::{Certificate, Time};
use pitchline_rig::config::Config;
use pitchline_rig::host_client::HostClient;
use pitchline_rig::service::{Request, Service};
use pitchline_scan::manifest::Job;
use pitchline_scan::region::DefectKind;
use pitchline_station::store::{Signature, Store};
use pitchline_station::{NewFile, Settings, Station, add_file};
use pitchline_threads::Hand;
use pitchline_twin::board::Twin;
use pitchline_twin::defect::Defect;
use pitchline_twin::ends::FirstTurns;
use pitchline_twin::finish::Finish;
use pitchline_twin::part::{Part, Spot};
use pitchline_twin::shadow::Table;
use pitchline_twin::studio::Studio;
use pitchline_vision::Detector;
use rand::prelude::*;
use rayon::prelude::*;

const RIG: &str = "Simulated rig";
const PART: &str = "Simulated M8 bolt";
const RIGS_LOT: &str = "104";
const STAGE: Millimetres = Millimetres(10.0);
/// Each lot's number, how many of its parts were photographed, and how far their pitch radius drifts over it.
const LOTS: [(&str, u8, f32); 3] = [("101", 20, 0.0), ("102", 20, -0.036), ("103", 12, 0.0)];

fn bolt(random: &mut StdRng) -> Result<Part> {
    let mut part = Part::sound(&"M8".parse()?, Hand::Right, Finish::ZINC, random);
    (part.major_radius, part.pitch_radius) =
        (3.93 + random.random_range(-0.008..0.008), 3.55 + random.random_range(-0.005..0.005));
    Ok(part)
}

/// A backlit photo. The second lot's tool wears, and one part of the third has stripped turns.
fn photo(table: &Table, lot: usize, number: u8) -> Result<Vec<u8>> {
    let seed = 100 * lot as u64 + u64::from(number);
    let mut part = Part { thread_length: 10.0, ..bolt(&mut StdRng::seed_from_u64(seed))? };
    let (_, count, drift) = LOTS[lot];
    part.pitch_radius += drift * f32::from(number) / f32::from(count);
    if (lot, number) == (2, 7) {
        part.ends.stripped = FirstTurns { length: 3.5, loss: 0.3 };
    }
    let body = table.bolt(&part, 14.0, [5.3, 13.0], 0.0).laid(table, [450.0, 330.0], 0.02 * f32::from(number) - 0.2);
    let mut file = Cursor::new(Vec::new());
    image::DynamicImage::from(table.photograph(&[body], seed))
        .to_luma8()
        .write_to(&mut file, image::ImageFormat::Png)?;
    Ok(file.into_inner())
}

fn fill(store: &Store) -> Result<()> {
    let bar = Bar::over("", LOTS.iter().map(|&(_, count, _)| usize::from(count)).sum());
    bar.step("Gauging three lots of simulated photos");
    let by = Signature::new("the demo", "as an example")?;
    store.revise(PART, 0, "thread = \"M8-6g\"\n", &by)?;
    let table = Table::new([900, 660], 0.026);
    let scaling =
        Scaling { scale: Some(table.pixel_mm.into()), scale_uncertainty: Some(0.02), tone: Some(StatedTone::Srgb) };
    for (place, (lot, count, _)) in LOTS.into_iter().enumerate() {
        store.plan_lot(PART, lot, 120, &Plan::Iso2859 { level: "II".to_owned(), aql: 2.5 }, &by)?;
        let photos: Vec<Vec<u8>> =
            (1..=count).into_par_iter().map(|number| photo(&table, place, number)).collect::<Result<_>>()?;
        for (number, bytes) in (1..).zip(&photos) {
            let job = Job {
                part: Some(PART.to_owned()),
                lot: Some(lot.to_owned()),
                serial: Some(format!("{number:04}")),
                operator: None,
            };
            let reading = Reading { scaling, ..Reading::default() };
            add_file(store, NewFile { name: &format!("simulated-{lot}-{number}.png"), bytes, job, reading }, &by)?;
            bar.advance();
        }
    }
    store.plan_lot(PART, RIGS_LOT, 200, &Plan::FixedCount { count: 5, may_fail: 1 }, &by)
}

/// In turn: a sound part, a damaged one, another sound one, and one with lint on it.
fn in_chuck(turn: u64) -> Result<Part> {
    let random = &mut StdRng::seed_from_u64(turn);
    let mut part = bolt(random)?;
    part.part_to_world.translation.z = STAGE.0 + 4.0;
    match turn % 4 {
        1 => {
            for (kind, angle) in [(DefectKind::MissingTooth, 0.0), (DefectKind::Corrosion, 1.3)] {
                part.defects.push(Defect::random(kind, &part, Spot { angle, height: -4.5 }, random));
            }
        }
        3 => part.lay_lint(Spot { angle: 1.0, height: -4.0 }, random),
        _ => {}
    }
    Ok(part)
}

/// It has its job, and a pin check as if one had just been made.
fn start_rig(folder: &Path, host_client: &HostClient) -> Result<(Twin, Service)> {
    let calibration = Calibration::square_on(Intrinsics::pinhole(560, 480, 5500.0), Millimetres(110.0));
    let mut config = Config::calibrated(calibration, STAGE)?;
    (config.state, config.spool, config.plan.front_views) = (folder.to_owned(), folder.join("spool"), 24);
    let pairing = folder.join("pairing.json");
    host_client.save(&pairing)?;
    let pin = Pin { stated_mm: 8.0, measured_mm: 8.0, pixel_mm: 0.02 };
    Certificate::open(&config)?.pass(
        None,
        &pin,
        Default::default(),
        Time { seconds: pitchline_link::time(), is_sure: true },
    )?;
    let twin = Twin::new(in_chuck(0)?, Studio::default(), calibration, config.gearing, Millimetres(3.0));
    let mut service = Service::start(config, |_| Ok(twin.devices()), Detector::load(None)?, pairing)?;
    service.listen(&folder.join("rig.sock"))?;
    let job = Job { part: Some(PART.to_owned()), lot: Some(RIGS_LOT.to_owned()), ..Job::default() };
    service.ask(&Request::Assign(Assignment { job, recipe: None }))?.hear()?;
    Ok((twin, service))
}

pub fn run(web: SocketAddr) -> Result<()> {
    let folder = files::create_numbered_folder(Path::new(""), "pitchline-demo")?;
    let runtime = tokio::runtime::Runtime::new()?;
    let host = runtime.block_on(Station::listen(&folder, Settings { web, ..Settings::on_loopback() }))?;
    let (station, link, page) = (host.station.clone(), host.link.local_addr()?, host.page_address()?);
    fill(&station.store)?;
    runtime.spawn(host.serve());
    let host_client = HostClient::pair(Some(link.to_string()), &station.store.open_code(RIG)?)?;
    let (twin, _service) = start_rig(&folder.join("rig"), &host_client)?;

    say(&format!("Open {page}"));
    say(&format!(
        "Or scan from another terminal: pitchline-rig scan --socket {}",
        folder.join("rig/rig.sock").display()
    ));
    say("The part in the chuck changes after each scan. Ctrl-C ends the demo.");
    let mut last = None;
    let mut turn = 0;
    loop {
        let latest = station.store.latest_of(RIG)?.map(|scan| scan.id);
        if std::mem::replace(&mut last, latest) != latest {
            turn += 1;
            twin.bench().part = in_chuck(turn)?;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}
