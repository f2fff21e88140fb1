//! Follows up every mark on the surface and every region from the 2D stage, until each is a defect, a doubt or refuted.

use pitchline_clouds::Point;
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::intake::luma;
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_metrology::fit::places;
use pitchline_metrology::lpde;
use pitchline_metrology::sctd::{self, Notch};
use pitchline_results::measurement::{Outcome, RegionOutcome};
use pitchline_scan::region::{DefectKind, ImageSet, Source};
use rayon::prelude::*;

use super::closeup::Purpose;
use super::dome;
use super::lines::{self, Scratch};
use super::patches::{self, Patch};
use super::rebuild::{Stretch, joined, rebuild};
use super::sites::{site_around, tooth_sites};
use super::unrolled::{Grid, Unrolled};
use super::viewer::Viewer;
use crate::Rebuilt;
use crate::findings::{Finding, Findings, coordinates};

/// More sites than this of either sort are not rebuilt, which bounds the time that a ruined part takes.
const MOST_SITES: usize = 24;
const MOST_TRACES: usize = 400;
/// Where this share of the cells around are odd, a mark is too broad for a scratch and has to be explained.
const BLOT_SHARE: f32 = 0.45;
/// A burr is of the part's own metal and may show far less, so even a trace is tried as one.
const TRACE_SHARE: f32 = 0.12;
/// How far beyond its outline a rust patch shows in the opposite flanks, in pitches.
const REFLECTION_REACH: f32 = 0.6;
/// The network's word stands against the surface check when it gives it in this many views.
const INSISTENT_VIEWS: usize = 3;
/// Splats that explain less of the views' detail than this have not found the surface.
const LEAST_EXPLAINED: f64 = 0.3;
/// On a crest with little texture, the depth wanders by up to this many pixels. That much, unseen, is no loss.
const WANDERING_PX: f64 = 8.0;
/// How far a rebuilt notch may be off, in pixels: along the crest, and in depth.
const NOTCH_ERROR_PX: [f64; 2] = [3.0, 0.6];
/// A face brighter than this is over-exposed in places. Its glare spreads by up to so many pixels.
const GLARE: (f32, f64) = (0.9, 2.5);

struct Examination<'a> {
    map: &'a Unrolled,
    viewers: &'a [Viewer<'a>],
    sets: &'a [ImageSet],
    findings: &'a mut Findings,
    /// 1 where the surface is unlike sound thread.
    odd: FloatImage,
    /// Above zero where the map shows something that is accounted for.
    accounted: FloatImage,
    rebuilt: Vec<Rebuilt>,
}

pub fn examine(
    map: &Unrolled,
    viewers: &[Viewer],
    sets: &[ImageSet],
    findings: &mut Findings,
    on_step: &(dyn Fn(&str) + Sync),
) -> Vec<Rebuilt> {
    let accounted = FloatImage::filled(map.seen.width, map.seen.height, 0.0);
    let mut examination =
        Examination { map, viewers, sets, findings, odd: patches::odd_cells(map), accounted, rebuilt: Vec::new() };
    examination.size_rust();
    let [traces, blots] = patches::blots(map, &examination.odd, &examination.accounted, [TRACE_SHARE, BLOT_SHARE]);
    examination.size_burrs(&traces);
    on_step("Rebuilding the suspect regions as splats");
    examination.size_notches(&blots);
    examination.size_scratches(&blots);
    examination.settle_blots(&blots);
    examination.settle_regions();
    examination.rebuilt
}

impl Examination<'_> {
    fn pitch(&self) -> f64 {
        self.map.grid.fit.helicoid.pitch()
    }

    fn explains(&self, point: &Point) -> bool {
        self.findings.defects.iter().any(|finding| finding.reaches(point, 0.6 * self.pitch()))
    }

    fn explains_blot(&self, blot: &Patch) -> bool {
        self.explains(&self.map.grid.point(blot.bounds.centre()))
    }

    /// Whether the surface looks odd along a good part of a notch.
    fn shows(&self, notch: &Notch) -> bool {
        let (grid, place) = (&self.map.grid, self.map.grid.fit.helicoid.locate(&notch.centre));
        let ([x, y], half) = (grid.position(place.angle, place.level), (notch.length / 2.0 / grid.cell_mm) as i32);
        let across = |step: i32| {
            [-0.4, -0.2, 0.0, 0.2, 0.4]
                .map(|share| self.odd.sample(x + step as f32, y + share * (notch.width / grid.cell_mm) as f32))
        };
        3 * (-half..=half).filter(|&step| across(step).iter().any(|&odd| odd > 0.5)).count() > 2 * half as usize
    }

    fn size_rust(&mut self) {
        let (map, rust) = (self.map, patches::rust(self.map));
        patches::cover(&mut self.accounted, map, &rust.iter().collect::<Vec<_>>(), REFLECTION_REACH);
        for finding in rust
            .iter()
            .filter_map(|patch| patch.finding(map, DefectKind::Corrosion, &map.redness, "redness above sound thread"))
        {
            self.findings.add(finding);
        }
    }

    fn size_burrs(&mut self, blots: &[Patch]) {
        let candidates: Vec<&Patch> = blots.iter().filter(|blot| dome::may_be_burr(self.map, blot)).collect();
        if candidates.len() > MOST_TRACES {
            self.findings.doubts.push(format!(
                "The surface has {} small marks, too many to try each as a burr: clean the part and scan again",
                candidates.len()
            ));
        }
        let burrs: Vec<Finding> = candidates
            .par_iter()
            .take(MOST_TRACES)
            .filter_map(|blot| dome::burr(self.map, self.viewers, blot))
            .collect();
        burrs.into_iter().for_each(|burr| self.findings.add(burr));
    }

    fn size_notches(&mut self, blots: &[Patch]) {
        let (map, fit) = (self.map, &self.map.grid.fit);
        let is_burr = |point: &Point| {
            self.findings
                .defects
                .iter()
                .any(|finding| finding.defect.kind == DefectKind::Other && finding.reaches(point, 0.3 * self.pitch()))
        };
        let open_blots: Vec<&Patch> =
            blots.iter().filter(|blot| !is_burr(&map.grid.point(blot.bounds.centre()))).collect();
        let sites = tooth_sites(
            map,
            &open_blots,
            &self.sets.iter().filter(|set| !is_burr(&set.position_mm.into())).collect::<Vec<_>>(),
        );
        if sites.len() > MOST_SITES {
            self.findings
                .doubts
                .push(format!("{} places look damaged, and only the largest {MOST_SITES} were rebuilt", sites.len()));
        }
        let models: Vec<_> = sites.par_iter().take(MOST_SITES).map(|site| rebuild(map, self.viewers, site)).collect();
        for (site, _) in sites.iter().zip(&models).filter(|(_, model)| model.is_none()) {
            let place = coordinates(&site.centre(&fit.helicoid));
            self.findings.doubts.push(format!("Too few frames show the mark at {place}"));
        }
        for Stretch { site, model, explained } in joined(models.into_iter().flatten()) {
            let place = coordinates(&site.centre(&fit.helicoid));
            let (notches, unseen): (Vec<Notch>, Vec<Notch>) =
                sctd::survey(&model.fit, &places(&fit.helicoid, &model.cloud))
                    .notches
                    .into_iter()
                    .partition(|notch| self.shows(notch));
            let is_contradicted = unseen.iter().any(|notch| notch.depth > WANDERING_PX * map.grid.pixel_mm);
            if is_contradicted || (explained < LEAST_EXPLAINED && !notches.is_empty()) {
                self.findings
                    .doubts
                    .push(format!("The frames disagree with the 3D result at {place}: clean the part and scan again"));
                continue;
            }
            for notch in notches {
                let finding = Finding::of_notch(&notch, "splats, DC-SOR, SCTD", notch_errors(map, &notch));
                cover_notch(&mut self.accounted, &map.grid, &finding);
                self.findings.add(finding);
            }
            self.rebuilt.push(model);
        }
    }

    fn size_scratches(&mut self, blots: &[Patch]) {
        let (map, explained) = (self.map, blots.iter().filter(|blot| self.explains_blot(blot)).collect::<Vec<_>>());
        patches::cover(&mut self.accounted, map, &explained, 0.25);
        let hints: Vec<Point> =
            self.sets.iter().filter(|set| set.kind == DefectKind::Scratch).map(|set| set.position_mm.into()).collect();
        let scratches = lines::scratches(map, &self.accounted, &hints);
        let model_of = |scratch: &Scratch| {
            rebuild(map, self.viewers, &site_around(&map.grid, PixelBox::around(scratch.ends)?, Purpose::Density))
        };
        let mut models = scratches.par_iter().take(MOST_SITES).map(model_of).collect::<Vec<_>>().into_iter();
        for Scratch { mut finding, .. } in scratches {
            if let Some(Stretch { model, .. }) = models.next().flatten() {
                let is_the_same =
                    |found: &lpde::Scratch| (found.centre - finding.position()).norm() < 0.25 * self.pitch();
                finding.defect.lpde_length_mm =
                    lpde::scratches(&model.cloud).into_iter().find(is_the_same).map(|found| found.length);
                self.rebuilt.push(model);
            }
            self.findings.add(finding);
        }
    }

    fn settle_blots(&mut self, blots: &[Patch]) {
        for blot in blots {
            let Some(centre) = blot.centre(self.map).filter(|centre| !self.explains(centre)) else { continue };
            // White rust has no colour to go by, only the network's word.
            let names_rust = |set: &ImageSet| {
                set.kind == DefectKind::Corrosion && (Point::from(set.position_mm) - centre).norm() < self.pitch()
            };
            let as_rust =
                blot.finding(self.map, DefectKind::Corrosion, &self.map.brightness, "brightness above sound thread");
            match as_rust.filter(|_| self.sets.iter().any(names_rust)) {
                Some(finding) => self.findings.add(finding),
                None => {
                    self.findings.dirt.push(centre);
                    self.findings.doubts.push(format!(
                        "A mark at {} has no measurable depth: clean the part and scan again",
                        coordinates(&centre)
                    ));
                }
            }
        }
    }

    fn settle_regions(&mut self) {
        self.findings.regions.clear();
        for set in self.sets {
            let position = Point::from(set.position_mm);
            let named = set
                .sightings
                .iter()
                .filter(|seen| seen.region.source != Source::Comparison && seen.region.kind == set.kind);
            let outcome = if self.explains(&position) {
                Outcome::Confirmed
            } else if named.count() >= INSISTENT_VIEWS {
                let (kind, place) = (set.kind.label(), coordinates(&position));
                self.findings.doubts.push(format!(
                    "What the network calls {kind} at {place} could not be measured: clean the part and scan again"
                ));
                self.findings.dirt.push(position);
                Outcome::Undecided
            } else {
                Outcome::Refuted
            };
            self.findings.regions.push(RegionOutcome::of(set, outcome));
        }
    }
}

/// Along the crest and in depth. An over-exposed face has no texture to match, so it may lie as deep as its glare
/// reaches down the flanks.
fn notch_errors(map: &Unrolled, notch: &Notch) -> [f64; 2] {
    let (grid, helicoid) = (&map.grid, &map.grid.fit.helicoid);
    let (place, [along, down]) = (helicoid.locate(&notch.centre), NOTCH_ERROR_PX.map(|pixels| pixels * grid.pixel_mm));
    let ([x, y], half_pitch) = (grid.position(place.angle, place.level), grid.cells(0.5) as i32);
    let glares = |row: &i32| luma(map.colour.each_ref().map(|channel| channel.sample(x, y + *row as f32))) > GLARE.0;
    let glaring_width = (-half_pitch..half_pitch).filter(glares).count() as f64 * grid.cell_mm;
    if glaring_width < 0.5 * notch.width {
        return [along, down];
    }
    let reached = helicoid.major_radius() - helicoid.profile.radius(glaring_width / 2.0);
    [along, (GLARE.1 * grid.pixel_mm).max(1.2 * (reached - notch.depth))]
}

/// A notch's edges are lines too. It is covered wherever the map shows it, in the seam's overlap as well.
fn cover_notch(mask: &mut FloatImage, grid: &Grid, finding: &Finding) {
    let helicoid = &grid.fit.helicoid;
    let place = helicoid.locate(&finding.position());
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
