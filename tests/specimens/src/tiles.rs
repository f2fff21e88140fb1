//! A line profiler's maps of an arched tile on a platform, with shaking, stray light and lost returns.

use nalgebra::{Rotation2, Vector2};
use pitchline_imaging::float_image::FloatImage;
use rand::prelude::*;
use rand_distr::StandardNormal;

/// Places are in millimetres from the tile's middle, along its straight side and across its arch.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// An ellipse with these half axes and steep walls. A negative depth is a bulge, and one beyond the tile a chip.
    Pit { centre: [f64; 2], half_axes: [f64; 2], depth: f64 },
    /// It winds right across the arch.
    Crack { at: f64, width: f64, depth: f64 },
    /// Only brighter or darker, by this share.
    Mark { centre: [f64; 2], half_axes: [f64; 2], contrast: f64 },
    /// The frames in this range of y, as shares of the map, are tilted by this slope.
    TiltedFrames { rows: [f64; 2], slope: f64 },
}

#[derive(Clone, Debug)]
pub struct Tile {
    pub size: [usize; 2],
    pub steps: [f64; 2],
    pub half_sides: [f64; 2],
    pub radius: f64,
    /// On the platform, in radians.
    pub turn: f64,
    /// The curvature of the side that should be straight.
    pub bow: f64,
    pub faults: Vec<Fault>,
}

pub struct Maps {
    /// NaN for no return.
    pub heights: FloatImage,
    pub luminance: FloatImage,
    pub is_faulty: Vec<bool>,
}

const PLATFORM: f64 = 1.0;
const TOP: f64 = 9.0;

impl Default for Tile {
    fn default() -> Self {
        Self {
            size: [700, 640],
            steps: [0.02; 2],
            half_sides: [5.0, 4.0],
            radius: 25.0,
            turn: 0.0,
            bow: 0.0,
            faults: Vec::new(),
        }
    }
}

fn within(place: Vector2<f64>, centre: [f64; 2], half_axes: [f64; 2]) -> Option<f64> {
    Some((place - Vector2::from(centre)).component_div(&Vector2::from(half_axes)).norm_squared())
        .filter(|&square| square < 1.0)
}

impl Tile {
    pub fn scan(&self, random: &mut StdRng) -> Maps {
        let ([width, height], turn) = (self.size, Rotation2::new(-self.turn));
        let (mut heights, mut luminance, mut is_faulty) = (Vec::new(), Vec::new(), Vec::new());
        for row in 0..height {
            let shake = 0.0007 * random.sample::<f64, _>(StandardNormal);
            for column in 0..width {
                let seen = Vector2::new(
                    (column as f64 - width as f64 / 2.0) * self.steps[0],
                    (row as f64 - height as f64 / 2.0) * self.steps[1],
                );
                let place = turn * seen;
                let is_on = place.x.abs() < self.half_sides[0] && place.y.abs() < self.half_sides[1];
                let top = TOP - self.radius
                    + (self.radius.powi(2) - place.y.powi(2)).sqrt()
                    + self.bow * place.x.powi(2) / 2.0;
                let (mut loss, mut shade) = (0.0, 0.0);
                for fault in self.faults.iter().filter(|_| is_on) {
                    match *fault {
                        Fault::Pit { centre, half_axes, depth } => {
                            loss += within(place, centre, half_axes)
                                .map_or(0.0, |square| depth * (1.0 - 0.7 * square.powi(3)))
                        }
                        Fault::Crack { at, width, depth }
                            if (place.x - at - 0.3 * (2.0 * place.y).sin()).abs() < width / 2.0 =>
                        {
                            loss += depth
                        }
                        Fault::Mark { centre, half_axes, contrast } => {
                            shade += within(place, centre, half_axes).map_or(0.0, |_| contrast)
                        }
                        Fault::TiltedFrames { rows, slope }
                            if (rows[0]..rows[1]).contains(&(row as f64 / height as f64)) =>
                        {
                            loss += slope * (seen.x + 2.0 * self.half_sides[0])
                        }
                        _ => {}
                    }
                }
                let level = if is_on { (top - loss).max(PLATFORM) } else { PLATFORM } + 0.004 * seen.x + shake;
                let stray = match random.random_range(0..2000) {
                    0 => f64::NAN,
                    1 => random.random_range(-0.5..0.5),
                    _ => 0.001 * random.sample::<f64, _>(StandardNormal),
                };
                heights.push((level + stray) as f32);
                let light = if level > PLATFORM + 0.5 {
                    0.5 - 0.006 * place.y.powi(2) * 16.0 / self.half_sides[1].powi(2)
                } else {
                    0.15
                };
                luminance.push((light * (1.0 + shade + 0.05 * random.sample::<f64, _>(StandardNormal))) as f32);
                is_faulty.push(loss != 0.0 || shade != 0.0);
            }
        }
        Maps {
            heights: FloatImage { width, height, values: heights },
            luminance: FloatImage { width, height, values: luminance },
            is_faulty,
        }
    }
}
