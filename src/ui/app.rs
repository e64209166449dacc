//! What keys do, beyond what each pane does with them, and how a frame is put together.

use std::sync::Arc;
use std::time::Duration;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::choices::Wanted;
use super::command::Command;
use super::connection::Connection;
use super::data::{Data, Settings};
use super::navigation::{Navigation, Tab};
use super::panes::{Blame, Copied, DocumentPane, Explanation, Focus, Help, Notice, Outcome, Page, Status, Unmanaged};
use super::prompt::{Prompt, Purpose, Typed};
use super::widgets::{Canvas, Filter, split_top, text};
use super::{ContextNames, Target, chrome, theme};
use crate::mask;
use crate::model::{ObjectKey, SourceId, Str};
use crate::session::Session;
use crate::view::{Answer, Finding, Freshness, Impact, Overview, Planned, Question, Side, Subject};

pub struct App {
    pub connection: Connection,
    context_names: ContextNames,
    navigation: Navigation,
    settings: Settings,
    footer: Footer,
    /// The release whose note is saved once its timeline has arrived.
    saving: Option<SourceId>,
}

/// What the last row holds.
enum Footer {
    Keys,
    /// A message, which stays until the next key.
    Message(String),
    Prompt(Prompt),
    /// A request for confirmation before a value is revealed.
    Confirm(Question),
}

/// What a key needs done outside the application's own state.
pub enum Effect {
    Copy(String),
    /// Saves the overview, with the timeline if it is of one release that is down.
    Save(Arc<Overview>, Option<Arc<Answer>>),
    Repaint,
    Suspend,
    Quit,
}

impl App {
    pub fn new(connection: Connection, context_names: ContextNames, source: Option<SourceId>, shows_plan: bool) -> App {
        let mut navigation = Navigation::new();
        if shows_plan {
            navigation.show(Tab::Diff);
        }
        if let Some(source) = source {
            navigation.open(source, Tab::Findings);
        }
        App {
            connection,
            context_names,
            navigation,
            settings: Settings::default(),
            footer: Footer::Keys,
            saving: None,
        }
    }

    /// Draws a frame. Returns how soon the frame goes out of date by itself.
    pub fn draw(&mut self, canvas: &mut Canvas) -> Option<Duration> {
        let area = canvas.buffer.area;
        if matches!(&self.footer, Footer::Message(message) if text::width(message) + 2 > area.width.into() && area.height > 4)
            && let Footer::Message(text) = std::mem::replace(&mut self.footer, Footer::Keys)
        {
            self.navigation.push(Box::new(Page::new(Notice {
                heading: String::new(),
                text,
            })));
        }
        let data = self.data();
        let (header, rest) = split_top(area, 1);
        let (tabs, rest) = split_top(rest, u16::from(area.height >= 8));
        let (body, footer) = split_top(rest, rest.height.saturating_sub(1));
        chrome::header(canvas, header, self.navigation.level(), &data);
        chrome::tabs(canvas, tabs, self.navigation.level(), &data);
        self.navigation.pane_mut().draw(canvas, body, &data);
        if let Footer::Prompt(prompt) = &self.footer {
            prompt.draw_choices(canvas, body, &self.namespaces());
        }
        self.draw_footer(canvas, footer, &data);
        data.shelf_life()
    }

    pub fn press(&mut self, key: KeyEvent) -> Option<Effect> {
        let command = Command::for_key(key);
        if command == Some(Command::Quit) {
            return Some(Effect::Quit);
        }
        // Over a slow link, Esc and the next key arrive together and read as that key with Alt.
        if key.modifiers.contains(KeyModifiers::ALT)
            && matches!(key.code, KeyCode::Char(_) | KeyCode::Enter | KeyCode::Tab)
        {
            self.press(KeyCode::Esc.into());
            return self.press(KeyEvent {
                modifiers: key.modifiers - KeyModifiers::ALT,
                ..key
            });
        }
        match std::mem::replace(&mut self.footer, Footer::Keys) {
            Footer::Prompt(prompt) => self.type_into(prompt, key),
            Footer::Confirm(question) => {
                if matches!(key.code, KeyCode::Char('y' | 'Y')) {
                    self.navigation.push(Box::new(DocumentPane::new(question)));
                }
                None
            }
            Footer::Keys | Footer::Message(_) => self.run(command?),
        }
    }

    pub fn opened(&mut self, serial: u64, session: anyhow::Result<Session>) {
        match self.connection.adopt(serial, session) {
            Ok(true) => self.navigation = Navigation::new(),
            Ok(false) => {}
            Err(error) => {
                let notice = Notice {
                    heading: "Cannot switch, so the view has not changed".to_owned(),
                    text: mask::text(&format!("{error:#}")).to_string(),
                };
                self.navigation.push(Box::new(Page::new(notice)));
            }
        }
    }

    pub fn say(&mut self, message: &str) {
        self.footer = Footer::Message(mask::text(message).to_string());
    }

    /// Brings the questions and the pane in sight up to date.
    fn data(&mut self) -> Data {
        let mut questions = self.navigation.questions();
        questions.extend(self.saving.as_ref().map(timeline_of));
        if matches!(&self.footer, Footer::Prompt(prompt) if prompt.wanted() == Some(Wanted::Namespace)) {
            questions.push(Question::Namespaces);
        }
        self.connection.keep_asking(questions);
        let data = self
            .connection
            .data(self.navigation.pane().question().as_ref(), self.settings);
        self.navigation.pane_mut().update(&data);
        data
    }

    /// What `:ns` can take, as far as that has been read.
    fn namespaces(&self) -> Vec<String> {
        let mut names = vec!["all".to_owned()];
        let data = self.connection.data(Some(&Question::Namespaces), self.settings);
        if let Some(Answer::Namespaces(namespaces)) = data.answer.as_deref() {
            names.extend(namespaces.iter().map(Str::to_string));
        }
        names
    }

    fn draw_footer(&self, canvas: &mut Canvas, area: Rect, data: &Data) {
        match &self.footer {
            Footer::Prompt(prompt) => prompt.draw(canvas, area),
            Footer::Message(message) => canvas.line(area, &Line::styled(format!(" {message}"), theme::STRONG)),
            Footer::Confirm(_) => {
                let question = Span::styled(
                    " Show this value, unmasked, on your screen? ",
                    theme::DOUBTFUL.patch(theme::STRONG),
                );
                canvas.line(
                    area,
                    &vec![question, theme::quiet("<y> shows it, any other key does not")].into(),
                );
            }
            Footer::Keys if self.connection.is_switching() => {
                canvas.line(area, &Line::styled(" Connecting…", theme::STRONG));
            }
            Footer::Keys => {
                let pane = self.navigation.pane();
                let leave = match pane.filter() {
                    Some(filter) if !filter.is_empty() => (Command::Escape, "clear"),
                    _ if self.navigation.is_at_top() => (Command::Back, "quit"),
                    _ => (Command::Escape, "back"),
                };
                chrome::key_bar(canvas, area, &pane.offers(data), leave, pane.position());
            }
        }
    }

    fn type_into(&mut self, mut prompt: Prompt, key: KeyEvent) -> Option<Effect> {
        let is_cancelled = key.code == KeyCode::Esc || key.code == KeyCode::Backspace && prompt.text().is_empty();
        match (prompt.purpose, key.code) {
            (Purpose::Filter, _) if is_cancelled => self.filter(""),
            (Purpose::Command, KeyCode::Tab | KeyCode::BackTab) => {
                prompt.complete(&self.namespaces(), key.code == KeyCode::BackTab);
                self.footer = Footer::Prompt(prompt);
            }
            // The choices stay in sight, and what is typed next is the name.
            (Purpose::Command, KeyCode::Enter) if prompt.lacks_name() => {
                if !prompt.text().ends_with(' ') {
                    prompt.edit(KeyCode::Char(' ').into());
                }
                self.footer = Footer::Prompt(prompt);
            }
            (Purpose::Command, KeyCode::Enter) if !prompt.text().trim().is_empty() => match Typed::parse(prompt.text())
            {
                Ok(typed) => return self.obey(typed),
                Err(advice) => self.say(&advice),
            },
            _ if is_cancelled || key.code == KeyCode::Enter => {}
            (purpose, _) => {
                prompt.edit(key);
                if purpose == Purpose::Filter {
                    self.filter(prompt.text());
                }
                self.footer = Footer::Prompt(prompt);
            }
        }
        None
    }

    fn filter(&mut self, typed: &str) {
        let data = self.data();
        self.navigation.pane_mut().set_filter(Filter::new(typed), &data);
    }

    fn obey(&mut self, typed: Typed) -> Option<Effect> {
        match typed {
            Typed::Namespaces(namespaces) => self.switch_namespaces(namespaces),
            Typed::Context(context) => self.connection.switch(Target {
                context: Some(context),
                namespaces: None,
            }),
            Typed::Tab(tab) => self.navigation.show(tab),
            Typed::Help => return self.run(Command::Help),
            Typed::Suspend => return Some(Effect::Suspend),
            Typed::Quit => return Some(Effect::Quit),
        }
        None
    }

    fn switch_namespaces(&mut self, namespaces: Vec<Str>) {
        self.connection.switch(Target {
            namespaces: Some(namespaces),
            ..self.connection.target().clone()
        });
    }

    /// Offers a command to the pane, then to what its cursor is on, and then to the application.
    fn run(&mut self, command: Command) -> Option<Effect> {
        let data = self.data();
        let outcome = match self.navigation.pane_mut().handle(command, &data) {
            Outcome::Passed => self
                .focus(&data)
                .map_or(Outcome::Passed, |focus| open(command, focus, &data)),
            outcome => outcome,
        };
        match outcome {
            Outcome::Passed => return self.run_anywhere(command, &data),
            Outcome::Instead(command) => return self.run(command),
            Outcome::Done => {}
            Outcome::Say(message) => self.say(&message),
            Outcome::Open(source, tab) => self.navigation.open(source, tab),
            Outcome::Push(page) => self.navigation.push(page),
        }
        None
    }

    fn run_anywhere(&mut self, command: Command, data: &Data) -> Option<Effect> {
        let pane = self.navigation.pane();
        match command {
            Command::NextTab | Command::Right => self.navigation.turn(1),
            Command::PreviousTab | Command::Left => self.navigation.turn(Tab::ALL.len() - 1),
            Command::Escape if pane.filter().is_some_and(|filter| !filter.is_empty()) => self.filter(""),
            _ if pane.closing_command() == Some(command) => self.navigation.back(),
            Command::Escape | Command::Back if !self.navigation.is_at_top() => self.navigation.back(),
            Command::Escape => self.navigation.show(Tab::Releases),
            Command::Back => return Some(Effect::Quit),
            Command::Filter if pane.filter().is_some() => self.footer = Footer::Prompt(Prompt::for_filter()),
            Command::Prompt => self.footer = Footer::Prompt(Prompt::for_command((self.context_names)())),
            Command::Faults => self.settings.faults_only ^= true,
            Command::Info => self.settings.shows_info ^= true,
            Command::ByAge | Command::BySeverity => self.settings.newest_first = command == Command::ByAge,
            Command::AllNamespaces => self.switch_namespaces(Vec::new()),
            Command::Findings => self.navigation.show(Tab::Findings),
            Command::History => self.navigation.show(Tab::History),
            Command::Diff => self.navigation.show(Tab::Diff),
            Command::Timeline => self.navigation.show(Tab::Timeline),
            Command::Unmanaged => self.navigation.push(Box::new(Page::new(Unmanaged))),
            Command::Status => self.navigation.push(Box::new(Page::new(Status(data.clone())))),
            Command::Help => self.navigation.push(Box::new(Page::new(Help(pane.offers(data))))),
            Command::Reveal => match self.focus(data) {
                Some(Focus {
                    source,
                    field: Some(field),
                    ..
                }) => {
                    self.footer = Footer::Confirm(Question::Reveal(source, field));
                }
                _ => self.say("Put the cursor on a masked value first."),
            },
            Command::Copy => {
                let fix = self
                    .focus(data)
                    .and_then(|focus| Explanation(focus.source, focus.finding?).fix(data));
                let text = fix.or_else(|| pane.text(data))?;
                self.navigation.push(Box::new(Copied::new(text.clone())));
                return Some(Effect::Copy(text));
            }
            Command::Save => return self.save(data),
            Command::Refresh => {
                self.connection.refresh();
                self.say("Refreshing what is not being watched.");
            }
            Command::Repaint => return Some(Effect::Repaint),
            _ => {}
        }
        None
    }

    /// Saves the incident note of the release in focus if that is down, and else the report of all that is in scope.
    fn save(&mut self, data: &Data) -> Option<Effect> {
        let source = self.focus(data).and_then(|focus| data.source(&focus.source));
        let Some(down) = source.filter(|source| source.impact() != Impact::None) else {
            return Some(Effect::Save(Arc::clone(&data.overview), None));
        };
        self.saving = Some(down.id.clone());
        self.say("Reading the timeline for the note.");
        self.finish_saving()
    }

    pub fn finish_saving(&mut self) -> Option<Effect> {
        let data = self
            .connection
            .data(Some(&timeline_of(self.saving.as_ref()?)), self.settings);
        // A server that has stopped answering must not hold the note back.
        if !data.is_settled && !matches!(data.overview.freshness, Freshness::Stale { .. }) {
            return None;
        }
        let (id, mut overview) = (self.saving.take()?, Overview::clone(&data.overview));
        overview.sources.retain(|source| source.id == id);
        Some(Effect::Save(Arc::new(overview), data.answer.clone()))
    }

    fn focus(&self, data: &Data) -> Option<Focus> {
        self.navigation
            .pane()
            .focus(data)
            .or_else(|| self.navigation.level().source.as_ref().map(Focus::on))
    }
}

fn timeline_of(source: &SourceId) -> Question {
    Question::Timeline {
        source: Some(source.clone()),
        since: None,
    }
}

/// Handles the keys that open something about what the cursor is on.
fn open(command: Command, focus: Focus, data: &Data) -> Outcome {
    let Focus {
        source,
        revision,
        object,
        field,
        finding,
    } = focus;
    let declared = revision.map_or(Side::Declared, Side::Revision);
    let show = |source, side, subject, object: Option<ObjectKey>| {
        let pane = DocumentPane::new(Question::Show {
            source,
            side,
            subject,
            object: object.clone(),
        });
        Outcome::push(pane.at(object, field.clone()))
    };
    match command {
        Command::Findings => Outcome::Open(source, Tab::Findings),
        Command::History => Outcome::Open(source, Tab::History),
        Command::Timeline => Outcome::Open(source, Tab::Timeline),
        Command::Objects => Outcome::Open(source, Tab::Releases),
        Command::Diff if revision.is_none() && object.is_none() => Outcome::Open(source, Tab::Diff),
        Command::Diff => Outcome::push(DocumentPane::diff(Some(source), declared, Side::Live).at(object, field)),
        Command::Yaml if object.is_some() && revision.is_none() && data.overview.freshness != Freshness::Offline => {
            show(source, Side::Live, Subject::Objects, object)
        }
        Command::Yaml => show(source, declared, Subject::Objects, object),
        Command::Plan => {
            let planned = revision.map_or(Planned::Declared, |number| Planned::Rollback(Some(number)));
            let planned = if source.kind.is_proposed() {
                Planned::Files
            } else {
                planned
            };
            Outcome::push(DocumentPane::new(Question::Plan {
                source: Some(source),
                planned,
            }))
        }
        Command::Values => show(source, declared, Subject::Values, None),
        Command::Templates => {
            let owner = data.overview.sources.iter().find(|it| it.id == source);
            let finding = owner.and_then(|owner| owner.findings.iter().find(|it| Some(it.id) == finding));
            let question = Question::Show {
                source,
                side: declared,
                subject: Subject::Templates,
                object: None,
            };
            Outcome::push(DocumentPane::new(question).at_line(finding.and_then(Finding::template_line)))
        }
        Command::Blame => field.map_or(
            Outcome::say("Put the cursor on a field of a diff, a manifest or the values first."),
            |field| Outcome::push(Page::new(Blame(source, field))),
        ),
        Command::Explain => finding.map_or(Outcome::say("Put the cursor on a finding first."), |finding| {
            Outcome::push(Page::new(Explanation(source, finding)))
        }),
        _ => Outcome::Passed,
    }
}
