//! The file tools stay inside the project, also when it changes between the check of a path and its use.

use std::fs;

use serde_json::json;
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use super::text::Lines;
use super::writing::preparer;
use super::{Project, Site};
use crate::process::inode::make_link;

/// A project with `sub/a.txt`, beside a folder `outside` that has an `a.txt` too.
fn project() -> (TempDir, Project) {
    let top = tempfile::tempdir().unwrap();
    for (folder, text) in [("project/sub", "inside"), ("outside", "outside")] {
        fs::create_dir_all(top.path().join(folder)).unwrap();
        fs::write(top.path().join(folder).join("a.txt"), text).unwrap();
    }
    let project = Project::new(&top.path().join("project"), &top.path().join("project/state"));
    (top, project)
}

fn turn_sub_into_a_link(top: &TempDir) {
    fs::remove_dir_all(top.path().join("project/sub")).unwrap();
    make_link(&top.path().join("outside"), &top.path().join("project/sub")).unwrap();
}

#[test]
fn a_path_is_admitted_by_where_it_leads() {
    let (top, project) = project();
    make_link(&top.path().join("outside"), &project.root().join("out")).unwrap();
    make_link(&project.root().join("sub"), &project.root().join("in")).unwrap();
    for given in ["../outside/a.txt", "out/a.txt", "new/../../outside", "state/x", ".Planwright/x", "~/x"] {
        assert!(project.admit(given).is_err(), "{given}");
    }
    for given in ["in/a.txt", "out/../project/sub/a.txt"] {
        assert_eq!(project.bytes_of(&project.admit(given).unwrap(), given).unwrap(), b"inside");
    }
}

#[test]
fn a_link_made_after_the_check_is_not_read_through() {
    let (top, project) = project();
    let path = project.admit("sub/a.txt").unwrap();
    turn_sub_into_a_link(&top);
    assert!(project.bytes_of(&path, "sub/a.txt").is_err());
    assert!(Lines::open(&project, &path).is_err());
}

#[tokio::test]
async fn a_link_made_after_the_check_is_not_written_through() {
    for (tool, args) in [
        ("write_file", json!({"path": "sub/a.txt", "content": "new"})),
        ("write_file", json!({"path": "sub/new/b.txt", "content": "new"})),
        ("append_file", json!({"path": "sub/a.txt", "content": "new"})),
        ("insert_text", json!({"path": "sub/a.txt", "content": "new", "at": "end"})),
        ("copy_files", json!({"paths": ["sub/a.txt"], "to": "b.txt"})),
        ("move_files", json!({"paths": ["sub/a.txt"], "to": "b.txt"})),
        ("delete_files", json!({"paths": ["sub/a.txt"]})),
        ("make_folder", json!({"path": "sub/new"})),
    ] {
        let ((top, project), stop) = (project(), CancellationToken::new());
        let write = preparer(tool).unwrap()(&project, args, &stop).unwrap();
        turn_sub_into_a_link(&top);
        let lock = &super::EditLock::unshared(&project).await;
        assert!(
            write.perform(&Site { project: &project, lock, journal: &Default::default() }, &stop).is_err(),
            "{tool}"
        );
        assert_eq!(fs::read_dir(top.path().join("outside")).unwrap().count(), 1, "{tool}");
        assert_eq!(fs::read_to_string(top.path().join("outside/a.txt")).unwrap(), "outside", "{tool}");
    }
}
