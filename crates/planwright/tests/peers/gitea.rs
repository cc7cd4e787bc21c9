//! A real Gitea, through its own Swagger 2.0 description.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::installed;
use crate::support::http::free_address;
use crate::support::{Project, Running, eventually, repository};

const NOBODY: u32 = 65534;
/// More than two pages.
const ISSUES: usize = 120;

struct Gitea {
    address: String,
    token: String,
    _process: Running,
    _folder: TempDir,
}

impl Gitea {
    fn start() -> Self {
        let (folder, address) = (TempDir::new().unwrap(), free_address());
        let settings = format!(
            "[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {}\nROOT_URL = http://{address}/\nDISABLE_SSH = true\nOFFLINE_MODE = true\n\
             [database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 20000\n[security]\nINSTALL_LOCK = true\n\
             [cron.update_checker]\nENABLED = false\n",
            address.port()
        );
        std::fs::write(folder.path().join("app.ini"), settings).unwrap();
        // Gitea does not run as root, and another user may not be able to reach the checkout.
        let is_root = rustix::process::getuid().is_root();
        let mut prepare = Command::new("sh");
        prepare.args(["-ec", if is_root { "cp \"$0\" .; chown -R 65534 ." } else { "ln -s \"$0\" ." }]);
        assert!(prepare.arg(installed("gitea/bin/gitea")).current_dir(&folder).status().unwrap().success());
        let gitea = |words: &str| {
            let mut command = Command::new(folder.path().join("gitea"));
            command.args(["--config", "app.ini"]).args(words.split(' ')).current_dir(&folder).env_clear();
            command
                .env("PATH", "/usr/local/bin:/usr/bin:/bin")
                .env("HOME", folder.path())
                .env("GITEA_WORK_DIR", folder.path());
            if is_root {
                command.uid(NOBODY).gid(NOBODY).env("USER", "nobody");
            }
            command
        };
        assert!(gitea("migrate").output().unwrap().status.success());
        let user = "--username ana --email ana@example.com --random-password --must-change-password=false";
        let made =
            gitea(&format!("admin user create {user} --access-token --access-token-scopes all")).output().unwrap();
        let token = String::from_utf8(made.stdout).unwrap().split_whitespace().last().unwrap().to_owned();
        let process = Running(Some(gitea("web").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()));
        eventually("Gitea listens", || std::net::TcpStream::connect(address).is_ok());
        Self { address: address.to_string(), token, _process: process, _folder: folder }
    }

    /// The example's folder, with a repository `ana/shop` that has so many issues.
    fn project(&self, issues: usize) -> Project {
        let project = Project::new().env("GITEA_TOKEN", &self.token);
        project.shell(&format!("cp '{}'/examples/tracker/* .", repository().display()));
        project.settings(&project.read("planwright.toml").replace("127.0.0.1:3000", &self.address));
        let titles: Vec<String> = (1..=issues).map(|number| format!("Order {number}")).collect();
        project.steps(json!([
            {"id": "repo", "tool": "createCurrentUserRepo", "args": {"name": "shop", "auto_init": true}},
            {"id": "issues", "tool": "issueCreateIssue", "needs": ["repo"], "for_each": titles, "args": {"owner": "ana", "repo": "shop", "title": {"$item": ""}}}
        ]));
        project.run(&project.plan_line("--yes --jobs 1")).exits(0);
        project
    }
}

fn read(project: &Project, tool: &str, mut args: Value) -> Vec<Value> {
    (args["owner"], args["repo"]) = ("ana".into(), "shop".into());
    project.call(tool, args).exits(0).step("a")["output"].as_array().unwrap().clone()
}

#[test]
fn the_weekly_job_pages_comments_uploads_and_ends_by_retry_with_no_duplicate() {
    let gitea = Gitea::start();
    let project = gitea.project(ISSUES);
    let ran =
        project.run("run --plan weekly.yaml --input owner=ana --input repo=shop --yes --json").exits(1).says("422");
    assert_eq!(ran.step("open")["output"].as_array().unwrap().len(), ISSUES);
    project
        .write("updates.csv", project.read("updates.csv").replace("70,", "70,\"Fixed on Tuesday, to be checked.\""))
        .on_run("retry RUN --reread --yes")
        .exits(0);

    let comments = read(&project, "issueGetRepoComments", json!({}));
    let mut issues: Vec<&str> =
        comments.iter().map(|comment| comment["issue_url"].as_str().unwrap().rsplit('/').next().unwrap()).collect();
    issues.sort_unstable();
    assert_eq!(issues, ["108", "3", "70"]);
    let attached = read(&project, "issueListIssueAttachments", json!({"index": 1}));
    assert_eq!(attached.len(), 1);
    let table = project.shell(&format!("curl -fs --noproxy '*' {}", attached[0]["browser_download_url"]));
    assert_eq!((table.lines().count(), table.lines().last()), (ISSUES + 1, Some("120,Order 120")));

    assert_eq!(read(&project, "issueListIssues", json!({"limit": 100})).len(), 100);
    assert_eq!(read(&project, "issueListIssues", json!({"page": 3, "limit": 50})).len(), ISSUES - 100);
    assert!(!project.stored_text().contains(&gitea.token));
}

#[test]
fn requests_in_plain_words_change_what_they_name_and_nothing_else() {
    let gitea = Gitea::start();
    let project = gitea.project(12);
    let ask = |request: &str| project.run(&format!("run --yes {}", shlex::try_quote(request).unwrap()));
    let issues = |args: Value| -> Vec<u64> {
        let found = read(&project, "issueListIssues", args);
        found.iter().rev().map(|issue| issue["number"].as_u64().unwrap()).collect()
    };
    project.call("issueCreateMilestone", json!({"owner": "ana", "repo": "shop", "title": "spring"})).exits(0);
    project.call("issueEditIssue", json!({"owner": "ana", "repo": "shop", "index": 3, "milestone": 1})).exits(0);

    ask("in ana/shop, create a label named blocked with the color #aa0000").exits(0);
    ask("add the blocked label to issue 4 in ana/shop").exits(0);
    assert_eq!(issues(json!({"labels": "blocked"})), [4]);
    assert_eq!(read(&project, "issueListLabels", json!({}))[0]["name"], "blocked");

    ask("For every open issue labelled blocked in ana/shop, add the comment 'Still waiting'").exits(0);
    assert_eq!(read(&project, "issueGetRepoComments", json!({})).len(), 1);
    ask("let me read the comments on ana/shop#1");
    assert_eq!(read(&project, "issueGetRepoComments", json!({}))[0]["body"], "Still waiting");

    ask("in ana/shop, create a label named easy with the color #00aa00").exits(0);
    ask("add the easy label to issues 4 and 5 in ana/shop").exits(0);
    let count = |words: &str| ask(&format!("how many issues in ana/shop {words}"));
    assert_eq!(count("are labelled both blocked and easy").exits(0).stdout.lines().last(), Some("1"));
    assert_eq!(count("don't have any label").exits(0).stdout.lines().last(), Some("10"));
    ask("close the issues labelled blocked and easy in ana/shop").exits(1).says("blocked or easy");
    assert_ne!(ask("list open ana/shop bugs assigned to ben").code, Some(0));

    ask("put the issue titled 'Order 7' in the spring milestone in ana/shop").exits(0);
    assert_eq!(issues(json!({"milestones": "spring"})), [3, 7]);

    ask("close issues 2, 7 and 9 in ana/shop").exits(0);
    ask("close #10, #11 in ana/shop").exits(0);
    ask("open issues in milestone spring in ana/shop");
    assert_eq!(issues(json!({"state": "closed"})), [2, 7, 9, 10, 11]);
    assert_eq!(issues(json!({"state": "all"})).len(), 12);
}
