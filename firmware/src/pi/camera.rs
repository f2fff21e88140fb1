//! A USB (UVC) camera in MJPEG, through v4l.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use pitchline_core::camera::Lens;
use pitchline_core::device::Camera;
use v4l::buffer::{Flags, Type};
use v4l::io::mmap::Stream;
use v4l::io::traits::CaptureStream;
use v4l::video::Capture;
use v4l::{Device, Format, FourCC};

const TIMEOUT: Duration = Duration::from_secs(5);
/// A stream's first frames may be only partly exposed.
const SKIPPED_FRAMES: usize = 2;
const MOST_FRAMES: usize = 10;

pub struct UsbCamera(Device);

impl UsbCamera {
    pub fn open(path: &Path, lens: &Lens) -> Result<Self> {
        let name = path.display();
        let device = Device::with_path(path).with_context(|| format!("the camera {name} cannot be opened"))?;
        let wanted = Format::new(lens.width, lens.height, FourCC::new(b"MJPG"));
        // The driver answers with the nearest format that it has, not with an error.
        let given = device.set_format(&wanted).with_context(|| format!("the camera {name} takes no picture format"))?;
        ensure!(
            (given.width, given.height, given.fourcc) == (wanted.width, wanted.height, wanted.fourcc),
            "the camera {name} offers {}x{} {}, not {}x{} MJPG: `v4l2-ctl --list-formats-ext` shows what it has",
            given.width,
            given.height,
            given.fourcc,
            wanted.width,
            wanted.height
        );
        Ok(Self(device))
    }
}

impl Camera for UsbCamera {
    /// Each capture has its own stream: a running one would hold frames from before the move.
    fn capture(&mut self) -> Result<Vec<u8>> {
        let mut stream = Stream::with_buffers(&self.0, Type::VideoCapture, 2).context("the camera does not start")?;
        stream.set_timeout(TIMEOUT);
        for frame in 0..MOST_FRAMES {
            let (bytes, about) = stream.next().context("the camera sends no frame: check its cable")?;
            let used = bytes.get(..about.bytesused as usize).filter(|used| !used.is_empty());
            if let Some(used) = used.filter(|_| frame >= SKIPPED_FRAMES && !about.flags.contains(Flags::ERROR)) {
                return Ok(used.to_vec());
            }
        }
        bail!("the camera sends only damaged frames: check its cable")
    }
}
