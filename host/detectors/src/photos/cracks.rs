//! Cracks on the unrolled surface: lines across the teeth that are dark, or that run down through the roots, where
//! nothing that scratches a part can reach.

use pitchline_imaging::float_image::FloatImage;
use pitchline_judge::Finding;
use pitchline_results::defect::{DefectName, Dimension};

use super::line::{self, Mark, Plane};
use super::scratches;
use super::unrolled::Unrolled;

/// To the helix, in radians.
const LEAST_ANGLE: f32 = 0.6;
/// Across the teeth, in pitches: a dark line is a crack from the first length on, and any line from the second.
const SHORTEST: (f32, f32) = (0.4, 1.8);
/// The wall of a missing tooth is a line too, up to this many pitches across.
const LONGEST_WALL: f32 = 1.1;
/// Pieces whose ends are closer than this, in pitches, are one crack that wanders.
const LONGEST_BREAK: f64 = 0.8;

fn pitches_across(map: &Unrolled, mark: &Mark) -> f32 {
    2.0 * mark.line.half_length * mark.line.direction.y.abs() / map.grid.cells(1.0)
}

pub fn is_crack(map: &Unrolled, mark: &Mark) -> bool {
    let across = pitches_across(map, mark);
    mark.line.angle_to_helix() >= LEAST_ANGLE && (across >= SHORTEST.1 || across >= SHORTEST.0 && mark.is_dark(map))
}

/// The cracks that cannot be the wall of a missing tooth, and so can be taken out before the teeth are rebuilt.
pub fn long_cracks<'a>(map: &'a Unrolled, ignored: &FloatImage) -> Vec<Mark<'a>> {
    let mut marks = line::marks(map, &[Plane::HeadOn], ignored, &[], LEAST_ANGLE);
    marks.retain(|mark| is_crack(map, mark) && pitches_across(map, mark) > LONGEST_WALL);
    marks
}

pub fn findings(map: &Unrolled, marks: &[Mark]) -> Vec<Finding> {
    let longest_break = LONGEST_BREAK * map.grid.fit.helicoid.pitch();
    let mut pieces: Vec<Finding> = marks.iter().map(|mark| scratches::finding(map, mark, DefectName::Crack)).collect();
    let mut cracks = Vec::new();
    while let Some(mut crack) = pieces.pop() {
        let touches =
            |crack: &Finding, piece: &Finding| piece.ends.iter().flatten().any(|end| crack.reaches(end, longest_break));
        while let Some(index) = pieces.iter().position(|piece| touches(&crack, piece) || touches(piece, &crack)) {
            crack = joined(map, crack, pieces.swap_remove(index));
        }
        cracks.push(crack);
    }
    cracks
}

/// From the lowest end of the two to the highest.
fn joined(map: &Unrolled, first: Finding, second: Finding) -> Finding {
    let helicoid = &map.grid.fit.helicoid;
    let mut ends: Vec<_> = first.ends.into_iter().chain(second.ends).flatten().collect();
    ends.sort_by(|a, b| helicoid.locate(a).height.total_cmp(&helicoid.locate(b).height));
    let [lowest, .., highest] = ends[..] else { return first };
    let mut longer = if first.extent() > second.extent() { first } else { second };
    // The pieces wind over the teeth alike, so the whole is as much longer as its ends are further apart.
    let own_ends = longer.ends.map_or(f64::MAX, |[start, end]| (end - start).norm());
    let length = longer.extent() * ((highest - lowest).norm() / own_ends).max(1.0);
    let middle = helicoid.locate(&nalgebra::center(&lowest, &highest));
    longer.defect.position_mm = helicoid.surface_point(middle.angle, middle.level).into();
    let length = (Dimension::Length, length, helicoid.pitch());
    Finding { plot: None, ..longer }.sized("its pieces on the unrolled surface", [length]).between([lowest, highest])
}
