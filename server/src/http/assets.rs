//! The embedded scripts, wasm and styles. Their folder's name is their hash, so they never expire.

use axum::{
    Router,
    extract::Path,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};

use super::Shared;

struct Asset {
    name: &'static str,
    plain: &'static [u8],
    brotli: Option<&'static [u8]>,
}

include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub fn routes() -> Router<Shared> {
    Router::new().route(&format!("{FOLDER}/{{name}}"), get(serve))
}

/// For pages that must stand alone.
pub fn styles() -> &'static str {
    let sheet = ASSETS.iter().find(|asset| asset.name == "style.css");
    sheet.and_then(|sheet| str::from_utf8(sheet.plain).ok()).unwrap_or_default()
}

async fn serve(Path(name): Path<String>, request: HeaderMap) -> Result<Response, StatusCode> {
    let asset = ASSETS.iter().find(|asset| asset.name == name).ok_or(StatusCode::NOT_FOUND)?;
    let media_type = match name.rsplit('.').next() {
        Some("wasm") => "application/wasm",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    };
    let accepted =
        request.get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let brotli = asset.brotli.filter(|_| accepted.split(',').any(|coding| coding.trim() == "br"));
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CACHE_CONTROL, "public, max-age=31536000, immutable"),
        (header::VARY, "accept-encoding"),
        // A worker is bound by its own script's policy, not by its page's.
        (
            header::CONTENT_SECURITY_POLICY,
            "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self'; frame-ancestors 'none'",
        ),
    ];
    Ok((headers, brotli.map(|_| [(header::CONTENT_ENCODING, "br")]), brotli.unwrap_or(asset.plain))
        .into_response())
}
