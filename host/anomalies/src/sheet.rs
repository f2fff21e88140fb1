//! The reference for a free-form part: one smooth surface over a plane.

use pitchline_clouds::shape::Shape;
use pitchline_clouds::spline::Surface;
use pitchline_clouds::{Point, thinned};

use crate::chart::Chart;
use crate::csad::seem_sound;
use crate::{Deviation, Feature, Reference, Sample};

const MOST_POINTS: usize = 30_000;

struct Sheet {
    chart: Chart,
    surface: Surface,
}

pub fn fit(sample: &Sample, whole: &Shape) -> Option<Box<dyn Reference>> {
    let (chart, points) = (Chart::over(whole, &sample.points)?, thinned(&sample.points, MOST_POINTS));
    let places: Vec<[f64; 3]> = points.iter().map(|point| chart.place(point)).collect();
    let surface = Surface::fit(&places, &seem_sound(&points, &chart, sample.noise), usize::MAX)?;
    (surface.noise < sample.most_misfit).then(|| Box::new(Sheet { chart, surface }) as _)
}

impl Reference for Sheet {
    fn deviation(&self, point: &Point) -> Deviation {
        let [x, y, height] = self.chart.place(point);
        let [across, down] = self.surface.slopes(x, y);
        Deviation::new(
            (height - self.surface.at(x, y)) / (1.0 + across * across + down * down).sqrt(),
            self.surface.noise,
        )
    }

    fn chart(&self) -> Chart {
        self.chart
    }

    fn features(&self) -> Vec<Feature> {
        let pace = self.surface.knots.iter().map(|knots| knots.range.width() / knots.spans as f64).fold(0.0, f64::max);
        vec![Feature::Sheet { wavelength: pace }]
    }
}
