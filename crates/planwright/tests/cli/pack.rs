use serde_json::{Value, json};

use crate::support::Project;
use crate::support::provider::{Provider, Turn, fails, says};
use crate::support::served::{AGENT, Response, Served};

fn ask(served: &Served, intent: &str, model: &str) -> Response {
    served.call(
        AGENT,
        "POST packs/helmdeck.plan",
        json!({"user_intent": intent, "model": model, "context": {"tone": "dry"}, "unknown": 1}),
    )
}

fn tools(output: &Value) -> Vec<&str> {
    output["steps"].as_array().unwrap().iter().map(|step| step["tool"].as_str().unwrap()).collect()
}

#[test]
fn the_example_catalog_plans_without_a_key() {
    let project = Project::new();
    let (served, intent) = (project.serve(""), "remember I prefer React, then research SSR and draft a blog post");
    let reply = ask(&served, intent, "planwright/builtin").is(200);
    let output = &reply["output"];
    assert_eq!(
        json!([reply["pack"], reply["version"], output["complexity"], output["model"]]),
        json!(["helmdeck.plan", "v1", "pack-chain", "planwright/builtin"])
    );
    assert_eq!(tools(output), ["helmdeck.memory_store", "research.deep", "blog.draft"]);
    let lines: Vec<&str> = output["rewritten_prompt"].as_str().unwrap().lines().collect();
    assert_eq!(
        lines[..3],
        [
            &format!("Plan for: {intent}"),
            r#"Step 1: call helmdeck.memory_store with args {"text":"I prefer React"} — remember I prefer React"#,
            r#"Step 2: call research.deep with args {"query":"SSR"} — research SSR"#,
        ]
    );
    assert_eq!(output["steps"][2]["args"]["text"]["$from"], "s2");
    assert_eq!(project.run(&format!("plan --dialect pack --json '{intent}'")).exits(0).json(), *output);
    let direct = project.run("plan --dialect pack --json 'research SSR and draft a blog post'").exits(0).json();
    assert_eq!(
        [&direct["complexity"], &direct["steps"][0]["args"]],
        [&json!("pipeline-direct"), &json!({"id": "builtin.research-blog", "inputs": {"query": "SSR"}})]
    );
    assert_eq!(
        tools(&project.run("plan --dialect pack --json 'research SSR, then fax it to Berlin'").exits(0).json()),
        ["research.deep", "unknown"]
    );
    let three = project.run("plan --dialect pack --json 'remember this, draft a blog, and generate a cover image'");
    let three = three.exits(0).json();
    assert_eq!(tools(&three), ["helmdeck.memory_store", "blog.draft", "image.generate"]);
    assert!(!three["steps"][1]["args"].to_string().contains("$from"), "{three}");
    assert_eq!(tools(&project.run("plan --dialect pack --json juggle").exits(0).json()), ["unknown"]);
}

fn output_for(steps: Value) -> Value {
    let provider = Provider::playing([says(format!(
        "<think>x</think>```json\n{}\n``` Done.",
        json!({"steps": steps, "complexity": "wrong", "reasoning": " why "})
    ))]);
    let output =
        ask(&provider.project().serve(""), "research SSR for a deck", "openrouter/auto").is(200)["output"].take();
    assert!(matches!(&provider.prompts()[..], [only] if only.contains("dry")));
    assert_eq!(provider.requests()[0]["max_tokens"], 3000);
    output
}

#[test]
fn what_must_not_be_dispatched_is_demoted_in_its_place() {
    let run = |id: &str| json!({"tool": "helmdeck__pipeline-run", "args": {"id": id, "inputs": {"query": "SSR"}}});
    let output = output_for(json!([
        {"order": 7, "tool": "fax.send", "args": {"to": "office"}, "rationale": "fax it"},
        {"tool": " research.deep ", "args": {"query": "SSR"}},
        {"tool": "helmdeck.plan"}, {"tool": "helmdeck__plan"}, {"tool": ""},
        run("research.deep"), run("builtin.gone"), {"tool": "helmdeck__pipeline-run"},
        {"tool": "research.deep", "args": {"query": 7}},
        {"tool": "blog.draft", "args": {"text": {"$from": "s1"}}},
        run("builtin.research-deck"),
    ]));
    assert_eq!(
        tools(&output),
        [&["unknown", "research.deep"][..], &["unknown"; 8], &["helmdeck__pipeline-run"]].concat()
    );
    let rationale = "gap: fax.send is not a known tool — model said: fax it";
    assert_eq!(
        output["steps"][0],
        json!({"order": 1, "tool": "unknown", "args": {"to": "office"}, "rationale": rationale})
    );
    let prompt = output["rewritten_prompt"].as_str().unwrap();
    assert!(prompt.contains(&format!("Step 1: skip — {rationale}\n")) && !prompt.contains("call unknown"), "{prompt}");
    assert_eq!(
        json!([output["complexity"], output["reasoning"], output["prompt_variant_used"]]),
        json!(["pack-chain", "why", "full_steps"])
    );
    assert!(output.get("compaction").is_none());
}

#[test]
fn our_code_prefers_the_pipeline_and_no_steps_is_a_success() {
    let output = output_for(
        json!([{"tool": "research.deep", "args": {"query": "SSR"}}, {"tool": "slides.render", "args": {"text": "the findings"}}]),
    );
    assert_eq!(output["steps"][0]["args"], json!({"id": "builtin.research-deck", "inputs": {"query": "SSR"}}));
    assert_eq!(output["complexity"], "pipeline-direct");
    let empty = output_for(json!([]));
    assert_eq!(
        json!([empty["steps"], empty["complexity"], empty["rewritten_prompt"]]),
        json!([[], "single-action", ""])
    );
}

#[test]
fn a_large_catalog_is_compacted_by_the_models_tier() {
    let about = "Does one kind of work on a ledger. It takes a while, and says a great deal about what it has done.";
    let pack = |name: String, keyword: &str| json!({"name": name, "description": about, "metadata": {"intent_keywords": [keyword], "typical_use": about}});
    let catalog = json!({"packs": (0..80).map(|at| pack(format!("ledger.k{at}"), if at == 79 { "yodel" } else { "count" })).collect::<Vec<_>>(), "pipelines": []});
    let provider = Provider::playing([says(json!({"steps": [{"tool": "ledger.k60"}]}))]);
    let project = provider.project();
    let served = project.write("packs.json", catalog.to_string()).serve("--tools packs.json");
    let small = ask(&served, "yodel", "openrouter/auto").is(200)["output"].take();
    assert_eq!(
        (tools(&small), &small["compaction"]["before_bytes"]),
        (vec!["ledger.k60"], &json!(catalog.to_string().len()))
    );
    assert!(
        small["compaction"]["after_bytes"].as_u64().unwrap() <= 10_000
            && small["compaction"]["dropped"] == json!(["lexical.top_n"]),
        "{small}"
    );
    assert!(provider.prompts()[0].contains("ledger.k79:") && !provider.prompts()[0].contains("ledger.k60"));
    assert!(ask(&served, "yodel", "anthropic/claude-sonnet-5-5").is(200)["output"].get("compaction").is_none());
}

#[test]
fn every_failure_has_upstreams_envelope() {
    let project = Provider::playing([says("no plan here"), fails(401, json!("no")), Turn::Hangs]).project();
    let served = project.settings("models.'*'.timeout = 3").serve("");
    let code = |response: Response| {
        format!(
            "{} {}",
            response.status,
            response.body["error"].as_str().filter(|_| response.body["message"].is_string()).unwrap()
        )
    };
    assert_eq!(
        [(); 3].map(|()| code(ask(&served, "research SSR", "openai/gpt-5"))),
        ["502 handler_failed", "502 handler_failed", "504 timeout"]
    );
    let with = |name: &str, value: Value| {
        let mut body = json!({"user_intent": "research SSR", "model": "planwright/builtin"});
        body[name] = value;
        body
    };
    let bad = [
        with("user_intent", json!(" ")),
        with("model", json!(null)),
        with("model", json!("nobody/x")),
        with("model", json!("cli/claude")),
        with("context", json!([])),
        with("max_tokens", json!("9")),
        json!([]),
        Value::Null,
    ];
    bad.into_iter().for_each(|body| {
        assert_eq!(code(served.call(AGENT, "POST packs/helmdeck.plan/v1", body)), "400 invalid_input")
    });
    let others = [
        (AGENT, "POST packs/other"),
        (AGENT, "GET packs/helmdeck.plan/v2"),
        (AGENT, "PUT packs/helmdeck.plan"),
        ("wrong", "GET packs"),
    ];
    assert_eq!(
        others.map(|(token, line)| code(served.call(token, line, Value::Null))),
        ["404 not_found", "404 not_found", "405 method_not_allowed", "401 invalid_token"]
    );
    let bare = served.send("POST /api/v1/packs/helmdeck.plan", &[], "");
    assert!(bare.head.contains("www-authenticate: bearer") && code(bare) == "401 missing_bearer");
    assert_eq!(served.get("packs")[0], served.get("packs/helmdeck.plan"));
}
