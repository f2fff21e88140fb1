//! What every cloud method builds on: neighbour search, local shape, clustering, sizing, outlier removal and splines.

pub mod cluster;
pub mod distinct;
pub mod entropy;
pub mod extent;
pub mod lanes;
pub mod metrics;
pub mod motion;
mod nearest;
pub mod neighbours;
pub mod normals;
mod orient;
pub mod outline;
pub mod packets;
mod principal;
pub mod shape;
pub mod sor;
pub mod spline;
mod tree;
pub mod within;

/// In millimetres.
pub type Point = nalgebra::Point3<f64>;

/// The items that are wanted, in their order.
pub fn those<T: Copy>(items: &[T], is_wanted: &[bool]) -> Vec<T> {
    items.iter().zip(is_wanted).filter_map(|(item, is_wanted)| is_wanted.then_some(*item)).collect()
}

/// At most `most` items, picked evenly. The golden ratio's steps fall in with no scan line or grid.
pub fn thinned<T: Copy>(items: &[T], most: usize) -> Vec<T> {
    if items.len() <= most {
        return items.to_vec();
    }
    let stride = items.len() as f64 / most as f64;
    let pick = |index: usize| (index as f64 + (index as f64 * 0.618_033_988_749_895).fract()) * stride;
    (0..most).map(|index| items[(pick(index) as usize).min(items.len() - 1)]).collect()
}
