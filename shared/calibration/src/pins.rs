//! Gauge pins against the backlight. Two of them tell the scale from the offset of the edges.

use anyhow::{Context, Result, ensure};
use nalgebra::{Point3, Vector2};
use pitchline_imaging::edge::{self, first_change, half_height, light_of};
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::frame::Frame;
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::{quantile, robust_fit};
use pitchline_optics::camera::{Calibration, Ray};
use pitchline_scan::manifest::PinCheck;
use rayon::prelude::*;

/// Of the light at which the camera clips.
const BACKLIGHT: Interval = Interval { min: 0.15, max: 0.95 };
const FEWEST_EDGES: usize = 60;
const MOST_SCATTER_PX: f64 = 0.5;
const MOST_SCALE_ERROR: f64 = 0.01;
const MOST_OFFSET_PX: f64 = 1.5;

#[derive(Clone, Copy, Debug)]
pub struct Pin {
    pub stated_mm: f64,
    pub measured_mm: f64,
    pub pixel_mm: f64,
}

impl Pin {
    pub fn check(&self) -> PinCheck {
        PinCheck { pin_mm: self.stated_mm, error_mm: self.measured_mm - self.stated_mm }
    }
}

/// Returns the backlight's brightness in a linear picture.
pub fn check_backlight(light: &FloatImage) -> Result<f64> {
    let brightness = quantile(&mut light.values.iter().step_by(7).copied().collect::<Vec<_>>(), 0.95);
    ensure!(
        brightness <= BACKLIGHT.max,
        "the backlight is clipped, which makes parts look thinner: dim it, or lower picture.exposure"
    );
    ensure!(brightness >= BACKLIGHT.min, "the backlight is off or too dim: check pins.backlight and picture.exposure");
    Ok(brightness)
}

/// The rays that graze a pin of about this diameter, between two heights.
fn grazing_rays(frame: &Frame, diameter: f64, heights: Interval) -> Result<Vec<Ray>> {
    let (view, light) = (&frame.view, light_of(&frame.photo));
    check_backlight(&light)?;
    let pixel = view.pixel_size_at(&Point3::new(0.0, 0.0, heights.middle()));
    let (radius, slack) = (diameter / 2.0 / pixel, 0.05 * diameter / pixel + 30.0);
    let edge = |height: f64, side: f32| {
        let [middle, above] = [height, height + 1.0].map(|height| view.project(&Point3::new(0.0, 0.0, height)));
        let along = (above? - middle?).normalize().cast::<f32>();
        let (middle, outwards) = (middle?.cast::<f32>(), Vector2::new(along.y, -along.x) * side);
        let (innermost, beyond) = ((radius - slack).max(0.0) as usize, (radius + slack).min(1e5) as usize);
        let start = middle + outwards * (beyond as f32 - 1.0);
        let path = edge::Path { start, step: -outwards, steps: beyond.saturating_sub(innermost) };
        let (at, normal) = half_height(&light, &light, first_change(&light, path)?)?;
        (normal.dot(&outwards) > 0.95).then(|| view.ray((at + normal * frame.edge_offset_px).cast()))
    };
    let rows = (0..(heights.width() / pixel) as usize).map(|row| heights.min + row as f64 * pixel);
    let sides = [-1.0, 1.0].map(|side| rows.clone().filter_map(|height| edge(height, side)).collect::<Vec<_>>());
    ensure!(
        sides.iter().all(|side| side.len() >= FEWEST_EDGES),
        "no pin of about {diameter} mm is in view from side to side: check its size, and that it stands out far enough"
    );
    Ok(sides.concat())
}

/// Fits a cylinder, with its run-out, to backlit frames from all round.
pub fn measure(frames: &[Frame], stated_mm: f64, heights: Interval) -> Result<Pin> {
    let rays: Vec<_> = frames.par_iter().map(|frame| grazing_rays(frame, stated_mm, heights)).collect::<Result<_>>()?;
    // A ray passes the chuck's axis at the pin's radius, plus the run-out towards it.
    let row = |ray: &Ray| {
        let abreast = ray.abreast_of_z();
        let (outwards, height) = (abreast.coords.xy().normalize(), abreast.z - heights.middle());
        ([1.0, outwards.x, outwards.y, outwards.x * height, outwards.y * height], abreast.coords.xy().norm())
    };
    let ([radius, ..], scatter) =
        robust_fit(&rays.iter().flatten().map(row).collect::<Vec<_>>()).context("no pin is in view")?;
    let pixel_mm = frames[0].view.pixel_size_at(&Point3::new(0.0, 0.0, heights.middle()));
    ensure!(
        scatter < MOST_SCATTER_PX * pixel_mm,
        "the outline misses a cylinder by {:.1} px: clean the pin and grip it firmly. If that is not it, calibrate again",
        scatter / pixel_mm
    );
    Ok(Pin { stated_mm, measured_mm: 2.0 * radius, pixel_mm })
}

/// Gives `calibration`, which measured the pins, the scale and the edge offset that make both of them true.
pub fn scale_by(mut calibration: Calibration, [small, large]: [Pin; 2]) -> Result<Calibration> {
    let scale = (large.stated_mm - small.stated_mm) / (large.measured_mm - small.measured_mm);
    let offset_px = (small.stated_mm / scale - small.measured_mm) / 2.0 / small.pixel_mm;
    ensure!(
        (scale - 1.0).abs() <= MOST_SCALE_ERROR && offset_px.abs() <= MOST_OFFSET_PX,
        "the pins of {} and {} mm measure {:.3} and {:.3} mm by the stage: check their sizes, the focus and gearing.steps_per_mm",
        small.stated_mm,
        large.stated_mm,
        small.measured_mm,
        large.measured_mm
    );
    calibration.home_world_to_camera.translation.vector *= scale;
    calibration.stage_direction *= scale;
    calibration.edge_offset_px += offset_px as f32;
    Ok(calibration)
}
