//! The document around every page, and the data that both halves start from.

use std::sync::Arc;

use atelier_api::{Draft, Film, Heartbeat, Invite, Layout, Overview, Replica, Roster, wording};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    Address, Tab,
    goal::GoalPage,
    pages::{Home, Join, NewGoal, Pair, Pairing, Phone, Refused, SignedOut, Team},
};

const BOOT_ID: &str = "boot";

/// Embedded in the page, so that hydration starts from exactly what was rendered.
#[derive(Clone, Serialize, Deserialize)]
pub struct Boot {
    pub page: Page,
    pub heartbeat: Heartbeat,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Page {
    Home {
        overview: Overview,
        yours: bool,
    },
    NewGoal,
    Layouts {
        draft: Draft,
    },
    Team {
        roster: Roster,
    },
    /// None when the server is on loopback only.
    Phone {
        pairing: Option<Pairing>,
    },
    Pair,
    /// `past` is the goal as it was at the address's moment.
    Goal {
        snapshot: Box<Replica>,
        past: Option<Box<Replica>>,
        address: Address,
        tab: Tab,
        has_model: bool,
    },
    #[cfg(feature = "ssr")]
    Settings(Box<crate::SettingsPage>),
    #[cfg(feature = "ssr")]
    Runs(Box<crate::RunsPage>),
    #[cfg(feature = "ssr")]
    Evidence(Box<crate::EvidencePage>),
    Tour {
        layout: Arc<Layout>,
        film: Film,
    },
    Join {
        title: String,
        invite: Invite,
    },
    SignedOut {
        wrong_link: bool,
    },
    Refused {
        detail: String,
        remedy: String,
    },
}

#[component]
pub fn Shell(boot: Arc<Boot>, assets: &'static str) -> impl IntoView {
    // Read back through the same filter as everything that the browser fetches.
    let json = wording::inert(&serde_json::to_string(&*boot).unwrap_or_default()).into_owned();
    let boot: Boot = serde_json::from_str(&json).unwrap_or_else(|_| Boot::clone(&boot));
    let interactive = matches!(
        boot.page,
        Page::Home { .. }
            | Page::NewGoal
            | Page::Layouts { .. }
            | Page::Team { .. }
            | Page::Goal { .. }
            | Page::Tour { .. }
    );
    let scripts = interactive.then(|| {
        view! {
            <script id=BOOT_ID type="application/json" inner_html=json.replace('<', "\\u003c")></script>
            <link rel="modulepreload" href=format!("{assets}/app.js") />
            <link rel="modulepreload" href=format!("{assets}/painter.js") />
            <script type="module" src=format!("{assets}/boot.js")></script>
        }
    });
    view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <title>{boot.title()}</title>
                <link rel="icon" href=format!("{assets}/icon.svg") />
                <link rel="stylesheet" href=format!("{assets}/style.css") />
                <script src=format!("{assets}/look.js")></script>
                {scripts}
            </head>
            <body>{app(boot)}</body>
        </html>
    }
}

impl Boot {
    fn title(&self) -> String {
        let elsewhere = self.heartbeat.needs_elsewhere as usize;
        match &self.page {
            Page::Goal { snapshot, .. } => {
                tab_title(&snapshot.goal.title, snapshot.goal.needs.len() + elsewhere)
            }
            Page::Home { overview, .. } => tab_title("Goals", overview.needs.len()),
            Page::NewGoal => tab_title("New goal", elsewhere),
            Page::Layouts { .. } => tab_title("Lab layout", elsewhere),
            Page::Team { .. } => tab_title("Members", elsewhere),
            #[cfg(feature = "ssr")]
            Page::Evidence(page) => tab_title(&format!("Evidence · {}", page.evidence.title), elsewhere),
            #[cfg(feature = "ssr")]
            Page::Settings(_) => tab_title("Settings", elsewhere),
            #[cfg(feature = "ssr")]
            Page::Runs(_) => tab_title("Model runs", elsewhere),
            _ => "Atelier".into(),
        }
    }
}

pub(crate) fn tab_title(page: &str, needs: usize) -> String {
    match needs {
        0 => format!("{page} · Atelier"),
        needs => format!("({needs}) {page} · Atelier"),
    }
}

fn app(Boot { page, heartbeat }: Boot) -> AnyView {
    match page {
        Page::Home { overview, yours } => view! { <Home overview yours heartbeat /> }.into_any(),
        Page::NewGoal => view! { <NewGoal /> }.into_any(),
        Page::Goal { snapshot, past, address, tab, has_model } => {
            view! { <GoalPage snapshot past address tab has_model heartbeat /> }.into_any()
        }
        Page::Team { roster } => view! { <Team roster heartbeat /> }.into_any(),
        Page::Phone { pairing } => view! { <Phone pairing /> }.into_any(),
        Page::Tour { layout, film } => crate::lab::tour_page(layout, film),
        #[cfg(feature = "ssr")]
        Page::Evidence(page) => crate::evidence::page(*page),
        #[cfg(feature = "ssr")]
        Page::Settings(page) => crate::models::settings(*page),
        #[cfg(feature = "ssr")]
        Page::Runs(page) => crate::models::runs(*page),
        Page::Layouts { draft } => crate::layouts::page(draft),
        Page::Pair => view! { <Pair /> }.into_any(),
        Page::Join { title, invite } => view! { <Join title invite /> }.into_any(),
        Page::SignedOut { wrong_link } => view! { <SignedOut wrong_link /> }.into_any(),
        Page::Refused { detail, remedy } => view! { <Refused detail remedy /> }.into_any(),
    }
}

#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() -> Result<(), wasm_bindgen::JsValue> {
    console_error_panic_hook::set_once();
    let json =
        document().get_element_by_id(BOOT_ID).and_then(|script| script.text_content()).unwrap_or_default();
    let boot: Boot = crate::client::parse(&json).ok_or("the page's data cannot be read")?;
    leptos::mount::hydrate_body(move || app(boot));
    document().document_element().map_or(Ok(()), |root| root.set_attribute("data-hydrated", ""))
}
