//! No two files of a crate import each other.
//!
//! An import is a private `use`, or a path in the code such as `super::plan::read`. It leads to the file that defines
//! the name, through any re-exports. A `mod` line, a `pub use` and a file's own tests import nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::support::repository;

/// Comments, strings and characters, and the tests at the end of a file.
static NOT_CODE: LazyLock<Regex> = LazyLock::new(|| {
    let strings = r###"\br##".*?"##|\br#".*?"#|\br"[^"]*"|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'"###;
    Regex::new(&format!(r"(?s)//[^\n]*|{strings}|pub\(in [^)]*\)|#\[cfg\(test\)\]\s*(?:pub\S* )?mod \w+ \{{.*"))
        .unwrap()
});
static USE_OR_PATH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?<pub>pub\S* )?\buse (?<tree>[^;]+);|\w+(?:::\w+)+").unwrap());

/// Each module's path inside its crate, such as `::check::graph`. The root's is empty.
type Modules = BTreeMap<String, Module>;

#[derive(Default)]
struct Module {
    /// The path behind each name that a `use` brings in, whether public or not.
    names: BTreeMap<String, String>,
    imports: Vec<String>,
}

/// `a::{b, c::{self, d}}` is `a::b`, `a::c` and `a::c::d`.
fn paths_of(tree: &str) -> Vec<String> {
    let (mut prefixes, mut paths) = (vec![String::new()], Vec::new());
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let own = piece.trim_end_matches(['{', '}', ',']).trim();
        let path = format!("{}{own}", prefixes.last().unwrap());
        if piece.ends_with('{') {
            prefixes.push(path);
        } else if !own.is_empty() {
            paths.push(path.replace("::self", ""));
        }
        if piece.ends_with('}') {
            prefixes.pop();
        }
    }
    paths
}

fn read_module(text: &str) -> Module {
    let mut module = Module::default();
    for found in USE_OR_PATH.captures_iter(&NOT_CODE.replace_all(text, " ")) {
        let Some(tree) = found.name("tree") else {
            module.imports.push(found[0].to_owned());
            continue;
        };
        for written in paths_of(tree.as_str()) {
            let (path, name) = written.split_once(" as ").unwrap_or((&written, written.rsplit("::").next().unwrap()));
            module.names.insert(name.to_owned(), path.to_owned());
            if found.name("pub").is_none() {
                module.imports.push(path.to_owned());
            }
        }
    }
    module
}

fn read_folder(folder: &Path, parent: &str, modules: &mut Modules) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = match path.file_stem().unwrap().to_str().unwrap() {
            "main" | "tests" => continue,
            "mod" | "lib" => parent.to_owned(),
            stem => format!("{parent}::{stem}"),
        };
        if path.is_dir() {
            read_folder(&path, &name, modules);
        } else if path.extension() == Some("rs".as_ref()) {
            modules.insert(name, read_module(&std::fs::read_to_string(path).unwrap()));
        }
    }
}

enum Target {
    Module(String),
    ItemOf(String),
    Outside,
}

fn resolve(modules: &Modules, from: &str, path: &str) -> Target {
    let (mut here, segments) = (from.to_owned(), path.split("::").collect::<Vec<_>>());
    for (at, &segment) in segments.iter().enumerate() {
        let (child, named) = (format!("{here}::{segment}"), modules[&here].names.get(segment));
        // A function may be re-exported under the name of its module.
        let is_child = modules.contains_key(&child) && (at + 1 < segments.len() || named.is_none());
        here = match (segment, named) {
            ("crate", _) => String::new(),
            ("super", _) => here.rsplit_once("::").unwrap().0.to_owned(),
            ("self", _) => here,
            _ if is_child => child,
            (_, Some(named)) if named.split("::").next() == Some(segment) && !modules.contains_key(&child) => {
                return Target::Outside;
            }
            (_, Some(named)) => match resolve(modules, &here, named) {
                Target::Module(module) => module,
                other => return other,
            },
            (_, None) if at == 0 => return Target::Outside,
            (_, None) => return Target::ItemOf(here),
        };
    }
    Target::Module(here)
}

fn pairs(modules: &Modules) -> Vec<String> {
    let mut edges = BTreeSet::new();
    for (name, module) in modules {
        for path in &module.imports {
            if let Target::ItemOf(other) = resolve(modules, name, path) {
                edges.insert((name.clone(), other));
            }
        }
    }
    let mutual = edges.iter().filter(|(one, other)| one < other && edges.contains(&(other.clone(), one.clone())));
    mutual.map(|(one, other)| format!("crate{one} and crate{other}")).collect()
}

#[test]
fn no_two_files_import_each_other() {
    let mut found = Vec::new();
    for entry in std::fs::read_dir(repository().join("crates")).unwrap().map(Result::unwrap) {
        let mut modules = Modules::new();
        read_folder(&entry.path().join("src"), "", &mut modules);
        found.extend(pairs(&modules).iter().map(|pair| format!("{}: {pair}", entry.file_name().display())));
    }
    assert!(found.is_empty(), "these import each other; give what they share a file of its own:\n{}", found.join("\n"));
}

#[test]
fn a_pair_is_found_through_a_re_export_and_a_path_in_the_code() {
    let files = [
        ("", "mod a; mod b; mod c; pub use a::A; pub use c::C; pub struct Root;"),
        ("::a", "use crate::{b, c::{self, C}}; pub struct A; fn f() { b::g() }"),
        ("::b", "use super::A as Other; pub fn g() {}"),
        ("::c", "use crate::Root; pub struct C; // See crate::a::A"),
    ];
    let modules = files.into_iter().map(|(name, text)| (name.to_owned(), read_module(text))).collect();
    assert_eq!(pairs(&modules), ["crate::a and crate::b"]);
}
