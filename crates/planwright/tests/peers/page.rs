use serde_json::json;

use crate::support::served::{AGENT, PERSON};
use crate::{equipped, node, script, succeeds};

#[test]
fn the_page_works_in_a_real_browser() {
    let project = equipped();
    project.write("src/a.rs", "// TODO: <img src=x onerror=alert(1)><b id=injected>bold</b>\n").fakes(json!({"m": {}}));
    let served = project.serve("--tools builtin --tools mcp.json");
    succeeds(&project, node().arg(script("page.cjs")).args([&format!("http://{}", served.address), PERSON, AGENT]));
    assert!(project.read("notes.txt").starts_with("src/a.rs:1:// TODO: <img") && !project.has("todo.txt"));
    assert_eq!(project.calls("m").iter().filter(|call| call.starts_with("die")).count(), 1);
}
