//! A workspace in a scratch folder, and callers that speak to it.

mod agent;
pub mod auditor;
mod caller;
mod listener;
pub mod spans;
pub mod study;
pub mod warehouse;

use std::{
    fs,
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Command, Output, Stdio},
};

pub use agent::{Member, Signer, race};
pub use caller::Caller;
pub use listener::Listener;
use serde_json::{Value, json};
use sqlx::{AnyConnection, AssertSqlSafe, Connection};
use tempfile::TempDir;

pub struct Scratch {
    folder: TempDir,
    /// None for the data folder's SQLite.
    pub postgres: Option<String>,
}

impl Scratch {
    /// `./x test` runs the API's tests once on each database.
    pub fn new() -> Self {
        Self::on(std::env::var_os("ATELIER_TEST_ON_POSTGRES").map(|_| new_postgres_database()))
    }

    pub fn on(postgres: Option<String>) -> Self {
        Self { folder: TempDir::new().unwrap(), postgres }
    }

    pub fn database_url(&self) -> String {
        self.postgres.clone().unwrap_or(format!("sqlite:{}", self.path("data/atelier.db").display()))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// With this folder as its home, so that it finds no other server.
    pub fn atelier(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_atelier"));
        command.args(arguments).current_dir(&self.folder).env_clear().env("HOME", self.folder.path());
        command
            .env("PATH", std::env::var_os("PATH").unwrap())
            .envs(self.postgres.iter().map(|url| ("ATELIER_DATABASE_URL", url)));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.atelier(arguments).output().unwrap()
    }

    pub fn prints(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.prints(&[arguments, &["--json"]].concat())).unwrap()
    }

    pub fn fails(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert!(!output.status.success());
        String::from_utf8(output.stderr).unwrap()
    }

    pub fn serve(&self) -> Server {
        self.serve_with(&["--no-example"])
    }

    pub fn serve_with(&self, options: &[&str]) -> Server {
        self.serve_at("127.0.0.1:0", options)
    }

    pub fn serve_at(&self, address: &str, options: &[&str]) -> Server {
        let arguments = [&["serve", "--data", "data", "--listen", address], options].concat();
        Server::start(self.atelier(&arguments))
    }
}

pub async fn execute(url: &str, sql: String) {
    sqlx::any::install_default_drivers();
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut AnyConnection::connect(url).await.unwrap()).await.unwrap();
}

pub fn new_postgres_database() -> String {
    let cluster = std::env::var("ATELIER_TEST_POSTGRES").expect("ATELIER_TEST_POSTGRES names a cluster");
    let name = format!("test_{}", getrandom::u64().unwrap());
    let create = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(execute(&format!("{cluster}/postgres"), format!("CREATE DATABASE {name}")))
    };
    std::thread::scope(|scope| scope.spawn(create).join().unwrap());
    format!("{cluster}/{name}")
}

impl Server {
    pub fn start(mut command: Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines().map_while(Result::ok);
        let link = lines.find(|line| line.contains("/?token=")).expect("the server prints a link");
        let (url, token) = link.trim().split_once("/?token=").unwrap();
        Server {
            owner: Caller::new(url).with("authorization", &format!("Bearer {token}")),
            token: token.into(),
            process,
        }
    }
}

/// Dropping it is `kill -9`.
pub struct Server {
    pub owner: Caller,
    pub token: String,
    pub process: Child,
}

impl Server {
    pub fn stranger(&self) -> Caller {
        Caller::new(&self.owner.url)
    }

    /// The owner, by a browser's cookie.
    pub async fn browser(&self) -> Caller {
        self.stranger().keeping_cookie(&self.stranger().get(&format!("/?token={}", self.token)).await)
    }

    /// Gives the goal's path in the API.
    pub async fn create(&self, goal: Value) -> String {
        format!("/api/goals/{}", self.owner.post("/api/goals", goal).await.ok()["id"].as_str().unwrap())
    }

    pub async fn question(&self) -> String {
        self.create(json!({"title": "A question"})).await
    }

    pub async fn guest(&self, goal: &str, name: &str) -> Caller {
        self.person(goal, name, "reviewer").await
    }

    pub async fn person(&self, goal: &str, name: &str, rank: &str) -> Caller {
        let invitation =
            self.owner.post(&format!("{goal}/invitations"), json!({"name": name, "as": rank})).await.ok();
        let path = invitation["url"].as_str().unwrap().strip_prefix(&self.owner.url).unwrap();
        self.stranger().keeping_cookie(&self.stranger().post(path, json!({})).await)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

pub fn snar(experiments: u32, speed: f64) -> Value {
    json!({
        "title": "Coupling", "seed": 35, "budget": {"experiments": experiments, "batch": 6},
        "lab": {"model": "snar", "faults": ["detector-drift"], "speed": speed},
    })
}
