//! Sets blocks on A4 pages. Lengths are points.

use anyhow::Result;
use ttf_parser::Face;

use crate::{Block, Colour, Document, FAINT, Figure, GREY, INK, Mark};

pub const PAPER: [f32; 2] = [595.0, 842.0];
const MARGIN: f32 = 48.0;
const WIDTH: f32 = PAPER[0] - 2.0 * MARGIN;
const BOTTOM: f32 = PAPER[1] - 60.0;
/// Of the letters' size.
const LEADING: f32 = 1.35;
const CELL_GAP: f32 = 6.0;

#[derive(Clone, Copy)]
struct Style {
    size: f32,
    colour: Colour,
    is_bold: bool,
}

const BODY: Style = Style { size: 9.0, colour: INK, is_bold: false };
const CELL: Style = Style { size: 7.5, ..BODY };

/// Regular and bold.
pub fn font_files() -> [&'static [u8]; 2] {
    [dejavu::sans::regular(), dejavu::sans::bold()]
}

pub struct Layout {
    faces: [Face<'static>; 2],
    pub pages: Vec<Vec<Mark>>,
    /// Where the next line goes on the last page.
    top: f32,
}

impl Layout {
    pub fn of(document: &Document) -> Result<Self> {
        let [regular, bold] = font_files().map(|file| Face::parse(file, 0));
        let mut layout = Self { faces: [regular?, bold?], pages: vec![Vec::new()], top: MARGIN };
        layout.paragraph(&document.title, Style { size: 17.0, is_bold: true, ..BODY });
        document.blocks.iter().for_each(|block| layout.block(block));
        let count = layout.pages.len();
        for (number, page) in (1..).zip(&mut layout.pages) {
            let text = format!("{} · Page {number} of {count}", document.footer);
            page.push(Mark::Text {
                at: [MARGIN, PAPER[1] - 34.0],
                text,
                size: 7.5,
                anchor: 0.0,
                colour: GREY,
                is_bold: false,
            });
        }
        Ok(layout)
    }

    /// A letter that the font lacks is written as its number, so that two part numbers never look alike.
    pub fn printable(&self, text: &str, is_bold: bool) -> String {
        let letter = |letter: char| match self.faces[usize::from(is_bold)].glyph_index(letter) {
            _ if letter.is_control() => " ".to_owned(),
            Some(_) => letter.to_string(),
            None => format!("[U+{:X}]", u32::from(letter)),
        };
        text.chars().map(letter).collect()
    }

    pub fn width(&self, text: &str, size: f32, is_bold: bool) -> f32 {
        let face = &self.faces[usize::from(is_bold)];
        let advances = text.chars().filter_map(|letter| face.glyph_hor_advance(face.glyph_index(letter)?));
        advances.map(f32::from).sum::<f32>() * size / f32::from(face.units_per_em())
    }

    /// A word that is wider than a line is broken.
    fn wrapped(&self, text: &str, style: Style, width: f32) -> Vec<String> {
        let mut lines = Vec::new();
        for paragraph in text.lines() {
            let mut line = String::new();
            for letter in self.printable(paragraph, style.is_bold).chars() {
                line.push(letter);
                if letter != ' ' && self.width(&line, style.size, style.is_bold) > width {
                    let rest =
                        line.split_off(line.rfind(' ').map_or(line.len() - letter.len_utf8(), |space| space + 1));
                    lines.push(std::mem::replace(&mut line, rest));
                }
            }
            lines.push(line);
        }
        lines
    }

    /// Starts a page unless this much fits. Returns whether it did.
    fn make_room(&mut self, height: f32) -> bool {
        let is_full = self.top + height > BOTTOM && self.top > MARGIN;
        if is_full {
            self.pages.push(Vec::new());
            self.top = MARGIN;
        }
        is_full
    }

    fn draw(&mut self, mark: Mark) {
        let last = self.pages.len() - 1;
        self.pages[last].push(mark);
    }

    fn write(&mut self, left: f32, text: String, Style { size, colour, is_bold }: Style) {
        self.draw(Mark::Text { at: [left, self.top + size], text, size, anchor: 0.0, colour, is_bold });
    }

    fn paragraph(&mut self, text: &str, style: Style) {
        for line in self.wrapped(text, style, WIDTH) {
            self.make_room(LEADING * style.size);
            self.write(MARGIN, line, style);
            self.top += LEADING * style.size;
        }
        self.top += 5.0;
    }

    /// Each cell has its text, its share of the width and its style. `headings` are set again after a page break.
    fn row(&mut self, cells: &[(&str, f32, Style)], headings: &[(&str, f32, Style)]) {
        let lines: Vec<Vec<String>> =
            cells.iter().map(|&(text, share, style)| self.wrapped(text, style, share * WIDTH - CELL_GAP)).collect();
        let count = lines.iter().map(Vec::len).max().unwrap_or(0);
        let leading = cells.first().map_or(0.0, |cell| LEADING * cell.2.size);
        if self.make_room(leading * count as f32) && !headings.is_empty() {
            self.row(headings, &[]);
        }
        for index in 0..count {
            self.make_room(leading);
            let mut left = MARGIN;
            for (&(_, share, style), lines) in cells.iter().zip(&lines) {
                lines.get(index).into_iter().for_each(|line| self.write(left, line.clone(), style));
                left += share * WIDTH;
            }
            self.top += leading;
        }
        self.draw(Mark::Line {
            points: vec![[MARGIN, self.top + 1.5], [MARGIN + WIDTH, self.top + 1.5]],
            colour: FAINT,
            width: 0.5,
            is_dashed: false,
        });
        self.top += 3.0;
    }

    fn figures(&mut self, figures: &[Figure]) {
        for pair in figures.chunks(2) {
            let scale = WIDTH / 2.0 / pair[0].size[0];
            self.make_room(scale * pair[0].size[1]);
            for (left, figure) in [MARGIN, MARGIN + WIDTH / 2.0].into_iter().zip(pair) {
                let top = self.top;
                let place = |[x, y]: &mut [f32; 2]| (*x, *y) = (left + scale * *x, top + scale * *y);
                for mut mark in figure.marks.iter().cloned() {
                    match &mut mark {
                        Mark::Line { points, width, .. } => {
                            points.iter_mut().for_each(place);
                            *width *= scale;
                        }
                        Mark::Area { points, .. } => points.iter_mut().for_each(place),
                        Mark::Dot { at, .. } => place(at),
                        Mark::Text { at, size, .. } => {
                            place(at);
                            *size *= scale;
                        }
                    }
                    self.draw(mark);
                }
            }
            self.top += scale * pair[0].size[1] + 4.0;
        }
    }

    fn block(&mut self, block: &Block) {
        match block {
            Block::Heading(text) => {
                self.top += 10.0;
                self.make_room(70.0);
                self.paragraph(text, Style { size: 11.5, is_bold: true, ..BODY });
            }
            Block::Text(text) => self.paragraph(text, BODY),
            Block::Banner { verdict, colour, text } => {
                self.top += 6.0;
                self.make_room(50.0);
                self.paragraph(&verdict.to_uppercase(), Style { size: 15.0, colour: *colour, is_bold: true });
                self.paragraph(text, BODY);
            }
            Block::Facts(facts) => {
                let name_style = Style { colour: GREY, ..BODY };
                facts.iter().for_each(|(name, value)| self.row(&[(name, 0.3, name_style), (value, 0.7, BODY)], &[]));
                self.top += 5.0;
            }
            Block::Table { columns, rows } => {
                let headings: Vec<_> =
                    columns.iter().map(|&(text, share)| (text, share, Style { colour: GREY, ..CELL })).collect();
                self.row(&headings, &[]);
                for row in rows {
                    let cells: Vec<_> =
                        row.iter().zip(columns).map(|(text, column)| (text.as_str(), column.1, CELL)).collect();
                    self.row(&cells, &headings);
                }
                self.top += 5.0;
            }
            Block::Figures(figures) => self.figures(figures),
            Block::Signatures(names) => {
                self.make_room(64.0);
                self.top += 46.0;
                let step = WIDTH / names.len() as f32;
                for (left, name) in (0u8..).map(|index| MARGIN + f32::from(index) * step).zip(names) {
                    self.draw(Mark::line([left, self.top], [left + step - 16.0, self.top], GREY));
                    self.write(left, (*name).to_owned(), Style { colour: GREY, ..CELL });
                }
                self.top += 18.0;
            }
        }
    }
}

#[test]
fn every_letter_of_a_long_text_stays_on_the_paper() {
    let text = "0123456789".repeat(2000);
    let blocks = vec![Block::Facts(vec![("螺".to_owned(), text.clone())])];
    let layout = Layout::of(&Document { title: String::new(), footer: String::new(), blocks }).unwrap();
    let mut written = String::new();
    for mark in layout.pages.iter().flatten() {
        if let Mark::Text { at: [x, y], text, size: 9.0, .. } = mark {
            assert!(x + layout.width(text, 9.0, false) <= PAPER[0] - MARGIN && *y <= BOTTOM);
            written += text;
        }
    }
    assert_eq!(written, format!("[U+87BA]{text}"));
}
