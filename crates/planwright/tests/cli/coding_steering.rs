//! Going on from a failed task, changing a run's tasks, and reviewing them.

use serde_json::{Value, json};

use crate::support::coding::{BUILD, feature, on_branch, question, repository, scripted, task, with};
use crate::support::served::{AGENT, PERSON};
use crate::support::{Project, eventually};

fn state(project: &Project, task: &str) -> Value {
    let board =
        project.last_run().map(|run| project.run(&format!("code status {run} --json")).json()).unwrap_or_default();
    board["tasks"].as_array().into_iter().flatten().find(|own| own["task"] == task).cloned().unwrap_or_default()
}

fn calls(project: &Project) -> String {
    project.shell("sort log/calls | uniq -c | awk '{print $2 $1}' | xargs")
}

#[test]
fn a_failed_task_goes_on_from_its_work_with_a_note_or_another_agent() {
    let agent = "case $T in b) echo $PLANWRIGHT_ATTEMPT >> tries; if grep -q 'remove it' $LOG/b.prompt; then rm bad; else touch bad; fi;;
        c) touch bad half;; *) touch $T;; esac";
    let project = scripted(vec![task("a", &[]), task("b", &[]), task("c", &["a"]), task("d", &["b", "c"])], agent);
    project.run("code run --plan tasks.json --yes").exits(1).says("--step t2 --note WORDS");
    project
        .on_run("retry RUN --step b --note 'Just remove it.' --yes --json")
        .exits(1)
        .statuses("succeeded succeeded succeeded failed skipped skipped");
    project.on_run("retry RUN --agent no-such-agent --yes").exits(1).says("not installed");
    project.on_run("retry RUN --agent 'test -e tries && mv bad whole'").exits(3).says("mv bad whole");
    project.on_run("approve RUN").exits(0);
    assert_eq!(calls(&project), "a1 b3 c2 d1");
    assert_eq!(
        on_branch(&project, "git diff --name-only main BRANCH | xargs; git show BRANCH:tries | xargs"),
        "a d half tries whole\n1 2 3"
    );
    assert_eq!(project.shell("git branch").lines().count(), 2);
    assert_eq!(on_branch(&project, "git log --no-merges --format=%s main..BRANCH | sort | xargs"), "a b c d");
}

#[test]
fn a_person_finishes_a_task_by_hand() {
    let project = scripted(vec![task("a", &[]), task("b", &["a"])], "case $T in a) touch bad half;; b) touch b;; esac");
    project.run(BUILD).exits(1);
    project.on_run("code finish RUN b").exits(2).says("is skipped");
    project.on_run("code finish RUN a").exits(1).says("bad is here");
    project.shell(&format!("cd {}; mv bad mine", state(&project, "t1")["worktree"]));
    project.on_run("code finish RUN a").exits(0).says("**a** (finished by hand)");
    assert_eq!(
        (calls(&project), on_branch(&project, "git diff --name-only main BRANCH")),
        ("a2 b1".into(), "b\nhalf\nmine".into())
    );
}

#[test]
fn tasks_are_changed_while_an_agent_is_at_work() {
    let agent = "[ $T != slow ] || until [ -e $LOG/go ]; do sleep 0.02; done; sed -n 3p $LOG/$T.prompt > $T";
    let tasks = ["slow", "edited", "dropped", "whole", "last"]
        .iter()
        .map(|title| task(title, &[]))
        .chain([task("after", &["whole", "dropped"])]);
    let project = scripted(tasks.collect(), agent);
    let running = project.start(&format!("{BUILD} --jobs 1"));
    eventually("the agent began", || project.read("log/calls") == "slow\n");
    project.on_run("code edit RUN slow --prompt Other --yes").exits(2).says("`t1` has started");
    project.on_run("code drop RUN dropped").exits(3).says("- t3 dropped").says("Nothing has been changed");
    project.on_run("code add RUN --title last --prompt Again --yes").exits(2).says("is repeated");
    project.on_run("code edit RUN whole --needs after --yes").exits(2).says("cycle");
    project.on_run("code order RUN after whole --yes").exits(2).says("`t6` builds on `t4`");
    project.write("parts.json", feature([task("one", &[]), task("two", &["one"])]).to_string());
    for change in [
        "drop RUN dropped",
        "edit RUN edited --prompt 'Do it better.'",
        "split RUN whole --into parts.json",
        "add RUN --title added --prompt 'Do more.' --needs after --priority critical",
        "order RUN added edited last",
        "order RUN last edited",
    ] {
        project.on_run(&format!("code {change} --yes")).exits(0);
    }
    project.write("log/go", "");
    running.wait().exits(0);
    assert_eq!(project.shell("xargs < log/calls"), "slow one last two after added edited");
    assert_eq!(on_branch(&project, "git show BRANCH:edited"), "Do it better.");
    project.on_run("code add RUN --title late --prompt Late --yes").exits(2).says("it has ended");
}

#[test]
fn a_failed_task_is_tried_again_or_dropped_while_the_others_go_on() {
    let agent = "case $T in slow) until [ -e $LOG/go ]; do sleep 0.02; done;; a|c) grep -q Now $LOG/$T.prompt || exit 1;; esac; touch $T";
    let project =
        scripted(vec![task("slow", &[]), task("a", &[]), task("b", &["a"]), task("c", &[]), task("d", &["c"])], agent);
    let running = project.start(BUILD);
    eventually("both failed", || ["t2", "t4"].iter().all(|id| state(&project, id)["status"] == "failed"));
    project.on_run("retry RUN --step t2 --note Now --yes").exits(0).says("t2 a is tried again");
    project.on_run("code drop RUN c --yes").exits(0);
    eventually("their dependants were built", || {
        ["t3", "t5"].iter().all(|id| state(&project, id)["status"] == "succeeded")
    });
    project.write("log/go", "");
    running.wait().exits(0);
    assert_eq!(calls(&project), "a3 b1 c2 d1 slow1");
}

#[test]
fn a_task_is_added_to_put_the_merged_work_right_and_claims_follow_a_change() {
    let agent =
        "case $T in fix) rm a;; *) touch $LOG/$T $T; until [ -e $LOG/a -a -e $LOG/b ]; do sleep 0.02; done;; esac";
    let project = scripted(vec![task("a", &[]), task("b", &[])], agent);
    project.run("code run --plan tasks.json --yes --check '! ls a b'").exits(1).says("code add");
    project.on_run("code add RUN --title fix --prompt 'Remove a.' --yes").exits(0);
    assert_eq!(calls(&project), "a1 b1 fix1");

    let project = scripted(vec![task("a", &[]), task("b", &[]), task("c", &[])], "");
    project.run("code plan --plan tasks.json").exits(0);
    project.on_run("code edit RUN b --prompt 'Do it twice.'").exits(0).says("awaiting approval");
    project.on_run("approve RUN").exits(3);
    project.run("code claim t1").exits(0);
    project.on_run("code drop RUN a --yes").exits(2).says("is claimed");
    project.on_run("code drop RUN c --yes").exits(3);
    project.on_run("code edit RUN b --title better --yes").exits(3);
    project.run("code claim").exits(0).says("# better\n\nDo it twice.");
    project.run("code claim").exits(3);
}

#[test]
fn a_review_holds_each_task_and_uses_up_no_attempt() {
    let once = with(task("a", &[]), "/verification/maxRetries", json!(0));
    let project = scripted(vec![once], "grep '^> Say' $LOG/a.prompt > a; echo Wrote it.");
    assert!(
        question(&project.run(&format!("{BUILD} --review")).exits(3), "t1")
            .contains("> Wrote it.\nIt changes 1 file: a")
    );
    project.on_run("answer RUN a no").exits(3).says("does not say what to do");
    project.on_run("answer RUN a accpet").exits(3);
    project.on_run("answer RUN t1 'Say hello.'").exits(3);
    project.on_run("answer RUN t1 'Say please.'").exits(3);
    assert_eq!((calls(&project), on_branch(&project, "git diff main BRANCH")), ("a3".into(), String::new()));
    let edit = |line: &str| project.shell(&format!("cd {}; {line}", state(&project, "t1")["worktree"]));
    edit("touch bad");
    project.on_run("answer RUN t1 accept").exits(3).says("bad is here");
    edit("mv bad mine");
    project.on_run("answer RUN t1 accept").exits(0);
    assert_eq!(on_branch(&project, "git show BRANCH:a BRANCH:mine"), "> Say hello.\n> Say please.");
    let summary = project.on_run("code summary RUN").exits(0).says("git merge planwright/").stdout;
    assert_eq!(
        summary,
        "# Export\n\n2 files changed, 2 insertions(+).\n\n- **a**: `a`, `mine`\n  > Wrote it.\n\n## Checked\n\n\
        - `sh check.sh` passes on the merged work.\n- Reviewed by a person: a.\n\n## Not checked\n\n\
        - The acceptance criteria, beyond what that command covers:\n  > It exports.\n"
    );
}

#[test]
fn a_feature_is_built_through_a_failure_a_conflict_a_review_and_a_kill() {
    let agent = r#"case $T in
        left|right) echo $T >> shared.txt;;
        hard) if grep -q Hint $LOG/hard.prompt; then mv bad hard; else touch bad; fi;;
        rough) if grep -q Polish $LOG/rough.prompt; then echo smooth; else echo rough; fi > rough;;
        long) [ -e $LOG/hung ] || { echo begun > long; touch $LOG/hung; sleep 600; }; echo ended >> long;;
        *) touch $T;;
        esac"#;
    let tasks = vec![
        task("first", &[]),
        task("left", &["first"]),
        task("right", &["first"]),
        task("hard", &["first"]),
        task("rough", &["left"]),
        task("long", &["rough", "right"]),
        task("docs", &["hard"]),
        task("last", &["long", "docs"]),
    ];
    let project = repository(Project::new(), tasks, agent, "review = true");
    project.write("shared.txt", "mine").write("draft", "");
    let users = || project.shell("git status --porcelain; git rev-parse HEAD; git stash list; cat shared.txt");
    let answer = |task: &str, words: &str| project.on_run(&format!("answer RUN {task} '{words}' --json"));
    project.run(BUILD).exits(3);
    let before = users();
    answer("t1", "accept")
        .statuses("succeeded succeeded waiting waiting failed pending pending skipped pending pending");
    answer("t2", "accept").exits(3);
    answer("t3", "accept").exits(3);
    project.on_run("code logs RUN right").says("conflicts with newer work in shared.txt");
    answer("t3", "accept").exits(3);
    answer("t5", "Polish it.").exits(3);
    let running = project.start(&format!("answer {} t5 accept", project.last_run().unwrap()));
    eventually("the long task hung", || project.has("log/hung"));
    running.kill();
    project.on_run("resume RUN").exits(3);
    answer("t6", "accept").exits(1);
    project.on_run("retry RUN --step hard --note Hint --yes").exits(3);
    ["t4", "t7"].into_iter().for_each(|task| drop(answer(task, "accept").exits(3)));
    answer("t8", "accept").exits(0);
    assert_eq!(calls(&project), "docs1 first1 hard3 last1 left1 long2 right2 rough2");
    assert_eq!(
        on_branch(&project, "git show BRANCH:shared.txt BRANCH:rough BRANCH:long | xargs"),
        "one left right smooth begun ended"
    );
    assert_eq!(on_branch(&project, "git show BRANCH-t3:shared.txt | xargs"), "one right");
    assert_eq!((users(), project.shell("git worktree list").lines().count()), (before, 1));
}

#[test]
fn the_api_watches_and_steers_a_run() {
    let project =
        scripted(vec![task("a", &[]), task("b", &["a"])], "echo working; case $T in a) touch bad;; *) touch $T;; esac");
    let run = project.run(BUILD).exits(1).json()["run"].as_str().unwrap().to_owned();
    let served = project.serve("");
    let post = |token, path: &str, body: Value| served.call(token, &format!("POST runs/{run}/{path}"), body);
    let board = served.get(&format!("runs/{run}/tasks"));
    assert_eq!((&board["tasks"][0]["status"], &board["tasks"][0]["attempt"]), (&json!("failed"), &json!(2)));
    let log = served.get(&format!("runs/{run}/tasks/t1/log"));
    assert!(log["text"].as_str().unwrap().contains("working\n") && log["is_open"] == false);
    assert_eq!(served.get(&format!("runs/{run}/tasks/t1/log?offset={}", log["next"]))["text"], "");
    assert!(served.get(&format!("runs/{run}/diff?task=a"))["diff"].as_str().unwrap().contains("b/bad"));
    served.call(PERSON, &format!("GET runs/{run}/summary"), Value::Null).is(409);

    let change = json!({"action": "add", "fields": {"title": "c", "prompt": "Do c.", "needs": ["b"]}});
    post(AGENT, "tasks", json!({"change": change})).is(403);
    let shown = post(PERSON, "tasks", json!({"change": change})).is(200);
    assert_eq!((&shown["changes"][0], &shown["applied"]), (&json!("+ t3 c"), &json!(false)));
    post(PERSON, "tasks", json!({"change": change, "digest": "other"})).is(409);
    post(PERSON, "tasks", json!({"change": change, "digest": shown["digest"]})).is(200);

    post(AGENT, "tasks/t1/finish", Value::Null).is(403);
    assert_eq!(post(PERSON, "tasks/t1/finish", Value::Null).body["code"], "not_done");
    project.shell(&format!("cd {}; mv bad a", board["tasks"][0]["worktree"]));
    post(PERSON, "tasks/t1/finish", Value::Null).is(200);
    served.reaches(&run, "succeeded");
    assert!(served.get(&format!("runs/{run}/summary"))["description"].as_str().unwrap().contains("- **c**: `c`"));
}

#[test]
fn a_claimed_task_that_is_sent_back_is_claimed_again_from_its_work() {
    let project = scripted(vec![with(task("a", &[]), "/verification/maxRetries", json!(0))], "");
    project.run(&format!("{BUILD} --review")).exits(3);
    for (file, words) in [("first", "Add more."), ("second", "accept")] {
        let held = project.run("code claim --json").exits(0).json();
        assert_eq!(held["prompt"].as_str().unwrap().contains("> Add more."), file == "second");
        project.shell(&format!("cd {}; touch {file}", held["worktree"]));
        project.run(&format!("code done {}", held["claim"])).exits(3).says("ready for review");
        project.on_run(&format!("answer RUN a '{words}'")).exits(if file == "first" { 3 } else { 0 });
    }
    assert_eq!(on_branch(&project, "git diff --name-only main BRANCH"), "first\nsecond");
}
