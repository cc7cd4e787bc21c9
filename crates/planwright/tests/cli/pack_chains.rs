//! The pack dialect over catalogs that have no schemas.

use serde_json::{Value, json};

use crate::support::{Project, cases};

fn plan(project: &Project, catalog: &str, intent: &str) -> Value {
    let line = format!("plan --dialect pack --json --tools '{catalog}' -- {}", shlex::try_quote(intent).unwrap());
    project.run(&line).exits(0).json()
}

/// A pipeline goes by its id.
fn names(output: &Value) -> Value {
    let name = |step: &Value| {
        if step["tool"] == "helmdeck__pipeline-run" { &step["args"]["id"] } else { &step["tool"] }.clone()
    };
    output["steps"].as_array().unwrap().iter().map(name).collect()
}

#[test]
fn each_clause_has_one_step_and_a_pipeline_stands_alone() {
    let pack = |name: &str, about: &str, accepts: &str, produces: &str| json!({"name": name, "description": about, "metadata": {"accepts": [accepts], "produces": [produces]}});
    let catalog = json!({
        "packs": [
            pack("page.scrape", "Scrape a web page to markdown.", "url", "markdown"),
            pack("topic.research", "Research a topic on the web.", "query", "markdown"),
            pack("show.record", "Make a podcast from a text.", "markdown", "mp3"),
            pack("deck.build", "Make a slide deck from a text.", "markdown", "pptx"),
        ],
        "pipelines": [{"id": "research-deck", "description": "Research a topic and make a slide deck.",
            "metadata": {"accepts": ["query"], "produces": ["pptx"], "supersedes": ["topic.research", "deck.build"]}}],
    });
    let project = Project::new();
    project.write("packs.json", catalog.to_string());
    for (intent, expected) in [
        ("research heat pumps and make a slide deck", json!(["research-deck"])),
        ("scrape https://example.com/a and make a slide deck", json!(["page.scrape", "deck.build"])),
        (
            "research heat pumps, water my plants, and make a podcast",
            json!(["topic.research", "unknown", "show.record"]),
        ),
    ] {
        assert_eq!(names(&plan(&project, "packs.json", intent)), expected, "{intent}");
    }
    let output = plan(&project, "packs.json", "scrape https://example.com/a and make a podcast");
    let args = |at: usize| output["steps"][at]["args"].to_string();
    assert!(args(0).contains("https://example.com/a") && args(1).contains(r#""$from":"s1""#), "{output}");
}

#[test]
fn upstreams_own_intents_plan_on_its_catalog() {
    let Ok(catalog) = std::env::var("PACK_CATALOG") else { return };
    let (project, store, blog) = (Project::new(), "helmdeck.memory_store", "blog.rewrite_for_audience");
    for (intent, expected) in [
        ("scrape https://example.com and make a podcast", json!(["web.scrape", "podcast.generate"])),
        ("research heat pumps and make a slide deck", json!(["builtin.research-deck"])),
        ("turn this PDF into a narrated video", json!(["doc.parse", "slides.outline", "slides.narrate"])),
        (
            "remember this MiniMax M3 launch, write a blog about it, then make an illustration",
            json!([store, blog, "image.generate"]),
        ),
        ("remember this, draft a blog, and generate a cover image", json!([store, blog, "image.generate"])),
        ("remember I prefer React, then research SSR and draft a blog post", json!([store, "research.deep", blog])),
    ] {
        assert_eq!(names(&plan(&project, &catalog, intent)), expected, "{intent}");
    }
}

/// Every second one of those whose score docs/pack.md states.
#[test]
fn held_out_intents_keep_their_score() {
    let Ok(catalog) = std::env::var("PACK_CATALOG") else { return };
    let all: Vec<Value> = cases("pack/held-out.jsonl").into_iter().step_by(2).collect();
    let batch: String = all.iter().map(|case| format!("{}\n", json!({"request": case["intent"]}))).collect();
    let planned =
        Project::new().pipe(&format!("plan --dialect pack --json --tools '{catalog}' --batch -"), batch).exits(0);
    let is_right =
        |(case, line): &(&Value, &str)| case["plans"].as_array().unwrap().contains(&names(&line.parse().unwrap()));
    let right = all.iter().zip(planned.stdout.lines()).filter(is_right).count();
    assert!(right >= 56, "only {right} are right");
}
