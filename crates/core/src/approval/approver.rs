//! Who or what has decided a request.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Stored and shown as the text that [`fmt::Display`] gives, so those texts never change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Approver {
    /// A person, at a prompt of the command that drives the run.
    Prompt,
    /// A person, with `approve` or `reject`.
    CommandLine,
    /// A person, over HTTP.
    Token,
    /// A person, asked through an MCP client.
    Elicitation,
    /// The program that uses the library.
    Library,
    /// A person, by some other way, which the text names.
    Person(String),
    /// `--yes`.
    Yes,
    /// `--approved`, whose digest is the plan's.
    Digest,
    /// `--preview`, which covers only the steps that read.
    Preview,
    /// The setting by which an agent's plan that only reads needs no person.
    ReadsUnasked,
    /// The user's `allow` rules, which name every new step of a revision.
    AllowRules,
    /// The approval of a plan that looks first, for the plan that completes it.
    Completion,
    /// No one decided a run's request in time.
    Expiry,
    /// No one decided about a call while its caller waited.
    Silence,
}

const NAMED: [(Approver, &str); 13] = [
    (Approver::Prompt, "prompt"),
    (Approver::CommandLine, "command line"),
    (Approver::Token, "approver's token"),
    (Approver::Elicitation, "elicitation"),
    (Approver::Library, "api"),
    (Approver::Yes, "--yes"),
    (Approver::Digest, "--approved"),
    (Approver::Preview, "--preview"),
    (Approver::ReadsUnasked, "run_reads_unasked"),
    (Approver::AllowRules, "allow rules"),
    (Approver::Completion, "the approval of the plan that it completes"),
    (Approver::Expiry, "expiry"),
    (Approver::Silence, "silence"),
];

impl From<String> for Approver {
    fn from(text: String) -> Self {
        NAMED.into_iter().find(|(_, name)| *name == text).map_or(Self::Person(text), |(approver, _)| approver)
    }
}

impl From<Approver> for String {
    fn from(approver: Approver) -> Self {
        match approver {
            Approver::Person(way) => way,
            _ => NAMED.into_iter().filter(|(named, _)| *named == approver).map(|(_, name)| name).collect(),
        }
    }
}

impl fmt::Display for Approver {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&String::from(self.clone()))
    }
}
