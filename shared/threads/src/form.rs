//! The shape of a thread's tooth, whatever its size.

use std::f64::consts::FRAC_PI_6;

/// Lengths are in pitches. Heights and depths count from the pitch line, where tooth and groove are equally wide.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ThreadForm {
    /// Each flank's angle to the radius, in radians.
    pub flank_angle: f64,
    pub crest_height: f64,
    /// How far a nut's crests reach into the groove.
    pub nut_reach: f64,
    pub root_depth: f64,
    pub root_radius: f64,
}

impl ThreadForm {
    /// ISO 68-1, which the unified threads share.
    pub const SIXTY_DEGREES: Self = Self {
        flank_angle: FRAC_PI_6,
        crest_height: 0.324_759_5,
        nut_reach: 0.216_506,
        root_depth: 0.288_675,
        root_radius: 0.144_338,
    };

    /// How much a radius changes when a flank moves by one along the axis.
    pub fn flank_slope(&self) -> f64 {
        self.flank_angle.tan().recip()
    }

    /// How much a radius changes when a flank moves by one along its normal.
    pub fn flank_lever(&self) -> f64 {
        self.flank_angle.sin().recip()
    }
}
