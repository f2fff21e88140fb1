//! Height maps as text: a bare matrix, or one with the header that Keyence or Gocator software writes.

use anyhow::{Context, Result, ensure};
use pitchline_imaging::float_image::FloatImage;
use pitchline_imaging::intake::MOST_PIXELS;

use crate::Unit;
use crate::heights::RawHeights;
use crate::table::{for_each_row, number};

/// A row of a matrix has at least this many fields, which no `key, value, unit` line does.
const NARROWEST: usize = 8;

#[derive(Default)]
struct Reader {
    values: Vec<f32>,
    width: usize,
    /// Gocator's `Y\X` row gives each column's x, and each row then starts with its y.
    xs: Vec<f64>,
    ys: Vec<f64>,
    step: Option<f64>,
    unit: Option<f64>,
    claimed_rows: Option<f64>,
    claimed_columns: Option<f64>,
    /// Gocator's other sections are tables too, and each ends with this word.
    in_gocator_file: bool,
    is_finished: bool,
    rows: usize,
}

fn is_no_value(field: &str) -> bool {
    ["", "-", "null", "n/a", "#n/a", "na", "invalid"].iter().any(|word| field.eq_ignore_ascii_case(word))
}

impl Reader {
    fn note(&mut self, fields: &[&str]) -> Result<()> {
        let field = |index: usize| fields.get(index).copied().unwrap_or_default();
        let unit = |index: usize| {
            field(index)
                .parse::<Unit>()
                .map(|unit| unit.millimetres)
                .ok()
                .with_context(|| format!("its unit {:?} is not known", field(index)))
        };
        match field(0).to_lowercase().as_str() {
            "info" | "deviceinfo" => self.in_gocator_file = true,
            "xy calibration" | "xy-justierung" => {
                self.step = Some(number(field(1)).context("its XY calibration is no number")? * unit(2)?)
            }
            "unit" | "einheit" => self.unit = Some(unit(1)?),
            "vertical" | "vertikal" => self.claimed_rows = number(field(1)),
            "horizontal" => self.claimed_columns = number(field(1)),
            "y\\x" | "y/x" => {
                self.xs = fields[1..].iter().map_while(|field| number(field)).collect();
                (self.width, self.unit) = (self.xs.len(), self.unit.or(Some(1.0)));
            }
            _ => {}
        }
        Ok(())
    }

    fn take(&mut self, line: usize, fields: &[&str]) -> Result<()> {
        let has_axes = !self.xs.is_empty();
        if self.is_finished || fields.len() <= 1 && fields.iter().all(|field| field.is_empty()) {
            return Ok(());
        }
        let is_data =
            fields.len() >= NARROWEST && fields.iter().all(|field| is_no_value(field) || number(field).is_some());
        if self.rows == 0 && (!is_data || self.in_gocator_file && !has_axes) {
            self.note(fields)?;
            let is_title = fields.iter().filter_map(|field| number(field)).count() < NARROWEST;
            if is_title || self.in_gocator_file || !self.xs.is_empty() {
                return Ok(());
            }
        }
        if fields[0].eq_ignore_ascii_case("end") {
            self.is_finished = true;
            return Ok(());
        }
        if fields.iter().all(|field| field.is_empty()) && (has_axes || self.rows == 0 && self.claimed_rows.is_none()) {
            return Ok(());
        }
        ensure!(is_data, "line {line} is cut short, or holds something that is neither a height nor blank");
        let heights = &fields[usize::from(has_axes)..];
        self.ys.extend(number(fields[0]).filter(|_| has_axes));
        if self.width == 0 {
            self.width = self.claimed_columns.map_or(heights.len(), |columns| columns as usize);
        }
        let fits = heights.len() >= self.width && heights[self.width..].iter().all(|field| field.is_empty());
        ensure!(
            fits,
            "line {line} has {} heights in place of {}: the file is cut short or damaged",
            heights.len(),
            self.width
        );
        self.values
            .extend(heights[..self.width].iter().map(|field| number(field).map_or(f32::NAN, |height| height as f32)));
        self.rows += 1;
        ensure!(self.values.len() as u64 <= MOST_PIXELS, "it has more than the limit of 100 million points");
        Ok(())
    }
}

/// The even step of a list of positions.
fn step_of(positions: &[f64], axis: &str) -> Result<Option<f64>> {
    let [first, .., last] = *positions else { return Ok(None) };
    let step = (last - first) / (positions.len() - 1) as f64;
    let is_even = positions.windows(2).all(|pair| (pair[1] - pair[0] - step).abs() < 0.25 * step.abs());
    ensure!(is_even, "its {axis} positions are not evenly spaced");
    Ok(Some(step.abs()))
}

pub fn read(text: &str) -> Result<RawHeights> {
    let mut reader = Reader::default();
    for_each_row(text, |line, fields| reader.take(line, fields))?;
    let Reader { values, width, rows, .. } = reader;
    ensure!(rows > 0, "it holds no matrix of heights, with {NARROWEST} or more columns");
    let is_whole = reader.claimed_rows.is_none_or(|claimed| rows as f64 >= claimed)
        && (reader.is_finished || !reader.in_gocator_file);
    ensure!(is_whole, "it is cut short after {rows} rows");
    Ok(RawHeights {
        values: FloatImage { width, height: rows, values },
        steps: [step_of(&reader.xs, "x")?.or(reader.step), step_of(&reader.ys, "y")?.or(reader.step)],
        z_step: reader.unit,
    })
}
