//! Turns a frame into few bytes, of the kind that this terminal understands.
//!
//! ratatui's own backend names every colour from the palette of 256, which older consoles misread, and repaints every
//! row of a list that moved by one, which a slow link makes felt.

use std::io::{self, Write};
use std::ops::Range;

use anstyle::{Ansi256Color, AnsiColor, Effects};
use crossterm::cursor::{Hide, MoveTo, Show};
use crossterm::queue;
use crossterm::terminal::{Clear, ClearType, DisableLineWrap, EnableLineWrap};
use ratatui::buffer::{Buffer, Cell, CellWidth};
use ratatui::layout::Position;
use ratatui::style::{Color, Modifier};

use crate::ui::widgets::{Canvas, Verbatim, text};
use crate::ui::{Look, theme};

/// The most rows that one frame is tried as a scroll by. Held keys arrive a few to a frame.
const LONGEST_SCROLL: isize = 3;

pub struct Painter {
    look: Look,
    has_256_colours: bool,
    shown: Option<Canvas>,
}

impl Painter {
    pub fn new(look: Look) -> Painter {
        let has_256_colours = std::env::var("TERM").is_ok_and(|name| name.contains("256color"))
            || std::env::var_os("COLORTERM").is_some_and(|value| !value.is_empty());
        Painter {
            look,
            has_256_colours,
            shown: None,
        }
    }

    pub fn forget(&mut self) {
        self.shown = None;
    }

    /// Writes a frame, or nothing if it equals the last.
    pub fn paint(&mut self, mut canvas: Canvas, out: &mut Vec<u8>) -> io::Result<()> {
        for cell in &mut canvas.buffer.content {
            if cell.symbol() == " " && !cell.modifier.intersects(Modifier::REVERSED | Modifier::UNDERLINED) {
                cell.reset();
            }
        }
        let caret = self.shown.as_ref().map(|shown| shown.caret);
        let kept = self
            .shown
            .take()
            .filter(|shown| shown.buffer.area == canvas.buffer.area && shown.verbatim == canvas.verbatim);
        let shown = if let Some(Canvas { mut buffer, .. }) = kept {
            scroll(&mut buffer, &canvas.buffer, &canvas.scrolling, out)?;
            buffer
        } else {
            queue!(out, Clear(ClearType::All))?;
            canvas
                .verbatim
                .iter()
                .try_for_each(|verbatim| self.write_verbatim(verbatim, out))?;
            Buffer::empty(canvas.buffer.area)
        };
        self.write_changes(&shown, &canvas.buffer, out)?;
        match canvas.caret {
            Some(Position { x, y }) if !out.is_empty() || caret != Some(canvas.caret) => {
                queue!(out, MoveTo(x, y), Show)?;
            }
            None if caret != Some(None) => queue!(out, Hide)?,
            _ => {}
        }
        self.shown = Some(canvas);
        Ok(())
    }

    fn write_changes(&self, shown: &Buffer, next: &Buffer, out: &mut Vec<u8>) -> io::Result<()> {
        let (mut pen, mut at) = (anstyle::Style::new(), None::<Position>);
        for (x, y, cell) in shown.diff_iter(next) {
            // Writing a few plain letters again takes fewer bytes than moving past them.
            let skipped = at
                .filter(|at| at.y == y && (at.x..at.x + 6).contains(&x))
                .map(|at| (at.x..x).map(|x| &next[(x, y)]));
            let is_plain = |cell: &Cell| cell.symbol().len() == 1 && self.style(cell) == pen;
            match skipped.filter(|cells| cells.clone().all(is_plain)) {
                Some(cells) => out.extend(cells.flat_map(|cell| cell.symbol().bytes())),
                None => queue!(out, MoveTo(x, y))?,
            }
            let style = self.style(cell);
            if style != pen {
                write!(out, "{pen:#}{style}")?;
                pen = style;
            }
            let width = cell.symbol().cell_width();
            self.write_symbol(cell.symbol(), width, out);
            // Terminals disagree on the width of wide and joined characters, so the next cell is addressed afresh.
            at = (width == 1 && cell.symbol().chars().count() == 1).then_some(Position::new(x + 1, y));
        }
        write!(out, "{pen:#}")
    }

    fn write_verbatim(&self, verbatim: &Verbatim, out: &mut Vec<u8>) -> io::Result<()> {
        queue!(out, MoveTo(0, verbatim.top), EnableLineWrap)?;
        for (index, line) in verbatim.text.split('\n').enumerate() {
            out.extend(if index == 0 { "" } else { "\r\n" }.bytes());
            text::symbols(line).for_each(|(_, symbol, width)| self.write_symbol(symbol, width, out));
        }
        queue!(out, DisableLineWrap)
    }

    fn write_symbol(&self, symbol: &str, width: u16, out: &mut Vec<u8>) {
        if !self.look.ascii || symbol.is_ascii() {
            return out.extend(symbol.bytes());
        }
        let stand_in = match symbol {
            "─" => b'-',
            "│" => b'|',
            "…" => b'~',
            "›" | "→" => b'>',
            "←" => b'<',
            "└" => b'`',
            "▲" => b'^',
            "▁" | "▂" | "·" => b'.',
            "▃" | "▄" | "▅" => b':',
            "▆" | "▇" | "█" | "━" => b'#',
            _ => b'?',
        };
        out.extend(std::iter::repeat_n(stand_in, width.into()));
    }

    fn style(&self, cell: &Cell) -> anstyle::Style {
        let effects = Effects::new()
            .set(Effects::BOLD, cell.modifier.contains(Modifier::BOLD))
            .set(Effects::UNDERLINE, cell.modifier.contains(Modifier::UNDERLINED))
            .set(Effects::INVERT, cell.modifier.contains(Modifier::REVERSED));
        let style = anstyle::Style::new().effects(effects);
        let colour: anstyle::Color = match cell.fg {
            _ if !self.look.colour => return style,
            Color::Indexed(index) if self.has_256_colours => Ansi256Color(index).into(),
            theme::RED => AnsiColor::Red.into(),
            theme::AMBER => AnsiColor::Yellow.into(),
            theme::GREEN => AnsiColor::Green.into(),
            theme::BLUE => AnsiColor::Cyan.into(),
            theme::GREY => return style.dimmed(),
            _ => return style,
        };
        style.fg_color(Some(colour))
    }
}

/// Has the terminal move the rows, where that leaves fewer cells to write. A VT100 knows these sequences.
fn scroll(shown: &mut Buffer, next: &Buffer, rows: &Range<u16>, out: &mut Vec<u8>) -> io::Result<()> {
    let width = usize::from(next.area.width);
    let cells = usize::from(rows.start) * width..usize::from(rows.end) * width;
    let (Some(old), Some(new)) = (shown.content.get_mut(cells.clone()), next.content.get(cells)) else {
        return Ok(());
    };
    let cost = |by: isize| {
        let moved = |index: usize| {
            index
                .checked_add_signed(by * width.cast_signed())
                .and_then(|from| old.get(from))
        };
        new.iter()
            .enumerate()
            .filter(|&(index, cell)| cell != moved(index).unwrap_or(&Cell::EMPTY))
            .count()
    };
    let unmoved = cost(0);
    if unmoved <= width / 4 {
        return Ok(());
    }
    let distances = (-LONGEST_SCROLL..=LONGEST_SCROLL).filter(|by| *by != 0 && by.unsigned_abs() < rows.len());
    let Some((_, by)) = distances
        .map(|by| (cost(by), by))
        .min()
        .filter(|(cost, _)| *cost < unmoved)
    else {
        return Ok(());
    };
    let (count, all) = (by.unsigned_abs() * width, old.len());
    let (edge, step) = if by > 0 {
        old.rotate_left(count);
        old[all - count..].fill(Cell::EMPTY);
        (rows.end, "\n")
    } else {
        old.rotate_right(count);
        old[..count].fill(Cell::EMPTY);
        (rows.start + 1, "\x1bM")
    };
    write!(
        out,
        "\x1b[{};{}r\x1b[{edge};1H{}\x1b[r",
        rows.start + 1,
        rows.end,
        step.repeat(by.unsigned_abs())
    )
}

#[cfg(test)]
mod tests {
    use ratatui::layout::Rect;
    use ratatui::text::Line;

    use super::*;

    #[test]
    fn terminal_shows_each_frame_whatever_came_before() {
        let mut random = fastrand::Rng::with_seed(11);
        let words = ["name", " ", "   ", "日本語", "e\u{301}", "─", "x: 1"];
        let mut word = || words[random.usize(..words.len())];
        let lines: Vec<String> = (0..60).map(|_| (0..8).map(|_| word()).collect()).collect();
        let area = Rect::new(0, 0, 24, 10);
        let mut painter = Painter::new(Look {
            colour: true,
            ascii: false,
        });
        let mut terminal = vt100::Parser::new(10.try_into().unwrap(), 24.try_into().unwrap(), 0);
        terminal.process(b"\x1b[?7l");
        let mut top = 20_usize;
        for _ in 0..300 {
            top = top.saturating_add_signed(random.isize(-4..=4)).min(50);
            let mut canvas = Canvas::new(area);
            canvas.scrolling = 1..9;
            let mut expected = Vec::new();
            for (row, line) in area.rows().zip(&lines[top..]) {
                let line = &line[..text::fit(line, 24)];
                canvas.line(
                    row,
                    &Line::styled(line, if line.len() % 2 == 0 { theme::BAD } else { theme::PLAIN }),
                );
                expected.push(line.trim_end());
            }
            let mut bytes = Vec::new();
            painter.paint(canvas, &mut bytes).unwrap();
            terminal.process(&bytes);
            let shown: Vec<String> = terminal
                .screen()
                .rows(0, 24)
                .map(|row| row.trim_end().to_owned())
                .collect();
            assert_eq!(shown, expected);
        }
    }
}
