//! The parsers that are our own, on text made of the pieces that they care about. `checker` does plan values.

use planwright_core::document::{Document, parse_yaml, to_yaml};
use planwright_core::plan::duration;
use planwright_core::pointer;
use planwright_core::policy::{Policy, Verdict};
use proptest::prelude::*;
use serde_json::json;

fn text_of(pieces: &'static str) -> impl Strategy<Value = String> {
    let piece = prop_oneof![9 => prop::sample::select(pieces.split('¦').collect::<Vec<_>>()).prop_map(str::to_owned), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

const SHELL: &str = "ls¦ ¦ ¦'¦\"¦\\¦$(¦)¦(¦`¦;¦&&¦|¦\n¦<<¦EOF¦#¦${¦}¦sh -c ¦env ¦A=¦é¦>¦-";
const DOCUMENT: &str = "{¦}¦[¦]¦\"¦'¦:¦: ¦,¦- ¦\n¦  ¦\r\n¦//¦/*¦*/¦#¦&a ¦*a¦steps¦\\u¦d83d¦\u{feff}¦1e9¦007¦~¦no¦|¦é";

proptest! {
    #![proptest_config(crate::seeded(3000))]

    #[test]
    fn nothing_after_a_denied_command_hides_it(rest in text_of(SHELL)) {
        let verdict = Policy::default().judge("shell_command", &json!({"exec": format!("sudo reboot; {rest}")}));
        prop_assert!(matches!(verdict, Verdict::Deny(_)));
    }

    #[test]
    fn a_document_is_read_or_refused_alike_in_every_encoding(text in text_of(DOCUMENT), is_yaml: bool) {
        let (name, text) = (if is_yaml { "a.yaml" } else { "a.json" }, text.replace(['\0', '\u{feff}'], ""));
        let wide: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let [plain, wide] = [text.as_bytes(), &wide].map(|bytes| {
            Document::parse(name, bytes).map(|document| (document.source.describe("/steps/0"), document.value)).map_err(|error| error.in_file(name))
        });
        prop_assert_eq!(plain, wide);
    }

    #[test]
    fn any_text_survives_being_saved_as_yaml(text in text_of(DOCUMENT)) {
        let value = json!({"steps": [{"args": {"text": text}}]});
        prop_assert_eq!(parse_yaml(&to_yaml(&value)).ok(), Some(value));
    }

    #[test]
    fn a_reference_finds_any_field_and_agrees_with_json_pointer(name in text_of("~¦0¦1¦/¦a¦-¦é"), path in text_of("/¦~¦0¦1¦a")) {
        let value = json!({name.clone(): 7, "/a": [[1, 2]]});
        prop_assert_eq!(pointer::follow(&value, &pointer::join("", &name)).ok(), value.get(&name));
        if pointer::is_valid(&path) && let Some(found) = value.pointer(&path) {
            prop_assert_eq!(pointer::follow(&value, &path), Ok(found));
        }
    }

    #[test]
    fn a_duration_that_is_read_is_written_back_as_itself(text in text_of("1¦9999999¦0¦.¦s¦m¦h¦d¦ms¦ ¦-¦e")) {
        if let Some(read) = duration::read(&json!(text)) {
            prop_assert_eq!(duration::read(&json!(duration::format(read))).map(|again| again.as_millis()), Some(read.as_millis()));
        }
    }
}
