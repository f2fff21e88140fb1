//! A first axis for a turned part, from its normals.

use nalgebra::{IsometryMatrix3, Vector3, Vector5};
use pitchline_clouds::motion::{Facet, Screw};
use pitchline_clouds::shape::Shape;
use pitchline_clouds::thinned;
use pitchline_metrology::helicoid::axis_frame;
use pitchline_numerics::least_squares::NormalEquations;
use rayon::prelude::*;

/// An axis about which each facet either turns, or screws with this rise a radian.
#[derive(Clone, Copy)]
struct Guess {
    world_to_axis: IsometryMatrix3<f64>,
    rise: f64,
}

/// Flats pull a motion off the axis. So one is fitted to every stretch of the part, and the one is taken that suits the
/// normals best on a scale of logarithms: a few exact ones outweigh many near ones.
pub fn turning(facets: &[Facet], whole: &Shape) -> Option<IsometryMatrix3<f64>> {
    let mut sorted = facets.to_vec();
    sorted.sort_by(|a, b| whole.axes[0].dot(&a.point.coords).total_cmp(&whole.axes[0].dot(&b.point.coords)));
    let stretches: Vec<&[Facet]> =
        [1, 2, 4, 7].into_iter().flat_map(|count| sorted.chunks(sorted.len().div_ceil(count))).collect();
    let few = thinned(facets, 1500);
    let judged = |stretch: &&[Facet]| {
        let screw = Screw::fit(&thinned(stretch, 1000), 8)?;
        let guess = Guess { world_to_axis: axis_frame(screw.point, screw.direction), rise: 0.0 }.polished(&few)?;
        Some((few.iter().map(|facet| (guess.residual(facet, true).0.abs() + 0.003).ln()).sum::<f64>(), guess))
    };
    let all: Vec<_> = stretches.par_iter().filter_map(judged).collect();
    all.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1.world_to_axis)
}

impl Guess {
    /// How far a normal is from square to the motion, and the slopes of that by shift, tilt and rise.
    fn residual(&self, facet: &Facet, may_turn: bool) -> (f64, Vector5<f64>) {
        let (p, n) = (self.world_to_axis * facet.point, self.world_to_axis * facet.normal);
        let (turning, radius) = (p.x * n.y - p.y * n.x, p.coords.xy().norm().max(1e-9));
        let along = if may_turn && turning.abs() < (turning + self.rise * n.z).abs() { 0.0 } else { n.z };
        let slopes = Vector5::new(n.y, -n.x, p.z * n.x - p.x * n.z, p.z * n.y - p.y * n.z, along);
        ((turning + self.rise * along) / radius, slopes / radius)
    }

    /// Gauss-Newton, heeding ever fewer of the normals that miss.
    fn polished(mut self, facets: &[Facet]) -> Option<Self> {
        for scale in [0.2, 0.1, 0.1, 0.05, 0.05, 0.03, 0.03, 0.02, 0.02] {
            let mut equations = NormalEquations::default();
            for (residual, slopes) in facets.iter().map(|facet| self.residual(facet, scale < 0.1)) {
                let weight = (1.0 + (residual / scale).powi(2)).powi(-2);
                equations.add_row(&slopes, -residual, weight);
            }
            let change = equations.damped(|_, _| 1e-6).solve()?;
            let moved = IsometryMatrix3::new(change.xy().push(0.0), Vector3::new(change[2], change[3], 0.0));
            self = Self { world_to_axis: moved * self.world_to_axis, rise: self.rise + change[4] };
        }
        Some(self)
    }
}
