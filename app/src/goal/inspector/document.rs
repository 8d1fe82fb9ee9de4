//! An artifact's content, and the lines that changed.

use atelier_api::{Block, ChangedLine};
use leptos::prelude::*;

pub fn changes(lines: Vec<ChangedLine>) -> Option<impl IntoView> {
    let line = |line| match line {
        ChangedLine::Removed(text) => view! { <del>{text}</del> }.into_any(),
        ChangedLine::Added(text) => view! { <ins>{text}</ins> }.into_any(),
        ChangedLine::Kept(text) => view! { <span>{text}</span> }.into_any(),
    };
    (!lines.is_empty()).then(|| {
        view! {
            <h3 class="eyebrow">"What changed"</h3>
            <div class="diff">{lines.into_iter().map(line).collect_view()}</div>
        }
    })
}

pub fn blocks(blocks: Vec<Block>) -> AnyView {
    view! {
        <h3 class="eyebrow">"Content"</h3>
        {laid_out(blocks)}
    }
    .into_any()
}

pub fn laid_out(blocks: Vec<Block>) -> AnyView {
    view! { <div class="document">{blocks.into_iter().map(block).collect_view()}</div> }.into_any()
}

fn block(block: Block) -> AnyView {
    match block {
        Block::Paragraph(text) => view! { <p class="muted">{text}</p> }.into_any(),
        Block::Markdown { html, .. } => view! { <div class="markdown" inner_html=html></div> }.into_any(),
        Block::Code(text) => view! { <pre>{text}</pre> }.into_any(),
        Block::Table { head, rows } => {
            let row = |cells: Vec<String>| view! { <tr>{cells.into_iter().map(|cell| view! { <td>{cell}</td> }).collect_view()}</tr> };
            view! {
                <div class="table" tabindex="0">
                    <table>
                        <thead>
                            <tr>
                                {head
                                    .into_iter()
                                    .map(|name| view! { <th scope="col">{name}</th> })
                                    .collect_view()}
                            </tr>
                        </thead>
                        <tbody>{rows.into_iter().map(row).collect_view()}</tbody>
                    </table>
                </div>
            }
            .into_any()
        }
        Block::Quotation { words, source, link, checked } => view! {
            <blockquote>
                <p class="prose">{words}</p>
                <a class="link" href=link rel="noreferrer" target="_blank">{source}</a>
                <small data-tone=if checked {
                    "accepted"
                } else {
                    ""
                }>
                    {if checked { "✓ Found in the attachment" } else { "Not checked against its source" }}
                </small>
            </blockquote>
        }
        .into_any(),
        Block::Image { path, name } => view! { <img src=path alt=name /> }.into_any(),
        Block::Download { path, name } => view! {
            <p>
                <a class="link" href=path>{format!("Download {name}")}</a>
            </p>
        }
        .into_any(),
    }
}
