//! Under any mix of people's acts and the team's own: a snapshot plus its frames equals a fresh
//! snapshot, the log alone gives the same state, and whatever is offered can be done.

use std::collections::BTreeSet;

use atelier::{headless::Headless, intake};
use atelier_api::{
    Capability, Command, Content, ContentKind, Fault, File, Finding, Halt, Invite, MemberId, Nature, NoteId,
    Origin, Patched, Permission, Phase, Presence, Replica, Role, Source, Standing, command::*,
};
use atelier_kernel::{
    Changes, Commit, Entrant, Goal, Input, ModelInput, OWNER, Recruit, Reply,
    checkpoint::{Restoring, Saved},
    digest,
};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;

use crate::support::snar;

struct World {
    run: Headless,
    /// One for each member who has joined.
    replicas: Vec<Replica>,
    replayed: Goal,
}

impl World {
    fn new(kind: usize) -> Self {
        let mut file =
            [json!({"title": "A question"}), snar(60, 1.0), crate::science::bench::goal(20)][kind].clone();
        if kind == 1 {
            file["lab"]["faults"] = json!([&Fault::ON_THE_FLOOR[..], &[Fault::DetectorDrift]].concat());
            file["policy"] = json!({"rules": [{"then": "ask", "spend": "experiments", "above": 15}]});
        }
        let (run, first) = Headless::start(intake::found(&serde_json::from_value(file).unwrap()).unwrap());
        let mut world = Self { replayed: Goal::blank(run.goal.id().clone()), replicas: vec![], run };
        world.check(first);
        world
    }

    fn check(&mut self, commit: Commit) {
        let goal = &self.run.goal;
        for replica in &mut self.replicas {
            let view = goal.view(replica.viewer());
            assert_eq!(
                replica.patch(view.frame(commit.follows(), commit.changes.rows.iter().copied(), vec![])),
                Patched::Applied
            );
            assert_eq!(*replica, view.snapshot(), "after {:?}", commit.events);
        }
        for member in goal.view(OWNER).snapshot().members {
            let watched = member.nature == Nature::Person || member.role == Role::Critic;
            if watched && self.replicas.iter().all(|replica| replica.viewer() != member.id) {
                self.replicas.push(goal.view(member.id).snapshot());
            }
        }
        for event in &commit.events {
            let stored = serde_json::from_str(&serde_json::to_string(event).unwrap()).unwrap();
            self.replayed.apply(&stored, commit.at, &mut Changes::default());
        }
    }

    fn attempt(&mut self, input: Input) -> bool {
        self.run.execute(input).map(|commit| self.check(commit)).is_ok()
    }

    fn advance(&mut self) -> bool {
        self.run.advance().unwrap().map(|commit| self.check(commit)).is_some()
    }

    /// A person's side of the chat, or the server's side of a model's work.
    fn converse(&mut self, rows: &Replica, kind: u8, which: usize) {
        let (chat, turn) = (&rows.chat, rows.chat.turns.first().map(|turn| turn.note));
        let offered = chat
            .turns
            .iter()
            .flat_map(|turn| &turn.actions)
            .chain(chat.proposals.iter().flat_map(|open| &open.actions));
        let offered: Vec<_> = offered.map(|action| action.command.clone()).collect();
        let running = self.run.goal.running_models().last();
        let change = [
            json!({"ask": {"title": format!("Work {which}")}}),
            json!({"revise": {"experiments": which % 80}}),
        ][which % 2]
            .clone();
        let input = match (kind % 7, turn, running) {
            (0 | 1, ..) if !offered.is_empty() => {
                return assert!(
                    self.attempt(Input::command(rows.viewer(), offered[which % offered.len()].clone()))
                );
            }
            (2 | 3, Some(turn), _) => {
                ModelInput::Propose { turn, change: serde_json::from_value(change).unwrap() }
            }
            (4, Some(turn), _) => {
                ModelInput::Reply(Reply { turn, text: "Yes".into(), tag: None, ledgers: None })
            }
            (5, _, Some(member)) => {
                let halt = Halt { at_budget: which.is_multiple_of(2), reason: "Why".into() };
                ModelInput::Halt { member, turn: None, halt, ledgers: None }
            }
            (6, ..) if which.is_multiple_of(4) => {
                let (profile, role) = ("Critic".into(), Role::Critic);
                ModelInput::Add(Recruit {
                    by: OWNER,
                    name: None,
                    profile,
                    role,
                    may: Permission::ALL.into(),
                    judges: true,
                })
            }
            _ => {
                self.attempt(Input::command(
                    rows.viewer(),
                    atelier_api::command::Say { text: "Well?".into() },
                ));
                return;
            }
        };
        self.attempt(Input::Model(input));
    }

    fn play(&mut self, kind: u8, who: usize, which: usize) {
        let people: Vec<_> = self
            .replicas
            .iter()
            .filter(|rows| rows.member(rows.viewer()).unwrap().nature == Nature::Person)
            .collect();
        let (rows, other) = (people[who % people.len()].clone(), people[which % people.len()].viewer());
        let me = rows.viewer();
        if !rows.member(me).unwrap().presence.is_in() {
            return;
        }
        let pick = |count: usize| which % count.max(1);
        let command: Command = match kind {
            0..30 => return (0..which % 24).for_each(|_| _ = self.advance()),
            30..33 if people.len() < 4 => {
                let (token, invite) = (
                    digest(&which.to_le_bytes()),
                    Invite { name: format!("guest {which}"), ..Default::default() },
                );
                self.attempt(Input::Invite { by: OWNER, token: token.clone(), invite });
                self.attempt(Input::Join { invitation: token, entrant: Entrant::Person });
                return;
            }
            33..62 if !rows.sheets.is_empty() && !who.is_multiple_of(5) => {
                let sheet = &rows.sheets
                    [if who.is_multiple_of(4) { pick(rows.sheets.len()) } else { rows.sheets.len() - 1 }];
                let result = |place: usize| {
                    [json!(which % 97), json!("failed"), json!(""), json!(who)][(which + place) % 9 / 2 % 4]
                        .clone()
                };
                let entries: Vec<_> = sheet
                    .runs
                    .iter()
                    .zip(0..)
                    .skip(who % 2)
                    .map(|(run, place)| json!({"run": run.id, "result": result(place)}))
                    .collect();
                serde_json::from_value(
                    json!({"enter": {"entries": entries, "go_on": which.is_multiple_of(4)}}),
                )
                .unwrap()
            }
            _ if who.is_multiple_of(11) => return self.converse(&rows, kind, which),
            65 if rows.conclusion.is_some() => AskAgain {
                version: rows.conclusion.as_ref().unwrap().findings[0].version,
                reason: "Again".into(),
            }
            .into(),
            30..45 => {
                let after = rows
                    .tasks
                    .get(pick(rows.tasks.len()))
                    .map(|task| task.id)
                    .filter(|_| who.is_multiple_of(3));
                Ask {
                    to: (!who.is_multiple_of(7)).then_some(other),
                    scope: vec![],
                    title: "Work".into(),
                    detail: String::new(),
                    after: after.into_iter().collect(),
                    applies: None,
                }
                .into()
            }
            45..62 => {
                let tasks: Vec<_> = rows.tasks.iter().filter(|task| task.returnable).collect();
                let Some(task) = tasks.get(pick(tasks.len())) else { return };
                let input = rows.versions.get(pick(rows.versions.len())).filter(|_| who.is_multiple_of(2));
                let sources = vec![Source {
                    origin: Origin::Doi(format!("10.1/{}", which % 3)),
                    quotation: "q".into(),
                }];
                let content = Content::Finding(Finding {
                    claim: format!("Claim {which}"),
                    sources,
                    ..Default::default()
                });
                Done {
                    task: task.id,
                    content,
                    lease: None,
                    inputs: input.map(|v| v.id).into_iter().collect(),
                    applies: rows.notes.last().map(|n| n.id),
                }
                .into()
            }
            62..66 => {
                let revises = rows
                    .versions
                    .iter()
                    .rfind(|version| version.kind == ContentKind::File && who.is_multiple_of(2))
                    .map(|v| v.id);
                Attach {
                    file: File { name: "a.txt".into(), base64: "YQ==".into() },
                    revises,
                    restricted: false,
                }
                .into()
            }
            66 => Operate {
                capability: Capability::DIRECT[which % 4],
                device: None,
                ml: None,
                celsius: (which % 4 == 2).then_some(80.0),
                minutes: None,
                rehearse_only: who.is_multiple_of(3),
                rehearsal: None,
            }
            .into(),
            67..69 => Note {
                text: "Hello".into(),
                to: Some(other),
                cites: None,
                reply_to: rows.notes.last().map(|note| note.id),
            }
            .into(),
            69 if who.is_multiple_of(3) => {
                let presence = [Presence::Paused, Presence::Active, Presence::Kicked][which % 3];
                self.attempt(Input::command(OWNER, SetPresence { member: me, presence }));
                return;
            }
            69..70 => MarkRead { through: NoteId(1) }.into(),
            _ => {
                let on_rows = rows
                    .versions
                    .iter()
                    .flat_map(|v| &v.actions)
                    .chain(rows.goal.needs.iter().flat_map(|need| &need.choices));
                let rare = rows
                    .goal
                    .actions
                    .iter()
                    .chain(rows.tasks.iter().flat_map(|t| &t.actions))
                    .chain(rows.members.iter().flat_map(|m| &m.actions));
                let ends = |command: &Command| matches!(command, Command::Stop(_) | Command::Complete(_));
                let offered: Vec<_> = on_rows
                    .chain(rare.filter(|_| kind > 92))
                    .filter(|action| !ends(&action.command) || who == 0)
                    .collect();
                let Some(mut command) = offered.get(pick(offered.len())).map(|action| action.command.clone())
                else {
                    return;
                };
                command.words_mut().into_iter().for_each(|words| *words = "Because".into());
                return assert!(
                    self.attempt(Input::command(me, command.clone())),
                    "{command:?} was offered and refused"
                );
            }
        };
        self.attempt(Input::command(me, command));
    }

    fn audit(&mut self) {
        while self.advance() {}
        let rows = self.run.snapshot();
        assert_eq!(self.replayed.view(OWNER).snapshot(), rows);
        let Saved { root, new_pages } = self.replayed.save();
        let restored = Restoring::new(&root).unwrap().finish(&new_pages.into_iter().collect()).unwrap();
        assert_eq!(restored.view(OWNER).snapshot(), rows);
        for version in &rows.versions {
            let labels: BTreeSet<_> = version.actions.iter().map(|action| &action.label).collect();
            assert_eq!(labels.len(), version.actions.len(), "buttons go by their labels");
            assert!(version.review.as_ref().is_none_or(|review| review.by != version.author));
            assert!(
                version.standing != Standing::Adopted
                    || version.objections.iter().all(|o| o.withdrawal.is_some())
            );
        }
        let by_choice =
            rows.goal.reason.as_ref().is_some_and(|why| why.contains("declined") || why.contains("rejected"));
        assert!(rows.goal.phase != Phase::Problem || by_choice, "{:?}", rows.goal.reason);
        let needed = |member: MemberId| !self.run.goal.view(member).needs().is_empty();
        let on_offer = rows.tasks.iter().any(|task| task.state.is_owed() && task.assignee.is_none());
        let held_back = rows.members.iter().any(|member| member.presence == Presence::Paused);
        let idle = on_offer || held_back || matches!(rows.goal.phase, Phase::Completed | Phase::Paused);
        assert!(
            idle || rows.members.iter().any(|member| needed(member.id)),
            "it waits for nobody: {:#?}",
            rows.tasks
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: std::env::var("PROPTEST_CASES").map_or(60, |cases| cases.parse().unwrap()), rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 0, ..Default::default() })]

    #[test]
    fn frames_add_up_to_snapshots(kind in 0..3usize, steps in prop::collection::vec((0..100u8, 0..60usize, 0..1000usize), 20..260)) {
        let mut world = World::new(kind);
        steps.into_iter().for_each(|(kind, who, which)| world.play(kind, who, which));
        world.audit();
    }
}
