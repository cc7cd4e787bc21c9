use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::provider::{Provider, says};
use crate::support::served::{AGENT, PERSON};
use crate::support::{Project, eventually};

fn write(path: &str, content: Value) -> Value {
    json!([{"id": "a", "tool": "write_file", "args": {"path": path, "content": content}}])
}

#[test]
fn an_agent_plans_and_submits_and_only_a_person_decides() {
    let project = Project::new();
    let served = project.write("src/a.rs", "// TODO: x\n").serve("");
    let request = json!({"request": "find the TODO comments in src and save them to todo.txt"});
    let plan = served.call(AGENT, "POST plans", request.clone()).is(200);
    let checked = served.call(AGENT, "POST check", json!({"plan": plan})).is(200);
    let submitted = served.call(AGENT, "POST runs", request).is(201);
    let (run, asked) = (submitted["run"].as_str().unwrap(), &submitted["approvals"][0]);
    assert_eq!([&submitted["status"], &asked["digest"]], [&json!("awaiting_approval"), &checked["digest"]]);
    for (id, decision) in [(run, "approve"), (run, "reject"), (asked["id"].as_str().unwrap(), "approve")] {
        assert_eq!(served.call(AGENT, &format!("POST runs/{id}/{decision}"), Value::Null).is(403)["code"], "forbidden");
    }
    assert_eq!(served.get("inbox")["runs"][0]["needs"], json!(["Approve the plan that an agent submitted"]));
    assert!(!project.has("todo.txt"));
    served.call(PERSON, &format!("POST runs/{run}/approve"), Value::Null).is(200);
    assert_eq!(served.reaches(run, "succeeded"), project.on_run("show RUN --json").exits(0).json());
    assert_eq!(project.read("todo.txt"), "src/a.rs:1:// TODO: x\n");
    assert_eq!(
        served.get(&format!("runs/{run}/output?step=s1&path=/0/text&offset=3&limit=4")),
        json!({"text": "TODO", "total_chars": 10, "next": 7})
    );
    served.call(PERSON, &format!("POST runs/{run}/approve"), Value::Null).is(409);
}

#[test]
fn an_agents_answer_comes_before_approval_and_makes_the_person_look_again() {
    let project = Project::new();
    let served = project.serve("");
    let answer = |token, run: &str| {
        served.call(token, &format!("POST runs/{run}/answer"), json!({"step": "a", "value": "hello"}))
    };
    let run = served.submit(write("a.txt", json!({"$ask": "What?"})));
    let seen = served.get(&format!("runs/{run}"))["approvals"][0]["id"].take();
    answer(AGENT, &run).is(200);
    served.call(PERSON, &format!("POST runs/{}/approve", seen.as_str().unwrap()), Value::Null).is(409);
    let late = served.start(write("b.txt", json!({"$ask": "What?"})));
    served.reaches(&late, "waiting");
    answer(AGENT, &late).is(403);
    answer(PERSON, &late).is(200);
    served.reaches(&late, "succeeded");
    assert_eq!([project.read("a.txt"), project.read("b.txt")], ["", "hello"]);
}

#[test]
fn a_key_makes_one_run_and_lists_are_paged() {
    let project = Project::new();
    let served = project.serve("");
    let submit = |path: &str| {
        let headers = [&format!("Authorization: Bearer {AGENT}"), "Idempotency-Key: nightly"];
        served.send("POST /api/v1/runs", &headers, &json!({"plan": {"steps": write(path, json!(""))}}).to_string())
    };
    let ids: Vec<Value> = std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(|| submit("a").body["run"].take())).map(|sent| sent.join().unwrap())
    })
    .into();
    assert!(ids.iter().all(|id| id.is_string() && *id == ids[0]), "{ids:?}");
    assert_eq!([submit("a").status, submit("b").status], [200, 409]);
    let newer = [(); 2].map(|()| served.submit(write("c", json!(""))));
    for list in ["runs", "inbox"] {
        let first = served.get(&format!("{list}?limit=2"));
        assert_eq!([&first["runs"][0]["run"], &first["next"]], [&json!(newer[1]), &json!(newer[0])]);
        let rest = served.get(&format!("{list}?limit=2&cursor={}", newer[0]));
        assert_eq!([&rest["runs"][0]["run"], &rest["next"]], [&ids[0], &Value::Null]);
    }
    assert_eq!(served.get("runs?status=failed")["runs"], json!([]));
    let tools = served.get("tools?query=search%20for%20text&limit=1");
    assert_eq!([&tools["tools"][0]["name"], &tools["next"]], [&json!("search_files"), &json!(1)]);
}

#[test]
fn the_stream_tells_all_in_order_and_can_be_rejoined_anywhere() {
    let project = Project::new();
    let served = project.serve("");
    let live = served.events("", &[]);
    let _never_reads = served.open(&format!("GET /api/v1/events?token={AGENT}"), &[], "");
    let mut live = live.peekable();
    assert_eq!(live.next().unwrap()["type"], "ready");
    let run = served.start(write("a.txt", json!("x")));
    let whole: Vec<Value> = served.events(&format!("run={run}"), &[]).skip(1).collect();
    let kinds: Vec<&str> = whole.iter().map(|event| event["type"].as_str().unwrap()).collect();
    assert_eq!(kinds[..4], ["run_created", "permission_request", "permission_decided", "run_changed"]);
    assert_eq!(whole.last().unwrap()["steps"], json!([{"id": "a", "status": "succeeded"}]));
    assert_eq!(live.take(whole.len()).collect::<Vec<_>>(), whole);
    for (at, event) in whole.iter().enumerate() {
        let rest: Vec<Value> =
            served.events(&format!("run={run}"), &[&format!("Last-Event-ID: {}", event["id"])]).skip(1).collect();
        assert_eq!(rest, whole[at + 1..]);
    }
}

#[test]
fn the_server_and_the_command_line_see_each_others_decisions() {
    let project = Project::new();
    let served = project.fakes(json!({"m": {}})).serve("");
    let run = served.submit(write("a.txt", json!("x")));
    project.run(&format!("approve {run} --no-run")).exits(0);
    served.reaches(&run, "succeeded");
    // This run has tools that the server was not started with.
    project
        .steps(json!([{"id": "a", "tool": "m__send", "args": {"text": "hi", "seconds": 600}}]))
        .run(&project.plan_line(""))
        .exits(3);
    let run = project.last_run().unwrap();
    served.call(PERSON, &format!("POST runs/{run}/approve"), Value::Null).is(200);
    eventually("the tool was called", || project.calls("m") == ["send hi"]);
    served.call(AGENT, &format!("POST runs/{run}/cancel"), Value::Null).is(403);
    project.on_run("cancel RUN").exits(0);
    served.reaches(&run, "cancelled");
}

#[test]
fn a_killed_server_goes_on_with_fifty_runs_and_repeats_no_unsafe_call() {
    let project = Project::new();
    let (served, gate) = (project.fakes(json!({"m": {}})).serve("--tools mcp.json"), project.path("open"));
    let steps = |at: usize| {
        let held = if at.is_multiple_of(2) { "m__send" } else { "m__peek" };
        json!([
            {"id": "first", "tool": "m__send", "args": {"text": format!("first {at}")}},
            {"id": "held", "tool": held, "args": {"text": format!("held {at}"), "until": gate}, "needs": ["first"]},
            {"id": "last", "tool": "m__send", "args": {"text": format!("last {at}")}, "needs": ["held"]},
        ])
    };
    let runs: Vec<String> = (0..50).map(|at| served.start(steps(at))).collect();
    eventually("every run was in a call", || project.calls("m").len() == 100);
    served.process.kill();
    let served = project.write("open", "").serve("--tools mcp.json");
    for pair in runs.chunks(2) {
        assert_eq!(served.reaches(&pair[0], "waiting")["steps"][1]["status"], "in_doubt");
        served.reaches(&pair[1], "succeeded");
    }
    assert_eq!(served.get("inbox")["runs"].as_array().unwrap().len(), 25);
    let settle = |token| {
        served.call(token, &format!("POST runs/{}/answer", runs[0]), json!({"step": "held", "value": "done"})).status
    };
    assert_eq!([settle(AGENT), settle(PERSON)], [403, 200]);
    served.reaches(&runs[0], "succeeded");
    let sent: Vec<String> = project.calls("m").into_iter().filter(|call| call.starts_with("send")).collect();
    assert_eq!([sent.len(), sent.iter().collect::<std::collections::HashSet<_>>().len()], [50 + 25 + 26; 2]);
}

#[test]
fn a_stopped_server_ends_its_streams_and_leaves_runs_to_resume() {
    let project = Project::new();
    let served = project.fakes(json!({"m": {}})).serve("--tools mcp.json");
    let run = served.start(json!([{"id": "a", "tool": "m__peek", "args": {"until": project.path("open")}}]));
    let mut events = served.events("", &[]);
    eventually("the tool was called", || project.calls("m") == ["peek"]);
    events.next().unwrap();
    served.process.signal(Signal::TERM);
    events.for_each(drop);
    served.process.wait().exits(0).never_says(PERSON).never_says(AGENT);
    project.write("open", "").run(&format!("resume {run}")).exits(0);
}

#[test]
fn strangers_and_excess_are_turned_away() {
    let project = Project::new();
    let served = project.settings("serve = { hosts = ['plans.example'], writes_per_second = 2 }").serve("");
    let bearer = format!("Authorization: Bearer {PERSON}");
    let with = |header: &str| served.send("GET /api/v1/runs", &[&bearer, header], "").status;
    let foreign = [
        "Host: evil.example",
        "Host: 127.0.0.1.evil.example",
        "Host: 10.0.0.1",
        "Origin: http://evil.example",
        "Origin: http://127.0.0.1:1",
        "Origin: null",
    ];
    assert_eq!(foreign.map(with), [403; 6]);
    assert_eq!(
        ["Host: localhost:1", "Host: plans.example", &format!("Origin: http://{}", served.address)].map(with),
        [200; 3]
    );
    assert_eq!(
        [served.send("GET /api/v1/runs", &[], "").status, served.call("wrong", "GET runs", Value::Null).status],
        [401; 2]
    );
    assert!(served.send("GET /", &[], "").head.contains("content-security-policy: default-src 'none'"));
    served.send("GET /healthz", &[], "").is(200);
    assert_eq!(
        served.send("POST /api/v1/check", &[&bearer, "Content-Length: 99999999"], "").is(413)["code"],
        "too_large"
    );
    served.send("POST /api/v1/check", &[&bearer], &format!("{{\"plan\": {}", "[".repeat(100_000))).is(400);
    served.call(PERSON, "POST plans", json!({"request": "list the files", "tools": ["evil.json"]})).is(400);
    served.call(PERSON, "GET runs?limit=many", Value::Null).is(400)["error"].as_str().unwrap();
    assert!((0..200).any(|_| served.call(AGENT, "POST check", json!({"plan": {}})).status == 429));
    served.call(PERSON, "POST check", json!({"plan": {}})).is(200);
    let mut streams: Vec<_> = (0..256).map(|_| served.events("", &[])).collect();
    streams.iter_mut().for_each(|stream| drop(stream.next().unwrap()));
    served.call(AGENT, "GET events", Value::Null).is(429);
}

#[test]
fn a_request_chooses_only_among_the_servers_own_models_and_stays_in_the_project() {
    let project = Provider::playing([says(json!({"steps": [{"id": "a", "tool": "list_files"}]}))]).project();
    let served = project.serve("");
    let plan = |model: &str| served.call(AGENT, "POST plans", json!({"request": "list the files", "model": model}));
    assert_eq!(plan("openai/gpt-5").is(200)["planner"]["model"], "openai/gpt-5");
    assert_eq!(["cli/claude", "http://evil.example/x"].map(|model| plan(model).status), [400; 2]);
    let escape = served.start(write("../outside.txt", json!("x")));
    assert!(served.reaches(&escape, "failed")["steps"][0]["error"].as_str().unwrap().contains("outside the project"));
}

#[test]
fn tokens_that_are_made_are_shown_only_on_a_terminal_and_last() {
    let project = Project::new();
    let running = project.start("serve --listen 127.0.0.1:0");
    let kept = || {
        std::fs::read_dir(project.home().join(".config/planwright/tokens"))
            .ok()?
            .flatten()
            .find(|file| file.path().extension().is_some())
    };
    eventually("the store was made", || project.has(".planwright/planwright.db"));
    let tokens: Value = serde_json::from_slice(&std::fs::read(kept().unwrap().path()).unwrap()).unwrap();
    let token = tokens["PLANWRIGHT_APPROVER_TOKEN"].as_str().unwrap();
    drop(project.on_terminal("serve --listen 127.0.0.1:0").shows(&format!("/#token={token}")));
    running.signal(Signal::KILL);
    running.wait().never_says(token);
    Project::new()
        .env("PLANWRIGHT_TOKEN", AGENT)
        .env("PLANWRIGHT_APPROVER_TOKEN", AGENT)
        .run("serve --listen 127.0.0.1:0")
        .exits(2)
        .says("are the same");
}
