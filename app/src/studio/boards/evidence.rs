//! The Evidence scale: one version, from its inputs to its adoption.

use atelier_api::{
    Brief, ContentKind, Replica, RowKey, Standing, TaskState, VersionId, VersionRow, command::Verdict,
    wording,
};
use atelier_scene::{Sign, Vec2, board::Card};

use super::{Spread, sign_of, task_in_focus};
use crate::goal::standing_tone;

/// The selected version, the selected task's result, or else the newest that could change the conclusion.
fn version_in_focus(rows: &Replica, subject: Option<RowKey>) -> Option<&VersionRow> {
    let newest = |wanted: fn(&VersionRow) -> bool| rows.versions.iter().rfind(|version| wanted(version));
    let task = task_in_focus(rows, subject).and_then(|task| rows.task(task));
    match subject {
        Some(RowKey::Version(id)) => rows.version(id),
        Some(RowKey::Member(id)) => {
            rows.versions.iter().rfind(|version| version.author == id).or(rows.version(task?.output?))
        }
        Some(RowKey::Task(_) | RowKey::Conclusion) => rows.version(task?.output?),
        _ => newest(|version| version.reviewable && version.kind != ContentKind::Plan).or(newest(|_| true)),
    }
}

pub fn evidence(rows: &Replica, subject: Option<RowKey>, narrow: bool) -> Spread {
    let mut spread =
        if narrow { Spread::new([166.0, 140.0], 40.0) } else { Spread::new([330.0, 110.0], 76.0) };
    let Some(chosen) = version_in_focus(rows, subject) else {
        let why = if subject.is_some() {
            "The selection has no version on show. Select one, or search."
        } else {
            "Nothing has been returned yet. Each result will appear here, with who accepted it."
        };
        return Spread { vacancy: why, ..spread };
    };
    // An objection to an earlier version stays open until its author has seen this one.
    let objected_to = chosen
        .objections
        .iter()
        .any(|objection| objection.against.id == chosen.id && objection.withdrawal.is_none());
    let disputed = objected_to || chosen.standing == Standing::Rejected;
    let successor =
        rows.versions.iter().find(|other| other.revises.as_ref().is_some_and(|link| link.id == chosen.id));
    let (before, after) = match (successor, chosen.revises.as_ref().and_then(|link| rows.version(link.id))) {
        (None, _) if disputed => (Some(chosen), None),
        (None, before) => (before, Some(chosen)),
        (successor, _) => (Some(chosen), successor),
    };
    let (newest, right) = (after.unwrap_or(chosen), if before.is_some() { 0.5 } else { 0.0 });
    let plain = |kind: u64, id: VersionId, column: f32, row: f32, sign| Card {
        key: kind << 32 | u64::from(id.0),
        cell: Vec2::new(column, row),
        sign,
        sheets: 1,
        ..Default::default()
    };
    let sheet = |spread: &mut Spread, version: &VersionRow, card: Card| {
        let standing = (
            standing_tone(version.standing),
            format!("{} · {}", rows.name(version.author), version.standing.label()),
        );
        let card = Card {
            sign: sign_of(version.standing),
            selected: subject == Some(RowKey::Version(version.id)),
            ..card
        };
        spread.add(
            card,
            RowKey::Version(version.id),
            version.title.clone(),
            vec![standing, ("prose", version.summary.clone())],
        )
    };

    let inputs = &newest.inputs[newest.inputs.len().saturating_sub(2)..];
    let mut sources = vec![];
    for (order, input) in inputs.iter().enumerate() {
        let card = plain(1, input.id, order as f32 - (inputs.len() - 1) as f32 / 2.0, 0.0, None);
        sources.push(match rows.version(input.id) {
            Some(version) => sheet(&mut spread, version, card),
            None => spread.add(card, RowKey::Version(input.id), input.title.clone(), vec![]),
        });
    }
    let top = f32::from(!inputs.is_empty());
    let old = before.map(|version| {
        sheet(&mut spread, version, Card { sheets: version.number, ..plain(2, version.id, -0.5, top, None) })
    });
    let new = match after {
        Some(version) => {
            let comes_from = before.map(|_| Vec2::new(-0.5, top));
            sheet(&mut spread, version, Card { comes_from, ..plain(2, version.id, right, top, None) })
        }
        None => {
            let owed =
                format!("{} owes a revision, or the objection must be withdrawn.", rows.name(chosen.author));
            let card = Card { sheets: 0, ..plain(3, chosen.id, right, top, None) };
            spread.add(
                card,
                chosen.task.map_or(RowKey::Version(chosen.id), RowKey::Task),
                format!("No v{} yet", chosen.number + 1),
                vec![("prose", owed)],
            )
        }
    };
    let resting = if after.is_some() { new } else { old.unwrap_or(new) };
    sources.into_iter().for_each(|source| spread.link(source, resting, Some(Sign::Triangle), false));

    if let Some((version, old)) = before.zip(old) {
        let objection = version.objections.iter().rfind(|objection| objection.against.id == version.id);
        let rejection = version.review.as_ref().filter(|review| review.verdict == Verdict::Reject);
        let dispute = match (objection, rejection) {
            (Some(objection), _) => Some((
                Sign::Alarm,
                objection.by,
                if objection.withdrawal.is_some() { "objected, since withdrawn" } else { "objects" },
                &objection.reason,
            )),
            (_, rejection) => rejection.map(|review| (Sign::Cross, review.by, "rejected it", &review.check)),
        };
        match dispute {
            Some((sign, by, deed, reason)) => {
                let card = plain(4, version.id, -0.5, top + 1.0, Some(sign));
                let card = spread.add(
                    card,
                    RowKey::Version(version.id),
                    format!("{} {deed}", rows.name(by)),
                    vec![("prose", reason.clone())],
                );
                spread.link(old, card, Some(sign), true);
                spread.link(
                    card,
                    new,
                    Some(if after.is_some() { Sign::Diamond } else { Sign::Triangle }),
                    true,
                );
            }
            None => spread.link(old, new, Some(Sign::Diamond), true),
        }
    }
    if let Some(version) = after.filter(|version| version.reviewable) {
        let opens = RowKey::Version(version.id);
        let accepted = version.review.as_ref().filter(|review| review.verdict == Verdict::Accept);
        let challenge = rows.tasks.iter().rfind(|task| {
            task.brief == Brief::Challenge { version: version.id } && task.state == TaskState::Returned
        });
        let passed = challenge
            .and_then(|task| task.assignee)
            .filter(|_| version.objections.iter().all(|objection| objection.against.id != version.id))
            .map(|critic| ("accepted", format!("{} found no fault", rows.name(critic))));
        let card = plain(5, version.id, right, top + 1.0, accepted.map(|_| Sign::Tick));
        let review = match accepted {
            Some(review) => spread.add(
                card,
                opens,
                format!("{} accepted these exact bytes", rows.name(review.by)),
                passed.into_iter().chain([("prose", review.check.clone())]).collect(),
            ),
            None => spread.add(
                Card { sheets: 0, ..card },
                opens,
                "Not accepted".into(),
                passed
                    .into_iter()
                    .chain([("prose", "That takes someone who wrote no part of it.".into())])
                    .collect(),
            ),
        };
        spread.link(new, review, accepted.map(|_| Sign::Tick), accepted.is_some());
        let concluded = rows
            .conclusion
            .as_ref()
            .filter(|conclusion| conclusion.findings.iter().any(|finding| finding.version == version.id));
        let card = plain(6, version.id, right, top + 2.0, version.adoption.map(|_| Sign::Square));
        let title = version.adoption.map(|adoption| format!("{} adopted it", rows.name(adoption.by)));
        let adoption = match (title, concluded) {
            (Some(title), Some(conclusion)) => {
                let before = conclusion.replaces.as_ref().map(|before| ("", format!("Before: {before}")));
                let now = ("adopted", format!("Conclusion v{}: {}", conclusion.number, conclusion.headline));
                spread.add(
                    Card { sheets: conclusion.number, ..card },
                    RowKey::Conclusion,
                    title,
                    [now].into_iter().chain(before).collect(),
                )
            }
            (Some(title), None) => spread.add(card, opens, title, vec![]),
            (None, _) => spread.add(Card { sheets: 0, ..card }, opens, "Not adopted".into(), vec![]),
        };
        spread.link(review, adoption, version.adoption.map(|_| Sign::Square), version.adoption.is_some());
    }
    let more = newest.inputs.len() - inputs.len();
    let more = if more > 0 {
        format!(" Left out: {}, which selecting it lists.", wording::count(more, "earlier input"))
    } else {
        String::new()
    };
    Spread {
        focus: Vec2::new(0.0, top),
        remark: format!("{}, and what became of it.{more}", newest.title),
        ..spread
    }
}
