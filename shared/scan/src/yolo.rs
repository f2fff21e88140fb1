//! The text files of a YOLO data set.

use pitchline_imaging::pixel_box::PixelBox;

use crate::region::DefectKind;

/// data.yaml. `kinds` are the first few of all kinds, in their order.
pub fn listing(kinds: &[DefectKind]) -> String {
    let names: Vec<String> = kinds.iter().map(|kind| kind.key()).collect();
    format!("train: images/train\nval: images/val\nnames: [{}]\n", names.join(", "))
}

/// The label file of a picture of this width and height.
pub fn labels(boxes: &[(DefectKind, PixelBox)], size: [u32; 2]) -> String {
    let [width, height] = size.map(|pixels| pixels as f32);
    let row = |(kind, bounds): &(DefectKind, PixelBox)| {
        let [x, y] = bounds.centre();
        let shares = [x / width, y / height, bounds.width() / width, bounds.height() / height];
        format!("{} {}\n", *kind as u8, shares.map(|share| format!("{share:.5}")).join(" "))
    };
    boxes.iter().map(row).collect()
}
