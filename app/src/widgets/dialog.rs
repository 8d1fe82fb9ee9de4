//! The page's one dialog, its one notice, and the buttons for offered actions.

use std::{sync::Arc, time::Duration};

use atelier_api::{
    Action, Command, GoalId, Presence, Receipt,
    command::{Consent, Decide, SetPresence},
};
use leptos::{html, prelude::*, task::spawn_local};

use super::{Fields, Form, button, each, long_field};
use crate::client::{Failed, Key, send_command};

const NOTICE_LIFE: Duration = Duration::from_secs(12);

#[derive(Clone)]
pub struct Dialog {
    title: String,
    body: Arc<dyn Fn() -> AnyView + Send + Sync>,
}

#[derive(Clone, Copy)]
pub struct Dialogs {
    open: RwSignal<Option<Dialog>>,
    /// What the last action did, or why it was refused.
    notice: RwSignal<Vec<String>>,
}

impl Dialogs {
    pub fn provide() -> Self {
        let dialogs = Self { open: RwSignal::new(None), notice: RwSignal::new(vec![]) };
        provide_context(dialogs);
        dialogs
    }

    pub fn show(self, title: impl Into<String>, body: impl Fn() -> AnyView + Send + Sync + 'static) {
        self.open.set(Some(Dialog { title: title.into(), body: Arc::new(body) }));
    }

    pub fn close(self) {
        self.open.set(None);
    }

    pub fn tell(self, lines: Vec<String>) {
        self.notice.set(lines.clone());
        let expire = move || self.notice.maybe_update(|shown| *shown == lines && shown.drain(..).count() > 0);
        set_timeout(expire, NOTICE_LIFE);
    }

    fn report(self, outcome: Result<Receipt, Failed>) {
        self.tell(outcome.map_or_else(|failed| vec![failed.message], |receipt| receipt.effects));
    }

    /// A form that sends one command to a goal, and closes the dialog if it is taken.
    pub fn command_form<F>(self, goal: GoalId, submit: &str, command: impl Fn(Fields) -> F + 'static) -> Form
    where
        F: Future<Output = Result<Command, Failed>> + 'static,
    {
        let mine = self.open.get_untracked();
        let send = move |fields: Fields| {
            let mine = mine.clone();
            let (goal, key, command) = (goal.clone(), fields.key.clone(), command(fields));
            async move {
                let outcome = send_command(&goal, &command.await?, &key).await;
                // A late answer may find the dialog closed, or another in its place.
                let is_open = self
                    .open
                    .get_untracked()
                    .zip(mine)
                    .is_some_and(|(open, mine)| Arc::ptr_eq(&open.body, &mine.body));
                match outcome {
                    Err(failed) if is_open => return Err(failed),
                    outcome => self.report(outcome),
                }
                if is_open {
                    self.close();
                }
                Ok(())
            }
        };
        Form::new(submit, send).in_dialog(self)
    }

    fn begin(self, goal: GoalId, action: Action) {
        if !asks_first(&action) {
            return spawn_local(async move {
                self.report(send_command(&goal, &action.command, &Key::new()).await);
            });
        }
        self.show(action.label.clone(), move || {
            let Action { label, effect, prompt, command } = action.clone();
            let with_words = move |fields: Fields| {
                let mut command = command.clone();
                command.words_mut().into_iter().for_each(|words| *words = fields.text("words"));
                async move { Ok(command) }
            };
            let words = prompt.map(|prompt| long_field(prompt, "words", "", true));
            let fields = view! {
                <p class="effect">{effect}</p>
                {words}
            };
            self.command_form(goal.clone(), &label, with_words).around(fields.into_any())
        });
    }

    pub fn view(self) -> AnyView {
        let element = NodeRef::<html::Dialog>::new();
        let content = move || {
            self.open.get().map(|Dialog { title, body }| {
                view! {
                    <h2 id="dialog-title">{title}</h2>
                    {body()}
                }
            })
        };
        Effect::new(move || match (element.get(), self.open.with(Option::is_some)) {
            (Some(dialog), true) => request_animation_frame(move || drop(dialog.show_modal())),
            (Some(dialog), false) => dialog.close(),
            _ => {}
        });
        let notice = move || {
            let lines = self.notice.get();
            (!lines.is_empty()).then(|| {
                view! {
                    <div class="notice">
                        <p class="effect">{lines.join("\n")}</p>
                        {button("quiet", "Dismiss", move || self.notice.set(vec![]))}
                    </div>
                }
            })
        };
        let closed = move |_: web_sys::Event| {
            element.get_untracked().filter(|dialog| !dialog.open()).map_or((), |_| self.close())
        };
        view! {
            <dialog node_ref=element aria-labelledby="dialog-title" on:close=closed>{content}</dialog>
            <div role="status">{notice}</div>
        }
        .into_any()
    }
}

/// What is easily undone goes at once. The rest shows its effect first.
fn asks_first(action: &Action) -> bool {
    action.prompt.is_some()
        || matches!(
            action.command,
            Command::Stop(_)
                | Command::TakeOver(_)
                | Command::HandOver(_)
                | Command::Cancel(_)
                | Command::Revoke(_)
                | Command::Leave(_)
                | Command::Decide(Decide { answer: Consent::Decline, .. })
                | Command::SetPresence(SetPresence { presence: Presence::Kicked | Presence::Blocked, .. })
        )
}

/// With `explained`, each button says what it will do.
pub fn actions(goal: GoalId, offered: Signal<Vec<Action>>, explained: bool) -> AnyView {
    let dialogs = expect_context::<Dialogs>();
    // Effects change as the lab works. Buttons go by their labels, so that they keep the focus.
    let one = move |label: String| {
        let (goal, wanted) = (goal.clone(), label.clone());
        let current =
            Memo::new(move |_| offered.with(|all| all.iter().find(|action| action.label == wanted).cloned()));
        let effect = move || current.get().and_then(|action| action.effect.lines().next().map(str::to_owned));
        let more = current.with_untracked(|action| action.as_ref().is_some_and(asks_first));
        let begin = move |_| current.get_untracked().map_or((), |action| dialogs.begin(goal.clone(), action));
        view! {
            <span class="action">
                <button type="button" title=effect on:click=begin>
                    {if more { format!("{label}…") } else { label }}
                </button>
                {explained.then(|| view! { <small>{effect}</small> })}
            </span>
        }
    };
    let labels =
        move || offered.with(|all| all.iter().map(|action| action.label.clone()).collect::<Vec<_>>());
    each(labels, one)
}
