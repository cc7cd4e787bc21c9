use serde_json::json;

use crate::support::provider::{KEY, MODELS, Provider, Turn, says};
use crate::support::{Project, eventually};

#[test]
fn model_steps_exist_only_with_a_model() {
    Project::new().run("tools").exits(0).never_says("summarize");
    let project = Provider::playing([says("")]).project();
    project.run("tools --model ollama/x").exits(0).says("summarize").says("replan");
    project
        .settings("model = 'ollama/x'")
        .run("plan 'read a.txt and summarize it' --model builtin")
        .exits(0)
        .says("summarize");
    project.settings("model = 'ollama/x'\nsources.model.enabled = false").run("tools").exits(0).never_says("summarize");
}

#[test]
fn each_step_gives_what_it_promises_and_is_counted() {
    let list = json!({"type": "array", "items": {"type": "integer", "minimum": 1}});
    for model in MODELS {
        let provider = Provider::playing([
            says("<think>hm</think>{\"steps\": \"short\"}"),
            says(r#"{"label": "other"}"#),
            says(r#"{"label": "bug"}"#),
            says(r#"{"data": [0]}"#),
            says(r#"{"data": [4, 7]}"#),
            says("Dear all"),
        ]);
        let project = provider.project();
        project.write("a.txt", format!("long, with {KEY}")).steps(json!([
            {"id": "a", "tool": "read_file", "args": {"path": "a.txt"}},
            {"id": "b", "tool": "summarize", "args": {"text": {"$from": "a"}}},
            {"id": "c", "tool": "classify", "args": {"text": {"$from": "b"}, "labels": ["bug", "idea"]}},
            {"id": "d", "tool": "extract", "args": {"text": {"$from": "c"}, "schema": list}},
            {"id": "e", "tool": "compose", "args": {"instructions": "a letter", "text": {"$from": "d"}}},
        ]));
        project.run(&project.plan_line(&format!("--model {model}"))).exits(3);
        let ran = project.on_run("approve RUN --json").exits(0);
        assert_eq!(
            json!(["b", "c", "d", "e"].map(|id| ran.step(id)["output"].clone())),
            json!(["{\"steps\": \"short\"}", "bug", [4, 7], "Dear all"])
        );
        project.on_run("show RUN").exits(0).says("6 calls, 600 tokens in and 120 out");
        assert!(
            provider.prompts()[0].contains("long, with [secret:") && provider.prompts()[4].contains("minimum of 1")
        );
        assert!(provider.requests().iter().all(|request| request.get("tools").is_none()));
    }
}

#[test]
fn the_cap_covers_a_whole_run() {
    let provider = Provider::playing([says("short")]);
    let project = provider.project();
    project.steps(
        json!([{"id": "a", "tool": "summarize", "for_each": vec!["text"; 10], "args": {"text": {"$item": ""}}}]),
    );
    let ran = project
        .run(&project.plan_line("--yes --model ollama/x --max-tokens 420"))
        .exits(1)
        .says("the cap of 420 tokens");
    assert_eq!((provider.requests().len(), &ran.json()["usage"]["input_tokens"]), (3, &json!(300)));
}

#[test]
fn an_approval_covers_the_model_and_cancelling_reaches_it() {
    let provider = Provider::playing([Turn::Hangs]);
    let project = provider.project();
    project.steps(json!([{"id": "a", "tool": "summarize", "args": {"text": "private"}}]));
    project.run(&project.plan_line("--model ollama/x")).exits(3);
    project.on_run("approve RUN --model openai/gpt-5").exits(3).says("ollama/x at").says("is now \"openai/gpt-5 at");
    assert!(provider.requests().is_empty());
    let running = project.start(&project.plan_line("--yes --model ollama/x"));
    eventually("the model was asked", || provider.requests().len() == 1);
    project.on_run("cancel RUN").exits(0);
    assert_eq!(running.wait().exits(1).json()["status"], "cancelled");
}

#[test]
fn a_model_step_gets_a_files_text_and_never_its_name() {
    let project = Provider::playing([says("")]).project();
    project.write("README.md", "A shop.").write("docs/notes.txt", "").settings("model = 'ollama/x'");
    let plan = |request: &str| project.run(&format!("plan '{request}' --model builtin --json"));
    for (request, tools, path) in [
        ("summarize the README", "read_file summarize", "README.md"),
        ("summarize notes.txt in three sentences", "read_file summarize", "docs/notes.txt"),
        ("translate the README into Spanish and save it as README.es.md", "read_file compose write_file", "README.md"),
        ("read README.md and translate it into Spanish", "read_file compose", "README.md"),
    ] {
        let ran = plan(request).exits(0);
        assert_eq!(
            (ran.column("steps", "tool").as_str(), &ran.step("s1")["args"]["path"]),
            (tools, &json!(path)),
            "{request}"
        );
        let args = ran.step("s2")["args"].clone();
        assert!(args["text"]["$from"] == "s1" && request.contains(args["instructions"].as_str().unwrap()), "{args}");
    }
    for request in
        ["summarize the changelog", "translate the contract into French", "summarize README.md and docs/notes.txt"]
    {
        let ran = plan(request);
        assert!(ran.code == Some(2) || ran.json()["gaps"][0].is_object(), "{request}: {}", ran.stdout);
    }
}
