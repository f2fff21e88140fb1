//! Turns off all that a camera does by itself, sets what the settings give, and reads it all back.

use anyhow::{Context, Result, ensure};
use pitchline_devices::CameraSettings;
use v4l::Device;
use v4l::control::{Control, Value};

use crate::config::Picture;

/// From the kernel's v4l2-controls.h.
const USER: u32 = 0x0098_0900;
const CAMERA: u32 = 0x009a_0900;

/// Each with the value that means manual.
const AUTOMATIC: [(&str, u32, i64); 6] = [
    ("automatic exposure", CAMERA + 1, 1),
    ("dynamic frame rate", CAMERA + 3, 0),
    ("autofocus", CAMERA + 12, 0),
    ("automatic white balance", USER + 12, 0),
    ("automatic gain", USER + 18, 0),
    ("automatic brightness", USER + 32, 0),
];

fn read(device: &Device, id: u32) -> Option<i64> {
    match device.control(id).ok()?.value {
        Value::Integer(value) => Some(value),
        Value::Boolean(value) => Some(value.into()),
        _ => None,
    }
}

/// A driver clamps a value that is out of range and says nothing, so only reading it back tells.
fn hold(device: &Device, id: u32, wanted: i64) -> Result<()> {
    if read(device, id).context("the camera has no such control")? != wanted {
        device.set_control(Control { id, value: Value::Integer(wanted) })?;
        let kept = read(device, id).context("it cannot be read back")?;
        ensure!(kept == wanted, "the camera keeps {kept}");
    }
    Ok(())
}

pub fn lock(device: &Device, picture: &Picture) -> Result<CameraSettings> {
    for (name, id, manual) in AUTOMATIC.into_iter().filter(|automatic| read(device, automatic.1).is_some()) {
        hold(device, id, manual)
            .with_context(|| format!("the camera's {name} cannot be turned off: use another camera"))?;
    }
    let controls = [
        ("exposure", CAMERA + 2, picture.exposure),
        ("gain", USER + 19, picture.gain),
        ("white_balance_k", USER + 26, picture.white_balance_k),
        ("sharpness", USER + 27, picture.sharpness),
        ("focus", CAMERA + 10, picture.focus),
        ("zoom", CAMERA + 13, None),
        ("brightness", USER, None),
        ("contrast", USER + 1, None),
        ("saturation", USER + 2, None),
        ("gamma", USER + 16, None),
        ("backlight_compensation", USER + 28, None),
    ];
    let mut settings = CameraSettings::new();
    for (name, id, wanted) in controls {
        if let Some(wanted) = wanted {
            hold(device, id, wanted).with_context(|| {
                format!(
                    "picture.{name} cannot be set to {wanted}: take a value from `v4l2-ctl -l`, or leave the key out"
                )
            })?;
        }
        settings.extend(read(device, id).map(|value| (name.to_owned(), value)));
    }
    Ok(settings)
}
