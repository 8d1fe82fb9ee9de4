//! Findings and their sources.

use std::{collections::BTreeMap, sync::Arc};

use atelier_api::{Authority, Content, ContentKind, File, Finding, Origin, Source, VersionId, wording};
use base64::{Engine, prelude::BASE64_STANDARD};
use sha2::{Digest, Sha256};

use super::{Gist, Team};
use crate::{Refusal, limits};

/// The bodies of the attachments that a finding quotes.
pub(crate) type Quoted = BTreeMap<VersionId, Arc<Content>>;

pub(super) fn examine(team: &Team, finding: &Finding, quoted: &Quoted) -> Result<Gist, Refusal> {
    let claim = limits::line("claim", &finding.claim, limits::CLAIM_CHARS)?;
    limits::optional("detail", &finding.detail, limits::TEXT_CHARS)?;
    if let Some(commit) = &finding.commit {
        limits::optional(
            "commit",
            &[&commit.id, &commit.base].into_iter().chain(&commit.files).cloned().collect::<String>(),
            limits::TEXT_CHARS,
        )?;
    }
    limits::at_most("sources", finding.sources.len(), limits::REFERENCES)?;
    let sources: Vec<_> =
        finding.sources.iter().map(|source| check(team, source, quoted)).collect::<Result<_, _>>()?;
    let checked = |source: &&Source| {
        matches!(source.origin, Origin::Attachment(_)) && !source.quotation.trim().is_empty()
    };
    let caveat = match finding.sources.iter().filter(|source| !checked(source)).count() {
        _ if sources.is_empty() => Some("No source".into()),
        0 => None,
        unchecked => Some(format!("{} not checked", wording::count(unchecked, "source"))),
    };
    Ok(Gist {
        headline: wording::excerpt(&claim, 120),
        summary: claim,
        authority: Authority::HumanSupplied,
        inputs: finding.attachments().collect(),
        sources: sources.concat(),
        caveat,
        event: None,
    })
}

/// Checks a source, and gives its fingerprints.
fn check(team: &Team, Source { origin, quotation }: &Source, quoted: &Quoted) -> Result<Vec<u64>, Refusal> {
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
            Ok(team.lineage(*version).flat_map(|version| team[version].record.sources.clone()).collect())
        }
        Origin::Url(address) | Origin::Doi(address) => {
            limits::prose("quotation", quotation, limits::TEXT_CHARS)?;
            Ok(vec![fingerprint(canonical(&limits::line("origin", address, 2_000)?)?)])
        }
    }
}

/// Short, since the conclusion keeps one for each source of each finding.
pub(super) fn fingerprint(origin: impl AsRef<[u8]>) -> u64 {
    Sha256::digest(origin).iter().take(8).fold(0, |bits, byte| bits << 8 | u64::from(*byte))
}

/// One form for the many ways to write one DOI or web address.
fn canonical(address: &str) -> Result<String, Refusal> {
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
            Ok(format!("doi:{}", doi.trim()))
        }
        Some(page) if !page.is_empty() => {
            Ok(format!("web:{}", page.split('#').next().unwrap_or(page).trim_end_matches('/')))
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
