//! Laying an artifact out for reading, and saying what changed between two versions.

mod files;
mod science;

use std::time::Duration;

use atelier_api::{
    Block, ChangedLine, CommitClaim, Content, Document, Finding, LabRow, Origin, Source, VersionId,
    VersionRow,
};
pub use files::{decode, image_type};
use similar::{ChangeTag, TextDiff};

const MOST_CHANGED_LINES: usize = 400;

/// What the reader needs to know beyond the artifact.
pub struct Reader<'a> {
    pub lab: Option<&'a LabRow>,
    /// The path of the goal in the API.
    pub base: &'a str,
    pub version: VersionRow,
}

/// Blocks to show, and the lines on which versions are compared.
#[derive(Default)]
struct Layout {
    blocks: Vec<Block>,
    lines: String,
}

impl Layout {
    fn say(&mut self, sentence: String) {
        self.compare(&sentence);
        self.blocks.push(Block::Paragraph(sentence));
    }

    fn compare(&mut self, line: &str) {
        self.lines.push_str(line.trim_end());
        self.lines.push('\n');
    }

    fn markdown(&mut self, text: &str) {
        if text.trim().is_empty() {
            return;
        }
        self.compare(text);
        self.blocks.push(files::markdown(text));
    }
}

pub fn withheld() -> Vec<Block> {
    vec![Block::Paragraph("It is restricted to the members who work on this goal.".into())]
}

impl Reader<'_> {
    pub fn document(self, content: &Content, earlier: Option<&Content>) -> Document {
        let Layout { blocks, lines } = self.layout(content);
        let changes = earlier.map(|earlier| changes(&self.layout(earlier).lines, &lines)).unwrap_or_default();
        Document { version: self.version, blocks, changes }
    }

    fn layout(&self, content: &Content) -> Layout {
        let mut layout = Layout::default();
        match (content, self.lab) {
            (Content::Finding(finding), _) => self.finding(finding, &mut layout),
            (Content::File(file), _) => files::lay_out(file, self.file_path(self.version.id), &mut layout),
            (Content::Space(space), _) => science::space(space, &mut layout),
            (Content::Plan(plan), Some(lab)) => science::plan(plan, lab, &mut layout),
            (Content::Readings(run), Some(lab)) => science::readings(run, lab, &mut layout),
            (Content::Analysis(analysis), Some(lab)) => science::analysis(analysis, lab, &mut layout),
            (_, None) => {}
        }
        layout
    }

    fn file_path(&self, version: VersionId) -> String {
        format!("{}/versions/{version}/file", self.base)
    }

    fn finding(&self, finding: &Finding, layout: &mut Layout) {
        layout.compare(&finding.claim);
        layout.markdown(&finding.detail);
        for Source { origin, quotation } in &finding.sources {
            let (source, link) = match origin {
                Origin::Url(address) | Origin::Doi(address) => (address.clone(), web_address(address.trim())),
                Origin::Attachment(version) => {
                    let input = self.version.inputs.iter().find(|input| input.id == *version);
                    (
                        input.map_or("An earlier attachment".into(), |input| input.title.clone()),
                        Some(self.file_path(*version)),
                    )
                }
            };
            layout.compare(&format!("“{quotation}” ({source})"));
            let checked = matches!(origin, Origin::Attachment(_)) && !quotation.trim().is_empty();
            layout.blocks.push(Block::Quotation { words: quotation.clone(), source, link, checked });
        }
        if let Some(CommitClaim { id, base, files }) = &finding.commit {
            layout.say(format!(
                "Its author names commit {id}, on {base}, which changes {}. The server has not seen it.",
                files.join(", ")
            ));
        } else if finding.sources.is_empty() {
            layout.say("It cites no source.".into());
        }
    }
}

/// Only ever http or https, whatever was typed.
fn web_address(address: &str) -> Option<String> {
    match url::Url::parse(address) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Some(url.into()),
        _ => url::Url::parse("https://doi.org")
            .ok()?
            .join(&address[address.find("10.")?..])
            .ok()
            .map(Into::into),
    }
}

fn changes(before: &str, after: &str) -> Vec<ChangedLine> {
    let diff = TextDiff::configure().timeout(Duration::from_millis(200)).diff_lines(before, after);
    let operations = diff.grouped_ops(1).concat();
    let mut lines = operations.iter().flat_map(|operation| diff.iter_changes(operation)).map(|change| {
        let text = atelier_api::wording::excerpt(change.value().trim_end(), 2_000);
        match change.tag() {
            ChangeTag::Delete => ChangedLine::Removed(text),
            ChangeTag::Insert => ChangedLine::Added(text),
            ChangeTag::Equal => ChangedLine::Kept(text),
        }
    });
    let mut shown: Vec<_> = lines.by_ref().take(MOST_CHANGED_LINES).collect();
    match lines.count() {
        0 => {}
        more => shown.push(ChangedLine::Kept(format!("… and {more} more lines"))),
    }
    shown
}
