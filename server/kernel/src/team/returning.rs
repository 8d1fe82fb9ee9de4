//! New versions: a task's result, or an attached file.

use atelier_api::{
    Authority, Brief, Content, ContentKind, File, MemberId, Nature, TaskId, TaskState, Validity, VersionId,
    WallTime,
    command::{Attach, Done},
    wording,
};

use super::{Event, Hand, Quoted, Team, VersionRecord, notes, sources};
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
    pub sources: Vec<u64>,
    pub caveat: Option<String>,
    /// That module's own record of it.
    pub event: Option<crate::Event>,
}

pub(crate) fn done(goal: &Goal, hand: Hand, done: Done, quoted: &Quoted) -> Decided {
    let Done { task: id, content, lease, inputs, applies } = done;
    let team = &goal.team;
    team.may_return(hand.member, id)?;
    let task = &team[id];
    let held = task.lease().map(|held| (held.number, task.hold.and_then(|hold| hold.seat)));
    if held.map_or(lease.is_some(), |(number, seat)| {
        seat != hand.seat || lease.is_some_and(|lease| lease != number)
    }) {
        return Err(Refusal::LeaseLost);
    }
    let version = team.next_version();
    let mut gist = match (&task.request.brief, &content) {
        (Brief::Plan { experiments }, Content::Plan(plan)) => {
            plan::examine(goal, version, plan, *experiments)
        }
        (Brief::Analyse { .. }, Content::Analysis(analysis)) => {
            analysis::examine(goal, hand, version, analysis)
        }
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
        match team.validity(input) {
            Validity::Holds => {}
            validity => return Err(Refusal::NoLongerHolds { title: team[input].title(), validity }),
        }
        if task.output.is_some_and(|earlier| team.rests_on(input, earlier)) {
            let problem = format!("{} is, or rests on, the version that this replaces.", team[input].title());
            return Err(Refusal::invalid(problem, "Leave it out of the inputs."));
        }
    }
    // Each corrected entry makes one, which is no sign of a dispute that will not end.
    team.may_revise(task.output.filter(|&last| task.request.round.is_none() || !team[last].stale))?;
    let overtaken = task.output.into_iter().flat_map(|earlier| team.open_checks(earlier));
    Ok(hand_in(team, id, hand, Body::new(content), gist)
        .then_all(overtaken.map(|(task, _)| Event::Cancelled { task }))
        .then_all(notes::applying(team, applies)?)
        .creating(version.0))
}

/// A result under a lost lease is refused as the result, but the work is not thrown away.
pub(crate) fn draft_if_late(team: &Team, hand: Hand, done: &Done, now: WallTime) -> Option<Decided> {
    let task = team.task(done.task).ok().filter(|task| task.is_late(hand, done.lease, now))?;
    let body = Body::new(done.content.clone());
    let summary = match &done.content {
        Content::Finding(finding) => wording::excerpt(&finding.claim, limits::CLAIM_CHARS),
        _ => "It came after its lease had ended.".into(),
    };
    let gist = Gist {
        headline: "A late draft".into(),
        summary,
        authority: Authority::Unverified,
        inputs: vec![],
        sources: vec![],
        caveat: None,
        event: None,
    };
    let place = Place {
        task: None,
        name: format!("{} (late draft)", task.request.title),
        revises: None,
        draft: true,
    };
    let kept = record(team, place, hand, body, gist).creating(team.next_version().0);
    Some(Ok(Decision { kept_as_draft: true, ..kept }))
}

/// Records a task's result, which revises any earlier one.
pub(crate) fn hand_in(team: &Team, id: TaskId, hand: Hand, body: Body, mut gist: Gist) -> Decision {
    let task = &team[id];
    gist.inputs.extend(team.inputs(task));
    let place =
        Place { task: Some(id), name: task.request.title.clone(), revises: task.output, draft: false };
    record(team, place, hand, body, gist)
}

pub(crate) fn attach(team: &Team, by: Hand, Attach { file, revises, restricted }: Attach) -> Decided {
    if let Some(earlier) = revises {
        let version = team.version(earlier)?;
        if version.record.task.is_some() || version.record.draft || version.record.kind != ContentKind::File {
            return Err(Refusal::invalid(
                "That version is not an attachment.",
                "Return the task's result again.",
            ));
        }
        team.holds(earlier)?;
    }
    team.may_revise(revises)?;
    let gist = file_gist(&file)?;
    let place = Place { task: None, name: gist.headline.clone(), revises, draft: false };
    let first = revises.map_or(team.next_version(), |earlier| team.first_of(earlier));
    let restriction = restricted.then_some(Event::Restricted { first, by: by.member, lifted: false });
    Ok(record(team, place, by, Body::new(Content::File(file)), gist)
        .then_all(restriction)
        .creating(team.next_version().0))
}

/// Where a new version stands among the others.
struct Place {
    task: Option<TaskId>,
    name: String,
    revises: Option<VersionId>,
    draft: bool,
}

fn record(
    team: &Team,
    Place { task, name, revises, draft }: Place,
    hand: Hand,
    body: Body,
    gist: Gist,
) -> Decision {
    let Gist { headline, summary, authority, mut inputs, sources, caveat, event } = gist;
    inputs.sort();
    inputs.dedup();
    let record = VersionRecord {
        task,
        name,
        number: revises.map_or(1, |earlier| team[earlier].record.number + 1),
        revises,
        author: hand.member,
        seat: hand.seat,
        draft,
        kind: body.content.kind(),
        digest: body.digest.clone(),
        // Only a person's word is human-supplied.
        authority: if matches!(team[hand.member].nature, Nature::Agent | Nature::Model)
            && authority != Authority::Simulated
        {
            Authority::Unverified
        } else {
            authority
        },
        inputs,
        headline,
        summary,
        sources,
        caveat,
    };
    Decision::default().then_all(event).then(Event::Returned(record)).storing(body)
}

fn file_gist(file: &File) -> Result<Gist, Refusal> {
    let name = limits::line("name", &file.name, limits::TITLE_CHARS)?;
    let bytes = sources::decode(file)?;
    let size = bytes.len();
    limits::at_most("bytes in the file", size, limits::FILE_BYTES)?;
    Ok(Gist {
        summary: format!("{name}, {} kB", size.div_ceil(1000)),
        headline: name,
        authority: Authority::HumanSupplied,
        inputs: vec![],
        sources: vec![sources::fingerprint(bytes)],
        caveat: None,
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
    pub fn rests_on(&self, version: VersionId, basis: VersionId) -> bool {
        let (mut seen, mut next) = (std::collections::BTreeSet::new(), vec![basis]);
        while let Some(user) = next.pop() {
            if seen.insert(user) {
                next.extend(&self[user].used_by);
            }
        }
        seen.contains(&version)
    }
}
