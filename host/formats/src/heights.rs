//! A profiler's height map and its luminance picture.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{DynamicImage, GrayImage};
use pitchline_files as files;
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::intake::{MOST_PIXELS, check_size, decode_picture};
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

use crate::matrix;

/// As the file has them: NaN for no return, and lengths in millimetres.
pub struct RawHeights {
    pub values: FloatImage,
    /// From column to column, and from row to row.
    pub steps: [Option<f64>; 2],
    /// The height of one unit of `values`.
    pub z_step: Option<f64>,
}

pub fn read_heights(path: &Path) -> Result<RawHeights> {
    check_size(path)?;
    let bytes = files::read(path)?;
    let read = match image::guess_format(&bytes) {
        Ok(image::ImageFormat::Tiff) => read_tiff(&bytes),
        Ok(image::ImageFormat::Png) => read_png(decode_picture(&bytes, &path.display().to_string())?),
        Ok(image::ImageFormat::Jpeg | image::ImageFormat::Bmp) => {
            Err(anyhow!("heights are a 16-bit PNG, a TIFF or a CSV matrix"))
        }
        _ => matrix::read(&files::as_text(&bytes)),
    };
    let mut heights = read.with_context(|| format!("{} cannot be read", path.display()))?;
    blank_sentinels(&mut heights.values);
    ensure!(heights.values.values.iter().any(|value| !value.is_nan()), "{} holds no heights", path.display());
    Ok(heights)
}

/// Any picture as grey levels from 0 to 1, with all its bits.
pub fn read_luminance(path: &Path) -> Result<FloatImage> {
    check_size(path)?;
    let grey = decode_picture(&files::read(path)?, &path.display().to_string())?.into_luma16();
    let values = grey.iter().map(|&level| f32::from(level) / 65535.0).collect();
    Ok(FloatImage { width: grey.width() as usize, height: grey.height() as usize, values })
}

pub fn write_mask(path: &Path, mask: &GrayImage) -> Result<()> {
    let mut bytes = Vec::new();
    mask.write_with_encoder(PngEncoder::new_with_quality(&mut bytes, CompressionType::Fast, FilterType::NoFilter))?;
    files::write(path, &bytes)
}

fn read_png(picture: DynamicImage) -> Result<RawHeights> {
    let DynamicImage::ImageLuma16(grey) = picture else {
        bail!("it is not 16-bit grey, so it is a picture and no height map")
    };
    let values = grey.iter().map(|&level| level.into()).collect();
    Ok(RawHeights { values: zero_blanked([grey.width(), grey.height()], values), steps: [None; 2], z_step: None })
}

fn zero_blanked([width, height]: [u32; 2], mut values: Vec<f32>) -> FloatImage {
    values.iter_mut().filter(|value| **value == 0.0).for_each(|value| *value = f32::NAN);
    FloatImage { width: width as usize, height: height as usize, values }
}

fn read_tiff(bytes: &[u8]) -> Result<RawHeights> {
    const CUT: &str = "it is cut short or damaged";
    let mut limits = Limits::default();
    limits.decoding_buffer_size = 8 * MOST_PIXELS as usize;
    let mut decoder = Decoder::new(Cursor::new(bytes)).context(CUT)?.with_limits(limits);
    let (width, height) = decoder.dimensions().context(CUT)?;
    let count = u64::from(width) * u64::from(height);
    ensure!((1..=MOST_PIXELS).contains(&count), "it is {width}x{height} points; the limit is 100 million");
    // Programs write 72 or 96 dots an inch when they know nothing, so only a resolution in centimetres is believed.
    let is_metric = decoder.get_tag_u32(Tag::ResolutionUnit).is_ok_and(|unit| unit == 3);
    let steps = [Tag::XResolution, Tag::YResolution].map(|tag| match decoder.get_tag(tag) {
        Ok(tiff::decoder::ifd::Value::Rational(dots @ 1.., length @ 1..)) if is_metric => {
            Some(10.0 * f64::from(length) / f64::from(dots))
        }
        _ => None,
    });
    let values: Vec<f32> = match decoder.read_image().context(CUT)? {
        DecodingResult::U16(levels) => levels.into_iter().map(f32::from).collect(),
        DecodingResult::I16(levels) => levels.into_iter().map(f32::from).collect(),
        DecodingResult::I32(levels) => levels.into_iter().map(|level| level as f32).collect(),
        DecodingResult::F32(values) => values,
        DecodingResult::F64(values) => values.into_iter().map(|value| value as f32).collect(),
        _ => bail!("its values are neither 16-bit levels nor floats, so it is a picture and no height map"),
    };
    ensure!(values.len() as u64 == count, "it has several channels, and a height map has one");
    let mut values = FloatImage { width: width as usize, height: height as usize, values };
    if values.values.iter().all(|&value| value >= 0.0 || value.is_nan()) {
        values = zero_blanked([width, height], values.values);
    }
    Ok(RawHeights { values, steps, z_step: None })
}

/// Profilers mark a missing return with a run of nines such as -99.9999 or -999.997, or with their type's lowest value.
fn blank_sentinels(heights: &mut FloatImage) {
    let is_sentinel = |value: f32| {
        let is_nines = |nines: f32| (0.0..=nines * 1e-4).contains(&(nines + value)) || value == 1.0 - nines;
        !value.is_finite()
            || value.abs() > 1e9
            || value < -90.0 && ([1e2, 1e3, 1e4, 1e5, 1e6].into_iter().any(is_nines) || value == -32768.0)
    };
    heights.values.iter_mut().filter(|value| is_sentinel(**value)).for_each(|value| *value = f32::NAN);
}
