//! The HTTP server: the public API, the pages and their assets.

mod api;
mod assets;
mod caller;
mod evidence_page;
mod extract;
mod guard;
mod mcp;
mod model_pages;
mod otlp;
mod pages;
mod pairing;
mod stream;

use std::sync::Arc;

use atelier_api::{GoalFile, GoalId};
use atelier_kernel::{digest, workspace::Workspace};
use axum::{Router, extract::DefaultBodyLimit, middleware};
use tokio_util::sync::CancellationToken;
use tower_http::{
    CompressionLevel,
    compression::{CompressionLayer, DefaultPredicate, Predicate},
};

pub use assets::styles;
pub use caller::Insider;
pub use guard::{Public, is_loopback};
pub use pairing::Codes;

use crate::{
    hosting,
    hub::{Hub, LiveWorkspace},
    ingest::Inlet,
    intake::{self, Founding, Mistake},
    problem,
};

/// Room for the largest table or attachment, once it is escaped or encoded in JSON.
pub const BODY_BYTES: usize = 24 << 20;

pub struct Server {
    pub hub: Hub,
    pub workspace: LiveWorkspace,
    pub inlet: Inlet,
    pub models: hosting::Settings,
    pub owner_token: String,
    pub public: Public,
    pub codes: pairing::Codes,
    /// Ends the open streams, which would otherwise block a shutdown.
    pub stopping: CancellationToken,
}

pub type Shared = Arc<Server>;

impl Server {
    /// No token is stored, so a retry, which has the same seed, must be able to work it out again.
    fn secret(&self, purpose: &str, seed: &str, goal: &GoalId) -> String {
        digest(format!("{purpose}/{seed}/{goal}/{}", self.owner_token).as_bytes()).0[..40].to_owned()
    }

    /// On the current layout. It creates nothing.
    pub fn found(&self, file: &GoalFile) -> Result<Founding, Mistake> {
        tokio::task::block_in_place(|| intake::found_on(file, self.workspace.read(Workspace::current_layout)))
    }
}

pub fn router(server: Server) -> Router {
    let compression = CompressionLayer::new().quality(CompressionLevel::Precise(4));
    let worth_it = DefaultPredicate::new().and(tower_http::compression::predicate::SizeAbove::new(2_048));
    let server = Arc::new(server);
    let guarded = |routes: Router<Shared>| {
        let guard = middleware::from_fn_with_state(server.clone(), guard::guard);
        routes.layer(DefaultBodyLimit::max(BODY_BYTES)).layer(guard).with_state(server.clone())
    };
    let api = api::routes();
    let inside = guarded(api.clone());
    tokio::spawn(hosting::answer_summons(server.clone(), inside.clone()));
    let routes = api
        .merge(pages::routes())
        .merge(evidence_page::routes())
        .merge(model_pages::routes())
        .merge(pairing::routes())
        .fallback(pages::not_found)
        .method_not_allowed_fallback(problem::wrong_method)
        .layer(compression.compress_when(worth_it))
        .merge(otlp::routes())
        .merge(assets::routes())
        .merge(mcp::routes(inside));
    guarded(routes)
}
