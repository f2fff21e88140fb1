//! A motion that carries a section over a part's surface, and its fit to a cloud.

use std::f64::consts::TAU;

use nalgebra::{IsometryMatrix3, Point2, SVector, Vector2, Vector3};
use pitchline_clouds::{Point, thinned};
use pitchline_metrology::helicoid::TaperAndLobing;
use pitchline_numerics::least_squares::NormalEquations;
use pitchline_numerics::stats::biweight;
use rayon::prelude::*;

use crate::section::{Section, Swept};

/// Shift (2), tilt (2), lobes (4), taper and lead.
const UNKNOWNS: usize = 10;
type Change = SVector<f64, UNKNOWNS>;
const MOST_ROUNDS: usize = 10;
const FIT_POINTS: usize = 8000;
const SECTION_POINTS: usize = 60_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    Turn,
    /// With this rise in one turn, negative for a left hand.
    Screw(f64),
    Slide,
}

/// Along the frame's z axis, or about it.
#[derive(Clone, Copy)]
pub struct Sweep {
    pub world_to_axis: IsometryMatrix3<f64>,
    pub motion: Motion,
    form_error: TaperAndLobing,
}

impl Sweep {
    pub fn new(world_to_axis: IsometryMatrix3<f64>, motion: Motion) -> Self {
        Self { world_to_axis, motion, form_error: TaperAndLobing::default() }
    }

    pub fn undo(&self, point: &Point) -> Swept {
        let own = self.world_to_axis * point;
        let (angle, from_axis) = (own.y.atan2(own.x), own.coords.xy().norm().max(1e-12));
        let radius = from_axis - self.form_error.at([own.x / from_axis, own.y / from_axis], own.z);
        match self.motion {
            Motion::Turn => (Point2::new(own.z, radius), angle),
            Motion::Screw(lead) => {
                let level = own.z - lead * angle / TAU;
                (Point2::new(level - lead * (level / lead).round(), radius), own.z)
            }
            Motion::Slide => (own.xy(), own.z),
        }
    }

    pub fn section(&self, points: &[Point], scatter: f64, most_noise: f64) -> Option<Section> {
        let undone: Vec<Swept> = thinned(points, SECTION_POINTS).par_iter().map(|point| self.undo(point)).collect();
        let outwards = |place: &Point2<f64>| if self.motion == Motion::Slide { place.coords } else { Vector2::y() };
        let section = Section::of(&undone, scatter, most_noise, outwards)?;
        Some(if self.motion == Motion::Turn { section.with_faces_to_axis() } else { section })
    }

    /// Gauss-Newton on the section's thickness. Gives up on a motion that does not make it thinner than `most_noise`.
    pub fn refined(mut self, points: &[Point], scatter: f64, most_noise: f64) -> Option<Self> {
        let points = thinned(points, FIT_POINTS);
        // A poor axis smears the section, which then needs long pieces. So does a poor lead, though the crests stay thin.
        let is_near = self.motion == Motion::Turn
            && self.section(&points, scatter, f64::MAX).is_some_and(|section| section.noise < 2.0 * most_noise);
        let mut thickness = if is_near { 2.0 * scatter } else { 8.0 * most_noise };
        for round in 0..MOST_ROUNDS {
            let section = self.section(&points, (0.5 * thickness).max(scatter), f64::MAX)?;
            let has_converged = (section.noise / std::mem::replace(&mut thickness, section.noise) - 1.0).abs() < 0.07;
            if has_converged && round > 2 {
                break;
            }
            self = self.changed(&self.step(&points, &section)?);
        }
        (thickness < most_noise).then_some(self)
    }

    fn step(&self, points: &[Point], section: &Section) -> Option<Change> {
        const NUDGE: f64 = 1e-7;
        let nudged: [Self; UNKNOWNS] = std::array::from_fn(|unknown| self.changed(&Change::ith(unknown, NUDGE)));
        let row = |point: &Point| {
            let place = self.undo(point).0;
            let (piece, distance, noise) = section.nearest(&place);
            let slope = |unknown: usize, _| {
                (section.pieces[piece].normal.dot(&(nudged[unknown].undo(point).0 - place)) / NUDGE).clamp(-1e4, 1e4)
            };
            let weight = biweight(distance, 4.7 * noise + 1e-12) * (section.noise / noise).powi(4);
            (weight > 0.0).then(|| (piece, Change::from_fn(slope), distance, weight))
        };
        let rows: Vec<_> = points.par_iter().filter_map(row).collect();
        // What moves a whole piece only moves the section, so each piece's mean slope is taken off.
        let mut means = vec![(Change::zeros(), 1e-12); section.pieces.len()];
        rows.iter().for_each(|&(piece, slopes, _, weight)| {
            means[piece] = (means[piece].0 + slopes * weight, means[piece].1 + weight)
        });
        let mut equations = NormalEquations::default();
        for (piece, slopes, distance, weight) in rows {
            let slopes = slopes - means[piece].0 / means[piece].1;
            equations.add_row(&slopes, -distance, weight);
        }
        // On a short arc a lobe looks like a shifted axis, and the axis is the likelier cause.
        equations.damped(|unknown, _| if (4..8).contains(&unknown) { 1.0 } else { 1e-3 }).solve()
    }

    fn changed(&self, change: &Change) -> Self {
        let moved = IsometryMatrix3::new(change.xy().push(0.0), Vector3::new(change[2], change[3], 0.0));
        let (motion, taper) = match self.motion {
            Motion::Screw(lead) => (Motion::Screw(lead + change[9]), self.form_error.taper + change[8]),
            other => (other, 0.0),
        };
        let lobes = std::array::from_fn(|term| self.form_error.lobes[term] + change[4 + term]);
        Self { world_to_axis: moved * self.world_to_axis, motion, form_error: TaperAndLobing { taper, lobes } }
    }
}
