//! Places within a part's surface that have no points. Where the cloud simply ends, there is no hole.

use std::f64::consts::TAU;

use pitchline_clouds::{Point, thinned};
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::quantile;

use crate::chart::Chart;

const MOST_POINTS: usize = 1_000_000;
/// The cells of the finest raster hold this many points on average. Coarser ones serve where the cloud is sparser.
const POINTS_PER_CELL: f64 = 4.0;
const SCALES: [f64; 4] = [1.0, 2.0, 4.0, 8.0];
/// A hole is three by three cells that are empty, where its surroundings would put so many points.
const FEWEST_MISSING: f32 = 27.0;

#[derive(Clone, Copy, Debug)]
pub struct Hole {
    pub centre: Point,
    pub length: f64,
}

/// A point, and where it lies on a flat chart.
type Charted = ([f64; 2], Point);

/// `faces` are the heights of flat faces across the chart's axis, which hold points within `tolerance`.
pub fn holes(points: &[Point], chart: &Chart, faces: &[f64], tolerance: f64) -> Vec<Hole> {
    let points = thinned(points, MOST_POINTS);
    let on_chart = |point: &Point| {
        let [along, around, _] = chart.place(point);
        ([along, around], *point)
    };
    let mut holes = in_chart(points.iter().map(on_chart).collect(), chart.radius.map(|radius| TAU * radius), None);
    for &face in faces {
        let own = points.iter().map(|point| (chart.world_to_own * point, *point));
        let on_face =
            own.filter(|(own, _)| (own.z - face).abs() < 2.0 * tolerance).map(|(own, point)| ([own.x, own.y], point));
        // What a face surrounds at the axis is a shank or a bore.
        holes.extend(in_chart(on_face.collect(), None, Some([0.0; 2])));
    }
    holes
}

/// The chart repeats along its second axis after `turn`, if that is given. No hole holds the place `spared`.
fn in_chart(mut charted: Vec<Charted>, turn: Option<f64>, spared: Option<[f64; 2]>) -> Vec<Hole> {
    let few = thinned(&charted, 20_000);
    let mut ranges = [0, 1].map(|axis| {
        let mut positions: Vec<f64> = few.iter().map(|(place, _)| place[axis]).collect();
        Interval { min: quantile(&mut positions, 0.0005), max: quantile(&mut positions, 0.9995) }
    });
    let finest = (POINTS_PER_CELL * ranges[0].width() * ranges[1].width() / charted.len() as f64).sqrt();
    if !finest.is_normal() || ranges.iter().any(|range| range.width() > 20_000.0 * finest) {
        return Vec::new();
    }
    let turn = turn.filter(|turn| ranges[1].width() > 0.97 * turn);
    if let Some(turn) = turn {
        // The seam is moved over a quarter of the part, so that a hole on it lies whole in the raster.
        let again = charted.iter().filter(|(place, _)| place[1] < -0.25 * turn);
        charted.extend(again.map(|&([along, around], point)| ([along, around + turn], point)).collect::<Vec<_>>());
        ranges[1].max += 0.25 * turn;
    }
    let mut holes: Vec<Hole> = Vec::new();
    for scale in SCALES {
        for hole in in_raster(&charted, ranges, scale * finest, turn.is_some(), spared) {
            if holes.iter().all(|known| (known.centre - hole.centre).norm() > known.length.max(hole.length)) {
                holes.push(hole);
            }
        }
    }
    holes
}

fn in_raster(
    charted: &[Charted],
    ranges: [Interval; 2],
    cell: f64,
    is_closed: bool,
    spared: Option<[f64; 2]>,
) -> Vec<Hole> {
    let [width, height] = ranges.map(|range| (range.width() / cell) as usize);
    if width.min(height) < 5 {
        return Vec::new();
    }
    let cell_of = |place: [f64; 2]| {
        let [x, y] = [0, 1].map(|axis| ((place[axis] - ranges[axis].min) / cell).floor());
        ((0.0..width as f64).contains(&x) && (0.0..height as f64).contains(&y)).then_some((x as usize, y as usize))
    };
    let mut counts = FloatImage::filled(width, height, 0.0);
    let mut a_point = vec![None; width * height];
    for (at, point) in charted.iter().filter_map(|(place, point)| Some((cell_of(*place)?, point))) {
        counts[at] += 1.0;
        a_point[at.1 * width + at.0] = Some(*point);
    }
    let in_window = counts.convolved(&[1.0; 3], &[1.0; 3]);
    let patches = in_window.map(|count| f32::from(count == 0.0)).patches_above(0.5);
    let is_outside = |&(x, y): &(usize, usize)| {
        x == 0
            || x == width - 1
            || !is_closed && (y == 0 || y == height - 1)
            || spared.and_then(cell_of) == Some((x, y))
    };
    let hole = |patch: &Vec<(usize, usize)>| {
        let bounds = PixelBox::around_cells(patch.iter().copied())?;
        // The cells around the hole, but for those that it cuts into.
        let ring = bounds.grown(4.0).intersection(&[0.0, 0.0, width as f32, height as f32].into());
        let cells = (ring.top as usize..ring.bottom as usize)
            .flat_map(|y| (ring.left as usize..ring.right as usize).map(move |x| (x, y)))
            .filter(|&(x, y)| bounds.grown(2.0).overlap(&[x as f32, y as f32, 1.0, 1.0].into()) == 0.0);
        let usual = quantile(&mut cells.clone().map(|cell| in_window[cell]).collect::<Vec<_>>(), 0.25) as f32;
        let rim: Vec<Point> = cells.filter_map(|(x, y)| a_point[y * width + x]).collect();
        let middle = rim.iter().map(|point| point.coords).sum::<nalgebra::Vector3<f64>>() / rim.len() as f64;
        let length = f64::from(bounds.width().max(bounds.height()) + 2.0) * cell;
        (usual >= FEWEST_MISSING).then(|| Hole { centre: middle.into(), length })
    };
    patches.iter().filter(|patch| !patch.iter().any(is_outside)).filter_map(hole).collect()
}
