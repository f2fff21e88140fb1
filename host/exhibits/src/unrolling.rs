//! A thread's surface laid flat: one turn across, and its length down.

use std::f64::consts::{PI, TAU};

use image::RgbImage;
use pitchline_detectors::ObservedThread;
use pitchline_detectors::photos::Unrolled;
use pitchline_imaging::pixel_box::PixelBox;
use pitchline_judge::{Finding, Gap};
use pitchline_metrology::helicoid::Helicoid;
use pitchline_numerics::interval::Interval;
use pitchline_numerics::units::wrap_angle;

use crate::raster::Raster;
use crate::{Content, Exhibit, GAP_COLOUR, Shape, SurfacePicture};

const LONGEST_SIDE: f64 = 2400.0;

/// Where a thread's places lie in its picture.
struct Layout<'a> {
    helicoid: &'a Helicoid,
    heights: Interval,
    pixels_per_mm: f64,
}

impl<'a> Layout<'a> {
    fn new(thread: &'a ObservedThread, pixel_mm: f64) -> Self {
        let helicoid = &thread.fit.helicoid;
        let heights = thread.evaluated.union(&thread.fit.span);
        let longest_mm = (TAU * helicoid.pitch_radius()).max(heights.width());
        Self { helicoid, heights, pixels_per_mm: (1.0 / pixel_mm).min(LONGEST_SIDE / longest_mm) }
    }

    fn size(&self) -> [u32; 2] {
        [TAU * self.helicoid.pitch_radius(), self.heights.width()].map(|mm| (mm * self.pixels_per_mm).ceil() as u32)
    }

    fn pixel(&self, angle: f64, height: f64) -> [f32; 2] {
        let right = (wrap_angle(angle) + PI) * self.helicoid.pitch_radius();
        [right, self.heights.max - height].map(|mm| (mm * self.pixels_per_mm) as f32)
    }

    /// `colour` is asked for each pixel's angle and height.
    fn draw(&self, gaps: &[Gap], colour: impl Fn(f64, f64) -> [f32; 3]) -> RgbImage {
        let [width, height] = self.size();
        let mut picture = RgbImage::from_fn(width, height, |x, y| {
            let [right, down] = [x, y].map(|pixel| (f64::from(pixel) + 0.5) / self.pixels_per_mm);
            let levels = colour(right / self.helicoid.pitch_radius() - PI, self.heights.max - down);
            levels.map(|level| (255.0 * level + 0.5) as u8).into()
        });
        gaps.iter().for_each(|gap| self.draw_gap(&mut picture, gap));
        picture
    }

    /// As a band along the helix.
    fn draw_gap(&self, picture: &mut RgbImage, gap: &Gap) {
        let middle = self.helicoid.locate(&gap.position);
        let half_width = (0.07 * self.helicoid.pitch() * self.pixels_per_mm).max(1.0) as f32;
        let half_steps = (gap.length_mm / 2.0 * self.pixels_per_mm).ceil() as i32;
        for step in -half_steps..=half_steps {
            let turn = f64::from(step) / self.pixels_per_mm / self.helicoid.major_radius();
            let [x, y] = self.pixel(middle.angle + turn, middle.height + self.helicoid.rise() * turn);
            for row in (y - half_width) as u32..(y + half_width) as u32 {
                if let Some(pixel) = picture.get_pixel_mut_checked(x as u32, row) {
                    pixel.0 = GAP_COLOUR;
                }
            }
        }
    }

    fn mark(&self, finding: &Finding) -> PixelBox {
        let helicoid = self.helicoid;
        let place = helicoid.locate(&finding.position());
        let size = match finding.ends.map(|ends| ends.map(|end| helicoid.locate(&end))) {
            Some([a, b]) => {
                [wrap_angle(a.angle - b.angle).abs() * helicoid.pitch_radius(), (a.height - b.height).abs()]
            }
            None => [finding.defect.length_mm.unwrap_or(finding.extent()), finding.defect.width_mm.unwrap_or(0.0)],
        };
        let [width, height] = size.map(|mm| ((mm + 0.3 * helicoid.pitch()) * self.pixels_per_mm) as f32);
        let [x, y] = self.pixel(place.angle, place.height);
        let turn = self.size()[0] as f32;
        let (left, width) = if width < turn { (x - width / 2.0, width) } else { (0.0, turn) };
        [left, y - height / 2.0, width, height].into()
    }

    fn marks(&self, findings: &[(usize, &Finding)]) -> Vec<(usize, PixelBox)> {
        findings.iter().map(|&(index, finding)| (index, self.mark(finding))).collect()
    }
}

/// `findings` are those on this thread, each with its index among all.
pub fn of_photos(
    thread: &ObservedThread,
    map: &Unrolled,
    gaps: &[Gap],
    findings: &[(usize, &Finding)],
) -> SurfacePicture {
    let layout = Layout::new(thread, map.cell_mm());
    let picture = layout.draw(gaps, |angle, height| map.colour_at(angle, height));
    SurfacePicture {
        picture,
        content: Content::ThreadInPhotos,
        marks: layout.marks(findings),
        shape: Some(Shape::of(thread, layout.heights)),
    }
}

/// Also gives each of the findings its close-up.
pub fn of_cloud(
    thread: &ObservedThread,
    gaps: &[Gap],
    findings: &[(usize, &Finding)],
    exhibits: &mut [Exhibit],
) -> SurfacePicture {
    let helicoid = &thread.fit.helicoid;
    let shown = || thread.places.iter().filter(|place| thread.evaluated.contains(place.height));
    let area = TAU * helicoid.pitch_radius() * thread.evaluated.width();
    let layout = Layout::new(thread, (area / shown().count().max(1) as f64).sqrt().max(helicoid.pitch() / 60.0));
    let size = layout.size().map(|pixels| pixels as usize + 1);
    let full_colour = 0.25 * helicoid.profile.depth();
    let placed = shown().map(|place| (layout.pixel(place.angle, place.height), (place.distance / full_colour) as f32));
    let Raster { counts, sums } = Raster::of(size, placed, 1.2);
    let picture = layout.draw(gaps, |angle, height| {
        let [x, y] = layout.pixel(angle, height);
        let density = counts.sample(x, y);
        let deviation = (sums.sample(x, y) / density.max(1e-3)).clamp(-1.0, 1.0);
        let shade = 1.0 / (1.0 + 0.3 * density);
        let colour = [1.0 + deviation.min(0.0), 1.0 - 0.6 * deviation.abs(), 1.0 - deviation.max(0.0)];
        colour.map(|level| level * (shade + (1.0 - shade) * deviation.abs()))
    });
    let surface = SurfacePicture {
        picture,
        content: Content::ThreadInCloud,
        marks: layout.marks(findings),
        shape: Some(Shape::of(thread, layout.heights)),
    };
    surface.lend_close_ups(exhibits);
    surface
}
