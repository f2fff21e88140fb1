//! The one place where image files become pixels. A photo is RGB with no alpha.

use std::io::Cursor;
use std::ops::{Add, Mul};
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Result, anyhow, bail, ensure};
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageBuffer, ImageError, ImageFormat, ImageReader, PixelWithColorType, Rgb, RgbImage};
use pitchline_files::Kind;
use pitchline_optics::tone::Tone;

use crate::float_image::{FloatImage, straddle};
use crate::grey::{has_deep_levels, white_of};
use crate::lanes::*;
use crate::pixel_box::PixelBox;

/// Larger pictures are refused before they are decoded.
pub const MOST_PIXELS: u64 = 100_000_000;

/// sRGB pixels as the file stores them; an EXIF rotation is not applied, since poses refer to the sensor.
#[derive(Clone, Debug)]
pub struct Photo {
    pixels: RgbImage,
    /// The same with 16 bits, if the file has more than 8. All that is measured is read from these.
    deep: Option<DeepImage>,
    /// The file had pixels that were not opaque, so a viewer may show something else than was measured.
    pub had_transparency: bool,
}

type DeepImage = ImageBuffer<Rgb<u16>, Vec<u16>>;

static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|level| decode_srgb(level as f32 / 255.0)));

/// From an sRGB level to linear light, both from 0 to 1.
pub fn decode_srgb(level: f32) -> f32 {
    if level <= 0.04045 { level / 12.92 } else { ((level + 0.055) / 1.055).powf(2.4) }
}

/// The sRGB value, 0 to 1, of an amount of light.
pub fn encode_srgb(light: f32) -> f32 {
    if light <= 0.003_130_8 { 12.92 * light.max(0.0) } else { 1.055 * light.min(1.0).powf(1.0 / 2.4) - 0.055 }
}

/// `T` is one level or a vector of them.
#[inline(always)]
pub fn luma<T: Add<Output = T> + Mul<f32, Output = T>>([red, green, blue]: [T; 3]) -> T {
    red * 0.299 + green * 0.587 + blue * 0.114
}

/// Decodes a JPEG, PNG, BMP or TIFF file with all its bits. `name` appears in errors.
pub fn decode_picture(bytes: &[u8], name: &str) -> Result<DynamicImage> {
    let format = image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled);
    let Some(format) = format else { bail!("{name} is not a JPEG, PNG, BMP or TIFF picture") };
    ensure!(format != ImageFormat::Jpeg || jpeg_is_whole(bytes), "{name} is cut short: copy it again");
    let explain = |error: ImageError| match &error {
        ImageError::IoError(_) => anyhow!("{name} is cut short: copy it again"),
        _ => anyhow!("{name} cannot be decoded: {error}"),
    };
    let reader = || ImageReader::with_format(Cursor::new(bytes), format);
    let (width, height) = reader().into_dimensions().map_err(explain)?;
    require_within_limit(width, height, name)?;
    reader().decode().map_err(explain)
}

fn require_within_limit(width: u32, height: u32, name: &str) -> Result<()> {
    let pixels = u64::from(width) * u64::from(height);
    ensure!((1..=MOST_PIXELS).contains(&pixels), "{name} is {width}x{height} pixels; the limit is 100 megapixels");
    Ok(())
}

/// Refuses a picture whose header claims too many pixels, before the rest is read. Other faults are left to the reading.
pub fn check_size(path: &Path) -> Result<()> {
    let size = || ImageReader::open(path).ok()?.with_guessed_format().ok()?.into_dimensions().ok();
    let Some((width, height)) = path.is_file().then(size).flatten() else { return Ok(()) };
    require_within_limit(width, height, &path.display().to_string())
}

/// The file's bytes, and what they show.
pub fn open_picture(path: &Path) -> Result<(Vec<u8>, DynamicImage)> {
    check_size(path)?;
    let file = pitchline_files::read(path).map_err(Kind::Picture.explain(path))?;
    let picture = decode_picture(&file, &path.display().to_string()).map_err(Kind::Picture.explain(path))?;
    Ok((file, picture))
}

pub fn encode_jpeg<Pixel: PixelWithColorType<Subpixel = u8>>(
    pixels: &ImageBuffer<Pixel, Vec<u8>>,
    quality: u8,
) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    JpegEncoder::new_with_quality(&mut bytes, quality).encode_image(pixels)?;
    Ok(bytes)
}

impl From<DynamicImage> for Photo {
    fn from(decoded: DynamicImage) -> Self {
        let had_transparency = decoded.has_alpha() && decoded.to_rgba16().pixels().any(|pixel| pixel[3] < u16::MAX);
        if !has_deep_levels(&decoded) {
            return Self { pixels: decoded.into_rgb8(), deep: None, had_transparency };
        }
        let mut deep = decoded.into_rgb16();
        // A dark frame of 12 bits cannot be told from a bright one of 10.
        let white = u32::from(white_of(&deep).max(4095));
        deep.iter_mut().for_each(|level| *level = (u32::from(*level) * u32::from(u16::MAX) / white) as u16);
        Self { pixels: DynamicImage::from(deep.clone()).into_rgb8(), deep: Some(deep), had_transparency }
    }
}

impl Photo {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(open_picture(path)?.1.into())
    }

    /// `name` appears in errors.
    pub fn decode(bytes: &[u8], name: &str) -> Result<Self> {
        Ok(decode_picture(bytes, name)?.into())
    }

    /// From the camera's own levels to sRGB.
    pub fn undo_tone(&mut self, tone: &Tone) {
        if *tone != Tone::default() {
            let table = tone.table();
            self.pixels.iter_mut().for_each(|level| *level = table[usize::from(*level)]);
            for level in self.deep.iter_mut().flat_map(|deep| deep.iter_mut()) {
                *level = (257.0 * tone.srgb_level(f32::from(*level) / 257.0) + 0.5) as u16;
            }
        }
    }

    pub fn pixels(&self) -> &RgbImage {
        &self.pixels
    }

    /// The box around the whole picture.
    pub fn frame(&self) -> PixelBox {
        [0.0, 0.0, self.pixels.width() as f32, self.pixels.height() as f32].into()
    }

    /// Bilinear sRGB from 0 to 1, with pixel centres at half-integers.
    #[inline(always)]
    pub fn sample(&self, x: f32, y: f32) -> [f32; 3] {
        let size = [self.pixels.width(), self.pixels.height()];
        match &self.deep {
            None => bilinear(&self.pixels, size, [x, y], 1.0 / 255.0),
            Some(deep) => bilinear(deep, size, [x, y], 1.0 / 65535.0),
        }
    }

    /// `sample` at sixteen positions.
    #[inline(always)]
    pub fn sample_lanes<S: Simd>(&self, simd: S, at: [f32x16<S>; 2]) -> [f32x16<S>; 3] {
        let [width, height] = [self.pixels.width() as usize, self.pixels.height() as usize];
        if self.deep.is_some() || width < 2 || height < 2 {
            let [red, green, blue] = self.sample_one_by_one(at[0].to_array(), at[1].to_array());
            return [red.simd_into(simd), green.simd_into(simd), blue.simd_into(simd)];
        }
        let corners = Corners::around(at, [width, height]);
        // Each pixel is read as one number: the left ones with a byte to spare above them, and the right ones below.
        let mut packed = [[0; LANES]; 4];
        for (lane, index) in corners.indices.into_iter().enumerate() {
            let bytes = &self.pixels.as_raw()[3 * index as usize..][..3 * width + 6];
            for (packed, offset) in packed.iter_mut().zip([0, 2, 3 * width, 3 * width + 2]) {
                packed[lane] = bytes[offset..].first_chunk().map_or(0, |word| i32::from_le_bytes(*word));
            }
        }
        let zero = f32x16::splat(simd, 0.0);
        let mut colour = [zero; 3];
        for (channel, blended) in (0u32..).zip(&mut colour) {
            let mut levels = [zero; 4];
            for (corner, level) in levels.iter_mut().enumerate() {
                let byte = channel + corner as u32 % 2;
                *level = ((i32x16::from_slice(simd, &packed[corner]) >> (8 * byte)) & 0xFF).to_float();
            }
            *blended = corners.blend(levels) * (1.0 / 255.0);
        }
        colour
    }

    fn sample_one_by_one(&self, x: [f32; LANES], y: [f32; LANES]) -> [[f32; LANES]; 3] {
        let colours: [[f32; 3]; LANES] = std::array::from_fn(|lane| self.sample(x[lane], y[lane]));
        [0, 1, 2].map(|channel| colours.map(|colour| colour[channel]))
    }

    /// The mean of each `factor` by `factor` block. `factor` is at most 16, and at most the shorter side.
    pub fn shrunk(&self, factor: usize) -> Self {
        let (width, height) = (self.pixels.width() as usize, self.pixels.height() as usize);
        let mut pixels = RgbImage::new((width / factor) as u32, (height / factor) as u32);
        let (mut sums, share) = (vec![0u16; 3 * width], 1.0 / (factor * factor) as f32);
        for (row, band) in
            pixels.chunks_exact_mut(3 * (width / factor)).zip(self.pixels.chunks_exact(3 * width * factor))
        {
            sums.fill(0);
            for source in band.chunks_exact(3 * width) {
                sums.iter_mut().zip(source).for_each(|(sum, &level)| *sum += u16::from(level));
            }
            for (pixel, block) in
                row.as_chunks_mut::<3>().0.iter_mut().zip(sums.as_chunks::<3>().0.chunks_exact(factor))
            {
                let total = block.iter().fold([0; 3], |[r, g, b], sum| [r + sum[0], g + sum[1], b + sum[2]]);
                *pixel = total.map(|total| (f32::from(total) * share + 0.5) as u8);
            }
        }
        Self { pixels, deep: None, ..*self }
    }

    /// The part of a box that lies in the picture, and where that starts. `None` if none of it does.
    pub fn cropped(&self, bounds: PixelBox) -> Option<(Self, [f32; 2])> {
        let sides @ [left, top, ..] = self.whole_pixels_in(bounds)?;
        let pixels = cut_out(&self.pixels, sides)?;
        let deep = self.deep.as_ref().and_then(|deep| cut_out(deep, sides));
        Some((Self { pixels, deep, ..*self }, [left as f32, top as f32]))
    }

    /// The left, top, right and bottom of the part of a box that lies in the picture. `None` if none of it does.
    pub(crate) fn whole_pixels_in(&self, bounds: PixelBox) -> Option<[u32; 4]> {
        let [left, right] = [bounds.left, bounds.right].map(|x| (x as u32).min(self.pixels.width()));
        let [top, bottom] = [bounds.top, bounds.bottom].map(|y| (y as u32).min(self.pixels.height()));
        (left < right && top < bottom).then_some([left, top, right, bottom])
    }

    /// Brightness as the eye ranks it, 0 to 1.
    pub fn grey(&self) -> FloatImage {
        let mut plane = self.black_plane();
        self.read_luma(0, &mut plane.values, |level| f32::from(level) * (1.0 / 255.0), |level| level);
        plane
    }

    /// Brightness in proportion to the light, in which a blurred edge lies at half height.
    pub fn linear_grey(&self) -> FloatImage {
        let mut plane = self.black_plane();
        self.read_linear_grey(0, &mut plane.values);
        plane
    }

    /// Fills `levels` from the pixel with the index `first` on.
    pub(crate) fn read_linear_grey(&self, first: usize, levels: &mut [f32]) {
        let table = &*LINEAR;
        self.read_luma(first, levels, |level| table[usize::from(level)], decode_srgb);
    }

    fn black_plane(&self) -> FloatImage {
        FloatImage::filled(self.pixels.width() as usize, self.pixels.height() as usize, 0.0)
    }

    /// `of_deep` takes levels from 0 to 1.
    fn read_luma(&self, first: usize, levels: &mut [f32], of_byte: impl Fn(u8) -> f32, of_deep: impl Fn(f32) -> f32) {
        match &self.deep {
            None => {
                for (level, pixel) in levels.iter_mut().zip(&self.pixels.as_chunks::<3>().0[first..]) {
                    *level = luma(pixel.map(&of_byte));
                }
            }
            Some(deep) => {
                for (level, pixel) in levels.iter_mut().zip(&deep.as_chunks::<3>().0[first..]) {
                    *level = luma(pixel.map(|level| of_deep(f32::from(level) / 65535.0)));
                }
            }
        }
    }
}

/// Row by row, where `imageops::crop_imm` goes pixel by pixel.
fn cut_out<Pixel: image::Pixel>(
    picture: &ImageBuffer<Pixel, Vec<Pixel::Subpixel>>,
    [left, top, right, bottom]: [u32; 4],
) -> Option<ImageBuffer<Pixel, Vec<Pixel::Subpixel>>> {
    let [start, end, stride] = [left, right, picture.width()].map(|x| x as usize * usize::from(Pixel::CHANNEL_COUNT));
    let rows = picture.chunks_exact(stride).take(bottom as usize).skip(top as usize);
    let rows: Vec<_> = rows.map(|row| row.get(start..end)).collect::<Option<_>>()?;
    ImageBuffer::from_raw(right.checked_sub(left)?, bottom.checked_sub(top)?, rows.concat())
}

#[inline(always)]
fn bilinear<Level: Copy + Into<f32>>(levels: &[Level], size: [u32; 2], [x, y]: [f32; 2], gain: f32) -> [f32; 3] {
    let [width, height] = size.map(|side| side as usize);
    let ((left, right, across), (top, bottom, down)) = (straddle(x, width), straddle(y, height));
    let (pixels, _) = levels.as_chunks::<3>();
    let (upper, lower) = (&pixels[top * width..], &pixels[bottom * width..]);
    let corners = [upper[left], upper[right], lower[left], lower[right]];
    std::array::from_fn(|channel| {
        let level = |corner: usize| -> f32 { corners[corner][channel].into() };
        let (a, b, c, d) = (level(0), level(1), level(2), level(3));
        let (upper, lower) = (a + (b - a) * across, c + (d - c) * across);
        (upper + (lower - upper) * down) * gain
    })
}

/// The decoder pads a cut JPEG with grey, so look for the end marker after the start of the picture data.
fn jpeg_is_whole(bytes: &[u8]) -> bool {
    let mut at = 2;
    loop {
        match bytes.get(at..at + 4) {
            Some([0xFF, 0xDA, ..]) => return bytes[at..].windows(2).rev().any(|pair| pair == [0xFF, 0xD9]),
            Some(&[0xFF, 0x02..=0xFE, high, low]) => at += 2 + usize::from(u16::from_be_bytes([high, low])),
            Some(_) => at += 1,
            None => return false,
        }
    }
}

#[cfg(test)]
mod tests {
    use image::{Rgba, RgbaImage};

    use super::*;

    fn encoded(picture: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
        let mut bytes = Cursor::new(Vec::new());
        picture.into().write_to(&mut bytes, format).unwrap();
        bytes.into_inner()
    }

    #[test]
    fn alpha_is_dropped_and_the_colour_under_it_kept() {
        let hidden = RgbaImage::from_pixel(4, 4, Rgba([200, 10, 30, 0]));
        let photo = Photo::decode(&encoded(hidden, ImageFormat::Png), "a.png").unwrap();
        assert_eq!(photo.pixels().get_pixel(1, 1).0, [200, 10, 30]);
        assert!(photo.had_transparency);
        let opaque = RgbaImage::from_pixel(4, 4, Rgba([200, 10, 30, 255]));
        assert!(!Photo::decode(&encoded(opaque, ImageFormat::Png), "a.png").unwrap().had_transparency);
    }

    #[test]
    fn twelve_and_sixteen_bits_are_kept() {
        for white in [4095u16, 65535] {
            let ramp = ImageBuffer::from_fn(4, 1, |x, _| image::Luma([white / 2 + x as u16]));
            let photo = Photo::decode(&encoded(ramp, ImageFormat::Png), "a.png").unwrap();
            let (cropped, _) = photo.cropped([1.0, 0.0, 3.0, 1.0].into()).unwrap();
            let step = cropped.sample(2.5, 0.5)[1] - cropped.sample(0.5, 0.5)[1];
            assert!((step * f32::from(white) - 2.0).abs() < 0.1, "{step}");
            assert!(photo.linear_grey().values.is_sorted_by(|a, b| a < b));
            assert!(photo.pixels()[(0, 0)][0].abs_diff(127) <= 1);
        }
    }

    #[test]
    fn a_file_cut_in_its_pixels_is_refused_by_name() {
        let picture = RgbImage::from_fn(48, 48, |x, y| image::Rgb([(x * y) as u8, (x * 5) as u8, (y * 77) as u8]));
        for format in [ImageFormat::Jpeg, ImageFormat::Png, ImageFormat::Bmp, ImageFormat::Tiff] {
            let bytes = encoded(picture.clone(), format);
            assert!(Photo::decode(&bytes, "whole").is_ok());
            for length in (0..bytes.len() - 20).step_by(37) {
                let error = Photo::decode(&bytes[..length], "front/017").unwrap_err().to_string();
                assert!(error.starts_with("front/017 "), "{format:?} at {length}: {error}");
            }
        }
    }
}
