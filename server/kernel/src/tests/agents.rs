use atelier_api::{
    Admission, Content, Digest, Finding, GrantId, Invite, Permission, Presence, PublicKey, Receipt,
    RequestId, Standing, TaskId, TaskState, command::*,
};

use super::*;
use crate::{Actor, Entrant, digest, terms_digest, ticket};

const HOUR_MS: u64 = 3_600_000;

fn question() -> Play {
    Play::new(Charter { title: "A question".into(), ..Default::default() })
}

fn named(name: &str) -> Invite {
    Invite { name: name.into(), ..Default::default() }
}

fn note() -> Note {
    Note { text: "Hello".into(), to: None, cites: None, reply_to: None }
}

fn done(task: TaskId, lease: Option<u32>) -> Done {
    Done { lease, ..Done::with(task, Content::Finding(Finding { claim: "A".into(), ..Default::default() })) }
}

impl Play {
    fn enter(&mut self, invitation: Digest, key: &str) -> Result<Actor, Refusal> {
        let token = digest(&self.goal.seq().to_le_bytes());
        let entrant = Entrant::Agent {
            key: Some(PublicKey(key.into())),
            token: token.clone(),
            terms: terms_digest(&self.goal.terms()),
        };
        self.input(Input::Join { invitation, entrant })?;
        Ok(self.holder_of(&token))
    }

    fn holder_of(&self, token: &Digest) -> Actor {
        let seat = self.goal.door().credential(token).unwrap();
        Actor { member: seat.member, grant: Some(seat.grant), proof: None }
    }

    fn seat(&mut self, invite: Invite, key: &str) -> Result<Actor, Refusal> {
        let token = digest(format!("invitation {}", self.goal.seq()).as_bytes());
        self.input(Input::Invite { by: OWNER, token: token.clone(), invite })?;
        self.enter(token, key)
    }

    fn agent(&mut self, name: &str) -> Actor {
        self.seat(named(name), name).unwrap()
    }

    fn send(&mut self, by: &Actor, command: impl Into<Command>) -> Result<Receipt, Refusal> {
        let input = Input::Command { by: by.clone(), command: command.into(), quoted: Default::default() };
        self.goal.execute(input, self.now).map(|commit| commit.receipt)
    }

    fn offer(&mut self) -> TaskId {
        let ask = Ask {
            to: None,
            title: "Work".into(),
            detail: String::new(),
            after: vec![],
            scope: vec![],
            applies: None,
        };
        TaskId(self.act(OWNER, ask).unwrap())
    }

    fn pass_hours(&mut self, hours: u64) {
        self.now.0 += hours * HOUR_MS;
    }
}

#[test]
fn a_late_result_is_kept_as_a_draft_and_recovery_is_explicit() {
    let mut play = question();
    let (slow, rescuer, task) = (play.agent("slow"), play.agent("rescuer"), play.offer());
    let lease = play.send(&slow, Take::plainly(task)).unwrap().id;
    assert_eq!(play.send(&rescuer, Take::plainly(task)), Err(Refusal::AlreadyTaken { by: "slow".into() }));
    play.pass_hours(1);
    assert!(play.send(&slow, done(task, lease)).unwrap().kept_as_draft, "even before the timer has fired");
    play.input(Input::Tick).unwrap();
    assert_eq!(play.send(&slow, Take { lease, ..Take::plainly(task) }), Err(Refusal::LeaseLost));
    assert_eq!(play.send(&rescuer, Take::plainly(task)), Err(Refusal::MustRecover));
    let next = play.send(&rescuer, Take { recover: true, ..Take::plainly(task) }).unwrap().id;
    assert!(play.rows().moments.iter().any(|moment| moment.text == "rescuer recovered “Work”"));

    for lease in [lease, None] {
        let draft = play.send(&slow, done(task, lease)).unwrap();
        assert_eq!(play.version(VersionId(draft.id.unwrap())).standing, Standing::Draft);
    }
    assert!(play.send(&slow, done(task, next)).is_err());
    let result = play.send(&rescuer, done(task, next)).unwrap();
    assert_eq!(play.rows().task(task).unwrap().output, result.id.map(VersionId));
}

#[test]
fn stop_fences_a_worker_and_says_what_it_cannot_know() {
    let mut play = question();
    let (worker, task) = (play.agent("worker"), play.offer());
    let lease = play.send(&worker, Take::plainly(task)).unwrap().id;
    let effects = play.send(&OWNER.into(), Stop {}).unwrap().effects.concat();
    assert!(effects.contains("cannot know whether its process has ended"));
    assert!(play.send(&worker, done(task, lease)).unwrap().kept_as_draft);
    assert_eq!(play.rows().task(task).unwrap().state, TaskState::Cancelled);
}

#[test]
fn a_chain_renews_inside_its_window_and_any_link_revokes_it() {
    let mut play = question();
    let first = play.seat(Invite { renew_days: Some(2), ..named("agent") }, "key").unwrap();
    let renew = |play: &mut Play, link: &Actor, token: &[u8]| {
        play.input(Input::Renew { link: link.grant.unwrap(), token: digest(token) })
            .map(|_| play.holder_of(&digest(token)))
    };
    play.pass_hours(25);
    assert_eq!(play.send(&first, note()), Err(Refusal::GrantExpired));
    let second = renew(&mut play, &first, b"second").unwrap();
    play.send(&second, note()).unwrap();
    assert_eq!(
        play.goal.granted(&digest(b"second")).unwrap().expires,
        WallTime(48 * HOUR_MS),
        "never past the window"
    );

    let mut later = Play { goal: play.goal.clone(), now: WallTime(49 * HOUR_MS) };
    assert_eq!(renew(&mut later, &second, b"third").unwrap_err(), Refusal::GrantExpired);
    play.act(OWNER, Revoke { grant: GrantId(1) }).unwrap();
    assert_eq!(play.send(&second, note()), Err(Refusal::GrantRevoked));
    assert_eq!(renew(&mut play, &second, b"third").unwrap_err(), Refusal::GrantRevoked);
}

#[test]
fn a_grant_allows_only_its_actions_and_new_terms_need_fresh_agreement() {
    let mut play = question();
    let (agent, task) = (
        play.seat(Invite { may: Some([Permission::Note].into()), ..named("agent") }, "key").unwrap(),
        play.offer(),
    );
    assert_eq!(play.send(&agent, Take::plainly(task)), Err(Refusal::NotGranted("work".into())));
    let old = terms_digest(&play.goal.terms());
    let revise = Revise {
        title: None,
        purpose: Some("Other".into()),
        success: None,
        experiments: None,
        target: None,
        no_target: false,
    };
    play.act(OWNER, revise).unwrap();
    assert_eq!(play.send(&agent, note()), Err(Refusal::TermsChanged));
    assert_eq!(play.send(&agent, Agree { terms: old }), Err(Refusal::TermsChanged));
    play.send(&agent, Agree { terms: terms_digest(&play.goal.terms()) }).unwrap();
    play.send(&agent, note()).unwrap();
}

#[test]
fn no_seat_or_second_name_lets_an_identity_review_itself() {
    let mut play = question();
    let (laptop, task) = (play.agent("agent"), play.offer());
    let version = VersionId(play.send(&laptop, done(task, None)).unwrap().id.unwrap());
    let desktop = play.seat(Invite { seat: true, ..named("agent") }, "another key").unwrap();
    let review = Review { version, verdict: Verdict::Accept, check: "Mine".into() };
    assert_eq!(play.send(&desktop, review), Err(Refusal::OwnWork));
    assert!(play.seat(named("alias"), "agent").unwrap_err().to_string().contains("already joined"));
}

#[test]
fn pause_kick_block_and_leave_erase_nothing() {
    let mut play = question();
    let (agent, task) = (play.seat(Invite { leads: true, ..named("agent") }, "key").unwrap(), play.offer());
    let set = |presence| SetPresence { member: agent.member, presence };
    play.send(&agent, note()).unwrap();
    play.send(&agent, Take::plainly(task)).unwrap();
    play.act(OWNER, set(Presence::Paused)).unwrap();
    assert_eq!(play.send(&agent, note()), Err(Refusal::MemberPaused));
    play.act(OWNER, set(Presence::Kicked)).unwrap();
    assert_eq!(play.send(&agent, note()), Err(Refusal::NoLongerAMember));
    let rows = play.rows();
    assert_eq!((rows.goal.lead, rows.task(task).unwrap().assignee, rows.notes.len()), (OWNER, None, 1));

    let back = play.seat(named("agent"), "key").unwrap();
    assert_eq!((back.member, play.send(&agent, note())), (agent.member, Err(Refusal::GrantRevoked)));
    play.send(&back, Leave {}).unwrap();
    play.act(OWNER, set(Presence::Blocked)).unwrap();
    assert_eq!(play.seat(named("other name"), "key").unwrap_err(), Refusal::NoLongerAMember);
}

#[test]
fn a_request_waits_for_the_owner_and_admits_only_its_own_key() {
    let mut play = question();
    let key = PublicKey("key".into());
    play.input(Input::Knock { name: "device".into(), key: key.clone() }).unwrap();
    assert_eq!(play.needs(OWNER)[0], "A device asks to join as “device”");
    assert_eq!(play.enter(ticket(&key), "key").unwrap_err(), Refusal::InvitationVoid);
    play.act(OWNER, Answer { request: RequestId(1), answer: Admission::Admit }).unwrap();
    assert_eq!(play.goal.admission(&PublicKey("other".into()), play.now), Err(Refusal::InvitationVoid));
    let device = play.enter(ticket(&key), "key").unwrap();
    play.send(&device, note()).unwrap();
}

#[test]
fn a_review_that_an_agent_lets_lie_goes_to_someone_else() {
    let mut play = question();
    let (author, absent, task) = (play.agent("author"), play.agent("absent"), play.offer());
    play.send(&author, done(task, None)).unwrap();
    assert_eq!(play.needs(absent.member), ["Review Work v1"]);
    play.now = play.goal.next_timer().unwrap();
    play.input(Input::Tick).unwrap();
    assert_eq!((play.needs(absent.member), play.needs(OWNER)), (vec![], vec!["Review Work v1".to_owned()]));
    assert_eq!(play.goal.next_timer(), None);
}
