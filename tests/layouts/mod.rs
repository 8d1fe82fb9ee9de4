//! The layout editor's server side: its checks, its draft, its revisions and its file.

mod checks;
mod drafts;
mod generated;
