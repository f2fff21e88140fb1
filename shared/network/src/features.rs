//! The first half of a ResNet-18, which describes what each place of a picture looks like.

use anyhow::Result;
use tract_onnx::prelude::*;

use crate::plan::Plan;
use crate::{graph_for_size, onnx, picture_tensor, version};

const BUILT_IN: &[u8] = include_bytes!("../resnet18-features.onnx");

/// It gives this many numbers for each square of `STRIDE` pixels. None is negative.
pub const FEATURES: usize = 128;
pub const STRIDE: usize = 8;

pub struct FeatureNetwork {
    plan: Plan,
    size: [usize; 2],
}

impl FeatureNetwork {
    /// Features of one version cannot be compared with another's.
    pub fn version() -> String {
        version(BUILT_IN)
    }

    /// For pictures of this width and height, each a multiple of `STRIDE`.
    pub fn for_size(size: [usize; 2]) -> Result<Self> {
        let proto = onnx().proto_model_for_read(&mut &*BUILT_IN)?;
        Ok(Self { plan: Plan::new(graph_for_size(proto, size)?)?, size })
    }

    /// The squares' features, row by row. `colour` gives each pixel's RGB, from 0 to 1.
    pub fn describe(&self, colour: impl Fn(usize, usize) -> [f32; 3]) -> Result<Vec<[f32; FEATURES]>> {
        let output = self.plan.run(picture_tensor(self.size, colour)?)?;
        let planes = output.to_plain_array_view::<f32>()?;
        let planes = planes.as_standard_layout();
        let squares = planes.len() / FEATURES;
        let planes = planes.as_slice().unwrap_or_default();
        Ok((0..squares).map(|square| std::array::from_fn(|feature| planes[feature * squares + square])).collect())
    }
}
