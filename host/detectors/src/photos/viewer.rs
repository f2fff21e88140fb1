//! A front-lit frame as a camera on the fitted thread.

use nalgebra::{IsometryMatrix3, Point2, Point3, Vector3};
use pitchline_imaging::frame::Frame;
use pitchline_imaging::intake::luma;
use pitchline_imaging::lanes::*;
use pitchline_metrology::helicoid::{Helicoid, TaperAndLobing, abreast_of_axis};
use pitchline_numerics::units::wrap_angle;

pub struct Viewer<'a> {
    pub frame: &'a Frame,
    /// The angle around the thread at which the camera stands.
    pub azimuth: f64,
    /// The height on the thread's axis that it looks at.
    pub height: f64,
    /// Nothing further from that height is in the picture.
    pub reach: f64,
    thread_to_camera: IsometryMatrix3<f64>,
    form_error: TaperAndLobing,
}

impl<'a> Viewer<'a> {
    pub fn new(frame: &'a Frame, helicoid: &Helicoid) -> Self {
        let (view, to_thread) = (&frame.view, &helicoid.world_to_thread);
        let (eye, gaze) = (to_thread * view.centre(), view.ray(Point2::from(view.lens.centre_px)));
        Self {
            frame,
            azimuth: eye.y.atan2(eye.x),
            height: (to_thread * gaze.at(abreast_of_axis(to_thread, &gaze))).z,
            reach: 0.6
                * f64::from(view.lens.width.max(view.lens.height))
                * view.lens.pixel_size_at(eye.coords.xy().norm()),
            thread_to_camera: nalgebra::convert::<_, IsometryMatrix3<f64>>(view.world_to_camera) * to_thread.inverse(),
            form_error: helicoid.form_error,
        }
    }

    /// How far round from this camera's own side an angle lies.
    pub fn obliquity(&self, angle: f64) -> f64 {
        wrap_angle(angle - self.azimuth)
    }

    pub fn meridian(&self, angle: f64) -> Meridian<'a> {
        let pose = &self.thread_to_camera;
        let (foot, outward, up) =
            (pose * Point3::origin(), pose * Vector3::new(angle.cos(), angle.sin(), 0.0), pose * Vector3::z());
        let (foot, up) = (
            foot + outward * self.form_error.at([angle.cos(), angle.sin()], 0.0),
            up + outward * self.form_error.taper,
        );
        Meridian { frame: self.frame, foot, outward, up }
    }
}

/// The viewer that faces a place most squarely.
pub fn head_on<'a>(viewers: &'a [Viewer], angle: f64, height: f64) -> Option<&'a Viewer<'a>> {
    let askew = |viewer: &Viewer| viewer.obliquity(angle).abs() + 0.05 * (viewer.height - height).abs();
    viewers.iter().min_by(|a, b| askew(a).total_cmp(&askew(b)))
}

/// The half-plane at one angle, in a camera's coordinates.
pub struct Meridian<'a> {
    frame: &'a Frame,
    foot: Point3<f64>,
    outward: Vector3<f64>,
    up: Vector3<f64>,
}

impl<'a> Meridian<'a> {
    /// `None` outside the photo.
    #[inline(always)]
    pub fn colour(&self, radius: f64, height: f64) -> Option<[f32; 3]> {
        let (lens, seen) = (&self.frame.view.lens, self.foot + self.outward * radius + self.up * height);
        let at = lens.project(&seen)?.cast::<f32>();
        let inside = at.x >= 1.0 && at.y >= 1.0 && at.x <= lens.width as f32 - 1.0 && at.y <= lens.height as f32 - 1.0;
        if inside { Some(self.frame.photo.sample(at.x, at.y)) } else { None }
    }

    /// At each pair of a radius and a height. NaN outside the photo.
    pub fn brightness(&self, places: &[[f64; 2]]) -> Vec<f32> {
        let datum = places.first().map_or(0.0, |[_, height]| *height);
        let meridian = self.for_lanes(datum);
        let mut levels = Vec::with_capacity(places.len());
        for places in places.chunks(LANES) {
            let (mut radii, mut heights) = ([0.0; LANES], [0.0; LANES]);
            for (lane, [radius, height]) in places.iter().enumerate() {
                (radii[lane], heights[lane]) = (*radius as f32, (height - datum) as f32);
            }
            let found = dispatch!(Level::new(), simd => {
                let (colour, is_in_photo) = meridian.colours(simd, radii.simd_into(simd), heights.simd_into(simd));
                is_in_photo.select(luma(colour), f32x16::splat(simd, f32::NAN)).to_array()
            });
            levels.extend(&found[..places.len()]);
        }
        levels
    }

    /// Its heights count from `datum`, which keeps them small enough for single precision.
    pub fn for_lanes(&self, datum: f64) -> MeridianLanes<'a> {
        MeridianLanes {
            frame: self.frame,
            foot: (self.foot + self.up * datum).cast(),
            outward: self.outward.cast(),
            up: self.up.cast(),
        }
    }
}

/// A meridian that is read at sixteen places at once.
pub struct MeridianLanes<'a> {
    frame: &'a Frame,
    foot: Point3<f32>,
    outward: Vector3<f32>,
    up: Vector3<f32>,
}

impl MeridianLanes<'_> {
    /// The colours, and which of them lie in the photo.
    #[inline(always)]
    pub fn colours<S: Simd>(&self, simd: S, radius: f32x16<S>, height: f32x16<S>) -> ([f32x16<S>; 3], mask32x16<S>) {
        let Self { foot, outward, up, .. } = self;
        let lens = &self.frame.view.lens;
        let right = radius * outward.x + height * up.x + foot.x;
        let down = radius * outward.y + height * up.y + foot.y;
        let depth = radius * outward.z + height * up.z + foot.z;
        let [x, y] = lens.pixels([right / depth, down / depth]);
        let is_within_width = x.simd_ge(1.0) & x.simd_le(lens.width as f32 - 1.0);
        let is_within_height = y.simd_ge(1.0) & y.simd_le(lens.height as f32 - 1.0);
        (self.frame.photo.sample_lanes(simd, [x, y]), depth.simd_gt(0.0) & is_within_width & is_within_height)
    }
}
