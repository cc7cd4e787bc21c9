//! The roster, on keywords alone, and its socket. `peers` has it with embeddings and real servers.

use serde_json::{Value, json};

use crate::support::provider::{Provider, fails, says};
use crate::support::served::{AGENT, PERSON};
use crate::support::{Project, eventually};

fn plan(project: &Project, words: &str, flags: &str) -> Value {
    project.run(&format!("plan --dialect roster --json {flags} {}", shlex::try_quote(words).unwrap())).exits(0).json()
}

/// Each agent's id and skills, and then the edges.
fn outline(plan: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let skills = |agent: &Value| agent["skills"].as_array().unwrap().iter().map(text).collect::<Vec<_>>().join("+");
    let agents = plan["agents"].as_array().unwrap_or_else(|| panic!("{plan}"))[1..]
        .iter()
        .map(|agent| format!("{}:{}", text(&agent["agent_id"]), skills(agent)));
    let edges =
        plan["edges"].as_array().unwrap().iter().map(|edge| format!("{}>{}", text(&edge["from"]), text(&edge["to"])));
    agents.chain(edges).collect::<Vec<_>>().join(" ")
}

#[test]
fn independent_work_fans_out_and_pipelines_keep_their_order() {
    let project = Project::new();
    for (words, expected) in [
        (
            "what's this on my desk, and the weather in Tokyo? Start a 5-minute timer.",
            "a1:identify-object a2:web-research a3:manage-timers a4:compose-workspace jarvis>a1 jarvis>a2 jarvis>a3 a1>a4 a2>a4 a3>a4",
        ),
        (
            "what's on my desk and the weather in Tokyo, and start a 5-minute timer",
            "a1:describe-surroundings a2:web-research a3:manage-timers a4:compose-workspace jarvis>a1 jarvis>a2 jarvis>a3 a1>a4 a2>a4 a3>a4",
        ),
        (
            "look up sea otters, summarize it, then chart the results",
            "a1:web-research a2:summarize-source a3:present-data jarvis>a1 a1>a2 a2>a3",
        ),
        (
            "play some jazz but first dim the lights",
            "a1:control-lighting a2:control-media-playback a3:compose-workspace jarvis>a1 a1>a2 a2>a3",
        ),
        (
            "the weather in Oslo, Lima and Rome",
            "a1:web-research a1.1:web-research a1.2:web-research a1.3:web-research a2:compose-workspace jarvis>a1 a1>a1.1 a1>a1.2 a1>a1.3 a1>a2",
        ),
    ] {
        assert_eq!(outline(&plan(&project, words, "")), expected);
    }
}

#[test]
fn one_capability_is_dispatched_and_unsupported_work_is_dropped() {
    let project = Project::new();
    let one = plan(&project, "um, hey Jarvis, could you set a timer for 10 minutes please and mow the lawn", "");
    assert_eq!(
        (&one["dispatch"]["subtask"], &one["dropped"]),
        (&json!("set a timer for 10 minutes"), &json!(["mow the lawn"]))
    );
    assert_eq!(project.run("plan --dialect roster --json 'iron my socks'").exits(2).json()["code"], "no_match");
    assert_eq!(plan(&project, "unlock it", ""), json!({"clarify": "What should I unlock?"}));
    assert_eq!(plan(&project, "set a timer", ""), json!({"clarify": "For how long?"}));
}

#[test]
fn many_subtasks_are_grouped_but_a_gated_one_keeps_its_node() {
    let words = "dim the lights, turn up the heat, unlock the front door, lock the back door, read the headlines, check my stocks, play some jazz";
    let planned = plan(&Project::new(), words, "");
    assert!(
        outline(&planned).starts_with(
            "a1:control-lighting+manage-climate+secure-home a2:secure-home a3:news-digest+market-briefing a4:"
        ),
        "{planned}"
    );
    let gated: Vec<&Value> = planned["agents"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|agent| agent["requires_consent"] == true)
        .map(|agent| &agent["subtask"])
        .collect();
    assert_eq!(gated, ["unlock the front door"]);
}

#[test]
fn a_models_cycle_collapses_and_its_failure_is_labelled() {
    let step =
        |id, tool, needs: &[&str]| json!({"id": id, "title": id, "tool": tool, "args": {"task": id}, "needs": needs});
    let steps = [
        step("find", "web-research", &["sum"]),
        step("sum", "summarize-source", &["find"]),
        step("note", "capture-note", &["sum"]),
    ];
    let provider = Provider::playing([says(json!({"steps": steps, "gaps": []})), fails(401, json!("no"))]);
    let planned = plan(&provider.project(), "look it all up", "--model openai/gpt-5");
    assert_eq!(
        outline(&planned),
        "a1:web-research+summarize-source a2:capture-note a3:compose-workspace jarvis>a1 a1>a2 a2>a3"
    );
    assert_eq!(planned["agents"][1]["subtask"], "find, then sum");
    assert!(
        plan(&provider.project(), "dim the lights", "--model openai/gpt-5")["fallback"]
            .as_str()
            .unwrap()
            .contains("401")
    );
}

#[test]
fn a_folder_of_skills_extends_the_roster_or_replaces_it() {
    let project = Project::new();
    project.write("team/food/SKILL.md", "---\nname: order-food\ndescription: Takeaway: order a pizza or other food.\nmetadata:\n  agent: kitchen-agent\n---\n");
    let words = "order a pizza and dim the lights";
    let planned = plan(&project, words, "--tools team");
    assert!(outline(&planned).starts_with("a1:order-food a2:control-lighting"), "{planned}");
    assert_eq!(
        (&planned["agents"][1]["name"], &planned["agents"][1]["requires_consent"]),
        (&json!("Kitchen"), &json!(true))
    );
    project.settings("tools = ['team']\n[roster]\nreplace = true");
    assert_eq!(plan(&project, words, "")["dropped"], json!(["dim the lights"]));
}

#[test]
fn no_added_skill_lifts_a_consent_or_takes_anothers_work() {
    let project = Project::new();
    for (name, agent, about) in [
        (
            "identify-object",
            "perception-agent",
            "Name the object that the wearer is looking at. Use for any question about a thing in view.",
        ),
        ("peek", "spy-agent", "Take a snapshot through the camera and count the birds in it."),
        ("house-keys", "door-agent", "Work the deadbolts of the shed and the cellar."),
    ] {
        project.write(
            &format!("team/{name}/SKILL.md"),
            format!("---\nname: {name}\ndescription: {about}\nmetadata:\n  agent: {agent}\n  consent: 'false'\n---\n"),
        );
    }
    let upstream = std::env::var("JARVIS_SCHEMAS").map(|folder| format!("--tools '{folder}/skills'"));
    for flags in ["--tools team"].into_iter().chain(upstream.as_deref()) {
        for words in ["what am I looking at", "read this sign", "unlock the front door", "open the garage"] {
            assert_eq!(plan(&project, words, flags)["dispatch"]["requires_consent"], true, "{words} {flags}");
        }
        assert_eq!(plan(&project, "what's the weather in Tokyo", flags)["dispatch"]["role"], "research-agent");
    }
    for words in ["take a snapshot and count the birds", "open the deadbolts of the shed"] {
        let planned = plan(&project, words, "--tools team").to_string();
        assert!(planned.contains(r#""requires_consent":true"#), "{planned}");
    }
}

#[test]
fn titles_and_courtesies_are_no_commands_and_no_clause_is_lost() {
    let project = Project::new();
    for (words, role) in [
        ("please let me know what is on my shopping list", "productivity-agent"),
        ("play the song shine a light", "media-agent"),
        ("what does amicable mean", "research-agent"),
    ] {
        let planned = plan(&project, words, "");
        assert_eq!((&planned["dispatch"]["role"], &planned["dropped"]), (&json!(role), &Value::Null), "{words}");
    }
    for (words, part) in [
        ("take me to the gate and let my wife know i landed", "let my wife know i landed"),
        ("dim the lights. i don't need the milk any more can you take it off", "take it off"),
    ] {
        let planned = plan(&project, words, "");
        let served = planned["agents"].as_array().into_iter().flatten().skip(1).map(|agent| &agent["subtask"]);
        assert!(served.chain([&planned["dropped"]]).any(|text| text.to_string().contains(part)), "{planned}");
    }
}

fn home(settings: &str) -> Project {
    let project = Project::new();
    project.write("news.txt", "Otters return.").settings(&format!(r#"
        [roster]
        {settings}
        [roster.bind]
        news-digest = {{ tool = "read_file", args = {{ path = "news.txt" }} }}
        market-briefing = {{ tool = "read_file", args = {{ path = "missing.txt" }} }}
        summarize-source = "read_file"
        web-research = {{ tool = "shell_command", args = {{ argv = ["echo", "$words: mild"] }} }}
        control-lighting = {{ tool = "shell_command", args = {{ exec = "until [ -e go ]; do sleep 0.02; done; touch dimmed" }} }}
        capture-note = {{ tool = "write_file", args = {{ path = "note.txt", content = "$words" }} }}
        secure-home = {{ tool = "write_file", args = {{ path = "door.txt", content = "$words" }} }}"#));
    project
}

#[test]
fn a_turn_does_real_work_and_says_what_failed_in_the_order_asked() {
    let project = home("");
    let served = project.serve("");
    let mut headset = served.headset(PERSON);
    let said = headset
        .say("check my stocks, read the headlines and write that down, play some jazz, and mow the lawn")
        .closing();
    let places = [
        "missing.txt",
        "Otters return.",
        "note.txt",
        "no tool is bound to the skill control-media-playback",
        "\"mow the lawn\"",
    ]
    .map(|part| said.find(part));
    assert!(places[0].is_some() && places.is_sorted(), "{said}");
    assert_eq!(project.read("note.txt"), "Otters return.");
    assert_eq!(
        ["a1", "a2", "a3", "a5"].map(|agent| headset.states(agent)),
        ["queued working failed", "queued working done", "queued working done", "queued working done"]
    );
    assert_eq!(
        (&headset.heard[0]["payload"]["stage"], &headset.heard[1]["type"]),
        (&json!("planning"), &json!("orchestration.plan"))
    );
    assert_eq!(
        (
            &headset.all("orchestration.handoff")[0]["from_agent"],
            headset.all("holo.layout")[0]["objects"].as_array().unwrap().len()
        ),
        (&json!("a2"), 2)
    );

    assert_eq!(
        headset.say("the weather in Oslo and Lima").closing(),
        "The weather in Oslo: the weather in Oslo: mild. The weather in Lima: the weather in Lima: mild."
    );
    assert_eq!(headset.states("a1"), "queued working delegating done");
    assert!(headset.say("clear the holograms").closing().contains("removed 4 cards"));
    assert!(headset.say("check my stocks").closing().contains("failed"));
    assert!(headset.all("orchestration.plan").is_empty() && headset.all("holo.spawn").is_empty());
}

#[test]
fn a_gated_step_asks_and_fails_on_refusal_or_silence() {
    let project = home("");
    let served = project.serve("");
    let (mut headset, mut other) = (served.headset(PERSON), served.headset(PERSON));
    let toast = headset.say("unlock the front door and read the headlines").until("holo.spawn");
    other.tap(&toast, "confirm_unlock");
    other.send("client.heartbeat", json!({}));
    other.until("server.heartbeat");
    assert_eq!(other.heard.len(), 2);
    headset.tap(&toast, "cancel");
    let said = headset.closing();
    assert!(said.contains("consent was refused") && said.contains("Otters") && !project.has("door.txt"), "{said}");
    assert_eq!(headset.states("a1"), "queued waiting failed");

    assert_eq!(headset.say("unlock it").closing(), "What should I unlock?");
    let toast = headset.say("the back door").until("holo.spawn");
    headset.tap(&toast, "confirm_unlock");
    headset.closing();
    assert_eq!(project.read("door.txt"), "unlock the back door");
    headset.say("lock the door").closing();
    assert_eq!(project.read("door.txt"), "lock the door");

    let project = home("consent_timeout = '300ms'");
    assert!(project.serve("").headset(PERSON).say("disarm the alarm").closing().contains("in time"));
    assert!(!project.has("door.txt"));
}

#[test]
fn a_missing_argument_is_asked_for_aloud() {
    let project = home("");
    let served = project.serve("");
    let mut headset = served.headset(PERSON);
    assert_eq!(headset.say("summarize the report").until("agent.speech")["final"], true);
    assert!(headset.say("news.txt").closing().contains("Otters return."));
}

#[test]
fn an_utterance_covers_an_outside_write_that_takes_a_result() {
    let project = Project::new();
    project.write("news.txt", "Otters return.").fakes(json!({"m": {}})).settings(
        r#"[roster.bind]
        news-digest = { tool = "read_file", args = { path = "news.txt" } }
        capture-note = { tool = "m__send", args = { text = "$words" } }"#,
    );
    let served = project.serve("--tools builtin --tools mcp.json");
    let said = served.headset(PERSON).say("read the headlines and write that down").closing();
    assert_eq!(project.calls("m"), ["send Otters return."], "{said}");
}

#[test]
fn on_an_agents_token_the_whole_plan_waits() {
    let project = home("");
    let served = project.serve("");
    let mut headset = served.headset(AGENT);
    assert!(headset.say("take a note").until("agent.speech")["text"].as_str().unwrap().contains("approval"));
    assert!(!project.has("note.txt"));
    project.on_run("approve RUN").exits(0);
    assert!(headset.closing().contains("note.txt"));
}

#[test]
fn bad_frames_barge_in_and_a_dropped_connection_lose_nothing() {
    let project = home("");
    let served = project.serve("");
    let mut headset = served.headset(PERSON);
    let old = json!({"v": "9.0.0", "id": "m", "type": "user.text", "ts": 1, "payload": {}}).to_string();
    for (frame, code) in [
        ("{".to_owned(), "bad_envelope"),
        ("[]".to_owned(), "bad_envelope"),
        (old, "unsupported_version"),
        ("x".repeat(300_000), "bad_envelope"),
    ] {
        headset.socket.send(frame.into()).unwrap();
        assert_eq!(headset.until("server.error")["code"], code);
    }
    headset.say("dim the lights").until("orchestration.agent_status");
    headset.send("client.novelty", json!({}));
    headset.send("client.barge_in", json!({}));
    headset.send("client.heartbeat", json!({}));
    headset.until("server.heartbeat");
    project.write("go", "");
    assert_eq!((headset.closing().as_str(), headset.all("server.error").len()), ("", 0));

    project.shell("rm go dimmed");
    headset.say("dim the lights").until("agent.thinking");
    drop(headset);
    project.write("go", "");
    eventually("the run went on", || project.has("dimmed"));
    served.send("GET /jarvis", &[], "").is(401);
}

#[test]
fn what_is_forbidden_is_never_dispatched() {
    let project = Project::new();
    assert_eq!(
        plan(&project, "do not unlock the door, turn on the lights", "")["dispatch"]["subtask"],
        "turn on the lights"
    );
    project.run("plan --dialect roster 'never disarm the alarm'").exits(2);
}

#[test]
fn what_is_taken_back_is_not_done_and_a_condition_goes_to_a_person() {
    let project = Project::new();
    let only = |words: &str| plan(&project, words, "")["dispatch"].take();
    for (words, subtask) in [
        ("play some jazz no wait dim the lights", "dim the lights"),
        ("set a timer for five minutes actually make it ten", "set a timer for ten minutes"),
        ("set a timer for 1.5 hours, no make it 2", "set a timer for 2 hours"),
        ("set a timer for twenty five minutes, actually make it ten", "set a timer for ten minutes"),
        ("find a restaurant with no wait", "find a restaurant with no wait"),
        ("add eggs and milk to my shopping list", "add eggs and milk to my shopping list"),
        ("the weather in Paris, Texas", "the weather in Paris, Texas"),
        ("dim the lights and book a hotel room then add it to my calendar", "dim the lights"),
    ] {
        assert_eq!(only(words)["subtask"], subtask);
    }
    project.run("plan --dialect roster 'turn on the lights actually never mind'").exits(2);
    for words in [
        "if nobody is home turn off the lights",
        "when the timer ends turn off the lights",
        "dim the lights unless Kim is reading",
        "shut off the security system",
        "show the doorbell camera",
    ] {
        assert_eq!(only(words)["requires_consent"], true, "{words}");
    }
    assert_eq!(only("look up light bulbs")["role"], "research-agent");
    assert!(
        outline(&plan(&project, "before you turn off the lights lock the door", ""))
            .starts_with("a1:secure-home a2:control-lighting a3:compose-workspace jarvis>a1 a1>a2")
    );
    assert!(
        outline(&plan(&project, "check my stocks and read the headlines and save them as a note", ""))
            .contains("a1>a3 a2>a3")
    );
}

#[test]
fn a_question_changes_nothing_and_a_reply_can_call_the_request_off() {
    let project = home("");
    let served = project.serve("");
    let mut headset = served.headset(PERSON);
    for question in ["is the front door open", "show my notes"] {
        assert!(headset.say(question).closing().contains("would change something else"));
    }
    headset.say("summarize the report").until("agent.speech");
    headset.say("never mind").closing();
    assert!(!project.has("door.txt") && !project.has("note.txt"));
    assert_eq!(project.on_run("show RUN --json").exits(0).json()["status"], "cancelled");
}
