//! From a file of another instrument to its inspection. The commands and the station both come through here.

pub mod cloud;
pub mod heights;
pub mod photo;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use pitchline_files as files;
use pitchline_formats::Unit;
use pitchline_inspection::Inspection;
use pitchline_results::recipe::Recipe;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A backlit photo, as for `gauge`.
    Photo,
    /// A cloud or a mesh of a thread, as for `measure`.
    Cloud,
    /// A cloud of any other part, as for `anomalies`.
    Surface,
    /// As for `surface`.
    HeightMap,
}

impl Kind {
    /// As `--kind` takes it.
    pub fn label(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

/// How a file is read.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reading {
    /// What the file holds [default: a height map if a step is given, or else what its name says].
    #[arg(long, value_enum, ignore_case = true)]
    pub kind: Option<Kind>,
    /// A cloud's unit: m, cm, mm, µm (or um) or inch [default: what its header names, or mm].
    #[arg(long)]
    pub units: Option<String>,
    #[command(flatten)]
    pub scaling: photo::Scaling,
    #[command(flatten)]
    pub steps: heights::GivenSteps,
}

impl Reading {
    /// An option that the kind has no use for is refused, since it was meant to change something.
    pub fn kind_of(&self, path: &Path) -> Result<Kind> {
        let has_steps = self.steps != heights::GivenSteps::default();
        let kind = match (self.kind, files::Kind::of(path)) {
            (Some(kind), _) => kind,
            _ if has_steps => Kind::HeightMap,
            (_, Some(files::Kind::Picture)) => Kind::Photo,
            (_, Some(files::Kind::Cloud)) => Kind::Cloud,
            _ => bail!("the name of {} does not say what it holds: choose its kind", files::name_of(path)),
        };
        ensure!(kind == Kind::HeightMap || !has_steps, "only a height map has steps: leave them out");
        ensure!(kind == Kind::Photo || self.scaling == Default::default(), "only a photo has a scale: leave it out");
        ensure!(
            matches!(kind, Kind::Cloud | Kind::Surface) || self.units.is_none(),
            "only a cloud has a unit: leave it out"
        );
        Ok(kind)
    }

    /// Of a photo with several parts, the one that fared worst.
    pub fn inspect(&self, path: &Path, recipe: &Recipe) -> Result<Inspection> {
        let units = self.units.as_deref().map(str::parse::<Unit>).transpose().map_err(anyhow::Error::msg)?;
        match self.kind_of(path)? {
            Kind::Photo => {
                let parts = self.scaling.gauge(path, &[], recipe)?;
                parts.into_iter().max_by_key(|part| part.judgement.verdict).context("the photo shows no part")
            }
            Kind::Cloud => {
                let (cloud, scale) = cloud::in_millimetres(path, units)?;
                Ok(cloud::measure(&cloud, scale, recipe, &|_| {}))
            }
            Kind::Surface => {
                let (cloud, scale) = cloud::in_millimetres(path, units)?;
                Ok(pitchline_inspection::find_anomalies(&cloud.points, cloud.faceting(), &scale, recipe).0)
            }
            Kind::HeightMap => Ok(pitchline_inspection::inspect_heights(self.steps.read(path)?, None, recipe).0),
        }
    }
}
