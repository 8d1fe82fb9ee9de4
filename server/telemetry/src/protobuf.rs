//! OTLP in protobuf.

use opentelemetry_proto::tonic::{
    collector::{logs::v1::ExportLogsServiceRequest, trace::v1::ExportTraceServiceRequest},
    common::v1::{KeyValue, any_value::Value},
    trace::v1::status::StatusCode,
};
use prost::{
    Message,
    encoding::{self, WireType},
};

use crate::{
    Batch, MOST_PARTS, Unreadable,
    attributes::{Attributes, Scalar},
    names::id_of_bytes,
    record::{Maker, Record},
};

/// Resources, scopes, spans, and their attributes.
const LEVELS: u32 = 4;
/// Deeper down only the tiny parts count, as far as the decoder goes. The body's size bounds the rest.
const TINY_BYTES: u64 = 16;
const DEEPEST: u32 = 100;

pub fn traces(bytes: &[u8]) -> Result<Batch, Unreadable> {
    let mut batch = Batch::default();
    for spans in decode::<ExportTraceServiceRequest>(bytes)?.resource_spans {
        let resource = &allowed(&spans.resource.unwrap_or_default().attributes);
        for scoped in spans.scope_spans {
            let maker = Maker { resource, scope: scoped.scope.as_ref().map_or("", |scope| &scope.name) };
            for span in scoped.spans {
                let record = Record {
                    trace: id_of_bytes(&span.trace_id),
                    id: id_of_bytes(&span.span_id),
                    parent: id_of_bytes(&span.parent_span_id),
                    flags: span.flags,
                    start_ns: span.start_time_unix_nano,
                    end_ns: span.end_time_unix_nano,
                    failed: span.status.is_some_and(|status| status.code() == StatusCode::Error),
                    attributes: allowed(&span.attributes),
                };
                batch.add(record.span(maker));
            }
        }
    }
    Ok(batch)
}

pub fn logs(bytes: &[u8]) -> Result<Batch, Unreadable> {
    let mut batch = Batch::default();
    for logs in decode::<ExportLogsServiceRequest>(bytes)?.resource_logs {
        let resource = &allowed(&logs.resource.unwrap_or_default().attributes);
        for scoped in logs.scope_logs {
            let maker = Maker { resource, scope: scoped.scope.as_ref().map_or("", |scope| &scope.name) };
            for log in scoped.log_records {
                let record = Record {
                    trace: id_of_bytes(&log.trace_id),
                    id: id_of_bytes(&log.span_id),
                    end_ns: if log.time_unix_nano == 0 {
                        log.observed_time_unix_nano
                    } else {
                        log.time_unix_nano
                    },
                    attributes: allowed(&log.attributes),
                    ..Default::default()
                };
                batch.add(record.log(maker));
            }
        }
    }
    Ok(batch)
}

/// The body of a refusal: a `google.rpc.Status`.
pub fn status(message: String) -> Vec<u8> {
    #[derive(Message)]
    struct Status {
        #[prost(string, tag = "2")]
        message: String,
    }
    Status { message }.encode_to_vec()
}

fn decode<M: Message + Default>(bytes: &[u8]) -> Result<M, Unreadable> {
    if bytes.len() > 2 * MOST_PARTS && parts(bytes, 0) > MOST_PARTS {
        return Err(Unreadable::TooMany);
    }
    M::decode(bytes).map_err(|_| Unreadable::NotProtobuf)
}

/// Counts nested fields, and allocates nothing.
fn parts(mut bytes: &[u8], depth: u32) -> usize {
    let mut count = 0;
    while let (..DEEPEST, Ok((tag, kind))) = (depth, encoding::decode_key(&mut bytes)) {
        let mut field = bytes;
        if encoding::skip_field(kind, tag, &mut bytes, Default::default()).is_err() {
            break;
        }
        if kind == WireType::LengthDelimited
            && let Ok(length) = encoding::decode_varint(&mut field)
        {
            count += usize::from(depth < LEVELS || length < TINY_BYTES)
                + parts(&field[..length as usize], depth + 1);
        }
    }
    count
}

fn allowed(all: &[KeyValue]) -> Attributes {
    let mut attributes = Attributes::default();
    for KeyValue { key, value, .. } in all {
        let scalar = match value.as_ref().and_then(|value| value.value.as_ref()) {
            Some(Value::StringValue(text)) => Scalar::Text(text),
            Some(Value::IntValue(number)) => Scalar::Number(*number as f64),
            Some(Value::DoubleValue(number)) => Scalar::Number(*number),
            Some(Value::BoolValue(flag)) => Scalar::Flag(*flag),
            _ => continue,
        };
        attributes.set(key, scalar);
    }
    attributes
}
