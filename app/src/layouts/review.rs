//! What is done with a whole draft: comparing it, publishing it, and its file.

use atelier_api::{DraftStanding, Layout, LayoutComparison, Publish, TrialPlan, wording};
use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen::{JsCast, JsValue};

use super::{
    Desk,
    saving::{Saving, is_overtaken, saved},
};
use crate::{
    client::{self, Failed, Key},
    widgets::{Dialogs, Fields, Form, button, field, paragraph, when_changed},
};

/// Of the draft that is on show, even if it is edited meanwhile.
async fn compare(desk: Desk, plan: TrialPlan) -> Result<LayoutComparison, Failed> {
    loop {
        saved(desk).await?;
        let compared: LayoutComparison = client::post("/api/layouts/comparisons", &plan, &Key::new()).await?;
        let is_on_show = desk.saving.get_untracked() == Saving::Saved
            && desk.standing.read_untracked().save == compared.save;
        if !is_overtaken(desk, compared.save) && is_on_show {
            return Ok(compared);
        }
    }
}

fn table(compared: &LayoutComparison) -> AnyView {
    let row = |(name, [current, draft]): (&'static str, [String; 2])| {
        view! {
            <tr>
                <th scope="row">{name}</th>
                <td>{current}</td>
                <td>{draft}</td>
            </tr>
        }
    };
    let TrialPlan { samples, minutes } = compared.plan;
    view! {
        <p><strong>{compared.verdict()}</strong></p>
        <table class="versus">
            <caption>
                {format!("Predicted, for {} that react for {minutes} min", wording::count(samples, "sample"))}
            </caption>
            <thead>
                <tr>
                    <td></td>
                    <th scope="col">{format!("Revision {}", compared.revision)}</th>
                    <th scope="col">"Draft"</th>
                </tr>
            </thead>
            <tbody>{compared.rows().map(row)}</tbody>
        </table>
    }
    .into_any()
}

pub fn comparison(desk: Desk) -> AnyView {
    let (last, usual) = (RwSignal::new(None::<LayoutComparison>), TrialPlan::default());
    let section = NodeRef::<leptos::html::Section>::new();
    let send = move |fields: Fields| async move {
        let plan = TrialPlan {
            samples: fields.number("samples")?.unwrap_or(usual.samples),
            minutes: fields.number("minutes")?.unwrap_or(usual.minutes),
        };
        last.set(Some(compare(desk, plan).await?));
        // On a phone the table lands below the screen.
        request_animation_frame(move || {
            section.get_untracked().iter().for_each(|it| it.scroll_into_view_with_bool(false))
        });
        Ok(())
    };
    let is_stale = move || {
        let DraftStanding { save, current, .. } = *desk.standing.read();
        last.read().as_ref().is_some_and(|last| {
            (last.save, last.revision) != (save, current) || desk.saving.get() != Saving::Saved
        })
    };
    let plan = view! {
        <div class="pair">
            {field(
                "Samples",
                "",
                view! { <input name="samples" type="number" min="1" value=usual.samples /> },
            )}
            {field(
                "Reaction (min)",
                "",
                view! { <input name="minutes" type="number" min="0" step="any" value=usual.minutes /> },
            )}
        </div>
    };
    view! {
        <section class="trial" aria-label="Compare" node_ref=section class:stale=is_stale>
            <h2>"What would it deliver?"</h2>
            {Form::new("Compare", send).around(plan.into_any())}
            <div aria-live="polite">{when_changed(move || last.get(), |last| last.as_ref().map(table))}</div>
            {move || {
                is_stale()
                    .then(|| paragraph(
                        "muted",
                        "The draft or the revision has changed since. Compare again.",
                    ))
            }}
        </section>
    }
    .into_any()
}

pub fn publish_button(desk: Desk, dialogs: Dialogs) -> AnyView {
    let review = move |compared: LayoutComparison| {
        let save = compared.save;
        let send = move |fields: Fields| async move {
            let published =
                client::post::<DraftStanding>("/api/layouts", &Publish { save }, &fields.key).await;
            if published.as_ref().is_err_and(|failed| failed.status == Some(409)) {
                desk.saving.set(Saving::Overtaken);
                dialogs.close();
                return Ok(());
            }
            let standing = published?;
            dialogs.tell(vec![format!("Revision {} is published. New goals run on it.", standing.current)]);
            desk.standing.set(standing);
            dialogs.close();
            Ok(())
        };
        let next = compared.revision + 1;
        let effect = format!(
            "It has passed every check, and becomes revision {next}.\nNew goals run on it. Running goals and replays keep their own floors."
        );
        let body = view! {
            <p class="effect">{effect}</p>
            {table(&compared)}
        };
        Form::new(format!("Publish revision {next}"), send).in_dialog(dialogs).around(body.into_any())
    };
    button("primary", "Review & use", move || {
        spawn_local(async move {
            match compare(desk, TrialPlan::default()).await {
                Err(failed) => dialogs.tell(vec![failed.message]),
                Ok(compared) if !desk.standing.read_untracked().changed => dialogs.tell(vec![format!(
                    "There is nothing to publish. The draft is the same as revision {}.",
                    compared.revision
                )]),
                Ok(compared) => dialogs.show("Use this layout", move || review(compared.clone())),
            }
        })
    })
}

pub fn file_button(desk: Desk, dialogs: Dialogs) -> AnyView {
    let replace = move |with: Layout| {
        desk.edit(|layout| *layout = Layout { revision: 0, ..with });
        desk.selected.set(None);
        dialogs.close();
    };
    let import = move |fields: Fields| async move {
        saved(desk).await?;
        client::post("/api/layouts/file", &fields.file("file").await?, &fields.key).await.map(replace)
    };
    let discard = move || {
        spawn_local(async move {
            client::get("/api/layouts/current")
                .await
                .map_or_else(|failed| dialogs.tell(vec![failed.message]), replace)
        })
    };
    let export = move || {
        spawn_local(async move {
            match client::post::<String>("/api/layouts/text", &*desk.settled.get_untracked(), &Key::new())
                .await
            {
                Ok(text) => drop(save_as("layout-draft.toml", &text)),
                Err(failed) => dialogs.tell(vec![failed.message]),
            }
        })
    };
    let body = move || {
        let choice = field(
            "A layout file, or a file of device models",
            "Undo takes an import back.",
            view! { <input name="file" type="file" accept=".toml" /> },
        );
        view! {
            <div class="form">
                <div class="buttons">
                    {button("", "Export the draft", export)}
                    {button(
                        "",
                        format!("Start again from revision {}", desk.standing.read_untracked().current),
                        discard,
                    )}
                </div>
                {Form::new("Import", import)
                    .with_cancel(button("", "Close", move || dialogs.close()))
                    .around(choice)}
            </div>
        }
        .into_any()
    };
    button("", "File…", move || dialogs.show("The draft as a file", body))
}

fn save_as(name: &str, text: &str) -> Result<(), JsValue> {
    let link = document().create_element("a")?.unchecked_into::<web_sys::HtmlElement>();
    link.set_attribute("download", name)?;
    link.set_attribute("href", &format!("data:application/toml,{}", js_sys::encode_uri_component(text)))?;
    link.click();
    Ok(())
}
