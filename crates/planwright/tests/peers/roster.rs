//! The roster with the embedding model, and its example on real servers.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::cases;
use crate::support::served::PERSON;
use crate::{equipped, installed, repository};

#[test]
fn the_example_team_does_real_work() {
    let path = format!("{}:{}", installed("python/bin").display(), std::env::var("PATH").unwrap());
    let project = equipped().env("PATH", &path);
    project.shell(&format!(
        "cp -r {}/examples/roster/. .; git init -q; git add .; git commit -qm 'Feed the otters'",
        repository().display()
    ));
    project.run("trust").exits(0);
    let served = project.serve("");
    let mut headset = served.headset(PERSON);
    let said = headset.say("hey jarvis what time is it in Asia/Tokyo and America/Lima, oh and show the latest commits and write that down").closing();
    assert!(
        ["+09:00", "-05:00", "Feed the otters"].iter().all(|part| said.contains(part)) && !said.contains("failed"),
        "{said}"
    );
    assert!(project.read("notes.md").contains("Feed the otters"));
    assert!(headset.say("tell me the time").until("agent.speech")["text"].as_str().unwrap().contains("timezone"));
    assert!(headset.say("Mars/Olympus").closing().contains("failed"));

    let plan = project.run("plan --dialect roster --json \"what's this on my desk, and the weather in Tokyo? Start a 5-minute timer.\"").exits(0);
    assert_eq!(
        plan.column("agents", "role"),
        "orchestrator perception-agent research-agent productivity-agent stage-agent"
    );
}

/// docs/roster.md has the figure. The model's arithmetic differs a little between processors, which may turn a close case.
#[test]
fn held_out_utterances_get_the_right_specialists() {
    let suite = repository().join("suites/roster/held-out.jsonl");
    let planned = equipped().run(&format!("plan --dialect roster --json --batch '{}'", suite.display())).exits(0);
    let mut right = 0;
    for (case, plan) in cases("roster/held-out.jsonl").iter().zip(planned.stdout.lines()) {
        let plan: Value = plan.parse().unwrap();
        let team = plan["agents"].as_array().into_iter().flatten().skip(1).chain(plan.get("dispatch"));
        let specialists = team.filter(|agent| agent["subtask"] != "lay out the results");
        let roles: BTreeSet<&str> = specialists.map(|agent| agent["role"].as_str().unwrap()).collect();
        right += usize::from(json!(roles) == case["roles"]);
    }
    assert!(right >= 144, "only {right} are right");
}
