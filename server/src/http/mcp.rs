//! MCP over Streamable HTTP, for bearer-only grants. Its tools call the public API, as `atelier mcp` does.

use std::{collections::HashMap, sync::Arc};

use atelier_api::Digest;
use atelier_kernel::digest;
use axum::{
    Router,
    extract::{Request, State},
    response::IntoResponse,
    routing::any,
};
use parking_lot::Mutex;
use rmcp::transport::{
    StreamableHttpServerConfig, StreamableHttpService,
    streamable_http_server::session::never::NeverSessionManager,
};

use super::{
    BODY_BYTES, Shared,
    caller::{Caller, bearer},
};
use crate::{
    agent::{Agent, Tools},
    client::Client,
};

pub fn routes(api: Router) -> Router<Shared> {
    // The protocol is stateless, so what a client would remember is kept here, by token.
    let agents = Arc::new(Mutex::new(HashMap::<Digest, Arc<Agent>>::new()));
    let handle = async move |State(server): State<Shared>, caller: Caller, request: Request| {
        let token = bearer(request.headers()).unwrap_or_default();
        let agent = Agent::by_token(Client::inside(api, token.clone())).map(|new| match caller.credential {
            Some(_) => agents.lock().entry(digest(token.as_bytes())).or_insert(new.into()).clone(),
            None => new.into(),
        });
        // The guard has already checked the Host and the Origin, against the configured addresses.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_max_request_body_bytes(BODY_BYTES)
            .with_cancellation_token(server.stopping.child_token());
        let tools = move || Ok(Tools(agent.clone()));
        StreamableHttpService::new(tools, Arc::new(NeverSessionManager::default()), config)
            .handle(request)
            .await
            .into_response()
    };
    Router::new().route("/mcp", any(move |server, caller, request| handle.clone()(server, caller, request)))
}
