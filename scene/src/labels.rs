//! Keeping labels off each other.

use glam::Vec2;

/// A label's box, in CSS pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Label {
    pub middle: Vec2,
    pub size: Vec2,
}

impl Label {
    fn meets(&self, other: &Self) -> bool {
        (self.middle - other.middle).abs().cmplt((self.size + other.size) / 2.0).all()
    }
}

/// Keeps each label that meets nothing `taken`, and no label before it.
pub(crate) fn apart(
    labels: impl Iterator<Item = Option<Label>>,
    mut taken: Vec<Label>,
) -> Vec<Option<Label>> {
    let place = |label: Option<Label>| {
        let label = label.filter(|label| taken.iter().all(|other| !label.meets(other)));
        taken.extend(label);
        label
    };
    labels.map(place).collect()
}
