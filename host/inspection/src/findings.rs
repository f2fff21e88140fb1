//! Collects defects and doubts, and draws the verdict from them.

use pitchline_clouds::Point;
use pitchline_core::manifest::Job;
use pitchline_core::measurement::{Check, Defect, FORMAT_VERSION, Measurement, RegionOutcome, Thread, Verdict};
use pitchline_core::region::DefectKind;
use pitchline_metrology::sctd::Notch;

use crate::Inspection;
use crate::evidence::{Exhibit, Plot};

/// Patches of one kind that are closer than this are one defect, in millimetres.
pub const MERGE_DISTANCE: f64 = 1.0;

pub struct Finding {
    pub defect: Defect,
    pub exhibit: Exhibit,
}

impl Finding {
    /// A defect with no sizes yet.
    pub fn at(kind: DefectKind, position: Point, method: &str) -> Self {
        let defect = Defect {
            kind,
            position_mm: position.into(),
            length_mm: None,
            width_mm: None,
            depth_mm: None,
            area_mm2: None,
            method: method.to_owned(),
            lpde_length_mm: None,
        };
        Self { defect, exhibit: Exhibit::default() }
    }

    pub fn sized(mut self, length: f64, width: f64) -> Self {
        (self.defect.length_mm, self.defect.width_mm) = (Some(length), Some(width));
        self
    }

    pub fn plotted(mut self, x_label: &'static str, y_label: &'static str, points: Vec<[f64; 2]>) -> Self {
        self.exhibit.plot = Some(Plot { x_label, y_label, points, length: self.defect.length_mm });
        self
    }

    pub fn of_notch(notch: &Notch, method: &str) -> Self {
        let kind = if notch.is_break { DefectKind::MissingTooth } else { DefectKind::Other };
        let mut finding = Self::at(kind, notch.centre, method).sized(notch.length, notch.width);
        finding.defect.depth_mm = Some(notch.depth);
        let points = notch.profile.iter().map(|station| [station.arc, -station.loss]).collect();
        finding.plotted("arc along the crest, mm", "from the intact crest, mm", points)
    }

    pub fn position(&self) -> Point {
        self.defect.position_mm.into()
    }

    /// Whether a point lies on this defect or within `slack` of it.
    pub fn reaches(&self, point: &Point, slack: f64) -> bool {
        let size = self.defect.length_mm.unwrap_or(0.0).max(self.defect.width_mm.unwrap_or(0.0));
        (self.position() - point).norm() < size / 2.0 + slack
    }
}

#[derive(Default)]
pub struct Findings {
    pub job: Job,
    pub thread: Option<Thread>,
    pub defects: Vec<Finding>,
    /// Each is a reason why the part cannot be passed, though it may be sound.
    pub doubts: Vec<String>,
    pub regions: Vec<RegionOutcome>,
}

impl Findings {
    /// Of two patches that are one defect, the longer stands for both.
    pub fn add(&mut self, finding: Finding) {
        let same = |other: &&mut Finding| {
            other.defect.kind == finding.defect.kind && (other.position() - finding.position()).norm() < MERGE_DISTANCE
        };
        match self.defects.iter_mut().find(same) {
            Some(other) if other.defect.length_mm < finding.defect.length_mm => *other = finding,
            Some(_) => {}
            None => self.defects.push(finding),
        }
    }

    /// A pass needs a standard thread within its limits, no defect and no doubt.
    pub fn conclude(mut self) -> Inspection {
        self.defects.sort_by_key(|finding| finding.defect.kind);
        let mut reasons: Vec<(Verdict, String)> = Vec::new();
        for same_kind in self.defects.chunk_by(|a, b| a.defect.kind == b.defect.kind) {
            reasons.push((Verdict::Fail, count_of(same_kind[0].defect.kind, same_kind.len())));
        }
        match &self.thread {
            None => reasons.push((Verdict::Undecided, "No thread was found".to_owned())),
            Some(thread) if thread.checks.is_empty() => {
                reasons.push((Verdict::Undecided, "The thread is in no table, so it has no limits".to_owned()))
            }
            Some(thread) => reasons.extend(thread.checks.iter().filter_map(objection)),
        }
        reasons.extend(self.doubts.into_iter().map(|doubt| (Verdict::Undecided, doubt)));
        reasons.sort_by_key(|reason| std::cmp::Reverse(reason.0));
        let (defects, exhibits) = self.defects.into_iter().map(|finding| (finding.defect, finding.exhibit)).unzip();
        let measurement = Measurement {
            format_version: FORMAT_VERSION,
            verdict: reasons.first().map_or(Verdict::Pass, |reason| reason.0),
            reasons: reasons.into_iter().map(|reason| reason.1).collect(),
            job: self.job,
            thread: self.thread,
            defects,
            regions: self.regions,
        };
        Inspection { measurement, surface: None, exhibits, rebuilt: None }
    }
}

fn count_of(kind: DefectKind, count: usize) -> String {
    let [one, many] = match kind {
        DefectKind::MissingTooth => ["missing tooth", "missing teeth"],
        DefectKind::Scratch => ["scratch", "scratches"],
        DefectKind::Corrosion => ["patch of corrosion", "patches of corrosion"],
        DefectKind::Other => ["other defect", "other defects"],
    };
    format!("{count} {}", if count == 1 { one } else { many })
}

fn objection(Check { name, value_mm, guard_band_mm, limits_mm, verdict }: &Check) -> Option<(Verdict, String)> {
    let relation = match verdict {
        Verdict::Pass => return None,
        Verdict::Undecided => format!("within {guard_band_mm:.3} mm of an end of"),
        Verdict::Fail => "outside".to_owned(),
    };
    Some((
        *verdict,
        format!("The {name}, {value_mm:.3} mm, is {relation} {:.3} to {:.3} mm", limits_mm.min, limits_mm.max),
    ))
}

/// A place, for a message.
pub fn coordinates(point: &Point) -> String {
    format!("({:.1}, {:.1}, {:.1}) mm", point.x, point.y, point.z)
}
