//! Folds each batch normalisation into the convolution before it. tract would too, but by way of a graph that is twice
//! as large and so takes much longer to prepare.

use std::collections::HashMap;

use tract_onnx::pb::tensor_proto::DataType;
use tract_onnx::pb::{GraphProto, NodeProto, TensorProto};

/// ONNX's default.
const EPSILON: f32 = 1e-5;

/// A pair whose numbers are not plainly stored, or whose convolution serves another node too, stays as it is.
pub fn fold_batch_norms(graph: &mut GraphProto) {
    let mut uses: HashMap<String, usize> = HashMap::new();
    let node_inputs = graph.node.iter().flat_map(|node| &node.input);
    let graph_ends = graph.input.iter().chain(&graph.output).map(|end| &end.name);
    for name in node_inputs.chain(graph_ends) {
        *uses.entry(name.clone()).or_default() += 1;
    }
    let is_used_once = |name: &String| uses.get(name) == Some(&1);
    let named = |tensor: TensorProto| (tensor.name.clone(), tensor);
    let mut tensors: HashMap<String, TensorProto> = graph.initializer.drain(..).map(named).collect();

    let mut nodes: Vec<NodeProto> = Vec::new();
    for node in graph.node.drain(..) {
        let is_foldable = |convolution: &&mut NodeProto| {
            let is_pair = node.op_type == "BatchNormalization" && convolution.op_type == "Conv";
            let is_joined = convolution.output.first() == node.input.first() && node.output.len() == 1;
            let own_tensors = convolution.input.iter().skip(1).chain(&node.input);
            is_pair && is_joined && own_tensors.into_iter().all(is_used_once)
        };
        let folded =
            nodes.last_mut().filter(is_foldable).and_then(|convolution| fold(convolution, &node, &mut tensors));
        if folded.is_none() {
            nodes.push(node);
        }
    }
    graph.node = nodes;
    graph.initializer = tensors.into_values().collect();
    graph.initializer.sort_by(|a, b| a.name.cmp(&b.name));
}

/// Changes nothing if it returns `None`.
fn fold(convolution: &mut NodeProto, norm: &NodeProto, tensors: &mut HashMap<String, TensorProto>) -> Option<()> {
    // A convolution that a batch norm follows has no use for a bias.
    let [_, weights_name] = convolution.input.as_slice() else { return None };
    let [_, gain_name, shift_name, mean_name, variance_name] = norm.input.as_slice() else { return None };
    let mut weights = floats(tensors.get(weights_name)?)?;
    let channels = usize::try_from(*tensors[weights_name].dims.first()?).ok().filter(|&channels| channels > 0)?;
    let per_channel = |name: &String| floats(tensors.get(name)?).filter(|values| values.len() == channels);
    let gains = per_channel(gain_name)?;
    let mut shifts = per_channel(shift_name)?;
    let means = per_channel(mean_name)?;
    let variances = per_channel(variance_name)?;
    let epsilon = norm.attribute.iter().find(|attribute| attribute.name == "epsilon").map_or(EPSILON, |found| found.f);

    let kernel_size = (weights.len() / channels).max(1);
    for (channel, kernel) in weights.chunks_mut(kernel_size).enumerate().take(channels) {
        let factor = gains[channel] / (variances[channel] + epsilon).sqrt();
        kernel.iter_mut().for_each(|weight| *weight *= factor);
        shifts[channel] -= means[channel] * factor;
    }
    for (name, values) in [(weights_name, weights), (shift_name, shifts)] {
        tensors.get_mut(name)?.raw_data = values.into_iter().flat_map(f32::to_le_bytes).collect();
    }
    for name in [gain_name, mean_name, variance_name] {
        tensors.remove(name);
    }
    convolution.input.push(shift_name.clone());
    convolution.output.clone_from(&norm.output);
    Some(())
}

fn floats(tensor: &TensorProto) -> Option<Vec<f32>> {
    let is_plain = tensor.data_type == DataType::Float as i32 && !tensor.raw_data.is_empty();
    is_plain.then(|| tensor.raw_data.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
}
