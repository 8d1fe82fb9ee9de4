//! The chat's open turns and proposals, and the models that wait for the owner.

use atelier_api::{
    Action, Activity, ChatRow, Halt, MemberId, Need, NeedKind, Presence, ProposalRow, Role, RowKey, TurnRow,
    command::{Confirm, Continue, Dismiss, SetPresence, StopReply},
};

use super::View;
use crate::{OWNER, Turn};

impl View<'_> {
    pub(super) fn chat_row(&self) -> ChatRow {
        let (models, chat) = (&self.goal.models, &self.goal.models.chat);
        let turn = |(place, &Turn { note, by, since, stopping }): (usize, &Turn)| {
            let halted = chat
                .assistant
                .filter(|_| place == 0)
                .and_then(|member| Some((member, &models.halt(member)?.0)));
            let stop = self.offer(
                if place == 0 { "Stop" } else { "Take back" },
                "Only this reply ends. The team works on.",
                None,
                StopReply { note },
            );
            let go_on = halted.and_then(|(member, halt)| self.continuing(member, halt));
            let (halt, actions) =
                (halted.map(|(_, halt)| halt.clone()), go_on.into_iter().chain(stop).collect());
            TurnRow { note, by, since, stopping, halt, actions }
        };
        let proposals = chat.proposals.iter().map(|(&proposal, open)| {
            let offers = [
                self.offer("Confirm", open.change.effect(), None, Confirm { proposal }),
                self.offer("Dismiss", "Nothing changes.", None, Dismiss { proposal }),
            ];
            ProposalRow {
                id: proposal,
                turn: open.turn,
                title: open.change.title().into(),
                facts: open.change.facts(self.goal),
                actions: offers.into_iter().flatten().collect(),
            }
        });
        ChatRow {
            turns: chat.turns.iter().enumerate().map(turn).collect(),
            proposals: proposals.collect(),
            ledgers: chat.ledgers,
        }
    }

    fn continuing(&self, member: MemberId, halt: &Halt) -> Option<Action> {
        let (label, effect) = match halt.at_budget {
            true => ("Continue", "It gets its budget again, and repeats nothing."),
            false => ("Try again", "It goes on from where it stopped."),
        };
        self.offer(label, effect, None, Continue { member })
    }

    pub(super) fn model_needs(&self) -> impl Iterator<Item = Need> {
        let seated = self.goal.models.hosted.iter().filter(|&(&member, _)| {
            self.audience == OWNER
                && self.team[member].role != Role::Assistant
                && self.team[member].presence.is_in()
        });
        seated.filter_map(|(&member, hosted)| {
            let (halt, seq) = hosted.halt.as_ref()?;
            let effect = match self.team[member].role {
                Role::Contributor => "It leaves, and its work stays.".into(),
                role => format!("It leaves, and the {role:?}'s seat goes back to whoever had it."),
            };
            let removal =
                self.offer("Remove", &effect, None, SetPresence { member, presence: Presence::Kicked });
            Some(Need {
                kind: NeedKind::Attend,
                from: Some(member),
                seq: *seq,
                reason: format!(
                    "{} {}",
                    self.team[member].name,
                    if halt.at_budget { "has used its budget" } else { "has stopped" }
                ),
                detail: halt.reason.clone(),
                subject: RowKey::Member(member),
                choices: self.continuing(member, halt).into_iter().chain(removal).collect(),
            })
        })
    }

    /// What a model is doing, where its tasks do not say.
    pub(super) fn model_status(&self, member: MemberId) -> Option<(Activity, &'static str)> {
        match self
            .goal
            .models
            .halt(member)
            .filter(|_| self.goal.course.ending.is_none() || self.goal.turn_of(member).is_some())
        {
            Some((halt, _)) if halt.at_budget => Some((Activity::Waiting, "At its budget")),
            Some(_) => Some((Activity::Failed, "Stopped")),
            None => self.goal.turn_of(member).map(|_| (Activity::Working, "Replying")),
        }
    }
}
