use std::time::Duration;

use atelier_api::{Phase, Replica};
use reqwest::{Client, Method, RequestBuilder, header::HeaderMap, redirect::Policy};
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Caller {
    pub url: String,
    headers: HeaderMap,
    http: Client,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Answer {
    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text);
        serde_json::from_str(&self.text).unwrap()
    }

    /// Checks the one shape of a refusal, and gives its detail and remedy.
    #[track_caller]
    pub fn refused(self, status: u16, kind: &str) -> String {
        assert_eq!(
            (self.status, self.header("content-type")),
            (status, "application/problem+json"),
            "{}",
            self.text
        );
        let problem: Value = serde_json::from_str(&self.text).unwrap();
        assert_eq!(
            (&problem["type"], &problem["delivered"]),
            (&json!(format!("urn:atelier:{kind}")), &json!(false))
        );
        format!("{} {}", problem["detail"].as_str().unwrap(), problem["remedy"].as_str().unwrap())
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

impl Caller {
    pub fn new(url: &str) -> Self {
        atelier::tls::install_provider();
        let http = Client::builder()
            .tls_backend_preconfigured(atelier::tls::pinned("").unwrap())
            .no_proxy()
            .redirect(Policy::none())
            .build()
            .unwrap();
        Self { url: url.into(), headers: HeaderMap::new(), http }
    }

    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let mut caller = self.clone();
        caller.headers.insert(name, value.parse().unwrap());
        caller
    }

    pub fn keeping_cookie(&self, answer: &Answer) -> Self {
        assert_eq!(answer.status, 303, "{}", answer.text);
        self.with("cookie", answer.header("set-cookie").split(';').next().unwrap())
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url)).headers(self.headers.clone())
    }

    pub async fn send(request: RequestBuilder) -> Answer {
        let response = request.send().await.unwrap();
        Answer {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            text: response.text().await.unwrap(),
        }
    }

    pub async fn get(&self, path: &str) -> Answer {
        Self::send(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Answer {
        Self::send(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn act(&self, goal: &str, verb: &str, body: Value) -> Answer {
        self.post(&format!("{goal}/commands/{verb}"), body).await
    }

    pub async fn note(&self, goal: &str, text: &str) -> Value {
        self.post(&format!("{goal}/notes"), json!({"text": text})).await.ok()
    }

    pub async fn rows(&self, path: &str) -> Replica {
        serde_json::from_value(self.get(path).await.ok()).unwrap()
    }

    pub async fn until(&self, goal: &str, holds: impl Fn(&Replica) -> bool) -> Replica {
        for _ in 0..12_000 {
            let rows = self.rows(goal).await;
            if holds(&rows) {
                return rows;
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        panic!("the goal never got there");
    }

    pub async fn completed(&self, goal: &str) -> Replica {
        self.until(goal, |rows| rows.goal.phase == Phase::Completed).await
    }

    /// The text of every note, through every page.
    pub async fn notes(&self, goal: &str) -> Vec<String> {
        let (mut texts, mut after) = (vec![], json!(0));
        while !after.is_null() {
            let page = self.get(&format!("{goal}/notes?after={after}")).await.ok();
            texts.extend(
                page["notes"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|note| note["text"].as_str().unwrap().to_owned()),
            );
            after = page["next"].clone();
        }
        texts
    }
}
