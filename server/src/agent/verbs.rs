//! What each verb does.

use std::time::{Duration, Instant};

use atelier_api::{
    Brief, Command, Content, Document, Finding, Inbox, MemberId, NeedKind, Replica, Results, RowKey, TaskId,
    TaskRow, VersionId, command, wording,
};
use atelier_kernel::limits;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Agent, Reply, git, next::Next, tools};
use crate::{problem::Refused, text};

const DEFAULT_WAIT_S: u64 = 50;

type Done = Result<Reply, Refused>;

impl Agent {
    /// Looks without consuming anything.
    pub async fn peek(&self, after: Option<String>, wait_s: u64, direct: bool) -> Result<Inbox, Refused> {
        let after = after.map(|cursor| format!("&after={}", utf8_percent_encode(&cursor, NON_ALPHANUMERIC)));
        let (after, started) = (after.unwrap_or_default(), Instant::now());
        loop {
            let left_s = wait_s.saturating_sub(started.elapsed().as_secs());
            let path = self.path(&format!("/inbox?wait={left_s}&direct={direct}{after}"));
            match self.client().await?.long_poll(&path, Duration::from_secs(left_s.min(3_600))).await {
                // The grant ran out during the wait, and the next client renews it or is refused.
                Err(refused) if refused.is("grant-expired") && self.can_renew()? => {}
                outcome => return outcome,
            }
        }
    }

    fn can_renew(&self) -> Result<bool, Refused> {
        let membership = self.home.as_ref().map(|home| home.membership(Some(&self.goal))).transpose()?;
        Ok(membership
            .and_then(|membership| membership.granted.renew_at)
            .is_some_and(|at| at <= crate::system::now()))
    }

    pub fn cursor(&self) -> Result<Option<String>, Refused> {
        self.remember(|memory| memory.cursor.clone())
    }

    /// Adds the suggested next call.
    async fn reply(&self, said: String, facts: Value) -> Done {
        // The act has been done, so failing to look further must not read as a refusal.
        let inbox = self.peek(self.cursor()?, 0, false).await;
        Ok(Reply {
            said,
            facts,
            next: inbox.map_or_else(|_| Next::look_again(), |inbox| Next::after_acting(&inbox)),
        })
    }

    async fn hand_over(&self, after: Option<String>, wait_s: u64, direct: bool) -> Done {
        let inbox = self.look(after, wait_s, direct).await?;
        self.consume(&inbox).await.map(|()| Reply::of(&inbox))
    }

    /// The inbox, once all that earlier calls left behind has been seen to.
    pub async fn look(&self, after: Option<String>, wait_s: u64, direct: bool) -> Result<Inbox, Refused> {
        self.flush(None).await?;
        self.renew_leases().await?;
        self.peek(after.map_or_else(|| self.cursor(), |after| Ok(Some(after)))?, wait_s, direct).await
    }

    /// Its notes are not shown again.
    pub async fn consume(&self, inbox: &Inbox) -> Result<(), Refused> {
        if let Some(last) = inbox.notes.last() {
            let _ = self
                .client()
                .await?
                .post::<Value>(&self.path("/commands/mark-read"), &command::MarkRead { through: last.id })
                .await;
        }
        self.remember(|memory| memory.cursor = Some(inbox.cursor.clone()))
    }

    pub(super) async fn inbox(&self, _: tools::Inbox) -> Done {
        self.hand_over(None, 0, false).await
    }

    pub(super) async fn wait(&self, tools::Wait { seconds, after, direct }: tools::Wait) -> Done {
        self.hand_over(after, seconds.unwrap_or(DEFAULT_WAIT_S), direct).await
    }

    async fn member(&self, name: Option<String>) -> Result<Option<MemberId>, Refused> {
        let Some(name) = name else { return Ok(None) };
        let names = self.peek(self.cursor()?, 0, false).await?.names;
        let found = names.iter().position(|other| other.to_lowercase() == name.trim().to_lowercase());
        let unknown = || {
            Refused::locally(
                format!("No member is called {name}."),
                format!("Use one of: {}.", names.join(", ")),
            )
        };
        found.map(|index| Some(MemberId::after(index))).ok_or_else(unknown)
    }

    /// The subjects of the needs of some kinds.
    async fn waiting(&self, kinds: &[NeedKind]) -> Result<Vec<RowKey>, Refused> {
        let needs = self.peek(self.cursor()?, 0, false).await?.needs;
        Ok(needs.into_iter().filter(|need| kinds.contains(&need.kind)).map(|need| need.subject).collect())
    }

    pub(super) async fn note(&self, tools::Note { text, to, reply_to, cites }: tools::Note) -> Done {
        let id = self.send(command::Note { text, to: self.member(to).await?, cites, reply_to }).await?.id;
        self.reply("The note is delivered.".into(), json!({"id": id})).await
    }

    /// The command, with a member in place of a name.
    pub async fn addressed(
        &self,
        tools::Ask { title, detail, to, after, scope }: tools::Ask,
    ) -> Result<command::Ask, Refused> {
        Ok(command::Ask { to: self.member(to).await?, title, detail, after, scope, applies: None })
    }

    pub(super) async fn ask(&self, ask: tools::Ask) -> Done {
        let task = self.send(self.addressed(ask).await?).await?.id;
        self.reply(format!("Task {} is created.", task.unwrap_or_default()), json!({"task": task})).await
    }

    pub async fn take(&self, tools::Take { task, recover }: tools::Take) -> Done {
        let candidates = match task {
            Some(task) => vec![task],
            None => {
                tasks(self.waiting(if recover { &[NeedKind::Recover] } else { &[NeedKind::Take] }).await?)
            }
        };
        let mut refusal = Refused::locally("No task waits for you.", "Call `wait`.");
        for task in candidates {
            match self
                .send(command::Take {
                    seconds: Some(self.lease_seconds),
                    recover,
                    ..command::Take::plainly(task)
                })
                .await
            {
                Ok(_) => return Ok(Reply { next: Next::finish(task), ..self.read_task(task).await? }),
                Err(refused) if refused.is("already-taken") => refusal = refused,
                Err(refused) => return Err(refused),
            }
        }
        Err(refusal)
    }

    pub(super) async fn done(&self, done: tools::Done) -> Done {
        let tools::Done { text, task, sources, commit, base, repository, content, applies } = done;
        if let Some(content) = &content {
            names_no_commit(content)?;
            if !text.is_empty() || !sources.is_empty() || commit.is_some() {
                let detail = "`content` takes the place of `text`, `sources` and `commit`.";
                return Err(Refused::locally(detail, "Send one or the other."));
            }
        }
        let held: Vec<TaskId> =
            self.remember(|memory| memory.leases.keys().copied().map(TaskId).collect())?;
        let task = match (task, held.as_slice()) {
            (Some(task), _) | (None, &[task]) => task,
            _ => only(tasks(self.waiting(&[NeedKind::Finish, NeedKind::Take]).await?), "task")?,
        };
        let commit = match commit {
            Some(commit) => {
                let TaskRow { brief, .. } = self.get(&format!("/tasks/{task}")).await?;
                let scope = if let Brief::Work { scope, .. } = brief { scope } else { vec![] };
                // A caller of /mcp is not on this machine, and must not be shown its repositories.
                let remote = || {
                    Refused::locally(
                        "A commit is checked on its author's machine.",
                        "Deliver it through `atelier mcp` or the CLI.",
                    )
                };
                self.home.as_ref().ok_or_else(remote)?;
                Some(git::check(repository.as_deref().unwrap_or("."), &commit, base.as_deref(), &scope)?)
            }
            None if base.is_some() || repository.is_some() => {
                return Err(Refused::locally(
                    "`base` and `repository` belong to a commit.",
                    "Name it in `commit`.",
                ));
            }
            None => None,
        };
        let content =
            content.unwrap_or_else(|| Content::Finding(Finding { sources, commit, ..finding(&text) }));
        let version = self.hand_in(task, content, applies).await?;
        self.reply(
            format!("Version {version} is returned. It counts once someone else accepts it."),
            json!({"version": version}),
        )
        .await
    }

    pub async fn hand_in(
        &self,
        task: TaskId,
        content: Content,
        applies: Option<atelier_api::NoteId>,
    ) -> Result<u32, Refused> {
        let lease = self.remember(|memory| memory.leases.get(&task.0).map(|held| held.number))?;
        Ok(self
            .send(command::Done { lease, applies, ..command::Done::with(task, content) })
            .await?
            .id
            .unwrap_or_default())
    }

    pub(super) async fn read(&self, tools::Read { version, task }: tools::Read) -> Done {
        let rows: Replica = match (version, task) {
            (None, Some(task)) => return self.read_task(task).await,
            _ => self.get("").await?,
        };
        let Some(version) = version else {
            let goal = &rows.goal;
            let members: Vec<_> = rows
                .members
                .iter()
                .map(|member| json!({"name": member.name, "is": member.kind(), "status": member.status}))
                .collect();
            let facts = json!({"goal": goal.id, "you": rows.name(rows.viewer()), "phase": goal.phase, "purpose": goal.purpose, "success": goal.success, "lab": goal.lab, "members": members});
            return self.reply(text::goal(&rows), facts).await;
        };
        let document: Document = self.get(&format!("/versions/{version}")).await?;
        let is_file = document.version.kind == atelier_api::ContentKind::File;
        let content: Option<Content> =
            if is_file { None } else { self.get(&format!("/versions/{version}/content")).await? };
        self.has_read(version)?;
        let facts = json!({"version": version, "digest": document.version.digest, "standing": document.version.standing, "content": content});
        let inbox = self.peek(self.cursor()?, 0, false).await?;
        let next = Next::challenging(&inbox, version).or_else(|| Next::after_reading(&document.version));
        Ok(Reply {
            said: text::version(&document, &rows),
            facts,
            next: next.unwrap_or_else(|| Next::after_acting(&inbox)),
        })
    }

    /// The task, with what it rests on and, if it was sent back, why.
    async fn read_task(&self, id: TaskId) -> Done {
        let (task, rows): (TaskRow, Replica) =
            (self.get(&format!("/tasks/{id}")).await?, self.get("").await?);
        let mut documents = vec![];
        for version in task.inputs.iter().chain(&task.output) {
            documents.push(self.get::<Document>(&format!("/versions/{version}")).await?);
        }
        let facts = json!({"task": id, "title": task.title, "brief": task.brief, "inputs": task.inputs, "output": task.output});
        self.reply(text::task(&task, &documents, &rows), facts).await
    }

    /// It becomes the default for a verdict.
    pub fn has_read(&self, version: VersionId) -> Result<(), Refused> {
        self.remember(|memory| memory.last_read = Some(version))
    }

    /// Never a version that the agent has not seen: a verdict is on exact bytes.
    fn version_or_last_read(&self, version: Option<VersionId>) -> Result<VersionId, Refused> {
        let unread = || {
            Refused::locally(
                "No version was named, and you have read none.",
                "Call `read` on the version first.",
            )
        };
        version.or(self.remember(|memory| memory.last_read)?).ok_or_else(unread)
    }

    pub(super) async fn object(
        &self,
        tools::Object { reason, version, evidence, withdraw }: tools::Object,
    ) -> Done {
        let version = self.version_or_last_read(version)?;
        if !withdraw {
            let objection = self.send(command::Object { version, reason, evidence, applies: None }).await?.id;
            return self
                .reply(format!("Version {version} goes back to its author."), json!({"objection": objection}))
                .await;
        }
        let (me, document) = (
            self.peek(self.cursor()?, 0, false).await?.you,
            self.get::<Document>(&format!("/versions/{version}")).await?,
        );
        let mine: Vec<_> = document
            .version
            .objections
            .iter()
            .filter(|open| open.by == me && open.withdrawal.is_none())
            .collect();
        mine.first().ok_or_else(|| {
            Refused::locally("You have no open objection to that artifact.", "Call `inbox`.")
        })?;
        for open in mine {
            self.send(command::Withdraw { objection: open.id, reason: reason.clone() }).await?;
        }
        self.reply("Your objection is withdrawn.".into(), json!({"version": version})).await
    }

    pub(super) async fn review(&self, tools::Review { verdict, check, version }: tools::Review) -> Done {
        let version = self.version_or_last_read(version)?;
        self.send(command::Review { version, verdict, check }).await?;
        self.reply(
            format!("Version {version} is {}ed.", format!("{verdict:?}").to_lowercase()),
            json!({"version": version}),
        )
        .await
    }

    pub(super) async fn adopt(&self, tools::Adopt { version }: tools::Adopt) -> Done {
        let version = match version {
            Some(version) => version,
            None => {
                let subjects = self.waiting(&[NeedKind::Adopt]).await?.into_iter();
                only(
                    subjects
                        .filter_map(|key| if let RowKey::Version(id) = key { Some(id) } else { None })
                        .collect(),
                    "version",
                )?
            }
        };
        self.send(command::Adopt { version }).await?;
        self.reply(format!("Version {version} is adopted."), json!({"version": version})).await
    }

    pub(super) async fn results(&self, _: tools::Results) -> Done {
        let results: Results = self.get("/results").await?;
        let reply = self.reply(text::results(&results), json!(results)).await?;
        Ok(Reply {
            next: results.wanted.map_or(reply.next, |wanted| Next::propose(wanted.experiments)),
            ..reply
        })
    }

    pub(super) async fn propose(&self, proposed: tools::Propose) -> Done {
        let rows: Replica = self.get("").await?;
        let owed = rows.tasks.iter().find(|task| {
            matches!(task.brief, Brief::Plan { .. })
                && task.state.is_owed()
                && task.assignee == Some(rows.viewer())
        });
        let none = || {
            Refused::locally(
                "You owe no plan.",
                "Call `wait`. Only a member invited with `--role planner` is asked for one.",
            )
        };
        let version = self.hand_in(owed.ok_or_else(none)?.id, Content::Plan(proposed.plan()), None).await?;
        self.reply(
            format!("The plan is version {version}. It runs once it is accepted and adopted."),
            json!({"version": version}),
        )
        .await
    }

    pub(super) async fn operate(&self, request: tools::Operate) -> Done {
        let created = if request.rehearse_only { "rehearsal" } else { "task" };
        let receipt = self.send(request).await?;
        self.reply(receipt.effects.join(" "), json!({created: receipt.id})).await
    }

    pub(super) async fn act(&self, tools::Act { verb, body }: tools::Act) -> Done {
        let command: Command = Refused::parse(&json!({verb: body}))?;
        if matches!(command, Command::Agree(_)) {
            return Err(Refused::locally(
                "Agreeing to terms is for whoever runs this agent.",
                "Ask them to run `atelier agree`.",
            ));
        }
        if let Command::Done(done) = &command {
            names_no_commit(&done.content)?;
        }
        let receipt = self.send(command).await?;
        self.reply(
            ["Done.".into()].into_iter().chain(receipt.effects).collect::<Vec<_>>().join(" "),
            json!({"id": receipt.id}),
        )
        .await
    }
}

fn names_no_commit(content: &Content) -> Result<(), Refused> {
    match content {
        Content::Finding(Finding { commit: Some(_), .. }) => Err(Refused::locally(
            "A commit must be checked before it is delivered.",
            "Call `done` with `commit` and `base`.",
        )),
        _ => Ok(()),
    }
}

fn tasks(subjects: Vec<RowKey>) -> Vec<TaskId> {
    subjects.into_iter().filter_map(|key| if let RowKey::Task(id) = key { Some(id) } else { None }).collect()
}

fn only<T: Copy + ToString>(candidates: Vec<T>, what: &str) -> Result<T, Refused> {
    match candidates.as_slice() {
        [one] => Ok(*one),
        [] => Err(Refused::locally(format!("No {what} waits for that."), "Call `inbox`.")),
        many => {
            let ids = many.iter().map(T::to_string).collect::<Vec<_>>().join(", ");
            Err(Refused::locally(
                format!("More than one {what} could be meant: {ids}."),
                format!("Name it in `{what}`."),
            ))
        }
    }
}

/// The first line is the claim. If it is too long for one, the reasoning keeps it whole.
pub fn finding(text: &str) -> Finding {
    let (first, rest) = text.trim().split_once('\n').unwrap_or((text.trim(), ""));
    let claim = wording::excerpt(first.trim_start_matches('#').trim(), limits::CLAIM_CHARS - 1);
    let detail = if first.chars().count() < limits::CLAIM_CHARS { rest } else { text };
    Finding { claim, detail: detail.trim().into(), ..Default::default() }
}
