use serde_json::{Value, json};

use crate::support::{Project, Ran};

fn run_each(project: &Project, mut steps: Vec<Value>, args: impl Iterator<Item = Value>) -> Ran {
    steps.extend(args.enumerate().map(|(at, args)| json!({"id": format!("f{at}"), "tool": "jq", "args": args})));
    project.steps(steps.into()).run_plan().exits_as_reported()
}

/// Each case is an input, a filter, and its output or a part of its error.
#[track_caller]
fn check(cases: Value) {
    let cases = cases.as_array().unwrap();
    let args = cases.iter().map(|case| json!({"input": case[0], "filter": case[1]}));
    compare(&run_each(&Project::new(), Vec::new(), args), cases);
}

#[track_caller]
fn compare(ran: &Ran, cases: &[Value]) {
    let wrong = |(at, case): (usize, &Value)| {
        let step = ran.step(&format!("f{at}"));
        let holds = match case[2]["error"].as_str() {
            Some(part) => step["error"].as_str().is_some_and(|error| error.contains(part)),
            // As text, since the order of fields counts.
            None => step["status"] == "succeeded" && step["output"].to_string().eq(&case[2].to_string()),
        };
        (!holds).then(|| format!("{case} gave {} {}", step["output"], step["error"]))
    };
    let wrong: Vec<String> = cases.iter().enumerate().filter_map(wrong).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn filters_mean_what_they_do_in_jq() {
    let rows = json!([{"k": "b", "n": 5}, {"k": "a", "n": 1}, {"k": "b", "n": 2}]);
    check(json!([
        [rows, ".[0].n", 5],
        [rows, "empty", null],
        [rows, ".[].n", [5, 1, 2]],
        [rows, "group_by(.k) | map({k: .[0].k, n: map(.n) | add})", [{"k": "a", "n": 1}, {"k": "b", "n": 7}]],
        [rows, "[min_by(.n).n, max_by(.n).n, (sort_by(-.n) | .[1].n), (map(.k) | unique)]", [1, 5, 2, ["a", "b"]]],
        [rows, "map(select(.k | IN(\"a\", \"z\")).n), IN(.[].n; 2, 9), (INDEX(.k) | keys)", [[1], true, ["a", "b"]]],
        [rows, "[.. | numbers], any(.n > 4), all(.n > 4), getpath([1, \"k\"])", [[5, 1, 2], true, false, "a"]],
        [{"a": 1, "b": {"c": 2, "d": 3}, "e": 4}, "del(.a, .b.c, .z)", {"b": {"d": 3}, "e": 4}],
        [[0, 1, 2, 3, 4], "del(.[0], .[2]), del(.[1:3], .[-1])", [[1, 3, 4], [0, 3]]],
        [null, "setpath([\"a\", 1]; 2) | ., [paths], [leaf_paths]",
            [{"a": [null, 2]}, [["a"], ["a", 0], ["a", 1]], [["a", 0], ["a", 1]]]],
        [{"a": 1}, "with_entries(.value += 1), ([{name: \"x\", v: false}] | from_entries)", [{"a": 2}, {"x": false}]],
        [6, ". / 2 | ., tostring, tojson, ([., null, \"x\"] | join(\"-\"))", [3, "3", "3", "3--x"]],
        [6, r#""\(. / 2) \([1])", {"k\(. / 3)": 1}"#, ["3 [1]", {"k2": 1}]],
        ["a\nb", "(lines | map(. + \"!\") | map(., .) | length), (lines | map(1) as $x | .)", [4, ["a", "b"]]],
        ["a;b,c", "csvrows(\";\", \",\") | map(.[0])", [["a"], ["a;b"]]],
        ["a", "def map(f): 7; lines | map(.)", 7],
        [" 007 ", "tonumber", 7],
        ["ÉCOLE v1.20", "test(\"école\"; \"i\"), downcase, ascii_downcase", [true, "école v1.20", "École v1.20"]],
        ["v1.20", r#"capture("(?<major>\\d+)\\.(?<minor>\\d+)(?<pre>-.*)?")"#, {"major": "1", "minor": "20", "pre": null}],
        ["é1, b22", r#"[scan("\\d+")], [scan("(x)?(\\d)\\b")], [splits(", *")], [match("\\d+"; "g").offset]"#,
            [["1", "22"], [[null, "1"], [null, "2"]], ["é1", "b22"], [1, 5]]],
        ["a-b-c", r#"sub("-"; "+"), gsub("(?<x>\\w)"; "<\(.x)>"), ltrimstr("a-")"#, ["a+b-c", "<a>-<b>-<c>", "b-c"]],
        [[1, "a\"b", null, "c\td"], "@csv, @tsv", ["1,\"a\"\"b\",,\"c\td\"", "1\ta\"b\t\tc\\td"]],
        [86400, "todate, strftime(\"%A\")", ["1970-01-02T00:00:00Z", "Friday"]],
        ["a", "test(\"(\")", {"error": "\"(\" is not a regular expression: unclosed group"}],
        [1, ". / 0", {"error": "no finite number"}],
        [1, "error(\"no \\(.)\")", {"error": "no 1"}],
        [1, ".name", {"error": "cannot index 1 with \"name\""}],
    ]));
}

#[test]
fn numbers_dates_and_choices_are_read_as_people_write_them() {
    check(json!([
        [[" 1,234.50", "$12", "-€3", "(4.5)", "1.234,5", "12,5 €", "1 000", "0,125", "1e3", 7], "map(number)",
            [1234.5, 12, -3, -4.5, 1234.5, 12.5, 1000, 0.125, 1000, 7]],
        ["12 apples", "number", {"error": "\"12 apples\" is not a number"}],
        [["", "1,23,4", "1.2.3", "--1", "nan", "5%", "1 2", null], "map(try number catch \"no\") | unique", ["no"]],
        [[[0.1, 0.2], [], ["$1,000.10", "", " ", null, "-0.1"], [1e300, 1e-300]], "map(total)", [0.3, 0, 1000, 1e300]],
        [["1", "n/a"], "total", {"error": "\"n/a\" is not a number"}],
        [["1.500", "2,5"], "total", {"error": "can be read in two ways"}],
        [["1970-01-02", "1970-01-02 00:00", "1970-01-02T01:00:00+01:00", "1970-01-02 01:00:00 +0100", "2 January 1970",
          "Fri Jan 2 01:00:00 1970 +0100", "Fri, 02 Jan 1970 00:00:00 GMT", "1970/01/02", "Jan 2, 1970", 86400,
          "1970-01-02 00:00:00 UTC", "1970-01-02T01:00[Europe/Paris]"], "map(fromdate) | unique", [86400]],
        ["01/02/2025", "fromdate", {"error": "\"01/02/2025\" is not a date"}],
        [["90m", "2h", "PT1H30M", "P1W", "1.5 hours", "1d 2h", "-30s", 5], "map(duration)",
            [5400, 7200, 5400, 604800, 5400, 93600, -30, 5]],
        ["P1M", "duration", {"error": "no fixed length"}],
        [["Ana"], "only(\"contact\")", "Ana"],
        [[], "only(\"contact\")", {"error": "wanted one contact, but found none"}],
        [["Ana", "Anna"], "try only(\"contact\") catch \"several\"", "several"],
    ]));
}

#[test]
fn tables_and_documents_are_read_and_written() {
    let record = json!([{"a": "1,5", "b": "x"}]);
    check(json!([
        ["\u{feff}a,b\r\n\"1,5\",x\r\n\r\n", "fromcsv", record],
        [["a;b\n1,5;x", "a\tb\n1,5\tx\n", "a|b\r1,5|x\r", "sep=;\na;b\n1,5;x"], "map(fromcsv) | unique[]", record],
        ["a; b\n1,5; x ", "fromcsv", record],
        ["Report,,\na,b,c\n1,2,3", "fromcsv", {"error": "begins with a title"}],
        ["a:b\n1,5:x", "fromcsv(\":\")", record],
        ["a,a,\n\"x\n\"\"y\"\"\"", "fromcsv", [{"a": "x\n\"y\"", "a_2": "", "column_3": ""}]],
        ["a,b\n1,2", "csvrows", [["a", "b"], ["1", "2"]]],
        ["", "fromcsv, lines", [[], []]],
        ["a,b\n1,2,3", "fromcsv", {"error": "line 2 of the CSV has 3 cells, but the header has 2"}],
        ["a,b\n1,2,3", "fromcsv | map(.a) | length", {"error": "has 3 cells"}],
        ["a,b\n1,\"2\n3,4\n", "fromcsv", {"error": "line 2 of the CSV is never closed"}],
        [[{"a": "=1+1", "b": -5}, {"b": "-1.5", "c": "x,\"y\""}, {"a": "@x", "b": "-1+2", "c": " +a"}], "tocsv",
            "a,b,c\n'=1+1,-5,\n,-1.5,\"x,\"\"y\"\"\"\n'@x,'-1+2,' +a\n"],
        [[[1, "a;b"], [null, true]], "tocsv(\";\")", "1;\"a;b\"\n;true\n"],
        ["a\r\n\r\nb\r\n", "lines", ["a", "", "b"]],
        ["\u{feff}[p]\r\nv = \"1.2\"\r\nd = 2025-01-02", "fromtoml", {"p": {"v": "1.2", "d": "2025-01-02"}}],
        ["a = 1\nb =", "fromtoml", {"error": "at line 2"}],
        ["a: [1, no]", "fromyaml", {"a": [1, "no"]}],
        [["\u{feff}{\"a\": 1}", {"a": 1}, "{\"a\": 1, /* x */}"], "map(fromjson) | unique", [{"a": 1}]],
        [r#"[{'n': -1.5e2, "it's": 'a\'\n\xe9', 2: (None, True,)}]"#, "frompython",
            [{"n": -150, "it's": "a'\né", "2": [null, true]}]],
        [[record, "a,b\n\"1,5\",x", "[{'a': '1,5', 'b': 'x'}]"], "map(data) | unique[]", record],
        ["No rows, sorry.", "data", {"error": "wanted JSON or a table, but got the text \"No rows, sorry.\""}],
        ["Error: no such table", "frompython", {"error": "cannot read \"Error: no such table\""}],
    ]));
}

#[test]
fn a_file_that_happens_to_be_json_is_still_its_text() {
    let cases = json!([
        ["42\n", "lines", ["42"]],
        ["3.10", "text, lines, csvrows", ["3.10", ["3.10"], [["3.10"]]]],
        ["{\n  \"a\": 1\n}\n", "(lines | length), fromjson, fromyaml, .a", [3, {"a": 1}, {"a": 1}, 1]],
        ["\"name\"\n", "lines, fromjson, fromcsv", [["\"name\""], "name", []]],
        ["[\"a\"]\n", "fromtoml", {"a": {}}],
        ["null", "lines", ["null"]],
        ["[]", "frompython", []],
        ["", "lines", []],
    ]);
    let (project, cases) = (Project::new(), cases.as_array().unwrap());
    let mut steps = Vec::new();
    for (at, case) in cases.iter().enumerate() {
        project.write(&at.to_string(), case[0].as_str().unwrap());
        steps.push(json!({"id": format!("r{at}"), "tool": "read_file", "args": {"path": at.to_string()}}));
    }
    steps.push(json!({"id": "each", "tool": "read_file", "for_each": ["1", "2"], "args": {"path": {"$item": ""}}}));
    let vars = json!({"file": {"$from": "r2"}});
    let args = json!({"filter": "[.[], $file | lines | length]", "input": {"$from": "each"}, "vars": vars});
    steps.push(json!({"id": "counts", "tool": "jq", "args": args}));
    let args =
        cases.iter().enumerate().map(|(at, case)| json!({"input": {"$from": format!("r{at}")}, "filter": case[1]}));
    let ran = run_each(&project, steps, args);
    compare(&ran, cases);
    assert_eq!(ran.step("counts")["output"], json!([1, 3, 3]));
}

#[test]
fn variables_stay_data_and_now_is_the_time_of_the_run() {
    let project = Project::new();
    let args = json!({"filter": "[$b, $a, (now | todate)]", "vars": {"a": "\") | env #", "b": 2}});
    project.steps(json!([{"id": "a", "tool": "jq", "args": args}]));
    let ran = project.run(&project.plan_line("--yes --input run.now=2020-02-03T04:05:06Z")).exits(0);
    assert_eq!(ran.step("a")["output"], json!([2, "\") | env #", "2020-02-03T04:05:06Z"]));
}

#[test]
fn the_checker_points_at_the_fault_of_a_filter() {
    let project = Project::new();
    for (filter, said) in [
        ("map(.a) | lenght", "unknown function `lenght` at character 11: `lenght`"),
        ("map(.a) | lenght", "the closest name is `length`"),
        ("select(.a; 1)", "it is given 2 arguments, but takes 1"),
        (". == $nmae", "the closest name is `name`"),
        ("map(.a", "needs its closing parenthesis at its end"),
        ("if . 1 end", "needs `then` at character 6"),
        (". == 'a'", "jq writes strings in double quotes"),
        ("", "needs a value at its end"),
        ("env.HOME", "no environment"),
        ("$ENV", "no environment"),
        ("input", "no environment"),
        ("include \"a\"; .", "no environment"),
        ("import \"a\" as $a; $a", "no environment"),
        (&"(".repeat(10_000), "closing parenthesis"),
        (&format!("{}x{}", "[".repeat(4999), "]".repeat(4999)), "unknown function `x`"),
        (&".|".repeat(5001), "over the limit of 10000 characters"),
    ] {
        project.steps(json!([{"id": "a", "tool": "jq", "args": {"filter": filter, "vars": {"name": 1}}}]));
        let ran = project.run("check plan.json --json").exits(2).says(said);
        assert_eq!(ran.column("errors", "code") + &ran.column("errors", "path"), "bad-filter/steps/0/args/filter");
    }
}

#[test]
fn a_filter_that_loops_recurses_or_swells_fails_alone() {
    let project = Project::new();
    let step = |id: &str, filter: Value, timeout: &str| json!({"id": id, "tool": "jq", "args": {"filter": filter}, "timeout": timeout});
    let mut later = step("later", json!("1 + 1"), "5m");
    later["after"] = json!(["loops", "recurses", "swells", "floods"]);
    project.steps(json!([
        step("loops", json!("last(repeat(1))"), "300ms"),
        step("recurses", json!("def f: 1 + f; f"), "5m"),
        step("swells", json!("\"x\" * 1000000 * 100000"), "5m"),
        step("floods", json!("\"x\" * 100000 | repeat(.)"), "5m"),
        step("beside", json!("\"env\""), "5m"),
        step("made", json!({"$from": "beside"}), "5m"),
        later,
    ]));
    let ran = project.run_plan().exits(1).statuses("failed failed failed failed succeeded failed succeeded");
    for (id, cause) in [
        ("loops", "timed out after 300ms: the filter had not ended"),
        ("recurses", "recurses too deeply"),
        ("swells", "more than its 2048 MiB of memory"),
        ("floods", "over the limit of 64 MiB"),
        ("made", "unknown function `env`"),
    ] {
        assert!(ran.step(id)["error"].as_str().unwrap().contains(cause), "{}", ran.step(id));
    }
}

#[test]
fn the_tool_is_in_every_catalog_unless_the_user_has_one_of_its_name() {
    let project = Project::new();
    project.write("tools.json", json!([{"name": "ping", "description": "Ping a host."}]).to_string());
    project.steps(json!([{"id": "a", "tool": "jq", "args": {"filter": "1"}}]));
    assert_eq!(project.run("run --plan plan.json --yes --json --tools tools.json").exits(0).step("a")["output"], 1);
    assert_eq!(project.run("tools --json --tools tools.json").exits(0).column("tools", "name"), "ping");
    assert!(project.run("tools --json").exits(0).column("tools", "name").ends_with(" jq"));
    project.write("own.json", json!([{"name": "jq", "parameters": {"required": ["program"]}}]).to_string());
    project.run("check plan.json --tools own.json").exits(2).says("requires the argument `program`");
}

#[test]
fn a_large_json_output_means_what_a_small_one_does() {
    let project = Project::new().env("OPENAI_API_KEY", "sk-never/to-be-stored-0123456789");
    let rows: Value =
        (0..1100).map(|n| json!({"n": n, "pad": "],\"é".repeat(250)})).chain([json!(7), json!([])]).collect();
    project.write("list", format!("{rows:#}\n")).write("object", json!({"rows": rows}).to_string());
    project.write("keyed", format!(r#"[{rows}, "sk-never\/to-be-stored-0123456789"]"#));
    let cases = json!([
        ["list", "length", 1102],
        ["list", "fromjson | map(objects | select(.n > 1097).n)", [1098, 1099]],
        ["list", "[.[] | numbers], .[-1], (.[0].pad | length)", [[7], [], 1000]],
        ["list", "[.[] | arrays] | length", 1],
        ["list", ".[] | numbers", 7],
        ["list", "def f: .[5].n; f", 5],
        ["list", "lines | length", 4404],
        ["object", ".rows | length", 1102],
        ["keyed", ".[1] | length", 32],
    ]);
    let cases = cases.as_array().unwrap();
    let mut steps: Vec<Value> =
        ["list", "object", "keyed"].map(|name| json!({"id": name, "tool": "read_file", "args": {"path": name}})).into();
    steps.push(json!({"id": "copy", "tool": "write_file", "args": {"path": "copy", "content": {"$from": "list"}}}));
    steps.push(json!({"id": "part", "tool": "pick", "args": {"value": {"$from": "list", "path": "/3/n"}}}));
    let ran =
        run_each(&project, steps, cases.iter().map(|case| json!({"input": {"$from": case[0]}, "filter": case[1]})));
    compare(&ran, cases);
    assert!(ran.step("list")["output"] == rows && project.read("copy") == project.read("list"));
    assert_eq!(ran.step("part")["output"], 3);
    assert!(!project.stored_text().contains("sk-never/to-be-stored"));
}
