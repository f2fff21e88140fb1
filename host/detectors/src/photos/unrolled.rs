//! The whole surface laid flat, with what every view saw there set against the look of sound thread.

use std::sync::{Mutex, PoisonError};

use pitchline_clouds::Point;
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::lanes::LANES;
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_judge::Gap;
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::{Spread, median};
use rayon::prelude::*;

use super::appearance::AppearanceModel;
use super::coats::Coated;
use super::end_zones::{self, Keep};
use super::grid::Grid;
use super::view_sums::{Column, PLANES};
use super::viewer::Viewer;
use crate::findings::zone_at;

/// This many columns are read from one photo before the next, while its pixels are still in the cache.
const BAND: usize = 16;

/// Towards the picture's edge, perspective hides the near side of the thread before its outline. That takes up to this
/// share of its radius and so many pitches. What is unseen further in is a gap.
const LOST_AT_EDGE: (f64, f64) = (0.3, 0.5);

/// Each plane is zero where fewer than three views see the thread.
pub struct Unrolled {
    pub(super) grid: Grid,
    /// 1 where enough views do.
    pub seen: FloatImage,
    /// The mean excess brightness over the views, as a share.
    pub brightness: FloatImage,
    /// The same over the views that face the cell. Only they look down into a crack.
    pub head_on: FloatImage,
    /// How much more that excess is in oblique views. A stain darkens all views alike, and bared metal does not.
    pub specular_residual: FloatImage,
    /// How much more it is from one side than from the other. The walls of a dent differ so, and no turned surface does.
    pub lean: FloatImage,
    pub redness: FloatImage,
    /// The mean size of the excess, whatever its sign in each view.
    pub residual: FloatImage,
    /// The excess's standard deviation over the views. A mark on the surface has none; a change of shape has much.
    pub disagreement: FloatImage,
    /// The views' own colours, the head-on ones counting most.
    pub colour: [FloatImage; 3],
    /// Where the part has a coat that sound parts have too. `None` if none was taught.
    pub(super) coated: Option<Coated>,
    /// The median size of the excess that the views saw, and for each of them how much more it saw than the others.
    usual_misfit: f64,
    misfits: Vec<f64>,
}

impl Unrolled {
    pub(super) fn new(grid: Grid, viewers: &[Viewer], appearance: &AppearanceModel) -> Self {
        let helicoid = &grid.fit.helicoid;
        let Grid { width, height, .. } = grid;
        let radius = |row: usize| helicoid.profile.radius(helicoid.offset(grid.level(row as f32 + 0.5)));
        let radii: Vec<f64> = (0..appearance.rows).map(radius).collect();

        let planes = Mutex::new([(); PLANES].map(|()| FloatImage::filled(width, height, 0.0)));
        // Gives, for each of its columns, the viewers that saw it and their misfits there.
        let read_band = |xs: &[usize]| {
            let mut columns: Vec<Column> = xs.iter().map(|&x| Column::new(&grid, x, &radii)).collect();
            let mut misfits = vec![Vec::new(); xs.len()];
            for (index, viewer) in viewers.iter().enumerate() {
                for (column, misfits) in columns.iter_mut().zip(&mut misfits) {
                    misfits.extend(column.add_view(&grid, viewer, appearance).map(|misfit| (index, misfit)));
                }
            }
            write_band(&columns, xs[0], &mut planes.lock().unwrap_or_else(PoisonError::into_inner));
            misfits
        };
        let by_column: Vec<Vec<(usize, f64)>> =
            Vec::from_iter(0..width).par_chunks(BAND).flat_map_iter(read_band).collect();

        // A mark raises the misfit of every view that sees it, so each is held against the others in the same column.
        let usual_by_column: Vec<f64> =
            by_column.iter().map(|column| median(column.iter().map(|each| each.1))).collect();
        let mut misfits = vec![Vec::new(); viewers.len()];
        for (column, usual) in by_column.iter().zip(&usual_by_column) {
            column.iter().for_each(|&(viewer, misfit)| misfits[viewer].push(misfit - usual));
        }
        let [seen, brightness, head_on, specular_residual, lean, redness, residual, disagreement, colour @ ..] =
            planes.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut map = Self {
            grid,
            seen,
            brightness,
            head_on,
            specular_residual,
            lean,
            redness,
            residual,
            disagreement,
            colour,
            coated: None,
            usual_misfit: median(usual_by_column.into_iter().filter(|misfit| misfit.is_finite())),
            misfits: misfits.into_iter().map(median).collect(),
        };
        let in_ends = map.grid.cells_in_ends().collect();
        end_zones::remove_their_form(&mut map, in_ends, Keep::Rust);
        map
    }

    /// Takes the look of the coats off the map.
    pub(super) fn remove_coats(&mut self, coated: Coated) {
        let cells = (0..coated.cells.height).flat_map(|y| (0..coated.cells.width).map(move |x| (x, y)));
        end_zones::remove_their_form(self, cells.filter(|&cell| coated.cells[cell] > 0.0).collect(), Keep::Nothing);
        self.coated = Some(coated);
    }

    /// The viewers that see something else than the others do: a blank frame, a flash, a part that moved.
    pub fn outlier_views(&self) -> Vec<usize> {
        (0..self.misfits.len()).filter(|&viewer| self.misfits[viewer] > self.usual_misfit.max(0.03)).collect()
    }

    /// The heights that have to be seen all round, and the places among them that are not.
    pub(super) fn coverage(&self) -> (Interval, Vec<Gap>) {
        let grid = &self.grid;
        let helicoid = &grid.fit.helicoid;
        let blind_within = |heights: Interval| {
            plane_of(grid.width, grid.height, |x, y| {
                f32::from(self.seen[(x, y)] == 0.0 && grid.owns(x as f32) && heights.contains(grid.height_of((x, y))))
            })
        };
        let most_lost = LOST_AT_EDGE.0 * helicoid.major_radius() + LOST_AT_EDGE.1 * helicoid.pitch();
        let mut evaluated = grid.extent;
        for patch in blind_within(grid.extent.grown(-1e-6)).patches_above(0.5) {
            let Some(heights) = Interval::around(patch.iter().map(|&cell| grid.height_of(cell))) else { continue };
            if heights.max < grid.extent.min + most_lost {
                evaluated.min = evaluated.min.max(heights.max + 1e-6);
            } else if heights.min > grid.extent.max - most_lost {
                evaluated.max = evaluated.max.min(heights.min - 1e-6);
            }
        }
        let gaps = |patch: Vec<(usize, usize)>| {
            let mut gaps: Vec<Gap> = Vec::new();
            for row in patch.chunk_by(|a, b| a.1 == b.1).step_by((grid.rows_per_pitch / 8).max(1)) {
                let Some(bounds) = PixelBox::around_cells(row.iter().copied()) else { continue };
                let offset = helicoid.offset(grid.level(bounds.centre()[1]));
                let zone = zone_at(&grid.fit, grid.height_at(bounds.centre()), offset);
                let length_mm =
                    f64::from(bounds.width()) * grid.cell_mm * helicoid.major_radius() / helicoid.pitch_radius();
                gaps.push(Gap { zone, position: grid.point(bounds.centre()), length_mm });
            }
            gaps
        };
        (evaluated, blind_within(evaluated.grown(-1e-6)).patches_above(0.5).into_iter().flat_map(gaps).collect())
    }

    /// Only such cells say what is usual, since those of the ends have had their form taken off.
    pub(super) fn shows_full_form(&self, cell: (usize, usize)) -> bool {
        self.seen[cell] > 0.0 && self.grid.end_at(self.grid.height_of(cell)).is_none()
    }

    pub(super) fn is_coated(&self, point: &Point) -> bool {
        let [_, [x, y], _] = self.grid.positions_of(point);
        self.coated.as_ref().is_some_and(|coated| coated.cells.sample(x, y) > 0.0)
    }

    /// A plane in standard deviations from what is usual on that row of the tooth, none smaller than `floor`.
    pub fn standardised(&self, plane: &FloatImage, floor: f32) -> FloatImage {
        self.against_rows(plane, |value, Spread { centre, sigma }| (value - centre as f32) / (sigma as f32).max(floor))
    }

    /// A plane less what is usual on that row of the tooth.
    pub fn less_usual(&self, plane: &FloatImage) -> FloatImage {
        self.against_rows(plane, |value, spread| value - spread.centre as f32)
    }

    fn against_rows(&self, plane: &FloatImage, combine: impl Fn(f32, Spread) -> f32 + Sync) -> FloatImage {
        let rows = self.grid.rows_per_pitch;
        let of_row = |row: usize| {
            let cells =
                (row..plane.height).step_by(rows).flat_map(|y| (0..plane.width).step_by(5).map(move |x| (x, y)));
            Spread::of(cells.filter(|&cell| self.shows_full_form(cell)).map(|cell| plane[cell].into()))
        };
        let spreads: Vec<Spread> = (0..rows).into_par_iter().map(of_row).collect();
        let mut combined = FloatImage::filled(plane.width, plane.height, 0.0);
        let fill_row = |(y, row): (usize, &mut [f32])| {
            let spread = spreads[y % rows];
            for ((cell, &value), &seen) in row.iter_mut().zip(plane.row(y)).zip(self.seen.row(y)) {
                let against_row = combine(value, spread);
                *cell = if seen > 0.0 && spread.centre.is_finite() { against_row } else { 0.0 };
            }
        };
        combined.values.par_chunks_mut(plane.width.max(1)).enumerate().for_each(fill_row);
        combined
    }

    pub(super) fn colour_of(&self, cell: (usize, usize)) -> [f32; 3] {
        self.colour.each_ref().map(|channel| channel[cell])
    }

    /// The views' blended colour at a place of the thread.
    pub fn colour_at(&self, angle: f64, height: f64) -> [f32; 3] {
        let [x, y] = self.grid.position(angle, height - self.grid.fit.helicoid.rise() * angle);
        self.colour.each_ref().map(|channel| channel.sample(x, y))
    }

    pub fn cell_mm(&self) -> f64 {
        self.grid.cell_mm
    }
}

/// Filled on all cores.
fn plane_of(width: usize, height: usize, value: impl Fn(usize, usize) -> f32 + Sync) -> FloatImage {
    let mut plane = FloatImage::filled(width, height, 0.0);
    let fill = |(y, row): (usize, &mut [f32])| row.iter_mut().enumerate().for_each(|(x, cell)| *cell = value(x, y));
    plane.values.par_chunks_mut(width.max(1)).enumerate().for_each(fill);
    plane
}

/// Enters columns that lie side by side, from the column `left` on.
fn write_band(columns: &[Column], left: usize, planes: &mut [FloatImage; PLANES]) {
    let height = planes[0].height;
    for top in (0..height).step_by(LANES) {
        let blocks: Vec<_> = columns.iter().map(|column| column.blocks[top / LANES].planes()).collect();
        for (index, plane) in planes.iter_mut().enumerate() {
            for lane in 0..LANES.min(height - top) {
                let cells = &mut plane.values[(top + lane) * plane.width + left..];
                cells.iter_mut().zip(&blocks).for_each(|(cell, block)| *cell = block[index][lane]);
            }
        }
    }
}
