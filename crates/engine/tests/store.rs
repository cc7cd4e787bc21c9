//! What the store promises by itself.
#![cfg(test)]

use std::time::Duration;

use planwright_core::output::Output;
use planwright_engine::store::event_log::Item;
use planwright_engine::store::{RunKey, Store};
use planwright_net::secrets::Secrets;
use serde_json::json;

#[test]
fn an_output_of_any_size_comes_back_whole_and_is_kept_without_its_secret() {
    let (folder, secrets) = (tempfile::tempdir().unwrap(), Secrets::default());
    secrets.add("KEY", "hunter2-hunter2");
    let store = Store::open(folder.path()).unwrap();
    for (padding, has_text) in [(1, true), (200_000, true), (200_000, false)] {
        let text = format!("hunter2-hunter2 {}", "é".repeat(padding));
        let output = Output::with_text(json!([text]), has_text.then(|| text.clone()));
        let kept = store.put_output(RunKey(1), output.clone(), &secrets).unwrap();
        let back = store.output(&kept, Some(&secrets)).unwrap();
        assert!(back.value.to_string() == output.value.to_string() && back.text == output.text);
        assert!(!store.output(&kept, None).unwrap().as_text().contains("hunter2"));
    }
    let files: Vec<_> =
        std::fs::read_dir(folder.path().join("outputs/1")).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(files.len() == 2 && files.iter().all(|file| !std::fs::read_to_string(file).unwrap().contains("hunter2")));
    files.iter().for_each(|file| std::fs::write(file, "[]").unwrap());
    assert!(
        store
            .output(&planwright_core::run::OutputRef("2".to_owned()), None)
            .unwrap_err()
            .to_string()
            .contains("is damaged")
    );
}

#[tokio::test]
async fn a_commit_through_another_connection_wakes_whoever_waits() {
    let folder = tempfile::tempdir().unwrap();
    let (ours, theirs) = (Store::open(folder.path()).unwrap(), Store::open(folder.path()).unwrap());
    let mut changes = ours.changes();
    assert!(!changes.has_changed().unwrap());
    let own = json!({"type": "own", "count": 1});
    theirs.transaction(|| theirs.announce(None, &Item::Other(own.clone()))).unwrap();
    tokio::time::timeout(Duration::from_secs(60), changes.changed()).await.unwrap().unwrap();
    assert_eq!(json!(ours.events_between(0, 1, None).unwrap()[0].item), own);
}
