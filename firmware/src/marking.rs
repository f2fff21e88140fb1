//! Runs the 2D stage on a scan's frames while the rig is still taking the rest.

use std::path::Path;
use std::sync::mpsc::channel;

use anyhow::{Context, Result};
use pitchline_imaging::frame::Light;
use pitchline_optics::camera::Calibration;
use pitchline_scan::manifest::{FrameRecord, Recording};
use pitchline_scan::region::ImageSet;
use pitchline_vision::{Detector, Searched, Series, group};

/// `scan` hands the recording so far to its argument whenever that may have grown. The image sets are returned with
/// its outcome. The work leaves one core free. It keeps the usual priority, since the verdict waits for it and the step
/// pulses outrank it anyway.
pub fn while_scanning<T>(
    detector: &Detector,
    scan: impl FnOnce(&mut dyn FnMut(&Recording)) -> Result<T>,
) -> Result<(T, Vec<ImageSet>)> {
    let workers = std::thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).clamp(1, 3));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(workers).thread_name(|_| "marking".to_owned()).build()?;
    let (report, results) = channel::<Result<Searched>>();
    let outcome = pool.in_place_scope_fifo(move |scope| {
        let start_series = || {
            let ((sender, frames), report) = (channel::<(usize, FrameRecord, Calibration, Vec<u8>)>(), report.clone());
            scope.spawn_fifo(move |_| {
                let mut series = Series::new(detector);
                for (index, record, calibration, file) in frames {
                    let frame = record
                        .with_file(&calibration, file, Path::new(""))
                        .decode()
                        .context("the camera delivered a frame that cannot be used");
                    report.send(frame.and_then(|frame| series.search(index, &frame))).ok();
                }
            });
            sender
        };
        let (mut next, mut fed, mut series) = (0, 0, start_series());
        let mut feed = |Recording { manifest, files }: &Recording| {
            let new = std::mem::replace(&mut next, files.len())..files.len();
            for index in new.filter(|&index| manifest.frames[index].light == Light::Front) {
                series.send((index, manifest.frames[index].clone(), manifest.calibration, files[index].clone())).ok();
                fed += 1;
                if fed % Series::LENGTH == 0 {
                    series = start_series();
                }
            }
        };
        scan(&mut feed)
    })?;
    let mut searched = results.into_iter().collect::<Result<Vec<_>>>()?;
    searched.sort_by_key(|each| each.frame);
    Ok((outcome, group(&searched)))
}
