//! The protocol, against llama.cpp. `./x test model` starts it.

use std::time::Duration;

use atelier::model::{Ask, Endpoint, TroubleKind};
use serde_json::{Value, json};

use crate::support::{Caller, Scratch};

const KEY: &str = "local-test-key";

#[tokio::test]
#[ignore = "needs the server that `./x test model` starts"]
async fn llama_cpp_streams_counts_keeps_to_a_schema_and_stops_when_cancelled() {
    let url = std::env::var("LLAMA_URL").unwrap();
    let open =
        |key| Endpoint::new(&format!("{url}/v1"), "smol".into(), key, Duration::from_secs(120)).unwrap();
    let ask = |text: &str, generation: Value| Ask {
        messages: vec![json!({"role": "user", "content": text})],
        generation: serde_json::from_value(generation).unwrap(),
        ..Ask::default()
    };
    let (endpoint, mut pieces) = (open(KEY), 0);
    let question = ask("What is the capital of France?", json!({"temperature": 0, "max_tokens": 300}));
    let answer = endpoint.ask(&question, |_| pieces += 1).await.unwrap();
    assert!(
        answer.text.contains("Paris") && answer.usage.measured && answer.usage.input_tokens > 10,
        "{answer:?}"
    );
    assert!(pieces >= answer.usage.output_tokens && pieces > 3);

    let schema = json!({"type": "object", "properties": {"city": {"enum": ["Oslo", "Lima"]}}, "required": ["city"], "additionalProperties": false});
    let chosen = endpoint.ask(&Ask { schema: Some(schema), ..question }, |_| ()).await.unwrap();
    assert!(
        ["Oslo", "Lima"]
            .contains(&serde_json::from_str::<Value>(&chosen.text).unwrap()["city"].as_str().unwrap())
    );

    let long = ask("Tell a long story.", json!({"ignore_eos": true, "max_tokens": 7_000}));
    assert_eq!(open("wrong").ask(&long, |_| ()).await.unwrap_err().kind, TroubleKind::BadKey);
    let cut_short = ask("Tell a long story.", json!({"ignore_eos": true, "max_tokens": 5}));
    assert_eq!(endpoint.ask(&cut_short, |_| ()).await.unwrap_err().kind, TroubleKind::TooLong);
    let too_long = ask(&"word ".repeat(10_000), json!({}));
    assert_eq!(endpoint.ask(&too_long, |_| ()).await.unwrap_err().kind, TroubleKind::Refused);

    let llama = Caller::new(&url).with("authorization", &format!("Bearer {KEY}"));
    let is_busy = async || llama.get("/slots").await.ok()[0]["is_processing"] == true;
    let flowing = tokio::sync::Notify::new();
    tokio::select! {
        outcome = endpoint.ask(&long, |_| flowing.notify_one()) => panic!("{outcome:?}"),
        was_busy = async { flowing.notified().await; is_busy().await } => assert!(was_busy),
    }
    tokio::time::sleep(Duration::from_secs(3)).await;
    assert!(!is_busy().await);

    // Whatever so small a model says, the run ends, on the record. Stopping at common characters keeps it from rambling.
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let member = scratch.member(&goal, "smol", &[]);
    server.owner.act(&goal, "ask", json!({"title": "Name the capital of France"})).await.ok();
    let profile = scratch.prints(&["model", "profile", "analyst"]);
    scratch.write(
        "smol.toml",
        profile
            .replace("max_tokens = 4_000", "max_tokens = 200\nstop = [' ', 'a', 'e', '1']")
            .replace("segment_calls = 30", "segment_calls = 1"),
    );
    let mut work = member.command(&[
        "model",
        "work",
        "smol.toml",
        "--runs",
        "1",
        "--model",
        "smol",
        "--endpoint",
        &format!("{url}/v1"),
    ]);
    assert!(work.env("ATELIER_MODEL_KEY", KEY).status().unwrap().success());
    let run = member.call(&["model", "runs"])[0].take();
    assert!(!run["ending"].is_null() && run["steps"][0]["reply"]["usage"]["measured"] == true, "{run}");

    // The server's own use of it: the connection test, and Stop in the chat.
    let (owner, settings) = (&server.owner, json!({"url": format!("{url}/v1"), "model": "smol", "key": KEY}));
    owner.post("/api/settings/endpoint", settings).await.ok();
    assert!(
        owner.post("/api/settings/endpoint/test", json!({})).await.ok()["report"]
            .to_string()
            .contains("fits the schema")
    );
    super::hosted::edit_profile(
        owner,
        "Assistant",
        &[("max_tokens = 4_000", "max_tokens = 4_000\nignore_eos = true")],
    )
    .await;
    let note = owner.act(&goal, "say", json!({"text": "Tell a long story."})).await.ok()["id"].clone();
    while !is_busy().await {}
    owner.act(&goal, "stop-reply", json!({"note": note})).await.ok();
    owner.until(&goal, |rows| rows.chat.turns.is_empty()).await;
    tokio::time::timeout(Duration::from_secs(60), async { while is_busy().await {} }).await.unwrap();
}
