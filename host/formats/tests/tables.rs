//! Text and PCD files as programs and people save them, whole and damaged.

use std::fs;
use std::path::Path;

use nalgebra::Point3;
use pitchline_formats::{read_cloud, read_heights};
use proptest::collection::vec;
use proptest::prelude::{ProptestConfig, Strategy, any, prop_assert, prop_assert_eq, prop_oneof, proptest};
use proptest::sample::{Index, select};
use rand::prelude::*;

const PCD_ENCODINGS: [&str; 3] = ["ascii", "binary", "binary_compressed"];

fn with_file<T>(name: &str, bytes: &[u8], read: fn(&Path) -> anyhow::Result<T>) -> Result<T, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    read(&folder.path().join(name)).map_err(|error| format!("{error:#}"))
}

/// In eighths, which every format holds exactly.
fn any_points() -> impl Strategy<Value = Vec<Point3<f64>>> {
    let coordinate = |base: f64| (0..999).prop_map(move |eighths| base + f64::from(eighths) / 8.0);
    vec([665_187.0, -3.0, 0.0].map(coordinate).prop_map(Point3::from), 12..30)
}

/// `separator` is not the decimal mark.
fn any_dialect(random: &mut StdRng, separators: &[&'static str]) -> (&'static str, &'static str, &'static str) {
    let separator = *separators.choose(random).unwrap();
    (
        separator,
        if separator.contains(',') { "." } else { [".", ","][random.random_range(0..2)] },
        ["\n", "\r\n", "\r"][random.random_range(0..3)],
    )
}

fn any_encoding(text: &str, random: &mut StdRng) -> Vec<u8> {
    match random.random_range(0..4) {
        0 => format!("\u{feff}{text}").into(),
        1 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => text.into(),
    }
}

fn any_list(points: &[Point3<f64>], random: &mut StdRng) -> Vec<u8> {
    let (separator, mark, end) = any_dialect(random, &[",", ";", "\t", " ", "   ", ", ", " \t"]);
    let (mut lines, is_numbered) = (Vec::new(), random.random_bool(0.3));
    lines.extend(random.random_bool(0.3).then(|| "Scan of part 12, left side".to_owned()));
    lines.extend(random.random_bool(0.3).then(|| points.len().to_string()));
    let names = [["x", "y", "z"], ["//X", "Y", "Z"], ["X (mm)", "Y (mm)", "Z (mm)"], ["\"X\"", "\"Y\"", "\"Z\""]]
        .choose(random)
        .unwrap();
    lines
        .extend(random.random_bool(0.5).then(|| [&["No"][..usize::from(is_numbered)], names].concat().join(separator)));
    let (extra, gaps) = (random.random_range(0..4), random.random_bool(0.3));
    for (number, point) in points.iter().enumerate() {
        let fields =
            is_numbered.then_some(number as f64).into_iter().chain(point.iter().copied()).chain(vec![255.0; extra]);
        lines.push(fields.map(|value| value.to_string().replace('.', mark)).collect::<Vec<_>>().join(separator));
        lines.extend((gaps && number % 5 == 0).then(|| separator.repeat(number % 3)));
    }
    any_encoding(&(lines.join(end) + if random.random_bool(0.5) { end } else { "" }), random)
}

fn pcd(points: &[Point3<f64>], encoding: &str) -> Vec<u8> {
    let header = format!(
        "# .PCD v0.7\nVERSION 0.7\nFIELDS rgb x y z\nSIZE 1 8 4 4\nTYPE U F F F\nCOUNT 3 1 1 1\nWIDTH 1\nHEIGHT {0}\nPOINTS {0}\nDATA {encoding}\n",
        points.len()
    );
    let field = |point: &Point3<f64>, field: usize| match field {
        0 => vec![7; 3],
        1 => point.x.to_le_bytes().to_vec(),
        _ => (point[field - 1] as f32).to_le_bytes().to_vec(),
    };
    let body: Vec<u8> = match encoding {
        "ascii" => points
            .iter()
            .flat_map(|point| format!("7 7 7 {} {} {}\n", point.x, point.y, point.z).into_bytes())
            .collect(),
        "binary" => points.iter().flat_map(|point| (0..4).flat_map(move |index| field(point, index))).collect(),
        _ => {
            let columns: Vec<u8> =
                (0..4).flat_map(|index| points.iter().flat_map(move |point| field(point, index))).collect();
            let packed = lzf::compress(&columns).unwrap();
            [&(packed.len() as u32).to_le_bytes()[..], &(columns.len() as u32).to_le_bytes(), &packed].concat()
        }
    };
    [header.into_bytes(), body].concat()
}

/// Gocator's layout if `with_axes`. Also returns its heights, with infinity for no return.
fn any_matrix(with_axes: bool, random: &mut StdRng) -> (Vec<u8>, Vec<f32>) {
    let (separator, mark, end) = any_dialect(random, &[",", ";", "\t"]);
    let blank = *["", "-99.9999", "-999.9997", "NaN", "-32768"].choose(random).unwrap();
    let heights: Vec<f32> = (0..90)
        .map(|index| if index % 7 == 3 { f32::INFINITY } else { f32::from(random.random_range(-99..99i8)) / 4.0 })
        .collect();
    let mut lines: Vec<Vec<String>> = vec![vec!["Tile 7".to_owned()]];
    if with_axes {
        lines = vec![vec!["Info".to_owned()], vec!["1".to_owned(); 12], vec!["End".to_owned()], Vec::new()];
        lines.push(
            ["Y\\X".to_owned()]
                .into_iter()
                .chain((0..10).map(|column| (0.25 * f64::from(column)).to_string()))
                .collect(),
        );
    }
    for (y, row) in (0..).zip(heights.chunks(10)) {
        let fields = row.iter().map(|height| if height.is_finite() { height.to_string() } else { blank.to_owned() });
        lines.push(with_axes.then(|| (0.5 * f64::from(y)).to_string()).into_iter().chain(fields).collect());
    }
    lines.extend(with_axes.then(|| vec!["End".to_owned()]));
    (
        any_encoding(
            &lines.iter().map(|line| line.join(separator).replace('.', mark) + end).collect::<String>(),
            random,
        ),
        heights,
    )
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(600))]

    #[test]
    fn a_list_of_points_reads_alike_however_it_was_saved(points in any_points(), dialect: u64) {
        let bytes = any_list(&points, &mut StdRng::seed_from_u64(dialect));
        let read = with_file("POINTS.CSV", &bytes, read_cloud).map(|cloud| cloud.points);
        prop_assert_eq!(read, Ok(points), "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn named_columns_and_units_are_followed_and_a_bad_line_is_named() {
    let cloud = with_file("a.txt", b"Intensity;Z [m];X [m];Y [m]\n9;3,5;1;2\n", read_cloud).unwrap();
    assert_eq!((cloud.points[0], cloud.unit.unwrap().millimetres), (Point3::new(1.0, 2.0, 3.5), 1000.0));
    for (text, cause) in [
        ("1 2 3\n4 5 six\n7 8 9\n", "line 2"),
        ("1,2,3\r\n\r\n4,5\r\n", "line 3"),
        ("5\n1 2 3\n", "announces 5"),
        ("x,y,z\n", "is empty"),
        ("l.5 2 3\n4 5 6\n", "line 1"),
    ] {
        let error = with_file("a.xyz", text.as_bytes(), read_cloud).err().unwrap();
        assert!(error.contains(cause), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1))]

    #[test]
    fn every_encoding_of_pcd_reads_alike_and_every_cut_is_refused(points in any_points()) {
        for encoding in PCD_ENCODINGS {
            let bytes = pcd(&[&points[..], &[Point3::new(f64::NAN, f64::NAN, f64::NAN)]].concat(), encoding);
            let cloud = with_file("a.pcd", &bytes, read_cloud).unwrap();
            prop_assert_eq!((&cloud.points, cloud.left_out[0].0), (&points, points.len()));
            let is_refused = |length: usize| with_file("a.pcd", &bytes[..length], read_cloud).is_err();
            prop_assert!((0..bytes.len() - 1).all(is_refused), "{}", encoding);
        }
    }
}

proptest! {
    #[test]
    fn a_matrix_reads_alike_however_it_was_saved(with_axes: bool, dialect: u64) {
        let (bytes, heights) = any_matrix(with_axes, &mut StdRng::seed_from_u64(dialect));
        let map = with_file("a.csv", &bytes, read_heights)
            .unwrap_or_else(|error| panic!("{error}: {}", String::from_utf8_lossy(&bytes)));
        let read = map.values.map(|height| if height.is_nan() { f32::INFINITY } else { height });
        prop_assert_eq!(read.values, heights);
        let steps = if with_axes { ([Some(0.25), Some(0.5)], Some(1.0)) } else { ([None; 2], None) };
        prop_assert_eq!((map.steps, map.z_step), steps);
        prop_assert!(with_file("a.csv", &bytes[..bytes.len() - 40], read_heights).is_err() || !with_axes);
    }
}

#[test]
fn a_float_tiff_keeps_its_heights_and_its_metric_resolution() {
    use tiff::encoder::colortype::Gray32Float;
    use tiff::encoder::{Rational, TiffEncoder};
    let mut bytes = std::io::Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut bytes).unwrap();
    let mut picture = encoder.new_image::<Gray32Float>(2, 2).unwrap();
    picture.resolution(tiff::tags::ResolutionUnit::Centimeter, Rational { n: 500, d: 1 });
    picture.write_data(&[-1.5, 0.0, f32::MIN, 2.25]).unwrap();
    let map = with_file("a.tif", bytes.get_ref(), read_heights).unwrap();
    assert_eq!((format!("{:?}", map.values.values), map.steps), ("[-1.5, 0.0, NaN, 2.25]".to_owned(), [Some(0.02); 2]));
}

const PLY: &str = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty list uchar int k\nproperty float y\nproperty float z\nelement face 1\nproperty list uchar int vertex_index\nend_header\n0 0 0 0\n1 1 5 0 0\n0 0 1 0\n3 0 1 1\n";

/// A sound file of any format, with its name.
fn any_file() -> impl Strategy<Value = (&'static str, Vec<u8>)> {
    (0..6usize, any_points(), any::<u64>()).prop_map(|(format, points, dialect)| {
        let random = &mut StdRng::seed_from_u64(dialect);
        match format {
            0 => ("fuzzed.xyz", any_list(&points, random)),
            1 => ("fuzzed.map", any_matrix(random.random(), random).0),
            2 => ("fuzzed.ply", PLY.into()),
            other => ("fuzzed.pcd", pcd(&points, PCD_ENCODINGS[other - 3])),
        }
    })
}

/// A place, how many bytes are cut out there, and what is put in.
fn any_edit() -> impl Strategy<Value = (Index, usize, Vec<u8>)> {
    let words = ["4294967295", "99999999999999999999", "0", "-1", "\n", "\"", " ", "inf", ""];
    let inserted = prop_oneof![vec(any::<u8>(), 1), select(words.map(Vec::from).to_vec())];
    (any::<Index>(), 0..3usize, inserted)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(6000))]

    /// Set `PROPTEST_CASES` for a longer run.
    #[test]
    fn mangled_files_are_read_or_refused_by_name_and_never_panic(
        (name, mut bytes) in any_file(),
        edits in vec(any_edit(), 1..4),
    ) {
        for (place, cut, inserted) in edits {
            let at = place.index(bytes.len());
            bytes.splice(at..(at + cut).min(bytes.len()), inserted);
        }
        let error = if name.ends_with("map") {
            with_file(name, &bytes, read_heights).err()
        } else {
            with_file(name, &bytes, read_cloud).err()
        };
        prop_assert!(error.is_none_or(|error| error.contains(name)));
    }
}
