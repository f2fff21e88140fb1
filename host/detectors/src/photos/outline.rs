//! Fits the thread to its outline in a scan's photos.

use std::f64::consts::TAU;

use anyhow::Result;
use nalgebra::{Point2, Unit, Vector2};
use pitchline_clouds::thinned;
use pitchline_imaging::edge::{Path, first_change, half_height, light_within};
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::frame::{Frame, Light, StoredFrame};
use pitchline_imaging::intake::{encode_srgb, luma};
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_locate::{Cylinder, locate};
use pitchline_metrology::ends::{self, End};
use pitchline_metrology::fit::{Fit, fit_rays, one_thread, refit};
use pitchline_metrology::guess::first_guess;
use pitchline_metrology::helicoid::{Helicoid, abreast_of_axis, axis_frame};
use pitchline_numerics::interval::Interval;
use pitchline_numerics::stats::median;
use pitchline_optics::camera::Ray;
use rayon::prelude::*;

use super::lit_edge;

const EVERYWHERE: f64 = f64::INFINITY;
/// How far around an edge its place and its quality are read.
const EDGE_MARGIN_PX: f32 = 14.0;
/// A backlit part is at most this share as bright as the light beside it, also where it is blurred or glossy.
const BRIGHTEST_SHADOW: f32 = 0.75;

/// What a frame's outline says about its focus and exposure. Both are NaN for a frame with no outline.
#[derive(Clone, Copy, Debug)]
pub struct EdgeQuality {
    /// The blur's standard deviation.
    pub blur_px: f64,
    /// The linear brightness on the edge's brighter side.
    pub brightness: f64,
}

/// One thread, and the frames that it was fitted to.
pub struct Outlines<'a> {
    pub fit: Fit,
    /// The backlit frames, or the front-lit ones of a scan that has none.
    pub frames: Vec<&'a StoredFrame>,
    /// For each frame, the rays that graze the part: down one side and then down the other.
    pub rays: Vec<Vec<Ray>>,
    pub edges: Vec<EdgeQuality>,
    pub pixel_mm: f64,
    pub(super) ends: [End; 2],
}

/// Each thread that the frames show on one axis, such as a stud's two.
/// `frames` are the `stored` ones, decoded, and all have the same light. One that is shrunk is decoded again for its edges.
pub fn fit_outlines<'a>(stored: &[&'a StoredFrame], frames: &[Frame]) -> Result<Vec<Outlines<'a>>> {
    let located = |frame: &&Frame| Some((frame.view, locate(&frame.photo)?));
    let located: Vec<_> = thinned(&Vec::from_iter(frames), 12).par_iter().filter_map(located).collect();
    let Some(cylinder) = Cylinder::from_views(&located) else { return Ok(Vec::new()) };
    let outline_of = |(stored, frame): (&&StoredFrame, &Frame)| {
        let whole = (frame.shrinkage > 1).then(|| stored.decode()).transpose()?;
        Ok(grazing_rays(whole.as_ref().unwrap_or(frame), &cylinder, EVERYWHERE).unwrap_or_default())
    };
    let outlines: Vec<_> = stored.par_iter().zip(frames).map(outline_of).collect::<Result<_>>()?;
    let (rays, edges): (Vec<Vec<Ray>>, Vec<Vec<EdgeQuality>>) = outlines.into_iter().unzip();
    let typical = |edges: &Vec<EdgeQuality>| EdgeQuality {
        blur_px: median(edges.iter().map(|edge| edge.blur_px)),
        brightness: median(edges.iter().map(|edge| edge.brightness)),
    };
    let edges: Vec<EdgeQuality> = edges.iter().map(typical).collect();
    let world_to_axis = axis_frame(cylinder.centre, *cylinder.axis);
    let abreast = |ray: &Ray| ray.at(abreast_of_axis(&world_to_axis, ray));

    let mut threads = Vec::new();
    let mut left = rays.concat();
    while let Some(whole) = first_guess(&world_to_axis, &left.iter().map(abreast).collect::<Vec<_>>())
        .and_then(|guess| fit_rays(guess, &left))
    {
        let fit = one_thread(whole, &left);
        let helicoid = &fit.helicoid;
        let middle = helicoid.axis_point(fit.span.middle());
        let pixel_mm = median(stored.iter().map(|frame| frame.view.pixel_size_at(&middle)));
        let ends = recognise_ends(&fit, &rays, frames, &edges);
        let taken = ends::extent(&ends).union(&fit.span.grown(helicoid.pitch()));
        left.retain(|ray| !taken.contains(helicoid.locate(&abreast(ray)).height));
        let outlines =
            Outlines { fit, frames: stored.to_vec(), rays: rays.clone(), edges: edges.clone(), pixel_mm, ends };
        threads.push(if outlines.is_backlit() { outlines } else { outlines.sharpened(frames) });
    }
    Ok(threads)
}

impl Outlines<'_> {
    pub fn is_backlit(&self) -> bool {
        self.frames[0].light == Light::Back
    }

    /// Places the front-lit edges of the span anew. Those beyond it stay as they are.
    fn sharpened(mut self, frames: &[Frame]) -> Self {
        let sharp_rays = |fit: &Fit, one_in: usize| -> Vec<Vec<Ray>> {
            let sharpen = |(frame, rays): (&Frame, &Vec<Ray>)| {
                lit_edge::sharpened(frame, fit, &thinned(rays, rays.len() / one_in + 1))
            };
            frames.par_iter().zip(&self.rays).map(sharpen).collect()
        };
        // The first round only has to bring the fit within reach of the edges, so a few rays serve it.
        let closer = refit(&self.fit, &sharp_rays(&self.fit, 5).concat()).unwrap_or(self.fit);
        let sharp = sharp_rays(&closer, 1);
        let Some(fit) = refit(&closer, &sharp.concat()) else { return self };
        let helicoid = &self.fit.helicoid;
        for (rays, sharp) in self.rays.iter_mut().zip(sharp) {
            rays.retain(|ray| {
                let abreast = ray.at(abreast_of_axis(&helicoid.world_to_thread, ray));
                !self.fit.span.contains(helicoid.locate(&abreast).height)
            });
            rays.extend(sharp);
        }
        Self { fit, ends: recognise_ends(&fit, &self.rays, frames, &self.edges), ..self }
    }
}

fn recognise_ends(fit: &Fit, rays: &[Vec<Ray>], frames: &[Frame], edges: &[EdgeQuality]) -> [End; 2] {
    let helicoid = &fit.helicoid;
    // Whether the part stops at a height, and does not go on into a chuck or out of the picture.
    let shows_backlight_beyond = |height: f64, outward: f64| {
        let beyond = helicoid.axis_point(height + outward * (0.12 * helicoid.major_radius() + 0.1 * helicoid.pitch()));
        let is_bright = |(frame, edge): (&Frame, &EdgeQuality)| {
            let at = frame.view.project(&beyond).filter(|_| frame.light == Light::Back && frame.view.shows(&beyond));
            let backlight = f64::from(encode_srgb(edge.brightness as f32));
            at.is_some_and(|at| f64::from(luma(frame.photo.sample(at.x as f32, at.y as f32))) > 0.7 * backlight)
        };
        frames.iter().zip(edges).any(is_bright)
    };
    ends::recognise_in_outlines(fit, &rays.concat(), shows_backlight_beyond)
}

/// The rays that graze the part between two heights in one more frame, for a thread that is already fitted.
pub fn rays_on(helicoid: &Helicoid, heights: Interval, frame: &Frame) -> Vec<Ray> {
    let centre = helicoid.axis_point(heights.middle());
    let axis = Unit::new_normalize(helicoid.axis_point(heights.middle() + 1.0) - centre);
    let cylinder = Cylinder { centre, axis, radius: helicoid.major_radius(), pitch: helicoid.pitch() };
    grazing_rays(frame, &cylinder, heights.width() / 2.0).unwrap_or_default().0
}

/// Walks towards the axis from both sides, on every row across it, up to the first change from the backdrop. The rows lie
/// within `reach` millimetres of the cylinder's centre.
fn grazing_rays(frame: &Frame, cylinder: &Cylinder, reach: f64) -> Option<(Vec<Ray>, Vec<EdgeQuality>)> {
    let view = &frame.view;
    let centre = view.project(&cylinder.centre)?.cast::<f32>();
    let along = (view.project(&(cylinder.centre + *cylinder.axis))?.cast::<f32>() - centre).try_normalize(1e-6)?;
    let [radius, pitch, reach] =
        [cylinder.radius, cylinder.pitch, reach].map(|mm| (mm / view.pixel_size_at(&cylinder.centre)) as f32);
    let (outer, inner) = (1.05 * radius + 0.4 * pitch + 6.0, (0.95 * radius - 1.1 * pitch).max(0.0));
    // Only the band that is walked is filtered.
    let half_length = along * reach.min(1e5);
    let half_width = Vector2::new(along.y, -along.x) * outer;
    let corners = [half_length + half_width, half_length - half_width].map(|corner| [centre + corner, centre - corner]);
    let band = PixelBox::around(corners.as_flattened().iter().map(|corner| [corner.x, corner.y]))?;
    let (light, origin) = light_within(&frame.photo, band.grown(EDGE_MARGIN_PX))?;
    let centre = centre - origin;
    // The part's own edge is darker than its middle under the front panel, and the root evens that out.
    let evened = (frame.light == Light::Front).then(|| light.map(f32::sqrt).blurred(0.8, 0.8));
    let seen = evened.as_ref().unwrap_or(&light);
    let rows = (light.width + light.height) as i32;
    let middle = (Point2::new(light.width as f32, light.height as f32) / 2.0 - centre).dot(&along).round();
    let mut edges = Vec::new();
    for inwards in [Vector2::new(along.y, -along.x), Vector2::new(-along.y, along.x)] {
        for row in (-rows / 2..rows / 2).filter(|&row| (middle + row as f32).abs() < reach) {
            let start = centre + along * (middle + row as f32) - inwards * outer;
            let path = Path { start, step: inwards, steps: (outer - inner).min(rows as f32) as usize };
            let edge = first_change(seen, path).and_then(|rough| half_height(&light, seen, rough));
            // Beyond the part's end, the backlight's own noise makes faint edges.
            let is_shadow = |&(edge, normal): &(Point2<f32>, Vector2<f32>)| {
                let [inside, outside] = [-4.0, 4.0].map(|step| edge + normal * step).map(|at| light.sample(at.x, at.y));
                frame.light == Light::Front || inside < BRIGHTEST_SHADOW * outside
            };
            edges.extend(edge.filter(is_shadow));
        }
    }
    // A gauge pin mirrors the backlight as the part does, so a rig's calibration has allowed for that.
    let is_uncalibrated = frame.light == Light::Back && frame.edge_offset_px == 0.0;
    let offset = if is_uncalibrated { hidden_by_mirroring(&light, &edges) } else { frame.edge_offset_px };
    let ray =
        |&(edge, normal): &Edge| (view.ray((edge + origin + normal * offset).cast()), quality(&light, edge, normal));
    Some(edges.iter().map(ray).unzip())
}

/// A place on the outline, and its normal towards the brighter side.
type Edge = (Point2<f32>, Vector2<f32>);

/// Polished metal mirrors the backlight where the rays graze it, and so looks thinner by this many pixels. That light
/// falls off with the root of the distance from the outline, so what is left of it further in tells how much there is.
fn hidden_by_mirroring(light: &FloatImage, edges: &[Edge]) -> f32 {
    const READ_AT_PX: f32 = 2.5;
    const MOST_PX: f32 = 0.1;
    let left_over = |&(edge, normal): &Edge| {
        let at = |step: f32| light.sample(edge.x + normal.x * step, edge.y + normal.y * step);
        let [dark, bright] = [-6.0, 6.0].map(at);
        // Blur takes from the bright side what it gives to the dark one.
        f64::from((at(-READ_AT_PX) - dark - (bright - at(READ_AT_PX))) / (bright - dark))
    };
    (2.0 * READ_AT_PX.sqrt() * median(edges.iter().map(left_over)) as f32).clamp(0.0, MOST_PX)
}

/// A Gaussian blur spreads a step so that its middle rises by 1 / (sigma sqrt(2 pi)) of it a pixel.
fn quality(light: &FloatImage, edge: Point2<f32>, normal: Vector2<f32>) -> EdgeQuality {
    let at = |step: f32| f64::from(light.sample(edge.x + normal.x * step, edge.y + normal.y * step));
    let sigma = (at(7.0) - at(-7.0)) / ((at(0.5) - at(-0.5)).max(1e-6) * TAU.sqrt());
    // Less the smoothing and the interpolation that were applied here.
    EdgeQuality { blur_px: (sigma * sigma - 0.65).max(0.0).sqrt(), brightness: at(5.0) }
}
