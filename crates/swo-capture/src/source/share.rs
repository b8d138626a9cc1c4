//! Serves a live source's bytes to TCP clients, without ever waiting for one.

use std::io;
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use bytes::Bytes;
use socket2::SockRef;

use super::outlet::{GRACE, Outlet, Shortfall};
use super::relay;
use crate::error::Error;
use crate::notice::Notice;
use crate::piece::Gap;

/// Each takes a thread and two file descriptors.
const MOST_CLIENTS: usize = 256;
/// At most this many notices are kept until the pump takes them.
const MOST_NOTICES: usize = 256;
/// How often new clients are taken in while the source is silent.
const POLL: Duration = Duration::from_millis(20);

pub(super) struct Share(Arc<Mutex<Clients>>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Any program. It gets the bytes.
    Plain,
    /// A swodec. It gets [`relay`] records.
    Relayed,
}

struct Clients {
    listeners: [(TcpListener, Kind); 2],
    connected: Vec<Client>,
    notices: Vec<Notice>,
}

struct Client {
    address: SocketAddr,
    kind: Kind,
    socket: TcpStream,
    outlet: Outlet,
}

impl Client {
    fn start(socket: TcpStream, address: SocketAddr, kind: Kind) -> io::Result<Self> {
        // Some systems pass the listener's mode on.
        socket.set_nonblocking(false)?;
        socket.set_nodelay(true)?;
        Ok(Self { address, kind, outlet: Outlet::start(socket.try_clone()?)?, socket })
    }
}

/// This also ends a write that is blocked.
impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}

fn listen(address: impl std::net::ToSocketAddrs) -> io::Result<TcpListener> {
    let listener = TcpListener::bind(address)?;
    listener.set_nonblocking(true)?;
    SockRef::from(&listener).listen(MOST_CLIENTS as i32)?;
    Ok(listener)
}

fn lock(clients: &Mutex<Clients>) -> MutexGuard<'_, Clients> {
    clients.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Clients {
    /// Takes in the clients that have connected, and forgets those that have gone.
    fn admit(&mut self) {
        self.connected.retain(|client| !client.outlet.has_failed());
        for (listener, kind) in &self.listeners {
            while let Ok((socket, address)) = listener.accept() {
                let has_room = self.connected.len() < MOST_CLIENTS;
                match has_room.then(|| Client::start(socket, address, *kind).ok()).flatten() {
                    Some(client) => self.connected.push(client),
                    None => self.notices.push(Notice::ClientRefused { address }),
                }
                self.notices.truncate(MOST_NOTICES);
            }
        }
    }

    /// Does `work` for each client, and drops those for which it fails.
    fn serve(&mut self, mut work: impl FnMut(&mut Client) -> Result<(), Shortfall>) {
        // A client gets every byte that comes after it has connected.
        self.admit();
        self.connected.retain_mut(|client| {
            let result = work(client);
            if matches!(result, Err(Shortfall::TooSlow)) {
                self.notices.push(Notice::ClientDropped { address: client.address });
            }
            result.is_ok()
        });
    }

    fn send_record(&mut self, record: &Bytes) {
        self.serve(|client| match client.kind {
            Kind::Plain => Ok(()),
            Kind::Relayed => client.outlet.send(record.clone()),
        });
    }
}

impl Share {
    pub(super) fn listen(address: &str) -> Result<Self, Error> {
        Self::start(address).map_err(|cause| Error::Share { address: address.into(), cause })
    }

    fn start(address: &str) -> io::Result<Self> {
        let plain = listen(address)?;
        let address = plain.local_addr()?;
        let questions = UdpSocket::bind(address)?;
        questions.set_read_timeout(Some(POLL))?;
        let relayed = listen((address.ip(), 0))?;
        let relay_port = relayed.local_addr()?.port();
        let clients = Arc::new(Mutex::new(Clients {
            listeners: [(plain, Kind::Plain), (relayed, Kind::Relayed)],
            connected: Vec::new(),
            notices: vec![Notice::Sharing { address }],
        }));
        let while_shared = Arc::downgrade(&clients);
        let keep_the_door = move || {
            while while_shared.upgrade().map(|clients| lock(&clients).admit()).is_some() {
                relay::answer(&questions, relay_port);
            }
        };
        thread::Builder::new().name("swo-share".into()).spawn(keep_the_door)?;
        Ok(Self(clients))
    }

    pub(super) fn take_notices(&self) -> Vec<Notice> {
        std::mem::take(&mut lock(&self.0).notices)
    }

    pub(super) fn send(&self, chunk: &Bytes) {
        let mut record = None;
        lock(&self.0).serve(|client| {
            client.outlet.send(match client.kind {
                Kind::Plain => chunk.clone(),
                Kind::Relayed => record.get_or_insert_with(|| relay::bytes_record(chunk)).clone(),
            })
        });
    }

    pub(super) fn gap(&self, gap: Gap) {
        lock(&self.0).send_record(&relay::gap_record(gap));
    }

    /// Lets the clients take the last bytes, and closes their connections.
    pub(super) fn finish(&self, has_ended_well: bool) {
        let mut clients = lock(&self.0);
        if has_ended_well {
            clients.send_record(&relay::end_record());
        }
        let deadline = Instant::now() + GRACE;
        clients.serve(|client| client.outlet.flush(deadline));
        clients.connected.clear();
    }
}
