use std::time::Duration;

use atelier_api::{Frame, Gap, LiveReply, MomentId, Patched, Replica, Reset};
use eventsource_stream::{Event, Eventsource};
use futures::{StreamExt, stream::BoxStream};
use reqwest::Method;

use super::Caller;

/// A client of a goal's stream.
pub struct Listener {
    pub rows: Replica,
    pub gaps: Vec<Gap>,
    pub cues: Vec<MomentId>,
    pub frames: Vec<Frame>,
    pub reply: Option<LiveReply>,
    events: BoxStream<'static, Event>,
}

impl Listener {
    pub async fn after(caller: &Caller, goal: &str, rows: Replica) -> Self {
        let response = caller
            .request(Method::GET, &format!("{goal}/stream?after={}", rows.cursor))
            .send()
            .await
            .unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        let events = response.bytes_stream().eventsource().filter_map(async |event| event.ok()).boxed();
        Self { rows, gaps: vec![], cues: vec![], frames: vec![], reply: None, events }
    }

    /// Takes one event, and gives its name. None when the stream has ended.
    pub async fn hear(&mut self) -> Option<String> {
        let event = tokio::time::timeout(Duration::from_secs(60), self.events.next()).await.unwrap()?;
        match event.event.as_str() {
            "frame" => {
                let frame: Frame = serde_json::from_str(&event.data).unwrap();
                assert_eq!(event.id, frame.to.to_string());
                assert_eq!(self.rows.patch(frame.clone()), Patched::Applied);
                self.cues.extend(&frame.cues);
                self.frames.push(frame);
            }
            "snapshot" => {
                let Reset { gap, snapshot } = serde_json::from_str(&event.data).unwrap();
                self.gaps.extend(gap);
                self.rows = snapshot;
            }
            "reply" => self.reply = serde_json::from_str(&event.data).unwrap(),
            _ => {}
        }
        Some(event.event)
    }

    pub async fn converges_on(&mut self, fresh: &Replica) {
        while self.rows.cursor != fresh.cursor {
            self.hear().await.unwrap();
        }
        assert_eq!(&self.rows, fresh);
    }
}
