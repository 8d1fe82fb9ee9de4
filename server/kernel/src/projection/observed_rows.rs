//! Observed members' status, needs and moments.

use atelier_api::{
    Activity, Deed, IngestRow, Liveness, Mark, MemberId, Need, NeedKind, RowKey, command::RevokeIngest,
};

use super::{View, moments::Draft};
use crate::{Goal, OWNER, observed::Event};

impl View<'_> {
    pub(super) fn observed_status(&self, member: MemberId) -> Option<(Activity, String)> {
        let last = &self.goal.watched.members.get(&member)?.last;
        let activity = match last.status {
            Liveness::Working => Activity::Working,
            Liveness::Waiting => Activity::Waiting,
            Liveness::Idle if last.failed => Activity::Failed,
            _ => Activity::Idle,
        };
        Some((activity, last.words()))
    }

    pub(super) fn observed_needs(&self) -> impl Iterator<Item = Need> {
        let waiting =
            self.goal.watched.members.iter().filter(|(_, seen)| seen.last.status == Liveness::Waiting);
        waiting.filter(|_| self.audience == OWNER).map(|(&member, seen)| Need {
            kind: NeedKind::Attend,
            from: Some(member),
            seq: 0,
            reason: format!("{} is waiting for you in its terminal", self.team[member].name),
            detail: format!(
                "It asks to use {}. Answer it there.",
                seen.last.tool.as_deref().unwrap_or("a tool")
            ),
            subject: RowKey::Member(member),
            choices: vec![],
        })
    }

    pub(super) fn ingest_rows(&self) -> Vec<IngestRow> {
        let mut all: Vec<_> = self.goal.access.ingests.values().filter(|_| self.audience == OWNER).collect();
        all.sort_by_key(|ingest| ingest.id);
        let effect = "What it sends is refused from now on. What it has sent stays.";
        let revoke =
            |ingest| self.offer("Revoke", effect, None, RevokeIngest { ingest }).into_iter().collect();
        all.into_iter()
            .map(|it| IngestRow { id: it.id, name: it.name.clone(), actions: revoke(it.id) })
            .collect()
    }
}

pub(super) fn describe(Goal { team, .. }: &Goal, event: &Event) -> Option<Draft> {
    let &Event::Exchanged { deed, from, to, ref glimpse } = event else { return None };
    let other = to.map_or("", |to| &team[to].name);
    let (mark, caption, words) = match deed {
        Deed::Delegated => (Mark::Request, "Delegated", format!("delegated to {other}")),
        Deed::HandedOver => (Mark::Request, "Handed over", format!("handed over to {other}")),
        Deed::Finished => (Mark::Step, "Finished", format!("finished its run for {other}")),
        Deed::Failed => (Mark::Failure, "Failed", "reported a failed run".into()),
    };
    let caveat = if deed == Deed::Finished { " Nobody has reviewed what it gave back." } else { "" };
    let draft = Draft::new(team, mark, from, words, RowKey::Member(from)).to(to).caption(caption);
    Some(draft.detail(format!("Observed through {}.{caveat}", glimpse.source())))
}
