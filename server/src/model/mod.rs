//! The runtime for language models. A model has an outside agent's verbs, and no other way to act.

mod context;
mod endpoint;
mod host;
mod local;
mod pieces;
mod profile;
mod record;
mod runtime;
mod seat;
pub mod toolbox;
mod trouble;

pub use endpoint::{Ask, Endpoint, Prices};
pub use host::Host;
pub use local::{Journal, Local};
pub use pieces::opening_field;
pub use profile::Profile;
pub use record::{Call, CallState, Cost, Ending, Limit, Run, Said, Step, Usage};
pub use runtime::Runtime;
pub use seat::{Seat, Setback};
pub use trouble::{Trouble, TroubleKind};
