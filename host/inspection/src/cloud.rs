//! From a cloud or a mesh to a verdict on each of its threads.

use std::borrow::Cow;

use pitchline_clouds::Point;
use pitchline_clouds::distinct::Distinct;
use pitchline_exhibits::Exhibits;
use pitchline_judge::{Cause, Evidence, Input, Reason, Specification, judge};
use pitchline_metrology::fit::Fit;
use pitchline_metrology::search::{Found, find_threads};
use pitchline_results::recipe::Recipe;
use pitchline_threads::{Reading, Size, ThreadForm};

use crate::Inspection;
use crate::thread::{self, OfModel};

const MOST_THREADS: usize = 16;
/// A mesh is sampled with this many points to a square pitch, so that the smallest defect gets enough.
const MESH_DENSITY: f64 = 500.0;

/// What is known of a cloud's unit.
#[derive(Default)]
pub struct Scale {
    pub is_stated: bool,
    /// The cloud's size, if that makes no sense as millimetres.
    pub unlikely_size: Option<f64>,
}

impl Scale {
    pub(crate) fn doubt(&self) -> Option<Reason> {
        self.unlikely_size.map(|across| Reason::doubt(Cause::UnlikelySize { across }))
    }

    /// A thread that is in a table settles the unit.
    fn doubts_given(&self, reading: Option<Reading>) -> Vec<Reason> {
        let size_in = |factor: f64| Size::identify(&reading?.scaled(factor));
        if size_in(1.0).is_some() {
            return Vec::new();
        }
        // Among the rare sizes, one would fit nearly any thread in some unit.
        let units = [(1000.0, "m"), (25.4, "inch"), (10.0, "cm"), (1e-3, "um")];
        let fitting = units.into_iter().find(|(factor, _)| {
            !self.is_stated
                && size_in(*factor)
                    .is_some_and(|size| Size::common().contains(&&size) || size.form != ThreadForm::SIXTY_DEGREES)
        });
        fitting.map(|(_, unit)| Reason::void(Cause::OtherUnit(unit))).into_iter().chain(self.doubt()).collect()
    }
}

/// Takes a number of points to a square millimetre, and gives a mesh's surface with that many, if it has fewer now.
type Resample<'a> = dyn Fn(f64) -> Option<Vec<Point>> + 'a;

pub struct CloudInput<'a> {
    pub points: &'a [Point],
    /// For points that were sampled from a mesh.
    pub resample: Option<&'a Resample<'a>>,
    /// How far a mesh's flat faces lie inside the round shape that they stand for.
    pub faceting: f64,
    pub scale: Scale,
}

/// `on_step` is told what is about to be done.
pub fn measure(input: CloudInput, recipe: &Recipe, on_step: &dyn Fn(&str)) -> Inspection {
    let specification = Specification { input: Input::ThreadCloud, recipe };
    on_step("Finding the thread");
    let distinct = Distinct::of(input.points).points;
    let mut found: Vec<Found> = find_threads(&distinct).take(MOST_THREADS + 1).collect();
    let mut evidence = Evidence::default();
    if found.len() > MOST_THREADS {
        found.truncate(MOST_THREADS);
        evidence.doubts.push(Reason::doubt(Cause::TooManyThreads { most: MOST_THREADS }));
    }
    let fits: Vec<Fit> = found.iter().map(|each| each.fit).collect();
    let finest_pitch = fits.iter().map(|fit| fit.helicoid.pitch()).reduce(f64::min);
    let denser =
        input.resample.zip(finest_pitch).and_then(|(resample, pitch)| resample(MESH_DENSITY / (pitch * pitch)));
    let points = denser.map_or(distinct, Cow::Owned);

    on_step("Gauging, and looking for defects");
    let mut threads = Vec::new();
    let mut charts = Vec::new();
    for Found { fit, is_internal } in &found {
        let (mut observed, gaps) = pitchline_detectors::cloud::examine(&points, fit, input.resample.is_none());
        let model = OfModel { is_internal: *is_internal, faceting: input.faceting };
        charts.push(thread::enter(&mut evidence, specification, &mut observed, model));
        threads.push((observed, gaps));
    }
    evidence.doubts.splice(0..0, input.scale.doubts_given(evidence.threads.first().map(|thread| thread.reading)));
    let judgement = judge(specification, evidence);
    let marked = pitchline_exhibits::marked(&judgement, fits.first().map_or(0.0, |fit| fit.helicoid.pitch()));
    let mut exhibits = Exhibits { charts, ..Exhibits::for_defects(marked.len()) };
    for (index, (observed, gaps)) in threads.iter().enumerate() {
        let findings = thread::findings_on(&fits, index, &marked);
        exhibits.surfaces.push(pitchline_exhibits::of_cloud(observed, gaps, &findings, &mut exhibits.defects));
    }
    Inspection { judgement, exhibits, rebuilt: None }
}
