//! Deviation maps of parts that are not judged as threads.

use pitchline_clouds::{Point, thinned};
use pitchline_heights::Steps;
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_judge::{Finding, Gap, Judgement};
use pitchline_numerics::stats::quantile;

use crate::Exhibits;
use crate::deviation_map::DeviationMap;
use crate::raster::Raster;

const MOST_DRAWN: usize = 1_000_000;
/// The side of a doubt's box, in the map's cells.
const DOUBT_CELLS: f32 = 30.0;

/// The item whose position is nearest to a finding's.
fn behind<'a, T>(finding: &Finding, items: &'a [T], position: impl Fn(&T) -> Point) -> Option<&'a T> {
    let distance = |item: &T| (position(item) - finding.position()).norm();
    items.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))
}

fn square([x, y]: [f32; 2], side: f32) -> PixelBox {
    PixelBox::from([x, y, 0.0, 0.0]).grown(side / 2.0)
}

pub fn of_surface_cloud(points: &[Point], analysis: &pitchline_anomalies::Analysis, judgement: &Judgement) -> Exhibits {
    let drawn = thinned(&(0..points.len()).collect::<Vec<_>>(), MOST_DRAWN);
    let [across, down] = [0, 1].map(|axis| {
        let mut positions: Vec<f64> =
            thinned(points, 20_000).iter().map(|point| analysis.chart.place(point)[axis]).collect();
        [0.0002, 0.9998].map(|share| quantile(&mut positions, share))
    });
    let sides = [across[1] - across[0], down[1] - down[0]];
    let cell = (0.3 * sides[0] * sides[1] / drawn.len() as f64).sqrt().max(sides[0].max(sides[1]) / 1200.0).max(1e-9);
    let at = |point: &Point| {
        let [x, y, _] = analysis.chart.place(point);
        [((x - across[0]) / cell) as f32, ((y - down[0]) / cell) as f32]
    };
    let size = sides.map(|side| (side / cell) as usize + 1);
    let placed = |index: usize| (at(&points[index]), analysis.deviations[index].distance.clamp(-1e3, 1e3));
    let means = Raster::of(size, drawn.into_iter().map(placed), 1.7).means();
    let deepest = analysis.anomalies.iter().map(|anomaly| anomaly.depth).fold(0.0, f64::max);
    let mut map = DeviationMap::new(&means, [cell; 2], analysis.smallest_depth, deepest);
    analysis.holes.iter().for_each(|hole| map.draw_gap(square(at(&hole.centre), (hole.length / cell) as f32)));
    let bounds = |finding: &Finding| {
        let anomaly = behind(finding, &analysis.anomalies, |anomaly| anomaly.extent.centre)?;
        PixelBox::around(anomaly.members.iter().map(|&index| at(&points[index])))
    };
    let defects = judgement.findings.iter().map(|each| bounds(each).unwrap_or([0.0; 4].into()).grown(3.0));
    let doubts = judgement.placed_doubts().map(|(_, position)| square(at(&position), DOUBT_CELLS));
    map.into_exhibits(&defects.chain(doubts).collect::<Vec<_>>())
}

pub fn of_height_map(
    analysis: &pitchline_heights::Analysis,
    steps: Steps,
    gaps: &[Gap],
    judgement: &Judgement,
) -> Exhibits {
    let depths = analysis.flaws.iter().filter_map(|flaw| flaw.depth_and_volume);
    let deepest = depths.map(|[depth, _]| depth).fold(0.0, f64::max);
    let mut map = DeviationMap::new(&analysis.residuals, [steps.x, steps.y], analysis.smallest_depth, deepest);
    let at = |position: &Point| [position.x / steps.x, position.y / steps.y].map(|cells| cells as f32 + 0.5);
    for gap in gaps {
        map.draw_gap(square(at(&gap.position), (0.7 * gap.length_mm / steps.longer()) as f32));
    }
    analysis.flaws.iter().for_each(|flaw| map.outline(&flaw.cells));
    let bounds = |finding: &Finding| {
        behind(finding, &analysis.flaws, |flaw| flaw.extent.centre).map_or([0.0; 4].into(), |flaw| flaw.bounds)
    };
    let doubts = judgement.placed_doubts().map(|(_, position)| square(at(&position), DOUBT_CELLS));
    map.into_exhibits(&judgement.findings.iter().map(bounds).chain(doubts).collect::<Vec<_>>())
}
