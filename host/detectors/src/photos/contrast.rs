//! From a contrast in sRGB levels to a ratio of light, and back. The map holds each cell's level only as a share of the
//! usual one, so that is taken to be mid-grey. The ratio hardly depends on it, since sRGB is nearly a power law.

use pitchline_imaging::intake::{decode_srgb, encode_srgb};

const MID_GREY: f32 = 0.5;

/// A contrast of 0 is the usual level, and one of -1 is black.
pub fn light_ratio(contrast: f32) -> f32 {
    decode_srgb(MID_GREY * (1.0 + contrast).max(0.0)) / decode_srgb(MID_GREY)
}

pub fn contrast_of(light_ratio: f32) -> f32 {
    encode_srgb(light_ratio * decode_srgb(MID_GREY)) / MID_GREY - 1.0
}
