//! The least that a durable write can cost here: bare axum over SQLite, with a group commit.

use std::sync::{Arc, atomic::Ordering};

use atelier::store::Gauge;
use axum::{Router, extract::State, routing::post};
use sqlx::{AssertSqlSafe, Connection, SqliteConnection};
use tokio::sync::{mpsc, oneshot};

type Job = (String, oneshot::Sender<()>);

pub async fn router(database: &str, gauge: Arc<Gauge>) -> Router {
    let mut connection = SqliteConnection::connect(database).await.unwrap();
    let setup = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT)";
    sqlx::raw_sql(setup).execute(&mut connection).await.unwrap();
    assert_eq!(
        sqlx::query_scalar::<_, i64>("PRAGMA synchronous").fetch_one(&mut connection).await.unwrap(),
        2
    );
    let (sender, mut jobs) = mpsc::channel::<Job>(1_024);
    tokio::spawn(async move {
        let mut group = vec![];
        while jobs.recv_many(&mut group, 1_024).await > 0 {
            let sql = format!("INSERT INTO notes (body) VALUES {}", vec!["(?)"; group.len()].join(","));
            group
                .iter()
                .fold(sqlx::query(AssertSqlSafe(sql)), |query, (body, _)| query.bind(body))
                .execute(&mut connection)
                .await
                .unwrap();
            gauge.commits.fetch_add(1, Ordering::Relaxed);
            if let delay @ 1.. = gauge.added_delay_ms.load(Ordering::Relaxed) {
                tokio::time::sleep(std::time::Duration::from_millis(delay)).await;
            }
            group.drain(..).for_each(|(_, reply)| reply.send(()).unwrap());
        }
    });
    let write = async |State(sender): State<mpsc::Sender<Job>>, body: String| {
        let (reply, written) = oneshot::channel();
        sender.send((body, reply)).await.unwrap();
        written.await.map(|()| r#"{"seq":0,"effects":[]}"#).unwrap()
    };
    Router::new().route("/commands/note", post(write)).with_state(sender)
}
