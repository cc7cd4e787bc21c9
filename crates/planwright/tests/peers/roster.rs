//! The roster with the embedding model, and its example on real servers.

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
