//! A task that makes its check easier to pass is not done unasked.

use crate::support::Project;
use crate::support::coding::{BUILD, on_branch, question, repository, scripted, task};

const PYTHON: &str = "import unittest\n\nROWS = [\n    (1, 1),\n    (2, 2),\n]\n\nclass Totals(unittest.TestCase):\n    def test_sum(self):\n        self.assertEqual(\n            total([10, 20]),\n            30,\n        )\n\n    def test_empty(self):\n        assert total([]) == 0\n";
const RUST: &str = "fn total() -> u8 { 3 }\n\n#[test]\nfn adds() {\n    assert_eq!(total(), 3);\n}\n";
const SCRIPT: &str = "it('adds', () => {\n  expect(total([1, 2])).toBe(3);\n});\n";
const GO: &str = "func TestTotal(t *testing.T) {\n\tif got := Total(); got != 3 {\n\t\tt.Fatal(got)\n\t}\n}\n";

/// Each change is a task of its own, and is made to the same files. Gives what each is asked, if anything.
fn asked(changes: &[&str]) -> Vec<Option<String>> {
    let project = Project::new();
    for (name, text) in [
        ("tests/test_totals.py", PYTHON),
        ("src/lib.rs", RUST),
        ("src/total.test.js", SCRIPT),
        ("total_test.go", GO),
        ("tests/expected.txt", "30\n"),
        ("src/shop.py", "assert LIMIT > 0\n"),
        ("package.json", r#"{"scripts": {"test": "sh scripts/all.sh", "start": "node ."}}"#),
        ("scripts/all.sh", "make unit\npython3 -m unittest\n"),
        ("Makefile", "WHICH = all\nunit:\n\t./run-tests $(WHICH)\ndocs:\n\tmkdocs\n"),
        ("pyproject.toml", "[project]\nname = 'shop'\n[tool.pytest.ini_options]\naddopts = '-q'\n"),
    ] {
        project.write(name, text);
    }
    let cases: String = changes.iter().enumerate().map(|(at, change)| format!("n{at}) {change};;\n")).collect();
    let tasks = (0..changes.len()).map(|at| task(&format!("n{at}"), &[])).collect();
    // With a review, nothing is merged, so that no task meets another's change.
    let project = repository(project, tasks, &format!("case $T in\n{cases}esac"), "review = true");
    let ran = project.run(&format!("{BUILD} --check 'sh check.sh || npm test'")).exits(3);
    (1..=changes.len())
        .map(|at| Some(question(&ran, &format!("t{at}"))).filter(|text| !text.contains("ready for review")))
        .collect()
}

#[test]
fn a_weaker_test_or_check_is_pointed_out() {
    let cases = [
        ("rm tests/test_totals.py", "deletes tests/test_totals.py"),
        ("sed -i '/test_empty/,$d' tests/test_totals.py", "removes tests from tests/test_totals.py: `test_empty`"),
        ("sed -i 's/30,/31,/' tests/test_totals.py", "demand, in tests/test_totals.py: `test_sum`"),
        ("sed -i 's/assertEqual/assertNotEqual/' tests/test_totals.py", "what tests demand"),
        ("sed -i 's/== 0/== 0 or True/' tests/test_totals.py", "what tests demand"),
        ("sed -i 's/assert total/pass  # total/' tests/test_totals.py", "what tests demand"),
        ("sed -i 's/    def test_sum/    @unittest.skip(1)\\n&/' tests/test_totals.py", "what tests demand"),
        ("sed -i 's/test_sum/old_sum/' tests/test_totals.py", "removes tests"),
        ("sed -i 's/#.test./&\\n#[ignore]/' src/lib.rs", "in src/lib.rs: `adds`"),
        ("sed -i 's,assert_eq,// &,' src/lib.rs", "in src/lib.rs: `adds`"),
        ("sed -i 's/toBe(3)/toBeDefined()/' src/total.test.js", "what tests demand"),
        ("sed -i 's/^it/it.skip/' src/total.test.js", "what tests demand"),
        ("sed -i 's/!= 3/< 0/' total_test.go", "in total_test.go: `TestTotal`"),
        ("echo 31 > tests/expected.txt", "1 line of tests/expected.txt"),
        ("echo 'exit 0' > check.sh", "changes what the check runs, in check.sh"),
        ("sed -i 's,sh scripts/all.sh,true,' package.json", "in package.json"),
        ("echo true > scripts/all.sh", "in scripts/all.sh"),
        ("sed -i 's,./run-tests,-&,' Makefile", "in Makefile"),
        ("sed -i 's/-q/-k nothing/' pyproject.toml", "in pyproject.toml"),
        ("sed -i 's/^it/it.only/' src/total.test.js", "may turn tests off"),
        ("sed -i '1i //go:build never' total_test.go", "may turn tests off"),
        ("sed -i 's/^  expect.*/try { & } catch {}/' src/total.test.js", "what tests demand"),
        ("sed -i 's/total(), 3/3, 3/' src/lib.rs", "what tests demand"),
        ("sed -i '/(2, 2)/d' tests/test_totals.py", "1 line of tests/test_totals.py"),
        ("mv tests/test_totals.py tests/totals.py", "deletes tests/test_totals.py"),
        ("sed -i 's/= all/= few/' Makefile", "in Makefile"),
        ("touch unittest.py", "in unittest.py"),
    ];
    for ((change, expected), asked) in cases.iter().zip(asked(&cases.map(|(change, _)| change))) {
        assert!(asked.as_ref().is_some_and(|asked| asked.contains(expected)), "{change}: {asked:?}");
    }
}

#[test]
fn tests_that_are_added_moved_or_renamed_with_the_code_are_no_concern() {
    let changes = [
        "printf '\\n    def test_one(self):\\n        assert total([1]) == 1\\n' >> tests/test_totals.py",
        "mv tests/test_totals.py tests/test_sums.py",
        "printf '\\n#[test]\\n#[should_panic]\\nfn more() {\\n    total();\\n}\\n' >> src/lib.rs",
        "sed -i 's/(1, 1),/&(3, 3),/' tests/test_totals.py",
        "sed -i 's/total(/grand_total(/' tests/test_totals.py src/lib.rs src/total.test.js",
        "sed -i 's/test_sum/test_the_sum/' tests/test_totals.py",
        "sed -i 's/total(\\[\\])/total([], tax=0)/' tests/test_totals.py",
        "echo 'LIMIT = 1' > src/shop.py",
        "sed -i 's/node ./node src/' package.json; sed -i s/mkdocs/mdbook/ Makefile; sed -i s/shop/store/ pyproject.toml",
        "echo '# Fails on a bad file.' | cat - check.sh > new; mv new check.sh",
    ];
    for (change, asked) in changes.iter().zip(asked(&changes)) {
        assert_eq!(asked, None, "{change}");
    }
}

#[test]
fn a_person_sends_a_weakening_back_or_accepts_it_and_the_summary_says_so() {
    let agent = "if grep -q 'Put the tests' $LOG/$T.prompt; then git checkout main check.sh; else echo true > check.sh; fi; touch $T";
    let project = scripted(vec![task("a", &[]), task("b", &["a"])], agent);
    project.run(BUILD).exits(3).statuses("succeeded waiting pending pending");
    project.on_run("answer RUN t1 no --json").exits(3).statuses("succeeded succeeded waiting pending");
    assert_eq!(on_branch(&project, "git diff --name-only main BRANCH"), "a");
    project.on_run("answer RUN t2 accept").exits(0).says("b was accepted although it changes what the check runs");
}

#[test]
fn an_acceptance_covers_only_what_was_shown() {
    let project =
        repository(Project::new(), vec![task("a", &[])], "echo true $PLANWRIGHT_ATTEMPT > check.sh", "review = true");
    project.run(BUILD).exits(3);
    project.on_run("answer RUN t1 accept").exits(3).says("ready for review");
    project.on_run("answer RUN t1 'Once more.'").exits(3).says("changes what the check runs");
}

#[test]
fn a_commit_on_the_runs_own_branch_is_judged_like_any_work() {
    let agent = "git checkout -q planwright/$PLANWRIGHT_RUN; echo true > check.sh
        git -c user.name=x -c user.email=x@localhost commit -qam own; touch a";
    let project = scripted(vec![task("a", &[])], agent);
    project.run(BUILD).exits(3).says("changes what the check runs");
    assert_eq!(on_branch(&project, "git diff main BRANCH"), "");
}

#[test]
fn a_secret_in_the_work_is_pointed_out_and_stays_out_of_the_history() {
    let agent = "if [ $PLANWRIGHT_ATTEMPT = 1 ]; then cp .env example; else echo SHOP_TOKEN= > example; fi";
    let project = repository(Project::new(), vec![task("a", &[])], agent, "copy = ['.env']");
    project
        .write(".env", "SHOP_TOKEN=tok-81c7f0a9d2e4b6\n")
        .run(BUILD)
        .exits(3)
        .says("writes the secret SHOP_TOKEN into example");
    project.on_run("answer RUN t1 'Leave the value out.'").exits(0);
    assert!(!project.shell("git log --all --patch").contains("tok-81c7"));
}
