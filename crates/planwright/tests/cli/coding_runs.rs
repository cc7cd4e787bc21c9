//! Building tasks in a real repository, with scripted agents.

use std::collections::HashSet;

use serde_json::json;

use crate::support::coding::{BUILD, on_branch, question, repository, scripted, task, with};
use crate::support::{Project, Ran, eventually, is_alive, python};

#[test]
fn tasks_run_side_by_side_and_merge_without_touching_the_users_work() {
    let agent = r#"test -e prepared || exit 1
        case $T in
        a) touch $LOG/a; until [ -e $LOG/b ]; do sleep 0.02; done; echo A > a;;
        b) touch $LOG/b; until [ -e $LOG/a ]; do sleep 0.02; done; echo B > 'b é'; rm shared.txt;;
        c) cat a 'b é' > c; git add c; git -c user.name=x -c user.email=x@localhost commit -qm own;;
        esac"#;
    let project = repository(
        Project::new(),
        vec![task("a", &[]), task("b", &[]), task("c", &["a", "b"])],
        agent,
        "setup = 'touch prepared'\ntimeout = 30",
    );
    project.write("shared.txt", "mine").shell("echo staged > staged; git add staged");
    let state =
        || project.shell("git status --porcelain; git rev-parse HEAD; git branch --show-current; cat shared.txt");
    project.write("log/calls", "");
    let before = state();
    project.run(BUILD).exits(0).statuses("succeeded succeeded succeeded succeeded succeeded");
    assert_eq!(
        on_branch(&project, "git show BRANCH:c; git -c core.quotePath=false ls-tree --name-only BRANCH"),
        "A\nB\na\nb é\nc\ncheck.sh"
    );
    assert_eq!((state(), project.shell("git worktree list").lines().count()), (before, 1));
}

#[test]
fn the_most_urgent_task_goes_first() {
    let urgent = |title, priority| with(task(title, &[]), "/priority", json!(priority));
    let project =
        scripted(vec![urgent("low", "low"), urgent("critical", "critical"), urgent("high", "high")], "touch $T");
    project.run(&format!("{BUILD} --jobs 1")).exits(0);
    assert_eq!(project.read("log/calls"), "critical\nhigh\nlow\n");
}

#[test]
fn a_failed_check_is_retried_with_its_output_and_no_change_is_not_done() {
    let agent = "case $T in flaky) if [ $PLANWRIGHT_ATTEMPT = 1 ]; then touch bad; else mv bad good; fi;; scan) touch stray; echo it is in x.rs;; esac";
    let scan = with(task("scan", &[]), "/prompt", json!("Look around. Change no files."));
    let project = scripted(vec![scan, task("flaky", &["scan"]), task("idle", &[]), task("later", &["idle"])], agent);
    let ran = project
        .run(BUILD)
        .exits(1)
        .statuses("succeeded succeeded succeeded failed skipped skipped")
        .says("nothing has changed");
    assert_eq!((&ran.step("t2")["attempts"], &ran.step("t3")["attempts"]), (&json!(2), &json!(2)));
    assert!(["bad is here", "it is in x.rs"].iter().all(|said| project.read("log/flaky.prompt").contains(said)));
    assert_eq!(on_branch(&project, "git diff --name-only main BRANCH"), "good");
}

#[test]
fn a_retry_builds_only_the_tasks_that_are_not_merged() {
    let tasks = vec![task("a", &[]), task("b", &["a"]), task("c", &["b"])];
    let project = scripted(tasks, "if [ $T != b ] || [ -e $LOG/mended ]; then touch $T; fi");
    project.run(BUILD).exits(1).statuses("succeeded succeeded failed skipped skipped");
    project.write("log/mended", "").write("log/calls", "");
    project.on_run("retry RUN --yes --json").exits(0).statuses("succeeded succeeded succeeded succeeded succeeded");
    assert_eq!(project.read("log/calls"), "b\nc\n");
    assert_eq!(on_branch(&project, "git diff --name-only main BRANCH"), "a\nb\nc");
}

#[test]
fn an_old_failure_is_not_blamed_on_a_task() {
    for (agent, is_mended) in [("rm bad", true), ("echo x >> new", false)] {
        let project = scripted(vec![task("a", &[])], agent);
        project.shell("touch bad; git add bad; git commit -qm broken");
        let ran = project.run(BUILD).exits(if is_mended { 0 } else { 3 });
        assert_eq!(ran.step("base")["output"]["passed"], false);
        if !is_mended {
            assert!(question(&ran, "t1").contains("already failed on the base"));
            project
                .on_run("answer RUN t1 accept --json")
                .exits(1)
                .statuses("succeeded succeeded failed")
                .says("as it did before any task");
        }
    }
}

#[test]
fn the_merged_work_is_checked_once_more() {
    let agent = "touch $LOG/$T $T; until [ -e $LOG/a -a -e $LOG/b ]; do sleep 0.02; done";
    let project = scripted(vec![task("a", &[]), task("b", &[])], agent);
    project.run(&format!("{BUILD} --check '! ls a b'")).exits(1).statuses("succeeded succeeded succeeded failed");
}

#[test]
fn a_conflict_is_retried_on_the_newer_base_and_then_waits_for_a_person() {
    // Each time, someone else's work lands on the branch while the agent works.
    let rival = r#"rival() { echo "rival $1" > shared.txt; git -c user.name=x -c user.email=x@localhost commit -qam rival
        git update-ref refs/heads/planwright/$PLANWRIGHT_RUN HEAD; git reset -q --hard HEAD^; }; n=$(wc -l < $LOG/calls)"#;
    let project = scripted(vec![task("a", &[])], &format!("{rival}\n[ $n = 1 ] && rival 1; echo mine >> shared.txt"));
    project.run(BUILD).exits(0);
    assert_eq!(on_branch(&project, "git show BRANCH:shared.txt"), "rival 1\nmine");

    let project =
        scripted(vec![task("a", &[])], &format!("{rival}\nrival $n; echo mine > shared.txt; pwd > $LOG/place"));
    assert!(question(&project.run(BUILD).exits(3), "t1").contains("conflicts with newer work in shared.txt"));
    on_branch(
        &project,
        "cd $(cat log/place); git merge BRANCH || true; echo both > shared.txt; git commit -qam resolved",
    );
    project.on_run("answer RUN t1 merged").exits(0);
    assert_eq!(
        (on_branch(&project, "git show BRANCH:shared.txt").as_str(), project.read("log/calls").as_str()),
        ("both", "a\na\n")
    );
}

#[test]
fn an_agent_that_hangs_is_ended_and_a_crash_keeps_finished_tasks() {
    let hangs = "if [ $T = b ] && [ ! -e $LOG/pid ]; then echo $$ > $LOG/pid; sleep 600; fi; touch $T";
    let tasks = || vec![task("a", &[]), task("b", &["a"])];
    let project = repository(Project::new(), tasks(), hangs, "timeout = '5s'");
    assert_eq!(project.run(BUILD).exits(0).step("t2")["attempts"], 2);
    assert!(project.read("log/b.prompt").contains("timed out") && !is_alive(project.read("log/pid").trim()));

    let project = scripted(tasks(), hangs);
    let running = project.start(BUILD);
    eventually("the agent hung", || project.read("log/pid").ends_with('\n'));
    running.kill();
    eventually("the agent ended", || !is_alive(project.read("log/pid").trim()));
    project.on_run("resume RUN").exits(0);
    assert_eq!(project.read("log/calls"), "a\nb\nb\n");
}

#[test]
fn what_must_be_seen_is_verified_by_the_agent_a_browser_check_or_a_person() {
    let tasks = || vec![with(task("a", &[]), "/verification/selfVerify/visualInstructions", json!("It is blue."))];
    let seen_by = |ran: Ran| ran.exits(0).step("t1")["output"]["seen_by"].clone();
    assert_eq!(seen_by(scripted(tasks(), "touch a; echo 'VISUAL CHECK: PASSED'").run(BUILD).exits(0)), "the agent");
    let checked = |colour| {
        repository(
            Project::new(),
            tasks(),
            "touch a",
            &format!("browser_check = 'echo $PLANWRIGHT_VISUAL | grep {colour}'"),
        )
        .run(BUILD)
        .exits_as_reported()
    };
    assert_eq!(seen_by(checked("blue")), "the browser check");
    checked("red").exits(1);
    let project = scripted(tasks(), "echo x >> a; cat $LOG/a.prompt");
    assert!(question(&project.run(BUILD).exits(3), "t1").contains("It is blue."));
    project.on_run("answer RUN t1 'it is green'").exits(3);
    assert!(project.read("log/a.prompt").contains("it is green"));
    assert_eq!(seen_by(project.on_run("answer RUN t1 yes --json").exits(0)), "a person");
}

#[test]
fn each_preset_builds_its_agents_command_line_and_passes_only_its_keys() {
    for (agent, line) in [
        ("claude:opus", "-p --output-format stream-json --verbose --permission-mode acceptEdits --model=opus|||# a"),
        ("codex", "exec --json -c approval_policy=never --sandbox workspace-write -||C|# a"),
        (
            "gemini",
            "--output-format stream-json --skip-trust --admin-policy POLICY -p Do the task above. --approval-mode auto_edit|||# a",
        ),
        (
            "aider",
            "--yes-always --no-auto-commits --no-dirty-commits --no-check-update --no-gitignore --no-detect-urls \
            --disable-playwright --no-analytics --no-show-release-notes --no-show-model-warnings --no-suggest-shell-commands \
            --no-pretty --no-fancy-input --no-stream --chat-history-file /dev/null --input-history-file /dev/null \
            --message-file FILE|A|O|",
        ),
    ] {
        let project = Project::new().env("ANTHROPIC_API_KEY", "A").env("OPENAI_API_KEY", "O").env("CODEX_API_KEY", "C");
        let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
        let project = repository(project.env("PATH", &path), vec![task("a", &[])], "", "");
        let script = "#!/bin/sh\necho \"$*|$ANTHROPIC_API_KEY|$OPENAI_API_KEY$CODEX_API_KEY|$(head -1)\" | sed \"s,$PLANWRIGHT_PROMPT_FILE,FILE,;s,/[^ ]*toml,$(grep -q enter_plan_mode ${PLANWRIGHT_PROMPT_FILE%md}toml && echo POLICY),\" > line\necho 'Tokens: 9 sent, 1 received.'";
        project.write(&format!("bin/{}", agent.split(':').next().unwrap()), script).shell("chmod +x bin/*");
        let payer = match agent {
            "claude:opus" => {
                "your subscription, or a key that you have stored there. It does not get ANTHROPIC_API_KEY"
            }
            "codex" => "by the key in CODEX_API_KEY, for each token",
            "gemini" => "by its own sign-in",
            _ => "by the key in ANTHROPIC_API_KEY or OPENAI_API_KEY",
        };
        project.run(&format!("code plan --plan tasks.json --agent {agent}")).exits(0).says(payer);
        project.on_run("approve RUN").exits(0);
        assert_eq!(on_branch(&project, "git show BRANCH:line"), line);
    }
}

#[test]
fn twenty_claimers_on_ten_tasks_get_ten_claims() {
    let project = scripted((0..10).map(|at| task(&format!("n{at}"), &[])).collect(), "");
    project.run("code plan --plan tasks.json").exits(0);
    project.run("code claim").exits(3);
    project.on_run("approve RUN").exits(3).says("code claim");
    let claimers: Vec<_> = (0..20).map(|_| project.start("code claim --json")).collect();
    let tasks: Vec<String> = claimers
        .into_iter()
        .map(|claimer| claimer.wait())
        .filter(|ran| ran.code != Some(3))
        .map(|ran| ran.exits(0).json()["task"].to_string())
        .collect();
    assert_eq!((tasks.len(), tasks.iter().collect::<HashSet<_>>().len()), (10, 10));
}

#[test]
fn a_claimed_task_is_done_only_when_its_check_passes() {
    let project = scripted(vec![task("a", &[]), task("b", &["a"])], "");
    project.run(BUILD).exits(3);
    let lapsed = project.run("code claim --json --lease 1ms").exits(0).json();
    let held = project.run("code claim --json --as second").exits(0).json();
    project.run(&format!("code done {}", lapsed["claim"])).exits(2).says("holds no task");
    project.on_run("show RUN").exits(0).says("claimed by second");
    let done = || project.run(&format!("code done {}", held["claim"]));
    done().exits(1).says("nothing has changed");
    project.shell(&format!("cd {}; touch bad", held["worktree"]));
    done().exits(1).says("bad is here");
    project.run("code next").exits(3);
    project.shell(&format!(
        "cd {}; mv bad a; {} code done {}",
        held["worktree"],
        env!("CARGO_BIN_EXE_planwright"),
        held["claim"]
    ));

    let mut agent = project.older_client("mcp", json!({}));
    assert_eq!(agent.fields("next_task", json!({}))["title"], "b");
    let held = agent.fields("claim_task", json!({}));
    assert_eq!(agent.fields("finish_task", json!({"claim": held["claim"]}))["code"], "not_done");
    project.shell(&format!("cd {}; cp a b", held["worktree"]));
    assert_eq!(agent.fields("finish_task", json!({"claim": held["claim"]}))["status"], "succeeded");
    eventually("the run ended", || project.on_run("show RUN --json").exits(0).json()["status"] == "succeeded");
    assert_eq!(on_branch(&project, "git diff --name-only main BRANCH"), "a\nb");
}

#[test]
fn a_changed_command_needs_a_new_approval_and_a_missing_check_is_asked_for() {
    let project = scripted(vec![task("a", &[])], "touch a");
    project.run("code plan --plan tasks.json").exits(0).says("check: sh check.sh");
    project.settings("[code]\nagent = 'touch b'");
    project.on_run("approve RUN").exits(3).says("has changed");
    project.on_run("approve RUN").exits(3).says("Which command checks the work?");
    project.on_run("answer RUN base 'test -e b'").exits(0);
    Project::new().run("code run export --yes --check true").exits(1).says("need a git repository");
}

#[test]
fn an_agent_script_of_the_project_need_not_be_committed() {
    let project = scripted(vec![task("a", &[])], "touch made");
    project.shell("chmod +x agent.sh");
    project.run(&format!("{BUILD} --agent ./agent.sh")).exits(0);
    assert_eq!(on_branch(&project, "git diff --name-only main BRANCH"), "made");
}

#[test]
fn a_check_that_lacks_its_program_is_asked_about_before_any_agent_works() {
    let project = scripted(vec![task("a", &[])], "printf 'exit 0' > new-check; chmod +x new-check");
    let ran = project.run(&format!("{BUILD} --check ./new-check")).exits(3).statuses("waiting pending pending");
    assert!(question(&ran, "base").contains("lacks a program") && !project.has("log/calls"));
    project.on_run("answer RUN base retry").exits(3);
    project.on_run("answer RUN base accept").exits(0);

    let check = format!("{} -m no_such_runner", python());
    project.run(&format!("{BUILD} --check '{check}'")).exits(3).says("lacks a program");
    project.on_run("answer RUN base 'test -d .'").exits(0).says("`test -d .` passes");
}

#[test]
fn a_task_that_orders_a_change_keeps_it_whatever_else_it_forbids() {
    let project = scripted(
        vec![with(task("a", &[]), "/prompt", json!("Add a usage page. Do not change any code."))],
        "touch usage.md",
    );
    project.run(BUILD).exits(0);
    assert_eq!(on_branch(&project, "git diff --name-only main BRANCH"), "usage.md");
}

#[test]
fn a_claimer_that_is_killed_before_it_hears_of_its_claim_does_not_keep_the_task() {
    let project = repository(
        Project::new(),
        vec![task("a", &[])],
        "",
        "setup = 'cd $PLANWRIGHT_PROJECT; [ ! -e slow ] || { rm slow; sleep 600; }'",
    );
    project.run(BUILD).exits(3);
    let claimer = project.write("slow", "").start("code claim");
    eventually("its setup began", || !project.has("slow"));
    claimer.kill();
    eventually("the task was free", || {
        std::thread::sleep(std::time::Duration::from_millis(500));
        project.run("code claim").code == Some(0)
    });
}
