//! PLY: any encoding in, binary little-endian out.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use nalgebra::Point3;
use pitchline_core::files;
use pitchline_splats::Splat;
use serde::Deserialize;
use serde_ply::PlyReader;

use crate::MOST_POINTS;
use crate::mesh::Mesh;

/// The zeroth spherical harmonic, in which splat files give colour.
const SH_ZERO: f32 = 0.282_094_8;

#[derive(Deserialize)]
struct Vertex {
    x: f64,
    y: f64,
    z: f64,
    #[serde(default)]
    opacity: f32,
}

#[derive(Deserialize)]
struct Face {
    #[serde(alias = "vertex_index")]
    vertex_indices: Vec<u32>,
    /// Unused, but the reader cannot skip a list of floats that it is not asked for.
    #[serde(default, rename = "texcoord")]
    _texture: Vec<f32>,
}

#[derive(Deserialize)]
struct Skipped {}

pub fn read(bytes: &[u8]) -> Result<Mesh> {
    let mut reader = PlyReader::from_reader(bytes).ok().context("its header is cut short or is not PLY")?;
    let mut mesh = Mesh::default();
    while let Some(element) = reader.current_element().cloned() {
        let (name, count) = (&element.name, element.count);
        let cut = || format!("it is cut short or damaged within its {count} {name} entries");
        ensure!(count <= bytes.len(), cut());
        ensure!(count <= 2 * MOST_POINTS, "it has more than the limit of {MOST_POINTS} points");
        match name.as_str() {
            "vertex" => {
                ensure!(["x", "y", "z"].iter().all(|axis| element.has_property(axis)), "its vertices lack x, y or z");
                let is_splats = element.has_property("opacity") && element.has_property("scale_0");
                let vertices: Vec<Vertex> = reader.next_element().ok().with_context(cut)?;
                let is_surface = |vertex: &&Vertex| {
                    !is_splats || Splat { opacity_logit: vertex.opacity, ..Splat::default() }.is_solid()
                };
                mesh.vertices = vertices
                    .iter()
                    .filter(is_surface)
                    .map(|vertex| Point3::new(vertex.x, vertex.y, vertex.z))
                    .collect();
            }
            "face" => {
                for Face { vertex_indices: corners, .. } in reader.next_element::<Vec<Face>>().ok().with_context(cut)? {
                    mesh.triangles
                        .extend((2..corners.len()).map(|last| [corners[0], corners[last - 1], corners[last]]));
                }
            }
            _ => drop(reader.next_element::<Vec<Skipped>>().ok().with_context(cut)?),
        }
    }
    Ok(mesh)
}

fn header(count: usize, number_type: &str, names: &str) -> Vec<u8> {
    let properties: String = names.split(' ').map(|name| format!("property {number_type} {name}\n")).collect();
    format!("ply\nformat binary_little_endian 1.0\nelement vertex {count}\n{properties}end_header\n").into_bytes()
}

/// Coordinates are written as floats when that changes none of them, and as doubles otherwise.
pub fn write_cloud(path: &Path, points: &[Point3<f64>]) -> Result<()> {
    let values = || points.iter().flat_map(|point| point.iter().copied());
    let fits_float = values().all(|value| f64::from(value as f32) == value);
    let mut bytes = header(points.len(), if fits_float { "float" } else { "double" }, "x y z");
    if fits_float {
        bytes.extend(values().flat_map(|value| (value as f32).to_le_bytes()));
    } else {
        bytes.extend(values().flat_map(f64::to_le_bytes));
    }
    files::write(path, &bytes)
}

/// In the layout of 3D Gaussian Splatting, which splat viewers open.
pub fn write_splats(path: &Path, splats: &[Splat]) -> Result<()> {
    let names = "x y z nx ny nz f_dc_0 f_dc_1 f_dc_2 opacity scale_0 scale_1 scale_2 rot_0 rot_1 rot_2 rot_3";
    let mut bytes = header(splats.len(), "float", names);
    for splat in splats {
        let (turn, colour) = (splat.orientation(), splat.colour.map(|level| (level - 0.5) / SH_ZERO));
        let fields: [&[f32]; 6] = [
            &splat.position,
            &[0.0; 3],
            &colour,
            &[splat.opacity_logit],
            &splat.log_scale,
            &[turn.w, turn.i, turn.j, turn.k],
        ];
        bytes.extend(fields.into_iter().flatten().flat_map(|value| value.to_le_bytes()));
    }
    files::write(path, &bytes)
}
