//! The user's `allow`, `confirm` and `deny` rules, and the stock rules about shell commands.
//!
//! This is a guard rail and no sandbox: a command can always hide what it does inside a script.

mod rule;
mod shell;
mod stock;
mod verdict;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use rule::Rule;
pub use rule::SHELL_TOOL;
pub use shell::SHELLS;
pub use shell::operands_of;
pub use verdict::Verdict;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    pub allow: Vec<Rule>,
    pub confirm: Vec<Rule>,
    pub deny: Vec<Rule>,
}

impl Policy {
    /// The strictest verdict on any part of the call, so that no rule can hide another.
    pub fn judge(&self, tool: &str, args: &Value) -> Verdict {
        let commands = match (tool == SHELL_TOOL).then(|| shell::commands_of(args)) {
            Some(Ok(commands)) => commands,
            Some(Err(error)) => return Verdict::Deny(error.to_string()),
            None => Vec::new(),
        };
        let strictest = commands.iter().map(|command| self.judge_part(tool, args, Some(command))).max();
        let emptied = commands.iter().filter_map(|command| shell::with_nothing_printed(command));
        let emptied = emptied.map(|command| self.judge_part(tool, args, Some(&command)));
        let strictest = strictest.max(emptied.filter(|verdict| *verdict > Verdict::Unruled).max());
        // Allowing `echo` does not allow `echo > FILE`.
        let redirection = (strictest == Some(Verdict::Allow) && shell::redirects_output(args))
            .then(|| self.judge_part(tool, args, None));
        strictest.max(redirection).unwrap_or_else(|| self.judge_part(tool, args, None))
    }

    /// As [`Self::judge`]. A rule that restricts also holds for the arguments as `respell` gives them.
    pub fn judge_spellings(&self, tool: &str, args: &Value, respell: impl FnOnce(&Value) -> Option<Value>) -> Verdict {
        let respelt =
            self.has_rules_on_arguments().then(|| respell(args)).flatten().map(|args| self.judge(tool, &args));
        respelt.into_iter().filter(|verdict| *verdict > Verdict::Unruled).fold(self.judge(tool, args), Verdict::max)
    }

    /// As [`Self::judge`], for a call that is part of no approved plan. The stock rules that ask then hold too.
    pub fn judge_unplanned(&self, tool: &str, args: &Value) -> Verdict {
        let commands = if tool == SHELL_TOOL { shell::commands_of(args).unwrap_or_default() } else { Vec::new() };
        let is_named = |command: &&Vec<String>| {
            self.allow.iter().any(|rule| rule.command.is_some() && rule.permits(tool, args, Some(command)))
        };
        let stock =
            commands.iter().filter(|command| !is_named(command)).filter_map(|command| stock::unplanned(command));
        stock.fold(self.judge(tool, args), Verdict::max)
    }

    fn judge_part(&self, tool: &str, args: &Value, command: Option<&[String]>) -> Verdict {
        let restricts = |rule: &&Rule| rule.restricts(tool, args, command);
        if let Some(rule) = self.deny.iter().find(restricts) {
            return Verdict::Deny(rule.reason());
        }
        let allowing: Vec<&Rule> = self.allow.iter().filter(|rule| rule.permits(tool, args, command)).collect();
        // Only a rule that names the command lifts a stock denial; allowing the shell as such does not.
        if let Some(reason) =
            command.and_then(stock::denial).filter(|_| allowing.iter().all(|rule| rule.command.is_none()))
        {
            return Verdict::Deny(reason);
        }
        match self.confirm.iter().find(restricts) {
            Some(rule) => Verdict::Confirm(rule.reason()),
            None if allowing.is_empty() => Verdict::Unruled,
            None => Verdict::Allow,
        }
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.allow.iter().chain(&self.confirm).chain(&self.deny)
    }

    /// Whether a `confirm` rule holds for some calls of the tool.
    pub fn may_confirm(&self, tool: &crate::tool::Tool) -> bool {
        self.confirm.iter().any(|rule| rule.concerns(tool))
    }

    pub fn has_rules_on_arguments(&self) -> bool {
        self.rules().any(|rule| !rule.args.is_empty())
    }

    /// Whether the verdict on a call of the tool may depend on its arguments.
    pub fn looks_at_arguments_of(&self, tool: &str) -> bool {
        tool == SHELL_TOOL || self.rules().any(|rule| !rule.args.is_empty() && rule::fits(&rule.tool, tool))
    }

    /// Whether a `deny` rule forbids the tool whatever its arguments.
    pub fn forbids(&self, tool: &str) -> bool {
        self.deny.iter().any(|rule| rule.restricts(tool, &Value::Null, None))
    }
}
