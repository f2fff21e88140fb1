//! Cloud, mesh, splat and height-map files.

mod heights;
mod matrix;
mod mesh;
mod pcd;
mod ply;
mod stl;
mod surface;
mod table;
mod unit;
mod write;
mod xyz;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
pub use heights::{RawHeights, read_heights, read_luminance, write_mask};
use mesh::Mesh;
use nalgebra::Point3;
use pitchline_files as files;
pub use surface::Surface;
pub use unit::Unit;
pub use write::{PLY_COMMENT, read_own_splats, write_cloud, write_normals, write_scored, write_splats};

pub const MOST_POINTS: usize = 50_000_000;
/// This many bytes of a file are read to see whether its header claims too much.
const LONGEST_HEADER: u64 = 1 << 20;

pub struct Cloud {
    /// All finite, in the file's order and unit.
    pub points: Vec<Point3<f64>>,
    /// The file's other points, which are not numbers, had no return or are faint splats, each with its index in the file.
    pub left_out: Vec<(usize, Point3<f64>)>,
    /// The faces that the points were spread over, if the file is a mesh. Their density then says nothing about the part.
    pub surface: Option<Surface>,
    /// The unit that the file names.
    pub unit: Option<Unit>,
}

impl Cloud {
    /// How far a mesh's flat faces lie from the curved surface that they stand for. A cloud has none.
    pub fn faceting(&self) -> f64 {
        self.surface.as_ref().map_or(0.0, Surface::faceting)
    }

    pub fn scale(&mut self, factor: f64) {
        let left_out = self.left_out.iter_mut().map(|(_, point)| point);
        let corners = self.surface.iter_mut().flat_map(|surface| surface.faces.as_flattened_mut());
        self.points.iter_mut().chain(left_out).chain(corners).for_each(|point| *point *= factor);
    }

    /// Every point of the file in its order, with its value from `values` or else with `otherwise`.
    pub fn restored<T: Copy>(self, values: Vec<T>, otherwise: T) -> (Vec<Point3<f64>>, Vec<T>) {
        if self.left_out.is_empty() {
            return (self.points, values);
        }
        let (mut kept, mut left_out) = (self.points.iter().copied().zip(values), self.left_out.iter().peekable());
        let next = |index: usize| {
            left_out.next_if(|each| each.0 == index).map(|each| (each.1, otherwise)).or_else(|| kept.next())
        };
        (0..self.points.len() + self.left_out.len()).filter_map(next).unzip()
    }
}

/// Reads a cloud, a splat file or a mesh, whose faces are sampled.
pub fn read_cloud(path: &Path) -> Result<Cloud> {
    read(path, Mesh::into_cloud)
}

/// As `read_cloud`, but a mesh gives its vertices.
pub fn read_vertices(path: &Path) -> Result<Cloud> {
    read(path, |mesh| Mesh { triangles: Vec::new(), ..mesh }.into_cloud())
}

fn read(path: &Path, finish: fn(Mesh) -> Result<Cloud>) -> Result<Cloud> {
    let unreadable = || format!("{} cannot be read", path.display());
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let within_limit = match (extension.as_str(), files::read_start(path, LONGEST_HEADER)?) {
        ("ply", Some((start, _))) => ply::check_header(&start),
        ("pcd", Some((start, _))) => pcd::check_header(&start),
        ("stl", Some((start, length))) => stl::check_header(&start, length as usize),
        _ => Ok(()),
    };
    within_limit.with_context(unreadable)?;
    let bytes = files::read(path)?;
    let mesh = match extension.as_str() {
        "ply" => ply::read(&bytes),
        "pcd" => pcd::read(&bytes),
        "xyz" | "txt" | "csv" | "tsv" | "asc" | "pts" | "xyzn" | "xyzrgb" => xyz::read(&files::as_text(&bytes)),
        "stl" => stl::read(&bytes),
        "obj" => read_obj(&files::as_text(&bytes)),
        _ => bail!("{} is not a .ply, .pcd, .xyz, .txt, .csv, .stl or .obj file", path.display()),
    };
    drop(bytes);
    let cloud = mesh.and_then(finish).with_context(unreadable)?;
    ensure!(!cloud.points.is_empty(), "{} is empty: it holds no points", path.display());
    Ok(cloud)
}

fn read_obj(text: &str) -> Result<Mesh> {
    // A backslash continues a line.
    let text = &text.replace("\\\r\n", " ").replace("\\\n", " ");
    let options = tobj::LoadOptions { triangulate: true, ignore_points: true, ignore_lines: true, single_index: false };
    let (models, _) = tobj::load_obj_buf(&mut text.as_bytes(), &options, |_| Ok(Default::default()))
        .context("it is cut short or is not OBJ")?;
    let mut mesh = Mesh::default();
    for model in models {
        let first = mesh.vertices.len() as u32;
        mesh.vertices.extend(model.mesh.positions.as_chunks::<3>().0.iter().map(|&position| Point3::from(position)));
        mesh.triangles
            .extend(model.mesh.indices.as_chunks::<3>().0.iter().map(|corners| corners.map(|corner| first + corner)));
    }
    if mesh.triangles.is_empty() {
        // The reader keeps only the vertices that faces use.
        let rows: Vec<&str> = text.lines().filter_map(|line| line.strip_prefix("v ")).collect();
        return xyz::read(&(rows.join("\n") + "\n"));
    }
    Ok(mesh)
}
