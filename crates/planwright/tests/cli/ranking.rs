//! Which tools a request gets from a catalog that the grammar does not know, on keywords alone.

use serde_json::{Value, json};

use crate::planning::check;
use crate::support::Project;

const VERBS: [(&str, &str); 5] =
    [("List", "get"), ("Get", "get"), ("Create", "post"), ("Edit", "patch"), ("Delete", "delete")];
const OWNERS: [&str; 8] = ["Ticket", "Board", "Team", "Project", "Release", "Page", "Sprint", "Review"];
const PARTS: [&str; 9] = ["", "Label", "Comment", "Attachment", "Reaction", "Hook", "Watcher", "Link", "Reminder"];

/// 360 operations with names like `ticketEditTicket` and `ticketDeleteTicketLabel`, and three about followers.
fn tracker() -> Project {
    let in_path =
        |name: &str, kind: &str| json!({"name": name, "in": "path", "required": true, "schema": {"type": kind}});
    let mut paths = json!({});
    for (owner, part, (verb, method)) in OWNERS
        .into_iter()
        .flat_map(|owner| PARTS.into_iter().flat_map(move |part| VERBS.map(|verb| (owner, part, verb))))
    {
        let (group, thing) = (owner.to_lowercase(), format!("{owner} {part}").trim().to_lowercase());
        let is_of_one = !["List", "Create"].contains(&verb);
        let (mut path, mut parameters) = (format!("/{group}s"), Vec::new());
        if !part.is_empty() {
            path += &format!("/{{index}}/{}s", part.to_lowercase());
            parameters.push(in_path("index", "integer"));
        }
        if is_of_one {
            path += "/{id}";
            parameters.push(in_path("id", "integer"));
        }
        let (plural, article) = if verb == "List" { ("s", "the") } else { ("", "a") };
        if verb == "List" && part.is_empty() {
            parameters.push(
                json!({"name": "state", "in": "query", "schema": {"type": "string", "enum": ["open", "closed"]}}),
            );
        }
        paths[&path][method] = json!({
            "operationId": format!("{group}{verb}{owner}{part}{plural}"),
            "summary": format!("{verb} {article} {thing}{plural}"),
            "parameters": parameters,
        });
        let text = json!({"type": "string"});
        let body = match verb {
            "Create" => json!({"type": "object", "required": ["title"], "properties": {"title": text}}),
            "Edit" if part.is_empty() => json!({"type": "object", "properties": {"title": text, "state": text}}),
            _ => continue,
        };
        paths[&path][method]["requestBody"] = json!({"content": {"application/json": {"schema": body}}});
    }
    for (path, method, name, summary) in [
        ("/following/{username}", "put", "userCurrentPutFollow", "Follow a user"),
        ("/following/{username}", "delete", "userCurrentDeleteFollow", "Unfollow a user"),
        ("/users/{username}/followers", "get", "userListFollowers", "List the followers of a user"),
    ] {
        paths[path][method] =
            json!({"operationId": name, "summary": summary, "parameters": [in_path("username", "string")]});
    }
    let project = Project::new();
    project.write("tools.json", json!({"openapi": "3.0.0", "paths": paths}).to_string());
    project
}

#[test]
fn the_verb_and_its_object_pick_one_of_hundreds_of_like_operations() {
    check(
        &tracker(),
        "--tools tools.json",
        &[
            ("close ticket 3", "ticketEditTicket id=3 state=closed"),
            ("reopen sprint 4", "sprintEditSprint id=4 state=open"),
            ("delete ticket 3", "ticketDeleteTicket id=3"),
            ("create a release titled \"Spring\"", "releaseCreateRelease title=Spring"),
            ("list the comments of ticket 7", "ticketListTicketComments index=7"),
            ("follow the user \"ana\"", "userCurrentPutFollow username=ana"),
            ("unfollow the user \"ana\"", "userCurrentDeleteFollow username=ana"),
        ],
    );
}

fn tool(name: &str, description: &str, properties: Value) -> Value {
    let required: Vec<&String> = properties.as_object().unwrap().keys().collect();
    json!({"name": name, "description": description, "inputSchema": {"type": "object", "required": required, "properties": properties}})
}

fn with_tools(tools: &[Value]) -> Project {
    let project = Project::new();
    project.write("tools.json", json!(tools).to_string());
    project
}

#[test]
fn only_words_of_removal_get_a_tool_that_deletes() {
    let project = with_tools(&[tool("issueDelete", "Delete an issue", json!({"index": {"type": "integer"}}))]);
    let declined = ["close", "archive", "stop", "finish", "resolve", "lock"].map(|verb| format!("{verb} the issue 3"));
    let mut cases: Vec<(&str, &str)> = declined.iter().map(|request| (request.as_str(), "no_match")).collect();
    cases.extend([("close issue 3", "no_match"), ("remove issue 3", "issueDelete index=3")]);
    check(&project, "--tools tools.json", &cases);
}

#[test]
fn values_that_stand_together_make_one_call() {
    let (number, numbers) = (json!({"type": "number"}), json!({"type": "array", "items": {"type": "number"}}));
    let project = with_tools(&[
        tool("price_carpet", "Calculate the price of a carpet", json!({"width": number, "length": number})),
        tool("price_cable", "Calculate the price of a cable", json!({"length": number, "gauge": number})),
        tool("compare_readings", "Compare two series of readings", json!({"morning": numbers, "evening": numbers})),
    ]);
    check(
        &project,
        "--tools tools.json",
        &[
            ("calculate the price of a carpet with a length of 5 and a width of 3", "price_carpet width=3 length=5"),
            (
                "Calculate the price of two carpets. One has a width of 3 and a length of 5. The other has a length of 6 and a width of 4.",
                "price_carpet width=3 length=5; price_carpet width=4 length=6",
            ),
            (
                "compare the morning readings 4, 6, 9 with the evening readings 5, 7, 8",
                "compare_readings morning=[4,6,9] evening=[5,7,8]",
            ),
        ],
    );
}

#[test]
fn a_look_up_is_added_for_a_name_and_never_for_what_is_to_be_created() {
    let (text, id) = (json!({"type": "string"}), json!({"type": "integer"}));
    let giving = |mut tool: Value, properties: Value| {
        tool["outputSchema"] = json!({"type": "object", "properties": properties});
        tool
    };
    let found = json!({"results": {"type": "array", "items": {"type": "object", "properties": {"id": id}}}});
    let project = with_tools(&[
        giving(tool("search_albums", "Search for albums", json!({"query": text})), found),
        giving(
            tool("get_album", "Get the details of an album", json!({"album_id": id})),
            json!({"genre": text, "label": text}),
        ),
        giving(tool("list_genres", "List the genres of albums", json!({})), json!({"genres": {"type": "array"}})),
        giving(tool("get_player", "Get the state of the player", json!({})), json!({"playlist_name": text})),
        tool("create_playlist", "Create a playlist", json!({"playlist_name": text})),
    ]);
    check(
        &project,
        "--tools tools.json",
        &[
            (
                "what is the genre of the album Blue Train?",
                "search_albums query=Blue Train; get_album album_id=@s1/results/0/id <s1",
            ),
            ("create a playlist", "create_playlist playlist_name=?"),
            ("create a playlist called chill", "create_playlist playlist_name=chill"),
        ],
    );
}
