//! A place in a long run of rows, and the window that follows it.

use std::ops::Range;

use crate::ui::command::Command;

#[derive(Default)]
pub struct Cursor {
    pub row: usize,
    top: usize,
    height: usize,
}

impl Cursor {
    /// Moves the cursor, and returns whether the command was a move.
    pub fn handle(&mut self, command: Command, count: usize) -> bool {
        let Some(row) = scroll(self.row, command, self.height) else {
            return false;
        };
        if matches!(command, Command::PageDown | Command::PageUp) {
            self.top = scroll(self.top, command, self.height).unwrap_or(self.top);
        }
        self.row = row.min(count.saturating_sub(1));
        true
    }

    /// Follows a row that has moved. It keeps its place on the screen, unless that would hide what is new at the top.
    pub fn follow(&mut self, row: usize) {
        if self.top > 0 {
            self.top = (self.top + row).saturating_sub(self.row);
        }
        self.row = row;
    }

    /// Goes to a row, and shows what comes after it if it was out of sight.
    pub fn jump(&mut self, row: usize) {
        if !(self.top..self.top + self.height * 2 / 3).contains(&row) {
            self.top = row.saturating_sub(self.height / 4);
        }
        self.row = row;
    }

    /// The rows to draw, which keep one more in sight on each side of the cursor.
    pub fn window(&mut self, count: usize, height: usize) -> Range<usize> {
        let margin = usize::from(height > 4);
        self.resize(height);
        self.row = self.row.min(count.saturating_sub(1));
        self.top = self
            .top
            .max((self.row + margin + 1).saturating_sub(height))
            .min(self.row.saturating_sub(margin));
        self.top = self.top.min(count.saturating_sub(height));
        self.top..count.min(self.top + height)
    }

    pub fn resize(&mut self, height: usize) {
        self.height = height;
    }

    pub fn shows_all(&self, count: usize) -> bool {
        count <= self.height
    }
}

/// Where a move leads from `row`, before the end is known. Returns `None` for a command that is no move.
pub fn scroll(row: usize, command: Command, height: usize) -> Option<usize> {
    let page = height.saturating_sub(1).max(1);
    Some(match command {
        Command::Down => row.saturating_add(1),
        Command::Up => row.saturating_sub(1),
        Command::PageDown => row.saturating_add(page),
        Command::PageUp => row.saturating_sub(page),
        Command::Top => 0,
        Command::Bottom => usize::MAX,
        _ => return None,
    })
}
