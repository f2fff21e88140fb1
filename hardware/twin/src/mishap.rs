//! One small piece of damage at a random place of a thread, its ends included.

use std::f32::consts::PI;

use pitchline_scan::region::DefectKind;
use rand::prelude::*;

use crate::defect::{Defect, Shape};
use crate::form::Burr;
use crate::part::{Part, Spot};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    BrokenTooth,
    Gouge,
    RaisedMetal,
    Crack,
}

/// A mishap moves the surface by this many pitches or more.
const LEAST_DEPTH: f32 = 0.1;

/// A place on a crest, a flank or a root, from where the chamfer leaves a tooth to `length` from the tip.
pub fn anywhere(part: &Part, length: f32, random: &mut impl Rng) -> Spot {
    let first = ((0.05 + 2.0 * LEAST_DEPTH) * part.pitch / part.chamfer_slope).max(part.ends.blunt_start);
    Spot { angle: random.random_range(-PI..PI), height: -random.random_range(first..length) }
}

impl Mishap {
    pub const ALL: [Self; 4] = [Self::BrokenTooth, Self::Gouge, Self::RaisedMetal, Self::Crack];

    /// Within `length` of the tip. Returns the place.
    pub fn befall(self, part: &mut Part, length: f32, random: &mut impl Rng) -> Spot {
        let pitch = part.pitch;
        let mut spot = anywhere(part, length, random);
        let depth = pitch * random.random_range(LEAST_DEPTH..0.3);
        let reach = pitch * random.random_range(0.3..0.5);
        let mut defect = Defect::random(DefectKind::MissingTooth, part, spot, random);
        match (self, &mut defect.shape) {
            (Self::RaisedMetal, _) => {
                part.form.burr = Burr { centre: spot, height: depth.min(0.2 * pitch), reach };
                return spot;
            }
            (Self::BrokenTooth, Shape::Notch { depth: below_crest, .. }) => {
                // In a chamfer the tooth is lower to start with, and before it there is none.
                let is_tooth = |spot: Spot| spot.height < 0.0 && part.intact_radius(spot) > part.minor_radius() + depth;
                spot = defect.centre;
                while !is_tooth(spot) {
                    spot.height += if spot.height > -length / 2.0 { -pitch } else { pitch };
                }
                defect.centre = spot;
                *below_crest = part.major_radius - part.intact_radius(spot) + depth;
            }
            (Self::Crack, _) => defect = Defect::crack(part, spot, random),
            _ => (defect.centre, defect.shape) = (spot, Shape::Gouge { reach, depth }),
        }
        part.defects.push(defect);
        spot
    }
}
