//! The lens, the turning axis and the stage's direction, from the target as the rig turns it and travels along it.
//!
//! Each corner's place is an unknown too, so neither the printer nor the card has to be true. The scale is the stage's.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use nalgebra::{Point2, Point3, UnitQuaternion, Vector2, Vector3};
use pitchline_numerics::stats::median;
use pitchline_numerics::units::{Millimetres, Radians, wrap_angle};
use pitchline_optics::camera::{Calibration, Intrinsics};

use crate::adjust::{Adjusted, Problem, Unknowns, adjust};
use crate::grid::Grid;

const FEWEST_CORNERS: usize = 50;
const FEWEST_ANGLES: usize = 3;
/// In widths of the picture, a focal length to start from, and the one that stands for parallel rays.
const FIRST_FOCAL: f64 = 5.0;
const LONGEST_FOCAL: f64 = 3000.0;
/// A telecentric lens's rays may converge a little: by this angle over the picture's width.
const MOST_CONVERGENCE: f64 = 0.004;
/// Of the picture's width.
const MOST_RESIDUAL: f64 = 6e-4;
pub const TOO_LITTLE: &str =
    "too little of the target was seen: stand it in the chuck facing the camera, in focus, with 8 to 14 squares across";

/// The target faces the camera, roughly, at an angle of zero.
pub struct Sighting {
    pub angle: Radians,
    pub height: Millimetres,
    pub corners: Grid,
}

pub struct AxesFit {
    pub calibration: Calibration,
    pub residual_px: f64,
    pub corners: usize,
}

struct Tracks<'a> {
    size: [u32; 2],
    /// For each corner, where it was seen.
    tracks: Vec<Vec<(&'a Sighting, Point2<f64>)>>,
}

impl Tracks<'_> {
    /// At a narrow view the magnification is known far better than the focal length, so they are separate unknowns.
    /// The picture's centre is at a height of zero, and the camera on the +x side.
    fn calibration(&self, shared: &[f64]) -> Calibration {
        let [px_per_mm, view, roll, pitch, aside, lean_x, lean_y, right, down, bulge, flare] =
            std::array::from_fn(|index| shared[index]);
        let (focal, edge) = (f64::from(self.size[0]) / view, (view / 2.0).powi(2));
        let mut lens = Intrinsics::pinhole(self.size[0], self.size[1], focal);
        lens.centre_px = [lens.centre_px[0] + right, lens.centre_px[1] + down];
        lens.radial = [bulge / edge, flare / (edge * edge), 0.0];
        let mut calibration = Calibration::square_on(lens, Millimetres(focal / px_per_mm));
        let pose = &mut calibration.home_world_to_camera;
        pose.rotation = UnitQuaternion::from_euler_angles(pitch, 0.0, roll) * pose.rotation;
        pose.translation.vector += Vector3::new(roll.cos(), roll.sin(), 0.0) * aside;
        Calibration { stage_direction: Vector3::new(lean_x, lean_y, 1.0).normalize(), ..calibration }
    }
}

impl Problem for Tracks<'_> {
    fn residuals(&self, shared: &[f64], corner: usize, place: &[f64]) -> Vec<f64> {
        let calibration = self.calibration(shared);
        let residual = |(sighting, seen): &(&Sighting, Point2<f64>)| {
            let point = calibration.view(sighting.angle, sighting.height).world_to_camera * Point3::from_slice(place);
            <[f64; 2]>::from(calibration.lens.pixel(point.coords.xy() / point.z) - seen)
        };
        self.tracks[corner].iter().flat_map(residual).collect()
    }

    /// A narrow view hardly shows the lens's centre.
    fn restraint(&self, unknown: usize) -> f64 {
        if matches!(unknown, 7 | 8) { 3.0 / f64::from(self.size[0]) } else { 0.0 }
    }
}

/// How far the picture moves for a millimetre of the stage.
pub fn drift(sightings: &[Sighting]) -> Option<Vector2<f64>> {
    let pairs = sightings.windows(2).filter(|pair| pair[0].angle == pair[1].angle);
    let shifts = pairs.flat_map(|pair| {
        let rise = pair[1].height.0 - pair[0].height.0;
        pair[0].corners.iter().filter_map(move |(cell, at)| Some((pair[1].corners.get(cell)? - at) / rise))
    });
    Some(Vector2::from_fn(|axis, _| median(shifts.clone().map(|shift| shift[axis])))).filter(|drift| drift.norm() > 1.0)
}

/// `size` is that of the pictures. Those of one angle follow each other.
pub fn fit(size: [u32; 2], sightings: &[Sighting]) -> Result<AxesFit> {
    let mut by_corner = BTreeMap::<_, Vec<_>>::new();
    for sighting in sightings {
        sighting.corners.iter().for_each(|(cell, at)| by_corner.entry(cell).or_default().push((sighting, *at)));
    }
    let is_placed =
        |track: &Vec<(&Sighting, _)>| track.chunk_by(|a, b| a.0.angle == b.0.angle).count() >= FEWEST_ANGLES;
    let problem = Tracks { size, tracks: by_corner.into_values().filter(is_placed).collect() };
    ensure!(problem.tracks.len() >= FEWEST_CORNERS, TOO_LITTLE);
    let drift =
        drift(sightings).context("the picture does not move with the stage: check its motor and its coupling")?;

    let shared = [&[drift.norm(), 1.0 / FIRST_FOCAL, (-drift.x).atan2(drift.y)][..], &[0.0; 8]].concat();
    let first = problem.calibration(&shared);
    let on_card = |track: &Vec<(&Sighting, Point2<f64>)>| {
        let slant = |each: &&(&Sighting, _)| wrap_angle(each.0.angle.0).abs();
        let (sighting, at) = track.iter().min_by(|a, b| slant(a).total_cmp(&slant(b)))?;
        let ray = first.view(sighting.angle, sighting.height).ray(*at);
        Some(ray.at(-ray.origin.x / ray.direction.x).coords.as_slice().to_vec())
    };
    let blocks = problem.tracks.iter().filter_map(on_card).collect();
    let Adjusted { mut unknowns, residual_px, .. } =
        adjust(&problem, Unknowns { shared, blocks }).context(TOO_LITTLE)?;

    ensure!(
        residual_px < (MOST_RESIDUAL * f64::from(size[0])).max(0.3),
        "the target's corners miss their fit by {residual_px:.2} px: check that the card is stiff and held firmly, \
         that the camera is tight, and gearing.steps_per_turn"
    );
    let view = &mut unknowns.shared[1];
    // Turned the other way, a flat target gives the same pictures to a camera with a negative focal length.
    ensure!(
        *view > -MOST_CONVERGENCE,
        "the chuck turns clockwise, seen from above: switch off, and turn its motor's plug round"
    );
    *view = view.max(1.0 / LONGEST_FOCAL);
    let calibration = problem.calibration(&unknowns.shared);
    ensure!(calibration.is_plausible(), "the stage runs more than 10° off the chuck's axis: square it up");
    Ok(AxesFit { calibration, residual_px, corners: problem.tracks.len() })
}
