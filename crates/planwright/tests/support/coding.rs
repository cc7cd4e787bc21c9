//! Plan objects for coding, and a repository in which a script builds them.

use serde_json::{Value, json};

use super::{Project, Ran};

pub fn task(title: &str, depends_on: &[&str]) -> Value {
    json!({"title": title, "prompt": format!("Do {title}."), "priority": "medium", "dependsOn": depends_on, "estimatedComplexity": "small",
        "verification": {"selfVerify": {"enabled": false}, "maxRetries": 1}})
}

pub fn feature(tasks: impl IntoIterator<Item = Value>) -> Value {
    json!({"planTitle": "Export", "tasks": tasks.into_iter().collect::<Value>(), "ac": "It exports."})
}

pub fn with(mut value: Value, pointer: &str, new: Value) -> Value {
    let (parent, name) = pointer.rsplit_once('/').unwrap();
    value.pointer_mut(parent).unwrap()[name] = new;
    value
}

/// The agent is a script, in which `$T` is the task's title and `$LOG` a folder of its own. The check fails on `bad`.
pub fn repository(project: Project, tasks: Vec<Value>, agent: &str, settings: &str) -> Project {
    project
        .write("check.sh", "date +%N > litter; if [ -e bad ]; then echo 'bad is here'; exit 1; fi")
        .write("shared.txt", "one\n");
    project.shell("git init -q -b main; git add .; git commit -qm first; mkdir log");
    project.write("tasks.json", feature(tasks).to_string());
    project.write("agent.sh", format!("T=$PLANWRIGHT_TASK LOG=$PLANWRIGHT_PROJECT/log; cat > \"$LOG/$T.prompt\"; echo \"$T\" >> \"$LOG/calls\"\n{agent}"));
    let agent = if agent.is_empty() { "" } else { "agent = 'sh $PLANWRIGHT_PROJECT/agent.sh'" };
    project.settings(&format!("[code]\ncheck = 'sh check.sh'\n{agent}\n{settings}"));
    project
}

pub fn scripted(tasks: Vec<Value>, agent: &str) -> Project {
    repository(Project::new(), tasks, agent, "")
}

pub const BUILD: &str = "code run --plan tasks.json --yes --json";

pub fn on_branch(project: &Project, command: &str) -> String {
    project.shell(&command.replace("BRANCH", &format!("planwright/{}", project.last_run().unwrap())))
}

pub fn question(ran: &Ran, step: &str) -> String {
    ran.step(step)["questions"][0]["question"].as_str().unwrap().to_owned()
}
