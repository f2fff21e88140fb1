//! The whole surface laid flat, with what every view saw there set against the look of sound thread.
//!
//! Columns are angles and rows are levels, so the crests run straight across. The columns go on past a full turn at
//! both ends, so that a defect on the seam lies whole in the map.

use std::f64::consts::{PI, TAU};

use pitchline_clouds::Point;
use pitchline_imaging::float_image::FloatImage;
use pitchline_metrology::fit::Fit;
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::{Spread, median};
use rayon::prelude::*;

use super::look::{Look, MOST_OBLIQUE, Tone};
use super::viewer::Viewer;
use crate::evidence::SurfacePicture;
use crate::findings::Finding;
use crate::unrolling;

/// The overlap at the seam, in pitches.
const OVERLAP: f64 = 2.5;
/// This many columns are read from one photo before the next, while its pixels are still in the cache.
const BAND: usize = 32;
const FEWEST_VIEWS: u16 = 3;
/// The squared share of the greatest obliquity within which a view faces a cell: about 20 degrees.
const FACING_SLANT: f32 = 0.1;

/// Where the map's cells lie on the thread. Cell centres are at half-integers.
#[derive(Clone, Copy)]
pub struct Grid {
    pub fit: Fit,
    pub rows_per_pitch: usize,
    /// A cell's side: along the axis, and around the pitch cylinder.
    pub cell_mm: f64,
    /// The size of the photos' pixels.
    pub pixel_mm: f64,
    first_angle: f64,
    first_level: f64,
}

impl Grid {
    pub fn angle(&self, x: f32) -> f64 {
        self.first_angle + f64::from(x) * self.cell_mm / self.fit.helicoid.pitch_radius()
    }

    pub fn level(&self, y: f32) -> f64 {
        self.first_level + f64::from(y) * self.cell_mm
    }

    fn height(&self, x: usize, y: usize) -> f64 {
        self.level(y as f32 + 0.5) + self.fit.helicoid.rise() * self.angle(x as f32 + 0.5)
    }

    pub fn position(&self, angle: f64, level: f64) -> [f32; 2] {
        [(angle - self.first_angle) * self.fit.helicoid.pitch_radius(), level - self.first_level]
            .map(|mm| (mm / self.cell_mm) as f32)
    }

    pub fn point(&self, [x, y]: [f32; 2]) -> Point {
        self.fit.helicoid.surface_point(self.angle(x), self.level(y))
    }

    /// False in the overlap, which repeats what the other end shows. The slack keeps a mark on the seam itself.
    pub fn owns(&self, x: f32) -> bool {
        self.angle(x).abs() <= PI + 0.1 * self.fit.helicoid.pitch() / self.fit.helicoid.pitch_radius()
    }

    /// A length in pitches, in cells.
    pub fn cells(&self, pitches: f32) -> f32 {
        pitches * self.rows_per_pitch as f32
    }
}

/// Sums over the views of one cell.
#[derive(Clone, Copy, Default)]
struct Cell {
    views: u16,
    /// At the picture's top and bottom only oblique views reach, and they say too little by themselves.
    is_faced: bool,
    brightness: f32,
    redness: f32,
    oddness: f32,
    squares: f32,
    /// Of the squared obliquity, its square, and its product with the brightness.
    slant: [f32; 3],
    colour: [f32; 3],
    colour_weight: f32,
}

/// Each plane is zero where fewer than three views see the thread's span.
pub struct Unrolled {
    pub grid: Grid,
    /// 1 where enough views do.
    pub seen: FloatImage,
    /// The mean excess brightness over the views, as a share.
    pub brightness: FloatImage,
    /// How much more that excess is in oblique views. A stain darkens all views alike, and bared metal does not.
    pub sheen: FloatImage,
    pub redness: FloatImage,
    /// The mean size of the excess, whatever its sign in each view.
    pub oddness: FloatImage,
    /// The excess's standard deviation over the views. A mark on the surface has none; a change of shape has much.
    pub disagreement: FloatImage,
    /// The views' own colours, the head-on ones counting most.
    pub colour: [FloatImage; 3],
    /// For each viewer, the median size of the excess that it saw.
    misfits: Vec<f64>,
}

impl Unrolled {
    pub fn new(fit: &Fit, viewers: &[Viewer], look: &Look, pixel_mm: f64) -> Self {
        let (helicoid, pitch) = (&fit.helicoid, fit.helicoid.pitch());
        let (cell_mm, half_angle) =
            (pitch / look.rows as f64, PI + (OVERLAP * pitch / helicoid.pitch_radius()).min(PI / 2.0));
        let levels = fit.span.grown(pitch * half_angle / TAU);
        let first_level = (levels.min / pitch).floor() * pitch;
        let grid =
            Grid { fit: *fit, rows_per_pitch: look.rows, cell_mm, pixel_mm, first_angle: -half_angle, first_level };
        let [width, height] = grid.position(half_angle, levels.max).map(|cells| cells as usize);
        let radii: Vec<f64> =
            (0..look.rows).map(|row| helicoid.profile.radius(helicoid.offset(grid.level(row as f32 + 0.5)))).collect();

        let band = |columns: &[usize]| {
            let mut band = vec![(vec![Cell::default(); height], Vec::new()); columns.len()];
            for (index, viewer) in viewers.iter().enumerate() {
                for (&x, (cells, misfits)) in columns.iter().zip(&mut band) {
                    misfits.extend(add_view(&grid, x, viewer, look, &radii, cells).map(|misfit| (index, misfit)));
                }
            }
            band
        };
        let columns: Vec<_> = Vec::from_iter(0..width).par_chunks(BAND).flat_map_iter(band).collect();
        let plane = |value: &dyn Fn(&Cell, f32) -> f32| {
            FloatImage::from_fn(width, height, |x, y| {
                Some(&columns[x].0[y])
                    .filter(|cell| cell.views >= FEWEST_VIEWS && cell.is_faced)
                    .map_or(0.0, |cell| value(cell, cell.views.into()))
            })
        };
        let mut misfits = vec![Vec::new(); viewers.len()];
        columns.iter().flat_map(|column| &column.1).for_each(|&(viewer, misfit)| misfits[viewer].push(misfit));
        Self {
            grid,
            seen: plane(&|_, _| 1.0),
            brightness: plane(&|cell, views| cell.brightness / views),
            sheen: plane(&|cell, views| {
                (cell.slant[2] - cell.slant[0] * cell.brightness / views)
                    / (cell.slant[1] - cell.slant[0].powi(2) / views + 0.05)
            }),
            redness: plane(&|cell, views| cell.redness / views),
            oddness: plane(&|cell, views| cell.oddness / views),
            disagreement: plane(&|cell, views| {
                (cell.squares / views - (cell.brightness / views).powi(2)).max(0.0).sqrt()
            }),
            colour: [0, 1, 2].map(|channel| plane(&|cell, _| cell.colour[channel] / cell.colour_weight)),
            misfits: misfits.into_iter().map(median).collect(),
        }
    }

    /// The viewers that see something else than the others do: a blank frame, a flash, a part that moved.
    pub fn dissenters(&self) -> Vec<usize> {
        let usual = median(self.misfits.iter().copied().filter(|misfit| misfit.is_finite()));
        (0..self.misfits.len()).filter(|&viewer| self.misfits[viewer] > (2.0 * usual).max(usual + 0.03)).collect()
    }

    /// The part of the span that is seen all round. `None` unless that is one piece.
    pub fn span_seen(&self) -> Option<Interval> {
        let Grid { fit, cell_mm, .. } = self.grid;
        let mut is_blind = vec![false; (fit.span.width() / cell_mm) as usize + 1];
        for y in 0..self.seen.height {
            for x in (0..self.seen.width)
                .filter(|&x| self.seen[(x, y)] == 0.0 && fit.span.grown(-1e-6).contains(self.grid.height(x, y)))
            {
                is_blind[((self.grid.height(x, y) - fit.span.min) / cell_mm) as usize] = true;
            }
        }
        let (first, last) = (is_blind.iter().position(|blind| !blind)?, is_blind.iter().rposition(|blind| !blind)?);
        let span = Interval { min: fit.span.min + first as f64 * cell_mm, max: fit.span.min + last as f64 * cell_mm };
        (!is_blind[first..last].contains(&true) && span.width() > fit.helicoid.pitch()).then_some(span)
    }

    /// A plane in standard deviations from what is usual on that row of the tooth, none smaller than `floor`.
    pub fn standardised(&self, plane: &FloatImage, floor: f32) -> FloatImage {
        let rows = self.grid.rows_per_pitch;
        let of_row = |row: usize| {
            let cells =
                (row..plane.height).step_by(rows).flat_map(|y| (0..plane.width).step_by(5).map(move |x| (x, y)));
            Spread::of(cells.filter(|&cell| self.seen[cell] > 0.0).map(|cell| plane[cell].into()))
        };
        let spreads: Vec<Spread> = (0..rows).map(of_row).collect();
        FloatImage::from_fn(plane.width, plane.height, |x, y| {
            let Spread { centre, sigma } = spreads[y % rows];
            if self.seen[(x, y)] > 0.0 && centre.is_finite() {
                (plane[(x, y)] - centre as f32) / (sigma as f32).max(floor)
            } else {
                0.0
            }
        })
    }

    pub fn picture(&self, span: Interval, defects: &mut [Finding]) -> SurfacePicture {
        let Grid { fit, cell_mm, .. } = self.grid;
        unrolling::draw(
            &fit.helicoid,
            span,
            cell_mm,
            "The front-lit views, blended on the fitted thread.",
            defects,
            |angle, height| {
                let [x, y] = self.grid.position(angle, height - fit.helicoid.rise() * angle);
                self.colour.each_ref().map(|channel| channel.sample(x, y))
            },
        )
    }
}

/// Adds what a viewer saw to the `cells` of column `x`, and returns the mean size of its excess there.
fn add_view(grid: &Grid, x: usize, viewer: &Viewer, look: &Look, radii: &[f64], cells: &mut [Cell]) -> Option<f64> {
    let (angle, span) = (grid.angle(x as f32 + 0.5), grid.fit.span);
    let obliquity = Some(viewer.obliquity(angle)).filter(|obliquity| obliquity.abs() < MOST_OBLIQUE)?;
    let (meridian, usual, slant) =
        (viewer.meridian(angle), look.at(obliquity), (obliquity / MOST_OBLIQUE).powi(2) as f32);
    let (foot, mut misfit) = (grid.height(x, 0), (0.0, 0.0));
    let [first, last] = [-viewer.reach, viewer.reach]
        .map(|aside| (viewer.height + aside).clamp(span.min, span.max + grid.cell_mm))
        .map(|end| (((end - foot) / grid.cell_mm) as usize).min(cells.len()));
    for ((y, cell), row) in (first..).zip(&mut cells[first..last]).zip((0..look.rows).cycle().skip(first % look.rows)) {
        let height = foot + y as f64 * grid.cell_mm;
        let Some(colour) = meridian.colour(radii[row], height).filter(|_| span.contains(height)) else { continue };
        let excess = Tone::of(colour).against(usual(row, (height - viewer.height) as f32));
        cell.add(colour, excess, slant);
        misfit = (misfit.0 + excess.brightness.abs(), misfit.1 + 1.0);
    }
    (misfit.1 > 0.0).then(|| f64::from(misfit.0 / misfit.1))
}

impl Cell {
    #[inline]
    fn add(&mut self, colour: [f32; 3], excess: Tone, slant: f32) {
        self.views += 1;
        self.is_faced |= slant < FACING_SLANT;
        self.brightness += excess.brightness;
        self.redness += excess.redness;
        self.oddness += excess.brightness.abs();
        self.squares += excess.brightness * excess.brightness;
        self.slant = [self.slant[0] + slant, self.slant[1] + slant * slant, self.slant[2] + slant * excess.brightness];
        let weight = 1.01 - slant;
        self.colour = [0, 1, 2].map(|channel| self.colour[channel] + weight * colour[channel]);
        self.colour_weight += weight;
    }
}
