//! Tells the lines of a fix apart, since words may be wrapped and commands must reach a shell as they are.

const PROGRAMS: [&str; 5] = ["kubectl ", "helm ", "flux ", "argocd ", "kubedrift "];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixLine<'a> {
    Words(&'a str),
    /// Without its `# `.
    Comment(&'a str),
    /// A command, or an indented piece of a file.
    Verbatim(&'a str),
}

pub fn lines(fix: &str) -> impl Iterator<Item = FixLine<'_>> {
    fix.lines().map(|line| match line.strip_prefix("# ") {
        Some(comment) => FixLine::Comment(comment),
        None if is_command(line) || line.starts_with([' ', '\t', '#']) => FixLine::Verbatim(line),
        None => FixLine::Words(line),
    })
}

pub fn is_words(fix: &str) -> bool {
    lines(fix).all(|line| matches!(line, FixLine::Words(_)))
}

pub fn has_command(fix: &str) -> bool {
    fix.lines().any(is_command)
}

/// Whether a quote or a here-document runs over a line's end, so that indenting would change the command.
pub fn spans_lines(fix: &str) -> bool {
    let runs_on = |line: &str| line.contains("<<") || shlex::split(line.trim_end_matches('\\')).is_none();
    fix.contains('\n') && fix.lines().any(|line| is_command(line) && runs_on(line))
}

fn is_command(line: &str) -> bool {
    let runs_program = |part: &str| PROGRAMS.iter().any(|program| part.trim_start().starts_with(program));
    !line.starts_with('#') && line.split(['|', '&']).any(runs_program)
}
