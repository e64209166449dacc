//! `kubedrift` with no command: the terminal UI.

use std::io::{self, IsTerminal};
use std::mem;

use anyhow::ensure;

use crate::cli::console::Console;
use crate::cli::flags::{Desired, Global};
use crate::cli::one_shot::OneShot;
use crate::cli::session_factory::{SessionFactory, SessionSettings};
use crate::cli::status::Status;
use crate::feed::live::{self, Mode};
use crate::state::Purpose;
use crate::ui::{self, Deliver, Launch, Look, Target};

pub fn run(desired: &Desired, global: &Global, console: Console) -> anyhow::Result<Status> {
    ensure!(
        io::stdout().is_terminal(),
        "standard output is not a terminal, so the UI cannot start\n\
         For a report, run `kubedrift check`. Over SSH, ask for a terminal with `ssh -t`."
    );
    let factory = SessionFactory::new(global, desired)?;
    let mut scope = factory.scope();
    let mut source = None;
    if let Some(release) = &desired.release {
        let (one_shot, _, found) = OneShot::find(&factory, release, Purpose::Browse, console)?;
        one_shot.stop();
        source = Some(found);
        release.narrow(&mut scope);
        // The UI lists the other releases of the namespace too.
        scope.name = None;
    }
    let mut is_before_ui_starts = true;
    let open = move |target: &Target, deliver: Deliver| {
        let mut scope = scope.clone();
        if let Some(namespaces) = &target.namespaces {
            scope.namespaces.clone_from(namespaces);
        }
        let (context, may_prompt) = (target.context.as_deref(), mem::take(&mut is_before_ui_starts));
        let settings = SessionSettings {
            scope,
            purpose: Purpose::Check,
            mode: Mode::Watch,
            context,
            may_prompt,
        };
        Ok(factory.start(settings, deliver)?.0)
    };
    let look = Look {
        colour: console.stdout.colour,
        ascii: console.stdout.ascii,
    };
    let shows_plan = !desired.files.is_empty() && !desired.offline;
    let is_live = global.from.is_none() && !global.demo && !desired.offline;
    let kubeconfig = global.kubeconfig.clone();
    let context_names = move || {
        if is_live {
            live::context_names(kubeconfig.as_deref()).unwrap_or_default()
        } else {
            Vec::new()
        }
    };
    ui::run(Launch {
        look,
        source,
        shows_plan,
        open: Box::new(open),
        context_names: Box::new(context_names),
    })?;
    Ok(Status::Clean)
}
