//! The Work scale: tasks, under those that they wait for.

use atelier_api::{Brief, Replica, RowKey, TaskId, TaskRow, TaskState, wording};
use atelier_scene::{
    Sign, Vec2,
    board::{Card, layered},
};

use super::{Spread, has_failed, host_of, sign_of, task_in_focus};
use crate::goal::standing_tone;

/// Failures and the selection are shown beyond this.
const MOST_TASKS: usize = 150;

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
