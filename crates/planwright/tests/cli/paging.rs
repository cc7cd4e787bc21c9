//! A list is read to its end, or its step fails.

use axum::http::Response;
use serde_json::{Value, json};

use crate::support::Project;
use crate::support::http::{Seen, Server, reply, with_header};

const ALL: usize = 69;

fn records(range: std::ops::Range<usize>) -> Value {
    range.filter(|id| *id < ALL).map(|id| json!({"id": id})).collect()
}

fn number(seen: &Seen, name: &str) -> Option<usize> {
    seen.query(name).map(|text| text.parse().unwrap())
}

/// A service whose `list` takes these parameters. One that ends in `$` is a string.
fn service(parameters: &str, answer: impl Fn(&Seen) -> Response<String> + Send + Sync + 'static) -> (Server, Project) {
    let (server, project) = (Server::start(move |seen, _| answer(seen)), Project::new());
    let parameter = |name: &str| {
        let kind = if name.ends_with('$') { "string" } else { "integer" };
        json!({"name": name.trim_end_matches('$'), "in": "query", "schema": {"type": kind}})
    };
    let parameters: Vec<Value> = parameters.split_whitespace().map(parameter).collect();
    project.api(&server.url, json!({"/things": {"get": {"operationId": "list", "parameters": parameters}}}));
    (server, project)
}

/// Pages of at most 25, however many are asked for.
fn by_number(seen: &Seen, first: usize) -> Value {
    let (page, size) = (number(seen, "page").unwrap_or(first) - first, number(seen, "limit").unwrap_or(25).min(25));
    records(page * size..(page + 1) * size)
}

fn by_cursor(seen: &Seen) -> Response<String> {
    let start = number(seen, "cursor").unwrap_or(0);
    let end = start + number(seen, "limit").unwrap_or(25).min(25);
    reply(
        200,
        json!({"ok": true, "count": end - start, "items": records(start..end), "meta": {"next_cursor": (end < ALL).then(|| end.to_string())}}),
    )
}

#[test]
fn every_way_of_paging_gives_the_whole_list() {
    type Answer = fn(&Seen) -> Response<String>;
    let ways: [(&str, &str, Answer); 9] = [
        ("", "", |seen| {
            let page = number(seen, "page").unwrap_or(1);
            let next =
                if page < 3 { format!("</things?page={}&of=a,b>; rel=\"next\", ", page + 1) } else { String::new() };
            with_header(reply(200, by_number(seen, 1)), "link", format!("{next}</things?page=1>; rel=first"))
        }),
        ("page", "", |seen| reply(200, by_number(seen, 1))),
        ("page", "", |seen| reply(200, by_number(seen, 0))),
        ("page", "", |seen| with_header(reply(200, by_number(seen, 1)), "x-total-count", ALL)),
        ("offset", "/issues", |seen| {
            let start = number(seen, "offset").unwrap_or(0);
            reply(200, json!({"total": ALL, "columns": ["id"], "issues": records(start..start + 25)}))
        }),
        ("cursor$ limit", "/items", by_cursor),
        ("starting_after$", "/data", |seen| {
            let start = number(seen, "starting_after").map_or(0, |last| last + 1);
            reply(200, json!({"data": records(start..start + 25), "has_more": start + 25 < ALL}))
        }),
        ("pageToken$", "/files", |seen| match seen.query("pageToken").as_deref() {
            None => reply(200, json!({"kind": "list", "nextPageToken": "/a+b="})),
            Some("/a+b=") => reply(200, json!({"kind": "list", "files": records(0..ALL), "nextPageToken": "c"})),
            _ => reply(200, json!({"kind": "list"})),
        }),
        ("", "/results", |seen| {
            let next = number(seen, "page").unwrap_or(1) + 1;
            reply(
                200,
                json!({"count": ALL, "next": (next < 4).then(|| format!("/things?page={next}")), "results": by_number(seen, 1)}),
            )
        }),
    ];
    for (at, (parameters, list, answer)) in ways.into_iter().enumerate() {
        let ran = service(parameters, answer).1.call("list", json!({})).exits(0);
        assert_eq!(ran.step("a")["output"].pointer(list), Some(&records(0..ALL)), "way {at}");
    }
}

#[test]
fn a_limit_caps_the_total_and_a_page_or_cursor_is_that_page_alone() {
    let (server, project) = service("cursor$ limit", by_cursor);
    let output = |project: &Project, args| project.call("list", args).exits(0).step("a")["output"].take();
    let capped = json!({"ok": true, "count": 60, "items": records(0..60), "meta": {"next_cursor": "60"}});
    assert_eq!(output(&project, json!({"limit": 60})), capped);
    assert_eq!(server.seen().last().unwrap().query("limit").unwrap(), "10");
    assert_eq!(output(&project, json!({"cursor": "25"}))["items"], records(25..50));
    let (_, project) = service("page limit", |seen| reply(200, by_number(seen, 1)));
    assert_eq!(output(&project, json!({"limit": 60})), records(0..60));
    assert_eq!(output(&project, json!({"limit": 100})), records(0..ALL));
    assert_eq!(output(&project, json!({"page": 2, "limit": 100})), records(25..50));
}

#[test]
fn reading_stops_where_the_plan_does_and_no_later_plan_takes_the_start_for_the_whole() {
    let (server, project) = service("cursor$", by_cursor);
    project.steps(json!([
        {"id": "a", "tool": "list"},
        {"id": "b", "tool": "jq", "args": {"filter": ".items[:30] | length", "input": {"$from": "a"}}},
        {"id": "c", "tool": "pick", "args": {"value": {"$from": "a", "path": "/items/3/id"}}}
    ]));
    let ran = project.run_plan().exits(0).says("only the first 50 records were read");
    assert_eq!((server.seen().len(), &ran.step("b")["output"], &ran.step("c")["output"]), (2, &json!(30), &json!(3)));
    let earlier = json!({"$from": "a", "run": project.last_run(), "path": "/items", "default": []});
    project.call("pick", json!({"value": earlier})).exits(1).says("read only the start of its list");
}

#[test]
fn a_list_that_cannot_be_read_whole_fails_and_credentials_stay_home() {
    let elsewhere = Server::start(|_, _| reply(200, "[]"));
    let away = format!("<{}/things?page=2>; rel=\"next\"", elsewhere.url);
    let fails = |(_, project): (Server, Project), cause: &str| {
        drop(project.call("list", json!({})).exits(1).says("cannot be read whole").says(cause))
    };
    fails(service("", move |_| with_header(reply(200, records(0..3)), "link", &away)), "another origin");
    assert!(elsewhere.seen().is_empty());
    fails(
        service("", |_| with_header(reply(200, records(0..3)), "link", "</things?page=2>; rel=next")),
        "pages repeat",
    );
    fails(service("cursor$", |_| reply(200, json!({"items": records(0..3), "next_cursor": "x"}))), "pages repeat");
    fails(service("", |_| reply(200, json!({"items": records(0..3), "has_more": true}))), "no way to the rest");
    fails(service("limit", |_| reply(200, json!({"items": records(0..3), "total_count": 9}))), "give `limit`");
    let endless =
        |seen: &Seen| reply(200, json!({"items": [], "next_cursor": number(seen, "cursor").unwrap_or(0) + 1}));
    fails(service("cursor", endless), "100 empty pages");
    for (status, body) in [(500, "broken"), (200, r#"{"ok": false, "error": "broken"}"#)] {
        fails(
            service("cursor$", move |seen| seen.query("cursor").map_or(by_cursor(seen), |_| reply(status, body))),
            "broken",
        );
    }
}

#[test]
fn what_only_looks_like_a_page_is_left_as_it_is() {
    let order = json!({"items": records(0..3), "total": 4999, "next": "/things/8?full=1"});
    let answers = [("", order), ("page", records(0..3)), ("page size", records(0..5))];
    for (parameters, answer) in answers {
        let sent = answer.clone();
        let (_, project) = service(parameters, move |_| reply(200, &sent));
        let args = if parameters.ends_with("size") { json!({"size": 2}) } else { json!({}) };
        assert_eq!(project.call("list", args).exits(0).step("a")["output"], answer);
    }
}

#[test]
fn a_key_in_the_query_goes_with_each_page_and_a_write_is_not_repeated() {
    let server = Server::start(|seen, _| match seen.query("page") {
        None => with_header(
            reply(200, json!({"items": records(0..2), "has_more": true})),
            "link",
            "</things?page=2>; rel=next",
        ),
        Some(_) => reply(200, json!({"items": records(1..4)})),
    });
    let project = Project::new().env("PLANWRIGHT_AUTH_API_KEY", "key-0123456789");
    let page = json!([{"name": "page", "in": "query", "schema": {"type": "integer"}}]);
    let paths =
        json!({"/things": {"get": {"operationId": "list"}, "post": {"operationId": "purge", "parameters": page}}});
    let schemes = json!({"securitySchemes": {"key": {"type": "apiKey", "in": "query", "name": "key"}}});
    project.api(&server.url, json!({}));
    project.write(
        "api.json",
        json!({"openapi": "3.0.3", "paths": paths, "security": [{"key": []}], "components": schemes}).to_string(),
    );
    assert_eq!(project.call("list", json!({})).exits(0).step("a")["output"]["items"], records(0..4));
    assert_eq!(server.seen()[1].target, "/things?page=2&key=key-0123456789");
    project.call("purge", json!({})).exits(3).statuses("in_doubt").says("may write");
    assert_eq!(server.seen().len(), 3);
}

#[test]
fn an_mcp_tool_is_followed_by_its_cursor() {
    let page = |body: Value| json!({"jsonrpc": "2.0", "id": "@ID@", "result": {"content": [{"type": "text", "text": body.to_string()}]}});
    let line = |body| page(body).to_string().replace("\"@ID@\"", "@ID@");
    let lines = json!({"start": line(json!({"rows": records(0..2), "nextCursor": "b"})), "b": line(json!({"rows": records(2..3)}))});
    let input = json!({"type": "object", "properties": {"text": {"type": "string"}, "cursor": {"type": "string"}}});
    let project = Project::new();
    project.write("tools.json", json!([{"name": "rows", "inputSchema": input}]).to_string());
    let ran = project
        .fakes(json!({"m": {"tools_file": "tools.json", "lines": lines}}))
        .call("m__rows", json!({"text": "start"}))
        .exits(0);
    assert_eq!(ran.step("a")["output"], json!({"rows": records(0..3), "nextCursor": null}));
}
