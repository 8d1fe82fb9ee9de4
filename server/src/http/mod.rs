//! The HTTP server: the public API, the pages and their assets.

mod api;
mod assets;
mod caller;
mod entry;
mod evidence_page;
mod extract;
mod guard;
mod limits;
pub mod listen;
mod mcp;
mod metrics;
mod model_pages;
mod otlp;
mod pages;
mod pairing;
mod server;
mod stream;

use std::time::Duration;

use axum::{Router, extract::DefaultBodyLimit, middleware};
use tower_http::{
    CompressionLevel,
    compression::{CompressionLayer, DefaultPredicate, Predicate, predicate::NotForContentType},
    timeout::RequestBodyTimeoutLayer,
};

pub use assets::styles;
pub use caller::Insider;
pub use guard::Public;
pub use limits::Limits;
pub use server::{Secrets, Server, Setup, Shared};

use crate::{hosting, problem};

/// How long a body may stall.
const BODY_SILENCE: Duration = Duration::from_secs(30);

/// Room for the largest table or attachment, once it is escaped or encoded in JSON.
pub const BODY_BYTES: usize = 24 << 20;

pub fn router(server: Shared) -> Router {
    let compression = CompressionLayer::new().quality(CompressionLevel::Precise(4));
    let worth_it = DefaultPredicate::new()
        .and(tower_http::compression::predicate::SizeAbove::new(2_048))
        .and(NotForContentType::const_new("application/gzip"));
    let guarded = |routes: Router<Shared>| {
        let guard = middleware::from_fn_with_state(server.clone(), guard::guard);
        routes.layer(DefaultBodyLimit::max(BODY_BYTES)).layer(guard).with_state(server.clone())
    };
    let api = api::routes();
    let inside = guarded(api.clone());
    tokio::spawn(hosting::answer_summons(server.clone(), inside.clone()));
    let routes = api
        .merge(pages::routes())
        .merge(entry::routes())
        .merge(evidence_page::routes())
        .merge(model_pages::routes())
        .merge(pairing::routes())
        .fallback(pages::not_found)
        .method_not_allowed_fallback(problem::wrong_method)
        .layer(compression.compress_when(worth_it))
        .merge(metrics::routes())
        .merge(otlp::routes())
        .merge(assets::routes())
        .merge(mcp::routes(inside));
    guarded(routes).layer(RequestBodyTimeoutLayer::new(BODY_SILENCE))
}
