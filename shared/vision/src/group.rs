//! Groups the regions that show one place on the part into an image set.

use nalgebra::{Point2, Point3};
use pitchline_locate::Cylinder;
use pitchline_scan::region::{DefectKind, ImageSet, Sighting};

use crate::detect::Mark;
use crate::series::Searched;

/// Nearer to the outline than this, a box says too little about where on the part it lies.
const LEAST_SQUARENESS: f64 = 0.45;

struct Placed {
    sighting: Sighting,
    position: Point3<f64>,
    weight: f64,
}

/// A place marked in one view only is a glint, and is dropped.
pub fn group(searched: &[Searched]) -> Vec<ImageSet> {
    let views: Vec<_> = searched.iter().filter_map(|each| Some((each.view, each.detection.thread?))).collect();
    let Some(cylinder) = Cylinder::from_views(&views) else { return Vec::new() };

    let mut placed = Vec::new();
    for &Searched { frame, view, ref detection } in searched {
        for &Mark { region, .. } in &detection.marks {
            let (position, squareness) = cylinder.meet(&view.ray(Point2::from(region.bounds.centre()).cast()));
            if squareness > LEAST_SQUARENESS {
                let weight = squareness * f64::from(region.confidence);
                placed.push(Placed { sighting: Sighting { frame, region }, position, weight });
            }
        }
    }
    placed.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let mut groups: Vec<Vec<Placed>> = Vec::new();
    for each in placed {
        let distance = |group: &Vec<Placed>| (group[0].position - each.position).norm();
        let near = groups.iter_mut().filter(|group| distance(group) < 0.7 * cylinder.pitch);
        match near.min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            Some(group) => group.push(each),
            None => groups.push(vec![each]),
        }
    }
    groups.retain(|group| group.iter().any(|each| each.sighting.frame != group[0].sighting.frame));
    groups.iter().map(|group| image_set(group)).collect()
}

fn image_set(group: &[Placed]) -> ImageSet {
    let votes = |kind: DefectKind| {
        group.iter().filter(|each| each.sighting.region.kind == kind).map(|each| each.weight).sum::<f64>()
    };
    let named = DefectKind::CLASSES
        .into_iter()
        .filter(|&kind| votes(kind) > 0.0)
        .max_by(|&a, &b| votes(a).total_cmp(&votes(b)));
    let total: f64 = group.iter().map(|each| each.weight).sum();
    let position = group.iter().fold(Point3::origin(), |sum, each| sum + each.position.coords * (each.weight / total));
    let mut sightings: Vec<Sighting> = group.iter().map(|each| each.sighting).collect();
    sightings.sort_by_key(|sighting| sighting.frame);
    ImageSet { kind: named.unwrap_or(DefectKind::Other), position_mm: position.into(), sightings }
}
