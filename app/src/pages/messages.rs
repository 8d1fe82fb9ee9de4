//! Pages that say one thing, and need no script.

use atelier_api::Invite;
use leptos::prelude::*;

use super::brand;

fn message(heading: String, body: AnyView) -> AnyView {
    view! {
        <header class="bar">{brand()}</header>
        <main class="message">
            <h1>{heading}</h1>
            {body}
        </main>
    }
    .into_any()
}

#[component]
pub fn SignedOut(wrong_link: bool) -> impl IntoView {
    let heading = if wrong_link { "That link is not for this workspace" } else { "You are signed out" };
    let body = view! {
        <p>
            "Open the sign-in link that the server printed when it started. To print it again, run this on the same machine:"
        </p>
        <pre>"atelier link"</pre>
        <p class="muted">"If you were invited to a goal, ask its owner for a new link."</p>
    };
    message(heading.into(), body.into_any())
}

#[component]
pub fn Join(title: String, invite: Invite) -> impl IntoView {
    let role = if invite.leads { ", and lead it" } else { "" };
    let body = view! {
        <p>"You are invited to join this goal as " <strong>{invite.name}</strong> {format!("{role}.")}</p>
        <p class="muted">
            {(!invite.seat).then(|| invite.rank.unwrap_or_default().meaning().replacen("Can", "You can", 1))}
            " What you do is recorded under that name."
        </p>
        <form method="post">
            <button class="primary">"Join"</button>
        </form>
        <p class="muted">
            "If this link is for an agent, do not press Join. Run " <code>"atelier join"</code>
            " with it, on the agent's machine."
        </p>
    };
    message(title, body.into_any())
}

#[component]
pub fn Refused(detail: String, remedy: String) -> impl IntoView {
    message(
        detail,
        view! {
            <p>{remedy}</p>
            <p>
                <a class="link" href="/">"See your goals"</a>
            </p>
        }
        .into_any(),
    )
}

/// A one-use sign-in for another device.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Pairing {
    pub url: String,
    /// The QR code, drawn by the server.
    pub svg: String,
    /// That of a self-signed certificate.
    pub fingerprint: Option<String>,
}

#[component]
pub fn Phone(pairing: Option<Pairing>) -> impl IntoView {
    let body = match pairing {
        None => view! {
            <p>
                "This server listens only on this machine. To reach it from a phone on the same network, start it like this, and come back here:"
            </p>
            <pre>"atelier serve --lan"</pre>
        }
        .into_any(),
        Some(Pairing { url, svg, fingerprint }) => {
            let warning = fingerprint.map(|fingerprint| {
                let pairs: Vec<_> = fingerprint.to_uppercase().as_bytes().chunks(2).map(|pair| String::from_utf8_lossy(pair).into_owned()).collect();
                view! {
                    <h2>"The phone will warn you about the certificate"</h2>
                    <p class="muted">
                        "The server made its own, so no browser knows it. Open the warning's details, check that the SHA-256 fingerprint is this one, and then go on to the site."
                    </p>
                    <pre>{pairs.join(" ")}</pre>
                }
            });
            view! {
                <p>
                    "Scan this on the same network. It signs one browser in as you, and lasts five minutes."
                </p>
                <div class="qr" role="img" aria-label="QR code of the link below" inner_html=svg></div>
                <pre>{url}</pre>
                {warning}
            }
            .into_any()
        }
    };
    message("Open on phone".into(), body)
}

#[component]
pub fn Pair() -> impl IntoView {
    let body = view! {
        <p>"This browser will be signed in as the workspace's owner."</p>
        <form method="post">
            <button class="primary">"Sign in"</button>
        </form>
    };
    message("Sign in on this device".into(), body.into_any())
}
