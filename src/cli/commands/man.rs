//! `kubedrift man`: one man page for all the commands, for whoever packages the binary.

use std::io::Write;

use clap_mangen::Man;

use crate::cli::console;
use crate::cli::status::Status;

pub fn run(definition: &clap::Command) -> anyhow::Result<Status> {
    let man = Man::new(definition.clone());
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    for command in definition.get_subcommands().filter(|command| !command.is_hide_set()) {
        let name = format!("kubedrift {}", command.get_name());
        let man = Man::new(command.clone().bin_name(&name).disable_help_flag(true));
        let mut sections = Vec::new();
        man.render_synopsis_section(&mut sections)?;
        man.render_description_section(&mut sections)?;
        man.render_options_section(&mut sections)?;
        write!(page, ".SH \"{}\"\n{}", name.to_uppercase(), as_paragraphs(&sections))?;
    }
    let examples = definition.get_after_help().map(ToString::to_string).unwrap_or_default();
    writeln!(page, ".SH USE\n.nf\n{}\n.fi", examples.replace('-', "\\-"))?;
    console::print(page)?;
    Ok(Status::Clean)
}

fn as_paragraphs(sections: &[u8]) -> String {
    let roff = String::from_utf8_lossy(sections);
    roff.split_inclusive('\n')
        .map(|line| if line.starts_with(".SH") { ".PP\n" } else { line })
        .collect()
}
