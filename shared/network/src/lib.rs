//! The built-in YOLOv13n. This is the only crate that knows tract.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use pitchline_core::region::{DefectKind, PixelBox, Region, Source};
use tract_onnx::prelude::*;

/// The network's input is a square of this many pixels.
pub const SIDE: usize = 256;
/// The scale that it was trained at.
pub const PIXELS_PER_PITCH: f32 = 32.0;

const MODEL: &[u8] = include_bytes!("../yolov13n.onnx");
/// Four box values, then the classes.
const ROWS: usize = 4 + DefectKind::CLASSES.len();

pub struct Network {
    plan: Arc<TypedRunnableModel>,
}

impl Network {
    pub fn load() -> Result<Self> {
        let plan = || tract_onnx::onnx().model_for_read(&mut &*MODEL)?.into_optimized()?.into_runnable();
        Ok(Self { plan: plan().context("the built-in model cannot be loaded: build Pitchline again")? })
    }

    /// Every box that scores at least `threshold`, duplicates included.
    /// `planes` holds the red, green and blue planes in turn, from 0 to 1.
    pub fn boxes(&self, planes: &[f32], threshold: f32) -> Result<Vec<Region>> {
        let outputs = self.plan.run(tvec![Tensor::from_shape(&[1, 3, SIDE, SIDE], planes)?.into()])?;
        let output = outputs[0].to_plain_array_view::<f32>()?;
        ensure!(
            output.ndim() == 3 && output.shape()[1] == ROWS,
            "the model's output has the shape {:?}",
            output.shape()
        );
        let region = |cell: usize| {
            let [x, y, width, height] = [0, 1, 2, 3].map(|row| output[[0, row, cell]]);
            let scores = DefectKind::CLASSES.into_iter().zip(4..).map(|(kind, row)| (kind, output[[0, row, cell]]));
            let (kind, confidence) = scores.max_by(|a, b| a.1.total_cmp(&b.1))?;
            let bounds = PixelBox::from([x - width / 2.0, y - height / 2.0, width, height]);
            (confidence >= threshold).then_some(Region { bounds, kind, confidence, source: Source::Network })
        };
        Ok((0..output.shape()[2]).filter_map(region).collect())
    }
}
