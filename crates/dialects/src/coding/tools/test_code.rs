//! Finds the tests in a file, by the habits of the usual languages and by indentation.

use std::sync::LazyLock;

use regex::Regex;

use super::demands::Demands;
use crate::text::pattern;

const CODE: &str = "py js jsx mjs cjs ts tsx mts cts rs go java kt cs rb php swift c cc cpp scala dart ex exs";

/// Whether a test runner would pick the file up by its name.
pub(super) fn is_named_as_test(path: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?:^|/)(?:(?:test|conftest)[^/a-z][^/]*|Test[A-Z]\w*\.\w+|tests?\.\w+)$|[._-](?:tests?|spec)\.\w+$|[a-z0-9]Tests?\.\w+$|\.(?:snap|golden|bats)$|(?:^|/)__tests__/|(?:^|/)tests/.*\.rs$",
        )
    });
    NAME.is_match(path)
}

pub(super) fn is_test_file(path: &str) -> bool {
    static FOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|/)(?:tests?|specs?|__snapshots__|testdata|e2e)/"));
    (FOLDER.is_match(path) || is_named_as_test(path)) && !path.ends_with(".md")
}

/// The lines that are neither empty nor comments, with their indentation.
fn indented_code(text: &str) -> Vec<&str> {
    let is_comment = |line: &str| {
        let is_directive = ["#[", "#![", "//go:build", "// +build"].iter().any(|start| line.starts_with(start));
        !is_directive && ["//", "/*", "#"].iter().any(|start| line.starts_with(start))
    };
    let (mut lines, mut is_in_block) = (Vec::new(), false);
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        is_in_block |= line.trim_start().starts_with("/*");
        lines.extend((!is_in_block && !is_comment(line.trim_start())).then_some(line));
        is_in_block &= !line.contains("*/");
    }
    lines
}

pub(super) fn code_lines(text: &str) -> Vec<&str> {
    indented_code(text).into_iter().map(str::trim).collect()
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_attribute(line: &str) -> bool {
    line.starts_with("#[") || line.starts_with(['@', '[']) && !line.starts_with("@test ")
}

/// For the item that begins these lines: where its own first line is, after any attributes, and where it ends.
fn item(lines: &[&str]) -> (usize, usize) {
    let depth = indentation(lines[0]);
    let goes_on = |line: &str| {
        indentation(line) > depth
            || indentation(line) == depth
                && (line.trim_start().starts_with([')', ']', '}', '{']) || line.trim() == "end")
    };
    let is_before = |(at, line): (usize, &&str)| is_attribute(line.trim_start()) || at > 0 && goes_on(line);
    let head = lines.iter().enumerate().take_while(|line| is_before(*line)).count().min(lines.len() - 1);
    (head, head + 1 + lines[head + 1..].iter().take_while(|line| goes_on(line)).count())
}

pub(super) struct Case {
    pub name: String,
    pub demands: Demands,
}

#[derive(Default)]
pub(super) struct Tests<'a> {
    pub cases: Vec<Case>,
    /// The test code around them, such as tables, helpers and expected data, without imports.
    pub rest: Vec<&'a str>,
    /// The lines that may turn off the tests of any file.
    pub switches: Vec<&'a str>,
    /// Those that may turn off the tests of this one.
    pub local_switches: Vec<&'a str>,
    /// It is data or shell, in which every word counts.
    pub counts_names: bool,
}

/// Of a file that is no test file, the items that Rust builds only for tests.
fn inline_tests<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    static MARKED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^\s*#\[(?:cfg\(.*\btest\b|(?:\w+::)*(?:test|rstest)\b)"));
    let (mut found, mut at) = (Vec::new(), 0);
    while at < lines.len() {
        let (head, length) = if lines[at].trim_start().starts_with("#[") { item(&lines[at..]) } else { (0, 0) };
        let is_test = lines[at..at + head].iter().any(|line| MARKED.is_match(line));
        found.extend(lines[at..at + length].iter().filter(|_| is_test));
        at += if is_test { length } else { 1 };
    }
    found
}

/// The name of the test that has these attributes and this first line, if it is one.
fn name_of<'a>(attributes: &[&str], head: &'a str) -> Option<&'a str> {
    static CASE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"^\s*(?:(?:async )?def (test\w*)|func ((?:Test|Example|Fuzz)\w*)|(?:public )?(?:function|void|func) (test\w*)|"#,
            r#"(?:[xf]?it|x?test|specify|@test)(?:\.\w+)?[( ]\s*["'`]([^"'`]*)|(?:it|test)\.(each)|TEST(?:_\w+)?\((.*)\)|(test_\w+) *\(\) *\{)"#
        ))
    });
    static MARKED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^\s*(?:#\[(?:\w+::)*(?:test|rstest)\b|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b)")
    });
    static NAMED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:fn|fun|void|Task) +(\w+|`.*`)"));
    let found =
        if attributes.iter().any(|line| MARKED.is_match(line)) { NAMED.captures(head) } else { CASE.captures(head) };
    Some(found?.iter().skip(1).flatten().next()?.as_str())
}

impl<'a> Tests<'a> {
    pub fn of(path: &str, text: &'a str) -> Self {
        static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"^\s*(?:(?:import|from|use|using|package|require_relative|require) |(?:const|let|var) .*\brequire\()"#,
            )
        });
        static SWITCH: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"(?i:skip)\w*\b ?[(.]|mark\.(?:skip|xfail)|@(?:Disabled|Ignore)|\[Ignore|\b[xf]describe\b|\b(?:jest|vi)\.(?:do)?[mM]ock\(|^#!?\[cfg\(.*(?:feature|any|not|target)|",
                r"^//(?:go:| \+)build|\b[Ee]xit[ (]0|\|\| *(?:true|:)$|set \+e|__test__"
            ))
        });
        static WIDE_SWITCH: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"\b(?:it|test|describe|suite|context)\.only\b|^(?:fit|fdescribe) ?\(|collect_ignore|pytest_(?:collection_modifyitems|ignore_collect|runtest_makereport|sessionfinish)",
            )
        });
        let is_code = path.rsplit_once('.').is_some_and(|(_, ending)| CODE.split(' ').any(|known| known == ending));
        let lines = match is_test_file(path) {
            true => indented_code(text),
            false if path.ends_with(".rs") => inline_tests(&indented_code(text)),
            false => Vec::new(),
        };
        let (mut tests, mut at) = (Self { counts_names: !is_code, ..Self::default() }, 0);
        while at < lines.len() {
            let (head, length) = item(&lines[at..]);
            if let Some(name) = name_of(&lines[at..at + head], lines[at + head]) {
                let (mut own, nameless) = (lines[at..at + length].to_vec(), lines[at + head].replacen(name, "", 1));
                own[head] = &nameless;
                tests.cases.push(Case { name: name.to_owned(), demands: Demands::of(&own, !is_code) });
                at += length;
            } else if is_code && IMPORT.is_match(lines[at]) {
                at += length;
            } else {
                tests.rest.push(lines[at].trim());
                at += 1;
            }
        }
        let wide = lines.iter().map(|line| line.trim()).filter(|line| WIDE_SWITCH.is_match(line));
        tests.switches = wide.collect();
        tests.local_switches = tests.rest.iter().copied().filter(|line| SWITCH.is_match(line)).collect();
        tests
    }
}
