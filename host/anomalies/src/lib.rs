//! Anomalies of a part's surface from a single cloud, with no training and no CAD model.
//!
//! 3D-CSAD (`csad`) marks the suspect places on a coarse grid. A reference surface is then fitted to the rest (`swept`
//! or `sheet`), and every point is held against it (`marks`).

mod axis;
mod chart;
mod components;
pub mod csad;
mod holes;
mod marks;
mod profiles;
mod rpca;
mod section;
mod sheet;
mod sweep;
mod swept;

pub use chart::Chart;
pub use holes::Hole;
pub use marks::Anomaly;
use nalgebra::Matrix3;
use pitchline_clouds::motion::Facet;
use pitchline_clouds::neighbours::Neighbours;
use pitchline_clouds::shape::Shape;
use pitchline_clouds::{Point, thinned};
use pitchline_metrology::helicoid::axis_frame;
use pitchline_numerics::stats::median;
use rayon::prelude::*;

pub const FEWEST_POINTS: usize = 1000;
/// The reference is found from at most this many points, and all are then held against it.
const MOST_SAMPLES: usize = 200_000;
/// A departure counts from this many standard deviations of the noise, and from this many millimetres.
const SIGMAS: f64 = 4.5;
const SMALLEST_DEPTH: f64 = 0.002;
/// Anomalies are few. A reference that misses more of the points than this does not describe the part.
const MOST_MISSED: f64 = 0.25;
/// A reference may miss by this many times the cloud's own noise, or by this share of the part's size.
const MOST_MISFIT: (f64, f64) = (3.0, 0.001);

/// How far a point lies from the reference, positive outwards, and how far a sound one may there.
#[derive(Clone, Copy, Debug)]
pub struct Deviation {
    pub distance: f32,
    pub tolerance: f32,
}

impl Deviation {
    fn new(distance: f64, noise: f64) -> Self {
        Self { distance: distance as f32, tolerance: (SIGMAS * noise).max(SMALLEST_DEPTH) as f32 }
    }

    /// Above 1 for a point that is off the reference.
    pub fn score(&self) -> f32 {
        self.distance.abs() / self.tolerance
    }
}

/// What the part would be without its anomalies.
trait Reference: Sync {
    fn deviation(&self, point: &Point) -> Deviation;
    fn chart(&self) -> Chart;
    fn features(&self) -> Vec<Feature>;
    /// The heights of the flat faces across the chart's axis, which the chart shows only edge-on.
    fn faces(&self) -> Vec<f64> {
        Vec::new()
    }
}

/// What the part was taken to be, or a stretch of it. Lengths are millimetres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature {
    /// The reference follows waves that are longer than this.
    Sheet {
        wavelength: f64,
    },
    Turned,
    Extruded,
    Thread {
        length: f64,
        pitch: f64,
    },
    Flats {
        length: f64,
    },
}

type Attempt<'a> = dyn Fn() -> Option<Box<dyn Reference>> + 'a;

/// What a sample of the cloud shows before any model is fitted.
struct Sample {
    points: Vec<Point>,
    /// The scatter about small planes.
    noise: f64,
    /// The most that a reference's scatter may be.
    most_misfit: f64,
}

pub struct Analysis {
    pub features: Vec<Feature>,
    pub chart: Chart,
    /// One for each point.
    pub deviations: Vec<Deviation>,
    pub anomalies: Vec<Anomaly>,
    pub holes: Vec<Hole>,
    /// The typical tolerance: nothing shallower is found.
    pub smallest_depth: f64,
}

/// `None` when the cloud is too small, or is not one turned, threaded, extruded or smooth part. `faceting` is how
/// far a mesh's flat faces may lie from the shape that they stand for, and no smaller departure counts.
pub fn analyse(points: &[Point], faceting: f64) -> Option<Analysis> {
    let sample = Some(thinned(points, MOST_SAMPLES)).filter(|sample| sample.len() >= FEWEST_POINTS)?;
    let neighbours = Neighbours::new(&sample);
    let shape_at = |point: &Point| {
        [16, 64, 256].into_iter().find_map(|count| Shape::around(&neighbours, point, count).filter(Shape::is_flat))
    };
    let probes = thinned(&sample, 4000);
    let shapes: Vec<Shape> = probes.par_iter().filter_map(shape_at).collect();
    let facets: Vec<Facet> = shapes.iter().map(|shape| Facet { point: shape.centre, normal: shape.normal() }).collect();
    let whole = Shape::of(facets.iter().map(|facet| facet.point)).filter(|_| 2 * shapes.len() > probes.len())?;
    let noise = 1.1 * median(shapes.iter().map(|shape| shape.variances[2].sqrt()));
    let most_misfit = (MOST_MISFIT.0 * noise).max(MOST_MISFIT.1 * whole.variances.iter().sum::<f64>().sqrt());
    let spacing = neighbours.radius_holding(marks::NEIGHBOURS) * (sample.len() as f64 / points.len() as f64).sqrt();
    // A mesh is flat within each face, and scatters only from one face to the next.
    let sample = Sample { points: sample, noise: noise.max(0.5 * faceting), most_misfit };

    let normals =
        facets.iter().map(|facet| facet.normal * facet.normal.transpose()).sum::<Matrix3<f64>>().symmetric_eigen();
    let lengthwise = normals.eigenvectors.column(normals.eigenvalues.imin()).into_owned();
    let square_to = |axis, range: std::ops::Range<f64>| {
        facets.iter().filter(|facet| range.contains(&facet.normal.dot(&axis).abs())).count() as f64
            / facets.len() as f64
    };
    let turned = || axis::turning(&facets, &whole).and_then(|axis| swept::fit(&sample, axis, sweep::Motion::Turn));
    let extruded = || swept::fit(&sample, axis_frame(whole.centre, lengthwise), sweep::Motion::Slide);
    let attempts: [(bool, &Attempt); 3] = [
        (square_to(whole.normal(), 0.0..0.3) < 0.1, &|| sheet::fit(&sample, &whole)),
        (true, &turned),
        (square_to(lengthwise, 0.0..0.2) > 0.6, &extruded),
    ];
    // Every reference that fits misses the anomalies. The right one misses little else, and has the least scatter.
    let deviation = |reference: &dyn Reference, point: &Point| {
        let deviation = reference.deviation(point);
        Deviation { tolerance: deviation.tolerance.max(faceting as f32), ..deviation }
    };
    let (few, mut best) = (thinned(&sample.points, 10_000), None::<(f64, _, _)>);
    for reference in attempts.into_iter().filter(|attempt| attempt.0).filter_map(|attempt| attempt.1()) {
        let deviations: Vec<Deviation> = few.par_iter().map(|point| deviation(&*reference, point)).collect();
        let missed = deviations.iter().filter(|each| each.score() > 1.0).count() as f64 / few.len() as f64;
        let tolerance = median(deviations.iter().map(|each| each.tolerance.into()));
        let cost = tolerance * (1.0 + 20.0 * missed);
        if missed < MOST_MISSED && best.as_ref().is_none_or(|(least, ..)| cost < 0.9 * least) {
            best = Some((cost, tolerance, reference));
        }
    }
    let (_, smallest_depth, reference) = best?;
    let deviations: Vec<Deviation> = points.par_iter().map(|point| deviation(&*reference, point)).collect();
    let anomalies = marks::anomalies(points, &deviations, spacing.max(3.0 * noise));
    Some(Analysis {
        features: reference.features(),
        holes: holes::holes(points, &reference.chart(), &reference.faces(), smallest_depth),
        chart: reference.chart(),
        deviations,
        anomalies,
        smallest_depth,
    })
}
