//! A network that is ready to run.
//!
//! The time that tract takes to optimise a graph grows with the square of its size. So the graph is cut into short
//! stages, which are optimised side by side and run one after another.

use std::collections::{HashMap, HashSet};
use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result};
use tract_onnx::prelude::*;
use tract_onnx::tract_core::ops::cnn::Conv;

/// A stage ends before the next convolution once it has this many operations. Those that follow a convolution stay with
/// it, since tract fuses them into one.
const SHORTEST_STAGE: usize = 12;

pub struct Plan {
    input: OutletId,
    output: OutletId,
    stages: Vec<Stage>,
}

/// Tensors are named by their outlets in the whole graph.
struct Stage {
    takes: Vec<OutletId>,
    gives: Vec<OutletId>,
    plan: Arc<TypedRunnableModel>,
}

impl Plan {
    /// For the graph's first input and first output.
    pub fn new(mut graph: TypedModel) -> Result<Self> {
        graph.prop_consts()?;
        let input = *graph.inputs.first().context("it has no input")?;
        let output = *graph.outputs.first().context("it has no output")?;
        let stages = prepare(&graph, &cut(&graph)?)?;
        Ok(Self { input, output, stages })
    }

    pub fn run(&self, input: Tensor) -> Result<TValue> {
        let mut tensors = HashMap::from([(self.input, TValue::from(input))]);
        for (index, stage) in self.stages.iter().enumerate() {
            let later = &self.stages[index + 1..];
            let mut take = |outlet: &OutletId| {
                let is_needed_again = *outlet == self.output || later.iter().any(|stage| stage.takes.contains(outlet));
                let tensor = if is_needed_again { tensors.get(outlet).cloned() } else { tensors.remove(outlet) };
                tensor.context("the network has more than one input")
            };
            let inputs = stage.takes.iter().map(&mut take).collect::<Result<_>>()?;
            let outputs = stage.plan.run(inputs)?;
            tensors.extend(stage.gives.iter().copied().zip(outputs));
        }
        tensors.remove(&self.output).context("the network's output does not depend on its input")
    }
}

/// The nodes of each stage, in the order in which they run.
fn cut(graph: &TypedModel) -> Result<Vec<Vec<usize>>> {
    let is_operation = |&node: &usize| !graph.node(node).inputs.is_empty();
    let mut stages: Vec<Vec<usize>> = Vec::new();
    for node in graph.eval_order()?.into_iter().filter(is_operation) {
        let is_convolution = graph.node(node).op_is::<Conv>();
        match stages.last_mut() {
            Some(stage) if stage.len() < SHORTEST_STAGE || !is_convolution => stage.push(node),
            _ => stages.push(vec![node]),
        }
    }
    Ok(stages)
}

/// It starts threads of its own, since all of rayon's may be waiting for this very plan.
fn prepare(graph: &TypedModel, stages: &[Vec<usize>]) -> Result<Vec<Stage>> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let prepare_share = |share: &[Vec<usize>]| share.iter().map(|nodes| Stage::new(graph, nodes)).collect::<Vec<_>>();
    thread::scope(|scope| {
        let shares = stages.chunks(stages.len().div_ceil(cores).max(1));
        let workers: Vec<_> = shares.map(|share| scope.spawn(move || prepare_share(share))).collect();
        let finished =
            |worker: thread::ScopedJoinHandle<Vec<_>>| worker.join().unwrap_or_else(|panic| resume_unwind(panic));
        workers.into_iter().flat_map(finished).collect()
    })
}

impl Stage {
    fn new(graph: &TypedModel, nodes: &[usize]) -> Result<Self> {
        let own_nodes: HashSet<usize> = nodes.iter().copied().collect();
        let mut stage = TypedModel::default();
        let mut in_stage: HashMap<OutletId, OutletId> = HashMap::new();
        let mut takes = Vec::new();
        let mut gives = Vec::new();
        for node in nodes.iter().map(|&node| graph.node(node)) {
            for &outlet in &node.inputs {
                if in_stage.contains_key(&outlet) {
                    continue;
                }
                let name = format!("input {outlet:?}");
                let fact = graph.outlet_fact(outlet)?;
                let wire = match &fact.konst {
                    Some(constant) => stage.add_const(name, constant.clone())?,
                    None => {
                        takes.push(outlet);
                        stage.add_source(name, fact.clone())?
                    }
                };
                in_stage.insert(outlet, wire);
            }
            let inputs: Vec<OutletId> = node.inputs.iter().map(|outlet| in_stage[outlet]).collect();
            for (slot, wire) in stage.wire_node(&node.name, node.op.clone(), &inputs)?.into_iter().enumerate() {
                let outlet = OutletId::new(node.id, slot);
                let is_used_later = graph.outlet_successors(outlet).iter().any(|user| !own_nodes.contains(&user.node));
                if is_used_later || graph.outputs.contains(&outlet) {
                    gives.push(outlet);
                }
                in_stage.insert(outlet, wire);
            }
        }
        stage.outputs = gives.iter().map(|outlet| in_stage[outlet]).collect();
        Ok(Self { takes, gives, plan: stage.into_optimized()?.into_runnable()? })
    }
}
