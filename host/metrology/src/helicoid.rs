//! A thread in space: a profile carried along a helix.

use std::f64::consts::{PI, TAU};
use std::sync::LazyLock;

use nalgebra::{Isometry3, IsometryMatrix3, Point3, Translation3, UnitQuaternion, Vector3};
use pitchline_numerics::units::sector_of;
use pitchline_optics::camera::Ray;
use pitchline_threads::{Hand, ThreadForm};

use crate::profile::Profile;

/// A ray is searched at nodes that lie this many radians apart, as seen from the axis.
const NODE_ANGLE: f64 = 0.15 / 16.0;
const COARSE_STEP: usize = 16;
/// The node that is nearest to the axis.
const ABREAST: usize = 7 * COARSE_STEP;
/// Each node's angle, with its tangent and its secant.
static ALONG_RAY: LazyLock<[[f64; 3]; 2 * ABREAST + 1]> = LazyLock::new(|| {
    let angles = std::array::from_fn(|node| (node as f64 - ABREAST as f64) * NODE_ANGLE);
    angles.map(|angle| [angle, angle.tan(), angle.cos().recip()])
});

/// In the thread's own coordinates the axis is z, and a crest crosses the +x half-plane at z = 0.
#[derive(Clone, Copy, Debug)]
pub struct Helicoid {
    pub world_to_thread: IsometryMatrix3<f64>,
    pub hand: Hand,
    /// How many helices wind side by side. Start 0 is the one through that crest, and each next one lies a pitch above.
    pub starts: u8,
    pub profile: Profile,
    pub form_error: TaperAndLobing,
}

/// What taper, ovality and three lobes add to every radius. With them in the model, a misshapen part still fits, and
/// its shape is not mistaken for damage.
#[derive(Clone, Copy, Debug, Default)]
pub struct TaperAndLobing {
    /// For each millimetre of height.
    pub taper: f64,
    /// Of the cosine and the sine of twice the angle, and of three times the angle.
    pub lobes: [f64; 4],
}

impl TaperAndLobing {
    /// What each of the lobes' terms is multiplied by, from the angle's cosine and sine.
    #[inline]
    pub fn waves([cos, sin]: [f64; 2]) -> [f64; 4] {
        let twice = 2.0 * cos * cos - 1.0;
        [twice, 2.0 * sin * cos, cos * (2.0 * twice - 1.0), sin * (2.0 * twice + 1.0)]
    }

    /// `direction` is the angle's cosine and sine.
    #[inline]
    pub fn at(&self, direction: [f64; 2], height: f64) -> f64 {
        self.taper * height + Self::waves(direction).iter().zip(self.lobes).map(|(wave, size)| wave * size).sum::<f64>()
    }
}

/// A point as the thread sees it.
#[derive(Clone, Copy, Debug)]
pub struct HelicalCoordinates {
    pub angle: f64,
    pub height: f64,
    /// Less the taper and lobing.
    pub radius: f64,
    /// The height less the helix's rise up to `angle`: crests lie at whole pitches.
    pub level: f64,
    /// The level above the nearest crest.
    pub offset: f64,
    /// The same for any form, from -0.5 to 0.5: see `Profile::on_tooth`.
    pub on_tooth: f64,
    /// From the intact surface, negative in the metal.
    pub distance: f64,
}

impl HelicalCoordinates {
    /// The height of the nearest crest at this angle. It grows by one lead with each turn along the helix.
    pub fn crest_height(&self) -> f64 {
        self.height - self.offset
    }

    /// Which of so many equal sectors around the axis it lies in. The first starts at an angle of -180 degrees.
    pub fn sector(&self, sectors: usize) -> usize {
        sector_of(self.angle, sectors)
    }
}

/// Coordinates whose z axis is the given line.
pub fn axis_frame(origin: Point3<f64>, axis: Vector3<f64>) -> IsometryMatrix3<f64> {
    let turn = UnitQuaternion::rotation_between(&Vector3::z(), &axis)
        .unwrap_or(UnitQuaternion::from_euler_angles(PI, 0.0, 0.0));
    nalgebra::convert(Isometry3::from_parts(Translation3::from(origin), turn).inverse())
}

impl Helicoid {
    pub fn pitch(&self) -> f64 {
        self.profile.dimensions.pitch
    }

    pub fn major_radius(&self) -> f64 {
        self.profile.top
    }

    pub fn minor_radius(&self) -> f64 {
        self.profile.dimensions.minor_radius
    }

    /// Kept on the flanks, which a wood screw's is not.
    pub fn pitch_radius(&self) -> f64 {
        let margin = 0.2 * self.profile.depth();
        self.profile.dimensions.pitch_radius.max(self.minor_radius() + margin).min(self.major_radius() - margin)
    }

    /// How far a nut travels in one turn.
    pub fn lead(&self) -> f64 {
        f64::from(self.starts) * self.pitch()
    }

    /// The standard form that the profile and the taper are nearest to, if one is near.
    pub fn standard_form(&self) -> Option<ThreadForm> {
        let size = &self.profile.dimensions;
        let has_pitch_line = size.pitch_radius == self.pitch_radius();
        ThreadForm::nearest(size.flank_angles, 2.0 * self.form_error.taper).filter(|_| has_pitch_line)
    }

    /// The distance from the axis of a point in the thread's own coordinates, less the taper.
    #[inline]
    pub fn radius_of(&self, own: &Point3<f64>) -> f64 {
        own.coords.xy().norm() - self.form_error.taper * own.z
    }

    /// The helix's rise for each radian.
    pub fn rise(&self) -> f64 {
        self.hand.sign() * self.lead() / TAU
    }

    /// The arc along the crest for each millimetre that it rises.
    pub fn arc_per_height(&self) -> f64 {
        self.major_radius() / self.rise().abs()
    }

    /// The start whose crest is nearest to a place.
    pub fn start_of(&self, place: &HelicalCoordinates) -> u8 {
        (((place.level - place.offset) / self.pitch()).round() as i64).rem_euclid(self.starts.into()) as u8
    }

    /// The angle at which a start's crest has this height.
    pub fn angle_on_helix(&self, start: u8, crest_height: f64) -> f64 {
        (crest_height - f64::from(start) * self.pitch()) / self.rise()
    }

    /// The point at a radius that lies `offset` above a start's crest, where the crest has this height.
    pub fn point_on_helix(&self, start: u8, crest_height: f64, offset: f64, radius: f64) -> Point3<f64> {
        self.point(self.angle_on_helix(start, crest_height), f64::from(start) * self.pitch() + offset, radius)
    }

    /// The height of the root that is nearest to a place, at its angle.
    pub fn root_height(&self, place: &HelicalCoordinates) -> f64 {
        place.crest_height() + self.profile.root_offset() - if place.offset < 0.0 { self.pitch() } else { 0.0 }
    }

    #[inline]
    pub fn offset(&self, level: f64) -> f64 {
        // Adding 1.5 x 2^52 rounds to a whole number without a call into the maths library.
        const ROUNDER: f64 = 6_755_399_441_055_744.0;
        let turns = (level - self.profile.root_offset()) * self.pitch().recip() + 0.5;
        level - ((turns + ROUNDER) - ROUNDER) * self.pitch()
    }

    #[inline]
    pub fn locate(&self, point: &Point3<f64>) -> HelicalCoordinates {
        let own = self.world_to_thread * point;
        let (angle, from_axis) = (own.y.atan2(own.x), own.coords.xy().norm().max(1e-12));
        let radius = from_axis - self.form_error.at([own.x / from_axis, own.y / from_axis], own.z);
        let level = own.z - self.rise() * angle;
        let offset = self.offset(level);
        HelicalCoordinates {
            angle,
            height: own.z,
            radius,
            level,
            offset,
            on_tooth: self.profile.on_tooth(offset),
            distance: self.profile.distance(offset, radius),
        }
    }

    /// The point in world coordinates, the taper and lobing added. The angle may run on for any number of turns.
    pub fn point(&self, angle: f64, level: f64, radius: f64) -> Point3<f64> {
        let (sin, cos) = angle.sin_cos();
        let height = level + self.rise() * angle;
        let radius = radius + self.form_error.at([cos, sin], height);
        self.world_to_thread.inverse_transform_point(&Point3::new(radius * cos, radius * sin, height))
    }

    pub fn surface_point(&self, angle: f64, level: f64) -> Point3<f64> {
        self.point(angle, level, self.profile.radius(self.offset(level)))
    }

    pub fn axis_point(&self, height: f64) -> Point3<f64> {
        self.world_to_thread.inverse_transform_point(&Point3::new(0.0, 0.0, height))
    }

    /// The angle counted along a crest from z = 0, through all its turns.
    pub fn winding(&self, place: &HelicalCoordinates) -> f64 {
        place.crest_height() / self.rise()
    }

    /// The point where a ray comes nearest to the surface, or cuts deepest into it. On the outline, the helix and the
    /// perspective put that point well before or behind the section through the axis.
    pub fn grazing_point(&self, ray: &Ray) -> Point3<f64> {
        let abreast = abreast_of_axis(&self.world_to_thread, ray);
        let own = self.world_to_thread * ray.at(abreast);
        let direction = self.world_to_thread * ray.direction;
        let from_axis = own.coords.xy().norm().max(1e-9);
        let level = own.z - self.rise() * own.y.atan2(own.x);
        let form_error = self.form_error.at([own.x / from_axis, own.y / from_axis], own.z);
        let turning = own.coords.xy().perp(&direction.xy()).signum();
        let length = from_axis / direction.xy().norm();
        let along_ray = &*ALONG_RAY;
        let (climb, rise) = (direction.z * length, self.rise() * turning);
        let distance = |node: usize| {
            let [angle, tangent, secant] = along_ray[node];
            self.profile.distance(self.offset(level + climb * tangent - rise * angle), from_axis * secant - form_error)
        };
        let is_steep = self.rise().abs() * self.profile.flank_lever() > 0.3 * self.major_radius();
        let mut best = (ABREAST, distance(ABREAST));
        let mut try_beside = |best_so_far: Option<usize>, step: usize| {
            let centre = best_so_far.unwrap_or(best.0);
            for node in [centre - step, centre + step] {
                let there = distance(node);
                best = if there < best.1 { (node, there) } else { best };
            }
        };
        for count in 1..=if is_steep { 6 } else { 3 } {
            try_beside(Some(ABREAST), count * COARSE_STEP);
        }
        for halvings in 1..=COARSE_STEP.ilog2() {
            try_beside(None, COARSE_STEP >> halvings);
        }
        ray.at(abreast + length * along_ray[best.0][1])
    }
}

/// How far along a ray it passes a frame's z axis.
pub fn abreast_of_axis(world_to_frame: &IsometryMatrix3<f64>, ray: &Ray) -> f64 {
    Ray { origin: world_to_frame * ray.origin, direction: world_to_frame * ray.direction }.distance_abreast_of_z()
}
