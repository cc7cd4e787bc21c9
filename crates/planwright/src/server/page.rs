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
    "acting.js",
    "address.js",
    "api.js",
    "dom.js",
    "fields.js",
    "json.js",
    "loading.js",
    "main.js",
    "state.js",
    "lists/gate.js",
    "lists/plans.js",
    "lists/runs.js",
    "lists/search.js",
    "lists/tools.js",
    "plan/compose.js",
    "plan/draft.js",
    "plan/editing.js",
    "plan/editor.js",
    "plan/expressions.js",
    "plan/graph.js",
    "plan/inputs.js",
    "plan/questions.js",
    "plan/sheet.js",
    "plan/stakes.js",
    "plan/steps.js",
    "plan/words.js",
    "run/answers.js",
    "run/approval.js",
    "run/board.js",
    "run/calls.js",
    "run/doubts.js",
    "run/download.js",
    "run/failures.js",
    "run/result.js",
    "run/review.js",
    "run/run.js",
    "run/table.js",
    "run/timeline.js",
    "run/undo.js",
    "vendor/preact.js"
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
