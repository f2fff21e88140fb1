//! Fits the thread to its outline in a scan's photos.

use std::f64::consts::TAU;

use nalgebra::{Point2, Unit, Vector2};
use pitchline_clouds::thinned;
use pitchline_imaging::edge::{first_change, half_height, light_of};
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::frame::{Frame, Light};
use pitchline_locate::{Cylinder, locate};
use pitchline_numerics::stats::median;
use pitchline_optics::camera::Ray;
use rayon::prelude::*;

use crate::fit::{Fit, first_guess, fit, places, refit};
use crate::helicoid::{HelicalCoordinates, Helicoid, abreast_of_axis, axis_frame};
use crate::lit_edge;

/// What a frame's outline says about its focus and exposure. Both are NaN for a frame with no outline.
#[derive(Clone, Copy, Debug)]
pub struct EdgeQuality {
    /// The blur's standard deviation.
    pub blur_px: f64,
    /// The linear brightness on the edge's brighter side.
    pub brightness: f64,
}

pub struct OutlineFit {
    pub fit: Fit,
    /// For each frame, the rays that graze the part: down one side and then down the other.
    pub rays: Vec<Vec<Ray>>,
    pub edges: Vec<EdgeQuality>,
}

/// `None` when the frames show no thread.
pub fn fit_outlines(frames: &[&Frame]) -> Option<OutlineFit> {
    let located: Vec<_> =
        thinned(frames, 12).par_iter().filter_map(|frame| Some((frame.view, locate(&frame.photo)?))).collect();
    let cylinder = Cylinder::from_views(&located)?;
    let (rays, edges): (Vec<Vec<Ray>>, Vec<Vec<EdgeQuality>>) =
        frames.par_iter().map(|frame| grazing_rays(frame, &cylinder).unwrap_or_default()).unzip();
    let typical = |edges: &Vec<EdgeQuality>| EdgeQuality {
        blur_px: median(edges.iter().map(|edge| edge.blur_px)),
        brightness: median(edges.iter().map(|edge| edge.brightness)),
    };
    let (all, frame) = (rays.concat(), axis_frame(cylinder.centre, *cylinder.axis));
    let abreast: Vec<_> = all.iter().map(|ray| ray.at(abreast_of_axis(&frame, ray))).collect();
    let mut outlines = OutlineFit {
        fit: fit(first_guess(&frame, &abreast)?, &all)?,
        rays,
        edges: edges.iter().map(typical).collect(),
    };
    if frames.iter().all(|frame| frame.light == Light::Front) {
        for _ in 0..2 {
            let sharpen = |(frame, rays): (&&Frame, &Vec<Ray>)| lit_edge::sharpened(frame, &outlines.fit, rays);
            let rays: Vec<Vec<Ray>> = frames.par_iter().zip(&outlines.rays).map(sharpen).collect();
            (outlines.fit, outlines.rays) = (refit(&outlines.fit, &rays.concat())?, rays);
        }
    }
    Some(outlines)
}

/// Where one more frame's outline lies on a thread that is already fitted.
pub fn outline_on(helicoid: &Helicoid, height: f64, frame: &Frame) -> Vec<HelicalCoordinates> {
    let centre = helicoid.axis_point(height);
    let axis = Unit::new_normalize(helicoid.axis_point(height + 1.0) - centre);
    let cylinder = Cylinder { centre, axis, radius: helicoid.major_radius(), pitch: helicoid.pitch() };
    places(helicoid, &grazing_rays(frame, &cylinder).unwrap_or_default().0)
}

/// Walks towards the axis from both sides, on every row across it, up to the first change from the backdrop.
fn grazing_rays(frame: &Frame, cylinder: &Cylinder) -> Option<(Vec<Ray>, Vec<EdgeQuality>)> {
    let view = &frame.view;
    let light = light_of(&frame.photo);
    // The part's own edge is darker than its middle under the front panel, and the root evens that out.
    let seen = if frame.light == Light::Front { light.map(f32::sqrt).blurred(0.8, 0.8) } else { light.clone() };
    let centre = view.project(&cylinder.centre)?.cast::<f32>();
    let along = (view.project(&(cylinder.centre + *cylinder.axis))?.cast::<f32>() - centre).try_normalize(1e-6)?;
    let [radius, pitch] =
        [cylinder.radius, cylinder.pitch].map(|mm| (mm / view.pixel_size_at(&cylinder.centre)) as f32);
    let (outer, inner) = (1.05 * radius + 0.4 * pitch + 6.0, (0.95 * radius - 1.1 * pitch).max(0.0));
    let rows = (light.width + light.height) as i32;
    let middle = (Point2::new(light.width as f32, light.height as f32) / 2.0 - centre).dot(&along).round();
    let mut found = (Vec::new(), Vec::new());
    for inwards in [Vector2::new(along.y, -along.x), Vector2::new(-along.y, along.x)] {
        for row in -rows / 2..rows / 2 {
            let start = centre + along * (middle + row as f32) - inwards * outer;
            let path = (0..(outer - inner).min(rows as f32) as usize).map(|step| start + inwards * step as f32);
            let path: Vec<Point2<f32>> = path.filter(|at| light.contains(at.x, at.y)).collect();
            let edge = first_change(&seen, &path).and_then(|rough| half_height(&light, &seen, rough));
            found.extend(edge.map(|(edge, normal)| {
                (view.ray((edge + normal * frame.edge_offset_px).cast()), quality(&light, edge, normal))
            }));
        }
    }
    Some(found)
}

/// A Gaussian blur spreads a step so that its middle rises by 1 / (sigma sqrt(2 pi)) of it a pixel.
fn quality(light: &FloatImage, edge: Point2<f32>, normal: Vector2<f32>) -> EdgeQuality {
    let at = |step: f32| f64::from(light.sample(edge.x + normal.x * step, edge.y + normal.y * step));
    let sigma = (at(7.0) - at(-7.0)) / ((at(0.5) - at(-0.5)).max(1e-6) * TAU.sqrt());
    // Less the smoothing and the interpolation that were applied here.
    EdgeQuality { blur_px: (sigma * sigma - 0.65).max(0.0).sqrt(), brightness: at(5.0) }
}
