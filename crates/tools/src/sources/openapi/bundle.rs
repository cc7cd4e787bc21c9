//! Brings the files that a document refers to into it, so that every reference is local.

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::time::Duration;

use planwright_core::document::Document;
use planwright_core::limits::DOCUMENT_BYTES;
use planwright_net::http::{self, HttpError, Purpose};
use reqwest::Url;
use reqwest::header::HeaderMap;
use serde_json::{Map, Value, json};

use crate::files::{self, FileError};

/// The document's field for the files.
pub(super) const FILES: &str = "x-planwright-files";
/// In the place of a file that cannot be used, with the cause. Only what refers to it fails.
pub(super) const FAULT: &str = "x-planwright-fault";
const MOST_FILES: usize = 5_000;

#[derive(Debug, thiserror::Error)]
enum NotLoaded {
    #[error("{0} is neither in the document's folder nor in the project")]
    Outside(String),
    #[error("{0} is not where the document is, so it is not fetched")]
    Elsewhere(String),
    #[error("together the files are over the limit of {MOST_FILES}, or of {} MiB", DOCUMENT_BYTES >> 20)]
    TooMuch,
    #[error("{0} was answered with {1}")]
    Refused(String, reqwest::StatusCode),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Http(#[from] HttpError),
}

struct Bundle {
    root: Url,
    keys: HashMap<Url, String>,
    waiting: VecDeque<Url>,
    files: Map<String, Value>,
    bytes: usize,
}

impl Bundle {
    fn of(document: &mut Value, root: Url) -> Self {
        let (keys, waiting, files, bytes) = Default::default();
        let mut bundle = Self { root: root.clone(), keys, waiting, files, bytes };
        bundle.localise_in(document, &root);
        bundle
    }

    fn name_of(&self, file: &Url) -> String {
        self.root
            .make_relative(file)
            .unwrap_or_else(|| format!("{}{}", file.origin().ascii_serialization(), file.path()))
    }

    fn localise(&mut self, reference: &mut String, base: &Url) {
        let (file, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        if file.is_empty() && *base == self.root {
            return;
        }
        let Ok(file) = base.join(file) else { return };
        if file == self.root {
            return *reference = format!("#{fragment}");
        }
        if !self.keys.contains_key(&file) {
            // Tools' definitions hold the key, and approvals cover those, so it is the same wherever the files lie.
            let mut key = self.name_of(&file).replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', ".");
            while self.files.contains_key(&key) {
                key.push('.');
            }
            self.files.insert(key.clone(), Value::Null);
            self.keys.insert(file.clone(), key);
            self.waiting.push_back(file.clone());
        }
        *reference = format!("#/{FILES}/{}{fragment}", self.keys[&file]);
    }

    fn localise_in(&mut self, value: &mut Value, base: &Url) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.localise_in(item, base)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    match (key.as_str(), field) {
                        ("$ref", Value::String(reference)) => self.localise(reference, base),
                        ("discriminator", own) if own["mapping"].is_object() => {
                            for (_, target) in own["mapping"].as_object_mut().into_iter().flatten() {
                                // Otherwise it is a schema's name.
                                if let Value::String(reference) = target
                                    && (reference.contains(['/', '#'])
                                        || [".json", ".yaml", ".yml"].iter().any(|ending| reference.ends_with(ending)))
                                {
                                    self.localise(reference, base);
                                }
                            }
                        }
                        (_, field) => self.localise_in(field, base),
                    }
                }
            }
            _ => {}
        }
    }

    fn has_room(&self) -> Result<(), NotLoaded> {
        (self.keys.len() - self.waiting.len() <= MOST_FILES && self.bytes <= DOCUMENT_BYTES)
            .then_some(())
            .ok_or(NotLoaded::TooMuch)
    }

    fn add(&mut self, file: &Url, bytes: Result<Vec<u8>, NotLoaded>) {
        let name = self.name_of(file);
        let parsed = bytes.and_then(|bytes| {
            self.bytes += bytes.len();
            Ok(Document::parse(&name, &bytes).map_err(FileError::syntax(&name))?.value)
        });
        let mut value = parsed.unwrap_or_else(|cause| json!({FAULT: cause.to_string()}));
        self.localise_in(&mut value, file);
        self.files.insert(self.keys[file].clone(), value);
    }

    fn finish(self, document: &mut Value) {
        if let Some(fields) = document.as_object_mut().filter(|_| !self.files.is_empty()) {
            fields.insert(FILES.to_owned(), self.files.into());
        }
    }
}

/// A stranger's document must not get the user's other files into a prompt or a request.
pub fn add_files(document: &mut Value, path: &Path, project: &Path) {
    let Some((path, root)) =
        path.canonicalize().ok().and_then(|path| Some((path.clone(), Url::from_file_path(path).ok()?)))
    else {
        return;
    };
    let folders = [path.parent().map(Path::to_owned), project.canonicalize().ok()];
    let mut bundle = Bundle::of(document, root);
    while let Some(file) = bundle.waiting.pop_front() {
        let read = || {
            bundle.has_room()?;
            let path = file.to_file_path().map_err(|()| NotLoaded::Elsewhere(bundle.name_of(&file)))?;
            let path = path.canonicalize().map_err(FileError::cannot("read", &path))?;
            if !path.is_file() || !folders.iter().flatten().any(|folder| path.starts_with(folder)) {
                return Err(NotLoaded::Outside(bundle.name_of(&file)));
            }
            Ok(files::read_bytes(&path)?)
        };
        let bytes = read();
        bundle.add(&file, bytes);
    }
    bundle.finish(document);
}

/// Only from the document's own origin, since `headers` may hold a credential.
pub async fn add_fetched(document: &mut Value, url: &Url, headers: &HeaderMap) {
    let mut bundle = Bundle::of(document, url.clone());
    let mut is_reachable = Ok(());
    while let Some(file) = bundle.waiting.pop_front() {
        let fetch = async {
            bundle.has_room()?;
            if file.origin() != url.origin() {
                return Err(NotLoaded::Elsewhere(bundle.name_of(&file)));
            }
            is_reachable.clone().map_err(NotLoaded::Http)?;
            let request = http::client(Purpose::Read)?.get(file.clone()).headers(headers.clone());
            let response = request.timeout(Duration::from_secs(30)).send().await.map_err(HttpError::from)?;
            if !response.status().is_success() {
                return Err(NotLoaded::Refused(bundle.name_of(&file), response.status()));
            }
            Ok(http::read_body(response, DOCUMENT_BYTES).await?)
        };
        let bytes = fetch.await;
        // A server that has stopped answering is not waited for again with each file.
        if let Err(NotLoaded::Http(error)) = &bytes {
            is_reachable = Err(error.clone());
        }
        bundle.add(&file, bytes);
    }
    bundle.finish(document);
}
