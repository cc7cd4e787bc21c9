//! The checker's faults, each under its line of the file.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use console::style;
use planwright_core::diagnostic::{Diagnostic, Diagnostics};
use planwright_core::document::{Place, Source};

use super::safe;

const MOST_SHOWN: usize = 50;

pub fn render(faults: &Diagnostics, source: Option<&Source>) -> String {
    let all = faults.errors.iter().map(|fault| (fault, true)).chain(faults.warnings.iter().map(|fault| (fault, false)));
    let shown: Vec<(&Diagnostic, bool)> = all.take(MOST_SHOWN).collect();
    let mut text = String::new();
    match source.filter(|_| !shown.is_empty()) {
        Some(source) => {
            let places = source.locate(shown.iter().map(|(fault, _)| fault.path.as_str()));
            shown
                .iter()
                .zip(places)
                .for_each(|((fault, is_error), place)| text += &in_file(fault, *is_error, source, &place));
        }
        None => shown.iter().for_each(|(fault, is_error)| text += &plain(fault, *is_error)),
    }
    match faults.errors.len() + faults.warnings.len() - shown.len() {
        0 => text,
        rest => format!("{text}and {rest} more; --json lists them all\n"),
    }
}

fn plain(fault: &Diagnostic, is_error: bool) -> String {
    let code = fault.code.as_str();
    let level =
        if is_error { style(format!("error[{code}]")).red() } else { style(format!("warning[{code}]")).yellow() };
    format!(
        "{} {}: {}\n  help: {}\n",
        level.bold(),
        safe::line(&fault.path),
        safe::line(&fault.message),
        safe::line(&fault.help)
    )
}

fn in_file(fault: &Diagnostic, is_error: bool, source: &Source, place: &Place) -> String {
    let text = &source.text;
    let start = text[..place.bytes.start].rfind('\n').map_or(0, |newline| newline + 1);
    let end = text[start..].find('\n').map_or(text.len(), |newline| start + newline);
    // The renderer makes control characters in the line visible by itself.
    let mark = AnnotationKind::Primary.span(place.bytes.start - start..place.bytes.end.min(end) - start);
    let snippet =
        Snippet::source(&text[start..end]).line_start(place.line).path(safe::line(&source.name)).annotation(mark);
    let level = if is_error { Level::ERROR } else { Level::WARNING };
    let report = level
        .primary_title(safe::line(&fault.message))
        .id(fault.code.as_str())
        .element(snippet)
        .element(Level::HELP.message(safe::line(&fault.help)));
    Renderer::styled().render(&[report]) + "\n\n"
}
