use serde_json::{Value, json};

use super::{assert_no_marker, hooks::payload, view};
use crate::support::{Scratch, spans::MARKER};

fn flat(id: &str, parent: Option<&str>, [start, end]: [u64; 2], attributes: Value) -> Value {
    let [start, end] = [start, end].map(|seconds| (1_780_000_000 + seconds) * 1_000_000_000);
    json!({"trace_id": "t", "span_id": id, "parent_span_id": parent, "start_time": start, "end_time": end, "attributes": attributes})
}

#[tokio::test]
async fn saved_files_import_once_and_replay() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let run = |name| json!({"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name});
    let siblings = json!([
        flat("a", None, [0, 9], run("chief")),
        flat(
            "b",
            Some("a"),
            [1, 5],
            json!({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "ask_night_clerk"})
        ),
        flat("c", None, [2, 4], run("Night Clerk")),
        flat(
            "d",
            Some("c"),
            [2, 3],
            json!({"gen_ai.usage.prompt_tokens": 12, "gen_ai.input.messages": MARKER})
        ),
    ]);
    scratch.write("flat.json", format!("\u{feff}{siblings:#}"));
    let imported = scratch.json(&["import", "flat.json"]);
    assert_eq!(
        (&imported["input_tokens"], &imported["members"][1]["name"]),
        (&json!(12), &json!("Night Clerk"))
    );
    let id = imported["goal"].as_str().unwrap();
    let goal = format!("/api/goals/{id}");

    let text = |key, text| json!({"key": key, "value": {"stringValue": text}});
    let call = json!({"traceId": "tH12H+eb6IruQTQs3VJyaA==", "spanId": "ziprJqtLsl8=", "kind": "SPAN_KIND_INTERNAL", "endTimeUnixNano": "1780000000000000000",
        "status": {"code": "STATUS_CODE_ERROR"}, "attributes": [text("openinference.span.kind", "LLM"), {"key": "llm.token_count.prompt", "value": {"intValue": "5"}}]});
    let export = json!({"batches": [{"resource": {"attributes": [text("service.name", "rag")]}, "instrumentationLibrarySpans": [{"spans": [call]}]}]});
    let hooks = [
        payload("UserPromptSubmit", json!({"turn_id": "1"})),
        payload("PostToolUse", json!({"turn_id": "1"})),
    ];
    scratch.write("lines.jsonl", format!("{export}\r\n\r\n{}\n", hooks.join("\n")));
    for file in ["flat.json", "lines.jsonl", "lines.jsonl"] {
        scratch.json(&["import", file, "--goal", id]);
    }
    let rows = server.owner.rows(&goal).await;
    assert_eq!(
        view(&rows),
        [
            "Codex: Not heard from [0, 1, 0]",
            "Night Clerk: Idle [12, 0, 0]",
            "chief: Idle [0, 1, 0] → Night Clerk ×1",
            "rag: Idle [5, 0, 1]"
        ]
    );
    let delegation =
        rows.moments.iter().find(|moment| moment.text == "chief delegated to Night Clerk").unwrap();
    assert_eq!(
        view(&server.owner.rows(&format!("{goal}/moments/{}", delegation.id)).await),
        ["Night Clerk: Working [0, 0, 0]", "chief: Working [0, 0, 0]"]
    );
    assert_no_marker(&scratch.path("data"));

    for (content, cause) in [
        (flat("a", None, [0, 1], json!({})).to_string(), "holds no agent activity"),
        (format!("{export}\n{{\"batches\": ["), "middle of a record, at line 2"),
        ("{\"name\": 1}".into(), "holds no OTLP data"),
        (format!("{export}\n{{\"a\n{export}"), "middle of a record, at line 2"),
        ("PK\u{3}\u{4}".into(), "compressed"),
        ("a,b\n1,2".into(), "not JSON"),
    ] {
        assert!(scratch.write("bad.json", content).fails(&["import", "bad.json"]).contains(cause), "{cause}");
    }
    assert_eq!(server.owner.get("/api/goals").await.ok()["goals"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn no_name_and_no_missing_parent_loses_tokens() {
    let scratch = Scratch::new();
    let _server = scratch.serve();
    let run = |name, tokens| json!({"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name, "gen_ai.usage.input_tokens": tokens});
    let spans = json!([
        flat("a", None, [0, 1], run("QA/math", 1)),
        flat("b", None, [1, 2], run("C++ dev", 2)),
        flat("c", None, [2, 3], run("C# dev", 4)),
        flat("d", None, [3, 4], run("zebra-marker@example.org", 8)),
        flat("e", Some("absent"), [4, 5], json!({"gen_ai.usage.input_tokens": 16})),
    ]);
    let imported = scratch.write("odd.json", spans.to_string()).json(&["import", "odd.json"]);
    let tokens: Vec<_> =
        imported["members"].as_array().unwrap().iter().map(|it| it["input_tokens"].clone()).collect();
    assert_eq!(
        (tokens, &imported["members"][0]["name"]),
        ([1, 2, 4, 8, 16].map(Value::from).into(), &json!("QA/math"))
    );
    assert_no_marker(&scratch.path("data"));
}
