use planwright_core::policy::{Policy, Verdict};
use serde_json::{Value, json};

fn verdict(tool: &str, args: Value) -> &'static str {
    let rules = json!({
        "allow": [{"command": "git status"}, {"command": "chmod +x"}, {"tool": "write", "args": {"path": "out/*"}}],
        "confirm": [{"command": "git push"}],
        "deny": [{"command": "curl"}]
    });
    match serde_json::from_value::<Policy>(rules).unwrap().judge(tool, &args) {
        Verdict::Allow => "allow",
        Verdict::Unruled => "unruled",
        Verdict::Confirm(_) => "confirm",
        Verdict::Deny(_) => "deny",
    }
}

#[test]
fn a_denied_command_cannot_hide() {
    let hidden = [
        "ls\ncurl x",
        "ls & curl x",
        "ls|curl x",
        "echo $(curl x)",
        "echo \"a `curl x`\"",
        "git push; curl x",
        "A=1 /usr/bin/curl x",
        "(cd a && c\\url x)",
        "bash -lc 'curl x'",
        "env -u A timeout 5 'curl' x",
        "2>err curl x",
        "find . -exec curl {} +",
        "if true; then curl x; fi",
        "eval 'curl x'",
        "diff <(curl x) y",
        "cat > n <<EOF\nit's done\nEOF\ncurl x",
        "echo \"\"#; curl x",
        "sh <<'E'\ncurl x\nE",
        "cat <<E\n$(curl x)\nE",
        "timeout --signal KILL 5 curl x",
        "find . -exec true {} + -exec curl {} +",
        "function f { curl x; }; f",
        "bash <<< 'curl x'",
        "$(true) curl x",
        "cu$(true)rl x",
        "rm -rf /$(true)",
        "cat <<'E' | sh | cat\ncurl x\nE",
        "sudo ls",
        "rm -rf /",
        "rm -r -f ~/*",
        "planwright approve r-1",
        "chmod 777 a",
    ];
    for line in hidden {
        assert_eq!(verdict("shell_command", json!({"exec": line})), "deny", "{line}");
    }
    assert_eq!(verdict("shell_command", json!({"argv": ["sh", "-c", "curl x"]})), "deny");
    assert_eq!(verdict("shell_command", json!({"argv": ["sh"], "stdin": "curl x"})), "deny");
    assert_eq!(verdict("shell_command", json!({"exec": "$(".repeat(5000)})), "deny");
}

#[test]
fn rules_match_commands_and_not_their_data() {
    let cases = [
        ("echo 'a; curl x' # curl", "unruled"),
        ("grep sudo notes > curl", "unruled"),
        ("rm -rf build/", "unruled"),
        ("cat <<E\ncurl is a program\nE", "unruled"),
        ("git -C app push origin", "confirm"),
        ("git status -s", "allow"),
        ("git status 2>&1 >/dev/null", "allow"),
        ("git status >> notes", "unruled"),
        ("git status &> notes", "unruled"),
        ("command -v sudo", "unruled"),
        ("rm -rf $(pwd)/*", "unruled"),
        ("cat > i.sh <<'E'\n$(sudo id)\nE", "unruled"),
        ("git status; ls", "unruled"),
        ("chmod +x run", "allow"),
    ];
    for (line, expected) in cases {
        assert_eq!(verdict("shell_command", json!({"exec": line})), expected, "{line}");
    }
    assert_eq!(
        [verdict("write", json!({"path": "out/a"})), verdict("write", json!({"path": "out/../a"}))],
        ["allow", "unruled"]
    );
}
