//! Every route in the OpenAPI document, and every page, as every kind of caller.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Caller, Listener, Scratch, Server, snar};

/// Each is planted where only some may see it.
const NOTE: &str = "ocelot";
const RESTRICTED: &str = "quokka";
const TRUTH: &str = "918273645";
const OURS: &str = "pangolin";
const THEIRS: &str = "narwhal";

const PAGES: [&str; 12] = [
    "/",
    "/layouts",
    "/settings",
    "/metrics",
    "/goals/{id}",
    "/goals/{id}?at={moment}",
    "/goals/{id}/lab",
    "/goals/{id}/chat",
    "/goals/{id}/team",
    "/goals/{id}/evidence",
    "/goals/{id}/model-runs",
    "/api/goals/{id}/versions/{version}?at=9",
];

/// The least that a schema allows, so that a request gets as far as the question of who sent it.
fn instance(schema: &Value, document: &Value) -> Value {
    let first = |key: &str| schema[key].get(0);
    if let Some(name) = schema["$ref"].as_str() {
        return instance(document.pointer(&name[1..]).unwrap(), document);
    }
    if let Some(choice) = first("oneOf").or(first("anyOf")).or(first("allOf")) {
        return instance(choice, document);
    }
    let field = |name: &Value| {
        (name.as_str().unwrap().to_owned(), instance(&schema["properties"][name.as_str().unwrap()], document))
    };
    match (schema.get("const").or(first("enum")), first("type").unwrap_or(&schema["type"]).as_str()) {
        (Some(fixed), _) => fixed.clone(),
        (_, Some("integer" | "number")) => json!(2),
        (_, Some("boolean")) => json!(false),
        (_, Some("string")) => json!("weigh"),
        (_, Some("array")) => (0..schema["minItems"].as_u64().unwrap_or(0))
            .map(|_| instance(&schema["items"], document))
            .collect(),
        _ => schema["required"].as_array().into_iter().flatten().map(field).collect(),
    }
}

/// A stream is read as far as its first event.
async fn ask(caller: &Caller, method: Method, path: &str, body: Option<&Value>) -> (u16, String) {
    let mut response = body
        .into_iter()
        .fold(caller.request(method, path), |request, body| request.json(body))
        .send()
        .await
        .unwrap();
    let (is_a_stream, mut bytes) = (response.status() == 200 && path.ends_with("stream"), vec![]);
    while let Some(chunk) =
        tokio::time::timeout(Duration::from_secs(30), response.chunk()).await.unwrap().unwrap()
    {
        bytes.extend(chunk);
        if is_a_stream && bytes.len() > 20 && bytes.ends_with(b"\n\n") {
            break;
        }
    }
    (response.status().as_u16(), String::from_utf8_lossy(&bytes).into_owned())
}

/// A file, and a disputed finding that quotes it, restricted only once all has been said. Then a finding that is open to all.
async fn plant(server: &Server, goal: &str, author: &Caller) {
    let owner = &server.owner;
    let secret = |what: &str| format!("{what} {RESTRICTED} ");
    owner.note(goal, NOTE).await;
    owner
        .act(
            goal,
            "attach",
            json!({"file": {"name": "paper.txt", "base64": BASE64_STANDARD.encode(secret("The file's"))}}),
        )
        .await
        .ok();
    let me = author.rows(goal).await.viewer();
    let task = owner.act(goal, "ask", json!({"to": me, "title": "Read it"})).await.ok()["id"].clone();
    let sources = json!([{"origin": {"attachment": 1}, "quotation": RESTRICTED}]);
    let done = async |claim| {
        author.act(goal, "done", json!({"task": task, "content": {"finding": {"claim": claim, "detail": claim, "sources": sources}}})).await.ok()
    };
    done(secret("First")).await;
    owner.act(goal, "object", json!({"version": 2, "reason": secret("Wrong")})).await.ok();
    done(secret("Second")).await;
    owner.act(goal, "withdraw", json!({"objection": 1, "reason": secret("Mended")})).await.ok();
    owner.act(goal, "review", json!({"version": 3, "verdict": "accept", "check": secret("Read")})).await.ok();
    owner.act(goal, "adopt", json!({"version": 3})).await.ok();
    owner.act(goal, "restrict", json!({"version": 1})).await.ok();
    let task = owner.act(goal, "ask", json!({"to": me, "title": "Go on"})).await.ok()["id"].clone();
    author.act(goal, "done", json!({"task": task, "content": {"finding": {"claim": "Open"}}})).await.ok();
    owner.act(goal, "review", json!({"version": 4, "verdict": "accept", "check": "Read"})).await.ok();
    owner.act(goal, "adopt", json!({"version": 4})).await.ok();
}

async fn link(server: &Server, goal: &str, holder: &Caller) -> Caller {
    let url = server.owner.post(&format!("{goal}/shares"), json!({})).await.ok()["url"].clone();
    holder.keeping_cookie(&holder.get(url.as_str().unwrap().strip_prefix(&holder.url).unwrap()).await)
}

#[tokio::test]
async fn no_route_shows_anything_to_the_wrong_audience() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (owner, stranger) = (&server.owner, server.stranger());
    let mut campaign = snar(8, 1e9);
    (campaign["seed"], campaign["title"]) = (TRUTH.parse::<u64>().unwrap().into(), THEIRS.into());
    let (ours, theirs) = (server.create(json!({"title": OURS})).await, server.create(campaign).await);
    let (outsider, their_link) =
        (server.person(&theirs, "Outsider", "operator").await, link(&server, &theirs, &stranger).await);
    owner.completed(&theirs).await;

    let bearer = |issued: Value| {
        stranger.with("authorization", &format!("Bearer {}", issued["token"].as_str().unwrap()))
    };
    let (reviewer, kicked) = (server.guest(&ours, "Reviewer").await, server.guest(&ours, "Kicked").await);
    owner.act(&ours, "set-presence", json!({"member": 3, "presence": "kicked"})).await.ok();
    // Coming back in another browser does not let the first one in again.
    server.guest(&ours, "Kicked").await;
    let (viewer, our_link) =
        (server.person(&ours, "Viewer", "viewer").await, link(&server, &ours, &stranger).await);
    let mut listeners = vec![];
    for caller in [&viewer, &our_link] {
        listeners.push((caller, Listener::after(caller, &ours, caller.rows(&ours).await).await));
    }
    plant(&server, &ours, &reviewer).await;
    for (caller, listener) in &mut listeners {
        listener.converges_on(&caller.rows(&ours).await).await;
        assert_eq!(
            listener.rows.versions.iter().map(|it| &it.summary[..]).collect::<Vec<_>>(),
            ["Restricted", "Restricted", "Restricted", "Open"]
        );
    }
    assert!(!format!("{:?}", listeners[1].1.frames).contains(NOTE));

    let all = [NOTE, RESTRICTED, TRUTH, OURS, THEIRS];
    let ingest =
        bearer(owner.post("/api/ingest-tokens", json!({"goal": ours.rsplit('/').next()})).await.ok());
    let agent = bearer(
        owner.post(&format!("{ours}/invitations"), json!({"name": "Agent", "bearer_only": true})).await.ok(),
    );
    // Each with what it sees, and whether it may write to our goal.
    let callers: [(&str, Caller, &[&str], bool); 11] = [
        ("stranger", stranger.clone(), &[], false),
        ("ingest token", ingest, &[], false),
        ("kicked", kicked, &[], false),
        ("their link", their_link, &[THEIRS], false),
        ("outsider", outsider, &[THEIRS], false),
        ("link", our_link.clone(), &[OURS], false),
        ("viewer", viewer.clone(), &[NOTE, OURS], false),
        ("agent", agent, &[NOTE, RESTRICTED, OURS], true),
        ("reviewer", reviewer, &[NOTE, RESTRICTED, OURS], true),
        ("operator", server.person(&ours, "Operator", "operator").await, &[NOTE, RESTRICTED, OURS], true),
        ("owner", owner.clone(), &all, true),
    ];
    let document = stranger.get("/api/openapi.json").await.ok();
    let mut routes: Vec<_> = PAGES.iter().map(|page| (Method::GET, page.to_string(), Value::Null)).collect();
    for (path, methods) in document["paths"].as_object().unwrap() {
        routes.extend(
            methods
                .as_object()
                .unwrap()
                .iter()
                .map(|(method, it)| (method.to_uppercase().parse().unwrap(), path.clone(), it.clone())),
        );
    }
    assert!(routes.len() > 110);
    for (who, caller, sees, writes) in callers {
        let (before, mut seen) = (owner.rows(&ours).await.cursor, String::new());
        for (method, route, operation) in &routes {
            let (is_a_read, summary) =
                (method == Method::GET, operation["summary"].as_str().unwrap_or_default());
            // These would end the trial, and no viewer is refused them.
            if !is_a_read
                && (who == "owner"
                    || route.ends_with("/leave") && who != "link"
                    || route.ends_with("/mark-read") && who == "viewer")
            {
                continue;
            }
            let body = operation
                .pointer("/requestBody/content/application~1json/schema")
                .map(|schema| instance(schema, &document));
            let numbers: &[u32] =
                if route.matches('{').count() > 1 { &[1, 2, 3, 4, 9, 13, 16] } else { &[1] };
            for (goal, number) in
                [&ours, &theirs].into_iter().flat_map(|goal| numbers.iter().map(move |number| (goal, number)))
            {
                let mut path = route.replace("{id}", goal.rsplit('/').next().unwrap());
                if let Some((open, close)) = path.find('{').zip(path.find('}')) {
                    path.replace_range(open..=close, &number.to_string());
                }
                let (status, text) = ask(&caller, method.clone(), &path, body.as_ref()).await;
                let place = format!("{who}: {method} {path} gave {status}: {text:.2000}");
                let is_barred = (summary.ends_with("For the owner.") && who != "owner")
                    || (summary.ends_with("For operators and the owner.")
                        && !["operator", "owner"].contains(&who));
                // Some rules look at the goal's state before they ask who is calling.
                assert!(status < 500 && (!is_barred || [401, 403, 404, 409].contains(&status)), "{place}");
                assert!(all.iter().all(|secret| sees.contains(secret) || !text.contains(secret)), "{place}");
                seen += &text;
            }
        }
        assert!(sees.iter().all(|secret| seen.contains(secret)), "{who} is not shown all that it should be");
        assert!(writes || owner.rows(&ours).await.cursor == before, "{who} changed the goal");
    }
}

#[tokio::test]
async fn a_sign_in_or_a_link_is_revoked_and_a_rank_changed_at_once() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (owner, goal) = (&server.owner, server.question().await);
    let (person, link) =
        (server.guest(&goal, "Person").await, link(&server, &goal, &server.stranger()).await);
    person.act(&goal, "pause", json!({})).await.refused(403, "not-yours");
    owner.act(&goal, "set-rank", json!({"member": 2, "rank": "operator"})).await.ok();
    person.act(&goal, "pause", json!({})).await.ok();

    let mut listeners = [
        Listener::after(&person, &goal, person.rows(&goal).await).await,
        Listener::after(&link, &goal, link.rows(&goal).await).await,
    ];
    let signed_in = scratch.prints(&["sign-ins"]);
    assert!(signed_in.contains("Person in “A question”"), "{signed_in}");
    scratch.prints(&["sign-ins", "--revoke", &signed_in[..12]]);
    owner.act(&goal, "revoke", json!({"grant": 1})).await.ok();
    for listener in &mut listeners {
        while listener.hear().await.unwrap() != "revoked" {}
    }
    person.get(&goal).await.refused(401, "signed-out");
    link.get(&goal).await.refused(403, "link-void");
}

#[tokio::test]
async fn a_person_can_come_to_read_an_ended_goal_and_its_summary_is_restricted_too() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.question().await;
    plant(&server, &goal, &server.guest(&goal, "Author").await).await;
    server.owner.act(&goal, "complete", json!({"summary": RESTRICTED})).await.ok();
    let (viewer, reviewer) =
        (server.person(&goal, "Late", "viewer").await, server.guest(&goal, "Later").await);
    for path in ["", "/moments", "/evidence", "/report.html"].map(|path| format!("{goal}{path}")) {
        let answer = viewer.get(&path).await;
        assert!(answer.status == 200 && !answer.text.contains(RESTRICTED), "{path}");
    }
    assert_eq!(reviewer.rows(&goal).await.conclusion.unwrap().summary.unwrap(), RESTRICTED);
}
