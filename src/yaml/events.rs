//! Yields the parser's events for one document. It limits the depth, and refuses the input that the parser panics on.

use std::io::{BufReader, Chain, Read};
use std::ops::Range;
use std::sync::LazyLock;

use libyaml_safer::{Encoding, EventData, Mark, Parser};
use regex::{Captures, Regex};

use super::{Error, MAX_DEPTH, Problem, count_lines};

pub(super) struct Events<'a> {
    text: &'a str,
    /// The length of the byte-order mark, which the parser never sees.
    skipped: usize,
    parser: Parser<BufReader<Chain<&'a [u8], &'a [u8]>>>,
    depth: usize,
    /// The bytes of the latest event.
    span: Range<usize>,
}

impl<'a> Events<'a> {
    /// Starts to read a document. It also returns the first event of the document's root, unless the document is empty.
    pub fn open(text: &'a str) -> Result<(Events<'a>, Option<EventData>), Error> {
        refuse_tag_before_comma(text)?;
        let mut events = Events::new(text);
        loop {
            match events.next()? {
                EventData::StreamStart { .. } | EventData::DocumentStart { .. } => {}
                EventData::StreamEnd => return Ok((events, None)),
                root => return Ok((events, Some(root))),
            }
        }
    }

    fn new(text: &'a str) -> Events<'a> {
        let body = text.strip_prefix('\u{feff}').unwrap_or(text);
        // kubectl ends the last line too, and the parser panics on some that are left open.
        let ending: &[u8] = if body.ends_with('\n') { b"" } else { b"\n" };
        let mut parser = Parser::new();
        parser.set_encoding(Encoding::Utf8);
        // The parser widens all that it is handed to four bytes a character, so it gets a little at a time.
        parser.set_input(BufReader::with_capacity(4096, body.as_bytes().chain(ending)));
        Events {
            text,
            skipped: text.len() - body.len(),
            parser,
            depth: 0,
            span: 0..0,
        }
    }

    pub fn next(&mut self) -> Result<EventData, Error> {
        let event = self.parser.parse().map_err(|error| self.syntax_error(&error))?;
        self.span = self.offset(event.start_mark)..self.offset(event.end_mark);
        match event.data {
            EventData::MappingStart { .. } | EventData::SequenceStart { .. } => self.depth += 1,
            EventData::MappingEnd | EventData::SequenceEnd => self.depth -= 1,
            _ => {}
        }
        if self.depth > MAX_DEPTH {
            Err(self.error(Problem::TooDeep))
        } else {
            Ok(event.data)
        }
    }

    /// Returns the first event of the open collection's next key or item, or `None` at its end.
    pub fn child(&mut self) -> Result<Option<EventData>, Error> {
        Ok(Some(self.next()?).filter(|event| !matches!(event, EventData::MappingEnd | EventData::SequenceEnd)))
    }

    /// How many collections are open.
    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    pub fn error(&self, problem: Problem) -> Error {
        self.error_at(self.span.start, problem)
    }

    pub fn error_at(&self, offset: usize, problem: Problem) -> Error {
        // The end of the text belongs to its last line.
        let offset = offset.min(self.text.len().saturating_sub(1));
        Error {
            line: 1 + count_lines(&self.text.as_bytes()[..offset]),
            problem,
        }
    }

    fn syntax_error(&self, error: &libyaml_safer::Error) -> Error {
        // The parser notices an unclosed key or quote far from the line that has to be corrected.
        let is_unclosed = matches!(
            error.context(),
            Some("while scanning a simple key" | "while scanning a quoted scalar")
        );
        let mark = if is_unclosed {
            error.context_mark()
        } else {
            error.problem_mark()
        };
        let offset = mark
            .map(|mark| self.offset(mark))
            .or_else(|| self.text.find(is_forbidden));
        self.error_at(offset.unwrap_or_default(), Problem::Syntax(error.problem()))
    }

    fn offset(&self, mark: Mark) -> usize {
        usize::try_from(mark.index).map_or(self.text.len(), |index| self.text.len().min(self.skipped + index))
    }
}

/// Whether YAML allows the character only as an escape.
pub(super) fn is_forbidden(c: char) -> bool {
    c.is_control() && !matches!(c, '\t' | '\n' | '\r' | '\u{85}') || matches!(c, '\u{fffe}' | '\u{ffff}')
}

/// libyaml-safer 0.3 panics on `[!tag, b]`. Only it can tell a tag from the same text in a string, so it is first given
/// a copy with `@` for each such `!`: harmless in a string, and an error where a tag would start.
fn refuse_tag_before_comma(text: &str) -> Result<(), Error> {
    static TAG_AND_COMMA: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"!(<[!-=?-~]*>|[0-9A-Za-z_;/?:@&=+$.%!~*'()-]*),").expect("the pattern is valid"));
    if !TAG_AND_COMMA.is_match(text) {
        return Ok(());
    }
    let defused = TAG_AND_COMMA.replace_all(text, |found: &Captures| found[0].replace('!', "@"));
    let mut events = Events::new(&defused);
    while !matches!(events.next()?, EventData::DocumentEnd { .. } | EventData::StreamEnd) {}
    Ok(())
}
