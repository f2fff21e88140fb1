//! One thread in a cloud: clean it with DC-SOR, recognise its ends, find its defects, and map what is not seen.

mod gaps;

use pitchline_clouds::neighbours::Neighbours;
use pitchline_clouds::{Point, thinned, those};
use pitchline_judge::{Budget, Cause, Finding, Findings, Gap, Note, Obstacle, Reason};
use pitchline_metrology::dcsor::dc_sor_within;
use pitchline_metrology::ends::{self, End};
use pitchline_metrology::fit::{Fit, places};
use pitchline_metrology::gauge::{MeasurementError, SCALE_UNCERTAINTY};
use pitchline_metrology::helicoid::HelicalCoordinates;
use pitchline_metrology::interior::is_interior;
use pitchline_metrology::off_surface::{self, FEWEST_TO_SIZE, Patch};
use pitchline_metrology::strays::{self, Strays};
use pitchline_metrology::{coverage, cracks, lpde, sctd};
use pitchline_numerics::interval::Interval;
use pitchline_results::defect::{DefectName, Dimension};
use pitchline_results::requirement::{Check, Zone};

use crate::findings::{self, NotchError};
use crate::{Observed, ObservedThread};

/// How far a cloud's surface may lie off the true one as a whole: a floor in millimetres, and a share of its noise.
const SURFACE_ERROR: (f64, f64) = (0.0003, 0.06);
/// A cloud whose noise hides defects of this many pitches passes nothing.
const COARSEST_DEPTH: f64 = 0.12;

/// The thread's own points, cleaned, and without those inside the part.
struct Surface<'a> {
    fit: &'a Fit,
    points: Vec<Point>,
    places: Vec<HelicalCoordinates>,
    ends: [End; 2],
    is_on_ends: Vec<bool>,
    strays: Strays,
}

/// Also returns the gaps, to be drawn. `density_is_measured` is false for points sampled from a mesh, where LPDE has
/// nothing to go by.
pub fn examine(cloud: &[Point], fit: &Fit, density_is_measured: bool) -> (ObservedThread, Vec<Gap>) {
    let surface = Surface::of(cloud, fit);
    let surface_error = SURFACE_ERROR.0.hypot(SURFACE_ERROR.1 * fit.noise);
    let mut observed = Observed::default();
    observed.findings.extend(surface.ends.iter().filter_map(|end| findings::of_end(fit, end)));
    observed.coverage.ran(Check::EndForm, &[Zone::Ends], &[]);

    let is_sound =
        |(place, &is_on_end): (&HelicalCoordinates, _)| is_on_end || place.distance.abs() < fit.smallest_depth();
    let mut is_known: Vec<bool> = surface.places.iter().zip(&surface.is_on_ends).map(is_sound).collect();
    let cracks = surface.cracks();
    observed.findings.extend(cracks.iter().cloned());
    let notches = surface.notches(&cracks);
    observed
        .findings
        .extend(notches.iter().map(|notch| findings::of_notch(fit, notch, "DC-SOR, SCTD", notch_error(fit))));
    if density_is_measured {
        observed.findings.extend(surface.scratches(&cracks));
    }
    let mut raised = Vec::new();
    if findings::enter_mark_on_every_tooth(fit, &surface.places, surface_error, &mut observed) {
        is_known.fill(true);
    } else {
        for patch in surface.patches(&mut is_known, &notches, &cracks) {
            let depth = patch.height.abs();
            if patch.members.len() < FEWEST_TO_SIZE {
                observed.doubts.push(Reason::doubt(Cause::FaintShape { depth }).of(Check::Shape).at(patch.top));
                continue;
            }
            raised.extend((patch.height > 0.0).then_some(patch.top));
            observed.findings.add(surface.patch_finding(&patch));
        }
        let dents: Vec<Finding> =
            surface.dips().filter(|dip| !observed.findings.reach(&dip.position(), fit.helicoid.pitch())).collect();
        observed.findings.extend(dents);
        observed.doubts.extend(surface.unexplained_hollows(&is_known, &observed.findings));
    }

    // A point that is neither sound nor part of a defect shows nothing, so what was dropped as noise leaves a gap.
    let known: Vec<HelicalCoordinates> = those(&surface.places, &is_known);
    let evaluated = gaps::evaluated(fit, &surface.ends, &known);
    let unseen = coverage::find_gaps(fit, evaluated, &known);
    let gaps = gaps::joined(fit, &unseen.gaps);
    for check in [Check::Shape, Check::Cracks] {
        observed.coverage.ran(check, &Zone::THREAD, &gaps);
        if fit.smallest_depth() > COARSEST_DEPTH * fit.helicoid.pitch() {
            observed.coverage.hindered(check, Obstacle::Noise { smallest_depth_mm: fit.smallest_depth() });
        }
    }
    observed.notes.push(Note::SmallestDepth { depth_mm: fit.smallest_depth() });
    observed.notes.push(Note::SmallestGap { length_mm: unseen.smallest_gap });
    let error = MeasurementError { surface: surface_error, blur: 0.0, scale: SCALE_UNCERTAINTY, is_one_view: false };
    let Surface { ends, places, .. } = surface;
    let body = findings::of_body(fit, &ends, &places, error);
    (ObservedThread { fit: *fit, ends, evaluated, places, error, raised, body, course: Vec::new(), observed }, gaps)
}

fn notch_error(fit: &Fit) -> NotchError {
    let depth = Budget::of([("the points' noise", 0.5 * fit.noise), ("the fitted crest", 0.002)]);
    NotchError { along: depth.scaled(2.0), depth }
}

impl<'a> Surface<'a> {
    fn of(cloud: &[Point], fit: &'a Fit) -> Self {
        let helicoid = &fit.helicoid;
        let pitch = helicoid.pitch();
        let (cleaned, dropped) = dc_sor_within(cloud, fit, ends::REACH);
        let all_places = places(helicoid, &cleaned);
        let is_outer: Vec<bool> = is_interior(fit, &cleaned, &all_places).into_iter().map(|is| !is).collect();
        let points = those(&cleaned, &is_outer);
        let places = those(&all_places, &is_outer);

        let per_pitch =
            places.iter().filter(|place| fit.span.contains(place.height)).count() as f64 * pitch / fit.span.width();
        let has_end_face = |height: f64, _| {
            let is_on_face = |place: &&HelicalCoordinates| {
                (place.height - height).abs() < 0.2 * pitch && place.radius < helicoid.minor_radius() - 0.25 * pitch
            };
            places.iter().filter(is_on_face).count() as f64 > 0.03 * per_pitch
        };
        let ends = ends::recognise(fit, &places, has_end_face);
        let extent = ends::extent(&ends);
        let under_surface =
            Interval { min: -strays::DEEPEST * pitch, max: -fit.tolerance().max(0.5 * fit.smallest_depth()) };
        let mut sunk = pitchline_metrology::fit::places(helicoid, &dropped);
        sunk.retain(|place| extent.contains(place.height) && under_surface.contains(place.distance));
        let mut is_on_ends = off_surface::is_on_ends(fit, &ends, &[&places[..], &sunk[..]].concat());
        let is_stray: Vec<bool> = is_on_ends.drain(places.len()..).map(|is_on_end| !is_on_end).collect();
        let strays = Strays::new(fit, extent, those(&sunk, &is_stray));
        Self { fit, points, places, ends, is_on_ends, strays }
    }

    fn unexplained_hollows(&self, is_known: &[bool], findings: &Findings) -> Vec<Reason> {
        let helicoid = &self.fit.helicoid;
        let doubt = |cluster: &Vec<HelicalCoordinates>| {
            let deepest = cluster.iter().min_by(|a, b| a.distance.total_cmp(&b.distance))?;
            let position = helicoid.point(deepest.angle, deepest.level, deepest.radius);
            let doubt = Reason::doubt(Cause::FaintShape { depth: -deepest.distance }).of(Check::Shape).at(position);
            (!findings.reach(&position, helicoid.pitch())).then_some(doubt)
        };
        let unknown = self.places.iter().zip(is_known).filter(|(_, is_known)| !**is_known).map(|(place, _)| *place);
        self.strays.hollows(unknown).iter().filter_map(doubt).collect()
    }

    fn is_in_crack(&self, point: &Point, cracks: &[Finding]) -> bool {
        // A crack's line is drawn straight through the teeth.
        cracks.iter().any(|crack| crack.reaches(point, 0.8 * self.fit.helicoid.pitch()))
    }

    fn cracks(&self) -> Vec<Finding> {
        let fit = self.fit;
        let extent = ends::extent(&self.ends);
        let may_be_crack =
            |(place, is_on_end): &(&HelicalCoordinates, &bool)| extent.contains(place.height) && !**is_on_end;
        let kept = self.places.iter().zip(&self.is_on_ends).filter(may_be_crack).map(|(place, _)| *place);
        let places: Vec<_> = kept.chain(self.strays.telling()).collect();
        let finding = |crack: cracks::Crack| {
            let sizes = [
                (Dimension::Length, crack.length, 0.4 * fit.helicoid.pitch()),
                (Dimension::Width, crack.width, 0.5 * crack.width + fit.noise),
            ];
            Finding::at(DefectName::Crack, crack.centre)
                .sized("sunken points in a line across the teeth", sizes)
                .sized("as far as the scanner saw into it", [(Dimension::Depth, crack.depth, 0.5 * crack.depth)])
                .between(crack.ends)
        };
        cracks::cracks(fit, &places).into_iter().map(finding).collect()
    }

    fn notches(&self, cracks: &[Finding]) -> Vec<sctd::Notch> {
        let [lower, upper] = &self.ends;
        // A chamfer cuts the crest's outer edge a little before its middle.
        let whole_crest =
            Interval { min: lower.full_crest, max: upper.full_crest }.grown(-0.15 * self.fit.helicoid.pitch());
        let mut notches = sctd::notches(self.fit, whole_crest, &self.places);
        notches
            .retain(|notch| notch.length > 0.3 * self.fit.helicoid.pitch() || !self.is_in_crack(&notch.centre, cracks));
        notches
    }

    fn scratches(&self, cracks: &[Finding]) -> Vec<Finding> {
        let finding = |scratch: lpde::Scratch| {
            let sizes = [
                (
                    Dimension::Length,
                    scratch.length,
                    (8.0 * scratch.resolution).hypot(4.0 * notch_error(self.fit).depth.total()),
                ),
                (Dimension::Width, scratch.width, 0.4 * scratch.width),
            ];
            let finding =
                Finding::at(DefectName::Scratch, scratch.centre).sized("DC-SOR, LPDE", sizes).between(scratch.ends);
            finding.plotted("along the scratch, mm", "density against its surroundings", scratch.profile)
        };
        let found = lpde::scratches(&lpde::evened(self.fit, &self.points, &self.places));
        found.into_iter().filter(|scratch| !self.is_in_crack(&scratch.centre, cracks)).map(finding).collect()
    }

    /// Those that belong to no notch or crack. The points of all three become known.
    fn patches(&self, is_known: &mut [bool], notches: &[sctd::Notch], cracks: &[Finding]) -> Vec<Patch> {
        let helicoid = &self.fit.helicoid;
        let pitch = helicoid.pitch();
        let notch_places: Vec<HelicalCoordinates> =
            notches.iter().map(|notch| helicoid.locate(&notch.centre)).collect();
        // Raised metal beside a notch is in a nut's way all the same.
        let is_in_notch = |place: &HelicalCoordinates| {
            let mut each = notches.iter().zip(&notch_places);
            each.any(|(notch, middle)| {
                let along = (place.crest_height() - middle.crest_height()).abs() * helicoid.arc_per_height();
                helicoid.start_of(place) == helicoid.start_of(middle)
                    && along < notch.length / 2.0 + 0.6 * pitch
                    && place.radius > helicoid.major_radius() - notch.depth - 0.2 * pitch
            })
        };
        let mut open = Vec::new();
        for index in (0..is_known.len()).filter(|&index| !is_known[index]).collect::<Vec<_>>() {
            let place = &self.places[index];
            if place.distance < 0.0 && (is_in_notch(place) || self.is_in_crack(&self.points[index], cracks)) {
                is_known[index] = true;
            } else {
                open.push(index);
            }
        }
        if open.is_empty() {
            return Vec::new();
        }
        let few = thinned(&self.points, 200_000);
        let reach = Neighbours::new(&few).radius_holding(16) * (few.len() as f64 / self.points.len() as f64).sqrt();
        let patches = off_surface::patches(&self.points, &self.places, &open, reach);
        patches.iter().flat_map(|patch| &patch.members).for_each(|&index| is_known[index] = true);
        patches
    }

    fn patch_finding(&self, patch: &Patch) -> Finding {
        let (name, method) = if patch.height > 0.0 {
            let height = self.fit.helicoid.locate(&patch.extent.centre).height;
            (findings::name_raised(self.fit, &self.ends, height), "points raised above the fitted thread")
        } else {
            (DefectName::Dent, "points sunk below the fitted thread")
        };
        let sizes = [
            (Dimension::Length, patch.extent.length),
            (Dimension::Width, patch.extent.width),
            (Dimension::Depth, patch.height.abs()),
        ];
        let sizes = sizes.map(|(dimension, size)| (dimension, size, 0.3 * size + self.fit.noise));
        Finding::at(name, patch.extent.centre).sized(method, sizes)
    }

    /// A long, flat dent in a chamfer passes for a turned surface, but the crest recovers after it.
    fn dips(&self) -> impl Iterator<Item = Finding> {
        let sound_ends = self.ends.iter().filter(|end| !end.is_damaged());
        sound_ends.filter_map(|end| {
            let dip = end.dips.iter().max_by(|a, b| a.depth.total_cmp(&b.depth))?;
            let depth = (Dimension::Depth, dip.depth, dip.depth);
            Some(Finding::at(DefectName::Dent, dip.position).sized("below the crest that follows it", [depth]))
        })
    }
}

#[cfg(test)]
mod tests;
