//! Every pane of the demo at both sizes. With `KUBEDRIFT_PICTURES=1`, these tests also draw the pictures in `docs/img`.

use std::path::Path;
use std::{env, fs};

use regex::{Captures, Regex};

use super::{demo, picture, press, select, text};
use crate::harness::{self, Trial, key};

const NARROW: (u16, u16) = (80, 24);
const WIDE: (u16, u16) = (160, 45);

/// A name, the release to select, and the keys to press there.
const SCREENS: &[(&str, &str, &[&str])] = &[
    ("releases", "", &[]),
    ("findings", "", &[key::TAB]),
    ("all-history", "", &[":history\r"]),
    ("versions", "", &[":versions\r"]),
    ("labels", "", &[":labels\r"]),
    ("diff", "", &[":diff\r"]),
    ("timeline", "", &[":timeline\r"]),
    ("help", "", &["?"]),
    ("status", "", &["!"]),
    ("unmanaged", "", &["U"]),
    ("incident-crash", "shop/wishlist", &[key::ENTER]),
    ("incident-version", "pay/ledger", &[key::ENTER]),
    ("incident-selector", "shop/search", &[key::ENTER]),
    ("incident-placeholder", "/dashboards", &[key::ENTER]),
    ("incident-boolean-label", "argocd/orders-vpa", &[key::ENTER]),
    ("explanation", "pay/ledger", &["E"]),
    ("history", "pay/ledger", &["H"]),
    ("objects", "shop/cart", &["o"]),
    ("hand-edit", "shop/cart", &[key::ENTER]),
    ("blame", "shop/cart", &[key::ENTER, "b"]),
    ("live-yaml", "shop/cart", &[key::ENTER, "y"]),
    ("copied", "shop/cart", &["c"]),
    ("values", "shop/cart", &["v"]),
    ("plan", "shop/cart", &["H", "j", "P"]),
    ("plan-copied", "shop/cart", &["H", "j", "P", "c"]),
    ("revision-diff", "shop/cart", &["H", key::ENTER]),
];

/// The screens that the docs show, and at what size.
const PICTURES: &[(&str, (u16, u16))] = &[
    ("releases", (110, 33)),
    ("incident-version", (110, 28)),
    ("incident-selector", (110, 26)),
    ("incident-placeholder", (110, 22)),
    ("incident-boolean-label", (110, 22)),
    ("history", (110, 28)),
    ("diff", (144, 30)),
    ("timeline", (110, 30)),
];

pub fn tests() -> Vec<Trial> {
    let snapshots = SCREENS.iter().flat_map(|&(name, ..)| {
        [NARROW, WIDE].map(|size| {
            let id = format!("{name}-{}x{}", size.0, size.1);
            harness::test(module_path!(), &id.clone(), move || {
                let screen = without_dates(&text(&open(name, size)));
                insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
                    insta::assert_snapshot!(id, screen);
                });
            })
        })
    });
    let wanted = if env::var_os("KUBEDRIFT_PICTURES").is_some() {
        PICTURES
    } else {
        &[]
    };
    let pictures = wanted.iter().map(|&(name, size)| {
        harness::test(module_path!(), &format!("picture-{name}"), move || {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/img");
            fs::create_dir_all(&folder).expect("a folder for pictures");
            fs::write(
                folder.join(format!("{name}.svg")),
                picture::svg(&open(name, size).screen()),
            )
            .expect("a picture");
        })
    });
    snapshots.chain(pictures).collect()
}

fn open(name: &str, (columns, rows): (u16, u16)) -> harness::Terminal {
    let (_, release, keys) = SCREENS
        .iter()
        .find(|screen| screen.0 == name)
        .expect("a screen of that name");
    let mut terminal = demo(columns, rows);
    select(&mut terminal, release);
    press(&mut terminal, keys);
    terminal
}

/// Recording the demo again moves every date, and keeps every age.
fn without_dates(screen: &str) -> String {
    let dates = Regex::new(r"(\d{4}-)?\d\d-\d\d[ T]\d\d:\d\d|\d{4}-\d\d-\d\d|\d\d:\d\d:\d\dZ").expect("a pattern");
    let seconds = Regex::new(r"#:\d\dZ").expect("a pattern");
    let blank = |found: &Captures| found[0].replace(|digit: char| digit.is_ascii_digit(), "#");
    let screen = dates.replace_all(screen, blank);
    seconds.replace_all(&screen, blank).into_owned()
}
