//! COLMAP's cameras.bin and images.bin, which are little-endian.

use anyhow::{Context, Result};

use super::{Cameras, MODELS, Posed, lens, posed};

const CUT: &str = "it is cut short: copy it again";
/// x, y and the point's number.
const FEATURE_BYTES: u64 = 24;

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn bytes(&mut self, count: u64) -> Result<&'a [u8]> {
        self.0.split_off(..usize::try_from(count).unwrap_or(usize::MAX)).context(CUT)
    }

    fn u32(&mut self) -> Result<u32> {
        Ok(u32::from_le_bytes(self.bytes(4)?.try_into()?))
    }

    fn u64(&mut self) -> Result<u64> {
        Ok(u64::from_le_bytes(self.bytes(8)?.try_into()?))
    }

    fn floats(&mut self, count: usize) -> Result<Vec<f64>> {
        (0..count).map(|_| self.u64().map(f64::from_bits)).collect()
    }
}

pub fn cameras(bytes: &[u8]) -> Result<Cameras> {
    let mut reader = Reader(bytes);
    let mut cameras = Cameras::new();
    for _ in 0..reader.u64()? {
        let (id, model) = (reader.u32()?, reader.u32()?);
        let (width, height) = (reader.u64()?.try_into()?, reader.u64()?.try_into()?);
        let (name, count) = match MODELS.iter().find(|known| known.1 == model) {
            Some(&(name, _, count)) => (name.to_owned(), count),
            None => (format!("number {model}"), 0),
        };
        cameras.insert(id, lens(&name, width, height, &reader.floats(count)?)?);
    }
    Ok(cameras)
}

pub fn images(bytes: &[u8]) -> Result<Vec<Posed>> {
    let mut reader = Reader(bytes);
    let mut images = Vec::new();
    for _ in 0..reader.u64()? {
        let (_id, pose, camera) = (reader.u32()?, reader.floats(7)?, reader.u32()?);
        let length = reader.0.iter().position(|&byte| byte == 0).context(CUT)?;
        let name =
            str::from_utf8(&reader.bytes(length as u64 + 1)?[..length]).context("a picture's name is not UTF-8")?;
        images.push(posed(name, camera, pose[..].try_into()?)?);
        let features = reader.u64()?;
        reader.bytes(features.saturating_mul(FEATURE_BYTES))?;
    }
    Ok(images)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_file_is_read_and_every_cut_refused() {
        let pose = [1.0, 0.0, 0.0, 0.0, 1.0, 2.0, 3.0].map(f64::to_le_bytes).concat();
        let parts: [&[u8]; 7] = [
            &1u64.to_le_bytes(),
            &5u32.to_le_bytes(),
            &pose,
            &9u32.to_le_bytes(),
            b"a.png\0",
            &1u64.to_le_bytes(),
            &[0; 24],
        ];
        let bytes = parts.concat();
        let read = images(&bytes).unwrap();
        assert_eq!((read[0].name.as_str(), read[0].camera, read[0].world_to_camera.translation.z), ("a.png", 9, 3.0));
        assert!((0..bytes.len()).all(|length| images(&bytes[..length]).is_err()));
    }
}
