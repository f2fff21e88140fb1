//! What a part should be, and which defects it may have. With no recipe, any defect fails.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use pitchline_files as files;
use pitchline_numerics::interval::Interval;
use pitchline_scan::region::DefectKind;
use pitchline_threads::{Hand, Limits, Nominal};
use serde::Deserialize;

use crate::measurement::Dimension;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recipe {
    /// Without it, the thread is named from its measurements.
    pub thread: Option<Nominal>,
    /// The least length of full-form thread.
    pub thread_length_mm: Option<f64>,
    /// Copper and bronze have the colour of a part that is rusty all over.
    pub reddish_finish: bool,
    pub accept: Acceptance,
    /// As its file would have it, to be kept with a result.
    pub text: String,
}

/// The largest defect of each kind that still passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    pub missing_tooth_depth_mm: Option<f64>,
    pub scratch_length_mm: Option<f64>,
    pub corrosion_area_mm2: Option<f64>,
    pub other_depth_mm: Option<f64>,
}

impl Acceptance {
    /// The size by which a kind is judged, and its limit.
    pub fn limit(&self, kind: DefectKind) -> Option<(Dimension, f64)> {
        Some(match kind {
            DefectKind::MissingTooth => (Dimension::Depth, self.missing_tooth_depth_mm?),
            DefectKind::Scratch => (Dimension::Length, self.scratch_length_mm?),
            DefectKind::Corrosion => (Dimension::Area, self.corrosion_area_mm2?),
            DefectKind::Other => (Dimension::Depth, self.other_depth_mm?),
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    thread: Option<String>,
    own_thread: Option<OwnThread>,
    thread_length_mm: Option<f64>,
    #[serde(default)]
    reddish_finish: bool,
    #[serde(default)]
    accept: Acceptance,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OwnThread {
    pitch_mm: f64,
    hand: Hand,
    major_diameter_mm: [f64; 2],
    pitch_diameter_mm: [f64; 2],
}

impl Recipe {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read_text(path)?).with_context(|| format!("{} cannot be used", path.display()))
    }

    /// As `--recipe` and `--thread` give it.
    pub fn stated(file: Option<&Path>, thread: Option<&str>) -> Result<Self> {
        let mut recipe = file.map(Self::read).transpose()?.unwrap_or_default();
        if let Some(name) = thread {
            let thread: Nominal = name.parse()?;
            ensure!(
                recipe.thread.as_ref().is_none_or(|own| *own == thread),
                "--thread and the recipe name different threads"
            );
            if recipe.thread.replace(thread).is_none() {
                recipe.text.insert_str(0, &format!("thread = {}\n", toml::Value::from(name)));
            }
        }
        Ok(recipe)
    }

    pub fn parse(text: &str) -> Result<Self> {
        let Written { thread, own_thread, thread_length_mm, reddish_finish, accept } = toml::from_str(text)?;
        ensure!(thread.is_none() || own_thread.is_none(), "it gives both thread and [own_thread]: keep one");
        let limits =
            [accept.missing_tooth_depth_mm, accept.scratch_length_mm, accept.corrosion_area_mm2, accept.other_depth_mm];
        let own_sizes = own_thread
            .iter()
            .flat_map(|own| [[own.pitch_mm; 2], own.major_diameter_mm, own.pitch_diameter_mm])
            .flatten();
        for size in limits.into_iter().chain([thread_length_mm]).flatten().chain(own_sizes) {
            ensure!(size.is_finite() && size >= 0.0, "{size} is not a size");
        }
        let either_way = |[a, b]: [f64; 2]| Interval { min: a.min(b), max: a.max(b) };
        let own_thread = own_thread.map(|own| Nominal {
            size: None,
            pitch_mm: own.pitch_mm,
            hand: own.hand,
            limits: Limits {
                class: None,
                major_diameter: either_way(own.major_diameter_mm),
                pitch_diameter: either_way(own.pitch_diameter_mm),
            },
        });
        ensure!(own_thread.as_ref().is_none_or(|own| own.pitch_mm > 0.0), "pitch_mm must be above zero");
        Ok(Self {
            thread: thread.map(|name| name.parse()).transpose()?.or(own_thread),
            thread_length_mm,
            reddish_finish,
            accept,
            text: text.to_owned(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recipe_gives_its_thread_and_limits() {
        let recipe =
            Recipe::parse("thread = 'M8-4h'\nthread_length_mm = 12\n[accept]\nscratch_length_mm = 1.5").unwrap();
        assert_eq!((recipe.thread.unwrap().label().as_str(), recipe.thread_length_mm), ("M8x1.25-4h", Some(12.0)));
        assert_eq!(recipe.accept.limit(DefectKind::Scratch), Some((Dimension::Length, 1.5)));
        assert_eq!(recipe.accept.limit(DefectKind::MissingTooth), None);
    }

    #[test]
    fn a_mistake_is_never_read_as_no_limit() {
        for text in [
            "thread_lenght_mm = 12",
            "thread_length_mm = nan",
            "thread_length_mm = 1,5",
            "[accept]\nthread = 'M8'",
            "thread = 'M13'",
        ] {
            assert!(Recipe::parse(text).is_err(), "{text}");
        }
    }
}
