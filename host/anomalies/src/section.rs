//! The curve that a swept part's points fall on when the sweep is undone, as short straight pieces.
//!
//! A piece counts only if points from all along the sweep back it. So steps, grooves and corners are part of the
//! curve, and a dent, which lies at one place of the sweep, is not.

use nalgebra::{Point2, Vector2};
use pitchline_clouds::neighbours::Neighbours;
use pitchline_clouds::shape::Shape;
use pitchline_clouds::{Point, thinned};
use pitchline_numerics::stats::{biweight, median, noise, quantile};
use rayon::prelude::*;

const FEWEST_MEMBERS: usize = 28;
/// The sweep is cut into this many sectors with equal numbers of points, and each half of a piece needs so
/// many, spread over half of the sweep.
const SECTORS: (usize, u32) = (16, 5);
/// A piece that is thicker than this share of its reach is no curve. A corner is thinner.
const THICKEST: f64 = 0.2;

/// A point in the section's plane, and how far along the sweep it was.
pub type Swept = (Point2<f64>, f64);

#[derive(Clone, Copy)]
pub struct Piece {
    centre: Point2<f64>,
    pub normal: Vector2<f64>,
    /// Away from the axis, or from the origin.
    outwards: Vector2<f64>,
    reach: f64,
    noise: f64,
}

pub struct Section {
    pub pieces: Vec<Piece>,
    centres: Neighbours<'static>,
    pub noise: f64,
}

fn in_space(place: &Point2<f64>) -> Point {
    Point::new(place.x, place.y, 0.0)
}

impl Section {
    /// `scatter` is that of the points about their surface, and `most_noise` the most that the curve may have.
    pub fn of(
        points: &[Swept],
        scatter: f64,
        most_noise: f64,
        outwards: impl Fn(&Point2<f64>) -> Vector2<f64> + Sync,
    ) -> Option<Self> {
        let places: Vec<Point> = points.iter().map(|each| in_space(&each.0)).collect();
        let mut positions: Vec<f64> = thinned(points, 2000).iter().map(|each| each.1).collect();
        let bounds: Vec<f64> =
            (1..SECTORS.0).map(|sector| quantile(&mut positions, sector as f64 / SECTORS.0 as f64)).collect();
        let piece = |members: &Vec<usize>| {
            // One far point would set the line's direction by itself.
            let middle = Point::from([0, 1, 2].map(|axis| median(members.iter().map(|&index| places[index][axis]))));
            let reach = 3.0 * median(members.iter().map(|&index| (places[index] - middle).norm()));
            let members: Vec<usize> =
                members.iter().copied().filter(|&index| (places[index] - middle).norm() <= reach).collect();
            let mut line = Shape::of(members.iter().map(|&index| places[index]))?;
            let aside = |line: &Shape, index: usize| line.axes[0].xy().perp(&(places[index] - line.centre).xy());
            let mut spread = 0.0;
            for _ in 0..3 {
                spread = noise(members.iter().map(|&index| aside(&line, index))) + 1e-12;
                line = Shape::weighted(
                    members.iter().map(|&index| (places[index], biweight(aside(&line, index), 4.7 * spread))),
                )?;
            }
            let on_line = members.iter().filter(|&&index| aside(&line, index).abs() < 3.0 * spread);
            let mut sectors = [0u32; 2];
            for &index in on_line {
                let half = usize::from(line.axes[0].dot(&(places[index] - line.centre)) > 0.0);
                sectors[half] |= 1 << bounds.partition_point(|&bound| bound < points[index].1);
            }
            let (centre, normal) = (line.centre.xy(), Vector2::new(-line.axes[0].y, line.axes[0].x));
            let outwards = outwards(&centre);
            let normal = normal * normal.dot(&outwards).signum();
            let is_backed = |half: &u32| {
                half.count_ones() >= SECTORS.1 && half.ilog2() - half.trailing_zeros() >= SECTORS.0 as u32 / 2
            };
            sectors.iter().all(is_backed).then(|| Piece {
                centre,
                normal,
                outwards,
                reach: 1.8 * line.variances[0].sqrt(),
                noise: spread,
            })
        };
        let mut pieces: Vec<Piece> = groups(&places, 6.0 * scatter).par_iter().filter_map(piece).collect();
        let thin = quantile(&mut pieces.iter().map(|piece| piece.noise).collect::<Vec<_>>(), 0.15).min(most_noise);
        pieces.retain(|piece| piece.noise < (3.0 * thin).max(THICKEST * piece.reach));
        let centres = Neighbours::owning(pieces.iter().map(|piece| in_space(&piece.centre)).collect());
        let section = Self { pieces, centres, noise: 0.0 };
        let distances = thinned(points, 5000).into_iter().filter_map(|(place, _)| {
            let piece = section.pieces[section.centres.nearest(&in_space(&place), 1).first()?.index];
            Some(piece.distance(&place)).filter(|distance| piece.noise < 3.0 * thin && distance.abs() < 8.0 * thin)
        });
        Some(noise(distances)).filter(|noise| noise.is_finite()).map(|noise| Self { noise, ..section })
    }

    /// Near the axis a turned face has too few points for pieces of its own, so its innermost pieces reach on to it.
    pub fn with_faces_to_axis(mut self) -> Self {
        let widest = self.pieces.iter().map(|piece| piece.centre.y).fold(0.0, f64::max);
        for piece in self.pieces.iter_mut().filter(|piece| piece.normal.x.abs() > 0.9 && piece.centre.y < 0.15 * widest)
        {
            piece.reach = piece.reach.max(piece.centre.y / 2.0);
        }
        self
    }

    /// The heights of a turned part's flat faces.
    pub fn faces(&self) -> Vec<f64> {
        let mut heights: Vec<f64> =
            self.pieces.iter().filter(|piece| piece.normal.x.abs() > 0.98).map(|piece| piece.centre.x).collect();
        heights.sort_by(f64::total_cmp);
        let level = heights.chunk_by(|a, b| b - a < self.noise).filter(|level| level.len() >= 5);
        level.map(|level| level[level.len() / 2]).collect()
    }

    /// The distance from the curve as it would go on for `reach` beyond its pieces.
    pub fn distance_if_continued(&self, place: &Point2<f64>, reach: f64) -> f64 {
        let near = self.centres.nearest(&in_space(place), 4).into_iter().filter(|found| found.distance < reach);
        let aside = |piece: &Piece| piece.normal.dot(&(place - piece.centre)).abs();
        near.map(|found| aside(&self.pieces[found.index])).fold(f64::MAX, f64::min)
    }

    /// The piece that a place fits best, the signed distance from it, and the noise there.
    pub fn nearest(&self, place: &Point2<f64>) -> (usize, f64, f64) {
        let of_piece =
            |index: usize| (index, self.pieces[index].distance(place), self.noise.max(0.7 * self.pieces[index].noise));
        let near = self.centres.nearest(&in_space(place), 4);
        let mut best = (0, f64::MAX, self.noise);
        for each in near.iter().map(|found| of_piece(found.index)) {
            // The nearest piece stands unless the place is off it, so that sound points keep their true scatter.
            if best.1.abs() > 3.0 * best.2 && each.1.abs() / each.2 < best.1.abs() / best.2 {
                best = each;
            }
        }
        // A short piece's direction is too rough to tell the side of a far place.
        if let Some(closest) = near.first().map(|found| &self.pieces[found.index])
            && best.1.abs() > closest.reach.max(4.0 * best.2)
        {
            best.1 = best.1.copysign((place - closest.centre).dot(&closest.outwards));
        }
        best
    }
}

impl Piece {
    fn distance(&self, place: &Point2<f64>) -> f64 {
        let offset = place - self.centre;
        let (aside, beyond) = (self.normal.dot(&offset), (self.normal.perp(&offset).abs() - 2.0 * self.reach).max(0.0));
        (aside * aside + beyond * beyond).sqrt().copysign(aside)
    }
}

/// Overlapping groups that cover all the places, each at least `radius` wide and with enough members for a line.
fn groups(places: &[Point], radius: f64) -> Vec<Vec<usize>> {
    let (neighbours, mut is_covered, mut groups) = (Neighbours::new(places), vec![false; places.len()], Vec::new());
    for (seed, place) in places.iter().enumerate() {
        if is_covered[seed] {
            continue;
        }
        let nearest = neighbours.nearest(place, FEWEST_MEMBERS);
        let reach = nearest[nearest.len() - 1].distance;
        let members = if reach < radius {
            neighbours.within(place, radius)
        } else {
            nearest.iter().map(|found| found.index).collect()
        };
        members
            .iter()
            .filter(|&&index| (places[index] - place).norm() <= 0.8 * reach.max(radius))
            .for_each(|&index| is_covered[index] = true);
        groups.push(thinned(&members, 4 * FEWEST_MEMBERS));
    }
    groups
}
