//! The reference for a turned or extruded part, with any stretches of thread or of flats along it.

use std::f64::consts::TAU;

use nalgebra::IsometryMatrix3;
use pitchline_clouds::{Point, thinned};
use pitchline_metrology::guess::first_guess;
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::quantile;
use pitchline_numerics::units::sector_of;
use rayon::prelude::*;

use crate::chart::Chart;
use crate::csad::seem_sound;
use crate::section::Section;
use crate::sweep::{Motion, Sweep};
use crate::{Deviation, Feature, Reference, Sample};

const SLICES: usize = 120;
/// Where turning misses this share of the points, another motion is tried. It must then miss less than the second share.
const MISSED: (f64, f64) = (0.35, 0.15);
/// A thread's chamfer and run-out each take at most this many pitches.
const LONGEST_RUN_OUT: f64 = 3.0;

/// As a share of the radius.
const LARGEST_EDGE_BREAK: f64 = 0.06;

struct Model {
    sweep: Sweep,
    section: Section,
}

/// A stretch of the axis with a motion of its own.
struct Zone {
    model: Model,
    heights: Interval,
    /// For a thread: where its form is full, the radii of root and crest, and the heights at which the part ends.
    thread: Option<[Interval; 3]>,
    /// For flats, the faces at their ends. A hexagon's corners stand out of any turned face.
    faces: Vec<EndFace>,
}

struct EndFace {
    height: f64,
    /// How far its edge with the flats is chamfered or rounded, all around.
    edge_break: f64,
}

struct Swept {
    chart: Chart,
    body: Option<Model>,
    zones: Vec<Zone>,
}

impl Model {
    fn deviation(&self, point: &Point) -> Deviation {
        let (_, distance, noise) = self.section.nearest(&self.sweep.undo(point).0);
        Deviation::new(distance, noise)
    }
}

pub fn fit(sample: &Sample, world_to_axis: IsometryMatrix3<f64>, motion: Motion) -> Option<Box<dyn Reference>> {
    let Sample { points, noise, most_misfit } = sample;
    let rough = Sweep::new(Chart::around(world_to_axis, points).world_to_own, motion);
    let sweep = rough.refined(points, *noise, *most_misfit);
    let chart = Chart::around(sweep.unwrap_or(rough).world_to_axis, points);
    // Suspects are kept out of the section, or several like dents in a ring would vouch for each other.
    let model =
        |sweep: Sweep, points: &[Point]| Some(Model { sweep, section: sweep.section(points, *noise, *most_misfit)? });
    let body = sweep.and_then(|sweep| {
        let is_sound = seem_sound(points, &chart, *noise);
        model(
            sweep,
            &points.iter().zip(is_sound).filter_map(|(point, is_sound)| is_sound.then_some(*point)).collect::<Vec<_>>(),
        )
    });
    let mut swept = Swept { chart, body, zones: Vec::new() };
    if motion == Motion::Turn {
        let few = thinned(points, 30_000);
        let ends = Interval::around(few.iter().map(|point| chart.place(point)[0]))?;
        for heights in swept
            .stretches_missed(&few, ends, MISSED.0)
            .into_iter()
            .filter(|heights| heights.width() > 0.03 * ends.width())
        {
            let own: Vec<Point> =
                points.iter().copied().filter(|point| heights.contains(chart.place(point)[0])).collect();
            let screw = first_guess(&chart.world_to_own, &own)
                .map(|guess| Sweep::new(guess.world_to_thread, Motion::Screw(guess.rise() * TAU)));
            let fits = |model: &Model| {
                let few = thinned(&own, 2000);
                (few.iter().filter(|point| model.deviation(point).score() > 1.0).count() as f64)
                    < MISSED.1 * few.len() as f64
            };
            let mut motions = screw.into_iter().chain([Sweep::new(chart.world_to_own, Motion::Slide)]);
            if let Some(model) =
                motions.find_map(|sweep| model(sweep.refined(&own, *noise, *most_misfit)?, &own).filter(fits))
            {
                swept.add(model, heights.grown(2.0 * ends.width() / SLICES as f64), ends, &few);
            }
        }
    }
    (swept.body.is_some() || !swept.zones.is_empty()).then(|| Box::new(swept) as _)
}

impl Swept {
    /// The stretches of `range` in which more than `share` of the points are off the reference.
    fn stretches_missed(&self, points: &[Point], range: Interval, share: f64) -> Vec<Interval> {
        let thickness = range.width() / SLICES as f64;
        let tally = |point: &Point| {
            let height = Some(self.chart.place(point)[0]).filter(|&height| range.contains(height))?;
            Some(((((height - range.min) / thickness) as usize).min(SLICES - 1), self.deviation(point).score() > 1.0))
        };
        let mut surplus = [0.0; SLICES];
        for (slice, is_off) in points.par_iter().filter_map(tally).collect::<Vec<_>>() {
            surplus[slice] += f64::from(is_off) - share;
        }
        let missed: Vec<usize> = (0..SLICES).filter(|&slice| surplus[slice] > 0.0).collect();
        let stretch = |run: &[usize]| Interval {
            min: range.min + run[0] as f64 * thickness,
            max: range.min + (run[run.len() - 1] + 1) as f64 * thickness,
        };
        missed.chunk_by(|a, b| b - a <= 5).map(stretch).collect()
    }

    /// The size of the chamfer between the flats and a face, if points that nothing else explains lie along all of that edge.
    fn edge_break(&self, flats: &Model, face: f64, points: &[Point]) -> f64 {
        const SECTORS: u32 = 12;
        let mut sizes = Vec::new();
        let mut sectors = 0u32;
        for point in points {
            let own = self.chart.world_to_own * point;
            let largest = LARGEST_EDGE_BREAK * own.coords.xy().norm();
            let from_face = (own.z - face).abs();
            if from_face > largest || from_face < flats.section.noise || self.deviation(point).score() <= 1.0 {
                continue;
            }
            let from_flats = flats.deviation(point);
            if from_flats.score() > 1.0 && f64::from(from_flats.distance.abs()) < largest {
                sizes.push(from_face + f64::from(from_flats.distance.abs()));
                sectors |= 1 << sector_of(own.y.atan2(own.x), SECTORS as usize);
            }
        }
        if sectors.count_ones() + 2 < SECTORS { 0.0 } else { 1.2 * quantile(&mut sizes, 0.9) }
    }

    /// The chamfer of a hexagon goes on over the tips of its corners, which are too narrow to be part of the turned section.
    fn is_on_cut_corner(&self, point: &Point) -> bool {
        self.body.as_ref().is_some_and(|body| {
            let place = body.sweep.undo(point).0;
            let distance = body.section.distance_if_continued(&place, LARGEST_EDGE_BREAK * place.y);
            Deviation::new(distance, 2.0 * body.section.noise).score() < 1.0
        })
    }

    fn add(&mut self, model: Model, heights: Interval, ends: Interval, points: &[Point]) {
        let Motion::Screw(lead) = model.sweep.motion else {
            let turned = self.faces().into_iter().filter(|&face| heights.contains(face));
            let faces =
                turned.map(|height| EndFace { height, edge_break: self.edge_break(&model, height, points) }).collect();
            return self.zones.push(Zone { model, heights, thread: None, faces });
        };
        let (pitch, places) = (lead.abs(), points.iter().map(|point| self.chart.place(point)));
        let mut radii: Vec<f64> =
            places.filter(|place| heights.grown(-pitch).contains(place[0])).map(|place| place[2]).collect();
        let band = Interval { min: quantile(&mut radii, 0.02), max: quantile(&mut radii, 0.99) }.grown(0.03 * pitch);
        self.zones.push(Zone { model, heights: heights.grown(pitch), thread: None, faces: Vec::new() });
        // What neither turning nor screwing explains at the thread's ends is its chamfer and its run-out.
        let (mut full, reach) = (heights.grown(-0.4 * pitch), LONGEST_RUN_OUT * pitch);
        for odd in self.stretches_missed(points, heights.grown(pitch), 0.01) {
            if odd.min < heights.min + pitch {
                full.min = full.min.max((odd.max + 0.2 * pitch).min(heights.min + reach));
            }
            if odd.max > heights.max - pitch {
                full.max = full.max.min((odd.min - 0.2 * pitch).max(heights.max - reach));
            }
        }
        self.zones.iter_mut().last().into_iter().for_each(|zone| zone.thread = Some([full, band, ends.grown(-pitch)]));
    }
}

impl Reference for Swept {
    fn deviation(&self, point: &Point) -> Deviation {
        let own = self.chart.world_to_own * point;
        let of_zone = |zone: &Zone| {
            let mut deviation = zone.model.deviation(point);
            let from_flats = f64::from(deviation.distance.abs());
            let from_face = |face: &EndFace| {
                let is_on_edge = (own.z - face.height).abs() + from_flats < face.edge_break;
                if is_on_edge { 0.0 } else { (own.z - face.height) as f32 }
            };
            let from_faces = zone.faces.iter().map(from_face);
            deviation.distance =
                from_faces.fold(deviation.distance, |best, each| if each.abs() < best.abs() { each } else { best });
            if zone.model.sweep.motion == Motion::Slide && deviation.score() > 1.0 && self.is_on_cut_corner(point) {
                deviation.distance = 0.0;
            }
            // A run-out leaves metal in the groove, and a chamfer at the part's end takes it off the tooth.
            let is_thread_end = zone.thread.is_some_and(|[full, band, inner]| {
                !full.contains(own.z)
                    && band.contains(own.coords.xy().norm())
                    && (deviation.distance > 0.0 || !inner.contains(own.z))
            });
            if is_thread_end && deviation.score() > 1.0 { Deviation { distance: 0.0, ..deviation } } else { deviation }
        };
        let mut all = self
            .zones
            .iter()
            .filter(|zone| zone.heights.contains(own.z))
            .map(of_zone)
            .chain(self.body.iter().map(|body| body.deviation(point)));
        let first = all.next().unwrap_or(Deviation::new(1e9, 0.0));
        if first.score() < 0.5 {
            first
        } else {
            all.fold(first, |best, each| if each.distance.abs() < best.distance.abs() { each } else { best })
        }
    }

    fn chart(&self) -> Chart {
        self.chart
    }

    fn features(&self) -> Vec<Feature> {
        let is_extruded = self.body.as_ref().is_some_and(|body| body.sweep.motion == Motion::Slide);
        let of_zone = |zone: &Zone| match (zone.model.sweep.motion, zone.thread) {
            (Motion::Screw(lead), Some([full, ..])) => Feature::Thread { length: full.width(), pitch: lead.abs() },
            _ => Feature::Flats { length: zone.heights.width() },
        };
        let whole = if is_extruded { Feature::Extruded } else { Feature::Turned };
        [whole].into_iter().chain(self.zones.iter().map(of_zone)).collect()
    }

    fn faces(&self) -> Vec<f64> {
        self.body
            .iter()
            .filter(|body| body.sweep.motion == Motion::Turn)
            .flat_map(|body| body.section.faces())
            .collect()
    }
}
