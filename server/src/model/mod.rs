//! A language model in a member's seat. It has an outside agent's verbs, and no other way to act.

mod context;
mod endpoint;
mod pieces;
mod profile;
mod record;
mod runtime;
mod seat;
mod toolbox;
mod trouble;

pub use endpoint::{Ask, Endpoint, Prices};
pub use profile::Profile;
pub use record::{Cost, Ending, Journal, Run, Usage};
pub use seat::Seat;
pub use trouble::{Trouble, TroubleKind};
