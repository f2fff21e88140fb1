//! Local point density estimation (LPDE): finds scratches where a splat cloud is dense along a line.
//!
//! A dense point must meet three constraints: it is denser at the small scale than at the large one, the dense points
//! around it lie along a line, and its cluster is long, thin and well filled.

use std::f64::consts::PI;

use nalgebra::{Vector2, Vector3};
use pitchline_clouds::Point;
use pitchline_clouds::cluster::dbscan;
use pitchline_clouds::neighbours::Neighbours;
use pitchline_clouds::packets::Packets;
use pitchline_clouds::shape::Shape;
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::{Spread, quantile, robust_fit};
use pitchline_numerics::units::wrap_angle;

use crate::fit::Fit;
use crate::helicoid::{HelicalCoordinates, Helicoid};

/// The small radius holds this many points on sound surface.
const SMALL_COUNT: usize = 16;
const LARGE_OVER_SMALL: f64 = 3.0;
/// In standard deviations: of the cloud's density, and of the counting noise in the two scales' difference.
const DENSITY_SIGMAS: f64 = 2.0;
const DIFFERENCE_SIGMAS: f64 = 2.5;
const LEAST_LINEARITY: f64 = 0.7;
const LEAST_ASPECT: f64 = 4.0;
const FEWEST_POINTS: usize = 60;
/// The log-likelihood ratio of a scratch over chance. Among a million random points, some always line up.
const LEAST_EVIDENCE: f64 = 40.0;

#[derive(Clone, Debug)]
pub struct Scratch {
    pub centre: Point,
    pub length: f64,
    pub width: f64,
    pub ends: [Point; 2],
    /// The mean gap along it between the points that it adds to the surface.
    pub resolution: f64,
    /// Millimetres along the scratch from its centre, and the density there as a multiple of the surroundings'.
    pub profile: Vec<[f64; 2]>,
}

/// The points on the thread's surface, thinned where a place on the tooth is denser than usual on every turn. A scanner
/// that looks down on the thread makes its crests and roots so, and they are lines too. `places[i]` is `points[i]`'s.
pub fn evened(fit: &Fit, points: &[Point], places: &[HelicalCoordinates]) -> Vec<Point> {
    const BANDS: usize = 40;
    let profile = &fit.helicoid.profile;
    let on_surface = || {
        points
            .iter()
            .zip(places)
            .filter(|(_, place)| fit.span.contains(place.height) && place.distance.abs() < 2.0 * fit.tolerance())
    };
    let band = |place: &HelicalCoordinates| (((place.on_tooth + 0.5) * BANDS as f64) as usize).min(BANDS - 1);
    let offset = |edge: usize| profile.offset_at(edge as f64 / BANDS as f64 - 0.5);
    let radius = |edge: usize| profile.radius(offset(edge));
    let widths: [f64; BANDS] =
        std::array::from_fn(|band| (radius(band + 1) - radius(band)).hypot(offset(band + 1) - offset(band)));
    let mut densities = [0.0; BANDS];
    on_surface().for_each(|(_, place)| densities[band(place)] += 1.0 / widths[band(place)]);
    let (most, mut due) = (1.2 * quantile(&mut densities.clone(), 0.3), [0.0; BANDS]);
    let keep = |(point, place): (&Point, &HelicalCoordinates)| {
        let due = &mut due[band(place)];
        *due = *due % 1.0 + (most / densities[band(place)]).min(1.0);
        (*due >= 1.0).then_some(*point)
    };
    on_surface().filter_map(keep).collect()
}

/// `points` lie on the part's surface.
pub fn scratches(points: &[Point]) -> Vec<Scratch> {
    let neighbours = Neighbours::new(points);
    scratches_at_scale(&neighbours, neighbours.radius_holding(SMALL_COUNT), f64::MAX)
}

/// The length of the scratch that runs through `place`, on a piece of thread whose points lie `spacing` apart where it is
/// sound. The piece is first laid flat, since a scratch across the teeth is no line in space.
pub fn length_through(helicoid: &Helicoid, points: &[Point], spacing: f64, place: &Point) -> Option<f64> {
    const STEPS: usize = 64;
    let pitch = helicoid.pitch();
    let radius = |step: usize| helicoid.profile.radius(helicoid.offset(pitch * step as f64 / STEPS as f64));
    let mut along_profile = vec![0.0];
    for step in 0..STEPS {
        along_profile.push(along_profile[step] + (radius(step + 1) - radius(step)).hypot(pitch / STEPS as f64));
    }
    let middle = helicoid.locate(place);
    let laid_flat = |point: &Point| {
        let own = helicoid.locate(point);
        let turn = wrap_angle(own.angle - middle.angle);
        let level = (own.height - helicoid.rise() * (middle.angle + turn)) / pitch;
        let steps = (level - level.floor()) * STEPS as f64;
        let step = (steps as usize).min(STEPS - 1);
        let within = along_profile[step] + (along_profile[step + 1] - along_profile[step]) * (steps - step as f64);
        Point::new(turn * middle.radius, level.floor() * along_profile[STEPS] + within, 0.0)
    };
    let flat: Vec<Point> = points.iter().map(laid_flat).collect();
    // Most of so small a piece's points may lie on the scratch, so their median is not what is usual.
    let found = scratches_at_scale(
        &Neighbours::new(&flat),
        spacing * (SMALL_COUNT as f64 / PI).sqrt(),
        1.6 * SMALL_COUNT as f64,
    );
    let is_through = |scratch: &Scratch| (scratch.centre - laid_flat(place)).norm() < 0.35 * scratch.length;
    found.into_iter().find(is_through).map(|scratch| scratch.length)
}

/// A disc of radius `small` holds `SMALL_COUNT` points of sound surface, and one with `surely_dense` is denser.
fn scratches_at_scale(neighbours: &Neighbours, small: f64, surely_dense: f64) -> Vec<Scratch> {
    if !small.is_normal() {
        return Vec::new();
    }
    let large = LARGE_OVER_SMALL * small;
    // Densities are kept as points to a small disc.
    let counts = Packets::new(&neighbours.points).within_all(small, |found| found.len() as f64).by_point();
    let threshold = Spread::of(counts.iter().copied()).above(DENSITY_SIGMAS).min(surely_dense);
    let stands_out = |index: usize, point: &Point| {
        counts[index] > threshold && {
            let around = neighbours.within(point, large).len() as f64 / LARGE_OVER_SMALL.powi(2);
            counts[index] - around > DIFFERENCE_SIGMAS * around.sqrt()
        }
    };
    let dense = neighbours.partition(stands_out).0;
    let among_dense = Neighbours::new(&dense);
    let is_linear = |_, point: &Point| {
        Shape::of(among_dense.within(point, large).iter().map(|&index| dense[index]))
            .is_some_and(|shape| shape.linearity() > LEAST_LINEARITY)
    };
    let linear = among_dense.partition(is_linear).0;
    let mut clusters = dbscan(&linear, large, 8);
    clusters.retain(|cluster| cluster.len() >= FEWEST_POINTS);
    clusters.sort_by_key(|cluster| std::cmp::Reverse(cluster.len()));
    let mut found: Vec<Scratch> = Vec::new();
    for cluster in clusters {
        let members: Vec<Point> = cluster.iter().map(|&index| linear[index]).collect();
        let Some(scratch) = measure(&members, neighbours, large) else { continue };
        if found.iter().all(|other| (other.centre - scratch.centre).norm() > large) {
            found.push(scratch);
        }
    }
    found
}

/// A parabola in space, which follows the part's curve: `along` runs on the cluster's long axis.
struct Curve {
    shape: Shape,
    sideways: [[f64; 3]; 2],
}

impl Curve {
    fn through(points: &[Point]) -> Option<Self> {
        let shape = Shape::of(points.iter().copied())?;
        let fit = |axis: usize| {
            let offsets = points.iter().map(|point| point - shape.centre);
            let rows: Vec<_> =
                offsets.map(|offset| (powers(offset.dot(&shape.axes[0])), offset.dot(&shape.axes[axis]))).collect();
            robust_fit(&rows).map(|(terms, _)| terms)
        };
        Some(Self { shape, sideways: [fit(1)?, fit(2)?] })
    }

    fn at(&self, along: f64) -> Point {
        let sideways =
            Vector2::from(self.sideways.map(|terms| Vector3::from(terms).dot(&Vector3::from(powers(along)))));
        self.shape.centre
            + self.shape.axes[0] * along
            + self.shape.axes[1] * sideways.x
            + self.shape.axes[2] * sideways.y
    }

    /// How far along the curve a point lies, and how far beside it.
    fn locate(&self, point: &Point) -> (f64, f64) {
        let along = (point - self.shape.centre).dot(&self.shape.axes[0]);
        (along, (point - self.at(along)).norm())
    }
}

fn powers(along: f64) -> [f64; 3] {
    [1.0, along, along * along]
}

fn measure(members: &[Point], neighbours: &Neighbours, large: f64) -> Option<Scratch> {
    let curve = Curve::through(members)?;
    let located: Vec<(f64, f64)> = members.iter().map(|point| curve.locate(point)).collect();
    let half_width = 1.15 * quantile(&mut located.iter().map(|each| each.1).collect::<Vec<_>>(), 0.85);
    let mut alongs: Vec<f64> = located.iter().map(|each| each.0).collect();
    let core = Interval { min: quantile(&mut alongs, 0.05), max: quantile(&mut alongs, 0.95) };
    if core.width() < LEAST_ASPECT * 2.0 * half_width || core.width() < large {
        return None;
    }
    let searched = core.grown(2.0 * large + 0.5 * core.width());
    let near = neighbours.within(&curve.at(core.middle()), 0.7 * searched.width());
    let (mut strip, mut beside) = (Vec::new(), Vec::new());
    for point in near.iter().map(|&index| neighbours.points[index]) {
        let (along, aside) = curve.locate(&point);
        if aside < half_width && searched.contains(along) {
            strip.push(along);
        } else if core.contains(along) && (2.0 * half_width..5.0 * half_width).contains(&aside) {
            beside.push(point - curve.at(along).coords);
        }
    }
    strip.sort_by(f64::total_cmp);
    let inside = strip.iter().filter(|&&along| core.contains(along)).count() as f64 / core.width();
    // The fuller side sets the background: on the other, the cloud may simply end.
    let across = Shape::of(beside.iter().flat_map(|&offset| [offset, -offset]))?.axes[0];
    let on_one_side = beside.iter().filter(|offset| offset.coords.dot(&across) > 0.0).count();
    let outside = on_one_side.max(beside.len() - on_one_side) as f64 / (1.5 * core.width());
    let evidence = core.width() * (inside * (inside / outside).ln() - inside + outside);
    if inside < 2.0 * outside || evidence < LEAST_EVIDENCE {
        return None;
    }
    // The ends are where a Poisson process most likely changes its rate.
    let even_rate = (inside - outside) / (inside / outside).ln();
    let surplus = |index: &usize| *index as f64 - even_rate * strip[*index];
    let middle = strip.partition_point(|&along| along < core.middle());
    let start = strip[(0..middle).min_by(|a, b| surplus(a).total_cmp(&surplus(b)))?];
    let end = strip[(middle..strip.len()).max_by(|a, b| surplus(a).total_cmp(&surplus(b)))?];
    let node = |step: u8| curve.at(start + (end - start) * f64::from(step) / 16.0);
    let bin = searched.width() / 40.0;
    let density = |step: u8| {
        let from = searched.min + f64::from(step) * bin;
        let count = strip.partition_point(|&along| along < from + bin) - strip.partition_point(|&along| along < from);
        [from + (bin - start - end) / 2.0, count as f64 / (bin * outside)]
    };
    Some(Scratch {
        centre: node(8),
        length: (0..16).map(|step| (node(step + 1) - node(step)).norm()).sum(),
        width: 2.0 * half_width,
        ends: [node(0), node(16)],
        resolution: 1.0 / (inside - outside),
        profile: (0..40).map(density).collect(),
    })
}
