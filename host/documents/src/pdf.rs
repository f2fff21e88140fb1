//! Draws the pages, with their fonts inside the file.

use anyhow::{Context, Result, anyhow};
use krilla::color::rgb;
use krilla::geom::{PathBuilder, Point};
use krilla::metadata::Metadata;
use krilla::page::PageSettings;
use krilla::paint::{Fill, LineCap, Stroke, StrokeDash};
use krilla::surface::Surface;
use krilla::text::{Font, TextDirection};

use crate::layout::{Layout, PAPER, font_files};
use crate::{Colour, DOT_RADIUS, Document, Mark};

pub fn pdf(document: &Document) -> Result<Vec<u8>> {
    let layout = Layout::of(document)?;
    let [regular, bold] = font_files().map(|file| Font::new(file.into(), 0));
    let fonts: [Font; 2] = regular.zip(bold).context("the built-in font cannot be read")?.into();
    let mut file = krilla::Document::new();
    file.set_metadata(Metadata::new().title(document.title.clone()).creator("Pitchline".to_owned()));
    for marks in &layout.pages {
        let mut page =
            file.start_page_with(PageSettings::from_wh(PAPER[0], PAPER[1]).context("the paper has no size")?);
        let mut surface = page.surface();
        marks.iter().for_each(|mark| draw(&mut surface, mark, &layout, &fonts));
    }
    file.finish().map_err(|error| anyhow!("the PDF could not be written: {error:?}"))
}

fn pen([red, green, blue]: Colour, width: f32) -> Stroke {
    Stroke { paint: rgb::Color::new(red, green, blue).into(), width, ..Stroke::default() }
}

/// For what is drawn next.
fn fill_with(surface: &mut Surface, colour: Colour) {
    surface.set_stroke(None);
    surface.set_fill(Some(Fill { paint: pen(colour, 0.0).paint, ..Fill::default() }));
}

fn stroke(surface: &mut Surface, points: &[[f32; 2]], pen: Stroke) {
    surface.set_fill(None);
    surface.set_stroke(Some(pen));
    draw_path(surface, points);
}

fn draw_path(surface: &mut Surface, points: &[[f32; 2]]) {
    let mut path = PathBuilder::new();
    for (index, &[x, y]) in points.iter().enumerate() {
        if index == 0 { path.move_to(x, y) } else { path.line_to(x, y) }
    }
    path.finish().iter().for_each(|path| surface.draw_path(path));
}

fn draw(surface: &mut Surface, mark: &Mark, layout: &Layout, fonts: &[Font; 2]) {
    match *mark {
        Mark::Line { ref points, colour, width, is_dashed } => {
            let dash = is_dashed.then(|| StrokeDash { array: vec![3.0, 2.0], offset: 0.0 });
            stroke(surface, points, Stroke { dash, ..pen(colour, width) });
        }
        Mark::Area { ref points, colour } => {
            fill_with(surface, colour);
            draw_path(surface, points);
        }
        Mark::Dot { at: [x, y], colour, is_square, .. } => {
            let line_cap = if is_square { LineCap::Square } else { LineCap::Round };
            stroke(surface, &[[x, y], [x + 0.01, y]], Stroke { line_cap, ..pen(colour, DOT_RADIUS) });
        }
        Mark::Text { at: [x, y], ref text, size, anchor, colour, is_bold } => {
            let text = layout.printable(text, is_bold);
            let start = Point::from_xy(x - anchor * layout.width(&text, size, is_bold), y);
            fill_with(surface, colour);
            surface.draw_text(
                start,
                fonts[usize::from(is_bold)].clone(),
                size,
                &text,
                false,
                TextDirection::LeftToRight,
            );
        }
    }
}
