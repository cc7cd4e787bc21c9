use planwright_core::run::*;

fn limits(jobs: usize) -> Limits {
    Limits { jobs, queues: Default::default() }
}

fn spec(id: &str, needs: &[&str]) -> StepSpec {
    StepSpec { id: id.to_owned(), needs: needs.iter().map(|id| (*id).to_owned()).collect(), ..StepSpec::default() }
}

fn call(step: &str) -> CallId {
    CallId { step: step.to_owned(), element: 0 }
}

fn ended(step: &str, attempt: u32, outcome: Outcome) -> Event {
    Event::CallEnded { call: call(step), attempt, outcome }
}

fn success() -> Outcome {
    Outcome::Succeeded { output: OutputRef("1".to_owned()) }
}

/// Applies the event, resolves each step that becomes ready, and returns the other effects.
fn feed(run: &mut Run, now: Millis, event: Event) -> Vec<Effect> {
    let effects = run.apply(now, &event).unwrap();
    let follow = |effect| match effect {
        Effect::Resolve { step } => {
            let consent = run.snapshot().specs[run.position(&step).unwrap()].may_ask;
            let resolution = Resolution::Ready { elements: None, consent, left_out: Vec::new() };
            feed(run, now, Event::Resolved { step, resolution })
        }
        other => vec![other],
    };
    effects.into_iter().flat_map(follow).collect()
}

fn started(specs: Vec<StepSpec>) -> Run {
    let mut run = Run::new(specs, limits(8)).unwrap();
    assert_eq!(feed(&mut run, 0, Event::Approved), []);
    feed(&mut run, 0, Event::Resumed { limits: limits(8) });
    run
}

fn statuses(run: &Run) -> String {
    run.snapshot().progress.iter().map(|step| step.status().as_str()).collect::<Vec<_>>().join(" ")
}

#[test]
fn back_off_doubles_and_survives_a_restart() {
    let (mut run, failure) =
        (started(vec![StepSpec { retries: 2, ..spec("a", &[]) }]), || Outcome::Failed { error: "no".to_owned() });
    assert_eq!(feed(&mut run, 1000, ended("a", 1, failure())), [Effect::Wake { at: 1250 }]);
    assert_eq!(feed(&mut run, 1249, Event::Tick), []);
    assert_eq!(feed(&mut run, 1250, Event::Tick), [Effect::Call { call: call("a"), attempt: 2, timeout_ms: None }]);
    assert!(run.apply(1300, &ended("a", 1, success())).is_err(), "a late result of the first attempt");
    feed(&mut run, 2000, ended("a", 2, failure()));
    feed(&mut run, 2001, Event::Interrupted);
    assert_eq!(feed(&mut run, 2002, Event::Resumed { limits: limits(8) }), [Effect::Wake { at: 2500 }]);
}

#[test]
fn after_a_crash_a_handle_is_looked_up_and_only_a_call_without_one_is_in_doubt() {
    let mut run =
        started(vec![spec("handled", &[]), spec("bare", &[]), StepSpec { repeatable: true, ..spec("safe", &[]) }]);
    feed(&mut run, 1, Event::HandleStored { call: call("handled"), attempt: 1, handle: "job-7".to_owned() });
    feed(&mut run, 2, Event::Interrupted);
    let expected = [
        Effect::LookUp { call: call("handled"), attempt: 1, handle: "job-7".to_owned(), timeout_ms: None },
        Effect::Call { call: call("safe"), attempt: 2, timeout_ms: None },
    ];
    assert_eq!(feed(&mut run, 3, Event::Resumed { limits: limits(8) }), expected);
    assert_eq!(statuses(&run), "running in_doubt running");
}

#[test]
fn a_step_can_be_completed_from_outside() {
    let mut run = started(vec![StepSpec { outside: true, ..spec("person", &[]) }, spec("next", &["person"])]);
    assert_eq!((run.status(), statuses(&run).as_str()), (RunStatus::Waiting, "waiting pending"));
    feed(
        &mut run,
        1,
        Event::Settled { call: call("person"), settlement: Settlement::Done { output: OutputRef("1".to_owned()) } },
    );
    assert_eq!(statuses(&run), "succeeded running");
}

#[test]
fn a_revision_adds_steps_and_replaces_only_unstarted_ones() {
    let mut run = started(vec![spec("a", &[]), spec("b", &["a"])]);
    let revised = |specs: Vec<StepSpec>, replaced: &str| Event::Revised { specs, replaced: vec![replaced.to_owned()] };
    assert!(run.apply(1, &revised(vec![spec("a", &[]), spec("b", &["a"])], "a")).is_err());
    assert!(run.apply(1, &revised(vec![spec("b", &[])], "b")).is_err());
    feed(&mut run, 1, revised(vec![spec("a", &[]), spec("new", &[]), spec("b", &["a", "new"])], "b"));
    feed(&mut run, 2, ended("a", 1, success()));
    assert_eq!(statuses(&run), "succeeded running pending");
    feed(&mut run, 3, ended("new", 1, Outcome::Failed { error: "no".to_owned() }));
    assert_eq!(run.status(), RunStatus::Failed);
    feed(&mut run, 4, revised(vec![spec("a", &[]), spec("b", &["a"])], "b"));
    assert_eq!(statuses(&run), "succeeded running");
}

fn asking(id: &str, needs: &[&str]) -> StepSpec {
    StepSpec { may_ask: true, ..spec(id, needs) }
}

fn asks(steps: &[&str]) -> [Effect; 1] {
    [Effect::AskConsent { steps: steps.iter().map(|step| (*step).to_owned()).collect() }]
}

#[test]
fn a_request_waits_for_work_that_leads_to_more_of_it_and_for_no_other() {
    let reads = ["quick", "slow", "unrelated"].map(|id| StepSpec { repeatable: true, ..spec(id, &[]) });
    let writes = [asking("a", &["quick"]), asking("b", &["slow"]), asking("later", &["a"])];
    let mut run = started([reads, writes].concat());
    assert_eq!(feed(&mut run, 1, ended("quick", 1, success())), []);
    feed(&mut run, 2, Event::Interrupted);
    assert_eq!(feed(&mut run, 3, Event::Resumed { limits: limits(8) }).len(), 2, "only the two reads start again");
    assert_eq!(feed(&mut run, 4, ended("slow", 2, success())), asks(&["a", "b"]));
    assert_eq!(statuses(&run), "succeeded succeeded running waiting waiting pending");
    assert!(run.apply(5, &Event::ConsentLimited { step: "a".to_owned(), left_out: vec![1] }).is_err());
    assert_eq!(feed(&mut run, 5, Event::ConsentLimited { step: "a".to_owned(), left_out: vec![0] }), []);
    assert_eq!(statuses(&run), "succeeded succeeded running skipped waiting skipped");
}

#[test]
fn a_request_does_not_wait_for_a_call_that_waits_for_a_person() {
    let mut run = started(vec![spec("doubtful", &[]), asking("a", &[]), asking("b", &["doubtful"])]);
    let unknown = Outcome::Unknown { reason: "timed out".to_owned() };
    assert_eq!(feed(&mut run, 1, ended("doubtful", 1, unknown)), asks(&["a"]));
}
