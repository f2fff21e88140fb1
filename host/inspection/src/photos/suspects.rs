//! Follows up every mark on the surface and every region from the 2D stage, until each is a defect, a doubt or refuted.

use pitchline_clouds::Point;
use pitchline_core::measurement::{Outcome, RegionOutcome};
use pitchline_core::plane::Plane;
use pitchline_core::region::{DefectKind, ImageSet, PixelBox, Source};
use pitchline_core::thread::Interval;
use pitchline_metrology::fit::places;
use pitchline_metrology::{lpde, sctd};
use rayon::prelude::*;

use super::closeup::{Purpose, Site};
use super::lines::{self, Scratch};
use super::patches::{self, Patch};
use super::rebuild::{Model, rebuild};
use super::unrolled::{Grid, Unrolled};
use super::viewer::Viewer;
use crate::Rebuilt;
use crate::findings::{Finding, Findings, coordinates};

/// More sites than this of either sort are not rebuilt, which bounds the time that a ruined part takes.
const MOST_SITES: usize = 24;
/// Sound thread kept around a mark, in pitches.
const MARGIN: f64 = 0.35;
/// How far beyond its outline a rust patch shows in the opposite flanks, in pitches.
const REFLECTION_REACH: f32 = 0.6;
/// The network's word stands against the surface check when it gives it in this many views.
const INSISTENT_VIEWS: usize = 4;

pub fn examine(
    map: &Unrolled,
    viewers: &[Viewer],
    sets: &[ImageSet],
    findings: &mut Findings,
    on_step: &(dyn Fn(&str) + Sync),
) -> Rebuilt {
    let (grid, fit) = (&map.grid, &map.grid.fit);
    let mut ignored = Plane::filled(map.seen.width, map.seen.height, 0.0);
    let rust = patches::rust(map);
    patches::cover(&mut ignored, map, &rust.iter().collect::<Vec<_>>(), REFLECTION_REACH);
    for finding in rust
        .iter()
        .filter_map(|patch| patch.finding(map, DefectKind::Corrosion, &map.redness, "redness above sound thread"))
    {
        findings.add(finding);
    }
    let blots = patches::blots(map, &ignored);

    let sites = tooth_sites(map, &blots, sets);
    if sites.len() > MOST_SITES {
        findings
            .doubts
            .push(format!("{} places look damaged, and only the largest {MOST_SITES} were rebuilt", sites.len()));
    }
    on_step(&format!("Rebuilding {} suspect teeth as splats", sites.len().min(MOST_SITES)));
    let models: Vec<Option<Model>> =
        sites.par_iter().take(MOST_SITES).map(|site| rebuild(map, viewers, site)).collect();
    let mut rebuilt = Rebuilt::default();
    for (site, model) in sites.iter().zip(models) {
        let Some(model) = model else {
            findings
                .doubts
                .push(format!("Too few frames show the mark at {}", coordinates(&site.centre(&fit.helicoid))));
            continue;
        };
        for notch in sctd::survey(&model.fit, &places(&fit.helicoid, &model.cloud)).notches {
            findings.add(Finding::of_notch(&notch, "splats, DC-SOR, SCTD"));
        }
        rebuilt.keep(model);
    }

    let is_explained = |findings: &Findings, point: &Point| {
        findings.defects.iter().any(|finding| finding.reaches(point, 0.6 * fit.helicoid.pitch()))
    };
    let (notched, flat): (Vec<&Patch>, Vec<&Patch>) =
        blots.iter().partition(|blot| is_explained(findings, &grid.point(blot.bounds.centre())));
    patches::cover(&mut ignored, map, &notched, 0.25);
    for finding in findings.defects.iter().filter(|finding| finding.defect.depth_mm.is_some()) {
        cover_notch(&mut ignored, grid, finding);
    }
    let hints: Vec<Point> =
        sets.iter().filter(|set| set.kind == DefectKind::Scratch).map(|set| set.position_mm.into()).collect();
    let scratches = lines::scratches(map, &ignored, &hints);
    on_step(&format!("Rebuilding {} scratches as splats", scratches.len().min(MOST_SITES)));
    let site_of =
        |scratch: &Scratch| PixelBox::around(scratch.ends).map(|bounds| site_around(grid, bounds, Purpose::Density));
    let models: Vec<Option<Model>> =
        scratches.par_iter().take(MOST_SITES).map(|scratch| rebuild(map, viewers, &site_of(scratch)?)).collect();
    let mut models = models.into_iter();
    for Scratch { mut finding, .. } in scratches {
        if let Some(model) = models.next().flatten() {
            let by_density = lpde::scratches(&model.cloud)
                .into_iter()
                .find(|found| (found.centre - finding.position()).norm() < 0.25 * fit.helicoid.pitch());
            finding.defect.lpde_length_mm = by_density.map(|found| found.length);
            rebuilt.keep(model);
        }
        findings.add(finding);
    }

    for blot in flat {
        let Some(centre) = blot.centre(map).filter(|centre| !is_explained(findings, centre)) else { continue };
        // White rust has no colour to go by, only the network's word.
        let named_rust = |set: &ImageSet| {
            set.kind == DefectKind::Corrosion && (Point::from(set.position_mm) - centre).norm() < fit.helicoid.pitch()
        };
        match blot
            .finding(map, DefectKind::Corrosion, &map.brightness, "brightness above sound thread")
            .filter(|_| sets.iter().any(named_rust))
        {
            Some(finding) => findings.add(finding),
            None => findings.doubts.push(format!(
                "A mark at {} has no measurable depth: clean the part and scan again",
                coordinates(&centre)
            )),
        }
    }
    for set in sets {
        let position = Point::from(set.position_mm);
        let named = set
            .sightings
            .iter()
            .filter(|seen| seen.region.source != Source::Comparison && seen.region.kind == set.kind);
        let outcome = if is_explained(findings, &position) {
            Outcome::Confirmed
        } else if named.count() >= INSISTENT_VIEWS {
            findings.doubts.push(format!(
                "The network sees a {} at {} that could not be measured: look at the part there",
                set.kind.label(),
                coordinates(&position)
            ));
            Outcome::Undecided
        } else {
            Outcome::Refuted
        };
        findings.regions.push(RegionOutcome {
            kind: set.kind,
            position_mm: set.position_mm,
            views: set.sightings.len(),
            outcome,
        });
    }
    rebuilt
}

impl Rebuilt {
    fn keep(&mut self, model: Model) {
        self.splats.extend(model.splats);
        self.cloud.extend(model.cloud);
    }
}

fn site_around(grid: &Grid, bounds: PixelBox, purpose: Purpose) -> Site {
    let bounds = bounds.grown(grid.cells(MARGIN as f32));
    Site {
        angles: Interval { min: grid.angle(bounds.left), max: grid.angle(bounds.right) },
        levels: Interval { min: grid.level(bounds.top), max: grid.level(bounds.bottom) },
        purpose,
    }
}

/// One site for each stretch of tooth that a blot touches, or that the 2D stage thinks is broken.
fn tooth_sites(map: &Unrolled, blots: &[Patch], sets: &[ImageSet]) -> Vec<Site> {
    let (grid, helicoid, pitch) = (&map.grid, &map.grid.fit.helicoid, map.grid.fit.helicoid.pitch());
    let of_set = |set: &ImageSet| {
        let place = helicoid.place(&set.position_mm.into());
        let [x, y] = grid.position(place.angle, place.level - place.offset);
        let may_be_broken = matches!(set.kind, DefectKind::MissingTooth | DefectKind::Other);
        (may_be_broken && grid.fit.span.contains(place.height))
            .then(|| PixelBox::from([x - grid.cells(0.5), y, grid.cells(1.0), 0.0]))
    };
    let marks = blots
        .iter()
        .filter(|blot| blot.centre(map).is_some())
        .map(|blot| blot.bounds)
        .chain(sets.iter().filter_map(of_set));
    let mut sites: Vec<Site> = Vec::new();
    for Site { angles, levels, purpose } in marks.map(|bounds| site_around(grid, bounds, Purpose::Depth)) {
        for turn in (levels.min / pitch).ceil() as i64..=(levels.max / pitch).floor() as i64 {
            let site = Site {
                angles,
                levels: Interval { min: (turn as f64 - 0.55) * pitch, max: (turn as f64 + 0.55) * pitch },
                purpose,
            };
            // Counted along the helix, the same tooth has one name on both sides of the seam.
            let shift = |other: &Site| (site.levels.min - other.levels.min) / helicoid.rise();
            let moved = |other: &Site| Interval { min: angles.min + shift(other), max: angles.max + shift(other) };
            match sites
                .iter_mut()
                .find(|other| other.angles.union(&moved(other)).width() < other.angles.width() + angles.width())
            {
                Some(other) => other.angles = other.angles.union(&moved(other)),
                None => sites.push(site),
            }
        }
    }
    sites
}

/// A notch's edges are lines too. It is covered wherever the map shows it, in the seam's overlap as well.
fn cover_notch(mask: &mut Plane, grid: &Grid, finding: &Finding) {
    let helicoid = &grid.fit.helicoid;
    let place = helicoid.place(&finding.position());
    let [length, width] = [finding.defect.length_mm, finding.defect.width_mm]
        .map(|mm| (mm.unwrap_or(0.0) / 2.0 / grid.cell_mm) as f32 + grid.cells(0.3));
    for turn in [-1.0, 0.0, 1.0].map(|turns| turns * std::f64::consts::TAU) {
        let [x, y] = grid.position(place.angle + turn, place.level - helicoid.rise() * turn);
        for row in (y - width) as usize..((y + width) as usize).min(mask.height) {
            for column in (x - length) as usize..((x + length) as usize).min(mask.width) {
                mask[(column, row)] = 1.0;
            }
        }
    }
}
