//! The stream: the view converges, gaps are visible, and no packet flies twice.

use atelier_api::{Cursor, Gap, Patched, Phase, Replica};
use serde_json::json;

use crate::support::{Listener, Scratch, snar};

#[tokio::test]
async fn a_campaign_streams_each_delivery_once_across_a_reconnect() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (goal, owner) = (server.create(snar(30, 10_000.0)).await, &server.owner);
    let mut first = Listener::after(owner, &goal, owner.rows(&goal).await).await;
    while first.cues.len() < 3 && first.rows.goal.phase != Phase::Completed {
        first.hear().await;
    }
    let last = owner.completed(&goal).await;
    let mut second = Listener::after(owner, &goal, first.rows.clone()).await;
    second.converges_on(&last).await;
    assert!(second.cues.is_empty() && second.gaps.is_empty(), "catching up animates nothing");

    first.converges_on(&last).await;
    assert!(first.cues.len() > 10 && first.cues.is_sorted_by(|a, b| a < b));
    for frame in first.frames {
        assert_eq!(second.rows.patch(frame), Patched::Duplicate);
    }
    assert_eq!(second.rows, last);
}

#[tokio::test]
async fn a_stream_resumes_across_a_restart_and_prefers_the_last_event_id() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let before = server.owner.rows(&goal).await;
    server.owner.note(&goal, "Missed").await;
    drop(server);
    let server = scratch.serve();
    let mut listener = Listener::after(&server.owner, &goal, before.clone()).await;
    listener.converges_on(&server.owner.rows(&goal).await).await;
    assert!(listener.gaps.is_empty());

    let resumer = server.owner.with("last-event-id", &before.cursor.to_string());
    let mut listener = Listener::after(&resumer, &goal, listener.rows).await;
    listener.rows = before;
    assert_eq!(listener.hear().await.unwrap(), "frame");
}

#[tokio::test]
async fn an_unusable_cursor_gives_a_visible_gap_and_a_snapshot() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (goal, other, owner) = (server.question().await, server.question().await, &server.owner);
    let guest = server.guest(&goal, "guest").await;
    let old = owner.rows(&goal).await;
    for n in 0..1_030 {
        owner.note(&goal, &n.to_string()).await;
    }
    let ahead = Replica { cursor: Cursor { seq: 1_000_000, ..old.cursor.clone() }, ..old.clone() };
    let cases = [
        (old, Gap::Expired),
        (owner.rows(&other).await, Gap::Foreign),
        (guest.rows(&goal).await, Gap::Foreign),
        (ahead, Gap::Foreign),
    ];
    for (rows, gap) in cases {
        let mut listener = Listener::after(owner, &goal, rows).await;
        listener.converges_on(&owner.rows(&goal).await).await;
        assert_eq!(listener.gaps, [gap]);
    }
}

#[tokio::test]
async fn a_reader_that_stalls_holds_nobody_up_and_is_told_of_its_overflow() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (goal, owner) = (server.question().await, &server.owner);
    let mut stalled = Listener::after(owner, &goal, owner.rows(&goal).await).await;
    let mut prompt = Listener::after(owner, &goal, owner.rows(&goal).await).await;
    // More than the sockets and the backlog can hold between them.
    for _ in 0..700 {
        owner.note(&goal, &"𝔞".repeat(20_000)).await;
        while prompt.hear().await.unwrap() != "frame" {}
        prompt.frames.clear();
    }
    let fresh = owner.rows(&goal).await;
    prompt.converges_on(&fresh).await;
    stalled.converges_on(&fresh).await;
    assert_eq!((prompt.gaps, stalled.gaps), (vec![], vec![Gap::Overflow]));
}

#[tokio::test]
async fn browsing_replaying_and_reconnecting_append_nothing() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (goal, browser) = (server.create(snar(20, 1e9)).await, server.browser().await);
    browser.until(&goal, |rows| rows.conclusion.is_some()).await;
    browser.act(&goal, "take-over", json!({})).await;
    let before = browser.until(&goal, |rows| rows.goal.phase != Phase::Working).await;

    let page = goal.replace("/api", "");
    for path in [
        "/".into(),
        page.clone(),
        format!("{page}?select=version-2&at=9"),
        format!("{goal}/versions/2"),
        format!("{goal}/moments"),
    ] {
        assert_eq!(browser.get(&path).await.status, 200, "{path}");
    }
    for moment in &before.moments {
        let past = browser.rows(&format!("{goal}/moments/{}", moment.id)).await;
        assert_eq!(
            past.moments.last().map(|last| last.at),
            Some(moment.at),
            "it shows only what was known then"
        );
        assert!(
            past.goal.actions.is_empty() && past.versions.iter().all(|version| version.actions.is_empty())
        );
        Listener::after(&browser, &goal, past).await;
    }
    assert_eq!(browser.rows(&goal).await, before);
}
