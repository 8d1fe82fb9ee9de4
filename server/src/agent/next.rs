//! A verb's result, and the call that it suggests next.

use atelier_api::{Command, Inbox, Need, NeedKind, Phase, RowKey, TaskId, VersionId, VersionRow};
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Debug, Serialize)]
pub struct Reply {
    /// The result in words.
    pub said: String,
    #[serde(flatten)]
    pub facts: Value,
    pub next: Next,
}

#[derive(Debug, Serialize)]
pub struct Next {
    /// None when there is nothing more to do.
    pub tool: Option<&'static str>,
    pub arguments: Value,
    pub why: String,
}

fn next(tool: &'static str, arguments: Value, why: impl Into<String>) -> Next {
    Next { tool: Some(tool), arguments, why: why.into() }
}

impl Reply {
    pub fn of(inbox: &Inbox) -> Self {
        let need = |need: &Need| {
            let choices: Vec<_> = need
                .choices
                .iter()
                .map(|action| json!({"verb": action.command.verb(), "body": action.command.body()}))
                .collect();
            json!({"kind": need.kind, "about": need.subject, "from": need.from.map(|from| inbox.name(from)), "reason": need.reason, "detail": need.detail, "choices": choices})
        };
        let notes = inbox.notes.iter().map(|note| json!({"id": note.id, "from": inbox.name(note.by), "to_you": note.to.is_some(), "text": note.text}));
        let facts = json!({
            "news": inbox.news, "cursor": inbox.cursor, "phase": inbox.phase,
            "needs": inbox.needs.iter().map(need).collect::<Vec<_>>(), "notes": notes.collect::<Vec<_>>(),
        });
        let said = format!(
            "{} and {}.",
            atelier_api::wording::count(inbox.needs.len(), "open item"),
            atelier_api::wording::count(inbox.notes.len(), "new note")
        );
        Self { said, facts, next: Next::for_needs(inbox) }
    }
}

impl Next {
    pub(super) fn look_again() -> Self {
        next("inbox", json!({}), "See how things stand.")
    }

    pub(super) fn finish(task: TaskId) -> Self {
        next(
            "done",
            json!({"task": task}),
            "Do the work, then return a finding in `text`, with the claim on the first line, or a plan or analysis in `content`.",
        )
    }

    pub(super) fn propose(most: u32) -> Self {
        next(
            "propose",
            json!({}),
            format!("Give up to {most} untried `experiments`, each with a value for every parameter."),
        )
    }

    pub(super) fn after_acting(inbox: &Inbox) -> Self {
        if inbox.notes.is_empty() {
            Self::for_needs(inbox)
        } else {
            next("inbox", json!({}), "There are new notes.")
        }
    }

    pub(super) fn after_reading(version: &VersionRow) -> Option<Self> {
        let id = version.id;
        version.actions.iter().find_map(|action| match action.command {
            Command::Adopt(_) => Some(next(
                "adopt",
                json!({"version": id}),
                "It has been accepted. Adopt it if you will use it.",
            )),
            Command::Review(_) => Some(next(
                "review",
                json!({"version": id}),
                "Give a `verdict` and say what you did to `check` it, or `object`.",
            )),
            Command::Withdraw(_)
                if version
                    .objections
                    .iter()
                    .all(|open| open.withdrawal.is_some() || open.against.id != id) =>
            {
                Some(next(
                    "object",
                    json!({"version": id, "withdraw": true}),
                    "If this answers your objection, withdraw it with a `reason`. If not, object again.",
                ))
            }
            _ => None,
        })
    }

    /// For a Critic that has read the version that it is to challenge.
    pub(super) fn challenging(inbox: &Inbox, version: VersionId) -> Option<Self> {
        let need = inbox.needs.iter().find(|need| need.subject == RowKey::Version(version))?;
        let pass = need.choices.iter().find(|action| matches!(action.command, Command::Pass(_)))?;
        let why = "If it holds, say what you checked in `reason`. If not, `object`. For more readings first, use the verb \
            `order-checks`, with the same `task` and `samples` such as [{\"conditions\": null, \"detector\": \"A\"}] for a standard.";
        Some(next("act", json!({"verb": "pass", "body": pass.command.body()}), why))
    }

    fn for_needs(inbox: &Inbox) -> Self {
        if let Some(notice) = &inbox.notice {
            let tool = (inbox.phase != Phase::Completed).then_some("wait");
            return Self { tool, arguments: json!({}), why: notice.clone() };
        }
        let urgency = [
            NeedKind::Finish,
            NeedKind::Challenge,
            NeedKind::Review,
            NeedKind::Adopt,
            NeedKind::Take,
            NeedKind::Recover,
            NeedKind::Decide,
        ];
        let first = urgency.into_iter().find_map(|kind| inbox.needs.iter().find(|need| need.kind == kind));
        match first.map(|need| (need.kind, need.subject, need)) {
            Some((NeedKind::Finish, RowKey::Task(task), _)) => Self::finish(task),
            Some((kind, RowKey::Task(task), need)) => {
                next("take", json!({"task": task, "recover": kind == NeedKind::Recover}), &need.reason)
            }
            Some((_, RowKey::Version(version), need)) => {
                next("read", json!({"version": version}), &need.reason)
            }
            Some((.., need)) => match need.choices.iter().find(|action| action.prompt.is_none()) {
                Some(action) => next(
                    "act",
                    json!({"verb": action.command.verb(), "body": action.command.body()}),
                    &action.effect,
                ),
                None if need.choices.iter().any(|action| matches!(action.command, Command::Complete(_))) => {
                    next(
                        "act",
                        json!({"verb": "complete", "body": {}}),
                        "If the conclusion answers the goal, say how in `summary`. Only if something is still unknown, `ask` for that.",
                    )
                }
                None => next("ask", json!({}), "You lead. Ask for work with a `title`."),
            },
            None if inbox.needs.is_empty() => next("wait", json!({}), "Nothing waits for you."),
            None => {
                next("wait", json!({}), "Deal with the open items through `act`, or leave them to the owner.")
            }
        }
    }
}
