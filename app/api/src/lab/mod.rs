//! The words of the simulated lab: its floor, what it can be told to do, and the rules on that.

mod area;
mod draft;
mod human;
mod layout;
mod policy;
mod procedure;
mod rehearsal;

pub use area::*;
pub use draft::*;
pub use human::*;
pub use layout::*;
pub use policy::*;
pub use procedure::*;
pub use rehearsal::*;
