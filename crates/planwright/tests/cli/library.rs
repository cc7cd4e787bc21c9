use planwright::{Options, Planwright};
use serde_json::json;

use crate::support::Project;

#[tokio::test]
async fn the_rust_api_checks_approves_and_runs() {
    let project = Project::new();
    let mut options = Options::new(project.path(""));
    (options.state, options.offline) = (Some(project.home().join("state")), true);
    let planwright = Planwright::open(options).unwrap();
    assert_eq!(
        planwright.check(&json!({"steps": [{"id": "a", "tool": "nope"}]})).await.err().unwrap().code(),
        "invalid_plan"
    );
    let plan = planwright.plan("write 'hello' to out.txt").await.unwrap();
    let run = planwright.submit(&plan, &[]).await.unwrap();
    assert_eq!(planwright.resume(&run).await.unwrap()["approvals"][0]["digest"], plan.digest());
    assert!(!project.has("out.txt"));
    planwright.approve(&run).unwrap();
    assert_eq!(planwright.resume(&run).await.unwrap()["status"], "succeeded");
    assert_eq!(project.read("out.txt"), "hello");
}

/// This test's own program embeds the library, so it starts itself again with each `PATH`.
#[tokio::test]
async fn an_embedding_program_runs_filters_with_the_binary_on_its_path() {
    if std::env::var_os("EMBEDDED").is_some() {
        let planwright = Planwright::open(Options::new(".")).unwrap();
        let steps = json!({"steps": [{"id": "a", "tool": "jq", "args": {"filter": "6 * 7"}}]});
        let run = planwright.submit(&planwright.check(&steps).await.unwrap(), &[]).await.unwrap();
        planwright.approve(&run).unwrap();
        return println!("{}", planwright.resume(&run).await.unwrap());
    }
    let installed = std::path::Path::new(env!("CARGO_BIN_EXE_planwright")).parent().unwrap();
    for (path, said) in [(installed, r#""output":42"#), ("/nowhere".as_ref(), "planwright::host_filters()")] {
        let (project, mut command) = (Project::new(), std::process::Command::new(std::env::current_exe().unwrap()));
        command.args(["an_embedding_program", "--nocapture"]).current_dir(project.path("")).env_clear();
        let printed = command.env("EMBEDDED", "1").env("HOME", project.home()).env("PATH", path).output().unwrap();
        assert!(String::from_utf8_lossy(&printed.stdout).contains(said), "{printed:?}");
    }
}
