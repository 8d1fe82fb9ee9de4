//! The conversation: its queue, Stop, Continue, restarts and proposals.

use atelier_api::{NoteTag, Phase, Replica};
use serde_json::{Value, json};

use super::{
    hosted::edit_profile,
    script::{Line, Script, call},
};
use crate::support::{Caller, Listener, Scratch, snar};

const OKAY: Line = Line::Say(r#"{"reply": "Okay."}"#);

async fn say(person: &Caller, goal: &str, text: &str) -> Value {
    person.act(goal, "say", json!({"text": text})).await.ok()["id"].clone()
}

async fn answered(person: &Caller, goal: &str) -> Replica {
    person.until(goal, |rows| rows.chat.turns.first().is_none_or(|turn| turn.halt.is_some())).await
}

#[tokio::test]
async fn a_reply_streams_on_the_goals_stream_and_stop_ends_only_that_reply() {
    let (scratch, script) = (Scratch::new(), Script::new());
    let server = scratch.serve();
    let (owner, goal) = (&server.owner, server.question().await);
    let guest = server.guest(&goal, "Guest").await;
    script.set_for(owner).await;
    let mut listener = Listener::after(owner, &goal, owner.rows(&goal).await).await;
    script.cue("", [call("read", json!({})), Line::Trail(r#"{"reply": "It is \"open\", so"#), OKAY]);
    let first = say(owner, &goal, "How is it going?").await;
    let [second, _] = [say(&guest, &goal, "Never mind").await, say(&guest, &goal, "And now?").await];
    while listener.reply.as_ref().is_none_or(|reply| reply.text.is_empty()) {
        listener.hear().await;
    }
    let live = listener.reply.clone().unwrap();
    assert_eq!(
        [&live.phase, &live.tools[0], &live.text],
        ["Writing", "Reading the record", "It is \"open\", so"]
    );

    // A reload hears the same reply, and asks the model nothing.
    let mut reloaded = Listener::after(owner, &goal, owner.rows(&goal).await).await;
    while reloaded.hear().await.unwrap() != "reply" {}
    assert_eq!((reloaded.reply, reloaded.rows.chat.turns.len(), script.heard().len()), (Some(live), 3, 2));

    guest.act(&goal, "stop-reply", json!({"note": first})).await.refused(403, "not-yours");
    guest.act(&goal, "stop-reply", json!({"note": second})).await.ok();
    owner.act(&goal, "stop-reply", json!({"note": first})).await.ok();
    let rows = answered(owner, &goal).await;
    let replies: Vec<_> = rows.notes[3..].iter().map(|note| (note.text.as_str(), note.tag.clone())).collect();
    assert_eq!(
        replies,
        [("", Some(NoteTag::Stopped)), ("It is \"open\", so", Some(NoteTag::Stopped)), ("Okay.", None)]
    );
    assert!(rows.goal.outcome.is_none() && rows.chat.ledgers.unwrap().context > 0);
    let last = script.heard()[2]["messages"].to_string();
    assert!(
        last.contains("Owner says: How is it going?")
            && last.contains("Guest says: And now?")
            && !last.contains("Never mind"),
        "{last}"
    );
    listener.converges_on(&rows).await;
}

#[tokio::test]
async fn a_turn_outlasts_its_budget_a_bad_key_and_a_restart_and_repeats_nothing() {
    let (scratch, script) = (Scratch::new(), Script::new());
    let server = scratch.serve();
    let (owner, goal) = (server.owner.clone(), server.question().await);
    script.set_for(&owner).await;
    edit_profile(&owner, "Assistant", &[("segment_calls = 12", "segment_calls = 1")]).await;
    script.cue("", ["One", "Two"].map(|title| call("propose_task", json!({"title": title}))));
    say(&owner, &goal, "Ask for two things").await;
    let rows = answered(&owner, &goal).await;
    assert_eq!((rows.chat.turns[0].actions[0].label.as_str(), rows.chat.proposals.len()), ("Continue", 1));

    script.cue("", [Line::Status(401), Line::Silence]);
    let go_on = json!({"member": rows.members.last().unwrap().id});
    owner.act(&goal, "continue", go_on.clone()).await.ok();
    let rows = answered(&owner, &goal).await;
    assert_eq!(rows.chat.turns[0].halt.as_ref().unwrap().reason, "The endpoint refused the key.");
    owner.act(&goal, "continue", go_on).await.ok();
    owner.until(&goal, |_| script.is_spent()).await;
    drop(server);

    script.cue("", [OKAY]);
    let server = scratch.serve();
    let rows = answered(&server.owner, &goal).await;
    assert_eq!(server.owner.notes(&goal).await, ["Ask for two things", "Okay."]);
    assert_eq!(
        rows.chat.proposals.iter().map(|open| open.facts[0].1.as_str()).collect::<Vec<_>>(),
        ["One", "Two"]
    );
    assert_eq!(
        server.owner.get(&format!("{goal}/model-runs")).await.ok()["runs"].as_array().unwrap().len(),
        1
    );
}

#[tokio::test]
async fn a_proposal_changes_nothing_until_a_person_with_the_right_confirms_it() {
    let (scratch, script) = (Scratch::new(), Script::new());
    let server = scratch.serve();
    let (owner, goal) = (&server.owner, server.question().await);
    let (guest, agent) = (server.guest(&goal, "Guest").await, scratch.member(&goal, "agent", &[]));
    script.set_for(owner).await;
    edit_profile(owner, "Assistant", &[("tools = [", "acts = ['confirm']\ntools = ['ask', 'act', ")]).await;
    let bench = |max| json!({"title": "Screen", "lab": "bench", "objective": {"measure": "yield", "direction": "maximize"}, "parameters": [{"name": "heat", "min": 20, "max": max}]});
    script.cue(
        "",
        [
            call("propose_change", json!({"experiments": 5})),
            call("propose_change", json!({"title": "Why is it blue?"})),
            call("propose_task", json!({"title": "Look", "to": "Guest"})),
            call("propose_goal", bench(10)),
            call("propose_goal", bench(90)),
            call("ask", json!({"title": "Unasked"})),
            call("act", json!({"verb": "confirm", "body": {"proposal": 1}})),
            OKAY,
        ],
    );
    say(&guest, &goal, "Rename it, have me look, and start a screen").await;
    let rows = answered(owner, &goal).await;
    assert_eq!(script.heard()[7].to_string().matches("Refused.").count(), 4);
    assert_eq!((rows.goal.title.as_str(), rows.tasks.len(), rows.chat.proposals.len()), ("A question", 1, 3));
    assert!(rows.chat.proposals[2].facts.contains(&("heat".into(), "from 20 to 90".into())));

    let confirm =
        async |who: &Caller, proposal: u32| who.act(&goal, "confirm", json!({"proposal": proposal})).await;
    agent.refused(&["act", "confirm", "--body", r#"{"proposal": 2}"#]);
    for proposal in [1, 3] {
        confirm(&guest, proposal).await.refused(403, "not-yours");
    }
    let goals = async || owner.get("/api/goals").await.ok()["goals"].as_array().unwrap().len();
    assert_eq!(goals().await, 1);
    for proposal in 1..=3 {
        confirm(owner, proposal).await.ok();
    }
    confirm(owner, 3).await.refused(404, "unknown");
    let rows = owner.rows(&goal).await;
    let Some(NoteTag::Created(created)) = &rows.notes.last().unwrap().tag else { panic!("{:?}", rows.notes) };
    assert!(owner.rows(&format!("/api/goals/{created}")).await.goal.lab.unwrap().bench);
    assert_eq!((rows.goal.title.as_str(), goals().await), ("Why is it blue?", 2));
    assert!(!guest.get(&goal).await.text.contains(&created.0));

    guest.act(&goal, "done", json!({"task": 2, "content": {"finding": {"claim": "Copper"}}})).await.ok();
    owner.act(&goal, "review", json!({"version": 1, "verdict": "accept", "check": "Looked"})).await.ok();
    let result = owner.rows(&goal).await.notes.pop().unwrap();
    assert_eq!(
        (result.text.as_str(), result.tag),
        ("Copper\nGuest wrote it. Owner accepted it.", Some(NoteTag::Result))
    );
}

#[tokio::test]
async fn a_campaigns_conclusions_come_back_and_the_assistant_never_sees_its_truth() {
    let (scratch, script) = (Scratch::new(), Script::new());
    let server = scratch.serve();
    let (owner, goal) = (&server.owner, server.create(snar(20, 1.0)).await);
    say(owner, &goal, "Anyone there?").await;
    assert_eq!(
        answered(owner, &goal).await.chat.turns[0].halt.as_ref().unwrap().reason,
        "No model endpoint is set."
    );
    script.set_for(owner).await;
    script.cue("", [Line::Say("{"), Line::Say("{"), Line::Say("Plain words will do.")]);
    say(owner, &goal, "And now?").await;
    assert_eq!(answered(owner, &goal).await.notes.last().unwrap().tag, Some(NoteTag::Failed));
    say(owner, &goal, "Again?").await;
    answered(owner, &goal).await;
    let notes = owner.notes(&goal).await;
    assert_eq!([&notes[1], &notes[5]], ["No model endpoint is set.", "Plain words will do."]);

    owner.act(&goal, "set-speed", json!({"speed": 1e9})).await.ok();
    let rows = owner.completed(&goal).await;
    let results: Vec<_> = rows.notes.iter().filter(|note| note.tag == Some(NoteTag::Result)).collect();
    assert_eq!(results.len() as u32, rows.conclusion.unwrap().number);
    script.cue("", [call("read", json!({})), call("analyse", json!({})), OKAY]);
    say(owner, &goal, "What did you find?").await;
    assert_eq!(answered(owner, &goal).await.goal.phase, Phase::Completed);
    let heard = script.heard().pop().unwrap().to_string();
    assert!(heard.contains("ranking") && !heard.contains(&rows.goal.lab.unwrap().disclosure.unwrap()));
}

#[tokio::test]
async fn a_halted_reply_is_up_to_whoever_waits_behind_it_and_a_departed_guest_is_not_answered() {
    let (scratch, script) = (Scratch::new(), Script::new());
    let server = scratch.serve();
    let (owner, goal) = (&server.owner, server.question().await);
    let [first, second] = [server.guest(&goal, "First").await, server.guest(&goal, "Second").await];
    script.set_for(owner).await;
    script.cue("", [Line::Status(401), OKAY]);
    let halted = say(&first, &goal, "One").await;
    assert!(answered(&second, &goal).await.chat.turns[0].actions.is_empty());
    say(&second, &goal, "Two").await;
    second.act(&goal, "stop-reply", json!({"note": halted})).await.ok();
    assert_eq!(answered(&second, &goal).await.notes.last().unwrap().text, "Okay.");

    script.cue("", [Line::Silence]);
    for text in ["Three", "Four"] {
        say(&first, &goal, text).await;
    }
    owner.until(&goal, |_| script.is_spent()).await;
    first.act(&goal, "leave", json!({})).await.ok();
    assert!(answered(owner, &goal).await.chat.turns.is_empty() && script.heard().len() == 3);
}
