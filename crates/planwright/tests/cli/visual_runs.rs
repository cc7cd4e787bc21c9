//! Each kind of sub-goal at work, against the stand-in.

use std::io::BufRead;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::comfy::{Comfy, pattern, png};
use crate::support::http::{Server, reply};
use crate::support::provider::{MODELS, Provider, says};
use crate::support::served::{AGENT, PERSON};
use crate::support::{Project, Ran, eventually};

fn studio() -> (Comfy, Project) {
    let comfy = Comfy::start();
    let project = comfy.equip(Project::new());
    (comfy, project)
}

/// Runs one step of a kind.
fn step(project: &Project, kind: &str, args: Value) -> Ran {
    project
        .steps(json!([{"id": "a", "tool": kind, "args": args}]))
        .run("run --plan plan.json --tools builtin:visual --yes --json")
}

fn output(ran: Ran) -> Value {
    ran.exits(0).step("a")["output"].take()
}

fn workflow(saver: &str) -> String {
    let inputs = json!({"images": ["1", 0], "filename_prefix": "x", "codec": "vp9", "fps": 8, "crf": 30});
    json!({"1": {"class_type": "LoadImage", "inputs": {"image": "old.png"}}, "2": {"class_type": saver, "inputs": inputs}}).to_string()
}

#[test]
fn three_clauses_go_from_words_to_saved_images() {
    let (comfy, project) = studio();
    let words = "generate a cyberpunk portrait at 1024x1024, then replace the background with a neon street, then preserve the face across a style transfer";
    project.run(&format!("visual run '{words}' --yes")).exits(3).says("white over the background");
    project.on_run("answer RUN sg2 mask.png").exits(3);
    let ran = project.on_run("answer RUN sg4 mask.png --json").exits(0);
    for id in ["sg1", "sg2", "sg3", "sg4"] {
        assert!(project.has(ran.step(id)["output"]["image"].as_str().unwrap()));
    }
    assert!(ran.step("sg1-check")["error"].as_str().unwrap().contains("its size is 64x64"));
    for id in ["sg2-check", "sg3-check", "sg4-check"] {
        assert_eq!(
            json!([ran.step(id)["output"]["pass"], ran.step(id)["output"]["evaluator"]]),
            json!([true, "pixels"]),
            "{}",
            ran.stdout
        );
    }
    let posted = &comfy.inside().posted;
    assert_eq!(
        json!(posted.iter().map(|graph| &graph["3"]["inputs"]["denoise"]).collect::<Vec<_>>()),
        json!([1.0, 1.0, 0.45, 0.25])
    );
    assert_eq!(
        json!([posted[0]["4"]["inputs"]["ckpt_name"], posted[1]["6"]["inputs"]["text"]]),
        json!(["sd_xl_base_1.0.safetensors", "a neon street"])
    );
}

#[test]
fn later_turns_use_earlier_results_and_the_users_own_workflows() {
    let (comfy, project) = studio();
    project
        .write("workflows/dance.json", workflow("SaveWEBM"))
        .write("workflows/ui.json", r#"{"nodes": [], "links": []}"#);
    let turn =
        |words: &str| project.run(&format!("visual run '{words}' --yes --json")).exits(0).step("sg1")["output"].take();
    let hero = turn("draw a knight and call it hero");
    let other = turn("draw a knight");
    assert_ne!(hero["seed"], other["seed"]);
    assert_eq!(turn("and now make it a watercolour")["before"], other["image"]);
    assert_eq!(turn("remove the sword from hero using mask mask.png")["before"], hero["image"]);
    assert!(turn("and then make it dance")["file"].as_str().unwrap().ends_with("/sg1.webm"));
    project.run("tools --tools builtin:visual").exits(0).says("workflow__dance").says("Export (API)");
    project.run("tools --tools workflows/ui.json").exits(2).says("Export (API)");
    project.write("workflows/finder.json", workflow("SaveImage")).settings("[visual]\nmask_workflow = 'finder'");
    let before = comfy.inside().posted.len();
    assert!(turn("replace the background of photo.png with fog")["mask"].as_str().unwrap().ends_with("sg1+mask.png"));
    assert_eq!(comfy.inside().posted.len(), before + 2);
}

#[test]
fn a_video_is_saved_and_shown_and_never_taken_for_a_picture() {
    let (comfy, project) = studio();
    project.run("visual run 'generate then adjust the light' --yes").exits(3).says("What should it show?");
    project.on_run("answer RUN sg1 'a red barn'").exits(3);
    let lit = project.on_run("answer RUN sg2 'evening light' --json").exits(0).step("sg2")["output"].take();
    let danced = project.run("visual run 'and then make it dance' --yes --json").exits(0).step("sg1")["output"].take();
    let video = danced["video"].as_str().unwrap();
    assert!(video.ends_with(".mp4") && project.has(video) && danced["image"].is_null(), "{danced}");
    assert_eq!(danced["before"], lit["image"]);
    let brief = project.serve("").get(&format!("runs/{}/brief", project.last_run().unwrap()));
    assert_eq!(brief["steps"][0]["media"][0]["type"], "video/mp4");

    let posted = comfy.inside().posted.len();
    project.run("visual run 'and now invert the colours' --yes").exits(2).says("is a video");
    project.run("visual run 'make a video of a fox, then make it a watercolour' --yes").exits(2).says("is a video");
    step(&project, "comfyui_execute", json!({"capability": "transferring-styles", "prompt": "ink", "image": video}))
        .exits(1)
        .says("is a video");
    assert_eq!(comfy.inside().posted.len(), posted);
}

#[test]
fn two_pictures_are_composed() {
    let (comfy, project) = studio();
    project.write("sofa.png", png(64, pattern(3)));
    project
        .run("visual run 'put the dog on the sofa of the second picture' --image photo.png --image sofa.png --yes")
        .exits(0);
    let inside = comfy.inside();
    let uploaded = |node: &str| &inside.files[inside.posted[0][node]["inputs"]["image"].as_str().unwrap()];
    assert!([uploaded("10"), uploaded("11")] == [&png(64, pattern(7)), &png(64, pattern(3))]);
}

#[test]
fn in_any_plan_a_workflow_takes_the_last_result() {
    let (_comfy, project) = studio();
    project
        .write("workflows/invert.json", workflow("SaveImage"))
        .write("workflows/invert.md", "Invert the colours of a picture.")
        .write("workflows/upscale.json", workflow("SaveImage"))
        .write("workflows/upscale.md", "Upscale a picture.");
    let plan =
        project.run("plan --tools builtin:visual --json 'invert the colours of photo.png, then upscale it'").exits(0);
    assert_eq!(plan.column("steps", "tool"), "workflow__invert workflow__upscale");
    assert_eq!(
        json!([plan.step("s1")["args"]["image"], plan.step("s2")["args"]["image"]]),
        json!(["photo.png", {"$from": "s1", "path": "/image"}])
    );
}

#[test]
fn each_failure_names_its_cause() {
    let (comfy, project) = studio();
    project.write("broken.png", "no picture").write("workflows/odd.json", workflow("SaveHologram"));
    let generate = |more: Value| {
        let mut args = json!({"capability": "generating-images", "prompt": "a fox"});
        args.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        step(&project, "comfyui_execute", args).exits(1)
    };
    generate(json!({"checkpoint": "absent.safetensors"})).says("a model is missing").says("sd15.ckpt");
    generate(json!({"params": {"steps": 0, "sampler_name": "nope"}}))
        .says("must be from 1")
        .says("which the server does not have");
    generate(json!({"template": "odd", "image": "photo.png"})).says("no node `SaveHologram`");
    assert!(comfy.inside().posted.is_empty());
    generate(json!({"capability": "transferring-styles", "image": "broken.png"}))
        .says("failed in LoadImage (node 10)")
        .says("cannot identify");
    comfy.inside().refuses_part = true;
    comfy.inside().is_paused = true;
    generate(json!({})).says("refused a part");
    assert!(comfy.inside().queue.is_empty());
    let closed = crate::support::http::free_address();
    Project::new()
        .env("COMFYUI_BASE_URL", &closed.to_string())
        .run("visual run 'draw a fox' --yes")
        .exits(1)
        .says("cannot reach ComfyUI");
}

#[test]
fn after_a_crash_the_job_is_found_and_not_posted_again() {
    for (signal, ends_meanwhile, is_forgotten) in [
        (Signal::KILL, false, false),
        (Signal::KILL, true, false),
        (Signal::INT, false, false),
        (Signal::KILL, false, true),
    ] {
        let (comfy, project) = studio();
        comfy.inside().is_paused = true;
        let running = project.start("visual run 'draw a fox' --yes");
        eventually("the job was confirmed", || project.stored_text().contains("posted "));
        // The log may hold those words a moment before their commit, which a writer has to wait for.
        rusqlite::Connection::open(project.path(".planwright/planwright.db"))
            .unwrap()
            .execute_batch("BEGIN IMMEDIATE; ROLLBACK")
            .unwrap();
        running.signal(signal);
        running.wait();
        if is_forgotten {
            comfy.inside().queue.clear();
            project.on_run("resume RUN").exits(3).says("no longer knows the job");
            continue;
        }
        let resuming = (!ends_meanwhile).then(|| project.start(&format!("resume {}", project.last_run().unwrap())));
        comfy.inside().is_paused = false;
        eventually("the job ended", || comfy.inside().queue.is_empty());
        resuming.map_or_else(|| project.on_run("resume RUN"), |resuming| resuming.wait()).exits(0);
        assert_eq!(comfy.inside().posted.len(), 1);
    }
}

#[test]
fn cancelling_stops_our_job_and_no_one_elses() {
    for is_behind_another in [false, true] {
        let (comfy, project) = studio();
        comfy.inside().is_paused = true;
        comfy.inside().queue.extend(is_behind_another.then(|| ("theirs".to_owned(), json!({}))));
        let running = project.start("visual run 'draw a fox' --yes");
        eventually("the job was posted", || !comfy.inside().posted.is_empty());
        project.on_run("cancel RUN").exits(0);
        running.wait().exits(1);
        let inside = comfy.inside();
        assert_eq!((inside.queue.len(), inside.interrupts.len()), if is_behind_another { (1, 0) } else { (0, 1) });
    }
}

#[test]
fn evaluate_looks_at_the_picture() {
    let (_comfy, project) = studio();
    let (old, new) = (pattern(7), pattern(99));
    project
        .write("blank.png", png(64, |_, _| [9; 3]))
        .write("left.png", png(64, |x, y| if x < 32 { new(x, y) } else { old(x, y) }))
        .write("all.png", png(64, &new));
    let edit = |image: &str| {
        step(
            &project,
            "evaluate",
            json!({"image": image, "before": "photo.png", "mask": "mask.png", "instruction": "a fox"}),
        )
    };
    assert!(output(edit("left.png"))["unjudged"][0].as_str().unwrap().contains("vision_model"));
    edit("blank.png").exits(1).says("is blank");
    edit("photo.png").exits(1).says("inside the mask is 0.0%");
    edit("all.png").exits(1).says("outside the mask");
    assert_eq!(
        output(step(
            &project,
            "evaluate",
            json!({"image": "left.png", "reference": "photo.png", "keep": "mask.png", "must_pass": false})
        ))["pass"],
        false
    );
    step(&project, "evaluate", json!({"image": "left.png", "reference": "all.png", "keep": "mask.png"})).exits(0);
}

#[test]
fn a_vision_model_is_shown_the_picture_and_a_failure_can_be_planned_again() {
    let comfy = Comfy::start();
    for model in [MODELS[0], MODELS[1], MODELS[4]] {
        let again = json!({"steps": [{"id": "s2", "tool": "comfyui_execute", "args": {"capability": "generating-images", "prompt": "a fox"}}], "gaps": []});
        let provider = Provider::playing([says(json!({"reason": "It is a dog.", "pass": false})), says(again)]);
        let project = comfy.equip(provider.project());
        project.settings(&format!("[visual]\nvision_model = '{model}'"));
        step(&project, "evaluate", json!({"image": "photo.png", "instruction": "a fox"})).exits(1).says("It is a dog.");
        assert!(provider.requests()[0].to_string().contains("/9j/"), "no JPEG was sent");
        project.on_run(&format!("resume RUN --replan --model {model}")).exits(3).says("Revision 1");
        project.on_run(&format!("approve RUN --model {model}")).exits(0);
    }
}

#[test]
fn a_download_needs_leave_a_listed_source_and_the_right_hash() {
    let hub = Server::start(|_, _| reply(200, "weights"));
    let project = Project::new().env("HF_ENDPOINT", &hub.url);
    let right = "9a129038d9a00aed0cf6a7ea059ca50a813449061ab87848cf1a13eafdf33b2c";
    let download = |repo: &str, hash: &str| {
        step(
            &project,
            "model_download",
            json!({"capability": "lora", "repo": repo, "file": "a.safetensors", "sha256": hash}),
        )
    };
    download("good/a", right).exits(1).says("is off");
    project.settings("[visual]\nallow_model_download = true\ndownload_sources = ['good/*']\nmodels_dir = 'models'");
    for repo in ["bad/a", "good/../bad/a"] {
        download(repo, right).exits(1).says("download_sources");
    }
    assert!(hub.seen().is_empty());
    download("good/a", &"0".repeat(64)).exits(1).says("not kept");
    assert_eq!(project.shell("ls -A models/loras"), "");
    download("good/a", right).exits(0);
    assert_eq!(
        (project.read("models/loras/a.safetensors").as_str(), hub.seen()[0].target.as_str()),
        ("weights", "/good/a/resolve/main/a.safetensors")
    );
}

#[test]
fn searches_versions_and_waits_work() {
    let (_comfy, project) = studio();
    assert_eq!(output(step(&project, "workflow_search", json!({"query": "knit socks"})))["results"], json!([]));
    step(&project, "model_resolve", json!({"capability": "upscale"})).exits(1).says("it has none");
    let saved = output(step(&project, "checkpoint", json!({"image": "photo.png"})));
    let original = std::fs::read(project.path("photo.png")).unwrap();
    project.write("photo.png", "lost");
    let restored = output(step(&project, "checkpoint", json!({"restore": saved["version_id"]})));
    assert_eq!(std::fs::read(project.path(restored["image"].as_str().unwrap())).unwrap(), original);

    project.write("hits.json", r#"{"results": [{"url": "https://a.example/w"}]}"#);
    let subgoals = json!([
        {"id": "sg1", "kind": "mcp_tool", "inputs": {"tool": "read_file", "args": {"path": "hits.json"}}},
        {"id": "sg2", "kind": "workflow_search", "inputs": {"query": "swap a backdrop", "web": "state://sg1/result"}, "depends_on": ["sg1"]},
        {"id": "sg3", "kind": "wait_user", "inputs": {"question": "template://sg2/best"}, "depends_on": ["sg2"]}]);
    let plan = json!({"plan_id": "p", "task_id": "t", "user_instruction": "", "execution_order": ["sg1", "sg2", "sg3"], "subgoals": subgoals});
    let ran = project.pipe("visual run --plan - --yes --json", plan.to_string()).exits(3);
    assert_eq!(
        json!([ran.step("sg2")["output"]["results"][1]["trust_tier"], ran.step("sg3")["questions"][0]["question"]]),
        json!(["web_unverified", "replace-background"])
    );
    project.on_run("answer RUN sg3 yes").exits(0);
}

#[test]
fn the_route_streams_the_plan_the_wait_and_progress() {
    let (comfy, project) = studio();
    let served = project.serve("");
    assert_eq!(
        served.call(AGENT, "POST /api/chat/invoke", json!({"instruction": "knit a sock"})).is(422)["code"],
        "no_match"
    );
    let stream = served.open(
        "POST /api/chat/invoke",
        &[&format!("Authorization: Bearer {AGENT}")],
        r#"{"instruction": "draw a fox", "task_id": "t"}"#,
    );
    let mut events =
        stream.lines().filter_map(|line| serde_json::from_str::<Value>(line.unwrap().strip_prefix("data: ")?).ok());
    let [plan, waits] = [(); 2].map(|()| events.next().unwrap());
    assert_eq!(json!([plan["plan"]["task_id"], waits["type"]]), json!(["t", "awaiting_approval"]));
    let run = plan["run"].as_str().unwrap();
    assert!(comfy.inside().posted.is_empty());
    comfy.inside().is_paused = true;
    served.call(PERSON, &format!("POST runs/{run}/approve"), Value::Null).is(200);
    assert_eq!(events.find(|event| event["type"] == "progress").unwrap()["note"], "50%");
    comfy.inside().is_paused = false;
    let done = events.last().unwrap();
    assert_eq!(
        json!([done["status"], done["task_state"]["named_outputs"]["latest"]]),
        json!(["succeeded", format!("images/{run}/sg1.png")])
    );
    assert_eq!(served.get(&format!("runs/{run}/brief"))["steps"][0]["media"][0]["type"], "image/png");
    let mut head = String::new();
    served.open(&format!("GET /api/v1/runs/{run}/media?step=sg1&token={AGENT}"), &[], "").read_line(&mut head).unwrap();
    assert!(head.contains("200"));
}
