//! Turns neighbouring normals to one side, the most alike first (Hoppe et al. 1992), and each piece's outwards.

use nalgebra::Vector3;

use crate::normals::Facing;
use crate::tree::Entry;

/// A normal's side is handed on to this many neighbours.
pub const LINKS: usize = 8;
/// Links wait in this many queues, by the angle between their normals. Unlike a heap, these cost the same at any length.
const QUEUES: usize = 64;
/// Normals that are more alike than this, within 8 degrees, share the first queue.
const ALIKE: f32 = 0.99;

#[derive(Clone, Copy)]
pub struct Node {
    pub facing: Facing,
    links: [u32; LINKS],
    /// The earliest queue that it waits in.
    queue: u8,
    is_done: bool,
}

#[derive(Clone, Copy)]
struct Link {
    from: u32,
    to: u32,
}

struct Queues {
    links: [Vec<Link>; QUEUES],
    /// A bit for each queue that is not empty.
    in_use: u64,
}

impl Node {
    /// `nearest` are other nodes' indices, after its own.
    pub fn new(facing: Facing, mut nearest: impl Iterator<Item = usize>) -> Self {
        let mut last = 0;
        let links = std::array::from_fn(|_| {
            last = nearest.next().unwrap_or(last);
            last as u32
        });
        Self { facing, links, queue: u8::MAX, is_done: false }
    }
}

impl Queues {
    /// The square root makes the steps nearly even in the angle.
    fn for_likeness(cosine: f32) -> u8 {
        let beyond_alike = (1.0 - cosine).max(0.0).sqrt() - (1.0 - ALIKE).sqrt();
        ((beyond_alike * QUEUES as f32 + 1.0) as u8).min(QUEUES as u8 - 1)
    }

    fn push(&mut self, queue: u8, link: Link) {
        self.links[usize::from(queue)].push(link);
        self.in_use |= 1 << queue;
    }

    fn pop(&mut self) -> Option<Link> {
        let first = self.in_use.trailing_zeros();
        let links = self.links.get_mut(first as usize)?;
        self.in_use &= !(u64::from(links.len() == 1) << first);
        links.pop()
    }
}

/// `entries[i]` is where `nodes[i]` lies.
pub fn orient(nodes: &mut [Node], entries: &[Entry]) {
    let middle = entries.iter().map(|entry| entry.point.coords).sum::<Vector3<f64>>() / entries.len() as f64;
    let mut queues = Queues { links: std::array::from_fn(|_| Vec::new()), in_use: 0 };
    let mut piece = Vec::new();
    for start in 0..nodes.len() {
        if nodes[start].is_done {
            continue;
        }
        // A point that is nobody's neighbour takes its side from one of its own.
        let guide = nodes[start].links.into_iter().find(|&other| nodes[other as usize].is_done);
        queues.push(0, Link { from: guide.unwrap_or(start as u32), to: start as u32 });
        piece.clear();
        spread(nodes, &mut queues, &mut piece);
        let outwards = |&own: &u32| {
            let from_middle = entries[own as usize].point.coords - middle;
            nodes[own as usize].facing.normal.cast().dot(&from_middle)
        };
        if guide.is_none() && piece.iter().map(outwards).sum::<f64>() < 0.0 {
            piece.iter().for_each(|&own| nodes[own as usize].facing.normal *= -1.0);
        }
    }
}

/// Follows the waiting links and all that they lead to. The nodes that it reaches join `piece`.
fn spread(nodes: &mut [Node], queues: &mut Queues, piece: &mut Vec<u32>) {
    while let Some(Link { from, to: own }) = queues.pop() {
        let guiding = nodes[from as usize].facing.normal;
        let node = &mut nodes[own as usize];
        if node.is_done {
            continue;
        }
        node.facing.normal *= node.facing.normal.dot(&guiding).signum();
        node.is_done = true;
        node.queue = 0;
        piece.push(own);
        let Node { facing, links, .. } = *node;
        // Most neighbours are done or first in line already. Gathering the others first saves wrongly guessed branches.
        let mut open =
            (0..LINKS).fold(0u32, |bits, link| bits | u32::from(nodes[links[link] as usize].queue > 0) << link);
        while open != 0 {
            let link = links[open.trailing_zeros() as usize];
            open &= open - 1;
            let other = &mut nodes[link as usize];
            let queue = Queues::for_likeness(facing.normal.dot(&other.facing.normal).abs());
            if queue < other.queue {
                other.queue = queue;
                queues.push(queue, Link { from: own, to: link });
            }
        }
    }
}
