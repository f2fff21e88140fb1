//! A thread in space: a profile carried along a helix.

use std::f64::consts::{PI, TAU};

use nalgebra::{Isometry3, IsometryMatrix3, Point3, Translation3, UnitQuaternion, Vector3};
use pitchline_optics::camera::Ray;
use pitchline_threads::Hand;

use crate::profile::Profile;

/// In the thread's own coordinates the axis is z, and a crest crosses the +x half-plane at z = 0.
#[derive(Clone, Copy, Debug)]
pub struct Helicoid {
    pub world_to_thread: IsometryMatrix3<f64>,
    pub hand: Hand,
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
    /// `direction` is the angle's cosine and sine.
    #[inline]
    pub fn at(&self, [cos, sin]: [f64; 2], height: f64) -> f64 {
        let (twice, [a, b, c, d]) = (2.0 * cos * cos - 1.0, self.lobes);
        self.taper * height
            + a * twice
            + 2.0 * b * sin * cos
            + c * cos * (2.0 * twice - 1.0)
            + d * sin * (2.0 * twice + 1.0)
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
    /// From the intact surface, negative in the metal.
    pub distance: f64,
}

impl HelicalCoordinates {
    /// The height of the nearest crest at this angle. It grows by one pitch with each turn along the helix.
    pub fn crest_height(&self) -> f64 {
        self.height - self.offset
    }

    /// The same for the nearest root.
    pub fn root_height(&self, pitch: f64) -> f64 {
        self.crest_height() + (0.5 * pitch).copysign(self.offset)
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

    pub fn pitch_radius(&self) -> f64 {
        self.profile.dimensions.pitch_radius
    }

    /// The helix's rise for each radian.
    pub fn rise(&self) -> f64 {
        self.hand.sign() * self.pitch() / TAU
    }

    /// The arc along the crest for each millimetre that it rises.
    pub fn arc_per_height(&self) -> f64 {
        self.major_radius() / self.rise().abs()
    }

    /// The point at a radius that lies `offset` above the crest, where the crest has this height.
    pub fn point_on_helix(&self, crest_height: f64, offset: f64, radius: f64) -> Point3<f64> {
        self.point(crest_height / self.rise(), offset, radius)
    }

    pub fn offset(&self, level: f64) -> f64 {
        level - (level / self.pitch()).round() * self.pitch()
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

    /// The angle counted along the crest from z = 0, through all its turns.
    pub fn winding(&self, place: &HelicalCoordinates) -> f64 {
        place.crest_height() / self.rise()
    }

    /// The point where a ray comes nearest to the surface, or cuts deepest into it. On the outline, the helix and the
    /// perspective put that point well before or behind the section through the axis.
    pub fn grazing_point(&self, ray: &Ray) -> Point3<f64> {
        let abreast = abreast_of_axis(&self.world_to_thread, ray);
        let distance = |along: f64| self.locate(&ray.at(along)).distance;
        let mut step = 0.15 * self.major_radius();
        let mut best = (abreast, distance(abreast));
        for reach in [3i32, 1, 1, 1, 1, 1] {
            let centre = best.0;
            for along in (-reach..=reach).filter(|&i| i != 0).map(|i| centre + f64::from(i) * step) {
                let there = distance(along);
                if there < best.1 {
                    best = (along, there);
                }
            }
            step /= 2.0;
        }
        ray.at(best.0)
    }
}

/// How far along a ray it passes a frame's z axis.
pub fn abreast_of_axis(world_to_frame: &IsometryMatrix3<f64>, ray: &Ray) -> f64 {
    let (origin, direction) = ((world_to_frame * ray.origin).coords.xy(), (world_to_frame * ray.direction).xy());
    -origin.dot(&direction) / direction.norm_squared()
}
