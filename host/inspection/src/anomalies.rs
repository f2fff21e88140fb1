//! From a cloud of any part to a verdict on its surface.

use pitchline_anomalies::{Anomaly, FEWEST_POINTS, Survey, survey};
use pitchline_clouds::{Point, thinned};
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_numerics::stats::quantile;
use pitchline_results::measurement::Dimension;
use pitchline_results::recipe::Recipe;

use crate::Inspection;
use crate::deviation_map::DeviationMap;
use crate::findings::{Finding, Findings, Subject, kind_by_shape};
use crate::verdict::conclude;

const MOST_DRAWN: usize = 1_000_000;

/// Also returns each point's score, which is above 1 off the reference surface, and whether it lies on a defect.
pub fn find_anomalies(points: &[Point], recipe: &Recipe, doubts: Vec<String>) -> (Inspection, Vec<(f32, bool)>) {
    let mut findings = Findings { subject: Subject::Surface, doubts, ..Findings::default() };
    let Some(survey) = survey(points) else {
        findings.doubts.push(if points.len() < FEWEST_POINTS {
            format!("The cloud has {} points, and a surface needs {FEWEST_POINTS}", points.len())
        } else {
            "The cloud is not one turned, threaded, extruded or smooth part: crop it to such a surface".to_owned()
        });
        return (conclude(findings, recipe), vec![(0.0, false); points.len()]);
    };
    let mut scores: Vec<(f32, bool)> = survey.deviations.iter().map(|deviation| (deviation.score(), false)).collect();
    survey.anomalies.iter().flat_map(|anomaly| &anomaly.members).for_each(|&index| scores[index].1 = true);
    let (map, boxes) = draw(points, &survey);
    for (anomaly, bounds) in survey.anomalies.iter().zip(boxes) {
        let Anomaly { extent, spacing, depth, tolerance, .. } = *anomaly;
        let outline =
            [(Dimension::Length, extent.length, 2.0 * spacing), (Dimension::Width, extent.width, 2.0 * spacing)];
        // The deepest place may lie between the points, at the foot of walls this steep.
        let unseen = depth * (spacing / extent.width).min(0.5);
        let mut finding = Finding::at(kind_by_shape(extent.length, extent.length * extent.width), extent.centre)
            .sized("its outline on the surface around it", outline)
            .sized("from the reference surface", [(Dimension::Depth, depth, unseen.hypot(0.5 * tolerance))])
            .plotted("along its length, mm", "from the reference, mm", thinned(&anomaly.profile, 600));
        map.show(&mut finding, bounds);
        findings.add(finding);
    }
    findings.notes = survey.description;
    findings.notes.push(format!("Marks from {:.3} mm deep are found in this cloud", survey.smallest_depth));
    (Inspection { surface: Some(map.into_picture()), ..conclude(findings, recipe) }, scores)
}

/// The part laid flat, and each anomaly's box on that.
fn draw(points: &[Point], survey: &Survey) -> (DeviationMap, Vec<PixelBox>) {
    let drawn = thinned(&(0..points.len()).collect::<Vec<_>>(), MOST_DRAWN);
    let [across, down] = [0, 1].map(|axis| {
        let mut positions: Vec<f64> =
            thinned(points, 20_000).iter().map(|point| survey.chart.place(point)[axis]).collect();
        [0.0002, 0.9998].map(|share| quantile(&mut positions, share))
    });
    let sides = [across[1] - across[0], down[1] - down[0]];
    let cell = (0.3 * sides[0] * sides[1] / drawn.len() as f64).sqrt().max(sides[0].max(sides[1]) / 1200.0).max(1e-9);
    let at = |index: usize| {
        let [x, y, _] = survey.chart.place(&points[index]);
        [((x - across[0]) / cell) as f32, ((y - down[0]) / cell) as f32]
    };
    let empty = FloatImage::filled((sides[0] / cell) as usize + 1, (sides[1] / cell) as usize + 1, 0.0);
    let (mut count, mut sum) = (empty.clone(), empty);
    for (index, [x, y]) in drawn.into_iter().map(|index| (index, at(index))) {
        if (0.0..count.width as f32).contains(&x) && (0.0..count.height as f32).contains(&y) {
            count[(x as usize, y as usize)] += 1.0;
            sum[(x as usize, y as usize)] += survey.deviations[index].distance.clamp(-1e3, 1e3);
        }
    }
    let means = sum.blurred(1.7, 1.7).zip(&count.blurred(1.7, 1.7), |sum, count| sum / count);
    let deepest = survey.anomalies.iter().map(|anomaly| anomaly.depth).fold(0.0, f64::max);
    let bounds = |anomaly: &Anomaly| {
        let own = PixelBox::around(anomaly.members.iter().map(|&index| at(index)));
        own.unwrap_or([0.0; 4].into()).grown(3.0)
    };
    (
        DeviationMap::new(&means, [cell; 2], survey.smallest_depth, deepest),
        survey.anomalies.iter().map(bounds).collect(),
    )
}
