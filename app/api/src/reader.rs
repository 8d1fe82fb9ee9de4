//! An artifact laid out for reading.

use crate::{Mark, MemberId, Validity, VersionRow, command::Verdict, wire::*};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Document {
    pub version: VersionRow,
    pub blocks: Vec<Block>,
    /// The lines that differ from the version that it revises, with a few around them.
    pub changes: Vec<ChangedLine>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Block {
    Paragraph(String),
    /// `html` is sanitised.
    Markdown {
        source: String,
        html: String,
    },
    Code(String),
    Table {
        head: Vec<String>,
        rows: Vec<Vec<String>>,
    },
    Quotation {
        words: String,
        source: String,
        link: Option<String>,
        checked: bool,
    },
    Image {
        path: String,
        name: String,
    },
    Download {
        path: String,
        name: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChangedLine {
    Removed(String),
    Added(String),
    Kept(String),
}

/// One of a version's separate facts, in words.
#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    pub name: &'static str,
    pub value: String,
    /// What it amounts to, if anything.
    pub mark: Option<Mark>,
}

impl VersionRow {
    pub fn facts(&self, name: impl Fn(MemberId) -> String) -> impl Iterator<Item = Fact> {
        let fact = |name, value: &str, mark| Fact { name, value: value.into(), mark };
        let (holds, accepted) =
            (self.validity == Validity::Holds, self.review.as_ref().map(|r| r.verdict == Verdict::Accept));
        let review = match (&self.review, accepted) {
            (Some(review), Some(true)) => fact(
                "Accepted",
                &format!("{}, this version", name(review.by)),
                holds.then_some(Mark::Acceptance),
            ),
            (Some(review), _) => {
                fact("Accepted", &format!("No: {} rejected it", name(review.by)), Some(Mark::Failure))
            }
            (None, _) if self.reviewable => fact("Accepted", "Not reviewed", None),
            (None, _) => fact("Accepted", "Recorded, never reviewed", None),
        };
        let validity = match (holds, accepted) {
            (false, _) => fact("Still valid", &format!("No. {}", self.validity.label()), Some(Mark::Failure)),
            (true, Some(true)) => fact("Still valid", &format!("Yes. {}", self.validity.label()), None),
            (true, _) => fact("Still valid", "No acceptance to hold", None),
        };
        let adoption = match self.adoption {
            Some(adoption) if holds => fact("Adopted", &name(adoption.by), Some(Mark::Adoption)),
            Some(adoption) => {
                fact("Adopted", &format!("{}, now flagged", name(adoption.by)), Some(Mark::Failure))
            }
            None => fact("Adopted", "Not adopted", None),
        };
        let judged = self.reviewable.then_some([validity, adoption]).into_iter().flatten();
        [fact("Returned", &name(self.author), None), review]
            .into_iter()
            .chain(judged)
            .chain(self.witnessed.as_ref().map(|seen| fact("Server saw", seen, None)))
            .chain([fact("Authority", self.authority.label(), None), fact("Cost", "Not measured", None)])
    }
}
