use pitchline_metrology::search::find_threads;
use pitchline_threads::Hand;
use pitchline_twin::defect::{Defect, Shape};
use pitchline_twin::finish::Finish;
use pitchline_twin::part::{Part, Spot};
use pitchline_twin::scanner;
use rand::prelude::*;

use super::*;

const ON_FLANK: f32 = 0.25;

fn screw(random: &mut StdRng) -> Part {
    let part = Part::sound(&"M6".parse().unwrap(), Hand::Right, Finish::ZINC, random);
    Part { thread_length: 6.0, ..part }
}

fn examined(points: &[Point]) -> (ObservedThread, Vec<Gap>) {
    examine(points, &find_threads(points).next().unwrap().fit, true)
}

#[test]
fn a_gouge_in_a_flank_is_a_dent_of_its_depth_along_the_normal() {
    let random = &mut StdRng::seed_from_u64(1);
    let mut part = screw(random);
    let centre = part.beside_crest(Spot { angle: 2.0, height: -3.5 }, ON_FLANK);
    let gouge =
        Defect { shape: Shape::Gouge { reach: 0.3, depth: 0.24 }, shear: 0.0, ..Defect::crack(&part, centre, random) };
    part.defects.push(gouge);
    let (thread, _) = examined(&scanner::cloud(&part, 900.0, 0.002, random));
    let [dent] = &thread.observed.findings.0[..] else { panic!("not one finding") };
    assert_eq!(dent.name, DefectName::Dent);
    assert!((dent.position() - part.surface_point(centre)).norm() < 0.15);
    // A flank of 30 degrees halves what is lost in radius.
    assert!((dent.defect.depth_mm.unwrap() - 0.12).abs() < 0.025, "{:?}", dent.defect);
}

#[test]
fn a_strip_of_flank_with_no_points_is_a_gap_of_its_length_in_that_zone() {
    let random = &mut StdRng::seed_from_u64(2);
    let part = screw(random);
    let mut points = scanner::cloud(&part, 900.0, 0.002, random);
    assert_eq!(examined(&points).1.len(), 0);

    let centre = part.beside_crest(Spot { angle: 0.0, height: -3.5 }, ON_FLANK);
    let is_in_strip = |point: &Point| {
        let spot = Spot::under(&part.part_to_world.inverse_transform_point(point).cast());
        spot.angle.abs() < 0.3 && (spot.height - centre.height - part.rise() * spot.angle).abs() < 0.08
    };
    points.retain(|point| !is_in_strip(point));
    let (_, gaps) = examined(&points);
    let [gap] = gaps[..] else { panic!("{gaps:?}") };
    assert!(gap.zone == Zone::Flanks && (gap.length_mm - 0.6 * f64::from(part.major_radius)).abs() < 0.2, "{gap:?}");
}
