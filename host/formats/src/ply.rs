//! Reads PLY in any encoding: points, Gaussian splats or a mesh.

use std::fmt;
use std::io::Read;

use anyhow::{Context, Result, ensure};
use nalgebra::Point3;
use pitchline_splats::Splat;
use rayon::prelude::*;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_ply::{ElementDef, PlyFormat, PlyReader, PropertyType, ScalarType};

use crate::MOST_POINTS;
use crate::mesh::Mesh;

#[derive(Deserialize)]
struct Vertex {
    x: f64,
    y: f64,
    z: f64,
    #[serde(default)]
    opacity: f32,
}

/// Read straight into place. A list that grows, and is then converted, takes three times the memory.
#[derive(Default)]
struct Vertices {
    points: Vec<Point3<f64>>,
    opacity_logits: Vec<f32>,
}

impl Vertices {
    fn with_capacity(count: usize) -> Self {
        Self { points: Vec::with_capacity(count), opacity_logits: Vec::with_capacity(count) }
    }

    fn push(&mut self, vertex: Vertex) {
        self.points.push(Point3::new(vertex.x, vertex.y, vertex.z));
        self.opacity_logits.push(vertex.opacity);
    }

    fn parse(element: &ElementDef, rows: &[&str]) -> Option<Self> {
        let parsed: Option<Vec<Vertex>> = rows.par_iter().map(|row| parse_vertex(element, row)).collect();
        let mut vertices = Self::with_capacity(rows.len());
        parsed?.into_iter().for_each(|vertex| vertices.push(vertex));
        Some(vertices)
    }
}

impl<'de> Deserialize<'de> for Vertices {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Vertices {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("vertices")
    }

    /// The count can be trusted: it has been held against the file's length.
    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<Self, A::Error> {
        let mut vertices = Self::with_capacity(rows.size_hint().unwrap_or(0));
        while let Some(vertex) = rows.next_element()? {
            vertices.push(vertex);
        }
        Ok(vertices)
    }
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

const END_OF_HEADER: &[u8] = b"end_header";

const NOT_PLY: &str = "its header is cut short or is not PLY";

/// The header as UTF-8, whatever its comments are written in, and the bytes that follow its last word.
fn split(bytes: &[u8]) -> Result<(String, &[u8])> {
    let last_word = bytes.windows(END_OF_HEADER.len()).position(|word| word == END_OF_HEADER).context(NOT_PLY)?;
    let (header, body) = bytes.split_at(last_word + END_OF_HEADER.len());
    Ok((pitchline_files::as_text(header).into_owned(), body))
}

/// From the file's first bytes.
pub fn check_header(start: &[u8]) -> Result<()> {
    let (header, _) = split(start)?;
    let reader = PlyReader::from_reader(header.as_bytes().chain(&b"\n"[..])).ok().context(NOT_PLY)?;
    for element in &reader.header().elem_defs {
        let most = if element.name == "vertex" { MOST_POINTS } else { 2 * MOST_POINTS };
        ensure!(element.count <= most, "its header claims more than the limit of {MOST_POINTS} points");
    }
    Ok(())
}

pub fn read(bytes: &[u8]) -> Result<Mesh> {
    let (header, body) = split(bytes)?;
    let mut reader = PlyReader::from_reader(header.as_bytes().chain(body)).ok().context(NOT_PLY)?;
    let header = reader.header().clone();
    // Text is read line by line, since some programs write more values in a row than their header declares.
    let text = (header.format == PlyFormat::Ascii).then(|| String::from_utf8_lossy(body));
    let mut lines = text.as_ref().map(|text| text.lines().filter(|line| !line.trim().is_empty()));
    let mut mesh = Mesh::default();
    for element in &header.elem_defs {
        let (name, count) = (&element.name, element.count);
        let cut = || format!("it is cut short or damaged within its {count} {name} entries");
        ensure!(count.saturating_mul(least_size(element, header.format)) <= body.len(), cut());
        let rows: Option<Vec<&str>> = lines.as_mut().map(|lines| lines.take(count).collect());
        ensure!(rows.as_ref().is_none_or(|rows| rows.len() == count), cut());
        match name.as_str() {
            "vertex" => {
                ensure!(
                    count == 0 || ["x", "y", "z"].iter().all(|axis| element.has_property(axis)),
                    "its vertices lack x, y or z"
                );
                let vertices = match rows {
                    Some(rows) => Vertices::parse(element, &rows),
                    None => reader.next_element().ok(),
                };
                let vertices = vertices.with_context(cut)?;
                if element.has_property("opacity") && element.has_property("scale_0") {
                    let is_faint = |&opacity_logit: &f32| !Splat { opacity_logit, ..Splat::default() }.is_solid();
                    mesh.is_faint = vertices.opacity_logits.iter().map(is_faint).collect();
                }
                mesh.vertices = vertices.points;
            }
            "face" => {
                let faces: Option<Vec<Face>> = match rows {
                    Some(rows) => rows.par_iter().map(|row| parse_face(element, row)).collect(),
                    None => reader.next_element().ok(),
                };
                for Face { vertex_indices: corners, .. } in faces.with_context(cut)? {
                    mesh.triangles
                        .extend((2..corners.len()).map(|last| [corners[0], corners[last - 1], corners[last]]));
                }
            }
            _ if rows.is_none() => drop(reader.next_element::<Vec<Skipped>>().ok().with_context(cut)?),
            _ => {}
        }
    }
    Ok(mesh)
}

/// The fewest bytes that one entry can take.
fn least_size(element: &ElementDef, format: PlyFormat) -> usize {
    let size = |kind: &PropertyType| match kind {
        PropertyType::Scalar(scalar) | PropertyType::List { count_type: scalar, .. } => match scalar {
            ScalarType::I8 | ScalarType::U8 => 1,
            ScalarType::I16 | ScalarType::U16 => 2,
            ScalarType::I32 | ScalarType::U32 | ScalarType::F32 => 4,
            ScalarType::F64 => 8,
        },
    };
    element
        .properties
        .iter()
        .map(|each| if format == PlyFormat::Ascii { 2 } else { size(&each.property_type) })
        .sum::<usize>()
        .max(1)
}

/// Calls `on_value` with each property's name and value, and for a list with each of its values.
fn for_each_value(element: &ElementDef, row: &str, mut on_value: impl FnMut(&str, &str) -> Option<()>) -> Option<()> {
    let mut words = row.split_ascii_whitespace();
    for property in &element.properties {
        let is_list = matches!(property.property_type, PropertyType::List { .. });
        for _ in 0..if is_list { words.next()?.parse().ok()? } else { 1 } {
            on_value(&property.name, words.next()?)?;
        }
    }
    Some(())
}

fn parse_vertex(element: &ElementDef, row: &str) -> Option<Vertex> {
    let mut values = [0.0; 4];
    for_each_value(element, row, |name, word| {
        if let Some(place) = ["x", "y", "z", "opacity"].iter().position(|&own| own == name) {
            values[place] = crate::table::number(word)?;
        }
        Some(())
    })?;
    Some(Vertex { x: values[0], y: values[1], z: values[2], opacity: values[3] as f32 })
}

fn parse_face(element: &ElementDef, row: &str) -> Option<Face> {
    let mut vertex_indices = Vec::new();
    for_each_value(element, row, |name, word| {
        if name.starts_with("vertex_ind") {
            vertex_indices.push(word.parse().ok()?);
        }
        Some(())
    })?;
    Some(Face { vertex_indices, _texture: Vec::new() })
}
