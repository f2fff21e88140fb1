//! The Raspberry Pi's drivers, or the reason why this build has none.

use std::path::{Path, PathBuf};

use anyhow::Result;
use pitchline_rig::config::Config;
use pitchline_rig::service::Service;

#[cfg(not(feature = "pi"))]
const ABSENT: &str = "this program was built without the Raspberry Pi drivers: build it with `--features pi`";

#[cfg_attr(not(feature = "pi"), expect(unused_variables))]
pub fn start(config: Config, model: Option<&Path>, pairing: PathBuf) -> Result<Service> {
    #[cfg(feature = "pi")]
    return Service::start(config, pitchline_rig::pi::open, pitchline_vision::Detector::load(model)?, pairing);
    #[cfg(not(feature = "pi"))]
    anyhow::bail!(ABSENT)
}

pub fn rest(config: Config) -> Result<()> {
    let _only_program = pitchline_rig::service::lock(&config)?;
    #[cfg(feature = "pi")]
    return pitchline_rig::machine::Rig::new(config.clone(), pitchline_rig::pi::open(&config)?).map(drop);
    #[cfg(not(feature = "pi"))]
    anyhow::bail!(ABSENT)
}
