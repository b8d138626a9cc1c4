//! Serves a live source's bytes to TCP clients, without ever waiting for one.
//!
//! Each client has a thread that writes to it. The chunks that wait are shared between them.

use std::io::{self, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use bytes::Bytes;

use super::queue::OVERHEAD;
use crate::error::Error;
use crate::notice::Notice;

/// A client is dropped once it is this far behind, which is over a second of the fastest probes.
const LONGEST_BACKLOG: usize = 8 << 20;
/// Each takes a thread and two file descriptors.
const MOST_CLIENTS: usize = 256;
/// At the end, clients get this long to take what is left.
const GRACE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(5);
const STACK: usize = 64 << 10;

pub(super) struct Share {
    listener: TcpListener,
    clients: Vec<Client>,
    /// News for whoever takes it.
    pub(super) notices: Vec<Notice>,
}

struct Client {
    address: SocketAddr,
    socket: TcpStream,
    chunks: mpsc::Sender<Bytes>,
    /// What the chunks that it has not taken cost in memory.
    backlog: Arc<AtomicUsize>,
    writer: JoinHandle<()>,
}

impl Client {
    fn start(socket: TcpStream, address: SocketAddr) -> io::Result<Self> {
        // Some systems pass the listener's mode on.
        socket.set_nonblocking(false)?;
        socket.set_nodelay(true)?;
        let (chunks, to_write) = mpsc::channel::<Bytes>();
        let backlog = Arc::new(AtomicUsize::new(0));
        let (mut out, left) = (socket.try_clone()?, backlog.clone());
        let write = move || {
            while let Ok(chunk) = to_write.recv()
                && out.write_all(&chunk).is_ok()
            {
                left.fetch_sub(OVERHEAD + chunk.len(), Ordering::Relaxed);
            }
        };
        let writer =
            thread::Builder::new().name("swo-share".into()).stack_size(STACK).spawn(write)?;
        Ok(Self { address, socket, chunks, backlog, writer })
    }

    fn is_waiting_for_bytes(&self) -> bool {
        !self.writer.is_finished() && self.backlog.load(Ordering::Relaxed) > 0
    }
}

/// This also ends a write that is blocked.
impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}

impl Share {
    pub(super) fn listen(address: &str) -> Result<Self, Error> {
        let listen = || {
            let listener = TcpListener::bind(address)?;
            listener.set_nonblocking(true)?;
            let notices = vec![Notice::Sharing { address: listener.local_addr()? }];
            Ok(Self { listener, clients: Vec::new(), notices })
        };
        listen().map_err(|cause| Error::Share { address: address.into(), cause })
    }

    /// Takes in the clients that have connected, and forgets those that have gone.
    pub(super) fn admit(&mut self) {
        self.clients.retain(|client| !client.writer.is_finished());
        while let Ok((socket, address)) = self.listener.accept() {
            let has_room = self.clients.len() < MOST_CLIENTS;
            match has_room.then(|| Client::start(socket, address).ok()).flatten() {
                Some(client) => self.clients.push(client),
                None => self.notices.push(Notice::ClientRefused { address }),
            }
        }
    }

    pub(super) fn send(&mut self, chunk: &Bytes) {
        // A client gets every byte that comes after it has connected.
        self.admit();
        let cost = OVERHEAD + chunk.len();
        self.clients.retain(|client| {
            let is_slow = client.backlog.fetch_add(cost, Ordering::Relaxed) > LONGEST_BACKLOG;
            if is_slow {
                self.notices.push(Notice::ClientDropped { address: client.address });
            }
            !is_slow && client.chunks.send(chunk.clone()).is_ok()
        });
    }

    /// Lets the clients take the last bytes, and closes their connections.
    pub(super) fn finish(&mut self) {
        self.admit();
        let deadline = Instant::now() + GRACE;
        while self.clients.iter().any(Client::is_waiting_for_bytes) && Instant::now() < deadline {
            thread::sleep(POLL);
        }
        let slow = self.clients.drain(..).filter(Client::is_waiting_for_bytes);
        self.notices.extend(slow.map(|client| Notice::ClientDropped { address: client.address }));
    }
}
