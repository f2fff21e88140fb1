//! What a rig is calibrated with: the printed target, as a real printer leaves it, and gauge pins.

use nalgebra::{Isometry3, Point2, Vector2, Vector3};
use pitchline_calibration::target::{self, COLUMNS};
use pitchline_imaging::float_image::FloatImage;
use pitchline_optics::camera::{Ray, View};
use rand::prelude::*;
use rayon::prelude::*;

use crate::sensor;
use crate::studio::{Lights, Studio};

/// How much brighter than a part the paper and the ink look.
const PAPER: f32 = 3.2;
const INK: f32 = 0.2;
const SAMPLES: u32 = 32;

#[derive(Clone, Copy, Debug)]
enum Shape {
    Target {
        /// A square's width and height.
        square_mm: Vector2<f64>,
        skew: f64,
        /// How far the paper's feed wanders, in squares.
        wander: f64,
        /// How far the card's sides stand out of its plane, for each square millimetre from its middle.
        bow: f64,
    },
    Pin {
        diameter_mm: f64,
    },
}

/// Its top is at its own origin, and a target faces +x.
#[derive(Clone, Copy, Debug)]
pub struct Standard {
    shape: Shape,
    to_world: Isometry3<f64>,
}

impl Standard {
    /// Printed up to 2% off, bowed, and stood in the chuck by eye.
    pub fn target(square_mm: f64, top: f64, random: &mut impl Rng) -> Self {
        let mut within = |most: f64| random.random_range(-most..most);
        let shape = Shape::Target {
            square_mm: Vector2::new(1.0 + within(0.02), 1.0 + within(0.02)) * square_mm,
            skew: within(0.004),
            wander: within(0.02),
            bow: within(0.002) / square_mm,
        };
        let place = Vector3::new(within(0.3), within(0.5), top / square_mm) * square_mm;
        Self { shape, to_world: Isometry3::new(place, Vector3::new(within(0.02), within(0.01), within(0.15))) }
    }

    /// With the run-out of a chuck.
    pub fn pin(diameter_mm: f64, top: f64, random: &mut impl Rng) -> Self {
        let mut lateral =
            |most: f64| Vector3::from_fn(|axis, _| random.random_range(-most..most) * f64::from(axis < 2));
        Self {
            shape: Shape::Pin { diameter_mm },
            to_world: Isometry3::new(lateral(0.05) + Vector3::z() * top, lateral(0.003)),
        }
    }

    /// Where a line of sight passes: on the target in squares, and for a pin beside and above its top.
    fn place(&self, view: &View, pixel: Point2<f64>) -> Point2<f64> {
        let ray = view.ray(pixel);
        let (from, along) = (
            self.to_world.inverse_transform_point(&ray.origin),
            self.to_world.inverse_transform_vector(&ray.direction),
        );
        match self.shape {
            Shape::Target { square_mm, skew, wander, bow } => {
                let at = (0..3).fold(Default::default(), |near: Vector3<f64>, _| {
                    from.coords + along * ((bow * near.y * near.y - from.x) / along.x)
                });
                let (column, row) = (at.y / square_mm.x, -at.z / square_mm.y);
                Point2::new(f64::from(COLUMNS) / 2.0 + column + skew * row, row + wander * (0.9 * row).sin())
            }
            Shape::Pin { .. } => {
                let abreast = Ray { origin: from, direction: along }.abreast_of_z();
                Point2::new(abreast.coords.xy().norm(), abreast.z)
            }
        }
    }

    fn brightness(&self, place: Point2<f64>, studio: &Studio, lights: Lights) -> f32 {
        let reflects = match self.shape {
            Shape::Target { .. } => (place.y > -0.5).then(|| if target::is_inked(place) { INK } else { PAPER }),
            Shape::Pin { diameter_mm } => (place.y < 0.0 && place.x < diameter_mm / 2.0).then_some(1.0),
        };
        let behind = lights.front * studio.backdrop + lights.back * studio.backlight;
        reflects.map_or(behind, |reflects| reflects * studio.brightness * lights.front)
    }

    /// The light on the sensor.
    pub fn expose(&self, studio: &Studio, view: &View, lights: Lights) -> [FloatImage; 3] {
        let (width, height) = (view.lens.width as usize, view.lens.height as usize);
        let corner = |index: usize| Point2::new(index % (width + 1), index / (width + 1)).cast();
        let corners: Vec<_> =
            (0..(width + 1) * (height + 1)).into_par_iter().map(|index| self.place(view, corner(index))).collect();
        let at = |place: Point2<f64>| self.brightness(place, studio, lights);
        let levels: Vec<f32> = corners.par_iter().map(|place| at(*place)).collect();
        let light = FloatImage::from_fn(width, height, |x, y| {
            let [first, right, below, last] = [0, 1, width + 1, width + 2].map(|step| y * (width + 1) + x + step);
            let within = |sample: u32| {
                let [across, down] =
                    [sample, sample * 7 % SAMPLES].map(|step| (f64::from(step) + 0.5) / f64::from(SAMPLES));
                at(corners[first]
                    + (corners[right] - corners[first]) * across
                    + (corners[below] - corners[first]) * down)
            };
            let is_even = [right, below, last].iter().all(|&other| levels[other] == levels[first]);
            let mean = if is_even { levels[first] } else { (0..SAMPLES).map(within).sum::<f32>() / SAMPLES as f32 };
            mean * (1.0 + studio.falloff[0] * (2.0 * x as f32 / width as f32 - 1.0))
        });
        let focused = sensor::focus(&light, studio);
        [focused.clone(), focused.clone(), focused]
    }
}
