//! Bodies as servers want them, and replies as they send them.

use axum::http::Response;
use serde_json::{Value, json};

use crate::support::Project;
use crate::support::http::{Seen, Server, reply, with_header};

const PICTURE: &[u8] = b"\x89PNG\r\n\x1a\n\0\xff\xfe";

/// The request that a step makes, after `text` and `picture` have read a file each.
fn request(verb: &str, content: Value, args: Value) -> Seen {
    let (server, project) = (Server::start(|_, _| reply(200, "{}")), Project::new());
    project.write("in/list.csv", "sku,count\r\ncup,2\r\n").write("in/logo.png", PICTURE);
    project.api(&server.url, json!({"/things": {verb: {"operationId": "send", "requestBody": {"content": content}}}}));
    project.steps(json!([
        {"id": "text", "tool": "read_file", "args": {"path": "in/list.csv"}},
        {"id": "picture", "tool": "read_file", "args": {"path": "in/logo.png", "binary": true}},
        {"id": "a", "tool": "send", "args": args}
    ]));
    project.run_plan().exits(0);
    server.seen().remove(0)
}

#[test]
fn bytes_are_not_appended_as_their_base64() {
    let project = Project::new();
    project.write("logo.png", PICTURE).write("log.txt", "one\n").steps(json!([
        {"id": "picture", "tool": "read_file", "args": {"path": "logo.png", "binary": true}},
        {"id": "a", "tool": "append_file", "args": {"path": "log.txt", "content": {"$from": "picture"}}}
    ]));
    project.run_plan().exits(1).says("only `write_file` saves");
    assert_eq!(project.read("log.txt"), "one\n");
}

#[test]
fn a_file_is_uploaded_with_its_name_its_type_and_every_byte() {
    let file = json!({"type": "string", "format": "binary"});
    let schema = json!({"properties": {"file": file, "more": {"type": "array", "items": file}, "title": {"type": "string"}, "about": {"type": "object"}}});
    let content = json!({"application/json": {"schema": schema}, "multipart/form-data": {"schema": schema}});
    let args = json!({"file": {"$from": "text"}, "more": [{"$from": "picture"}, "typed"], "title": "March", "about": {"n": 1}});
    let sent = request("post", content.clone(), args);
    for part in [
        "name=\"file\"; filename=\"list.csv\"\r\ncontent-type: text/csv\r\n\r\nsku,count\r\ncup,2\r\n\r\n--",
        "name=\"more\"; filename=\"logo.png\"\r\ncontent-type: image/png\r\n",
        "name=\"more\"; filename=\"more.txt\"\r\ncontent-type: text/plain\r\n\r\ntyped\r\n",
        "name=\"title\"\r\n\r\nMarch\r\n",
        "name=\"about\"\r\ncontent-type: application/json\r\n\r\n{\"n\":1}\r\n",
    ] {
        assert!(sent.body.contains(part), "no {part:?} in {:?}", sent.body);
    }
    assert!(sent.bytes.windows(PICTURE.len()).any(|bytes| bytes == PICTURE));
    assert_eq!(request("post", content, json!({"title": "March"})).json(), json!({"title": "March"}));
    let sent = request("put", json!({"image/*": {"schema": file}}), json!({"body": {"$from": "picture"}}));
    assert_eq!((sent.headers["content-type"].as_str(), sent.bytes.as_slice()), (Some("image/png"), PICTURE));
}

#[test]
fn a_form_is_nested_as_its_document_says() {
    let schema = json!({"properties": {"lines": {}, "expand": {}, "tags": {}, "ids": {}}});
    let encoding = json!({"expand": {"style": "deepObject"}, "ids": {"explode": false}});
    let args = json!({"lines": [{"sku": "a&b", "sizes": [1]}], "expand": ["x"], "tags": ["p", "q"], "ids": [1, 2]});
    let sent =
        request("post", json!({"application/x-www-form-urlencoded": {"schema": schema, "encoding": encoding}}), args);
    assert_eq!(
        sent.body.replace("%5B", "[").replace("%5D", "]"),
        "lines[0][sku]=a%26b&lines[0][sizes][0]=1&expand[0]=x&tags=p&tags=q&ids=1%2C2"
    );
}

#[test]
fn the_media_type_fits_the_content_and_an_empty_write_has_a_length() {
    let cases = [
        (
            "application/json-patch+json application/strategic-merge-patch+json application/merge-patch+json",
            json!({"a": 1}),
            2,
        ),
        ("application/json-patch+json application/json", json!({"a": 1}), 1),
        ("application/json application/json-patch+json", json!([{"op": "remove", "path": "/a"}]), 1),
    ];
    for (kinds, body, chosen) in cases {
        let content = kinds.split(' ').map(|kind| (kind, json!({"schema": {}}))).collect();
        let sent = request("patch", content, json!({"body": body}));
        assert_eq!((sent.headers["content-type"].as_str(), sent.json()), (kinds.split(' ').nth(chosen), body));
    }
    assert_eq!(request("post", json!({}), json!({})).headers["content-length"], "0");
}

#[test]
fn a_reply_is_saved_as_what_it_is() {
    let gzipped = b"\x1f\x8b\x08\0\0\0\0\0\0\x03\xcb\xc8\xe4\x02\0\x7a\x7a\x6f\xed\x03\0\0\0";
    let cases: [(&str, &str, &[u8], &[u8]); 6] = [
        ("text/plain; charset=\"ISO-8859-15\"", "identity", b"5 \xa4", "5 €".as_bytes()),
        ("application/json; charset=utf-16", "identity", b"\xff\xfe[\x001\0]\0", b"[1]"),
        ("application/json", "identity", b"\xef\xbb\xbf[1]", b"[1]"),
        ("text/plain", "gzip", gzipped, b"hi\n"),
        ("image/png", "identity", PICTURE, PICTURE),
        ("application/octet-stream; charset=iso-8859-1", "identity", b"\xe9\x01", b"\xe9\x01"),
    ];
    for (kind, packing, body, saved) in cases {
        let server = Server::start_at("127.0.0.1:0", move |_, _| {
            with_header(with_header(Response::new(body.to_vec()), "content-type", kind), "content-encoding", packing)
        });
        let project = Project::new();
        project.api(&server.url, json!({"/file": {"get": {"operationId": "fetch"}}}));
        project.steps(json!([{"id": "a", "tool": "fetch"}, {"id": "b", "tool": "write_file", "args": {"path": "out", "content": {"$from": "a"}}}]));
        project.run_plan().exits(0);
        assert_eq!(std::fs::read(project.path("out")).unwrap(), saved, "{kind}");
    }
}

#[test]
fn the_place_of_a_new_thing_is_kept() {
    for (body, field) in [("", "location"), (r#"{"id": 7}"#, "location"), (r#"{"location": "Oslo"}"#, "_location")] {
        let (server, project) =
            (Server::start(move |_, _| with_header(reply(201, body), "location", "/things/7")), Project::new());
        let responses = json!({"201": {"content": {"application/json": {"schema": {"properties": {"id": {}}}}}}});
        project.api(&server.url, json!({"/things": {"post": {"operationId": "make", "responses": responses}}}));
        project.steps(json!([{"id": "a", "tool": "make"}, {"id": "b", "tool": "pick", "args": {"value": {"$from": "a", "path": format!("/{field}")}}}]));
        assert_eq!(project.run_plan().exits(0).step("b")["output"], "/things/7");
    }
}
