//! The only text that is kept is a few short names, and ids become numbers.

use atelier_api::{Observation, wording};
use sha2::{Digest, Sha256};

const NAME_CHARS: usize = 60;

/// None for what could be a path, an address or prose.
pub(crate) fn name(text: &str) -> Option<String> {
    let text = text.trim();
    let is_plain = !text.contains(|letter: char| letter.is_control() || matches!(letter, '@' | '/' | '\\'));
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

/// For observations that someone else has made. No time may lie ahead of `now_us`.
pub fn scrub(observation: &mut Observation, now_us: u64) {
    let Observation { agent, follows, program, tool, model, at_us, .. } = observation;
    for text in [agent, follows, program, tool, model] {
        *text = text.as_deref().and_then(name);
    }
    *at_us = now_us.min(*at_us);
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
