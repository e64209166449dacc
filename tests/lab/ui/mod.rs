//! The UI, as the real binary draws it in a pseudo-terminal.

mod keys;
mod live;
mod picture;
mod screens;
mod terminal;

use crate::harness::{Kubedrift, Terminal, Trial, key};

pub fn tests() -> Vec<Trial> {
    [keys::tests(), live::tests(), screens::tests(), terminal::tests()]
        .into_iter()
        .flatten()
        .collect()
}

fn demo(columns: u16, rows: u16) -> Terminal {
    let mut terminal = Kubedrift::new(["--demo"]).terminal(columns, rows);
    settle(&mut terminal);
    terminal
}

/// Waits until every key sent so far has had its effect, all is loaded, and the last frame is whole.
#[track_caller]
fn settle(terminal: &mut Terminal) -> String {
    const BUSY: [&str; 6] = [
        "CONNECTING",
        "Connecting",
        "checking",
        "Loading",
        "Reading older",
        "Reading the cluster",
    ];
    terminal.wait_until("the UI has started", |screen| screen.contains("Findings"));
    // Keys are handled in order and the bottom row is painted last, so a prompt there comes after all else.
    loop {
        terminal.send(":").wait_for("ns NAME, ns all");
        terminal.send(key::ENTER).wait_until_gone("ns NAME, ns all");
        terminal.wait_until("the key bar is back", |screen| screen.trim_end().ends_with("? help"));
        let is_idle = |screen: &str| !BUSY.iter().any(|word| screen.contains(word));
        let screen = text(terminal);
        if is_idle(&screen) {
            return screen;
        }
        terminal.wait_until("all is loaded", is_idle);
    }
}

/// Presses each of the keys once the screen has settled, and returns the last screen.
#[track_caller]
fn press(terminal: &mut Terminal, keys: &[&str]) -> String {
    for keys in keys {
        settle(terminal.send(keys));
    }
    text(terminal)
}

/// The screen, where a cell that was blanked equals one that was never written.
fn text(terminal: &Terminal) -> String {
    terminal
        .text()
        .lines()
        .map(str::trim_end)
        .collect::<Vec<_>>()
        .join("\n")
}

/// Moves down to the first row that has this text.
#[track_caller]
fn select(terminal: &mut Terminal, text: &str) {
    let mut screen = press(terminal, &["g"]);
    while !selected(&screen).contains(text) {
        let before = std::mem::replace(&mut screen, press(terminal, &["j"]));
        assert_ne!(before, screen, "no row has {text:?}");
    }
}

/// The cursor's row, without the detail beside it.
fn selected(screen: &str) -> &str {
    let row = screen
        .lines()
        .find(|row| row.starts_with(['›', '>']))
        .unwrap_or_default();
    if screen.contains("│─") {
        row.split('│').next().unwrap_or(row)
    } else {
        row
    }
}
