//! Commands for the shell: given word for word, or named as one of the project's tasks.

use super::intent::{Action, Command, Holds, Place, Selection, Source};
use super::words::Words;
use crate::audit::Role;
use crate::english::among;
use crate::lexicon;
use crate::project::names::extension_of;
use crate::project::tasks;
use crate::request::{Kind, Span};

fn output_of(command: Command) -> Selection {
    Selection::new(Source::Command(command), Holds::Text)
}

/// Whether unquoted words are a command line, and no sentence that begins with a program's name.
fn is_command_line(words: &Words<'_>, span: &Span, is_told: bool) -> bool {
    let (program, arguments) = (words.word(span.start), span.start + 1..span.end);
    let has_flag = arguments.clone().any(|at| words.token(at).text.starts_with('-') && words.token(at).text.len() > 1);
    let is_prose = |at: usize| {
        let is_value =
            words.word(at - 1).starts_with('-') || words.token(at - 1).bytes.end == words.token(at).bytes.start;
        let is_sentence =
            words.token(at).is_function_word() && !among(words.word(at), "up down all help") || words.word(at) == ",";
        is_sentence && !is_value || words.phrase_at("SCHEDULE", at).is_some() || words.token(at).kind == Kind::Time
    };
    let is_known = match program {
        // The built-in search knows these flags, and goes into folders unasked.
        "grep"
            if !is_told
                && arguments.clone().all(|at| {
                    !words.word(at).starts_with('-')
                        || ["ANY_CASE", "WHOLE_WORD", "LINE_NUMBERS"]
                            .iter()
                            .any(|class| lexicon::has(class, words.word(at)))
                }) =>
        {
            false
        }
        "make" if !is_told => {
            !arguments.is_empty()
                && arguments.clone().all(|at| tasks::is_make_target(words.context.project, words.word(at)))
        }
        "git" if !is_told => lexicon::has("GIT_COMMAND", words.word(span.start + 1)),
        "go" => among(words.word(span.start + 1), "test build vet run fmt mod"),
        _ => {
            lexicon::has("PROGRAM", program)
                || (lexicon::has("PLAIN_PROGRAM", program) && (is_told || has_flag))
                || program.starts_with("./")
        }
    };
    is_known && (program == "echo" || !arguments.clone().any(is_prose))
}

/// A usual task such as the tests, or one that the project's manifest names.
pub fn take_task(words: &mut Words<'_>, is_told: bool) -> Option<Command> {
    let project = words.context.project;
    let named = words.take_with("^ TASK_LABEL? <word> TASK_LABEL? $", Role::Value, |words, found| {
        let name = words.text(&found[0].span);
        tasks::defined(project, &name).filter(|_| is_told)
    });
    let line = named.or_else(|| {
        let found = words.take(
            "^ PROJECT|python|rust|node? whole|full? (TASK) TASK_LABEL? PROJECT|it|everything|app|site? $",
            Role::Value,
        )?;
        let is_verb = !words.word(found[0].span.start).ends_with('s')
            && !among(words.word(found.span.start.wrapping_sub(1)), "the a my our");
        (is_told || is_verb).then_some(())?;
        tasks::usual(project, found[0].meaning)
            .or_else(|| words.object("the project's manifests name no command for that"))
    })?;
    words.is_anchored = true;
    Some(Command::Line(line, None))
}

/// "The output of `date`".
pub fn quoted(words: &mut Words<'_>) -> Option<Selection> {
    let is_told = words.span.clone().any(|at| among(words.word(at), "output result running"));
    words.strike("^ output|result of", Role::Action);
    words.strike("^ running", Role::Action);
    let task = |words: &mut Words<'_>| {
        words.take("output|results|result $", Role::Action)?;
        take_task(words, true)
    };
    is_told.then(|| words.first_of(&[&|words| command(words, true), &task]).map(output_of)).flatten()
}

fn command(words: &mut Words<'_>, is_told: bool) -> Option<Command> {
    let folder = |words: &mut Words<'_>| {
        words
            .take_with("in|from|inside <place> $", Role::Place, |words, found| {
                words.place(&found[0]).filter(|place| place.is_folder && place.rivals.is_empty())
            })
            .map(|place| place.path)
    };
    let line = |words: &mut Words<'_>| {
        let folder = folder(words);
        let start = words.span.clone().find(|at| words.is_free(*at) && !among(words.word(*at), "the a : me"))?;
        let found = words.all("<rest> $").into_iter().find(|found| found.span.start == start)?;
        let span = found[0].span.clone();
        let is_code = words.is_quoted(&span) && (is_told || words.context.request.slice(&span).starts_with('`'));
        let text = if is_code { words.text(&span) } else { words.context.request.slice(&span).to_owned() };
        (is_code || is_command_line(words, &span, is_told) && words.word(start.wrapping_sub(1)) != "the").then(|| {
            words.accept(&found, Role::Value);
            words.is_anchored = true;
            Command::Line(text, folder)
        })
    };
    let script = |words: &mut Words<'_>| {
        let file =
            words.take_places("^ <place>", &|place| !place.is_folder && place.exists).pop().filter(|_| is_told)?;
        let interpreter = lexicon::meaning("INTERPRETER", &extension_of(&file.path)).or(file
            .path
            .split('/')
            .next_back()?
            .find('.')
            .is_none()
            .then_some(""))?;
        words.strike("with|using|through PROGRAM $", Role::Filler);
        let arguments =
            words.take("^ with|on? <rest> $", Role::Value).map(|found| found[0].span.clone()).unwrap_or_default();
        let is_plain = arguments.clone().all(|at| words.token(at).is_value() && words.token(at).kind != Kind::Time);
        let program = [interpreter.to_owned(), format!("./{}", file.path)].into_iter().filter(|word| !word.is_empty());
        is_plain.then(|| Command::Words(program.chain(arguments.map(|at| words.token(at).text.clone())).collect()))
    };
    let is_sql = words
        .all("<quote>")
        .iter()
        .any(|found| super::database::kind_of_statement(&words.text(&found[0].span)).is_some());
    (!is_sql).then(|| words.first_of(&[&line, &|words| take_task(words, is_told), &script])).flatten()
}

/// "Diff a.txt against b.txt", "zip docs into docs.zip": what a usual program does to some files.
pub fn on_files(words: &mut Words<'_>) -> Option<Action> {
    let spelt =
        |place: &Place| if place.path.starts_with('-') { format!("./{}", place.path) } else { place.path.clone() };
    let is_there = |place: &Place| place.exists;
    let command = if words.take("^ zip|tar|compress|archive|pack|bundle up?", Role::Action).is_some() {
        let archive = words
            .take("into|to|as|in <word> $", Role::Place)
            .map(|found| words.text(&found[0].span))
            .filter(|name| !name.starts_with('-'))?;
        let programs =
            [(".zip", "python3 -m zipfile -c"), (".tar.gz", "tar -czf"), (".tgz", "tar -czf"), (".tar", "tar -cf")];
        let (_, program) = programs.into_iter().find(|(ending, _)| archive.ends_with(ending))?;
        let places = words.take_places("^ <place>", &is_there);
        (!places.is_empty() && !words.context.place(&archive, None).exists).then_some(())?;
        Command::Words(program.split(' ').map(str::to_owned).chain([archive]).chain(places.iter().map(spelt)).collect())
    } else {
        words.take("^ SHOW", Role::Action);
        words.take("diff|compare|difference|differences|different|differ|differs", Role::Action)?;
        words.strike("AGAINST|how|of", Role::Filler);
        let mut files = Vec::new();
        while files.len() < 2 {
            files.extend(
                Some(words.take_places("<place>", &|place| is_there(place) && !place.is_folder))
                    .filter(|more| !more.is_empty())?,
            );
        }
        let [first, second] = &files[..] else { return None };
        Command::Comparison(spelt(first), spelt(second))
    };
    Some(Action::Show(output_of(command)))
}

/// "Run the tests", "run `ls -la` in docs", "git status", "do the tests pass?".
pub fn run(words: &mut Words<'_>) -> Option<Action> {
    let asks_outcome = words.has("TASK still? PASS|passing") && words.strike("still? PASS|passing $", Role::Action);
    asks_outcome.then(|| words.strike("^ check|see|make sure? that?", Role::Action));
    let is_told = words.take("^ RUN", Role::Action).is_some() || asks_outcome;
    words.strike("^ following? COMMAND_LABEL :?", Role::Filler);
    words.strike("COMMAND_LABEL $$", Role::Filler);
    command(words, is_told).map(|command| Action::Show(output_of(command)))
}
