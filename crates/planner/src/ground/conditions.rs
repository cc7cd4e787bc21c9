//! From a condition to a `when`. One that no test can hold is put to a person.

use planwright_core::compare::Op;
use planwright_core::plan::Expr;
use planwright_core::schema::Types;
use serde_json::json;

use super::flow::Flow;
use super::graph::{Grounded, Guard, Verdict, literal};
use super::{Graph, operators};
use crate::english::match_in;
use crate::index::Profile;
use crate::parse::intent::{Check, Condition, Entries, Filter, Holds, Scope, Search, Selection, Source, Test};
use crate::parse::pattern_for;
use crate::request::Span;

fn compared(left: Expr, op: Op, right: impl Into<serde_json::Value>) -> Expr {
    Expr::Test(Box::new(left), op, Box::new(literal(right)))
}

/// The guards for a value that is true or not empty, and for its being this value instead.
fn either(value: Expr, nothing: serde_json::Value) -> [Option<Guard>; 2] {
    [Some(Guard::When(value.clone())), Some(Guard::When(compared(value, Op::Equal, nothing)))]
}

impl Graph<'_> {
    pub(super) fn guard(&mut self, (words, if_true): &(Span, bool), condition: &Condition) -> Guard {
        if !self.verdicts.contains_key(words) {
            let (before, clause_words) = (self.calls.len(), std::mem::replace(&mut self.current.1, words.clone()));
            let mut guards = self.test(&condition.check).unwrap_or_else(|_| {
                self.calls.truncate(before);
                self.picks.truncate(before);
                self.given.remove(&self.current.0);
                [None, None]
            });
            self.current.1 = clause_words;
            if condition.must_hold != *if_true {
                guards.reverse();
            }
            let asked = |truth: &str| {
                Guard::When(Expr::Ask(format!("Is it {truth} that {}? (yes or no)", self.work.request.slice(words))))
            };
            let [holds, fails] = guards;
            let guards = [holds.unwrap_or_else(|| asked("true")), fails.unwrap_or_else(|| asked("false"))];
            self.verdicts.insert(
                words.clone(),
                Verdict { guards, given: self.given.get(&self.current.0).cloned(), calls: self.calls.len() },
            );
        }
        let verdict = self.verdicts[words].clone();
        self.given.extend(verdict.given.map(|given| (self.current.0, given)));
        verdict.guards[usize::from(!if_true)].clone()
    }

    /// Guards the calls from `first` on. Those that take another's output are skipped with it.
    pub(super) fn apply(&mut self, guard: &Guard, first: usize) {
        for (at, call) in self.calls.iter_mut().enumerate().skip(first) {
            match guard {
                Guard::Follows => call.follows = true,
                Guard::When(Expr::Ask(_)) if at > first => call.follows = true,
                Guard::When(test) => call.when.insert(0, test.clone()),
            }
        }
    }

    fn truth(&mut self, flow: Flow) -> Grounded<[Option<Guard>; 2]> {
        Ok(either(self.finish(flow)?, false.into()))
    }

    /// The outside tool whose output a selection is.
    fn producer(&self, of: &Selection) -> Option<&Profile> {
        let Source::Earlier(clause, Holds::Unknown) = of.source else { return None };
        self.calls.iter().rfind(|call| call.clause == clause).map(|call| &self.work.index.profiles[call.tool])
    }

    /// The part of an outside tool's output that has these types and that the words name.
    fn part(&mut self, of: &Selection, said: &[String], types: Types) -> Grounded<Expr> {
        let producer = self.producer(of).ok_or("no step gives it")?;
        let fields: Vec<_> = producer
            .outputs()
            .iter()
            .filter(|field| field.depth > 0 && field.types.is_only(types) && !field.pointer.contains("/0"))
            .collect();
        let spoken = crate::project::table::only(
            fields.iter().filter(|field| field.name.iter().any(|stem| match_in(stem, said) >= 0.7)),
        );
        let is_number = types == Types::NUMBER && said.is_empty();
        let pointer =
            spoken.or(fields.first().filter(|_| fields.len() == 1 && is_number)).map(|field| field.pointer.clone());
        let pointer = pointer
            .or((producer.tool.output_schema.is_none() && is_number).then(String::new))
            .ok_or("the output has no such part")?;
        match self.value_of(of)? {
            Expr::From(from) => Ok(Expr::output(from.step, pointer)),
            _ => Err("the output has no such part".to_owned()),
        }
    }

    fn value_of(&mut self, of: &Selection) -> Grounded<Expr> {
        let selected = self.select(of)?;
        if matches!(of.source, Source::Earlier(..)) { self.finish(selected.flow) } else { self.give(selected) }
    }

    fn test(&mut self, check: &Check) -> Grounded<[Option<Guard>; 2]> {
        match check {
            Check::Unknown => Ok([None, None]),
            Check::Succeeds(command) => {
                command.iter().try_for_each(|command| self.run(command).map(drop))?;
                Ok([Some(Guard::Follows), None])
            }
            Check::Exists(place) => {
                let scope = Scope {
                    include: vec![pattern_for(&place.path)],
                    depth: Some(place.path.split('/').count()),
                    ignored: true,
                    ..Scope::default()
                };
                let found = self.listing(&scope, Entries::Both)?;
                Ok(either(self.finish(found)?, json!([])))
            }
            Check::Any(of) if matches!(of.source, Source::Repository(_)) => {
                let flow = self.has_changes()?;
                self.truth(flow)
            }
            Check::Any(of) => self.any(of),
            Check::Number { of, field, filters } => self.number(of, field, filters),
            Check::Contains(of, search) => self.contains(of, search),
            Check::Flag(of, said) => {
                let flag = self.part(of, said, Types::BOOLEAN)?;
                Ok([true, false].map(|truth| Some(Guard::When(compared(flag.clone(), Op::Equal, truth)))))
            }
        }
    }

    fn any(&mut self, of: &Selection) -> Grounded<[Option<Guard>; 2]> {
        let nothing = match (of.yields(), self.producer(of).map(|producer| &producer.tool)) {
            (Holds::Text, _) => json!(""),
            (Holds::Value, _) => json!(0),
            (Holds::Unknown, Some(tool)) if tool.output().types.is_only(Types::ARRAY) => json!([]),
            // A text such as "no results" is not empty, and an object may only wrap an empty list.
            (Holds::Unknown, _) => return Err("it is not known what the output is when there is nothing".to_owned()),
            _ => json!([]),
        };
        Ok(either(self.value_of(of)?, nothing))
    }

    fn number(&mut self, of: &Selection, field: &[String], filters: &[Filter]) -> Grounded<[Option<Guard>; 2]> {
        let mut flow = match (&of.holds, &of.summary) {
            (Holds::Unknown, None) => Flow::of(self.part(of, field, Types::NUMBER)?),
            (_, Some(crate::parse::intent::Summary::Count))
                if !matches!(of.source, Source::Earlier(..))
                    && of.holds != Holds::Text
                    && !matches!(of.source, Source::Database(_)) =>
            {
                Flow::of(self.value_of(&Selection { summary: None, ..of.clone() })?).then("length", "the count")
            }
            _ => self.select(of)?.flow,
        };
        if of.is_single && of.summary.is_none() {
            flow.add(r#"only("value")"#, "");
        }
        if let ([Filter { any_of, is_negated: false, .. }], true) =
            (filters, flow.is_unchanged() && of.holds == Holds::Unknown)
            && let [Test::Number(op, limit)] = any_of[..]
        {
            let test = compared(self.finish(flow)?, op, limit);
            return Ok(either(test, false.into()));
        }
        let (tests, words): (Vec<String>, Vec<String>) = filters
            .iter()
            .map(|filter| operators::predicate(&mut flow, filter))
            .map(|(test, words)| (format!("({test})"), words))
            .unzip();
        self.truth(flow.then(tests.join(" and "), format!("whether it is {}", words.join(" and "))))
    }

    fn contains(&mut self, of: &Selection, search: &Search) -> Grounded<[Option<Guard>; 2]> {
        let value = self.value_of(of)?;
        if let [only] = &search.terms[..]
            && only.pattern.is_none()
            && matches!(of.holds, Holds::Text | Holds::Unknown)
            && !search.ignores_case
        {
            return Ok(either(compared(value, Op::Contains, only.text.as_str()), false.into()));
        }
        let mut flow = Flow::of(Expr::Text(vec![value]));
        let each: Vec<String> =
            search.terms.iter().map(|term| Search { terms: vec![term.clone()], ..search.clone() }.regex()).collect();
        let (each, how_many) = (flow.var("patterns", each), if search.needs_all { "all" } else { "any" });
        self.truth(flow.then(
            format!(". as $text | {each} | {how_many}(. as $one | $text | test($one))"),
            format!("whether it has {}", search.in_words()),
        ))
    }
}
