//! The draft, its revisions and its file, through the API and the CLI.

use serde_json::{Value, json};

use crate::support::{Caller, Scratch, snar};

const DRAFT: &str = "/api/layouts/draft";

async fn draft_with(owner: &Caller, pointer: &str, value: Value) -> Value {
    let mut draft = owner.get(DRAFT).await.ok();
    *draft["layout"].pointer_mut(pointer).unwrap() = value;
    json!({"follows": draft["save"], "layout": draft["layout"]})
}

#[tokio::test]
async fn a_draft_outlasts_a_restart_and_is_never_overwritten_or_published_unseen() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let (owner, old) = (server.owner.clone(), server.create(snar(12, 1.0)).await);
    let guest = server.guest(&old, "Guest").await;
    let [mine, theirs] =
        [draft_with(&owner, "/size/0", json!(12)).await, draft_with(&owner, "/size/0", json!(3)).await];
    guest.post(DRAFT, mine.clone()).await.refused(403, "not-yours");
    assert_eq!(guest.get("/layouts").await.status, 403);
    for _ in 0..2 {
        assert_eq!(
            owner.post(DRAFT, mine.clone()).await.ok(),
            json!({"save": 1, "current": 1, "changed": true, "blockers": []})
        );
    }
    owner.post(DRAFT, theirs).await.refused(409, "draft-changed");
    for (pointer, value, cause) in [
        ("/size/0", json!(1e9), "must be from 2 to 60"),
        ("/devices/0/model", json!(99), "has no model"),
        ("/devices/0/access/0/robot", json!(0), "not a robot"),
        ("/devices/1/name", json!("store"), "Two devices"),
        ("/models/6/speed_m_s", json!(0), "`speed_m_s` is 0"),
    ] {
        assert!(
            owner
                .post(DRAFT, draft_with(&owner, pointer, value).await)
                .await
                .refused(422, "bad-layout")
                .contains(cause)
        );
    }
    drop(server);

    let server = scratch.serve();
    let owner = &server.owner;
    let publish = async |save: u64| owner.post("/api/layouts", json!({"save": save})).await;
    owner.post(DRAFT, draft_with(owner, "/devices/2/served", json!(false)).await).await.ok();
    publish(1).await.refused(409, "draft-changed");
    assert!(publish(2).await.refused(422, "invalid").contains("No balance has robot service"));
    owner.post("/api/layouts/comparisons", json!({})).await.refused(422, "invalid");
    owner.post(DRAFT, draft_with(owner, "/devices/2/served", json!(true)).await).await.ok();
    let (first, second) = tokio::join!(publish(3), publish(3));
    assert_eq!([first.ok()["current"].take(), second.ok()["current"].take()], [2, 2]);
    drop(server);

    let server = scratch.serve();
    let floor = async |goal: &str| {
        server.owner.rows(goal).await.layout.map(|layout| (layout.revision, layout.size[0])).unwrap()
    };
    assert_eq!([floor(&old).await, floor(&server.create(snar(12, 1.0)).await).await], [(1, 9.5), (2, 12.0)]);
}

#[tokio::test]
async fn a_layout_and_its_models_travel_as_a_file() {
    let scratch = Scratch::new();
    let _server = scratch.serve();
    let standard = scratch.prints(&["layout", "export"]);
    scratch.write("same.toml", format!("\u{feff}{}", standard.replace('\n', "\r\n")));
    assert_eq!(scratch.json(&["layout", "import", "same.toml"])["changed"], false);
    scratch.write("slip.toml", standard.replacen("robot = \"Robot 1\"", "robot = \"Robt 1\"", 1));
    assert!(scratch.fails(&["layout", "check", "slip.toml"]).contains("Did you mean “Robot 1”?"));
    scratch.write("slip.toml", standard.replacen("turn_deg", "turn", 1));
    assert!(scratch.fails(&["layout", "check", "slip.toml"]).contains("line 10"));

    let robot = &standard[standard.rfind("[[models]]").unwrap()..];
    scratch.write("faster.toml", robot.replace("speed_m_s = 0.2", "speed_m_s = 0.8"));
    scratch.prints(&["layout", "import", "faster.toml"]);
    let compared = scratch.json(&["layout", "compare", "--samples", "12"]);
    assert!(compared["draft"]["duration_s"].as_u64() < compared["current"]["duration_s"].as_u64());
    assert!(scratch.fails(&["layout", "import", "same.toml"]).contains("--replace"));
    assert!(scratch.prints(&["layout", "publish"]).contains("revision 2"));
    assert_eq!(scratch.prints(&["layout", "export", "--revision", "1"]), standard);

    scratch.write("bare.toml", &standard[..standard.find("[[models]]").unwrap()]);
    scratch.prints(&["layout", "import", "bare.toml"]);
    assert_eq!(scratch.prints(&["layout", "export"]), standard, "a floor inherited the draft's faster robot");

    scratch.write(
        "goal.toml",
        "title = 'Hot'\n[budget]\nexperiments = 8\n[lab]\nmodel = 'snar'\nlayout = 'own.toml'",
    );
    scratch.write("own.toml", standard.replace("max = 150.0", "max = 80.0"));
    assert!(scratch.fails(&["run", "goal.toml"]).contains("The search varies temperature"));
    scratch.write("own.toml", scratch.prints(&["layout", "export"]));
    assert_eq!(scratch.json(&["run", "goal.toml"])["phase"], "completed");
}
