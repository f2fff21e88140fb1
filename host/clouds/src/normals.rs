//! Normals and curvature, from a fixed neighbourhood or from the one with the least entropy.

use nalgebra::Vector3;

use crate::entropy::{LARGEST, least_entropies};
use crate::lanes::PACKET;
use crate::nearest::Packet;
use crate::orient::{LINKS, Node, orient};
use crate::packets::Packets;
use crate::shape::Shape;

/// The normal is zero where the neighbours span no surface.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facing {
    pub normal: Vector3<f32>,
    /// The share of the variance that lies along the normal.
    pub curvature: f32,
}

impl From<Option<Shape>> for Facing {
    fn from(shape: Option<Shape>) -> Self {
        shape.map_or_else(Self::default, |shape| Self {
            normal: shape.normal().cast(),
            curvature: shape.curvature() as f32,
        })
    }
}

/// From each point's `count` nearest, or from its neighbourhood of least entropy. The normals point outwards.
pub fn oriented(packets: &Packets, count: Option<usize>) -> Vec<Facing> {
    let linked_facings = |packet: &Packet| -> [Node; PACKET] {
        let shapes = match count {
            Some(count) => std::array::from_fn(|lane| Shape::of(packet.points(lane).take(count))),
            None => least_entropies(packet),
        };
        std::array::from_fn(|lane| Node::new(shapes[lane].into(), packet.slots(lane)))
    };
    // The nodes lie in the tree's order, so the walk over them stays in the cache.
    let mut nodes = packets.nearest_to_all(count.unwrap_or(LARGEST).max(LINKS), linked_facings);
    orient(&mut nodes, &packets.tree.entries);
    packets.in_cloud_order(nodes.iter().map(|node| node.facing))
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;
    use crate::Point;

    #[test]
    fn the_normals_of_a_noisy_ball_point_outwards() {
        let mut random = StdRng::seed_from_u64(20);
        let any =
            |_| Vector3::from_fn(|_, _| random.random_range(-1.0..1.0)).normalize() * random.random_range(4.99..5.01);
        let points: Vec<Point> = (0..6000).map(any).map(Point::from).collect();
        let packets = Packets::new(&points);
        for facings in [None, Some(30)].map(|count| oriented(&packets, count)) {
            assert!(
                facings.iter().zip(&points).all(|(facing, point)| facing.normal.cast().angle(&point.coords) < 0.12)
            );
        }
    }
}
