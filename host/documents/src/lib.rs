//! A document is a list of blocks, which a page shows as HTML and a customer gets as PDF.

mod axes;
mod html;
mod layout;
mod pdf;

pub use axes::{Axes, Frame};
pub use html::{html, svg};
pub use pdf::pdf;

/// Red, green and blue.
pub type Colour = [u8; 3];
pub const INK: Colour = [0x1d, 0x23, 0x2a];
pub const GREY: Colour = [0x56, 0x60, 0x6b];
pub const FAINT: Colour = [0xd5, 0xd9, 0xde];
pub const BLUE: Colour = [0x1f, 0x5f, 0xa8];
pub const GREEN: Colour = [0x14, 0x6c, 0x2e];
pub const PALE_GREEN: Colour = [0xcf, 0xe6, 0xd4];
pub const AMBER: Colour = [0x8a, 0x5a, 0x00];
pub const RED: Colour = [0xb3, 0x26, 0x1e];

pub struct Document {
    pub title: String,
    /// At the foot of each page, before its number.
    pub footer: String,
    pub blocks: Vec<Block>,
}

pub enum Block {
    Heading(String),
    Text(String),
    /// A verdict, and the sentence that explains it.
    Banner {
        verdict: String,
        colour: Colour,
        text: String,
    },
    /// Names with their values.
    Facts(Vec<(String, String)>),
    /// Each column has a heading and a share of the width.
    Table {
        columns: Vec<(&'static str, f32)>,
        rows: Vec<Vec<String>>,
    },
    /// They stand side by side where there is room.
    Figures(Vec<Figure>),
    /// A line to sign on for each of these.
    Signatures(Vec<&'static str>),
}

/// Its coordinates count right and down from the top left corner.
pub struct Figure {
    pub description: String,
    pub size: [f32; 2],
    pub marks: Vec<Mark>,
}

/// The size of a figure's letters.
pub const LETTERS: f32 = 13.0;

#[derive(Clone)]
pub enum Mark {
    Line {
        points: Vec<[f32; 2]>,
        colour: Colour,
        width: f32,
        is_dashed: bool,
    },
    /// A filled outline.
    Area {
        points: Vec<[f32; 2]>,
        colour: Colour,
    },
    /// A signal is a square, so that it shows in grey print too. On a page it may have a tooltip and a link.
    Dot {
        at: [f32; 2],
        colour: Colour,
        is_square: bool,
        link: Option<(String, String)>,
    },
    /// `at` lies on the baseline, and `anchor` is 0 for the text's start, 0.5 for its middle and 1 for its end.
    Text {
        at: [f32; 2],
        text: String,
        size: f32,
        anchor: f32,
        colour: Colour,
        is_bold: bool,
    },
}

impl Mark {
    pub fn line(from: [f32; 2], to: [f32; 2], colour: Colour) -> Self {
        Self::Line { points: vec![from, to], colour, width: 1.0, is_dashed: false }
    }

    pub fn label(at: [f32; 2], text: impl Into<String>, anchor: f32) -> Self {
        Self::Text { at, text: text.into(), size: LETTERS, anchor, colour: GREY, is_bold: false }
    }
}

const DOT_RADIUS: f32 = 3.0;
