//! Draws a terminal's screen as SVG, for the docs.

use std::fmt::Write;

use vt100::{Cell, Color, Screen};

const CELL_WIDTH: u32 = 9;
const CELL_HEIGHT: u32 = 19;
const PADDING: u32 = 12;
const FOREGROUND: &str = "#d8dee4";
const BACKGROUND: &str = "#14171c";

/// Cells of one row that look alike.
struct Run {
    column: u32,
    cells: u32,
    text: String,
    look: Look,
}

#[derive(PartialEq)]
struct Look {
    colour: String,
    is_bold: bool,
    is_inverse: bool,
    is_underlined: bool,
    /// Lines and bars are drawn as shapes, since a font leaves gaps between them.
    shape: Option<char>,
}

pub fn svg(screen: &Screen) -> String {
    let (rows, columns) = screen.size();
    let (rows, columns) = (rows.get(), columns.get());
    let (width, height) = (
        u32::from(columns) * CELL_WIDTH + 2 * PADDING,
        u32::from(rows) * CELL_HEIGHT + 2 * PADDING,
    );
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"'DejaVu Sans Mono',Menlo,Consolas,monospace\" font-size=\"15\">\n\
         <rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"{BACKGROUND}\"/>\n"
    );
    for row in 0..rows {
        for run in runs((0..columns).filter_map(|column| screen.cell(row, column))) {
            draw(&mut svg, &run, PADDING + u32::from(row) * CELL_HEIGHT).expect("a string that takes text");
        }
    }
    svg + "</svg>\n"
}

fn runs<'a>(cells: impl Iterator<Item = &'a Cell>) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for (column, cell) in (0..).zip(cells) {
        let text = if cell.has_contents() || cell.is_wide_continuation() {
            cell.contents()
        } else {
            " "
        };
        let look = Look {
            colour: colour(cell.fgcolor()),
            is_bold: cell.bold(),
            is_inverse: cell.inverse(),
            is_underlined: cell.underline(),
            shape: text
                .chars()
                .next()
                .filter(|symbol| matches!(symbol, '─' | '│' | '▁'..='█')),
        };
        let is_blank = text == " " && !look.is_inverse;
        match runs.last_mut().filter(|run| run.column + run.cells == column) {
            Some(run)
                if run.look == look && !(is_blank && run.text.ends_with(' ')) || is_blank && run.takes_a_space() =>
            {
                run.text.push_str(text);
                run.cells += 1;
            }
            _ if is_blank => {}
            _ => runs.push(Run {
                column,
                cells: 1,
                text: text.to_owned(),
                look,
            }),
        }
    }
    runs
}

impl Run {
    fn takes_a_space(&self) -> bool {
        !(self.look.is_inverse || self.look.is_underlined || self.look.shape.is_some() || self.text.ends_with(' '))
    }
}

fn draw(svg: &mut String, run: &Run, top: u32) -> std::fmt::Result {
    let (left, width, colour) = (
        PADDING + run.column * CELL_WIDTH,
        run.cells * CELL_WIDTH,
        &run.look.colour,
    );
    let shape = match run.look.shape {
        Some('─') => Some((left, top + CELL_HEIGHT / 2, width, 1)),
        Some('│') => Some((left + CELL_WIDTH / 2, top, 1, CELL_HEIGHT)),
        Some(bar) => {
            let height = (u32::from(bar) - u32::from('▀')) * CELL_HEIGHT / 8;
            Some((left, top + CELL_HEIGHT - height, width, height))
        }
        None => run.look.is_inverse.then_some((left, top, width, CELL_HEIGHT)),
    };
    if let Some((x, y, width, height)) = shape {
        writeln!(
            svg,
            "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" fill=\"{colour}\"/>"
        )?;
    }
    if run.look.shape.is_some() || run.text.trim().is_empty() {
        return Ok(());
    }
    let fill = if run.look.is_inverse { BACKGROUND } else { colour };
    let weight = if run.look.is_bold { " font-weight=\"bold\"" } else { "" };
    let line = if run.look.is_underlined {
        " text-decoration=\"underline\""
    } else {
        ""
    };
    let has_loose_spaces = run.text.trim() != run.text || run.text.contains("  ");
    let space = if has_loose_spaces {
        " xml:space=\"preserve\""
    } else {
        ""
    };
    let text = run.text.replace('&', "&amp;").replace('<', "&lt;");
    writeln!(
        svg,
        "<text x=\"{left}\" y=\"{}\" textLength=\"{width}\" fill=\"{fill}\"{weight}{line}{space}>{text}</text>",
        top + 14
    )
}

/// The UI takes its colours from xterm's cube and its ramp of greys.
fn colour(colour: Color) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let [red, green, blue] = match colour {
        Color::Idx(index @ 16..232) => [(index - 16) / 36, (index - 16) / 6 % 6, (index - 16) % 6].map(level),
        Color::Idx(index @ 232..) => [8 + 10 * (index - 232); 3],
        _ => return FOREGROUND.to_owned(),
    };
    format!("#{red:02x}{green:02x}{blue:02x}")
}
