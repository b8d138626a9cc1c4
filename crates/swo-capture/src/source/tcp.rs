//! A debug server's SWO port, or a source that another swodec shares.

use std::io::{self, ErrorKind};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};

use super::connection::Connector;
use super::relay::{self, Relay};
use super::stream::{READ_TIMEOUT, Stream};
use crate::error::Error;
use crate::hint::{Hint, Remedy};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// A host that has vanished sends nothing, like an idle target. So the system asks it for a sign of
/// life, and gives up after 15 s.
const KEEPALIVE: TcpKeepalive = TcpKeepalive::new()
    .with_time(Duration::from_secs(5))
    .with_interval(Duration::from_secs(1))
    .with_retries(10);

const SILENT: Remedy = Remedy::hinted(
    "the server is there but sends nothing: check that no other client is connected, as pyOCD \
     feeds only one, that the server has SWO switched on with the right clock, and that the \
     target is running and sends trace",
    Hint::SetupScript,
);
const ABSENT: Remedy =
    Remedy::hinted("start the debug server with its SWO port open, or wait", Hint::Reconnect);
const FIREWALL: Remedy = Remedy::new(
    "a sharing swodec tells of gaps on this port, so let \
     that program through the firewall",
);

pub(super) fn connector(address: String, duration: Option<Duration>) -> Connector {
    let limit = duration.map_or(CONNECT_TIMEOUT, |d| d.clamp(READ_TIMEOUT, CONNECT_TIMEOUT));
    Connector::link(SILENT, move || {
        let failed = |error| Error::io(&address, error, ABSENT);
        let stream = |socket| {
            let mut stream = Stream::new(socket, &address, ABSENT);
            // Except on Windows, `TimedOut` means that the host has vanished.
            stream.idle = if cfg!(windows) { ErrorKind::TimedOut } else { ErrorKind::WouldBlock };
            stream
        };
        let socket = connect(&address, limit).map_err(failed)?;
        // A sharing swodec that cannot be reached there is an error, as its gaps would be lost.
        Ok(match socket.peer_addr().ok().and_then(relay::find) {
            Some(relay) => {
                let socket = connect(relay, limit).map_err(|it| Error::io(relay, it, FIREWALL))?;
                Box::new(Relay::new(stream(socket), &address))
            }
            None => Box::new(stream(socket)),
        })
    })
}

fn connect(address: impl ToSocketAddrs, limit: Duration) -> io::Result<TcpStream> {
    let mut socket = Err(io::Error::new(ErrorKind::NotFound, "the host has no address"));
    for address in address.to_socket_addrs()? {
        socket = socket.or_else(|_| TcpStream::connect_timeout(&address, limit));
    }
    let socket = socket?;
    socket.set_read_timeout(Some(READ_TIMEOUT))?;
    SockRef::from(&socket).set_tcp_keepalive(&KEEPALIVE)?;
    Ok(socket)
}
