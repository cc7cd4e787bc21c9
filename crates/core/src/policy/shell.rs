//! Finds every simple command in a shell line: behind separators, substitutions, wrappers and nested shells.

use std::iter::Peekable;
use std::str::Chars;

use serde_json::Value;

const DEEPEST: usize = 16;
/// Stands in a word for what a substitution will print.
const PRINTED: &str = "$()";
pub const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "ksh", "fish"];
const KEYWORDS: [&str; 9] = ["if", "then", "else", "elif", "do", "while", "until", "!", "{"];
/// Programs that run the command that follows them, each with its options that take a value.
const WRAPPERS: [(&str, &[&str]); 13] = [
    ("env", &["-u", "-C", "--unset", "--chdir"]),
    (
        "xargs",
        &["-I", "-n", "-P", "-L", "-d", "-E", "-s", "-a", "--max-args", "--max-procs", "--delimiter", "--arg-file"],
    ),
    ("timeout", &["-s", "-k", "--signal", "--kill-after"]),
    ("sudo", &["-u", "-g", "--user", "--group"]),
    ("nice", &["-n", "--adjustment"]),
    ("nohup", &[]),
    ("time", &[]),
    ("command", &[]),
    ("builtin", &[]),
    ("exec", &[]),
    ("setsid", &[]),
    ("stdbuf", &["-i", "-o", "-e"]),
    ("busybox", &[]),
];

/// Each command as its words, with the program's folder removed.
pub(super) fn commands_of(args: &Value) -> Result<Vec<Vec<String>>, TooDeep> {
    split(args).map(|splitter| splitter.commands)
}

/// The command as it runs if its substitutions print nothing, where it has any.
pub(super) fn with_nothing_printed(command: &[String]) -> Option<Vec<String>> {
    let rest = command.iter().filter(|word| *word != PRINTED).map(|word| word.replace(PRINTED, ""));
    command.iter().any(|word| word.contains(PRINTED)).then(|| rest.collect())
}

/// Whether the line sends an output into a file.
pub(super) fn redirects_output(args: &Value) -> bool {
    split(args).is_ok_and(|splitter| splitter.writes)
}

/// Every word that a command is given or is redirected to, and so every one that may be a path.
pub fn operands_of(args: &Value) -> Vec<String> {
    let all =
        |splitter: Splitter<'_>| splitter.commands.into_iter().flat_map(operands).chain(splitter.targets).collect();
    split(args).map(all).unwrap_or_default()
}

fn operands(mut command: Vec<String>) -> Vec<String> {
    let mut words = command.split_off(command.len().min(1));
    match command.first().map_or("", String::as_str) {
        "cd" if words.iter().all(|word| word.starts_with('-')) => words.push("~".to_owned()),
        // To these a lone slash is a separator or a division.
        "awk" | "cut" | "echo" | "expr" | "paste" | "printf" | "sort" | "tr" => words.retain(|word| word != "/"),
        _ => {}
    }
    words
}

fn split(args: &Value) -> Result<Splitter<'_>, TooDeep> {
    let mut splitter =
        Splitter { commands: Vec::new(), targets: Vec::new(), writes: false, stdin: args["stdin"].as_str() };
    if let Some(line) = args["exec"].as_str() {
        splitter.line(line, 0)?;
    }
    if let Some(argv) = args["argv"].as_array() {
        let words: Vec<String> = argv.iter().map(|word| word.as_str().unwrap_or_default().to_owned()).collect();
        splitter.command(&words, 0)?;
    }
    Ok(splitter)
}

struct Splitter<'a> {
    commands: Vec<Vec<String>>,
    targets: Vec<String>,
    writes: bool,
    stdin: Option<&'a str>,
}

/// The command being read.
#[derive(Default)]
struct Words {
    done: Vec<String>,
    current: Option<String>,
    /// The next word belongs to this redirection, and is no word of the command.
    redirection: Option<Redirection>,
    targets: Vec<(Redirection, String)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Redirection {
    Input,
    Output,
    /// `>&`, which takes another stream's number or a file.
    Copy,
    HereString,
}

impl Words {
    fn push(&mut self, c: char) {
        self.current.get_or_insert_default().push(c);
    }

    fn end_word(&mut self) {
        if let Some(word) = self.current.take() {
            match self.redirection.take() {
                Some(redirection) => self.targets.push((redirection, word)),
                None => self.done.push(word),
            }
        }
    }
}

fn is_shell(command: &[String]) -> bool {
    SHELLS.contains(&command[0].as_str())
}

#[derive(Debug, thiserror::Error)]
#[error("the command nests more than {DEEPEST} levels deep, so it cannot be judged")]
pub(super) struct TooDeep;

fn within_limit(depth: usize) -> Result<(), TooDeep> {
    if depth > DEEPEST { Err(TooDeep) } else { Ok(()) }
}

/// The word after `<<`, with its quotes.
fn delimiter(chars: &mut Peekable<Chars<'_>>) -> String {
    while chars.next_if(|c| " -".contains(*c)).is_some() {}
    std::iter::from_fn(|| chars.next_if(|c| !c.is_whitespace() && !";|&<>)".contains(*c))).collect()
}

impl Splitter<'_> {
    fn line(&mut self, line: &str, depth: usize) -> Result<(), TooDeep> {
        self.scan(&mut line.chars().peekable(), None, depth)
    }

    fn scan(&mut self, chars: &mut Peekable<Chars<'_>>, closer: Option<char>, depth: usize) -> Result<(), TooDeep> {
        within_limit(depth)?;
        let (mut words, mut quoted, mut documents) = (Words::default(), false, Vec::new());
        let mut line_start = self.commands.len();
        while let Some(c) = chars.next() {
            match c {
                _ if Some(c) == closer && !quoted => break,
                '\\' => {
                    chars.next().filter(|escaped| *escaped != '\n').into_iter().for_each(|escaped| words.push(escaped))
                }
                '"' => {
                    words.current.get_or_insert_default();
                    quoted = !quoted;
                }
                '`' | '$' if c == '`' || chars.next_if_eq(&'(').is_some() => {
                    let before = self.commands.len();
                    self.scan(chars, Some(if c == '`' { c } else { ')' }), depth + 1)?;
                    let prints_folder = self.commands[before..] == [["pwd"]];
                    words.current.get_or_insert_default().push_str(if prints_folder { "." } else { PRINTED });
                }
                _ if quoted => words.push(c),
                '\'' => words.current.get_or_insert_default().extend(chars.by_ref().take_while(|c| *c != '\'')),
                '<' if chars.next_if_eq(&'<').is_some() => {
                    words.end_word();
                    match chars.next_if_eq(&'<') {
                        Some(_) => words.redirection = Some(Redirection::HereString),
                        None => documents.push(delimiter(chars)),
                    }
                }
                '#' if words.current.is_none() => while chars.next_if(|c| *c != '\n').is_some() {},
                '<' | '>' => {
                    words.current.take_if(|word| word.chars().all(|c| c.is_ascii_digit()));
                    words.end_word();
                    words.redirection = Some(match (c, chars.next_if(|c| "&|".contains(*c))) {
                        ('<', _) => Redirection::Input,
                        (_, Some('&')) => Redirection::Copy,
                        _ => Redirection::Output,
                    });
                }
                ';' | '|' | '&' | '\n' | '(' | ')' => {
                    self.end_command(std::mem::take(&mut words), depth)?;
                    if c == '\n' {
                        let is_script = self.commands[line_start..].iter().any(|command| is_shell(command));
                        documents
                            .drain(..)
                            .try_for_each(|end| self.here_document(chars, &end, is_script, depth + 1))?;
                        line_start = self.commands.len();
                    }
                    if c == '(' {
                        self.scan(chars, Some(')'), depth + 1)?;
                    }
                }
                _ if c.is_whitespace() => words.end_word(),
                _ => words.push(c),
            }
        }
        self.end_command(words, depth)
    }

    fn end_command(&mut self, mut words: Words, depth: usize) -> Result<(), TooDeep> {
        words.end_word();
        self.command(&words.done, depth)?;
        for (redirection, word) in words.targets {
            if redirection == Redirection::HereString && self.commands.last().is_some_and(|command| is_shell(command)) {
                self.line(&word, depth + 1)?;
            }
            let is_stream = ["/dev/null", "/dev/stdout", "/dev/stderr"].contains(&word.as_str())
                || (redirection == Redirection::Copy && word.chars().all(|c| c.is_ascii_digit() || c == '-'));
            self.writes |= matches!(redirection, Redirection::Output | Redirection::Copy) && !is_stream;
            self.targets.push(word);
        }
        Ok(())
    }

    /// The body is a script if a shell reads it. Otherwise it is data, in which substitutions run unless its end is quoted.
    fn here_document(
        &mut self,
        chars: &mut Peekable<Chars<'_>>,
        written_end: &str,
        is_script: bool,
        depth: usize,
    ) -> Result<(), TooDeep> {
        let end = written_end.replace(['\'', '"', '\\'], "");
        let lines = std::iter::from_fn(|| {
            chars.peek().is_some().then(|| chars.by_ref().take_while(|c| *c != '\n').collect::<String>())
        });
        let body = lines.take_while(|line| line.trim_start_matches('\t') != end).collect::<Vec<_>>().join("\n");
        if is_script {
            self.line(&body, depth)
        } else if end != written_end {
            Ok(())
        } else {
            self.line(&format!("X=\"{}\"", body.replace('"', "")), depth)
        }
    }

    fn command(&mut self, words: &[String], depth: usize) -> Result<(), TooDeep> {
        within_limit(depth)?;
        let is_assignment = |word: &str| {
            word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
        };
        let words = if words.first().is_some_and(|word| word == "function") {
            words.get(2..).unwrap_or_default()
        } else {
            words
        };
        // A substitution may print nothing.
        let start =
            words.iter().position(|word| !KEYWORDS.contains(&word.as_str()) && !is_assignment(word) && word != PRINTED);
        let Some((path, rest)) = start.and_then(|start| words[start..].split_first()) else { return Ok(()) };
        let program = path.rsplit('/').next().unwrap_or_default().trim_start_matches(PRINTED).trim_end_matches(PRINTED);
        self.commands.push(std::iter::once(program.to_owned()).chain(rest.iter().cloned()).collect());

        let after = |test: fn(&str) -> bool| rest.iter().position(|word| test(word)).map(|at| &rest[at + 1..]);
        if SHELLS.contains(&program) {
            let script = after(|word| word.starts_with('-') && !word.starts_with("--") && word.contains('c'));
            match script.and_then(|words| words.iter().find(|word| *word != "--")) {
                Some(script) => self.line(script, depth + 1),
                None => self.stdin.take().map_or(Ok(()), |script| self.line(script, depth + 1)),
            }
        } else if program == "eval" {
            self.line(&rest.join(" "), depth + 1)
        } else if program == "find" {
            let actions = rest.split(|word| ["-exec", "-execdir", "-ok", "-okdir"].contains(&word.as_str()));
            actions.skip(1).try_for_each(|action| self.command(action, depth + 1))
        } else if program == "command" && rest.first().is_some_and(|option| option.eq_ignore_ascii_case("-v")) {
            Ok(())
        } else if let Some((_, valued)) = WRAPPERS.iter().find(|(name, _)| *name == program) {
            let mut at = 0;
            while let Some(option) =
                rest.get(at).filter(|word| word.starts_with(|c: char| c == '-' || c.is_ascii_digit()))
            {
                at += if valued.contains(&option.as_str()) { 2 } else { 1 };
            }
            self.command(rest.get(at..).unwrap_or_default(), depth + 1)
        } else {
            Ok(())
        }
    }
}
