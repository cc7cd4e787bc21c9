//! Offline, a key that happens to be set sends nothing anywhere.

use serde_json::json;

use crate::support::provider::{Provider, fails};

#[test]
fn a_key_selects_no_model_offline_and_a_named_one_is_still_asked() {
    let provider = Provider::playing([fails(401, json!("no"))]);
    let prompt = format!("Implement the following feature. {}", "Add an export of orders with tests. ".repeat(20));
    for (flags, settings) in [("--offline", ""), ("", "offline = true")] {
        let project = provider.project();
        project.write("planwright.toml", settings).shell("git init -q");
        project.run(&format!("code plan 'add an export' --json {flags}")).exits(0).says("offline").says("fallback");
        let hooked = project.pipe(&format!("code hook {flags}"), json!({"prompt": prompt}).to_string());
        hooked.exits(0).says("Planwright");
        // The hook's planner may outlive it.
        let stored = || project.run("runs --json").exits(0).json()["runs"].as_array().unwrap().len() == 2;
        crate::support::eventually("the hook's plan was stored", stored);
    }
    assert!(provider.requests().is_empty());
    provider.project().run("code plan 'add an export' --json --offline --model anthropic/claude-sonnet-5-5").exits(0);
    assert_eq!(provider.requests().len(), 1);
}
