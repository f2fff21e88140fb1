//! A k-d tree (Friedman, Bentley and Finkel 1977) whose nodes know the box around their points.
//!
//! It serves the searches around every point of a cloud, which are several times faster when points walk the tree
//! together. kiddo, which serves all other searches, cannot do that.

use rayon::prelude::*;

use crate::Point;
use crate::lanes::PACKET;

/// The points in every leaf but the last.
pub const LEAF: usize = 2 * PACKET;
/// Fewer points than this are not worth handing to another core.
const SHARED_FROM: usize = 4096;
/// The direction of a split is chosen from about this many points.
const SAMPLES: usize = 16;

/// A point, and its index in the cloud. Its own index in the tree is called its slot.
#[derive(Clone, Copy)]
pub struct Entry {
    pub point: Point,
    pub index: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Bounds {
    pub low: Point,
    pub high: Point,
}

/// The lower child follows its parent, and the upper child follows all that is under the lower one.
#[derive(Clone, Copy, Default)]
struct Node {
    bounds: Bounds,
    axis: usize,
    split: f64,
}

pub struct Tree {
    /// Points that lie together mostly follow each other.
    pub entries: Vec<Entry>,
    nodes: Vec<Node>,
}

/// What a walk through the tree looks for.
pub trait Search {
    /// Whether anything in the box could still be of use.
    fn reaches(&self, bounds: &Bounds) -> bool;
    fn visit(&mut self, first_slot: usize, leaf: &[Entry]);
}

impl Bounds {
    fn around<'a>(entries: impl Iterator<Item = &'a Entry>) -> Self {
        let nothing = Self { low: [f64::MAX; 3].into(), high: [f64::MIN; 3].into() };
        entries.fold(nothing, |bounds, entry| bounds.union(&Self { low: entry.point, high: entry.point }))
    }

    fn union(&self, other: &Self) -> Self {
        Self { low: self.low.inf(&other.low), high: self.high.sup(&other.high) }
    }

    #[inline]
    pub fn squared_distance(&self, from: &Point) -> f64 {
        (from.sup(&self.low).inf(&self.high) - from).norm_squared()
    }
}

impl Tree {
    pub fn new(points: &[Point]) -> Self {
        let entry = |(index, &point): (usize, &Point)| Entry { point, index: index as u32 };
        let mut entries: Vec<Entry> = points.par_iter().with_min_len(SHARED_FROM).enumerate().map(entry).collect();
        let mut nodes = vec![Node::default(); (2 * entries.len().div_ceil(LEAF)).saturating_sub(1)];
        build(&mut entries, &mut nodes);
        Self { entries, nodes }
    }

    /// Visits the leaves that the search reaches, those on the side of `from` first.
    #[inline(always)]
    pub fn walk(&self, from: &Point, search: &mut impl Search) {
        /// A node, and its leaves.
        #[derive(Clone, Copy)]
        struct Branch {
            node: u32,
            first_leaf: u32,
            leaves: u32,
        }
        let mut branch = Branch { node: 0, first_leaf: 0, leaves: self.entries.len().div_ceil(LEAF) as u32 };
        // Each level halves the leaves, so a count of 32 bits has fewer levels than this.
        let mut put_off = [branch; 32];
        let mut waiting = 0;
        while let Some(node) = self.nodes.get(branch.node as usize) {
            if search.reaches(&node.bounds) {
                if branch.leaves > 1 {
                    let half = branch.leaves / 2;
                    let lower = Branch { node: branch.node + 1, first_leaf: branch.first_leaf, leaves: half };
                    let upper = Branch {
                        node: branch.node + 2 * half,
                        first_leaf: branch.first_leaf + half,
                        leaves: branch.leaves - half,
                    };
                    (branch, put_off[waiting]) =
                        if from[node.axis] < node.split { (lower, upper) } else { (upper, lower) };
                    waiting += 1;
                    continue;
                }
                let first_slot = branch.first_leaf as usize * LEAF;
                search.visit(first_slot, &self.entries[first_slot..self.entries.len().min(first_slot + LEAF)]);
            }
            if waiting == 0 {
                return;
            }
            waiting -= 1;
            branch = put_off[waiting];
        }
    }
}

/// Splits by count and not by value, so that a heap of equal points makes leaves like any others.
fn build(entries: &mut [Entry], nodes: &mut [Node]) {
    let Some((node, below)) = nodes.split_first_mut() else { return };
    if entries.len() <= LEAF {
        node.bounds = Bounds::around(entries.iter());
        if entries.len() > PACKET {
            // Each half searches as one packet, which is faster the closer its points lie.
            partition(entries, PACKET, &node.bounds);
        }
        return;
    }
    let lower_leaves = entries.len().div_ceil(LEAF) / 2;
    let sampled = Bounds::around(entries.iter().step_by(entries.len() / SAMPLES));
    (node.axis, node.split) = partition(entries, lower_leaves * LEAF, &sampled);
    let is_shared = entries.len() >= SHARED_FROM;
    let (lower, upper) = entries.split_at_mut(lower_leaves * LEAF);
    let (lower_nodes, upper_nodes) = below.split_at_mut(2 * lower_leaves - 1);
    if is_shared {
        rayon::join(|| build(lower, lower_nodes), || build(upper, upper_nodes));
    } else {
        build(lower, lower_nodes);
        build(upper, upper_nodes);
    }
    node.bounds = lower_nodes[0].bounds.union(&upper_nodes[0].bounds);
}

/// Puts the `count` lowest along the longest side of `bounds` first. Returns that axis, and where the others begin.
fn partition(entries: &mut [Entry], count: usize, bounds: &Bounds) -> (usize, f64) {
    let axis = (bounds.high - bounds.low).imax();
    let (_, first_upper, _) = entries.select_nth_unstable_by(count, |a, b| a.point[axis].total_cmp(&b.point[axis]));
    (axis, first_upper.point[axis])
}
