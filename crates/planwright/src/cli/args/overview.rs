//! The first page of help, which lists the commands in groups.

use std::fmt::Write;

use clap::Command;

struct Group {
    title: &'static str,
    /// A group without names has the commands that no other names, which are those of the dialects.
    names: &'static str,
    example: &'static str,
}

const GROUPS: [Group; 8] = [
    Group {
        title: "Get something done",
        names: "run plan check tools",
        example: "run \"find the TODO comments in src and save them to todo.txt\"",
    },
    Group { title: "Decide", names: "approve reject answer cancel", example: "approve r-4k2m9x7b" },
    Group {
        title: "Look back, and put it right",
        names: "runs show retry resume undo export prune",
        example: "retry r-4k2m9x7b --set 'assign[1].user=ana'",
    },
    Group { title: "Keep and teach", names: "save learn memory eval", example: "save r-4k2m9x7b plans/weekly.yaml" },
    Group {
        title: "Plan other kinds of work",
        names: "",
        example: "code run \"export the orders as CSV\" --agent claude",
    },
    Group { title: "Serve people and agents", names: "serve mcp worker", example: "serve --listen 127.0.0.1:8765" },
    Group { title: "Set up", names: "init doctor trust login logout", example: "init --client claude-code" },
    Group {
        title: "Write files for other programs",
        names: "completions man schema",
        example: "schema > plan.schema.json",
    },
];

fn members<'a>(cli: &'a Command, group: &Group) -> Vec<&'a Command> {
    if !group.names.is_empty() {
        return group.names.split(' ').filter_map(|name| cli.find_subcommand(name)).collect();
    }
    let is_named =
        |command: &Command| GROUPS.iter().any(|group| group.names.split(' ').any(|name| name == command.get_name()));
    cli.get_subcommands().filter(|command| !is_named(command)).collect()
}

/// clap lists all commands under one heading, so this takes the place of its list.
pub(super) fn grouped(cli: Command) -> Command {
    let (header, literal) = (*cli.get_styles().get_header(), *cli.get_styles().get_literal());
    let width = cli.get_subcommands().map(|command| command.get_name().len()).max().unwrap_or_default();
    let mut page = String::from("{about-with-newline}\n{usage-heading} {usage}\n\n");
    for group in &GROUPS {
        let _ = writeln!(page, "{header}{}:{header:#}", group.title);
        for command in members(&cli, group) {
            let (name, about) = (command.get_name(), command.get_about().cloned().unwrap_or_default());
            let _ = writeln!(page, "  {literal}{name:width$}{literal:#}  {about}");
        }
        let _ = writeln!(page, "  {:width$}  $ planwright {}\n", "", group.example);
    }
    cli.help_template(format!("{page}{header}Options:{header:#}\n{{options}}{{after-help}}"))
}
