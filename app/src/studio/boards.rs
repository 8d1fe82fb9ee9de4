//! The Work and Evidence scales: rows as cards, with their words.

use atelier_api::{
    Brief, ContentKind, Replica, RowKey, Standing, TaskId, TaskRow, TaskState, VersionId, VersionRow,
    command::Verdict, wording,
};
use atelier_scene::{
    Sign, Vec2,
    board::{Board, Card, Link, layered},
};

use crate::goal::standing_tone;

/// Failures and the selection are shown beyond this.
const MOST_TASKS: usize = 150;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spread {
    pub board: Board,
    /// For each of the board's cards.
    pub faces: Vec<Face>,
    /// The cell to look at first.
    pub focus: Vec2,
    /// What it shows, and what it leaves out.
    pub remark: String,
    /// With no cards: why, and what to do.
    pub vacancy: &'static str,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Face {
    pub opens: RowKey,
    pub title: String,
    /// Each with its tone.
    pub lines: Vec<(&'static str, String)>,
}

impl Spread {
    fn new(card_size: [f32; 2], column_gap: f32) -> Self {
        Self {
            board: Board { card_size: card_size.into(), column_gap, ..Default::default() },
            ..Default::default()
        }
    }

    fn add(&mut self, card: Card, opens: RowKey, title: String, lines: Vec<(&'static str, String)>) -> usize {
        self.board.cards.push(card);
        self.faces.push(Face { opens, title, lines });
        self.faces.len() - 1
    }

    fn link(&mut self, from: usize, to: usize, sign: Option<Sign>, lit: bool) {
        self.board.links.push(Link { from, to, sign, lit });
    }
}

pub fn sign_of(standing: Standing) -> Option<Sign> {
    match standing {
        Standing::Contested | Standing::Stale | Standing::Doubted => Some(Sign::Alarm),
        Standing::Rejected => Some(Sign::Cross),
        Standing::Accepted => Some(Sign::Tick),
        Standing::Adopted => Some(Sign::Square),
        Standing::Unreviewed => Some(Sign::Diamond),
        Standing::Recorded | Standing::Draft | Standing::Superseded => None,
    }
}

fn has_failed(task: &TaskRow) -> bool {
    matches!(task.state, TaskState::Failed | TaskState::Lapsed)
}

/// A challenge or a review is shown on the task whose result it checks.
fn host_of(rows: &Replica, task: &TaskRow) -> TaskId {
    match task.brief {
        Brief::Challenge { version } | Brief::Review { version } => {
            rows.version(version).and_then(|version| version.task)
        }
        _ => None,
    }
    .unwrap_or(task.id)
}

fn task_in_focus(rows: &Replica, subject: Option<RowKey>) -> Option<TaskId> {
    match subject? {
        RowKey::Task(id) => rows.task(id).map(|task| host_of(rows, task)),
        RowKey::Version(id) => rows.version(id)?.task,
        RowKey::Member(id) => {
            let theirs =
                rows.tasks.iter().filter(|task| task.assignee == Some(id) && task.brief != Brief::Question);
            theirs.max_by_key(|task| (has_failed(task), task.state.is_owed())).map(|task| host_of(rows, task))
        }
        RowKey::Conclusion => rows.version(rows.conclusion.as_ref()?.findings.last()?.version)?.task,
        _ => None,
    }
}

pub fn work(
    rows: &Replica,
    (subject, held): (Option<RowKey>, Option<RowKey>),
    everything: bool,
    narrow: bool,
) -> Spread {
    let is_a_check = |task: &&TaskRow| matches!(task.brief, Brief::Challenge { .. } | Brief::Review { .. });
    let (checks, mut tasks): (Vec<_>, Vec<_>) =
        rows.tasks.iter().filter(|task| task.brief != Brief::Question).partition(is_a_check);
    let checks: Vec<_> = checks.into_iter().map(|check| (host_of(rows, check), check)).collect();
    let checks_of = |id: TaskId| checks.iter().filter(move |(host, _)| *host == id).map(|(_, check)| *check);
    let output = |task: &TaskRow| rows.version(task.output?);
    let failing = |task: &TaskRow| has_failed(task) || checks_of(task.id).any(has_failed);

    let focus = task_in_focus(rows, subject);
    let mut path: Vec<_> = focus.into_iter().collect();
    for task in tasks.iter().rev() {
        path.extend(path.contains(&task.id).then_some(&task.after).into_iter().flatten());
    }
    let is_current = |task: &TaskRow| {
        task.state.is_owed()
            || output(task)
                .is_some_and(|version| !matches!(sign_of(version.standing), None | Some(Sign::Square)))
    };
    let needed: Vec<_> = tasks
        .iter()
        .filter(|task| is_current(task) || Some(task.id) == focus || Some(RowKey::Task(task.id)) == held)
        .flat_map(|task| task.after.iter().chain([&task.id]))
        .collect();
    let on_hand = tasks.len();
    tasks.retain(|task| everything || needed.contains(&&task.id));
    let settled = on_hand - tasks.len();
    let mut surplus = tasks.len().saturating_sub(MOST_TASKS);
    tasks.retain(|task| {
        surplus == 0 || failing(task) || path.contains(&task.id) || {
            surplus -= 1;
            false
        }
    });

    let index = |id: &TaskId| tasks.binary_search_by_key(id, |task| task.id).ok();
    // What a result used or a check ordered, with no recorded dependency between the two tasks.
    let exchanges = |task: &TaskRow| {
        let used = output(task)
            .into_iter()
            .flat_map(|version| &version.inputs)
            .filter_map(|input| rows.version(input.id)?.task);
        let ordered = checks_of(task.id).flat_map(|check| check.after.iter().copied());
        used.chain(ordered)
            .filter(|other| !task.after.contains(other))
            .filter_map(|other| index(&other))
            .collect::<Vec<_>>()
    };
    let parents: Vec<Vec<_>> =
        tasks.iter().map(|task| task.after.iter().filter_map(index).collect()).collect();
    let partners: Vec<_> = tasks.iter().map(|task| exchanges(task)).collect();
    let mut above = parents.clone();
    for (this, other) in
        partners.iter().enumerate().flat_map(|(this, others)| others.iter().map(move |&other| (this, other)))
    {
        // Beside its partner, not below, which would read as a cause.
        above[this.max(other)].extend(&parents[this.min(other)]);
    }
    let columns = if narrow { 2 } else { ((tasks.len() as f32).sqrt() as usize * 3 / 4).max(3) | 1 };

    let mut spread =
        if narrow { Spread::new([172.0, 132.0], 16.0) } else { Spread::new([240.0, 112.0], 32.0) };
    for (task, cell) in tasks.iter().zip(layered(&above, columns)) {
        let (tone, sign) = match task.state {
            _ if failing(task) => ("problem", Some(Sign::Cross)),
            TaskState::Running => ("active", Some(Sign::Diamond)),
            _ => ("", output(task).and_then(|version| sign_of(version.standing))),
        };
        let state = (task.state != TaskState::Returned).then(|| (tone, task.status.clone()));
        let result = output(task).map(|version| {
            (standing_tone(version.standing), format!("v{} · {}", version.number, version.standing.label()))
        });
        let check = checks_of(task.id).find(|check| check.state.is_owed()).map(|check| {
            let kind = if matches!(check.brief, Brief::Review { .. }) { "review" } else { "challenge" };
            let who = check.assignee.map_or("Anyone", |member| rows.name(member));
            if has_failed(check) {
                ("problem", format!("{who}'s {kind} failed"))
            } else {
                ("", format!("{who} owes a {kind}"))
            }
        });
        let card = Card {
            key: task.id.0.into(),
            cell,
            sign,
            sheets: output(task).map_or(1, |version| version.number),
            comes_from: None,
            dim: focus.is_some()
                && !path.contains(&task.id)
                && !matches!(sign, Some(Sign::Cross | Sign::Alarm)),
            selected: Some(task.id) == focus,
        };
        let lines = [Some(("", rows.parties(task))), state, result, check].into_iter().flatten().collect();
        spread.add(card, RowKey::Task(task.id), task.title.clone(), lines);
    }
    for (to, task) in tasks.iter().enumerate() {
        parents[to]
            .iter()
            .for_each(|&from| spread.link(from, to, Some(Sign::Triangle), path.contains(&task.id)));
        partners[to].iter().for_each(|&other| spread.link(to.min(other), to.max(other), None, false));
    }
    let first = focus
        .and_then(|id| index(&id))
        .or(tasks.iter().position(|task| failing(task)))
        .or(tasks.iter().position(|task| is_current(task)));
    spread.focus = first.map_or(Vec2::ZERO, |card| spread.board.cards[card].cell);

    let older = rows.tasks.last().map_or(0, |newest| newest.id.0 as usize - rows.tasks.len());
    let omitted = [
        (settled, "settled"),
        (on_hand - settled - tasks.len(), "more, for want of room"),
        (older, "older, which are in Replay"),
    ];
    let omitted: Vec<_> = omitted
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"))
        .collect();
    let shown = wording::count(tasks.len(), "task");
    spread.vacancy = match (tasks.len(), settled) {
        (0, 0) => "There is no work yet. New task asks someone for some.",
        (0, _) => "No work is under way. Show everything has what is settled.",
        _ => "",
    };
    spread.remark = if omitted.is_empty() {
        format!("{shown}.")
    } else {
        format!("{shown}. Left out: {}.", omitted.join("; "))
    };
    spread
}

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
                    Some(Sign::Diamond).filter(|_| after.is_some()).or(Some(Sign::Triangle)),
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
