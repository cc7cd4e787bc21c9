//! The tools of a catalog that the grammar's intents can be done with, found by their names and their arguments.

use crate::english::{among, split_words};
use crate::index::{Index, Profile, Role, Slot, SlotType};
use crate::parse::Abilities;
use crate::project::table::only;
use crate::request::Request;

/// Where two servers have a tool for one job, ranking has to tell which is meant, so the kit has neither.
#[derive(Default)]
pub struct Kit {
    /// Each tool by the words of its name, without its server's.
    named: std::collections::HashMap<String, Vec<usize>>,
    pub now: Option<usize>,
    pub conversion: Option<usize>,
    pub select: Option<usize>,
    pub execute: Option<usize>,
}

/// The one required text, if it is to be SQL.
pub fn statement_slot(profile: &Profile) -> Option<&Slot> {
    let slot = only(profile.slots().iter().filter(|slot| slot.required))?;
    let speaks_of_sql = [&slot.description, &slot.label, &profile.tool.description]
        .iter()
        .any(|text| text.to_lowercase().contains("sql"));
    (among(&slot.label, "query sql statement") && speaks_of_sql).then_some(slot)
}

pub fn zone_slot(profile: &Profile, role: Option<Role>) -> Option<&Slot> {
    only(profile.slots().iter().filter(|slot| slot.slot_type == SlotType::Zone && slot.role == role))
}

impl Kit {
    pub fn new(index: &Index) -> Self {
        let mut kit = Self::default();
        for (at, profile) in index.profiles.iter().enumerate() {
            let bare = profile.tool.name.rsplit("__").next().unwrap_or_default();
            kit.named.entry(split_words(bare).join(" ")).or_default().push(at);
        }
        let find = |words: &str, fits: &dyn Fn(&Profile) -> bool| {
            let all = index.profiles.iter().enumerate();
            only(
                all.filter(|(_, profile)| profile.name_words.iter().any(|word| among(word, words)) && fits(profile))
                    .map(|(at, _)| at),
            )
        };
        let required = |profile: &Profile| profile.slots().iter().filter(|slot| slot.required).count();
        let has = |profile: &Profile, words: &str| profile.name_words.iter().any(|word| among(word, words));
        kit.now = find("time", &|tool| zone_slot(tool, None).is_some() && tool.slots().len() == 1 && tool.reads);
        kit.conversion = find("time", &|tool| {
            [Role::Source, Role::Target].iter().all(|role| zone_slot(tool, Some(*role)).is_some())
                && required(tool) == 3
        });
        kit.select = find("read select query", &|tool| statement_slot(tool).is_some() && !has(tool, "write explain"));
        kit.execute = find("write execute", &|tool| statement_slot(tool).is_some());
        kit
    }

    pub fn built_in(index: &Index, name: &str) -> Option<usize> {
        index.position(name).filter(|at| index.profiles[*at].is_built_in())
    }

    /// The tool whose name is these words, such as "git status".
    pub fn named(&self, words: &str) -> Option<usize> {
        only(self.named.get(words)?).copied()
    }

    /// Whether the tool is one of a server's that the grammar speaks for.
    pub fn covers(&self, profile: &Profile, tool: usize, can: Abilities) -> bool {
        let has = |words: &str| profile.name_words.iter().any(|word| among(word, words));
        (can.repository && has("git"))
            || (can.database && has("query table tables insight"))
            || (can.notes && has("nodes entities observations relations graph"))
            || [self.now, self.conversion].contains(&Some(tool))
    }

    pub fn abilities(&self, index: &Index, request: &Request) -> Abilities {
        let has = |name: &str| Self::built_in(index, name).is_some();
        Abilities {
            files: has("read_file") || has("list_files") || has("shell_command"),
            repository: (has("shell_command") || self.named("git status").is_some())
                && request.repositories().count() < 2,
            database: self.select.is_some(),
            notes: ["search nodes", "create entities", "add observations"]
                .iter()
                .all(|name| self.named(name).is_some()),
            clock: self.now.is_some() || self.conversion.is_some(),
        }
    }
}

/// Whether the slot is for a repository or a folder on this machine, which is the project unless the request names
/// another. A service's `repo` is one of its own, and a folder to write to is the user's choice.
pub fn local_folder(profile: &Profile, slot: &Slot) -> bool {
    let has = |words: &str| slot.label.split(' ').any(|word| among(word, words));
    let is_remote =
        profile.tool.binding.split(' ').next().is_some_and(|method| among(method, "GET POST PUT PATCH DELETE HEAD"))
            || profile.slots().iter().any(|other| among(&other.label, "owner bucket org organization"));
    let is_working_place = has("repo repository cwd working project");
    slot.required
        && slot.slot_type == SlotType::Folder
        && slot.role.is_none()
        && slot.pointer.rfind('/') == Some(0)
        && has("path dir directory folder cwd root")
        && !is_remote
        && (is_working_place || profile.reads)
}
