//! What a ComfyUI lacks is said before approval, and what it would accept is not refused.

use image::ImageEncoder;
use image::codecs::png::PngEncoder;
use serde_json::json;

use crate::support::Project;
use crate::support::comfy::{Comfy, pattern};
use crate::support::http::free_address;

/// With `COMFYUI_NODES`, the definitions are those of a real server.
#[test]
fn every_bundled_template_fits_the_servers_nodes() {
    let comfy = Comfy::start();
    let project = comfy.equip(Project::new());
    let checked = project.run("visual check --json").exits(0).json();
    let all = checked["templates"].as_array().unwrap();
    assert!(all.len() == 15 && all.iter().all(|one| one["missing"].is_null()), "{checked}");

    comfy.inside().parts.retain(|(_, file)| !file.contains("umt5"));
    project.run("visual check").exits(0).says("models/text_encoders");
    project.write("workflows/odd.json", json!({"1": {"class_type": "SaveHologram", "inputs": {}}}).to_string());
    project.run("visual check").exits(1).says("no node `SaveHologram`");
    assert!(comfy.inside().posted.is_empty());
}

#[test]
fn a_missing_model_or_mask_is_named_before_approval() {
    let comfy = Comfy::start();
    let project = comfy.equip(Project::new());
    project.run("visual run 'draw a fox'").exits(3).never_says("missing");
    project.run("visual run 'remove the car' --image photo.png").exits(3).says("a mask is missing for sg1");
    project.run("visual run 'remove the car' --image photo.png --mask mask.png").exits(3).never_says("missing");
    comfy.inside().checkpoints.clear();
    comfy.inside().parts.clear();
    project
        .run("visual run 'draw a fox, then make it dance'")
        .exits(3)
        .says("awaiting approval")
        .says("sd_xl_base_1.0.safetensors")
        .says("models/checkpoints")
        .says("models/diffusion_models");
}

#[test]
fn doctor_tries_comfyui_where_it_is_set_up() {
    let comfy = Comfy::start();
    let project = comfy.equip(Project::new());
    project.settings("[visual]\noutput = 'pictures'").run("doctor --offline").exits(0).says("can run all 15");
    comfy.inside().checkpoints.clear();
    project.run("doctor --offline").exits(0).says("visual check");
    let project = project.env("COMFYUI_BASE_URL", &free_address().to_string());
    project.run("doctor --offline").exits(1).says("cannot reach ComfyUI");
}

#[test]
fn a_workflows_idle_nodes_and_own_values_are_left_to_the_server() {
    let comfy = Comfy::start();
    let project = comfy.equip(Project::new());
    let graph = json!({
        "1": {"class_type": "LoadImage", "inputs": {"image": "old.png"}},
        "2": {"class_type": "SaveImage", "inputs": {"images": ["4", 0], "filename_prefix": "x"}},
        "3": {"class_type": "KSampler", "inputs": {}},
        "4": {"class_type": "BatchImagesNode", "inputs": {"images.image0": ["1", 0]}}});
    project.write("workflows/batch.json", graph.to_string()).run("visual check").exits(0);
}

#[test]
fn a_photo_is_judged_the_way_up_that_it_is_shown() {
    let project = Comfy::start().equip(Project::new());
    let upright = image::RgbImage::from_fn(64, 96, |x, y| image::Rgb(pattern(7)(x, y)));
    upright.save(project.path("upright.png")).unwrap();
    let mut encoder = PngEncoder::new(std::fs::File::create(project.path("phone.png")).unwrap());
    // One field, Orientation, whose 6 says to turn it clockwise.
    encoder.set_exif_metadata(b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0".to_vec()).unwrap();
    image::imageops::rotate270(&upright).write_with_encoder(encoder).unwrap();
    let args = json!({"image": "phone.png", "reference": "upright.png", "width": 64, "height": 96});
    project
        .steps(json!([{"id": "a", "tool": "evaluate", "args": args}]))
        .run("run --plan plan.json --tools builtin:visual --yes")
        .exits(0);
}
