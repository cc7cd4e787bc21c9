//! The agenda's tools. Each gives a sentence for the speaker, and the fields that a condition may test.

use std::sync::Arc;

use futures::future::BoxFuture;
use indexmap::IndexMap;
use jiff::{Timestamp, ToSpan, ZonedDateTime};
use planwright_core::output::Output;
use planwright_net::secrets::Secrets;
use planwright_planner::agenda::Entries;
use planwright_tools::call::{CallContext, CallError, CallInfo, CallResult, Caller};
use planwright_tools::sources::{Reach, Source, SourceContext, SourceOpener, definitions};
use planwright_tools::system;
use serde::Deserialize;
use serde_json::{Value, json};

use super::entry::{Entry, length, moment};
use super::store::Agenda;

const SOURCE: &str = "agenda";
pub(super) const ADD: &str = "agenda.add";
pub(super) const SHOW: &str = "agenda.show";
pub(super) const REMOVE: &str = "agenda.remove";
pub(super) const TIME: &str = "agenda.time";
/// The field of an output that is to be spoken.
pub const SAID: &str = "said";

pub fn has_tool(name: &str) -> bool {
    [ADD, SHOW, REMOVE, TIME].contains(&name)
}

pub struct Tools;

impl SourceOpener for Tools {
    fn unlisted(&self, context: &SourceContext) -> Option<Source> {
        let tools = definitions::bundled(include_str!("tools.json"));
        // No source of the user's can have a name with a colon, and calls are routed by that name.
        let name = format!("builtin:{SOURCE}");
        let keeper = Keeper { agenda: Agenda::of(&context.state), secrets: context.secrets.clone() };
        Some(Source::new(&name, SOURCE, &name, tools, Reach::Direct(Arc::new(keeper))))
    }
}

struct Keeper {
    agenda: Agenda,
    secrets: Secrets,
}

fn described(entries: &[Entry], now: &ZonedDateTime) -> String {
    entries.iter().map(|entry| entry.describe(now)).collect::<Vec<_>>().join("; ")
}

fn none_of(wanted: &Entries) -> String {
    match (wanted.kind.as_str(), &wanted.list) {
        (_, Some(list)) => format!("the {list} list is empty"),
        ("item", None) => "your lists are empty".to_owned(),
        (kind, None) => format!("you have no {kind}s"),
    }
}

fn tell_time(args: &Value, now: &ZonedDateTime) -> Result<Value, CallError> {
    let tell = |zone: &str| {
        let there =
            jiff::tz::TimeZoneDatabase::bundled().get(zone).map_err(|_| format!("there is no time zone `{zone}`"))?;
        let place = zone.rsplit('/').next().unwrap_or(zone).replace('_', " ");
        Ok::<_, String>(format!("{}, {place} time", moment(&now.with_time_zone(there))))
    };
    let mut times = args["zones"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .map(tell)
        .collect::<Result<Vec<_>, _>>()?;
    times.extend(times.is_empty().then(|| format!("{} {}", moment(now), now.year())));
    let (minutes, weekday) =
        (i32::from(now.hour()) * 60 + i32::from(now.minute()), now.strftime("%A").to_string().to_lowercase());
    Ok(json!({SAID: format!("it is {}", times.join(", and ")), "minutes": minutes, "weekday": weekday}))
}

impl Agenda {
    fn add_entries(
        &self,
        wanted: Entries,
        args: &Value,
        call: &CallInfo,
        now: &ZonedDateTime,
    ) -> Result<Value, CallError> {
        let due = match (args["in_seconds"].as_i64(), args["at"].as_str()) {
            (Some(seconds), _) => Some(now.timestamp().checked_add(seconds.seconds())),
            (None, at) => at.map(str::parse::<Timestamp>),
        };
        let due = due.transpose().map_err(|cause| format!("that is no time: {cause}"))?;
        let mut texts: Vec<&str> = wanted.texts.iter().map(String::as_str).chain(args["text"].as_str()).collect();
        texts.extend(texts.is_empty().then_some(""));
        let entry = |(nth, text): (usize, &str)| Entry {
            id: format!(
                "{}/{}/{nth}",
                if call.run.is_empty() { system::new_id("call", 8) } else { call.run.clone() },
                call.file_name()
            ),
            kind: wanted.kind.clone(),
            list: wanted.list.clone(),
            text: text.trim().to_owned(),
            seconds: wanted.seconds,
            due,
        };
        let entries: Vec<Entry> = texts.into_iter().enumerate().map(entry).collect();
        self.add(&entries)?;
        let said = match (wanted.kind.as_str(), &wanted.list) {
            (_, Some(list)) => format!("the {list} list now has {}", described(&entries, now)),
            ("note", _) => format!("I noted \"{}\"", described(&entries, now)),
            _ if due.is_none() => {
                format!("I keep {}, and will tell it only when you ask for your reminders", described(&entries, now))
            }
            _ => format!("I set {}", described(&entries, now)),
        };
        Ok(json!({SAID: said}))
    }

    fn show(&self, wanted: &Entries, now: &ZonedDateTime) -> Result<Value, CallError> {
        let (mut entries, mut lists) = (self.entries()?, IndexMap::<_, Vec<String>>::new());
        entries.retain(|entry| entry.is_among(wanted, now) && wanted.texts.iter().all(|text| entry.mentions(text)));
        for entry in &entries {
            let left = entry.seconds.and(entry.due).map(|due| due.duration_since(now.timestamp()).as_secs().max(0));
            let left = left.map(|left| format!(", with {} left", length(left))).unwrap_or_default();
            lists.entry(&entry.list).or_default().push(entry.describe(now) + &left);
        }
        let told = lists.iter().map(|(list, texts)| {
            list.as_ref().map(|list| format!("the {list} list has ")).unwrap_or_default() + &texts.join("; ")
        });
        let said = Some(told.collect::<Vec<_>>().join(", and ")).filter(|said| !said.is_empty());
        Ok(json!({SAID: said.unwrap_or_else(|| none_of(wanted)), "count": entries.len()}))
    }

    /// Nothing goes unless each text means exactly one entry, or all are meant.
    fn remove(&self, wanted: &Entries, now: &ZonedDateTime) -> Result<Value, CallError> {
        let mut entries = self.entries()?;
        entries.retain(|entry| entry.is_among(wanted, now));
        let mut gone: Vec<Entry> = Vec::new();
        for text in wanted.texts.iter().map(Some).chain(wanted.texts.is_empty().then_some(None)) {
            let those = |is_meant: fn(&Entry, &str) -> bool| -> Vec<Entry> {
                entries.iter().filter(|entry| text.is_none_or(|text| is_meant(entry, text))).cloned().collect()
            };
            let meant = Some(those(Entry::is_called))
                .filter(|exact| !exact.is_empty() && !wanted.all)
                .unwrap_or_else(|| those(Entry::mentions));
            let are_alike = meant.windows(2).all(|pair| {
                pair[0].describe(now) == pair[1].describe(now)
                    && pair[0].list == pair[1].list
                    && pair[0].due == pair[1].due
            });
            match (meant.len(), text) {
                (0, Some(text)) => return Err(format!("no {} mentions \"{text}\"", wanted.kind).into()),
                (0, None) => return Err(format!("there is no such {}", wanted.kind).into()),
                _ if wanted.all || are_alike => gone.extend(meant),
                _ => return Err(format!("say which of these you mean: {}", described(&meant, now)).into()),
            }
        }
        self.end(&gone.iter().map(|entry| entry.id.clone()).collect::<Vec<_>>())?;
        Ok(json!({SAID: format!("I removed {}", described(&gone, now))}))
    }
}

impl Caller for Keeper {
    fn call<'a>(&'a self, tool: &'a str, mut args: Value, context: CallContext) -> BoxFuture<'a, CallResult> {
        let (agenda, tool, now) = (self.agenda.clone(), tool.to_owned(), system::local_time());
        // A note may be another tool's output, and it is kept in the state folder.
        if let Some(Value::String(text)) = args.get_mut("text") {
            *text = self.secrets.hide(text);
        }
        let work = move || {
            let wanted = Entries::deserialize(&args).map_err(|cause| cause.to_string())?;
            let output = match tool.as_str() {
                ADD => agenda.add_entries(wanted, &args, &context.info, &now),
                SHOW => agenda.show(&wanted, &now),
                REMOVE => agenda.remove(&wanted, &now),
                _ => tell_time(&args, &now),
            }?;
            let said = output[SAID].as_str().map(str::to_owned);
            Ok(Output::with_text(output, said))
        };
        Box::pin(async move { tokio::task::spawn_blocking(work).await? })
    }
}
