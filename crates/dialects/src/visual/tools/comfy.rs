//! ComfyUI's HTTP routes and its WebSocket.

use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use planwright_core::digest::sha256;
use planwright_core::text::clip;
use planwright_net::http::{self, Purpose, root_cause};
use planwright_tools::call::CallError;
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::visual::settings::Settings;

const LARGEST_REPLY: usize = 1 << 30;
const REPLY_TIME: Duration = Duration::from_mins(2);

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// Whether the environment names a server.
pub fn is_named() -> bool {
    variable("COMFYUI_BASE_URL").is_some()
}

pub(super) fn address(settings: &Settings) -> String {
    let given = variable("COMFYUI_BASE_URL").or(settings.url.clone()).unwrap_or("127.0.0.1:8188".to_owned());
    format!("{}{}", if given.contains("://") { "" } else { "http://" }, given.trim().trim_end_matches('/'))
}

pub(super) enum Job {
    Absent,
    Waiting,
    Running,
    /// With its entry in the history.
    Ended(Value),
}

/// By a word of the capability. Anything else is a checkpoint.
pub(super) const FOLDERS: [(&str, &str); 6] = [
    ("lora", "loras"),
    ("vae", "vae"),
    ("upscal", "upscale_models"),
    ("controlnet", "controlnet"),
    ("encoder", "text_encoders"),
    ("diffusion_model", "diffusion_models"),
];

#[derive(Debug, thiserror::Error)]
pub enum ComfyError {
    #[error(transparent)]
    Http(#[from] http::HttpError),
    #[error("cannot reach ComfyUI at {place}: {cause}; start it, or set COMFYUI_BASE_URL")]
    Unreachable { place: String, cause: String },
    #[error("ComfyUI did not answer in time")]
    TimedOut,
    #[error("ComfyUI answered {route} with {status} {body}")]
    Refused { route: String, status: reqwest::StatusCode, body: String },
    #[error("the reply to {0} is not JSON, so this may not be ComfyUI")]
    NotJson(String),
    #[error("the list of models is no list of names")]
    BadModelList,
    #[error("the upload got no name")]
    UnnamedUpload,
}

impl planwright_tools::call::Failure for ComfyError {}

pub struct Comfy {
    base: String,
}

impl Comfy {
    pub fn of(settings: &Settings) -> Self {
        Self { base: address(settings) }
    }

    fn request(&self, method: Method, route: &str) -> Result<RequestBuilder, ComfyError> {
        let client = http::client(Purpose::of(&method))?;
        Ok(client.request(method, format!("{}{route}", self.base)).timeout(REPLY_TIME))
    }

    fn unreachable(&self, error: reqwest::Error) -> ComfyError {
        let place = self.base.rsplit('@').next().unwrap_or_default().to_owned();
        ComfyError::Unreachable { place, cause: root_cause(&error.without_url()) }
    }

    async fn bytes(&self, route: &str, request: RequestBuilder) -> Result<Vec<u8>, ComfyError> {
        let response = request.send().await.map_err(|error| self.unreachable(error))?;
        let (status, body) = (response.status(), http::read_body(response, LARGEST_REPLY).await?);
        if status.is_success() {
            Ok(body)
        } else {
            let body = clip(&String::from_utf8_lossy(&body), 300).into_owned();
            Err(ComfyError::Refused { route: route.to_owned(), status, body })
        }
    }

    async fn json(&self, route: &str, request: RequestBuilder) -> Result<Value, ComfyError> {
        serde_json::from_slice(&self.bytes(route, request).await?).map_err(|_| ComfyError::NotJson(route.to_owned()))
    }

    pub async fn get(&self, route: &str) -> Result<Value, ComfyError> {
        self.json(route, self.request(Method::GET, route)?).await
    }

    /// Each with its folder.
    pub async fn all_models(&self) -> Result<Vec<(&'static str, String)>, ComfyError> {
        let mut all: Vec<_> = self.models("checkpoints").await?.into_iter().map(|name| ("checkpoints", name)).collect();
        for (_, folder) in FOLDERS {
            all.extend(self.models(folder).await.unwrap_or_default().into_iter().map(|name| (folder, name)));
        }
        Ok(all)
    }

    pub(super) async fn models(&self, folder: &str) -> Result<Vec<String>, ComfyError> {
        serde_json::from_value(self.get(&format!("/models/{folder}")).await?).map_err(|_| ComfyError::BadModelList)
    }

    /// Returns the name that the server gave the file, which may not be the one that was asked for.
    pub(super) async fn upload(&self, extension: &str, bytes: Vec<u8>) -> Result<String, ComfyError> {
        let name = format!("planwright-{}.{extension}", &sha256(&bytes)[..16]);
        let form = Form::new().part("image", Part::bytes(bytes).file_name(name));
        let reply = self.json("/upload/image", self.request(Method::POST, "/upload/image")?.multipart(form)).await?;
        let (folder, name) =
            (reply["subfolder"].as_str().unwrap_or_default(), reply["name"].as_str().ok_or(ComfyError::UnnamedUpload)?);
        Ok(if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") })
    }

    pub(super) async fn download(&self, file: &Value) -> Result<Vec<u8>, ComfyError> {
        let query = ["filename", "subfolder", "type"].map(|name| (name, file[name].as_str().unwrap_or_default()));
        self.bytes("/view", self.request(Method::GET, "/view")?.query(&query)).await
    }

    /// The queue comes first, since a job moves from there to the history and never back.
    pub(super) async fn find(&self, id: &str) -> Result<Job, ComfyError> {
        let queue = self.get("/queue").await?;
        let holds = |list: &str| queue[list].as_array().is_some_and(|jobs| jobs.iter().any(|job| job[1] == id));
        Ok(if holds("queue_running") {
            Job::Running
        } else if holds("queue_pending") {
            Job::Waiting
        } else {
            self.get(&format!("/history/{id}")).await?.get_mut(id).map_or(Job::Absent, |entry| Job::Ended(entry.take()))
        })
    }

    /// Returns the id that the server knows the job by: an old one ignores ours.
    pub(super) async fn post(&self, id: &str, graph: &Value) -> Result<String, CallError> {
        let request =
            self.request(Method::POST, "/prompt")?.json(&json!({"prompt": graph, "prompt_id": id, "client_id": id}));
        let response = request.send().await.map_err(|error| {
            if error.is_connect() {
                self.unreachable(error).into()
            } else {
                CallError::Unknown(self.unreachable(error).to_string())
            }
        })?;
        let (status, body) = (
            response.status(),
            http::read_body(response, LARGEST_REPLY).await.map_err(|error| CallError::Unknown(error.to_string()))?,
        );
        let reply: Value = serde_json::from_slice(&body).unwrap_or_default();
        let said = |error: &Value| {
            ["message", "details"]
                .iter()
                .filter_map(|part| error[part].as_str())
                .filter(|text| !text.is_empty())
                .collect::<Vec<_>>()
                .join(": ")
        };
        let nodes = reply["node_errors"].as_object().into_iter().flatten();
        let faults: Vec<String> = nodes
            .flat_map(|(id, node)| {
                node["errors"].as_array().into_iter().flatten().map(move |error| format!("node {id}, {}", said(error)))
            })
            .collect();
        match reply["prompt_id"].as_str().filter(|_| status.is_success()) {
            Some(queued) if faults.is_empty() => Ok(queued.to_owned()),
            // The server has queued only the outputs that are valid, which is not the job that was asked for.
            Some(queued) => {
                self.cancel(queued).await;
                Err(format!("ComfyUI refused a part of the job: {}", faults.join("; ")).into())
            }
            None if http::leaves_doubt(status) => Err(CallError::Unknown(format!(
                "ComfyUI answered {status}: {}",
                clip(&String::from_utf8_lossy(&body), 300)
            ))),
            None if reply.is_null() => {
                Err(format!("ComfyUI refused the job with {status}: {}", clip(&String::from_utf8_lossy(&body), 300))
                    .into())
            }
            None => {
                Err(format!("ComfyUI refused the job: {}", [vec![said(&reply["error"])], faults].concat().join("; "))
                    .into())
            }
        }
    }

    /// False if the server could not be told. An old one interrupts whatever runs, so it is asked only if that is ours.
    pub(super) async fn cancel(&self, id: &str) -> bool {
        let tell =
            async |route: &str, body: Value| self.bytes(route, self.request(Method::POST, route)?.json(&body)).await;
        tell("/queue", json!({"delete": [id]})).await.is_ok()
            && match self.find(id).await {
                Ok(Job::Running) => tell("/interrupt", json!({"prompt_id": id})).await.is_ok(),
                found => found.is_ok(),
            }
    }

    /// The server's messages to this client. They only tell of progress, so without a socket there are simply none.
    pub(super) async fn listen(&self, client: &str) -> BoxStream<'static, Value> {
        let url = variable("COMFYUI_WS_URL").unwrap_or_else(|| format!("{}/ws", self.base.replacen("http", "ws", 1)));
        let connecting = tokio_tungstenite::connect_async(format!("{url}?clientId={client}"));
        let socket = tokio::time::timeout(Duration::from_secs(3), connecting).await.ok().and_then(Result::ok);
        let frames = futures::stream::iter(socket)
            .flat_map(|(socket, _)| socket)
            .take_while(|frame| std::future::ready(frame.is_ok()));
        let messages = frames.filter_map(async |frame| {
            serde_json::from_str(frame.ok().filter(|frame| frame.is_text())?.to_text().ok()?).ok()
        });
        messages.chain(futures::stream::pending()).boxed()
    }
}
