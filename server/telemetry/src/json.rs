//! OTLP in JSON, and saved files. Exports stray from the specification, so these types are looser than the generated ones.

use std::collections::{BTreeMap, HashMap};

use atelier_api::Observation;
use serde::Deserialize;
use serde_json::{Value, error::Category};

use crate::{
    Batch, MOST_PARTS, Unreadable, Window,
    attributes::{Attributes, Scalar},
    hook::Payload,
    names::id,
    record::{Maker, Record},
};

/// The body of a request, for traces or for logs.
pub fn request(bytes: &[u8]) -> Result<Batch, Unreadable> {
    // An attribute is two objects.
    at_most(bytes, 2 * MOST_PARTS)?;
    let mut batch = Batch::default();
    serde_json::from_slice::<Item>(bytes)?.add_to(&mut batch);
    Ok(batch)
}

/// A list that a hook has redacted already.
pub fn observations(bytes: &[u8]) -> Result<Batch, Unreadable> {
    at_most(bytes, Window::CAPACITY)?;
    let mut observations: Vec<Observation> = serde_json::from_slice(bytes)?;
    observations.iter_mut().for_each(|observation| observation.saved = false);
    Ok(Batch { observations, ignored: 0 })
}

fn at_most(bytes: &[u8], objects: usize) -> Result<(), Unreadable> {
    let count = |mark| bytes.iter().filter(|&&byte| byte == mark).count();
    (count(b'{') <= objects && count(b',') <= 4 * MOST_PARTS).then_some(()).ok_or(Unreadable::TooMany)
}

/// Requests, flat spans or hook payloads: one, one to a line, or an array. Payloads have no time, and get `now_us`.
pub fn file(bytes: &[u8], now_us: u64) -> Result<Batch, Unreadable> {
    if [&b"\x1f\x8b"[..], b"\x28\xb5\x2f\xfd", b"PK\x03\x04"].iter().any(|mark| bytes.starts_with(mark)) {
        return Err(Unreadable::Compressed);
    }
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let items: Vec<Item> = match text.trim_start().starts_with('[') {
        true => serde_json::from_str(&text)?,
        false => serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<_, _>>()?,
    };
    let (mut batch, mut seen, mut is_known) = (Batch::default(), HashMap::new(), false);
    for (at_us, item) in (now_us.saturating_sub(items.len() as u64)..).zip(items) {
        if item.hook.is_present() {
            // Counting like payloads gives each the same id when the file is read again, even if it has grown.
            let repeat = seen.entry(item.hook.likeness()).and_modify(|count| *count += 1).or_insert(0);
            batch.add(item.hook.observe(None, at_us, *repeat));
            is_known = true;
        } else {
            is_known |= item.add_to(&mut batch);
        }
    }
    batch.observations.iter_mut().for_each(|observation| observation.saved = true);
    if is_known { Ok(batch) } else { Err(Unreadable::Foreign) }
}

impl From<serde_json::Error> for Unreadable {
    fn from(error: serde_json::Error) -> Self {
        match error.classify() {
            Category::Eof => Self::CutShort(error.line()),
            Category::Data => Self::Misshapen(error.line(), error.column()),
            // Column 0 is just past a line's end.
            _ if error.column() == 0 => Self::CutShort(error.line().saturating_sub(1)),
            _ => Self::NotJson(error.line(), error.column()),
        }
    }
}

#[derive(Deserialize)]
struct Item {
    #[serde(rename = "resourceSpans", alias = "resource_spans", alias = "batches")]
    spans: Option<Vec<Resourced>>,
    #[serde(rename = "resourceLogs", alias = "resource_logs")]
    logs: Option<Vec<Resourced>>,
    #[serde(rename = "resourceMetrics")]
    metrics: Option<serde::de::IgnoredAny>,
    #[serde(flatten)]
    flat: Flat,
    #[serde(flatten)]
    hook: Payload,
}

/// One span of a flat list.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Flat {
    trace_id: String,
    span_id: String,
    parent_span_id: Option<String>,
    start_time: Value,
    end_time: Value,
    attributes: BTreeMap<String, Value>,
    scope: Option<Scope>,
    status: Value,
}

#[derive(Deserialize)]
struct Resourced {
    resource: Option<Resource>,
    #[serde(
        default,
        rename = "scopeSpans",
        alias = "scope_spans",
        alias = "instrumentationLibrarySpans",
        alias = "scopeLogs",
        alias = "scope_logs"
    )]
    scopes: Vec<Scoped>,
}

#[derive(Deserialize)]
struct Resource {
    #[serde(default)]
    attributes: Allowed,
}

#[derive(Deserialize)]
struct Scoped {
    #[serde(alias = "instrumentationLibrary")]
    scope: Option<Scope>,
    #[serde(default, rename = "spans", alias = "logRecords", alias = "log_records")]
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Scope {
    name: Option<String>,
}

/// A span or a log record.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    #[serde(alias = "trace_id")]
    trace_id: Option<String>,
    #[serde(alias = "span_id")]
    span_id: Option<String>,
    #[serde(alias = "parent_span_id")]
    parent_span_id: Option<String>,
    #[serde(alias = "start_time_unix_nano")]
    start_time_unix_nano: Value,
    #[serde(alias = "end_time_unix_nano", alias = "timeUnixNano", alias = "time_unix_nano")]
    end_time_unix_nano: Value,
    #[serde(alias = "observed_time_unix_nano")]
    observed_time_unix_nano: Value,
    flags: Value,
    attributes: Allowed,
    status: Value,
}

#[derive(Default, Deserialize)]
#[serde(from = "Option<Vec<KeyValue>>")]
struct Allowed(Option<Box<Attributes>>);

#[derive(Deserialize)]
struct KeyValue {
    key: String,
    value: Option<AnyValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AnyValue {
    #[serde(alias = "string_value")]
    string_value: Option<Value>,
    #[serde(alias = "int_value")]
    int_value: Option<Value>,
    #[serde(alias = "double_value")]
    double_value: Option<Value>,
    #[serde(alias = "bool_value")]
    bool_value: Option<Value>,
}

impl From<Option<Vec<KeyValue>>> for Allowed {
    fn from(all: Option<Vec<KeyValue>>) -> Self {
        let pair = |KeyValue { key, value }| {
            let AnyValue { string_value, int_value, double_value, bool_value } = value?;
            Some((key, string_value.or(int_value).or(double_value).or(bool_value)?))
        };
        Self(all.map(|all| allowed(all.into_iter().filter_map(pair)).into()))
    }
}

impl Allowed {
    fn take(self) -> Attributes {
        *self.0.unwrap_or_default()
    }
}

fn allowed(all: impl IntoIterator<Item = (String, Value)>) -> Attributes {
    let mut attributes = Attributes::default();
    for (key, value) in all {
        let scalar = value
            .as_str()
            .map(Scalar::Text)
            .or(value.as_f64().map(Scalar::Number))
            .or(value.as_bool().map(Scalar::Flag));
        scalar.into_iter().for_each(|scalar| attributes.set(&key, scalar));
    }
    attributes
}

fn nanoseconds(time: &Value) -> u64 {
    let given = time.as_u64().or_else(|| time.as_str()?.parse().ok());
    given.or(time.as_f64().map(|time| time as u64)).unwrap_or_default()
}

fn is_an_error(status: &Value) -> bool {
    status["code"] == 2 || status["code"].as_str().is_some_and(|code| code.ends_with("ERROR"))
}

fn name_of(scope: &Option<Scope>) -> &str {
    scope.as_ref().and_then(|scope| scope.name.as_deref()).unwrap_or_default()
}

impl Item {
    /// Says whether it was of a kind that is known.
    fn add_to(self, batch: &mut Batch) -> bool {
        let is_known = self.spans.is_some()
            || self.logs.is_some()
            || self.metrics.is_some()
            || !self.flat.span_id.is_empty();
        for (all, are_spans) in [(self.spans, true), (self.logs, false)] {
            for Resourced { resource, scopes } in all.unwrap_or_default() {
                let resource = &resource.map(|resource| resource.attributes.take()).unwrap_or_default();
                for Scoped { scope, entries } in scopes {
                    let maker = Maker { resource, scope: name_of(&scope) };
                    for record in entries.into_iter().map(Entry::record) {
                        batch.add(if are_spans { record.span(maker) } else { record.log(maker) });
                    }
                }
            }
        }
        let Flat { trace_id, span_id, parent_span_id, start_time, end_time, attributes, scope, status } =
            self.flat;
        if !span_id.is_empty() {
            let entry = Entry {
                trace_id: Some(trace_id),
                span_id: Some(span_id),
                parent_span_id,
                start_time_unix_nano: start_time,
                end_time_unix_nano: end_time,
                attributes: Allowed(Some(allowed(attributes).into())),
                status,
                ..Default::default()
            };
            batch
                .add(entry.record().span(Maker { resource: &Attributes::default(), scope: name_of(&scope) }));
        }
        is_known
    }
}

impl Entry {
    fn record(self) -> Record {
        let [trace, id, parent] =
            [self.trace_id, self.span_id, self.parent_span_id].map(|text| text.as_deref().map_or(0, id));
        Record {
            trace,
            id,
            parent,
            flags: self.flags.as_u64().unwrap_or_default() as u32,
            start_ns: nanoseconds(&self.start_time_unix_nano),
            end_ns: match nanoseconds(&self.end_time_unix_nano) {
                0 => nanoseconds(&self.observed_time_unix_nano),
                end => end,
            },
            failed: is_an_error(&self.status),
            attributes: self.attributes.take(),
        }
    }
}
