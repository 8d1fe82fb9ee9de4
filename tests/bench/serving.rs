//! A running server: starting, idling, and answering.

use std::time::Duration;

use reqwest::Method;

use crate::{
    Timings, report,
    support::{Caller, Listener, Scratch, Server, snar},
};

/// The example's page, as the printed link gives it.
async fn first_page(server: &Server) -> (Caller, String) {
    let link = server.stranger().get(&format!("/?token={}", server.token)).await;
    let (browser, path) = (server.stranger().keeping_cookie(&link), link.header("location").to_owned());
    assert!(browser.get(&path).await.text.contains("Who owes what"));
    (browser, path)
}

pub async fn start() {
    let from_nothing = async |_| drop(first_page(&Scratch::new().serve_with(&[])).await);
    Timings::of_async(20, from_nothing).await.report("start to first page, in a new folder (target 300 ms)");

    let scratch = Scratch::new();
    let server = scratch.serve_with(&[]);
    first_page(&server).await;
    tokio::time::sleep(Duration::from_secs(10)).await;
    report(
        "resident memory, 10 s into the example (target 40 MB)",
        format!("{:.1} MB", crate::scale::usage(&server).0),
    );
}

pub async fn bytes() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let goal = server.create(snar(66, 1e9)).await;
    server.owner.completed(&goal).await;
    let (browser, page) = first_page(&server).await;
    let html = browser.get(&page).await.text;
    let folder = html.split('"').find_map(|value| value.strip_suffix("style.css")).unwrap();
    let size = async |path: &str| {
        let response = browser.with("accept-encoding", "br").request(Method::GET, path).send().await.unwrap();
        response.error_for_status().unwrap().bytes().await.unwrap().len()
    };
    let mut total = size(&page).await;
    for (what, files) in [
        ("readable: a finished campaign's page, and the styles", &["style.css", "icon.svg", "look.js"][..]),
        ("first interaction: with the app", &["boot.js", "painter.js", "app.js", "app_bg.wasm"]),
        ("with the WebGPU painter", &["painter-worker.js", "painter-webgpu.js", "painter-webgpu_bg.wasm"]),
    ] {
        for file in files {
            total += size(&format!("{folder}{file}")).await;
        }
        report(what, format!("{} kB of Brotli", total / 1_000));
    }
    let webgl2 = size(&format!("{folder}painter-webgl2.js")).await
        + size(&format!("{folder}painter-webgl2_bg.wasm")).await;
    report("the WebGL2 painter alone, where there is no WebGPU", format!("{} kB of Brotli", webgl2 / 1_000));
}

/// A served goal that ran out of stock would wait for a person.
pub fn well_stocked(experiments: u32) -> serde_json::Value {
    let mut goal = snar(experiments, 1e9);
    (goal["lab"]["vials"], goal["lab"]["reagent_ml"]) = (experiments.into(), (2 * experiments).into());
    goal
}

pub async fn reads_and_writes(scratch: &Scratch, server: &Server, goal: &str) {
    let owner = &server.owner;
    for (what, path) in [
        ("  snapshot", goal.to_owned()),
        ("  page", goal.replace("/api", "")),
        ("  version", format!("{goal}/versions/2")),
    ] {
        Timings::of_async(100, async |_| assert_eq!(owner.get(&path).await.status, 200)).await.report(what);
    }
    let id = goal.rsplit('/').next().unwrap();
    Timings::of(30, |_| drop(scratch.prints(&["goal", "status", id]))).report("  atelier goal status");
    let mut listener = Listener::after(owner, goal, owner.rows(goal).await).await;
    let heard = async |n: usize| {
        owner.with("idempotency-key", &format!("note {n}")).note(goal, "Hello").await;
        while listener.hear().await.unwrap() != "frame" {}
    };
    Timings::of_async(300, heard).await.report("  a durable note, to its frame");
}
