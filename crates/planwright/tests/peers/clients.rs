use std::process::Command;

use crate::support::Project;
use crate::support::served::{AGENT, PERSON};
use crate::{installed, node, script, succeeds};

/// Each script drives both servers, over both transports and in both eras, and leaves a file for each success.
fn drive(mut client: Command, name: &str) {
    let project = Project::new();
    let served = project.serve("--offline");
    succeeds(
        &project,
        client.arg(script(name)).args([
            env!("CARGO_BIN_EXE_planwright"),
            &format!("http://{}", served.address),
            PERSON,
        ]),
    );
    for way in ["stdio-legacy", "stdio-auto", "http-legacy", "http-auto"] {
        assert_eq!(
            [project.read(&format!("planned-{way}")), project.read(&format!("gated-{way}"))],
            ["hello", "hello\n"],
            "{way}"
        );
    }
}

#[test]
fn the_official_python_client_drives_both_servers() {
    drive(Command::new(installed("python/bin/python")), "client.py");
}

#[test]
fn the_official_typescript_client_drives_both_servers() {
    drive(node(), "client.cjs");
}

#[test]
fn both_servers_pass_the_conformance_scenarios_for_what_they_declare() {
    let project = Project::new();
    let served = project.serve("--offline");
    for path in ["mcp", "mcp/gate"] {
        for scenario in
            ["server-initialize", "ping", "tools-list", "server-sse-multiple-streams", "dns-rebinding-protection"]
        {
            let url = format!("http://{}/{path}?token={AGENT}", served.address);
            let printed = succeeds(
                &project,
                node().arg(installed("node_modules/.bin/conformance")).args([
                    "server",
                    "--url",
                    &url,
                    "--scenario",
                    scenario,
                ]),
            );
            assert!(printed.contains(", 0 failed"), "{printed}");
        }
    }
}

#[test]
fn schemathesis_finds_no_server_error_or_mismatch() {
    let project = Project::new();
    let served = project.settings("serve.writes_per_second = 10000").serve("--offline");
    served.reaches(&served.start(serde_json::json!([{"id": "a", "tool": "list_files"}])), "succeeded");
    served.submit(serde_json::json!([{"id": "a", "tool": "read_file", "args": {"path": {"$ask": "Which?"}}}]));
    let checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,ignored_auth,unsupported_method";
    let mut schemathesis = Command::new(installed("python/bin/schemathesis"));
    schemathesis.args([
        "run",
        &format!("http://{}/openapi.json", served.address),
        "--header",
        &format!("Authorization: Bearer {PERSON}"),
    ]);
    // The stream of events has no end to wait for.
    succeeds(
        &project,
        schemathesis.args([
            "--checks",
            checks,
            "--max-examples",
            "15",
            "--seed",
            "1",
            "--exclude-path",
            "/api/v1/events",
        ]),
    );
}
