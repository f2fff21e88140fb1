//! Fits a helicoid to things that touch its surface: a cloud's points, or the rays along an outline.

use std::f64::consts::TAU;

use nalgebra::{Complex, IsometryMatrix3, Point3, SMatrix, SVector, Translation3, Vector3};
use pitchline_clouds::thinned;
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::{biweight, noise, quantile};
use pitchline_optics::camera::Ray;
use pitchline_threads::{Hand, ThreadForm};
use rayon::prelude::*;

use crate::helicoid::{HelicalCoordinates, Helicoid, TaperAndLobing};
use crate::profile::{Dimensions, Profile};
use crate::span::{full_form_span, longest_piece};

/// What the fit solves for. Those from `Taper` on need observations all round the thread.
#[derive(Clone, Copy)]
enum Unknown {
    ShiftX,
    ShiftY,
    ShiftZ,
    TiltX,
    TiltY,
    Pitch,
    MajorRadius,
    PitchRadius,
    MinorRadius,
    LowerFlankAngle,
    UpperFlankAngle,
    CrestRounding,
    RootRounding,
    Taper,
    OvalCosine,
    OvalSine,
    LobesCosine,
    LobesSine,
}

const UNKNOWNS: usize = Unknown::LobesSine as usize + 1;
/// With a wider gap between the observations, in radians, the taper and lobing cannot be told from a shifted axis.
const WIDEST_GAP: f64 = 0.9;
type Change = SVector<f64, UNKNOWNS>;

/// The smallest defect's depth, in pitches, where the noise allows.
pub const SMALLEST_DEPTH: f64 = 0.04;

const FEWEST_OBSERVATIONS: usize = 200;
const MOST_OBSERVATIONS: usize = 24_000;
const MOST_ITERATIONS: usize = 30;

pub trait Observation: Copy + Sync {
    /// The point that should lie on the surface.
    fn point(&self, helicoid: &Helicoid) -> Point3<f64>;
}

impl Observation for Point3<f64> {
    fn point(&self, _: &Helicoid) -> Point3<f64> {
        *self
    }
}

impl Observation for Ray {
    fn point(&self, helicoid: &Helicoid) -> Point3<f64> {
        helicoid.grazing_point(self)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Fit {
    pub helicoid: Helicoid,
    /// The heights between which the thread has its full form.
    pub span: Interval,
    /// The scatter of the observations about the surface, in millimetres.
    pub noise: f64,
    pub iterations: usize,
}

impl Fit {
    /// A point further from the surface than this is not on it.
    pub fn tolerance(&self) -> f64 {
        (4.0 * self.noise).max(0.008 * self.helicoid.pitch())
    }

    /// The least departure from the surface that counts as a defect, in millimetres.
    pub fn smallest_depth(&self) -> f64 {
        (SMALLEST_DEPTH * self.helicoid.pitch()).max(1.5 * self.tolerance())
    }
}

pub fn places(helicoid: &Helicoid, observations: &[impl Observation]) -> Vec<HelicalCoordinates> {
    observations.par_iter().map(|observation| helicoid.locate(&observation.point(helicoid))).collect()
}

/// A standard thread with the pitch, hand and phase at which the points' radii repeat most strongly about an axis.
pub fn first_guess(world_to_axis: &IsometryMatrix3<f64>, points: &[Point3<f64>]) -> Option<Helicoid> {
    let own: Vec<Point3<f64>> = thinned(points, 2000).iter().map(|point| world_to_axis * point).collect();
    let mut radii: Vec<f64> = own.iter().map(|point| point.coords.xy().norm()).collect();
    let radius = (quantile(&mut radii, 0.25) + quantile(&mut radii, 0.75)) / 2.0;
    let mut heights: Vec<f64> = own.iter().map(|point| point.z).collect();
    let (middle, length) = (quantile(&mut heights, 0.5), quantile(&mut heights, 0.98) - quantile(&mut heights, 0.02));
    if own.len() < FEWEST_OBSERVATIONS || !(0.1..200.0).contains(&(length / radius)) {
        return None;
    }
    // Only the side of the pitch radius counts, so that a head or a stray weighs no more than a crest.
    let waves: Vec<(f64, Complex<f64>)> = own
        .iter()
        .map(|point| {
            (
                point.z - middle,
                Complex::from_polar((point.coords.xy().norm() - radius).signum(), point.y.atan2(point.x)),
            )
        })
        .collect();
    let response = |frequency: f64| {
        let mut sums = [Complex::new(0.0, 0.0); 2];
        for (height, around) in &waves {
            let along = Complex::from_polar(1.0, -TAU * frequency * height);
            sums = [sums[0] + around * along, sums[1] + around.conj() * along];
        }
        [(Hand::Right, frequency, sums[0]), (Hand::Left, frequency, sums[1])]
    };
    // Standard threads have between 1.7 and 21 pitches to their radius.
    let (lowest, step) = (1.2 / radius, 0.15 / length);
    let trials = (0..(25.0 / radius / step) as usize)
        .into_par_iter()
        .flat_map_iter(|trial| response(lowest + trial as f64 * step));
    let (hand, frequency, sum) = trials.max_by(|a, b| a.2.norm().total_cmp(&b.2.norm()))?;
    let crest = middle - sum.arg() / (TAU * frequency);
    (sum.norm() > 0.15 * waves.len() as f64).then(|| Helicoid {
        world_to_thread: Translation3::new(0.0, 0.0, -crest) * world_to_axis,
        hand,
        profile: Profile::new(Dimensions::of_form(&ThreadForm::SIXTY_DEGREES, 1.0 / frequency, radius)),
        form_error: TaperAndLobing::default(),
    })
}

/// Refines a guess, finds the span of full-form thread, and refines on that span alone.
pub fn fit<C: Observation>(guess: Helicoid, observations: &[C]) -> Option<Fit> {
    let (mut helicoid, mut noise, mut iterations) = refine(guess, &thinned(observations, 3000), 0.25)?;
    let observations = thinned(observations, MOST_OBSERVATIONS);
    let mut span = None;
    for most in [4000, observations.len()] {
        let places = places(&helicoid, &observations);
        let found = full_form_span(&helicoid, &places, noise)?;
        let in_span = observations.iter().zip(&places).filter(|(_, place)| found.contains(place.height));
        let in_span: Vec<C> = in_span.map(|(observation, _)| *observation).collect();
        let refined = refine(helicoid, &thinned(&in_span, most), 0.02)?;
        (helicoid, noise, iterations, span) = (refined.0, refined.1, iterations + refined.2, Some(found));
    }
    let (pitch, depth) = (helicoid.pitch(), helicoid.profile.depth());
    (noise < 0.2 * depth && (0.2 * pitch..pitch).contains(&depth)).then_some(Fit {
        helicoid,
        span: span?,
        noise,
        iterations,
    })
}

/// Where a plain shank divides the span, the fit of the longer thread alone. `observations` include the shank's.
pub fn one_thread<O: Observation>(whole: Fit, observations: &[O]) -> Fit {
    let observations = thinned(observations, 4 * MOST_OBSERVATIONS);
    let places = places(&whole.helicoid, &observations);
    let Some(piece) = longest_piece(&whole.helicoid, whole.span, &places) else { return whole };
    let reach = piece.grown(0.5 * whole.helicoid.pitch());
    let own = observations.iter().zip(&places).filter(|(_, place)| reach.contains(place.height));
    fit(whole.helicoid, &own.map(|(observation, _)| *observation).collect::<Vec<_>>()).unwrap_or(whole)
}

/// Refines a fit on better observations, all within its span.
pub fn refit(fit: &Fit, observations: &[impl Observation]) -> Option<Fit> {
    let (helicoid, noise, iterations) = refine(fit.helicoid, &thinned(observations, MOST_OBSERVATIONS), 0.05)?;
    Some(Fit { helicoid, noise, iterations: fit.iterations + iterations, span: fit.span })
}

/// Gauss-Newton with Tukey's weights, whose reach shrinks from `first_reach` pitches to what the noise warrants.
/// Returns the noise and the count of iterations too.
fn refine(
    mut helicoid: Helicoid,
    observations: &[impl Observation],
    first_reach: f64,
) -> Option<(Helicoid, f64, usize)> {
    const NUDGE: f64 = 1e-6;
    let mut reach = first_reach * helicoid.pitch();
    let unknowns = if surround(&helicoid, observations) { UNKNOWNS } else { Unknown::Taper as usize };
    for iteration in 1.. {
        // A grazing point is a minimum along its ray, so to first order it need not move with the unknowns.
        let points: Vec<Point3<f64>> =
            observations.par_iter().map(|observation| observation.point(&helicoid)).collect();
        let distances: Vec<f64> = points.par_iter().map(|point| helicoid.locate(point).distance).collect();
        let near: Vec<f64> = distances.iter().copied().filter(|distance| distance.abs() < reach).collect();
        if near.len() < FEWEST_OBSERVATIONS {
            return None;
        }
        let noise = noise(near);
        let least_reach = (4.7 * noise).max(0.003 * helicoid.pitch());
        let nudged: [Helicoid; UNKNOWNS] =
            std::array::from_fn(|unknown| changed(&helicoid, &Change::ith(unknown, NUDGE)));
        let sums = points.par_chunks(512).zip(distances.par_chunks(512)).map(|(points, distances)| {
            let (mut normal, mut right) = (SMatrix::<f64, UNKNOWNS, UNKNOWNS>::zeros(), Change::zeros());
            for (point, &distance) in points.iter().zip(distances).filter(|(_, distance)| distance.abs() < reach) {
                let slopes = Change::from_fn(|unknown, _| {
                    let moved = if unknown < unknowns { nudged[unknown].locate(point).distance } else { distance };
                    ((moved - distance) / NUDGE).clamp(-1e3, 1e3)
                });
                normal.ger(biweight(distance, reach), &slopes, &slopes, 1.0);
                right -= slopes * (biweight(distance, reach) * distance);
            }
            (normal, right)
        });
        // Summed in a fixed order, so that the same input gives the same result.
        let (mut normal, right) = sums.collect::<Vec<_>>().into_iter().reduce(|a, b| (a.0 + b.0, a.1 + b.1))?;
        normal.set_diagonal(&normal.diagonal().map(|value| value * 1.0001 + 0.01 * helicoid.pitch().powi(2)));
        let change = normal.cholesky()?.solve(&right);
        helicoid = changed(&helicoid, &change);
        let size = &helicoid.profile.dimensions;
        if !(0.0 < size.pitch && size.minor_radius < size.pitch_radius && size.pitch_radius < size.major_radius) {
            return None;
        }
        // The roundings may wander without moving the surface.
        let largest_change = change.rows(0, Unknown::CrestRounding as usize).amax();
        let settled = reach <= 1.1 * least_reach && largest_change < 1e-4;
        if settled || iteration == MOST_ITERATIONS {
            return Some((helicoid, noise, iteration));
        }
        reach = (0.6 * reach).max(least_reach);
    }
    None
}

/// Whether the observations lie all round the thread. A few strays do not close a gap.
fn surround(helicoid: &Helicoid, observations: &[impl Observation]) -> bool {
    let mut angles: Vec<f64> = places(helicoid, &thinned(observations, 1000)).iter().map(|place| place.angle).collect();
    angles.sort_by(f64::total_cmp);
    let once_more = angles.iter().map(|angle| angle + TAU);
    angles.iter().zip(angles.iter().copied().chain(once_more).skip(20)).all(|(from, to)| to - from < WIDEST_GAP)
}

/// Lengths change in pitches, so that every unknown is a pure number.
fn changed(helicoid: &Helicoid, change: &Change) -> Helicoid {
    use Unknown::*;
    let size = helicoid.profile.dimensions;
    let pitch = size.pitch;
    let by = |unknown: Unknown| change[unknown as usize];
    let shift = Vector3::new(by(ShiftX), by(ShiftY), by(ShiftZ)) * pitch;
    let tilt = Vector3::new(by(TiltX), by(TiltY), 0.0);
    let rounding = |now: f64, unknown: Unknown| (now + by(unknown).clamp(-0.2, 0.2)).clamp(0.05, 1.05);
    let flank_angle = |now: f64, unknown: Unknown| (now + by(unknown)).clamp(0.05, 1.0);
    let [lower_flank, upper_flank] = size.flank_angles;
    // Below the point where the flanks meet, nothing would hold the root.
    let deepest_root = size.pitch_radius - 0.24 * pitch / lower_flank.min(upper_flank).tan();
    let dimensions = Dimensions {
        pitch: pitch * (1.0 + by(Pitch)),
        major_radius: size.major_radius + by(MajorRadius) * pitch,
        pitch_radius: size.pitch_radius + by(PitchRadius) * pitch,
        minor_radius: (size.minor_radius + by(MinorRadius) * pitch).max(deepest_root),
        flank_angles: [flank_angle(lower_flank, LowerFlankAngle), flank_angle(upper_flank, UpperFlankAngle)],
        crest_rounding: rounding(size.crest_rounding, CrestRounding),
        root_rounding: rounding(size.root_rounding, RootRounding),
    };
    let mut form_error = helicoid.form_error;
    form_error.taper += by(Taper);
    for (lobe, unknown) in form_error.lobes.iter_mut().zip([OvalCosine, OvalSine, LobesCosine, LobesSine]) {
        *lobe += by(unknown) * pitch;
    }
    Helicoid {
        world_to_thread: IsometryMatrix3::new(shift, tilt) * helicoid.world_to_thread,
        hand: helicoid.hand,
        profile: Profile::new(dimensions),
        form_error,
    }
}
