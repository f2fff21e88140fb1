//! What a file holds, and the cloud that it makes.

use anyhow::{Context, Result, ensure};
use nalgebra::Point3;

use crate::{Cloud, MOST_POINTS, Surface, Unit};

/// With no triangles, the vertices are the cloud.
#[derive(Default)]
pub struct Mesh {
    pub vertices: Vec<Point3<f64>>,
    pub triangles: Vec<[u32; 3]>,
    /// For a splat file, whether each vertex is too faint to mark a surface.
    pub is_faint: Vec<bool>,
    pub unit: Option<Unit>,
}

/// Also refuses numbers so large that their squares would overflow.
fn is_usable(point: &Point3<f64>) -> bool {
    point.iter().all(|coordinate| coordinate.abs() < 1e15)
}

impl Mesh {
    pub fn into_cloud(mut self) -> Result<Cloud> {
        ensure!(self.vertices.len() <= MOST_POINTS, "it has more than the limit of {MOST_POINTS} points");
        if self.triangles.is_empty() {
            // Scanners that keep a point for each pixel put those with no return at the origin.
            let at_origin = self.vertices.iter().filter(|&&point| point == Point3::origin()).count();
            let has_no_returns = (2..self.vertices.len()).contains(&at_origin);
            let (mut left_out, mut indices) = (Vec::new(), 0..);
            self.vertices.retain(|point| {
                let index = indices.next().unwrap_or_default();
                let is_kept = is_usable(point)
                    && self.is_faint.get(index) != Some(&true)
                    && !(has_no_returns && *point == Point3::origin());
                left_out.extend((!is_kept).then_some((index, *point)));
                is_kept
            });
            return Ok(Cloud { points: self.vertices, left_out, surface: None, unit: self.unit });
        }
        let corner = |index: u32| {
            self.vertices
                .get(index as usize)
                .copied()
                .with_context(|| format!("a face names vertex {index}, which does not exist"))
        };
        let mut faces = self
            .triangles
            .iter()
            .map(|&[a, b, c]| Ok([corner(a)?, corner(b)?, corner(c)?]))
            .collect::<Result<Vec<_>>>()?;
        faces.retain(|face| face.iter().all(is_usable));
        let surface = Surface { faces };
        ensure!(surface.area() > 0.0, "its faces have no area");
        Ok(Cloud { points: surface.sampled(), left_out: Vec::new(), surface: Some(surface), unit: self.unit })
    }
}
