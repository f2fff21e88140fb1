//! Clouds and meshes as other programs write them, whole and cut.

use std::fs;

use nalgebra::{Point3, Vector3};
use pitchline_formats::{Cloud, read_cloud, write_cloud, write_splats};
use pitchline_splats::Splat;

fn read(name: &str, bytes: &[u8]) -> Result<Cloud, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    read_cloud(&folder.path().join(name)).map_err(|error| format!("{error:#}"))
}

#[test]
fn written_coordinates_come_back_unchanged_and_every_cut_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cloud.ply");
    for offset in [0.5, 1e7 + 0.1] {
        let points: Vec<_> = (0..5).map(|i| Point3::new(f64::from(i) + offset, 2.0, -3.25)).collect();
        write_cloud(&path, &points).unwrap();
        assert_eq!(read_cloud(&path).unwrap().points, points);
        let bytes = fs::read(&path).unwrap();
        for length in 0..bytes.len() {
            assert!(read("cut.ply", &bytes[..length]).err().unwrap().contains("cut.ply"));
        }
    }
}

#[test]
fn a_splat_file_gives_the_centres_of_its_solid_splats() {
    let solid = Splat::flat(Point3::new(1.0, 2.0, 3.0), Vector3::x(), 0.1, [0.5; 3]);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("splats.ply");
    write_splats(&path, &[Splat { opacity_logit: -4.0, ..solid }, solid]).unwrap();
    assert_eq!(read_cloud(&path).unwrap().points, [solid.centre()]);
}

#[test]
fn a_square_is_sampled_evenly_from_any_mesh_format() {
    let ply = "ply\r\nformat ascii 1.0\r\nelement vertex 4\r\nproperty float x\r\nproperty float y\r\nproperty float z\r\nelement face 1\r\nproperty list uchar int vertex_indices\r\nend_header\r\n0 0 0\r\n2 0 0\r\n2 2 0\r\n0 2 0\r\n4 0 1 2 3\r\n";
    let facet = |corners: [&str; 3]| {
        format!("facet normal 0 0 1\nouter loop\nvertex {}\nendloop\nendfacet\n", corners.join("\nvertex "))
    };
    let stl =
        format!("solid a\n{}{}endsolid a\n", facet(["0 0 0", "2 0 0", "2 2 0"]), facet(["0 0 0", "2 2 0", "0 2 0"]));
    for (name, text) in [("a.ply", ply), ("A.STL", &stl), ("a.obj", "v 0 0 0\nv 2 0 0\nv 2 2 0\nv 0 2 0\nf 1 2 3 4\n")]
    {
        let cloud = read(name, text.as_bytes()).unwrap();
        let in_corner = cloud.points.iter().filter(|point| point.x < 1.0 && point.y < 1.0).count();
        assert!(cloud.surface.is_some() && (in_corner as f64 / cloud.points.len() as f64 - 0.25).abs() < 0.005, "{name}");
    }
}

#[test]
fn a_header_that_claims_too_much_is_refused() {
    let text = "ply\nformat binary_little_endian 1.0\nelement vertex 40000000\nproperty float x\nproperty float y\nproperty float z\nend_header\n";
    assert!(read("a.ply", text.as_bytes()).err().unwrap().contains("cut short"));
}
