//! A stand-in for ComfyUI that has its traps. It paints patterns, and honours masks.
//!
//! Where `COMFYUI_NODES` names a recorded reply to `/object_info`, those definitions are served instead of our own.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::body::Bytes;
use axum::extract::{Path, Query, State, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use image::{Rgb, RgbImage};
use serde_json::{Value, json};
use tokio::sync::broadcast;

use super::Project;

#[derive(Default)]
pub struct Inside {
    pub checkpoints: Vec<&'static str>,
    /// The models for video and for composing, each after its folder.
    pub parts: Vec<(&'static str, &'static str)>,
    /// Every graph that was posted, repeats included.
    pub posted: Vec<Value>,
    pub queue: Vec<(String, Value)>,
    pub history: HashMap<String, Value>,
    pub files: HashMap<String, Vec<u8>>,
    /// The bodies of `/interrupt`.
    pub interrupts: Vec<Value>,
    pub is_paused: bool,
    /// Only a part of each job is valid.
    pub refuses_part: bool,
}

impl Inside {
    fn models(&self, folder: &str) -> Vec<&'static str> {
        let parts = self.parts.iter().filter(|(own, _)| *own == folder).map(|(_, file)| *file);
        if folder == "checkpoints" { self.checkpoints.clone() } else { parts.collect() }
    }
}

#[derive(Clone)]
pub struct Comfy {
    pub url: String,
    inside: Arc<Mutex<Inside>>,
    messages: broadcast::Sender<Value>,
}

pub fn png(side: u32, paint: impl Fn(u32, u32) -> [u8; 3]) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    RgbImage::from_fn(side, side, |x, y| Rgb(paint(x, y))).write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

pub fn pattern(seed: u32) -> impl Fn(u32, u32) -> [u8; 3] {
    move |x, y| {
        [0, 1, 2].map(|channel| {
            (((x / 8 + 1) * (y / 8 + 3) + channel).wrapping_mul(seed | 1).wrapping_mul(2_654_435_761) >> 24) as u8
        })
    }
}

fn definitions(inside: &Inside) -> Value {
    let recorded =
        std::env::var_os("COMFYUI_NODES").map(|path| serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap());
    let mut all: Value = recorded.unwrap_or_else(|| {
        let classes = [
            ("CheckpointLoaderSimple", "", "MODEL CLIP VAE"),
            ("CLIPTextEncode", "text:STRING clip:CLIP", "CONDITIONING"),
            ("FluxGuidance", "conditioning:CONDITIONING", "CONDITIONING"),
            ("EmptyLatentImage", "", "LATENT"),
            ("EmptySD3LatentImage", "", "LATENT"),
            ("KSampler", "model:MODEL positive:CONDITIONING negative:CONDITIONING latent_image:LATENT", "LATENT"),
            ("VAEEncode", "pixels:IMAGE vae:VAE", "LATENT"),
            ("VAEEncodeForInpaint", "pixels:IMAGE vae:VAE mask:MASK", "LATENT"),
            ("SetLatentNoiseMask", "samples:LATENT mask:MASK", "LATENT"),
            ("VAEDecode", "samples:LATENT vae:VAE", "IMAGE"),
            ("ImageCompositeMasked", "destination:IMAGE source:IMAGE", "IMAGE"),
            ("ImageInvert", "image:IMAGE", "IMAGE"),
            ("ImageBlend", "image1:IMAGE image2:IMAGE", "IMAGE"),
            ("ImageStitch", "image1:IMAGE", "IMAGE"),
            ("ImageRGBToYUV", "image:IMAGE", "IMAGE IMAGE IMAGE"),
            ("ImageYUVToRGB", "Y:IMAGE U:IMAGE V:IMAGE", "IMAGE"),
            ("EmptyImage", "", "IMAGE"),
            ("GetImageSize", "image:IMAGE", "INT INT INT"),
            ("UNETLoader", "", "MODEL"),
            ("CLIPLoader", "", "CLIP"),
            ("DualCLIPLoader", "", "CLIP"),
            ("VAELoader", "", "VAE"),
            ("ModelSamplingSD3", "model:MODEL", "MODEL"),
            ("ConditioningZeroOut", "conditioning:CONDITIONING", "CONDITIONING"),
            ("ReferenceLatent", "conditioning:CONDITIONING", "CONDITIONING"),
            ("FluxKontextImageScale", "image:IMAGE", "IMAGE"),
            ("Wan22ImageToVideoLatent", "vae:VAE", "LATENT"),
            ("CreateVideo", "images:IMAGE", "VIDEO"),
            ("SaveVideo", "video:VIDEO", ""),
            ("LoadImage", "", "IMAGE MASK"),
            ("LoadImageMask", "", "MASK"),
            ("SaveImage", "images:IMAGE", ""),
            ("SaveWEBM", "images:IMAGE", ""),
        ];
        let class = |(name, inputs, outputs): (&str, &str, &str)| {
            let required: Value = inputs
                .split_whitespace()
                .filter_map(|input| input.split_once(':'))
                .map(|(name, kind)| (name, json!([kind])))
                .collect();
            (
                name.to_owned(),
                json!({"input": {"required": required}, "output": outputs.split_whitespace().collect::<Vec<_>>(), "output_node": name.starts_with("Save")}),
            )
        };
        let mut all: Value = classes.into_iter().map(class).collect();
        all["KSampler"]["input"]["required"]["steps"] = json!(["INT", {"min": 1, "max": 10000}]);
        all["KSampler"]["input"]["required"]["sampler_name"] = json!(["COMBO", {"options": ["euler"]}]);
        all["LoadImage"]["input"]["required"]["image"] = json!([[], {"image_upload": true}]);
        all
    });
    all["CheckpointLoaderSimple"]["input"]["required"]["ckpt_name"] = json!([inside.checkpoints]);
    // Newer than the recording.
    all["BatchImagesNode"] = json!({"input": {"required": {"images": ["COMFY_AUTOGROW_V3", {}]}}, "output": ["IMAGE"]});
    for (class, input, folder) in [
        ("UNETLoader", "unet_name", "diffusion_models"),
        ("CLIPLoader", "clip_name", "text_encoders"),
        ("DualCLIPLoader", "clip_name1", "text_encoders"),
        ("DualCLIPLoader", "clip_name2", "text_encoders"),
        ("VAELoader", "vae_name", "vae"),
    ] {
        all[class]["input"]["required"][input] = json!([inside.models(folder)]);
    }
    all
}

/// The picture that a node gives. A sampler leaves its input as far as `denoise` says. It paints by the job's number,
/// since seeds are random and the pixel checks must see the same pictures every time.
fn picture(inside: &Inside, graph: &Value, id: &str) -> Result<RgbImage, String> {
    let inputs = &graph[id]["inputs"];
    let linked = |name: &str| picture(inside, graph, inputs[name][0].as_str().unwrap());
    let mix = |under: RgbImage, over: &dyn Fn(u32, u32) -> ([u8; 3], f64)| {
        RgbImage::from_fn(64, 64, |x, y| {
            let (colour, share) = over(x, y);
            Rgb([0, 1, 2]
                .map(|at| (f64::from(under.get_pixel(x, y)[at]) * (1.0 - share) + f64::from(colour[at]) * share) as u8))
        })
    };
    Ok(match graph[id]["class_type"].as_str().unwrap() {
        "LoadImage" | "LoadImageMask" => {
            let bytes = inside.files.get(inputs["image"].as_str().unwrap()).ok_or(id)?;
            image::load_from_memory(bytes).map_err(|_| id)?.to_rgb8()
        }
        "KSampler" => {
            let paint = pattern(11 + 2 * inside.history.len() as u32);
            mix(linked("latent_image")?, &|x, y| (paint(x, y), inputs["denoise"].as_f64().unwrap()))
        }
        "ImageCompositeMasked" => {
            let (source, mask) = (linked("source")?, linked("mask")?);
            mix(linked("destination")?, &|x, y| (source.get_pixel(x, y).0, f64::from(mask.get_pixel(x, y)[0]) / 255.0))
        }
        "ImageInvert" => {
            let mut picture = linked("image")?;
            image::imageops::invert(&mut picture);
            picture
        }
        _ => ["samples", "pixels", "images", "image", "image1", "video", "start_image", "Y"]
            .into_iter()
            .find(|name| inputs[name].is_array())
            .map_or(Ok(RgbImage::new(64, 64)), linked)?,
    })
}

impl Comfy {
    pub fn start() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let inside = Inside {
            checkpoints: vec!["sd15.ckpt", "sd_xl_base_1.0.safetensors", "flux1-dev.safetensors"],
            parts: vec![
                ("diffusion_models", "wan/wan2.2_ti2v_5B_fp8.safetensors"),
                ("diffusion_models", "flux1-kontext-dev.safetensors"),
                ("text_encoders", "umt5_xxl_fp16.safetensors"),
                ("text_encoders", "clip_l.safetensors"),
                ("text_encoders", "t5xxl_fp16.safetensors"),
                ("vae", "wan2.2_vae.safetensors"),
                ("vae", "ae.safetensors"),
            ],
            ..Inside::default()
        };
        let comfy = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            inside: Arc::new(Mutex::new(inside)),
            messages: broadcast::Sender::new(64),
        };
        let routes = Router::new()
            .route("/object_info", get(async |State(comfy): State<Self>| Json(definitions(&comfy.inside()))))
            .route(
                "/models/{folder}",
                get(async |State(comfy): State<Self>, Path(folder): Path<String>| Json(comfy.inside().models(&folder))),
            )
            .route(
                "/history/{id}",
                get(async |State(comfy): State<Self>, Path(id): Path<String>| {
                    Json(comfy.inside().history.get(&id).map_or(json!({}), |entry| json!({&id: entry})))
                }),
            )
            .route(
                "/view",
                get(async |State(comfy): State<Self>, Query(asked): Query<HashMap<String, String>>| {
                    comfy.inside().files.get(&asked["filename"]).cloned().ok_or(StatusCode::NOT_FOUND)
                }),
            )
            .route(
                "/queue",
                get(queue).post(async |State(comfy): State<Self>, Json(body): Json<Value>| {
                    let mut inside = comfy.inside();
                    let running = inside.queue.first().map(|(id, _)| id.clone());
                    inside.queue.retain(|(id, _)| Some(id) == running.as_ref() || body["delete"][0] != *id);
                }),
            )
            .route("/interrupt", post(interrupt))
            .route("/upload/image", post(upload))
            .route("/prompt", post(prompt))
            .route("/ws", get(socket))
            .with_state(comfy.clone());
        let worker = comfy.clone();
        super::http::serve(listener, routes);
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(std::time::Duration::from_millis(30));
                worker.work();
            }
        });
        comfy
    }

    pub fn inside(&self) -> MutexGuard<'_, Inside> {
        self.inside.lock().unwrap()
    }

    /// With `photo.png`, and `mask.png`, which is white on the left.
    pub fn equip(&self, project: Project) -> Project {
        project
            .write("photo.png", png(64, pattern(7)))
            .write("mask.png", png(64, |x, _| [if x < 32 { 255 } else { 0 }; 3]));
        project.env("COMFYUI_BASE_URL", &self.url)
    }

    fn work(&self) {
        let mut inside = self.inside();
        let Some((id, graph)) = inside.queue.first().cloned() else { return };
        let _ = self.messages.send(json!({"type": "progress", "data": {"value": 1, "max": 2, "prompt_id": id}}));
        if inside.is_paused {
            return;
        }
        let (node, saver) = graph
            .as_object()
            .unwrap()
            .iter()
            .find(|(_, node)| node["class_type"].as_str().unwrap().starts_with("Save"))
            .unwrap();
        let entry = match picture(&inside, &graph, node) {
            Ok(painted) => {
                let name = format!(
                    "../out_{}.{}",
                    inside.files.len(),
                    match saver["class_type"].as_str() {
                        Some("SaveWEBM") => "webm",
                        Some("SaveVideo") => "mp4",
                        _ => "png",
                    }
                );
                inside.files.insert(name.clone(), png(64, |x, y| painted.get_pixel(x, y).0));
                json!({"outputs": {node: {"images": [{"filename": name, "subfolder": "", "type": "output"}], "animated": [false]}}, "status": {"status_str": "success", "completed": true, "messages": []}})
            }
            Err(node) => failed(
                "execution_error",
                json!({"node_id": node, "node_type": "LoadImage", "exception_type": "PIL.UnidentifiedImageError", "exception_message": "cannot identify image file\n"}),
            ),
        };
        inside.queue.remove(0);
        inside.history.insert(id, entry);
        let _ = self.messages.send(json!({"type": "executing", "data": {"node": null}}));
    }
}

fn failed(event: &str, data: Value) -> Value {
    json!({"outputs": {}, "status": {"status_str": "error", "completed": false, "messages": [[event, data]]}})
}

async fn queue(State(comfy): State<Comfy>) -> Json<Value> {
    let jobs: Vec<Value> = comfy.inside().queue.iter().map(|(id, graph)| json!([0, id, graph])).collect();
    let (running, pending) = jobs.split_at(jobs.len().min(1));
    Json(json!({"queue_running": running, "queue_pending": pending}))
}

/// As an old server does, it stops whatever is running.
async fn interrupt(State(comfy): State<Comfy>, Json(body): Json<Value>) {
    let mut inside = comfy.inside();
    inside.interrupts.push(body);
    let (id, _) = inside.queue.remove(0);
    inside.history.insert(id, failed("execution_interrupted", json!({})));
}

/// Every upload is renamed.
async fn upload(State(comfy): State<Comfy>, body: Bytes) -> Json<Value> {
    let start = body.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap() + 4;
    let end = body.windows(4).rposition(|bytes| bytes == b"\r\n--").unwrap();
    let mut inside = comfy.inside();
    let name = format!("in ({}).png", inside.files.len());
    inside.files.insert(name.clone(), body[start..end].to_vec());
    Json(json!({"name": name, "subfolder": "", "type": "input"}))
}

async fn prompt(State(comfy): State<Comfy>, Json(body): Json<Value>) -> Response {
    let (id, mut inside) = (body["prompt_id"].as_str().unwrap().to_owned(), comfy.inside());
    if body["prompt"].get("nodes").is_some() {
        return (StatusCode::INTERNAL_SERVER_ERROR, "500 Internal Server Error").into_response();
    }
    if uuid::Uuid::parse_str(&id).is_ok_and(|parsed| parsed.to_string() == id) {
        inside.posted.push(body["prompt"].clone());
        inside.queue.push((id.clone(), body["prompt"].clone()));
        let errors = if inside.refuses_part {
            json!({"9": {"errors": [{"message": "Custom validation failed", "details": "odd"}]}})
        } else {
            json!({})
        };
        return Json(json!({"prompt_id": id, "number": 0, "node_errors": errors})).into_response();
    }
    (
        StatusCode::BAD_REQUEST,
        Json(json!({"error": {"type": "invalid_prompt_id", "message": "not a UUID"}, "node_errors": {}})),
    )
        .into_response()
}

async fn socket(State(comfy): State<Comfy>, upgrade: WebSocketUpgrade) -> Response {
    let mut messages = comfy.messages.subscribe();
    upgrade.on_upgrade(async move |mut socket| {
        let _ = socket.send(vec![0, 0, 0, 1].into()).await;
        let _ = socket.send(r#"{"type": "novelty"}"#.into()).await;
        while let Ok(message) = messages.recv().await
            && socket.send(message.to_string().into()).await.is_ok()
        {}
    })
}
