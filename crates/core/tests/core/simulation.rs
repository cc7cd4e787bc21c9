//! Random graphs, driven in random orders with crashes, failures, timeouts and doubled results.

use std::collections::{HashMap, HashSet};

use planwright_core::run::*;
use proptest::prelude::*;

const JOBS: usize = 3;

fn graphs() -> impl Strategy<Value = Vec<StepSpec>> {
    prop::collection::vec((any::<u8>(), any::<u8>(), any::<[bool; 3]>(), 0..3_u32), 1..9).prop_map(|steps| {
        let spec =
            |(at, (needs, after, [optional, repeatable, narrow], retries)): (usize, (u8, u8, [bool; 3], u32))| {
                let earlier = |bits: u8| {
                    (0..at).filter(|other| bits >> other & 1 == 1).map(|other| format!("s{other}")).collect()
                };
                let queue = if narrow { "narrow" } else { "wide" }.to_owned();
                StepSpec {
                    id: format!("s{at}"),
                    needs: earlier(needs & after),
                    after: earlier(!needs & after & 0x55),
                    optional,
                    repeatable,
                    retries,
                    queue,
                    ..StepSpec::default()
                }
            };
        steps.into_iter().enumerate().map(spec).collect()
    })
}

struct World {
    run: Run,
    now: Millis,
    outstanding: Vec<Effect>,
    /// Unsafe calls that may have had their effect, and so must not be made again unless a person says so.
    acted: HashSet<CallId>,
    /// Steps that asked for consent, and whether they have it.
    consent: HashMap<String, bool>,
}

impl World {
    fn limits() -> Limits {
        Limits { jobs: JOBS, queues: [("narrow".to_owned(), 1)].into() }
    }

    fn spec(&self, step: &str) -> &StepSpec {
        &self.run.snapshot().specs[self.run.position(step).unwrap()]
    }

    fn apply(&mut self, event: Event) {
        // A machine that was stored and loaded again must decide just as the live one does.
        let mut reloaded: Run = serde_json::from_value(serde_json::to_value(&self.run).unwrap()).unwrap();
        let effects = self.run.apply(self.now, &event).unwrap();
        assert_eq!(reloaded.apply(self.now, &event).unwrap(), effects);
        assert_eq!((reloaded.snapshot(), reloaded.status()), (self.run.snapshot(), self.run.status()));
        for effect in &effects {
            if let Effect::Call { call, .. } = effect {
                let spec = self.spec(&call.step).clone();
                assert!(spec.needs.iter().all(|id| self.run.progress(id).unwrap().state == StepState::Succeeded));
                assert!(spec.after.iter().all(|id| self.run.progress(id).unwrap().state.has_ended()));
                assert_ne!(self.consent.get(&call.step), Some(&false), "called without consent");
                assert!(spec.repeatable || self.acted.insert(call.clone()), "an unsafe call was repeated");
            }
        }
        self.outstanding.extend(effects);
        let calls = || {
            self.outstanding
                .iter()
                .filter_map(|effect| if let Effect::Call { call, .. } = effect { Some(call) } else { None })
        };
        assert!(calls().count() <= JOBS && calls().filter(|call| self.spec(&call.step).queue == "narrow").count() <= 1);
    }

    fn crash(&mut self) {
        self.outstanding.retain(|effect| matches!(effect, Effect::AskConsent { .. }));
        self.apply(Event::Interrupted);
        self.apply(Event::Resumed { limits: Self::limits() });
    }

    fn serve(&mut self, effect: Effect, dice: u8) {
        let event = match effect {
            Effect::Resolve { step } => {
                let ready = Resolution::Ready {
                    elements: dice.is_multiple_of(3).then_some(usize::from(dice % 4)),
                    consent: dice % 5 == 1,
                };
                Event::Resolved { step, resolution: if dice % 11 == 10 { Resolution::Skip } else { ready } }
            }
            Effect::AskConsent { step } => {
                self.consent.insert(step.clone(), dice % 4 != 3);
                Event::ConsentDecided { step, granted: dice % 4 != 3 }
            }
            Effect::Call { call, attempt, .. } => {
                let outcome = match dice % 6 {
                    4 if self.acted.remove(&call) || self.spec(&call.step).repeatable => {
                        Outcome::Failed { error: "no".to_owned() }
                    }
                    5 => Outcome::Unknown { reason: "timed out".to_owned() },
                    _ => Outcome::Succeeded { output: OutputRef(String::new()) },
                };
                Event::CallEnded { call, attempt, outcome }
            }
            Effect::Wake { at } if !self.run.status().has_ended() => {
                self.now = self.now.max(at);
                return self.apply(Event::Tick);
            }
            _ => return,
        };
        if let Event::Resolved { step, resolution: Resolution::Ready { consent: true, .. } } = &event {
            self.consent.insert(step.clone(), false);
        }
        self.apply(event.clone());
        assert!(self.run.apply(self.now, &event).is_err(), "a doubled event was taken twice");
    }

    fn settle_a_doubt(&mut self, dice: u8) {
        let steps = self.run.snapshot().specs.iter().zip(&self.run.snapshot().progress);
        let mut doubts = steps.filter_map(|(spec, step)| {
            Some(CallId {
                step: spec.id.clone(),
                element: step.calls.iter().position(|call| matches!(call.state, CallState::InDoubt { .. }))?,
            })
        });
        let call = doubts.next().expect("a run with nothing outstanding has ended or waits for a person");
        assert_eq!(self.run.status(), RunStatus::Waiting);
        let settlement = if dice % 2 == 1 && self.acted.remove(&call) {
            Settlement::Retry
        } else {
            Settlement::Done { output: OutputRef(String::new()) }
        };
        self.apply(Event::Settled { call, settlement });
    }
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn every_run_ends_in_order_within_its_limits_and_repeats_nothing_unsafe(specs in graphs(), rolls in prop::collection::vec(any::<(u8, u8)>(), 0..80)) {
        let run = Run::new(specs.clone(), World::limits()).unwrap();
        let mut world = World { run, now: 0, outstanding: Vec::new(), acted: HashSet::new(), consent: HashMap::new() };
        prop_assert!(world.run.apply(0, &Event::Resumed { limits: World::limits() }).is_err(), "it ran unapproved");
        world.apply(Event::Approved);
        world.apply(Event::Resumed { limits: World::limits() });
        for (which, dice) in rolls.into_iter().chain(std::iter::repeat_n((1, 0), 400)) {
            match world.outstanding.len() {
                _ if world.run.status().has_ended() => break,
                _ if which.is_multiple_of(10) => world.crash(),
                0 => world.settle_a_doubt(dice),
                count => {
                    let effect = world.outstanding.remove(usize::from(which) % count);
                    world.serve(effect, dice);
                }
            }
        }
        let has_failed = |spec: &StepSpec| !spec.optional && world.run.progress(&spec.id).unwrap().status() == StepStatus::Failed;
        prop_assert_eq!(world.run.status(), if specs.iter().any(has_failed) { RunStatus::Failed } else { RunStatus::Succeeded });
    }
}
