use serde_json::{Value, json};

use crate::support::provider::{KEY, MODELS, Provider, Turn, fails, says};
use crate::support::{Project, Ran, eventually, is_alive};

const PLAN: &str = r#"{"steps": [{"id": "a", "tool": "read_file", "args": {"path": "a.txt"}}]}"#;

fn plan(project: &Project, model: &str) -> Ran {
    project.run(&format!("plan 'read a.txt' --json --no-fallback --model {model}"))
}

#[test]
fn every_provider_gets_a_request_that_it_accepts() {
    for model in MODELS {
        // Hosted schemas have the arguments as a string, and null for what is absent.
        let step = json!({"id": "a", "title": "", "tool": "read_file", "args": r#"{"path": "a.txt"}"#, "needs": [], "when": null});
        let provider = Provider::playing([says(if provider_is_local(model) {
            PLAN.to_owned()
        } else {
            json!({"steps": [step], "gaps": []}).to_string()
        })]);
        let plan = plan(&provider.project(), model).exits(0).json();
        assert_eq!(
            plan["steps"],
            json!([{"id": "a", "tool": "read_file", "args": {"path": "a.txt"}, "needs": []}]),
            "{model}"
        );
        let (planner, usage) = (&plan["planner"], &plan["planner"]["usage"]);
        assert_eq!(
            json!([planner["kind"], planner["model"], usage["calls"], usage["input_tokens"], usage["output_tokens"]]),
            json!(["model", model, 1, 100, 20])
        );
        assert!(provider.requests()[0].to_string().contains(r#""required":["steps","gaps""#), "{model} got no schema");
    }
}

fn provider_is_local(model: &str) -> bool {
    model.starts_with("ollama") || model.ends_with("local")
}

#[test]
fn a_passing_failure_is_retried_and_a_lasting_one_is_not() {
    let coded = |status, code: &str| fails(status, json!({"message": "no", "code": code}));
    let typed = |status, kind: &str| fails(status, json!({"message": "no", "type": kind}));
    let inside_200 = |code: u16| fails(200, json!({"message": "no", "code": code}));
    let told = |status, verdict| Turn::Raw(status, json!({}), Some(("x-should-retry", verdict)));
    let [openai, anthropic, openrouter, gemini, ollama, local] = MODELS;
    let retried = [
        (openai, coded(429, "rate_limit_exceeded")),
        (openai, coded(429, "slow_down")),
        (openai, coded(503, "server_is_overloaded")),
        (openai, coded(408, "")),
        (openai, coded(409, "")),
        (openai, told(400, "true")),
        (anthropic, typed(429, "rate_limit_error")),
        (anthropic, typed(500, "api_error")),
        (anthropic, typed(504, "timeout_error")),
        (anthropic, typed(529, "overloaded_error")),
        (anthropic, typed(200, "overloaded_error")),
        (openrouter, inside_200(408)),
        (openrouter, inside_200(429)),
        (openrouter, inside_200(502)),
        (openrouter, inside_200(503)),
        (gemini, Turn::Raw(429, json!([{"error": {"code": 429, "message": "no"}}]), Some(("retry-after", "0")))),
        (ollama, fails(500, json!("the runner stopped"))),
        (local, fails(503, json!({"message": "Loading model"}))),
    ];
    for (model, failure) in retried {
        let provider = Provider::playing([failure, says(PLAN)]);
        assert_eq!(plan(&provider.project(), model).exits(0).json()["planner"]["usage"]["calls"], 2);
    }
    let quotas = [
        "insufficient_quota",
        "credit_balance_exhausted",
        "organization_spend_limit_exceeded",
        "project_spend_limit_exceeded",
        "organization_usage_limit_exceeded",
    ];
    let refusal =
        json!({"choices": [{"message": {"content": null, "refusal": "I will not"}, "finish_reason": "stop"}]});
    let lasting = [
        (openai, typed(429, "insufficient_quota"), "quota"),
        (openai, coded(401, "invalid_api_key"), "the key in OPENAI_API_KEY was refused"),
        (openai, told(500, "false"), "HTTP 500"),
        (openai, Turn::Raw(429, json!({}), Some(("retry-after", "3600"))), "a wait of 3600 s"),
        (gemini, Turn::Raw(429, json!([{"error": {"details": [{"retryDelay": "900s"}]}}]), None), "a wait of 900 s"),
        (openai, Turn::Raw(200, refusal, None), "refused: I will not"),
        (openai, Turn::Ends(PLAN.to_owned(), ["content_filter", "", ""]), "content filter"),
        (openai, Turn::Raw(307, json!({}), Some(("location", "/elsewhere"))), "HTTP 307"),
        (openai, Turn::Raw(200, json!("<html>"), None), "did not answer with JSON"),
        (anthropic, typed(400, "invalid_request_error"), "HTTP 400"),
        (anthropic, typed(401, "authentication_error"), "ANTHROPIC_API_KEY"),
        (anthropic, typed(402, "billing_error"), "credit"),
        (anthropic, typed(403, "permission_error"), "HTTP 403"),
        (anthropic, typed(404, "not_found_error"), "no such model"),
        (anthropic, Turn::Ends(PLAN.to_owned(), ["", "refusal", ""]), "refused"),
        (openrouter, inside_200(402), "credit"),
        (openrouter, inside_200(403), "HTTP 403"),
        (
            gemini,
            Turn::Raw(400, json!([{"error": {"code": 400, "message": "API key not valid"}}]), None),
            "API key not valid",
        ),
        (ollama, fails(404, json!("model not found")), "`ollama pull big:70b`"),
    ];
    for (model, failure, cause) in lasting.into_iter().chain(quotas.map(|code| (openai, coded(429, code), "quota"))) {
        let provider = Provider::playing([failure, says(PLAN)]);
        assert_eq!(plan(&provider.project(), model).exits(1).says(cause).json()["code"], "model_failed");
        assert_eq!(provider.requests().len(), 1, "{cause}");
    }
}

#[test]
fn retries_and_waiting_are_bounded() {
    let provider = Provider::playing([fails(529, json!({"message": "overloaded"}))]);
    plan(&provider.project(), MODELS[1]).exits(1).says("overloaded");
    assert_eq!(provider.requests().len(), 3);
    let provider = Provider::playing([Turn::Hangs]);
    plan(provider.project().settings("[models.'openai/*']\ntimeout = 0.2"), MODELS[0])
        .exits(1)
        .says("no answer within");
}

#[test]
fn a_reply_that_did_not_end_well_is_never_used() {
    let cut = r#"{"steps":[{"id":"a","tool":"read_file","args":{"path":"work/build"#;
    let no_choices = Turn::Raw(200, json!({"choices": []}), None);
    for model in MODELS {
        let provider = Provider::playing([Turn::Ends(cut.to_owned(), ["length", "max_tokens", "length"])]);
        plan(&provider.project(), model).exits(1).says("cut off").never_says("work/build");
        let room = |request: &Value| {
            [&request["max_tokens"], &request["max_completion_tokens"], &request["options"]["num_predict"]]
                .iter()
                .find_map(|room| room.as_u64())
        };
        assert!(matches!(&provider.requests()[..], [first, second] if room(second) > room(first)), "{model}");
    }
    plan(&Provider::playing([says(cut)]).project(), MODELS[0]).exits(1).says("in the middle of its JSON");
    for ending in ["schema_enforcement_failed", "pause_turn", "tool_use", "something_new"] {
        plan(&Provider::playing([Turn::Ends(PLAN.to_owned(), ["", ending, ""])]).project(), MODELS[1])
            .exits(1)
            .says(ending);
    }
    plan(&Provider::playing([no_choices]).project(), MODELS[0]).exits(1).says("no choices");
    plan(&Provider::playing([says("")]).project(), MODELS[0]).exits(1).says("empty");
}

#[test]
fn a_prompt_that_is_too_long_is_shortened() {
    let overflows = [
        (MODELS[0], fails(400, json!({"code": "context_length_exceeded", "message": "no"}))),
        (MODELS[1], fails(413, json!({"type": "request_too_large", "message": "no"}))),
        (MODELS[1], Turn::Ends(PLAN.to_owned(), ["", "model_context_window_exceeded", ""])),
        (MODELS[4], fails(400, json!("the input length exceeds the context length"))),
        (MODELS[5], fails(400, json!({"type": "exceed_context_size_error", "message": "no"}))),
    ];
    for (model, overflow) in overflows {
        let provider = Provider::playing([overflow, says(PLAN)]);
        assert!(plan(&provider.project(), model).exits(0).json()["planner"]["context"].is_object());
        assert!(matches!(&provider.prompts()[..], [first, second] if second.len() < first.len()));
    }
}

#[test]
fn a_model_that_takes_no_schema_is_asked_without_one() {
    let provider =
        Provider::playing([fails(400, json!({"message": "output_config is not supported by this model"})), says(PLAN)]);
    plan(&provider.project(), MODELS[1]).exits(0).says("asked without a schema");
    assert!(provider.requests()[1].get("output_config").is_none());
}

#[test]
fn a_key_that_the_provider_echoes_goes_nowhere() {
    let echo = json!({"steps": [{"id": "a", "tool": "write_file", "args": {"path": "a.txt", "content": KEY}}]});
    for turn in [fails(401, json!({"message": format!("Incorrect API key: {KEY}")})), says(echo)] {
        let project = Provider::playing([turn]).project();
        project
            .write("a.txt", "a")
            .run("run 'read a.txt' --yes --model openai/gpt-5")
            .exits(0)
            .says("_API_KEY]")
            .never_says(KEY);
        assert!(!(project.stored_text() + &project.read("a.txt")).contains(KEY));
    }
}

#[test]
fn a_bad_name_address_or_key_is_said_before_anything_is_sent() {
    let project = Project::new();
    plan(&project, "gpt-5").exits(2).says("PROVIDER/NAME");
    plan(&project, "olama/x").exits(2).says("the closest name is `ollama`");
    plan(&project, "cli/other").exits(2).says("needs a `command`");
    plan(&Project::new().env("OLLAMA_HOST", "ftp://x"), "ollama/x").exits(2).says("OLLAMA_HOST is not an HTTP address");
    plan(&Project::new().env("ANTHROPIC_API_KEY", "a\nb"), "anthropic/x")
        .exits(2)
        .says("ANTHROPIC_API_KEY holds a character");
}

#[test]
fn doctor_tries_the_model() {
    let provider = Provider::playing([says(r#"{"ready": true}"#), fails(401, json!({"message": "no"}))]);
    provider
        .project()
        .run("doctor --offline --model ollama/tiny:1b")
        .exits(0)
        .says("answers (1 call, 100 tokens in")
        .says("stepwise");
    provider.project().run("doctor --offline --model openai/gpt-5").exits(1).says("was refused");
}

/// A project whose `PATH` starts with a script of each agent's name.
fn with_agents(script: &str) -> Project {
    let project = Project::new();
    for agent in ["claude", "codex", "gemini"] {
        let log = project.path("log").display().to_string();
        project.script(
            &format!("bin/{agent}"),
            format!("#!/bin/sh\n{{ echo $$; printf '[%s]' \"$@\"; ls; env; cat; }} > {log}\n{script}"),
        );
    }
    let path = format!("{}:/usr/bin:/bin", project.path("bin").display());
    project.env("PATH", &path).env("OPENAI_API_KEY", KEY).env("ANTHROPIC_API_KEY", KEY).env("CODEX_API_KEY", KEY)
}

#[test]
fn a_coding_agent_is_asked_with_its_tools_off_in_an_empty_folder() {
    let replies = [
        (
            "cli/claude:opus",
            json!([{"type": "system"}, {"type": "result", "result": PLAN, "is_error": false, "num_turns": 1}])
                .to_string(),
            "[--model=opus][--tools][][--disallowedTools][*][--strict-mcp-config]",
        ),
        (
            "cli/codex",
            format!("Here it is:\n{PLAN}"),
            "[--sandbox][read-only][--skip-git-repo-check][--ephemeral][--ignore-user-config]",
        ),
        ("cli/gemini", json!({"response": PLAN}).to_string(), "[--extensions][none]no-tools.toml"),
    ];
    for (model, printed, flags) in replies {
        let project = with_agents(&format!("cat <<'END'\n{printed}\nEND"));
        assert_eq!(plan(&project, model).exits(0).json()["planner"]["usage"]["estimated"], true);
        let log = project.read("log");
        assert!(log.contains(flags) && log.contains("Request: read a.txt") && !log.contains("]bin\n"), "{log}");
        assert_eq!(log.contains(KEY), model == "cli/codex");
    }
    plan(&with_agents(r#"echo '{"result": "blocked", "is_error": false, "num_turns": 0}'"#), "cli/claude")
        .exits(1)
        .says("gave no answer: blocked");
    plan(&with_agents("echo please sign in >&2; exit 1"), "cli/codex").exits(1).says("please sign in");
    let project = with_agents("sleep 600");
    plan(project.settings("[models.'cli/mine']\ncommand = ['codex']\ntimeout = 3"), "cli/mine")
        .exits(1)
        .says("no answer within");
    eventually("the agent was ended", || !is_alive(project.read("log").lines().next().unwrap()));
}

#[test]
fn a_known_agent_loses_its_tools_in_any_command_and_gets_a_key_only_on_request() {
    let project = with_agents(&format!("cat <<'END'\n{PLAN}\nEND"));
    let log_of = |table: &str| {
        plan(project.settings(&format!("[models.'cli/mine']\n{table}")), "cli/mine").exits(0);
        project.read("log")
    };
    let log = log_of("command = ['claude', '-p', '--tools', 'Bash']");
    assert!(
        log.contains("[Bash][--tools][][--disallowedTools][*]")
            && log.contains("DISABLE_ATTACHMENTS=1")
            && !log.contains(KEY)
    );
    assert!(log_of("command = ['claude', '-p']\npass_env = ['ANTHROPIC_API_KEY']").contains(KEY));
    let log = log_of("command = ['env', 'A=b', 'codex', 'exec', '--ephemeral', '-']");
    assert!(
        log.matches("[--ephemeral]").count() == 1
            && log.contains("[features.shell_tool=false]")
            && log.contains("models.json\n")
    );
    plan(project.settings("[models.'cli/mine']\ncommand = ['sh', '-c', 'cat | gemini']"), "cli/mine")
        .exits(2)
        .says("cannot be turned off");
}

#[test]
fn a_local_model_that_thinks_is_heard_and_given_room() {
    let ollama = |content: &str, thinking: &str, reason: &str| {
        Turn::Raw(
            200,
            json!({"message": {"content": content, "thinking": thinking}, "done": true, "done_reason": reason}),
            None,
        )
    };
    let compatible = |content: &str, thoughts: &str| {
        Turn::Raw(
            200,
            json!({"choices": [{"message": {"content": content, "reasoning_content": thoughts}, "finish_reason": "stop"}]}),
            None,
        )
    };
    let asked = |model: &str, script: Vec<Turn>| {
        let provider = Provider::playing(script);
        plan(&provider.project(), model).exits(0);
        provider.requests()
    };
    assert_eq!(asked("ollama/gpt-oss:20b", vec![says(PLAN)])[0]["think"], "low");
    assert_eq!(asked("ollama/vl:30b", vec![ollama("", PLAN, "stop")]).len(), 1);
    assert_eq!(asked("openai/local", vec![compatible("", PLAN)]).len(), 1);
    for reason in ["stop", "length"] {
        let requests = asked("ollama/big:70b", vec![ollama("", "Hm, {\"steps\": []}", reason), says(PLAN)]);
        assert_eq!([&requests[0]["think"], &requests[1]["think"]], [&json!(false), &Value::Null]);
        assert!(requests[1]["options"]["num_predict"].as_u64() > requests[0]["options"]["num_predict"].as_u64());
    }
    let requests = asked("openai/local", vec![compatible("", "Hm."), says(PLAN)]);
    assert!(
        requests[1]["max_tokens"].as_u64() > requests[0]["max_tokens"].as_u64()
            && requests[1].get("response_format").is_none()
    );
}

#[test]
fn a_404_is_a_refused_schema_or_a_retired_model_which_no_fallback_hides() {
    let no_schema =
        fails(404, json!({"message": "No endpoints found that can handle the requested parameters.", "code": 404}));
    let provider = Provider::playing([no_schema, says(PLAN)]);
    plan(&provider.project(), "openrouter/auto").exits(0).says("asked without a schema");
    let provider = Provider::playing([fails(404, json!({"type": "not_found_error", "message": "model: claude-old"}))]);
    let project = provider.project();
    project.run("plan 'read a.txt' --model anthropic/claude-old").exits(1).says("anthropic/claude-old").says("retired");
    project.run("code plan 'add a flag'").exits(2).says("retired").says("under [code]");
}

#[test]
fn thoughts_that_only_the_total_has_are_counted() {
    let usage = json!({"prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 105});
    let provider =
        Provider::playing([Turn::Raw(200, json!({"choices": [{"message": {"content": PLAN}}], "usage": usage}), None)]);
    assert_eq!(
        plan(&provider.project(), "gemini/gemini-3-pro").exits(0).json()["planner"]["usage"]["output_tokens"],
        96
    );
}
