//! Colours. Their values come from the page's style tokens, and are written nowhere here.

use bytemuck::{Pod, Zeroable};

/// sRGB, with alpha.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Colour(pub [u8; 4]);

impl Colour {
    /// From `#rrggbb`.
    fn parse(text: &str) -> Option<Self> {
        let [_, red, green, blue] =
            u32::from_str_radix(text.trim().strip_prefix('#')?, 16).ok()?.to_be_bytes();
        Some(Self([red, green, blue, u8::MAX]))
    }

    /// `share` of the way to `other`.
    pub(crate) fn towards(self, other: Self, share: f32) -> Self {
        Self(std::array::from_fn(|i| {
            (f32::from(self.0[i]) * (1.0 - share) + f32::from(other.0[i]) * share).round() as u8
        }))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Palette {
    pub field: Colour,
    pub raised: Colour,
    pub line: Colour,
    pub text: Colour,
    pub muted: Colour,
    pub active: Colour,
    pub problem: Colour,
    pub accepted: Colour,
    pub adopted: Colour,
}

impl Palette {
    /// `token` gives the value of a CSS custom property.
    pub fn read(token: impl Fn(&str) -> String) -> Self {
        let colour = |name| Colour::parse(&token(name)).unwrap_or_default();
        Self {
            field: colour("--field"),
            raised: colour("--raised"),
            line: colour("--line"),
            text: colour("--text"),
            muted: colour("--muted"),
            active: colour("--active"),
            problem: colour("--problem"),
            accepted: colour("--accepted"),
            adopted: colour("--adopted"),
        }
    }
}
