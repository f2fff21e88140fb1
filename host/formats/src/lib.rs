//! Cloud, mesh and splat files.

mod mesh;
mod ply;

use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use mesh::Mesh;
use nalgebra::Point3;
use pitchline_core::files;
pub use ply::{write_cloud, write_splats};

pub const MOST_POINTS: usize = 50_000_000;

pub struct Cloud {
    /// All finite.
    pub points: Vec<Point3<f64>>,
    /// The points were spread over a mesh's faces, so their density says nothing about the part.
    pub is_sampled: bool,
}

/// Reads a PLY cloud, splat file or mesh, or an STL or OBJ mesh. Points that are not numbers are left out.
pub fn read_cloud(path: &Path) -> Result<Cloud> {
    let bytes = files::read(path)?;
    let mesh = match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "ply" => ply::read(&bytes),
        "stl" => read_stl(&bytes),
        "obj" => read_obj(&bytes),
        _ => bail!("{} is not a .ply, .stl or .obj file", path.display()),
    };
    let cloud = mesh.and_then(Mesh::into_cloud).with_context(|| format!("{} cannot be read", path.display()))?;
    ensure!(!cloud.points.is_empty(), "{} holds no points", path.display());
    Ok(cloud)
}

fn read_stl(bytes: &[u8]) -> Result<Mesh> {
    let mut mesh = Mesh::default();
    const CAUSE: &str = "it is cut short or is not STL";
    for triangle in stl_io::create_stl_reader(&mut Cursor::new(bytes)).context(CAUSE)? {
        let first = mesh.vertices.len() as u32;
        mesh.vertices.extend(triangle.context(CAUSE)?.vertices.map(|vertex| Point3::from(vertex.0).cast()));
        mesh.triangles.push([first, first + 1, first + 2]);
    }
    Ok(mesh)
}

fn read_obj(mut bytes: &[u8]) -> Result<Mesh> {
    let options = tobj::LoadOptions { triangulate: true, ignore_points: true, ignore_lines: true, single_index: false };
    let (models, _) = tobj::load_obj_buf(&mut bytes, &options, |_| Ok(Default::default()))
        .context("it is cut short or is not OBJ")?;
    let mut mesh = Mesh::default();
    for model in models {
        let first = mesh.vertices.len() as u32;
        mesh.vertices.extend(model.mesh.positions.as_chunks::<3>().0.iter().map(|&position| Point3::from(position)));
        mesh.triangles
            .extend(model.mesh.indices.as_chunks::<3>().0.iter().map(|corners| corners.map(|corner| first + corner)));
    }
    Ok(mesh)
}
