use planwright_core::catalog::Catalog;
use planwright_core::check::check_json;
use planwright_core::diagnostic::Code;
use planwright_core::digest::ApprovalSnapshot;
use planwright_core::policy::Policy;
use planwright_core::tool::Tool;
use proptest::prelude::*;
use serde_json::{Value, json};

fn catalog() -> Catalog {
    let mut catalog = Catalog::default();
    catalog.add(Tool::new("t", "", json!({"type": "object"}))).unwrap();
    catalog
}

fn plan_of(size: usize, edges: &[(usize, usize, u8)]) -> Value {
    let mut steps: Vec<Value> = (0..size)
        .map(|at| json!({"id": format!("s{at}"), "tool": "t", "needs": [], "after": [], "when": [], "args": {"v": []}}))
        .collect();
    for (from, to, kind) in edges {
        let id = format!("s{to}");
        let (place, edge) = match kind {
            0 => ("/needs", json!(id)),
            1 => ("/after", json!(id)),
            2 => ("/when", json!({"$test": [{"$from": id}, "==", 1]})),
            3 => ("/args/v", json!({"$text": [{"$from": id, "default": ""}]})),
            _ => ("/args/v", json!({"deep": [{"$from": id}]})),
        };
        steps[*from].pointer_mut(place).unwrap().as_array_mut().unwrap().push(edge);
    }
    json!({"steps": steps})
}

fn has_cycle(size: usize, edges: &[(usize, usize, u8)]) -> bool {
    let mut reaches = vec![vec![false; size]; size];
    edges.iter().for_each(|(from, to, _)| reaches[*from][*to] = true);
    for (via, from, to) in
        (0..size).flat_map(|via| (0..size).flat_map(move |from| (0..size).map(move |to| (via, from, to))))
    {
        reaches[from][to] |= reaches[from][via] && reaches[via][to];
    }
    (0..size).any(|at| reaches[at][at])
}

fn any_value() -> impl Strategy<Value = Value> {
    let words = [
        "$from", "$text", "$test", "$item", "$ask", "$input", "$literal", "$gt", "path", "default", "a", "/0", "==", "",
    ];
    let word = prop::sample::select(words.to_vec());
    let leaf = prop_oneof![Just(Value::Null), any::<i8>().prop_map(Value::from), word.clone().prop_map(Value::from)];
    leaf.prop_recursive(4, 24, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((word.clone(), inner), 0..3).prop_map(|fields| fields.into_iter().collect())
        ]
    })
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn a_graph_passes_exactly_when_it_has_no_cycle_and_comes_out_runnable(edges in prop::collection::vec((0..8_usize, 0..8_usize, 0..5_u8), 0..9)) {
        match check_json(&plan_of(8, &edges), &catalog(), &Policy::default()) {
            Err(faults) => prop_assert!(has_cycle(8, &edges) && faults.errors.iter().all(|fault| fault.code == Code::Cycle)),
            Ok(plan) => {
                prop_assert!(!has_cycle(8, &edges));
                let position = |step: &usize| plan.steps().iter().position(|other| other.id == format!("s{step}")).unwrap();
                for (from, to, kind) in &edges {
                    let (step, id) = (&plan.steps()[position(from)], format!("s{to}"));
                    prop_assert!(position(to) < position(from));
                    prop_assert!(step.needs.contains(&id) || ([1, 3].contains(kind) && step.after.contains(&id)));
                }
            }
        }
    }

    #[test]
    fn whatever_passes_is_written_out_as_the_same_plan(value in any_value(), when in any_value()) {
        let steps = json!([{"id": "a", "tool": "t"}, {"id": "b", "tool": "t", "for_each": [1], "when": when, "args": {"v": value}}]);
        let (catalog, policy) = (catalog(), Policy::default());
        match check_json(&json!({"inputs": {"a": {}}, "steps": steps}), &catalog, &policy) {
            Err(faults) => prop_assert!(faults.errors.iter().all(|fault| fault.path.starts_with("/steps/1/") && !fault.help.is_empty())),
            Ok(plan) => {
                let again = check_json(&json!(plan), &catalog, &policy).unwrap();
                prop_assert_eq!(ApprovalSnapshot::of(&plan, &policy).digest(), ApprovalSnapshot::of(&again, &policy).digest());
            }
        }
    }
}
