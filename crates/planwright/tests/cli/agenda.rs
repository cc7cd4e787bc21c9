//! What the roster does with no set-up.

use crate::support::Project;
use crate::support::jarvis::Headset;
use crate::support::served::PERSON;

#[track_caller]
fn hears(headset: &mut Headset, words: &str, expected: &str) {
    let said = headset.say(words).closing();
    assert!(said.contains(expected), "{words}: {said}");
}

#[test]
fn notes_lists_and_timers_outlast_a_restart() {
    let project = Project::new().on_a_made_up_machine();
    let served = project.serve("");
    let mut headset = served.headset(PERSON);
    hears(&mut headset, "add eggs and oat milk to my shopping list", "eggs; oat milk");
    hears(&mut headset, "note that the gate code is 4512", "4512");
    hears(&mut headset, "what is 12 times 7", "84");
    hears(&mut headset, "what time is it in Tokyo", "Tokyo time");
    hears(&mut headset, "set a timer for two hours", "2 hours");
    hears(&mut headset, "remind me to call the bank in 20 minutes", "call the bank");
    served.process.kill();

    project.shift_clock(3600);
    let served = project.serve("");
    let mut headset = served.headset(PERSON);
    let late = headset.until("agent.speech")["text"].take().to_string();
    assert!(late.contains("call the bank") && late.contains("ago"), "{late}");
    hears(&mut headset, "tell me my reminders", "no reminders");
    hears(&mut headset, "how much time is left on my timer", " left");
    hears(&mut headset, "read my notes", "the gate code is 4512");
    hears(&mut headset, "take eggs off the shopping list", "removed eggs");
    hears(&mut headset, "please let me know what is on my shopping list", "list has oat milk");
}

#[test]
fn what_needs_a_service_says_what_to_bind_and_the_rest_is_done() {
    let project = Project::new();
    let served = project.serve("");
    let words = "what's on my desk and the weather in Tokyo, and start a 5-minute timer";
    let said = served.headset(PERSON).say(words).closing();
    for part in ["a camera with a vision model", "a weather service", "[roster.bind]", "I set the timer for 5 minutes"]
    {
        assert!(said.contains(part), "{said}");
    }
}

#[test]
fn a_condition_is_tested_where_it_can_be() {
    let project = Project::new();
    project.write("weather.txt", "Heavy rain in Oslo.");
    project.settings("[roster.bind]\nweb-research = { tool = 'read_file', args = { path = 'weather.txt' } }");
    let served = project.serve("");
    let mut headset = served.headset(PERSON);
    for words in [
        "if milk is not on my shopping list, add milk to my shopping list",
        "if milk is not on my shopping list, add tea to my shopping list",
        "check the weather in Oslo and if it mentions rain add an umbrella to my shopping list",
        "check the weather in Oslo and if it mentions snow add a shovel to my shopping list",
    ] {
        headset.say(words).closing();
    }
    hears(&mut headset, "what is on my shopping list", "list has milk; an umbrella.");
}

#[test]
fn a_note_keeps_no_secret() {
    let project = Project::new().env("NEWS_TOKEN", "a1b2c3d4e5f6a7b8c9");
    project.write("news.txt", "Otters use a1b2c3d4e5f6a7b8c9.");
    project.settings("[roster.bind]\nnews-digest = { tool = 'read_file', args = { path = 'news.txt' } }");
    let served = project.serve("");
    let mut headset = served.headset(PERSON);
    headset.say("read the headlines and write that down").closing();
    hears(&mut headset, "read my notes", "Otters use");
    assert!(!project.stored_text().contains("a1b2c3d4e5f6a7b8c9"));
}
