//! From a cloud of any part to a verdict on its surface.

use pitchline_clouds::Point;
use pitchline_clouds::distinct::Distinct;
use pitchline_exhibits::Exhibits;
use pitchline_judge::{Evidence, Input, Specification, judge};
use pitchline_results::recipe::Recipe;

use crate::{Inspection, Scale};

/// `faceting` is how far a mesh's flat faces may lie from the shape that they stand for. Also returns each point's score,
/// which is above 1 off the reference surface, and whether it lies on a defect.
pub fn find_anomalies(
    points: &[Point],
    faceting: f64,
    scale: &Scale,
    recipe: &Recipe,
) -> (Inspection, Vec<(f32, bool)>) {
    let distinct = Distinct::of(points);
    let (observed, analysis) = pitchline_detectors::surface_cloud::examine(&distinct.points, faceting);
    let mut evidence = Evidence { doubts: scale.doubt().into_iter().collect(), ..Evidence::default() };
    evidence.surface = crate::gather(&mut evidence, observed);
    let judgement = judge(Specification { input: Input::SurfaceCloud, recipe }, evidence);
    let Some(analysis) = analysis else {
        return (
            Inspection { judgement, exhibits: Exhibits::default(), rebuilt: None },
            vec![(0.0, false); points.len()],
        );
    };
    let mut scores: Vec<(f32, bool)> = analysis.deviations.iter().map(|deviation| (deviation.score(), false)).collect();
    analysis.anomalies.iter().flat_map(|anomaly| &anomaly.members).for_each(|&index| scores[index].1 = true);
    let exhibits = pitchline_exhibits::of_surface_cloud(&distinct.points, &analysis, &judgement);
    (Inspection { judgement, exhibits, rebuilt: None }, distinct.repeated(scores))
}
