//! Points under the surface that DC-SOR took for noise. The few that a crack or a dark notch returns are among them.

use pitchline_clouds::cluster::dbscan;
use pitchline_numerics::interval::Interval;

use crate::fit::Fit;
use crate::helicoid::HelicalCoordinates;

/// All in pitches. A stray that lies deeper than this says nothing about the surface.
pub const DEEPEST: f64 = 0.35;
const REACH: f64 = 0.35;
/// With fewer strays than this within reach of a place, chance forms no line of them.
const RARE: f64 = 0.15;
const FEWEST_POINTS: usize = 6;

pub struct Strays {
    fit: Fit,
    places: Vec<HelicalCoordinates>,
    /// How many would lie within reach of any one place, if they were spread evenly.
    by_chance: f64,
}

impl Strays {
    pub fn new(fit: &Fit, extent: Interval, places: Vec<HelicalCoordinates>) -> Self {
        let reach = REACH * fit.helicoid.pitch();
        let by_chance = places.len() as f64 * reach * reach / (2.0 * fit.helicoid.pitch_radius() * extent.width());
        Self { fit: *fit, places, by_chance }
    }

    /// Those that cannot be put down to chance.
    pub fn telling(&self) -> Vec<HelicalCoordinates> {
        if self.by_chance < RARE { self.places.clone() } else { self.clusters(&self.places).concat() }
    }

    /// Where those of a defect's depth gather, together with `others` that nothing explains.
    pub fn hollows(&self, others: impl Iterator<Item = HelicalCoordinates>) -> Vec<Vec<HelicalCoordinates>> {
        let depths = Interval { min: -DEEPEST * self.fit.helicoid.pitch(), max: -self.fit.smallest_depth() };
        let deep = self.places.iter().copied().chain(others).filter(|place| depths.contains(place.distance));
        let mut clusters = self.clusters(&deep.collect::<Vec<_>>());
        clusters.retain(|cluster| cluster.len() >= FEWEST_POINTS);
        clusters
    }

    fn clusters(&self, places: &[HelicalCoordinates]) -> Vec<Vec<HelicalCoordinates>> {
        let helicoid = &self.fit.helicoid;
        let on_cylinder =
            |place: &HelicalCoordinates| helicoid.point(place.angle, place.level, helicoid.pitch_radius());
        // Strays gather on crests and in roots, so chance gets a wide berth.
        let fewest = (3.0 + 12.0 * self.by_chance + 6.0 * self.by_chance.sqrt()) as usize;
        let clusters = dbscan(&places.iter().map(on_cylinder).collect::<Vec<_>>(), REACH * helicoid.pitch(), fewest);
        clusters.into_iter().map(|cluster| cluster.into_iter().map(|member| places[member]).collect()).collect()
    }
}
