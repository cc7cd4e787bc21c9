//! The calls that change files.

use planwright_core::plan::Expr;
use serde_json::json;

use super::flow::Flow;
use super::graph::{Grounded, literal};
use super::sources::{ONE_HEADER, Selected, scopes};
use super::{Graph, operators};
use crate::parse::intent::{
    Action, Content, Destination, Findings, Holds, Lines, Place, Position, Scope, Selection, Source,
};
use crate::parse::is_table;
use crate::project::names::extension_of;
use crate::project::settings::{self, Assignment};

const AS_TEXT: &str = r#"map(. + "\n") | join("")"#;
const DIFFERENT_HEADERS: &str = r#"error("the rows have other columns than the file")"#;

fn is_of_several_files(selection: &Selection) -> bool {
    matches!(&selection.source, Source::Text(places) if places.len() > 1)
}

fn path_of(file: &Place) -> (&'static str, Expr) {
    ("path", literal(file.path.as_str()))
}

impl Graph<'_> {
    pub(super) fn change_files(&mut self, action: &Action) -> Grounded<()> {
        match action {
            Action::Store { content, files, position } => self.store(content, files, position),
            Action::Transfer { files, to, keeps, overwrites } => self.transfer(files, to.as_ref(), *keeps, *overwrites),
            Action::Delete(files) => {
                let paths = self.select_paths(files)?;
                self.call("delete_files", vec![("paths", paths)]).map(drop)
            }
            Action::MakeFolders(folders) => {
                folders.iter().try_for_each(|folder| self.call("make_folder", vec![path_of(folder)]).map(drop))
            }
            Action::Replace { old, new, scope, whole_word, ignores_case } => {
                self.replace(old, new, scope, *whole_word, *ignores_case)
            }
            Action::Set { file, assignment, value } => self.set(file, assignment, value.as_deref()),
            Action::EditLines { scope, lines, replacement } => self.edit_lines(scope, lines, replacement.as_deref()),
            Action::Rewrite { file, kept } => self.rewrite(file, |flow| {
                flow.add("lines", "");
                operators::narrow(flow, kept);
                flow.add(AS_TEXT, "");
            }),
            Action::RemoveKey { file, assignment } => self.remove_key(file, assignment),
            Action::Show(_) | Action::Repository(_) | Action::Database(_) | Action::Notes(_) => {
                Err("it changes no file".to_owned())
            }
        }
    }

    /// A selection as the text of a file with this extension.
    fn text_for(&mut self, selection: &Selection, extension: &str) -> Grounded<Expr> {
        let Selected { mut flow, has_fields, is_of_one_file } = self.select(selection)?;
        let is_search = |graph: &Self| match &selection.source {
            Source::Earlier(clause, _) => graph
                .calls
                .iter()
                .rfind(|call| call.clause == *clause)
                .is_some_and(|call| !graph.work.index.profiles[call.tool].tool.glue),
            _ => true,
        };
        match selection.yields() {
            _ if has_fields => flow.add("map(.path)", ""),
            Holds::Text if selection.opens && extension == "csv" => {
                flow.add(r#"if . == [] then error("there is no such file") else map(lines) end"#, "");
                flow.add(format!("{ONE_HEADER} | {AS_TEXT}"), "one after another");
            }
            Holds::Text if extension == "csv" && selection.is_plain() && is_of_several_files(selection) => {
                flow.add(AS_TEXT, "")
            }
            Holds::Text if selection.opens => flow.add("map(lines) | add // []", "one after another"),
            Holds::Hits | Holds::Paths | Holds::Lines if extension == "json" => flow.add("tojson", "as JSON"),
            Holds::Hits if selection.is_distinct => {}
            Holds::Hits if is_of_one_file => flow.add("map(.text)", "their text"),
            Holds::Hits if !flow.is_unchanged() || !is_search(self) => {
                flow.add(r#"map("\(.path):\(.line):\(.text)")"#, "")
            }
            Holds::Records(_) if extension == "json" => {}
            Holds::Records(_) => flow.add(if extension == "tsv" { r#"tocsv("\t")"# } else { "tocsv" }, "as CSV"),
            Holds::Lines if matches!(selection.holds, Holds::Records(_)) => flow.add("map(tostring)", ""),
            _ => {}
        }
        self.finish(flow)
    }

    /// Rows that join a table lose their header, which must be the table's own.
    fn without_header(&mut self, selection: &Selection, text: Expr, table: &Place) -> Grounded<Expr> {
        let is_whole_table = matches!(&selection.source, Source::Text(places) if matches!(&places[..], [only] if is_table(&only.path)))
            && selection.is_plain();
        let otherwise = match selection.yields() {
            Holds::Records(_) => DIFFERENT_HEADERS,
            Holds::Text if is_whole_table => DIFFERENT_HEADERS,
            Holds::Text if !selection.opens && !is_of_several_files(selection) => ".[1]",
            _ => return Ok(text),
        };
        let header = self.call("read_file", vec![path_of(table), ("head", literal(1))])?;
        let both = Flow::of(Expr::List(vec![Expr::Text(vec![header]), Expr::Text(vec![text])]));
        let rows = format!(
            "map(lines) | if .[0] == [] or .[1] == [] then .[1] elif .[0][0] == .[1][0] then .[1][1:] else {otherwise} end"
        );
        self.finish(both.then(rows, "the rows without their header").then(AS_TEXT, ""))
    }

    fn store(&mut self, content: &Content, files: &[Place], position: &Position) -> Grounded<()> {
        let content = match content {
            Content::Given(text) => literal(text.as_str()),
            Content::Of(selection) => {
                let extension = files.first().map(|file| extension_of(&file.path)).unwrap_or_default();
                let text = self.text_for(selection, &extension)?;
                match files {
                    [table] if table.exists && is_table(&table.path) && *position != Position::Whole => {
                        self.without_header(selection, text, table)?
                    }
                    _ => text,
                }
            }
            Content::Open => Expr::Ask("Which text?".to_owned()),
        };
        let (tool, place) = match position {
            Position::Whole => ("write_file", None),
            Position::End => ("append_file", None),
            Position::Start => ("insert_text", Some(("at", literal("start")))),
            Position::Line(number) => ("insert_text", Some(("line", literal(*number)))),
            Position::Before(text) => ("insert_text", Some(("before", literal(text.as_str())))),
            Position::After(text) => ("insert_text", Some(("after", literal(text.as_str())))),
        };
        let open = files.is_empty().then(|| ("path", Expr::Ask("Which file?".to_owned())));
        for path in files.iter().map(path_of).chain(open) {
            self.call(tool, [path, ("content", content.clone())].into_iter().chain(place.clone()).collect())?;
        }
        Ok(())
    }

    fn transfer(&mut self, files: &Selection, to: Option<&Destination>, keeps: bool, overwrites: bool) -> Grounded<()> {
        let (paths, mut pairs) = (self.select_paths(files)?, None);
        let (paths, to) = match to {
            None => (paths, Expr::Ask("Where to?".to_owned())),
            Some(Destination::Path(path)) => (paths, literal(path.as_str())),
            Some(Destination::Folder(folder)) => (paths, literal(format!("{folder}/"))),
            Some(Destination::Extension(extension)) => {
                let mut flow = Flow::of(paths);
                let extension = flow.var("extension", extension.as_str());
                pairs = Some(self.finish(flow.then(
                    format!(r#"map({{from: ., to: (sub("\\.[^./]*$"; "") + "." + {extension})}})"#),
                    "their new names",
                ))?);
                (Expr::List(vec![Expr::Item("/from".to_owned())]), Expr::Item("/to".to_owned()))
            }
        };
        let args = [("paths", paths), ("to", to)].into_iter().chain(overwrites.then(|| ("overwrite", literal(true))));
        self.call(if keeps { "copy_files" } else { "move_files" }, args.collect())?;
        if let Some(pairs) = pairs {
            self.repeat_for(pairs);
        }
        Ok(())
    }

    fn replace(&mut self, old: &str, new: &str, scope: &Scope, whole_word: bool, ignores_case: bool) -> Grounded<()> {
        if let Some(file) = scope.file().filter(|_| !whole_word && !ignores_case) {
            return self
                .call(
                    "multi_edit_file",
                    vec![
                        path_of(file),
                        ("edits", literal(json!([{"old_string": old, "new_string": new, "replace_all": true}]))),
                    ],
                )
                .map(drop);
        }
        let manner = [("whole_word", whole_word), ("ignore_case", ignores_case)]
            .into_iter()
            .filter(|(_, is_set)| *is_set)
            .map(|(name, _)| (name, literal(true)));
        // One call for all the places changes all of them or none.
        let include = scope.places.iter().flat_map(|place| {
            let own = crate::parse::pattern_for(&place.path);
            if scope.include.is_empty() || !place.is_folder {
                vec![own]
            } else {
                scope.include.iter().map(|kind| format!("{own}/**/{kind}")).collect()
            }
        });
        let as_one = if scope.places.len() > 1 {
            Scope { places: Vec::new(), include: include.collect(), ..scope.clone() }
        } else {
            scope.clone()
        };
        if scope.depth.is_some() {
            return Err("a replacement cannot be kept to one level of a folder".to_owned());
        }
        let mut within = scopes(&Scope { include: Vec::new(), ignored: false, ..as_one.clone() }).remove(0);
        within.extend((!as_one.include.is_empty()).then(|| ("include", literal(as_one.include))));
        self.call(
            "replace_in_files",
            [("old", literal(old)), ("new", literal(new))].into_iter().chain(within).chain(manner).collect(),
        )
        .map(drop)
    }

    /// The arguments that pick out the line of an assignment: by its key where that is enough, so that the plan still
    /// fits when lines have moved.
    fn line_of(&self, file: &Place, assignment: &Assignment) -> (&'static str, Expr) {
        let start = &assignment.line[..assignment.value.start];
        let text = self.work.project.text(file.original()).unwrap_or_default();
        match text.lines().filter(|line| line.starts_with(start)).count() {
            1 => ("matching", literal(format!("^{}", regex::escape(start)))),
            _ => ("start_line", literal(assignment.number)),
        }
    }

    fn set(&mut self, file: &Place, assignment: &Assignment, value: Option<&str>) -> Grounded<()> {
        let Assignment { line, start, value: old, .. } = assignment;
        let value = value.ok_or_else(|| format!("say what `{}` is to be set to", assignment.path.join(".")))?;
        let new = assignment.spelling_of(value, matches!(extension_of(&file.path).as_str(), "json" | "toml"));
        if assignment.is_shared {
            let edit = json!([{"old_string": line[*start..old.end], "new_string": format!("{}{new}", &line[*start..old.start])}]);
            return self.call("multi_edit_file", vec![path_of(file), ("edits", literal(edit))]).map(drop);
        }
        // The old value, which may be a secret, stays out of the plan.
        let replacement = format!("{}{new}{}", &line[..old.start], &line[old.end..]);
        self.call(
            "edit_lines",
            vec![path_of(file), self.line_of(file, assignment), ("replacement", literal(replacement))],
        )
        .map(drop)
    }

    fn remove_key(&mut self, file: &Place, assignment: &Assignment) -> Grounded<()> {
        let is_json = extension_of(&file.path) == "json";
        let has_comma = assignment.line[assignment.value.end..].trim_start().starts_with(',');
        if !assignment.is_shared && (has_comma || !is_json) && !assignment.line.contains('{') {
            return self.call("edit_lines", vec![path_of(file), self.line_of(file, assignment)]).map(drop);
        }
        let all = settings::assignments(&self.work.project.text(file.original()).unwrap_or_default());
        if all.iter().filter(|other| other.path.last() == assignment.path.last()).count() > 1 {
            return Err("several keys have that name".to_owned());
        }
        let pair = format!(
            r#"{}(?:"(?:[^"\\]|\\.)*"|[^\s,}}]+)"#,
            regex::escape(&assignment.line[assignment.start..assignment.value.start])
        );
        self.rewrite(file, |flow| {
            let pattern =
                flow.var("pattern", if has_comma { format!(r"{pair}\s*,\s*") } else { format!(r"(?:,\s*)?{pair}") });
            flow.add(format!(r#"sub({pattern}; "")"#), format!("without {}", assignment.path.join(".")));
        })
    }

    fn rewrite(&mut self, file: &Place, change: impl FnOnce(&mut Flow)) -> Grounded<()> {
        let mut flow = Flow::of(Expr::Text(vec![self.call("read_file", vec![path_of(file)])?]));
        change(&mut flow);
        let text = self.finish(flow)?;
        let keeps_format = ("keep_format", Expr::Literal(true.into()));
        self.call("write_file", vec![path_of(file), ("content", text), keeps_format]).map(drop)
    }

    fn edit_lines(&mut self, scope: &Scope, lines: &Lines, replacement: Option<&str>) -> Grounded<()> {
        let mut args = match lines {
            Lines::Numbered(first, last) => vec![("start_line", literal(*first)), ("end_line", literal(*last))],
            Lines::Matching { search, all } => {
                let is_plain = search.terms.len() == 1 && search.regex() == regex::escape(&search.terms[0].text);
                let which = if is_plain {
                    ("containing", literal(search.terms[0].text.as_str()))
                } else {
                    ("matching", literal(search.regex()))
                };
                [which].into_iter().chain(all.then(|| ("all", literal(true)))).collect()
            }
        };
        args.extend(replacement.map(|text| ("replacement", literal(text))));
        let files = match (scope.file(), lines) {
            (Some(file), _) => return self.call("edit_lines", [vec![path_of(file)], args].concat()).map(drop),
            (None, Lines::Matching { search, all }) => {
                let files =
                    Selection::new(Source::Matches(scope.clone(), search.clone(), Findings::Files), Holds::Paths);
                self.select_paths(&Selection { is_single: !all, ..files })?
            }
            (None, Lines::Numbered(..)) => return Err("lines by their numbers need one file".to_owned()),
        };
        self.call("edit_lines", [vec![("path", Expr::Item(String::new()))], args].concat())?;
        self.repeat_for(files);
        Ok(())
    }
}
