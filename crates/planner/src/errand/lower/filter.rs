//! Tests, orders and new values as `jq`. The request's words go into variables, never into the filter.

use indexmap::IndexMap;
use planwright_core::output::text_of;
use planwright_core::plan::Expr;
use serde_json::{Value, json};

use super::state::Lowering;
use crate::errand::intent::{Deed, Lookup, Moment, NewValue, Order, Test};
use crate::errand::read::times::Bound;
use crate::errand::service::Argument;
use crate::errand::table::{Field, Form};

const DAY: i64 = 86_400;

pub fn path(keys: &[String]) -> String {
    let is_plain = |key: &str| {
        key.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let part = |key: &String| match key.as_str() {
        "" => "[]?".to_owned(),
        plain if is_plain(plain) => format!(".{plain}"),
        other => format!(".[{}]", json!(other)),
    };
    Some(keys.iter().map(part).collect::<String>()).filter(|path| !path.is_empty()).unwrap_or_else(|| ".".to_owned())
}

/// One filter over records of one kind, while it is being written.
pub struct Filter<'l, 'w> {
    pub lowering: &'l mut Lowering<'w>,
    pub kind: Option<usize>,
    pub vars: IndexMap<String, Expr>,
    /// The top-level fields that it relies on.
    pub used: Vec<String>,
}

impl<'w> Filter<'_, 'w> {
    pub fn var(&mut self, hint: &str, value: Expr) -> String {
        let base: String = hint.chars().map(|c| if c.is_ascii_alphabetic() { c } else { '_' }).collect();
        let is_free = |name: &String| self.vars.get(name).is_none_or(|known| *known == value);
        let name = std::iter::once(base.clone())
            .chain((2..).map(|nth| format!("{base}{nth}")))
            .find(is_free)
            .unwrap_or_default();
        self.vars.insert(name.clone(), value);
        format!("${name}")
    }

    pub fn literal(&mut self, hint: &str, value: impl Into<Value>) -> String {
        self.var(hint, Expr::Literal(value.into()))
    }

    fn about(&self, at: usize) -> &'w Field {
        self.lowering.world.field(self.kind.unwrap_or_default(), at)
    }

    pub fn field(&mut self, at: usize) -> String {
        let keys = &self.about(at).path;
        self.used.extend(keys.first().filter(|key| !self.used.contains(key)).cloned());
        path(keys)
    }

    /// The field's values, without blanks.
    pub fn present(&mut self, at: usize) -> String {
        format!("{} | select(. != null and . != \"\")", self.field(at))
    }

    /// Seconds since 1970 by the user's own clock, as if that were in UTC.
    pub fn seconds(&self, form: &Form) -> String {
        let read = match form {
            Form::Count(1) => "number".to_owned(),
            Form::Count(scale) => format!("number / {scale}"),
            Form::Text(form) if form.starts_with("%Y") || form.contains("%b") || form.contains("%B") => {
                "fromdate".to_owned()
            }
            Form::Text(form) => format!("strptime({}) | mktime", json!(form)),
        };
        read + &self.offset(if form.has_zone() { 1 } else { 0 })
    }

    fn offset(&self, sign: i32) -> String {
        match sign * self.lowering.world.now.offset().seconds() {
            0 => String::new(),
            seconds => format!(" + ({seconds})"),
        }
    }

    pub fn time(&mut self, at: usize) -> String {
        format!("({} | {})", self.present(at), self.about(at).form().map_or(".".to_owned(), |form| self.seconds(form)))
    }

    pub fn bound(&mut self, hint: &str, bound: Bound) -> String {
        match bound {
            Bound::Now => format!("now{}", self.offset(1)),
            Bound::At(time) => format!("({} | fromdate)", self.literal(hint, time.to_string())),
        }
    }

    fn looked_up(&mut self, lookup: &Lookup) -> String {
        let found = self.lowering.look_up(lookup);
        self.var(&self.lowering.world.service.kinds[lookup.kind].label.clone(), found)
    }

    /// How many of the records that are looked up hold the field's value.
    fn count(&mut self, at: usize, lookup: &Lookup) -> String {
        format!(
            "(({} | tostring) as $own | {} | map(select(tostring == $own)) | length)",
            self.field(at),
            self.looked_up(lookup)
        )
    }

    pub fn test(&mut self, test: &Test) -> String {
        let hint = test.field().map_or_else(String::new, |at| self.about(at).label());
        let join = |this: &mut Self, tests: &[Test], word: &str| match tests {
            [only] => this.test(only),
            _ => format!("({})", tests.iter().map(|test| this.test(test)).collect::<Vec<_>>().join(word)),
        };
        match test {
            Test::Given(_) => "false".to_owned(),
            Test::OneOf(at, values)
                if let [value] = &values[..]
                    && !self.about(*at).is_in_list() =>
            {
                format!("{} == {}", self.field(*at), self.literal(&hint, value.clone()))
            }
            Test::OneOf(at, values) => format!("IN({}; {}[])", self.field(*at), self.literal(&hint, values.clone())),
            Test::Holds(at, place, text) => {
                let text = self.literal(&hint, text.to_lowercase());
                let holds = match *place {
                    "start" => format!("startswith({text})"),
                    "end" => format!("endswith({text})"),
                    "words" => format!("\" \\(.) \" | contains(\" \\({text}) \")"),
                    _ => format!("contains({text})"),
                };
                format!("any({}; tostring | downcase | {holds})", self.present(*at))
            }
            Test::Number(at, op, value) => format!(
                "any({}; number {} {})",
                self.present(*at),
                op.as_str(),
                self.literal(&hint, crate::errand::ground::number(*value))
            ),
            Test::Fields(left, op, right) => format!(
                "any(({} | number) {} ({} | number); .)",
                self.present(*left),
                op.as_str(),
                self.present(*right)
            ),
            Test::Within(at, from, until) => {
                let sides = [(">=", "from", from), ("<", "until", until)];
                let sides: Vec<String> = sides
                    .into_iter()
                    .filter_map(|(op, hint, bound)| Some(format!(". {op} {}", self.bound(hint, (*bound)?))))
                    .collect();
                format!("any({}; {})", self.time(*at), sides.join(" and "))
            }
            Test::Empty(at) => format!("all({}; IN(null, \"\", false, \"false\", 0))", self.field(*at)),
            Test::Linked(at, lookup) if lookup.is_one => {
                format!("IN({} | tostring; {} | tostring)", self.field(*at), self.looked_up(lookup))
            }
            Test::Linked(at, lookup) => {
                format!("IN({} | tostring; {}[] | tostring)", self.field(*at), self.looked_up(lookup))
            }
            Test::Counted(at, lookup, op, count) => {
                let count = self.literal("count", crate::errand::ground::number(*count));
                format!("{} {} {count}", self.count(*at, lookup), op.as_str())
            }
            Test::Not(inner) => format!("({} | not)", self.test(inner)),
            Test::Any(tests) => join(self, tests, " or "),
            Test::All(tests) => join(self, tests, " and "),
        }
    }

    /// Keeps the first records in an order, with all that are level with the last of them.
    pub fn order(&mut self, order: &Order) -> String {
        let key = match self.about(order.field).form() {
            _ if let Some(lookup) = &order.counted => self.count(order.field, lookup),
            Some(_) => self.time(order.field),
            None if order.scale.is_empty() => format!("({} | number)", self.present(order.field)),
            None => format!(
                "(({}) as $own | {} | index([$own]))",
                self.present(order.field),
                self.literal("scale", order.scale.clone())
            ),
        };
        format!("least({}; {}{key})", order.count, if order.is_descending { "-" } else { "" })
    }

    /// From the records to what a question asks of them.
    pub fn answer(&mut self, deed: &Deed) -> Option<String> {
        match deed {
            Deed::Count => Some("length".to_owned()),
            Deed::Summarise(summary, at) => {
                let result = match *summary {
                    "sum" => "total",
                    _ => "if . == [] then [] else total / length end",
                };
                Some(format!("map({} | number) | {result}", self.present(*at)))
            }
            Deed::Show(asked) if !asked.is_empty() => {
                // The title says whose value each is.
                let table = self.lowering.world.table(self.kind?)?;
                let title = table.title().or(table.key()).filter(|title| !asked.contains(title));
                let pair = |at: &usize| {
                    let key = &self.about(*at).path[..1];
                    self.used.extend(key.iter().filter(|key| !self.used.contains(key)).cloned().collect::<Vec<_>>());
                    format!("{}: {}", json!(key[0]), path(key))
                };
                Some(format!("map({{{}}})", title.iter().chain(asked).map(pair).collect::<Vec<_>>().join(", ")))
            }
            Deed::Show(_) | Deed::Act(..) => None,
        }
    }

    fn own(&mut self, at: usize, value: String) -> String {
        let missing = self.literal("missing", format!("the record has no {} to start from", self.about(at).label()));
        format!("({value} // error({missing}))")
    }

    fn moment(&mut self, moment: &Moment) -> String {
        let own = |this: &mut Self, at: usize| {
            let time = this.time(at);
            this.own(at, time)
        };
        match moment {
            Moment::At(time) => self.bound("time", Bound::At(*time)),
            Moment::Own(at) => own(self, *at),
            Moment::OnDay(at, day) => {
                format!("({} + {} % {DAY})", self.bound("day", Bound::At((*day).into())), own(self, *at))
            }
            Moment::AtClock(at, clock) => format!(
                "({} | . - . % {DAY} + {})",
                own(self, *at),
                clock.duration_since(jiff::civil::Time::midnight()).as_secs()
            ),
            Moment::Of(lookup) => {
                let read = self
                    .lowering
                    .world
                    .field(lookup.kind, lookup.field)
                    .form()
                    .map_or("fromdate".to_owned(), |form| self.seconds(form));
                format!("({} | {read})", self.looked_up(lookup))
            }
            Moment::Plus(start, seconds) => format!("({} + {})", self.moment(start), self.literal("seconds", *seconds)),
            Moment::PlusMonths(at, months) => {
                format!("({} | months_later({}))", own(self, *at), self.literal("months", *months))
            }
            Moment::Keeping(start, from, to) => {
                format!("({} + {} - {})", self.moment(start), own(self, *to), own(self, *from))
            }
            Moment::Free(free) => {
                let found = self.lowering.free_time(free);
                self.var("free", found)
            }
        }
    }

    /// Several values give a result each, unless the argument takes them as one list.
    pub fn value(&mut self, value: &NewValue, arg: &Argument) -> String {
        let hint = arg.slot.label.clone();
        match value {
            NewValue::Literal(value) => self.literal(&hint, value.clone()),
            NewValue::Looked(lookup) if arg.slot.types.is_only(planwright_core::schema::Types::NUMBER) => {
                format!("({} | number)", self.looked_up(lookup))
            }
            NewValue::Looked(lookup) => self.looked_up(lookup),
            NewValue::Own(at) => self.field(*at),
            NewValue::Linear { field, factor, plus } => {
                let own = format!("({} | number)", self.present(*field));
                let own = self.own(*field, own);
                let places = if arg.slot.types.is_only(planwright_core::schema::Types::INTEGER) {
                    "round"
                } else {
                    ". * 100 + 1e-7 | round / 100"
                };
                format!(
                    "({own} * {} + {} | {places})",
                    self.literal("factor", crate::errand::ground::number(*factor)),
                    self.literal("plus", crate::errand::ground::number(*plus))
                )
            }
            NewValue::Step { field, scale, by } => {
                let lower: Vec<String> = scale.iter().map(|value| text_of(value).to_lowercase()).collect();
                let place =
                    format!("(({} | downcase) as $own | {} | index([$own]))", self.present(*field), json!(lower));
                let place = self.own(*field, place);
                format!(
                    "{}[[0, {place} + {}, {}] | sort[1]]",
                    self.literal("scale", scale.clone()),
                    self.literal("steps", *by),
                    scale.len() - 1
                )
            }
            NewValue::Edited { field, value, adds, former } => {
                let (mut own, value) = (self.field(*field), self.value(value, arg));
                if !former.is_empty() {
                    own = format!("([{own}] - {})[]", self.literal("former", former.clone()));
                }
                if *adds { format!("([{own}] + ([{value}] - [{own}]))[]") } else { format!("([{own}] - [{value}])[]") }
            }
            NewValue::Added { field, text, is_prose } => {
                let (own, text) = (self.present(*field), self.literal(&hint, text.clone()));
                if *is_prose {
                    return format!("([({own}), {text}] | join(\"\\n\"))");
                }
                let label = self.about(*field).label();
                let taken = self.literal("taken", format!("the record has another {label}; say \"set\" to replace it"));
                format!("(if any({own}; . != {text}) then error({taken}) else {text} end)")
            }
            NewValue::Time(moment, form) => {
                let time = self.moment(moment) + &self.offset(-i32::from(form.has_zone()));
                match form {
                    Form::Count(scale) => format!("(({time}) * {scale} | round)"),
                    Form::Text(form) => format!(
                        "({time} | floor | strftime({}))",
                        json!(form.replace("%.f", "").replace("%:z", "+00:00").replace("%z", "+0000"))
                    ),
                }
            }
            NewValue::Several(all) => {
                format!("({})", all.iter().map(|value| self.value(value, arg)).collect::<Vec<_>>().join(", "))
            }
            NewValue::Lasting(..) | NewValue::Ask => "null".to_owned(),
        }
    }
}
