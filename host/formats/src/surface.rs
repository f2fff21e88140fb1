//! A mesh's faces, and points spread evenly over them.

use std::collections::HashMap;

use nalgebra::Point3;
use rand::prelude::*;

type Face = [Point3<f64>; 3];

const SAMPLES: f64 = 400_000.0;
/// A mesh is sampled more densely only up to this many points.
const MOST_SAMPLES: f64 = 8_000_000.0;
/// Faces that meet at less than this angle, in radians, stand for one curved surface. A larger one is an edge of the part.
const SMOOTH: f64 = 0.45;

pub struct Surface {
    pub(crate) faces: Vec<Face>,
}

fn area([a, b, c]: &Face) -> f64 {
    (b - a).cross(&(c - a)).norm() / 2.0
}

impl Surface {
    pub fn area(&self) -> f64 {
        self.faces.iter().map(area).sum()
    }

    fn usual_count(&self) -> f64 {
        SAMPLES.max(self.faces.len() as f64)
    }

    pub(crate) fn sampled(&self) -> Vec<Point3<f64>> {
        self.sample(self.usual_count())
    }

    /// With `density` points to a unit of area. `None` if the usual sample has about as many.
    pub fn sampled_more_densely(&self, density: f64) -> Option<Vec<Point3<f64>>> {
        let count = (density * self.area()).min(MOST_SAMPLES);
        (count > 1.3 * self.usual_count()).then(|| self.sample(count))
    }

    fn sample(&self, count: f64) -> Vec<Point3<f64>> {
        let density = count / self.area();
        let mut random = StdRng::seed_from_u64(0);
        let mut points = Vec::new();
        let mut due = 0.0;
        for face @ [a, b, c] in &self.faces {
            due += area(face) * density;
            while (points.len() as f64) < due {
                let outwards = random.random::<f64>().sqrt();
                let sideways = random.random::<f64>();
                points.push(a + (b.lerp(c, sideways) - a) * outwards);
            }
        }
        points
    }

    /// How far the flat faces lie from the curved surface that they stand for, on nearly all of it. A few folds, such as
    /// a dent's, do not count.
    pub(crate) fn faceting(&self) -> f64 {
        let mut first_at_edge = HashMap::new();
        let mut sags: Vec<(f64, f64)> = Vec::new();
        for face @ [a, b, c] in &self.faces {
            let Some(normal) = (b - a).cross(&(c - a)).try_normalize(0.0) else { continue };
            for [from, to] in [[a, b], [b, c], [c, a]] {
                let mut edge = [from, to].map(|corner| corner.map(|value| (value + 0.0).to_bits()).coords.data.0);
                edge.sort_unstable();
                let width = 2.0 * area(face) / (to - from).norm();
                let Some((other, other_width)) = first_at_edge.insert(edge, (normal, width)) else { continue };
                // An arc that turns by this angle over a face's width stands off it by an eighth of their product.
                let angle = normal.dot(&other).abs().min(1.0).acos();
                let narrower: f64 = width.min(other_width);
                sags.extend((angle < SMOOTH).then_some((angle * narrower / 8.0, narrower * (to - from).norm())));
            }
        }
        sags.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut left = 0.02 * self.area();
        let is_past_few = |(_, area): &&(f64, f64)| {
            left -= area;
            left < 0.0
        };
        // A twisted face, as on a flank, sags along both of its diagonals.
        sags.iter().find(is_past_few).map_or(0.0, |(sag, _)| 2.0 * sag)
    }
}
