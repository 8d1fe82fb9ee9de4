//! The HTTP API, and its safe defaults.

use std::{fs, os::unix::fs::PermissionsExt};

use base64::{Engine, prelude::BASE64_STANDARD};
use futures::future::join_all;
use reqwest::Method;
use serde_json::json;

use crate::support::{Caller, Listener, Scratch, snar};

#[tokio::test]
async fn every_documented_route_but_health_needs_a_sign_in() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (goal, stranger) = (server.question().await, server.stranger());
    assert_eq!(stranger.get("/healthz").await.text, "ok");
    let document = stranger.get("/api/openapi.json").await.ok();
    let paths = document["paths"].as_object().unwrap();
    assert!(paths.contains_key("/api/goals/{id}/commands/adopt"));
    for (path, methods) in paths.iter().filter(|(path, _)| !["/healthz", "/readyz"].contains(&path.as_str()))
    {
        let path = ["{version}", "{task}", "{moment}"]
            .iter()
            .fold(path.replace("/api/goals/{id}", &goal), |path, id| path.replace(id, "1"));
        for method in methods.as_object().unwrap().keys() {
            for caller in [&stranger, &stranger.with("authorization", "Bearer wrong")] {
                let by_key = ["/offer", "/requests", "/join", "/renew"].iter().any(|end| path.ends_with(end));
                let answer =
                    Caller::send(caller.request(method.to_uppercase().parse().unwrap(), &path)).await;
                answer.refused(401, if by_key { "bad-signature" } else { "signed-out" });
            }
        }
    }
    let page = stranger.get(goal.trim_start_matches("/api")).await;
    assert!(page.status == 401 && page.text.contains("atelier link") && !page.text.contains("A question"));
}

#[tokio::test]
async fn a_cookie_holds_a_revocable_sign_in_and_not_the_token() {
    let (scratch, other) = (Scratch::new(), Scratch::new());
    let server = scratch.serve();
    let goal = server.question().await;
    let link = server.stranger().get(&format!("/?token={}", server.token)).await;
    let cookie = link.header("set-cookie");
    assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite") && !cookie.contains(&server.token));
    let elsewhere = other.serve();
    let other_cookie = elsewhere.stranger().get(&format!("/?token={}", elsewhere.token)).await;
    assert_ne!(cookie.split('=').next(), other_cookie.header("set-cookie").split('=').next());
    assert_eq!(server.stranger().get("/?token=wrong").await.status, 401);

    let browser = server.stranger().keeping_cookie(&link);
    assert!(browser.get("/").await.header("content-security-policy").contains("script-src 'self' 'nonce-"));
    let mut listener = Listener::after(&browser, &goal, browser.rows(&goal).await).await;
    browser.post("/sign-out", json!({})).await;
    while listener.hear().await.unwrap() != "revoked" {}
    assert_eq!(listener.hear().await, None);
    browser.get(&goal).await.refused(401, "signed-out");

    let second = server.browser().await;
    scratch.prints(&["sign-out-all"]);
    second.get(&goal).await.refused(401, "signed-out");
}

#[tokio::test]
async fn other_hosts_and_origins_are_refused() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (goal, browser) = (server.question().await, server.browser().await);
    for host in ["atelier.example", "127.0.0.1.example", "localhost.example:7400"] {
        browser.with("host", host).get(&goal).await.refused(403, "wrong-host");
    }
    for origin in ["http://atelier.example", "http://127.0.0.1:1", "null"] {
        browser.with("origin", origin).act(&goal, "stop", json!({})).await.refused(403, "wrong-origin");
    }
    browser.with("origin", &browser.url).note(&goal, "From our own page").await;
}

#[test]
fn the_data_folder_is_private_and_locked() {
    let scratch = Scratch::new();
    let _server = scratch.serve();
    let mode = |name| fs::metadata(scratch.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("data"), mode("data/owner-token")), (0o700, 0o600));
    assert!(
        scratch
            .fails(&["serve", "--data", "data", "--listen", "127.0.0.1:0"])
            .contains("Another atelier is using")
    );
}

#[tokio::test]
async fn a_key_makes_a_write_happen_once() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let keyed = server.owner.with("idempotency-key", "one");
    let created = join_all((0..4).map(|_| keyed.post("/api/goals", json!({"title": "Once"})))).await;
    let ids: Vec<_> = created.into_iter().map(|answer| answer.ok()["id"].clone()).collect();
    assert!(ids.iter().all(|id| *id == ids[0]));
    keyed.post("/api/goals", json!({"title": "Other"})).await.refused(409, "key-reused");

    let goal = format!("/api/goals/{}", ids[0].as_str().unwrap());
    let keyed = server.owner.with("idempotency-key", "two");
    let receipts = join_all((0..16).map(|_| keyed.note(&goal, "Hello"))).await;
    assert!(receipts.iter().all(|receipt| *receipt == receipts[0]));
    keyed.post(&format!("{goal}/notes"), json!({"text": "Bye"})).await.refused(409, "key-reused");
    drop(server);
    let owner = scratch.serve();
    assert_eq!(owner.owner.with("idempotency-key", "two").note(&goal, "Hello").await, receipts[0]);
    assert_eq!(owner.owner.notes(&goal).await, ["Hello"]);
}

#[tokio::test]
async fn notes_page_in_order_and_stay_as_written() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    let texts: Vec<String> =
        (0..401).map(|n| format!(" {n} '); DROP TABLE notes; \0 </script> \u{202e}\r\n")).collect();
    for text in &texts {
        server.owner.note(&goal, text).await;
    }
    assert_eq!(server.owner.notes(&goal).await, texts);
    assert_eq!(server.owner.rows(&goal).await.notes.len(), 60);
}

#[tokio::test]
async fn bad_requests_say_what_to_do_and_create_nothing() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let owner = &server.owner;
    let slip = owner
        .post("/api/goals", json!({"title": "x", "lab": {"modle": "snar"}}))
        .await
        .refused(422, "bad-body");
    assert!(slip.contains("Did you mean `model`?"), "{slip}");
    let path = json!({"title": "x", "objective": {"measure": "y", "direction": "maximize"}, "lab": {"table": "data/owner-token"}});
    assert!(
        owner.post("/api/goals", path).await.refused(422, "bad-goal").contains("reads no file by its path")
    );
    Caller::send(owner.request(Method::POST, "/api/goals").body("{")).await.refused(400, "bad-json");
    assert_eq!(owner.get("/api/goals").await.ok(), json!({"goals": [], "next": null}));

    let goal = server.question().await;
    owner.act(&goal, "note", json!({"text": " "})).await.refused(422, "blank");
    owner.act(&goal, "note", json!({"text": "x".repeat(20_001)})).await.refused(422, "too-many");
    owner.act(&goal, "adopt", json!({"version": 0})).await.refused(404, "unknown");
    owner.get(&format!("{goal}/notes?after=x")).await.refused(400, "bad-url");
    for id in ["missing", "workspace", "%00"] {
        owner.get(&format!("/api/goals/{id}")).await.refused(404, "no-such-goal");
    }
}

#[tokio::test]
async fn a_guest_sees_one_goal_and_none_of_its_secrets() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (goal, other) = (server.create(snar(20, 1.0)).await, server.question().await);
    let guest = server.guest(&goal, "guest").await;
    assert!(server.owner.get(&goal).await.text.contains("Seed 35"));
    for path in [goal.clone(), format!("{goal}/moments/1"), goal.replace("/api", ""), "/api/overview".into()]
    {
        let seen = guest.get(&path).await;
        assert!(
            seen.status == 200 && !seen.text.contains("Seed 35") && !seen.text.contains("A question"),
            "{path}"
        );
    }
    guest.get(&other).await.refused(404, "no-such-goal");
    guest.post("/api/goals", json!({"title": "Mine"})).await.refused(403, "not-yours");
    guest.post(&format!("{goal}/invitations"), json!({"name": "friend"})).await.refused(403, "not-yours");
    guest.act(&goal, "stop", json!({})).await.refused(403, "not-yours");
}

#[tokio::test]
async fn attachments_are_laid_out_by_kind_and_never_run() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (goal, owner) = (server.question().await, &server.owner);
    let attach = async |name: &str, bytes: &[u8], revises: Option<u32>| {
        let body =
            json!({"file": {"name": name, "base64": BASE64_STANDARD.encode(bytes)}, "revises": revises});
        format!("{goal}/versions/{}", owner.act(&goal, "attach", body).await.ok()["id"])
    };
    let markdown =
        attach("a.md", b"**x** <script>1</script> [y](javascript:1) ![z](http://a.example/z)", None).await;
    let document = owner.get(&markdown).await.ok();
    let html = document["blocks"][0]["markdown"]["html"].as_str().unwrap();
    assert!(
        html.contains("<strong>x</strong> &lt;script&gt;")
            && !html.contains("javascript")
            && !html.contains("<img"),
        "{html}"
    );
    let bytes = owner.get(&format!("{markdown}/content")).await.text;
    assert_eq!(document["version"]["digest"], atelier_kernel::digest(bytes.as_bytes()).0);

    attach("t.csv", b"a,b\n1,2\n", None).await;
    let table = owner.get(&attach("t.csv", b"a,b\n1,3\n", Some(2)).await).await.ok();
    assert_eq!(table["blocks"][0]["table"], json!({"head": ["a", "b"], "rows": [["1", "3"]]}));
    assert_eq!(table["changes"], json!([{"kept": "a,b"}, {"removed": "1,2"}, {"added": "1,3"}]));
    assert_eq!(
        owner.get(&attach("j.json", br#"{"a":1}"#, None).await).await.ok()["blocks"][0]["code"],
        "{\n  \"a\": 1\n}"
    );
    assert!(
        owner.get(&attach("p.png", b"\x89PNG\r\n", None).await).await.ok()["blocks"][0]["image"].is_object()
    );

    let download =
        owner.get(&format!("{}/file", attach("x\"; y.html", b"<script>1</script>", None).await)).await;
    assert_eq!(download.header("content-type"), "application/octet-stream");
    assert_eq!(download.header("content-disposition"), "attachment; filename*=UTF-8''x%22%3B%20y%2Ehtml");
}
