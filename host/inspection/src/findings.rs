//! Defects as they are collected, each with what a reader needs to check it.

use pitchline_clouds::Point;
use pitchline_metrology::fit::Fit;
use pitchline_metrology::form::profile_fault;
use pitchline_metrology::helicoid::HelicalCoordinates;
use pitchline_metrology::sctd::Notch;
use pitchline_results::measurement::{Defect, Dimension, MERGE_DISTANCE, Outcome, RegionOutcome, Thread};
use pitchline_scan::manifest::Job;
use pitchline_scan::region::DefectKind;

use crate::evidence::{Exhibit, Plot};

pub struct Finding {
    pub defect: Defect,
    pub exhibit: Exhibit,
}

impl Finding {
    pub fn at(kind: DefectKind, position: Point) -> Self {
        Self { defect: Defect::new(kind, position.into()), exhibit: Exhibit::default() }
    }

    /// Adds sizes that one method gave: each with its value and its uncertainty at 95%.
    pub fn sized<const N: usize>(mut self, method: &str, sizes: [(Dimension, f64, f64); N]) -> Self {
        sizes
            .into_iter()
            .for_each(|(dimension, value, uncertainty)| self.defect.set_size(dimension, value, uncertainty, method));
        self
    }

    pub fn between(mut self, ends: [Point; 2]) -> Self {
        self.exhibit.ends = Some(ends);
        self
    }

    pub fn plotted(mut self, x_label: &'static str, y_label: &'static str, points: Vec<[f64; 2]>) -> Self {
        self.exhibit.plot = Some(Plot { x_label, y_label, points, length: self.defect.length_mm });
        self
    }

    /// `errors` are those of the cloud's surface: along the crest, and in depth.
    pub fn of_notch(notch: &Notch, method: &str, [along, down]: [f64; 2]) -> Self {
        let kind = if notch.is_break { DefectKind::MissingTooth } else { DefectKind::Other };
        // The ends lie at half the depth, so on a shallow notch an error in depth moves them far.
        let along = along.hypot(notch.resolution).hypot(notch.length * (down / notch.depth).min(1.0));
        let sizes = [(Dimension::Length, notch.length, along), (Dimension::Depth, notch.depth, down)];
        let points = notch.profile.iter().map(|station| [station.arc, -station.loss]).collect();
        Self::at(kind, notch.centre)
            .sized(method, sizes)
            .sized("the tooth's width at that depth", [(Dimension::Width, notch.width, 1.5 * down)])
            .plotted("arc along the crest, mm", "from the intact crest, mm", points)
    }

    /// A mark that runs along every tooth, if the observations show one. `error` is theirs.
    pub fn of_profile(fit: &Fit, places: &[HelicalCoordinates], error: f64) -> Option<Self> {
        let (fault, pitch) = (profile_fault(fit, places)?, fit.helicoid.pitch());
        let position = fit.helicoid.surface_point(0.0, (fit.span.middle() / pitch).round() * pitch + fault.offset);
        let mut points: Vec<[f64; 2]> = pitchline_clouds::thinned(places, 600)
            .iter()
            .filter(|place| fit.span.contains(place.height) && place.distance.abs() < 0.2 * pitch)
            .map(|place| [place.offset, place.distance])
            .collect();
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let depth = (Dimension::Depth, fault.height.abs(), error + 0.4 * fault.height.abs());
        Some(
            Self::at(DefectKind::Other, position).sized("on every tooth, against the fitted profile", [depth]).plotted(
                "from the crest's middle, mm",
                "from the fitted profile, mm",
                points,
            ),
        )
    }

    pub fn position(&self) -> Point {
        self.defect.position_mm.into()
    }

    /// The larger of its length and width.
    pub fn extent(&self) -> f64 {
        self.defect.length_mm.unwrap_or(0.0).max(self.defect.width_mm.unwrap_or(0.0))
    }

    /// Whether a point lies on this defect or within `slack` of it.
    pub fn reaches(&self, point: &Point, slack: f64) -> bool {
        (self.position() - point).norm() < self.extent() / 2.0 + slack
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Subject {
    #[default]
    Thread,
    Surface,
}

/// A mark whose area is a small part of its length squared is a scratch, whether it is straight or bent.
pub fn kind_by_shape(length: f64, area: f64) -> DefectKind {
    if area < 0.2 * length * length { DefectKind::Scratch } else { DefectKind::Other }
}

#[derive(Default)]
pub struct Findings {
    pub subject: Subject,
    pub notes: Vec<String>,
    pub job: Job,
    pub thread: Option<Thread>,
    /// Whether the thread is seen to stop at both ends of its span, and not merely to leave the view.
    pub ends_seen: bool,
    pub defects: Vec<Finding>,
    /// Each is a reason why the part cannot be passed, though it may be sound.
    pub doubts: Vec<String>,
    /// Each is a reason to trust no part of the result, not even a failure.
    pub scan_faults: Vec<String>,
    pub regions: Vec<RegionOutcome>,
    /// The places of the doubts that dirt may have caused.
    pub dirt: Vec<Point>,
}

impl Findings {
    /// Two patches that are one defect get the worse of each size, so that a limit on any of them still holds.
    pub fn add(&mut self, mut finding: Finding) {
        let same = |other: &&mut Finding| {
            other.defect.kind == finding.defect.kind && (other.position() - finding.position()).norm() < MERGE_DISTANCE
        };
        let Some(other) = self.defects.iter_mut().find(same) else { return self.defects.push(finding) };
        if other.defect.length_mm < finding.defect.length_mm {
            std::mem::swap(other, &mut finding);
        }
        for dimension in Dimension::ALL
            .into_iter()
            .filter(|&dimension| finding.defect.size(dimension) > other.defect.size(dimension))
            .collect::<Vec<_>>()
        {
            if let Some(((value, uncertainty), method)) =
                finding.defect.size(dimension).zip(finding.defect.method.get(dimension))
            {
                other.defect.set_size(dimension, value, uncertainty, method);
            }
        }
    }

    /// A fibre looks like a scratch where it touches the thread, and like dirt where it stands off. So a scratch within
    /// `reach` of suspected dirt becomes a doubt.
    pub fn doubt_scratches_near_dirt(&mut self, reach: f64) {
        let is_fibre = |finding: &mut Finding| {
            finding.defect.kind == DefectKind::Scratch && self.dirt.iter().any(|place| finding.reaches(place, reach))
        };
        for fibre in self.defects.extract_if(.., is_fibre) {
            for region in
                self.regions.iter_mut().filter(|region| fibre.reaches(&region.position_mm.into(), reach / 2.0))
            {
                region.outcome = Outcome::Undecided;
            }
            self.doubts.push(format!(
                "The line at {} may be a scratch or lint: clean the part and scan again",
                coordinates(&fibre.position())
            ));
        }
    }
}

/// A place, for a message.
pub fn coordinates(point: &Point) -> String {
    format!("({:.1}, {:.1}, {:.1}) mm", point.x, point.y, point.z)
}
