//! The only text that is kept is a few short names, and ids become numbers.

use std::collections::BTreeSet;

use atelier_api::{Observation, wording};
use sha2::{Digest, Sha256};

const NAME_CHARS: usize = 60;

/// None for what could be a path, an address or prose.
pub(crate) fn name(text: &str) -> Option<String> {
    let text = text.trim();
    let is_pair = |(left, right): (&str, &str)| {
        ![left, right].iter().any(|part| part.is_empty() || part.contains(['/', '.', '~']))
    };
    let is_plain = !text.contains(|letter: char| letter.is_control() || matches!(letter, '@' | '\\'))
        && text.split_once('/').is_none_or(is_pair);
    (is_plain && !text.is_empty() && text.len() <= 4 * NAME_CHARS).then(|| {
        match text.chars().nth(NAME_CHARS) {
            Some(_) => wording::excerpt(text, NAME_CHARS - 1),
            None => text.into(),
        }
    })
}

/// Without its publisher or its folder.
pub(crate) fn last_part(text: &str) -> Option<String> {
    name(text.rsplit(['/', '\\']).next()?)
}

/// An agent whose name cannot be kept is still told from the others.
pub(crate) fn agent(text: &str) -> Option<String> {
    name(text).or_else(|| (!text.trim().is_empty()).then(|| format!("Agent {:06x}", id(text) & 0xff_ffff)))
}

/// For observations that someone else has made. Times ahead of `now_us` are brought back to it, in their order.
pub fn scrub(observations: &mut [Observation], now_us: u64) {
    let ahead: BTreeSet<u64> =
        observations.iter().map(|seen| seen.at_us).filter(|&at_us| at_us > now_us).collect();
    let ahead = Vec::from_iter(ahead);
    for Observation { agent, follows, program, tool, model, at_us, .. } in observations {
        for text in [agent, follows, program, tool, model] {
            *text = text.as_deref().and_then(name);
        }
        if let Ok(place) = ahead.binary_search(at_us) {
            *at_us = now_us - (ahead.len() - 1 - place) as u64;
        }
    }
}

/// 0 for none. An id in hexadecimal gives what its bytes would.
pub(crate) fn id(text: &str) -> u64 {
    let digits = text.trim_start_matches("0x");
    match u128::from_str_radix(digits, 16) {
        Ok(number) => folded(number),
        Err(_) if text.is_empty() => 0,
        Err(_) => id_of_bytes(&Sha256::digest(text)[..8]),
    }
}

pub(crate) fn id_of_bytes(bytes: &[u8]) -> u64 {
    folded(bytes.iter().fold(0, |number, &byte| number << 8 | u128::from(byte)))
}

fn folded(number: u128) -> u64 {
    (number >> 64) as u64 ^ (number as u64).rotate_left(1)
}
