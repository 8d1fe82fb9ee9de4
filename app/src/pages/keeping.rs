//! Sharing, exporting and deleting a goal, and signing a browser out.

use atelier_api::{DeletionPreview, DeletionReceipt, GoalId, Share, ShareLink, SignInRow};
use leptos::{prelude::*, task::spawn_local};

use super::invite::copyable;
use crate::{
    client::{self, Clock, Failed, Key},
    widgets::{Dialogs, Fields, Form, button, field, paragraph},
};

pub fn share_button(goal: GoalId) -> AnyView {
    let dialogs = expect_context::<Dialogs>();
    let form = move || {
        let path = format!("/api/goals/{goal}/shares");
        let send = move |fields: Fields| {
            let path = path.clone();
            async move {
                let ShareLink { url } =
                    client::post(&path, &Share { days: fields.number("days")? }, &fields.key).await?;
                dialogs.show("Share link", move || {
                    let link =
                        copyable("Link", "It is shown only now. Revoke it under Members.", url.clone());
                    view! {
                        <div class="form">
                            {link}
                            <div class="buttons">{button("primary", "Done", move || dialogs.close())}</div>
                        </div>
                    }
                    .into_any()
                });
                Ok::<_, Failed>(())
            }
        };
        let fields = view! {
            {paragraph(
                "effect",
                "Anyone with the link can read this goal as it goes on, without its notes, chat or restricted evidence.",
            )}
            {field(
                "Days for which it lasts",
                "",
                view! { <input name="days" type="number" min="1" max="365" value="30" /> },
            )}
        };
        Form::new("Make the link", send).in_dialog(dialogs).around(fields.into_any())
    };
    button("", "Share…", move || dialogs.show("Share it read-only", form.clone()))
}

pub fn data(goal: GoalId) -> AnyView {
    let (dialogs, path) = (expect_context::<Dialogs>(), StoredValue::new(format!("/api/goals/{goal}")));
    let deletion = move || format!("{}/deletion", path.get_value());
    let form = move |DeletionPreview { title, holdings, effects }| {
        let send = move |fields: Fields| async move {
            client::post::<DeletionReceipt>(&deletion(), &serde_json::Map::new(), &fields.key)
                .await
                .map(|_| client::go_to("/"))
        };
        let words =
            format!("“{title}” goes for good, with its {}.\n{}", holdings.words(), effects.join("\n"));
        Form::new("Delete for good", send).in_dialog(dialogs).around(paragraph("effect", words).into_any())
    };
    let preview = move || {
        spawn_local(async move {
            match client::get::<DeletionPreview>(&deletion()).await {
                Ok(preview) => dialogs.show("Delete this goal", move || form(preview.clone())),
                Err(failed) => dialogs.tell(vec![failed.message]),
            }
        })
    };
    view! {
        <section class="about" aria-label="Its data">
            <h2 class="eyebrow">"Its data"</h2>
            <div class="buttons">
                <a class="button" href=format!("{}/archive", path.get_value()) download>"Export it whole"</a>
                {button("", "Delete…", preview)}
            </div>
        </section>
    }
    .into_any()
}

pub fn sign_in(SignInRow { id, began, expires, .. }: SignInRow, clock: Clock, dialogs: Dialogs) -> AnyView {
    let revoke = move || {
        let path = format!("/api/sign-ins/{id}/revoke");
        spawn_local(async move {
            let revoked = client::post::<Vec<SignInRow>>(&path, &serde_json::Map::new(), &Key::new()).await;
            dialogs.tell(vec![
                revoked.map_or_else(|failed| failed.message, |_| "That browser is signed out.".into()),
            ]);
        })
    };
    let age = move || {
        format!(
            "Signed in {} ago. Ends in {}.",
            Clock::between(began, clock.now()),
            Clock::between(clock.now(), expires)
        )
    };
    view! {
        <li>
            <p>"A browser." <small>{age}</small></p>
            {button("", "Sign it out", revoke)}
        </li>
    }
    .into_any()
}
