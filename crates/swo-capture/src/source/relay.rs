//! How one swodec passes a shared source on to another: with its gaps.
//!
//! A debug server must be sent nothing, and other clients must get the bytes unchanged. So neither
//! side can introduce itself on the TCP connection. The client asks by UDP, at the same port
//! number, and a sharing swodec answers with a second TCP port. That port serves records: a kind, a
//! little-endian `u32` length, and so many bytes.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use bytes::{Buf, BufMut, Bytes, BytesMut};

use super::connection::{Connection, Received};
use super::gap_list;
use crate::error::Error;
use crate::hint::{Hint, Remedy};
use crate::piece::Gap;

/// The answer is this with the port in place of the dots. Being no longer than the question, it
/// cannot be used to flood a third party.
const QUESTION: &[u8; 16] = b"swodec relay 1..";
const PORT_AT: usize = 14;
/// A host that has no such service mostly says so at once. A firewall says nothing.
const ANSWER_WAIT: Duration = Duration::from_millis(100);
const TRIES: usize = 3;

const BYTES: u8 = 0;
/// It holds the cause, as in a list of gaps.
const GAP: u8 = 1;
/// The source has ended, and the client has had all of it.
const END: u8 = 2;
const HEADER: usize = 5;
/// Far more than one read of any source.
const LONGEST_RECORD: usize = 1 << 20;

/// Answers one question, if one comes before the socket's timeout.
pub(super) fn answer(socket: &UdpSocket, relay_port: u16) {
    let mut message = [0; QUESTION.len()];
    if let Ok((_, client)) = socket.recv_from(&mut message)
        && message == *QUESTION
    {
        message[PORT_AT..].copy_from_slice(&relay_port.to_le_bytes());
        // The client asks again if this is lost.
        let _ = socket.send_to(&message, client);
    }
}

/// Where `server` serves records, if it is a sharing swodec.
pub(super) fn find(mut server: SocketAddr) -> Option<SocketAddr> {
    let socket = match server {
        SocketAddr::V4(_) => UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)),
        SocketAddr::V6(_) => UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0)),
    };
    let socket = socket.ok()?;
    socket.connect(server).ok()?;
    socket.set_read_timeout(Some(ANSWER_WAIT)).ok()?;
    let mut answer = [0; QUESTION.len()];
    (0..TRIES).find_map(|_| socket.send(QUESTION).and_then(|_| socket.recv(&mut answer)).ok())?;
    server.set_port(u16::from_le_bytes([answer[PORT_AT], answer[PORT_AT + 1]]));
    // An echo service sends the question back.
    (answer[..PORT_AT] == QUESTION[..PORT_AT] && answer != *QUESTION).then_some(server)
}

fn record(kind: u8, body: &[u8]) -> Bytes {
    let mut record = BytesMut::with_capacity(HEADER + body.len());
    record.put_u8(kind);
    record.put_u32_le(body.len() as u32);
    record.put_slice(body);
    record.freeze()
}

pub(super) fn bytes_record(bytes: &[u8]) -> Bytes {
    record(BYTES, bytes)
}

pub(super) fn gap_record(gap: Gap) -> Bytes {
    record(GAP, gap_list::cause_name(gap, true).as_bytes())
}

pub(super) fn end_record() -> Bytes {
    record(END, &[])
}

/// The client's end.
pub(super) struct Relay<C> {
    socket: C,
    address: String,
    unread: BytesMut,
}

impl<C: Connection> Relay<C> {
    pub(super) fn new(socket: C, address: &str) -> Self {
        Self { socket, address: address.into(), unread: BytesMut::new() }
    }

    fn broken(&self) -> Error {
        let cause = "the swodec that shares it has failed, or has dropped this client as too slow";
        let remedy = Remedy::hinted("see its messages, or wait for it", Hint::Reconnect);
        Error::io(&self.address, io::Error::other(cause), remedy)
    }

    fn next_record(&mut self) -> Result<Option<Received>, Error> {
        let Some(mut header) = self.unread.get(..HEADER) else { return Ok(None) };
        let (kind, length) = (header.get_u8(), header.get_u32_le() as usize);
        if length > LONGEST_RECORD {
            return Err(self.broken());
        }
        if self.unread.len() < HEADER + length {
            return Ok(None);
        }
        let body = &self.unread.split_to(HEADER + length)[HEADER..];
        Ok(Some(match kind {
            BYTES if length > 0 => Received::Bytes(Bytes::copy_from_slice(body)),
            GAP => Received::Gap(gap_list::cause(&String::from_utf8_lossy(body)).0),
            END => Received::End,
            _ => return Err(self.broken()),
        }))
    }
}

impl<C: Connection> Connection for Relay<C> {
    fn read(&mut self) -> Result<Received, Error> {
        loop {
            if let Some(received) = self.next_record()? {
                return Ok(received);
            }
            match self.socket.read()? {
                Received::Bytes(bytes) => self.unread.extend_from_slice(&bytes),
                Received::End => return Err(self.broken()),
                other => return Ok(other),
            }
        }
    }
}
