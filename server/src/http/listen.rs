//! Connections: how many there may be, how long one may stay silent, and how they end.

use std::{sync::Arc, time::Duration};

use axum::{Router, serve::Listener};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
    sync::Semaphore,
    time::timeout,
};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use super::{Server, Shared, limits};

const HANDSHAKE: Duration = Duration::from_secs(10);

/// Between requests too. It is longer than clients keep an idle connection, so that they close first.
const SILENCE: Duration = Duration::from_secs(120);

/// Connections beyond the limit that are being told so, and for how long. Further ones are just closed.
const TURNED_AWAY: usize = 256;
const TELLING: Duration = Duration::from_secs(2);

/// How long requests in flight may hold up a shutdown.
const GRACE: Duration = Duration::from_secs(3);

pub struct Port {
    pub tcp: TcpListener,
    pub tls: Option<TlsAcceptor>,
}

impl Port {
    pub async fn serve(mut self, server: Shared, router: Router) {
        let (refusing, turned_away) = (
            Router::new().fallback(async || limits::full("connections")),
            Arc::new(Semaphore::new(TURNED_AWAY)),
        );
        while let Some((stream, _)) =
            server.stopping.run_until_cancelled(Listener::accept(&mut self.tcp)).await
        {
            let (router, life, permit) = match server.room.connections.clone().try_acquire_owned() {
                Ok(permit) => (router.clone(), Duration::MAX, permit),
                Err(_) if let Ok(permit) = turned_away.clone().try_acquire_owned() => {
                    (refusing.clone(), TELLING, permit)
                }
                Err(_) => continue,
            };
            // Small frames must not wait to be merged with later ones.
            let _ = stream.set_nodelay(true);
            let (tls, stopping) = (self.tls.clone(), server.stopping.clone());
            tokio::spawn(timeout(life, async move {
                let _permit = permit;
                match tls {
                    None => converse(stream, router, stopping).await,
                    Some(tls) => {
                        converse(timeout(HANDSHAKE, tls.accept(stream)).await.ok()?.ok()?, router, stopping)
                            .await
                    }
                }
            }));
        }
    }
}

async fn converse(
    io: impl AsyncRead + AsyncWrite + Unpin,
    router: Router,
    stopping: CancellationToken,
) -> Option<()> {
    let mut options = http1::Builder::new();
    options.timer(TokioTimer::new()).header_read_timeout(SILENCE);
    let mut connection =
        Box::pin(options.serve_connection(TokioIo::new(io), TowerToHyperService::new(router)));
    if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        connection.await.ok()?;
    }
    Some(())
}

impl Server {
    pub async fn shut_down(&self) {
        self.stopping.cancel();
        let _ = timeout(GRACE, self.room.connections.acquire_many(self.room.limits.max_connections)).await;
        let _ = timeout(GRACE, self.hub.resign()).await;
    }
}
