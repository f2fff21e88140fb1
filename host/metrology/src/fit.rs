//! Fits a helicoid to things that touch its surface: a cloud's points, or the rays along an outline.

use std::f64::consts::{PI, TAU};

use nalgebra::{IsometryMatrix3, Point3, SVector, Vector3};
use pitchline_clouds::thinned;
use pitchline_numerics::interval::Interval;
use pitchline_numerics::least_squares::NormalEquations;
use pitchline_numerics::stats::{biweight, noise};
use pitchline_optics::camera::Ray;
use rayon::prelude::*;

use crate::guess::as_lead_screw;
use crate::helicoid::{HelicalCoordinates, Helicoid, TaperAndLobing};
use crate::profile::{Dimensions, Profile};
use crate::span::{full_form_span, longest_piece};

/// What the fit solves for. `Taper` needs observations on opposite sides, and those after it all round.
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

const OF_PROFILE: [Unknown; 8] = {
    use Unknown::*;
    [Pitch, MajorRadius, PitchRadius, MinorRadius, LowerFlankAngle, UpperFlankAngle, CrestRounding, RootRounding]
};
/// They keep the guess's values where an outline shows only the crests.
const UNDER_CRESTS: [Unknown; 4] = {
    use Unknown::*;
    [MinorRadius, LowerFlankAngle, UpperFlankAngle, RootRounding]
};
const NUDGE: f64 = 1e-6;
const UNKNOWNS: usize = Unknown::LobesSine as usize + 1;
/// With a wider gap between the observations, in radians, the lobing cannot be told from a shifted axis.
const WIDEST_GAP: f64 = 0.9;
type Change = SVector<f64, UNKNOWNS>;

/// The smallest defect's depth, in pitches, where the noise allows.
pub const SMALLEST_DEPTH: f64 = 0.04;

/// The tangent of a lead angle from which the helix hides a lead screw's flanks.
const STEEP_HELIX: f64 = 0.11;

pub(crate) const FEWEST_OBSERVATIONS: usize = 200;
const MOST_OBSERVATIONS: usize = 24_000;
/// So many observations are worth handing to another core.
const BATCH: usize = 512;
const MOST_ITERATIONS: usize = 30;
/// The grazing points are found anew once the unknowns have changed by this much.
const STALE: f64 = 0.003;

pub trait Observation: Copy + Sync {
    /// Whether it sees only the part's outline.
    const IS_GRAZING: bool = false;

    /// The point that should lie on the surface.
    fn point(&self, helicoid: &Helicoid) -> Point3<f64>;
}

impl Observation for Point3<f64> {
    fn point(&self, _: &Helicoid) -> Point3<f64> {
        *self
    }
}

impl Observation for Ray {
    const IS_GRAZING: bool = true;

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

    pub fn is_plainly_better_than(&self, other: &Self) -> bool {
        self.noise < 0.8 * other.noise && self.span.width() > 0.7 * other.span.width()
    }

    /// The thread and its places with a cone taken off, which leaves the radii that they have at the height `datum`. A
    /// taper thread is then gauged as a parallel one. `slope` is of the radius.
    pub fn without_cone(
        &self,
        places: &[HelicalCoordinates],
        slope: f64,
        datum: f64,
    ) -> (Self, Vec<HelicalCoordinates>) {
        let mut parallel = *self;
        parallel.helicoid.form_error.taper -= slope;
        parallel.helicoid.profile = self.helicoid.profile.raised(slope * datum);
        let raised = |place: &HelicalCoordinates| HelicalCoordinates { radius: place.radius + slope * datum, ..*place };
        (parallel, places.iter().map(raised).collect())
    }
}

pub fn places(helicoid: &Helicoid, observations: &[impl Observation]) -> Vec<HelicalCoordinates> {
    observations
        .par_iter()
        .with_min_len(BATCH)
        .map(|observation| helicoid.locate(&observation.point(helicoid)))
        .collect()
}

/// Fits the rays along an outline. Where the helix is steep, their guess is of the crests' shadow and not of the tooth.
pub fn fit_rays(guess: Helicoid, rays: &[Ray]) -> Option<Fit> {
    let is_steep = guess.rise().abs() > STEEP_HELIX * guess.major_radius();
    let guesses = [is_steep.then(|| as_lead_screw(&guess)), Some(guess)];
    let fits = guesses.into_iter().flatten().filter_map(|guess| fit(guess, rays));
    fits.reduce(|first, second| if second.is_plainly_better_than(&first) { second } else { first })
}

/// Refines a guess, finds the span of full-form thread, and refines on that span alone.
pub fn fit<C: Observation>(guess: Helicoid, observations: &[C]) -> Option<Fit> {
    let (mut helicoid, mut noise, mut iterations) =
        refine(guess, &thinned(observations, (observations.len() / 4).clamp(600, 3000)), 0.25)?;
    let observations = thinned(observations, MOST_OBSERVATIONS);
    let mut span = None;
    for most in [(observations.len() / 3).clamp(800, 4000), observations.len()] {
        let places = places(&helicoid, &observations);
        let found = full_form_span(&helicoid, &places, noise)?;
        let in_span = observations.iter().zip(&places).filter(|(_, place)| found.contains(place.height));
        let in_span: Vec<C> = in_span.map(|(observation, _)| *observation).collect();
        let refined = refine(helicoid, &thinned(&in_span, most), 0.02)?;
        (helicoid, noise, iterations, span) = (refined.0, refined.1, iterations + refined.2, Some(found));
    }
    let (pitch, depth) = (helicoid.pitch(), helicoid.profile.depth());
    (noise < 0.2 * depth && (0.15 * pitch..pitch).contains(&depth)).then_some(Fit {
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
fn refine<O: Observation>(
    mut helicoid: Helicoid,
    observations: &[O],
    first_reach: f64,
) -> Option<(Helicoid, f64, usize)> {
    let mut reach = first_reach * helicoid.pitch();
    let unknowns = match widest_gap(&helicoid, observations) {
        ..WIDEST_GAP => UNKNOWNS,
        gap if gap < PI + 0.3 => Unknown::OvalCosine as usize,
        _ => Unknown::Taper as usize,
    };
    let held = if O::IS_GRAZING && hides_its_flanks(&helicoid) { &UNDER_CRESTS[..] } else { &[] };
    let mut points: Vec<Point3<f64>> = Vec::new();
    let mut moved = f64::MAX;
    for iteration in 1.. {
        // A grazing point is a minimum along its ray, so to first order it need not move with the unknowns.
        if moved > STALE {
            points = observations.par_iter().with_min_len(BATCH).map(|each| each.point(&helicoid)).collect();
            moved = 0.0;
        }
        let mut near = places(&helicoid, &points);
        near.retain(|place| place.distance.abs() < reach);
        if near.len() < FEWEST_OBSERVATIONS {
            return None;
        }
        let noise = noise(near.iter().map(|place| place.distance));
        let least_reach = (4.7 * noise).max(0.003 * helicoid.pitch());
        let nudged = OF_PROFILE.map(|unknown| changed(&helicoid, &Change::ith(unknown as usize, NUDGE)).profile);
        let sums = near.par_chunks(BATCH).map(|places| {
            let mut equations = NormalEquations::default();
            for place in places {
                let mut slopes = slopes(&helicoid, &nudged, place);
                slopes.as_mut_slice()[unknowns..].fill(0.0);
                held.iter().for_each(|&unknown| slopes[unknown as usize] = 0.0);
                equations.add_row(&slopes, -place.distance, biweight(place.distance, reach));
            }
            equations
        });
        // Summed in a fixed order, so that the same input gives the same result.
        let equations = sums.collect::<Vec<_>>().into_iter().reduce(|a, b| a + b)?;
        let change = equations.damped(|_, diagonal| 1e-4 * diagonal + 0.01 * helicoid.pitch().powi(2)).solve()?;
        helicoid = changed(&helicoid, &change);
        let size = &helicoid.profile.dimensions;
        if !(0.0 < size.pitch && 0.0 < size.minor_radius && size.minor_radius < helicoid.major_radius()) {
            return None;
        }
        // The roundings may wander without moving the surface.
        let largest_change = change.rows(0, Unknown::CrestRounding as usize).amax();
        moved += largest_change;
        let has_converged = reach <= 1.1 * least_reach && largest_change < 1e-4;
        if has_converged || iteration == MOST_ITERATIONS {
            return Some((helicoid, noise, iteration));
        }
        reach = (0.6 * reach).max(least_reach);
    }
    None
}

/// Seen square on, a helix that is nearly as steep as the flanks covers them with its own crests.
fn hides_its_flanks(helicoid: &Helicoid) -> bool {
    let slope = helicoid.profile.dimensions.flank_angles.map(f64::tan).iter().sum::<f64>() / 2.0;
    helicoid.rise().abs() / helicoid.major_radius() > (0.55 * slope).max(STEEP_HELIX)
}

/// How a place's distance changes with each unknown. `nudged` are the profiles with each of their own unknowns changed.
fn slopes(helicoid: &Helicoid, nudged: &[Profile; 8], place: &HelicalCoordinates) -> Change {
    use Unknown::*;
    let &HelicalCoordinates { offset, radius, height, distance, .. } = place;
    let pitch = helicoid.pitch();
    let slope = |moved: f64| ((moved - distance) / NUDGE).clamp(-1e3, 1e3);
    let by_offset = slope(helicoid.profile.distance(offset + NUDGE, radius));
    let by_radius = slope(helicoid.profile.distance(offset, radius + NUDGE));
    let (sin, cos) = place.angle.sin_cos();
    let from_axis = radius + helicoid.form_error.taper * height;
    let by_arc = -by_offset * helicoid.rise() / from_axis;
    let by_height = by_offset - by_radius * helicoid.form_error.taper;
    let gradient = Vector3::new(by_radius * cos - by_arc * sin, by_radius * sin + by_arc * cos, by_height);
    let by_tilt = Vector3::new(from_axis * cos, from_axis * sin, height).cross(&gradient);

    let mut slopes = Change::zeros();
    slopes.fixed_rows_mut::<3>(ShiftX as usize).copy_from(&(gradient * pitch));
    slopes.fixed_rows_mut::<2>(TiltX as usize).copy_from(&by_tilt.xy());
    for (unknown, profile) in OF_PROFILE.into_iter().zip(nudged) {
        slopes[unknown as usize] = slope(profile.distance(offset, radius));
    }
    slopes[Pitch as usize] -= by_offset * place.crest_height();
    slopes[Taper as usize] = -by_radius * height;
    for (unknown, wave) in (OvalCosine as usize..).zip(TaperAndLobing::waves([cos, sin])) {
        slopes[unknown] = -by_radius * pitch * wave;
    }
    slopes
}

/// The widest angle in which there are no observations. A few strays do not close a gap.
fn widest_gap(helicoid: &Helicoid, observations: &[impl Observation]) -> f64 {
    let mut angles: Vec<f64> = places(helicoid, &thinned(observations, 500)).iter().map(|place| place.angle).collect();
    angles.sort_by(f64::total_cmp);
    let once_more = angles.iter().map(|angle| angle + TAU);
    let gaps = angles.iter().zip(angles.iter().copied().chain(once_more).skip(10)).map(|(from, to)| to - from);
    gaps.fold(0.0, f64::max)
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
    let flank_angle = |now: f64, unknown: Unknown| (now + by(unknown)).clamp(0.02, 1.0);
    let [lower_flank, upper_flank] = size.flank_angles;
    // Below the point where the flanks meet, nothing would hold the root.
    let deepest_root = size.pitch_radius - 0.48 * pitch / (lower_flank.tan() + upper_flank.tan());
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
        profile: Profile::new(dimensions),
        form_error,
        ..*helicoid
    }
}
