use serde_json::{Value, json};

use crate::support::club::{ask, with_club, writes};
use crate::support::provider::{MODELS, Provider, fails, says};
use crate::support::{Project, Ran};

fn tool(name: &str, description: &str, properties: Value, required: &[&str]) -> Value {
    json!({"name": name, "description": description, "inputSchema": {"type": "object", "properties": properties, "required": required}})
}

fn with_tools(provider: &Provider) -> Project {
    let text = json!({"type": "string"});
    let tools = [
        tool("issues.list", "List the open issues.", json!({}), &[]),
        tool("fs.write", "Write a text.", json!({"text": text}), &["text"]),
        tool(
            "get_weather",
            "Get the weather in a city.",
            json!({"city": text, "days": {"type": "integer", "maximum": 7}}),
            &["city"],
        ),
        tool("send_mail", "Send an email to someone.", json!({"to": text, "subject": text}), &["to"]),
    ];
    let project = provider.project();
    project.write("tools.json", json!(tools).to_string());
    project
}

fn plan(project: &Project, request: &str, flags: &str) -> Ran {
    let model = if flags.contains("--model") { "" } else { "--model openai/gpt-5" };
    project.run(&format!("plan \"{request}\" --tools tools.json {model} {flags}"))
}

fn weather(city: &str) -> Value {
    json!({"steps": [{"id": "a", "tool": "get_weather", "args": {"city": city}}]})
}

#[test]
fn wrapping_and_syntax_are_mended_and_noted() {
    let wrapped = "<think>perhaps {\"steps\":[]}</think>\n```sh\nls\n```\n```json\n{\"steps\":[{\"id\":\"a\",\"tool\":\"fs.write\",\"args\":{\"text\":\"use ``` and </think> }\"}},]}\n```";
    let sloppy = "Sure [see below], it's {this}: {steps: [{'id': 'a', 'tool': 'fs.write', // the one\n 'args': {'text': \"use ``` and </think> }\"}, 'optional': False}]} Done.";
    let half_open = format!("{{\"steps\": [1]}} hm</think>{}", wrapped.split_once("</think>").unwrap().1);
    for reply in [wrapped, sloppy, &half_open] {
        let plan = plan(&with_tools(&Provider::playing([says(reply)])), "write it", "--json").exits(0).json();
        assert_eq!(
            plan["steps"],
            json!([{"id": "a", "tool": "fs.write", "args": {"text": "use ``` and </think> }"}, "needs": []}])
        );
        assert_eq!(plan["planner"]["repairs"], json!(["dropped the text around the JSON", "mended the JSON's syntax"]));
    }
}

#[test]
fn the_checkers_faults_go_back_together_and_steps_match_by_id() {
    let reversed = |list: &str, write: &str| {
        says(
            json!({"steps": [{"id": "b", "tool": write, "args": {"text": {"$from": "a"}}}, {"id": "a", "tool": list}]}),
        )
    };
    let provider = Provider::playing([
        says("I would rather chat."),
        reversed("issues.lst", "util.filter"),
        reversed("issues.list", "fs.write"),
    ]);
    assert_eq!(
        plan(&with_tools(&provider), "write down the issues", "--json").exits(0).column("steps", "tool"),
        "issues.list fs.write"
    );
    let last = provider.prompts().pop().unwrap();
    assert!(last.contains("the closest name is `issues.list`") && last.contains("no tool `util.filter`"), "{last}");
}

#[test]
fn a_model_that_never_gets_it_right_is_replaced_only_by_a_labelled_fallback() {
    let provider = Provider::playing([says(
        json!({"steps": [{"id": "a", "tool": "get_weather", "args": {"city": "Oslo", "days": 9}}]}),
    )]);
    let (project, request) = (with_tools(&provider), "get the weather in Oslo");
    let planner = plan(&project, request, "--json").exits(0).says("as a fallback").json()["planner"].clone();
    assert!(
        planner["kind"] == "builtin" && planner["fallback"].as_str().unwrap().contains("maximum of 7"),
        "{planner}"
    );
    assert_eq!((provider.requests().len(), &planner["usage"]["calls"]), (3, &json!(3)));
    assert_eq!(plan(&project, request, "--json --no-fallback").exits(2).json()["errors"][0]["code"], "invalid-args");
    plan(project.settings("fallback = false"), request, "").exits(2).says("openai/gpt-5 wrote no valid plan");
    plan(&with_tools(&Provider::playing([fails(401, json!("no"))])), "juggle", "").exits(1).says("was refused");
}

#[test]
fn a_declined_or_denied_request_is_an_answer_and_no_failure() {
    let provider = Provider::playing([says(
        json!({"steps": [], "gaps": [{"text": "the weather on Mars", "reason": "Earth only"}]}),
    )]);
    plan(&with_tools(&provider), "get the weather on Mars", "").exits(2).says("no tool fits").says("Earth only");
    let provider = Provider::playing([says(weather("Oslo"))]);
    plan(with_tools(&provider).settings("policy.deny = ['get_weather']"), "weather in Oslo", "")
        .exits(2)
        .says("the policy denies");
    assert!(matches!(&provider.prompts()[..], [only] if !only.contains("get_weather")));
}

#[test]
fn an_invented_address_becomes_a_question_and_another_invention_is_flagged() {
    let steps = json!([
        {"id": "a", "tool": "get_weather", "args": {"city": "Paris", "days": 3}},
        {"id": "b", "tool": "send_mail", "args": {"to": "bob@example.com", "subject": "Weather"}},
        {"id": "c", "tool": "send_mail", "args": {"to": "ann@example.com"}},
    ]);
    let (project, request) = (
        with_tools(&Provider::playing([says(json!({"steps": steps}))])),
        "get three days of weather, and mail Bob and ann@example.com",
    );
    let ran = plan(&project, request, "--json").exits(0);
    assert!(ran.step("b")["args"]["to"]["$ask"].is_string() && ran.step("c")["args"]["to"] == "ann@example.com");
    assert_eq!(ran.json()["planner"]["unsupported"], json!([{"step": "a", "argument": "city", "value": "Paris"}]));
    assert_eq!(
        [&ran.step("b")["after"], &ran.step("c")["after"]],
        [&json!(["a"]); 2],
        "writes wait, though not for each other"
    );
    plan(&project, request, "")
        .exits(0)
        .says("check: `city` of a is the model's own")
        .says("by openai/gpt-5: 2 calls, 200 tokens in and 40 out");
}

fn with_many_tools(provider: &Provider) -> Project {
    let project = with_tools(provider);
    let mut tools: Vec<Value> = serde_json::from_str(&project.read("tools.json")).unwrap();
    let about =
        "Looks up one record of the ledger by its number. It gives all that is on file, and fails if there is none.";
    tools.extend((0..500).map(|at| {
        tool(&format!("ledger_{at}"), about, json!({"number": {"type": "integer", "description": about}}), &[])
    }));
    project.write("tools.json", json!(tools).to_string());
    project
}

#[test]
fn a_large_catalog_is_cut_to_the_budget_and_checked_whole() {
    let unshown = json!({"steps": [{"id": "a", "tool": "ledger_499"}]});
    let provider = Provider::playing([says(unshown)]);
    let context =
        plan(&with_many_tools(&provider), "get the weather in Oslo", "--json").exits(0).json()["planner"]["context"]
            .clone();
    let (shown, prompt) = (context["shown"].as_array().unwrap(), &provider.prompts()[0]);
    assert_eq!(shown.len() as u64 + context["left_out"].as_u64().unwrap(), 510);
    assert!(
        prompt.contains("get_weather: Get") && !prompt.contains("ledger_499") && prompt.len() < 12_000,
        "{}",
        prompt.len()
    );
}

#[test]
fn a_gap_gets_a_second_look_at_the_tools_that_were_left_out() {
    let gap = json!({"steps": [], "gaps": [{"text": "umbrella", "reason": "nothing gets the weather in a city"}]});
    let provider = Provider::playing([says(gap), says(weather("Oslo"))]);
    plan(&with_many_tools(&provider), "by the ledger record, umbrella for Oslo?", "").exits(0).says("get_weather");
    assert_eq!(
        provider.prompts().iter().map(|prompt| prompt.contains("get_weather")).collect::<Vec<_>>(),
        [false, true]
    );
}

#[test]
fn the_stable_text_comes_first_and_approved_plans_are_examples() {
    let provider = Provider::playing([says(weather("Oslo"))]);
    let project = with_tools(&provider);
    let past =
        json!({"request": "how is the sky over Lima", "steps": [{"tool": "get_weather", "args": {"city": "Lima"}}]});
    project.write("past.jsonl", past.to_string()).run("learn past.jsonl --tools tools.json").exits(0);
    ["how is the sky over Oslo", "list the issues of Oslo"]
        .into_iter()
        .for_each(|request| drop(plan(&project, request, "").exits(0)));
    let requests = provider.requests();
    assert_eq!(requests[0]["messages"][0], requests[1]["messages"][0]);
    assert_eq!(provider.prompts().iter().map(|prompt| prompt.contains("over Lima")).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn the_cap_on_tokens_stops_the_asking() {
    let provider = Provider::playing([says(weather("Oslo"))]);
    plan(&with_tools(&provider), "weather in Oslo", "--max-tokens 100 --no-fallback")
        .exits(1)
        .says("the cap of 100 tokens is reached");
    assert!(provider.requests().is_empty());
    plan(&with_tools(&provider), "weather in Oslo", "--max-tokens 3000").exits(0);
    assert!(provider.requests()[0]["max_completion_tokens"].as_u64().unwrap() < 2500);
}

const SMALL: &str = "--json --model ollama/tiny:1b";

#[test]
fn a_small_model_is_asked_about_one_tool_at_a_time_and_loses_what_it_invented() {
    let call = |name: &str, arguments: Value| json!({"name": name, "arguments": arguments});
    let oslo = call("get_weather", json!({"city": "Oslo", "days": 5}));
    let provider = Provider::playing([
        says(json!([call("issues.list", json!({}))])),
        says(json!([oslo, oslo, call("send_mail", json!({"to": "someone@example.com"}))])),
    ]);
    let plan =
        plan(&with_tools(&provider), "list the open issues, then get the weather in Oslo", SMALL).exits(0).json();
    let steps: Vec<Value> = plan["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| json!([step["tool"], step["args"], step["needs"]]))
        .collect();
    assert_eq!(json!(steps), json!([["issues.list", {}, []], ["get_weather", {"city": "Oslo"}, ["s1"]]]));
    assert_eq!(plan["planner"]["strategy"], "stepwise");
    assert!(!provider.prompts()[0].contains("get_weather"));
}

#[test]
fn a_small_model_leaves_the_wiring_to_the_built_in_planner() {
    let provider = Provider::playing([says("[]")]);
    let ran = provider.project().run(&format!("plan 'read a.txt, summarize it and save it to b.txt' {SMALL}")).exits(0);
    assert_eq!(ran.column("steps", "tool"), "read_file summarize write_file");
    assert_eq!(
        [&ran.step("s3")["args"]["content"], &ran.json()["planner"]["wiring"]],
        [&json!({"$from": "s2"}), &json!("builtin")]
    );
}

#[test]
fn a_small_models_values_are_tied_to_the_requests_words() {
    let properties = json!({"team": {"type": "string"}, "years": {"type": "integer"}, "fee": {"type": "number"}, "ticket_id": {"type": "string"}});
    let tools = json!([tool("price_pass", "Price a season pass for a team.", properties, &["team", "years"])]);
    let intent =
        json!({"name": "price_pass", "arguments": {"team": "St. Pauli", "years": 3, "fee": 0, "ticket_id": "pass_1"}});
    let provider = Provider::playing([says(json!([intent, intent]))]);
    let project = provider.project();
    project.write("tools.json", tools.to_string());
    let ran =
        plan(&project, "price a season pass for St Pauli for 3 years and 5 years without any fee", SMALL).exits(0);
    let args: Value = ran.json()["steps"].as_array().unwrap().iter().map(|step| step["args"].clone()).collect();
    assert_eq!(args, json!([3, 5].map(|years| json!({"team": "St Pauli", "years": years, "fee": 0}))));
}

#[test]
fn a_small_model_neither_undoes_the_compilers_errand_nor_writes_one_of_its_own() {
    let made_up = json!([{"name": "club__delete_member", "arguments": {"id": 1}}]);
    let provider = Provider::playing([says(made_up)]);
    let project = with_club(provider.project());
    ask(&project, "--yes --model ollama/tiny:1b", "cancel all of Cleo's sessions")
        .exits(0)
        .says("which asked ollama/tiny:1b");
    assert_eq!(writes(&project).len(), 2);
    assert_ne!(ask(&project, "--yes --model ollama/tiny:1b", "1 is history").code, Some(0));
    assert!(writes(&project).is_empty());
}

#[test]
fn a_setting_overrides_the_strategy_and_awkward_schemas_suit_every_provider() {
    let many: Value = (0..40)
        .map(|at| (format!("field{at}"), json!({"type": ["string", "null"], "pattern": "\\d", "minLength": 1})))
        .collect();
    let awkward = json!([
        {"name": "open", "description": "Open a thing.", "inputSchema": {"type": "object"}},
        {"name": "open_either", "description": "Open a thing.", "inputSchema": {"type": "object", "oneOf": [{"required": ["id"]}, {"required": ["url"]}]}},
        tool("open_list", "Open a thing.", json!({"items": {"type": "array"}, "any": true, "pick": {"enum": [{"a": 1}]}, "again": {"$ref": "#"}}), &[]),
        tool("open_many", "Open a thing.", many, &[]),
        tool("open_gone", "Open a thing.", json!({"it": {"$ref": "#/$defs/Gone"}}), &[]),
    ]);
    for (model, strategy) in MODELS.into_iter().flat_map(|model| [(model, "stepwise"), (model, "whole")]) {
        let provider = Provider::playing([says(json!([{"name": "open", "arguments": {}}]))]);
        let project = provider.project();
        project.write("tools.json", awkward.to_string()).settings(&format!("[models.'*']\nstrategy = '{strategy}'"));
        let ran = plan(&project, "open a thing", &format!("--json --no-fallback --model {model}"))
            .exits(0)
            .says("`open_gone` is set aside");
        assert_eq!(ran.json()["planner"]["strategy"], strategy);
        assert_eq!(provider.prompts()[0].contains("open_many"), strategy == "whole");
    }
}

#[test]
fn a_large_output_is_cut_with_a_mark_and_keeps_the_fields_that_matter() {
    let record = |names: &[&str]| {
        let filler = (0..60).map(|nth| format!("aside_{nth:02}"));
        let fields = filler.chain(names.iter().map(ToString::to_string)).map(|name| (name, json!({"type": "string"})));
        json!({"type": "object", "properties": fields.collect::<serde_json::Value>()})
    };
    let mut issue = record(&["id", "state", "title", "zodiac_sign"]);
    issue["properties"]["user"] = record(&["login"]);
    let output = json!({"type": "object", "properties": {"found": {"type": "array", "items": issue}}});
    let tool = json!({"name": "list_issues", "description": "List issues", "inputSchema": {"type": "object"}, "outputSchema": output});
    let provider = Provider::playing([says(json!({"steps": [{"id": "s1", "tool": "list_issues"}]}))]);
    let project = provider.project();
    project.write("tools.json", json!([tool]).to_string());
    project.run("plan 'the zodiac signs of the issues' --tools tools.json --model openai/gpt-5").exits(0);
    let prompt = provider.prompts().remove(0);
    let shape = prompt.lines().find(|line| line.contains("-> {found")).unwrap_or_else(|| panic!("{prompt}"));
    assert!(shape.contains("{found: {zodiac_sign: string, id: string, state: string, title: string, "), "{shape}");
    assert!(shape.ends_with(" more}[]}") && shape.len() < 600, "{shape}");
}
