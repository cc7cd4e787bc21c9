//! Random graphs, driven in random orders with crashes, lost workers, timeouts, decisions, retries, and late and doubled results.
//!
//! The store here keeps only what the machine reports as changed, as the real one does, and a crash loads from it.
//! `SCHEDULES=1000000 cargo test --release -p planwright-core simulation` is the long run.

use std::collections::{HashMap, HashSet};

use planwright_core::catalog::Catalog;
use planwright_core::check::check_json;
use planwright_core::retry::{self, Before, Fate, Scope};
use planwright_core::run::*;
use planwright_core::tool::Tool;
use proptest::prelude::*;
use serde_json::{Value, json};

const JOBS: usize = 3;

fn graphs() -> impl Strategy<Value = Vec<StepSpec>> {
    prop::collection::vec((any::<u8>(), any::<u8>(), any::<[bool; 5]>(), 0..3_u32), 1..9).prop_map(|steps| {
        let spec = |(at, (needs, after, [optional, repeatable, narrow, urgent, may_ask], retries)): (
            usize,
            (u8, u8, [bool; 5], u32),
        )| {
            let earlier =
                |bits: u8| (0..at).filter(|other| bits >> other & 1 == 1).map(|other| format!("s{other}")).collect();
            let queue = if narrow { "narrow" } else { "wide" }.to_owned();
            StepSpec {
                id: format!("s{at}"),
                needs: earlier(needs & after),
                after: earlier(!needs & after & 0x55),
                optional,
                repeatable,
                retries,
                may_ask,
                queue,
                priority: urgent.into(),
                ..StepSpec::default()
            }
        };
        steps.into_iter().enumerate().map(spec).collect()
    })
}

struct World {
    run: Run,
    stored: Snapshot,
    now: Millis,
    is_approved: bool,
    outstanding: Vec<Effect>,
    /// Results of attempts that no driver waits for any more.
    late: Vec<Event>,
    /// Unsafe calls that may have had their effect, and so must not be made again unless a person says so.
    acted: HashSet<CallId>,
    /// Steps that asked for consent, and whether they have it.
    consent: HashMap<String, bool>,
    left_out: HashSet<CallId>,
    /// Calls that have succeeded, which only a retry from their step may make again.
    done: HashSet<CallId>,
}

fn limits() -> Limits {
    Limits { jobs: JOBS, queues: [("narrow".to_owned(), 1)].into() }
}

fn succeeded() -> Outcome {
    Outcome::Succeeded { output: OutputRef(String::new()) }
}

impl World {
    fn new(specs: Vec<StepSpec>) -> Self {
        let run = Run::new(specs, limits()).unwrap();
        let (outstanding, late, acted, consent, left_out, done) = Default::default();
        Self {
            stored: run.snapshot().clone(),
            run,
            now: 0,
            is_approved: false,
            outstanding,
            late,
            acted,
            consent,
            left_out,
            done,
        }
    }

    fn spec(&self, step: &str) -> &StepSpec {
        &self.run.snapshot().specs[self.run.position(step).unwrap()]
    }

    fn apply(&mut self, event: Event) {
        // A machine that was loaded from the store must decide just as the live one does.
        let mut loaded = Run::try_from(self.stored.clone()).unwrap();
        let effects = self.run.apply(self.now, &event).unwrap();
        assert_eq!(loaded.apply(self.now, &event).unwrap(), effects);
        self.commit();
        assert_eq!((&self.stored, loaded.status()), (self.run.snapshot(), self.run.status()));
        for effect in &effects {
            if let Effect::Call { call, .. } = effect {
                let spec = self.spec(&call.step).clone();
                assert!(self.is_approved, "called without approval");
                assert!(spec.needs.iter().all(|id| self.run.progress(id).unwrap().state == StepState::Succeeded));
                assert!(spec.after.iter().all(|id| self.run.progress(id).unwrap().state.has_ended()));
                assert_ne!(self.consent.get(&call.step), Some(&false), "called without consent");
                assert!(!self.left_out.contains(call), "a call that was left out was made");
                assert!(!self.done.contains(call), "a call that had succeeded was made again");
                assert!(spec.repeatable || self.acted.insert(call.clone()), "an unsafe call was repeated");
            }
        }
        if let Event::CallEnded { call, outcome: Outcome::Succeeded { .. }, .. }
        | Event::Settled { call, settlement: Settlement::Done { .. } } = &event
        {
            self.done.insert(call.clone());
        }
        for effect in effects {
            match effect {
                Effect::AskConsent { steps } => {
                    self.outstanding.extend(steps.into_iter().map(|step| Effect::AskConsent { steps: vec![step] }))
                }
                other => self.outstanding.push(other),
            }
        }
        let calls = || {
            self.outstanding.iter().filter_map(|effect| match effect {
                Effect::Call { call, .. } | Effect::LookUp { call, .. } => Some(call),
                _ => None,
            })
        };
        assert!(calls().count() <= JOBS && calls().filter(|call| self.spec(&call.step).queue == "narrow").count() <= 1);
    }

    fn commit(&mut self) {
        let changes = self.run.take_changes();
        let live = self.run.snapshot();
        self.stored.phase = live.phase;
        for change in changes {
            match change {
                Change::Everything => self.stored = live.clone(),
                Change::Step(at) => {
                    (self.stored.progress[at].state, self.stored.progress[at].each) =
                        (live.progress[at].state.clone(), live.progress[at].each);
                }
                Change::Call(at, element) => {
                    let calls = &mut self.stored.progress[at].calls;
                    calls.resize(calls.len().max(element + 1), Call::default());
                    calls[element] = live.progress[at].calls[element].clone();
                }
            }
        }
    }

    fn refuses(&mut self, event: &Event) {
        assert!(self.run.apply(self.now, event).is_err(), "{event:?} was taken");
        assert_eq!(&self.stored, self.run.snapshot());
    }

    fn approve(&mut self) {
        self.refuses(&Event::Resumed { limits: limits() });
        self.is_approved = true;
        self.apply(Event::Approved);
        self.apply(Event::Resumed { limits: limits() });
    }

    fn crash(&mut self, voids_approval: bool) {
        for effect in std::mem::take(&mut self.outstanding) {
            match effect {
                Effect::AskConsent { .. } if !voids_approval => self.outstanding.push(effect),
                Effect::Call { call, attempt, .. }
                    if self.run.progress(&call.step).unwrap().calls[call.element].handle.is_none() =>
                {
                    self.late.push(Event::CallEnded { call, attempt, outcome: succeeded() });
                }
                _ => {}
            }
        }
        self.run = serde_json::from_str(&serde_json::to_string(&self.stored).unwrap()).unwrap();
        self.apply(Event::Interrupted);
        if voids_approval {
            self.is_approved = false;
            self.apply(Event::ApprovalVoided { no_longer_repeatable: Vec::new() });
            return self.approve();
        }
        self.apply(Event::Resumed { limits: limits() });
    }

    fn outcome(&mut self, call: &CallId, dice: u8) -> Outcome {
        let harmless = match dice % 12 {
            5 => return Outcome::Unknown { reason: "timed out".to_owned() },
            6 => return Outcome::Lost,
            7 => Outcome::Failed { error: "no".to_owned() },
            8 => Outcome::NotStarted,
            9 => Outcome::Held(Hold::Question("which?".to_owned())),
            10 => Outcome::Held(Hold::Obstacle("sign in".to_owned())),
            _ => return succeeded(),
        };
        self.acted.remove(call);
        harmless
    }

    fn serve(&mut self, effect: Effect, dice: u8) {
        let event = match effect {
            Effect::Resolve { step } => {
                let consent = dice % 5 == 1 && dice % 11 != 10;
                self.consent.insert(step.clone(), !consent);
                let mut elements = dice.is_multiple_of(3).then_some(usize::from(dice % 4));
                match self.run.progress(&step).unwrap() {
                    Progress { each, calls, .. } if !calls.is_empty() => elements = each.then_some(calls.len()),
                    _ if dice % 7 == 6 && elements != Some(0) => {
                        let kept = Call {
                            state: CallState::Succeeded { output: OutputRef(String::new()) },
                            ..Call::default()
                        };
                        self.done.insert(CallId { step: step.clone(), element: 0 });
                        self.apply(Event::Kept { step: step.clone(), elements, calls: vec![(0, kept)] });
                    }
                    _ => {}
                }
                let ready = Resolution::Ready { elements, consent, left_out: Vec::new() };
                Event::Resolved { step, resolution: if dice % 11 == 10 { Resolution::Skip } else { ready } }
            }
            Effect::AskConsent { mut steps } if dice % 8 == 7 => Event::ConsentExpired { step: steps.remove(0) },
            Effect::AskConsent { mut steps } if dice % 4 == 1 => {
                let step = steps.remove(0);
                self.consent.insert(step.clone(), true);
                let first = self.run.progress(&step).unwrap().calls.first();
                let is_asked_about = first.is_none_or(|call| call.state == CallState::Reopened);
                self.left_out.extend(is_asked_about.then(|| CallId { step: step.clone(), element: 0 }));
                Event::ConsentLimited { step, left_out: vec![0] }
            }
            Effect::AskConsent { mut steps } => {
                let step = steps.remove(0);
                self.consent.insert(step.clone(), dice % 4 != 3);
                Event::ConsentDecided { step, granted: dice % 4 != 3 }
            }
            Effect::Call { ref call, attempt, .. } if dice % 12 == 11 => {
                let event = Event::HandleStored { call: call.clone(), attempt, handle: "job".to_owned() };
                self.outstanding.push(effect);
                return self.apply(event);
            }
            Effect::Call { call, attempt, .. } | Effect::LookUp { call, attempt, .. } => {
                Event::CallEnded { outcome: self.outcome(&call, dice), call, attempt }
            }
            Effect::Wake { at } => {
                self.now = self.now.max(at);
                return self.apply(Event::Tick);
            }
            Effect::Abort { .. } => return,
        };
        self.apply(event.clone());
        // A look-up goes on under the same attempt, and only a driver can tell that a worker is lost.
        if !matches!(event, Event::CallEnded { outcome: Outcome::Lost, .. }) {
            self.refuses(&event);
        }
    }

    /// Retries all failures, or all from one step, or asks and thinks better of it.
    fn retry(&mut self, dice: u8) {
        let (ended, specs) = (self.run.status(), self.stored.specs.clone());
        self.apply(Event::RetryAsked { records: Vec::new() });
        self.refuses(&Event::Resumed { limits: limits() });
        if dice % 4 == 3 {
            self.apply(Event::Rejected);
            return assert_eq!(self.run.status(), ended);
        }
        let mut catalog = Catalog::default();
        catalog.add(Tool::new("tool", "", json!({"type": "object"}))).unwrap();
        let steps =
            specs.iter().map(|spec| json!({"id": spec.id, "tool": "tool", "needs": spec.needs, "after": spec.after}));
        let plan = check_json(&json!({"steps": steps.collect::<Value>()}), &catalog, &Default::default()).unwrap();
        let from = Vec::from_iter((dice % 4 == 2).then(|| specs[usize::from(dice) / 4 % specs.len()].id.clone()));
        let (inputs, scope) = (Default::default(), Scope { from, ..Scope::default() });
        let fates = retry::choose(
            &Before { draft: plan.draft(), inputs: &inputs, run: &self.run, spares: HashMap::new() },
            &plan,
            &inputs,
            &scope,
        )
        .unwrap();
        for (step, fate) in &fates {
            let is_forgiven = |call: &CallId| match fate {
                Fate::Reopen(elements) => call.step == step.id && elements.contains(&call.element),
                _ => call.step == step.id && !scope.from.is_empty(),
            };
            self.acted.retain(|call| !is_forgiven(call));
            if *fate == Fate::Repeat && !scope.from.is_empty() {
                [&mut self.done, &mut self.left_out]
                    .into_iter()
                    .for_each(|calls| calls.retain(|call| call.step != step.id));
            }
        }
        (self.outstanding, self.late) = Default::default();
        self.apply(Event::Retried(Retry { specs, ..retry::event(&plan, &fates) }));
        let is_stuck =
            |step: &Progress| matches!(step.state, StepState::Failed { .. } | StepState::Skipped(SkipCause::Failed(_)));
        assert!(!scope.from.is_empty() || !self.stored.progress.iter().any(is_stuck), "a failure was not retried");
        if !self.run.status().has_ended() {
            self.apply(Event::Resumed { limits: limits() });
        }
    }

    fn be_a_person(&mut self, dice: u8) {
        let steps = self.run.snapshot().specs.iter().zip(&self.run.snapshot().progress);
        let mut waiting = steps.filter_map(|(spec, step)| {
            let element = step
                .calls
                .iter()
                .position(|call| matches!(call.state, CallState::InDoubt { .. } | CallState::Held(_)))?;
            Some((CallId { step: spec.id.clone(), element }, matches!(step.calls[element].state, CallState::Held(_))))
        });
        let (call, is_held) = waiting.next().expect("a run with nothing outstanding has ended or waits for a person");
        assert_eq!(self.run.status(), RunStatus::Waiting);
        let settlement = match dice % 4 {
            3 => Settlement::Failed { error: "no".to_owned() },
            _ if is_held => Settlement::Answer { answer: "that".to_owned() },
            1 if self.acted.remove(&call) => Settlement::Retry,
            _ => Settlement::Done { output: OutputRef(String::new()) },
        };
        self.apply(Event::Settled { call, settlement });
    }
}

proptest! {
    #![proptest_config(crate::seeded(std::env::var("SCHEDULES").map_or(1000, |count| count.parse().unwrap())))]

    #[test]
    fn every_run_ends_in_order_within_its_limits_and_repeats_nothing_unsafe(specs in graphs(), rolls in prop::collection::vec(any::<(u8, u8)>(), 0..120)) {
        let mut world = World::new(specs.clone());
        world.approve();
        for (which, dice) in rolls.into_iter().chain(std::iter::repeat_n((1, 0), 400)) {
            match world.outstanding.len() {
                _ if world.run.status().has_ended() && which % 3 == 0 => world.retry(dice),
                _ if world.run.status().has_ended() => break,
                _ if which == 255 => world.apply(Event::Cancelled),
                _ if which.is_multiple_of(10) => world.crash(dice.is_multiple_of(5)),
                _ if which % 10 == 5 && let Some(late) = world.late.pop() => world.refuses(&late),
                0 => world.be_a_person(dice),
                count => {
                    let effect = world.outstanding.remove(usize::from(which) % count);
                    world.serve(effect, dice);
                }
            }
        }
        world.refuses(&Event::Resumed { limits: limits() });
        let has_failed = |spec: &StepSpec| !spec.optional && world.run.progress(&spec.id).unwrap().status() == StepStatus::Failed;
        let ending = if specs.iter().any(has_failed) { RunStatus::Failed } else { RunStatus::Succeeded };
        prop_assert!(world.run.status() == ending || world.stored.phase == Phase::Cancelled);
    }
}
