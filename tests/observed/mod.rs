//! Agents that are known by their telemetry.

mod hooks;
mod imports;
mod otlp;

use std::{fs, path::Path};

use atelier_api::Replica;

use crate::support::spans::MARKER;

/// Each observed member on a line: its status, input tokens, tools, failures and delegations.
fn view(rows: &Replica) -> Vec<String> {
    let line = |member: &atelier_api::MemberRow| {
        let seen = member.observed.as_ref()?;
        let others: String =
            seen.delegated.iter().map(|(to, times)| format!(" → {} ×{times}", rows.name(*to))).collect();
        let counts = [seen.tally.input_tokens, seen.tally.tools, seen.tally.failures];
        Some(format!("{}: {} {counts:?}{others}", member.name, seen.last.words()))
    };
    let mut lines: Vec<_> = rows.members.iter().filter_map(line).collect();
    lines.sort();
    lines
}

fn assert_no_marker(folder: &Path) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        match path.is_dir() {
            true => assert_no_marker(&path),
            false => assert!(
                !String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).contains(MARKER),
                "{path:?}"
            ),
        }
    }
}
