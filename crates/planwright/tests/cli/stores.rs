//! Stores that are old, new, damaged, full or locked.

use std::os::unix::process::CommandExt;

use serde_json::json;

use crate::support::{Project, Running, repository};

#[test]
fn a_store_that_cannot_be_used_is_named_and_left_alone() {
    let project = Project::new();
    project.steps(json!([{"id": "a", "tool": "list_files"}])).run_plan().exits(0);
    rusqlite::Connection::open(project.path(".planwright/planwright.db"))
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    project.run("runs").exits(1).says("upgrade Planwright");
    let rubbish = "not a database ".repeat(500);
    project.write(".planwright/planwright.db", &rubbish).run_plan().exits(1).says("is damaged");
    assert_eq!(project.read(".planwright/planwright.db"), rubbish);
}

/// Makes one call under a key, and is then killed, so that its commits are still in the log.
fn crashed_after_a_send() -> Project {
    let project = Project::new();
    project.steps(json!([{"id": "a", "tool": "list_files"}])).run_plan().exits(0);
    project.steps(json!([{"id": "a", "tool": "shell_command", "args": {"exec": "echo x >> sent; test -e calm || kill -9 $PPID"}}]));
    assert_eq!(project.run(&project.plan_line("--yes --key k")).code, None);
    project.write("calm", "");
    project
}

#[test]
fn a_store_that_has_lost_its_records_is_damaged_and_not_new() {
    for damage in [
        ": > planwright.db",
        "rm planwright.db",
        "rm planwright.db planwright.db-*",
        "rm planwright.db-wal",
        ": > planwright.db-wal",
        "head -c 9000 planwright.db-wal > cut; mv cut planwright.db-wal",
        "printf rubbish | dd of=planwright.db-wal bs=1 seek=200 conv=notrunc",
    ] {
        let project = crashed_after_a_send();
        project.shell(&format!("cd .planwright; {damage}"));
        let files = || {
            ["db", "db-wal"]
                .map(|end| std::fs::read(project.path(&format!(".planwright/planwright.{end}"))).unwrap_or_default())
        };
        let before = files();
        let keyed = project.plan_line("--yes --key k");
        for line in [
            "runs",
            "show r-abcdef",
            "doctor --offline",
            "prune --keep 1",
            "serve --listen 127.0.0.1:0",
            "memory list",
            &keyed,
        ] {
            project.run(line).exits(1).says("is damaged").says("from a backup");
        }
        assert!(files() == before && project.read("sent") == "x\n", "{damage}");
    }
}

#[test]
fn the_ways_on_from_a_damaged_store_work() {
    let project = crashed_after_a_send();
    project.shell("cp -R .planwright backup; rm .planwright/planwright.db-wal");
    project.run("runs").exits(1).says("delete planwright.db-progress and `locks`");
    project.shell("cd .planwright; rm -r planwright.db-progress locks");
    assert_eq!(project.run("runs --json").exits(0).column("runs", "status"), "succeeded");
    project.shell("rm -r .planwright; mv backup .planwright");
    project.run(&project.plan_line("--yes --key k")).exits(3).statuses("in_doubt");
    project.shell(": > .planwright/planwright.db; mv .planwright away");
    project.run("runs").exits(0).says("No runs");
}

#[test]
fn eight_first_starts_at_once_all_succeed() {
    for round in 0..6 {
        let project = if round % 2 == 0 { Project::new() } else { Project::new().env("PLANWRIGHT_STATE", "state") };
        project.steps(json!([{"id": "a", "tool": "pick", "args": {"value": 1}}]));
        for start in [(); 8].map(|()| project.start(&project.plan_line("--yes"))) {
            start.wait().exits(0);
        }
        assert_eq!(project.run("runs --json").exits(0).column("runs", "status"), ["succeeded"; 8].join(" "));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_state_folder_on_a_network_file_system_is_refused() {
    let project = Project::new().on_a_made_up_machine();
    let (root, local) = (project.path(""), project.path("local"));
    let mounts =
        format!("/dev/a / ext4 rw 0 0\nhost:/ {} nfs4 rw 0 0\n/dev/b {} xfs rw 0 0\n", root.display(), local.display());
    std::fs::write(project.home().join("mounts"), mounts).unwrap();
    project.write("local/x", "").steps(json!([{"id": "a", "tool": "list_files"}]));
    project.run_plan().exits(1).says("network file system (nfs4)").says("PLANWRIGHT_STATE");
    project.run("doctor --offline").exits(1).says("network file system");
    assert!(!project.has(".planwright"));
    project.env("PLANWRIGHT_STATE", "local/state").run_plan().exits(0);
}

#[test]
fn a_full_disk_is_named_and_the_run_goes_on_once_there_is_room() {
    let project = Project::new();
    let mark = |id: &str, needs: &[&str]| json!({"id": id, "tool": "append_file", "args": {"path": "marks", "content": id}, "needs": needs});
    project.write("large", "x".repeat(3 << 20));
    project.steps(json!([mark("a", &[]), {"id": "b", "tool": "read_file", "args": {"path": "large"}, "needs": ["a"]}, mark("c", &["b"])]));
    let line = format!(
        "trap '' XFSZ; ulimit -f 2000; {} {} || true",
        env!("CARGO_BIN_EXE_planwright"),
        project.plan_line("--yes")
    );
    let said = project.shell(&line);
    assert!(said.contains("store_failed") && said.contains("full"), "{said}");
    project.on_run("resume RUN --json").exits(0).statuses("succeeded succeeded succeeded");
    assert_eq!(project.read("marks"), "a\nc\n");
}

#[test]
fn a_state_folder_that_is_read_only_is_named_and_nothing_runs() {
    let project = Project::new();
    project.steps(json!([{"id": "a", "tool": "append_file", "args": {"path": "marks", "content": "x"}}]));
    let project = project.env("PLANWRIGHT_STATE", "state");
    project.run_plan().exits(0);
    project.shell("chmod -R a+rwX ..; chmod -R a-w state");
    let unprivileged = |line: &str| {
        let mut command = project.command(line);
        // Permissions do not hold for root, and another account may not reach the build folder.
        if rustix::process::geteuid().is_root() {
            std::fs::copy(command.get_program(), project.path("copy")).unwrap();
            let mut unprivileged = std::process::Command::new("sh");
            unprivileged
                .args([
                    "-c",
                    "for _ in $(seq 100); do ./copy --version >&2 && break; sleep 0.1; done; exec ./copy \"$@\"",
                    "sh",
                ])
                .args(command.get_args());
            unprivileged.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
            unprivileged
                .current_dir(project.path(""))
                .uid(65534)
                .stdout(std::process::Stdio::piped())
                .stderr(std::process::Stdio::piped());
            command = unprivileged;
        }
        Running(Some(command.spawn().unwrap())).wait()
    };
    unprivileged(&project.plan_line("--yes")).exits(1).says("cannot be written");
    unprivileged("runs").exits(0).says("succeeded");
    unprivileged("doctor --offline").exits(1).says("cannot be written");
    project.shell("chmod -R u+w state");
    assert_eq!(
        (project.read("marks").as_str(), project.run("runs --json").exits(0).column("runs", "status").as_str()),
        ("x\n", "succeeded")
    );
}

/// Each folder of `fixtures` with a version for its name was written by a release, and is never changed.
#[test]
fn what_every_release_has_stored_still_opens_and_goes_on() {
    for release in std::fs::read_dir(repository().join("crates/planwright/tests/fixtures")).unwrap() {
        let (release, project) = (release.unwrap().path(), Project::new());
        if release.ends_with("pinned") {
            continue;
        }
        project.shell(&format!("cp -R '{}'/. .; mkdir -p state; mv state .planwright", release.display()));
        rusqlite::Connection::open(project.path(".planwright/planwright.db"))
            .unwrap()
            .execute_batch(&project.read("store.sql"))
            .unwrap();
        project.run("trust").exits(0);
        let listed = project.run("runs --json").exits(0);
        assert_eq!(listed.column("runs", "status"), "running waiting awaiting_approval succeeded");
        let ids = listed.column("runs", "run");
        let [crashed, asking, unapproved, finished] = ids.split(' ').collect::<Vec<_>>()[..] else { unreachable!() };
        project.run(&format!("show {finished} --step s1")).exits(0).says("remember the milk");
        project.run(&format!("approve {unapproved} --json")).exits(3).statuses("succeeded waiting");
        project.run(&format!("answer {asking} save Oslo --json")).exits(0);
        assert_eq!(project.read("Oslo"), "remember the milk\n");
        project.run(&format!("resume {crashed} --json")).exits(3).statuses("in_doubt");
        project.run(&format!("answer {crashed} send failed")).exits(1);
        project.run(&format!("retry {crashed} --set 'send.exec=echo mended' --yes")).exits(0).says("mended");
        let (has_journal, undone) =
            (release.join("state/undo").exists(), project.run(&format!("undo {finished} --yes")));
        undone.exits(i32::from(!has_journal)).says(if has_journal { "to 1 path" } else { "no copies were kept" });
        assert!(!project.has("copy.txt"));
        project.run("memory list").exits(0).says("read notes.txt");
        project.run("check saved.yaml").exits(0);
        project.run("check planned.json").exits(0);
    }
}

#[test]
fn an_approval_and_a_lesson_of_the_first_release_still_hold() {
    let (release, project) = (repository().join("crates/planwright/tests/fixtures/0.1"), Project::new());
    let kept = |name: &str| std::fs::read_to_string(release.join(name)).unwrap();
    project.write("plan.json", kept("every-tool.json")).write("a", "x").write("d", "x");
    project.run(&format!("run --plan plan.json --approved {}", kept("every-tool.digest"))).exits(0);

    // A lesson teaches only while its tools have the fingerprints that were stored with it.
    let lesson = json!({"request": "stash a in b", "steps": [{"tool": "read_file"}, {"tool": "write_file"}]});
    project.pipe("learn - --offline", lesson.to_string()).exits(0);
    let fingerprints = |text: &str| -> Vec<String> {
        text.split("\"definition\":").skip(1).map(|rest| rest[..14].to_owned()).take(2).collect()
    };
    assert_eq!(fingerprints(&kept("store.sql")).len(), 2);
    assert_eq!(fingerprints(&project.stored_text()), fingerprints(&kept("store.sql")));
}
