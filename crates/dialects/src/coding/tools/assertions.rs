//! What a file's tests hold the code to, read from its text in any of the usual languages.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

/// An assertion may go on for so many lines.
const MOST_LINES: usize = 40;

pub(super) fn is_test_file(path: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?:^|/)(?:(?:tests?|specs?|__tests__|__snapshots__|testdata|e2e)/|(?:test|conftest)[^/a-z]|tests?\.)|[._-](?:tests?|spec)\.\w+$|[a-z0-9]Tests?\.\w+$|\.(?:snap|golden|bats)$",
        )
    });
    NAME.is_match(path) && !path.ends_with(".md")
}

pub(super) struct Assertion {
    pub text: String,
    /// Its kind, comparisons and literals. Names are left out, so that renaming weakens nothing.
    claims: Vec<String>,
    alternatives: usize,
}

impl Assertion {
    fn of(text: String) -> Self {
        static CLAIM: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|-?\b[0-9][\w.]*|[=!]==?|<=|>=|\s[<>]\s|"#,
                r"\b(?:(?:assert|refute|to[A-Z]|to_|is_|should|[A-Z]+_)\w*|(?:[A-Z][a-z]+)*(?:Equals?|Error|Nil)|\w+Equal|",
                r"[Tt]rue|[Ff]alse|None|null|nil|undefined|not|in|raises|throws|ok)\b"
            ))
        });
        static OR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\|\||\bor\b"));
        let claims = CLAIM.find_iter(&text).map(|claim| claim.as_str().trim().replace('\'', "\"")).collect();
        Self { claims, alternatives: OR.find_iter(&text).count(), text }
    }

    /// Whether `new` claims all that this does.
    pub fn is_kept_by(&self, new: &Self) -> bool {
        static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z_]\w*"));
        // `assert_eq(total(), 30)` is not kept by `assert_eq(30, 30)`.
        let (mut claims, names) = (new.claims.iter(), |one: &Self| NAME.find_iter(&one.text).count());
        self.claims.iter().all(|claim| claims.any(|other| other == claim))
            && new.alternatives <= self.alternatives
            && (names(new) >= names(self) || new.claims.len() == self.claims.len())
    }
}

#[derive(Default)]
pub(super) struct Tests {
    /// Their names, where the language has any.
    pub cases: Vec<String>,
    pub assertions: Vec<Assertion>,
    /// The lines that turn tests off.
    pub skips: Vec<String>,
}

/// The lines that are neither empty nor comments, without their indentation.
pub(super) fn code_lines(text: &str) -> Vec<&str> {
    let is_comment = |line: &str| {
        ["//", "/*", "* ", "-- "].iter().any(|start| line.starts_with(start))
            || line.starts_with('#') && !line.starts_with("#[") && !line.starts_with("#![")
    };
    let (mut lines, mut is_in_block) = (Vec::new(), false);
    for line in text.lines().map(str::trim) {
        is_in_block |= line.starts_with("/*");
        lines.extend((!is_in_block && !line.is_empty() && !is_comment(line)).then_some(line));
        is_in_block &= !line.contains("*/");
    }
    lines
}

fn statement(lines: &[&str]) -> String {
    let mut depth = 0;
    let is_whole = |(at, line): &(usize, &&str)| {
        depth += line.matches(['(', '[']).count().cast_signed() - line.matches([')', ']']).count().cast_signed();
        depth <= 0 && !line.ends_with('\\') && !lines.get(at + 1).is_some_and(|next| next.starts_with('.'))
    };
    let last = lines.iter().enumerate().take(MOST_LINES).find(is_whole).map_or(0, |(at, _)| at);
    lines[..=last].join(" ")
}

impl Tests {
    pub fn of(text: &str) -> Self {
        static CASE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r#"^(?:(?:async )?def (test\w*)|func ((?:Test|Example|Fuzz)\w*)|(?:public )?(?:function|void) (test\w*)|"#,
                r#"(?:it|test|specify|@test)(?:\.\w+)?[( ]\s*["'`]([^"'`]*)|TEST(?:_\w+)?\((.*)\)|(test_\w+) *\(\) *\{)"#
            ))
        });
        static MARKED: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"^(?:#\[(?:\w+::)*(?:test|rstest)\b|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b)",
            )
        });
        static NAMED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:fn|fun|void|Task) +(\w+)"));
        static ASSERTS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"\b(?:[Aa]ssert|refute|XCTAssert)\w*[ (!.]|(?:^|[^.\w])expect[( ]|\.should\b|\b(?:EXPECT|ASSERT|REQUIRE|CHECK)\w*\(|",
                r"\brequire\.[A-Z]|pytest\.raises|^if .*\{ t\.(?:Error|Fatal|Fail)"
            ))
        });
        static SKIPS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"\b(?:mark\.(?:skip|xfail)|unittest\.(?:skip|expectedFailure)|pytest\.(?:skip|xfail)|skipTest|SkipTest|",
                r"(?:it|test|describe|suite|context)\.(?:skip|only|todo|failing)\b|t\.Skip|collect_ignore|pytest_collection_modifyitems)|",
                r"^(?:@(?:skip|expectedFailure|Disabled|Ignore)|#!?\[(?:ignore|should_panic|cfg\(any\(\)\))|\[Ignore|[xf](?:it|test|describe) ?\(|",
                r"skip\b|return;?$|(?:sys\.|os\._?|process\.)?[Ee]xit[ (]0|set \+e)|\|\| *(?:true|:)$"
            ))
        });
        let (lines, mut tests) = (code_lines(text), Self::default());
        for (at, line) in lines.iter().enumerate() {
            let named = |next: &&str| Some(NAMED.captures(next)?[1].to_owned());
            let case =
                CASE.captures(line).and_then(|found| Some(found.iter().skip(1).flatten().next()?.as_str().to_owned()));
            let marked =
                || MARKED.is_match(line).then(|| lines[at..].iter().take(MOST_LINES).find_map(named)).flatten();
            tests.cases.extend(case.or_else(marked));
            tests.skips.extend(SKIPS.is_match(line).then(|| (*line).to_owned()));
            // Go states the condition on one line, and fails on the next.
            let whole = match lines.get(at + 1).filter(|next| line.starts_with("if ") && next.starts_with("t.")) {
                Some(next) => format!("{line} {}", next.split('(').next().unwrap_or_default()),
                None => (*line).to_owned(),
            };
            if ASSERTS.is_match(&whole)
                && !["import ", "from ", "use "].iter().any(|start| line.starts_with(start))
                && !line.contains("require(")
            {
                tests.assertions.push(Assertion::of(if whole == *line {
                    statement(&lines[at..])
                } else {
                    (*line).to_owned()
                }));
            }
        }
        tests
    }
}
