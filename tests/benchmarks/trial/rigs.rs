//! The rigs of the trial. Each has flaws that it is not told of, calibrates itself once, and serves a range of sizes.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use pitchline_numerics::units::Millimetres;
use pitchline_optics::camera::{Calibration, Intrinsics};
use pitchline_rig::calibrate::Load;
use pitchline_rig::config::Config;
use pitchline_rig::machine::Rig;
use pitchline_scan::manifest::PinCheck;
use pitchline_threads::Hand;
use pitchline_twin::board::Twin;
use pitchline_twin::finish::Finish;
use pitchline_twin::part::Part;
use pitchline_twin::studio::Studio;
use rand::prelude::*;

/// From one rig's magnification to the next.
const RATIO: f64 = 1.18;
/// A part is up to this many pixels across.
const WIDEST_PART_PX: f64 = 680.0;
/// By how much a pin may miss the size on its label.
const PIN_ERROR_MM: f64 = 0.0007;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Design {
    size: i32,
    seed: u64,
}

/// What a rig has found out about itself.
#[derive(Clone, Copy)]
pub struct Known {
    pub calibration: Calibration,
    pub check: PinCheck,
}

impl Design {
    /// Each thousand of parts has rigs of its own.
    pub fn for_part(diameter_mm: f64, number: u64) -> Self {
        Self { size: diameter_mm.log(RATIO).ceil() as i32, seed: number / 1000 }
    }

    pub fn pixel_mm(self) -> f64 {
        RATIO.powi(self.size) / WIDEST_PART_PX
    }

    /// With a part that is only a stand-in.
    pub fn build(self) -> Result<(Twin, Config)> {
        // A larger part stands further from the same lens.
        let distance = (4.5 * WIDEST_PART_PX * self.pixel_mm()).max(110.0);
        let drawn =
            Calibration::square_on(Intrinsics::pinhole(880, 640, distance / self.pixel_mm()), Millimetres(distance));
        let (config, random) = (Config::calibrated(drawn, Millimetres(10.0))?, &mut self.random());
        let part = Part::sound(&"M8".parse()?, Hand::Right, Finish::ZINC, random);
        let twin = Twin::new(part, Studio::default(), drawn, config.gearing, Millimetres(3.0));
        twin.bench().build_by_hand(random);
        Ok((twin, config))
    }

    fn random(self) -> StdRng {
        StdRng::seed_from_u64(self.seed << 32 | self.size as u64)
    }

    /// As it is kept in a folder, or else newly calibrated.
    pub fn known(self, keep: Option<&Path>) -> Result<Known> {
        let Some(folder) = keep else { return self.calibrate() };
        let path = folder.join(format!("rig-{}-{}.json", self.seed, self.size));
        if !path.exists() {
            let Known { calibration, check } = self.calibrate()?;
            fs::create_dir_all(folder)?;
            fs::write(&path, serde_json::to_vec(&(calibration, check))?)?;
        }
        let (calibration, check) = serde_json::from_slice(&fs::read(path)?)?;
        Ok(Known { calibration, check })
    }

    fn calibrate(self) -> Result<Known> {
        let ((twin, config), random) = (self.build()?, &mut self.random());
        let mut load = |load: Load| {
            let really = load.pin_mm().map(|pin| pin + random.random_range(-PIN_ERROR_MM..PIN_ERROR_MM));
            twin.bench().load_standard(really, random);
        };
        let large = 0.9 * WIDEST_PART_PX * self.pixel_mm();
        let done = Rig::new(Config { calibration: None, ..config }, twin.devices())?
            .calibrate([large / 3.0, large], &mut load);
        let done =
            done.with_context(|| format!("the rig with pixels of {:.4} mm was not calibrated", self.pixel_mm()))?;
        let (found, really) = (done.fit.calibration, twin.bench().calibration);
        eprintln!(
            "A rig of {:.1} µm a pixel: corners to {:.3} px, focal length {:+.2}% off, edge offset {:+.2} px",
            1e3 * self.pixel_mm(),
            done.fit.residual_px,
            100.0 * (found.lens.focal_px[0] / really.lens.focal_px[0] - 1.0),
            found.edge_offset_px
        );
        Ok(Known { calibration: found, check: done.pin.check() })
    }
}
