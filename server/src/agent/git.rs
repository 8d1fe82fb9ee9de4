//! Checking a commit before it is delivered. It refuses, and never repairs.

use std::process::Command;

use atelier_api::CommitClaim;

use crate::problem::Refused;

const MOST_FILES: usize = 200;
const MOST_BYTES: u64 = 5 << 20;

/// Files and folders that tell an agent, an editor or CI what to do, at any depth and in any letter case.
const CONTROL: [&str; 19] = [
    ".agents",
    ".claude",
    ".codex",
    ".cursor",
    ".cursorrules",
    ".envrc",
    ".gemini",
    ".gitattributes",
    ".github",
    ".gitmodules",
    ".mcp.json",
    ".vscode",
    ".windsurfrules",
    "agents.md",
    "agents.override.md",
    "claude.local.md",
    "claude.md",
    "gemini.md",
    "package.json",
];

pub(super) fn check(
    repository: &str,
    commit: &str,
    base: Option<&str>,
    scope: &[String],
) -> Result<CommitClaim, Refused> {
    let refuse = |problem: String| {
        Refused::locally(problem, "Nothing was delivered. Make a commit that passes, and deliver that.")
    };
    let git = |arguments: &[&str], problem: String| {
        let output =
            Command::new("git").args(["--no-replace-objects", "-C", repository]).args(arguments).output();
        let output =
            output.map_err(|error| Refused::locally(format!("git did not run: {error}."), "Install git."))?;
        output
            .status
            .success()
            .then(|| String::from_utf8_lossy(&output.stdout).into_owned())
            .ok_or_else(|| refuse(problem))
    };
    let resolve = |name: &str| {
        let id = git(
            &["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")],
            format!("{repository} has no commit {name}."),
        );
        id.map(|id| id.trim().to_owned())
    };
    let base = base.ok_or_else(|| {
        Refused::locally("A commit needs its `base`.", "Name the commit that the work started from.")
    })?;
    let (id, base) = (resolve(commit)?, resolve(base)?);
    git(&["merge-base", "--is-ancestor", &base, &id], "The base is not an ancestor of the commit.".into())?;

    let changes = git(
        &["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", &base, &id],
        "The commits cannot be compared.".into(),
    )?;
    let fields: Vec<&str> = changes.split_terminator('\0').collect();
    if !(1..=MOST_FILES).contains(&(fields.len() / 2)) {
        return Err(refuse(format!(
            "The commit changes {} files, and must change 1 to {MOST_FILES}.",
            fields.len() / 2
        )));
    }
    let (mut files, mut bytes) = (vec![], 0);
    for [record, path] in fields.as_chunks().0 {
        let [old_mode, new_mode, _, blob, _] =
            record.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..]
        else {
            return Err(refuse(format!("git's record of {path} makes no sense.")));
        };
        let within = |part: &String| {
            std::path::Path::new(path).starts_with(part.trim_start_matches("./")) || part == "."
        };
        if ![old_mode, new_mode].iter().all(|mode| ["000000", "100644", "100755"].contains(mode)) {
            return Err(refuse(format!("{path} is a link or a submodule, not a regular file.")));
        } else if path.split('/').any(|part| CONTROL.contains(&part.to_lowercase().as_str())) {
            return Err(refuse(format!("{path} controls what agents or tools do.")));
        } else if !scope.is_empty() && !scope.iter().any(within) {
            return Err(refuse(format!(
                "{path} is outside the task's scope, which is {}.",
                scope.join(", ")
            )));
        }
        if new_mode != "000000" {
            bytes += git(&["cat-file", "-s", blob], format!("{path} cannot be read."))?
                .trim()
                .parse()
                .unwrap_or(MOST_BYTES + 1);
        }
        files.push((*path).to_owned());
    }
    if bytes > MOST_BYTES {
        return Err(refuse(format!("The changed files hold more than {} MB.", MOST_BYTES >> 20)));
    }
    Ok(CommitClaim { id, base, files })
}
