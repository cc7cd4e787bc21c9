//! From words to intents, with no catalog.

use super::intent::*;
use super::*;
use crate::project::fake::Files;

fn read(text: &str) -> (Request, Vec<Reading>) {
    let project = Files::new(&[
        ("README.md", "# Shop\n"),
        ("src/app.py", "# TODO\n"),
        ("tests/test_app.py", ""),
        ("tasks.json", r#"[{"owner": "Ana", "hours": 3}, {"owner": "Ben", "hours": 5}, {"owner": "Ana", "hours": 4}]"#),
    ]);
    let (request, abilities) =
        (Request::read(text), Abilities { files: true, repository: true, ..Abilities::default() });
    let readings = parse(Context::new(&request, &project, jiff::civil::date(2030, 6, 5), abilities));
    (request, readings)
}

fn shown(text: &str) -> Selection {
    match read(text).1.pop().map(|reading| reading.actions).as_deref() {
        Some([Action::Show(selection)]) => selection.clone(),
        other => panic!("{text}: {other:?}"),
    }
}

#[test]
fn each_word_gets_a_role() {
    for (text, expected) in [
        ("please show the last 5 lines of the README", "Action Filler Operator Operator Operator Place Place Place"),
        ("grep TODO in src", "Action Value Place Place"),
        ("delete src/app.py gently", "Action Place Unused"),
    ] {
        let roles: Vec<String> = read(text).1[0].roles.iter().map(|(_, role)| format!("{role:?}")).collect();
        assert_eq!(roles.join(" "), expected, "{text}");
    }
}

#[test]
fn a_selection_of_records_has_its_filters_order_and_summary() {
    use planwright_core::compare::Op;
    let hours = |op, limit| Test::Number(op, limit);
    let either = Filter {
        field: "hours".into(),
        any_of: vec![hours(Op::Less, 4.0), hours(Op::Greater, 9.0)],
        is_negated: false,
    };
    assert_eq!(shown("tasks with hours under 4 or over nine").filters, [either]);
    assert_eq!(
        shown("all tasks except Ana's").filters,
        [Filter::new("owner", Test::Text(Op::Equal, "Ana".into())).negated_if(true)]
    );
    let busiest = shown("which owner has the most tasks");
    assert_eq!(
        (busiest.group.as_deref(), busiest.summary, busiest.window),
        (Some("owner"), Some(Summary::Count), Some(Window::Best))
    );
    let top = shown("top 2 tasks by hours");
    assert_eq!((top.order.map(|order| order.descends), top.window), (Some(true), Some(Window::First(2))));
}

#[test]
fn a_pronoun_means_the_nearest_thing_that_fits() {
    let text_of = |text: &str| match shown(text).source {
        Source::Text(places) => places[0].path.clone(),
        other => panic!("{text}: {other:?}"),
    };
    assert_eq!(text_of("write 'a' to a.txt, write 'b' to b.txt, then read it"), "b.txt");
    assert_eq!(text_of("copy the README to docs/r.md and show the copy"), "docs/r.md");
    assert_eq!(shown("list the files in src, find the TODOs, and count them").source, Source::Earlier(1, Holds::Hits));
}

#[test]
fn a_date_in_a_history_lies_in_the_past() {
    let Source::Repository(RepositoryQuery::Log(history)) = shown("commits since December 13").source else { panic!() };
    assert_eq!(history.period, Period { from: Some(jiff::civil::date(2029, 12, 13)), until: None });
}

#[test]
fn a_condition_is_kept_with_what_it_checks_and_whether_that_must_hold() {
    for (text, check, must_hold) in [
        ("delete README.md if it exists", "Exists", true),
        ("delete src/app.py unless README.md exists", "Exists", false),
        ("if README.md contains 'Shop', delete src/app.py", "Any", true),
        ("find the TODOs in src, and write 'dirty' to status.txt if any are found", "Any", true),
        ("delete README.md if the moon is full", "Unknown", true),
    ] {
        let condition = read(text).1.pop().and_then(|reading| reading.condition).expect(text);
        assert!(format!("{:?}", condition.check).starts_with(check), "{text}: {condition:?}");
        assert_eq!(condition.must_hold, must_hold, "{text}");
    }
}
