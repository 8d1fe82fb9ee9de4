use std::io::Write;

use atelier::{headless::Headless, intake};
use atelier_api::{Phase, WallTime};
use atelier_kernel::{Input, OWNER, Report};
use atelier_telemetry::{Window, protobuf};
use flate2::{Compression, write::GzEncoder};
use opentelemetry_proto::tonic::trace::v1::span::Event;
use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use super::{assert_no_marker, view};
use crate::support::{
    Listener, Scratch,
    spans::{encode, now_ms, trace},
};

fn question() -> Headless {
    Headless::start(intake::found(&serde_json::from_value(json!({"title": "Watch"})).unwrap()).unwrap()).0
}

fn fold(run: &mut Headless, window: &mut Window, batch: &[u8]) {
    window.absorb(protobuf::traces(batch).unwrap().observations);
    let (news, follows) = (window.news(), run.goal.observed_through());
    let exchanges = news.exchanges.into_iter().map(|exchange| Report::Exchange { follows, exchange });
    for report in
        exchanges.chain([Report::Sightings { follows, through: follows + 1, sightings: news.sightings }])
    {
        run.execute(Input::Observed(report)).unwrap();
    }
}

#[test]
fn any_order_and_any_repeats_give_the_same_view() {
    for seed in 0..200 {
        let dice = &mut ChaCha8Rng::seed_from_u64(seed);
        let mut spans: Vec<_> = (1..=3).flat_map(|number| trace(number, now_ms() - 1_000 * number)).collect();
        spans.extend(spans.clone().into_iter().filter(|_| dice.random_bool(0.4)).collect::<Vec<_>>());
        spans.shuffle(dice);
        let (mut run, mut window) = (question(), Window::default());
        spans
            .chunks(dice.random_range(1..20))
            .for_each(|batch| fold(&mut run, &mut window, &encode(batch.into())));
        assert_eq!(
            view(&run.snapshot()),
            ["helper: Idle [150, 3, 3]", "lead: Idle [900, 3, 0] → helper ×3"],
            "seed {seed}"
        );
    }
}

#[test]
fn silence_is_never_shown_as_work_and_a_cycle_hangs_nothing() {
    let (mut run, mut window, mut spans) = (question(), Window::default(), trace(1, now_ms()));
    spans[6].parent_span_id = spans[7].span_id.clone();
    fold(&mut run, &mut window, &encode(spans.split_off(6)));
    assert_eq!((view(&run.snapshot()), window.adrift()), (vec!["lead: Working [200, 0, 0]".into()], 2));
    let silent = run.goal.next_timer().unwrap();
    run.goal.execute(Input::Tick, WallTime(silent.0)).unwrap();
    assert_eq!(view(&run.goal.view(OWNER).snapshot()), ["lead: Not heard from [200, 0, 0]"]);
    assert_eq!(run.goal.next_timer(), None);
}

#[test]
fn a_copy_that_has_died_lapses_by_its_own_time() {
    let (mut run, mut window, now) = (question(), Window::default(), now_ms());
    let spans = [trace(1, now - 60_000).split_off(9), trace(2, now)].concat();
    fold(&mut run, &mut window, &encode(spans));
    assert_eq!(run.goal.next_timer(), Some(WallTime(now - 60_002 + 120_000)));
}

#[tokio::test]
async fn acknowledged_batches_survive_a_kill_are_counted_once_and_keep_no_prompt() {
    let scratch = Scratch::new();
    let mut server = scratch.serve();
    let (goal, mut sender) = server.sender().await;
    assert_eq!(server.owner.rows(&goal).await.goal.standing(), "Watching");
    for number in 1..=4 {
        // Each trace is split across a kill, and the one before is sent again.
        let (spans, before) = (trace(number, now_ms()), trace(number - 1, now_ms()));
        assert_eq!(
            sender
                .export(encode([&spans[5..], &before[..if number > 1 { 10 } else { 0 }]].concat()))
                .await
                .status,
            200
        );
        drop(server);
        server = scratch.serve();
        sender.url = server.owner.url.clone();
        assert_eq!(sender.export(encode(spans[..5].into())).await.status, 200);
    }
    let expected = ["helper: Idle [200, 4, 4]", "lead: Idle [1200, 4, 0] → helper ×4"];
    let rows = server.owner.until(&goal, |rows| view(rows) == expected).await;
    assert!(rows.versions.is_empty() && rows.goal.phase == Phase::Working);

    let mut listener = Listener::after(&server.owner, &goal, rows).await;
    sender.export(encode(trace(9, now_ms()))).await;
    listener.converges_on(&server.owner.until(&goal, |rows| view(rows) != expected).await).await;
    assert_eq!(listener.cues.len(), 2);
    assert_no_marker(&scratch.path("data"));
}

#[tokio::test]
async fn a_token_sends_telemetry_and_nothing_else_and_the_doctor_says_what_was_refused() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (goal, sender) = server.sender().await;
    sender.get(&goal).await.refused(401, "signed-out");
    sender.act(&goal, "note", json!({"text": "Hello"})).await.refused(401, "signed-out");
    assert_eq!(server.owner.export(vec![]).await.status, 401);

    let zipped = |bytes: &[u8]| {
        let mut zip = GzEncoder::new(vec![], Compression::fast());
        zip.write_all(bytes).unwrap();
        zip.finish().unwrap()
    };
    let zipping = sender.with("content-encoding", "gzip");
    let mut spans = trace(1, now_ms());
    spans[1].attributes[1].value.as_mut().unwrap().value =
        Some(opentelemetry_proto::tonic::common::v1::any_value::Value::StringValue("Owner".into()));
    assert_eq!(zipping.export(zipped(&encode(spans))).await.header("content-type"), "application/x-protobuf");
    assert_eq!(zipping.export(zipped(&vec![0; 1 << 20]).into_iter().take(50).collect()).await.status, 400);
    assert_eq!(zipping.export(zipped(&vec![0; 25 << 20])).await.status, 413);
    assert_eq!(sender.export([10, 0].repeat(1_100_000)).await.status, 413);
    let mut crowded = trace(1, now_ms());
    crowded[0].events = vec![Event { attributes: vec![Default::default(); 1_100_000], ..Default::default() }];
    assert_eq!(sender.export(encode(crowded)).await.status, 413);
    assert_eq!(sender.post("/v1/logs", json!({"resourceLogs": "zebra-marker"})).await.status, 400);
    assert_eq!(sender.post("/v1/metrics", json!({})).await.ok(), json!({}));
    let rows = server.owner.until(&goal, |rows| rows.members.len() > 2).await;
    assert!(
        rows.members[0].observed.is_none()
            && rows.members.iter().any(|member| member.name == "Owner (observed)")
    );
    server.owner.act(&goal, "ask", json!({"to": 2, "title": "Work"})).await.refused(422, "invalid");

    server.owner.act(&goal, "revoke-ingest", json!({"ingest": 1})).await.ok();
    assert_eq!(sender.export(vec![]).await.status, 401);
    let report = scratch.prints(&["doctor"]);
    for said in ["kept: 10", "metrics, dropped: 1", "2 times with 401", "too long", "wrong type"] {
        assert!(report.contains(said) && !report.contains("zebra"), "{said}: {report}");
    }
}
