//! Pages that are saved as files. Each holds its own styles, and loads nothing.

use atelier_api::{Evidence, Plot};
use leptos::prelude::*;

use super::{
    analysis::{Trail, remarks},
    plot, summary,
};
use crate::widgets::paragraph;

pub fn report(evidence: Evidence, styles: &'static str) -> String {
    document(&evidence.title, styles, || {
        let story = evidence.graph.as_ref().map(|graph| {
            view! {
                <section aria-label="How the analysis got there">
                    <h2>"How the analysis got there"</h2>
                    {Trail {
                        graph,
                        selected: None,
                        view: None,
                    }
                        .story()}
                    {remarks(graph.remarks.iter())}
                </section>
            }
        });
        view! {
            {paragraph("prose muted", evidence.purpose.clone())}
            {summary(&evidence, false, None)}
            {story}
            {plot::gallery(evidence.plots.clone())}
        }
        .into_any()
    })
}

/// `standings` are preformatted.
pub fn comparison(title: &str, standings: Vec<String>, plots: Vec<Plot>, styles: &'static str) -> String {
    document(title, styles, || {
        view! {
            <p class="muted">
                "Planners compared in a simulated lab. Figures are medians over the seeds, with 95 % intervals."
            </p>
            <pre>{standings.join("\n\n")}</pre>
            {plot::gallery(plots)}
        }
        .into_any()
    })
}

fn document(title: &str, styles: &'static str, body: impl FnOnce() -> AnyView) -> String {
    Owner::new_root(None).with(|| {
        view! {
            <!DOCTYPE html>
            <html lang="en" class="light">
                <head>
                    <meta charset="utf-8" />
                    <meta name="viewport" content="width=device-width, initial-scale=1" />
                    <meta
                        http-equiv="content-security-policy"
                        content="default-src 'none'; style-src 'unsafe-inline'"
                    />
                    <title>{title.to_owned()}</title>
                    <style inner_html=styles></style>
                </head>
                <body>
                    <main class="page evidence">
                        <h1>{title.to_owned()}</h1>
                        {body()}
                    </main>
                </body>
            </html>
        }
        .to_html()
    })
}
