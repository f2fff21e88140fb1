//! The parts of the trial. A case's set and number decide it wholly.

use std::f32::consts::{FRAC_PI_6, TAU};
use std::ops::Range;

use anyhow::Result;
use clap::ValueEnum;
use nalgebra::UnitQuaternion;
use pitchline_numerics::units::{Millimetres, Steps};
use pitchline_rig::machine::Rig;
use pitchline_scan::manifest::{Job, Recording};
use pitchline_scan::region::DefectKind;
use pitchline_threads::{Hand, Size};
use pitchline_twin::board::Fault;
use pitchline_twin::defect::{Defect, Shape};
use pitchline_twin::ends::FirstTurns;
use pitchline_twin::finish::Finish;
use pitchline_twin::form::Burr;
use pitchline_twin::mishap::Mishap;
use pitchline_twin::part::{Part, Spot, run_out};
use pitchline_twin::studio::Studio;
use pitchline_vision::Detector;
use rand::prelude::*;

use crate::rigs::{Design, Known};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Set {
    /// Half sound and half bad.
    Main,
    /// A pitch diameter within 15 µm of a limit, on either side.
    NearLimit,
    /// Sound parts with oil, lint or a dusty lens.
    Dirty,
    /// Sound parts on a rig that goes wrong.
    BadScan,
    /// One sound part, chucked again and again.
    Rechuck,
    /// The sizes that the other sets leave out: M2 to M64, up to 24 pitches across. Half lack a tooth.
    OtherSizes,
    /// Parts with a defect of each kind, for the errors of their sizes.
    Sizing,
}

pub struct Case {
    pub label: &'static str,
    pub is_good: bool,
    /// Whether `part.truth()` lists all that is wrong, so that anything else reported is invented.
    pub lists_all: bool,
    pub part: Part,
    studio: Studio,
    pub design: Design,
    pub front_views: u16,
    fault: Option<Fault>,

    /// How far below the tip the picture reaches.
    depth_in_view: f32,
}

type Change = (&'static str, fn(&mut Case, &mut StdRng));

const FLAWS: [Change; 23] = [
    ("shiny dent", |case, random| case.add(Defect::shiny_dent, random.random_range(0.0..TAU), random)),
    ("white rust", |case, random| case.add(Defect::white_rust, random.random_range(0.0..TAU), random)),
    ("missing tooth", |case, random| case.damage(&[DefectKind::MissingTooth], random)),
    ("defects of graded size", graded),
    ("scratch", |case, random| case.damage(&[DefectKind::Scratch], random)),
    ("corrosion", |case, random| case.damage(&[DefectKind::Corrosion], random)),
    ("burr", |case, random| case.raise_burr(random.random_range(0.0..TAU), random)),
    ("defects of graded size", graded),
    ("lead error", |case, random| {
        // The ring is to meet its whole length of engagement.
        case.part.thread_length = 40.0 * case.part.pitch;
        let error = case.excess(random) / (3f32.sqrt() * case.part.size.engagement_mm() as f32);
        case.part.pitch *= 1.0 + either_sign(error, random);
    }),
    ("flank angle", |case, random| {
        // The ring rests on the top of the flanks. Its diameter grows by 4.6 times their height for each radian.
        let flank_height = case.part.major_radius - case.part.pitch_radius - case.part.crest_arc / 2.0;
        let error = case.excess(random) / (4.4 * flank_height);
        case.part.form.flanks = [(FRAC_PI_6 - error).sin_cos(); 2];
    }),
    // The first and last whole turns in view lie about a third of the picture from its middle.
    ("taper", |case, random| {
        case.part.form.taper = either_sign(case.excess(random), random) / (0.55 * case.depth_in_view)
    }),
    ("defects of graded size", graded),
    ("lobing", |case, random| case.part.form.lobing = case.excess(random) / 2.0),
    ("rust all over", |case, random| (case.part.finish, case.lists_all) = (Finish::RUSTED.varied(random), false)),
    ("die mark", |case, random| {
        (case.part.form.die_mark, case.lists_all) = (case.part.pitch * random.random_range(0.06..0.12), false)
    }),
    ("flattened crest", |case, random| {
        let least = case.part.size.limits().major_diameter.min as f32;
        case.part.major_radius = (least - 0.015 - case.part.pitch * random.random_range(0.0..0.1)) / 2.0;
    }),
    ("stripped first turns", |case, random| case.part.ends.stripped = case.first_turns(0.15..0.45, random)),
    ("undersize first turns", |case, random| case.part.ends.undersize = case.first_turns(0.1..0.2, random)),
    ("long lead-in", |case, random| {
        case.part.chamfer_slope *= case.part.chamfer_length() / (case.part.pitch * random.random_range(2.7..3.2));
    }),
    ("nick in the first turn", |case, random| {
        let first_turn = case.part.chamfer_length().max(case.part.ends.blunt_start) + 0.5 * case.part.pitch;
        Mishap::RaisedMetal.befall(&mut case.part, first_turn, random);
    }),
    ("crack", |case, random| {
        let centre = case.spot(random.random_range(0.0..TAU), random);
        case.part.defects.push(Defect::crack(&case.part, centre, random));
    }),
    ("drunken helix", |case, random| {
        // The ring tilts to follow the helix, and then its ends are off the axis.
        let engaged = (case.part.size.engagement_mm() as f32).min(0.65 * case.depth_in_view);
        case.part.form.drunkenness = case.excess(random) * case.part.pitch_radius / engaged;
    }),
    ("sharp root", |case, random| case.part.form.root_arc = random.random_range(0.0..0.03)),
];

const DIRT: [Change; 3] = [
    ("oil in the roots", |case, random| case.part.form.oil = case.part.pitch * random.random_range(0.04..0.25)),
    ("lint", |case, random| {
        let start = case.spot(random.random_range(0.0..TAU), random);
        case.part.lay_lint(start, random);
    }),
    ("dust on the lens", |case, random| {
        case.studio.dust = [(130.0, 750.0), (150.0, 600.0), (12.0, 40.0), (0.3, 0.7)]
            .map(|(low, high)| random.random_range(low..high));
    }),
];

const SCAN_FAULTS: [Change; 7] = [
    ("monochrome camera", |case, _| case.studio.is_monochrome = true),
    ("out of focus", |case, random| case.studio.blur_px = random.random_range(2.5..4.0)),
    ("one shaken frame", |case, random| case.fault = Some(Fault::ShakesAtFrame(random.random_range(0..32)))),
    ("front panel too bright", |case, random| case.studio.brightness = random.random_range(1.5..3.0)),
    ("backlight too bright", |case, random| case.studio.backlight = random.random_range(1.3..3.0)),
    ("lost steps", |case, random| {
        case.fault = Some(Fault::LosesStepsAtFrame(random.random_range(4..28), Steps(random.random_range(64..400))))
    }),
    ("part slipped", |case, random| {
        case.fault = Some(Fault::SlipsAtFrame(random.random_range(4..28), Millimetres(random.random_range(0.05..0.4))))
    }),
];

fn either_sign(size: f32, random: &mut StdRng) -> f32 {
    if random.random_bool(0.5) { size } else { -size }
}

fn of_each_kind(case: &mut Case, random: &mut StdRng) {
    type Make = fn(&Part, Spot, &mut StdRng) -> Defect;
    let kinds: [Make; 6] = [
        Defect::shiny_dent,
        |part, near, random| Defect::random(DefectKind::Corrosion, part, near, random),
        |part, near, random| Defect::random(DefectKind::MissingTooth, part, near, random),
        |part, near, random| Defect::random(DefectKind::Scratch, part, near, random),
        Defect::white_rust,
        |part, near, random| Defect::random(DefectKind::MissingTooth, part, near, random),
    ];
    let first_angle = random.random_range(0.0..TAU);
    for (place, make) in (0u8..).zip(kinds) {
        case.add(make, first_angle + f32::from(place) * TAU / 7.0, random);
    }
    case.raise_burr(first_angle - TAU / 7.0, random);
}

/// One defect of ordinary size and five that are shrunk to as little as a tenth.
fn graded(case: &mut Case, random: &mut StdRng) {
    case.damage(&[DefectKind::CLASSES; 2].concat(), random);
    for defect in &mut case.part.defects[1..] {
        let share = 0.1f32.powf(random.random());
        match &mut defect.shape {
            Shape::Notch { length, depth, wall, .. } => {
                (*length, *wall, *depth) = (*length * share.sqrt(), *wall * share.sqrt(), *depth * share * 0.6)
            }
            Shape::Scratch { length, .. } | Shape::Crack { length, .. } | Shape::Gouge { reach: length, .. } => {
                *length *= share
            }
            Shape::Rust { half_length, half_width, .. } => {
                (*half_length, *half_width) = (*half_length * share * 0.6, *half_width * share * 0.6)
            }
        }
    }
}

impl Case {
    pub fn new(set: Set, number: u64) -> Result<Self> {
        let seed = (set as u64) << 32 | number;
        let random = &mut StdRng::seed_from_u64(seed);
        let mut case = Self::sound(
            set != Set::OtherSizes,
            if set == Set::Rechuck { StdRng::seed_from_u64(12) } else { StdRng::from_rng(random) },
            number,
        )?;
        let turn = |changes: &[Change], place: u64| changes[place as usize % changes.len()];
        let (label, change) = match set {
            Set::Main | Set::OtherSizes if number.is_multiple_of(2) => return Ok(case),
            Set::Main => turn(&FLAWS, number / 2),
            Set::OtherSizes => FLAWS[2],
            Set::Sizing => ("a defect of each kind", of_each_kind as _),
            Set::Dirty => turn(&DIRT, number),
            Set::BadScan => turn(&SCAN_FAULTS, number),
            Set::NearLimit => ("near a limit", Self::move_near_limit as _),
            Set::Rechuck => ("chucked again", Self::rechuck as _),
        };
        (case.label, case.is_good) = (label, !matches!(set, Set::Main | Set::OtherSizes | Set::Sizing));
        change(&mut case, random);
        Ok(case)
    }

    fn sound(is_common: bool, mut random: StdRng, number: u64) -> Result<Self> {
        let random = &mut random;
        let common = |size: &Size| (4.0..=24.0).contains(&size.diameter_mm) && size.diameter_mm < 11.0 * size.pitch_mm;
        let fits_the_rig = |size: &&Size| common(size) == is_common && size.diameter_mm <= 24.0 * size.pitch_mm;
        let sizes: Vec<&Size> = Size::common().into_iter().filter(fits_the_rig).collect();
        let size = sizes[random.random_range(0..sizes.len())];
        let hand = if random.random_bool(0.3) { Hand::Left } else { Hand::Right };
        let finishes = [&Finish::PLAIN[..4], &Finish::BOUGHT].concat();
        let finish = finishes[(number / 2 + number / 46) as usize % finishes.len()].varied(random);
        let mut part = Part::sound(size, hand, finish, random);
        part.vary_making(random);

        let design = Design::for_part(size.diameter_mm, number);
        let ((twin, config), pixel) = (design.build()?, design.pixel_mm());
        let front_views = if random.random_bool(0.5) { 24 } else { 36 };
        part.part_to_world.translation.z = config.plan.stations_mm[0].0 + 280.0 * pixel;
        let depth_in_view = (560.0 * pixel) as f32;
        if random.random_bool(0.7) {
            part.roll_and_handle(depth_in_view, random);
        }
        if random.random_bool(0.25) {
            part.thread_length = depth_in_view;
        }
        // No real thread is perfect: each of these takes up to 3% of the tolerance.
        let mut slight = || 0.03 * size.limits().pitch_diameter.width() as f32 * random.random_range(-1.0..1.0f32);
        (part.form.lobing, part.form.taper, part.form.taper_pivot) =
            (slight().abs() / 2.0, slight() / depth_in_view, -0.55 * depth_in_view);
        part.form.flanks = [(FRAC_PI_6 + slight() / (1.25 * part.pitch)).sin_cos(); 2];
        let studio = Studio { backdrop: random.random_range(0.01..0.07), ..twin.bench().studio.clone() };
        Ok(Self {
            label: "sound",
            is_good: true,
            lists_all: true,
            part,
            studio,
            design,
            front_views,
            fault: None,

            depth_in_view,
        })
    }

    /// A growth of the virtual pitch diameter that takes it past its upper limit by 20 to 60% of the tolerance.
    fn excess(&self, random: &mut StdRng) -> f32 {
        let limits = self.part.size.limits().pitch_diameter;
        (limits.max + limits.width() * random.random_range(0.2..0.6)) as f32 - 2.0 * self.part.pitch_radius
    }

    /// Up to half of what is in view, with a loss in pitches.
    fn first_turns(&mut self, loss: Range<f32>, random: &mut StdRng) -> FirstTurns {
        let pitch = self.part.pitch;
        self.lists_all = false;
        self.part.chamfer_slope = 1.0;
        self.part.ends.blunt_start = 0.0;
        let length = random.random_range(2.3 * pitch..(0.5 * self.depth_in_view).max(2.5 * pitch));
        FirstTurns { length, loss: pitch * random.random_range(loss) }
    }

    /// A spot on the full-form thread in view.
    fn spot(&self, angle: f32, random: &mut StdRng) -> Spot {
        let top = -self.part.chamfer_length().max(self.part.ends.blunt_start) - 1.2 * self.part.pitch;
        let bottom = 1.2 * self.part.pitch - self.depth_in_view;
        Spot { angle, height: top + (bottom - top) * random.random::<f32>() }
    }

    fn add(&mut self, make: fn(&Part, Spot, &mut StdRng) -> Defect, angle: f32, random: &mut StdRng) {
        let defect = make(&self.part, self.spot(angle, random), random);
        self.part.defects.push(defect);
    }

    fn raise_burr(&mut self, angle: f32, random: &mut StdRng) {
        let pitch = self.part.pitch;
        let near = self.spot(angle, random);
        self.part.form.burr = Burr {
            centre: self.part.beside_crest(near, pitch * random.random_range(-0.2..0.2)),
            height: pitch * random.random_range(0.08..0.2),
            reach: pitch * random.random_range(0.25..0.45),
        };
    }

    fn damage(&mut self, kinds: &[DefectKind], random: &mut StdRng) {
        let first_angle = random.random_range(0.0..TAU);
        for (place, &kind) in (0u8..).zip(kinds) {
            let near = self.spot(first_angle + f32::from(place) * TAU / kinds.len() as f32, random);
            self.part.defects.push(Defect::random(kind, &self.part, near, random));
        }
    }

    fn move_near_limit(&mut self, random: &mut StdRng) {
        let limits = self.part.size.limits().pitch_diameter;
        let diameter =
            if random.random_bool(0.5) { limits.min } else { limits.max } + random.random_range(-0.015..0.015);
        (self.part.pitch_radius, self.part.form, self.is_good) =
            (diameter as f32 / 2.0, Default::default(), limits.contains(diameter));
    }

    fn rechuck(&mut self, random: &mut StdRng) {
        let height = self.part.part_to_world.translation.z - random.random_range(0.0..0.5);
        self.part.part_to_world = run_out(&self.part.size, random)
            * UnitQuaternion::from_euler_angles(0.0, 0.0, random.random_range(0.0..6.3));
        self.part.part_to_world.translation.z = height;
    }

    pub fn scan(&self, detector: &Detector, known: Known) -> Result<Recording> {
        let (twin, mut config) = self.design.build()?;
        (config.calibration, config.plan.front_views) = (Some(known.calibration), self.front_views);
        let mut bench = twin.bench();
        (bench.part, bench.studio, bench.fault) = (self.part.clone(), self.studio.clone(), self.fault);
        drop(bench);
        let mut recording =
            Rig::new(config, twin.devices())?.scan_and_mark(Job::default(), detector, |_| {})?.recording;
        recording.manifest.assurance.check = Some(known.check);
        Ok(recording)
    }

    /// A calibration has its own zero of height and of angle. This moves the part's truth there, after its scan.
    pub fn place_as_in(&mut self, known: Known) -> Result<()> {
        let really = self.design.build()?.0.bench().calibration.home_world_to_camera;
        let mut shift = known.calibration.home_world_to_camera.inverse() * really;
        // An error in the focal length moves the camera, and not the axis.
        (shift.translation.x, shift.translation.y) = (0.0, 0.0);
        self.part.part_to_world = shift * self.part.part_to_world;
        Ok(())
    }
}
