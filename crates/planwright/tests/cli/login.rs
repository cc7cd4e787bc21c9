//! Signing in, against an authorisation server that checks PKCE and takes each refresh token once.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use base64::Engine;
use serde_json::json;
use sha2::Digest;

use crate::support::http::{Server, mcp, reply};
use crate::support::{Project, Running};

#[derive(Default)]
struct Grants {
    challenge: String,
    /// Counts the tokens that were given. Only the latest are good.
    issued: u32,
    lifetime: u32,
    is_revoked: bool,
    /// How many more calls are served before the tokens are revoked.
    calls_left: Option<u32>,
}

fn fields(encoded: &str) -> HashMap<String, String> {
    reqwest::Url::parse(&format!("http://127.0.0.1/?{encoded}")).unwrap().query_pairs().into_owned().collect()
}

fn guarded() -> (Server, Arc<Mutex<Grants>>, Project) {
    let grants = Arc::new(Mutex::new(Grants { lifetime: 3600, ..Grants::default() }));
    let shared = grants.clone();
    let server = Server::start(move |seen, _| {
        let (own, mut grants) = (format!("http://{}", seen.headers["host"].as_str().unwrap()), shared.lock().unwrap());
        let (path, query) = seen.target.split_once('?').unwrap_or((&seen.target, ""));
        let with_header = |status, name: &'static str, value: String| {
            let mut response = reply(status, "");
            response.headers_mut().insert(name, value.parse().unwrap());
            response
        };
        match path {
            "/.well-known/oauth-protected-resource/mcp" => {
                reply(200, json!({"resource": format!("{own}/mcp"), "authorization_servers": [own]}))
            }
            "/.well-known/oauth-authorization-server" => reply(
                200,
                json!({"issuer": own, "authorization_endpoint": format!("{own}/authorize"),
                "token_endpoint": format!("{own}/token"), "registration_endpoint": format!("{own}/register"), "revocation_endpoint": format!("{own}/revoke"),
                "response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"]}),
            ),
            "/register" => reply(
                201,
                json!({"client_id": "us", "client_secret": "client-secret", "redirect_uris": seen.json()["redirect_uris"]}),
            ),
            "/authorize" => {
                let asked = fields(query);
                grants.challenge.clone_from(&asked["code_challenge"]);
                with_header(302, "location", format!("{}?code=c&state={}", asked["redirect_uri"], asked["state"]))
            }
            "/token" => {
                let asked = fields(&seen.body);
                let is_good = match asked.get("code_verifier") {
                    Some(verifier) => {
                        base64::prelude::BASE64_URL_SAFE_NO_PAD.encode(sha2::Sha256::digest(verifier))
                            == grants.challenge
                    }
                    None => !grants.is_revoked && asked["refresh_token"] == format!("refresh-{}", grants.issued),
                };
                if !is_good || (seen.headers["authorization"].is_null() && !asked.contains_key("client_secret")) {
                    return reply(400, json!({"error": "invalid_grant"}));
                }
                (grants.issued, grants.is_revoked) = (grants.issued + 1, false);
                let lifetime = std::mem::replace(&mut grants.lifetime, 3600);
                reply(
                    200,
                    json!({"access_token": format!("access-{}", grants.issued), "refresh_token": format!("refresh-{}", grants.issued), "token_type": "Bearer", "expires_in": lifetime}),
                )
            }
            "/revoke" => reply(200, "{}"),
            "/mcp"
                if !grants.is_revoked
                    && seen.headers["authorization"] == format!("Bearer access-{}", grants.issued) =>
            {
                if seen.body.contains("tools/call") {
                    grants.calls_left = grants.calls_left.and_then(|left| left.checked_sub(1));
                    grants.is_revoked = grants.calls_left == Some(0);
                }
                mcp(seen, "Echo")
            }
            "/mcp" => with_header(
                401,
                "www-authenticate",
                format!("Bearer resource_metadata=\"{own}/.well-known/oauth-protected-resource/mcp\""),
            ),
            _ => reply(404, "{}"),
        }
    });
    let project = Project::new().env("BROWSER", "curl --silent --location");
    project.write("mcp.json", json!({"mcpServers": {"web": {"url": format!("{}/mcp", server.url)}}}).to_string());
    project.steps(json!([{"id": "a", "tool": "web__echo"}, {"id": "b", "tool": "web__echo", "needs": ["a"]}]));
    (server, grants, project)
}

#[test]
fn tokens_are_private_refreshed_and_sent_only_to_their_server() {
    let (_server, grants, project) = guarded();
    project.run_plan().exits(1).says("planwright login web");
    grants.lock().unwrap().lifetime = 0;
    project.run("login web --tools mcp.json").exits(0).never_says("access-");
    project.run_plan().exits(0).says("got").never_says("access-");
    assert_eq!(grants.lock().unwrap().issued, 2, "the expired token was not refreshed once");
    assert_eq!(project.shell("grep -rl access-2 . ~ | xargs stat -c %a"), "600");

    let other = Server::start(|seen, _| mcp(seen, "Echo"));
    let own = project.read("mcp.json");
    project
        .write("mcp.json", json!({"mcpServers": {"web": {"url": other.url}}}).to_string())
        .run_plan()
        .exits(0)
        .says("got null");
    project.write("mcp.json", own).run("logout web --tools mcp.json").exits(0).says("has revoked");
    project.run_plan().exits(1).says("planwright login web");
}

#[test]
fn a_refusal_in_the_middle_of_a_run_waits_for_a_new_sign_in() {
    let (_server, grants, project) = guarded();
    project.run("login web --tools mcp.json").exits(0);
    grants.lock().unwrap().calls_left = Some(1);
    project.run_plan().exits(3).statuses("succeeded waiting").says("planwright login web");
    project.run("login web --tools mcp.json").exits(0);
    assert_eq!(project.on_run("resume RUN --json").exits(0).step("a")["attempts"], 1);
}

#[test]
fn a_machine_with_no_browser_takes_a_pasted_address() {
    let (_server, _grants, project) = guarded();
    let mut child = project.command("login web --tools mcp.json --no-browser").stdin(Stdio::piped()).spawn().unwrap();
    let address = BufReader::new(child.stderr.as_mut().unwrap())
        .lines()
        .map(Result::unwrap)
        .find(|line| line.contains("/authorize"))
        .unwrap();
    let ending = project.shell(&format!("curl -s -o /dev/null -w '%{{redirect_url}}' '{}'", address.trim()));
    writeln!(child.stdin.take().unwrap(), "{}\n{ending}", ending.replace("state=", "state=forged")).unwrap();
    Running(Some(child)).wait().exits(0).says("not the address");
    project.run_plan().exits(0);
}
