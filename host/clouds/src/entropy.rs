//! Of several neighbourhoods of a point, the one that is most clearly a line, a plane or a ball.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};
use nalgebra::Vector3;

use crate::Point;
use crate::lanes::{PACKET, dot, each, exp_series, ln};
use crate::nearest::Packet;
use crate::principal::{either, principal_axes, variances};
use crate::shape::Shape;

/// The sizes of neighbourhood that are tried. Fewer points always look flat, whatever the noise.
const SIZES: [usize; 6] = [20, 25, 30, 36, 43, LARGEST];
pub const LARGEST: usize = 50;

type Triple<S> = [f64x8<S>; 3];

/// One neighbourhood in each lane. Its points are weighted by a Gaussian as wide as itself.
#[derive(Clone, Copy)]
struct Trial<S: Simd> {
    centre: Triple<S>,
    covariance: [Triple<S>; 3],
    /// Infinite for points that span nothing.
    entropy: f64x8<S>,
}

/// `nearest` is in order of distance. Each size is a lane.
pub fn least_entropy(nearest: impl IntoIterator<Item = Point>) -> Option<Shape> {
    let nearest: Vec<Point> = nearest.into_iter().take(LARGEST).collect();
    let origin = *nearest.first()?;
    let sizes: [f64; PACKET] = each(|lane| SIZES[lane.min(SIZES.len() - 1)].min(nearest.len()) as f64);
    dispatch!(Level::new(), simd => {
        let mut offsets = [[f64x8::splat(simd, 0.0); 3]; LARGEST];
        for (lanes, offset) in offsets.iter_mut().zip(nearest.iter().map(|point| point - origin)) {
            *lanes = [f64x8::splat(simd, offset.x), f64x8::splat(simd, offset.y), f64x8::splat(simd, offset.z)];
        }
        let trial = Trial::of(&offsets[..nearest.len()], f64x8::simd_from(simd, sizes));
        let best = (0..PACKET).min_by(|&a, &b| trial.entropy[a].total_cmp(&trial.entropy[b]))?;
        trial.shapes([origin; PACKET])[best]
    })
}

/// The same for each point of a packet. Each point is a lane.
pub(crate) fn least_entropies(packet: &Packet) -> [Option<Shape>; PACKET] {
    let count = packet.count().min(LARGEST);
    dispatch!(Level::new(), simd => {
        let coordinates = packet.coordinates::<LARGEST>();
        let origins = load(simd, &coordinates[0]);
        let mut offsets = [[f64x8::splat(simd, 0.0); 3]; LARGEST];
        for (offset, neighbours) in offsets.iter_mut().zip(&coordinates) {
            *offset = minus(load(simd, neighbours), origins);
        }
        let mut best = Trial::none(simd);
        for size in SIZES.map(|size| size.min(count)) {
            best = best.or_better(Trial::of(&offsets[..size], f64x8::splat(simd, size as f64)));
        }
        best.shapes(each(|lane| coordinates[0].map(|lanes| lanes[lane]).into()))
    })
}

impl<S: Simd> Trial<S> {
    #[inline(always)]
    fn none(simd: S) -> Self {
        let zero = f64x8::splat(simd, 0.0);
        Self { centre: [zero; 3], covariance: [[zero; 3]; 3], entropy: zero + f64::INFINITY }
    }

    /// Each lane takes its first `sizes` points. They are offsets from the first, which keeps the sums' precision far
    /// from the origin.
    #[inline(always)]
    fn of(offsets: &[Triple<S>], sizes: f64x8<S>) -> Self {
        let (centre, covariance) = weighted_moments(offsets, sizes);
        let entropy = entropy(variances(covariance));
        let trace = covariance[0][0] + covariance[1][1] + covariance[2][2];
        let spans_something = sizes.simd_ge(3.0) & trace.simd_gt(0.0) & entropy.is_finite();
        Self { centre, covariance, entropy: spans_something.select(entropy, f64x8::splat(sizes.simd, f64::INFINITY)) }
    }

    #[inline(always)]
    fn or_better(mut self, other: Self) -> Self {
        let is_better = other.entropy.simd_lt(self.entropy);
        self.entropy = self.entropy.min(other.entropy);
        self.centre = either(is_better, other.centre, self.centre);
        for (row, better) in self.covariance.iter_mut().zip(other.covariance) {
            *row = either(is_better, better, *row);
        }
        self
    }

    #[inline(always)]
    fn shapes(&self, origins: [Point; PACKET]) -> [Option<Shape>; PACKET] {
        let principal = principal_axes(self.covariance);
        each(|lane| {
            let own = |triple: &Triple<S>| Vector3::new(triple[0][lane], triple[1][lane], triple[2][lane]);
            self.entropy[lane].is_finite().then(|| Shape {
                centre: origins[lane] + own(&self.centre),
                variances: own(&principal.variances).into(),
                axes: principal.axes.each_ref().map(own),
            })
        })
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, [x, y, z]: &[[f64; PACKET]; 3]) -> Triple<S> {
    [f64x8::from_slice(simd, x), f64x8::from_slice(simd, y), f64x8::from_slice(simd, z)]
}

#[inline(always)]
fn minus<S: Simd>(a: Triple<S>, b: Triple<S>) -> Triple<S> {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

/// The mean and the covariance, under a Gaussian with the points' own centre and variance.
#[inline(always)]
fn weighted_moments<S: Simd>(points: &[Triple<S>], sizes: f64x8<S>) -> (Triple<S>, [Triple<S>; 3]) {
    let zero = f64x8::splat(sizes.simd, 0.0);
    let mut sum = [zero; 3];
    let mut squares = zero;
    for (rank, &point) in (0u32..).zip(points) {
        let point = either(sizes.simd_gt(f64::from(rank)), point, [zero; 3]);
        sum = [sum[0] + point[0], sum[1] + point[1], sum[2] + point[2]];
        squares += dot(point, point);
    }
    let share = sizes.recip();
    let centre = [sum[0] * share, sum[1] * share, sum[2] * share];
    let variance = squares * share - dot(centre, centre);

    // The weight is the sixteenth power of a short series.
    let falloff = (-0.5 / 16.0) / variance;
    let mut weights = [zero; LARGEST];
    for ((rank, &point), weight) in (0u32..).zip(points).zip(&mut weights) {
        let offset = minus(point, centre);
        let root = exp_series((dot(offset, offset) * falloff).max(-1.0), 4);
        let fourth = (root * root) * (root * root);
        *weight = sizes.simd_gt(f64::from(rank)).select((fourth * fourth) * (fourth * fourth), zero);
    }

    // A loop of its own, so that the sums do not wait for each weight's long chain of products.
    let mut total = zero;
    let mut sums = [zero; 9];
    for (&[x, y, z], &weight) in points.iter().zip(&weights) {
        let [wx, wy, wz] = [weight * x, weight * y, weight * z];
        total += weight;
        for (sum, (a, b)) in sums.iter_mut().zip([
            (weight, x),
            (weight, y),
            (weight, z),
            (wx, x),
            (wy, y),
            (wz, z),
            (wx, y),
            (wx, z),
            (wy, z),
        ]) {
            *sum = a.mul_add(b, *sum);
        }
    }
    let per_weight = total.recip();
    let [x, y, z, xx, yy, zz, xy, xz, yz] = each(
        #[inline(always)]
        |term| sums[term] * per_weight,
    );
    let [xy, xz, yz] = [xy - x * y, xz - x * z, yz - y * z];
    let covariance = [[xx - x * x, xy, xz], [xy, yy - y * y, yz], [xz, yz, zz - z * z]];
    ([x, y, z], covariance)
}

/// Of how much a shape is a line, a plane and a ball (Demantké et al. 2011).
#[inline(always)]
fn entropy<S: Simd>(variances: Triple<S>) -> f64x8<S> {
    let wide = (variances[1] / variances[0]).sqrt();
    let thick = (variances[2] / variances[0]).sqrt();
    let mut entropy = f64x8::splat(wide.simd, 0.0);
    for share in [-wide + 1.0, wide - thick, thick] {
        let share = share + 1e-10;
        entropy -= share * ln(share);
    }
    entropy
}

#[cfg(test)]
mod tests {
    use nalgebra::Matrix3;
    use rand::prelude::*;

    use super::*;
    use crate::packets::Packets;

    /// The shape that the first of the points is given.
    fn at_first(points: &[Point]) -> Option<Shape> {
        let packets = Packets::new(points);
        packets.in_cloud_order(packets.nearest_to_all(LARGEST, least_entropies))[0]
    }

    /// The entropy and the variances, by the definition.
    fn plainly(points: &[Point]) -> (f64, Vec<f64>) {
        let plain = Shape::of(points.iter().copied()).unwrap();
        let weight =
            |point: &Point| (-0.5 * (point - plain.centre).norm_squared() / plain.variances.iter().sum::<f64>()).exp();
        let total: f64 = points.iter().map(weight).sum();
        let mean: Vector3<f64> = points.iter().map(|point| point.coords * weight(point) / total).sum();
        let square = |point: &Point| (point.coords - mean) * (point.coords - mean).transpose() * weight(point) / total;
        let mut variances =
            Vec::from(points.iter().map(square).sum::<Matrix3<f64>>().symmetric_eigenvalues().as_slice());
        variances.sort_by(|a, b| b.total_cmp(a));
        let [long, wide, thick] = [0, 1, 2].map(|axis| (variances[axis] / variances[0]).sqrt());
        (-[long - wide, wide - thick, thick].iter().map(|share| share * share.ln()).sum::<f64>(), variances)
    }

    #[test]
    fn the_neighbourhood_is_the_one_that_the_definition_gives() {
        let mut random = StdRng::seed_from_u64(30);
        for _ in 0..300 {
            let (count, unit) = (random.random_range(10..70), 10f64.powi(random.random_range(-6..6)));
            let sides = Vector3::new(1.0, random.random_range(0.1..1.0), random.random_range(0.01..1.0)) * unit;
            let turn = nalgebra::Rotation3::new(Vector3::from_fn(|_, _| random.random_range(-2.0..2.0)));
            let any = |_| Point::from(turn * sides.map(|side| random.random_range(-side..side)));
            let mut points: Vec<Point> = (0..count).map(any).collect();
            let first = points[0];
            points.sort_by(|a, b| (a - first).norm().total_cmp(&(b - first).norm()));
            let all = SIZES.map(|size| plainly(&points[..count.min(size)]));
            let least = all.iter().map(|each| each.0).fold(f64::MAX, f64::min);
            for found in [least_entropy(points.iter().copied()), at_first(&points)].map(Option::unwrap) {
                let is_found =
                    |variances: &[f64]| (0..3).all(|axis| (variances[axis] / found.variances[axis] - 1.0).abs() < 1e-3);
                assert!(all.iter().any(|each| each.0 < least + 2e-3 && is_found(&each.1)));
            }
        }
    }

    #[test]
    fn points_that_span_nothing_have_no_shape() {
        for points in [&[Point::origin(); 30][..], &[Point::origin(), Point::new(1.0, 0.0, 0.0)]] {
            assert!(least_entropy(points.iter().copied()).is_none() && at_first(points).is_none());
        }
    }
}
