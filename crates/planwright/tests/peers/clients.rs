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
    // Streams have no end to wait for.
    succeeds(
        &project,
        schemathesis.args([
            "--suppress-health-check",
            "all",
            "--request-timeout",
            "60",
            "--exclude-path",
            "/api/chat/invoke",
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

#[test]
fn signing_in_passes_the_conformance_scenarios_for_clients() {
    let scenarios = "metadata-default metadata-var1 metadata-var2 metadata-var3 basic-cimd scope-from-www-authenticate \
        scope-from-scopes-supported scope-omitted-when-undefined scope-step-up scope-retry-limit token-endpoint-auth-basic \
        token-endpoint-auth-post token-endpoint-auth-none pre-registration resource-mismatch offline-access-scope \
        offline-access-not-supported 2025-03-26-oauth-metadata-backcompat 2025-03-26-oauth-endpoint-fallback";
    let failures: Vec<String> = scenarios
        .split_whitespace()
        .filter_map(|scenario| {
            let (project, mut suite) = (Project::new(), node());
            suite
                .env("PLANWRIGHT", env!("CARGO_BIN_EXE_planwright"))
                .env_remove("XDG_CONFIG_HOME")
                .env_remove("XDG_CACHE_HOME");
            suite
                .arg(installed("node_modules/.bin/conformance"))
                .args(["client", "--scenario", &format!("auth/{scenario}"), "--command"])
                .arg(script("sign-in.sh"));
            let output = suite.current_dir(project.path("")).env("HOME", project.home()).output().unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            // This server's metadata names another issuer than the one that was asked, which RFC 8414 forbids a client to use.
            let is_right = if scenario.ends_with("metadata-backcompat") {
                said.contains("issuer mismatch")
            } else {
                output.status.success()
            };
            (!is_right).then(|| format!("{scenario}: {said}"))
        })
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
