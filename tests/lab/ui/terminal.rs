//! The UI on any terminal, and what it leaves behind.

use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use kubedrift::session::Session;
use kubedrift::state::Options;
use kubedrift::ui::{self, Launch, Look};
use regex::Regex;
use rustix::process::{Pid, Signal};

use super::{demo, press, select, selected, settle};
use crate::harness::{Kubedrift, Terminal, Trial, eventually, key};
use crate::tests;

pub fn tests() -> Vec<Trial> {
    tests![
        quitting_restores_the_terminal,
        signals_restore_the_terminal,
        panic_on_another_thread_restores_the_terminal,
        suspending_restores_the_terminal_and_resuming_redraws,
        hang_up_ends_the_process,
        hang_up_ends_a_process_that_gets_no_signal,
        plain_terminals_get_only_what_they_know,
        no_color_leaves_the_cursor_and_severities_visible,
        ascii_is_chosen_by_flag_or_by_locale,
        every_pane_survives_every_size,
        copy_goes_through_the_terminal_and_is_shown_bare,
        scrolling_by_a_row_writes_little,
        unchanged_screen_writes_nothing,
    ]
}

#[track_caller]
fn assert_restored(terminal: &mut Terminal) {
    let screen = terminal.screen();
    assert!(!screen.alternate_screen() && !screen.hide_cursor() && !terminal.is_raw());
    let written = written(terminal);
    assert!(
        written.rfind("\x1b[?7h") > written.rfind("\x1b[?7l"),
        "lines no longer wrap"
    );
}

fn written(terminal: &Terminal) -> String {
    String::from_utf8(terminal.bytes()).expect("UTF-8")
}

/// The parameters of each sequence that set a style.
fn styles(terminal: &Terminal) -> Vec<String> {
    let sequence = Regex::new("\x1b\\[([0-9;]*)m").expect("a pattern");
    sequence
        .captures_iter(&written(terminal))
        .map(|found| found[1].to_owned())
        .collect()
}

fn quitting_restores_the_terminal() {
    for keys in ["q", key::CTRL_C, "\r:q\r", "/x\x03"] {
        let mut terminal = demo(80, 24);
        assert!(terminal.is_raw() && terminal.screen().alternate_screen());
        assert_eq!(terminal.screen().mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        assert!(terminal.send(keys).wait_for_exit().success());
        assert_restored(&mut terminal);
    }
}

fn signals_restore_the_terminal() {
    for signal in [Signal::TERM, Signal::HUP, Signal::INT] {
        let mut terminal = demo(80, 24);
        assert!(terminal.signal(signal).wait_for_exit().signal().is_some());
        assert_restored(&mut terminal);
    }
}

/// The product has no key that panics, so this test runs itself in a terminal, around the library's UI.
fn panic_on_another_thread_restores_the_terminal() {
    const INNER: &str = "KUBEDRIFT_TEST_PANICS";
    if env::var_os(INNER).is_some() {
        let open = |target: &ui::Target, deliver| {
            assert!(target.context.is_none(), "a planted fault");
            Ok(Session::start(None, Options::default(), deliver))
        };
        let launch = Launch {
            context_names: Box::new(Vec::new),
            look: Look {
                colour: true,
                ascii: false,
            },
            source: None,
            shows_plan: false,
            open: Box::new(open),
        };
        return ui::run(launch).expect("a terminal");
    }
    let mut command = Command::new(env::current_exe().expect("the test program"));
    command
        .args(["--exact", "ui::terminal::panic_on_another_thread_restores_the_terminal"])
        .env(INNER, "1");
    let mut terminal = Terminal::spawn(&command, tempfile::tempdir().expect("a folder"), 100, 24);
    assert_eq!(
        terminal
            .wait_for("Releases")
            .send(":ctx other\r")
            .wait_for_exit()
            .exit_code(),
        2
    );
    assert_restored(terminal.wait_for("a planted fault"));
}

fn suspending_restores_the_terminal_and_resuming_redraws() {
    let mut terminal = demo(80, 24);
    let screen = press(&mut terminal, &["j"]);
    let suspensions: [fn(&mut Terminal) -> &mut Terminal; 2] =
        [|it| it.send(":suspend\r"), |it| it.signal(Signal::TSTP)];
    for suspend in suspensions {
        suspend(&mut terminal).wait_until_gone("Releases");
        eventually("it is stopped", || state(terminal.pid()).starts_with('T'));
        assert_restored(&mut terminal);
        assert_eq!(settle(terminal.signal(Signal::CONT)), screen);
        assert!(terminal.is_raw() && terminal.screen().alternate_screen());
    }
}

/// As `ps` gives it: empty for a process that is gone.
fn state(pid: u32) -> String {
    let output = Command::new("ps")
        .args(["-o", "state=", "-p", &pid.to_string()])
        .output()
        .expect("ps");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn hang_up_ends_the_process() {
    assert!(!demo(80, 24).hang_up().wait_for_exit().success());
}

/// The kernel signals only the session's leader, and this one neither ends nor passes the signal on.
fn hang_up_ends_a_process_that_gets_no_signal() {
    let home = tempfile::tempdir().expect("a folder");
    let mut command = Command::new("/bin/sh");
    let script = "trap '' HUP; /bin/sh -c 'echo $$ >pid; exec \"$0\" --demo' \"$0\"; exit 0";
    command
        .args(["-c", script])
        .arg(Kubedrift::binary())
        .env("TERM", "xterm");
    let mut terminal = Terminal::spawn(&command, home, 80, 24);
    settle(&mut terminal);
    let pid = fs::read_to_string(terminal.home().join("pid")).expect("a process id");
    let pid = pid.trim().parse().ok().and_then(Pid::from_raw).expect("a process id");
    terminal.hang_up();
    let has_ended = (0..1000).any(|_| {
        thread::sleep(Duration::from_millis(10));
        !terminal.is_running()
    });
    if !has_ended {
        rustix::process::kill_process(pid, Signal::KILL).expect("a running program");
    }
    assert!(has_ended);
}

fn plain_terminals_get_only_what_they_know() {
    for name in ["vt100", "linux", "screen", "no-such-terminal"] {
        let mut terminal = Kubedrift::new(["--demo"]).env("TERM", name).terminal(80, 24);
        settle(&mut terminal);
        assert!(press(&mut terminal, &["j", "t"]).contains("revision"));
        let styles = styles(&terminal);
        assert!(styles.iter().all(|style| !style.contains(';')), "{name} got {styles:?}");
        assert_eq!(styles.contains(&"31".to_owned()), name != "vt100");
        assert_eq!(terminal.bytes().is_ascii(), name == "vt100");
    }
}

fn no_color_leaves_the_cursor_and_severities_visible() {
    let mut terminal = Kubedrift::new(["--demo"]).env("NO_COLOR", "1").terminal(80, 24);
    assert!(selected(&settle(&mut terminal)).starts_with("›ERR"));
    press(&mut terminal, &[":diff\r"]);
    let styles = styles(&terminal);
    assert!(
        styles
            .iter()
            .all(|style| ["0", "1", "4", "7"].contains(&style.as_str())),
        "{styles:?}"
    );
}

fn ascii_is_chosen_by_flag_or_by_locale() {
    for kubedrift in [
        Kubedrift::new(["--demo", "--ascii"]),
        Kubedrift::new(["--demo"]).env("LANG", "C"),
    ] {
        let (mut terminal, mut unicode) = (kubedrift.terminal(150, 40), demo(150, 40));
        settle(&mut terminal);
        for _ in 0..7 {
            let screen = press(&mut terminal, &[key::TAB]);
            let marks = press(&mut unicode, &[key::TAB]).matches('?').count();
            assert_eq!(
                screen.matches('?').count(),
                marks,
                "a symbol has no stand-in:\n{screen}"
            );
        }
        assert!(terminal.bytes().is_ascii());
    }
}

fn every_pane_survives_every_size() {
    let mut terminal = demo(80, 24);
    select(&mut terminal, "pay/ledger");
    for keys in [
        "", "?", "q!", "q\r", "E", "c", "qqy", "L", "qH", "\r", "\t", "\t", "\t", "\t", "\t",
    ] {
        let screen = press(&mut terminal, &[keys]);
        for (columns, rows) in [(1, 1), (0, 0), (3, 40), (200, 2), (0, 9), (41, 17), (141, 5), (12, 6)] {
            let before = terminal.bytes().len();
            terminal.resize(columns, rows);
            eventually("it is redrawn", || terminal.bytes().len() > before);
        }
        let again = settle(terminal.resize(80, 24).send("\x0c"));
        assert_eq!(selected(&again), selected(&screen));
    }
}

fn copy_goes_through_the_terminal_and_is_shown_bare() {
    let mut terminal = demo(80, 24);
    select(&mut terminal, "shop/checkout");
    press(&mut terminal, &["c"]);
    let written = written(&terminal);
    let sequence = Regex::new("\x1b]52;c;([^\x1b]+)\x1b\\\\")
        .expect("a pattern")
        .captures(&written)
        .expect("OSC 52");
    let copied = String::from_utf8(BASE64_STANDARD.decode(&sequence[1]).expect("base64")).expect("UTF-8");
    assert!(
        copied.contains("kubectl") && copied.contains("DEBUG_SKIP_AUTH"),
        "{copied}"
    );
    assert!(
        copied.lines().any(|line| line.len() > 80),
        "the fix must be long enough to wrap"
    );
    // The emulator joins the rows that it wrapped itself, as a mouse selection does.
    assert!(
        terminal.screen().contents().contains(&format!("\n{copied}\n")),
        "{}",
        terminal.text()
    );
}

fn scrolling_by_a_row_writes_little() {
    for keys in [&["y"][..], &["?"], &[":timeline\r"]] {
        let mut terminal = demo(80, 24);
        press(&mut terminal, keys);
        let screen = press(&mut terminal, &[&"j".repeat(20)]);
        let before = terminal.bytes().len();
        assert_eq!(press(&mut terminal, &[""]), screen);
        let settling = terminal.bytes().len() - before;
        assert_ne!(press(&mut terminal, &["j"]), screen);
        let bytes = terminal.bytes().len() - before - 2 * settling;
        // A second of a 9,600 baud line.
        assert!(bytes < 960, "{keys:?} wrote {bytes} bytes");
    }
}

fn unchanged_screen_writes_nothing() {
    let mut terminal = demo(80, 24);
    let start = terminal.bytes().len();
    press(&mut terminal, &[""]);
    let settling = terminal.bytes().len() - start;
    for _ in 0..5 {
        // Each of these draws a frame, and the cursor is already at the top.
        thread::sleep(Duration::from_millis(20));
        terminal.send("k");
    }
    settle(&mut terminal);
    assert_eq!(terminal.bytes().len() - start, 2 * settling);
}
