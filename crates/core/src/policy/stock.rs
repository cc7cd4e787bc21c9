//! The commands that are denied unless one of the user's `allow` rules names them.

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
const DECIDING: [&str; 6] = ["approve", "reject", "answer", "trust", "--yes", "-y"];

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
        "planwright" if has(|word| DECIDING.contains(&word)) => "would decide for a person",
        _ => DENIED.iter().find(|(_, programs)| programs.contains(&family))?.0,
    };
    Some(format!("`{program}` {harm}, which a stock rule denies"))
}

fn is_root_or_home(word: &str) -> bool {
    word.starts_with(['/', '~', '$']) && ["", "~", "$HOME", "${HOME}"].contains(&word.trim_end_matches(['/', '*', '.']))
}
