//! Who may decide which request.

use planwright_core::approval::{
    Approver, Choice, Consent, Decision, NotDecided, Review, Revision, StepCalls, Subject,
};
use planwright_core::catalog::Catalog;
use planwright_core::check::check;
use planwright_core::digest::ApprovalSnapshot;
use planwright_core::plan;
use planwright_core::policy::Policy;
use planwright_core::run::Event;
use planwright_core::tool::{Effect, Tool};
use serde_json::json;

fn asking(subject: Subject) -> Consent {
    Consent::pending("c-1".to_owned(), subject, 0, None)
}

fn plan_that(effect: Effect, revision: Option<Revision>) -> Consent {
    let (mut catalog, mut tool) = (Catalog::default(), Tool::new("tool", "", json!({"type": "object"})));
    tool.declared_effect = Some(effect);
    catalog.add(tool).unwrap();
    let draft = plan::read(&json!({"steps": [{"id": "a", "tool": "tool"}]})).0;
    let snapshot = ApprovalSnapshot::of(&check(draft, &catalog, &Policy::default()).unwrap(), &Policy::default());
    asking(Subject::Plan { snapshot, inputs: Default::default(), changes: Vec::new(), revision, preview: Vec::new() })
}

fn step() -> Consent {
    asking(Subject::Step(
        Review::of([StepCalls { step: "a".to_owned(), calls: vec![json!({})], ..StepCalls::default() }]).unwrap(),
    ))
}

fn call() -> Consent {
    asking(Subject::Call {
        tool: "tool".to_owned(),
        reason: String::new(),
        args: json!({}),
        expires_at: 1,
        asker: Default::default(),
    })
}

#[test]
fn what_stands_in_for_a_person_grants_only_what_it_was_given_for() {
    let revised = plan_that(Effect::Writes, Some(Revision { number: 1, added: Vec::new() }));
    let requests = [
        ("reads", plan_that(Effect::Reads, None)),
        ("writes", plan_that(Effect::Writes, None)),
        ("revision", revised),
        ("step", step()),
        ("call", call()),
    ];
    for (by, expected) in [
        ("prompt", "reads writes revision step call"),
        ("a toast", "reads writes revision step call"),
        ("--yes", "reads writes"),
        ("--approved", "reads writes"),
        ("--preview", "reads writes"),
        ("run_reads_unasked", "reads"),
        ("allow rules", "revision"),
        ("expiry", ""),
        ("silence", ""),
    ] {
        let approver = Approver::from(by.to_owned());
        let granted =
            requests.iter().filter(|(_, request)| request.decide(&Choice::of(true), approver.clone()).is_ok());
        assert_eq!(granted.map(|(name, _)| *name).collect::<Vec<_>>().join(" "), expected, "{by}");
        assert_eq!(json!(approver), by);
    }
}

#[test]
fn a_request_is_decided_once_and_silence_is_no_consent() {
    let closed = Consent { decision: Decision::Rejected, ..step() };
    assert!(matches!(closed.decide(&Choice::of(true), Approver::Prompt), Err(NotDecided::Closed(_))));
    assert!(closed.expire().is_err());
    assert_eq!(plan_that(Effect::Reads, None).expire().unwrap().events, [Event::Rejected]);
    assert_eq!(step().expire().unwrap().events, [Event::ConsentExpired { step: "a".to_owned() }]);
    assert_eq!(call().expire().unwrap().decision, Decision::Void);
    let without_a_row = Choice::Approve { left_out: vec![1] };
    assert!(matches!(call().decide(&without_a_row, Approver::Prompt), Err(NotDecided::NoRows)));
}
