//! The commands that are denied, or asked about, unless one of the user's `allow` rules names them.

use wildmatch::WildMatch;

use super::Verdict;
use super::shell::SHELLS;

const DENIED: [(&str, &[&str]); 6] = [
    ("raises privileges", &["sudo", "su", "doas", "pkexec"]),
    ("changes permissions", &["chmod", "chown", "chgrp", "setfacl"]),
    ("changes disks", &["mkfs", "fdisk", "sfdisk", "parted", "wipefs", "mount", "umount"]),
    ("changes the firewall", &["iptables", "ip6tables", "nft", "ufw", "firewall-cmd"]),
    (
        "changes accounts",
        &["useradd", "userdel", "usermod", "adduser", "deluser", "groupadd", "groupdel", "passwd", "chpasswd"],
    ),
    ("stops the machine", &["shutdown", "reboot", "halt", "poweroff"]),
];

/// Planwright's own commands that decide for a person.
const DECIDING: [&str; 8] = ["approve", "reject", "answer", "trust", "serve", "mcp", "--yes", "-y"];

/// What is asked about where no one has approved a plan: the harm, the programs, and the words of which one must follow.
const CONFIRMED: [(&str, &str, &str); 12] = [
    ("deletes files", "rm rmdir unlink shred truncate", ""),
    ("deletes files", "find", "-delete"),
    ("moves or copies files", "mv cp rsync scp install ln dd", ""),
    ("creates or edits files", "touch mkdir tee patch", ""),
    ("edits files", "sed perl", "-i* -pi* --in-place*"),
    ("downloads", "curl wget", ""),
    ("manages packages", "apt apt-get dpkg dnf yum rpm pacman apk zypper brew snap npx uvx", ""),
    (
        "manages packages",
        "pip pip3 pipx uv conda npm pnpm yarn bun cargo gem go composer",
        "install i ci add get remove uninstall update upgrade publish",
    ),
    ("manages services", "systemctl service launchctl crontab", ""),
    ("kills processes", "kill pkill killall", ""),
    ("discards or publishes work", "git", "push clean --hard"),
    ("runs a script that cannot be judged", "source . eval", ""),
];

pub(super) fn denial(command: &[String]) -> Option<String> {
    let (program, words) = command.split_first()?;
    let has = |test: fn(&str) -> bool| words.iter().any(|word| test(word));
    let family = if program.starts_with("mkfs.") { "mkfs" } else { program };
    let harm = match family {
        "rm" if has(|word| word.starts_with('-') && word.contains(['r', 'R'])) && has(is_root_or_home) => {
            "would erase the root or home folder"
        }
        "dd" if has(|word| word.starts_with("of=/dev/") && !["of=/dev/null", "of=/dev/stdout"].contains(&word)) => {
            "writes to a device"
        }
        "planwright" if has(|word| DECIDING.contains(&word) || (word.starts_with("-y") && !word.starts_with("--"))) => {
            "would decide for a person"
        }
        _ => DENIED.iter().find(|(_, programs)| programs.contains(&family))?.0,
    };
    Some(format!("`{program}` {harm}, which a stock rule denies"))
}

/// The stock verdict on a command that is part of no approved plan.
pub(super) fn unplanned(command: &[String]) -> Option<Verdict> {
    let (program, words) = command.split_first()?;
    if SHELLS.contains(&program.as_str()) {
        return Some(match words.first().filter(|first| !first.starts_with('-')) {
            Some(_) => Verdict::Confirm(format!("`{program}` runs a script that cannot be judged")),
            None => Verdict::Deny(format!("`{program}` starts a shell inside the shell, which a stock rule denies")),
        });
    }
    let follows = |patterns: &str| {
        patterns.is_empty()
            || patterns.split(' ').any(|pattern| words.iter().any(|word| WildMatch::new(pattern).matches(word)))
    };
    let found = CONFIRMED
        .iter()
        .find(|(_, programs, patterns)| programs.split(' ').any(|name| name == program) && follows(patterns));
    found.map(|(harm, ..)| Verdict::Confirm(format!("`{program}` {harm}")))
}

fn is_root_or_home(word: &str) -> bool {
    word.starts_with(['/', '~', '$']) && ["", "~", "$HOME", "${HOME}"].contains(&word.trim_end_matches(['/', '*', '.']))
}
