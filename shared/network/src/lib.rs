//! The neural networks. This is the only crate that knows tract.

mod features;
mod fold;
mod metadata;
mod plan;
mod yolo;

use anyhow::Result;
pub use features::{FEATURES, FeatureNetwork, STRIDE};
pub use metadata::Metadata;
use pitchline_scan::manifest;
use tract_onnx::pb::ModelProto;
use tract_onnx::prelude::*;
pub use yolo::{Candidate, Network};

/// The shapes in a file with dynamic axes are symbols, which would clash with the size that it is given.
fn onnx() -> tract_onnx::Onnx {
    tract_onnx::onnx().with_ignore_value_info(true).with_ignore_output_shapes(true)
}

/// A file's graph, for pictures of this width and height.
fn graph_for_size(mut proto: ModelProto, [width, height]: [usize; 2]) -> Result<TypedModel> {
    proto.graph.iter_mut().for_each(fold::fold_batch_norms);
    let picture = f32::fact([1, 3, height, width]);
    onnx().model_for_proto_model(&proto)?.with_input_fact(0, picture.into())?.into_typed()
}

/// The start of a file's BLAKE3 hash.
pub fn version(bytes: &[u8]) -> String {
    manifest::hash(bytes)[..12].to_owned()
}

/// `colour` gives each pixel's RGB, from 0 to 1.
fn picture_tensor([width, height]: [usize; 2], colour: impl Fn(usize, usize) -> [f32; 3]) -> Result<Tensor> {
    let mut planes = vec![0.0; 3 * width * height];
    for y in 0..height {
        for x in 0..width {
            for (channel, level) in colour(x, y).into_iter().enumerate() {
                planes[(channel * height + y) * width + x] = level;
            }
        }
    }
    Tensor::from_shape(&[1, 3, height, width], &planes)
}
