//! Signs on a path: crossing it once, or resting on it.

use glam::Vec3;

use super::Packet;
use crate::{Palette, Sign, drawing::Glyph};

pub const FLIGHT_S: f32 = 0.85;

/// Each leg, with the shares of the whole length at which it begins and ends.
fn legs(path: &[Vec3]) -> impl Iterator<Item = (Vec3, Vec3, [f32; 2])> {
    let length: f32 = path.windows(2).map(|leg| leg[0].distance(leg[1])).sum();
    path.windows(2).scan(0.0, move |share, leg| {
        let begins = *share;
        *share += leg[0].distance(leg[1]) / length;
        Some((leg[0], leg[1], [begins, *share]))
    })
}

pub(super) fn in_flight(
    path: &[Vec3],
    &Packet { sign, start_s, .. }: &Packet,
    palette: &Palette,
) -> impl Iterator<Item = Glyph> {
    let colour = sign.colour(palette);
    legs(path).map(move |(from, to, leg)| Glyph {
        from,
        to,
        start_s,
        duration_s: FLIGHT_S,
        leg,
        sign: sign as u32,
        colour,
    })
}

pub(super) fn at_rest(
    path: &[Vec3],
    share: f32,
    sign: Sign,
    start_s: f32,
    palette: &Palette,
) -> Option<Glyph> {
    let (from, to, [begins, ends]) = legs(path).find(|(.., leg)| leg[1] > share)?;
    let at = from.lerp(to, (share - begins) / (ends - begins));
    let colour = sign.colour(palette);
    Some(Glyph {
        from: at,
        to: at + (to - from),
        start_s,
        duration_s: 0.0,
        leg: [0.0, 1.0],
        sign: sign as u32,
        colour,
    })
}
