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
    let obj = "v 0 0 0\nv 2 0 0\nv 2 2 0\nv 0 2 0\nf 1 2 3 4\n";
    let in_latin1 = ply.replace("element vertex", "comment B?ro\r\nelement vertex").replace('?', "\u{fc}");
    let files: [(&str, Vec<u8>); 8] = [
        ("a.ply", ply.into()),
        ("latin1.ply", in_latin1.chars().map(|letter| letter as u8).collect()),
        ("A.STL", stl.clone().into()),
        ("capitals.stl", stl.to_uppercase().into()),
        ("marked.stl", format!("\u{feff}{stl}").into()),
        ("two-solids.stl", stl.replacen("endfacet\n", "endfacet\nendsolid a\nsolid a\n", 1).into()),
        ("a.obj", obj.into()),
        ("wrapped.obj", obj.replace("f 1 2", "f 1 2 \\\n").into()),
    ];
    for (name, bytes) in files {
        let cloud = read(name, &bytes).unwrap();
        let in_corner = cloud.points.iter().filter(|point| point.x < 1.0 && point.y < 1.0).count();
        assert!(
            cloud.surface.is_some() && (in_corner as f64 / cloud.points.len() as f64 - 0.25).abs() < 0.005,
            "{name}"
        );
    }
}

#[test]
fn a_header_that_claims_too_much_is_refused() {
    let text = "ply\nformat binary_little_endian 1.0\nelement vertex 40000000\nproperty float x\nproperty float y\nproperty float z\nend_header\n";
    assert!(read("a.ply", text.as_bytes()).err().unwrap().contains("cut short"));
}

#[test]
fn a_header_past_the_limit_is_refused_before_the_file_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("huge.ply");
    let header = "ply\nformat binary_little_endian 1.0\nelement vertex 300000000\nproperty float x\nproperty float y\nproperty float z\nend_header\n";
    fs::write(&path, header).unwrap();
    // A sparse file takes no room on the disk.
    fs::File::options().write(true).open(&path).unwrap().set_len(3_600_000_200).unwrap();
    let error = format!("{:#}", read_cloud(&path).err().unwrap());
    assert!(error.contains("huge.ply") && error.contains("more than the limit"), "{error}");
}

#[test]
fn points_with_no_return_are_left_out_and_one_at_the_origin_is_kept() {
    let rows = |zeros: usize| "1 2 3\n4 5 6\n".repeat(20) + &"0 0 0\n".repeat(zeros);
    let counts = [1, 500].map(|zeros| read("a.xyz", rows(zeros).as_bytes()).unwrap().points.len());
    assert_eq!(counts, [41, 40]);
}
