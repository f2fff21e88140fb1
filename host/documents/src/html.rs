//! Blocks as part of a page. maud escapes all text.

use maud::{Markup, html};

use crate::{AMBER, Block, Colour, DOT_RADIUS, Figure, GREEN, Mark, RED};

pub fn html(blocks: &[Block]) -> Markup {
    html! { @for each in blocks { (block(each)) } }
}

fn block(block: &Block) -> Markup {
    html! {
        @match block {
            Block::Heading(text) => h2 { (text) },
            Block::Text(text) => p { (text) },
            Block::Banner { verdict, colour, text } => {
                div.verdict.pass[*colour == GREEN].fail[*colour == RED].undecided[*colour == AMBER] { strong { (verdict) } p { (text) } }
            }
            Block::Facts(facts) => table.facts { @for (name, value) in facts { tr { th { (name) } td { (value) } } } },
            Block::Table { columns, rows } => .scrolls tabindex="0" {
                table {
                    thead { tr { @for (heading, _) in columns { th { (heading) } } } }
                    @for row in rows { tr { @for cell in row { td { (cell) } } } }
                }
            },
            Block::Figures(figures) => .figures { @for each in figures { (svg(each)) } },
            Block::Signatures(_) => {},
        }
    }
}

fn hex([red, green, blue]: Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

pub fn svg(Figure { description, size: [width, height], marks }: &Figure) -> Markup {
    html! { svg.plot viewBox={ "0 0 " (width) " " (height) } role="img" aria-label=(description) { @for each in marks { (mark(each)) } } }
}

fn mark(mark: &Mark) -> Markup {
    let tenths = |value: f32| format!("{value:.1}");
    let listed = |points: &[[f32; 2]]| -> String { points.iter().map(|[x, y]| format!("{x:.1},{y:.1} ")).collect() };
    html! {
        @match mark {
            Mark::Line { points, colour, width, is_dashed } => {
                polyline points=(listed(points)) fill="none" stroke=(hex(*colour)) stroke-width=(width) stroke-dasharray=[is_dashed.then_some("5 4")] {}
            }
            Mark::Area { points, colour } => polygon points=(listed(points)) fill=(hex(*colour)) {},
            Mark::Dot { at: [x, y], colour, is_square, link } => a href=[link.as_ref().map(|link| &link.1)] tabindex="-1" {
                @let side = 2.0 * DOT_RADIUS;
                rect x=(tenths(x - DOT_RADIUS)) y=(tenths(y - DOT_RADIUS)) width=(side) height=(side) rx=[(!is_square).then_some(DOT_RADIUS)] fill=(hex(*colour)) {
                    @if let Some((tooltip, _)) = link { title { (tooltip) } }
                }
            },
            Mark::Text { at: [x, y], text, size, anchor, colour, is_bold } => {
                @let anchor = ["start", "middle", "end"][(2.0 * anchor) as usize];
                text x=(tenths(*x)) y=(tenths(*y)) font-size=(size) text-anchor=(anchor) fill=(hex(*colour)) font-weight=[is_bold.then_some("bold")] { (text) }
            }
        }
    }
}
