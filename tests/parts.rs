//! The crates depend on each other only as `docs/architecture.md` says.

use std::{collections::BTreeMap, process::Command};

use serde_json::Value;

/// A crate with any of these can wait, or reach the world.
const IO: [&str; 6] = ["tokio", "sqlx", "axum", "reqwest", "leptos", "web-sys"];
const PURE: [&str; 6] = ["api", "floor", "kernel", "lab", "members", "telemetry"];

#[test]
fn dependencies_point_one_way() {
    let output =
        Command::new(env!("CARGO")).args(["metadata", "--no-deps", "--format-version", "1"]).output();
    let metadata: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let mut ours = BTreeMap::new();
    for package in metadata["packages"].as_array().unwrap() {
        let Some(name) = package["name"].as_str().unwrap().strip_prefix("atelier-") else { continue };
        let needed = package["dependencies"].as_array().unwrap().iter().filter(|it| it["kind"].is_null());
        let needed: Vec<_> = needed.map(|it| it["name"].as_str().unwrap()).collect();
        assert!(!PURE.contains(&name) || !needed.iter().any(|it| IO.contains(it)), "{name}: {needed:?}");
        ours.insert(name, needed.iter().filter_map(|it| it.strip_prefix("atelier-")).collect::<Vec<_>>());
    }
    let allowed = [
        ("api", vec![]),
        ("app", vec!["api", "scene"]),
        ("floor", vec!["api"]),
        ("kernel", vec!["api", "floor"]),
        ("lab", vec!["api", "floor"]),
        ("members", vec!["api"]),
        ("scene", vec![]),
        ("telemetry", vec!["api"]),
    ];
    assert_eq!(ours, allowed.into());
}
