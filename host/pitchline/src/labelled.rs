//! `export yolo`: scans as a data set, labelled by the host's own inspection.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use pitchline_console::{Bar, progress, say};
use pitchline_files as files;
use pitchline_imaging::frame::Light;
use pitchline_inspection::PinStanding;
use pitchline_results::recipe::Recipe;
use pitchline_results::verdict::Verdict;
use pitchline_scan::region::DefectKind;
use pitchline_scan::scan::Scan;
use pitchline_scan::yolo;
use pitchline_station::recipes;

/// One scan in this many is for validation. Views of one part are too alike to be in both splits.
const HOLD_OUT: usize = 5;

pub fn export(scans: &[PathBuf], recipe: &Recipe, out: &Path) -> Result<()> {
    let (exported, boxes) = crate::outputs::new_folder(out, |draft| fill(scans, recipe, draft))?;
    say(&format!("{exported} of {} scans, with {boxes} model-labelled boxes, are in {}", scans.len(), out.display()));
    Ok(())
}

/// Returns how many scans and boxes went in.
fn fill(scans: &[PathBuf], given: &Recipe, out: &Path) -> Result<(usize, usize)> {
    let (mut exported, mut boxes) = (0, 0);
    let bar = Bar::new("Inspecting and labelling");
    for (done, path) in scans.iter().enumerate() {
        bar.count(done, scans.len());
        let scan = Scan::open(path)?;
        let recipe = recipes::outside_a_station(given, &scan)?;
        let reference = recipes::reference(&recipe, None)?;
        let inspection =
            pitchline_inspection::inspect(&scan, &recipe, reference.as_ref(), PinStanding::Unknown, &|_| {})?;
        let defects = &inspection.judgement.findings;
        let exhibits = &inspection.exhibits.defects[..defects.len()];
        if inspection.judgement.verdict == Verdict::Undecided || exhibits.iter().any(|each| each.boxes.is_empty()) {
            progress(&format!("{} is left out: it is undecided, or has a defect with no outline", path.display()));
            continue;
        }
        let split = if exported % HOLD_OUT == 1 { "val" } else { "train" };
        exported += 1;
        for (number, frame) in scan.lit_by(Light::Front).into_iter().enumerate() {
            let all = defects
                .iter()
                .zip(exhibits)
                .flat_map(|(defect, exhibit)| exhibit.boxes.iter().map(|each| (defect.name.kind(), each)));
            let labels: Vec<_> =
                all.filter(|(_, (name, _))| *name == frame.name).map(|(kind, each)| (kind, each.1)).collect();
            let (source, stem) = (path.join(&frame.name), format!("{split}/{exported:04}-{number:03}"));
            let picture = out.join("images").join(&stem).with_extension(source.extension().unwrap_or_default());
            files::write(&picture, &files::read(&source)?)?;
            let text = yolo::labels(&labels, [frame.view.lens.width, frame.view.lens.height]);
            files::write(&out.join(format!("labels/{stem}.txt")), text.as_bytes())?;
            boxes += labels.len();
        }
    }
    ensure!(exported > 0, "no scan could be labelled");
    files::create_folder(&out.join("images/val"))?;
    files::write(
        &out.join("data.yaml"),
        yolo::listing(&[&DefectKind::CLASSES[..], &[DefectKind::Other]].concat()).as_bytes(),
    )?;
    Ok((exported, boxes))
}
