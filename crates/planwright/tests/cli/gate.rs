use serde_json::{Value, json};

use crate::support::rpc::Rpc;
use crate::support::{Project, eventually};

/// The id of the two steps below, which every implementation must agree on.
pub const ID: &str = "plan-79ea1eecbbbf7add";

pub fn list(first: &str, second: &str) -> Value {
    json!([{"step": " Read the config ", "status": first}, {"step": "Fix the parser", "status": second}])
}

struct Agent(Rpc);

impl Agent {
    fn with_plan(project: &Project, flags: &str, capabilities: Value) -> Self {
        let mut agent = Self(project.older_client(&format!("mcp --gate {flags}"), capabilities));
        assert_eq!(agent.call("task-planning", json!({"plan": list("in_progress", "pending")}))["planningId"], ID);
        agent
    }

    fn new(project: &Project) -> Self {
        Self::with_plan(project, "", json!({}))
    }

    fn complete(&mut self, tool: &str, mut args: Value) -> Value {
        args["skillToken"] = self.0.text(tool, json!({"readSkill": true})).rsplit(' ').next().into();
        if tool != "task-planning" && args.get("planningId").is_none() {
            args["planningId"] = ID.into();
        }
        args
    }

    fn call(&mut self, tool: &str, args: Value) -> Value {
        let args = self.complete(tool, args);
        let mut result = self.0.call(tool, args);
        assert_eq!(result["isError"], result["structuredContent"]["status"] != "completed");
        result["structuredContent"]["text"] = result["content"][0]["text"].take();
        result["structuredContent"].take()
    }

    fn shell(&mut self, exec: &str) -> Value {
        self.call("shell_command", json!({"exec": exec}))
    }

    fn set(&mut self, item: Value, status: &str) -> Value {
        self.call("task-planning", json!({"action": "set_status", "planningId": ID, "item": item, "status": status}))
    }
}

#[test]
fn a_list_or_a_number_that_is_sent_as_a_string_is_read() {
    let project = Project::new();
    let mut agent = Agent::new(&project);
    let items = json!([{"step": "[1]", "status": "pending"}]);
    let made = agent.call("task-planning", json!({"action": "update", "plan": items.to_string()}));
    assert_eq!(made["planning"]["plan"], items);
    let change = json!({"action": "set_status", "planningId": made["planningId"], "item": "1", "status": "completed"});
    assert_eq!(agent.call("task-planning", change)["planning"]["completed"], true);
}

#[test]
fn the_checks_come_in_their_order() {
    let project = Project::new();
    let mut agent = Agent::new(&project);
    let document = agent.0.fields("shell_command", json!({"exec": "cat builtin://read_file/SKILL.md"}));
    assert_eq!([&document["builtinSkill"], &document["path"]], ["read_file", "builtin://read_file/SKILL.md"]);
    assert_eq!(document["content"].as_str().unwrap().lines().rev().nth(1), Some("[skillToken]"));
    assert_eq!(agent.0.fields("shell_command", json!({"exec": " "}))["code"], "BadRequest");
    let mut other_token = agent.complete("read_file", json!({"exec": "sudo x", "cwd": "/"}));
    assert_eq!(agent.0.fields("shell_command", other_token.take())["code"], "SkillTokenRequired");
    for (id, reason) in [(Value::Null, "missing planningId"), (json!("plan-0"), "unknown planningId")] {
        let blocked = agent.call("shell_command", json!({"exec": "touch made", "cwd": "/", "planningId": id}));
        assert_eq!(
            json!([blocked["status"], blocked["code"], blocked["reason"], blocked["planningId"]]),
            json!(["blocked", "PolicyBlocked", reason, id])
        );
    }
    assert_eq!(agent.call("shell_command", json!({"exec": "sudo x", "cwd": "/"}))["code"], "InvalidCwd");
    assert_eq!(agent.shell("sudo x")["policyAction"], "deny");
    assert_eq!(agent.0.fields("nothing", json!({}))["code"], "BadRequest");
    assert!(!project.has("made"));
}

#[test]
fn items_start_by_themselves_and_the_last_closes_the_plan() {
    let project = Project::new();
    let mut agent = Agent::new(&project);
    assert_eq!(agent.set(json!(2), "in_progress")["code"], "BadRequest");
    let suggested =
        agent.shell("true")["planningReminder"].as_str().unwrap().split_once(" with ").unwrap().1.to_owned();
    let moved = agent.0.fields("task-planning", serde_json::from_str(&suggested).unwrap());
    assert_eq!(moved["planning"]["nextItem"], json!({"item": 2, "step": "Fix the parser", "status": "in_progress"}));
    agent.set(json!(1), "pending");
    assert_eq!(agent.set(Value::Null, "completed")["planning"]["nextItem"]["item"], 1, "it goes round to the top");
    let closed = agent.set(Value::Null, "completed")["planning"].take();
    assert_eq!([&closed["active"], &closed["completed"]], [false, true]);
    assert_eq!(
        [&agent.shell("true")["reason"], &agent.set(json!(1), "pending")["code"]],
        ["unknown planningId", "BadRequest"]
    );
    agent.call("task-planning", json!({"plan": list("pending", "pending")}));
    assert!(agent.shell("true")["planningReminder"].as_str().unwrap().starts_with("No item"));
    assert_eq!(agent.set(Value::Null, "completed")["code"], "BadRequest");
    let step = |text: &str| json!({"step": text, "status": "pending"});
    for plan in [
        json!([]),
        json!(vec![step("x"); 51]),
        json!([step(" ")]),
        json!([step(&"x".repeat(501))]),
        list("in_progress", "in_progress"),
        list("done", "pending"),
    ] {
        assert_eq!(agent.call("task-planning", json!({"plan": plan}))["code"], "BadRequest");
    }
    assert_eq!(
        [true, false].map(|_| agent.call("task-planning", json!({"action": "clear"}))["planning"]["removed"].take()),
        [true, false]
    );
}

#[test]
fn lists_expire_and_are_capped() {
    let project = Project::new();
    let mut agent = Agent::new(&project);
    (0..32).for_each(|at| {
        drop(agent.call("task-planning", json!({"plan": [{"step": format!("other {at}"), "status": "pending"}]})))
    });
    assert_eq!(agent.shell("true")["reason"], "unknown planningId");
    let mut agent = Agent::new(project.settings("gate.expiry = 0.05"));
    std::thread::sleep(std::time::Duration::from_millis(60));
    assert_eq!(agent.shell("true")["reason"], "unknown planningId");
}

#[test]
fn reminders_keep_their_exact_counts() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::new();
    std::fs::set_permissions(
        project.write("a.txt", "a").write("bin/rg", "#!/bin/sh").path("bin/rg"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let path = format!("{}:/usr/bin:/bin", project.path("bin").display());
    let project = project.env("PATH", &path);
    let mut agent = Agent::new(&project);
    // A letter for each call: a command, a failing one, `rg`, a read, a failing one, a failing edit, and a new status.
    let mut reminders = |calls: &str| -> String {
        let one = |call| {
            let result = match call {
                'c' | 'f' | 'g' => agent.shell(["true", "false", "rg x"]["cfg".find(call).unwrap()]),
                'r' | 'm' => agent.call("read_file", json!({"path": if call == 'r' { "a.txt" } else { "missing" }})),
                'e' => agent.call(
                    "multi_edit_file",
                    json!({"path": "a.txt", "edits": [{"old_string": "z", "new_string": "y"}]}),
                ),
                _ => agent.set(json!(1), "in_progress"),
            };
            let kinds = [("shellCommandReminder", 'S'), ("editFailureReminder", 'E'), ("readFailureReminder", 'R')];
            kinds.into_iter().find(|(name, _)| result.get(name).is_some()).map_or('.', |(_, letter)| letter)
        };
        calls.chars().map(one).collect()
    };
    assert_eq!(reminders("ccfmccgccrccecc"), "....SS.........");
    assert_eq!(reminders("seefeeceesee"), "....EE......");
    assert_eq!(reminders("smmcmrmmgmmsm"), "....R........");
}

#[test]
fn the_bundled_tools_work_within_their_limits() {
    let project = Project::new();
    project
        .write("a.txt", "one\r\ntwo\r\none\r\n")
        .write("old.txt", "old")
        .write("gone.txt", "x")
        .write("blob", "a\0b");
    let mut agent = Agent::new(&project);
    let failed = agent.shell("echo out; echo err >&2; exit 3");
    assert!(
        failed["exitCode"] == 3
            && failed["code"] == "ToolFailed"
            && failed["text"].as_str().unwrap().ends_with("out\n[stderr]\nerr\n"),
        "{failed}"
    );
    let long = agent.shell("seq 100000");
    let text = long["text"].as_str().unwrap();
    assert!(
        long["stdoutTruncated"] == true
            && text.len() <= 128 << 10
            && text.starts_with("1\n")
            && text.ends_with("100000\n")
    );
    let slow = agent.call("shell_command", json!({"exec": "echo begun; sleep 60", "timeoutMs": 1}));
    assert!(
        slow["status"] == "timed_out" && slow["timeoutMs"] == 1000 && slow["text"].as_str().unwrap().contains("begun"),
        "{slow}"
    );
    let read = agent.call("read_file", json!({"path": "a.txt", "offset": 2, "limit": 1}));
    assert_eq!(
        json!([read["content"], read["endLine"], read["totalLines"], read["truncated"]]),
        json!(["2\ttwo", 2, 3, true])
    );
    assert_eq!(agent.call("read_file", json!({"path": "blob"}))["code"], "ToolFailed");
    let edit = |old: &str, new: &str| json!({"old_string": old, "new_string": new});
    let create = json!({"type": "create", "path": "new/b.txt", "content": "b"});
    for edits in [
        json!([edit("", "x")]),
        json!([edit("two", "two")]),
        json!([edit("one", "1")]),
        json!([edit("two", "2 and"), edit("and", "or")]),
    ] {
        assert_eq!(
            agent.call(
                "multi_edit_file",
                json!({"operations": [create, {"type": "edit", "path": "a.txt", "edits": edits}]})
            )["code"],
            "ToolFailed"
        );
    }
    assert_eq!(
        agent.call(
            "multi_edit_file",
            json!({"operations": [create, {"type": "move", "from": "old.txt", "to": "a.txt"}]})
        )["code"],
        "ToolFailed"
    );
    assert!(!project.has("new/b.txt"));
    let operations =
        json!([create, {"type": "delete", "path": "gone.txt"}, {"type": "move", "from": "old.txt", "to": "moved.txt"}]);
    let edits = json!([{"oldString": "one", "newString": "3", "startLine": 3}, edit("one\ntwo", "1\n2")]);
    let done = agent.call("multi_edit_file", json!({"path": "a.txt", "edits": edits, "operations": operations}));
    assert_eq!(
        json!([done["added"], done["modified"], done["deleted"], done["moved"]]),
        json!([["new/b.txt"], ["a.txt"], ["gone.txt"], [{"from": "old.txt", "to": "moved.txt"}]])
    );
    assert_eq!([project.read("a.txt"), project.read("moved.txt")], ["1\r\n2\r\n3\r\n", "old"]);
    assert!(!project.has("gone.txt") && !project.has("old.txt"));
}

#[test]
fn a_denial_holds_wherever_the_command_hides_and_the_guard_keeps_to_the_project() {
    let project = Project::new();
    std::fs::write(project.home().join("secret"), "x").unwrap();
    std::os::unix::fs::symlink(project.home(), project.path("link")).unwrap();
    let mut agent = Agent::new(project.settings("policy.deny = [{ tool = '*_file', args = { path = 'keys/*' } }]"));
    let hidden = [
        "true\nsudo x",
        "true & sudo x",
        "echo $(sudo x)",
        "echo `sudo x`",
        "rm a; sudo x",
        "echo x | sh",
        "bash -c ls",
    ];
    let ours = [
        "planwright approve c-1",
        "env planwright run --yes x",
        "planwright mcp",
        "ls .planwright",
        "cd . && cat .planw*/id",
    ];
    let outside = [
        "cat ../home/secret",
        "cat ~/secret",
        "cat link/secret",
        "echo x > ../made",
        "cat /etc/passwd",
        "cd .. && ls",
        "cd; cat secret",
        "sort --output=../made",
    ];
    for exec in [&hidden[..], &ours, &outside].concat() {
        let denied = agent.shell(&format!("echo > ran; {exec}"));
        assert!(denied["policyAction"] == "deny" && !project.has("ran"), "{exec}: {denied}");
    }
    project.write("sub/a", "x/y");
    for exec in ["echo /api/users http://x/../../.. 2>/dev/null", "cd sub && cat ../sub/a", "cut -d / -f1 sub/a"] {
        assert_eq!(agent.shell(exec)["status"], "completed", "{exec}");
    }
    for exec in ["cd sub && cat ../../home/secret", "cd sub && true & cat ../home/secret", "cd link && ls"] {
        assert_eq!(agent.shell(exec)["policyAction"], "deny", "{exec}");
    }
    for path in ["link/secret", "../home/secret", ".planwright/id", "./keys/../keys/a"] {
        assert_eq!(agent.call("read_file", json!({"path": path}))["policyAction"], "deny", "{path}");
        let denied = agent.call(
            "multi_edit_file",
            json!({"operations": [{"type": "create", "path": path, "content": "", "overwrite": true}]}),
        );
        assert!(denied["affectedPaths"][0].is_string(), "{denied}");
    }
}

fn waiting_id(project: &Project) -> String {
    let id = || project.run("runs --json").exits(0).json()["confirmations"][0]["id"].as_str().map(str::to_owned);
    eventually("a confirmation waited", || id().is_some());
    id().unwrap()
}

#[test]
fn a_doubtful_command_waits_for_a_person_and_silence_is_no_consent() {
    let project = Project::new();
    let mut agent = Agent::new(project.write("a.txt", "a"));
    for (decision, status) in [("reject", "rejected"), ("approve", "completed")] {
        let args = agent.complete("shell_command", json!({"exec": "rm a.txt"}));
        agent.0.begin("tools/call", json!({"name": "shell_command", "arguments": args}));
        let id = waiting_id(&project);
        project.run("runs").exits(0).says("rm a.txt");
        assert!(project.has("a.txt"));
        project.run(&format!("{decision} {id}")).exits(0);
        assert_eq!(agent.0.finish()["structuredContent"]["status"], status);
    }
    assert!(!project.has("a.txt"));
    let mut agent = Agent::new(project.settings("gate.confirm_timeout = 0.1\npolicy.allow = [{ command = 'mkdir' }]"));
    let unanswered = agent.shell("touch b.txt");
    assert_eq!([&unanswered["code"], &agent.shell("mkdir c")["status"]], ["ConfirmationTimeout", "completed"]);
    project.run(&format!("approve {}", unanswered["confirmationId"].as_str().unwrap())).exits(2).says("has expired");
    assert!(!project.has("b.txt"));
    let mut agent = Agent::with_plan(project.settings(""), "", json!({"elicitation": {}}));
    agent.0.answer = json!({"action": "accept", "content": {"approve": true}});
    assert!(
        agent.shell("touch b.txt")["status"] == "completed" && agent.0.heard[0].to_string().contains("touch b.txt")
    );
}

#[test]
fn the_users_own_servers_are_gated_and_otherwise_passed_through() {
    let project = Project::new();
    let mut agent = Agent::with_plan(
        project.fakes(json!({"m": {}})).settings("policy.deny = ['m__wipe']"),
        "--tools mcp.json",
        json!({}),
    );
    let listed = agent.0.request("tools/list", json!({}))["tools"].take();
    let find = |name: &str| listed.as_array().unwrap().iter().find(|tool| tool["name"] == name);
    assert_eq!(
        [&find("m__peek").unwrap()["annotations"], &find("m__peek").unwrap()["inputSchema"]["required"]],
        [&json!({"readOnlyHint": true}), &json!(["planningId"])]
    );
    assert!(find("m__wipe").is_none() && find("shell_command").is_some());
    assert_eq!(
        [
            &agent.0.fields("m__send", json!({"text": "hi"}))["code"],
            &agent.0.fields("m__wipe", json!({"planningId": ID}))["code"]
        ],
        ["PolicyBlocked"; 2]
    );
    assert!(project.calls("m").is_empty());
    assert_eq!(
        agent.0.call("m__take", json!({"planningId": ID, "n": 7})),
        json!({"content": [{"type": "text", "text": "{\"n\": 7}"}], "isError": false})
    );
    assert_eq!(agent.0.call("m__fail", json!({"planningId": ID}))["isError"], true);
    let slow = agent.0.begin("tools/call", json!({"name": "m__peek", "arguments": {"planningId": ID, "seconds": 90}}));
    eventually("the tool was called", || project.calls("m").len() == 3);
    agent.0.write(json!({"method": "notifications/cancelled", "params": {"requestId": slow}}));
    eventually("the cancellation arrived", || project.calls("m").contains(&"cancelled".to_owned()));
}
