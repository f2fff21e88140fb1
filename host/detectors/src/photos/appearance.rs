//! What sound thread looks like on this part, learnt from the scan itself.
//!
//! The light stays with the camera, so a spot's look depends on where it lies on the tooth and how obliquely it is seen,
//! and only slowly on its height in the picture. Every turn in every view is a sample of that.

use std::ops::{Add, Div, Mul, Sub};

use pitchline_imaging::intake::luma;
use pitchline_imaging::lanes::*;
use pitchline_judge::Cause;
use pitchline_metrology::fit::Fit;
use pitchline_numerics::stats::{quantile, robust_fit};
use rayon::prelude::*;

use super::MOST_ROWS_PER_PITCH;
use super::viewer::Viewer;

/// Beyond this angle from the camera, in radians, neighbouring teeth start to hide the roots.
pub const MOST_OBLIQUE: f64 = 1.1;
const NODES: usize = 33;
/// Keeps the ratios of very dark pixels, which are mostly noise, small.
const BLACK: f32 = 0.05;

/// Of one place, or of a vector of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tone<T = f32> {
    pub brightness: T,
    /// Positive for red over blue.
    pub redness: T,
}

impl<T> Tone<T>
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Div<Output = T>,
    T: Add<f32, Output = T> + Mul<f32, Output = T>,
{
    #[inline(always)]
    pub fn of(colour @ [red, _, blue]: [T; 3]) -> Self {
        Self { brightness: luma(colour), redness: (red - blue) / (red + blue + BLACK) }
    }

    /// The brightness as a share of the usual one's, which is not negative, and the redness as a difference.
    #[inline(always)]
    pub fn against(self, usual: Self) -> Self {
        Self {
            brightness: (self.brightness - usual.brightness) / (usual.brightness + BLACK),
            redness: self.redness - usual.redness,
        }
    }
}

/// The usual tone at one obliquity, as parabolas in the height above the camera's gaze.
pub struct UsualColumn {
    rows: usize,
    /// For brightness and redness and each of their terms, the rows of a pitch and then the first sixteen again.
    terms: [[[f32; MOST_ROWS_PER_PITCH + LANES]; 3]; 2],
}

impl UsualColumn {
    pub fn at(&self, row: usize, height: f32) -> Tone {
        let [brightness, redness] = self.terms.each_ref().map(|[a, b, c]| a[row] + height * (b[row] + height * c[row]));
        Tone { brightness: brightness.max(0.0), redness }
    }

    /// On sixteen rows of the map, from `y` on.
    #[inline(always)]
    pub fn lanes_at<S: Simd>(&self, simd: S, y: usize, height: f32x16<S>) -> Tone<f32x16<S>> {
        let row = y % self.rows;
        let mut values = [f32x16::splat(simd, 0.0); 2];
        for (value, terms) in values.iter_mut().zip(&self.terms) {
            for term in terms.iter().rev() {
                *value = *value * height + f32x16::from_slice(simd, &term[row..row + LANES]);
            }
        }
        Tone { brightness: values[0].max(0.0), redness: values[1] }
    }
}

pub struct AppearanceModel {
    /// Rows to a pitch, from 16 to `MOST_ROWS_PER_PITCH`; row 0 starts at the middle of a crest.
    pub rows: usize,
    /// By node of obliquity and then by row: brightness and redness as parabolas in the height.
    terms: Vec<[[f32; 3]; 2]>,
}

impl AppearanceModel {
    pub fn learn(fit: &Fit, viewers: &[Viewer], rows: usize) -> Self {
        let (helicoid, pitch) = (&fit.helicoid, fit.helicoid.pitch());
        let beyond = 2 + i64::from(helicoid.starts);
        let turns = (fit.span.min / pitch) as i64 - beyond..=(fit.span.max / pitch) as i64 + beyond;
        let node = |node: usize| {
            let obliquity = MOST_OBLIQUE * (2.0 * node as f64 / (NODES - 1) as f64 - 1.0);
            let meridians: Vec<_> =
                viewers.iter().map(|viewer| (viewer, viewer.meridian(viewer.azimuth + obliquity))).collect();
            let turns = turns.clone();
            (0..rows).map(move |row| {
                let level = (row as f64 + 0.5) / rows as f64 * pitch;
                let (radius, mut samples) = (helicoid.profile.radius(helicoid.offset(level)), Vec::new());
                for (viewer, meridian) in &meridians {
                    let heights = turns
                        .clone()
                        .map(|turn| level + turn as f64 * pitch + helicoid.rise() * (viewer.azimuth + obliquity));
                    let seen = heights
                        .filter(|&height| fit.span.contains(height) && (height - viewer.height).abs() < viewer.reach);
                    samples.extend(seen.filter_map(|height| {
                        Some((height - viewer.height, Tone::of(meridian.colour(radius, height)?)))
                    }));
                }
                let samples = pitchline_clouds::thinned(&samples, 200);
                let parabola = |value: fn(&Tone) -> f32| {
                    let rows: Vec<_> = samples
                        .iter()
                        .map(|(height, tone)| ([1.0, *height, height * height], value(tone).into()))
                        .collect();
                    robust_fit(&rows).map_or([0.0; 3], |(terms, _)| terms.map(|term| term as f32))
                };
                [parabola(|tone| tone.brightness), parabola(|tone| tone.redness)]
            })
        };
        Self { rows, terms: (0..NODES).into_par_iter().flat_map_iter(node).collect() }
    }

    pub fn at(&self, obliquity: f64) -> UsualColumn {
        let position = (obliquity / MOST_OBLIQUE + 1.0) / 2.0 * (NODES - 1) as f64;
        let node = (position as usize).min(NODES - 2);
        let share = (position - node as f64) as f32;
        let (before, after) = self.terms[node * self.rows..].split_at(self.rows);
        let mut terms = [[[0.0; MOST_ROWS_PER_PITCH + LANES]; 3]; 2];
        for (term, column) in terms.as_flattened_mut().iter_mut().enumerate() {
            for (value, (low, high)) in column.iter_mut().zip(before.iter().zip(after)) {
                let (low, high) = (low.as_flattened()[term], high.as_flattened()[term]);
                *value = low + (high - low) * share;
            }
            column.copy_within(..LANES, self.rows);
        }
        UsualColumn { rows: self.rows, terms }
    }

    /// How many times as bright the tooth's brightest row is, head-on, as its dimmest. Metal mirrors the light into the
    /// camera from its crests and roots, and a dull surface does not.
    pub fn gloss(&self) -> f32 {
        let head_on = self.terms[NODES / 2 * self.rows..][..self.rows].iter().map(|terms| terms[0][0] + BLACK);
        let mut levels: Vec<f32> = head_on.collect();
        (quantile(&mut levels, 0.95) / quantile(&mut levels, 0.25)) as f32
    }

    /// Why nothing could show on a surface that looks like this, if that is so.
    pub fn blindness(&self) -> Option<Cause> {
        let levels = || self.terms.iter().map(|terms| f64::from(terms[0][0]));
        let share =
            |test: fn(f64) -> bool| levels().filter(|&level| test(level)).count() as f64 / self.terms.len() as f64;
        let head_on = &self.terms[NODES / 2 * self.rows..][..self.rows];
        if share(|level| level < 0.06) > 0.5 {
            Some(Cause::FrontTooDark)
        } else if share(|level| level > 0.97) > 0.3 {
            Some(Cause::FrontTooBright)
        } else if head_on.iter().all(|terms| (terms[0][0] - head_on[0][0][0]).abs() < 0.02) {
            Some(Cause::FrontShowsNoThread)
        } else {
            None
        }
    }
}
