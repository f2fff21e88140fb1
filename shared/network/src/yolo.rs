//! YOLO detection models: the built-in YOLOv13n, or a user's own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, ensure};
use pitchline_files as files;
use pitchline_imaging::pixel_box::PixelBox;
use tract_onnx::pb::ModelProto;
use tract_onnx::prelude::*;

use crate::metadata::Metadata;
use crate::plan::Plan;
use crate::{graph_for_size, onnx, picture_tensor, version};

const BUILT_IN: &[u8] = include_bytes!("../yolov13n.onnx");

pub struct Network {
    pub metadata: Metadata,
    /// The start of the file's BLAKE3 hash.
    pub version: String,
    /// `None` for the built-in model.
    own_plan: Option<Plan>,
}

/// A box in the input's pixels.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub bounds: PixelBox,
    pub class: usize,
    pub confidence: f32,
}

static BUILT_IN_PLAN: OnceLock<Result<Plan>> = OnceLock::new();

fn parse(mut bytes: &[u8]) -> Result<(ModelProto, Metadata)> {
    let proto = onnx().proto_model_for_read(&mut bytes).ok().context("it is cut short or is not ONNX")?;
    Metadata::of(&proto).map(|metadata| (proto, metadata))
}

fn prepare(proto: ModelProto, metadata: &Metadata) -> Result<Plan> {
    let rows = 4 + metadata.class_names.len();
    let explain = |error: anyhow::Error| anyhow!("its graph cannot be run on 32-bit floats: {}", error.root_cause());
    let model = graph_for_size(proto, metadata.size).map_err(explain)?;
    let output = model.output_fact(0)?;
    let is_yolo = matches!(output.shape.as_concrete(), Some(&[1, found, _]) if found == rows);
    ensure!(
        is_yolo && output.datum_type == f32::datum_type() && model.inputs.len() == 1,
        "its output is not a box and {} class scores for each cell: export YOLOv8, 11, 12 or 13 without NMS",
        rows - 4
    );
    Plan::new(model).map_err(explain)
}

/// A panic would leave those who wait for the plan waiting.
fn prepare_or_fail(proto: ModelProto, metadata: &Metadata) -> Result<Plan> {
    let prepared = catch_unwind(AssertUnwindSafe(|| prepare(proto, metadata)));
    prepared.unwrap_or_else(|_| Err(anyhow!("preparing it failed")))
}

impl Network {
    /// The graph is prepared beside whatever comes before the first run.
    pub fn built_in() -> Result<Self> {
        let (proto, metadata) = parse(BUILT_IN)?;
        let copy = metadata.clone();
        std::thread::Builder::new().spawn(move || BUILT_IN_PLAN.get_or_init(|| prepare_or_fail(proto, &copy)))?;
        Ok(Self { metadata, version: version(BUILT_IN), own_plan: None })
    }

    pub fn open(path: &Path) -> Result<Self> {
        let bytes = files::read(path)?;
        let open = |(proto, metadata)| {
            Ok(Self { own_plan: Some(prepare(proto, &metadata)?), metadata, version: version(&bytes) })
        };
        parse(&bytes).and_then(open).with_context(|| format!("{} cannot be used as a model", path.display()))
    }

    fn plan(&self) -> Result<&Plan> {
        let built_in =
            || BUILT_IN_PLAN.wait().as_ref().map_err(|error| anyhow!("the built-in model cannot be run: {error}"));
        self.own_plan.as_ref().map_or_else(built_in, Ok)
    }

    /// Every box that scores above `threshold`, duplicates included. `colour` gives each pixel's RGB, from 0 to 1.
    pub fn boxes(&self, threshold: f32, colour: impl Fn(usize, usize) -> [f32; 3]) -> Result<Vec<Candidate>> {
        let output = self.plan()?.run(picture_tensor(self.metadata.size, colour)?)?;
        let output = output.to_plain_array_view::<f32>()?.into_dimensionality::<tract_ndarray::Ix3>()?;
        let candidate = |cell: usize| {
            let scores = (0..self.metadata.class_names.len()).map(|class| (class, output[[0, 4 + class, cell]]));
            let (class, confidence) =
                scores.rev().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|best| best.1 > threshold)?;
            let [x, y, width, height] = [0, 1, 2, 3].map(|row| output[[0, row, cell]]);
            Some(Candidate { bounds: [x - width / 2.0, y - height / 2.0, width, height].into(), class, confidence })
        };
        Ok((0..output.shape()[2]).filter_map(candidate).collect())
    }
}

#[test]
fn folding_and_stages_give_what_the_whole_graph_gives() {
    let (proto, metadata) = parse(BUILT_IN).unwrap();
    let [width, height] = metadata.size;
    let stripes = |x: usize, y: usize| [x % 32, y % 29, (x + y) % 17].map(|level| level as f32 / 32.0);
    let picture = picture_tensor(metadata.size, stripes).unwrap();

    let whole = onnx().model_for_proto_model(&proto).unwrap();
    let whole = whole.with_input_fact(0, f32::fact([1, 3, height, width]).into()).unwrap();
    let whole = whole.into_optimized().unwrap().into_runnable().unwrap();
    let expected = whole.run(tvec![picture.clone().into()]).unwrap().remove(0);
    let found = prepare(proto, &metadata).unwrap().run(picture).unwrap();

    let [expected, found] = [&expected, &found].map(|output| output.to_plain_array_view::<f32>().unwrap());
    let is_close = |(expected, found): (&f32, &f32)| (expected - found).abs() <= 1e-3 * expected.abs() + 1e-5;
    assert!(expected.shape() == found.shape() && expected.iter().zip(&found).all(is_close));
}
