//! Notes, through the tools of a knowledge graph: entities with observations, and relations between them.

use planwright_core::compare::Op;
use planwright_core::plan::Expr;

use super::Graph;
use super::flow::Flow;
use super::graph::{Grounded, literal};
use crate::parse::intent::NoteChange;

/// The type of an entity of which the request says none.
const UNTYPED: &str = "unspecified";

fn one_of(fields: Vec<(&str, Expr)>) -> Expr {
    Expr::List(vec![Expr::Object(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())])
}

impl Graph<'_> {
    fn graph_call(&mut self, name: &str, args: Vec<(&str, Expr)>) -> Grounded<Expr> {
        let has_each = |tool: &usize| {
            args.iter().all(|(name, _)| self.work.index.profiles[*tool].tool.input().field_names().contains(name))
        };
        let tool = self.work.planner.kit().named(name).filter(has_each).ok_or("no tool does that to the notes")?;
        Ok(self.call_at(tool, args, None))
    }

    pub(super) fn query_notes(&mut self, query: Option<&str>) -> Grounded<Expr> {
        match query {
            Some(query) => self.graph_call("search nodes", vec![("query", literal(query))]),
            None => self.graph_call("read graph", Vec::new()),
        }
    }

    /// The entities of this name, whatever its case, and the variable that holds the name.
    fn entities(&mut self, name: &str) -> Grounded<(Flow, String)> {
        let mut flow = Flow::of(self.query_notes(Some(name))?);
        let own = flow.var("name", name);
        Ok((
            flow.then(
                format!("[.entities[] | select(.name | ascii_downcase == ({own} | ascii_downcase))]"),
                format!("those called {name}"),
            ),
            own,
        ))
    }

    /// The name as the graph spells it. The tools themselves pass over a name that they do not have.
    fn existing(&mut self, name: &str) -> Grounded<Expr> {
        let (flow, own) = self.entities(name)?;
        self.finish(flow.then(format!("map(.name) | only({own})"), "which must be exactly one"))
    }

    fn only_when(&mut self, test: Expr) {
        if let Some(call) = self.calls.last_mut() {
            call.when.push(test.clone());
        }
    }

    fn add_note(&mut self, name: &str, kind: Option<&str>, facts: &[String]) -> Grounded<()> {
        let flow = self.entities(name)?.0.then("map(.name)", "");
        let Expr::From(found) = self.finish(flow)? else { return Err("the notes cannot be searched".to_owned()) };
        let all = Expr::From(found.clone());
        let entity = vec![
            ("name", literal(name)),
            ("entityType", literal(kind.unwrap_or(UNTYPED))),
            ("observations", literal(facts)),
        ];
        self.graph_call("create entities", vec![("entities", one_of(entity))])?;
        self.only_when(Expr::Test(Box::new(all.clone()), Op::Equal, Box::new(literal(Vec::<String>::new()))));
        if !facts.is_empty() {
            let added = vec![("entityName", Expr::output(found.step, "/0")), ("contents", literal(facts))];
            self.graph_call("add observations", vec![("observations", one_of(added))])?;
            self.only_when(all);
        }
        Ok(())
    }

    pub(super) fn change_notes(&mut self, change: &NoteChange) -> Grounded<()> {
        match change {
            NoteChange::Add { name, kind, facts } => return self.add_note(name, kind.as_deref(), facts),
            NoteChange::Forget { name, fact: None } => {
                let name = self.existing(name)?;
                self.graph_call("delete entities", vec![("entityNames", Expr::List(vec![name]))])
            }
            NoteChange::Forget { name, fact: Some(fact) } => {
                let (mut flow, own) = self.entities(name)?;
                let stems = flow.var("words", crate::english::terms(fact).into_iter().filter(|stem| !["NOT", "FILLER"].iter().any(|class| crate::lexicon::has(class, stem)) && !crate::english::among(stem, "longer more anymor doesn")).collect::<Vec<_>>());
                let has_each = format!("ascii_downcase as $note | {stems} | length > 0 and all(. as $word | $note | contains($word | rtrimstr(\"i\")))");
                let filter = format!(r#"only({own}) | [{{entityName: .name, observations: [.observations | map(select({has_each})) | only("note")]}}]"#);
                let deletions = self.finish(flow.then(filter, format!("its one note about \"{fact}\"")))?;
                self.graph_call("delete observations", vec![("deletions", deletions)])
            }
            NoteChange::Link { from, relation, to } => {
                let relation = relation.as_deref().map_or_else(|| Expr::Ask("Which relation?".to_owned()), literal);
                let fields = vec![("from", self.existing(from)?), ("to", self.existing(to)?), ("relationType", relation)];
                self.graph_call("create relations", vec![("relations", one_of(fields))])
            }
            NoteChange::Unlink { from, to } => {
                let mut flow = Flow::of(self.query_notes(None)?);
                let ends = flow.var("ends", vec![from.to_lowercase(), to.to_lowercase()]);
                let filter = format!(r#"[.relations | map(select(([.from, .to] | map(ascii_downcase) | sort) == ({ends} | sort)) | {{from, to, relationType}}) | only("relation")]"#);
                let relations = self.finish(flow.then(filter, format!("the one relation between {from} and {to}")))?;
                self.graph_call("delete relations", vec![("relations", relations)])
            }
        }
        .map(drop)
    }
}
