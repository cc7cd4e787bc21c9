//! No work is lost, whatever the repository is like and whatever the agent does in it.

use serde_json::json;

use crate::support::coding::{BUILD, on_branch, repository, scripted, task, with};
use crate::support::{Project, eventually};

const COMMIT: &str = "git -c user.name=x -c user.email=x@localhost commit -qm own";

fn worktrees(project: &Project) -> usize {
    project.shell("git worktree list").lines().count() - 1
}

#[test]
fn the_files_of_an_inner_repository_reach_the_branch() {
    let agent = format!(
        "mkdir $T; echo $T > $T/file; cd $T; git init -q
        case $T in
        committed) git add .; {COMMIT};;
        added) git add .; {COMMIT}; cd ..; git add $T 2>/dev/null; {COMMIT};;
        nested) mkdir deep; echo x > deep/file; git init -q deep;;
        top) rm -rf .git; cd ..; rm .git; git init -q;;
        esac"
    );
    let titles = ["empty", "committed", "added", "nested", "top"];
    let project = repository(
        Project::new(),
        titles.iter().map(|title| task(title, &[])).collect(),
        &agent,
        "setup = 'git init -q cloned; touch cloned/dependency'",
    );
    project.run(BUILD).exits(0).says("its own git history is kept in");
    assert_eq!(
        on_branch(&project, "git diff --name-only main BRANCH"),
        "added/file\ncommitted/file\nempty/file\nnested/deep/file\nnested/file\ntop/file"
    );
    assert_eq!(worktrees(&project), 0);
    assert_eq!(project.shell("git --git-dir $(find $HOME -path '*committed/.git') log --format=%s"), "own");
}

#[test]
fn submodules_are_filled_at_any_depth_and_work_in_one_is_kept_there() {
    let agent =
        "case $T in a) echo 20 > vendor/rates/tax;; b) cat vendor/rates/tax vendor/rates/units/cent > seen;; esac";
    let project = scripted(vec![task("a", &[]), task("b", &["a"])], agent);
    project.shell(
        "git config --global protocol.file.allow always; here=$PWD; cd $HOME
        git init -q units; cd units; echo 100 > cent; git add .; git commit -qm units; cd ..
        git init -q rates; cd rates; echo 19 > tax; git submodule -q add $HOME/units; git add .; git commit -qm rates
        cd $here; git submodule -q add $HOME/rates vendor/rates; git submodule -q update --init --recursive
        git commit -qm rates; rm -rf $HOME/rates $HOME/units",
    );
    project
        .run(&format!("{BUILD} --check 'test -s vendor/rates/tax'"))
        .exits(0)
        .says("The submodule vendor/rates has new commits");
    assert_eq!(on_branch(&project, "git show BRANCH:seen; cat vendor/rates/tax"), "20\n100\n19");
    let kept = "git -C vendor/rates branch --format '%(refname:short)' --contains $(git rev-parse BRANCH:vendor/rates)";
    assert!(on_branch(&project, kept).starts_with("planwright-r-"));

    let project = scripted(vec![task("a", &[])], "echo lost > lib/file");
    project.shell("mkdir lib; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib; git commit -qm lib");
    project
        .run(BUILD)
        .exits(1)
        .says("not checked out, so they are empty for the tasks too: lib")
        .says("no branch can hold");
    project.run("prune --keep 0").says("is still there");
    assert_eq!(project.shell("cat $(find $HOME -path '*/lib/file')"), "lost");
}

#[test]
fn a_sparse_checkout_and_a_branch_of_our_name_stop_nothing() {
    let agent = "case $T in a) mkdir new; echo A > new/a; test ! -e far/away;; b) cp new/a near/b;; esac";
    let project = scripted(vec![task("a", &[]), task("b", &["a"])], agent);
    project.shell("mkdir near far; touch near/by far/away; git add near far; git commit -qm more; git sparse-checkout set near log; git branch planwright");
    let branch = project.run(BUILD).exits(0).step("merged")["output"]["branch"].as_str().unwrap().to_owned();
    assert_eq!(project.shell(&format!("git diff --name-status main {branch}")), "A\tnear/b\nA\tnew/a");
}

#[test]
fn what_the_tasks_will_not_see_is_named_before_approval() {
    let project = repository(Project::new(), vec![task("a", &[])], "touch a", "copy = ['local.*', 'absent']");
    project.write("shared.txt", "mine").write("draft.txt", "").write(".env", "").write("local.ini", "");
    project.write(".git/info/exclude", ".env\n");
    let says_all = |ran: crate::support::Ran| {
        let ran = ran.says("uncommitted changes to 1 file: shared.txt").says("draft.txt").says("under [code]: .env");
        ran.says("finds no file for: absent").never_says("local.ini")
    };
    says_all(project.run("code plan --plan tasks.json").exits(0));
    says_all(project.on_run("show RUN").exits(0));
    says_all(project.run("code run --plan tasks.json --json").exits(3));
}

#[test]
fn copied_files_are_there_and_are_never_committed_or_logged() {
    let agent = format!(
        "cat .env key.pem; touch $T
        case $T in staged) git add -A;; committed) git add -A; {COMMIT};; changed) echo MORE=1 >> .env;; esac"
    );
    let tasks = ["plain", "staged", "committed", "changed"].iter().map(|title| task(title, &[])).collect();
    let project = repository(Project::new(), tasks, &agent, "copy = ['.env', '*.pem']");
    project.write(".env", "MODE=quick\nSHOP_TOKEN=tok-81c7f0a9d2e4b6\n");
    project.write("key.pem", "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEF\n-----END PRIVATE KEY-----\n");
    let ran = project.run(&format!("{BUILD} --check 'test -s .env'")).exits(0).says(".env is ignored, was copied in");
    ran.never_says("tok-81c7").never_says("MIIEvQ");
    assert_eq!(
        on_branch(&project, "git log --all --format= --name-only --not main | sort"),
        "changed\ncommitted\nplain\nstaged"
    );
    project.on_run("code logs RUN plain").exits(0).says("MODE=quick").never_says("tok-81c7").never_says("MIIEvQ");
    assert!(project.shell("cat $(find $HOME -name .env)").ends_with("MORE=1"));
}

#[test]
fn work_that_is_not_merged_is_kept_and_outlives_pruning() {
    let agent = "case $T in
        failing) echo half > bad;;
        reading) echo thought > notes;;
        ignored) mkdir lib __pycache__; echo code > lib/x; touch __pycache__/x used;;
        esac";
    let reading = with(task("reading", &[]), "/prompt", json!("Look around. Change no files."));
    let project = scripted(vec![task("failing", &[]), reading, task("ignored", &[])], agent);
    project.write(".git/info/exclude", "lib/\n__pycache__/\n");
    project
        .run(BUILD)
        .exits(1)
        .statuses("succeeded failed succeeded succeeded skipped")
        .says("and kept on planwright/");
    assert_eq!(
        on_branch(&project, "git show BRANCH-t1:bad BRANCH-t2:notes; git diff --name-only main BRANCH"),
        "half\nthought\nused"
    );
    let status = project.on_run("code status RUN").exits(0).says("lib is ignored").never_says("__pycache__");
    assert_eq!(project.shell("cat $(find $HOME -path '*/lib/x')"), "code", "{}", status.stdout);

    let (run, place) =
        (project.last_run().unwrap(), project.on_run("code status RUN --json").json()["tasks"][0]["worktree"].clone());
    project.shell(&format!("cd {place}; echo by hand > more"));
    project.run("prune --keep 0").exits(0);
    assert_eq!(
        (project.shell(&format!("git show planwright/{run}-t1:more")).as_str(), worktrees(&project)),
        ("by hand", 0)
    );
}

#[test]
fn any_kind_of_change_and_any_name_is_committed_as_it_is() {
    let agent = r#"printf x > "$(printf 'caf\351')"; printf x > 'a "b"
c'; rm -r folder file; mkdir file; touch file/in; ln -s shared.txt folder; chmod +x shared.txt; echo two > shared.txt"#;
    let project = scripted(vec![task("a", &[])], agent);
    project.shell("mkdir folder; touch folder/in file; git add folder file; git commit -qm more");
    project.run(BUILD).exits(0);
    assert_eq!(
        on_branch(&project, "git ls-tree -r --format '%(objectmode) %(path)' BRANCH; git show BRANCH:shared.txt"),
        "100644 \"a \\\"b\\\"\\nc\"\n100644 \"caf\\351\"\n100644 check.sh\n100644 file/in\n120000 folder\n100755 shared.txt\ntwo"
    );
}

#[test]
fn a_crash_during_the_check_does_not_pay_for_the_agent_again() {
    let project = scripted(vec![task("a", &[])], "touch a");
    let hangs =
        "touch litter; cd $PLANWRIGHT_PROJECT; [ ! -e log/calls ] || [ -e log/hung ] || { touch log/hung; sleep 600; }";
    let running = project.write("slow.sh", hangs).start(&format!("{BUILD} --check 'sh $PLANWRIGHT_PROJECT/slow.sh'"));
    eventually("the check hung", || project.has("log/hung"));
    running.kill();
    project.on_run("resume RUN").exits(0);
    assert_eq!(
        (project.read("log/calls").as_str(), on_branch(&project, "git diff --name-only main BRANCH").as_str()),
        ("a\n", "a")
    );
}

#[test]
fn what_is_missing_is_named_before_anything_starts() {
    let project = scripted(vec![task("a", &[])], "touch a");
    for (agent, cause) in [
        ("no-such-agent", "is not installed, or not on the PATH"),
        ("./agent.sh", "is not executable"),
        ("agent.sh", "the project's own file is `./agent.sh`"),
        ("./absent.sh", "there is no file"),
    ] {
        project.run(&format!("{BUILD} --agent {agent}")).exits(1).says(cause);
    }
    assert_eq!(project.last_run(), None);
    project.run("code plan --plan tasks.json --agent ./agent.sh").exits(0).says("is not executable");
    project.on_run("approve RUN").exits(3).says("is not executable").says("planwright resume");
    project.shell("chmod +x agent.sh");
    project.on_run("resume RUN").exits(0);

    let mut without_git = project.command(BUILD);
    let said = without_git.env("PATH", project.path("log")).output().unwrap().stdout;
    assert!(String::from_utf8(said).unwrap().contains("cannot run git"));
}

#[test]
fn a_full_disk_uses_up_no_attempt_and_loses_no_work() {
    let project = Project::new();
    let git = project.shell("command -v git");
    let full = format!(
        "#!/bin/sh\ncase \"$*\" in *commit-tree*) [ ! -e {} ] || {{ echo 'fatal: No space left on device' >&2; exit 128; }};; esac\nexec {git} \"$@\"",
        project.path("full").display()
    );
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    let project = repository(project.env("PATH", &path), vec![task("a", &[])], "touch a", "");
    project.script("bin/git", full).write("full", "").run(BUILD).exits(3).says("the disk is full");
    project.shell("rm full");
    project.on_run("resume RUN").exits(0);
    assert_eq!(project.read("log/calls"), "a\n");
}

#[test]
fn work_in_odd_places_is_committed_or_set_aside() {
    let agent = format!(
        "touch .aiderignore .aider.chat.history.md; echo new > certs/new.pem; echo edit > cloned/patch; echo two > shared.txt
        cd tracked; git init -q; echo side > history; git add history; {COMMIT}; cd ..
        cd sub; git checkout -qb side; touch side; git add .; {COMMIT}; git checkout -q -; touch tagged; git add .; {COMMIT}; git tag v2"
    );
    let settings = "copy = ['certs']\nsetup = 'git init -q cloned'";
    let project = repository(Project::new(), vec![task("a", &[])], &agent, settings);
    project.write("certs/old.pem", "").write(".git/info/exclude", "certs/\n").write("tracked/file", "");
    project.shell("git init -q sub; git -C sub commit -qm first --allow-empty; git add sub tracked; git commit -qm more; git config core.ignoreStat true");
    let ran = project.run(&format!("{BUILD} --check '[ ! -e .aiderignore ] || echo meanwhile >> check.sh'")).exits(0);
    ["certs/new.pem", "cloned", "tracked/.git", "sub/.git", "check.sh"]
        .into_iter()
        .fold(ran, |ran, name| ran.says(&format!("t1.1/{name}")));
    assert_eq!(
        on_branch(&project, "git diff --name-only main BRANCH | xargs"),
        ".aiderignore shared.txt sub tracked/history"
    );
    assert_eq!(on_branch(&project, "git -C sub ls-tree --name-only $(git rev-parse BRANCH:sub)"), "tagged");
}

#[test]
fn what_a_person_does_after_a_failed_setup_is_kept() {
    let setup = "setup = 'case $PWD in */t1) test -e $PLANWRIGHT_PROJECT/mended;; esac'";
    let project = repository(Project::new(), vec![task("a", &[])], "touch a", setup);
    project.run(BUILD).exits(1).says("the setup");
    project.shell(&format!(
        "touch mended; cd {}; touch mine",
        project.on_run("code status RUN --json").json()["tasks"][0]["worktree"]
    ));
    project.on_run("retry RUN --yes").exits(0);
    assert_eq!(on_branch(&project, "git diff --name-only main BRANCH"), "a\nmine");
}

#[test]
fn a_cancelled_task_goes_on_from_its_work_and_is_checked() {
    let project = scripted(vec![task("a", &[])], "[ -e begun ] || { touch begun $LOG/hung; sleep 600; }; touch ended");
    let running = project.start(BUILD);
    eventually("the agent hung", || project.has("log/hung"));
    project.on_run("cancel RUN").exits(0);
    running.wait().exits(1);
    project.on_run("answer RUN t1 done").exits(2);
    project.on_run("retry RUN --step a --note 'Go on.' --yes").exits(0);
    assert_eq!(on_branch(&project, "git diff --name-only main BRANCH"), "begun\nended");
}
