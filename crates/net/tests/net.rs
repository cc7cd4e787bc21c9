//! The rules for redirects, against servers on this machine, and the redactor.

#![cfg(test)]

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use planwright_core::output::Output;
use planwright_net::http::{self, HttpError, Purpose};
use planwright_net::secrets::{Secrets, hide_in_argument, hide_likely_keys};
use reqwest::Method;
use serde_json::json;

/// Answers `/STATUS?PLACE` with that redirect, and `/end` with a 200.
fn server() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let (status, place) = head[0].split(' ').nth(1).unwrap()[1..].split_once('?').unwrap_or(("200", "/"));
            let reply = format!("HTTP/1.1 {status} X\r\nlocation: {place}\r\nconnection: close\r\n\r\nbody");
            stream.write_all(reply.as_bytes()).unwrap();
        }
    });
    address
}

#[tokio::test]
async fn each_purpose_follows_its_own_redirects() {
    let (here, elsewhere) = (server(), server());
    let routes = ["302?/end".to_owned(), "307?/end".to_owned(), format!("307?{elsewhere}/end")];
    for (purpose, method, wanted) in [
        (Purpose::of(&Method::GET), Method::GET, [200, 200, 307]),
        (Purpose::of(&Method::POST), Method::POST, [302, 200, 307]),
        (Purpose::Model, Method::POST, [302, 307, 307]),
        (Purpose::Download, Method::GET, [200, 200, 200]),
    ] {
        for (route, status) in routes.iter().zip(wanted) {
            let request = http::client(purpose).unwrap().request(method.clone(), format!("{here}/{route}"));
            assert_eq!(request.send().await.unwrap().status(), status, "{method} {route}");
        }
    }
}

#[tokio::test]
async fn a_body_is_read_up_to_its_limit() {
    let url = format!("{}/end", server());
    let read = async |limit| http::read_body(http::client(Purpose::Read)?.get(&url).send().await?, limit).await;
    assert_eq!(read(4).await.unwrap(), b"body");
    assert!(matches!(read(3).await, Err(HttpError::TooLarge { limit: 3 })));
}

fn knowing(value: &str) -> Secrets {
    let secrets = Secrets::default();
    secrets.add("KEY", value);
    secrets
}

#[test]
fn a_secret_is_hidden_in_each_spelling_and_beside_a_cut() {
    for (secret, text, wanted) in [
        ("abc/123/def/456", "is abc/123/def/456.", "is [secret:KEY]."),
        ("abc/123/def/456", "?k=abc%2F123%2Fdef%2F456", "?k=[secret:KEY.encoded]"),
        ("abc123def456ghi", "is abc123…", "is [secret:KEY]…"),
        ("4821", "4821, 148210 or 1.4821", "[secret:KEY], 148210 or 1.4821"),
    ] {
        assert_eq!(knowing(secret).hide(text), wanted);
    }
}

#[test]
fn an_output_gets_back_only_the_secret_that_it_held() {
    let (secrets, original) = (knowing("482193"), json!({"pin": 482193, "text": "482193"}));
    let mut output = Output::structured(original.clone());
    let names = secrets.hide_in(&mut output);
    assert!(!output.as_text().contains("482193"));
    assert_eq!(knowing("771204").restore(&mut output, &names).unwrap_err().name, "KEY");
    secrets.restore(&mut output, &names).unwrap();
    assert_eq!(output.value.into_value(), original);
}

#[test]
fn what_looks_like_a_key_is_hidden_but_no_command_is() {
    assert_eq!(hide_likely_keys("use sk-0123456789abcdefgh or pg://me:pw@db"), "use [secret] or pg://[secret]@db");
    assert_eq!(hide_in_argument("abc", "--token"), "[secret]");
    assert_eq!(hide_in_argument("$(reboot)", "--token"), "$(reboot)");
}
