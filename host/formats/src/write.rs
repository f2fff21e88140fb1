//! Writes PLY, always binary little-endian.

use std::path::Path;

use anyhow::Result;
use nalgebra::Point3;
use pitchline_files as files;
use pitchline_splats::Splat;

pub const PLY_COMMENT: &str = "comment written by Pitchline";
/// The zeroth spherical harmonic, in which splat files give colour.
const SH_ZERO: f32 = 0.282_094_8;

fn properties(number_type: &str, names: &str) -> String {
    names.split(' ').map(|name| format!("property {number_type} {name}\n")).collect()
}

fn header(count: usize, properties: &str) -> Vec<u8> {
    format!("ply\nformat binary_little_endian 1.0\n{PLY_COMMENT}\nelement vertex {count}\n{properties}end_header\n")
        .into_bytes()
}

/// Coordinates are written as floats when that changes none of them, and as doubles otherwise. `values_at` gives the
/// bytes of a point's `more` properties.
fn write_points<const N: usize>(
    path: &Path,
    points: &[Point3<f64>],
    more: &str,
    values_at: impl Fn(usize) -> [u8; N],
) -> Result<()> {
    let fits_float =
        points.iter().flat_map(|point| point.iter()).all(|&value| f64::from(value as f32) == value || value.is_nan());
    let mut bytes = header(points.len(), &(properties(if fits_float { "float" } else { "double" }, "x y z") + more));
    let coordinate_bytes = if fits_float { size_of::<[f32; 3]>() } else { size_of::<[f64; 3]>() };
    bytes.reserve_exact(points.len() * (coordinate_bytes + N));
    for (index, point) in points.iter().enumerate() {
        let values: [f64; 3] = (*point).into();
        if fits_float {
            bytes.extend_from_slice(values.map(|value| (value as f32).to_le_bytes()).as_flattened());
        } else {
            bytes.extend_from_slice(values.map(f64::to_le_bytes).as_flattened());
        }
        bytes.extend_from_slice(&values_at(index));
    }
    files::write(path, &bytes)
}

pub fn write_cloud(path: &Path, points: &[Point3<f64>]) -> Result<()> {
    write_points(path, points, "", |_| [])
}

/// With each point's score, and whether it lies on a defect.
pub fn write_scored(path: &Path, points: &[Point3<f64>], scores: &[(f32, bool)]) -> Result<()> {
    write_points(path, points, &(properties("float", "score") + &properties("uchar", "defect")), |index| {
        let (score, is_on_defect) = scores[index];
        let [a, b, c, d] = score.to_le_bytes();
        [a, b, c, d, is_on_defect.into()]
    })
}

/// With each point's normal, then its curvature.
pub fn write_normals(path: &Path, points: &[Point3<f64>], normals: &[[f32; 4]]) -> Result<()> {
    write_points(path, points, &properties("float", "nx ny nz curvature"), |index| -> [u8; 16] {
        let values = normals[index].map(f32::to_le_bytes);
        std::array::from_fn(|byte| values[byte / 4][byte % 4])
    })
}

const SPLAT_PROPERTIES: &str =
    "x y z nx ny nz f_dc_0 f_dc_1 f_dc_2 opacity scale_0 scale_1 scale_2 rot_0 rot_1 rot_2 rot_3";

/// The splats of a file that `write_splats` wrote.
pub fn read_own_splats(path: &Path) -> Result<Vec<Splat>> {
    const END: &[u8] = b"end_header\n";
    let file = files::read(path)?;
    let start = file.windows(END.len()).position(|bytes| bytes == END).map_or(file.len(), |at| at + END.len());
    let values: Vec<f32> = file[start..].as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    let splat = |&[x, y, z, _, _, _, red, green, blue, opacity_logit, a, b, c, w, i, j, k]: &[f32; 17]| Splat {
        position: [x, y, z],
        log_scale: [a, b, c],
        rotation: [i, j, k, w],
        colour: [red, green, blue].map(|term| 0.5 + SH_ZERO * term),
        opacity_logit,
    };
    Ok(values.as_chunks().0.iter().map(splat).collect())
}

/// In the layout of 3D Gaussian Splatting, which splat viewers open.
pub fn write_splats(path: &Path, splats: &[Splat]) -> Result<()> {
    let mut bytes = header(splats.len(), &properties("float", SPLAT_PROPERTIES));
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
