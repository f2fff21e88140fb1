//! A fitted thread's sizes, each with its uncertainty.

use pitchline_threads::ThreadForm;

use crate::fit::Fit;
use crate::helicoid::HelicalCoordinates;
use crate::variation::Variation;

/// The relative error of scale that the calibration is taken to stay within.
pub const SCALE_UNCERTAINTY: f64 = 2e-4;

/// How well a thread's surface was seen, in millimetres.
#[derive(Clone, Copy)]
pub struct MeasurementError {
    /// How far the observations may all lie off the true surface along its normal, at 95%.
    pub surface: f64,
    /// The standard deviation of the blur that they were found through.
    pub blur: f64,
    /// How far the flat faces of a mesh cut into a round root.
    pub faceting: f64,
}

/// A value, and the half-width of its 95% interval.
#[derive(Clone, Copy, Debug)]
pub struct Measured {
    pub value: f64,
    pub uncertainty: f64,
}

/// Millimetres and radians. The diameters are those at the span's middle.
pub struct Sizes {
    pub pitch: Measured,
    pub major_diameter: Measured,
    pub pitch_diameter: Measured,
    pub minor_diameter: Measured,
    pub root_radius: Measured,
    pub flank_angles: [Measured; 2],
    pub taper: Measured,
    pub roundness: Measured,
    pub span: Measured,
    pub variation: Variation,
}

/// `places` are the observations that the fit was made from. Thousands of them average their noise away, so what remains
/// is their common error, the scale's, and how far the thread is from the model's form.
pub fn gauge(fit: &Fit, places: &[HelicalCoordinates], error: MeasurementError) -> Sizes {
    let profile = &fit.helicoid.profile;
    let size = &profile.dimensions;
    let span = fit.span.width();
    let variation = Variation::of(fit, places);
    let surface_error = error.surface.hypot(variation.profile_misfit).hypot(0.03 * variation.pitch_diameter.width());
    // Blur moves a curved edge by its variance over twice the curve's radius: it fills roots and shaves crests.
    let rounding = error.blur.powi(2) / (ThreadForm::SIXTY_DEGREES.root_radius * size.pitch);
    let diameter = |radius: f64, lever: f64, rounding: f64| {
        let value = 2.0 * (radius + fit.helicoid.form_error.taper * fit.span.middle());
        Measured { value, uncertainty: (lever * surface_error).hypot(SCALE_UNCERTAINTY * value).hypot(rounding) }
    };
    let root = profile.radius(size.pitch / 2.0) + variation.minor_diameter.unwrap_or(0.0) / 2.0;
    let minor_diameter = diameter(root, 3.0, 2.0 * rounding);
    let lead_uncertainty = surface_error.hypot(SCALE_UNCERTAINTY * span);
    let measured = |value: f64, uncertainty: f64| Measured { value, uncertainty };
    Sizes {
        pitch: measured(size.pitch, lead_uncertainty * size.pitch / span),
        major_diameter: diameter(profile.radius(0.0), 2.0, rounding),
        pitch_diameter: diameter(size.pitch_radius, 2.0 * profile.flank_lever(), 0.0),
        minor_diameter,
        // An arc between two flanks moves by as much as its radius changes, and the flanks' own error adds to that.
        root_radius: measured(profile.root_radius(), minor_diameter.uncertainty.hypot(0.05 * profile.root_radius())),
        flank_angles: size.flank_angles.map(|angle| measured(angle, surface_error / (0.3 * size.pitch))),
        taper: measured(variation.taper, (3.0 * surface_error).hypot(0.15 * variation.taper)),
        roundness: measured(variation.roundness, (2.0 * surface_error).hypot(0.35 * variation.roundness)),
        span: measured(span, 0.35 * size.pitch),
        variation,
    }
}
