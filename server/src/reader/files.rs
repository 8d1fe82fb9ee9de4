//! Attached files, shown by what their names say that they are.

use atelier_api::{Block, File, wording};
use base64::{Engine, prelude::BASE64_STANDARD};
use pulldown_cmark::{Event, Options, Parser};

use super::Layout;

const CHARS_SHOWN: usize = 100_000;
const ROWS_SHOWN: usize = 200;

pub fn decode(file: &File) -> Vec<u8> {
    // The kernel stores no file that does not decode.
    BASE64_STANDARD.decode(&file.base64).unwrap_or_default()
}

fn extension(name: &str) -> String {
    name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default()
}

/// Only formats that can hold no script.
pub fn image_type(name: &str) -> Option<&'static str> {
    match extension(name).as_str() {
        "png" => Some("image/png"),
        "jpg" | "jpeg" => Some("image/jpeg"),
        "gif" => Some("image/gif"),
        "webp" => Some("image/webp"),
        _ => None,
    }
}

pub(super) fn lay_out(file: &File, path: String, layout: &mut Layout) {
    let (bytes, name) = (decode(file), file.name.clone());
    let (text, _, damaged) = encoding_rs::UTF_8.decode(&bytes);
    if damaged {
        layout.compare(&format!(
            "{name}, {} bytes, SHA-256 {}",
            bytes.len(),
            atelier_kernel::digest(&bytes).0
        ));
        layout
            .blocks
            .extend(image_type(&name).map(|_| Block::Image { path: path.clone(), name: name.clone() }));
    } else {
        let pretty = serde_json::from_str(&text)
            .and_then(|json: serde_json::Value| serde_json::to_string_pretty(&json));
        let text = pretty
            .ok()
            .filter(|_| extension(&name) == "json" && text.lines().count() == 1)
            .unwrap_or(text.into());
        let shown = wording::excerpt(&text, CHARS_SHOWN);
        layout.compare(&text);
        let mut partial = shown.len() != text.len();
        layout.blocks.push(match extension(&name).as_str() {
            "md" | "markdown" => markdown(&shown),
            "csv" => table(&text, b',', &mut partial),
            "tsv" => table(&text, b'\t', &mut partial),
            _ => Block::Code(shown),
        });
        layout.blocks.extend(partial.then(|| Block::Paragraph("Only the start is shown.".into())));
    }
    layout.blocks.push(Block::Download { path, name });
}

fn table(text: &str, delimiter: u8, partial: &mut bool) -> Block {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut rows = reader
        .records()
        .flatten()
        .map(|row| row.iter().take(100).map(|cell| wording::excerpt(cell, 200)).collect());
    let block = Block::Table {
        head: rows.next().unwrap_or_default(),
        rows: rows.by_ref().take(ROWS_SHOWN).collect(),
    };
    *partial = rows.next().is_some();
    block
}

/// HTML in the source is shown as text, and pictures are dropped, since they would call other hosts.
pub(super) fn markdown(text: &str) -> Block {
    let events =
        Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).map(
            |event| match event {
                Event::Html(markup) | Event::InlineHtml(markup) => Event::Text(markup),
                event => event,
            },
        );
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    let html =
        ammonia::Builder::default().rm_tags(["img"]).url_relative(ammonia::UrlRelative::Deny).clean(&html);
    Block::Markdown { source: text.into(), html: html.to_string() }
}
