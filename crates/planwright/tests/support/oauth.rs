//! An MCP server behind an authorisation server that checks PKCE and takes each refresh token once.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use base64::Engine;
use serde_json::json;
use sha2::Digest;

use super::http::{Server, mcp, reply};
use super::{Project, Ran, Running};

#[derive(Default)]
pub struct Grants {
    challenge: String,
    /// Counts the tokens that were given. Only the latest are good.
    pub issued: u32,
    pub lifetime: u32,
    is_revoked: bool,
    /// How many more calls are served before the tokens are revoked.
    pub calls_left: Option<u32>,
}

fn fields(encoded: &str) -> HashMap<String, String> {
    reqwest::Url::parse(&format!("http://127.0.0.1/?{encoded}")).unwrap().query_pairs().into_owned().collect()
}

/// The project has the server as `web` in `mcp.json`, and a plan that calls it twice.
pub fn guarded() -> (Server, Arc<Mutex<Grants>>, Project) {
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

impl Project {
    /// Runs a `login --no-browser`, visits the address, and types what `pasted` makes of the one that it ends at.
    pub fn sign_in_by_hand(&self, line: &str, pasted: impl Fn(&str) -> String) -> Ran {
        let mut child = self.command(line).stdin(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
        let address = lines.find(|line| line.contains("/authorize")).unwrap();
        let ending = self.shell(&format!("curl -s -o /dev/null -w '%{{redirect_url}}' '{}'", address.trim()));
        writeln!(child.stdin.take().unwrap(), "{}", pasted(&ending)).unwrap();
        Running(Some(child)).wait()
    }
}
