use jiff::civil::date;

use super::Subject::*;
use super::*;

/// On a Friday, at ten past two in the afternoon.
fn outline(subject: Subject, said: &str) -> String {
    let entries = |entries: &Entries| {
        let parts = [
            Some(entries.kind.to_owned()),
            entries.list.clone(),
            Some(entries.texts.join("+")),
            entries.all.then(|| "all".to_owned()),
        ];
        parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/")
    };
    match read(subject, said, date(2030, 3, 1).at(14, 10, 0, 0)) {
        Ok(Chore::Add(own, None)) => format!("add {}", entries(&own)),
        Ok(Chore::Add(own, Some(Due::In(seconds)))) => format!("add {} in {seconds}", entries(&own)),
        Ok(Chore::Add(own, Some(Due::At(time)))) => format!("add {} at {}", entries(&own), time.strftime("%d %H:%M")),
        Ok(Chore::Show(own)) => format!("show {}", entries(&own)),
        Ok(Chore::Remove(own)) => format!("remove {}", entries(&own)),
        Ok(Chore::TellTime(zones)) => format!("time {}", zones.join("+")).trim().to_owned(),
        Ok(Chore::Calculate(filter)) => filter.split(" | if").next().unwrap().replace(['(', ')'], ""),
        Err(reason) => reason,
    }
}

fn check(cases: &[(Subject, &str, &str)]) {
    let read = cases.iter().map(|(subject, said, expected)| (said, outline(*subject, said), expected));
    let wrong: Vec<_> = read.filter(|(_, read, expected)| read != *expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn timers_alarms_and_reminders_get_their_times() {
    check(&[
        (Timers, "start a 5-minute timer", "add timer in 300"),
        (Timers, "set a timer for an hour and ten minutes", "add timer in 4200"),
        (Timers, "set an egg timer for 90 seconds", "add timer/egg in 90"),
        (Timers, "half hour timer for the pasta", "add timer/the pasta in 1800"),
        (Timers, "give me twenty five minutes on the clock", "add timer in 1500"),
        (Timers, "start a pomodoro", "add timer in 1500"),
        (Timers, "wake me at six", "add alarm at 02 06:00"),
        (Timers, "set an alarm for seven thirty am on Monday", "add alarm at 04 07:30"),
        (Timers, "set an alarm for quarter to five this afternoon", "add alarm at 01 16:45"),
        (Timers, "what alarms do I have for 7", "show alarm"),
        (Timers, "how much time is left", "show timer"),
        (Timers, "cancel the egg timer", "remove timer/egg"),
        (Timers, "turn off all my alarms", "remove alarm/all"),
        (Reminders, "remind me to call the bank", "add reminder/call the bank"),
        (Reminders, "remind me to call the bank at 5", "add reminder/call the bank at 01 17:00"),
        (Reminders, "remind me at four about the call at five", "add reminder/the call at five at 01 16:00"),
        (Reminders, "in 20 minutes remind me to stretch", "add reminder/stretch in 1200"),
        (Reminders, "remind me tomorrow morning to buy two apples", "add reminder/buy two apples at 02 09:00"),
        (Reminders, "remind me to run for 20 minutes tonight at 8", "add reminder/run for 20 minutes at 01 20:00"),
        (Reminders, "set a reminder for Tuesday to pay rent", "add reminder/pay rent at 05 09:00"),
        (Reminders, "remind me to cancel the alarm in two days", "add reminder/cancel the alarm at 03 09:00"),
        (Reminders, "delete the reminder about the bank", "remove reminder/bank"),
        (Reminders, "tell me my reminders", "show reminder"),
    ]);
}

#[test]
fn what_cannot_be_kept_as_it_was_said_is_refused() {
    check(&[
        (Timers, "add two minutes to the timer", "I can set and cancel timers, but not change them"),
        (Timers, "change my alarm to 7 am", "I did not understand \"change\""),
        (Timers, "pause my timer", "I did not understand what to do"),
        (Timers, "wake me at 7 every day", "I can set something for one time, but cannot repeat it"),
        (Timers, "set an alarm for 6 am and 7 am", "I heard more than one time; ask for each on its own"),
        (Reminders, "remind me today at 9 am to eat", "that time has passed"),
        (Lists, "clear my list except the milk", "I cannot make an exception; name those that are to go"),
        (Clock, "what time is it in Narnia", "I did not understand \"Narnia\""),
        (Clock, "what day is it tomorrow", "I did not understand \"tomorrow\""),
        (Arithmetic, "what is 80 plus 10 percent", "I did not understand what to do"),
    ]);
}

#[test]
fn notes_lists_the_time_and_sums_keep_their_words() {
    check(&[
        (Notes, "note that the code is 4512", "add note/the code is 4512"),
        (Notes, "take a note: buy a lamp, and a rug", "add note/buy a lamp, and a rug"),
        (Notes, "write that down", "add note"),
        (Notes, "add the gate is broken to my notes", "add note/the gate is broken"),
        (Notes, "read my notes", "show note"),
        (Notes, "delete the note about the gate", "remove note/gate"),
        (Lists, "add eggs, tea and oat milk to my grocery list", "add item/shopping/eggs+tea+oat milk"),
        (Lists, "put call Ann and Ben on my to do list", "add item/to-do/call Ann and Ben"),
        (Lists, "add a task to fix the gate", "add item/to-do/fix the gate"),
        (Lists, "add socks to the beach trip list", "add item/beach trip/socks"),
        (Lists, "we're out of rice", "add item/shopping/rice"),
        (Lists, "what is on my shopping list", "show item/shopping"),
        (Lists, "let me know what is on my list", "show item"),
        (Lists, "take milk off the shopping list", "remove item/shopping/milk"),
        (Lists, "mark laundry as done", "remove item/laundry"),
        (Lists, "clear my shopping list", "remove item/shopping/all"),
        (Clock, "what's the time", "time"),
        (Clock, "what time is it in Tokyo and New York", "time Asia/Tokyo+America/New_York"),
        (Arithmetic, "what is 12*7 minus three point five", "12 * 7 - 3.5"),
        (Arithmetic, "what's 15% of 80", "15 * 80 / 100"),
        (Arithmetic, "subtract four from nine", "9 - 4"),
        (Arithmetic, "the square root of 2 squared", "pow2; 2 | sqrt"),
    ]);
}

#[test]
fn a_condition_on_a_list_or_the_clock_becomes_a_probe() {
    let read = |said: &str| {
        let Probe { chore, field, op, value, is_denied } = probe(said, date(2030, 3, 1).at(14, 10, 0, 0))?;
        let texts = if let Chore::Show(entries) = chore { entries.texts.concat() } else { String::new() };
        Some(format!("{texts} {field} {op:?} {value} {is_denied}").trim().to_owned())
    };
    for (said, expected) in [
        ("milk is on my shopping list", Some("milk count Greater 0 false")),
        ("there is no oat milk on the list", Some("oat milk count Greater 0 true")),
        ("my to-do list is empty", Some("count Equal 0 false")),
        ("a timer is running", Some("count Greater 0 false")),
        ("it's after 6 pm", Some("minutes AtLeast 1080 false")),
        ("today is Friday", Some("weekday Equal \"friday\" false")),
        ("it's after six", None),
        ("my list has more than 5 things", None),
        ("the timer ends", None),
        ("it is cold", None),
    ] {
        assert_eq!(read(said).as_deref(), expected, "{said}");
    }
}
