//! Signed requests, and what happens to each way of bending one.

use atelier::signature::Proof;
use atelier_api::Inbox;
use futures::future::join_all;
use reqwest::Method;
use serde_json::json;
use sqlx::{AnyConnection, AssertSqlSafe, Connection};

use crate::support::{Caller, Listener, Scratch, Signer};

fn signed_note(signer: &Signer, goal: &str) -> Proof {
    let uri = format!("{}{goal}/notes", signer.client.url);
    let mut proof = Proof {
        method: "POST".into(),
        uri,
        headers: Default::default(),
        body: r#"{"text":"Pay 10"}"#.into(),
    };
    proof.sign(signer.client.key.as_ref().unwrap());
    proof
}

fn carrying(owner_of_token: &Signer, proof: Proof) -> reqwest::RequestBuilder {
    let caller = Caller::new(&proof.uri);
    let request = caller
        .request(Method::POST, "")
        .bearer_auth(owner_of_token.client.token.as_ref().unwrap())
        .body(proof.body);
    proof.headers.into_iter().fold(request, |request, (name, value)| request.header(name, value))
}

#[tokio::test]
async fn a_bent_request_is_refused_and_writes_nothing() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (goal, other) = (server.question().await, server.question().await);
    let (agent, second) =
        (server.owner.signer(&goal, "agent").await, server.owner.signer(&goal, "second").await);
    let task = second.act("ask", json!({"title": "Work"})).await.unwrap().id;
    let version =
        agent.act("done", json!({"task": task, "content": {"finding": {"claim": "A"}}})).await.unwrap().id;
    let sound = signed_note(&agent, &goal);
    let first = Caller::send(carrying(&agent, sound.clone())).await.ok();
    let before = [server.owner.rows(&goal).await, server.owner.rows(&other).await];

    assert_eq!(Caller::send(carrying(&agent, sound.clone())).await.ok(), first, "a replay does nothing new");
    let keyed = carrying(&agent, sound.clone()).header("idempotency-key", "new");
    assert!(
        Caller::send(keyed).await.refused(401, "bad-signature").contains("does not cover idempotency-key")
    );
    let changed = Proof { body: sound.body.replace("10", "90"), ..sound.clone() };
    assert!(Caller::send(carrying(&agent, changed)).await.refused(401, "bad-signature").contains("body"));
    let moved = Proof { uri: sound.uri.replace(&goal, &other), ..sound.clone() };
    assert!(
        Caller::send(carrying(&agent, moved)).await.refused(401, "bad-signature").contains("does not match")
    );
    Caller::send(carrying(&agent, signed_note(&agent, &other))).await.refused(404, "no-such-goal");
    Caller::send(carrying(&agent, Proof { headers: Default::default(), ..sound.clone() }))
        .await
        .refused(401, "unsigned");
    Caller::send(carrying(&agent, signed_note(&second, &goal))).await.refused(401, "unsigned");
    let own = agent.act("review", json!({"version": version, "verdict": "accept", "check": "Mine"})).await;
    assert!(own.unwrap_err().is("own-work"));
    assert_eq!([server.owner.rows(&goal).await, server.owner.rows(&other).await], before);
}

#[tokio::test]
async fn revoking_a_grant_ends_its_waits_and_streams_at_once() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let agent = server.owner.signer(&goal, "agent").await;
    let issued = server
        .owner
        .post(&format!("{goal}/invitations"), json!({"name": "plain", "bearer_only": true}))
        .await
        .ok();
    let plain =
        server.stranger().with("authorization", &format!("Bearer {}", issued["token"].as_str().unwrap()));
    let mut stream = Listener::after(&plain, &goal, plain.rows(&goal).await).await;
    let revoke = async {
        tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        for grant in [1, 2] {
            server.owner.act(&goal, "revoke", json!({"grant": grant})).await.ok();
        }
    };
    let long_wait = format!("{goal}/inbox?wait=600");
    let (waited, ()) = tokio::join!(agent.client.get::<Inbox>(&long_wait), revoke);
    assert!(waited.unwrap_err().is("grant-revoked"));
    while stream.hear().await.unwrap() != "revoked" {}
    let before = server.owner.rows(&goal).await;
    assert!(agent.act("note", json!({"text": "Still here"})).await.unwrap_err().is("grant-revoked"));
    plain.get(&goal).await.refused(403, "grant-revoked");
    assert_eq!(server.owner.rows(&goal).await, before);
}

/// A thousand rounds are `./x bench claims`.
#[tokio::test(flavor = "multi_thread")]
async fn racing_claims_have_one_winner() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let names: Vec<_> = (0..64).map(|n| format!("agent {n}")).collect();
    let agents = join_all(names.iter().map(|name| server.owner.signer(&goal, name))).await;
    for _ in 0..10 {
        assert_eq!(crate::support::race(&server, &agents).await, 1);
    }
}

#[tokio::test]
async fn verify_works_offline_and_notices_any_change() {
    let tampering = [
        ("UPDATE events SET body = replace(body, 'Pay 10', 'Pay 90')", "does not say what was signed"),
        (
            "UPDATE artifacts SET bytes = CAST(replace(CAST(bytes AS TEXT), 'Pay 10', 'Pay 90') AS BLOB)",
            "have been changed",
        ),
        ("DELETE FROM artifacts WHERE CAST(bytes AS TEXT) LIKE '{\"finding%'", "are missing"),
        (
            r#"UPDATE events SET body = replace(body, '"by":1,"text"', '"by":2,"text"')"#,
            "signature is missing",
        ),
    ];
    for (sql, complaint) in tampering {
        let scratch = Scratch::new();
        let server = scratch.serve();
        let goal = server.question().await;
        let (agent, id) = (server.owner.signer(&goal, "agent").await, goal.rsplit('/').next().unwrap());
        server.owner.note(&goal, "The owner's own").await;
        agent.act("note", json!({"text": "Pay 10"})).await.unwrap();
        let task = server.owner.act(&goal, "ask", json!({"title": "Work"})).await.ok()["id"].clone();
        agent.act("done", json!({"task": task, "content": {"finding": {"claim": "A"}}})).await.unwrap();
        drop(server);
        let checked = scratch.json(&["verify", id, "--data", "data"]);
        assert_eq!((&checked["signed_acts"], &checked["artifacts"]), (&json!(2), &json!(1)));

        sqlx::any::install_default_drivers();
        let mut database =
            AnyConnection::connect(&format!("sqlite:{}", scratch.path("data/atelier.db").display()))
                .await
                .unwrap();
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut database).await.unwrap();
        let message = scratch.fails(&["verify", id, "--data", "data"]);
        assert!(message.contains(complaint), "{message}");
    }
}
