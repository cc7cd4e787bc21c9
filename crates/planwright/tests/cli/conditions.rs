//! No dialect loses a step's condition, or the consent that stands for it. The todo gate plans and runs no steps.

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::provider::{Provider, says};
use crate::support::served::PERSON;

const WEATHER: &str = "check the weather in Oslo and if it is cold turn on the heating";

fn model_writing(steps: &Value) -> Provider {
    Provider::playing([says(json!({"steps": steps, "gaps": []}))])
}

fn heating(field: &str, value: Value) -> Provider {
    let steps = json!([
        {"id": "s1", "tool": "web-research", "args": {"task": "check the weather in Oslo"}},
        {"id": "s2", "tool": "manage-climate", "args": {"task": "turn on the heating"}, field: value}]);
    // Asked next for each specialist's own steps, it leaves them to the bindings.
    Provider::playing([says(json!({"steps": steps})), says(json!({"steps": [], "gaps": ["all of it"]}))])
}

/// Whether each specialist's work asks first.
fn gates(project: &Project, words: &str, flags: &str) -> Vec<bool> {
    let plan = project.run(&format!("plan --dialect roster --json '{words}' {flags}")).exits(0).json();
    let agents = plan["agents"].as_array().map_or(vec![plan["dispatch"].clone()], |all| all[1..all.len() - 1].to_vec());
    agents.iter().map(|agent| agent["requires_consent"] == true).collect()
}

#[test]
fn the_roster_asks_about_a_condition_that_a_model_wrote_or_left_out() {
    let cold = json!({"$test": [{"$from": "s1"}, "contains", "cold"]});
    let plain = "the weather in Oslo, and the heating";
    for (words, field, value, asks) in [
        (plain, "when", cold.clone(), true),
        (plain, "confirm", json!("it costs money"), true),
        (WEATHER, "needs", json!(["s1"]), true),
        (plain, "needs", json!(["s1"]), false),
    ] {
        assert_eq!(gates(&heating(field, value).project(), words, "--model openai/gpt-5"), [false, asks], "{field}");
    }
    let project = heating("when", cold).project();
    project.write("weather.txt", "hot, 30 degrees").settings(
        "[roster.bind]\n\
        web-research = { tool = 'read_file', args = { path = 'weather.txt' } }\n\
        manage-climate = { tool = 'write_file', args = { path = 'heating.txt', content = 'on' } }",
    );
    let served = project.serve("--model openai/gpt-5");
    let mut headset = served.headset(PERSON);
    let toast = headset.say(WEATHER).until("holo.spawn");
    headset.tap(&toast, "cancel");
    let said = headset.closing();
    assert!(toast.to_string().contains("if it is cold") && said.contains("hot, 30 degrees"), "{toast} {said}");
    assert!(!project.has("heating.txt"));
}

#[test]
fn a_spoken_condition_reaches_all_that_it_may_be_about() {
    let project = Project::new();
    for (words, expected) in [
        ("turn on the heating, if it is cold", &[true][..]),
        ("turn off the lights when the timer ends", &[true]),
        ("if it is cold turn on the heating and dim the lights", &[true, true]),
        ("if it is cold turn on the heating otherwise play some jazz", &[true, true]),
        ("turn on the heating, if it is cold, and dim the lights", &[true, false]),
        ("dim the lights and if it is cold turn on the heating", &[false, true]),
        ("if it is cold turn on the heating. Play some jazz", &[true, false]),
    ] {
        assert_eq!(gates(&project, words, ""), expected, "{words}");
    }
}

#[test]
fn a_pack_plan_hands_each_condition_to_its_client() {
    let found = json!({"$from": "look", "path": "/text"});
    for (field, value, said) in [
        ("when", found, r#"only if {"$from":"s1","path":"/text"}"#),
        ("when", json!({"$test": ["no operator"]}), "no operator"),
        ("condition", json!("there is news"), "there is news"),
        ("confirm", json!("it is public"), "only if the user agrees: it is public"),
    ] {
        let provider = model_writing(&json!([
            {"id": "look", "tool": "research.deep", "args": {"query": "SSR"}},
            {"id": "draft", "tool": "blog.draft", "args": {"text": "SSR"}, field: value},
            {"id": "keep", "tool": "helmdeck.memory_store", "args": {"text": "done"}, "needs": ["draft"]}]));
        let plan =
            provider.project().run("plan --dialect pack --json 'blog about SSR' --model openai/gpt-5").exits(0).json();
        let lines: Vec<&str> = plan["rewritten_prompt"].as_str().unwrap().lines().collect();
        assert!(lines[2].contains(said) && lines[3].contains("only if step 2 was done"), "{plan}");
        assert!(!plan["steps"][1][if field == "confirm" { field } else { "when" }].is_null(), "{plan}");
    }
}

#[test]
fn a_visual_plan_is_refused_rather_than_made_without_its_condition() {
    let plan = |project: &Project, words: &str, flags: &str| {
        project.run(&format!("plan --dialect visual --json {} {flags}", shlex::try_quote(words).unwrap()))
    };
    let project = Project::new();
    for words in ["draw a cat, then make it a watercolour if it is too dark", "draw a cat unless there is one already"]
    {
        plan(&project, words, "").exits(2).says("cannot hold the condition");
    }
    let words = r#"draw a sign that says "if only", as if it were old, if you can"#;
    let mut envelope = plan(&project, words, "").exits(0).json();
    envelope["subgoals"][0]["when"] = json!("state://task/wanted");
    project.pipe("visual validate", envelope.to_string()).exits(2).says("/subgoals/0/when");

    let args = json!({"capability": "generating-images", "prompt": "a cat"});
    let step = json!({"id": "s1", "tool": "comfyui_execute", "args": args, "when": {"$ask": "Now?"}});
    plan(&model_writing(&json!([step])).project(), "draw a cat", "--model openai/gpt-5").exits(2).says("a condition");
}

#[test]
fn a_coding_task_with_a_condition_is_rejected() {
    let project = Project::new();
    let mut plan = project.run("plan --dialect coding --json 'add an export'").exits(0).json();
    plan["tasks"][1]["when"] = json!("the scan finds none");
    project.write("tasks.json", plan.to_string()).run("code run --plan tasks.json").exits(2).says("/tasks/1/when");
}
