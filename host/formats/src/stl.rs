//! STL, as text or binary, with any number of solids.

use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use nalgebra::Point3;
use pitchline_files as files;

use crate::MOST_POINTS;
use crate::mesh::Mesh;

const CAUSE: &str = "it is cut short or is not STL";
const HEADER_BYTES: usize = 84;
const TRIANGLE_BYTES: usize = 50;

/// The length that a binary solid's header claims.
fn binary_length(bytes: &[u8]) -> Option<usize> {
    let count = u32::from_le_bytes(*bytes.get(80..)?.first_chunk()?);
    Some(HEADER_BYTES + TRIANGLE_BYTES * count as usize)
}

/// From the file's first bytes and its whole length. Text has no count.
pub fn check_header(start: &[u8], length: usize) -> Result<()> {
    let is_too_large = binary_length(start) == Some(length) && 3 * (length / TRIANGLE_BYTES) > MOST_POINTS;
    ensure!(!is_too_large, "it has more than the limit of {MOST_POINTS} points");
    Ok(())
}

pub fn read(bytes: &[u8]) -> Result<Mesh> {
    let mut mesh = Mesh::default();
    // A binary file may start with the word too, but the count after its title then fits the file.
    let is_binary = binary_length(bytes).is_some_and(|length| length <= bytes.len() && bytes[80..84].contains(&0));
    let start = files::as_text(&bytes[..bytes.len().min(256)]).trim_start().to_lowercase();
    if is_binary || !start.starts_with("solid") {
        let mut rest = bytes;
        while rest.len() >= HEADER_BYTES + TRIANGLE_BYTES || rest.len() == bytes.len() {
            let (solid, after) = binary_length(rest).and_then(|length| rest.split_at_checked(length)).context(CAUSE)?;
            // The reader would take a title that starts with the word for text.
            add_solid(&mut mesh, &[&[0; 80], &solid[80..]].concat())?;
            rest = after;
        }
        return Ok(mesh);
    }
    let text = files::as_text(bytes).to_lowercase();
    let mut solid = String::new();
    for line in text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()) {
        // The reader wants one solid at a time, and a name after the word.
        if line.starts_with("endsolid") {
            add_solid(&mut mesh, format!("solid part\n{}endsolid part\n", std::mem::take(&mut solid)).as_bytes())?;
        } else if !line.starts_with("solid") {
            solid.extend([line, "\n"]);
        }
    }
    ensure!(solid.is_empty(), CAUSE);
    Ok(mesh)
}

fn add_solid(mesh: &mut Mesh, bytes: &[u8]) -> Result<()> {
    for triangle in stl_io::create_stl_reader(&mut Cursor::new(bytes)).context(CAUSE)? {
        let first = mesh.vertices.len() as u32;
        mesh.vertices.extend(triangle.context(CAUSE)?.vertices.map(|vertex| Point3::from(vertex.0).cast()));
        mesh.triangles.push([first, first + 1, first + 2]);
    }
    Ok(())
}
