//! `kubedrift` with no command: the terminal UI.

use std::io::{self, IsTerminal};
use std::mem;

use anyhow::ensure;

use crate::cli::Status;
use crate::cli::console::Console;
use crate::cli::flags::{Desired, Global};
use crate::cli::origin::{Origin, Visit};
use crate::cli::pass::Pass;
use crate::feed::live::Mode;
use crate::state::Purpose;
use crate::ui::{self, Deliver, Launch, Look, Target};

pub fn run(desired: &Desired, global: &Global, console: Console) -> anyhow::Result<Status> {
    ensure!(
        io::stdout().is_terminal(),
        "standard output is not a terminal, so the UI cannot start\n\
         For a report, run `kubedrift check`. Over SSH, ask for a terminal with `ssh -t`."
    );
    let origin = Origin::new(global, desired)?;
    let mut scope = origin.scope();
    let mut source = None;
    if let Some(release) = &desired.release {
        let (pass, _, found) = Pass::find(&origin, release, Purpose::Browse, console)?;
        pass.stop();
        source = Some(found);
        release.narrow(&mut scope);
        // The others are one key away.
        scope.name = None;
    }
    let mut is_on_plain_terminal = true;
    let open = move |target: &Target, deliver: Deliver| {
        let mut scope = scope.clone();
        if let Some(namespaces) = &target.namespaces {
            scope.namespaces.clone_from(namespaces);
        }
        let (context, may_prompt) = (target.context.as_deref(), mem::take(&mut is_on_plain_terminal));
        let visit = Visit { scope, purpose: Purpose::Check, mode: Mode::Watch, context, may_prompt };
        Ok(origin.start(visit, deliver)?.0)
    };
    let look = Look { colour: console.stdout.colour, ascii: console.stdout.ascii };
    ui::run(Launch { look, source, open: Box::new(open) })?;
    Ok(Status::Clean)
}
