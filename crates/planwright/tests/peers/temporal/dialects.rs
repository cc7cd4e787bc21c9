//! Image work and coding tasks, each on the one machine that has what it needs.

use super::{Server, machine_like};
use crate::support::coding::{feature, task};
use crate::support::comfy::Comfy;

#[test]
fn a_gpu_machine_paints_and_a_build_machine_codes() {
    let (server, comfy) = (Server::start(), Comfy::start());
    let client = server
        .client(&format!("[visual]\nurl = '{}'\n[code]\nagent = 'touch $PLANWRIGHT_TASK'\ncheck = 'true'", comfy.url));
    let [client, painter, builder] = [machine_like(&client), machine_like(&client), machine_like(&client)]
        .map(|project| project.env("COMFYUI_BASE_URL", &comfy.url));
    builder.shell("git init -q -b main; git commit -q --allow-empty -m first");
    let _workers = [painter.start("worker --tools builtin:visual"), builder.start("worker --tools builtin:code")];

    let painted = client.run("visual run 'draw a fox, then make it a watercolour' --yes --json").exits(0);
    let image = painted.step("sg2")["output"]["image"].take();
    assert!(painter.has(image.as_str().unwrap()) && !client.has("images") && !builder.has("images"));

    client.write("tasks.json", feature([task("a", &[]), task("b", &["a"])]).to_string());
    let run = super::id(&client.run("code run --plan tasks.json --yes --json").exits(0));
    assert_eq!(builder.shell(&format!("git ls-tree --name-only planwright/{run}")), "a\nb");
}
