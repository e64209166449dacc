//! What keys do, on the demo.

use std::fs;

use super::{demo, press, select, selected, settle, text};
use crate::harness::{Kubedrift, Trial, key};
use crate::tests;

const CTRL_S: &str = "\x13";
const CTRL_Z: &str = "\x1a";

pub fn tests() -> Vec<Trial> {
    tests![
        first_screen_names_the_worst_release_and_its_cause,
        filter_narrows_the_list_until_it_is_cleared,
        faults_only_hides_healthy_releases,
        cursor_keeps_its_row_when_the_order_changes,
        chain_unfolds_under_its_root_cause,
        going_back_returns_to_the_same_row,
        marked_revision_is_compared_with_another,
        search_finds_a_line_of_yaml,
        evidence_of_a_failed_upgrade_is_from_the_failed_revision,
        yaml_opens_at_the_field_that_drifted,
        template_opens_at_the_line_that_prints_the_edited_field,
        defaults_open_beside_the_values,
        keys_that_destroy_in_k9s_do_nothing,
        release_on_the_command_line_is_opened,
        report_is_saved_without_overwriting,
        failed_switch_says_why_and_keeps_the_view,
        no_run_of_keys_breaks_it,
    ]
}

fn first_screen_names_the_worst_release_and_its_cause() {
    let screen = demo(80, 24).text();
    let row = selected(&screen);
    assert!(
        row.contains("ERR") && row.contains("shop/wishlist") && row.contains("down: OOMKilled"),
        "{screen}"
    );
}

fn filter_narrows_the_list_until_it_is_cleared() {
    let mut terminal = demo(80, 24);
    let screen = press(&mut terminal, &["/LEDG\r"]);
    assert!(
        selected(&screen).contains("pay/ledger") && !screen.contains("shop/cart"),
        "{screen}"
    );
    let cells = terminal.screen();
    let cells = (0..24)
        .flat_map(|row| (0..80).map(move |column| (row, column)))
        .filter_map(|(y, x)| cells.cell(y, x));
    let marked: String = cells
        .filter(|cell| cell.underline())
        .map(vt100::Cell::contents)
        .collect();
    assert_eq!(marked, "ledg");
    terminal.send(key::ESC).wait_for("shop/cart");
    assert!(selected(&settle(&mut terminal)).contains("pay/ledger"));
    assert!(press(&mut terminal, &["/no such thing\r"]).contains("Nothing matches"));
}

fn faults_only_hides_healthy_releases() {
    let mut terminal = demo(160, 45);
    assert!(text(&terminal).contains("shop/sessions"));
    let screen = press(&mut terminal, &[CTRL_Z]);
    assert!(!screen.contains("shop/sessions") && screen.contains("shop/cart") && screen.contains("faults only"));
}

fn cursor_keeps_its_row_when_the_order_changes() {
    let mut terminal = demo(160, 45);
    select(&mut terminal, "shop/cart");
    let place = |screen: &str| screen.lines().position(|row| row.starts_with('›'));
    let (before, after) = (text(&terminal), press(&mut terminal, &["A"]));
    assert!(
        selected(&after).contains("shop/cart") && place(&before) != place(&after),
        "{after}"
    );
}

fn chain_unfolds_under_its_root_cause() {
    let mut terminal = demo(120, 40);
    let branches = |screen: &str| screen.lines().filter(|row| row.contains('└')).count();
    assert_eq!(branches(&press(&mut terminal, &[key::TAB, "/ledger\r"])), 0);
    assert!(selected(&text(&terminal)).contains("1.4.4+1"));
    assert!(branches(&press(&mut terminal, &[" "])) >= 2);
    let folded = press(&mut terminal, &["j", " "]);
    assert!(
        branches(&folded) == 0 && selected(&folded).contains("1.4.4+1"),
        "{folded}"
    );
}

fn going_back_returns_to_the_same_row() {
    let mut terminal = demo(80, 24);
    select(&mut terminal, "shop/cart");
    let before = text(&terminal);
    assert!(selected(&press(&mut terminal, &[key::ENTER, key::ENTER])).contains("cart:1.15.3"));
    assert_eq!(press(&mut terminal, &["q", "q"]), before);
}

fn marked_revision_is_compared_with_another() {
    let mut terminal = demo(100, 40);
    select(&mut terminal, "shop/cart");
    let screen = press(&mut terminal, &["H", " ", "G", key::ENTER]);
    assert!(screen.contains("- rev 1") && screen.contains("+ rev 3"), "{screen}");
    assert!(press(&mut terminal, &["v"]).contains("CART_TTL"));
}

fn evidence_of_a_failed_upgrade_is_from_the_failed_revision() {
    let mut terminal = demo(80, 24);
    select(&mut terminal, "pay/ledger");
    for opening in ["y", "d"] {
        let screen = press(&mut terminal, &["f", opening]);
        assert!(
            screen.contains("rev 3 (failed)") && screen.contains("chart: ledger-1.4.4+1"),
            "{screen}"
        );
        press(&mut terminal, &["q", "q"]);
    }
    select(&mut terminal, "/dashboards");
    assert!(press(&mut terminal, &["v"]).contains("- global.fleet.clusterLabels.dashboards-host"));
    assert!(press(&mut terminal, &["q", "f", ":diff\r"]).contains("rev 2 failed"));
}

fn yaml_opens_at_the_field_that_drifted() {
    let mut terminal = demo(80, 24);
    select(&mut terminal, "shop/cart");
    let screen = press(&mut terminal, &["f", "y"]);
    assert!(
        screen
            .lines()
            .any(|row| row.starts_with("›kubectl-set") && row.contains("image:")),
        "{screen}"
    );
}

fn search_finds_a_line_of_yaml() {
    let mut terminal = demo(80, 24);
    select(&mut terminal, "shop/cart");
    let first = press(&mut terminal, &["y", "/memory\r"]);
    let second = press(&mut terminal, &["n"]);
    assert!(selected(&first).contains("memory") && selected(&second).contains("memory"));
    assert_ne!(selected(&first), selected(&second));
    assert_eq!(selected(&press(&mut terminal, &["N"])), selected(&first));
}

fn template_opens_at_the_line_that_prints_the_edited_field() {
    let mut terminal = demo(160, 45);
    select(&mut terminal, "shop/cart");
    press(&mut terminal, &["f"]);
    select(&mut terminal, "image changed");
    let screen = press(&mut terminal, &["T"]);
    assert!(
        selected(&screen).contains("image:") && selected(&screen).contains(".Values"),
        "{screen}"
    );
}

fn defaults_open_beside_the_values() {
    let mut terminal = demo(160, 45);
    select(&mut terminal, "shop/cart");
    let screen = press(&mut terminal, &["v", "a"]);
    assert!(
        screen
            .lines()
            .any(|row| row.contains("the chart's defaults") && row.contains("user's values")),
        "{screen}"
    );
    assert!(press(&mut terminal, &["a"]).contains("without the chart's defaults"));
}

fn keys_that_destroy_in_k9s_do_nothing() {
    let mut terminal = demo(80, 24);
    assert_eq!(text(&terminal), press(&mut terminal, &["\x04", "\x0b", "e"]));
}

fn release_on_the_command_line_is_opened() {
    let screen = settle(&mut Kubedrift::new(["--demo", "ledger"]).terminal(80, 24));
    assert!(
        screen.contains("pay/ledger") && selected(&screen).contains("1.4.4+1"),
        "{screen}"
    );
}

fn report_is_saved_without_overwriting() {
    let mut terminal = demo(80, 24);
    // On a release that is down, the key saves that release's incident note instead.
    press(&mut terminal, &["G"]);
    for _ in 0..2 {
        settle(terminal.send(CTRL_S).wait_for("Saved the report as"));
    }
    let files = fs::read_dir(terminal.home())
        .expect("a folder")
        .map(|entry| entry.expect("an entry").path());
    let reports: Vec<_> = files.map(|path| fs::read_to_string(path).expect("a report")).collect();
    let printed = Kubedrift::new(["check", "--demo", "-o", "markdown"]).run().stdout;
    assert_eq!(reports, [printed.clone(), printed]);
}

fn failed_switch_says_why_and_keeps_the_view() {
    let mut terminal = demo(80, 24);
    let before = text(&terminal);
    terminal.send(":ctx staging\r").wait_for("Cannot switch");
    assert_eq!(press(&mut terminal, &["q"]), before);
}

fn no_run_of_keys_breaks_it() {
    let keys: Vec<char> = "jjjkgGhlJK\t\t\r\r\rnNiASpfHdtoyvbE !?aswTLmcx\x06\x02\x1a"
        .chars()
        .collect();
    let mut random = fastrand::Rng::with_seed(3);
    let mut terminal = demo(150, 30);
    for round in 0..150 {
        let run: String = (0..random.usize(1..8))
            .map(|_| keys[random.usize(..keys.len())])
            .collect();
        // The last key answers whatever was asked.
        terminal.send(&run).send(if round % 3 == 0 { "\x1b\x0c" } else { "y" });
        settle(&mut terminal);
    }
    assert!(terminal.send(key::CTRL_C).wait_for_exit().success());
}
