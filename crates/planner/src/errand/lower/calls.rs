//! The steps that write.

use planwright_core::plan::{Expr, Step};
use planwright_core::pointer;
use serde_json::json;

use super::state::Lowering;
use crate::errand::intent::{Moment, NewValue, Selection, Test};
use crate::errand::reads::{Args, Scope};
use crate::errand::service::{Action, Argument};

/// Puts a value at a pointer, in which `0` stands for the one element of a list.
fn nested(args: &mut Args, place: &str, value: Expr) {
    fn put(holder: &mut Expr, tokens: &[String], value: Expr) {
        let Some((first, rest)) = tokens.split_first() else { return *holder = value };
        if first == "0" && !matches!(holder, Expr::List(_)) {
            *holder = Expr::List(vec![Expr::default()]);
        }
        match holder {
            Expr::List(items) => put(&mut items[0], rest, value),
            Expr::Object(fields) => put(fields.entry(first.clone()).or_default(), rest, value),
            _ => {}
        }
    }
    let tokens: Vec<String> = pointer::tokens(place).collect();
    put(args.entry(tokens[0].clone()).or_default(), &tokens[1..], value);
}

fn item_key(arg: &Argument) -> String {
    arg.selector.as_ref().map_or_else(|| arg.slot.label.replace(' ', "_"), |(_, name)| name.clone())
}

fn scoped(action: &Action, scope: &Scope) -> Args {
    action
        .args
        .iter()
        .filter_map(|arg| Some((arg.name()?.to_owned(), Expr::Literal(scope.value(&action.args, arg)?.into()))))
        .collect()
}

/// A write as a plan that looks first shows it: its values are open until the step `look` has been done.
pub fn open_call(action: &Action, scope: &Scope, look: &str, is_open: impl Fn(&Argument) -> bool) -> Step {
    let mut args = scoped(action, scope);
    for arg in
        action.args.iter().filter(|arg| scope.value(&action.args, arg).is_none() && (arg.slot.required || is_open(arg)))
    {
        // Which parts of an object are set is open too.
        let outermost = pointer::tokens(&arg.slot.pointer).next().unwrap_or_default();
        args.insert(outermost.clone(), Expr::Item(pointer::join("", outermost)));
    }
    let title = format!("{}, as the records turn out to need", action.label());
    Step {
        title,
        tool: action.tool.name.clone(),
        args: Expr::Object(args),
        for_each: Some(Expr::output(look, "")),
        ..Step::default()
    }
}

impl Lowering<'_> {
    /// A value that is the same for every call, so that the plan can show it.
    fn constant(&mut self, value: &NewValue, arg: &Argument) -> Option<Expr> {
        let one = match value {
            NewValue::Literal(value) => Expr::Literal(value.clone()),
            NewValue::Time(Moment::At(time), form) => Expr::Literal(form.write(*time, self.world.now.time_zone())?),
            NewValue::Looked(lookup) if !arg.slot.types.is_only(planwright_core::schema::Types::NUMBER) => {
                self.look_up(lookup)
            }
            NewValue::Ask => return Some(Expr::Ask(format!("What is the {}?", arg.slot.label))),
            _ => return None,
        };
        Some(if arg.slot.is_list { Expr::List(vec![one]) } else { one })
    }

    pub(super) fn act(
        &mut self,
        action: &Action,
        target: Option<&Selection>,
        values: &[(usize, NewValue)],
        words: &str,
    ) {
        let given = |test: &Test| if let Test::Given(key) = test { Some(NewValue::Literal(key.clone())) } else { None };
        let keys = match target.map(|target| &target.tests[..]) {
            Some([Test::Any(tests)]) => tests.iter().map(given).collect::<Option<_>>().map(NewValue::Several),
            Some([test]) => given(test),
            _ => None,
        };
        let target = target.filter(|_| keys.is_none());
        let own_key =
            || Some(NewValue::Own(self.world.table(target?.kind)?.identifier_for(&action.args[action.subject?])?));
        let subject = action.subject.zip(keys.or_else(own_key));
        let values: Vec<(&Argument, &NewValue)> =
            subject.iter().chain(values).map(|(at, value)| (&action.args[*at], value)).collect();
        let constants: Vec<Option<Expr>> = values.iter().map(|(arg, value)| self.constant(value, arg)).collect();

        let mut filter = self.filter(target.map(|target| target.kind));
        let mut chosen = target.map_or("[null]".to_owned(), |target| filter.select(target));
        let mut computed = Vec::new();
        for ((arg, value), _) in values.iter().zip(&constants).filter(|(_, constant)| constant.is_none()) {
            // Of many records, those that have no such value are left as they are.
            let start = match value {
                NewValue::Linear { field, .. }
                | NewValue::Step { field, .. }
                | NewValue::Time(Moment::PlusMonths(field, _), _) => Some(*field),
                NewValue::Time(Moment::Plus(start, _), _) => {
                    if let Moment::Own(field) = **start {
                        Some(field)
                    } else {
                        None
                    }
                }
                _ => None,
            };
            if let Some(field) = start.filter(|_| target.is_some_and(|target| !target.is_one)) {
                chosen += &format!("\n| map(select(any({}; true)))", filter.present(field));
            }
            let text = filter.value(value, arg);
            let is_whole = matches!(value, NewValue::Own(_)) && !text.ends_with('?');
            computed.push(format!(
                "{}: {}",
                json!(item_key(arg)),
                if arg.slot.is_list && !is_whole { format!("[{text}]") } else { text }
            ));
        }
        let text = format!("{chosen}\n| map({{record: ., args: {{{}}}}})", computed.join(", "));
        let title = target.map_or("work out the values".to_owned(), |target| format!("find {}", target.words));
        let for_each = (!computed.is_empty()).then(|| filter.finish(title, target, text));

        // A tool that takes a field's name is called once for each field.
        let selectors: Vec<_> = values.iter().filter_map(|(arg, _)| arg.selector.as_ref()).map(Some).collect();
        for selector in if selectors.is_empty() { vec![None] } else { selectors } {
            let mut args = scoped(action, self.scope);
            for ((arg, _), constant) in values
                .iter()
                .zip(&constants)
                .filter(|((arg, _), _)| arg.selector.is_none() || arg.selector.as_ref() == selector)
            {
                if let Some((place, name)) = &arg.selector {
                    nested(&mut args, place, Expr::Literal(name.clone().into()));
                }
                nested(
                    &mut args,
                    &arg.slot.pointer,
                    constant.clone().unwrap_or_else(|| Expr::Item(pointer::join("/args", item_key(arg)))),
                );
            }
            let write = Step {
                title: words.to_owned(),
                tool: action.tool.name.clone(),
                args: Expr::Object(args),
                for_each: for_each.clone(),
                ..Step::default()
            };
            let write = self.gated(write);
            self.writes.push(write);
        }
    }
}
