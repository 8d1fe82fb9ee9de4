//! The web app, rendered on the server and hydrated in the browser.
//!
//! It holds no lifecycle rule: it shows rows, and sends the commands that the rows offer.

#![recursion_limit = "256"]

mod address;
mod bench;
mod canvas;
mod client;
#[cfg(feature = "ssr")]
mod evidence;
mod goal;
mod lab;
mod layouts;
mod look;
#[cfg(feature = "ssr")]
mod models;
mod pages;
mod shell;
mod studio;
mod widgets;

pub use address::{Address, Tab};
#[cfg(feature = "ssr")]
pub use evidence::{EvidencePage, comparison, report};
#[cfg(feature = "ssr")]
pub use models::{RunReport, RunsPage, SettingsForm, SettingsPage};
pub use pages::Pairing;
pub use shell::{Boot, Page, Shell};
