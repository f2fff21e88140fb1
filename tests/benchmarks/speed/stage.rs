//! Times the rig's 2D stage on one thread, and counts what it finds of the defects that the host measures.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use pitchline_clouds::Point;
use pitchline_files as files;
use pitchline_imaging::frame::Light;
use pitchline_inspection::PinStanding;
use pitchline_results::defect::Defect;
use pitchline_results::recipe::Recipe;
use pitchline_scan::region::{ImageSet, Source};
use pitchline_scan::scan::Scan;
use pitchline_vision::{Detector, Searched, Series, group};

pub fn time(scans: &[PathBuf]) -> Result<()> {
    let detector = Detector::load(None)?;
    println!(
        "{:<24}{:<14}{:>11}   found of all + false sets, by: either, the network, the comparison",
        "scan", "frames", "ms a frame"
    );
    for folder in scans {
        let scan = Scan::open(folder)?;
        let inspection = pitchline_inspection::inspect(&scan, &Recipe::default(), None, PinStanding::Good, &|_| {})?;
        let defects = pitchline_reports::measurement(&inspection.judgement).defects;
        let front = scan.lit_by(Light::Front);
        for (name, length) in [("each alone", 1), ("as a series", Series::LENGTH)] {
            let (started, mut series, mut searched) = (Instant::now(), Series::new(&detector), Vec::new());
            for (index, frame) in front.iter().enumerate() {
                if index % length == 0 {
                    series = Series::new(&detector);
                }
                searched.push(series.search(index, &frame.decode()?)?);
            }
            let either = tally(&group(&searched), &defects);
            let milliseconds = 1e3 * started.elapsed().as_secs_f64() / front.len() as f64;
            let [network, comparison] = [Source::Comparison, Source::Network].map(|left_out| {
                let mut own: Vec<Searched> = searched.clone();
                own.iter_mut().for_each(|each| each.detection.marks.retain(|mark| mark.region.source != left_out));
                tally(&group(&own), &defects)
            });
            println!(
                "{:<24}{name:<14}{milliseconds:>11.1}   {either}, {network}, {comparison}",
                files::name_of(folder)
            );
        }
    }
    Ok(())
}

fn tally(sets: &[ImageSet], defects: &[Defect]) -> String {
    let marks = |set: &ImageSet, defect: &Defect| {
        (Point::from(set.position_mm) - Point::from(defect.position_mm)).norm()
            < 1.0 + defect.length_mm.unwrap_or(0.0) / 2.0
    };
    let found = defects.iter().filter(|defect| sets.iter().any(|set| marks(set, defect))).count();
    let false_sets = sets.iter().filter(|set| !defects.iter().any(|defect| marks(set, defect))).count();
    format!("{found} of {} + {false_sets}", defects.len())
}
