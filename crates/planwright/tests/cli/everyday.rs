//! Everyday requests, run for real in a small repository and judged by what they print and change.

use serde_json::{Value, json};

use crate::support::{Project, Ran};

const ORDERS: &str = "customer,status,amount\nAcme,paid,10.5\n\"Bolt, Inc\",open,20\nAcme,paid,14.5\nCog,void,\n";

fn shop() -> Project {
    let project = Project::new();
    project
        .write("README.md", "# Shop\n")
        .write("Makefile", "test:\n\t@echo 3 passed\n")
        .write("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.3.1\"\n")
        .write("config.json", "{\n  \"port\": 80,\n  \"db\": {\n    \"port\": 5432\n  }\n}\n")
        .write("src/app.py", "import os\n# TODO: cache\ndef get_user():\n    pass  # FIXME\n")
        .write("src/db.py", "get_user()\nget_users()\n")
        .write("tests/test_app.py", "# TODO: more\n")
        .write("logs/app.log", "INFO up\nERROR one\nWARN slow\nERROR two\n")
        .write("names.txt", "b\r\na\r\nb\r\n")
        .write("data/orders.csv", ORDERS);
    project.shell("git init -q -b main && git config user.name Dev && git config user.email dev@example.com");
    project.shell("git add -A && git commit -qm first");
    project
}

#[test]
fn who_has_the_least_is_answered_with_the_record() {
    let project = Project::new();
    project.write("dues.csv", "name,city,owed\nAna,Oslo,12\nBen,Lima,7\n");
    project.run("run --yes --offline 'who owes the least in dues.csv'").exits(0).says("Ben").never_says("Ana");
}

#[test]
fn the_place_of_a_thing_is_not_deleted_for_it() {
    let project = shop();
    run(&project, "we don't need the old-idea branch in src/db.py anymore, delete it").exits(2);
    assert!(project.has("src/db.py"));
}

fn run(project: &Project, request: &str) -> Ran {
    project.run(&format!("run --yes --offline --json {}", shlex::try_quote(request).unwrap()))
}

#[test]
fn a_question_gets_its_answer() {
    let project = shop();
    for (request, expected) in [
        ("show me the README", json!("# Shop\n")),
        ("show the last 2 lines of app.log", json!("WARN slow\nERROR two\n")),
        ("how many TODOs are there except in tests?", json!(1)),
        ("show all but the last 3 lines of app.log", json!(["INFO up"])),
        ("show everything after line 3 of app.log", json!("ERROR two\n")),
        ("how many errors in the log", json!(2)),
        ("which files mention get_user", json!(["src/app.py", "src/db.py"])),
        ("which python files don't mention TODO", json!(["src/db.py"])),
        ("what's the biggest file in src?", json!([{"path": "src/app.py", "bytes": 58}])),
        ("how many lines is app.py", json!(4)),
        ("what's the version in Cargo.toml", json!("0.3.1")),
        ("database port in config.json?", json!(5432)),
        ("total amount of the paid orders", json!(25)),
        ("which customer spent the most in orders.csv", json!([{"customer": "Acme", "total amount": 25}])),
        ("customers in orders.csv with amount below 11 or above 15", json!(["Acme", "Bolt, Inc"])),
        ("how many orders aren't paid", json!(2)),
        ("list the files in src, no wait, tests", json!(["tests/test_app.py"])),
        ("find the TODOs and count them", json!(2)),
        ("how many commits since 2020", json!(1)),
        ("run the tests", json!("3 passed\n")),
        ("which branch am I on", json!("main\n")),
    ] {
        let steps = run(&project, request).exits(0).json()["steps"].take();
        assert_eq!(
            steps.as_array().and_then(|steps| steps.last()).map(|step| &step["output"]),
            Some(&expected),
            "{request}"
        );
    }
    assert_eq!(project.shell("git status --porcelain"), "");
    project.run("run --yes --offline 'grep for nowhere_to_be_found'").exits(0).says("Nothing matched");
}

#[test]
fn a_spreadsheet_as_people_save_it_gives_the_same_total() {
    let project = Project::new();
    for text in [
        "status,amount\npaid,1.5\nopen,4\npaid,2\n",
        "\u{feff}status;amount\r\nPaid;1.5\r\nopen;4\r\npaid.;2",
        "status, amount\npaid, 1.5\nopen, 4\npaid, 2\n",
        "status,amount\npaid,1.5\nopen,4\npaid,2\nTotal,7.5\n",
    ] {
        project.write("bills.csv", text);
        for (request, total) in [("total amount of the paid bills", 3.5), ("total amount in bills.csv", 7.5)] {
            assert_eq!(run(&project, request).exits(0).step("s2")["output"], total, "{request} in {text:?}");
        }
    }
}

#[test]
fn a_change_does_what_was_asked_and_no_more() {
    for (request, status, file, text) in [
        ("find the TODOs except in tests and save them to t.txt", "?? t.txt", "t.txt", "src/app.py:2:# TODO: cache\n"),
        ("put '# Licence' at the top of db.py", "M src/db.py", "src/db.py", "# Licence\nget_user()\nget_users()\n"),
        ("rename get_user to user_of in db.py", "M src/db.py", "src/db.py", "user_of()\nget_users()\n"),
        ("read the version from Cargo.toml and append it to v.txt", "?? v.txt", "v.txt", "0.3.1\n"),
        (
            "the db port in config.json should be 1",
            "M config.json",
            "config.json",
            "{\n  \"port\": 80,\n  \"db\": {\n    \"port\": 1\n  }\n}\n",
        ),
        ("remove the ERROR lines from app.log", "M logs/app.log", "logs/app.log", "INFO up\nWARN slow\n"),
        ("sort names.txt and remove the duplicates", "M names.txt", "names.txt", "a\r\nb\r\n"),
        ("mark Cog as paid in orders.csv", "M data/orders.csv", "data/orders.csv", &ORDERS.replace("void", "paid")),
        ("delete all but the last line of app.log", "M logs/app.log", "logs/app.log", "ERROR two\n"),
        ("replace the word get_user with f in db.py", "M src/db.py", "src/db.py", "f()\nget_users()\n"),
        ("empty the log", "M logs/app.log", "logs/app.log", ""),
        ("add dist and *.tmp to .gitignore", "?? .gitignore", ".gitignore", "dist\n*.tmp\n"),
        ("add a comment 'old' at the top of db.py", "M src/db.py", "src/db.py", "# old\nget_user()\nget_users()\n"),
        ("copy the README to backup", "?? backup/", "backup/README.md", "# Shop\n"),
        ("delete names.txt if it is empty", "", "names.txt", "b\r\na\r\nb\r\n"),
        ("delete the logs folder unless it is empty", "D logs/app.log", "README.md", "# Shop\n"),
        ("delete names.txt and then the Makefile", "D Makefile\n D names.txt", "README.md", "# Shop\n"),
        ("delete the logs folder and the csv files", "D data/orders.csv\n D logs/app.log", "README.md", "# Shop\n"),
        ("write 'x' to a.txt, no wait, to b.txt", "?? b.txt", "b.txt", "x"),
        ("write 'x' to a.txt and 'y' to b.txt", "?? a.txt\n?? b.txt", "b.txt", "y"),
        ("make a folder called old and copy the README there", "?? old/", "old/README.md", "# Shop\n"),
        (
            "delete the python files but not the tests",
            "D src/app.py\n D src/db.py",
            "tests/test_app.py",
            "# TODO: more\n",
        ),
    ] {
        let project = shop();
        run(&project, request).exits(0);
        assert_eq!(project.shell("git status --porcelain").trim(), status, "{request}");
        assert_eq!(project.read(file).trim_end_matches('\n'), text.trim_end_matches('\n'), "{request}");
    }
}

#[test]
fn a_condition_is_tested_whole() {
    let project = shop();
    for (request, writes) in [
        ("find FIXME in src and write 'x' to out.txt if any are found", true),
        ("find FIXME in tests and write 'x' to out.txt if any are found", false),
        ("when there are TODOs in logs, write 'x' to out.txt", false),
        ("unless there are TODOs in logs, write 'x' to out.txt", true),
        ("count the lines of app.log and if it is below 3 or above 5, write 'x' to out.txt", false),
        ("count the lines of app.log and if it is above 3 and below 5, write 'x' to out.txt", true),
        ("count the lines of app.log and if it is above 1 and below 4, write 'x' to out.txt", false),
        ("read app.log and if it contains FATAL or WARN, write 'x' to out.txt", true),
        ("read app.log and if it contains FATAL and WARN, write 'x' to out.txt", false),
        ("if gone.txt exists, write 'x' to out.txt", false),
        ("if the tests pass, write 'x' to out.txt", true),
        ("if there are uncommitted changes, write 'x' to out.txt", false),
    ] {
        run(&project, request).exits(0);
        assert_eq!(project.has("out.txt"), writes, "{request}");
        project.shell("rm -f out.txt");
    }
    run(&project, "read app.log if my boss agrees").exits(3).says("my boss agrees");
}

#[test]
fn a_step_that_builds_on_a_guarded_one_does_not_run_when_that_fails() {
    for request in [
        "if names.txt exists, copy gone.txt to old.txt and delete old.txt",
        "if names.txt exists, copy gone.txt to old.txt. Then delete old.txt",
    ] {
        let project = shop();
        run(project.write("old.txt", "kept"), request).exits(1);
        assert_eq!(project.read("old.txt"), "kept", "{request}");
    }
}

#[test]
fn git_is_used_through_the_shell_where_no_server_has_it() {
    let project = shop();
    project.write("README.md", "# Store\n");
    run(&project, "create a branch called fix/name and switch to it").exits(0);
    run(&project, "run git status, and if there are changes commit them as \"wip\"").exits(0);
    assert_eq!(project.shell("git log -1 --format='%s %D'; git status --porcelain").trim(), "wip HEAD -> fix/name");
    // The first of the two commits is someone else's.
    assert_eq!(run(&project, "how many commits did I make").exits(0).step("s3")["output"], 1);
    run(&project, "what changed in the last commit?").exits(0).says("+# Store");
}

#[test]
fn what_cannot_be_done_whole_stops_and_names_the_words() {
    let project = shop();
    for (request, words) in [
        ("copy the README to r.md and email it to Ana", "email it to Ana"),
        ("create r.md saying hi and email it to Ana", "email it to Ana"),
        ("translate the README and save it as r.md", "translate the README"),
        ("every morning, list the files in src and save them to r.md", "every morning"),
        ("remove the unused imports from app.py", "unused"),
        ("add tests to app.py", "Which text?"),
        ("replace ERROR with FAULT on line 2 of app.log", "line 2"),
        ("copy the first line of app.log to names.txt", "is there already"),
        ("add a TODO to db.py", "Which text?"),
        ("find the bugs in src", "bugs"),
        ("what does app.py do?", "what does app.py do"),
        ("sum the revenue in orders.csv", "revenue"),
        ("move the README to the cloud", "cloud"),
        ("list the files in out", "has no folder"),
        ("add the line 'Bring slides' to the notes in README.md", "notes"),
        ("delete everything", "say which files"),
        ("delete the app", "src/app.py"),
        ("create README.md saying 'hi'", "is there already"),
        ("delete names.txt but don't delete names.txt", "don't delete names.txt"),
        ("delete names.txt, no wait, never mind", "never mind"),
        ("list the orders with amount over 20 and under 10", "both of its limits"),
        ("lösche die Datei names.txt", "lösche"),
    ] {
        let ran = run(&project, request);
        let report: Value = ran.json();
        assert!(report["status"] != "succeeded" && ran.stdout.contains(words), "{request}: {report}");
        assert_eq!(project.shell("git status --porcelain"), "", "{request}");
    }
}

fn answer(project: &Project, request: &str) -> Value {
    let steps = run(project, request).exits(0).json()["steps"].take();
    steps.as_array().unwrap().last().unwrap()["output"].clone()
}

fn allotments() -> Project {
    let project = Project::new();
    project
        .write("members.csv", "Plot,Name,Joined\n1,Ada,2015-03-01\n2,Bo,2019-04-12\n3,Cy,2021-10-03\n4,Di,2008-01-15\n")
        .write("rent/oct.csv", "Date,Plot,Amount\n2025-10-02,1,45\n2025-10-05,3,20\n")
        .write("rent/nov.csv", "Date,Plot,Amount\n2025-11-01,3,25\n");
    project
}

#[test]
fn tables_that_are_put_together_have_one_header() {
    let both = "Date,Plot,Amount\n2025-10-02,1,45\n2025-10-05,3,20\n2025-11-01,3,25\n";
    for (request, file) in [
        ("add the rows of rent/nov.csv to rent/oct.csv", "rent/oct.csv"),
        ("append rent/nov.csv to rent/oct.csv", "rent/oct.csv"),
        ("read rent/nov.csv and append it to rent/oct.csv", "rent/oct.csv"),
        ("combine rent/oct.csv and rent/nov.csv into one file called all.csv", "all.csv"),
        ("merge rent/oct.csv and rent/nov.csv and save them to all.csv", "all.csv"),
    ] {
        let project = allotments();
        run(&project, request).exits(0);
        assert_eq!(project.read(file), both, "{request}");
    }
    let project = allotments();
    run(&project, "merge the CSV files in rent into all.csv").exits(0);
    assert_eq!((project.read("all.csv").matches("Date").count(), project.read("all.csv").lines().count()), (1, 4));
    let members = project.read("members.csv");
    run(&project, "add the rows of rent/nov.csv to members.csv").exits(1).says("other columns");
    assert_eq!(project.read("members.csv"), members);
}

#[test]
fn records_are_chosen_by_a_list_of_numbers_or_by_another_file() {
    let project = allotments();
    for (request, names) in [
        ("the names in members.csv where Plot is 1, 2 or 4", json!(["Ada", "Bo", "Di"])),
        ("the names in members.csv where Plot is 1 or Plot is 3", json!(["Ada", "Cy"])),
        ("the names in members.csv where Plot is not 1, 3 or 4", json!(["Bo"])),
        ("list the names in members.csv whose plot is not in rent/oct.csv", json!(["Bo", "Di"])),
        ("list the names in members.csv that are also in rent/nov.csv", json!(["Cy"])),
        ("which plots in members.csv are missing from rent/oct.csv", json!(["2", "4"])),
    ] {
        assert_eq!(answer(&project, request), names, "{request}");
    }
    run(&project, "join members.csv and rent/oct.csv on Plot").exits(2);
    run(&project, "remove plots 1, 3 and 4 from members.csv").exits(0);
    assert_eq!(project.read("members.csv"), "Plot,Name,Joined\n2,Bo,2019-04-12\n");

    project.write("buyers.csv", "id,name\n1,Ada\n2,Bo\n").write("sales.csv", "id,buyer_id\n1,2\n");
    assert_eq!(answer(&project, "the names in buyers.csv that are not in sales.csv"), json!(["Ada"]));
    project.write("stock.csv", "id,count\n1,2\n");
    run(&project, "the names in buyers.csv that are not in stock.csv").exits(2).says("a column that both files have");
}

#[test]
fn the_errors_of_a_day_are_the_lines_of_that_level() {
    let project = Project::new();
    project.write("ci.log", "2025-04-01 ERROR a\n2025-04-02 ERROR b\n2025-04-02 INFO 0 errors\n");
    for request in
        ["how many errors were there on 2025-04-02 in ci.log?", "count the ERROR lines from 2025-04-02 in ci.log"]
    {
        assert_eq!(answer(&project, request), 1, "{request}");
    }
}

#[test]
fn release_notes_come_from_a_range_of_commits_and_join_their_list() {
    let project = shop();
    project.shell("git tag v1.0; for n in two three; do git commit -qm $n --allow-empty; git tag v$(git rev-list --count HEAD).0; done");
    assert_eq!(answer(&project, "show the commit messages between v1.0 and v2.0"), "two\n");
    assert_eq!(answer(&project, "list the commits since v1.0 without the hashes"), "three\ntwo\n");
    project.write("NEWS.md", "## Next\n\n- Old\n");
    run(&project, "add '- New' under Next in NEWS.md").exits(0);
    assert_eq!(project.read("NEWS.md"), "## Next\n\n- New\n- Old\n");
}

#[test]
fn a_cell_is_changed_whatever_quotation_marks_its_row_has() {
    let rows =
        |status: &str| format!("member_no,name,status\n0102,\"O'Neill, \"\"Sean\"\"\",{status}\n0111,Nadia,active\n");
    for (old, new) in [("active", "paused"), ("\"active\"", "\"paused\"")] {
        for request in [
            "change the status of member_no 0102 to paused in members.csv",
            "set status to \"paused\" in members.csv where member_no is 0102",
        ] {
            let project = Project::new();
            project.write("members.csv", rows(old));
            run(&project, request).exits(0);
            assert_eq!(project.read("members.csv"), rows(new), "{request}");
        }
    }
}

#[test]
fn a_sum_or_a_count_is_never_answered_with_something_else() {
    let project = Project::new();
    project.write("one.txt", "TODO: call\nok\n").write("orders.csv", "status,amount\nopen,2\nvoid,3\n");
    project.write("broken.json", "[{\"amount\": 3},").write("titled.csv", "Sales in May\nwho,amount\nAda,2\n");
    assert_eq!(answer(&project, "how many TODOs in one.txt"), 1);
    run(&project, "total amount of the paid orders in orders.csv").exits(2);
    run(&project, "total amount in broken.json").exits(2).says("cannot be read as data");
    run(&project, "total amount in titled.csv").exits(2).says("first line is its header");
    project.write("padded.csv", "Sales in May,\nwho,amount\nAda,2\n");
    run(&project, "how many rows in padded.csv").exits(2).says("first line is its header");
    assert_eq!(answer(project.write("none.csv", "who,amount\n"), "how many rows in none.csv"), 0);
    project.write("sales.csv", "customer,qty,price\nAda,2,30\nAda,1,5\n");
    run(&project, "how much did Ada spend in sales.csv").exits(2).says("no column for their product");
}

#[test]
fn who_joined_first_goes_by_the_date_and_not_by_the_rows() {
    let project = allotments();
    assert_eq!(answer(&project, "who joined first in members.csv")[0]["Name"], "Di");
    assert_eq!(answer(&project, "who joined last in members.csv")[0]["Name"], "Cy");
}

#[test]
fn a_numbered_list_on_one_line_is_done_item_by_item() {
    for request in
        ["1) copy a.txt to b.txt 2) delete a.txt 3) show b.txt", "1. copy a.txt to b.txt 2. delete a.txt 3. show b.txt"]
    {
        let project = Project::new();
        project.write("a.txt", "text\n");
        assert_eq!(answer(&project, request), "text\n");
        assert!(!project.has("a.txt"), "{request}");
    }
}

#[test]
fn a_command_keeps_its_dot_and_a_folder_that_it_makes_can_be_named() {
    let project = shop();
    let plan = project.run("plan --offline --json 'run du -sh . and then show the README'").exits(0).json();
    assert_eq!(plan["steps"][0]["args"]["exec"], "du -sh .");
    assert_eq!(answer(&project, "run `mkdir dist && touch dist/a`, then list the files in dist"), json!(["dist/a"]));
}

#[test]
fn a_column_is_counted_or_added_up_as_the_words_say_and_no_half_loses_its_filter() {
    let project = Project::new();
    project.write("trips.csv", "driver,fare,tip\nAli,10,2\nAli,20,\nKen,5,3\n").write("fare.py", "RATE = 2\n");
    project.write("jobs.json", r#"{"builds": [{"retry_count": 4}, {"retry_count": 9}], "hosts": [{"name": "a"}]}"#);
    project.write("cars.json", r#"[{"plate": "A", "tags": []}, {"plate": "B", "tags": ["van"]}]"#);
    assert_eq!(answer(&project, "how many cars have no tags in cars.json"), 1);
    assert_eq!(answer(&project, "how many trips in trips.csv have a tip"), 2);
    assert_eq!(answer(&project, "the highest retry count of the builds in jobs.json")[0]["retry_count"], 9);
    for request in ["total fare and tip for Ali in trips.csv", "total fare and number of trips for Ali in trips.csv"] {
        run(&project, request).exits(2);
    }
}

#[test]
fn a_word_is_not_replaced_inside_another_and_a_new_name_is_no_value() {
    let project = Project::new();
    project.write("notes.md", "The cab is by the cabin.\n").write("fare.py", "RATE = 2\n");
    run(&project, "replace cab with taxi in notes.md").exits(2).says("cabin");
    run(&project, "replace the word cab with taxi in notes.md").exits(0);
    run(&project, "change RATE to BASE_RATE in fare.py").exits(0);
    assert_eq!([project.read("notes.md"), project.read("fare.py")], ["The taxi is by the cabin.\n", "BASE_RATE = 2\n"]);
}
