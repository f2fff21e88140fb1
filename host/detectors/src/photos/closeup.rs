//! A region of the thread, and the views of it with their lighting taken out.

use nalgebra::Vector3;
use pitchline_clouds::{Point, thinned};
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::intake::luma;
use pitchline_imaging::lanes::*;
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_metrology::helicoid::Helicoid;
use pitchline_numerics::interval::Interval;
use pitchline_optics::camera::View;
use pitchline_splats::target::Window;

use super::viewer::Viewer;

/// In radians from the region's middle. More oblique views are mostly blocked by a notch's own walls.
const MOST_OBLIQUE: f64 = 0.85;
const MOST_VIEWS: usize = 13;
/// Finer photos are shrunk to this many pixels a pitch.
const MOST_PIXELS_PER_PITCH: f64 = 110.0;
/// Blur radii in pixels. Each channel is the difference of two that follow each other.
const BANDS: [f32; 4] = [0.5, 1.5, 3.5, 8.0];

/// The typical size of the values in a close-up.
pub const DETAIL_SIZE: f32 = 0.2;

/// A difference between two views counts up to this size; more is occlusion or a glint.
const LARGEST_DIFFERENCE: f32 = 0.35;

/// What a site is rebuilt for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Contrast is evened out, so that all texture counts towards the depth.
    Depth,
    /// Contrast is kept, so that the splats crowd on the strongest marks.
    Density,
}

/// A piece of the thread, by angle and level.
#[derive(Clone, Copy)]
pub struct Site {
    pub angles: Interval,
    pub levels: Interval,
    pub purpose: Purpose,
}

impl Site {
    pub fn centre(&self, helicoid: &Helicoid) -> Point {
        helicoid.surface_point(self.angles.middle(), self.levels.middle())
    }

    pub fn outward(&self, helicoid: &Helicoid) -> Vector3<f64> {
        helicoid.point(self.angles.middle(), 0.0, 1.0) - helicoid.point(self.angles.middle(), 0.0, 0.0)
    }

    /// The box in which a view shows the site.
    pub fn bounds_in(&self, helicoid: &Helicoid, view: &View) -> Option<PixelBox> {
        let (Self { angles, levels, .. }, mut corners) = (self, Vec::new());
        for angle in [angles.min, angles.middle(), angles.max] {
            for level in [levels.min, levels.max] {
                for radius in [helicoid.profile.dimensions.minor_radius, helicoid.major_radius()] {
                    corners.push(view.project(&helicoid.point(angle, level, radius))?.cast::<f32>().into());
                }
            }
        }
        PixelBox::around(corners)
    }
}

/// One view of a site. Highlights move with the light and would pass for depth, so the channels hold only detail: three
/// bands of the brightness's logarithm.
pub struct CloseUp {
    pub view: View,
    pub obliquity: f64,
    pub bands: [FloatImage; 3],
    pub covered: FloatImage,
}

impl CloseUp {
    /// The two finer bands together, for matching.
    pub fn detail(&self) -> FloatImage {
        self.bands[0].zip(&self.bands[1], |fine, middle| fine + middle)
    }
}

/// A straight line in a close-up. In homogeneous coordinates, its pixel is linear in the distance along it.
#[derive(Clone, Copy)]
pub struct SeenLine {
    pub start: Vector3<f32>,
    pub step: Vector3<f32>,
}

impl SeenLine {
    /// A distance of 1 leads from the first point to the second.
    pub fn through(view: &View, points: [Point; 2]) -> Self {
        let [start, end] = points.map(|point| view.lens.project_homogeneous(&(view.world_to_camera * point)));
        Self { start: start.cast(), step: (end - start).cast() }
    }

    #[inline(always)]
    pub fn sample<S: Simd>(&self, simd: S, plane: &FloatImage, distances: f32x16<S>) -> f32x16<S> {
        let Self { start, step } = self;
        let depth = distances * step.z + start.z;
        plane.sample_lanes(simd, [(distances * step.x + start.x) / depth, (distances * step.y + start.y) / depth])
    }
}

/// The mean difference between the details of views that are one and two apart. There are at least three.
#[inline(always)]
pub fn disagreement<S: Simd>(simd: S, values: &[f32x16<S>]) -> f32x16<S> {
    let mut total = f32x16::splat(simd, 0.0);
    for apart in [1, 2] {
        for (&a, &b) in values.iter().zip(&values[apart..]) {
            total += (a - b).abs().min(LARGEST_DIFFERENCE);
        }
    }
    total / (2 * values.len() - 3) as f32
}

/// The viewers that see a site, in order of obliquity.
pub fn facing<'a>(helicoid: &Helicoid, viewers: &'a [Viewer<'a>], site: &Site) -> Vec<&'a Viewer<'a>> {
    let (angle, centre) = (site.angles.middle(), site.centre(helicoid));
    // Only the nearest stage position's views: those of another would show part of the site at most.
    let height = helicoid.locate(&centre).height;
    let aside = |viewer: &Viewer| (viewer.height - height).abs();
    let nearest = viewers.iter().map(aside).fold(f64::MAX, f64::min) + 0.5 * helicoid.pitch();
    let faces = |viewer: &&Viewer| {
        viewer.obliquity(angle).abs() < MOST_OBLIQUE && aside(viewer) < nearest && viewer.frame.view.shows(&centre)
    };
    let mut facing: Vec<&Viewer> = viewers.iter().filter(faces).collect();
    facing.sort_by(|a, b| a.obliquity(angle).total_cmp(&b.obliquity(angle)));
    thinned(&facing, MOST_VIEWS)
}

/// In order of obliquity. `None` when fewer than three views see the site.
pub fn close_ups(helicoid: &Helicoid, viewers: &[Viewer], site: &Site) -> Option<Vec<CloseUp>> {
    let (angle, centre) = (site.angles.middle(), site.centre(helicoid));
    let close_up = |viewer: &Viewer| {
        let view = &viewer.frame.view;
        let ideal = View { lens: view.lens.undistorted(), ..*view };
        let shrink = (helicoid.pitch() / view.pixel_size_at(&centre) / MOST_PIXELS_PER_PITCH).max(1.0);
        let frame = PixelBox::from([0.0, 0.0, view.lens.width as f32, view.lens.height as f32]);
        let window = Window::new(
            view,
            site.bounds_in(helicoid, &ideal)?.intersection(&frame).grown(6.0 * shrink as f32),
            shrink,
        );
        let (colour, covered) = window.cut(&viewer.frame.photo);
        let grey = FloatImage::from_fn(covered.width, covered.height, |x, y| {
            (luma(colour.each_ref().map(|channel| channel[(x, y)])) + 0.03).ln()
        });
        let blurred = BANDS.map(|sigma| grey.blurred(sigma, sigma));
        let bands = [0, 1, 2].map(|band| {
            let detail = blurred[band].zip(&blurred[band + 1], |fine, coarse| fine - coarse);
            if site.purpose == Purpose::Depth { levelled(&detail, 2.0 * BANDS[band + 1].min(4.0)) } else { detail }
        });
        Some(CloseUp { view: window.view, obliquity: viewer.obliquity(angle), bands, covered })
    };
    Some(facing(helicoid, viewers, site).into_iter().filter_map(close_up).collect::<Vec<_>>())
        .filter(|views| views.len() >= 3)
}

/// Scales detail to about `DETAIL_SIZE`, part way between its local and its overall contrast.
fn levelled(detail: &FloatImage, sigma: f32) -> FloatImage {
    let power = detail.map(|value| value * value);
    let overall = power.values.iter().sum::<f32>() / power.values.len() as f32;
    detail
        .zip(&power.blurred(sigma, sigma), |value, local| DETAIL_SIZE * value / (local + 0.25 * overall + 1e-6).sqrt())
}
