//! A front-lit frame as a camera on the fitted thread.

use nalgebra::{IsometryMatrix3, Point2, Point3, Vector3};
use pitchline_imaging::frame::Frame;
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

impl Meridian<'_> {
    /// `None` outside the photo.
    #[inline(always)]
    pub fn colour(&self, radius: f64, height: f64) -> Option<[f32; 3]> {
        let (lens, seen) = (&self.frame.view.lens, self.foot + self.outward * radius + self.up * height);
        let at = lens.project(&seen)?.cast::<f32>();
        let inside = at.x >= 1.0 && at.y >= 1.0 && at.x <= lens.width as f32 - 1.0 && at.y <= lens.height as f32 - 1.0;
        if inside { Some(self.frame.photo.sample(at.x, at.y)) } else { None }
    }
}
