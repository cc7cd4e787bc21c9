//! Finds every simple command in a shell line: behind separators, substitutions, wrappers and nested shells.

use std::iter::Peekable;
use std::str::Chars;

use serde_json::Value;

const DEEPEST: usize = 16;
pub(super) const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "ksh", "fish"];
const KEYWORDS: [&str; 9] = ["if", "then", "else", "elif", "do", "while", "until", "!", "{"];
/// Programs that run the command that follows them, each with its options that take a value.
const WRAPPERS: [(&str, &[&str]); 13] = [
    ("env", &["-u", "-C"]),
    ("xargs", &["-I", "-n", "-P", "-L", "-d", "-E", "-s", "-a"]),
    ("timeout", &["-s", "-k"]),
    ("sudo", &["-u", "-g"]),
    ("nice", &["-n"]),
    ("nohup", &[]),
    ("time", &[]),
    ("command", &[]),
    ("builtin", &[]),
    ("exec", &[]),
    ("setsid", &[]),
    ("stdbuf", &[]),
    ("busybox", &[]),
];

/// Each command as its words, with the program's folder removed. An error means that it cannot be judged.
pub(super) fn commands_of(args: &Value) -> Result<Vec<Vec<String>>, String> {
    split(args).map(|splitter| splitter.commands)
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

fn split(args: &Value) -> Result<Splitter<'_>, String> {
    let mut splitter = Splitter { commands: Vec::new(), targets: Vec::new(), stdin: args["stdin"].as_str() };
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
    stdin: Option<&'a str>,
}

/// The command being read.
#[derive(Default)]
struct Words {
    done: Vec<String>,
    current: Option<String>,
    /// The next word is the target of a redirection, and no word of the command.
    redirected: bool,
    targets: Vec<String>,
}

impl Words {
    fn push(&mut self, c: char) {
        self.current.get_or_insert_default().push(c);
    }

    fn end_word(&mut self) {
        if let Some(word) = self.current.take() {
            if std::mem::take(&mut self.redirected) { &mut self.targets } else { &mut self.done }.push(word);
        }
    }
}

fn within_limit(depth: usize) -> Result<(), String> {
    if depth > DEEPEST {
        Err(format!("the command nests more than {DEEPEST} levels deep, so it cannot be judged"))
    } else {
        Ok(())
    }
}

/// The word after `<<`.
fn delimiter(chars: &mut Peekable<Chars<'_>>) -> String {
    while chars.next_if(|c| " -".contains(*c)).is_some() {}
    std::iter::from_fn(|| chars.next_if(|c| !c.is_whitespace() && !";|&<>)".contains(*c)))
        .filter(|c| !"'\"\\".contains(*c))
        .collect()
}

impl Splitter<'_> {
    fn line(&mut self, line: &str, depth: usize) -> Result<(), String> {
        self.scan(&mut line.chars().peekable(), None, depth)
    }

    fn scan(&mut self, chars: &mut Peekable<Chars<'_>>, closer: Option<char>, depth: usize) -> Result<(), String> {
        within_limit(depth)?;
        let (mut words, mut quoted, mut documents) = (Words::default(), false, Vec::new());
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
                '`' => self.scan(chars, Some('`'), depth + 1)?,
                '$' if chars.next_if_eq(&'(').is_some() => self.scan(chars, Some(')'), depth + 1)?,
                _ if quoted => words.push(c),
                '\'' => words.current.get_or_insert_default().extend(chars.by_ref().take_while(|c| *c != '\'')),
                '<' if chars.next_if_eq(&'<').is_some() && chars.next_if_eq(&'<').is_none() => {
                    words.end_word();
                    documents.push(delimiter(chars));
                }
                '#' if words.current.is_none() => while chars.next_if(|c| *c != '\n').is_some() {},
                '<' | '>' => {
                    words.current.take_if(|word| word.chars().all(|c| c.is_ascii_digit()));
                    words.end_word();
                    chars.next_if_eq(&'&');
                    words.redirected = true;
                }
                ';' | '|' | '&' | '\n' | '(' | ')' => {
                    self.end_command(std::mem::take(&mut words), depth)?;
                    if c == '\n' {
                        documents.drain(..).try_for_each(|end| self.here_document(chars, &end, depth + 1))?;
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

    fn end_command(&mut self, mut words: Words, depth: usize) -> Result<(), String> {
        words.end_word();
        self.targets.append(&mut words.targets);
        self.command(&words.done, depth)
    }

    /// The body is a script if a shell reads it. Otherwise it is data, in which only substitutions run.
    fn here_document(&mut self, chars: &mut Peekable<Chars<'_>>, end: &str, depth: usize) -> Result<(), String> {
        let lines = std::iter::from_fn(|| {
            chars.peek().is_some().then(|| chars.by_ref().take_while(|c| *c != '\n').collect::<String>())
        });
        let body = lines.take_while(|line| line.trim_start_matches('\t') != end).collect::<Vec<_>>().join("\n");
        if self.commands.last().is_some_and(|command| SHELLS.contains(&command[0].as_str())) {
            self.line(&body, depth)
        } else {
            self.line(&format!("X=\"{}\"", body.replace('"', "")), depth)
        }
    }

    fn command(&mut self, words: &[String], depth: usize) -> Result<(), String> {
        within_limit(depth)?;
        let is_assignment = |word: &str| {
            word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
        };
        let start = words.iter().position(|word| !KEYWORDS.contains(&word.as_str()) && !is_assignment(word));
        let Some((path, rest)) = start.and_then(|start| words[start..].split_first()) else { return Ok(()) };
        let program = path.rsplit('/').next().unwrap_or_default();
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
            self.command(after(|word| ["-exec", "-execdir", "-ok"].contains(&word)).unwrap_or_default(), depth + 1)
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
