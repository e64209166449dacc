//! A hand-over note, to paste into a ticket as it is.
//!
//! Trackers turn `@name`, `#12` and anything like an address into a mention or a link even after a backslash, but never
//! inside code. So whatever is not a plain word goes into a code span or a fence that it cannot close.

use annotate_snippets::Renderer;

use super::outline::{Block, Entry, Evidence, Fact, Outline, Row};
use super::{Report, excerpt};
use crate::view::{Fix, Line, Overview};
use crate::wrap::words;

/// Reports every finding in scope. `info` says whether info findings are written out, or only counted.
pub fn check(overview: &Overview, info: bool) -> String {
    render(Report::Check { overview, info })
}

pub fn render(report: Report) -> String {
    let outline = Outline::of(report);
    let mut note = Note::default();
    note.paragraph(&format!("## kubedrift {}", outline.command));
    if let Some(verdict) = &outline.verdict {
        note.item(&format!("**Result:** {}: {}", verdict.word, prose(&verdict.detail)));
    }
    if let Some(scope) = &outline.scope {
        note.item(&format!("**Scope:** {}", prose(scope)));
    }
    for text in &outline.notes {
        note.item(&format!("**Note:** {}", prose(text)));
    }
    if !outline.gaps.is_empty() {
        note.paragraph("### Not checked");
    }
    for gap in &outline.gaps {
        let advice = gap.advice.as_deref().unwrap_or_default();
        note.item(&prose(&format!(
            "{}: {}. {advice}",
            gap.what,
            gap.reason.trim_end_matches('.')
        )));
    }
    if !outline.digest.is_empty() {
        note.paragraph("### Root causes");
    }
    for row in &outline.digest {
        if let [severity, release, what] = row.cells.as_slice() {
            note.item(&format!("{} ({severity}): {}", code(release), prose(what)));
        }
    }
    outline.body.iter().for_each(|block| note.block(block));
    note.text
}

#[derive(Default)]
struct Note {
    text: String,
    is_in_list: bool,
}

impl Note {
    fn block(&mut self, block: &Block) {
        match block {
            Block::Heading(title, about) => self.titled("###", title, about),
            Block::Entry(entry) => self.entry(entry),
            Block::Facts(facts) => self.facts(facts),
            Block::Table(header, rows) => rows.iter().for_each(|row| self.row(header, row)),
            Block::Grid(header, rows) => self.grid(header, rows),
            Block::Sides(from, to) => self.paragraph(&format!("`-` is {}; `+` is {}.", prose(from), prose(to))),
            Block::Section(title, about, lines) => {
                self.titled("####", title, about);
                self.diff(lines);
            }
            Block::Subheading(title) => self.paragraph(&format!("#### {title}")),
            Block::List(title, items) => {
                self.block(&Block::Subheading(title));
                for item in items {
                    self.item(&prose(item));
                }
            }
            Block::Prose(text) => text
                .split("\n\n")
                .for_each(|paragraph| self.paragraph(&prose(paragraph))),
            Block::Code(text) => self.fenced("text", text),
            Block::Chart(_, caption) => self.paragraph(&prose(caption)),
        }
    }

    fn titled(&mut self, level: &str, title: &str, about: &str) {
        self.paragraph(&format!("{level} {}", code(title)));
        self.paragraph(&prose(about));
    }

    fn entry(&mut self, entry: &Entry) {
        let (severity, rule) = (entry.severity.name(), entry.rule);
        let level = if entry.depth == 0 { "####" } else { "##### consequence:" };
        self.paragraph(&format!("{level} {severity} `{rule}`"));
        self.paragraph(&prose(entry.message));
        self.facts(&entry.facts);
    }

    fn grid(&mut self, header: &[String], rows: &[Row]) {
        // In a table, a bar ends its cell even inside a code span.
        let line = |cells: &[String]| {
            let cells: Vec<_> = cells.iter().map(|cell| prose(cell).replace('|', "\\|")).collect();
            format!("| {} |", cells.join(" | "))
        };
        let mut lines = vec![line(header), "|---".repeat(header.len()) + "|"];
        lines.extend(rows.iter().map(|row| line(&row.cells)));
        self.paragraph(&lines.join("\n"));
    }

    /// Writes a row as a paragraph. A table cell cannot hold the evidence, and trackers disagree on how `|` is
    /// escaped in one.
    fn row(&mut self, header: &[&str], row: &Row) {
        let Some((what, cells)) = row.cells.split_last() else {
            return;
        };
        let cells = header
            .iter()
            .zip(cells)
            .map(|(name, cell)| format!("{} {}", name.to_lowercase().replace("utc", "UTC"), code(cell)));
        self.paragraph(&format!("{}: {}", cells.collect::<Vec<_>>().join(", "), prose(what)));
        self.facts(&row.facts);
    }

    fn facts(&mut self, facts: &[Fact]) {
        for (heading, evidence) in facts {
            let inline = match evidence {
                // A tool's own error is mostly punctuation.
                Evidence::Prose(text) if heading.ends_with(" said") => Some(code(text)),
                Evidence::Prose(text) if !text.contains('\n') => Some(prose(text)),
                Evidence::Fix(fix) if fix.is_prose() => Some(prose(&fix.to_string())),
                Evidence::Literal(text, _) if !text.contains('\n') => Some(code(text)),
                Evidence::Diff(diff) => {
                    self.item(&format!("**{heading}:** {}", prose(&diff.legend())));
                    self.set_apart(evidence);
                    continue;
                }
                _ => None,
            };
            match (&**heading, inline) {
                ("", Some(inline)) => self.list_line("  - ", &inline),
                (_, Some(inline)) => self.item(&format!("**{heading}:** {inline}")),
                ("", None) => self.set_apart(evidence),
                (_, None) => {
                    self.item(&format!("**{heading}:**"));
                    self.set_apart(evidence);
                }
            }
        }
    }

    fn set_apart(&mut self, evidence: &Evidence) {
        match evidence {
            Evidence::Prose(text) | Evidence::Literal(text, _) => self.fenced("text", text),
            Evidence::Diff(diff) => {
                self.diff(diff.lines);
                if let Some(rest) = diff.rest() {
                    self.list_line("  - ", &prose(&rest));
                }
            }
            Evidence::Mark(mark) => {
                let (text, carets) = excerpt::marked(mark, usize::MAX);
                self.fenced("text", &format!("{text}\n{carets} {}", mark.reason));
            }
            Evidence::Snippet(snippet, mark) => {
                self.fenced("text", &excerpt::snippet(snippet, *mark, &Renderer::plain()));
            }
            Evidence::Fix(fix) => self.fix(fix),
        }
    }

    /// Writes a fix. Words stay outside the fence, so that all that is in it can be pasted.
    fn fix(&mut self, fix: &Fix) {
        for run in fix.0.chunk_by(|one, next| one.is_prose() == next.is_prose()) {
            let run = Fix(run.to_vec());
            if run.is_prose() {
                self.paragraph(&prose(&run.to_string()));
            } else {
                self.fenced(if run.has_command() { "sh" } else { "text" }, &run.for_clipboard());
            }
        }
    }

    fn diff(&mut self, lines: &[Line]) {
        if !lines.is_empty() {
            self.fenced(
                "diff",
                &lines
                    .iter()
                    .flat_map(|line| [excerpt::sign(line), &line.text, "\n"])
                    .collect::<String>(),
            );
        }
    }

    fn fenced(&mut self, language: &str, text: &str) {
        let fence = "`".repeat(longest_backtick_run(text).max(2) + 1);
        self.paragraph(&format!("{fence}{language}\n{}\n{fence}", text.trim_end_matches('\n')));
    }

    fn item(&mut self, markdown: &str) {
        self.list_line("- ", markdown);
    }

    fn list_line(&mut self, bullet: &str, markdown: &str) {
        if !self.is_in_list {
            self.text.push('\n');
        }
        self.text.extend([bullet, markdown, "\n"]);
        self.is_in_list = true;
    }

    fn paragraph(&mut self, markdown: &str) {
        if !markdown.is_empty() {
            self.text
                .extend([if self.text.is_empty() { "" } else { "\n" }, markdown, "\n"]);
            self.is_in_list = false;
        }
    }
}

/// Returns one line of Markdown that shows the text, and means nothing else.
fn prose(text: &str) -> String {
    let text = text.replace(['\n', '\t'], " ");
    let words = words(&text).map(str::trim).filter(|word| !word.is_empty());
    let words: Vec<_> = words
        .enumerate()
        .map(|(position, word)| Word::read(word, position == 0))
        .collect();
    let share_a_span =
        |one: &Word, next: &Word| one.is_code && next.is_code && one.close.is_empty() && next.open.is_empty();
    let written = words.chunk_by(share_a_span).map(|run| {
        let cores = run.iter().map(|word| word.core).collect::<Vec<_>>().join(" ");
        let (first, last) = (&run[0], &run[run.len() - 1]);
        format!(
            "{}{}{}",
            first.open,
            if first.is_code { code(&cores) } else { cores },
            last.close
        )
    });
    written.collect::<Vec<_>>().join(" ")
}

/// A word, and the harmless punctuation around it.
struct Word<'a> {
    open: &'a str,
    core: &'a str,
    close: &'a str,
    is_code: bool,
}

impl Word<'_> {
    fn read(word: &str, is_first: bool) -> Word<'_> {
        let unopened = word.trim_start_matches(['(', '"']);
        let core = unopened.trim_end_matches([')', '"', '.', ',', ';', ':']);
        let (open, close) = (&word[..word.len() - unopened.len()], &unopened[core.len()..]);
        if let Some(quoted) = core.strip_prefix('`').and_then(|core| core.strip_suffix('`')) {
            return Word {
                open,
                core: quoted,
                close,
                is_code: true,
            };
        }
        if core.is_empty() || core.contains(['(', ')', '"']) {
            return Word {
                open: "",
                core: word,
                close: "",
                is_code: true,
            };
        }
        let could_start_a_list = is_first && !close.is_empty();
        let is_number = core.chars().all(|c| c.is_ascii_digit()) && !could_start_a_list;
        let is_plain =
            core.starts_with(char::is_alphabetic) && core.chars().all(|c| c.is_alphabetic() || "-'".contains(c));
        Word {
            open,
            core,
            close,
            is_code: !is_number && !is_plain,
        }
    }
}

fn code(text: &str) -> String {
    let text = text.replace('\n', " ");
    let ticks = "`".repeat(longest_backtick_run(&text) + 1);
    // A renderer takes one space off each end.
    let pad = if text.is_empty() || text.starts_with(['`', ' ']) || text.ends_with('`') {
        " "
    } else {
        ""
    };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_words_and_code_spans_read_as_they_did() {
        let sentence = "Helm's 2 hand-made edits (see `helm get values`), \"both\" kept.";
        assert_eq!(prose(sentence), sentence);
    }

    #[test]
    fn markup_links_and_mentions_become_code() {
        let cases = [
            ("ping @oncall about #12", "ping `@oncall` about `#12`"),
            (
                "see www.example.com, or me@example.com.",
                "see `www.example.com`, or `me@example.com`.",
            ),
            ("![x](https://example.com)", "`![x](https://example.com)`"),
            ("<b>*bold*</b> &amp; :tada:", "`<b>*bold*</b> &amp`; `:tada`:"),
            ("1. first\n# title\n---", "`1`. first `#` title `---`"),
            ("a ` @b", "a `` ` @b ``"),
            ("`a`@b`c`", "``a`@b`c``"),
        ];
        for (text, markdown) in cases {
            assert_eq!(prose(text), markdown);
        }
    }

    #[test]
    fn text_cannot_close_its_fence() {
        let mut note = Note::default();
        note.fenced("text", "````\n@oncall");
        assert_eq!(note.text, "`````text\n````\n@oncall\n`````\n");
    }
}
