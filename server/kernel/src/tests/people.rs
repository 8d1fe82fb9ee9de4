use atelier_api::{
    Content, File, Finding, Invite, NoteId, NoteStatus, ObjectionId, Origin, Outcome, Source, Standing,
    TaskId, TaskState, Validity, command::*,
};
use base64::{Engine, prelude::BASE64_STANDARD};

use super::*;
use crate::{Entrant, digest};

const AUTHOR: MemberId = MemberId(2);
const REVIEWER: MemberId = MemberId(3);

fn team_of(guests: &[&str]) -> Play {
    let mut play = Play::new(Charter { title: "A question".into(), ..Default::default() });
    guests.iter().for_each(|name| play.admit(name));
    play
}

fn three() -> Play {
    team_of(&["author", "reviewer"])
}

fn finding(claim: &str, sources: Vec<Source>) -> Content {
    Content::Finding(Finding { claim: claim.into(), sources, ..Default::default() })
}

fn file(text: &str) -> File {
    File { name: "paper.txt".into(), base64: BASE64_STANDARD.encode(text) }
}

fn review(version: VersionId, verdict: Verdict) -> Review {
    Review { version, verdict, check: "Read it".into() }
}

fn object(version: VersionId) -> Object {
    Object { version, reason: "It is wrong".into(), evidence: vec![], applies: None }
}

fn withdraw(objection: u32) -> Withdraw {
    Withdraw { objection: ObjectionId(objection), reason: "Answered".into() }
}

impl Play {
    fn admit(&mut self, name: &str) {
        let (token, invite) = (digest(name.as_bytes()), Invite { name: name.into(), ..Default::default() });
        self.input(Input::Invite { by: OWNER, token: token.clone(), invite }).unwrap();
        self.input(Input::Join { invitation: token.clone(), entrant: Entrant::Person }).unwrap();
        assert_eq!(
            self.input(Input::Join { invitation: token, entrant: Entrant::Person }),
            Err(Refusal::InvitationVoid)
        );
    }

    fn ask(&mut self, to: MemberId, after: &[TaskId]) -> TaskId {
        let ask = Ask {
            to: Some(to),
            scope: vec![],
            title: "Work".into(),
            detail: String::new(),
            after: after.into(),
            applies: None,
        };
        TaskId(self.act(OWNER, ask).unwrap())
    }

    fn hand_in(&mut self, by: MemberId, task: TaskId, content: Content) -> Result<VersionId, Refusal> {
        self.act(by, Done::with(task, content)).map(VersionId)
    }

    fn claim(&mut self, task: TaskId, claim: &str) -> VersionId {
        self.hand_in(AUTHOR, task, finding(claim, vec![])).unwrap()
    }

    fn accept_and_adopt(&mut self, version: VersionId) {
        self.act(REVIEWER, review(version, Verdict::Accept)).unwrap();
        self.act(OWNER, Adopt { version }).unwrap();
    }

    fn state(&self, task: TaskId) -> TaskState {
        self.rows().task(task).unwrap().state
    }
}

#[test]
fn only_a_non_author_accepts_and_only_the_requester_adopts() {
    let mut play = three();
    let task = play.ask(AUTHOR, &[]);
    let version = play.claim(task, "A");
    assert_eq!(play.version(version).standing, Standing::Unreviewed);
    assert_eq!(play.needs(REVIEWER), ["Review Work v1"]);
    assert_eq!(play.act(OWNER, Adopt { version }), Err(Refusal::NotAccepted));
    assert_eq!(play.act(AUTHOR, review(version, Verdict::Accept)), Err(Refusal::OwnWork));
    play.act(REVIEWER, review(version, Verdict::Accept)).unwrap();
    assert!(play.rows().conclusion.is_none());
    assert!(matches!(play.act(REVIEWER, Adopt { version }), Err(Refusal::NotYours { .. })));
    play.act(OWNER, Adopt { version }).unwrap();
    assert_eq!(play.rows().conclusion.unwrap().headline, "A");
    play.act(OWNER, Complete { summary: "Answered".into() }).unwrap();
    assert_eq!(play.rows().goal.outcome, Some(Outcome::Concluded));
    assert_eq!(play.act(AUTHOR, object(version)), Err(Refusal::Completed));
}

#[test]
fn an_objection_blocks_every_version_until_its_author_or_the_owner_withdraws_it() {
    for withdrawer in [REVIEWER, OWNER] {
        let mut play = three();
        let task = play.ask(AUTHOR, &[]);
        let first = play.claim(task, "A");
        let objection = play.act(REVIEWER, object(first)).unwrap();
        assert_eq!(play.needs(AUTHOR), ["Revise “Work”"]);
        let second = play.claim(task, "B");
        assert_eq!(play.needs(REVIEWER), ["Does Work v2 answer your objection?"]);
        assert_eq!(play.act(OWNER, review(second, Verdict::Accept)), Err(Refusal::Contested));
        assert!(matches!(play.act(AUTHOR, withdraw(objection)), Err(Refusal::NotYours { .. })));
        play.act(withdrawer, withdraw(objection)).unwrap();
        assert_eq!(play.version(second).objections[0].withdrawal.as_ref().unwrap().by, withdrawer);
        assert!(matches!(
            play.act(OWNER, review(first, Verdict::Accept)),
            Err(Refusal::NoLongerHolds { .. })
        ));
        play.accept_and_adopt(second);
        assert_eq!(play.rows().conclusion.unwrap().turning_point.unwrap().fallen, "A");
    }
}

#[test]
fn a_withdrawn_objection_lets_the_unrevised_version_stand() {
    let mut play = three();
    let task = play.ask(AUTHOR, &[]);
    let version = play.claim(task, "A");
    let objection = play.act(REVIEWER, object(version)).unwrap();
    play.act(REVIEWER, withdraw(objection)).unwrap();
    assert_eq!(play.state(task), TaskState::Returned);
    assert_eq!(play.needs(REVIEWER), ["Review Work v1"]);
}

#[test]
fn a_rejected_version_goes_back_and_unlocks_nothing() {
    let mut play = three();
    let first = play.ask(AUTHOR, &[]);
    let second = play.ask(AUTHOR, &[first]);
    let version = play.claim(first, "A");
    play.act(REVIEWER, review(version, Verdict::Reject)).unwrap();
    assert_eq!((play.state(first), play.state(second)), (TaskState::Queued, TaskState::Blocked));
    assert_eq!(play.act(OWNER, Adopt { version }), Err(Refusal::NotAccepted));
    let revised = play.claim(first, "B");
    play.act(REVIEWER, review(revised, Verdict::Accept)).unwrap();
    assert_eq!(play.state(second), TaskState::Queued);
}

#[test]
fn a_new_version_flags_all_that_rests_on_it_and_keeps_the_receipts() {
    let mut play = three();
    let (mut tasks, mut versions) = (vec![], vec![]);
    for claim in ["A", "B", "C"] {
        let task = play.ask(AUTHOR, tasks.last().copied().as_slice());
        let version = play.claim(task, claim);
        play.accept_and_adopt(version);
        tasks.push(task);
        versions.push(version);
    }
    play.claim(tasks[0], "Not A");
    let flags: Vec<_> =
        play.rows().conclusion.unwrap().findings.iter().map(|finding| finding.validity).collect();
    assert_eq!(flags, [Validity::Superseded, Validity::InputChanged, Validity::InputChanged]);
    assert!(versions.iter().all(|&version| play.version(version).review.is_some()));
    assert_eq!(play.state(tasks[2]), TaskState::Blocked);
    assert!(matches!(play.act(OWNER, Complete { summary: "x".into() }), Err(Refusal::NoLongerHolds { .. })));
}

#[test]
fn work_that_nobody_else_can_review_waits_for_the_owner() {
    let mut play = team_of(&[]);
    let task = play.ask(OWNER, &[]);
    play.hand_in(OWNER, task, finding("A", vec![])).unwrap();
    assert_eq!(play.needs(OWNER), ["Invite someone to review Work v1, which you wrote"]);
    play.admit("second");
    assert_eq!((play.needs(OWNER), play.needs(MemberId(2))), (vec![], vec!["Review Work v1".to_owned()]));
}

#[test]
fn a_quotation_is_checked_against_its_attachment() {
    let mut play = three();
    let paper = file("The melting point\r\n  is 41 °C.");
    let attached =
        VersionId(play.act(OWNER, Attach { file: paper.clone(), revises: None, restricted: false }).unwrap());
    let task = play.ask(AUTHOR, &[]);
    let mut quote = |words: &str| {
        let content =
            finding("A", vec![Source { origin: Origin::Attachment(attached), quotation: words.into() }]);
        let command = Done::with(task, content).into();
        play.input(Input::Command {
            by: AUTHOR.into(),
            command,
            quoted: [(attached, Content::File(paper.clone()).into())].into(),
        })
    };
    assert!(matches!(quote("is 14 °C"), Err(Refusal::Misquoted { .. })));
    let version = VersionId(quote("melting point is 41 °C").unwrap());
    play.act(OWNER, Attach { file: file("Corrected"), revises: Some(attached), restricted: false }).unwrap();
    assert_eq!(play.version(version).standing, Standing::Stale);
}

#[test]
fn findings_that_share_a_source_are_not_independent() {
    let mut play = three();
    let origins = [
        Origin::Doi("doi:10.1000/ABC".into()),
        Origin::Url("https://doi.org/10.1000/abc".into()),
        Origin::Url("https://example.org/other".into()),
    ];
    for origin in origins {
        let task = play.ask(AUTHOR, &[]);
        let version =
            play.hand_in(AUTHOR, task, finding("A", vec![Source { origin, quotation: "q".into() }])).unwrap();
        play.accept_and_adopt(version);
    }
    let shared: Vec<_> =
        play.rows().conclusion.unwrap().findings.iter().map(|f| f.shares_source_with.len()).collect();
    assert_eq!(shared, [1, 1, 0]);
}

#[test]
fn a_note_is_applied_only_when_an_act_cites_it() {
    let mut play = three();
    let note = NoteId(
        play.act(OWNER, Note { text: "Look".into(), to: Some(AUTHOR), cites: None, reply_to: None }).unwrap(),
    );
    let status = |play: &Play| play.rows().note(note).unwrap().status;
    play.act(REVIEWER, MarkRead { through: note }).unwrap();
    assert_eq!(status(&play), NoteStatus::Delivered);
    play.act(AUTHOR, MarkRead { through: note }).unwrap();
    assert_eq!(status(&play), NoteStatus::Read);
    let task = play.ask(AUTHOR, &[]);
    play.act(
        AUTHOR,
        Done { task, content: finding("A", vec![]), lease: None, inputs: vec![], applies: Some(note) },
    )
    .unwrap();
    assert_eq!(status(&play), NoteStatus::Applied);
}

#[test]
fn controls_are_for_operators() {
    let mut play = three();
    for command in [Command::from(Pause {}), Resume {}.into(), Stop {}.into(), TakeOver {}.into()] {
        assert_eq!(play.act(AUTHOR, command), Err(Refusal::NotYours { who: "the owner or an operator" }));
    }
}

#[test]
fn cancelling_a_disputed_finding_retracts_it_and_lets_the_goal_complete() {
    let mut play = three();
    let [(task, disputed), _] = ["A", "B"].map(|claim| {
        let task = play.ask(AUTHOR, &[]);
        let version = play.claim(task, claim);
        play.accept_and_adopt(version);
        (task, version)
    });
    play.act(REVIEWER, object(disputed)).unwrap();
    play.act(OWNER, Cancel { task }).unwrap();
    let findings = play.rows().conclusion.unwrap().findings;
    assert_eq!(findings.iter().map(|finding| finding.claim.as_str()).collect::<Vec<_>>(), ["B"]);
    play.act(OWNER, Complete { summary: "B".into() }).unwrap();
}

#[test]
fn work_that_rests_on_a_contested_version_waits_until_the_objection_is_settled() {
    let mut play = three();
    let first = play.ask(AUTHOR, &[]);
    let second = play.ask(AUTHOR, &[first]);
    let basis = play.claim(first, "A");
    play.act(REVIEWER, review(basis, Verdict::Accept)).unwrap();
    let built = play.claim(second, "B");
    let objection = play.act(OWNER, object(basis)).unwrap();
    assert_eq!((play.version(built).standing, play.needs(REVIEWER)), (Standing::Doubted, vec![]));
    assert!(matches!(play.act(REVIEWER, review(built, Verdict::Accept)), Err(Refusal::NoLongerHolds { .. })));
    play.act(OWNER, withdraw(objection)).unwrap();
    play.accept_and_adopt(built);
}

#[test]
fn an_objector_is_asked_again_while_any_of_their_objections_is_open() {
    let mut play = three();
    let task = play.ask(AUTHOR, &[]);
    let first = play.claim(task, "A");
    play.act(REVIEWER, object(first)).unwrap();
    let second = play.claim(task, "B");
    let later = play.act(REVIEWER, object(second)).unwrap();
    play.act(REVIEWER, withdraw(later)).unwrap();
    assert_eq!(play.needs(REVIEWER), ["Does Work v2 answer your objection?"]);
}

#[test]
fn rejected_bytes_go_back_to_whoever_rejected_them() {
    let mut play = three();
    let task = play.ask(AUTHOR, &[]);
    let first = play.claim(task, "A");
    play.act(OWNER, review(first, Verdict::Reject)).unwrap();
    let same = play.claim(task, "A");
    assert_eq!(play.needs(OWNER), ["Review Work v2"]);
    assert!(matches!(play.act(REVIEWER, review(same, Verdict::Accept)), Err(Refusal::NotYours { .. })));
}

#[test]
fn a_person_who_comes_back_is_the_same_author() {
    let mut play = three();
    let task = play.ask(AUTHOR, &[]);
    let version = play.claim(task, "A");
    let (token, invite) =
        (digest(b"again"), Invite { name: "Author".into(), seat: true, ..Default::default() });
    play.input(Input::Invite { by: OWNER, token: token.clone(), invite }).unwrap();
    assert_eq!(play.input(Input::Join { invitation: token, entrant: Entrant::Person }), Ok(AUTHOR.0));
    assert_eq!(play.act(AUTHOR, review(version, Verdict::Accept)), Err(Refusal::OwnWork));
}

#[test]
fn one_file_under_two_names_is_one_source() {
    let mut play = three();
    for name in ["a.txt", "a (1).txt"] {
        let copy = File { name: name.into(), ..file("The same") };
        let origin = Origin::Attachment(VersionId(
            play.act(OWNER, Attach { file: copy, revises: None, restricted: false }).unwrap(),
        ));
        let task = play.ask(AUTHOR, &[]);
        let version = play
            .hand_in(AUTHOR, task, finding("A", vec![Source { origin, quotation: String::new() }]))
            .unwrap();
        play.accept_and_adopt(version);
    }
    assert!(
        play.rows().conclusion.unwrap().findings.iter().all(|finding| finding.shares_source_with.len() == 1)
    );
}

#[test]
fn a_revision_that_drops_a_restricted_input_stays_restricted() {
    let mut play = three();
    let secret = play.act(OWNER, Attach { file: file("Secret"), revises: None, restricted: true }).unwrap();
    let task = play.ask(AUTHOR, &[]);
    let resting = Done { inputs: vec![VersionId(secret)], ..Done::with(task, finding("A", vec![])) };
    play.act(AUTHOR, resting).unwrap();
    let revision = play.hand_in(AUTHOR, task, finding("B", vec![])).unwrap();
    assert!(play.version(revision).restricted);
    play.act(OWNER, Restrict { version: VersionId(secret), lift: true }).unwrap();
    assert!(!play.version(revision).restricted);
}
