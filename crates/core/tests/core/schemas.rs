use planwright_core::schema::{Shape, for_providers};
use serde_json::json;

#[test]
fn alternatives_require_only_what_they_must() {
    let schema = json!({"oneOf": [{"$ref": "#/$defs/card"}, {"$ref": "#/$defs/bank"}],
        "$defs": {"card": {"required": ["sum", "number"]}, "bank": {"required": ["sum", "iban"]}}});
    assert_eq!(Shape::of(&schema).required(), ["sum", "number"]);
    assert!(Shape::of(&schema).always_required().iter().all(|name| *name == "sum"));
    assert!(!Shape::of(&json!({"anyOf": [{"const": "auto"}, {"type": "integer"}]})).has_only_choices());
    assert!(Shape::of(&json!({"anyOf": [{"enum": ["a", "b"]}, {"type": "null"}]})).has_only_choices());
}

#[test]
fn providers_are_shown_no_reference_and_no_alternative_at_the_top() {
    let schema = json!({"type": "object", "properties": {"tree": {"$ref": "#/$defs/tree"}, "tags": {"type": "array"}, "$ref": {"type": "string"}},
        "oneOf": [{"required": ["id"], "properties": {"id": {"type": "integer"}}}, {"required": ["url"]}],
        "$defs": {"tree": {"type": "object", "properties": {"child": {"$ref": "#/$defs/tree"}}}}});
    let plain = for_providers(&schema);
    assert!(["#/", "$defs", "oneOf"].iter().all(|word| !plain.to_string().contains(word)), "{plain}");
    let fields = &plain["properties"];
    assert_eq!(
        json!([
            fields["tags"]["items"],
            fields["id"]["type"],
            fields["$ref"]["type"],
            fields["tree"]["properties"]["child"]["type"],
            plain["required"]
        ]),
        json!([{}, "integer", "string", "object", []])
    );
}
