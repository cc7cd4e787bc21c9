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
