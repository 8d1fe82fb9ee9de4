//! The store, on SQLite and on PostgreSQL.

use atelier::{
    hub::{Hub, Post},
    intake,
    store::{Append, Store, StoreError},
};
use atelier_api::{GoalId, MomentId, NoteId, Phase, WallTime, command::Note};
use atelier_kernel::{Charter, Goal, Input, OWNER};
use futures::future::join_all;

use crate::support::{Scratch, execute, snar};

macro_rules! on_both_databases {
    ($($test:ident),*) => {
        mod sqlite {
            $(#[tokio::test(flavor = "multi_thread")]
            async fn $test() {
                let scratch = super::Scratch::new();
                super::$test(&format!("sqlite:{}?mode=rwc", scratch.path("test.db").display())).await;
            })*
        }

        mod postgres {
            $(#[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs the cluster that `./x test` starts"]
            async fn $test() {
                super::$test(&crate::support::new_postgres_database()).await;
            })*
        }
    };
}

on_both_databases!(
    a_stale_writer_writes_nothing,
    two_writers_share_one_log,
    a_campaign_reopens_from_its_checkpoints,
    a_newer_database_is_refused
);

fn note(text: &str) -> Input {
    Input::command(OWNER, Note { text: text.into(), to: None, cites: None, reply_to: None })
}

fn charter() -> Charter {
    Charter { title: "Nul \0 in a title".into(), ..Default::default() }
}

async fn a_stale_writer_writes_nothing(url: &str) {
    let (store, id) = (Store::open(url).await.unwrap(), GoalId("g".into()));
    let (goal, first) = Goal::create(id.clone(), charter(), None, WallTime(1));
    let mut append = Append::to(&id);
    append.commit(first, None);
    store.append(append).await.unwrap();

    let rival = |texts: &[&str]| {
        let (mut goal, mut append) = (goal.clone(), Append::to(&id));
        texts.iter().for_each(|text| append.commit(goal.execute(note(text), WallTime(2)).unwrap(), None));
        store.append(append)
    };
    let outcomes = join_all([rival(&["Won \0"]), rival(&["Lost", "Lost too"])]).await;
    assert!(matches!(outcomes[..], [Ok(()), Err(StoreError::Stale)]), "{outcomes:?}");
    assert_eq!(store.head("g").await.unwrap(), goal.seq() + 1);
    let notes = store.notes(&id, NoteId(0), 10).await.unwrap();
    assert_eq!(notes.iter().map(|note| note.record.text.as_str()).collect::<Vec<_>>(), ["Won \0"]);
}

async fn two_writers_share_one_log(url: &str) {
    let mut hubs = vec![];
    for _ in 0..2 {
        hubs.push(Hub::start(Store::open(url).await.unwrap(), Post::new(None)).await.unwrap());
    }
    let id = hubs[0]
        .create(intake::Founding { charter: charter(), truth: None, history: None }, None)
        .await
        .unwrap();
    for turn in 0..10 {
        let receipt = hubs[turn % 2].goal(&id).await.unwrap().submit(note("Hello"), None).await.unwrap();
        assert_eq!(receipt.id, Some(turn as u32 + 1), "each catches up, and decides again");
    }
}

async fn a_campaign_reopens_from_its_checkpoints(url: &str) {
    let store = Store::open(url).await.unwrap();
    let hub = Hub::start(store.clone(), Post::new(None)).await.unwrap();
    let founding = intake::found(&serde_json::from_value(snar(140, 1e9)).unwrap()).unwrap();
    let id = hub.create(founding.clone(), None).await.unwrap();
    let snapshot = async |hub: &Hub| {
        hub.goal(&id).await.unwrap().read(|goal| goal.view(OWNER).snapshot()).await.unwrap()
    };
    let mut rows = snapshot(&hub).await;
    while rows.goal.phase == Phase::Working {
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        rows = snapshot(&hub).await;
    }
    assert_eq!(store.summaries(0, 1).await.unwrap()[0].phase, Phase::Completed);
    assert!(store.due_goals().await.unwrap().is_empty());
    assert_eq!(store.truth(&id).await.unwrap(), founding.truth);
    assert!(store.checkpoint(&id, rows.cursor.seq - 300).await.unwrap().goal.seq() >= 1_000);
    assert_eq!(store.moments(&id, MomentId(rows.moments[0].id.0 - 1), 200).await.unwrap(), rows.moments);

    for damage in [
        "SELECT 1",
        "DELETE FROM checkpoint_pages",
        "UPDATE checkpoints SET body = substr(body, 1, 20)",
        "DELETE FROM checkpoints",
    ] {
        execute(url, damage.into()).await;
        assert_eq!(
            snapshot(&Hub::start(Store::open(url).await.unwrap(), Post::new(None)).await.unwrap()).await,
            rows
        );
    }
}

async fn a_newer_database_is_refused(url: &str) {
    Store::open(url).await.unwrap();
    execute(url, "UPDATE _sqlx_migrations SET version = version + 1000".into()).await;
    assert!(matches!(Store::open(url).await, Err(StoreError::Newer)));
}
