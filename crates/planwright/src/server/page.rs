//! The page's files, which are inside the binary. They hold no data, and so need no token.

use axum::Router;
use axum::http::header;
use axum::routing::get;
use planwright_frontend::http::Server;

macro_rules! files {
    ($($name:literal),*) => {
        [("/", include_str!("../../page/index.html")), $((concat!("/", $name), include_str!(concat!("../../page/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = &files![
    "icon.svg",
    "style.css",
    "main.js",
    "api.js",
    "dom.js",
    "compose.js",
    "deciding.js",
    "doubts.js",
    "editing.js",
    "inputs.js",
    "json.js",
    "sheet.js",
    "stakes.js",
    "answers.js",
    "graph.js",
    "steps.js",
    "review.js",
    "run.js",
    "timeline.js",
    "typing.js",
    "lists.js",
    "gate.js"
];

pub fn serves(path: &str) -> bool {
    FILES.iter().any(|(own, _)| *own == path)
}

pub fn routes() -> Router<Server> {
    FILES.iter().fold(Router::new(), |router, (path, content)| {
        let kind = match path.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        router.route(path, get(([(header::CONTENT_TYPE, kind)], *content)))
    })
}
