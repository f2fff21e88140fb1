//! PCL's point cloud files: ASCII, binary and compressed. Every size is held against the file before it is used.
//!
//! pcd-rs 0.13 trusts the sizes in a compressed file, and indexes beyond data that is shorter than its header claims.

use anyhow::{Context, Result, bail, ensure};
use nalgebra::Point3;

use crate::MOST_POINTS;
use crate::mesh::Mesh;

const CUT: &str = "it is cut short: its header claims more points than it holds";
/// Three bytes of LZF expand to at most 264.
const MOST_COMPRESSION: usize = 88;

type Decoder = fn(&[u8]) -> Option<f64>;

/// Where one coordinate lies in a point: which value of a line, and which byte of a record.
struct Field {
    column: usize,
    offset: usize,
    size: usize,
    decode: Decoder,
}

fn decoder(kind: &str, size: usize) -> Option<Decoder> {
    Some(match (kind, size) {
        ("F", 4) => |bytes| Some(f32::from_le_bytes(*bytes.first_chunk()?).into()),
        ("F", 8) => |bytes| Some(f64::from_le_bytes(*bytes.first_chunk()?)),
        ("I", 2) => |bytes| Some(i16::from_le_bytes(*bytes.first_chunk()?).into()),
        ("I", 4) => |bytes| Some(i32::from_le_bytes(*bytes.first_chunk()?).into()),
        ("U", 2) => |bytes| Some(u16::from_le_bytes(*bytes.first_chunk()?).into()),
        ("U", 4) => |bytes| Some(u32::from_le_bytes(*bytes.first_chunk()?).into()),
        _ => return None,
    })
}

struct Header {
    count: usize,
    axes: [Field; 3],
    columns: usize,
    record_size: usize,
    encoding: String,
}

impl Header {
    /// Also returns the bytes after it.
    fn parse(bytes: &[u8]) -> Result<(Self, &[u8])> {
        let (mut lines, mut length) = (Vec::new(), 0);
        for line in bytes.split_inclusive(|&byte| byte == b'\n').take(100) {
            length += line.len();
            lines.push(String::from_utf8_lossy(&line[..line.len().min(1 << 16)]).to_uppercase());
            if line.len() >= 4 && line[..4].eq_ignore_ascii_case(b"DATA") {
                break;
            }
        }
        let entry = |key: &str| -> Vec<&str> {
            let mut words = lines.iter().map(|line| line.split_whitespace());
            words.find_map(|mut words| (words.next() == Some(key)).then(|| words.collect())).unwrap_or_default()
        };
        let whole = |key: &str, index: usize| entry(key).get(index)?.parse::<u32>().ok().map(|number| number as usize);
        let encoding = entry("DATA").first().context("its header is cut short or is not PCD")?.to_string();
        let count = whole("POINTS", 0).or_else(|| Some(whole("WIDTH", 0)? * whole("HEIGHT", 0).unwrap_or(1)));
        let count = count.context("its header gives no number of points")?;
        ensure!(count <= MOST_POINTS, "it has more than the limit of {MOST_POINTS} points");
        let (mut axes, mut columns, mut record_size) = ([None, None, None], 0, 0);
        for (index, name) in entry("FIELDS").into_iter().take(1000).enumerate() {
            let size = whole("SIZE", index)
                .filter(|size| (1..=8).contains(size))
                .context("its header lacks a field's size")?;
            if let Some(axis) = ["X", "Y", "Z"].iter().position(|&axis| axis == name) {
                let decode = entry("TYPE").get(index).and_then(|kind| decoder(kind, size));
                axes[axis] = decode.map(|decode| Field { column: columns, offset: record_size, size, decode });
            }
            let values = whole("COUNT", index).unwrap_or(1).min(1 << 20);
            (columns, record_size) = (columns + values, record_size + values * size);
        }
        let [Some(x), Some(y), Some(z)] = axes else { bail!("its points lack x, y or z as numbers") };
        Ok((Self { count, axes: [x, y, z], columns, record_size, encoding }, &bytes[length..]))
    }

    /// `place` gives the byte at which a point's field starts.
    fn decode(&self, body: &[u8], place: impl Fn(usize, &Field) -> usize) -> Result<Vec<Point3<f64>>> {
        ensure!(body.len() >= self.count * self.record_size.max(1), CUT);
        let point = |index: usize| {
            let [x, y, z] = self.axes.each_ref().map(|field| (field.decode)(body.get(place(index, field)..)?));
            Some(Point3::new(x?, y?, z?))
        };
        (0..self.count).map(point).collect::<Option<_>>().context(CUT)
    }

    fn parse_lines(&self, body: &[u8]) -> Result<Vec<Point3<f64>>> {
        let text = String::from_utf8_lossy(body);
        let point = |line: &str| {
            let words: Vec<&str> = line.split_ascii_whitespace().collect();
            let [x, y, z] = self.axes.each_ref().map(|field| words.get(field.column)?.parse().ok());
            (words.len() >= self.columns).then_some(Point3::new(x?, y?, z?))
        };
        let lines = text.lines().filter(|line| !line.trim().is_empty()).take(self.count);
        let points: Vec<_> =
            lines.map(point).collect::<Option<_>>().context("a line is cut short or does not hold numbers")?;
        ensure!(points.len() == self.count, CUT);
        Ok(points)
    }
}

pub fn check_header(start: &[u8]) -> Result<()> {
    Header::parse(start).map(drop)
}

pub fn read(bytes: &[u8]) -> Result<Mesh> {
    let (header, body) = Header::parse(bytes)?;
    let vertices = match header.encoding.as_str() {
        _ if header.count == 0 => Vec::new(),
        "ASCII" => header.parse_lines(body)?,
        "BINARY" => header.decode(body, |index, field| index * header.record_size + field.offset)?,
        "BINARY_COMPRESSED" => {
            let size_at = |at: usize| Some(u32::from_le_bytes(*body.get(at..)?.first_chunk()?) as usize);
            let (packed, unpacked) = size_at(0).zip(size_at(4)).context(CUT)?;
            let packed =
                body.get(8..8 + packed).filter(|packed| unpacked <= MOST_COMPRESSION * packed.len()).context(CUT)?;
            let columns = lzf::decompress(packed, unpacked).ok().context("its compressed data is damaged")?;
            header.decode(&columns, |index, field| field.offset * header.count + index * field.size)?
        }
        other => bail!("its data is {other:?}, and PCD has ascii, binary and binary_compressed"),
    };
    Ok(Mesh { vertices, ..Mesh::default() })
}
