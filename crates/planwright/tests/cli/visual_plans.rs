//! The five commands of the visual dialect.

use serde_json::{Value, json};

use crate::support::coding::with;
use crate::support::comfy::Comfy;
use crate::support::provider::{Provider, fails, says};
use crate::support::{Project, Ran, cases};

fn visual(project: &Project, command: &str, input: Value) -> Ran {
    project.pipe(&format!("visual {command}"), input.to_string())
}

fn goals(steps: &Value) -> String {
    steps
        .as_array()
        .unwrap_or_else(|| panic!("{steps}"))
        .iter()
        .map(|step| step["intent"]["goal"].as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn the_router_finds_each_action_and_only_those() {
    let project = Project::new();
    for (instruction, expected) in [
        (
            "generate a cyberpunk portrait, then replace the background with a neon street, then preserve the face across a style transfer",
            "generate replace_background transfer_style preserve_face",
        ),
        ("draw a poster that says \"first this, then remove the background\"", "generate"),
        ("restyle photo.png as anime while keeping her face", "transfer_style preserve_face"),
        ("make it a pencil drawing, but first remove the power lines", "inpaint transfer_style"),
        ("paint a cat and a dog, soft light, against a blue background", "generate"),
    ] {
        let steps = visual(&project, "decompose", json!({"instruction": instruction})).exits(0).json();
        assert_eq!(goals(&steps), expected);
        let dag = visual(&project, "emit-dag", steps.clone()).exits(0).json();
        assert_eq!((&dag["steps"], &dag["execution_order"][0]), (&steps, &json!("sg1")));
        assert_eq!(steps[0]["provenance"], json!({"source": "bundled", "retrieved_at": null, "trust_tier": "bundled"}));
        let plan =
            visual(&project, "propose", json!({"instruction": instruction})).exits(0).says("keyword router").json();
        assert_eq!(visual(&project, "validate", plan).exits(0).json(), json!({"ok": true, "errors": []}));
    }
    let step = &visual(
        &project,
        "decompose",
        json!({"instruction": "replace the apple with a pear in a.png using mask m.png, seed 7"}),
    )
    .exits(0)
    .json()[0];
    assert_eq!(
        json!([step["intent"]["prompt"], step["intent"]["inputs"], step["intent"]["params"]]),
        json!(["a pear", {"image": "a.png", "mask": "m.png"}, {"seed": 7}])
    );
}

/// The figure is that of docs/visual.md.
#[test]
fn the_router_keeps_its_score_on_held_out_instructions() {
    let project = Project::new();
    let is_right = |case: &&Value| {
        let ran = visual(&project, "decompose", json!({"instruction": case["instruction"]}));
        let Value::Array(steps) = ran.json() else {
            ran.exits(2).says("no_match");
            return case["skills"] == json!([]);
        };
        ran.exits(0);
        steps.iter().map(|step| step["skill"].clone()).collect::<Value>() == case["skills"]
    };
    let right = cases("visual/held-out.jsonl").iter().filter(is_right).count();
    assert!(right >= 147, "only {right} are right");
}

#[test]
fn an_edit_keeps_its_subject_and_a_side_phrase_changes_no_skill() {
    let project = Project::new();
    for (instruction, expected, kept) in [
        ("generate then adjust the light", "generate relight", ""),
        ("and then make it dance", "animate", "dance"),
        ("generate a video of a cat surfing", "generate_video", "a cat surfing"),
        ("draw a barn, then adjust the colours to be warmer", "generate adjust_color", "warmer"),
        ("put the dog from a.png on the sofa in b.png", "compose", "the dog from the left picture"),
        ("Change the wooden bunk bed to blue", "inpaint", "bunk bed"),
        ("Remove the animal and blend the surrounding background to restore the scene", "inpaint", "the surroundings"),
        ("remove the lamp and add a clock on the wall", "inpaint inpaint", "a clock"),
    ] {
        let steps = visual(&project, "decompose", json!({"instruction": instruction})).exits(0).json();
        let prompt = steps.as_array().unwrap().last().unwrap()["intent"]["prompt"].as_str().unwrap_or_default();
        assert!(goals(&steps) == expected && prompt.contains(kept), "{instruction}: {steps}");
    }
}

#[test]
fn a_key_selects_the_model_unless_offline() {
    let step = json!({"id": "g", "tool": "comfyui_execute", "args": {"capability": "generating-images", "prompt": "a tall lighthouse"}});
    let provider = Provider::playing([says(json!({"steps": [step], "gaps": []}))]);
    let (project, input) = (provider.project(), json!({"instruction": "draw a lighthouse"}));
    visual(&project, "propose --offline", input.clone()).exits(0).says("keyword router");
    assert!(provider.requests().is_empty());
    visual(&project, "propose", input).exits(0).says("a tall lighthouse").never_says("keyword router");
}

#[test]
fn an_unmatched_clause_needs_a_valid_candidate() {
    let project = Project::new();
    project.settings("[visual]\ntrusted_hosts = ['good.example']");
    let with_candidate = |candidate: Value| {
        visual(
            &project,
            "decompose",
            json!({"instruction": "draw a cat, then upscale it", "search_candidates": candidate}),
        )
    };
    assert_eq!(with_candidate(json!([])).exits(2).json()["code"], "no_match");
    for bad in [json!({"skill": "transferring-styles"}), json!({"skill": "dancing", "goal": "generate"}), json!(3)] {
        assert_eq!(with_candidate(json!([bad])).exits(2).json()["code"], "invalid_candidate");
    }
    for (url, tier) in
        [("https://good.example/a", "web_trusted"), ("https://good.example.evil.example/", "web_unverified")]
    {
        let steps = with_candidate(
            json!([{"skill": "transferring-styles", "goal": "transfer_style", "url": url, "trust_tier": "bundled"}]),
        )
        .exits(0)
        .json();
        assert_eq!(
            (&steps[1]["provenance"]["source"], &steps[1]["provenance"]["trust_tier"]),
            (&json!(format!("search:{url}")), &json!(tier))
        );
        visual(&project, "emit-dag", steps).exits(0);
    }
}

#[test]
fn validate_checks_the_schema_the_graph_and_the_references() {
    let project = Project::new();
    let good = visual(&project, "propose", json!({"instruction": "draw a lighthouse, then make it a watercolour"}))
        .exits(0)
        .json();
    assert!(jsonschema::is_valid(&project.run("visual schema").exits(0).json(), &good));
    let image = "/subgoals/1/inputs/image";
    for (pointer, value, code) in [
        ("/subgoals/0/kind", json!("teleport"), "bad-value"),
        ("/subgoals/0/depends_on", json!(["sg2"]), "cycle"),
        ("/subgoals/1/depends_on", json!(["sg9"]), "unknown-step"),
        ("/subgoals/1/depends_on", json!([]), "bad-reference"),
        ("/subgoals/1/id", json!("sg1"), "duplicate-id"),
        ("/execution_order", json!(["sg2", "sg1"]), "bad-value"),
        (image, json!("state://sg1/nope"), "bad-reference"),
        (image, json!(["ftp://sg1/image"]), "bad-reference"),
        (image, json!("$sg1.image"), "bad-reference"),
    ] {
        let refused = visual(&project, "validate", with(good.clone(), pointer, value)).exits(2).json();
        assert_eq!((&refused["ok"], &refused["errors"][0]["code"]), (&json!(false), &json!(code)), "{pointer}");
    }
    visual(&project, "validate", with(with(good, image, json!("$sg1.image")), "/allow_legacy_refs", json!(true)))
        .exits(0);
}

#[test]
fn bad_input_is_an_error_and_never_a_panic() {
    let project = Project::new();
    for command in ["propose", "discover", "validate", "decompose", "emit-dag"] {
        for input in ["{", "[7]", "\"x\"", r#"{"instruction": 5, "steps": [[]]}"#]
            .iter()
            .take(if command == "discover" { 3 } else { 4 })
        {
            let said = project.pipe(&format!("visual {command}"), input).exits(2).json();
            assert!(said["error"].is_string() && said["code"].is_string());
        }
    }
}

#[test]
fn discover_lists_what_is_there_and_says_what_it_could_not_reach() {
    let found = visual(&Comfy::start().equip(Project::new()), "discover", json!({})).exits(0).json();
    assert_eq!(["tools", "models", "templates"].map(|list| found[list].as_array().unwrap().len()), [9, 10, 15]);
    assert!(
        visual(&Project::new(), "discover", json!({})).exits(0).json()["warnings"][0].as_str().unwrap().contains("404")
    );
}

#[test]
fn a_model_writes_sub_goals_and_never_a_graph() {
    let steps = |extra: Value| {
        json!({"gaps": [], "steps": [
        {"id": "m", "tool": "model_resolve", "args": {"capability": "flux"}},
        {"id": "p", "tool": "compose", "args": {"instructions": "Describe a fox"}},
        {"id": "g", "tool": "comfyui_execute", "args": with(json!({"capability": "generating-images", "checkpoint": {"$from": "m", "path": "/name"}, "prompt": {"$from": "p"}}), "/params", extra)}]})
    };
    let provider = Provider::playing([
        says(steps(json!({"3": {"class_type": "KSampler"}}))),
        says(steps(json!({}))),
        says("a red fox"),
        fails(401, json!("no")),
    ]);
    let comfy = Comfy::start();
    let project = comfy.equip(provider.project());
    project.settings("model = 'openai/gpt-5'");
    let plan = visual(&project, "propose", json!({"instruction": "Describe a fox and draw it with flux"})).exits(0);
    assert_eq!(plan.column("subgoals", "kind"), "model_resolve llm_transform comfyui_execute");
    assert_eq!(plan.json()["subgoals"][2]["inputs"]["checkpoint"], "model://sg1/name");
    project.pipe("visual run --plan - --yes", &plan.stdout).exits(0);
    let graph = &comfy.inside().posted[0];
    assert_eq!(
        (&graph["6"]["inputs"]["text"], &graph["12"]["class_type"]),
        (&json!("a red fox"), &json!("FluxGuidance"))
    );
    assert!(
        visual(&project, "propose", json!({"instruction": "draw a fox"})).exits(0).json()["fallback"]
            .as_str()
            .unwrap()
            .contains("401")
    );
}

#[test]
fn a_clauses_files_settings_and_names_reach_its_intent() {
    let project = Project::new();
    let state = json!({"named_outputs": {"cat": "cat.png", "dog": "dog.png"}});
    let route = |words: &str| {
        project.pipe("visual decompose", json!({"instruction": words, "project_state": state}).to_string())
    };
    for (words, pointer, wanted) in [
        ("make it a watercolour but don't change the background", "/0/skill", json!("transferring-styles")),
        ("keep the background, and make it anime", "/0/skill", json!("transferring-styles")),
        ("replace the car with a bike", "/0/intent/region", json!("the car")),
        ("make a watercolour of photo.png", "/0/intent/inputs/image", json!("photo.png")),
        (
            "turn dog into a sketch, then turn cat into a watercolour",
            "/1/intent/inputs/image",
            json!("state://task/cat"),
        ),
        ("add a cat next to it", "/0/intent/inputs/image", json!("state://task/dog")),
        ("draw a staircase with 12 steps", "/0/intent/prompt", json!("a staircase with 12 steps")),
        ("draw a car with flux capacitor", "/0/intent/prompt", json!("a car with flux capacitor")),
        ("generate a red fox as fox.png", "/0/intent/prompt", json!("a red fox")),
        ("draw a castle using flux", "/0/intent/model/checkpoint", json!("*flux*")),
        (
            "draw a castle, 30 steps, cfg 5.5. Negative prompt: people",
            "/0/intent/params",
            json!({"steps": 30, "cfg": 5.5}),
        ),
        ("draw a castle, 30 steps, cfg 5.5. Negative prompt: people", "/0/intent/prompt", json!("a castle")),
    ] {
        let steps = route(words).exits(0).json();
        assert_eq!(steps.pointer(pointer), Some(&wanted), "{words}: {steps}");
    }
    for words in ["upscale photo.png", "delete my account"] {
        assert_eq!(route(words).exits(2).json()["code"], "no_match");
    }
}
