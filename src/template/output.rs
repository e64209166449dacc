//! A template's output, with the line of the chart that each of its lines came from.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::datum::{UNKNOWN, is_unknown};
use crate::model::{Declared, Path, Str, TemplateLine, Value};
use crate::sources::manifest;
use crate::yaml;

#[derive(Default)]
pub struct Output {
    pub text: String,
    /// The template line behind each line of `text` that has been begun. A blank line has none.
    origins: Vec<Option<TemplateLine>>,
}

/// The lines of the templates that an action has included, which it may indent before it prints them.
#[derive(Default)]
pub struct Included(HashMap<Str, VecDeque<TemplateLine>>);

impl Output {
    /// Appends text. `origin` is given the number of each line within `text`, and that line.
    pub fn write(&mut self, text: &str, mut origin: impl FnMut(usize, &str) -> TemplateLine) {
        for (number, line) in text.split('\n').enumerate() {
            if number > 0 || self.origins.is_empty() {
                self.origins.push(None);
            }
            if let Some(unset @ None) = self.origins.last_mut()
                && !line.trim().is_empty()
            {
                *unset = Some(origin(number, line));
            }
        }
        self.text += text;
    }

    /// Empties the lines of which nothing is known, so that the rest reads as YAML.
    pub fn without_unknown_lines(self) -> Output {
        if !is_unknown(&self.text) {
            return self;
        }
        let lines = self.text.split('\n').map(|line| {
            if line.trim_start().starts_with(UNKNOWN) {
                ""
            } else {
                line
            }
        });
        Output {
            text: lines.collect::<Vec<_>>().join("\n"),
            origins: self.origins,
        }
    }

    /// Returns the objects in the output, or `None` if a part of it is not YAML.
    pub fn objects(&self) -> Option<Vec<Declared>> {
        let read = manifest::read(&self.text);
        read.unreadable.is_empty().then_some(read.objects)
    }

    /// The line that prints a field of the object that `is_wanted`, or else the nearest field above it.
    pub fn origin_of(&self, is_wanted: impl Fn(&Value) -> bool, path: &Path) -> Option<TemplateLine> {
        yaml::documents(&self.text).find_map(|document| {
            let body = document.parsed.ok().map(|parsed| parsed.value).filter(&is_wanted)?;
            let mut above = (1..=path.0.len()).rev().map(|length| Path(path.0[..length].to_vec()));
            let printed = above.find(|path| path.find(&body).is_some())?;
            let start = document.range.start + yaml::locate(&self.text[document.range], &printed)?.start;
            self.origins.get(self.text[..start].matches('\n').count())?.clone()
        })
    }
}

impl Included {
    pub fn add(&mut self, output: &Output) {
        for (line, origin) in output.text.split('\n').zip(&output.origins) {
            self.0.entry(line.trim().into()).or_default().extend(origin.clone());
        }
    }

    pub fn take(&mut self, line: &str) -> Option<TemplateLine> {
        self.0.get_mut(line.trim())?.pop_front()
    }
}
