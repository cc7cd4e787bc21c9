use serde_json::json;

use crate::support::Project;

#[test]
fn saved_definitions_can_be_planned_over_but_say_that_nothing_can_call_them() {
    let (project, schema) = (Project::new(), json!({"type": "object", "properties": {"q": {"type": "string"}}}));
    let forms = [
        json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": [{"name": "a.b c", "inputSchema": schema}]}}),
        json!([{"type": "function", "function": {"name": "a.b c", "parameters": schema}}]),
        json!({"tools": [{"name": "a.b c", "input_schema": schema}]}),
    ];
    for form in forms {
        project.write("defs.json", form.to_string()).steps(json!([{"id": "a", "tool": "a.b c", "args": {"q": 1}}]));
        project.run("check plan.json --tools defs.json").exits(2).says("invalid-args");
        project
            .steps(json!([{"id": "a", "tool": "a.b c"}]))
            .run("run --plan plan.json --yes --tools defs.json")
            .exits(1)
            .says("nothing can call `a.b c`");
    }
}

#[test]
fn a_tool_with_a_broken_schema_is_set_aside_by_name() {
    let project = Project::new();
    let tool = |name, schema| json!({"name": name, "inputSchema": schema});
    let tools = json!([
        tool("bare", json!({"type": "object"})),
        tool("either", json!({"type": "object", "oneOf": [{"required": ["id"]}, {"required": ["url"]}]})),
        tool("list", json!({"type": "object", "properties": {"x": {"type": "array"}}})),
        tool("gone", json!({"type": "object", "properties": {"x": {"$ref": "#/$defs/Gone"}}}))
    ]);
    let listed = project
        .write("defs.json", tools.to_string())
        .run("tools --json --tools defs.json")
        .exits(0)
        .says("`gone` is set aside");
    assert_eq!(listed.column("tools", "name"), "bare either list");
    project.steps(json!([
        {"id": "a", "tool": "either", "args": {"id": {"$ask": "Which?"}}},
        {"id": "b", "tool": "either", "args": {"id": {"$from": "a"}, "url": "u"}},
        {"id": "c", "tool": "gone"}
    ]));
    let checked = project.run("check plan.json --json --tools defs.json").exits(2);
    assert_eq!(
        [checked.column("errors", "code"), checked.column("errors", "path")],
        ["invalid-args broken-tool", "/steps/1/args /steps/2/tool"]
    );
}

#[test]
fn skills_load_leniently_and_a_broken_one_is_named() {
    let project = Project::new();
    project.write(
        "skills/release/SKILL.md",
        "\u{feff}---\r\nname: release\r\ndescription: Release helper: tags and notes\r\n---\r\nBody",
    );
    project
        .write("skills/more/pdf/skill.md", "---\ndescription: >\n  Fill in\n  PDF forms\n---\n")
        .write("skills/bad/SKILL.md", "# No front matter");
    let listed = project.run("tools --json --tools skills").exits(0).says("bad/SKILL.md:1:1");
    assert_eq!(
        [listed.column("tools", "name"), listed.column("tools", "description")],
        ["pdf release", "Fill in PDF forms Release helper: tags and notes"]
    );
}

#[test]
fn a_source_that_cannot_be_read_is_bad_input() {
    let project = Project::new();
    project
        .write("other.json", r#"{"name": "package"}"#)
        .write("cut.json", "{\n\"tools\": [")
        .write("old.yaml", "swagger: '2.0'");
    for (source, cause) in [
        ("absent.json", "no such file"),
        ("other.json", "holds no tools"),
        ("cut.json", "cut.json:2:"),
        ("old.yaml", "has no `paths`"),
        (".", "no SKILL.md"),
    ] {
        assert_eq!(
            project.run(&format!("tools --json --tools {source}")).exits(2).says(cause).json()["code"],
            "bad_source"
        );
    }
    project
        .run(&format!("tools --tools {}/mcp?api_key=abcdef123", crate::support::http::nothing_here()))
        .exits(2)
        .says("holds a secret")
        .never_says("abcdef123");
}

#[test]
fn sources_with_one_file_name_share_no_credential() {
    let service = crate::support::http::Server::start(|_, _| crate::support::http::reply(401, "{}"));
    let project = Project::new().env("PLANWRIGHT_AUTH_API_KEY", "for-billing-only");
    for name in ["billing", "weather"] {
        let document = json!({"openapi": "3.0.0", "servers": [{"url": service.url}], "security": [{"key": []}],
            "components": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}}, "paths": {"/a": {"get": {"operationId": name}}}});
        project.write(&format!("{name}/api.json"), document.to_string());
    }
    project.steps(json!([{"id": "a", "tool": "weather"}]));
    project
        .run("run --plan plan.json --yes --tools billing/api.json --tools weather/api.json")
        .exits(1)
        .says("PLANWRIGHT_AUTH_WEATHER_API_JSON_KEY");
    assert!(service.seen()[0].headers.get("authorization").is_none());
}

#[test]
fn a_slip_in_a_skills_metadata_costs_only_the_metadata() {
    let project = Project::new();
    project
        .write("skills/a/SKILL.md", "---\nname: tidy\ndescription: Tidy: all\nmetadata:none\n---\n")
        .run("tools --tools skills")
        .exits(0)
        .says("tidy");
}
