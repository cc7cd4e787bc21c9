//! The calls that get what a selection is made from.

use planwright_core::plan::Expr;
use planwright_core::schema::Types;

use super::flow::Flow;
use super::graph::{Given, Grounded, literal};
use super::kit::zone_slot;
use super::{Graph, operators};
use crate::index::{Role, SlotType};
use crate::parse::intent::{
    Command, Entries, Findings, Holds, Place, Scope, Search, Selection, Source, Summary, Test, Window,
};
use crate::project::names::extension_of;

/// A selection on its way.
pub(super) struct Selected {
    pub flow: Flow,
    /// Its paths have grown into records.
    pub has_fields: bool,
    pub is_of_one_file: bool,
}

impl Selected {
    fn of(flow: Flow) -> Self {
        Self { flow, has_fields: false, is_of_one_file: false }
    }
}

pub(super) fn paths_of(places: &[Place]) -> Expr {
    literal(places.iter().map(|place| place.path.as_str()).collect::<Vec<_>>())
}

/// The arguments that listing, searching and replacing share, for each place of a scope.
pub(super) fn scopes(scope: &Scope) -> Vec<Vec<(&'static str, Expr)>> {
    let for_path = |path: &str| {
        let mut args = vec![("path", literal(path))];
        args.extend(match &scope.include[..] {
            [] => None,
            [only] if only.starts_with("*.") && !only.contains('/') => Some(("glob", literal(only.as_str()))),
            several => Some(("include", literal(several))),
        });
        args.extend((!scope.exclude.is_empty()).then(|| ("exclude", literal(scope.exclude.clone()))));
        args.extend(scope.depth.map(|depth| ("depth", literal(depth))));
        args.extend(scope.ignored.then(|| ("ignored", literal(true))));
        args
    };
    if scope.places.is_empty() {
        vec![for_path(".")]
    } else {
        scope.places.iter().map(|place| for_path(&place.path)).collect()
    }
}

fn fields_of(selection: &Selection) -> impl Iterator<Item = &str> {
    let summarised = match &selection.summary {
        Some(Summary::Sum(field) | Summary::Mean(field) | Summary::Median(field)) => Some(field),
        _ => None,
    };
    let filtered = selection.filters.iter().map(|filter| &filter.field);
    filtered
        .chain(selection.order.iter().map(|order| &order.field))
        .chain(&selection.columns)
        .chain(summarised)
        .map(String::as_str)
}

impl Graph<'_> {
    pub(super) fn show(&mut self, selection: &Selection) -> Grounded<()> {
        // Each file is shown by itself.
        if let Source::Text(places) = &selection.source
            && places.len() > 1
            && selection.summary.is_none()
            && selection.order.is_none()
        {
            let mut texts = Vec::new();
            for place in places {
                let flow =
                    self.select(&Selection { source: Source::Text(vec![place.clone()]), ..selection.clone() })?.flow;
                texts.push(self.finish(flow)?);
            }
            self.given
                .insert(self.current.0, Given { value: Expr::List(texts), has_fields: false, is_of_one_file: false });
            return Ok(());
        }
        let mut selected = self.select(selection)?;
        // Of a file's size, time and length, only what was asked about is shown.
        if let Some(field) = fields_of(selection).find(|field| *field != "path").filter(|_| selected.has_fields) {
            selected.flow.add(format!("map({{path, {field}}})"), "");
        }
        self.give(selected).map(drop)
    }

    /// Finishes a selection, and keeps it for the "them" of a later clause.
    pub(super) fn give(&mut self, Selected { flow, has_fields, is_of_one_file }: Selected) -> Grounded<Expr> {
        let value = self.finish(flow)?;
        self.given.insert(self.current.0, Given { value: value.clone(), has_fields, is_of_one_file });
        Ok(value)
    }

    /// The paths of a selection of files, for a change to them.
    pub(super) fn select_paths(&mut self, selection: &Selection) -> Grounded<Expr> {
        if selection.holds == Holds::Unknown {
            return Err("it is not known that the step before gives paths".to_owned());
        }
        let Selected { mut flow, has_fields, .. } = self.select(selection)?;
        if has_fields {
            flow.add("map(.path)", "");
        }
        if selection.is_single {
            flow.add(r#"[only("file")]"#, "which must be exactly one");
        }
        self.finish(flow)
    }

    pub(super) fn select(&mut self, selection: &Selection) -> Grounded<Selected> {
        let mut selected = match &selection.source {
            Source::Text(places) => return self.text(places, selection).map(Selected::of),
            Source::Database(query) => return self.query_database(query, selection).map(Selected::of),
            Source::Named(places) => Selected::of(Flow::of(paths_of(places))),
            Source::Listing(scope, entries) => Selected::of(self.listing(scope, *entries)?),
            Source::Matches(scope, search, findings) => Selected {
                is_of_one_file: scope.file().is_some(),
                ..Selected::of(self.matches(scope, search, *findings)?)
            },
            Source::Data(file, keys) => Selected::of(self.data(file, keys)?),
            Source::Earlier(clause, holds) => self.earlier(*clause, holds, selection)?,
            Source::Command(command) => Selected::of(Flow::of(self.run(command)?)),
            Source::Repository(query) => Selected::of(self.query_repository(query)?),
            Source::Notes(query) => Selected::of(Flow::of(self.query_notes(query.as_deref())?)),
            Source::Clock(zones) => Selected::of(self.clocks(None, zones)?),
            Source::Conversion { time, from, to } => {
                Selected::of(self.clocks(Some((time.strftime("%H:%M").to_string(), from)), to)?)
            }
        };
        for test in selection.filters.iter().flat_map(|filter| &filter.any_of) {
            let Test::Among(file, column) = test else { continue };
            let mut keys = self.data(file, &[])?;
            let own = keys.var("column", column.as_str());
            let filter = format!(
                r#"map({{key: (.[{own}] | select(. != "") | {}), value: true}}) | from_entries"#,
                operators::AS_KEY
            );
            selected.flow.bind(operators::KNOWN, self.finish(keys.then(filter, format!("each {column}")))?);
        }
        if selection.holds == Holds::Paths && fields_of(selection).next().is_some() {
            selected.flow = if fields_of(selection).all(|field| field == "path") {
                selected.flow.then("map({path: .})", "")
            } else {
                let paths = self.finish(selected.flow)?;
                Flow::of(self.call("file_info", vec![("paths", paths)])?)
            };
            selected.has_fields = selection.summary.is_none() && selection.columns.is_empty();
        }
        if selection.holds == Holds::Hits && selection.is_distinct {
            selected.flow.add("map(.text)", "");
            let filters = selection
                .filters
                .iter()
                .map(|filter| crate::parse::intent::Filter { field: String::new(), ..filter.clone() })
                .collect();
            let order =
                selection.order.clone().map(|order| crate::parse::intent::Order { field: String::new(), ..order });
            operators::narrow(&mut selected.flow, &Selection { filters, order, ..selection.clone() });
            return Ok(selected);
        }
        operators::narrow(&mut selected.flow, selection);
        if selected.has_fields && (selection.opens || fields_of(selection).all(|field| field == "path")) {
            (selected.flow, selected.has_fields) = (selected.flow.then("map(.path)", ""), false);
        }
        if selection.opens {
            let paths = self.finish(selected.flow)?;
            selected.flow = Flow::of(self.call("read_file", vec![("path", Expr::Item(String::new()))])?);
            self.repeat_for(paths);
        }
        Ok(selected)
    }

    fn earlier(&mut self, clause: usize, holds: &Holds, selection: &Selection) -> Grounded<Selected> {
        let Given { value, has_fields, is_of_one_file } =
            self.given.get(&clause).cloned().ok_or("it builds on a part of the request that has no step")?;
        let mut flow = Flow::of(value);
        match holds {
            Holds::Paths if has_fields => flow.add("map(.path)", ""),
            _ if selection.is_plain() => {}
            Holds::Text => flow.add("lines", ""),
            Holds::Unknown => {
                let producer = self
                    .calls
                    .iter()
                    .rfind(|call| call.clause == clause)
                    .map(|call| &self.work.index.profiles[call.tool]);
                if !producer.is_some_and(|producer| producer.tool.output().types.is_only(Types::ARRAY)) {
                    return Err("the tool before does not declare that it gives a list".to_owned());
                }
            }
            Holds::Value => return Err("the step before gives one value, and no list".to_owned()),
            _ => {}
        }
        Ok(Selected { is_of_one_file, ..Selected::of(flow) })
    }

    fn text(&mut self, places: &[Place], selection: &Selection) -> Grounded<Flow> {
        let only_cuts = Selection { window: None, ..selection.clone() }.is_plain()
            && places.len() == 1
            && !matches!(selection.window, Some(Window::AllButLast(_)));
        let cut = match selection.window.filter(|_| only_cuts) {
            Some(Window::First(count)) => vec![("head", literal(count))],
            Some(Window::Last(count)) => vec![("tail", literal(count))],
            Some(Window::Range(first, last)) => vec![("start_line", literal(first)), ("end_line", literal(last))],
            Some(Window::From(first)) => vec![("start_line", literal(first))],
            _ => Vec::new(),
        };
        let read = |place: &Place| {
            self.call("read_file", [vec![("path", literal(place.path.as_str()))], cut.clone()].concat())
        };
        let mut texts: Vec<Expr> = places.iter().map(read).collect::<Grounded<_>>()?;
        if only_cuts && let Some(text) = texts.pop() {
            return Ok(Flow::of(text));
        }
        let mut flow = match texts.len() {
            1 => Flow::of(texts.remove(0)).then("lines", ""),
            _ => {
                // A text that happens to be JSON is still a text.
                let texts = Flow::of(Expr::List(texts.into_iter().map(|text| Expr::Text(vec![text])).collect()));
                let has_header = places.iter().all(|place| extension_of(&place.path) == "csv");
                texts.then("map(lines)", "").then(if has_header { ONE_HEADER } else { "add" }, "one after another")
            }
        };
        operators::narrow(&mut flow, selection);
        Ok(flow)
    }

    pub(super) fn listing(&mut self, scope: &Scope, entries: Entries) -> Grounded<Flow> {
        let kind = match entries {
            Entries::Files => None,
            Entries::Folders => Some(("kind", literal("folders"))),
            Entries::Both => Some(("kind", literal("all"))),
        };
        let list = |args: Vec<_>| self.call("list_files", args.into_iter().chain(kind.clone()).collect());
        Ok(Flow::joined(scopes(scope).into_iter().map(list).collect::<Grounded<_>>()?))
    }

    pub(super) fn matches(&mut self, scope: &Scope, search: &Search, findings: Findings) -> Grounded<Flow> {
        let (pattern, syntax) = match &search.terms[..] {
            [only] if only.pattern.is_none() => {
                (only.text.clone(), (regex::escape(&only.text) != only.text).then_some("text"))
            }
            _ => (Search { ignores_case: false, whole_word: false, ..search.clone() }.regex(), Some("regex")),
        };
        let mut manner: Vec<(&str, Expr)> = syntax.map(|syntax| ("syntax", literal(syntax))).into_iter().collect();
        manner.extend(search.ignores_case.then(|| ("ignore_case", literal(true))));
        manner.extend(search.whole_word.then(|| ("whole_word", literal(true))));
        let find = |args: Vec<_>| {
            self.call("search_files", [vec![("pattern", literal(pattern.as_str()))], args, manner.clone()].concat())
        };
        let mut flow = Flow::joined(scopes(scope).into_iter().map(find).collect::<Grounded<_>>()?);
        let each: Vec<String> =
            search.terms.iter().map(|term| Search { terms: vec![term.clone()], ..search.clone() }.regex()).collect();
        let (each, words) =
            (search.needs_all.then(|| flow.var("patterns", each)), format!("keep those with {}", search.in_words()));
        match (findings, each) {
            (Findings::Lines, Some(each)) => {
                flow.add(format!("map(select(.text as $text | {each} | all(. as $one | $text | test($one))))"), words)
            }
            (Findings::Lines, None) => {}
            (Findings::Occurrences, _) => {
                let pattern = flow.var("pattern", search.regex());
                flow.add(format!(r#"map(. as $hit | .text | match({pattern}; "g") | $hit)"#), "one for each time");
            }
            (_, Some(each)) => {
                let has_each = format!("map(.text) as $texts | {each} | all(. as $one | $texts | any(test($one)))");
                flow.add(format!("group_by(.path) | map(select({has_each}) | .[0].path)"), words);
            }
            (_, None) => flow.add("map(.path) | unique", "their files"),
        }
        if findings != Findings::FilesWithout {
            return Ok(flow);
        }
        let (having, all) = (self.finish(flow)?, self.listing(scope, Entries::Files)?);
        Ok(Flow::of(Expr::List(vec![self.finish(all)?, having])).then(".[0] - .[1]", "the other files"))
    }

    fn data(&mut self, file: &Place, keys: &[String]) -> Grounded<Flow> {
        let reader = match extension_of(&file.path).as_str() {
            "csv" | "tsv" => "fromcsv",
            "toml" => "fromtoml",
            "yaml" | "yml" => "fromyaml",
            _ => "fromjson",
        };
        let mut flow = Flow::of(self.call("read_file", vec![("path", literal(file.path.as_str()))])?).then(reader, "");
        if !keys.is_empty() {
            let path = flow.var("keys", keys);
            flow.add(
                format!(
                    r#"getpath({path}) | if . == null then error("nothing is set at \({path} | join("."))") else . end"#
                ),
                format!("its {}", keys.join(".")),
            );
        }
        Ok(flow)
    }

    pub(super) fn run(&mut self, command: &Command) -> Grounded<Expr> {
        let args = match command {
            Command::Line(line, folder) => [("exec", Some(line)), ("cwd", folder.as_ref())]
                .into_iter()
                .filter_map(|(name, text)| Some((name, literal(text?.as_str()))))
                .collect(),
            // `diff` ends with 1 when there are differences.
            Command::Comparison(first, second) => {
                vec![("argv", literal(vec!["diff", "-u", first, second])), ("ok_codes", literal(vec![0, 1]))]
            }
            Command::Words(words) => vec![("argv", literal(words.clone()))],
        };
        self.call("shell_command", args)
    }

    /// The time in each zone: now, or when it is some time in another.
    fn clocks(&mut self, when: Option<(String, &String)>, zones: &[String]) -> Grounded<Flow> {
        let (work, kit) = (self.work, self.work.planner.kit());
        let tool = if when.is_some() { kit.conversion } else { kit.now }.ok_or("no tool tells that time")?;
        let profile = &work.index.profiles[tool];
        let name = |role: Option<Role>| zone_slot(profile, role).map_or("", |slot| &slot.pointer[1..]);
        let time = profile
            .slots()
            .iter()
            .find(|slot| slot.required && slot.slot_type != SlotType::Zone)
            .map_or("", |slot| &slot.pointer[1..]);
        let call = |zone: &String| match &when {
            Some((at, from)) => vec![
                (name(Some(Role::Source)), literal(from.as_str())),
                (time, literal(at.as_str())),
                (name(Some(Role::Target)), literal(zone.as_str())),
            ],
            None => vec![(name(None), literal(zone.as_str()))],
        };
        let mut times: Vec<Expr> = zones.iter().map(call).map(|args| self.call_at(tool, args, None)).collect();
        Ok(if times.len() == 1 {
            Flow::of(times.remove(0))
        } else {
            Flow::of(Expr::List(times)).then(".", "side by side")
        })
    }
}

/// The rows of several CSV files under the first one's header, which all must share.
pub(super) const ONE_HEADER: &str = r#"if (map(.[0]) | unique | length) > 1 then error("the files have different headers") else .[0] + (.[1:] | map(.[1:]) | add) end"#;
