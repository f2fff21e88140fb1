//! How a rig as built differs from its drawing. Calibration has to find all of it out.

use nalgebra::{Isometry3, Vector3};
use pitchline_optics::camera::Calibration;
use rand::prelude::*;

use crate::board::Bench;
use crate::standards::Standard;

/// How far above the first picture the standards reach, in heights of a picture.
const TARGET_TOP: f64 = 2.2;
const PIN_TOP: f64 = 1.0;

impl Bench {
    /// The picture's width and height at the chuck's axis, in millimetres.
    pub fn field(&self) -> [f64; 2] {
        let Calibration { lens, home_world_to_camera, .. } = self.calibration;
        [lens.width, lens.height]
            .map(|pixels| f64::from(pixels) * home_world_to_camera.translation.z / lens.focal_px[0])
    }

    /// Sets the camera, the lens and the stage askew, and gives the camera a look of its own.
    pub fn build_by_hand(&mut self, random: &mut impl Rng) {
        let (width, mut within) = (self.field()[0], |most: f64| random.random_range(-most..most));
        let Calibration { lens, home_world_to_camera: pose, stage_direction, .. } = &mut self.calibration;
        let zoom = 1.0 + within(0.02);
        lens.focal_px = lens.focal_px.map(|focal| focal * zoom);
        lens.centre_px = lens.centre_px.map(|centre| centre * (1.0 + within(0.04)));
        lens.radial[0] = -0.5 + within(0.4);
        let askew = Isometry3::rotation(Vector3::from_fn(|_, _| within(0.025)));
        pose.rotation = askew.rotation * pose.rotation;
        pose.translation.vector += Vector3::new(within(0.02), within(0.02), within(0.05)) * width;
        *stage_direction = Vector3::new(within(0.01), within(0.01), 1.0 + within(0.002));
        self.studio.gamma = Some(2.1 + within(0.5) as f32);
        self.studio.sharpening = 0.45 + within(0.4) as f32;
        self.studio.bloom = 0.55 + within(0.4) as f32;
        self.studio.blur_px = 1.1 + within(0.25) as f32;
    }

    /// Puts a pin in the chuck, or with no diameter the target, which is turned by hand to face the camera.
    pub fn load_standard(&mut self, pin_mm: Option<f64>, random: &mut impl Rng) {
        let [width, height] = self.field();
        self.chuck.position.0 = 0;
        self.standard = Some(match pin_mm {
            Some(diameter) => Standard::pin(diameter, PIN_TOP * height, random),
            None => Standard::target(width / 12.0, TARGET_TOP * height, random),
        });
    }
}
