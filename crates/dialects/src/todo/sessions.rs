//! Each session's checklists, the `task-planning` tool that changes them, and the reminders that they give.

use std::collections::{HashMap, VecDeque};
use std::hash::Hasher;

use planwright_core::run::Millis;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::checklist::{Checklist, Item, Status};
use super::names::{PLANNING_ID, PLANNING_TOOL};
use super::{Reply, skills};

/// Past either, the list that was used longest ago goes.
const MOST_IN_SESSION: usize = 32;
const MOST_IN_ALL: usize = 4096;
const MOST_COMPLETED: usize = 64;
const EXPLANATION_CHARS: usize = 10_000;
/// A reminder comes with this many in a row, and with each after.
const STREAK: u32 = 3;

/// A session, and a `planningId`.
type Key = (String, String);

struct Entry {
    list: Checklist,
    explanation: Option<String>,
    updated_at: Millis,
    used_at: Millis,
    streaks: Streaks,
    /// A later list has taken its place. Its id still passes the gate, since the agent may go on with either.
    is_revised: bool,
}

#[derive(Default)]
struct Streaks {
    commands: u32,
    failed_edits: u32,
    failed_reads: u32,
}

/// What came of a gated call, as far as the reminders care.
#[derive(Clone, Copy, PartialEq)]
pub enum Happening {
    Command,
    /// A command that starts with `rg`.
    Search,
    Read,
    OtherSuccess,
    FailedEdit,
    FailedRead,
    OtherFailure,
}

pub struct Sessions {
    entries: HashMap<Key, Entry>,
    /// The latest first. They are only shown.
    completed: VecDeque<Listed>,
    /// How long a list lasts unused.
    expiry: Millis,
    /// Whether an id that the caller's session lacks is looked for in the others.
    is_shared: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    action: Option<String>,
    plan: Option<Vec<Item>>,
    explanation: Option<String>,
    planning_id: Option<String>,
    item: Option<usize>,
    status: Option<Status>,
}

/// A list as the administration route shows it.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    planning_id: String,
    session: String,
    explanation: Option<String>,
    updated_at: String,
    total_steps: usize,
    completed_steps: usize,
    pending_count: usize,
    in_progress_step: Option<String>,
    plan: Checklist,
}

impl Listed {
    fn of((session, id): &Key, list: &Checklist, explanation: Option<String>, updated_at: Millis) -> Self {
        Self {
            planning_id: id.clone(),
            session: short_name(session),
            explanation,
            updated_at: time(updated_at),
            total_steps: list.items().len(),
            completed_steps: list.count(Status::Completed),
            pending_count: list.count(Status::Pending),
            in_progress_step: list.current().map(|at| list.items()[at].step.clone()),
            plan: list.clone(),
        }
    }
}

#[derive(Serialize)]
pub struct Past {
    #[serde(flatten)]
    list: Listed,
    /// `active`, `revised` or `completed`.
    state: &'static str,
}

/// Tells sessions apart, and cannot be used to join one.
pub fn short_name(session: &str) -> String {
    format!("{:06x}", hash([session]) >> 40)
}

fn hash<'a>(texts: impl IntoIterator<Item = &'a str>) -> u64 {
    let mut hasher = siphasher::sip::SipHasher13::new();
    for text in texts {
        hasher.write(text.as_bytes());
        hasher.write(&[0xFF]);
    }
    hasher.finish()
}

fn id_of(list: &Checklist) -> String {
    format!(
        "plan-{:016x}",
        hash(["task-planning-v2"].into_iter().chain(list.items().iter().map(|item| item.step.as_str())))
    )
}

fn time(at: Millis) -> String {
    jiff::Timestamp::from_millisecond(at.cast_signed()).unwrap_or_default().to_string()
}

fn numbered(list: &Checklist, at: usize) -> Value {
    json!({"item": at + 1, "step": list.items()[at].step, "status": list.items()[at].status})
}

impl Sessions {
    pub fn new(expiry: Millis, is_shared: bool) -> Self {
        Self { entries: HashMap::new(), completed: VecDeque::new(), expiry, is_shared }
    }

    fn live(&self, now: Millis) -> impl Iterator<Item = (&Key, &Entry)> {
        self.entries.iter().filter(move |(_, entry)| now < entry.used_at.saturating_add(self.expiry))
    }

    fn find(&self, session: &str, id: &str, now: Millis) -> Result<Key, &'static str> {
        let own = (session.to_owned(), id.to_owned());
        if self.entries.get(&own).is_some_and(|entry| now < entry.used_at.saturating_add(self.expiry)) {
            return Ok(own);
        }
        let mut others = self.live(now).map(|(key, _)| key).take_while(|_| self.is_shared).filter(|key| key.1 == id);
        match (others.next(), others.next()) {
            (Some(only), None) => Ok(only.clone()),
            (Some(_), Some(_)) => Err("ambiguous planningId"),
            (None, _) => Err("unknown planningId"),
        }
    }

    /// One call of `task-planning`.
    pub fn call(&mut self, session: &str, args: &Value, now: Millis) -> Result<Reply, Reply> {
        skills::require_token(PLANNING_TOOL, args)?;
        let request = Request::deserialize(args).map_err(Reply::bad_request)?;
        if request.explanation.as_ref().is_some_and(|text| text.chars().count() > EXPLANATION_CHARS) {
            return Err(Reply::bad_request(format!("the explanation has more than {EXPLANATION_CHARS} characters")));
        }
        let id = request.planning_id.as_deref().map(str::trim).filter(|id| !id.is_empty()).map(str::to_owned);
        match request.action.as_deref().unwrap_or("update") {
            "update" => self.update(session, request, now),
            "set_status" => self.set_status(session, id, request, now),
            "clear" => Ok(self.clear(session, id, now)),
            other => Err(Reply::bad_request(format!("the action is `update`, `set_status` or `clear`, not `{other}`"))),
        }
    }

    fn update(&mut self, session: &str, request: Request, now: Millis) -> Result<Reply, Reply> {
        let items = request.plan.ok_or_else(|| Reply::bad_request("`update` needs `plan`"))?;
        let list = Checklist::new(items).map_err(Reply::bad_request)?;
        let key = (session.to_owned(), id_of(&list));
        self.entries.retain(|other, entry| *other != key && now < entry.used_at.saturating_add(self.expiry));
        for ((_, id), old) in self.entries.iter_mut().filter(|(other, _)| other.0 == session) {
            let is_kept = |item: &&Item| list.items().iter().any(|new| new.step == item.step);
            old.is_revised |= request.planning_id.as_ref() == Some(id)
                || 2 * old.list.items().iter().filter(is_kept).count() >= old.list.items().len();
        }
        for (most, is_own) in [(MOST_IN_SESSION, true), (MOST_IN_ALL, false)] {
            let among = || self.entries.iter().filter(|(other, _)| !is_own || other.0 == session);
            let oldest = among()
                .min_by_key(|(_, entry)| entry.used_at)
                .filter(|_| among().count() >= most)
                .map(|(oldest, _)| oldest.clone());
            oldest.map(|oldest| self.entries.remove(&oldest));
        }
        let open = if list.is_complete() { json!({}) } else { json!({"needsUpdate": false}) };
        Ok(self.keep(key, list, request.explanation, open, now))
    }

    fn set_status(&mut self, session: &str, id: Option<String>, request: Request, now: Millis) -> Result<Reply, Reply> {
        let (id, status) =
            id.zip(request.status).ok_or_else(|| Reply::bad_request("`set_status` needs `planningId` and `status`"))?;
        let key = self.find(session, &id, now).map_err(|reason| {
            Reply::bad_request(format!("{reason}: `{id}` is not an active plan; send `update` to make one"))
        })?;
        let (mut list, explanation) =
            (self.entries[&key].list.clone(), request.explanation.or(self.entries[&key].explanation.clone()));
        let (at, next) = list.set_status(request.item, status).map_err(Reply::bad_request)?;
        let mut changed = json!({"updatedItem": numbered(&list, at)});
        if !list.is_complete() {
            changed["nextItem"] = json!(next.map(|next| numbered(&list, next)));
        }
        Ok(self.keep(key, list, explanation, changed, now))
    }

    /// Stores the list with its counters reset, or closes it if it is complete.
    fn keep(&mut self, key: Key, list: Checklist, explanation: Option<String>, more: Value, now: Millis) -> Reply {
        let (id, is_active) = (key.1.clone(), !list.is_complete());
        let mut planning = json!({"active": is_active, PLANNING_ID: id, "updatedAt": time(now), "explanation": explanation, "plan": list});
        more.as_object().into_iter().flatten().for_each(|(name, value)| planning[name] = value.clone());
        let text = if is_active {
            let current = list.current().map_or("No item is in progress.".to_owned(), |at| {
                format!("Item {} is in progress: {}", at + 1, list.items()[at].step)
            });
            let streaks = Streaks::default();
            self.entries
                .insert(key, Entry { list, explanation, updated_at: now, used_at: now, streaks, is_revised: false });
            format!("The plan is active. Pass planningId {id} to the other tools. {current}")
        } else {
            self.entries.remove(&key);
            self.completed.push_front(Listed::of(&key, &list, explanation, now));
            self.completed.truncate(MOST_COMPLETED);
            planning["completed"] = true.into();
            format!("Every item is completed, and {id} is closed.")
        };
        Reply::completed(PLANNING_TOOL, text).with(json!({PLANNING_ID: id, "planning": planning}))
    }

    fn clear(&mut self, session: &str, id: Option<String>, now: Millis) -> Reply {
        let keys: Vec<Key> = match &id {
            Some(id) => self.find(session, id, now).into_iter().collect(),
            None => self.live(now).map(|(key, _)| key.clone()).filter(|key| key.0 == session).collect(),
        };
        self.entries.retain(|key, _| !keys.contains(key));
        let mut fields = json!({"planning": {"active": false, "removed": !keys.is_empty()}});
        id.into_iter().for_each(|id| (fields[PLANNING_ID], fields["planning"][PLANNING_ID]) = (json!(id), json!(id)));
        Reply::completed(PLANNING_TOOL, if keys.is_empty() { "There was no such plan." } else { "Cleared." })
            .with(fields)
    }

    /// The gate itself: any active plan passes.
    pub fn admit(&mut self, session: &str, tool: &str, args: &Value, now: Millis) -> Result<Key, Reply> {
        let id = args[PLANNING_ID].as_str().map(str::trim).filter(|id| !id.is_empty());
        let key = id
            .ok_or("missing planningId")
            .and_then(|id| self.find(session, id, now))
            .map_err(|reason| Reply::without_plan(tool, id, reason))?;
        self.entries.entry(key.clone()).and_modify(|entry| entry.used_at = now);
        Ok(key)
    }

    /// Counts a gated call, and returns the reminders for its result.
    pub fn count(&mut self, key: &Key, happening: Happening) -> Value {
        let Some(Entry { streaks, list, .. }) = self.entries.get_mut(key) else { return json!({}) };
        let mut reminders = json!({});
        let mut remind = |streak: &mut u32, name: &str, text: &str| {
            *streak += 1;
            if *streak >= STREAK {
                reminders[name] = format!("{streak} {text}").into();
            }
        };
        match happening {
            Happening::Command => remind(
                &mut streaks.commands,
                "shellCommandReminder",
                "commands in a row. Join related ones, read several files at once, and search with rg.",
            ),
            Happening::FailedEdit => remind(
                &mut streaks.failed_edits,
                "editFailureReminder",
                "edits in a row have failed. Read the exact text, make the edit smaller, or use a short script.",
            ),
            Happening::FailedRead => remind(
                &mut streaks.failed_reads,
                "readFailureReminder",
                "reads in a row have failed. Find the path with rg --files.",
            ),
            Happening::Search | Happening::Read => streaks.failed_reads = 0,
            Happening::OtherSuccess | Happening::OtherFailure => {}
        }
        if !matches!(happening, Happening::Command | Happening::FailedRead | Happening::OtherFailure) {
            streaks.commands = 0;
        }
        if !matches!(happening, Happening::FailedEdit | Happening::FailedRead | Happening::OtherFailure) {
            streaks.failed_edits = 0;
            reminders["planningReminder"] = planning_reminder(list, &key.1).into();
        }
        reminders
    }

    fn listed(&self, now: Millis) -> impl Iterator<Item = (Listed, bool)> {
        let mut live: Vec<_> = self.live(now).collect();
        live.sort_by_key(|(key, entry)| (std::cmp::Reverse(entry.updated_at), *key));
        let listed = |(key, entry): (&Key, &Entry)| {
            (Listed::of(key, &entry.list, entry.explanation.clone(), entry.updated_at), entry.is_revised)
        };
        live.into_iter().map(listed)
    }

    /// Every session's open lists, the last changed first.
    pub fn all(&self, now: Millis) -> Vec<Listed> {
        self.listed(now).map(|(list, _)| list).collect()
    }

    /// Those, and then the last that were completed.
    pub fn history(&self, now: Millis) -> Vec<Past> {
        let open = self
            .listed(now)
            .map(|(list, is_revised)| Past { list, state: if is_revised { "revised" } else { "active" } });
        open.chain(self.completed.iter().map(|list| Past { list: list.clone(), state: "completed" })).collect()
    }

    /// Removes the list with this id from every session. False if none has it.
    pub fn remove(&mut self, id: &str) -> bool {
        self.entries.extract_if(|key, _| key.1 == id).count() > 0
    }
}

fn planning_reminder(list: &Checklist, id: &str) -> String {
    let Some(at) = list.current() else { return "No item of your plan is in progress.".to_owned() };
    let next = list
        .pending_after(at)
        .map(|next| format!(" Next is item {}: {}.", next + 1, list.items()[next].step))
        .unwrap_or_default();
    let call = json!({"action": "set_status", PLANNING_ID: id, "item": at + 1, "status": "completed", "skillToken": skills::token(PLANNING_TOOL)});
    format!(
        "Item {} is in progress: {}.{next} When it is done, call {PLANNING_TOOL} with {call}",
        at + 1,
        list.items()[at].step
    )
}
