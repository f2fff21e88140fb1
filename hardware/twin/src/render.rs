//! Photographs a part: traces, shades and blurs.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::f32::consts::TAU;

use anyhow::Result;
use image::RgbImage;
use nalgebra::{Point2, Point3, Rotation3, Vector3};
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::intake::{encode_jpeg, luma};
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_optics::camera::View;
use pitchline_scan::region::DefectKind;
use rayon::prelude::*;

use crate::part::Part;
use crate::sensor;
use crate::studio::{Lamp, Lights, Studio};
use crate::texture::noise;
use crate::trace::{BUNDLE, Hit, trace};

/// A fibre's radius in millimetres, and how much brighter than the metal it is.
const LINT: (f32, f32) = (0.015, 1.8);

/// A scratch or rust shows in a pixel when it changes the root of the light by this much: 8 levels of 255.
const FAINTEST_STAIN: f32 = 0.03;

pub struct Picture {
    pub pixels: RgbImage,
    /// For each of the part's defects, the box around what is in view of it, and in how many pixels that shows.
    pub defects: Vec<Option<(PixelBox, usize)>>,
}

impl Picture {
    pub fn jpeg(&self, quality: u8) -> Result<Vec<u8>> {
        encode_jpeg(&self.pixels, quality)
    }
}

#[derive(Clone, Copy, Default)]
struct Sample {
    /// Light from the part, already multiplied by `cover`.
    light: Vector3<f32>,
    cover: f32,
    defect: Option<u8>,
    /// How much of the green light is owed to a defect's colour.
    stain: f32,
}

/// One view, with everything moved into the part's coordinates.
struct Scene<'a> {
    part: &'a Part,
    studio: &'a Studio,
    view: &'a View,
    eye: Point3<f32>,
    camera_to_part: Rotation3<f32>,
    lamps: Vec<Lamp>,
    half_pixel: f32,
    lit: bool,
}

/// The light on the sensor.
pub(crate) fn expose(part: &Part, studio: &Studio, view: &View, lights: Lights) -> [FloatImage; 3] {
    illuminate(part, studio, view, lights).0
}

/// Also returns what each pixel sees, and the gain on its light.
fn illuminate(part: &Part, studio: &Studio, view: &View, lights: Lights) -> ([FloatImage; 3], Vec<Sample>, f32) {
    let scene = Scene::new(part, studio, view, lights);
    let (width, height) = (view.lens.width as usize, view.lens.height as usize);
    let centre = |index: usize| Point2::new((index % width) as f64 + 0.5, (index / width) as f64 + 0.5);
    let mut coarse = vec![Sample::default(); width * height];
    coarse
        .par_chunks_mut(BUNDLE)
        .enumerate()
        .for_each(|(run, samples)| scene.look(|ray| centre(run * BUNDLE + ray), samples));
    let refine = |(index, own): (usize, &Sample)| {
        let around = [index.wrapping_sub(1), index + 1, index.wrapping_sub(width), index + width];
        let mut neighbours = around.into_iter().filter_map(|index| coarse.get(index));
        if neighbours.clone().any(|other| other.cover != own.cover) {
            scene.averaged::<BUNDLE>(centre(index), own.defect)
        } else if neighbours.any(|other| other.light.y > 1.6 * own.light.y || own.light.y > 1.6 * other.light.y) {
            scene.averaged::<3>(centre(index), own.defect)
        } else {
            *own
        }
    };
    let mut samples: Vec<Sample> = coarse.par_iter().enumerate().map(refine).collect();
    scene.lay_lint(&mut samples);
    let gain = lights.front * scene.exposure();
    let channels = [0, 1, 2].map(|channel| {
        let light = FloatImage::from_fn(width, height, |x, y| {
            let sample = samples[y * width + x];
            let [right, down] = [(x, width), (y, height)].map(|(at, size)| 2.0 * at as f32 / size as f32 - 1.0);
            let evenness = 1.0 + studio.falloff[0] * right + studio.falloff[1] * down;
            let behind = lights.front * studio.backdrop * evenness
                + lights.back * studio.backlight * (1.0 - 0.04 * right * right);
            let [dust_x, dust_y, dust_radius, dust_share] = studio.dust;
            let clear = 1.0
                - dust_share
                    * (1.0 - ((x as f32 - dust_x).powi(2) + (y as f32 - dust_y).powi(2)) / dust_radius.powi(2))
                        .max(0.0);
            clear * (sample.light[channel] * gain * evenness + (1.0 - sample.cover) * behind)
        });
        sensor::focus(&light, studio)
    });
    (channels, samples, gain)
}

pub fn render(part: &Part, studio: &Studio, view: &View, lights: Lights, noise_seed: u64) -> Picture {
    let (channels, samples, gain) = illuminate(part, studio, view, lights);
    let (width, height) = (channels[0].width, channels[0].height);
    let stains = LazyCell::new(|| {
        FloatImage::from_fn(width, height, |x, y| samples[y * width + x].stain * gain)
            .blurred(studio.blur_px, studio.blur_px)
    });
    let is_stained = |cell: &&(usize, usize)| {
        let [with, without] = [0.0, stains[**cell]].map(|less| (channels[1][**cell] - less).clamp(0.0, 1.0).sqrt());
        (with - without).abs() > FAINTEST_STAIN
    };
    let shown = |defect: usize| {
        let cells = (0..samples.len()).filter(|&index| samples[index].defect == Some(defect as u8));
        let cells: Vec<_> = cells.map(|index| (index % width, index / width)).collect();
        let is_notch = part.defects[defect].kind() == DefectKind::MissingTooth;
        let showing = cells.iter().filter(|cell| is_notch || is_stained(cell)).count();
        Some((PixelBox::around_cells(cells.iter().copied())?, showing))
    };
    Picture {
        pixels: sensor::develop(&channels, studio, noise_seed),
        defects: (0..part.defects.len()).map(shown).collect(),
    }
}

impl<'a> Scene<'a> {
    fn new(part: &'a Part, studio: &'a Studio, view: &'a View, lights: Lights) -> Self {
        let pose = (view.world_to_camera * part.part_to_world).inverse().cast::<f32>();
        let camera_to_part = pose.rotation.to_rotation_matrix();
        let eye = pose * Point3::origin();
        Self {
            part,
            studio,
            view,
            eye,
            camera_to_part,
            lamps: studio
                .lamps
                .iter()
                .map(|lamp| Lamp { direction: camera_to_part * lamp.direction, ..*lamp })
                .collect(),
            half_pixel: 0.6 * eye.coords.xy().norm() / view.lens.focal_px[0] as f32,
            lit: lights.front > 0.0,
        }
    }

    /// The gain that gives this finish the studio's brightness. It depends on no defect and on no pose,
    /// like the locked exposure of a real rig.
    fn exposure(&self) -> f32 {
        let (finish, facing) = (&self.part.finish, self.camera_to_part * -Vector3::z());
        let tilts = [-1.7, -1.7, -1.7, -0.6, 0.0, 0.0, 0.6, 1.7, 1.7, 1.7];
        let normals =
            tilts.iter().flat_map(|&down| [-0.8, -0.25, 0.25, 0.8].map(|right| Vector3::new(right, down, -1.0)));
        let total: f32 = normals
            .map(|normal| {
                self.reflected(
                    &(self.camera_to_part * normal.normalize()),
                    &facing,
                    finish.roughness,
                    finish.matte,
                    0.8,
                )
            })
            .sum();
        self.studio.brightness * 40.0 / (total * luma(finish.colour))
    }

    /// What is seen at each of up to `BUNDLE` picture positions.
    fn look(&self, position: impl Fn(usize) -> Point2<f64>, samples: &mut [Sample]) {
        let mut directions = [Vector3::zeros(); BUNDLE];
        for (index, direction) in directions.iter_mut().enumerate().take(samples.len()) {
            *direction = self.camera_to_part * self.view.lens.direction(position(index)).cast::<f32>().normalize();
        }
        trace(self.part, self.eye, &directions[..samples.len()], |index, hit| {
            samples[index] = if self.lit {
                self.shade(&hit, &-directions[index])
            } else {
                Sample { cover: 1.0, ..Sample::default() }
            };
        });
    }

    /// The mean of `RAYS` rays on a lattice within a pixel.
    fn averaged<const RAYS: usize>(&self, centre: Point2<f64>, defect: Option<u8>) -> Sample {
        let mut samples = [Sample::default(); RAYS];
        let offset = |step: usize| (step as f64 + 0.5) / RAYS as f64 - 0.5;
        self.look(|ray| Point2::new(centre.x + offset(ray), centre.y + offset(ray * 7 % RAYS)), &mut samples);
        Sample {
            light: samples.iter().map(|sample| sample.light).sum::<Vector3<f32>>() / RAYS as f32,
            cover: samples.iter().map(|sample| sample.cover).sum::<f32>() / RAYS as f32,
            defect,
            stain: samples.iter().map(|sample| sample.stain).sum::<f32>() / RAYS as f32,
        }
    }

    /// Draws the fibre wherever the part does not hide it.
    fn lay_lint(&self, samples: &mut [Sample]) {
        let (width, light) =
            (self.view.lens.width as usize, Vector3::repeat(LINT.1 * self.studio.brightness / self.exposure()));
        let (radius, mut covers) = (0.6 * LINT.0 / self.half_pixel, BTreeMap::new());
        for point in &self.part.form.lint {
            let mut is_hidden = false;
            trace(self.part, self.eye, &[(point - self.eye).normalize()], |_, hit| {
                is_hidden = (hit.point - self.eye).norm() < (point - self.eye).norm()
            });
            let Some(at) = self
                .view
                .project(&(self.part.part_to_world * point.cast()))
                .filter(|_| !is_hidden)
                .map(|at| at.cast::<f32>())
            else {
                continue;
            };
            let around = |centre: f32| (centre - radius - 1.0) as usize..(centre + radius + 2.0) as usize;
            for (x, y) in around(at.y).flat_map(|y| around(at.x).filter(|&x| x < width).map(move |x| (x, y))) {
                let cover = (radius + 0.5 - (x as f32 + 0.5 - at.x).hypot(y as f32 + 0.5 - at.y)).clamp(0.0, 1.0);
                covers.entry(y * width + x).and_modify(|most: &mut f32| *most = most.max(cover)).or_insert(cover);
            }
        }
        for (index, cover) in covers {
            if let Some(sample) = samples.get_mut(index) {
                (sample.light, sample.cover) =
                    (sample.light.lerp(&light, cover), sample.cover + (1.0 - sample.cover) * cover);
            }
        }
    }

    fn shade(&self, hit: &Hit, to_eye: &Vector3<f32>) -> Sample {
        let (part, finish) = (self.part, &self.part.finish);
        let (turn, offset) = part.tooth_at(hit.spot);
        let radius = hit.point.coords.xy().norm();
        // Texture is laid out in pitches, and grain finer than a pixel fades as it would in a lens.
        let along = (hit.spot.angle + part.hand.sign() as f32 * TAU * turn) * part.pitch_radius / part.pitch;
        let (across, own) = (offset / part.pitch, part.grain_offset);
        let resolved = |size: f32| (size * part.pitch / (2.0 * self.half_pixel)).min(1.0);
        let grain = resolved(1.0 / 45.0) * noise(32.0 * along, 45.0 * across + own);
        let streaks = resolved(1.0 / 36.0) * noise(1.3 * along + own, 36.0 * across);
        let [x, y, z] = (hit.point.coords / part.pitch).into();
        let stains = noise(0.9 * x + 0.7 * z + own, 0.9 * y - 0.8 * z);
        let shade = (1.0 + finish.grain * grain + finish.streaks * streaks + finish.stains * stains).max(0.1);
        let dimple = noise(2.6 * along + own, 5.0 * across) + 0.6 * noise(8.0 * along, 11.0 * across + own);
        let normal =
            (hit.normal + Vector3::z() * (0.25 * finish.streaks * streaks + finish.dimples * dimple)).normalize();
        let shade = shade * (1.5 * finish.dimples * noise(5.0 * along + own, 3.0 * across + own)).exp();
        let openness =
            0.6 + 0.4 * ((radius - part.minor_radius()) / (part.major_radius - part.minor_radius())).clamp(0.0, 1.0);
        let mut light = Vector3::from(finish.colour)
            * shade
            * self.reflected(&normal, to_eye, finish.roughness, finish.matte, openness);
        if part.form.oil > 0.0 && radius < part.minor_radius() + part.form.oil + 0.01 * part.pitch {
            light = Vector3::from(finish.colour) * 0.6 * self.reflected(&hit.normal, to_eye, 0.1, 0.3, openness);
        }
        let (mut shown, unstained) = (None, light.y);
        for (index, defect) in part.defects.iter().enumerate() {
            let cover = defect.cover(part, hit.spot, self.half_pixel);
            if cover > 0.0 {
                let colour = Vector3::from(defect.colour_at(part, hit.spot, radius));
                let reflected = match defect.dent_lean {
                    Some(lean) => {
                        let leaning = (normal + Vector3::z() * (lean + 0.15 * dimple)).normalize();
                        self.reflected(&leaning, to_eye, finish.roughness, finish.matte, openness)
                    }
                    None => self.reflected(&normal, to_eye, 0.6, 0.85, openness),
                };
                light = light.lerp(&(colour * reflected), cover);
                shown = shown.or((cover > 0.3).then_some(index as u8));
            }
        }
        Sample { light, cover: 1.0, defect: shown, stain: light.y - unstained }
    }

    /// Light towards the eye from a white surface: a glossy lobe for each lamp, and a matte share.
    #[inline]
    fn reflected(
        &self,
        normal: &Vector3<f32>,
        to_eye: &Vector3<f32>,
        roughness: f32,
        matte: f32,
        openness: f32,
    ) -> f32 {
        let mirror = normal * (2.0 * normal.dot(to_eye)) - to_eye;
        let from_lamp = |lamp: &Lamp| {
            let width = lamp.spread.powi(2) + roughness.powi(2);
            let gloss = 0.25 / width / (1.0 + (1.0 - mirror.dot(&lamp.direction)) / width).powi(3);
            lamp.power * ((1.0 - matte) * gloss + matte * 0.4 * normal.dot(&lamp.direction).max(0.0))
        };
        (self.lamps.iter().map(from_lamp).sum::<f32>() + self.studio.ambient) * openness
    }
}
