//! A cloud of any part: its anomalies, and the places that it does not show.

use pitchline_anomalies::{Analysis, Anomaly, FEWEST_POINTS, Feature, analyse};
use pitchline_clouds::{Point, thinned};
use pitchline_judge::{Finding, Gap, Note, Obstacle};
use pitchline_results::defect::Dimension;
use pitchline_results::requirement::{Check, Zone};

use crate::Observed;
use crate::findings::name_on_surface;

/// `faceting` is how far a mesh's flat faces may lie from the shape that they stand for.
pub fn examine(points: &[Point], faceting: f64) -> (Observed, Option<Analysis>) {
    let mut observed = Observed::default();
    let Some(analysis) = analyse(points, faceting) else {
        let too_few = Obstacle::TooFewPoints { count: points.len(), needed: FEWEST_POINTS };
        let obstacle = if points.len() < FEWEST_POINTS { too_few } else { Obstacle::NoReference };
        observed.coverage.hindered(Check::Shape, obstacle);
        return (observed, None);
    };
    observed.findings.extend(analysis.anomalies.iter().map(|anomaly| finding(&analysis, anomaly)));
    let gap =
        |hole: &pitchline_anomalies::Hole| Gap { zone: Zone::Surface, position: hole.centre, length_mm: hole.length };
    observed.coverage.ran(Check::Shape, &[Zone::Surface], &analysis.holes.iter().map(gap).collect::<Vec<_>>());
    let note = |feature: &Feature| match *feature {
        Feature::Sheet { wavelength } => Note::SmoothSheet { wavelength_mm: wavelength },
        Feature::Turned => Note::TurnedBody,
        Feature::Extruded => Note::ExtrudedBody,
        Feature::Thread { length, pitch } => Note::ThreadedStretch { length_mm: length, pitch_mm: pitch },
        Feature::Flats { length } => Note::StretchWithFlats { length_mm: length },
    };
    observed.notes.extend(analysis.features.iter().map(note));
    observed.notes.push(Note::SmallestDepth { depth_mm: analysis.smallest_depth });
    (observed, Some(analysis))
}

fn finding(analysis: &Analysis, anomaly: &Anomaly) -> Finding {
    let Anomaly { extent, spacing, depth, tolerance, .. } = *anomaly;
    let outline = [(Dimension::Length, extent.length, 2.0 * spacing), (Dimension::Width, extent.width, 2.0 * spacing)];
    // The deepest place may lie between the points, at the foot of walls this steep.
    let unseen = depth * (spacing / extent.width).min(0.5);
    let is_raised = anomaly.members.iter().map(|&index| analysis.deviations[index].distance).sum::<f32>() > 0.0;
    Finding::at(name_on_surface(extent.length, extent.length * extent.width, is_raised), extent.centre)
        .sized("its outline on the surface around it", outline)
        .sized("from the reference surface", [(Dimension::Depth, depth, unseen.hypot(0.5 * tolerance))])
        .plotted("along its length, mm", "from the reference, mm", thinned(&anomaly.profile, 600))
}
