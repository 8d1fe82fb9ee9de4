//! New versions: a task's result, or an attached file.

use atelier_api::{
    Authority, Brief, Content, File, MemberId, Origin, TaskId, TaskState, Validity, VersionId,
    command::{Attach, Done},
};

use super::{Event, Quoted, Team, VersionRecord, notes, sources};
use crate::{
    Body, Goal, Refusal, analysis,
    decision::{Decided, Decision},
    limits, plan,
};

/// What the kernel keeps of a body, as the module that understands it sees it.
pub(crate) struct Gist {
    pub headline: String,
    pub summary: String,
    pub authority: Authority,
    /// Versions that the body itself names.
    pub inputs: Vec<VersionId>,
    pub sources: Vec<Origin>,
    /// That module's own record of it.
    pub event: Option<crate::Event>,
}

pub(crate) fn done(goal: &Goal, by: MemberId, done: Done, quoted: &Quoted) -> Decided {
    let Done { task: id, content, inputs, applies } = done;
    let team = &goal.team;
    team.may_return(by, id)?;
    let task = &team[id];
    let version = team.next_version();
    let mut gist = match (&task.request.brief, &content) {
        (Brief::Plan { experiments }, Content::Plan(plan)) => {
            plan::examine(goal, version, plan, *experiments)
        }
        (Brief::Analyse, Content::Analysis(analysis)) => analysis::examine(goal, version, analysis),
        (Brief::Work { .. }, Content::Finding(finding)) => sources::examine(team, finding, quoted),
        (Brief::Work { .. }, Content::File(file)) => file_gist(file),
        _ => {
            Err(Refusal::invalid("That is not the kind of result that the task asks for.", "Read its brief."))
        }
    }?;
    limits::at_most("inputs", inputs.len(), limits::REFERENCES)?;
    gist.inputs.extend(inputs);
    for &input in &gist.inputs {
        team.version(input)?;
        if let validity @ (Validity::Superseded | Validity::InputChanged) = team.validity(input) {
            return Err(Refusal::NoLongerHolds { title: team[input].title(), validity });
        }
        if task.output.is_some_and(|earlier| team.rests_on(input, earlier)) {
            let problem = format!("{} is, or rests on, the version that this replaces.", team[input].title());
            return Err(Refusal::invalid(problem, "Leave it out of the inputs."));
        }
    }
    team.may_revise(task.output)?;
    let overtaken = task.output.into_iter().flat_map(|earlier| team.open_checks(earlier));
    Ok(hand_in(team, id, Body::new(content), gist)
        .then_all(overtaken.map(|(task, _)| Event::Cancelled { task }))
        .then_all(notes::applying(team, applies)?)
        .creating(version.0))
}

/// Records a task's result, which revises any earlier one.
pub(crate) fn hand_in(team: &Team, id: TaskId, body: Body, mut gist: Gist) -> Decision {
    let task = &team[id];
    gist.inputs.extend(team.inputs(task));
    let place = Place { task: Some(id), name: task.request.title.clone(), revises: task.output };
    record(team, place, team.assignee(task), body, gist)
}

pub(crate) fn attach(team: &Team, by: MemberId, Attach { file, revises }: Attach) -> Decided {
    if let Some(earlier) = revises {
        let version = team.version(earlier)?;
        if version.record.task.is_some() || version.record.authority != Authority::HumanSupplied {
            return Err(Refusal::invalid(
                "That version is not an attachment.",
                "Return the task's result again.",
            ));
        }
        team.holds(earlier)?;
    }
    team.may_revise(revises)?;
    let gist = file_gist(&file)?;
    let place = Place { task: None, name: gist.headline.clone(), revises };
    Ok(record(team, place, by, Body::new(Content::File(file)), gist).creating(team.next_version().0))
}

/// Where a new version stands among the others.
struct Place {
    task: Option<TaskId>,
    name: String,
    revises: Option<VersionId>,
}

fn record(
    team: &Team,
    Place { task, name, revises }: Place,
    author: MemberId,
    body: Body,
    gist: Gist,
) -> Decision {
    let Gist { headline, summary, authority, mut inputs, sources, event } = gist;
    inputs.sort();
    inputs.dedup();
    let record = VersionRecord {
        task,
        name,
        number: revises.map_or(1, |earlier| team[earlier].record.number + 1),
        revises,
        author,
        kind: body.content.kind(),
        digest: body.digest.clone(),
        authority,
        inputs,
        headline,
        summary,
        sources,
    };
    Decision::default().then_all(event).then(Event::Returned(record)).storing(body)
}

fn file_gist(file: &File) -> Result<Gist, Refusal> {
    let name = limits::line("name", &file.name, limits::TITLE_CHARS)?;
    let size = sources::decode(file)?.len();
    limits::at_most("bytes in the file", size, limits::FILE_BYTES)?;
    Ok(Gist {
        summary: format!("{name}, {} kB", size.div_ceil(1000)),
        headline: name,
        authority: Authority::HumanSupplied,
        inputs: vec![],
        sources: vec![],
        event: None,
    })
}

impl Team {
    /// A person may also revise work that nobody has sent back.
    pub fn may_return(&self, by: MemberId, id: TaskId) -> Result<(), Refusal> {
        let task = self.task(id)?;
        let revisable = matches!(task.request.brief, Brief::Work { .. })
            && task.state == TaskState::Returned
            && self.assignee(task) == by;
        match self.blocker(task) {
            Some(_) if revisable => Err(Refusal::TaskNotOpen { state: TaskState::Blocked }),
            None if revisable => Ok(()),
            _ => self.workable(by, id).map(drop),
        }
    }

    fn may_revise(&self, earlier: Option<VersionId>) -> Result<(), Refusal> {
        let count = earlier.map_or(0, |earlier| self[earlier].record.number) + 1;
        limits::at_most("versions of one artifact", count as usize, limits::VERSIONS_OF_AN_ARTIFACT as usize)
    }

    /// Whether `version` is `basis`, or would go stale if `basis` were replaced.
    fn rests_on(&self, version: VersionId, basis: VersionId) -> bool {
        let (mut seen, mut next) = (std::collections::BTreeSet::new(), vec![basis]);
        while let Some(user) = next.pop() {
            if seen.insert(user) {
                next.extend(&self[user].used_by);
            }
        }
        seen.contains(&version)
    }
}
