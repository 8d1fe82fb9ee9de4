//! Findings and their sources.

use std::{collections::BTreeMap, sync::Arc};

use atelier_api::{Authority, Content, ContentKind, File, Finding, Origin, Source, VersionId, wording};
use base64::{Engine, prelude::BASE64_STANDARD};

use super::{Gist, Team};
use crate::{Refusal, limits};

/// The bodies of the attachments that a finding quotes.
pub(crate) type Quoted = BTreeMap<VersionId, Arc<Content>>;

pub(super) fn examine(team: &Team, finding: &Finding, quoted: &Quoted) -> Result<Gist, Refusal> {
    let claim = limits::line("claim", &finding.claim, limits::CLAIM_CHARS)?;
    limits::optional("detail", &finding.detail, limits::TEXT_CHARS)?;
    limits::at_most("sources", finding.sources.len(), limits::REFERENCES)?;
    let sources =
        finding.sources.iter().map(|source| check(team, source, quoted)).collect::<Result<_, _>>()?;
    Ok(Gist {
        headline: wording::excerpt(&claim, 120),
        summary: claim,
        authority: Authority::HumanSupplied,
        inputs: finding.attachments().collect(),
        sources,
        event: None,
    })
}

/// Checks a source, and gives its canonical origin.
fn check(team: &Team, Source { origin, quotation }: &Source, quoted: &Quoted) -> Result<Origin, Refusal> {
    match origin {
        Origin::Attachment(version) => {
            let attachment = team.version(*version)?;
            if attachment.record.kind != ContentKind::File {
                return Err(Refusal::invalid("That version is not a file.", "Name it in `inputs` instead."));
            }
            let words = squeeze(&limits::optional("quotation", quotation, limits::TEXT_CHARS)?);
            let text = || match quoted.get(version).map(Arc::as_ref) {
                Some(Content::File(file)) => {
                    decode(file).ok().map(|bytes| squeeze(&encoding_rs::UTF_8.decode(&bytes).0))
                }
                _ => None,
            };
            if !words.is_empty() && !text().is_some_and(|text| text.contains(&words)) {
                return Err(Refusal::Misquoted { title: attachment.title() });
            }
            // The same bytes attached twice, or revised, are still one source.
            let same_bytes =
                team.versions.iter().position(|other| other.record.digest == attachment.record.digest);
            let first = same_bytes.map_or(*version, VersionId::after);
            Ok(Origin::Attachment(team.lineage(first).last().unwrap_or(first)))
        }
        Origin::Url(address) | Origin::Doi(address) => {
            limits::prose("quotation", quotation, limits::TEXT_CHARS)?;
            canonical(&limits::line("origin", address, 2_000)?)
        }
    }
}

/// One form for the many ways to write one DOI or web address.
fn canonical(address: &str) -> Result<Origin, Refusal> {
    let lower = address.to_lowercase();
    let page = ["https://", "http://"].iter().find_map(|scheme| lower.strip_prefix(scheme));
    let page = page.map(|page| page.trim_start_matches("www."));
    let doi = page.unwrap_or(&lower);
    let doi =
        ["doi.org/", "dx.doi.org/", "doi:"].iter().find_map(|prefix| doi.strip_prefix(prefix)).unwrap_or(doi);
    match page {
        _ if doi.trim().starts_with("10.")
            && doi.split_once('/').is_some_and(|(n, _)| n.matches('.').count() < 3) =>
        {
            Ok(Origin::Doi(doi.trim().into()))
        }
        Some(page) if !page.is_empty() => {
            Ok(Origin::Url(page.split('#').next().unwrap_or(page).trim_end_matches('/').into()))
        }
        _ => Err(Refusal::invalid(
            format!("“{address}” is neither a web address nor a DOI."),
            "Start an address with https://, and a DOI with 10.",
        )),
    }
}

/// Line breaks and spacing differ between a file and a copy from it, so they do not count.
fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(super) fn decode(file: &File) -> Result<Vec<u8>, Refusal> {
    BASE64_STANDARD.decode(&file.base64).map_err(|error| {
        Refusal::invalid(format!("`base64` is not base64: {error}"), "Use the standard alphabet.")
    })
}
